"""rawio compare on live targets."""

import json
import math
import os
import pty
import signal
import statistics

import pytest
from pauses import again_after_a_pause, bound_on_time
from support import KIB, MIB, blank_file, digest, everything_shown, finish, rawio, rawio_json, start

BRIEF = ("-p", 1, "-c", "4k")


@pytest.fixture
def files(tmp_path):
    return [blank_file(tmp_path / name, 4 * MIB) for name in ("a", "b", "c")]


def rounds_of(disk, count):
    reads = disk.trace("R")
    return [reads[at : at + count] for at in range(0, len(reads), count)]


def test_a_far_slower_disk_fails_the_check(simdisk):
    disks = [simdisk().path, simdisk(latency=0.1).path]
    options = ("-RR", *BRIEF, "-n", 1, "--fail-if-slower", "-I", "old", "-I", "new")
    saved = rawio_json("compare", *options, *disks, status=1)
    (found,) = saved["comparisons"]
    assert saved["complete"]
    assert (found["baseline"], found["id"], found["verdict"]) == ("old", "new", "slower")
    assert found["low"] < found["ratio"] < found["high"] < 1 < found["p99"]["ratio"]
    assert (found["basis"], found["samples"]) == ("paired-rounds", 10)
    assert [row["ios"] for row in saved["results"]] == [10, 10]


@pytest.mark.slow
def test_a_paced_disk_that_keeps_up_is_judged_on_p99(simdisk):
    disks = [simdisk().path, simdisk(latency=0.1).path]
    # One I/O a round. Under -n, a round that woke 0.1 s late would have fallen behind.
    options = ("-RR", *BRIEF, "-t", "200ms", "--rate", 5, "--fail-if-slower")
    (found,) = rawio_json("compare", *options, *disks, status=1)["comparisons"]
    assert (found["verdict"], found["judged_on"]) == ("slower", "p99")


@pytest.mark.parametrize("cache", [0, MIB])
def test_equal_disks_do_the_same_work_and_a_cache_gives_no_edge(simdisk, cache):
    """Equal disks differ by chance once in twenty; tests/unit/compare.c holds that rate."""
    disks = simdisk(256 * MIB, latency=0.005), simdisk(256 * MIB, latency=0.005, read_cache=cache)
    options = ("-RR", "-SR", *BRIEF, "-n", 4, "--seed", 1)
    saved = rawio_json("compare", *options, *(disk.path for disk in disks))
    ours, theirs = ([read.offset for read in disk.trace("R")] for disk in disks)
    assert ours == theirs and len(set(ours)) == len(ours) >= 80
    assert all(row["latency_ns"]["min"] >= 5e6 for row in saved["results"])
    rows = saved["results"]
    for found, old, new in zip(saved["comparisons"], rows[::2], rows[1::2], strict=True):
        pairs = zip(old["samples"], new["samples"])
        logs = sorted(math.log(b["kib_per_s"] / a["kib_per_s"]) for a, b in pairs)
        assert found["ratio"] == pytest.approx(math.exp(statistics.mean(logs[1:-1])))


@pytest.mark.slow
@again_after_a_pause
def test_five_and_five_and_a_half_milliseconds(simdisk):
    """Noise only adds time, so the best rounds show the disks. compare-1.json holds a verdict."""
    disks = [simdisk(latency=0.005), simdisk(latency=0.0055)]
    saved = rawio_json("compare", "-RR", *BRIEF, "-n", 1, "--rounds", 100, *disks)
    old, new = ([sample["seconds"] for sample in row["samples"]] for row in saved["results"])
    for disk, rounds in zip(disks, (old, new)):
        served = [read.end - read.start for read in disk.trace("R")]
        assert all(whole >= part for whole, part in zip(rounds, served, strict=True))
    (found,) = saved["comparisons"]
    logs = sorted(math.log(a / b) for a, b in zip(old, new))
    assert found["ratio"] == pytest.approx(math.exp(statistics.mean(logs[10:-10])))
    assert (found["verdict"] == "slower") == (found["high"] < 1 and found["ratio"] < 0.98)
    with bound_on_time():
        assert min(old) / min(new) == pytest.approx(0.91, abs=0.05)


def test_rounds_share_a_fresh_seed_in_shuffled_order(simdisk):
    disks = [simdisk(), simdisk()]
    command = ("compare", "-RR", *BRIEF, "-n", 3, "--seed", 7, *(disk.path for disk in disks))
    saved = rawio_json(*command)
    ours, theirs = (rounds_of(disk, 3)[-10:] for disk in disks)
    offsets = [tuple(read.offset for read in reads) for reads in ours]
    assert offsets == [tuple(read.offset for read in reads) for reads in theirs]
    assert len(set(offsets)) == 10
    assert 2 <= sum(a[0].start < b[0].start for a, b in zip(ours, theirs)) <= 8
    assert [row["job"]["seed"] for row in saved["results"]] == [7, 7]
    disks[0].clear_trace()
    rawio(*command)
    assert [read.offset for read in disks[0].trace("R")][-30:] == [o for r in offsets for o in r]


def test_sequential_rounds_go_on(simdisk):
    disks = [simdisk(), simdisk()]
    rawio("compare", "-SR", *BRIEF, "-n", 3, "--rounds", 4, *(disk.path for disk in disks))
    for disk in disks:
        assert [read.offset for read in disk.trace("R")][-12:] == [4 * KIB * i for i in range(12)]


def test_whole_sizes_and_a_note_where_they_differ(files, tmp_path):
    larger = blank_file(tmp_path / "larger", 8 * MIB)
    command = ("compare", "-RR", *BRIEF, "-n", 5, "--rounds", 2, files[0], larger)
    saved = rawio_json(*command)
    assert [row["job"]["size"] for row in saved["results"]] == [4 * MIB, 8 * MIB]
    assert "sizes differ" in saved["notes"][0]["message"]
    assert "notes" not in rawio_json(*command, "-s", "4m")


def test_sizes_that_round_alike_are_given_in_bytes(tmp_path):
    """A ccd is a little smaller than its members together."""
    disk = blank_file(tmp_path / "disk", 128 * MIB)
    ccd = blank_file(tmp_path / "ccd", 128 * MIB - 128 * KIB)
    saved = rawio_json("compare", "-RR", *BRIEF, "-n", 5, "--rounds", 2, disk, ccd)
    assert "over 134217728 bytes and ccd over 134086656 bytes" in saved["notes"][0]["message"]


def test_several_comparisons_hold_together_and_keep_their_pairing(files, tmp_path):
    path = tmp_path / "live.json"
    live = rawio("compare", *BRIEF, "-n", 20, "--rounds", 4, "-o", path, *files)
    saved = json.loads(path.read_text())
    assert [(c["test"], c["id"], c["confidence"]) for c in saved["comparisons"]] == [
        (test, name, 1 - 0.05 / 4) for test in ("RR", "SR") for name in "bc"
    ]
    assert rawio_json("compare", path)["comparisons"] == saved["comparisons"]
    for words in ("RR against a", "p99 latency", "CPU per I/O", "4 paired rounds"):
        assert words in live.stdout
    assert max(map(len, live.stdout.splitlines())) <= 80 and "█" not in live.stdout


@pytest.mark.parametrize("command", [("compare", "--rounds", 2), ("sweep", "-q", "1", "-p", "1,2")])
def test_bars_at_a_terminal(files, command):
    master, terminal = pty.openpty()
    environment = {"LC_ALL": "C.UTF-8", "TERM": "xterm", "NO_COLOR": "1"}
    rawio(*command, "-RR", "-n", 5, *files[:2], stdout=terminal, env=environment)
    os.close(terminal)
    assert "█" in everything_shown(master)


def test_an_interrupt_keeps_the_finished_pairs(simdisk):
    disks = [simdisk(latency=0.002), simdisk(latency=0.002)]
    options = ("-RR", *BRIEF, "-n", 5, "--rounds", 10000, "--format", "json")
    running = start("compare", *options, *(disk.path for disk in disks))
    disks[1].wait_until(lambda counters: counters.reads > 30)
    running.send_signal(signal.SIGINT)
    saved = json.loads(finish(running, -signal.SIGINT).stdout)
    (found,) = saved["comparisons"]
    assert not saved["complete"] and not any(row["complete"] for row in saved["results"])
    assert found["samples"] == min(len(row["samples"]) for row in saved["results"]) >= 2


def test_an_interrupt_keeps_the_runs_alone_that_finished(simdisk):
    disks = [simdisk(), simdisk(latency=0.05), simdisk()]
    options = ("-RR", *BRIEF, "-n", 400, "--together", "--alone", "--format", "json")
    running = start(*options, *(disk.path for disk in disks))
    disks[0].wait_until(lambda counters: counters.reads >= 400)
    before = disks[1].counters().reads
    disks[1].wait_until(lambda counters: counters.reads > before + 2)
    running.send_signal(signal.SIGINT)
    saved = json.loads(finish(running, -signal.SIGINT).stdout)
    (row,) = saved["results"]
    assert (row["target"]["path"], row["complete"], row["ios"]) == (disks[0].path, False, 0)
    assert row["alone"]["iops"] > 0 and row["alone"]["p99_ns"] > 0 and "iops" not in row


def test_a_failing_disk_is_no_pass(simdisk):
    disks = [simdisk(), simdisk()]
    disks[1].fail(nth=8)
    options = ("-RR", *BRIEF, "-n", 5, "--fail-if-slower")
    saved = rawio_json("compare", *options, *(disk.path for disk in disks), status=4)
    assert not saved["complete"] and disks[1].path in saved["errors"][0]["message"]


def test_no_target_is_written_unless_all_may_be(files):
    files[1].write_bytes(b"precious" * (MIB // 8))
    before = list(map(digest, files))
    rawio("compare", "-SW", "-n", 5, *files, status=3)
    plan = rawio_json("compare", "-SW", "--overwrite", "--dry-run", *files)["plan"]
    lines = [line["message"] for line in plan]
    assert ["now: blank" in line for line in lines[:3]] == [True, False, True]
    assert ["1 s, up to 10 times" in line for line in lines[3:]] == [True] * 3
    assert list(map(digest, files)) == before


def test_too_little_to_compare(files):
    assert "two or more targets" in rawio("compare", files[0], status=2).stderr
    assert "--by is for saved results" in rawio("compare", "--by", "id", *files, status=2).stderr
    assert "--rounds" in rawio("compare", "--rounds", 1, *files, status=2).stderr
