"""The null engine, and the two parts of a latency."""

import os

import pytest
from fio_support import one_job, ours, report, theirs
from support import MIB, blank_file, one_result, rawio, warning_codes


@pytest.mark.parametrize(
    "more",
    ["--rw=randwrite --iodepth=8 --verify_pattern=0xab --do_verify=0", "--rw=trimwrite --iodepth=4"]
    + ["--rw=write --fsync=3 --unlink=1 --direct=1", "--size=100g --rw=randread --number_ios=9"]
    + ["--nrfiles=4 --filesize=64k --size=0"],
)
@pytest.mark.slow
def test_the_null_engine_counts_what_fio_does_and_touches_no_file(more, tmp_path):
    (tmp_path / "mine").write_text("mine")
    line = ["--thread", "--ioengine=null", "--size=1m", *more.split()]
    line += ["--name=a", "--nrfiles=1", "--filename=mine", "--name=b"]
    found = report(*line, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["mine"] and (tmp_path / "mine").read_text() == "mine"
    assert [each["code"] for each in found["rawio"]["warnings"]].count("no-io") == 2
    done = [
        [job[op]["io_bytes"] for job in each["jobs"] for op in ("read", "write", "trim")]
        for each in (found, report(*line, program=theirs, cwd=tmp_path))
    ]
    assert done[0] == done[1] and any(done[0]) and "disk_util" not in found


def test_the_null_engine_says_that_it_verifies_nothing():
    line = ["--name=j", "--ioengine=null", "--size=1m", "--rw=write", "--verify=md5"]
    said = report(*line)["rawio"]
    assert "nothing is verified" in str(said["notes"])
    assert "depth-not-reached" not in [each["code"] for each in said["warnings"]]
    assert "nothing under ioengine=null" in ours(*line, "--verify_only", status=2).stderr


def test_the_null_engine_is_for_no_real_target(tmp_path):
    line = ["-RR", "--engine", "null", "-n", 1000, "-q", 4, "-p", 2, "-s", "1m"]
    row = one_result(*line, "/dev/zero")
    assert (row["engine"], row["ios"]) == ("null", 1000) and "no-io" in warning_codes(row)
    assert "does no I/O" in rawio(*line, blank_file(tmp_path / "disk", MIB), status=2).stderr


@pytest.mark.parametrize(
    "more",
    ["libaio", "libaio --iodepth=8 --iodepth_batch=3 --fsync=4", "libaio --disable_slat=1", "psync"]
    + ["libaio --iodepth=4 --verify=md5 --do_verify=0", "null", "null --iodepth=2"],
)
@pytest.mark.slow
def test_there_is_a_slat_where_fio_has_one_and_the_parts_add_up(more, tmp_path):
    line = ["--thread", "--size=256k", "--rw=randwrite", *f"--ioengine={more}".split()]
    done, their = (one_job(*line, program=run, cwd=tmp_path)["write"] for run in (ours, theirs))
    slat, clat, lat = (done[f"{name}_ns"] for name in ("slat", "clat", "lat"))
    assert (slat["N"], clat["N"], lat["N"]) == (their["slat_ns"]["N"], 64, 64)
    assert slat["mean"] + clat["mean"] == pytest.approx(lat["mean"], abs=1)


@pytest.mark.parametrize("more", ["--iodepth=1", "--iodepth=4", "--rate_iops=1000"])
def test_a_disks_time_is_in_clat_and_not_in_slat(more, simdisk):
    disk = simdisk(MIB, latency=0.04)  # far more than a wait for the processor
    line = [f"--filename={disk.path}", "--direct=1", "--ioengine=libaio", "--number_ios=12", more]
    done = one_job(*line, "--slat_percentiles=1", "--rw=randread")["read"]
    slat, clat = (done[f"{name}_ns"]["percentile"]["50.000000"] for name in ("slat", "clat"))
    assert 0 < done["slat_ns"]["min"] <= slat < clat and done["clat_ns"]["max"] >= 20e6
