"""Runs that go wrong: errors, signals, deaths, hangs and engines that the system withholds."""

import json
import os
import pty
import re
import signal
import termios
import time
from pathlib import Path

import pytest
from pauses import again_after_a_pause, bound_on_time
from support import KIB, MIB, children_of, finish, need, one_result, rawio, rawio_json, start
from support import wait_until, warning_codes

ENGINES = [["--engine", "sync"], ["--engine", "uring", "-q", 4], ["--engine", "aio", "-q", 4]]
JSON = ["--format", "json"]
# rawio knows a pause of the machine from a hang only if the pause is over a second.
STALL = ["--stall", "1500ms"]


def under_way(disk, *arguments, **options):
    process = start(*arguments, "-t", 60, *JSON, disk.path, **options)
    disk.wait_until(lambda counters: counters.reads > 100)
    return process


def stopped_within_2_s(process, number):
    sent = time.monotonic()
    process.send_signal(number)
    document = json.loads(finish(process, -number, timeout=20).stdout)
    with bound_on_time():
        assert time.monotonic() - sent < 2
    return document


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("test, verb", [("-SR", "read"), ("-SW", "write")])
def test_an_io_error_names_the_offset(simdisk, engine, test, verb):
    disk = simdisk(8 * MIB)
    (disk.unreadable if verb == "read" else disk.unwritable)(5 * MIB)
    document = rawio_json(test, "-p", 1, *engine, disk.path, status=4)
    message = document["errors"][0]["message"]
    found = re.search(rf"cannot {verb} 131072 bytes at offset (\d+) of {disk.path}: Input", message)
    # The kernel may merge neighbours, which then fail together.
    assert 0 <= 5 * MIB - int(found[1]) < (4 if "-q" in engine else 1) * 128 * KIB
    (result,) = document["results"]
    assert not document["complete"] and not result["complete"] and result["ios"] >= 37


@pytest.mark.parametrize("engine", ENGINES)
def test_a_failed_flush_fails_the_run(simdisk, engine):
    disk = simdisk(MIB)
    disk.fail(ops="F")
    assert "cannot flush" in rawio("-SW", "-n", 8, *engine, disk.path, status=4).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@again_after_a_pause
def test_a_signal_gives_the_partial_result(simdisk, tmp_path, number):
    process = under_way(simdisk(latency=0.002), "-RR", "-SR", "-o", tmp_path / "saved.json")
    document = stopped_within_2_s(process, number)
    (result,) = document["results"]
    assert not document["complete"] and not result["complete"] and result["ios"] > 100
    assert json.loads((tmp_path / "saved.json").read_text()) == document


def test_under_nohup_a_hangup_changes_nothing(simdisk):
    disk = simdisk(latency=0.002)
    process = start("-RR", "-n", 1000, *JSON, disk.path, prefix=["nohup"])
    disk.wait_until(lambda counters: counters.reads > 10)
    process.send_signal(signal.SIGHUP)
    assert json.loads(finish(process).stdout)["results"][0]["ios"] == 1000


def test_a_killed_worker_makes_the_result_incomplete(simdisk):
    process = under_way(simdisk(latency=0.002), "-RR")
    os.kill(children_of(process.pid)[3], signal.SIGKILL)
    document = json.loads(finish(process, 4).stdout)
    assert "killed by signal 9" in document["errors"][0]["message"]
    assert not document["complete"] and not document["results"][0]["complete"]


def test_a_killed_parent_leaves_no_worker(simdisk):
    process = under_way(simdisk(latency=0.002), "-RR")
    workers = children_of(process.pid)
    assert len(workers) == 8
    process.kill()
    finish(process, -signal.SIGKILL)
    wait_until(lambda: all(map(is_gone, workers)), 10)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_hung_device_is_named_and_left_behind(simdisk, engine):
    disk = simdisk()
    disk.hang(32 * MIB)
    job = ["-SR", "-p", 2, "-t", 60, *STALL, *engine, disk.path]
    document = rawio_json(*job, status=4, timeout=20)
    assert disk.counters().hung > 0, "the pipe reached its end while the read was still stuck"
    message = document["errors"][0]["message"]
    found = re.search(
        r"is hung: worker \d has waited [\d.]+ m?s for a read at offset (\d+)", message
    )
    assert abs(int(found[1]) - 32 * MIB) < 512 * KIB
    assert document["results"][0]["ios"] >= 250 and not document["complete"]


@pytest.mark.parametrize("engine", ENGINES)
@again_after_a_pause
def test_ctrl_c_does_not_wait_for_a_hung_device(simdisk, engine):
    disk = simdisk()
    disk.hang(32 * MIB)
    process = start("-SR", *engine, *JSON, disk.path)
    disk.wait_until(lambda counters: counters.hung)
    document = stopped_within_2_s(process, signal.SIGINT)
    assert re.search(r"worker \d had waited .* for a read at offset \d+", str(document["errors"]))
    assert not document["results"][0]["complete"]


def test_a_hung_flush_is_named(simdisk):
    disk = simdisk(MIB)
    disk.hang(ops="F")
    done = rawio("-SW", "-n", 8, *STALL, disk.path, status=4, timeout=20)
    assert "for a flush" in done.stderr


def suspended(disk, after_reads, **options):
    """A run with 3.75 s of work, whose processes have all stood still for longer than --stall."""
    disk.set(latency=0.02)
    process = start("-RR", "-n", 1500, *STALL, *JSON, disk.path, start_new_session=True, **options)
    disk.wait_until(lambda counters: counters.reads > after_reads)
    os.killpg(process.pid, signal.SIGSTOP)
    disk.set(latency=0.001)
    time.sleep(1.8)
    os.killpg(process.pid, signal.SIGCONT)
    return process


def test_being_suspended_is_no_hang_but_is_told(simdisk):
    process = suspended(simdisk(), after_reads=16)
    assert "stood still" in str(json.loads(finish(process).stdout)["results"][0]["warnings"])


@pytest.mark.slow
def test_being_suspended_while_showing_progress_is_told_too(simdisk):
    disk = simdisk()
    screen, terminal = pty.openpty()
    termios.tcflow(terminal, termios.TCOOFF)
    process = suspended(disk, after_reads=150, stderr=terminal, env={"TERM": "xterm"})
    termios.tcflow(terminal, termios.TCOON)
    (result,) = json.loads(finish(process).stdout)["results"]
    os.close(terminal)
    os.close(screen)
    assert "stood still" in str(result["warnings"])


def test_steady_cut_short_gives_no_range_for_rounds_that_never_ran(simdisk):
    disk = simdisk(8 * MIB)
    disk.unreadable(5 * 128 * KIB)
    result = one_result("-SR", "-p", 1, "-n", 2, "--steady", disk.path, status=4)
    assert result["ios"] == 5 and not result["complete"] and "steady" not in result


def withholding(*faults):
    need("strace")
    calls = ",".join(fault.split(":")[0] for fault in faults)
    injected = [f"--inject={fault}" for fault in faults]
    return {"prefix": ["strace", "-fo", "/dev/null", f"--trace={calls}", *injected]}


@pytest.mark.parametrize(
    "code, cause", [("EPERM", "seccomp"), ("ENOSYS", "kernel lacks"), ("ENOMEM", "memlock")]
)
def test_auto_falls_back_at_the_same_depth(simdisk, code, cause):
    disk = simdisk()
    disk.hang()
    job = ["-RR", "-p", 1, "-q", 16, "-n", 48, "-c", "4k", disk.path]
    withheld = withholding(f"io_uring_setup:error={code}")
    process = start(*job, *JSON, **withheld)
    disk.wait_until(lambda counters: counters.hung >= 16)
    disk.set(latency=0.05)
    disk.release()
    (result,) = json.loads(finish(process).stdout)["results"]
    assert result["engine"] == "aio" and disk.counters().max_in_flight == 16
    assert result["warnings"][0]["code"] == "engine-fallback"
    assert cause in result["warnings"][0]["message"]
    assert cause in rawio(*job, "--engine", "uring", status=3, **withheld).stderr


@pytest.mark.parametrize("pace", [[], ["--sync", 100]])
def test_the_rest_of_a_short_write_is_made(loop, pace):
    disk = loop(MIB)
    # The second write is skipped, and said to have moved its first 4 KiB.
    shortened = withholding("pwrite64:retval=4096:when=2")
    result = one_result("-SW", "-p", 1, "-n", 8, *pace, disk.path, **shortened)
    assert (result["ios"], result["bytes"]) == (8, MIB)
    data = disk.image.read_bytes()
    assert [at for at in range(0, MIB, 4096) if not any(data[at : at + 4096])] == [128 * KIB]


def test_reads_that_the_kernel_cuts_short_are_finished():
    """io_uring gives up on /dev/zero in mid-read whenever another process is due to run."""
    cpu = min(os.sched_getaffinity(0))
    job = ["-RR", "-c", "256k", "-q", 2, "-n", 40000, "--cpus", cpu, "-s", "1g", "/dev/zero"]
    result = one_result(*job)
    assert (result["ios"], result["bytes"]) == (40000, 40000 * 256 * KIB)
    assert sum(count for _, count in result["latency_ns"]["buckets"]) == 40000


def test_a_depth_that_no_engine_gives_is_refused(loop):
    disk = loop(MIB)
    withheld = withholding("io_uring_setup:error=EPERM", "io_setup:error=ENOSYS")
    done = rawio("-SW", "-q", 4, disk.path, status=3, **withheld)
    assert "no engine can keep 4 I/Os in flight" in done.stderr
    assert not any(disk.image.read_bytes())


@pytest.mark.parametrize("refusals", [1, 2, 3, 4])
def test_uring_drops_the_flags_that_the_kernel_lacks(loop, refusals):
    withheld = withholding(f"io_uring_setup:error=EINVAL:when=1..{refusals}")
    result = one_result("-RW", "-q", 4, "-p", 2, "-n", 100, loop(MIB).path, **withheld)
    assert (result["engine"], result["ios"]) == ("uring", 100)
    assert "engine-fallback" not in warning_codes(result)


def test_uring_does_without_registered_buffers_and_says_so(loop):
    need("setpriv", "prlimit")
    limited = ["setpriv", "--bounding-set=-ipc_lock", "prlimit", "--memlock=4000000"]
    result = one_result("-SR", "-p", 1, "-q", 64, "-n", 200, loop().path, prefix=limited)
    assert (result["engine"], result["ios"]) == ("uring", 200)
    assert "memlock" in result["warnings"][0]["message"]


def test_aio_rejects_a_depth_that_it_would_ignore(loop):
    done = rawio("-RR", "--cached", "--engine", "aio", "-q", 4, loop().path, status=3)
    assert "cannot honour a depth of 4" in done.stderr
