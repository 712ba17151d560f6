"""For tests whose bounds hold only while the machine keeps running, as a virtual one may not."""

import contextlib
import os
import re
import threading
import time
import warnings
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

TICK, LEAST_PAUSE, MOST_TRIES = 0.005, 0.01, 6
PRESSURE = Path("/proc/pressure/cpu")
EXCUSE = pytest.StashKey[str]()

again_after_a_pause = pytest.mark.again_after_a_pause


class MissedTime(Exception):
    """The one failure that a pause of the machine can excuse."""


@contextlib.contextmanager
def bound_on_time():
    """Holds assertions of a most time or a least speed. Verdicts and data stay outside."""
    try:
        yield
    except AssertionError as miss:
        raise MissedTime(str(miss)) from miss


def need_an_even_run(disk, longest_gap, ops="RW"):
    """A verdict on evenness is due only if the disk's own trace shows that the run was even."""
    ends = sorted(request.end for request in disk.trace(ops))
    with bound_on_time():
        assert max(later - earlier for earlier, later in zip(ends, ends[1:])) < longest_gap


def time_spent_queueing():
    """For how long, since the boot, some process has been waiting for a processor."""
    try:
        return int(re.search(r"total=(\d+)", PRESSURE.read_text())[1]) / 1e6
    except OSError:
        return 0


@contextlib.contextmanager
def watching_for_pauses():
    """Gives a list that collects how late a sleeper on each processor woke, and the queueing.

    A sleeper is let in first, so it wakes on time while a busy process loses half of its own.
    """
    pauses, done, queued_before = [], threading.Event(), time_spent_queueing()

    def watch(cpu, last):
        os.sched_setaffinity(0, {cpu})
        while True:
            ended = done.wait(TICK)
            now = time.monotonic()
            late, last = now - last - TICK, now
            if late > LEAST_PAUSE:
                pauses.append(late)
            if ended:
                return

    watchers = [
        threading.Thread(target=watch, args=(cpu, time.monotonic()))
        for cpu in os.sched_getaffinity(0)
    ]
    for watcher in watchers:
        watcher.start()
    try:
        yield pauses
    finally:
        done.set()
        for watcher in watchers:
            watcher.join()
        if (queued := time_spent_queueing() - queued_before) > LEAST_PAUSE:
            pauses.append(queued)


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    marked = pyfuncitem.get_closest_marker("again_after_a_pause")
    with watching_for_pauses() if marked else contextlib.nullcontext() as pauses:
        outcome = yield
    if pauses and outcome.excinfo and isinstance(miss := outcome.excinfo[1], MissedTime):
        pyfuncitem.stash[EXCUSE] = f"measuring again after a pause of {max(pauses):.3f} s: {miss}"


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    """Runs a marked test again from its set-up, so that each try has fresh fixtures."""
    if not item.get_closest_marker("again_after_a_pause"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries_left in reversed(range(MOST_TRIES)):
        item.stash[EXCUSE] = ""
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if not (item.stash[EXCUSE] and tries_left and reports[-1].passed):
            break
        warnings.warn(item.stash[EXCUSE])
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
