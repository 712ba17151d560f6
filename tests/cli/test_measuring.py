"""Figures against a disk whose answers are known. A delay is certain only as a lower bound."""

import itertools
import math
import os
import statistics

import pytest
from pauses import again_after_a_pause, bound_on_time, need_an_even_run
from support import GIB, KIB, MIB, children_of, finish, one_result, rawio, rawio_json, start
from support import warning_codes

MS = 1_000_000
ENGINES = [("sync", 8, 1), ("uring", 1, 8), ("aio", 1, 8)]


@pytest.mark.parametrize("engine, workers, depth", ENGINES)
@again_after_a_pause
def test_latency_iops_and_depth_match_the_disk(simdisk, engine, workers, depth):
    disk = simdisk(GIB, latency=0.02)
    result = one_result("-RR", "-n", 240, "--engine", engine, "-p", workers, "-q", depth, disk.path)
    assert 20 * MS <= result["latency_ns"]["min"] <= result["latency_ns"]["p50"]
    assert result["iops"] <= 400
    assert disk.counters().max_in_flight == 8
    served = sum(request.end - request.start for request in disk.trace("R"))
    assert served / result["seconds"] <= result["achieved_depth"] * 1.01 <= 8.1
    in_flight = result["iops"] * result["latency_ns"]["mean"] / 1e9
    working = result["series"]["span_ns"] / 1e9 / result["seconds"]
    assert in_flight / working == pytest.approx(result["achieved_depth"], rel=0.03)
    with bound_on_time():
        assert 0.97 < working <= 1
        assert result["latency_ns"]["p50"] < 40 * MS and result["iops"] > 150


@pytest.mark.parametrize("engine", ["uring", "aio"])
@again_after_a_pause
def test_a_slow_io_neither_holds_back_nor_is_charged_to_the_others(simdisk, engine):
    disk = simdisk(GIB, latency=0.002)
    disk.slow(0, GIB, delay=1, nth=20, times=1)
    result = one_result("-RR", "-c", "4k", "-p", 1, "-q", 8, "-t", 1, "--engine", engine, disk.path)
    slow = max(disk.trace("R"), key=lambda request: request.end - request.start)
    timed_slow = sum(count for ns, count in result["latency_ns"]["buckets"] if ns > 900 * MS)
    assert timed_slow >= sum(request.end - request.start >= 1 for request in disk.trace("R"))
    with bound_on_time():
        assert timed_slow == 1
        assert sum(slow.start < request.start < slow.end for request in disk.trace("R")) > 200
        assert result["achieved_depth"] > 6


def test_the_final_flush_counts_in_the_time(simdisk):
    disk = simdisk(MIB, flush_latency=0.3)
    result = one_result("-SW", "-n", 8, disk.path)
    assert result["seconds"] >= result["flush_seconds"] >= 0.3


def test_a_warm_up_is_not_counted_and_the_stream_goes_on(simdisk):
    disk = simdisk(GIB, latency=0.002)
    result = one_result("-SR", "-p", 1, "-n", 10, "--warmup", "200ms", disk.path)
    offsets = [request.offset for request in disk.trace("R")]
    assert result["ios"] == 10 and len(offsets) > 10
    assert offsets == list(range(0, len(offsets) * 128 * KIB, 128 * KIB))


def test_repeats_give_mean_spread_and_interval(simdisk):
    disk = simdisk(GIB, latency=0.001)
    result = one_result("-RR", "-n", 80, "--repeat", 5, disk.path)
    rates, spread = [sample["kib_per_s"] for sample in result["samples"]], result["spread"]
    assert (result["ios"], spread["runs"]) == (400, 5)
    assert spread["mean"] == pytest.approx(statistics.mean(rates))
    assert spread["deviation"] == pytest.approx(statistics.stdev(rates))
    margin = 2.7764451 * statistics.stdev(rates) / math.sqrt(5)
    assert spread["high"] == pytest.approx(spread["mean"] + margin)
    assert len({request.offset for request in disk.trace("R")}) > 390, "no run retraces another"


@again_after_a_pause
def test_steady_waits_out_a_write_cache(simdisk):
    disk = simdisk(write_cache=6 * MIB, cliff_bandwidth=4 * MIB)
    result = one_result("-SW", "-n", 12, "--steady", disk.path)
    if not (result["steady"]["met"] and result["steady"]["rounds"] >= 9):
        need_an_even_run(disk, 0.06, "W")
    assert result["steady"]["met"] and result["steady"]["rounds"] >= 9
    assert len(result["samples"]) == 5 and result["kib_per_s"] <= 4.4 * KIB


def test_steady_gives_up_after_25_rounds(simdisk):
    disk = simdisk(GIB)
    for round_ in range(0, 25, 3):
        disk.slow(round_ * 128 * KIB, delay=0.1)
    result = one_result("-SR", "-p", 1, "-n", 1, "--steady", disk.path)
    assert result["steady"]["rounds"] == 25 and not result["steady"]["met"]
    assert any("after 25 rounds" in warning["message"] for warning in result["warnings"])


@pytest.mark.parametrize("engine, workers, depth", ENGINES)
@again_after_a_pause
def test_a_rate_is_kept(simdisk, engine, workers, depth):
    disk = simdisk(GIB, latency=0.001)
    job = ["-RR", "--rate", 200, "-n", 100, "--engine", engine, "-p", workers, "-q", depth]
    result = one_result(*job, disk.path)
    assert result["ios"] == 100 and result["iops"] <= 200
    assert result["latency_ns"]["mean"] >= result["service_ns"]["mean"] >= MS
    with bound_on_time():
        assert result["iops"] > 130


@pytest.mark.parametrize("test", ["-RR", "-SR"])
@again_after_a_pause
def test_a_paced_count_ends_with_its_last_arrival(test):
    result = one_result(test, "--rate", 10, "-n", 2, "-p", 32, "-s", "1m", "/dev/zero")
    assert result["ios"] == 2 and result["seconds"] >= 0.2
    with bound_on_time():
        assert result["seconds"] < 2, "arrival 34 is due at 3.4 s"


def test_a_backlog_is_no_longer_than_the_count(simdisk):
    job = ["-SR", "-p", 2, "--rate", 1000, "-n", 40, "-t", "100ms", simdisk(latency=0.05).path]
    assert sum(count for _, count in one_result(*job)["latency_ns"]["buckets"]) == 40


@pytest.mark.parametrize("seconds", [3, pytest.param(10, marks=pytest.mark.slow)])
@again_after_a_pause
def test_a_stall_shows_in_latency_but_not_in_service_time(simdisk, seconds):
    disk = simdisk(GIB)
    disk.stall(1, nth=500)
    result = one_result("-RR", "-c", "4k", "--rate", 1000, "-t", seconds, disk.path)
    # A second's arrivals wait from 0 to 1 s, and the slowest 1% of the run are the first of them.
    assert 0.97 - seconds / 100 < result["latency_ns"]["p99"] / 1e9
    assert result["service_ns"]["max"] > 900 * MS
    with bound_on_time():
        assert result["latency_ns"]["p99"] < 1400 * MS and result["service_ns"]["p99"] < 200 * MS


@again_after_a_pause
def test_a_stall_at_the_end_is_not_hidden(simdisk):
    disk = simdisk(GIB)
    disk.stall(1, nth=100)
    result = one_result("-RR", "-p", 1, "--rate", 1000, "-t", "500ms", disk.path)
    assert result["ios"] <= 101
    with bound_on_time():
        assert result["ios"] >= 100, "the run was too slow to reach the stall"
    assert result["latency_ns"]["p50"] > 500 * MS


def test_the_series_shows_a_write_cache_running_out(simdisk):
    """The disk makes only this bound certain. tests/unit/recorded.c finds the cliff."""
    disk = simdisk(GIB, write_cache=8 * MIB, cliff_bandwidth=4 * MIB)
    series = one_result("-SW", "-p", 1, "-n", 96, disk.path)["series"]
    done = list(itertools.accumulate(size for _, size in series["points"]))
    assert done[-1] == 12 * MIB
    assert sum(size > 8 * MIB for size in done) * series["interval_ns"] > 900 * MS


@pytest.mark.parametrize("engine, depth", [("sync", 1), ("uring", 1), ("aio", 1), ("uring", 4)])
def test_a_commit_is_a_write_and_a_flush(simdisk, engine, depth):
    disk = simdisk(MIB, latency=0.002, flush_latency=0.01)
    disk.clear_trace()
    job = ["-RW", "-p", 1, "-n", 12, "--sync", 1, "--engine", engine, "-q", depth]
    result = one_result(*job, disk.path)
    assert result["ios"] == 12 and result["latency_ns"]["min"] >= 12 * MS
    assert sum(count for _, count in result["flush_ns"]["buckets"]) == 12
    assert result["target"]["write_cache"] == "write back"
    if depth == 1:
        assert "".join(request.op for request in disk.trace("WF")) == "WF" * 12 + "F"


def test_sync_flushes_after_every_so_many_writes(simdisk):
    disk = simdisk(MIB)
    disk.clear_trace()
    text = rawio("-SW", "-p", 1, "-n", 12, "--sync", 4, disk.path).stdout
    assert "".join(request.op for request in disk.trace("WF")) == "WWWWF" * 3 + "F"
    assert "write back" in text


@pytest.mark.parametrize(
    "promise, status",
    [
        (["--min-iops", 10], 0),
        (["--min-iops", 1000], 1),
        (["--min-rate", "40k"], 0),
        (["--min-rate", "4m"], 1),
        (["--max-p99", "2s"], 0),
        (["--max-p99", "5ms"], 1),
    ],
)
def test_a_promise_decides_the_exit_status(simdisk, promise, status):
    job = ["-RR", "-c", "4k", "-p", 2, "-n", 20, *promise, simdisk(latency=0.01).path]
    document = rawio_json(*job, status=status)
    assert document["complete"]
    assert [each["kept"] for each in document["results"][0]["promises"]] == [status == 0]


@pytest.mark.parametrize("engine", ["uring", "aio"])
@pytest.mark.parametrize(
    "load",
    ["-SR", "-SW", "-SR --rate 5000", "-RR --random 10", "-RR -s 8k", "-SW --verify -s 256k"],
)
def test_neighbours_reach_the_disk_one_by_one(simdisk, engine, load):
    """The disk can do 500 IOPS."""
    disk = simdisk(MIB, channels=4, latency=0.008)
    disk.merge_neighbours(True)
    job = [*load.split(), "-c", "4k", "-p", 1, "-q", 32, "-n", 64, "--engine", engine]
    result = one_result(*job, "--min-iops", 750, disk.path, status=1)
    requests = disk.trace("W" if "-SW" in load else "R")
    assert [request.length for request in requests] == [4 * KIB] * 64
    assert result["iops"] <= 500 and "merged" not in warning_codes(result)
    assert result["device_requests"] == pytest.approx(64, abs=1), "a flush counts as a write"


@again_after_a_pause
def test_the_depth_advised_keeps_the_promise(simdisk):
    job = ["-RR", "-c", "4k", "-p", 2, "-t", "500ms", simdisk(latency=0.05).path]
    message = one_result(*job, "--min-iops", 300, status=1)["promises"][0]["message"]
    depth = int(message.split("(-q ")[1].split(")")[0])
    assert depth >= 8
    deeper = one_result(*job, "-q", depth)
    with bound_on_time():
        assert depth <= 12 and deeper["iops"] >= 200


def test_a_missed_promise_outranks_a_later_failure(simdisk):
    disk = simdisk(MIB, latency=0.002)
    disk.unwritable(0, MIB)
    document = rawio_json("-RR", "-SW", "-n", 8, "--min-iops", 1e6, disk.path, status=1)
    assert not document["complete"] and "cannot write" in document["errors"][0]["message"]


def test_workers_are_pinned_in_turn(simdisk):
    disk = simdisk(latency=0.002)
    cpus = sorted(os.sched_getaffinity(0))[:2]
    process = start("-RR", "-p", 4, "-t", 60, "--cpus", ",".join(map(str, cpus)), disk.path)
    disk.wait_until(lambda counters: counters.reads > 20)
    pinned = [sorted(os.sched_getaffinity(pid)) for pid in children_of(process.pid)]
    process.terminate()
    finish(process, -15)
    assert sorted(pinned) == sorted([cpus[worker % len(cpus)]] for worker in range(4))
