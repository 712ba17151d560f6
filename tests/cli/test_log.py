"""--log, and latency over time."""

import csv
import io
import json
import os
import select
import subprocess

import pytest
from support import finish, one_result, rawio, rawio_json, start, wait_until

ZERO = ("-s", "1m", "-p", 2, "/dev/zero")


def read_log(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(io.StringIO(path.read_text())))
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_the_rows_add_up_to_each_load_and_direction(tmp_path, name):
    first, second = 'a "b", c', "two"
    results = rawio_json(
        *("--mix", 50, "-t", "300ms", "--warmup", "50ms", "--name", first, "-s", "1m", "-p", 1),
        *("--and", "-SR", "-q", 4, "--name", second, *ZERO),
        *("--log", tmp_path / name, "--interval", "50ms", "--repeat", 2, "--alone"),
    )["results"]
    rows = read_log(tmp_path / name)
    for result, direction in (results[0], "read"), (results[0], "write"), (results[1], "read"):
        own = [
            row for row in rows if (row["load"], row["direction"]) == (result["load"], direction)
        ]
        assert len(own) >= 2
        for key in "ios", "bytes":
            assert sum(int(row[key]) for row in own) == result[direction][key]
        assert max(int(row.get("max_ns") or 0) for row in own) == (
            result[direction]["latency_ns"]["max"]
        )
    assert {row["load"] for row in rows} == {first, second}


def test_rows_come_as_it_happens_and_show_a_stall(simdisk, tmp_path):
    disk, log = simdisk(latency=0.002), tmp_path / "log.csv"
    disk.hang(nth=50)
    process = start("-RR", "-p", 1, "-n", 100, "--log", log, "--interval", "20ms", disk.path)
    disk.wait_until(lambda counters: counters.hung)
    wait_until(lambda: log.exists() and [row["ios"] for row in read_log(log)][-3:] == ["0"] * 3)
    disk.release()
    finish(process)
    rows = read_log(log)
    assert all(row["p99_ns"] == "" for row in rows if row["ios"] == "0")
    assert all(int(row["p50_ns"]) > 1_980_000 for row in rows if row["ios"] != "0")
    assert sum(int(row["ios"]) for row in rows) == 100


def test_a_log_on_standard_output_has_it_to_itself():
    done = rawio("-RR", "-n", 10, "--log", "-", *ZERO)
    assert sum(int(row["ios"]) for row in csv.DictReader(io.StringIO(done.stdout))) == 10
    assert "K/sec" in done.stderr


def test_a_reader_that_takes_nothing_holds_up_neither_the_load_nor_the_result(tmp_path):
    saved = tmp_path / "run.json"
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(write_end, b"\n" * 4096)
    os.set_blocking(write_end, True)
    line = ("-RR", "-t", "200ms", "--log", "-", "--interval", "10ms", "-o", saved, *ZERO)
    process = start(*line, stdout=write_end)
    os.close(write_end)
    wait_until(saved.exists)
    with open(read_end) as reader:
        rows = csv.DictReader(io.StringIO(reader.read().lstrip()))
    finish(process)
    assert (
        sum(int(row["ios"]) for row in rows) == json.loads(saved.read_text())["results"][0]["ios"]
    )


def test_a_closed_reader_ends_only_the_log(tmp_path):
    saved = tmp_path / "run.json"
    line = ("-RR", "-t", "200ms", "--log", "-", "--interval", "10ms", "-o", saved, *ZERO)
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as reader:
        reader.wait()
        assert "the log is not whole" in rawio(*line, stdout=reader.stdin, status=4).stderr
    assert json.loads(saved.read_text())["results"][0]["complete"]


def test_a_run_that_is_refused_leaves_an_earlier_log(tmp_path):
    (log := tmp_path / "log.csv").write_text("earlier\n")
    rawio("-RR", "--log", log, tmp_path / "missing", status=3)
    assert log.read_text() == "earlier\n"
    assert ".jsonl" in rawio("-RR", "--log", tmp_path / "log.txt", *ZERO, status=2).stderr


def test_the_saved_series_has_every_latency_at_its_time(simdisk):
    disk = simdisk(latency=0.001)
    disk.slow(0, disk.size, delay=0.3, nth=200, times=1)
    result = one_result("-RR", "-p", 1, "-n", 250, disk.path)
    latency = result["series"]["latency"]
    assert sum(count for _, _, count in latency["cells"]) == 250
    # A pause of the machine may make an earlier one as slow.
    last_slow = max(interval for interval, ns, _ in latency["cells"] if ns >= 2**28)
    assert (last_slow + 1) * latency["interval_ns"] >= 0.4e9


def test_a_named_pipe_that_nothing_reads_is_given_up(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = rawio("-RR", "-n", 2, "--log", tmp_path / "pipe", *ZERO, status=4, timeout=30)
    assert "nothing read the pipe" in done.stderr and "K/sec" in done.stdout


def test_a_refused_run_ends_the_wait_of_the_pipes_reader(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    rawio("-RR", "--log", tmp_path / "pipe", tmp_path / "missing", status=3)
    poll = select.poll()
    poll.register(reader)
    assert poll.poll(0) == [(reader, select.POLLHUP)]
    os.close(reader)


def test_the_log_and_an_output_are_not_one_file_under_two_names(tmp_path):
    refused = rawio("--log", "x.csv", "-o", tmp_path / "x.csv", *ZERO, status=2, cwd=tmp_path)
    assert "both name" in refused.stderr
