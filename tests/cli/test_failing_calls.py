"""Every system call of a whole run fails in turn, and the run must end cleanly and truthfully.

A first run, with nothing failing, lists the calls. tests/faults/failcall.c fails one of them.
The two long runs fail a call that they repeat only once, unless RAWIO_EVERY_CALL is set, which
adds some minutes.
"""

import errno
import fnmatch
import json
import os
import platform
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from signal import SIGKILL
from typing import Callable, NamedTuple

import pytest
from lab.simdisk import BUILD
from support import KIB, MIB, RAWIO, blank_file, digest, need, need_root, rawio, rawio_json, tool

# The only futex call is glibc's wake-up of no one, as iconv starts.
CANNOT_FAIL = set(
    """
    exit exit_group rt_sigreturn restart_syscall brk getpid getppid gettid getuid geteuid getgid
    getegid getpgrp umask set_robust_list futex sched_yield sync
    """.split()
)
ERRORS = {"mmap": errno.ENOMEM, "mremap": errno.ENOMEM, "clone": errno.EAGAIN}
DISK_IO = {"pread64", "pwrite64", "fsync", "fdatasync"}
MOVES_DATA = DISK_IO | {"read", "write"}
# Every worker makes these, and the main job fails each one.
WORKER_ROUTINE = {"rt_sigaction", "rt_sigprocmask", "dup2", "prctl", "getrusage", "munmap"}
REMOVES = {"unlink", "unlinkat", "rmdir"}


class Call(NamedTuple):
    process: int
    name: str
    nth: int


@dataclass
class Scenario:
    arguments: str
    status: int  # when nothing fails
    prepare: Callable = lambda directory: None
    is_whole: Callable = lambda document: False  # what a run that exits 0 must have done
    outputs: tuple = ()
    untouched: tuple = ()
    held_open: str = os.devnull
    is_long: bool = False


@cache
def call_numbers():
    macros = tool("cc", "-dM", "-E", "-", input="#include <sys/syscall.h>")
    return {name: int(number) for name, number in re.findall(r"__NR_(\w+) (\d+)", macros)}


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*")}


def traced(scenario, directory, call):
    """Runs it among its own processes alone, or the guard would look at all the machine's."""
    log = directory.with_suffix(".log")
    victim = [call.process, call_numbers()[call.name], call.nth, ERRORS.get(call.name, errno.EIO)]
    command = ["unshare", "--pid", "--mount-proc", "--kill-child", BUILD / "failcall", log, *victim]
    with open(directory / scenario.held_open, "r+b") as held:
        done = subprocess.run(
            [*map(str, command), RAWIO, *scenario.arguments.split(), "--format", "json"],
            cwd=directory,
            stdin=held,
            capture_output=True,
            text=True,
            timeout=60,
        )
    return done, log.read_text()


def calls_in(log, every):
    """Every call, or else the first from each place; for disk I/O, in each process."""
    names = {number: name for name, number in call_numbers().items()}
    seen, places = Counter(), set()
    for process, number, stack in re.findall(r"(?m)^call (\d+) (\d+) (\w+)$", log):
        name = names[int(number)]
        place = name, name in WORKER_ROUTINE or stack, name in DISK_IO and process
        seen[process, name] += 1
        if name not in CANNOT_FAIL and (every or place not in places):
            yield Call(int(process), name, seen[process, name])
        places.add(place)


def check_outcome(scenario, template, directory, call, done, log):
    path = "".join(re.findall(r"(?m)^struck (.*)$", log))
    status = done.returncode
    assert 0 <= status <= 4 and set(re.findall(r"signal (\d+)", log)) <= {
        str(SIGKILL.value)
    }, "crash"
    if status > 1:
        assert done.stderr.strip() or path.startswith("pipe:"), "no message"
    left = files_in(directory) - files_in(template) - set(scenario.outputs)
    if status != 0:
        # An unfinished acceptance keeps its state on purpose, and must be able to read it.
        states = set(fnmatch.filter(left, "accept-*.state"))
        assert not states or not rawio("accept", "--status", "--state", directory).stderr
        left -= states
    assert not left or call.name in REMOVES, f"left {left}"
    for name in scenario.untouched:
        assert digest(directory / name) == digest(template / name), f"changed {name}"
    for name in scenario.outputs:
        if name.endswith(".json") and (status == 0 or (directory / name).exists()):
            saved = json.loads((directory / name).read_text())
            assert status != 0 or scenario.is_whole(saved), f"false pass in {name}"
    document = json.loads(done.stdout) if done.stdout else None
    if status == 0:
        assert document and document["complete"] and scenario.is_whole(document), "false pass"
        if call.name in MOVES_DATA and str(directory) in path:
            assert os.strerror(errno.EIO) in done.stdout, "ignored a failed I/O"


def fault_of(scenario, template, call):
    """Returns whether the call came up, and what went wrong, if anything."""
    directory = template.with_name("-".join(map(str, call)))
    shutil.copytree(template, directory)
    try:
        done, log = traced(scenario, directory, call)
        check_outcome(scenario, template, directory, call, done, log)
    except subprocess.TimeoutExpired:
        return True, f"{call}: hang"
    except (AssertionError, ValueError, OSError) as fault:
        struck = re.findall("struck.*", log)
        cause = str(fault).splitlines()[0]
        return True, f"{call} {struck}: {cause}; exit {done.returncode}: {done.stderr}"
    finally:
        shutil.rmtree(directory)
    return "struck" in log, None


def make_precious(directory):
    with open(blank_file(directory / "disk", MIB), "r+b") as file:
        file.seek(700 * KIB)
        file.write(b"the only copy")


def make_accepted(directory):
    rawio("accept", "-t", "1ms", blank_file(directory / "disk", MIB))


def make_spoilt(directory):
    make_accepted(directory)
    with open(directory / "disk", "r+b") as file:
        file.seek(700 * KIB + 100)
        file.write(b"spoilt")


def make_saved(directory):
    rawio("-RR", "-n", 2, "-s", "1m", "/dev/zero", "-o", directory / "old.json")


def has_ios(*counts):
    return lambda document: tuple(row["ios"] for row in document["results"]) == counts


def is_verified(document):
    (disk,) = document["acceptance"]
    return disk["bytes_verified"] >= MIB and not disk["faults"]


SCENARIOS = {
    "main job": Scenario(
        "-a -p 1 -n 2 -s 1m -o new.json .", 0, is_whole=has_ios(2, 2, 2, 2), outputs=("new.json",)
    ),
    "queue": Scenario(
        "-SW -p 2 -q 2 -n 4 disk", 0, lambda path: blank_file(path / "disk", MIB), has_ios(4)
    ),
    "holds data": Scenario("-SW -p 1 -n 2 disk", 3, make_precious, untouched=("disk",)),
    "in use": Scenario(
        "-SW -p 1 -n 2 --overwrite disk", 3, make_precious, untouched=("disk",), held_open="disk"
    ),
    "accept": Scenario(
        "accept -p 1 -q 1 -n 2 -t 1ms --state . disk",
        0,
        lambda path: blank_file(path / "disk", MIB),
        is_verified,
        is_long=True,
    ),
    "verify": Scenario("verify -p 1 disk", 0, make_accepted, is_verified, untouched=("disk",)),
    "verify spoilt": Scenario("verify -p 1 -q 1 disk", 1, make_spoilt, untouched=("disk",)),
    "fs": Scenario(
        "fs -s 16k -n 5 -t 1ms --files 2:10:10 .",
        0,
        is_whole=lambda document: len([row for row in document["results"] if row["ios"]]) == 12,
        is_long=True,
    ),
    "report": Scenario(
        "report old.json -o new.json", 0, make_saved, has_ios(2), ("new.json",), ("old.json",)
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_call_may_fail(name, tmp_path):
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("failcall needs Linux on x86-64")
    need_root()
    need("unshare")
    scenario, template = SCENARIOS[name], tmp_path / "template"
    template.mkdir()
    scenario.prepare(template)
    first, nothing = shutil.copytree(template, tmp_path / "first"), Call(0, "exit", 0)
    done, log = traced(scenario, first, nothing)
    assert done.returncode == scenario.status, done.stderr
    check_outcome(scenario, template, first, nothing, done, log)

    calls = list(calls_in(log, not scenario.is_long or "RAWIO_EVERY_CALL" in os.environ))
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda call: fault_of(scenario, template, call), calls))
    faults = [fault for _, fault in outcomes if fault]
    came_up = sum(came for came, _ in outcomes)
    print(f"{name}: failed {came_up} of {len(calls)} calls")
    assert not faults, "\n" + "\n".join(faults)
    # How often a process polls differs from run to run, so some calls never come up again.
    assert came_up > len(calls) / 2


@pytest.mark.parametrize("command", ["report", "compare"])
def test_running_out_of_memory_is_told_under_the_commands_name(tmp_path, command):
    saved = tmp_path / "saved.json"
    saved.write_text('{"schema": 1, "command": "' + "x" * (12 * MIB) + '"}')
    if b"__asan_init" in Path(RAWIO).read_bytes():  # which needs terabytes of address space
        # It warns of the refusal, which must not go among the reports of faults.
        options = "allocator_may_return_null=1:max_allocation_size_mb=8"
        limit = {"env": {"ASAN_OPTIONS": options, "UBSAN_OPTIONS": ""}}
    else:
        limit = {"prefix": ["prlimit", f"--as={16 * MIB}"]}
    document = rawio_json(command, saved, saved, status=4, **limit)
    assert (document["command"], document["errors"]) == (command, [{"message": "out of memory"}])
