"""Breaks, resumes, moved names and sets of disks."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import time
import zlib
from pathlib import Path

import pytest
from acceptance import (
    BRIEF,
    accept,
    begin,
    faults,
    held_in,
    hold_next,
    interrupted,
    is_unlocked,
    kill,
    reasons,
    saved_states,
    state_files,
    unplug,
)
from acceptance import UNPACED, private_state  # noqa: F401
from support import (
    FIXTURES,
    KIB,
    MIB,
    blank_file,
    digest,
    finish,
    rawio,
    rawio_json,
    tool,
    wait_until,
    warning_codes,
)

SIZE = 16 * MIB


def users_file(path, size=SIZE):
    path.write_bytes(random.Random(1).randbytes(size))
    return path


def test_a_resume_goes_on_under_a_new_name_with_no_consent(simdisk):
    disk = simdisk(SIZE)
    disk.unwritable(MIB + 512, times=1000)
    (first,) = interrupted("--overwrite", disk.path)["acceptance"]
    (listed,) = rawio_json("accept", "--status")["acceptance"]
    assert 0 < listed["bytes_written"] == first["bytes_written"] < SIZE
    command = f"rawio accept --overwrite -t 10ms -p 2 --max-rate 8m {disk.path}"
    assert listed["resume_command"] == first["resume_command"] == command
    assert first["resume_command"] in rawio("accept", "--status").stdout
    disk.heal()
    disk.replug()
    disk.clear_trace()
    found = accept("--engine", "sync", disk.path, status=1)
    assert found["resumed"] and found["finished"] and found["bytes_verified"] == SIZE
    assert faults(found) == [("write-error", MIB + 512, 512)]
    assert disk.trace("W")[0].offset == first["bytes_written"]
    assert "no unfinished run" in rawio("accept", "--status").stderr


def test_the_printed_command_resumes(tmp_path):
    image = users_file(tmp_path / "a disk's image")
    state = Path(os.environ["XDG_STATE_HOME"]) / "rawio"
    where = ("--state", state, "--offset", "2m", "-s", "12m")
    (first,) = interrupted("--overwrite", *where, image.name, cwd=tmp_path)["acceptance"]
    assert "other settings" in rawio("accept", "--overwrite", image, status=3).stderr
    found = accept(
        *shlex.split(first["resume_command"])[2:], *UNPACED, env={"XDG_STATE_HOME": "/proc"}
    )
    assert (found["verdict"], found["resumed"], found["offset"]) == ("pass", True, 2 * MIB)


def test_progress_is_saved_only_once_it_is_flushed(simdisk):
    disk = simdisk(SIZE)
    process = held_in(disk, "write", "--max-rate", "12m", "-q", 1)
    flushed = disk.trace("W")[-1]
    assert saved_states()[0]["position"] == 0
    hold_next(process, disk, "F")
    assert disk.trace("W")[-1].offset > flushed.offset
    assert saved_states()[0]["position"] == flushed.offset + flushed.length
    kill(process, disk.release)


@pytest.mark.parametrize(
    "cut, seed",
    [(True, 1), *(pytest.param(*case, marks=pytest.mark.slow) for case in [(False, 2), (True, 3)])],
)
def test_twenty_breaks(simdisk, cut, seed):
    draw = random.Random(seed)
    disk = simdisk(SIZE + 4 * KIB, bandwidth=200 * MIB)
    planted = draw.randrange(SIZE // 512) * 512
    disk.flip(planted)
    breaks, outcomes = 0, []
    while breaks < 20:
        disk.hang(ops=draw.choice(["W", "WF", "RW"]), nth=draw.randrange(1, 60 + 12 * breaks))
        process = begin("--passes", 3, "--overwrite", "-c", "256k", disk.path)
        wait_until(lambda: disk.counters().hung or process.poll() is not None)
        if process.poll() is not None:
            disk.release()
            outcomes += json.loads(finish(process, 1).stdout)["acceptance"]
            check_outcome(disk, outcomes[-1], planted)
            continue
        kill(process, lambda: (cut and disk.power_cut(draw.randrange(1000)), disk.release()))
        breaks += 1
    outcomes.append(accept("--passes", 3, "--overwrite", disk.path, status=1))
    check_outcome(disk, outcomes[-1], planted)
    assert any(found["resumed"] for found in outcomes)


def check_outcome(disk, found, planted):
    assert faults(found) == [("corrupt", planted, 512)] and "rewritten" not in found
    assert found["bytes_written"] == found["bytes_verified"] == 3 * found["size_bytes"]
    (again,) = rawio_json("verify", disk.path, status=1)["acceptance"]
    assert faults(again) == faults(found)


@pytest.mark.parametrize("step", ["write", "random-write", "put-back", "speed", "restore"])
def test_a_power_cut_in_each_writing_phase_needs_no_consent(simdisk, step):
    """It tears every sector of the last write."""
    disk = simdisk(4 * MIB)
    process = held_in(disk, step)
    last = disk.trace("W")[-1]
    data = disk.peek(last.offset, last.length)
    kill(process, lambda: (disk.power_cut(5), disk.release()))
    halves = (data[at : at + 256] + bytes(256) for at in range(0, last.length, 512))
    disk.poke(last.offset, b"".join(halves))
    found = accept(disk.path)
    assert (found["verdict"], found["resumed"]) == ("pass", True) and "rewritten" not in found
    rawio("verify", disk.path)


@pytest.mark.parametrize("place", [0, 18 * 64 * KIB])
def test_a_power_cut_that_leaves_one_torn_sector_needs_no_consent(simdisk, place):
    disk = simdisk(4 * MIB)
    disk.hang(ops="F")
    process = begin(disk.path)
    disk.wait_until(lambda counters: counters.hung)
    kill(process, disk.release)
    torn = disk.peek(place, 512)[:256] + bytes(256)
    for io in disk.trace("W"):
        disk.poke(io.offset, bytes(io.length))
    disk.poke(place, torn)
    found = accept(disk.path)
    assert (found["verdict"], found["resumed"]) == ("pass", True)


def test_a_sector_that_is_unreadable_after_a_late_break_is_a_fault(simdisk):
    disk = simdisk(4 * MIB)
    process = begin("-t", "30s", disk.path)
    wait_until(lambda: [state["step"] for state in saved_states()] == ["speed"])
    kill(process)
    disk.unreadable(4096, heals=True)
    disk.unreadable(8192)
    found = accept(disk.path, status=1)
    assert faults(found) == [("read-error", 4096, 512), ("read-error", 8192, 512)]
    assert found["resumed"] and all(fault["after_break"] for fault in found["faults"])


def test_a_slow_speed_test_is_not_forgotten_at_a_break(simdisk):
    disk = simdisk(MIB)
    process = begin("-t", "30s", "-q", 1, "--max-latency", "1s", disk.path)
    wait_until(lambda: [state["step"] for state in saved_states()] == ["speed"])
    disk.hang(ops="R")
    disk.wait_until(lambda counters: counters.hung)
    time.sleep(1.1)
    disk.release()
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    found = accept(disk.path, status=1)
    assert found["resumed"] and "over --max-latency" in reasons(found)


@pytest.mark.parametrize("kind", ["wrap", "discard"])
def test_a_break_does_not_excuse_a_counterfeit(simdisk, kind):
    disk = simdisk(SIZE)
    interrupted(disk.path)
    head = disk.peek(0, 2 * MIB)
    disk.counterfeit(kind, 8 * MIB, cache=6 * MIB)
    assert disk.peek(0, 2 * MIB) == head
    found = accept(disk.path, status=1)
    assert found["resumed"] and found["counterfeit"] == {"kind": kind, "real_bytes": 8 * MIB}


def test_a_vanished_disk_resumes_when_it_is_back(simdisk):
    disk = simdisk(SIZE)
    process = begin("--max-rate", "12m", disk.path, start_new_session=True)
    wait_until(lambda: any(state["position"] for state in saved_states()))
    unplug(process, disk)
    (first,) = json.loads(finish(process, 4).stdout)["acceptance"]
    assert first["faults"] == [] and "vanished" in reasons(first)
    disk.replug()
    found = accept(disk.path)
    assert found["verdict"] == "pass" and found["resumed"]


def test_swapped_names_leave_the_users_disk_untouched(loop, memory_path, tmp_path):
    new, users = loop(SIZE), loop(image=users_file(memory_path / "users"))
    name, other = tmp_path / "sdb", tmp_path / "sdc"
    name.symlink_to(new.path)
    interrupted("--overwrite", name)
    name.unlink()
    name.symlink_to(users.path)
    other.symlink_to(new.path)
    before = digest(users.image)
    for more in [], ["--overwrite"], ["--overwrite", "--quick"], ["--overwrite", other]:
        assert "as another disk" in rawio("accept", *more, name, status=3).stderr
    assert "holds data" in rawio("accept", "--restart", name, status=3).stderr
    assert len(state_files()) == 1
    assert accept(other)["resumed"]
    assert digest(users.image) == before


def test_restart_drops_the_run(tmp_path):
    image = blank_file(tmp_path / "image", SIZE)
    interrupted(image)
    users_file(image)
    rawio("accept", "--overwrite", image, status=3)
    found = accept("--overwrite", "--restart", image)
    assert (found["verdict"], found["resumed"], state_files()) == ("pass", False, [])


def partition(path):
    with open(path, "r+b") as file:
        file.seek(446)
        file.write(
            bytes([0, 0, 2, 0, 0x83, 0, 0, 0, 0, 8, 0, 0, 0, 8, 0, 0]) + bytes(48) + b"\x55\xaa"
        )


FORMATTERS = {
    "ext4": lambda path: tool("mke2fs", "-qF", "-t", "ext4", "-E", "nodiscard", path),
    "swap": lambda path: tool("mkswap", path),
    "mbr": partition,
}


@pytest.mark.parametrize("formatter", FORMATTERS)
@pytest.mark.parametrize("offset", [0, 4 * MIB])
def test_a_disk_formatted_since_goes_through_the_guard(loop, formatter, offset):
    device = loop(SIZE)
    interrupted("--offset", offset, device.path)
    FORMATTERS[formatter](device.path)
    before = digest(device.path)
    assert "holds data" in rawio("accept", "--offset", offset, device.path, status=3).stderr
    assert digest(device.path) == before
    found = accept("--offset", offset, "--overwrite", device.path)
    assert (found["verdict"], found["resumed"], state_files()) == ("pass", False, [])


def test_data_put_in_the_middle_since_goes_through_the_guard(tmp_path):
    image = blank_file(tmp_path / "image", SIZE)
    interrupted(image)
    with open(image, "r+b") as file:
        os.pwrite(file.fileno(), random.Random(1).randbytes(MIB // 2), 9 * MIB)
    before = digest(image)
    assert "holds data" in rawio("accept", *BRIEF, image, status=3).stderr
    assert digest(image) == before


def sealed(body):
    return f"rawio-accept-state 1 {zlib.crc32(body.encode()):08x}\n{body}"


def test_a_damaged_state_is_said_plainly(tmp_path):
    image, users = blank_file(tmp_path / "image", SIZE), users_file(tmp_path / "users")
    interrupted(image)
    (path,) = state_files()
    text, before = path.read_text(), digest(image)
    body = text.partition("\n")[2]
    assert sealed(body) == text
    for damaged, said in [
        ("", "is damaged: its first line"),
        (text[:-40], "is damaged: its checksum"),
        (text.replace('"position": ', '"position": 1'), "is damaged: its checksum"),
        (sealed(body.replace('"position": ', '"position": 99')), "its figures do not agree"),
        (text.replace("state 1", "state 2"), "is of version 2"),
    ]:
        path.write_text(damaged)
        assert said in rawio("accept", image, status=3).stderr
        assert said in rawio("accept", "--overwrite", users, status=3).stderr
        listing = rawio_json("accept", "--status", status=4)
        assert said in listing["errors"][0]["message"] and not listing["complete"]
    assert digest(image) == before
    assert accept("--restart", image)["verdict"] == "pass" and state_files() == []


def test_damaged_states_do_not_hide_a_sound_one(tmp_path):
    interrupted(blank_file(tmp_path / "image", SIZE))
    (sound,) = state_files()
    damaged = [sound.with_name(f"accept-{digit * 16}.state") for digit in "0f"]
    for path in damaged:
        path.write_text("cut off")
    done = rawio("accept", "--status", status=4)
    assert str(tmp_path / "image") in done.stdout
    assert [done.stderr.count(path.name) for path in damaged] == [1, 1]


def test_a_version_1_state_resumes(tmp_path):
    """The fixtures are a run that was killed after its random writes, and its disk."""
    state = (FIXTURES / "accept-v1.state").read_text()
    run = json.loads(state.partition("\n")[2])["ledger"]["run"]
    (tmp_path / f"accept-{run:016x}.state").write_text(state)
    image = shutil.copy(FIXTURES / "accept-v1.img", tmp_path)
    found = accept("--state", tmp_path, image)
    assert (found["verdict"], found["resumed"]) == ("pass", True) and "rewritten" not in found
    rawio("verify", image)


def test_the_state_directory(memory_path, tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    refused = rawio("accept", "--state", "/proc/none", image, status=3)
    assert "--state DIR" in refused.stderr and image.stat().st_blocks == 0
    assert "tmpfs" in rawio("accept", *BRIEF, "--state", memory_path / "a/b", image).stderr
    assert (memory_path / "a/b").stat().st_mode & 0o777 == 0o700


def test_a_scan_resumes_only_on_the_same_contents(tmp_path):
    image = users_file(tmp_path / "image")
    interrupted("--read-only", image)
    assert accept("--read-only", image)["resumed"]
    interrupted("--read-only", image)
    blank_file(image, SIZE)
    assert not accept("--read-only", image)["resumed"] and state_files() == []


def test_one_disk_of_a_set_stops_no_other(simdisk):
    sound, faulty, hung = disks = [simdisk(4 * MIB) for _ in range(3)]
    faulty.flip(MIB)
    hung.hang(2 * MIB + 512, ops="W")
    process = begin("--overwrite", "--stall", "3s", *(disk.path for disk in disks))
    wait_until(lambda: sound.counters().bytes_written > 4 * MIB and hung.counters().hung)
    process.wait(60)
    hung.release()
    first = json.loads(finish(process, 1).stdout)
    assert [disk["verdict"] for disk in first["acceptance"]] == ["pass", "fail", "incomplete"]
    wait_until(lambda: is_unlocked(hung.path))
    sound.clear_trace()
    again = rawio_json("accept", *BRIEF, *(disk.path for disk in disks), status=1)
    assert [disk["verdict"] for disk in again["acceptance"]] == ["pass", "fail", "pass"]
    assert "incident" in warning_codes(again["acceptance"][2]) and len(again["results"]) == 12
    assert sound.trace("W") == [] == state_files()


def test_a_disk_that_is_missing_on_resume_stops_no_other(tmp_path):
    one, two = blank_file(tmp_path / "one", SIZE), blank_file(tmp_path / "two", SIZE)
    interrupted(one, two, disks=2)
    one.rename(tmp_path / "away")
    document = rawio_json("accept", *BRIEF, one, two, status=4)
    assert [disk["verdict"] for disk in document["acceptance"]] == ["incomplete", "pass"]
    assert str(one) in reasons(document["acceptance"][0])


def test_a_dropped_line_leaves_a_run_to_resume(tmp_path):
    image = blank_file(tmp_path / "image", SIZE)
    process = begin("--max-rate", "12m", image)
    wait_until(lambda: any(state["position"] for state in saved_states()))
    process.stdout.close()
    process.stderr.close()
    process.send_signal(signal.SIGHUP)
    assert process.wait(30) == -signal.SIGHUP
    assert accept(image)["resumed"]


def test_a_slow_disk_among_its_peers_is_flagged(simdisk):
    disks = [simdisk(4 * MIB), simdisk(4 * MIB), simdisk(4 * MIB, bandwidth=4 * MIB)]
    other_size = simdisk(2 * MIB, bandwidth=4 * MIB)
    found = rawio_json("accept", "--read-only", *(disk.path for disk in [*disks, other_size]))
    flagged = ["slow-outlier" in warning_codes(disk) for disk in found["acceptance"]]
    assert flagged[2:] == [True, False] and not all(flagged[:2])


def test_a_terminal_shows_a_line_for_each_disk_with_time_left(tmp_path):
    images = [blank_file(tmp_path / name, SIZE) for name in ("one", "two")]
    terminal, other_end = os.openpty()
    process = begin("--max-rate", "8m", *images, stderr=other_end, env={"TERM": "xterm"})
    os.close(other_end)
    shown = b""
    while not all(re.search(name + rb" write +\d+% .* left", shown) for name in (b"one", b"two")):
        shown += os.read(terminal, 4096)
    kill(process)
    os.close(terminal)
