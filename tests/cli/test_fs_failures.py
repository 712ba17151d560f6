"""rawio fs when things go wrong: it says why, leaves nothing, and touches nothing else."""

import collections
import contextlib
import json
import os
import resource
import signal
import subprocess
import time

import pytest
from acceptance import state_of
from fs_support import calls_in, tracer, workers_of
from support import MIB, finish, need_root, rawio, rawio_json, start, wait_until

TINY = ["-s", "1m", "-n", "100", "--files", "100:100:100:2", "-t", "1ms"]
ENDLESS_SMALL_FILES = ["-s", "1m", "-n", "100", "--files", "200000", "-t", "1ms"]


@pytest.fixture
def occupied(memory_path):
    """A directory with somebody's things in it, which must be all that it holds afterwards."""

    def state():
        return {
            path: (path.lstat().st_ctime_ns, path.lstat().st_size)
            for path in memory_path.rglob("*")
        }

    (memory_path / "rawio-0000000000000000").mkdir()
    (memory_path / "rawio-0000000000000000" / "0000000000").write_text("mine")
    (memory_path / "0").symlink_to("rawio-0000000000000000")
    before = state()
    yield memory_path
    assert state() == before


def small_files_exist(directory):
    return any(len(os.listdir(home)) > 100 for home in directory.glob("rawio-*/0"))


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["-c", "3000"], 2, "power of two"),
        (["-c", "4k-8k"], 2, "not a range"),
        (["-s", "8k", "-p", "2"], 2, "too small"),
        (["--files", "many"], 2, "--files"),
        (["--files", "10:1:2"], 2, "largest size comes before"),
        (["--files", "10:0:0:11"], 2, "too few files"),
        (["--files", "1:0:0:1:8k:1"], 2, "more than 5 parts"),
        (["--files", "99999999999"], 2, "at most"),
        (["--read-only"], 2, "--read-only"),
        (["--raw", "/nonexistent.json"], 2, "nonexistent.json"),
        (["-s", "1000t"], 3, "too little space"),
        (["--files", "1000:1t"], 3, "too little space"),
        (["/nonexistent"], 3, "No such file"),
        (["/dev/null"], 3, "name a directory"),
    ],
)
def test_bad_input_is_refused_before_any_test(occupied, arguments, status, words):
    done = rawio("fs", *TINY, occupied, *arguments, status=status)
    assert words in done.stderr and "putc" not in done.stdout


def test_a_link_that_another_user_planted_is_not_followed(occupied, tmp_path):
    need_root()
    (tmp_path / "link").symlink_to(occupied)
    os.lchown(tmp_path / "link", 1234, 1234)
    assert "another user made" in rawio("fs", *TINY, tmp_path / "link", status=3).stderr


def test_too_few_inodes_are_found_first(ext4):
    few = rawio("fs", "-s", "1m", "--files", "1000", ext4("-N", "64"), status=3)
    assert "too few inodes" in few.stderr and "putc" not in few.stdout


def test_a_read_only_mount_is_refused(mount):
    directory = mount("tmpfs", "-t", "tmpfs", "-o", "ro")
    assert "read-only" in rawio("fs", *TINY, directory, status=3).stderr


def test_a_limit_on_file_size_is_found_first(occupied):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))

    assert "ulimit" in rawio("fs", "-s", "2m", occupied, status=3, preexec_fn=limit).stderr


def test_a_disk_that_fills_up_meanwhile(mount):
    directory = mount("tmpfs", "-t", "tmpfs", "-o", "size=8m")

    def take_half():
        with contextlib.suppress(OSError), open(directory / "other", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, 4 * MIB)
            return True

    process = start("fs", "-s", "6m", "--files", "0", "-t", "1h", "--format", "json", directory)
    wait_until(lambda: workers_of(process))
    wait_until(take_half)
    document = json.loads(finish(process, 4).stdout)
    assert "No space left" in document["errors"][0]["message"] and not document["complete"]
    assert [(row["test"], row["complete"]) for row in document["results"]] == [("putc", False)]
    assert os.listdir(directory) == ["other"]
    assert os.statvfs(directory).f_bavail * os.statvfs(directory).f_frsize == 4 * MIB


def test_a_quota_that_ends_among_the_small_files(occupied, tmp_path):
    quota = tracer(tmp_path / "log", "symlinkat", "-e", "inject=symlinkat:error=EDQUOT:when=20")
    done = rawio("fs", *TINY, "--files", "50:-2", occupied, status=4, prefix=quota)
    assert "sequential create" in done.stderr and "uota exceeded" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_and_reports_what_was_done(occupied, number):
    process = start("fs", *ENDLESS_SMALL_FILES, "--format", "json", occupied)
    wait_until(lambda: small_files_exist(occupied))
    process.send_signal(number)
    document = json.loads(finish(process, -number).stdout)
    assert not document["complete"]
    assert all(row["ios"] == 200000 for row in document["results"][6:] if row["complete"])
    assert all(row["complete"] for row in document["results"][:6])


def test_even_sigkill_to_the_whole_group_leaves_nothing(memory_path):
    process = start("fs", *ENDLESS_SMALL_FILES, memory_path, start_new_session=True)
    wait_until(lambda: small_files_exist(memory_path))
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    wait_until(lambda: not os.listdir(memory_path))


def test_no_file_is_made_until_the_cleanup_process_has_left_the_group(memory_path, tmp_path):
    log = tmp_path / "log"
    late = tracer(log, "setsid,symlinkat", "-e", "inject=setsid:delay_enter=200000")
    rawio("fs", *TINY, "--files", "50:-2", memory_path, prefix=late)
    names = [call.name for call in calls_in(log)]
    assert names[:3] == ["setsid", "setsid", "symlinkat"]


def test_the_big_file_never_has_a_name(memory_path):
    process = start("fs", "-s", "8m", "-t", "1h", memory_path)
    wait_until(lambda: workers_of(process))
    assert os.listdir(memory_path) == []
    process.kill()
    finish(process, -signal.SIGKILL)


def test_a_write_error_that_only_the_flush_sees(slow_ext4):
    directory, disk = slow_ext4()
    disk.unwritable(12 * MIB, 40 * MIB)
    document = rawio_json("fs", "-s", "16m", "--files", "0", directory, status=4)
    assert "cannot flush" in document["errors"][0]["message"]
    assert not any(row["complete"] for row in document["results"])


def test_a_hung_disk_does_not_hang_the_report(slow_ext4):
    directory, disk = slow_ext4()
    disk.hang(ops="W")
    try:
        done = rawio(
            "fs", "-s", "4m", "--files", "0", "--stall", "1s", directory, status=4, timeout=30
        )
    finally:
        disk.release()
        wait_until(lambda: is_idle(directory))
    assert "is hung" in done.stderr


def is_idle(directory):
    """A mount cannot become read-only while a process, even a dying one, has a file open there."""
    command = ["mount", "-o", "remount,ro", directory]
    return subprocess.run(command, capture_output=True).returncode == 0


FALLIBLE = "openat,mkdirat,unlinkat,write,read,pread64,pwrite64,lseek,fsync,syncfs,ftruncate"


def turns_on_the_files(calls, directory):
    """Each N for which the Nth call of every process that makes so many is on the files."""
    made, on_files, elsewhere = collections.Counter(), set(), set()
    for call in calls:
        made[call.pid] += 1
        (on_files if str(directory) in call.text else elsewhere).add(made[call.pid])
    return on_files - elsewhere or on_files


@pytest.mark.slow
@pytest.mark.parametrize("name", [*FALLIBLE.split(","), "getdents64", "newfstatat", "close"])
def test_a_failing_call_on_the_files_is_never_a_pass(occupied, tmp_path, name):
    """strace counts for each process, so the Nth call fails in the first one that makes N."""
    log = tmp_path / "log"
    rawio("fs", *TINY, occupied, prefix=tracer(log, name, "--seccomp-bpf"))
    hits = 0
    for nth in sorted(turns_on_the_files(calls_in(log), occupied))[:3]:
        failing = tracer(log, name, "--seccomp-bpf", "-e", f"inject={name}:error=EIO:when={nth}")
        done = rawio("fs", *TINY, occupied, status=(0, 2, 3, 4, 127), prefix=failing)
        assert "(INJECTED)" in log.read_text(errors="replace"), f"call {nth} did not come up"
        struck = [
            call for call in calls_in(log) if call.result == -1 and str(occupied) in call.text
        ]
        hits += bool(struck)
        if struck and name in FALLIBLE.split(",") and name != "openat":
            assert done.returncode == 4, struck
        assert len(os.listdir(occupied)) == 2, (nth, done.stderr)
    assert hits, "no call on the files was made to fail"


def test_being_suspended_is_told(slow_ext4):
    """The disk holds the file's data, since a stop between two passes is in no figure."""
    directory, disk = slow_ext4()
    disk.hang(12 * MIB, 40 * MIB, ops="W")
    job = ["-s", "16m", "--files", 0, "-n", 1, "-t", "1h", directory]
    process = start("fs", *job, "--format", "json", start_new_session=True)
    try:
        disk.wait_until(lambda counters: counters.hung)
        wait_until(lambda: state_of(process.pid) == "S")
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(1.5)
        os.killpg(process.pid, signal.SIGCONT)
    finally:
        disk.release()
        process.terminate()
    (putc,) = json.loads(finish(process, -signal.SIGTERM).stdout)["results"]
    assert "stood still for about" in str(putc["warnings"])
