"""What the tests of accept share."""

import contextlib
import fcntl
import json
import os
import signal
from pathlib import Path

import pytest
from support import MIB, children_of, finish, rawio_json, start, wait_until

BRIEF = ("-t", "10ms", "-p", "2")
UNPACED = ("--max-rate", "100g")
# Together they leave most of a disk unread by the guard, which reads a smaller one however slow.
TOO_LARGE_TO_READ, TOO_SLOW_TO_READ = 68 * MIB, 10 * MIB


@pytest.fixture(autouse=True)
def private_state(memory_path, monkeypatch):
    """In memory, since every checkpoint waits for an fsync."""
    monkeypatch.setenv("XDG_STATE_HOME", str(memory_path / "state"))


def accept(*arguments, status=0, **options):
    """The one disk's entry in the JSON."""
    (disk,) = rawio_json("accept", *BRIEF, *arguments, status=status, **options)["acceptance"]
    return disk


def begin(*arguments, **options):
    """Its pipes take all that it prints, so a test may wait for its end before reading."""
    return start("accept", *BRIEF, "--format", "json", *arguments, pipesize=MIB, **options)


def faults(disk, key="faults"):
    return [(fault["kind"], fault["offset"], fault["length"]) for fault in disk.get(key, [])]


def reasons(disk):
    return " ".join(reason["message"] for reason in disk["reasons"])


def state_files():
    return sorted((Path(os.environ["XDG_STATE_HOME"]) / "rawio").glob("accept-*.state"))


def saved_states():
    try:
        texts = [path.read_text() for path in state_files()]
    except FileNotFoundError:
        return []
    return [json.loads(text.partition("\n")[2])["ledger"] for text in texts]


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def is_running(pid):
    return state_of(pid) != "Z"


def descendants(pid):
    return [found for child in children_of(pid) for found in (child, *descendants(child))]


def is_unlocked(path):
    """The kernel frees a killed worker's ring, and so its lock, some time after the worker."""
    with open(path, "rb", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def kill(process, then=lambda: None):
    """Kills every process, as a power cut would, and waits for them to let go of the disk."""
    family = descendants(process.pid) if process.poll() is None else []
    process.kill()
    for pid in family:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    then()
    process.communicate()
    wait_until(lambda: not any(map(is_running, family)) and is_unlocked(process.args[-1]))


def interrupted(*arguments, disks=1, **options):
    """Stops a throttled run once each disk has saved part of its first pass. Gives the JSON."""
    process = begin("--max-rate", "8m", *arguments, **options)
    wait_until(lambda: sum(state["position"] >= 2 * MIB for state in saved_states()) >= disks)
    process.send_signal(signal.SIGINT)
    return json.loads(finish(process, -signal.SIGINT).stdout)


def hold_next(process, disk, ops):
    """Answers the request that the disk holds, and holds the next of these, with none between."""
    os.killpg(process.pid, signal.SIGSTOP)
    family = [process.pid, *descendants(process.pid)]
    wait_until(lambda: "R" not in map(state_of, family))
    disk.release()
    disk.wait_until(lambda counters: not counters.hung)
    disk.hang(ops=ops)
    os.killpg(process.pid, signal.SIGCONT)
    wait_until(lambda: disk.counters().hung or process.poll() is not None, 120)
    assert process.poll() is None, "the run has ended"


def hold_until(process, disk, step, ops):
    """Goes on from a held request to the step's first of these."""
    while step not in [state["step"] for state in saved_states()]:
        hold_next(process, disk, ops)


def held_in(disk, step, *arguments):
    """Starts a run, and holds that step's first flush, however fast or slow the machine is."""
    disk.hang(ops="F")
    process = begin(*arguments, disk.path, start_new_session=True)
    disk.wait_until(lambda counters: counters.hung)
    hold_until(process, disk, step, "F")
    return process


def unplug(process, disk):
    """A real disk fails and shrinks at once. The simulated one takes two steps, so rawio waits."""
    os.killpg(process.pid, signal.SIGSTOP)
    disk.vanish()
    os.killpg(process.pid, signal.SIGCONT)
