"""What needs a look at each I/O: a line for it in the logs, think time and flows."""

import pytest
from fio_support import log_rows, one_job, ours, report, theirs
from support import KIB

NULL = ["--thread", "--ioengine=null", "--size=256k"]


def log(place, name, number=1):
    return log_rows(place / f"j_{name}.{number}.log")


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
        one_job(*line, "--write_lat_log=j", program=run, cwd=tmp_path)
        ms = [row[0] for row in log(tmp_path, "lat")]
        assert len(ms) == 9 and ms[3] - ms[2] >= 29 and ms[6] - ms[5] >= 29
    began_ms = [row[0] - row[1] / 1e6 for row in log(tmp_path, "lat")]
    assert began_ms[3] - ms[2] > 28 and began_ms[6] - ms[5] > 28  # so no latency has the pause


THINKER = ["--name=j", *NULL, "--thinktime=1h", "--thinktime_blocks=2"]


@pytest.mark.slow
def test_a_pause_ends_with_the_job_and_earns_no_warning():
    found = report(*THINKER, "--runtime=2")
    assert found["jobs"][0]["read"]["total_ios"] == 2
    assert {each["code"] for each in found["rawio"]["warnings"]} <= {"no-io", "too-short"}


def test_a_pause_with_a_queue_is_refused():
    assert "thinktime=1h: not supported" in ours(*THINKER, "--iodepth=2", status=2).stderr


@pytest.mark.parametrize("more", ["--flow_sleep=100", "--iodepth=4"])
def test_the_jobs_of_a_flow_share_its_ios_by_weight(more):
    line = [*NULL, "--size=1g", more, "--name=slow", "--flow=1", "--rate_iops=400"]
    line += ["--number_ios=60", "--name=tied", "--flow=3", "--number_ios=150"]
    line += ["--name=held", "--flow=2", "--runtime=100ms"]
    slow, tied, held = (job["read"] for job in report(*line)["jobs"])
    assert (slow["total_ios"], tied["total_ios"]) == (60, 150) and tied["runtime"] >= 100
    assert 0 < held["total_ios"] <= 2 * 40 + 8


@pytest.mark.parametrize("more", ["--flow_sleep=100", "--iodepth=4"])
def test_another_flow_holds_no_job_back(more):
    line = [*NULL, "--size=1g", more, "--flow=1", "--exitall", "--name=slow", "--rate_iops=10"]
    line += ["--number_ios=100", "--name=free", "--flow_id=2", "--number_ios=1000"]
    slow, free = (job["read"]["total_ios"] for job in report(*line)["jobs"])
    assert slow < 100 and free == 1000
