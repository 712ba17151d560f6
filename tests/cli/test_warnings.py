"""Each warning fires on its cause, and a clean run has none."""

import json
import os
import time
from pathlib import Path

import pytest
from pauses import again_after_a_pause, bound_on_time, need_an_even_run
from support import GIB, MIB, blank_file, children_of, finish, one_result, rawio, start
from support import rawio_json, wait_until, warning_codes


@pytest.fixture
def disk(simdisk):
    return simdisk(GIB, fill="noise", latency=0.02)


def message_of(code, result):
    assert code in warning_codes(result)
    (message,) = (warning["message"] for warning in result["warnings"] if warning["code"] == code)
    return message


def job_file(directory, disk, options):
    path = directory / "job.fio"
    path.write_text("\n".join(["[job]", f"filename={disk.path}", "direct=1", *options.split()]))
    return path


def paused_seconds(disk, row, op):
    """By the disk's trace: the row's start and end, and its long gaps but for their flushes."""
    requests, flushes = disk.trace(op)[-row["ios"] :], disk.trace("F")
    ends = sorted(request.end for request in requests)
    gaps = [
        later - earlier - sum(max(0, min(later, f.end) - max(earlier, f.start)) for f in flushes)
        for earlier, later in zip(ends, ends[1:])
    ]
    outside = row["series"]["span_ns"] / 1e9 - (ends[-1] - ends[0])
    return outside + sum(gap for gap in gaps if gap > 0.03)


def busy_seconds(row):
    """Of the I/Os that succeeded."""
    return row["latency_ns"]["mean"] * row["ios"] / 1e9


@pytest.mark.parametrize("load", [["-RR"], ["-SW", "--overwrite", "-p", 2, "-q", 4, "-c", "16k"]])
@again_after_a_pause
def test_a_clean_run_has_no_warning(disk, load):
    disk.set(latency=0.04)
    result = one_result(*load, "-t", 1.2, disk.path)
    op = "W" if "-SW" in load else "R"
    need_an_even_run(disk, 0.2, op)  # a stall takes 0.25 s
    ends = sorted(request.end for request in disk.trace(op))
    late = sum(end > (ends[0] + ends[-1]) / 2 for end in ends)
    with bound_on_time():
        assert result["seconds"] - (ends[-1] - ends[0]) < 0.2, "a slow start or end"
        assert late > 0.7 * (len(ends) - late), "a fall in speed"
    assert result["warnings"] == []


def test_unwritten(loop):
    job = ["-RR", "-n", 400, loop(8 * MIB).path]
    assert "--prefill" in message_of("unwritten", one_result(*job))
    assert "unwritten" not in warning_codes(one_result(*job, "--prefill"))


def test_unwritten_sees_quick_holes_among_slow_data(simdisk):
    disk = simdisk(8 * MIB)
    disk.poke(0, os.urandom(4 * MIB))
    disk.slow(0, 4 * MIB, delay=0.01)
    assert "unwritten" in warning_codes(one_result("-RR", "-t", "500ms", disk.path))


def test_cached_by_the_page_cache(disk):
    disk.set(latency=0)
    job = ["-RR", "-s", "1m", "-n", 2000, disk.path]
    assert "The disk saw only" in message_of("cached", one_result(*job, "--cached"))
    assert "cached" not in warning_codes(one_result(*job))


def test_cached_by_memory(memory_path):
    path = blank_file(memory_path / "disk", MIB)
    assert "tmpfs" in message_of("cached", one_result("-SW", "-n", 8, "--cached", path))


def test_cpu_bound():
    result = one_result("-RR", "-s", "1g", "-t", "300ms", "/dev/zero")
    assert "%" in message_of("cpu-bound", result)


def test_depth_not_reached(disk):
    result = one_result("-RR", "-p", 1, "-q", 32, "-n", 8, disk.path)
    assert "of the 32 asked for" in message_of("depth-not-reached", result)


def test_stalled(disk):
    """The disk makes the gap certain. tests/unit/judge.c has its place, and what is no stall."""
    disk.set(latency=0)
    disk.stall(0.6, nth=500)
    result = one_result("-RR", "-c", "4k", "-p", 1, "-n", 4000, disk.path)
    assert "No I/O finished for about" in message_of("stalled", result)
    assert "not settled" not in str(result["warnings"])


@pytest.fixture
def scheduled_disk(simdisk):
    """It can do 500 IOPS. Beyond the loop driver's 128, I/Os wait in a scheduler that merges."""
    disk = simdisk(16 * MIB, fill="noise", channels=1, latency=0.002)
    disk.merge_neighbours(True)
    scheduler = Path("/sys/block", Path(disk.path).name, "queue/scheduler")
    if "mq-deadline" not in (choices := scheduler.read_text()):
        pytest.skip("needs the mq-deadline scheduler")
    scheduler.write_text("mq-deadline")
    yield disk
    scheduler.write_text(choices.split("[")[1].split("]")[0])


def test_merged(scheduled_disk, tmp_path):
    job = ["-SR", "-c", "4k", "-p", 1, "-q", 1024, "-n", 1024, "--min-iops", 750]
    result = one_result(*job, "-o", tmp_path / "saved.json", scheduled_disk.path, status=1)
    assert result["device_requests"] == len(scheduled_disk.trace("R"))
    assert f"1024 I/Os into {result['device_requests']} requests" in message_of("merged", result)
    assert result["promises"][0]["measured"] <= 500
    share = 100 * result["merged_ios"] // 1024
    said = rawio("report", tmp_path / "saved.json").stderr
    assert f"[merged] SR: the kernel merged {share}% of the I/Os" in said
    text = rawio("report", "-v", tmp_path / "saved.json").stdout
    assert f"reached the device as {result['device_requests']} requests" in text
    chosen = rawio("report", tmp_path / "saved.json", "--columns", "ios,device_requests").stdout
    assert chosen.splitlines()[1].split()[-2:] == ["1024", str(result["device_requests"])]


@pytest.fixture
def uncounted_queue(scheduled_disk):
    queue = Path("/sys/block", Path(scheduled_disk.path).name, "queue")
    before = (queue / "iostats").read_text()
    (queue / "iostats").write_text("0")
    yield queue
    (queue / "iostats").write_text(before)


def test_merges_that_nothing_counts_keep_no_promise(scheduled_disk, uncounted_queue):
    load, path = ("-c", "4k", "-p", 1, "-q", 8, "-t", "50ms"), scheduled_disk.path
    for promise in ("--min-iops", 1), ("--rate", 200, "--max-p99", "60s"):
        result = one_result("-SR", *load, *promise, path, status=4)
        assert "queue/iostats" in message_of("maybe-merged", result)
        assert result["promises"][0]["unclear"] and not result["promises"][0]["kept"]
    text = rawio("-SR", *load, "--min-iops", 1, path, status=4).stdout
    assert "Unclear" in text and "incomplete" not in text
    search = rawio("sweep", "-SR", *load, "--max-p99", "60s", path, status=4)
    assert "no rate can be judged" in search.stderr
    rawio("-SR", *load, "--min-iops", "1m", path, status=1)
    rawio("-SR", *load, "--min-rate", 1, "--max-p99", "60s", path)
    rawio("-RR", *load, "--min-iops", 1, path)
    rawio("-SR", "-p", 1, "-n", 4, "--min-iops", 1, path)
    (uncounted_queue / "nomerges").write_text("2")
    rawio("-SR", *load, "--min-iops", 1, path)


def test_a_pace_that_only_merging_kept_keeps_no_p99(scheduled_disk):
    job = ["-SR", "-c", "4k", "-p", 1, "-q", 1024, "-n", 1024, "--max-p99", "60s"]
    result = one_result(*job, "--rate", "50k", scheduled_disk.path, status=1)
    assert "the device was sent only" in result["promises"][0]["message"]
    assert "merged" in warning_codes(one_result(*job, scheduled_disk.path))


def test_too_short(disk):
    assert "8 I/Os" in message_of("too-short", one_result("-RR", "-n", 8, disk.path))


def test_other_io(disk):
    disk.hang(0)
    process = start("-SR", "-p", 1, "-n", 1, "--format", "json", disk.path)
    disk.wait_until(lambda counters: counters.hung)
    rawio("-SR", "--offset", "1m", "-n", 8, disk.path)
    disk.release()
    (result,) = json.loads(finish(process).stdout)["results"]
    assert "Something else moved 1 MiB" in message_of("other-io", result)


@pytest.mark.slow
@again_after_a_pause
def test_other_io_before_the_start_is_none(disk):
    disk.set(latency=0)
    due = time.time() + 1.5
    process = start("-RR", "-n", 8, "--start-at", due, "--format", "json", disk.path)
    wait_until(lambda: len(children_of(process.pid)) == 8 or time.time() > due)
    rawio("-SR", "-p", 1, "-n", 8, disk.path)
    in_time = time.time() < due
    (result,) = json.loads(finish(process).stdout)["results"]
    with bound_on_time():
        assert in_time
    assert "other-io" not in warning_codes(result)


def test_failed_ios_are_neither_other_io_nor_a_lack_of_depth(simdisk, tmp_path):
    disk = simdisk(2 * MIB, fill="noise", latency=0.01)
    disk.unreadable(0, MIB)
    job = job_file(tmp_path, disk, "rw=read bs=64k continue_on_error=all")
    result = one_result("--jobs", job)
    assert "16 I/Os failed" in message_of("io-errors", result)
    assert "other-io" not in warning_codes(result)
    failing = sum(read.end - read.start for read in disk.trace("R") if not read.ok)
    depth = (busy_seconds(result) + failing) * 1e9 / result["series"]["span_ns"]
    assert "depth-not-reached" not in warning_codes(result) or depth < 0.75


def test_the_flush_that_ends_a_loop_is_neither_a_stall_nor_a_lack_of_depth(simdisk, tmp_path):
    disk = simdisk(MIB, latency=0.005, flush_latency=0.35)
    result = one_result("--jobs", job_file(tmp_path, disk, "rw=write bs=32k loops=2 end_fsync=1"))
    ((start_ns, end_ns),) = result["series"]["flushes"]
    assert end_ns - start_ns >= 350e6
    assert "stalled" not in warning_codes(result) or paused_seconds(disk, result, "W") > 0.15
    depth = busy_seconds(result) * 1e9 / (result["series"]["span_ns"] - (end_ns - start_ns))
    assert "depth-not-reached" not in warning_codes(result) or depth < 0.75


def test_one_loads_final_flush_is_no_stall_of_another(simdisk):
    """The flush comes halfway through the reading, so either load may start late."""
    disk = simdisk(latency=0.002, flush_latency=0.5)
    line = ("-RW", "-p", 1, "-n", 150, "--and", "-RR", "-p", 1, "-n", 300, disk.path)
    _, reader = rawio_json(*line)["results"]
    assert reader["latency_ns"]["max"] > 400e6
    assert "stalled" not in warning_codes(reader) or paused_seconds(disk, reader, "R") > 0.15


@again_after_a_pause
def test_rate_not_reached(disk):
    job = ["-RR", "-p", 1, "-t", "500ms", disk.path]
    assert "still waiting" in message_of("rate-not-reached", one_result(*job, "--rate", 500))
    counted = one_result("-RR", "-p", 1, "-n", 25, "--rate", 500, disk.path)
    assert "all due within 50 ms" in message_of("rate-not-reached", counted)
    easy = one_result(*job, "--rate", 4)
    with bound_on_time():
        assert easy["latency_ns"]["max"] < 250e6, "the next was due by then"
    assert "rate-not-reached" not in warning_codes(easy)


def test_text_puts_warnings_on_standard_error(disk):
    done = rawio("-RR", "-n", 8, disk.path)
    assert "[too-short] RR: " in done.stderr and "too-short" not in done.stdout
