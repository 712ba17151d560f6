"""What needs a look at each I/O: a line for it in the logs, think time and flows."""

import csv

import pytest
from fio_support import one_job, ours, report, theirs
from support import KIB

NULL = ["--thread", "--ioengine=null", "--size=256k"]


def log(place, name, number=1):
    with open(place / f"j_{name}.{number}.log") as lines:
        return [[int(field, 0) for field in line] for line in csv.reader(lines)]


@pytest.mark.parametrize(
    "more", ["--rw=read --offset=8k", "--rw=trimwrite", "--rw=write --iodepth=4 --log_prio=1"]
)
@pytest.mark.slow
def test_the_logs_have_fios_line_for_each_io(more, tmp_path):
    line = [*NULL, *more.split(), "--log_offset=1"]
    line += [f"--write_{name}_log=j" for name in ("bw", "iops", "lat")]
    found = []
    for run in ours, theirs:
        one_job(*line, program=run, cwd=tmp_path)
        names = "bw", "iops", "lat", "clat", "slat"
        found.append([sorted(row[2:] for row in log(tmp_path, name)) for name in names])
    assert found[0] == found[1] and len(found[0][0]) >= 64


@pytest.mark.parametrize("more", ["psync", "libaio --iodepth=4", "libaio --rate_iops=100000"])
def test_the_logged_latencies_are_the_reported_ones(more, tmp_path):
    line = ["--filename=/dev/zero", "--size=256k", "--write_lat_log", *f"--ioengine={more}".split()]
    done = one_job(*line, cwd=tmp_path)["read"]
    for name in "lat", "clat", "slat":
        each, all_ = [row[1] for row in log(tmp_path, name)], done[f"{name}_ns"]
        assert (len(each), max(each, default=0)) == (all_["N"], all_["max"])
        assert sum(each) == pytest.approx(all_["mean"] * len(each), abs=len(each))


@pytest.mark.slow
def test_no_line_is_lost_when_the_worker_outruns_the_parent(tmp_path):
    one_job(*NULL, "--bs=1", "--size=600k", "--write_iops_log", "--log_offset=1", cwd=tmp_path)
    assert [row[4] for row in log(tmp_path, "iops")] == list(range(600 * KIB))


@pytest.mark.parametrize("more", ["", "--iodepth=8 --thinktime_blocks_type=issue", "--rate=1g"])
@pytest.mark.slow
def test_a_job_thinks_after_the_same_ios_as_under_fio(more, tmp_path):
    line = [*NULL, "--number_ios=9", "--thinktime=30000", "--thinktime_blocks=3", *more.split()]
    for run in theirs, ours:
        done = one_job(*line, "--write_lat_log=j", program=run, cwd=tmp_path)["read"]
        ms = [row[0] for row in log(tmp_path, "lat")]
        assert len(ms) == 9 and ms[3] - ms[2] >= 29 and ms[6] - ms[5] >= 29
    assert done["clat_ns"]["percentile"]["80.000000"] < 29e6


def test_a_pause_ends_with_the_job_and_earns_no_warning():
    line = ["--name=j", *NULL, "--thinktime=1h", "--thinktime_blocks=2", "--runtime=50ms"]
    found = report(*line)
    assert found["jobs"][0]["read"]["total_ios"] == 2
    assert {each["code"] for each in found["rawio"]["warnings"]} <= {"no-io", "too-short"}
    assert "thinktime=1h: not supported" in ours(*line, "--iodepth=2", status=2).stderr


@pytest.mark.parametrize("more", ["--flow_sleep=100", "--iodepth=4"])
def test_the_jobs_of_a_flow_share_its_ios_by_weight(more):
    line = [*NULL, "--size=1g", more, "--name=slow", "--flow=1", "--rate_iops=400", "--exitall"]
    line += ["--number_ios=60", "--name=free", "--flow=1", "--flow_id=2", "--size=1t"]
    line += ["--name=tied", "--new_group", "--flow=3", "--number_ios=150"]
    line += ["--name=held", "--new_group", "--flow=2", "--runtime=100ms"]
    slow, free, tied, held = (job["read"] for job in report(*line)["jobs"])
    assert (slow["total_ios"], tied["total_ios"]) == (60, 150) and tied["runtime"] >= 100
    assert 0 < held["total_ios"] <= 2 * 40 + 8 and free["total_ios"] > 1000
