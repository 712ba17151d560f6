"""Kinds of target, ranges, scratch files, output files, and bad input about each."""

import contextlib
import json
import os
import pty
import socket

import pytest
from guarding import NOBODY, WRITE, as_ordinary_user, device_number, fake_sysfs, poke
from guarding import refusal, write
from support import KIB, MIB, blank_file, digest, need, need_root, rawio, start, wait_until


@pytest.fixture
def image(tmp_path):
    return blank_file(tmp_path / "image", MIB)


@pytest.fixture
def small_volume(mount):
    return mount("none", "-t", "tmpfs", "-o", "size=1m")


def test_a_missing_or_empty_path_creates_nothing(tmp_path):
    (tmp_path / "dangling").symlink_to(tmp_path / "sdz")
    for name in "sdz", "dangling":
        assert "rawio info" in refusal(tmp_path / name)
    assert "empty" in refusal("", status=2)
    assert "longer than" in refusal("x/" * 600, status=2)
    assert os.listdir(tmp_path) == ["dangling"]


def test_no_permission(memory_path):
    user = as_ordinary_user(memory_path)
    image = blank_file(memory_path / "image", MIB)
    image.chmod(0o444)
    for extra in (), ("--dry-run",):
        assert "for writing: Permission denied" in refusal(image, *extra, **user)
    rawio("-RR", "-n", 4, "--cached", image, **user)


def test_a_read_only_device_can_only_be_read(loop):
    disk = loop(MIB, options=["-r"])
    assert "read-only" in refusal(disk.path, "--overwrite")
    rawio("-RR", "-n", 4, disk.path)


def test_an_empty_file_or_device(tmp_path, loop):
    empty = blank_file(tmp_path / "empty", 0)
    assert "is empty" in refusal(empty)
    assert "is empty" in refusal(loop(image=empty).path)
    assert empty.stat().st_size == 0


def test_a_host_managed_zoned_disk_can_only_be_read(loop, tmp_path):
    disk = loop(MIB)
    attributes = {"dev": device_number(disk.path), "queue/zoned": "host-managed"}
    prefix = fake_sysfs(tmp_path / "sys", {disk.name: attributes})
    assert "host-managed zoned" in refusal(disk.path, "--overwrite", prefix=prefix)
    rawio("-RR", "-n", 4, disk.path, prefix=prefix)


def test_what_is_no_disk_is_refused_unopened(tmp_path):
    need("strace")
    os.mkfifo(tmp_path / "fifo")
    keyboard, terminal = pty.openpty()
    log = tmp_path / "calls"
    traced = {"prefix": ("strace", "-f", "-o", log, "-e", "trace=%file")}
    with socket.socket(socket.AF_UNIX) as listener, pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        listener.bind("plug")
        kinds = {"fifo": "a pipe", "plug": "a socket", os.ttyname(terminal): "a terminal"}
        for path, kind in kinds.items():
            assert f"it is {kind}" in refusal(path, "--overwrite", "-s", "1m", **traced)
            calls = [line for line in log.read_text().splitlines() if f'"{path}"' in line]
            assert any("stat" in call for call in calls)
            assert not any(" open" in call for call in calls)
    os.close(keyboard)
    os.close(terminal)


def test_a_record_smaller_than_the_sector(loop):
    disk = loop(MIB, sector=4096)
    assert "4096" in rawio("-SW", "-c", 512, disk.path, status=2).stderr
    assert "4096" in refusal(disk.path, "--offset", 512, status=2)
    assert disk.image.read_bytes() == bytes(MIB)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (("--offset", "1m"), "past the end"),
        (("--offset", "100%"), "past the end"),
        (("-s", "2m"), "past the end"),
        (("--offset", "50%", "-s", "75%"), "past the end"),
        (("--offset", "7e", "-s", "7e"), "past the end"),
        (("--offset", "100"), "multiple"),
        (("-s", "100"), "smaller than"),
        (("-s", "8k", "-c", "64k"), "record"),
        (("-s", "8k", "--slice", "0/3"), "3 slices"),
    ],
)
def test_a_range_that_cannot_be(image, arguments, cause):
    assert cause in rawio("-SW", "-n", 4, image, *arguments, status=2).stderr
    assert image.read_bytes() == bytes(MIB)


@pytest.mark.parametrize(
    "arguments, first, end",
    [
        (("--offset", "25%", "-s", "50%"), 256, 768),
        (("--offset", "64k", "-s", "512k", "--slice", "1/4"), 192, 320),
    ],
)
def test_just_the_range_is_written(image, arguments, first, end):
    rawio("-SW", "-n", 300, "-c", "4k", image, *arguments)
    data = image.read_bytes()
    written = [at for at in range(1024) if any(data[at * KIB : (at + 1) * KIB])]
    assert written == list(range(first, end))


def test_closed_standard_streams_do_not_become_the_target(image):
    poke(image, 0, b"x")
    before = digest(image)
    write(image, "--cached", status=3, prefix=("sh", "-c", 'exec "$@" >&- 2>&-', "sh"))
    write(image, "--cached", status=3, prefix=("sh", "-c", 'exec "$@" <&- 2>&-', "sh"))
    assert digest(image) == before


def test_null_devices_need_a_size():
    assert "-s" in refusal("/dev/null", status=2)
    assert "-s" in refusal("/dev/zero", "-s", "50%", status=2)
    write("/dev/null", "-s", "1g")


def test_without_direct_io_only_cached_runs(mount):
    image = blank_file(mount("none", "-t", "ramfs") / "image", MIB)
    for target in image, image.parent:
        assert "--cached" in refusal(target, "-s", "1m")
        write(target, "-s", "1m", "--cached")


def test_a_killed_run_leaves_no_scratch_file(tmp_path):
    process = start("-SW", "-p", 1, "--rate", 10, "-t", 100, "-s", "1m", tmp_path)

    def has_scratch_file():
        descriptors = f"/proc/{process.pid}/fd"
        with contextlib.suppress(FileNotFoundError):  # one was closed meanwhile
            names = [os.readlink(f"{descriptors}/{fd}") for fd in os.listdir(descriptors)]
            return any(name.startswith(f"{tmp_path}/") for name in names)

    try:
        wait_until(has_scratch_file)
    finally:
        process.kill()
        process.communicate()
    assert os.listdir(tmp_path) == []


def test_a_full_file_system_is_found_before_the_run(small_volume):
    assert "not enough space" in refusal(small_volume, "-s", "2m")
    assert os.listdir(small_volume) == []
    sparse = blank_file(small_volume / "sparse", 2 * MIB)
    assert "not enough space" in refusal(sparse)
    assert sparse.stat().st_blocks == 0


def test_a_file_size_limit_is_a_refusal_and_no_signal(tmp_path):
    prefix = ("sh", "-c", 'ulimit -f 1024 && exec "$@"', "sh")
    assert "ulimit" in refusal(tmp_path, "-s", "8m", prefix=prefix)


def test_output_is_never_a_target_a_device_or_a_link(tmp_path):
    target = blank_file(tmp_path / "disk.json", MIB)
    precious = poke(blank_file(tmp_path / "precious", 1), 0, b"x")
    os.link(target, tmp_path / "hard.json")
    (tmp_path / "soft.json").symlink_to(precious)
    (tmp_path / "directory.json").mkdir()
    os.mkfifo(tmp_path / "fifo.json")
    for name, cause in {
        "disk.json": "the target",
        "hard.json": "the target",
        "soft.json": "symbolic link",
        "directory.json": "a directory",
        "fifo.json": "pipe",
        "missing/out.json": "No such file",
        "/dev/null": "device",
    }.items():
        assert cause in refusal(target, "-o", tmp_path / name, status=2)
    assert target.read_bytes() == bytes(MIB)
    assert precious.read_bytes() == b"x"


def test_output_is_never_the_file_behind_a_loop_device(loop, tmp_path):
    disk = loop(image=blank_file(tmp_path / "disk.json", MIB))
    before = digest(disk.image)
    assert "backing the loop device" in refusal(disk.path, "-o", disk.image, status=2)
    assert digest(disk.image) == before


def test_a_forgotten_file_name_does_not_cost_an_image(tmp_path, image):
    other = poke(blank_file(tmp_path / "other", MIB), 0, b"x")
    before = digest(other)
    scan = ("accept", "--read-only", "-t", "1ms", "--bad-blocks", other, image)
    assert "not text" in " ".join(rawio(*scan, status=2).stderr.split())
    assert digest(other) == before


def test_output_on_a_full_file_system_is_found_before_the_run(small_volume, image):
    (small_volume / "filler").write_bytes(b"x" * MIB)
    assert "No space left" in refusal(image, "-o", small_volume / "out.json", status=2)
    assert os.listdir(small_volume) == ["filler"]
    assert image.read_bytes() == bytes(MIB)


def test_no_planted_link_is_followed_to_a_directory(tmp_path, image):
    need_root()
    private, link = tmp_path / "private", tmp_path / "link"
    private.mkdir()
    link.symlink_to("private")
    os.lchown(link, NOBODY, NOBODY)
    assert "another user" in refusal(image, "-o", link / "out.json", status=2)
    assert "another user" in refusal(link, "-s", "1m")
    assert os.listdir(private) == []
    os.lchown(link, 0, 0)
    write(link, "-s", "1m", "-o", link / "out.json")
    assert os.listdir(private) == ["out.json"]


def test_links_that_lead_to_links(tmp_path, image):
    (tmp_path / "real/inner").mkdir(parents=True)
    for name, text in {"near": "real//", "far": tmp_path / "near/inner/..", "ring": "ring"}.items():
        (tmp_path / name).symlink_to(text)
    write(image, "-o", tmp_path / "far/inner/out.json")
    assert os.listdir(tmp_path / "real/inner") == ["out.json"]
    assert "directory ring" in refusal(image, "-o", tmp_path / "ring/out.json", status=2)


def test_saving_replaces_a_file_whole_and_keeps_it_private(tmp_path, image):
    saved = tmp_path / "out.json"
    saved.write_text("old")
    saved.chmod(0o600)
    with open(saved) as reader:
        rawio(*WRITE, image, "-o", saved)
        assert reader.read() == "old"
    assert json.loads(saved.read_text())["complete"]
    assert saved.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(tmp_path)) == ["image", "out.json"]
