"""What a target holds decides whether it may be written."""

import os
import pty
import random
import re
import shlex
import signal
import time

import pytest
from guarding import WRITE, as_ordinary_user, device_number, fake_sysfs, poke, refusal, write
from guarding import largest_unread
from support import GIB, KIB, MIB, TIB, blank_file, digest, everything_shown, finish, need, rawio
from support import start, tool

CONTENTS = [
    ("MBR", 2, "sfdisk -q {}"),
    ("GPT", 2, "sfdisk -q --label gpt {}"),
    ("ext2", 4, "mkfs.ext2 -q {}"),
    ("ext3", 4, "mkfs.ext3 -q {}"),
    ("ext4", 4, "mkfs.ext4 -q {}"),
    ("XFS", 300, "mkfs.xfs -q {}"),
    ("Btrfs", 16, "mkfs.btrfs -q --mixed {}"),
    ("UFS", 4, "makefs -t ffs -s 4m {} {tree}"),
    ("UFS", 4, "makefs -t ffs -o version=2 -B be -s 4m {} {tree}"),
    ("NTFS", 4, "mkntfs -q -F -Q {}"),
    ("FAT", 4, "mkfs.fat {}"),
    ("FAT", 34, "mkfs.fat -F 32 {}"),
    ("exFAT", 4, "mkfs.exfat {}"),
    ("ISO 9660", 1, "genisoimage -quiet -o {} {tree}"),
    ("swap", 1, "mkswap {}"),
    ("qcow2", 1, "qemu-img create -f qcow2 {} 1G"),
    ("LUKS", 4, "cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000 {} {key}"),
    (
        "LUKS",
        20,
        "cryptsetup luksFormat -q --disable-locks --pbkdf pbkdf2 --pbkdf-force-iterations 1000"
        " {} {key}",
    ),
]


@pytest.mark.parametrize("name, mib, command", CONTENTS)
def test_what_real_tools_make_is_named_and_kept(tmp_path, name, mib, command):
    image, tree = blank_file(tmp_path / "image", mib * MIB), tmp_path / "tree"
    tree.mkdir()
    (tree / "key").write_text("secret")
    words = [word.format(image, tree=tree, key=tree / "key") for word in shlex.split(command)]
    tool(*words, input=",\n")
    before = digest(image)
    assert f"it holds data ({name} " in refusal(image)
    assert digest(image) == before


def test_an_lvm_volume_is_named_and_kept(loop):
    disk = loop(8 * MIB)
    tool("pvcreate", "--devices", disk.path, disk.path)
    before = digest(disk.image)
    assert "LVM physical volume" in refusal(disk.path)
    assert digest(disk.image) == before


@pytest.mark.parametrize("sector", [512, 4096])
def test_a_backup_gpt_alone_protects_a_large_disk(loop, sector):
    disk = loop(20 * TIB, sector)
    tool("sfdisk", "-q", "--no-reread", "--no-tell-kernel", "--label", "gpt", disk.path, input=",")
    poke(disk.image, 0, bytes(MIB))
    assert "backup GPT" in refusal(disk.path, "-s", "1m")


@pytest.mark.parametrize("sector", [512, 4096])
def test_a_blank_disk_is_written_and_then_written_again(loop, sector):
    disk = loop(8 * MIB, sector)
    seen = {digest(disk.image)}
    for _ in range(2):
        rawio("-RW", "-n", 200, "-c", sector, disk.path)
        seen.add(digest(disk.image))
    assert len(seen) == 3


@pytest.mark.parametrize(
    "shape",
    [
        ("-SW", "--cached", "-c", 2300),
        ("-RW", "--cached", "-c", 2300),
        ("-RW", "--cached", "-c", 513, "--align", 1),
        ("-RW", "--cached", "-c", 2300, "--compressible", 50),
        ("-RW", "--compressible", 70),
        ("-RW", "--trim-first", "-s", "1m"),
    ],
)
def test_whatever_a_load_writes_is_known_again(tmp_path, shape):
    image = blank_file(tmp_path / "image", 2 * MIB)
    for under in "blank", "written":
        rawio(*shape, "-n", 400, image)
        assert "rawio data" in rawio("info", image).stdout, under
        rawio("-SW", "-n", 16, image)


def test_no_command_leaves_a_partition_table_in_sector_0(tmp_path):
    image = blank_file(tmp_path / "image", 2 * MIB)
    for command in WRITE, ("-SW", "--cached", "-c", 100, "-n", 8), ("accept", "-t", "20ms"):
        for _ in range(3):
            rawio(*command, image, *(["--overwrite"] if "accept" in command else []))
            sector = image.read_bytes()[:512]
            assert any(sector) and not any(flags & 1 for flags in sector[0x1C6:0x1F6:12])


def test_erased_flash_is_blank(tmp_path):
    image = tmp_path / "image"
    image.write_bytes(b"\xff" * (MIB + 100))
    write(image)
    assert image.read_bytes()[:4096] != b"\xff" * 4096
    assert image.stat().st_size == MIB + 100


def test_one_byte_anywhere_on_a_small_disk_protects_all_of_it(loop):
    disk, choose = loop(64 * MIB), random.Random(1)
    for offset in [0, MIB - 1, MIB, 63 * MIB - 1, 64 * MIB - 1, choose.randrange(64 * MIB)]:
        poke(disk.image, offset, b"x")
        message = refusal(disk.path, "--offset", "32m", "-s", "16k")
        assert f"unrecognised data at offset {offset // 512 * 512})" in message
        poke(disk.image, offset, b"\0")


def test_a_byte_in_a_last_partial_sector_counts(tmp_path):
    image = poke(blank_file(tmp_path / "image", 3 * MIB), 3 * MIB + 6, b"x")
    assert f"offset {3 * MIB}" in refusal(image)


def test_one_byte_in_a_huge_sparse_file_is_found(memory_path):
    image = poke(blank_file(memory_path / "image", TIB), 123 * GIB + 5, b"x")
    assert f"offset {123 * GIB}" in refusal(image, "-s", "1m")


@pytest.mark.parametrize("more", [(), ("-s", "1m")])
def test_a_little_data_on_a_fast_disk_is_found(loop, more):
    disk, choose = loop(512 * MIB), random.Random(2)
    for _ in range(3):
        offset = choose.randrange(300, 500) * MIB + choose.randrange(1, 96) * 8 * KIB
        poke(disk.image, offset, b"x" * 256 * KIB)
        found = int(re.search(r"data at offset (\d+)", refusal(disk.path, *more))[1])
        assert offset <= found < offset + 256 * KIB
        poke(disk.image, offset, bytes(256 * KIB))


def test_a_file_system_that_does_not_start_on_a_mib_is_found(loop):
    disk = loop(512 * MIB)
    tool(
        "mkfs.ext4",
        "-q",
        "-F",
        "-E",
        f"offset={300 * MIB + 333 * KIB},nodiscard",
        disk.image,
        "99m",
    )
    assert "it holds data" in refusal(disk.path)


def test_data_past_more_extents_than_are_listed_is_found(memory_path):
    image = blank_file(memory_path / "image", 48 * MIB)
    with open(image, "r+b", buffering=0) as file:
        for extent in range(4200):
            os.pwrite(file.fileno(), b"\0", MIB + extent * 8 * KIB)
    assert f"offset {45 * MIB}" in refusal(poke(image, 45 * MIB, b"x"), "--cached")


def test_a_changed_sector_of_rawio_data_is_no_longer_its_own(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    write(image)
    poke(image, 5000, bytes([image.read_bytes()[5000] ^ 1]))
    assert "offset 4608" in refusal(image)


def test_data_that_is_still_in_the_page_cache_is_seen(loop):
    disk = loop(8 * MIB)
    with open(disk.path, "rb"):
        poke(disk.path, 4 * MIB, b"x")
        assert "unrecognised" in refusal(disk.path)


def test_every_target_is_judged_before_any_is_written(tmp_path):
    blank, full = blank_file(tmp_path / "blank", MIB), blank_file(tmp_path / "full", MIB)
    poke(full, 0, b"x")
    assert str(full) in refusal(blank, full)
    assert blank.read_bytes() == bytes(MIB)


def test_overwrite_gives_consent_but_a_dry_run_writes_nothing(tmp_path):
    image = poke(blank_file(tmp_path / "image", MIB), 0, b"x")
    before = digest(image)
    assert "--overwrite" in refusal(image, "--dry-run")
    assert "no serial" in refusal(image, "--overwrite=ANY")
    write(image, "--overwrite", "--dry-run")
    rawio("-RR", "-n", 4, image)
    assert digest(image) == before
    write(image, "--overwrite")
    assert digest(image) != before


def test_a_serial_gives_consent_for_that_disk_only(loop, tmp_path):
    disk = loop(image=poke(blank_file(tmp_path / "image", MIB), 0, b"x"))
    prefix = fake_sysfs(
        tmp_path / "sys", {disk.name: {"dev": device_number(disk.path), "serial": " ZA12 "}}
    )
    before = digest(disk.image)
    assert "add --overwrite=ZA12" in refusal(disk.path, "--overwrite=ZA1", prefix=prefix)
    assert digest(disk.image) == before
    write(disk.path, "--overwrite=OTHER", "--overwrite=ZA12", prefix=prefix)
    assert digest(disk.image) != before


@pytest.mark.parametrize("answer, status", [("image\n", 0), ("y\n", 3), ("\n", 3), ("\x04", 3)])
def test_a_terminal_is_asked_for_the_name(tmp_path, answer, status):
    image = poke(blank_file(tmp_path / "image", MIB), 0, b"x")
    before = digest(image)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer.encode())
    write(image, status=status, stdin=terminal, stderr=terminal)
    os.close(terminal)
    assert "type its name (image)" in " ".join(everything_shown(keyboard).split())
    assert (digest(image) == before) == (status == 3)


def test_a_pipe_cannot_answer_the_question(tmp_path):
    image = poke(blank_file(tmp_path / "image", MIB), 0, b"x")
    (tmp_path / "answer").write_text("image\n")
    with open(tmp_path / "answer") as answer:
        assert "holds data" in refusal(image, stdin=answer)


def test_an_ordinary_user_writes_their_own_blank_file(memory_path):
    user = as_ordinary_user(memory_path)
    image = blank_file(memory_path / "image", MIB)
    os.chown(image, user.get("user", -1), -1)
    write(image, "--cached", **user)
    assert image.read_bytes() != bytes(MIB)


def test_a_disk_that_cannot_be_read_needs_consent(simdisk):
    disk = simdisk(8 * MIB)
    disk.unreadable(4 * MIB)
    assert f"could not be checked (unreadable near offset {4 * MIB}" in refusal(disk.path)
    assert disk.trace("W") == []
    write(disk.path, "--overwrite")
    assert disk.trace("W") != []


def gap_claimed(text):
    claim = r"blank where sampled; the samples lie at most (\d+) ([KMG])iB apart"
    number, unit = re.search(claim, " ".join(text.split())).groups()
    return int(number) * {"K": KIB, "M": MIB, "G": GIB}[unit]


@pytest.mark.slow
@pytest.mark.parametrize("size, most", [(1000 * MIB + 4096, 4 * MIB), (TIB, 4 * GIB)])
def test_what_is_said_to_be_known_was_read(simdisk, size, most):
    disk = simdisk(size, bandwidth=100 * MIB)
    disk.clear_trace()
    claimed = gap_claimed(rawio("info", disk.path).stdout)
    reads = disk.trace("R")
    assert largest_unread(reads, size) <= claimed <= most
    assert max(read.end for read in reads) - min(read.start for read in reads) > 1.9


@pytest.mark.slow
def test_the_plans_say_how_much_was_read(loop):
    disk = loop(TIB)
    for command in (*WRITE, "--dry-run"), ("accept", "--dry-run"):
        assert gap_claimed(rawio(*command, disk.path).stdout) <= 4 * GIB
    plan = write(disk.path, "--dry-run", "-s", "8m").stdout
    assert "the range was read in full" in " ".join(plan.split())


def test_a_disk_that_can_be_read_in_time_is_read_in_full(loop):
    assert "sampled" not in rawio("info", loop(96 * MIB).path).stdout


@pytest.mark.slow
@pytest.mark.parametrize("more, start", [((), 0), (("--stream", "split", "-p", 4), 300 * GIB)])
def test_what_will_be_written_first_is_read_first(loop, more, start):
    disk, offset = loop(TIB), 100 * GIB + start + 2 * MIB + 512
    poke(disk.image, offset, b"x")
    line = ("-SW", "-t", "10ms", "--offset", "100g", "-s", "400g", *more, disk.path)
    assert f"offset {offset})" in " ".join(rawio(*line, status=3).stderr.split())


@pytest.mark.slow
def test_a_hard_disk_of_any_size_is_judged_in_seconds(simdisk):
    """Counted in the disk's own time, which a busy machine cannot stretch."""
    disk = simdisk(20 * TIB, seek=0.008, bandwidth=150e6)
    disk.clear_trace()
    write(disk.path, "--dry-run")
    reads = disk.trace("R")
    seeks = sum(a.offset + a.length != b.offset for a, b in zip(reads, reads[1:]))
    assert 4 < 0.008 * seeks + sum(read.length for read in reads) / 150e6 < 7


@pytest.mark.parametrize("start", [63 * 512, MIB, 129 * MIB, 256 * MIB])
def test_a_volume_with_no_partition_table_is_named(loop, start):
    disk = loop(TIB)
    tool("mkfs.ext4", "-q", "-F", "-E", f"offset={start},nodiscard", disk.image, "4m")
    assert f"(ext4 file system at offset {start})" in refusal(disk.path)


def test_a_volume_whose_first_64_kib_are_blank_is_named(loop, tmp_path):
    volume = blank_file(tmp_path / "volume", 16 * MIB)
    tool("mkfs.btrfs", "-q", "--mixed", volume)
    disk = loop(TIB)
    poke(disk.image, 200 * MIB, volume.read_bytes()[:MIB])
    assert f"(Btrfs file system at offset {200 * MIB})" in refusal(disk.path)


@pytest.mark.parametrize(
    "name, blkid_name, offset, mark",
    [
        ("VMFS volume", "VMFS_volume_member", MIB, b"\x0d\xd0\x01\xc0"),
        ("VMFS file system", "VMFS", 2 * MIB, b"\x5e\xf1\xab\x2f"),
        ("DRBD", "drbd", -4096 + 60, b"\x83\x74\x02\x6b"),
        ("Intel firmware RAID", "isw_raid_member", -1024, b"Intel Raid ISM Cfg Sig. 1.0.00"),
        ("DDF firmware RAID", "ddf_raid_member", -512, b"\xde\x11\xde\x11"),
        ("LSI firmware RAID", "lsi_mega_raid_member", -512, b"$XIDE$"),
        ("Promise firmware RAID", "promise_fasttrack", -63 * 512, b"Promise Technology, Inc."),
    ],
)
def test_marks_that_blkid_knows_are_named(loop, name, blkid_name, offset, mark):
    disk = loop(TIB)
    poke(disk.image, offset % TIB, mark)
    assert f'TYPE="{blkid_name}' in tool("blkid", "-p", disk.image)
    assert f"it holds data ({name}" in refusal(disk.path)


@pytest.mark.slow
@pytest.mark.parametrize("call", ["pread64", "lseek", "ioctl", "flock", "fcntl", "openat"])
def test_no_failed_call_lets_a_write_through(loop, tmp_path, call):
    need("strace")
    image = poke(blank_file(tmp_path / "image", 4 * MIB), 2 * MIB, b"x")
    before = digest(image)
    target = image if call == "lseek" else loop(image=image).path
    for nth in range(1, 6):
        inject = ("-e", f"trace={call}", "-e", f"inject={call}:error=EIO:when={nth}")
        prefix = ("strace", "-f", "-o", tmp_path / "calls", "-P", target, *inject)
        write(target, status=(3, 4), prefix=prefix)
        assert digest(image) == before
        assert nth > 1 or "INJECTED" in (tmp_path / "calls").read_text()


def test_a_hang_in_the_guards_reads_ends_the_run(simdisk):
    disk = simdisk(8 * MIB)
    disk.hang(4 * MIB)
    message = refusal(disk.path, "--stall", "1500ms", status=4)
    assert "hung" in message and f"offset {4 * MIB}" in message
    assert disk.trace("W") == []


def test_ctrl_c_ends_a_hang_in_the_guards_reads(simdisk):
    disk = simdisk(8 * MIB)
    disk.hang(4 * MIB)
    process = start(*WRITE, disk.path)
    disk.wait_until(lambda counters: counters.hung)
    began = time.monotonic()
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert time.monotonic() - began < 10
    assert disk.trace("W") == []
