"""Weak sectors, what a disk is left holding, and what accept tells those who run it."""

import json
import os
import random
import re
import shlex
import signal
import time

import pytest
from acceptance import BRIEF, accept, begin, faults, interrupted, kill, reasons, saved_states
from acceptance import UNPACED, held_in, private_state, state_files  # noqa: F401
from lab.simdisk import Serials
from support import (
    GIB,
    KIB,
    MIB,
    blank_file,
    finish,
    rawio,
    rawio_json,
    wait_until,
    warning_codes,
)


def test_weak_sectors_are_placed_and_may_fail_the_disk(simdisk):
    disk, place = simdisk(8 * MIB), 3 * MIB + 20 * KIB + 512
    disk.slow(place, delay=0.6, ops="R")
    found = accept("--read-only", "--fail-on", "hot,weak-sectors", disk.path, status=1)
    assert faults(found, "weak_sectors") == [("slow", place, 512)] and found["faults"] == []
    assert "weak-sectors" in reasons(found) and found["worst_ns"] >= 0.6e9
    assert sum(band["reads"] for band in found["read_latency"]) == 16
    assert sum(band["reads"] for band in found["read_latency"] if band["from_ns"] >= 5e8) >= 1


def test_a_spin_up_is_no_weak_sector(simdisk):
    disk = simdisk(8 * MIB)
    disk.slow(3 * MIB + 20 * KIB, delay=0.6, ops="R", times=1)
    found = accept("--read-only", "--fail-on", "weak-sectors", disk.path)
    assert "weak_sectors" not in found and found["worst_ns"] >= 0.6e9


@pytest.mark.slow
def test_several_weak_sectors_are_each_narrowed(simdisk):
    disk = simdisk(GIB, sector=4096)
    places = [(50 + 97 * n) * MIB + 36 * KIB for n in range(0, 10, 3)]
    for place in places:
        disk.slow(place, delay=0.55, ops="R")
    found = accept("--read-only", disk.path)
    assert faults(found, "weak_sectors") == [("slow", place, 4096) for place in places]
    assert found["verdict"] == "no-fault-found" and "weak-sectors" in warning_codes(found)


def test_a_fault_has_its_error_and_time_and_is_logged_as_it_is_found(simdisk, tmp_path):
    disk = simdisk(4 * MIB)
    disk.unwritable(2 * MIB + 512)
    done = rawio("accept", *BRIEF, "-I", "new", "-o", tmp_path / "a.json", disk.path, status=1)
    document = json.loads((tmp_path / "a.json").read_text())
    (found,) = document["acceptance"]
    (fault,) = found["faults"]
    assert fault["error"] in ("Input/output error", "I/O error") and fault["found_unix_us"] > 1e15
    assert re.search(r"write-error +2097664 .* error +\d\d-\d\d \d\d:\d\d", done.stdout)
    log = re.findall(r"^\d{4}-\d\d-\d\dT[\d:]{8}Z new (.*)", done.stderr, re.M)
    phases = [line.split()[-1] for line in log if "begins phase" in line]
    assert phases == [phase["name"] for phase in found["phases"]]
    assert f"FAIL write-error at offset 2097664, 512 bytes: {fault['error']}" in log
    assert log[-1] == "has finished, and has failed" and "FAIL begins" not in done.stderr


def test_a_progress_line_says_fail_and_gives_both_shares(simdisk):
    disk = simdisk(16 * MIB)
    disk.unwritable(2 * MIB + 512)
    terminal, other_end = os.openpty()
    process = begin("--max-rate", "8m", disk.path, stderr=other_end, env={"TERM": "xterm"})
    os.close(other_end)
    shown, line = b"", rb"FAIL \(1 fault\) write +([2-9]\d)%  whole run +(\d+)%"
    while not (found := re.search(line, shown)):
        shown += os.read(terminal, 4096)
    kill(process)
    os.close(terminal)
    assert abs(int(found[1]) / 2 - int(found[2])) <= 2 and b"begins phase" not in shown


@pytest.mark.slow
def test_random_writes_that_collapse_late_are_pointed_out(simdisk):
    """They slow down at 65% of their time, too late for the mean of its second half to show it."""
    disk = simdisk(128 * MIB)
    disk.slow(0, disk.size, delay=0.004, ops="W")
    process = begin("-t", "6s", "-n", 8, "-q", 1, disk.path)
    wait_until(lambda: [state["step"] for state in saved_states()] == ["random-write"])
    time.sleep(3.9)
    disk.slow(0, disk.size, delay=0.15, ops="W")
    wait_until(lambda: saved_states()[0]["step"] != "random-write")
    disk.heal()
    (found,) = json.loads(finish(process).stdout)["acceptance"]
    assert "random-write-collapse" in warning_codes(found)


def test_a_disks_error_is_in_its_own_file_alone(simdisk, tmp_path):
    sound, dying = simdisk(2 * MIB), simdisk(2 * MIB)
    dying.die(ops="W")
    ids = "-I", "sound", "-I", "dying"
    files = "-o", tmp_path / "%{id}.json"
    rawio("accept", *BRIEF, "--overwrite", *ids, *files, sound.path, dying.path, status=1)
    kept, lost = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ids[1::2])
    assert kept["complete"] and kept["errors"] == []
    assert {error["id"] for error in lost["errors"]} == {"dying"}


def test_a_set_is_reported_worst_first_and_in_a_file_for_each_disk(simdisk, tmp_path):
    # Each is one region and has no peer of its size, so no delay can earn it a warning.
    disks = [simdisk(MIB - less * 64 * KIB) for less in range(3)]
    disks[1].unreadable(512 * KIB, 128 * KIB, heals=True)
    disks[2].flip(512 * KIB)
    ids = ["-I", "sound", "-I", "doubtful", "-I", "bad/1"]
    files = ["-o", tmp_path / "all.json", "-o", tmp_path / "disk-%{id}.json"]
    paths = [disk.path for disk in disks]
    text = rawio("accept", *BRIEF, "--overwrite", *ids, *files, *paths, status=1).stdout
    lines = [line for line in text.splitlines() if line]
    assert lines[0].startswith("3 disks: 1 fail, 2 pass") and "Warnings" in lines[1]
    assert [line.split()[0] for line in lines[2:5]] == ["bad/1", "doubtful", "sound"]
    assert "early-error" in lines[3]
    assert text.index("bad/1: fail") < text.index("sound: pass") < text.index("\nRR")
    assert text.count("a power cut") == 1

    part = json.loads((tmp_path / "disk-bad%2F1.json").read_text())
    assert {row["id"] for row in part["results"] + part["acceptance"]} == {"bad/1"}
    assert rawio_json("report", tmp_path / "all.json", "--only", "bad/1") == part
    assert "'bad'" in rawio("report", tmp_path / "all.json", "--only", "bad", status=2).stderr

    disks[0].poke(0, b"mine" * 128)
    rawio("accept", "-I", "sound", *files[2:], paths[0], status=3)
    assert "acceptance" not in json.loads((tmp_path / "disk-sound.json").read_text())
    assert "acceptance" in json.loads((tmp_path / "disk-sound.json.prev").read_text())


def test_status_tells_a_live_run_from_a_stopped_one_and_resumes_the_set(tmp_path):
    images = [blank_file(tmp_path / name, 16 * MIB) for name in ("one", "two")]
    process = begin("--max-rate", "4m", "-o", "set.json", "one", "two", cwd=tmp_path)
    wait_until(lambda: sum(state.get("seconds_left", 0) > 0 for state in saved_states()) == 2)
    for disk in rawio_json("accept", "--status")["acceptance"]:
        assert disk["pid"] == process.pid and disk["seconds_left"] > 1
        assert "resume_command" not in disk
    assert f"process {process.pid} is testing" in rawio("accept", images[0], status=3).stderr
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    text = rawio("accept", "--status").stdout
    (command,) = re.findall("^rawio accept .*", text, re.M)
    assert text.count("%, stopped") == 2 and "-t 10ms" in command
    rawio(*shlex.split(command)[1:], *UNPACED)
    saved = json.loads((tmp_path / "set.json").read_text())["acceptance"]
    assert [(disk["verdict"], disk["resumed"]) for disk in saved] == [("pass", True)] * 2


@pytest.mark.parametrize("how", ["zero", "trim"])
def test_a_passed_disk_is_left_blank_within_its_range(loop, how):
    device = loop(8 * MIB + 512)
    assert accept("--finish", how, device.path)["left_holding"] == how
    assert device.image.read_bytes() == bytes(8 * MIB + 512) and state_files() == []
    assert (device.image.stat().st_blocks * 512 < MIB) == (how == "trim")
    device.image.write_bytes(b"x" * (8 * MIB + 512))
    accept("--overwrite", "--finish", how, "--offset", "1m", "-s", "2m", device.path)
    assert device.image.read_bytes() == b"x" * MIB + bytes(2 * MIB) + b"x" * (5 * MIB + 512)


def test_a_disk_that_ignores_trims_is_said_to_and_is_not_failed_later(simdisk):
    disk = simdisk(8 * MIB, ignore_discard=True)
    assert "not-blank" in warning_codes(accept("--finish", "trim", disk.path))
    assert not any(disk.peek(0, MIB) + disk.peek(7 * MIB, MIB)) and any(disk.peek(4 * MIB, 512))
    assert "both its ends are blank" in rawio("verify", disk.path, status=3).stderr
    accept(disk.path)
    disk.poke(0, bytes(MIB))
    rawio("verify", disk.path, status=1)


def test_a_file_for_each_serial(simdisk, tmp_path):
    """A disk's own text cannot choose the directory, and disks that are alike share no file."""
    paths, serials = [simdisk(MIB).path for _ in range(4)], Serials(tmp_path)
    serials.show(dict(zip(paths, ["../up", "DOCK", "DOCK"])))
    (tmp_path / "out").mkdir()
    ids = [word for name in "abcd" for word in ("-I", name)]
    pattern = tmp_path / "out" / "%{serial}.json"
    rawio("accept", "--read-only", *ids, "-o", pattern, *paths, env=serials.environment)
    assert {
        path.stem: [disk["id"] for disk in json.loads(path.read_text())["acceptance"]]
        for path in (tmp_path / "out").iterdir()
    } == {"..%2Fup": ["a"], "DOCK-b": ["b"], "DOCK-c": ["c"], "d": ["d"]}


def test_an_option_with_no_effect_is_pointed_out(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    assert "no effect" not in rawio("accept", *BRIEF, image).stderr
    assert "no effect" not in rawio("verify", "-q", 2, image).stderr
    assert "-p has no effect" in rawio("verify", "-p", 2, image).stderr
    assert "-t has no effect" in rawio("accept", "--read-only", "-t", 1, image).stderr


def test_a_failed_disk_keeps_its_data_and_a_lost_zero_fails(simdisk):
    disk = simdisk(4 * MIB)
    disk.flip(MIB)
    assert "left_holding" not in accept("--finish", "zero", "--overwrite", disk.path, status=1)
    assert any(disk.peek(2 * MIB, 512))
    disk.heal()
    kill(held_in(disk, "finish", "--finish", "zero", "--overwrite"), disk.release)
    disk.lose_writes(4 * MIB - 512)
    found = accept(disk.path, status=1)
    assert found["resumed"] and faults(found) == [("stale", 4 * MIB - 512, 512)]


def test_a_disk_that_loses_its_zeros_is_not_called_zeroed_and_stays_failed(simdisk):
    disk, dying = simdisk(4 * MIB), simdisk(MIB)
    dying.die(ops="W")
    both = ("--finish", "zero", dying.path, disk.path)
    process = held_in(disk, "restore", *both[:-1])
    disk.lose_writes(2 * MIB + 512 * KIB)
    disk.release()
    first = json.loads(finish(process, 1).stdout)["acceptance"][1]
    assert first["verdict"] == "fail" and "left_holding" not in first
    disk.heal()
    again = rawio_json("accept", *BRIEF, *both, status=1)["acceptance"][1]
    assert faults(again) == faults(first) and again["earlier_result"]


def test_the_offered_command_holds_a_disk_that_begins_again_to_the_same_demands(tmp_path):
    image = blank_file(tmp_path / "image", 16 * MIB)
    demands = "--passes 2 --min-rate 1099511627776 --max-latency 90500ms --fail-on hot,worn"
    demands += " --finish zero --smart-device sat --max-temperature 47.5"
    (first,) = interrupted(*demands.split(), "-c", "64k", "--stall", "7m", image)["acceptance"]
    rest = f"-t 10ms -p 2 --max-rate 8m -c 64k --stall 420s {image}"
    assert first["resume_command"] == f"rawio accept {demands} {rest}"
    found = accept(*shlex.split(first["resume_command"])[2:], *UNPACED, "--restart", status=1)
    assert found["passes"] == 2 and "--min-rate" in reasons(found)


def test_an_earlier_result_is_held_to_the_new_commands_limits(simdisk):
    sound, dying = simdisk(MIB), simdisk(MIB)
    dying.die(ops="W")
    both = ("accept", *BRIEF, sound.path, dying.path)
    assert rawio_json(*both, status=1)["acceptance"][0]["verdict"] == "pass"
    document = rawio_json(*both, "--min-rate", "1t", "--finish", "zero", status=1)
    earlier = document["acceptance"][0]
    assert earlier["earlier_result"] and "--min-rate" in reasons(earlier)
    assert "did not get --finish zero" in json.dumps(document["notes"])


@pytest.mark.parametrize(
    "command, option", [("accept", "--bad-blocks"), ("powercut --check", "--receipts")]
)
def test_a_report_never_replaces_the_commands_other_file(tmp_path, command, option):
    image, kept = blank_file(tmp_path / "image", MIB), tmp_path / "kept.txt"
    kept.write_text("rawio-powercut")
    done = rawio(*command.split(), image, option, "kept.txt", "-o", kept, cwd=tmp_path, status=2)
    assert f"{option} and -o both name" in done.stderr and kept.read_text() == "rawio-powercut"


def test_fail_on_outlasts_a_break(simdisk):
    disk = simdisk(16 * MIB)
    interrupted("--fail-on", "any", disk.path)
    disk.unreadable(15 * MIB + 512, heals=True)
    assert "early-error" in reasons(accept("--overwrite", disk.path, status=1))


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["--fail-on", "hot,warm"], "'warm' is not one of any, weak-sectors"),
        (["--fail-on", "hot,"], "'' is not one of"),
        (["--fail-on", "hot,weak-sectors", "--quick"], "--quick does not look for weak-sectors"),
        (["--finish", "wipe"], "keep, zero, trim"),
        (["--finish", "zero", "--read-only"], "--finish is for a disk that passes"),
    ],
)
def test_bad_arguments(tmp_path, arguments, said):
    image = blank_file(tmp_path / "image", MIB)
    assert said in rawio("accept", image, *arguments, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 50])
def test_sound_hard_disks_raise_no_new_warning(simdisk, first):
    """Ten at a time, each with its own slope, seeks and cache."""
    for batch in range(first, first + 50, 10):
        disks = [simdisk(4 * MIB, **hard_disk(seed)) for seed in range(batch, batch + 10)]
        document = rawio_json("accept", *BRIEF, *(disk.path for disk in disks))
        for seed, found in enumerate(document["acceptance"], batch):
            new = warning_codes(found) & {"weak-sectors", "random-write-collapse", "incident"}
            assert (found["verdict"], new) == ("pass", set()), seed


def hard_disk(seed):
    draw = random.Random(seed)
    return {
        "bandwidth": draw.randrange(80, 280) * MIB,
        "slope": draw.uniform(0.3, 0.55),
        "seek": draw.uniform(0.001, 0.004),
        "stroke": draw.uniform(0.002, 0.008),
    }
