"""Without its own consent, a command overwrites only what it has read and found free."""

import json
import os
import random
import re
import shlex
import shutil
import signal

import pytest
from accept_model import sectors
from acceptance import (
    BRIEF,
    TOO_LARGE_TO_READ,
    TOO_SLOW_TO_READ,
    UNPACED,
    accept,
    begin,
    faults,
    held_in,
    hold_next,
    interrupted,
    kill,
    reasons,
    saved_states,
    state_files,
)
from acceptance import private_state  # noqa: F401
from guarding import poke
from lab.simdisk import Serials
from pauses import again_after_a_pause, bound_on_time
from support import (
    FIXTURES,
    GIB,
    KIB,
    MIB,
    ROOT,
    blank_file,
    digest,
    finish,
    rawio,
    rawio_json,
    tool,
    wait_until,
    warning_codes,
)

SIZE = TOO_LARGE_TO_READ
USERS = random.Random(1).randbytes(512)
LATE = 66 * MIB + 100 * KIB + 512  # in the second stretch, where the probe does not go


def past_the_guard(disk, *arguments, plant=lambda: None):
    """Starts a run, and plants what its guard is to have missed."""
    disk.set(bandwidth=TOO_SLOW_TO_READ)
    process = begin(*arguments, disk.path)
    while "begins phase" not in (line := process.stderr.readline()):
        assert line, "it ended in the guard"
    disk.hang()
    plant()
    disk.set(bandwidth=0)
    disk.release()
    return process


def outcome(process, status):
    (found,) = json.loads(finish(process, status).stdout)["acceptance"]
    return found


def assert_read_before_written(requests):
    events = [(io.end if io.op == "R" else io.start, io) for io in requests]
    read = 0
    for _, io in sorted(events):
        if io.op == "R":
            read |= sectors(io.offset, io.length)
        else:
            assert not sectors(io.offset, io.length) & ~read, f"{io} was not read first"
    assert any(io.op != "R" for io in requests)


def stop_in(disk, step, *arguments, then=None):
    """Kills a run that has consent at the step's first flush, or at the next request `then`."""
    process = held_in(disk, step, "--overwrite", *arguments)
    if then:
        hold_next(process, disk, then)
    kill(process, disk.release)
    disk.clear_trace()


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--quick",)])
def test_a_new_run_reads_all_that_it_writes(simdisk, options):
    disk = simdisk(SIZE)
    found = outcome(past_the_guard(disk, *options), 0)
    assert_read_before_written(disk.trace("RW"))
    assert found["bytes_written"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "step, options, then",
    [
        ("random-write", (), None),
        ("speed", (), None),
        ("finish", ("--finish", "zero"), None),
        ("restore", ("--finish", "trim"), "D"),
    ],
)
def test_so_does_a_run_that_is_resumed_late(simdisk, step, options, then):
    disk = simdisk(SIZE)
    stop_in(disk, step, *options, then=then)
    (path,) = state_files()
    assert outcome(past_the_guard(disk), 0)["resumed"] and not path.exists()
    assert_read_before_written(disk.trace("RWD"))


@pytest.mark.slow
def test_data_that_the_guard_missed_stops_the_run_and_consent_resumes_it(simdisk):
    disk = simdisk(SIZE)
    found = outcome(past_the_guard(disk, plant=lambda: disk.poke(LATE, USERS)), 4)
    assert found["verdict"] == "incomplete" and found["bytes_written"] == 64 * MIB
    assert f"unrecognised data at offset {LATE}" in reasons(found)
    assert disk.peek(LATE, 512) == USERS and "--overwrite" not in found["resume_command"]
    assert found["needs_consent"]
    assert "goes on only if you add --overwrite" in rawio("accept", "--status").stdout
    found = accept("--overwrite", disk.path)
    assert (found["verdict"], found["resumed"]) == ("pass", True)
    assert "needs_consent" not in found


@pytest.mark.slow
def test_data_where_a_resumed_run_had_written_is_kept_and_is_no_fault(simdisk):
    disk, place = simdisk(SIZE), 30 * MIB + 512
    stop_in(disk, "write", then="R")
    done = finish(past_the_guard(disk, plant=lambda: disk.poke(place, USERS)), 3)
    assert f"offset {place}" in done.stderr and "--restart too if" in done.stderr
    assert disk.trace("W") == [] == saved_states()[0]["faults"]


@pytest.mark.slow
def test_an_unreadable_sector_is_a_fault_and_is_not_overwritten(simdisk):
    disk = simdisk(SIZE)
    found = outcome(past_the_guard(disk, plant=lambda: disk.unreadable(LATE, heals=True)), 1)
    assert faults(found) == [("read-error", LATE, 512)] and not found["finished"]
    assert "could not be checked" in reasons(found)
    assert not any(io.offset <= LATE < io.offset + io.length for io in disk.trace("W"))
    assert found["needs_consent"]


@pytest.mark.parametrize("page", ["accepting.md", "switching.md"])
def test_the_documented_command_lists_unreadable_sectors(simdisk, tmp_path, page):
    disk, listed = simdisk(8 * MIB), tmp_path / "bad"
    for block in 300, 900:
        disk.unreadable(block * 4096)
    writing = r"rawio accept (?!.*--read-only)(.*--bad-blocks) "
    (options,) = re.findall(writing, (ROOT / "docs" / page).read_text())
    assert accept(*options.split(), listed, disk.path, status=1)["finished"]
    assert listed.read_text() == "300\n900\n"


def test_a_sector_that_a_break_may_have_torn_is_no_fault_but_needs_consent(simdisk):
    disk = simdisk(16 * MIB)
    (first,) = interrupted(disk.path)["acceptance"]
    assert "needs_consent" not in first
    disk.unreadable(first["bytes_written"] + 512, heals=True)
    disk.clear_trace()
    for options in (), ("--guard", "samples"):
        assert "could not be checked" in rawio("accept", *options, disk.path, status=3).stderr
    assert disk.trace("W") == []
    found = accept("--overwrite", disk.path)
    assert (found["verdict"], found["resumed"]) == ("pass", True)


@pytest.mark.slow
def test_a_weak_sector_is_found_before_a_write_can_heal_it(simdisk):
    disk = simdisk(SIZE)
    process = past_the_guard(disk, plant=lambda: disk.slow(LATE, delay=0.6, ops="R", times=3))
    assert faults(outcome(process, 0), "weak_sectors") == [("slow", LATE, 512)]


@pytest.mark.slow
def test_data_that_a_counterfeit_would_overwrite_from_another_address_is_kept(simdisk):
    """The range lies beyond the real size, so all its writes land outside it."""
    disk, real = simdisk(3 * SIZE), SIZE + MIB
    disk.counterfeit("wrap", real)
    process = past_the_guard(
        disk, "--offset", real, "-s", SIZE, plant=lambda: disk.poke(LATE, USERS)
    )
    assert f"offset {real + LATE}" in reasons(outcome(process, 4))
    assert disk.peek(LATE, 512) == USERS


@pytest.mark.slow
def test_reading_ahead_is_in_no_speed_and_no_timed_test(simdisk):
    disk = simdisk(SIZE)
    process = past_the_guard(disk, plant=lambda: disk.slow(64 * MIB, 2 * MIB, delay=0.3, ops="R"))
    regions = outcome(process, 0)["regions"]
    *_, write = (io for io in disk.trace("W") if io.offset == 64 * MIB and io.length >= 512 * KIB)
    read_ahead_ends = max(io.end for io in disk.trace("R") if io.start < write.start)
    verify_begins = min(io.start for io in disk.trace("R") if io.start > write.start)
    assert all(region["read_max_ns"] >= 0.3e9 for region in regions[64:66])
    for region in regions[64:]:
        seconds = region["write_max_ns"] / 1e9, region["length"] / KIB / region["write_kib_per_s"]
        assert max(seconds) <= verify_begins - read_ahead_ends
    disk.heal()
    disk.clear_trace()
    finish(past_the_guard(disk, "--quick", "-t", "500ms", "--max-rate", "20m"))
    slots = "".join(io.op for io in disk.trace("RW") if io.length == 512 * KIB)
    assert re.fullmatch("R+W+R+W+R+", slots), "the probe's, and then the samples'"


@pytest.mark.slow
@again_after_a_pause
def test_the_plan_gives_the_cost_of_reading_and_how_to_save_it(simdisk):
    disk = simdisk(64 * GIB, bandwidth=64 * MIB)

    def plan(*options):
        lines = rawio_json("accept", "--dry-run", *options, disk.path)["plan"]
        return " ".join(line["message"] for line in lines)

    cost = re.search(r"adds about (?:(\d+) h )?(\d+)? ?(min)?.* for 64 GiB; (.*) saves", plan())
    assert cost and cost[4] == "--overwrite or --guard samples"
    with bound_on_time():  # a reader that starts late has the disk to itself
        assert cost[1] or int(cost[2]) >= 16, "no faster than the disk can be read"
    assert "adds about" not in plan("--overwrite") + plan("--guard", "samples")


def test_consent_ends_with_its_command_and_the_printed_one_repeats_it(tmp_path):
    image = tmp_path / "image"
    image.write_bytes(random.Random(1).randbytes(16 * MIB))
    (first,) = interrupted("--overwrite", "--guard", "samples", image)["acceptance"]
    before = digest(image)
    assert "holds data" in rawio("accept", *BRIEF, image, status=3).stderr
    assert digest(image) == before and "old_data" not in saved_states()[0]
    (listed,) = rawio_json("accept", "--status")["acceptance"]
    assert listed["resume_command"] == first["resume_command"]
    assert "--overwrite --guard samples" in first["resume_command"]
    found = accept(*shlex.split(first["resume_command"])[2:], *UNPACED)
    assert (found["verdict"], found["resumed"]) == ("pass", True)


@pytest.mark.parametrize(
    "serial, typed, repeated",
    [
        ("S 1", False, "--overwrite=S 1"),
        ("S1", True, "--overwrite=S1"),
        (None, True, "--overwrite"),
    ],
)
def test_the_printed_command_gives_up_no_more_than_was(simdisk, tmp_path, serial, typed, repeated):
    disk, serials = simdisk(16 * MIB, fill="noise"), Serials(tmp_path)
    serials.show({disk.path: serial} if serial else {})
    screen, terminal = os.openpty()
    os.write(screen, f"{disk.path}\n".encode())
    consent = () if typed else (repeated,)
    streams = {"stdin": terminal, "stderr": terminal}
    (first,) = interrupted(*consent, disk.path, env=serials.environment, **streams)["acceptance"]
    os.close(screen)
    os.close(terminal)
    words = shlex.split(first["resume_command"])
    assert [word for word in words if word.startswith("--overwrite")] == [repeated]


@pytest.mark.slow
def test_a_file_system_made_on_a_second_partition_since_is_kept(loop):
    device, start, length = loop(256 * GIB), 700 * MIB, 32 * MIB
    poke(device.path, 0, random.Random(1).randbytes(MIB))
    process = begin("--overwrite", "--max-rate", "100m", device.path)
    wait_until(lambda: any(state["position"] for state in saved_states()), 60)
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    where = f"nodiscard,offset={start}"
    tool("mke2fs", "-qF", "-t", "ext4", "-E", where, device.path, f"{length // KIB}k")

    def partition():
        with open(device.image, "rb") as image:
            return os.pread(image.fileno(), length, start)

    before, process = partition(), begin(device.path)
    wait_until(lambda: process.poll() is not None or saved_states()[0]["position"] > start, 120)
    process.send_signal(signal.SIGINT)
    assert "holds data" in finish(process, 3).stderr
    assert any(before) and partition() == before


@pytest.mark.parametrize("length", [512, 100])
def test_a_users_bytes_are_not_taken_for_a_known_fault_or_a_torn_sector(simdisk, length):
    disk, place = simdisk(16 * MIB), MIB + 8192
    disk.unwritable(place)
    interrupted(disk.path)
    disk.heal()
    place += 512 * (length < 512)
    mixed = disk.peek(place, 512)[: 512 - length] + USERS[:length]
    disk.poke(place, mixed)
    assert "holds data" in rawio("accept", *BRIEF, disk.path, status=3).stderr
    assert disk.peek(place, 512) == mixed


def test_data_outside_the_range_needs_consent_again(tmp_path):
    image = poke(blank_file(tmp_path / "image", 16 * MIB), 0, USERS)
    interrupted("--overwrite", "--offset", "4m", image)
    assert "holds data" in rawio("accept", "--offset", "4m", image, status=3).stderr


def test_a_state_with_digests_opens_and_gives_no_consent(tmp_path):
    """The fixtures are a run with --overwrite that was stopped in its first pass, and its disk."""
    state = (FIXTURES / "accept-v1-digests.state").read_text()
    saved = json.loads(state.partition("\n")[2])["ledger"]
    (tmp_path / f"accept-{saved['run']:016x}.state").write_text(state)
    image = shutil.copy(FIXTURES / "accept-v1-digests.img", tmp_path)
    assert len(saved["old_data"]) == 1024
    assert "holds data" in rawio("accept", "--state", tmp_path, image, status=3).stderr
    found = accept("--state", tmp_path, "--overwrite", image)
    assert (found["verdict"], found["resumed"]) == ("pass", True)
    assert "restarted" not in warning_codes(found)


def test_reading_ahead_is_shown_and_is_no_progress_of_the_pass(tmp_path):
    image = blank_file(tmp_path / "image", 16 * MIB)
    (first,) = interrupted(image)["acceptance"]
    screen, terminal = os.openpty()
    process = begin("--max-rate", "4m", image, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while len(shares := re.findall(rb"write +(\d+)% \(reading ahead\)", shown)) < 2:
        shown += os.read(screen, 4096)
    kill(process)
    os.close(screen)
    assert set(map(int, shares)) == {100 * first["bytes_written"] // (16 * MIB)}
