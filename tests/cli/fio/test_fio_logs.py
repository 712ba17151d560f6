"""The columns that later versions of fio add to the logs, and the log of all jobs together."""

import pytest
from fio_support import log_rows, one_job, ours, report
from support import KIB

ZERO = ["--filename=/dev/zero", "--size=256k"]


@pytest.mark.parametrize(
    "option, figures",
    [
        ("--log_window_value=avg", ["mean"]),
        ("--log_max_value", ["max"]),
        ("--log_window_value=both", ["mean", "max"]),
    ],
)
def test_a_window_has_its_mean_its_most_or_both(option, figures, tmp_path):
    logs = ["--write_lat_log", "--write_iops_log", "--log_avg_msec=1000000"]
    done = one_job(*ZERO, *logs, option, cwd=tmp_path)["read"]
    (latency,), (iops,) = log_rows(tmp_path / "j_lat.1.log"), log_rows(tmp_path / "j_iops.1.log")
    assert latency[1:-3] == pytest.approx([done["lat_ns"][name] for name in figures], rel=0.02)
    assert latency[-3:] == [0, 0, 0] and iops[1:-3] == [iops[1]] * len(figures)


def test_an_io_has_one_value_and_its_issue_time(tmp_path):
    line = "--ioengine=libaio --write_lat_log --log_offset=1 --log_issue_time=1"
    one_job(*ZERO, *line.split(), "--log_window_value=both", cwd=tmp_path)
    lat, clat, slat = (log_rows(tmp_path / f"j_{name}.1.log") for name in ("lat", "clat", "slat"))
    assert [row[2:] for row in lat] == [[0, 4 * KIB, 4 * KIB * i, 0, 0] for i in range(64)]
    issued = [row[6] for row in clat]
    assert issued == [row[6] for row in slat] == sorted(issued) and issued[-1] > 0
    assert [(row[6] + row[1]) // 10**6 for row in clat] == [row[0] for row in clat]


@pytest.mark.parametrize("option, name", [("--bandwidth-log", "agg"), ("--bandwidth-log=x", "x")])
def test_the_total_log_has_each_direction_and_each_phase(option, name, tmp_path):
    jobs = "--name=r --numjobs=2 --name=w --stonewall --rw=write".split()
    report(option, *ZERO, *jobs, cwd=tmp_path)
    reads, writes, trims = (
        log_rows(tmp_path / f"{name}-{op}_bw.log") for op in ("read", "write", "trim")
    )
    assert (reads[-1][1], writes[0][1]) == (0, 0)
    assert any(row[1] for row in reads) and any(row[1] for row in writes)
    assert reads[0][2:] == [0, 0, 0] and writes[0][2:] == [1, 0, 0]
    assert [row[1:] for row in trims] == [[0, 2, 0, 0]] * len(reads)


def test_the_total_log_replaces_no_file_of_the_run(tmp_path):
    (tmp_path / "agg-read_bw.log").write_bytes(b"x" * 4 * KIB)
    done = ours("--bandwidth-log", "--name=j", "--filename=agg-read_bw.log", cwd=tmp_path, status=2)
    assert "both name" in done.stderr and (tmp_path / "agg-read_bw.log").stat().st_size == 4 * KIB
