"""SMART, from a stand-in for smartctl that gives one reading after another."""

import json
import os

import pytest
from acceptance import accept, interrupted, reasons
from acceptance import private_state  # noqa: F401
from support import MIB, warning_codes

NAMES = {
    5: "Reallocated_Sector_Ct",
    197: "Current_Pending_Sector",
    198: "Offline_Uncorrectable",
    199: "UDMA_CRC_Error_Count",
}


def ata(counts=(), passed=True, celsius=30):
    raw = {**dict.fromkeys(NAMES, 0), **dict(counts)}
    table = [{"id": id, "name": NAMES[id], "raw": {"value": count}} for id, count in raw.items()]
    return {
        "smart_status": {"passed": passed},
        "ata_smart_attributes": {"table": table},
        "power_on_time": {"hours": 1234},
        "temperature": {"current": celsius},
    }


def nvme(errors):
    log = {"media_errors": errors, "percentage_used": 7}
    return {"smart_status": {"passed": True}, "nvme_smart_health_information_log": log}


@pytest.fixture
def smartctl(tmp_path, monkeypatch):
    def install(first, later):
        for name, reading in ("first", first), ("later", later):
            (tmp_path / name).write_text(json.dumps(reading))
        script = tmp_path / "smartctl"
        script.write_text(
            f'#!/bin/sh\ncd "{tmp_path}"\nprintf "%s\\n" "$@" >arguments\n'
            "cat first\ncp later first\nexit 4\n"
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(
    "before, after, said",
    [
        (ata(), ata({5: 2}), "reallocated sectors grew from 0 to 2"),
        (ata(), ata({197: 1}), "pending sectors grew"),
        (ata(), ata({198: 1}), "uncorrectable errors grew"),
        (ata({197: 8}), ata({197: 3}), "still counts 3 pending"),
        (ata(), ata(passed=False), "failed SMART health"),
        (nvme(1), nvme(2), "media errors grew from 1 to 2"),
    ],
)
def test_what_fails_a_disk(loop, smartctl, before, after, said):
    smartctl(before, after)
    found = accept(loop(MIB).path, status=1)
    assert said in reasons(found) and found["faults"] == []


@pytest.mark.parametrize(
    "before, after, options, code",
    [
        (ata({5: 9}), ata({5: 9}), [], "reallocated"),
        (ata(), ata({199: 4}), [], "cable"),
        (ata({197: 8}), ata({197: 8}), ["--read-only"], "pending"),
        (ata({197: 8}), ata({197: 8}), ["-s", "50%"], "pending"),
        (nvme(3), nvme(3), [], "past-errors"),
        (ata(), "no object", [], "smart-missing"),
    ],
)
def test_what_only_warns(loop, smartctl, before, after, options, code):
    smartctl(before, after)
    assert code in warning_codes(accept(*options, loop(MIB).path))


def test_history_and_a_path_that_no_shell_sees(loop, smartctl, tmp_path):
    smartctl(ata({197: 8}, celsius=51), ata(celsius=40))
    link = tmp_path / "a $(b); c"
    link.symlink_to(loop(MIB).path)
    found = accept(link)
    assert (found["peak_temperature_c"], found["smart_before"]["power_on_hours"]) == (51, 1234)
    assert (tmp_path / "arguments").read_text().splitlines()[-1] == str(link)


def test_the_first_reading_outlasts_a_break(loop, smartctl):
    smartctl(ata(), ata({5: 1}))
    device = loop(16 * MIB)
    interrupted(device.path)
    assert "grew from 0 to 1" in reasons(accept(device.path, status=1))


def test_without_smart_it_says_so_and_goes_on(loop):
    found = accept(loop(MIB).path)
    assert found["verdict"] == "pass" and not found["smart_before"]["available"]
    assert "smartctl" in found["smart_before"]["absence"]
