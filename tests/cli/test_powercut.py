"""rawio powercut, on the simulated disk, loop devices and files."""

import csv
import io
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from power_cuts import (
    SECTOR,
    check,
    faulty_sectors,
    receipted,
    seeded_cut,
    stamp_of,
    write_in,
    write_until_death,
)
from support import (
    FIXTURES,
    KIB,
    MIB,
    blank_file,
    digest,
    finish,
    rawio,
    rawio_json,
    start,
    tool,
    unmount,
    wait_until,
)

RECORD, SIZE = 16 * KIB, 4 * MIB
SHAPE = ("-c", RECORD, "-p", 1)


@pytest.fixture
def receipts(tmp_path):
    return tmp_path / "receipts"


@pytest.fixture
def disk(simdisk, receipts):
    """An honest disk that has died under the writer, and has lost nothing so far."""
    disk = simdisk(SIZE)
    write_until_death(disk, receipts, *SHAPE)
    return disk


def records_by_write(disk):
    data = disk.peek(0, SIZE)
    return {write_in(data[at : at + SECTOR]): at for at in range(0, SIZE, RECORD)}


def faults(found):
    return [(fault["kind"], fault["offset"], fault["length"]) for fault in found["faults"]]


def words(found, key="reasons"):
    return " ".join(remark["message"] for remark in found[key])


@pytest.mark.parametrize("honest", [True, False], ids=["honest", "ignores-flushes"])
@pytest.mark.parametrize("seed", range(5))
def test_seeded_cuts(simdisk, receipts, seed, honest):
    seeded_cut(simdisk, receipts, seed, honest)


@pytest.mark.parametrize("way", [(), ("--dsync",)], ids=["flush", "dsync"])
def test_no_receipt_comes_before_its_flush(simdisk, receipts, way):
    disk = simdisk(SIZE)
    disk.hang(ops="F", nth=20)
    writer = start("powercut", disk.path, "--receipts", receipts, *SHAPE, *way)
    disk.wait_until(lambda counters: counters.hung)
    written = set(records_by_write(disk)) - {None}
    assert receipted(receipts) == written - {max(written)} != set()
    disk.set(dead=True)
    disk.release()
    finish(writer, 4)


def test_a_slow_pipe_holds_the_writer_back_and_a_closed_one_ends_the_run(memory_path, receipts):
    target = blank_file(memory_path / "file", SIZE)
    writer = start("powercut", target, "--receipts", "-", "-c", "4k")
    assert "Pull the plug now" in writer.stderr.readline()
    wait_until(lambda: digest(target) == digest(target) == digest(target))
    receipts.write_bytes(os.read(writer.stdout.fileno(), 5000))
    writer.stdout.close()
    assert writer.wait(60) == 4
    with writer.stderr:
        assert "cannot send a receipt to standard output" in writer.stderr.read()
    found = check(target, "--receipts", receipts, status=4)
    assert found["faults"] == [] and 0 < found["receipts"] < found["acknowledged"]


def test_ctrl_c_is_no_cut(simdisk, receipts):
    disk = simdisk(SIZE, latency=0.001)
    writer = start("powercut", disk.path, "--receipts", "-", "--format", "json", "-c", RECORD)
    assert "Pull the plug now" in writer.stderr.readline()
    writer.send_signal(signal.SIGINT)
    done = finish(writer, -signal.SIGINT)
    assert '"verdict": "incomplete"' in done.stderr
    *lines, end = done.stdout.splitlines(keepends=True)
    assert end.startswith("end ")
    receipts.write_text("".join(lines))
    for options in (), ("--receipts", receipts):
        found = check(disk.path, *options, status=4)
        assert (found["verdict"], found["acknowledged"]) == ("incomplete", len(lines) - 1)
        assert "no cut" in words(found)


@pytest.mark.parametrize("limit", ["1ms", "2ms", "5ms", "20ms"])
def test_workers_that_run_out_of_time_hold_no_other_back(memory_path, receipts, limit):
    target = blank_file(memory_path / "file", 64 * 4 * KIB)
    rawio("powercut", target, "--receipts", receipts, "-c", "4k", "-p", 32, "-t", limit, status=4)
    *lines, end = receipts.read_text().splitlines()
    assert end.split()[:2] == ["end", str(len(lines) - 1)]


def test_a_cut_during_the_layout_shows_nothing(disk, receipts):
    disk.die(ops="W", nth=3)
    rawio("powercut", disk.path, "--receipts", receipts, *SHAPE, status=4)
    disk.set(dead=False)
    found = check(disk.path, "--receipts", receipts, status=4)
    assert (found["verdict"], found["faults"]) == ("incomplete", [])


def test_each_kind_of_damage_is_found_to_the_sector(disk, receipts):
    place = records_by_write(disk)
    disk.flip(place[10] + SECTOR, bits=3)
    disk.unreadable(place[11] + 2 * SECTOR)
    disk.poke(place[12], disk.peek(place[13], SECTOR))
    disk.poke(place[14] + 8 * KIB, bytes(8 * KIB))
    disk.flip(4 * RECORD + SECTOR)
    wanted = [
        ("corrupt", place[10] + SECTOR, SECTOR),
        ("read-error", place[11] + 2 * SECTOR, SECTOR),
        ("misplaced", place[12], SECTOR),
        ("stale", place[14] + 8 * KIB, 8 * KIB),
        ("corrupt", 4 * RECORD + SECTOR, SECTOR),
    ]
    for options in (), ("--receipts", receipts):
        found = check(disk.path, *options, status=1)
        assert faults(found) == sorted(wanted, key=lambda fault: fault[1])
        assert sorted(fault.get("bits", 0) for fault in found["faults"]) == [0, 0, 0, 1, 3]
        assert place[13] in [fault.get("source") for fault in found["faults"]]
        assert (found["lost"], found["torn"], found["untorn_bytes"]) == (1, 1, 8 * KIB)
        assert (found["at_rest_bytes"], found["at_rest_damaged_bytes"]) == (SIZE // 4, SECTOR)
    ms = {int(line.split()[1]): int(line.split()[3]) for line in list(open(receipts))[1:]}
    assert found["oldest_lost_seconds"] == (max(ms.values()) - ms[14]) / 1000
    assert found["oldest_lost_writes"] == max(set(place) - {None}) + 1 - 14


def test_wrong_bits_in_a_stamp_are_counted_like_any_others(disk):
    place = records_by_write(disk)[10] + SECTOR
    sector = bytearray(disk.peek(place, SECTOR))
    sector[24] ^= 0x11
    disk.poke(place, bytes(sector))
    assert [fault["bits"] for fault in check(disk.path, status=1)["faults"]] == [2]


def test_a_write_that_was_under_way_may_be_anything(simdisk, receipts):
    disk = simdisk(SIZE)
    disk.die(ops="F", nth=30)
    rawio("powercut", disk.path, "--receipts", receipts, *SHAPE, status=4)
    disk.set(dead=False)
    last = records_by_write(disk)[max(receipted(receipts)) + 1]
    disk.poke(last + SECTOR, b"garbage!" * 64)
    disk.unreadable(last + 2 * SECTOR)
    found = check(disk.path, "--receipts", receipts, status=0)
    assert (found["garbled_bytes"], found["faults"]) == (2 * SECTOR, [])


def test_only_receipts_show_that_all_after_some_moment_is_lost(simdisk, receipts):
    disk = simdisk(SIZE)
    disk.hang(ops="F", nth=20)
    writer = start("powercut", disk.path, "--receipts", receipts, *SHAPE)
    disk.wait_until(lambda counters: counters.hung)
    moment, kept = disk.peek(0, SIZE), len(receipted(receipts)) + 1
    disk.die(ops="F", nth=30)
    disk.release()
    finish(writer, 4)
    disk.set(dead=False)
    disk.poke(0, moment)
    alone = check(disk.path, status=0)
    assert "everything after some moment" in words(alone, "blind_spots")
    assert "repeat the test" in words(alone)
    found = check(disk.path, "--receipts", receipts, status=1)
    assert found["lost"] == len(receipted(receipts)) - kept > 0


def test_any_prefix_of_the_receipts_is_valid_however_it_was_saved(disk, receipts):
    whole = receipts.read_text()
    lines, heading = whole.count("\n") - 1, whole.index("\n")
    saved = {whole[:cut].encode(): 0 for cut in (0, 5, heading - 1, heading, heading + 6)}
    saved[whole[:-2].encode()] = saved[whole[:-4].encode()] = lines - 1
    saved[whole[:-1].encode()] = saved[f"Welcome!\n{whole}".encode()] = lines
    for encoding in "utf-8-sig", "utf-16":
        saved[whole.replace("\n", "\r\n").encode(encoding)] = lines
    for contents, count in saved.items():
        receipts.write_bytes(contents)
        assert check(disk.path, "--receipts", receipts, status=0)["receipts"] == count

    receipts.write_text(whole.replace("\nack 7 ", "\nack 7000 "))
    document = rawio_json("powercut", "--check", disk.path, "--receipts", receipts)
    assert "passed over: 1" in document["notes"][0]["message"]
    for text, cause in (
        ("a letter\n", "not a file of receipts"),
        (whole.replace("workers 1", "workers 3"), "damaged"),
        (whole.replace("powercut 1", "powercut 2"), "version"),
    ):
        receipts.write_text(text)
        done = rawio("powercut", "--check", disk.path, "--receipts", receipts, status=2)
        assert cause in done.stderr


def test_receipts_are_read_past_damage_and_damage_at_their_end_is_no_pass(simdisk, receipts):
    disk = simdisk(SIZE)
    disk.hang(ops="F", nth=20)
    writer = start("powercut", disk.path, "--receipts", receipts, *SHAPE)
    disk.wait_until(lambda counters: counters.hung)
    moment = disk.peek(0, SIZE)
    disk.die(ops="W", nth=600)
    disk.release()
    finish(writer, 4)
    disk.set(dead=False)
    whole, options = receipts.read_bytes(), (disk.path, "--receipts", receipts)
    at = whole.index(b"ack 5 ")
    amid = whole[:at] + bytes(4096) + whole[at + 4096 :]  # noqa: E203
    at_the_end = whole[:at].ljust(len(whole), b"\0")
    receipts.write_bytes(amid)
    assert 4096 <= check(*options, status=0)["damaged_receipt_bytes"] < 4096 + 30
    assert "KiB of the receipts is damaged" in " ".join(
        rawio("powercut", "--check", *options).stdout.split()
    )
    # The disk itself shows more writes than these NULs could have told of.
    receipts.write_bytes(whole[:at] + bytes(4096))
    assert check(*options, status=0)["damaged_receipt_bytes"] == 4096
    disk.poke(0, moment)
    receipts.write_bytes(amid)
    lost = check(*options, status=1)["lost"]
    receipts.write_bytes(whole)
    assert check(*options, status=1)["lost"] == lost > 500
    receipts.write_bytes(at_the_end)
    found = check(*options, status=4)
    assert "last receipts are damaged" in words(found)
    assert found["damaged_receipt_bytes"] == len(whole) - at
    for fill in b"\0", b" ", b"other text\n":
        receipts.write_bytes(whole[: whole.index(b"ack 10 ")] + fill * 300)
        assert check(*options, status=4)["damaged_receipt_bytes"] == 300 * len(fill)
    receipts.write_bytes(bytes(3000))
    rawio("powercut", "--check", *options, status=2)
    receipts.write_bytes(bytes(4096) + whole[4096:])
    assert "first line is damaged" in rawio("powercut", "--check", *options, status=2).stderr


@pytest.mark.parametrize("mode", ["write back", "write through"])
def test_both_commands_say_when_the_kernel_sends_no_flushes(simdisk, receipts, tmp_path, mode):
    disk, saved = simdisk(SIZE), tmp_path / "saved.json"
    setting = Path("/sys/block", Path(disk.path).name, "queue/write_cache")
    setting.write_text(mode)
    disk.clear_trace()
    try:
        written = rawio("powercut", disk.path, *SHAPE, "-t", "20ms", status=4)
        checked = rawio("powercut", "--check", disk.path, "-o", saved, status=4)
    finally:
        setting.write_text("write back")
    no_flush = disk.trace("F") == []
    assert no_flush == (mode == "write through")
    assert ("[no-flush]" in written.stderr) == no_flush
    shown = [rawio("report", saved, "--format", form).stdout for form in ("json", "csv", "html")]
    assert all(
        ("no-flush" in text) == no_flush for text in (*shown, written.stdout, checked.stdout)
    )


def test_receipts_of_another_disk_or_run_are_refused(disk, simdisk, receipts, tmp_path):
    def refusal(target):
        return rawio("powercut", "--check", target, "--receipts", receipts, status=3).stderr

    other = simdisk(SIZE)
    write_until_death(other, tmp_path / "other", *SHAPE)
    assert "another run or disk" in refusal(other.path)
    assert "another disk" in refusal(simdisk(MIB).path)
    write_until_death(disk, tmp_path / "later", *SHAPE, "-s", "1m")
    assert "has since written" in refusal(disk.path)
    assert check(disk.path, status=0)["size_bytes"] == MIB


def test_receipts_may_not_share_the_disk_or_replace_anything_else(loop, mount, receipts):
    disk = loop(options=["-P"])
    tool("sfdisk", "-q", "--no-tell-kernel", disk.path, input=",16M\n,\n")
    tool("partx", "-u", disk.path)
    tool("mkfs.ext4", "-q", f"{disk.path}p1")
    home = mount(f"{disk.path}p1")
    file = blank_file(home / "file", SIZE)
    for target in file, f"{disk.path}p2":
        before = digest(target)
        done = rawio("powercut", target, "--receipts", home / "r", status=3)
        assert "refusing to keep receipts on the disk" in done.stderr
        with open(home / "out", "w") as out:
            rawio("powercut", target, "--receipts", "-", stdout=out, status=3)
        assert digest(target) == before and not (home / "r").exists()
    receipts.write_text("a letter")
    rawio("powercut", file, "--receipts", receipts, status=2)
    assert receipts.read_text() == "a letter"


@pytest.mark.parametrize("honest", [True, False], ids=["honest", "ignores-flushes"])
def test_a_file_tests_the_whole_stack(simdisk, receipts, tmp_path, honest):
    disk = simdisk(32 * MIB, volatile=MIB)
    tool("mkfs.ext4", "-q", "-E", "nodiscard,lazy_itable_init=0", disk.path)
    home = tmp_path / "mount"
    home.mkdir()
    tool("mount", disk.path, home)
    try:
        blank_file(home / "file", SIZE)
        disk.set(ignore_flush=not honest)
        disk.die(ops="WF", nth=400)
        rawio("powercut", home / "file", "--receipts", receipts, *SHAPE, status=4)
        unmount(home)
        disk.power_cut()
        disk.set(dead=False)
        tool("mount", disk.path, home)
        found = check(home / "file", "--receipts", receipts, status=0 if honest else 1)
        assert (found["lost"] == 0) == honest
    finally:
        subprocess.run(["umount", home])


def test_the_guard_applies_and_knows_what_a_cut_leaves(simdisk, receipts):
    disk = simdisk(SIZE, fill="noise", ignore_flush=True, volatile=MIB)
    rawio("powercut", disk.path, "--receipts", receipts, status=3)
    assert "WRITE" in rawio("powercut", disk.path, "--overwrite", "--dry-run").stdout
    assert disk.trace("W") == [] and not receipts.exists()
    write_until_death(disk, receipts, *SHAPE, "--overwrite", requests=400)
    disk.power_cut()
    assert check(disk.path, status=1)["untorn_bytes"] == 0
    assert rawio_json("info", disk.path)["targets"][0]["contents"] == "rawio data"
    disk.poke(MIB, disk.peek(MIB, SECTOR)[:256] + b"a user's".ljust(256, b"."))
    rawio("powercut", disk.path, status=3)


def test_only_the_range_is_written_and_it_is_a_gib_at_most(simdisk, receipts):
    disk = simdisk(4096 * MIB)
    assert "all 1 GiB from" in rawio("powercut", disk.path, "--dry-run").stdout
    write_until_death(disk, receipts, "--offset", "100m", "-s", "2m", "--overwrite")
    assert all(100 * MIB <= w.offset <= 102 * MIB - w.length for w in disk.trace("W"))
    assert "--offset" in rawio("powercut", "--check", disk.path, status=3).stderr
    assert "--offset" in rawio("powercut", "--check", disk.path, "--offset=99m", status=3).stderr
    for options in ("--offset", "100m"), ("--receipts", receipts):
        assert check(disk.path, *options, status=0)["offset"] == 100 * MIB


def test_the_check_says_which_of_the_writers_options_it_ignores(disk):
    said = rawio("powercut", "--check", disk.path, "-s", "1m", "--dsync").stderr
    assert re.findall(r"(\S+) has no effect", said) == ["-s", "--dsync"]
    assert "no effect" not in rawio("powercut", "--check", disk.path, "--offset", 0).stderr


def test_a_disk_that_stays_dead_fails(disk, receipts):
    disk.set(dead=True)
    assert "dead" in words(check(disk.path, "--receipts", receipts, status=1))


def test_every_format_tells_the_findings_live_and_from_a_file(disk, receipts, tmp_path):
    disk.poke(records_by_write(disk)[5], bytes(RECORD))
    files = [tmp_path / f"out.{kind}" for kind in ("json", "html", "csv")]
    saving = [word for file in files for word in ("-o", file)]
    live = rawio(
        "powercut", "--check", disk.path, "--receipts", receipts, "-I", "<b>", *saving, status=1
    )
    assert re.search(r"^<b>: fail\n.*lost 1 write that.*^stale ", live.stdout, re.S | re.M)
    assert rawio("report", files[0]).stdout == live.stdout
    page = files[1].read_text()
    assert "Power-cut test: &#60;b&#62;" in page and "lost 1 write that" in page
    (row,) = csv.DictReader(io.StringIO(files[2].read_text()))
    assert (row["id"], row["verdict"], row["lost"]) == ("<b>", "fail", "1")
    assert json.loads(files[0].read_text())["complete"]


def test_what_this_version_wrote_can_always_be_checked(memory_path):
    image = memory_path / "image"
    image.write_bytes(data := (FIXTURES / "powercut-v1.img").read_bytes())
    assert stamp_of(data[SECTOR:])[2] == 0x0103 << 48 | (2 - 1) << 36 | 1 << 32 | 16
    options = ("--receipts", FIXTURES / "powercut-v1.receipts")
    assert check(image, *options, status=0)["receipts"] == len(receipted(options[1]))
    image.write_bytes(data[:KIB] + bytes(KIB) + data[2 * KIB :])
    assert faulty_sectors(check(image, *options, status=1)) == {KIB, KIB + SECTOR}


@pytest.mark.parametrize(
    "options, cause",
    [
        ("-c 12k", "a power of two"),
        ("-c 4k-8k", "one size"),
        ("-p 300", "at most 256"),
        ("-s 256k", "change -s"),
        ("--read-only", "--check only reads"),
        ("/dev/null", "one target"),
    ],
)
def test_bad_arguments(memory_path, options, cause):
    target = blank_file(memory_path / "file", SIZE)
    assert cause in rawio("powercut", target, *options.split(), status=2).stderr
    assert target.read_bytes() == bytes(SIZE)


def test_a_target_must_outlast_the_run(tmp_path):
    for target in tmp_path, "/dev/null":
        assert "needs a disk or a file" in rawio("powercut", target, status=2).stderr


def test_a_path_named_powercut_is_a_target_only_with_its_directory(memory_path):
    blank_file(memory_path / "powercut", SIZE)
    rawio("powercut", "-SR", "-n", 4, cwd=memory_path, status=2)
    document = rawio_json("./powercut", "-SR", "-n", 4, cwd=memory_path)
    assert (document["command"], document["results"][0]["id"]) == ("run", "powercut")
    done = rawio("powercut", "--check", "powercut", cwd=memory_path, status=3)
    assert "no run of rawio powercut" in done.stderr
