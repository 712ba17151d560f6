"""A run that is sure to overwrite its whole range reads all of it first."""

import fcntl
import os
import pty
import random
import re
import signal

import pytest
from guarding import largest_unread
from support import MIB, RAWIO, ROOT, blank_file, everything_shown, finish, need, rawio, start

SIZE = 256 * MIB
FIO = "fio --name=j --direct=1 --filename={}"


@pytest.fixture
def slow_disk(simdisk):
    """The guard's 2 seconds reach a sixth of it."""
    disk = simdisk(SIZE, bandwidth=16 * MIB)
    disk.clear_trace()
    return disk


def start_reading(disk, line, **options):
    """Returns when the full read has been announced, or the run is over, and speeds the disk up."""
    process = start(*line.format(disk.path).split(), **options)
    while (said := process.stderr.readline()) and "first reading" not in said:
        process.said = getattr(process, "said", "") + said
    disk.set(bandwidth=0)
    return process


def all_said(process, status):
    said = getattr(process, "said", "") + process.stderr.read()
    finish(process, status)
    return " ".join(said.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "-SW --passes 1 {}",
        "-SW --passes 1 -t 1s {}",
        "-RW --passes 1 {}",
        "-ST -t 1s {}",
        "-RR --prefill {}",
        "-RR --trim-first {}",
        "-SW -c 1m -n 256 {}",
        "-SW -c 1m -n 64 --repeat 4 {}",
        "-SW -n 1 --guard full {}",
        "--profile ssd {}",
        "sweep -SW -c 1m -n 128 -q 1,2 {}",
        "compare -SW -c 1m -n 26 -s 256m /dev/null {}",
        "powercut --receipts - {}",
        FIO + " --rw=write",
        FIO + " --rw=randrw",
        FIO + " --rw=write --runtime=1h",
        FIO + " --rw=write --bs=1m --runtime=1",
        FIO + " --rw=rw --rate_iops=10,0 --runtime=1",
        FIO + " --rw=write --number_ios=1 --rawio-guard=full",
    ],
)
def test_one_sector_anywhere_on_a_slow_disk_is_kept(slow_disk, line):
    offset = random.Random(line).randrange(32 * 2048, SIZE // 512) * 512
    slow_disk.poke(offset, b"x" * 512)
    said = all_said(start_reading(slow_disk, line), 3)
    assert f"it holds data (unrecognised data at offset {offset})" in said
    assert slow_disk.trace("WD") == []


@pytest.mark.slow
def test_a_pause_in_the_guards_reads_does_not_spare_a_timed_run_the_full_read(slow_disk):
    slow_disk.poke(201 * MIB + 99 * 4096, b"x" * 512)
    for piece in range(1, 9):
        slow_disk.slow(piece * MIB + MIB // 2, delay=3)
    assert "it holds data" in all_said(start_reading(slow_disk, "-SW --passes 1 -t 1s {}"), 3)
    assert slow_disk.trace("WD") == []


@pytest.mark.slow
def test_stripe_compare_keeps_one_sector(slow_disk, loop, tmp_path):
    need("mdadm", "lvm")
    slow_disk.poke(201 * MIB + 99 * 4096, b"x" * 512)
    other = loop(SIZE)
    script = {"program": ROOT / "scripts/stripe-compare", "env": {"RAWIO": RAWIO}, "cwd": tmp_path}
    before = os.listdir(tmp_path)
    assert "it holds data" in all_said(start_reading(slow_disk, other.path + " {}", **script), 3)
    assert slow_disk.trace("WD") == [] and os.stat(other.image).st_blocks == 0
    assert os.listdir(tmp_path) == before


@pytest.mark.slow
def test_all_is_read_in_large_requests_before_the_first_write(slow_disk):
    all_said(start_reading(slow_disk, "-SW -c 1m --passes 1 {}"), 0)
    reads = slow_disk.trace("R")
    assert largest_unread(reads, SIZE) == 0
    assert max(read.end for read in reads) <= min(write.start for write in slow_disk.trace("W"))
    assert sum(read.length for read in reads if read.length >= 128 * 1024) >= SIZE


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "-SW --passes 1 --guard samples {}",
        "-SW --passes 1 --overwrite {}",
        "-SW --passes 1 -t 1s --rate 100 {}",
        "-SW --passes 1 -t 1ms {}",
        "-SW -n 1000 {}",
        FIO + " --rw=write --runtime=1 --time_based",
    ],
)
def test_other_runs_do_not_read_it_all(slow_disk, line):
    assert "first read" not in rawio(*line.format(slow_disk.path).split(), dry_run(line)).stdout


@pytest.mark.slow
def test_a_job_that_its_time_bounds_does_not_wait_for_hours_of_reading(simdisk):
    disk = simdisk(1024 * 1024 * MIB, bandwidth=200 * MIB)
    line = FIO + " --rw=write --bs=1m --runtime=60"
    assert "first read" not in rawio(*line.format(disk.path).split(), dry_run(line)).stdout


def dry_run(line):
    return "--rawio-dry-run" if line.startswith("fio") else "--dry-run"


@pytest.mark.slow
@pytest.mark.parametrize(
    "line, prefix",
    [("-RR --prefill {}", ""), ("powercut --receipts - {}", ""), (FIO + " --rw=write", "rawio-")],
)
def test_the_plan_gives_the_time_and_how_to_save_it(slow_disk, line, prefix):
    done = rawio(*line.format(slow_disk.path).split(), dry_run(line))
    plan = " ".join((done.stdout + done.stderr).split())
    assert f"--{prefix}overwrite or --{prefix}guard samples saves that" in plan
    minutes, seconds = re.search(
        r"first read 256 MiB .*? about (?:(\d+) min)? ?(\d*)", plan
    ).groups()
    assert slow_disk.counters().bytes_read < SIZE / 2
    assert 60 * int(minutes or 0) + int(seconds or 0) >= 10


@pytest.mark.slow
@pytest.mark.parametrize("end", ["stall", "interrupt", "unreadable"])
def test_a_full_read_that_does_not_finish_writes_nothing(slow_disk, end):
    if end == "unreadable":
        slow_disk.unreadable(200 * MIB + 512 * 1024)
    else:
        slow_disk.hang(200 * MIB + 512 * 1024)
    stall = "2s" if end == "stall" else "60s"
    process = start(*f"-RR --prefill --stall {stall}".split(), slow_disk.path)
    slow_disk.wait_until(lambda counters: counters.hung or counters.bytes_read > 20 * MIB)
    slow_disk.set(bandwidth=64 * MIB)
    if end == "interrupt":
        slow_disk.wait_until(lambda counters: counters.hung)
        process.send_signal(signal.SIGINT)
    said = all_said(process, {"stall": 4, "interrupt": -signal.SIGINT, "unreadable": 3}[end])
    assert {"stall": "hung", "interrupt": "", "unreadable": "could not be checked"}[end] in said
    assert slow_disk.trace("W") == []


@pytest.mark.slow
def test_a_terminal_sees_progress_and_is_asked(simdisk):
    disk = simdisk(SIZE, bandwidth=64 * MIB)
    disk.poke(250 * MIB + 99 * 4096, b"x" * 512)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"no\n")
    rawio("-RR", "--prefill", disk.path, status=3, stdin=terminal, stderr=terminal)
    os.close(terminal)
    shown = " ".join(everything_shown(keyboard).split())
    assert "type its name" in shown and disk.trace("W") == []
    assert "first reading" not in shown or "(checking for data)" in shown


@pytest.mark.slow
def test_a_file_is_read_in_full_before_it_is_removed(slow_ext4):
    directory, disk = slow_ext4(2 * SIZE)
    with open(directory / "file", "wb") as file:
        file.write(bytes(150 * MIB) + bytes(99 * 4096) + b"x" + bytes(10 * MIB))
        file.flush()
        os.fsync(file.fileno())
    disk.set(bandwidth=16 * MIB)
    job = "fio --name=j --filename=file --size=4k --unlink=1"
    assert "it holds data" in all_said(start_reading(disk, job, cwd=directory), 3)
    assert (directory / "file").exists()


@pytest.mark.parametrize("size", [0, 100, 4095])
def test_a_small_file_in_use_is_not_lengthened(tmp_path, size):
    path = blank_file(tmp_path / "small", size)
    job = ("fio", "--name=j", f"--filename={path}", "--size=1m", "--create_only=1")
    with open(path, "r+b") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "in use" in rawio(*job, "--rawio-overwrite", status=3).stderr
    assert path.stat().st_size == size
    rawio(*job)
    assert path.stat().st_size == MIB


def test_a_wrong_word_is_refused():
    assert "full, samples" in rawio("-SW", "--guard", "none", "/dev/null", status=2).stderr
    assert "full or samples" in rawio("fio", "--name=j", "--rawio-guard=no", status=2).stderr
