"""What a bad sector hit, and the list of bad blocks for a file system that is to be kept."""

import html
import os
import re
import shlex
import subprocess

import pytest
from acceptance import accept, private_state, state_files  # noqa: F401
from support import MIB, digest, need, rawio, rawio_json, tool, unmount, wait_until

START = 3 * MIB
NAME = '<b>a "b"\x1b[2J\n=c%s.jpg'


def block_of(device, path):
    """Where the file's data begins, as e2fsprogs sees it."""
    return int(tool("debugfs", "-R", f"bmap {path} 0", device))


@pytest.fixture
def parted(simdisk):
    """A disk whose second partition starts at START."""
    disk = simdisk(12 * MIB)
    tool("sfdisk", "-q", "--no-tell-kernel", disk.path, input="1M,2M\n3M,8M\n")
    tool("partx", "-u", disk.path)
    yield disk
    wait_until(lambda: subprocess.run(["partx", "-d", disk.path]).returncode == 0)


def make_file_system(device, tmp_path, block=4096):
    (tmp_path / "tree/sub").mkdir(parents=True)
    for name in "kept", "sub/hit":
        (tmp_path / "tree" / name).write_bytes(os.urandom(16384))
    tool(
        "mke2fs",
        "-q",
        "-t",
        "ext4",
        "-O",
        "^has_journal",
        "-b",
        block,
        "-d",
        tmp_path / "tree",
        device,
    )


def scan(*arguments):
    return accept("--read-only", *arguments, status=1)


def told(found):
    return " ".join(each["message"] for each in found["hit"])


def test_a_fault_names_its_partition_and_its_files(parted, tmp_path):
    device, place = f"{parted.path}p2", tmp_path / "mnt"
    make_file_system(device, tmp_path)
    in_file = START + 4096 * block_of(device, "sub/hit") + 512
    place.mkdir()
    tool("mount", "-o", "strictatime,noinit_itable", device, place)
    try:
        os.link(place / "sub/hit", place / NAME)
        os.mkfifo(place / "pipe")
        # At the first opening of a file, ext4 notes in its superblock where it is mounted.
        (place / "kept").read_bytes()
        tool("sync", "-f", place)
        for offset in in_file, START + 7 * MIB, 11 * MIB + 4096:
            parted.unreadable(offset)
        read_at = (place / "sub").stat().st_atime_ns
        parted.clear_trace()
        outputs = [
            word for kind in ("txt", "html", "json") for word in ("-o", tmp_path / f"o.{kind}")
        ]
        found, of_partition = scan(*outputs, parted.path), scan(device)
        assert parted.trace("W") == [] and (place / "sub").stat().st_atime_ns == read_at
    finally:
        unmount(place)
    name, files = os.path.basename(device), sorted([f"{place}/sub/hit", f"{place}/{NAME}"])
    wanted = [(name, files), (name, []), (None, [])]
    for each, count in (found, 3), (of_partition, 2):
        places = [(f.get("partition"), sorted(f.get("files", []))) for f in each["faults"]]
        assert places == wanted[:count]
    assert "2 files lie on the faults" in told(found) and "not mounted" not in told(found)
    assert "1 fault lies outside every partition" in told(found)
    text, page = (tmp_path / "o.txt").read_text(), (tmp_path / "o.html").read_text()
    assert (
        f"{place}/sub/hit" in text
        and "\x1b" not in text + page
        and "<b>a" in html.unescape(page)
        and "<b>a" not in page
    )
    assert rawio("report", tmp_path / "o.json", "--format", "html").stdout == page


@pytest.mark.parametrize("block", [1024, 4096])
def test_e2fsck_takes_the_list_and_the_data_is_kept(parted, tmp_path, block):
    device, listing = f"{parted.path}p2", tmp_path / "bad list"
    make_file_system(device, tmp_path, block)
    bad = block_of(device, "sub/hit") + 1
    parted.unreadable(START + bad * block)
    parted.unreadable(11 * MIB + 4096)
    found = scan("--bad-blocks", listing, parted.path)
    assert listing.read_text() == f"{bad}\n" and "mke2fs" not in found["bad_blocks"]
    (question,) = re.findall(r"icheck \d+", told(found))
    inode = tool("debugfs", "-R", question, device).split()[-1]
    assert "/sub/hit" in tool("debugfs", "-R", f"ncheck {inode}", device)
    command = shlex.split(found["bad_blocks"].partition("run: ")[2])
    assert command == ["e2fsck", "-l", str(listing), device]
    need("e2fsck")
    parted.heal()
    assert subprocess.run([*command, "-y"], capture_output=True).returncode == 1
    assert tool("dumpe2fs", "-b", device).split() == [str(bad)]
    for name in "kept", "sub/hit":
        tool("debugfs", "-R", f"dump {name} {tmp_path}/copy", device)
        assert digest(tmp_path / "copy") == digest(tmp_path / "tree" / name)


@pytest.mark.parametrize(
    "head, words",
    [
        (b"XFSB", "(XFS file system): rawio sees no mounted"),
        (bytes(510) + b"\x55\xaa", "fdisk -l"),
        (b"unknown", "file -s"),
    ],
    ids=["xfs", "table", "unknown"],
)
def test_what_cannot_be_known_is_said_and_mke2fs_is_not_advised(simdisk, tmp_path, head, words):
    disk = simdisk(2 * MIB)
    disk.poke(0, head.ljust(512, b"\0"))
    disk.unreadable(8192)
    found = scan("--bad-blocks", tmp_path / "bad", disk.path)
    assert words in told(found)
    assert "destroys" in found["bad_blocks"] and "mke2fs -" not in found["bad_blocks"]


def test_what_max_faults_left_unread_is_in_no_list_and_hits_nothing(parted, tmp_path):
    make_file_system(f"{parted.path}p2", tmp_path)
    parted.unreadable(MIB + 8192)
    arguments = "--max-faults", 1, "-c", "64k", "--bad-blocks", tmp_path / "bad", parted.path
    # One read at a time, since in a queue any number may end before the error is heard of.
    document = rawio_json("accept", "--read-only", "-q", 1, *arguments, status=1)
    (found,) = document["acceptance"]
    assert not (tmp_path / "bad").exists() and "was not saved" in str(document)
    assert [volume["path"] for volume in found["volumes"]] == [f"{parted.path}p1"]
    assert [fault.get("unreached") for fault in found["faults"]] == [None, True]
    assert state_files() == []


def test_e2fsck_is_not_advised_for_a_raid_member(simdisk, tmp_path):
    """With md's record at its end, a member begins as the array's file system does."""
    disk = simdisk(8 * MIB)
    make_file_system(disk.path, tmp_path)
    disk.poke(8 * MIB - 8192, (0xA92B4EFC).to_bytes(512, "little"))
    disk.unreadable(7 * MIB + 4096)
    found = scan("--bad-blocks", tmp_path / "bad", disk.path)
    assert "e2fsck -l" not in found["bad_blocks"] and "md RAID member" in told(found)
