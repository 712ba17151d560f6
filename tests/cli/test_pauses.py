"""Measuring again must not turn a real miss into a pass."""

import ctypes

import pauses
import pytest


def stand_still():
    """PyDLL keeps the interpreter's lock, so the watchers cannot run either."""
    ctypes.PyDLL(None).usleep(50_000)


def tries_until_it_fails(error):
    tries = []

    @pauses.again_after_a_pause
    def always_wrong():
        tries.append(stand_still())
        raise error

    with pytest.raises(error):
        always_wrong()
    return len(tries)


def test_a_miss_during_a_pause_is_measured_again_and_told():
    figures = [1, 0]

    @pauses.again_after_a_pause
    def wrong_once():
        stand_still()
        assert figures.pop() == 1

    with pytest.warns(UserWarning, match="after a pause of"):
        wrong_once()
    assert figures == []


def test_a_miss_that_keeps_coming_fails():
    with pytest.warns(UserWarning):
        assert tries_until_it_fails(AssertionError) == pauses.MOST_TRIES


def test_a_miss_without_a_pause_is_final(monkeypatch):
    monkeypatch.setattr(pauses, "LEAST_PAUSE", 3600)
    assert tries_until_it_fails(AssertionError) == 1


def test_a_time_out_is_final():
    assert tries_until_it_fails(TimeoutError) == 1
