"""Measuring again must not turn a real miss, or a wrong verdict, into a pass."""

import json
import os
import subprocess
import sys

import pauses
import pytest
from support import ROOT

# Each of these runs under a pytest of its own, and notes the directory that each try was given.
CASES = """
import ctypes, json, subprocess
import pauses, pytest
from support import finish, wait_until

pytestmark = pauses.again_after_a_pause
tries = {}

@pytest.fixture
def attempt(request, tmp_path):
    def stand_still():
        ctypes.PyDLL(None).usleep(50_000)  # holds the interpreter's lock, so the watchers wait too
        return len(tries[request.node.name])

    tries.setdefault(request.node.name, []).append(str(tmp_path))
    json.dump(tries, open("tries.json", "w"))
    return stand_still

def test_late_once(attempt):
    with pauses.bound_on_time():
        assert attempt() == 2

def test_always_late(attempt):
    with pauses.bound_on_time():
        assert not attempt()

def test_late_without_a_pause(attempt, monkeypatch):
    monkeypatch.setattr(pauses, "LEAST_PAUSE", 3600)
    with pauses.bound_on_time():
        assert attempt() == 2

@pytest.fixture
def pressure(monkeypatch, tmp_path):
    monkeypatch.setattr(pauses, "LEAST_PAUSE", 3600)
    monkeypatch.setattr(pauses, "PRESSURE", tmp_path / "cpu")
    pauses.PRESSURE.write_text("some total=9000000000")
    return pauses.PRESSURE

@pytest.mark.parametrize("seconds", [3599, 3601])
def test_late_in_a_queue(attempt, pressure, seconds):
    pressure.write_text(f"some total={9000 + seconds}000000")
    with pauses.bound_on_time():
        assert attempt() == 2

def test_wrong_verdict_once(attempt):
    assert attempt() == 2

def test_time_out(attempt):
    with pauses.bound_on_time():
        wait_until(lambda: attempt() == 2, seconds=0)

@pytest.mark.parametrize("script", ["kill -KILL $$", "exit 4"], ids=["crash", "error"])
def test_ending(attempt, script):
    with pauses.bound_on_time():
        attempt()
        finish(subprocess.Popen(["sh", "-c", script]))
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pauses")
    (directory / "test_cases.py").write_text(CASES)
    command = [sys.executable, "-m", "pytest", "-p", "pauses", "-rA", "--basetemp", "base"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests/helpers")}
    done = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    return done.stdout, json.loads((directory / "tries.json").read_text())


def test_only_a_bound_missed_in_a_pause_is_measured_again_with_fresh_fixtures(outcome):
    output, tries = outcome
    assert {name: len(set(directories)) for name, directories in tries.items()} == {
        "test_late_once": 2,
        "test_always_late": pauses.MOST_TRIES,
        "test_late_without_a_pause": 1,
        "test_late_in_a_queue[3599]": 1,
        "test_late_in_a_queue[3601]": 2,
        "test_wrong_verdict_once": 1,
        "test_time_out": 1,
        "test_ending[crash]": 1,
        "test_ending[error]": 1,
    }
    assert "PASSED test_cases.py::test_late_once" in output and "7 failed, 2 passed" in output
    assert "measuring again after a pause of" in output
