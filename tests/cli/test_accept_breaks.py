"""A break neither loses a user's data nor improves a verdict, and only the disk is blamed."""

import json
import os
import random
import shlex
import shutil
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

import pytest
from acceptance import (
    BRIEF,
    UNPACED,
    accept,
    begin,
    faults,
    held_in,
    hold_next,
    hold_until,
    interrupted,
    is_unlocked,
    kill,
    reasons,
    saved_states,
    state_files,
    unplug,
)
from acceptance import private_state  # noqa: F401
from guarding import as_ordinary_user
from lab.simdisk import LOSETUP, Serials
from support import (
    FIXTURES,
    KIB,
    MIB,
    blank_file,
    digest,
    finish,
    need,
    need_root,
    rawio,
    rawio_json,
    tool,
    wait_until,
    warning_codes,
)

SIZE = 16 * MIB
BAD_SECTOR = MIB + 4096 + 512  # where no survey samples


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def noise(length, seed=1):
    return random.Random(seed).randbytes(length)


def put(path, offset, data):
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), data, offset)


def verdicts(document):
    return [disk["verdict"] for disk in document["acceptance"]]


def stop_before_check(disk, step, *arguments):
    """Kills the run once the step has flushed its writes, and before it has checked them."""
    process = held_in(disk, step, *arguments)
    hold_next(process, disk, "R")
    kill(process, disk.release)


@pytest.mark.parametrize("used", [False, *slow(True)])
@pytest.mark.parametrize("offset, length", [(30 * MIB, 400 * KIB), (MIB + 8192, 4 * KIB)])
def test_data_put_on_the_disk_during_a_break_survives(memory_path, used, offset, length):
    image = blank_file(memory_path / "image", 64 * MIB)
    if used:
        put(image, 0, noise(64 * MIB))
    interrupted("--overwrite", image)
    put(image, offset, noise(length, 2))
    before = digest(image)
    assert "holds data" in rawio("accept", *BRIEF, image, status=3).stderr
    assert digest(image) == before and len(state_files()) == 1


@pytest.mark.parametrize("offset, resumed", [(14 * MIB, True), (MIB + 8192, False)])
def test_with_consent_a_users_write_is_no_fault(tmp_path, offset, resumed):
    image = blank_file(tmp_path / "image", SIZE)
    interrupted(image)
    put(image, offset, noise(8 * KIB))
    found = accept("--overwrite", image)
    assert (found["verdict"], found["resumed"]) == ("pass", resumed)
    assert ("restarted" in warning_codes(found)) != resumed


def test_the_window_of_the_speed_tests_is_not_excused(simdisk):
    disk = simdisk(SIZE)
    kill(held_in(disk, "speed"), disk.release)
    disk.poke(2 * MIB, noise(4 * KIB))
    assert "holds data" in rawio("accept", disk.path, status=3).stderr


def test_a_scan_does_not_resume_on_a_disk_that_only_looks_alike(simdisk, tmp_path):
    """The same path, serial, size and ends, with nothing in between or with other data."""
    serials = Serials(tmp_path)
    for fill in "zeros", "noise":
        disk = simdisk(SIZE, fill=fill)
        serials.show({disk.path: "DOCK"})
        interrupted("--read-only", disk.path, env=serials.environment)
        if fill == "noise":
            disk.poke(4 * MIB, noise(8 * MIB, 2))
        disk.unreadable(BAD_SECTOR)
        found = accept("--read-only", disk.path, status=1, env=serials.environment)
        assert found["target"]["serial"] == "DOCK"
        assert not found["resumed"] and faults(found) == [("read-error", BAD_SECTOR, 512)]
        assert "restarted" not in warning_codes(found)


def failed_scan(disk):
    disk.unreadable(BAD_SECTOR)
    assert verdicts(interrupted("--read-only", disk.path)) == ["fail"]


def test_a_blank_disk_is_known_by_the_bad_sector_that_its_scan_found(simdisk):
    disk = simdisk(SIZE)
    failed_scan(disk)
    found = accept("--read-only", disk.path, status=1)
    assert found["resumed"] and faults(found) == [("read-error", BAD_SECTOR, 512)]


@pytest.mark.parametrize(
    "fill, options", [("zeros", ()), ("noise", ("--offset", "8m")), ("zeros", ("--restart",))]
)
def test_a_failed_scan_is_not_dropped_in_silence(simdisk, fill, options):
    """Once its sector reads, a blank disk may be the next one in the dock, so it is not failed."""
    disk = simdisk(SIZE, fill=fill)
    failed_scan(disk)
    disk.heal()
    found = accept("--read-only", *options, disk.path)
    assert (found["verdict"], found["resumed"]) == ("no-fault-found", False)
    said = [warning["message"] for warning in found["warnings"] if warning["code"] == "restarted"]
    assert len(said) == ("--restart" not in options)
    assert all("1 sector could not be read" in message for message in said)


def test_word_of_a_failed_scan_outlasts_a_second_break(simdisk):
    disk = simdisk(SIZE)
    failed_scan(disk)
    disk.heal()
    (first,) = state_files()
    process = begin("--read-only", "--max-rate", "1m", disk.path)
    wait_until(lambda: state_files() not in ([], [first]))
    kill(process)
    assert "restarted" in warning_codes(accept("--read-only", disk.path))


def test_a_dock_that_gives_every_disk_one_serial(simdisk, tmp_path):
    first, second, serials = simdisk(SIZE), simdisk(SIZE, fill="noise"), Serials(tmp_path)
    serials.show({first.path: "DOCK", second.path: "DOCK"})
    in_dock, bay = {"env": serials.environment}, tmp_path / "bay"
    bay.symlink_to(first.path)
    interrupted(bay, **in_dock)
    bay.unlink()
    bay.symlink_to(second.path)
    serials.show({second.path: "DOCK"})
    for consent in "--overwrite", "--overwrite=DOCK":
        assert "--restart" in rawio("accept", consent, bay, status=3, **in_dock).stderr
    assert second.trace("W") == [] and len(state_files()) == 1


@pytest.mark.parametrize("fill", ["zeros", *slow("noise")])
def test_a_write_dropped_before_a_break_fails(simdisk, fill):
    disk = simdisk(SIZE, fill=fill)
    disk.lose_writes(BAD_SECTOR, times=1)
    interrupted("--overwrite", disk.path)
    found = accept("--overwrite", disk.path, status=1)
    assert [place for _, *place in faults(found)] == [[BAD_SECTOR, 512]]
    assert found["resumed"] and "before the run was interrupted" in reasons(found)


@pytest.mark.parametrize("step", ["verify", *slow("speed")])
def test_bits_that_flip_during_a_break_fail_though_they_had_been_checked(simdisk, step):
    disk, place = simdisk(SIZE), 12 * MIB if step == "speed" else 8192
    process = held_in(disk, "write" if step == "verify" else step, "-q", 1)
    hold_until(process, disk, step, "R")
    while step == "verify" and not saved_states()[0]["position"]:
        time.sleep(0.2)  # a pass is saved only once it has taken some time
        hold_next(process, disk, "R")
    kill(process, disk.release)
    sector = bytearray(disk.peek(place, 512))
    for byte in range(100, 120):
        sector[byte] ^= 1
    disk.poke(place, bytes(sector))
    found = accept(disk.path, status=1)
    assert faults(found) == [("corrupt", place, 512)] and found["faults"][0]["bits"] == 20
    assert found["faults"][0]["after_break"]


def test_a_resume_does_not_write_over_a_lost_random_write(simdisk):
    disk = simdisk(4 * MIB)
    disk.lose_writes(3 * MIB + 1024, nth=2, times=1)
    stop_before_check(disk, "random-write", "-t", "30s")
    assert saved_states()[0]["faults"] == []
    assert faults(accept(disk.path, status=1)) == [("stale", 3 * MIB + 1024, 512)]


@pytest.mark.slow
def test_flushed_data_lost_in_a_power_cut_is_no_counterfeit(simdisk):
    disk = simdisk(48 * MIB, volatile=17 * MIB, ignore_flush=True)
    stop_before_check(disk, "write")
    disk.power_cut(1)
    disk.poke(31 * MIB, bytes(17 * MIB))
    found = accept(disk.path, status=1)
    assert "counterfeit" not in found and "lost flushed data: 17 MiB" in reasons(found)


def test_a_lost_write_that_leaves_halves_of_older_runs_fails(simdisk):
    """A disk that ignores flushes can go back that far. It is no user's data."""
    disk, older = simdisk(4 * MIB), []
    for _ in range(2):
        rawio("-SW", "-p", 1, "-c", "2m", "-n", 1, disk.path)
        older.append(disk.peek(BAD_SECTOR, 512))
    stop_before_check(disk, "write")
    disk.poke(BAD_SECTOR, older[1][:256] + older[0][256:])
    found = accept("--overwrite", disk.path, status=1)
    assert found["resumed"] and faults(found) == [("corrupt", BAD_SECTOR, 512)]


def test_a_disk_that_died_stays_failed(simdisk):
    disk = simdisk(SIZE)
    disk.die(8 * MIB + 512, ops="W")
    accept(disk.path, status=1)
    assert "is dead" in reasons(accept(disk.path, status=1))
    disk.heal()
    disk.set(dead=False)
    found = accept(disk.path, status=1)
    assert found["resumed"] and found["finished"] and "is dead" in reasons(found)


@pytest.mark.slow
def test_a_raised_limit_does_not_undo_a_fail(simdisk):
    disk = simdisk(2 * MIB, bandwidth=20 * MIB)
    stop_before_check(disk, "write", "--min-rate", "100m")
    assert verdicts(rawio_json("accept", "--status")) == ["fail"]
    assert "already failed" in reasons(accept("--min-rate", "1k", disk.path, status=1))


@pytest.mark.slow
def test_a_second_incident_fails_the_disk_and_both_are_kept(simdisk):
    disk = simdisk(4 * MIB)
    disk.hang(2 * MIB + 512, ops="W")
    process = begin("--stall", "2s", disk.path)
    process.wait(30)
    disk.heal()
    disk.release()
    finish(process, 4)
    wait_until(lambda: is_unlocked(disk.path))
    writes = disk.counters().writes
    process = begin("--max-rate", "2m", disk.path, start_new_session=True)
    disk.wait_until(lambda counters: counters.writes > writes)
    unplug(process, disk)
    finish(process, 1)
    disk.replug()
    found = accept(disk.path, status=1)
    hang, loss = (incident["message"] for incident in found["incidents"])
    assert found["finished"] and "is hung" in hang and "vanished" in loss


@pytest.mark.slow
def test_an_earlier_result_stands_only_beside_an_unfinished_disk(simdisk):
    sound, dying = simdisk(4 * MIB), simdisk(4 * MIB)
    dying.die(2 * MIB + 512, ops="W")
    both = ("accept", *BRIEF, "--overwrite", sound.path, dying.path)
    assert verdicts(rawio_json(*both, status=1)) == ["pass", "fail"]
    sound.clear_trace()
    again = rawio_json(*both, status=1)
    assert verdicts(again) == ["pass", "fail"] and sound.trace("W") == []
    assert again["acceptance"][0]["earlier_result"] in rawio(*both, status=1).stdout
    alone = accept("--overwrite", sound.path)
    assert "earlier_result" not in alone and not alone["resumed"] and sound.trace("W")


def test_a_death_that_is_tied_to_a_run_by_name_alone_says_so(simdisk, tmp_path):
    sound, dead = simdisk(SIZE), simdisk(SIZE)
    dead.set(dead=True)
    bay = tmp_path / "bay"
    bay.symlink_to(sound.path)
    interrupted(bay)
    for disk in (dead, dead, sound):
        bay.unlink()
        bay.symlink_to(disk.path)
        said = reasons(accept(bay, status=1))
        assert "only by the run's name and size" in said and "with --restart" in said
    assert accept("--restart", bay)["verdict"] == "pass"


def test_a_disk_that_died_under_its_run_is_in_no_doubt(simdisk):
    disk = simdisk(4 * MIB)
    disk.die(2 * MIB + 512 * 1024, ops="W")
    for _ in range(2):
        said = reasons(accept(disk.path, status=1))
        assert "is dead" in said and "another disk" not in said


def test_a_finished_disk_under_its_unfinished_partners_name_is_tested(simdisk, tmp_path):
    sound, dying = simdisk(4 * MIB), simdisk(4 * MIB)
    dying.die(ops="W")
    bay = tmp_path / "bay"
    bay.symlink_to(dying.path)
    both = ("accept", *BRIEF, "--overwrite", sound.path, bay)
    assert verdicts(rawio_json(*both, status=1)) == ["pass", "fail"]
    bay.unlink()
    bay.symlink_to(sound.path)
    sound.clear_trace()
    assert "earlier_result" not in accept("--overwrite", bay) and sound.trace("W")


@pytest.mark.slow
def test_a_disk_dead_from_the_start_does_not_stop_its_set_resuming(simdisk, tmp_path):
    sound, dead = simdisk(SIZE), simdisk(8 * MIB)
    dead.set(dead=True)
    interrupted("--overwrite", "-o", tmp_path / "set.json", sound.path, dead.path)
    (command,) = {disk["resume_command"] for disk in rawio_json("accept", "--status")["acceptance"]}
    rawio(*shlex.split(command)[1:], *UNPACED, status=1)
    saved = json.loads((tmp_path / "set.json").read_text())
    assert verdicts(saved) == ["pass", "fail"] and saved["acceptance"][0]["resumed"]


@pytest.mark.slow
def test_a_dead_disk_gets_its_verdict_in_a_set_without_consent(simdisk):
    sound, dead = simdisk(MIB), simdisk(MIB)
    dead.set(dead=True)
    document = rawio_json("accept", *BRIEF, sound.path, dead.path, status=1)
    assert verdicts(document) == ["pass", "fail"]


def test_verify_fails_a_disk_that_has_died_and_goes_on_with_the_others(simdisk):
    dead, sound = simdisk(MIB), simdisk(MIB)
    rawio("accept", *BRIEF, dead.path, sound.path)
    dead.set(dead=True)
    document = rawio_json("verify", dead.path, sound.path, status=1)
    assert verdicts(document) == ["fail", "pass"]
    assert "is dead" in reasons(document["acceptance"][0])
    assert "is dead" in rawio("verify", dead.path, status=1).stdout


def test_a_full_store_under_the_disk_is_out_of_space(loop, mount):
    pool = mount("tmpfs", "-t", "tmpfs", "-o", "size=4m")
    path = tool(*LOSETUP, "-f", "--show", blank_file(pool / "thin", SIZE)).strip()
    try:
        found = accept(path, status=4)
    finally:
        tool(*LOSETUP, "-d", path)
    assert "out of space" in reasons(found) and "vanished" not in reasons(found)
    assert found["faults"] == [] and "incidents" not in found


def test_a_want_of_threads_is_not_the_disks_fault():
    """Three processes leave io_uring none for a file's writes. The user has no other process."""
    need_root()
    need("prlimit")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        directory, user = Path(name), 40000 + os.getpid() % 20000
        program = as_ordinary_user(directory)["executable"]
        image = blank_file(directory / "image", 4 * MIB)
        for path in directory, image:
            os.chown(path, user, user)
        command = [program, "accept", *BRIEF, "--engine", "uring", "--state", name, image]
        done = subprocess.run(
            ["prlimit", "--nproc=3", *map(str, command)], user=user, capture_output=True, text=True
        )
    assert done.returncode == 4 and "image: incomplete" in done.stdout, done.stderr
    assert "Operation canceled" in done.stderr and "ulimit -u" in done.stderr


@pytest.mark.parametrize("step", ["write", *slow("put-back", "restore")])
def test_verify_after_an_unfinished_run_is_incomplete(simdisk, step):
    disk = simdisk(SIZE, fill="noise")
    if step == "write":
        interrupted("--overwrite", disk.path)
    else:
        # At the step's first write, since a break after its last leaves a whole disk.
        before = "random-write" if step == "put-back" else "speed"
        process = held_in(disk, before, "--overwrite", "-t", "30s", "-n", 8, "-q", 1)
        hold_next(process, disk, "R" if step == "put-back" else "W")
        hold_until(process, disk, step, "W")
        kill(process, disk.release)
    elsewhere = {"env": {"XDG_STATE_HOME": "/proc"}}
    (found,) = rawio_json("verify", disk.path, status=4, **elsewhere)["acceptance"]
    assert found["faults"] == [] and "did not finish" in reasons(found)
    disk.unreadable(4096)
    (found,) = rawio_json("verify", disk.path, status=1, **elsewhere)["acceptance"]
    assert faults(found) == [("read-error", 4096, 512)]


def test_matching_a_disk_reads_it_no_more_for_many_saved_runs(simdisk):
    disk, other = simdisk(SIZE), simdisk(SIZE)
    interrupted(disk.path)

    def bytes_read():
        """Before the estimate, which reads from the middle for as long as it has time."""
        other.clear_trace()
        rawio("accept", "--dry-run", "-q", 1, other.path)
        reads = other.trace("R")
        estimate = max(io.start for io in reads if io.offset == SIZE // 2)
        return sum(io.length for io in reads if io.start < estimate)

    with_one = bytes_read()
    (path,) = state_files()
    saved = json.loads(path.read_text().partition("\n")[2])
    for run in range(1, 30):
        saved["ledger"]["run"] = run
        save_state(path.parent, saved)
    assert bytes_read() == with_one >= SIZE


def save_state(directory, saved):
    body = json.dumps(saved)
    heading = f"rawio-accept-state 1 {zlib.crc32(body.encode()):08x}\n"
    (directory / f"accept-{saved['ledger']['run']:016x}.state").write_text(heading + body)


@pytest.mark.parametrize(
    "members, status, said",
    [
        ({"suspects": [["stale", 8192, 512, 0, 0, 0]]}, 1, "lost flushed data"),
        ({"rewritten": [["stale", 8192, 512, 0, 0, 0]]}, 1, "lost flushed data"),
        ({"incident": "the disk is dead, failing every read"}, 1, "is dead"),
        ({"incident": "sdb is hung"}, 0, "is hung"),
    ],
)
def test_what_a_released_state_had_found_still_counts(tmp_path, members, status, said):
    saved = json.loads((FIXTURES / "accept-v1.state").read_text().partition("\n")[2])
    saved["ledger"].update(members)
    save_state(tmp_path, saved)
    image = shutil.copy(FIXTURES / "accept-v1.img", tmp_path)
    found = accept("--state", tmp_path, image, status=status)
    assert found["resumed"] and found["finished"] and said in json.dumps(found)
