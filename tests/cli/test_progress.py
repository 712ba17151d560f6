"""What standard error shows while a test runs, at a terminal and in a log."""

import os
import pty
import re
import select

import pytest
from support import everything_shown, finish, rawio, start

SLOW_JOB = ["-RR", "--rate", 100, "-s", "1m", "/dev/zero"]


def start_at_a_terminal(*arguments, env=()):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "NO_COLOR": "", **dict(env)}
    process = start(*arguments, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    return process, ours


def at_a_terminal(*arguments, env=()):
    process, screen = start_at_a_terminal(*SLOW_JOB, "-t", "600ms", *arguments, env=env)
    shown = everything_shown(screen)
    finish(process)
    return shown


def test_a_terminal_gets_a_live_line_that_is_erased(simdisk):
    """The last read is held until the line has been seen."""
    disk = simdisk()
    disk.hang(nth=4)
    process, screen = start_at_a_terminal("-RR", "-p", 1, "-n", 4, "-I", "sdx", disk.path)
    live = r"RR sdx +75%  [\d.]+ [KM]?i?B/s  \d+ IOPS  p99 [\d.]+[num]?s  \d+ s left"
    shown = ""
    while not re.search(live, shown):
        assert select.select([screen], [], [], 30)[0], shown
        shown += os.read(screen, 4096).decode()
    disk.release()
    shown += everything_shown(screen)
    finish(process)
    assert re.search(rf"{live}\r\x1b\[J", shown)
    assert " left" not in shown.rpartition("\x1b[J")[2]


def test_colour_obeys_no_color():
    colour = re.compile(r"\x1b\[[\d;]*m")
    assert colour.search(at_a_terminal())
    assert not colour.search(at_a_terminal(env={"NO_COLOR": "1"}))


def test_quiet_shows_no_progress():
    assert " left" not in at_a_terminal("--quiet")


def test_an_id_cannot_steer_the_terminal():
    shown = at_a_terminal("-I", "\x1b]0;title\x07")
    assert "\x1b]" not in shown and "\\x1b]0;title\\x07" in shown


@pytest.mark.slow
def test_a_log_gets_a_timestamped_line_each_minute():
    log = rawio(*SLOW_JOB, "-t", 61).stderr
    assert len(re.findall(r"^\d{4}-\d\d-\d\dT[\d:]{8}Z RR zero .* IOPS", log, re.M)) == 1
    assert "\x1b" not in log and "\r" not in log
