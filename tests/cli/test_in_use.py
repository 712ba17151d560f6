"""A target that is in use is refused, even with --overwrite, and its user is named."""

import contextlib
import fcntl
import os
import stat
import subprocess

import pytest
from guarding import device_number, fake_sysfs, in_namespace, refusal, write
from support import MIB, blank_file, digest, finish, rawio, start, tool, wait_until


def user_of(path, *arguments, **options):
    message = refusal(path, "--overwrite", *arguments, **options)
    assert "it is in use" in message
    return message


@pytest.fixture
def formatted(loop):
    disk = loop(8 * MIB)
    tool("mkfs.ext4", "-q", disk.path)
    return disk


@pytest.fixture
def partitioned(loop, memory_path):
    """A disk with two partitions."""
    image = blank_file(memory_path / "parts.img", 16 * MIB)
    tool("sfdisk", "-q", image, input=",6M\n,\n")
    disk = loop(image=image, options=["-P"])
    tool("partx", "-u", disk.path)
    disk.parts = [f"{disk.path}p{number}" for number in (1, 2)]
    wait_until(lambda: all(map(os.path.exists, disk.parts)))
    return disk


@contextlib.contextmanager
def writing(path, *arguments):
    """Another rawio, which has begun to write."""
    before = digest(path)
    process = start("-SW", "-p", 1, "--rate", 100, "-t", 100, path, *arguments)
    try:
        wait_until(lambda: process.poll() is not None or digest(path) != before)
        assert process.poll() is None, process.stderr.read()
        yield process
    finally:
        process.terminate()
        process.communicate()


def test_a_mounted_disk_under_any_name(formatted, mount, tmp_path):
    directory = mount(formatted.path, "-o", "ro")
    before = digest(formatted.image)
    (tmp_path / "link").symlink_to(formatted.path)
    os.mknod(tmp_path / "node", stat.S_IFBLK | 0o600, os.stat(formatted.path).st_rdev)
    for name in formatted.path, tmp_path / "link", tmp_path / "node":
        assert f"(mounted on {directory})" in user_of(name)
    assert "mounted on" in user_of(formatted.path, "--dry-run")
    assert "mounted on" in user_of(formatted.path, "--slice", "1/2")
    assert f"backing the loop device {formatted.path}" in user_of(formatted.image)
    assert "mounted on" in " ".join(rawio("-RR", "-n", 4, formatted.path).stderr.split())
    assert digest(formatted.image) == before


def test_the_parent_of_a_mounted_partition_but_not_its_neighbour(partitioned, mount):
    first, second = partitioned.parts
    tool("mkfs.ext4", "-q", first)
    directory = mount(first, "-o", "ro")
    before = digest(partitioned.image)
    assert f"its partition {first} is mounted on {directory}" in user_of(partitioned.path)
    assert digest(partitioned.image) == before
    write(second)
    assert digest(partitioned.image) != before


def test_a_disk_and_its_partition_are_not_both_written(partitioned):
    whole, part = partitioned.path, partitioned.parts[0]
    assert "named twice" in user_of(whole, part)
    assert "named twice" in user_of(part, whole)


@pytest.mark.slow
def test_a_mount_in_another_namespace(formatted, loop, tmp_path):
    twin = loop(image=formatted.image)
    prefix = in_namespace('mount -o ro "$1" "$2" && echo', formatted.path, tmp_path)
    with subprocess.Popen([*prefix, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"\n"
        assert "another namespace" in user_of(formatted.path)
        assert f"the same disk as {formatted.path} is claimed" in user_of(twin.path)


def test_a_second_loop_device_on_the_same_bytes(loop, mount):
    first = loop(16 * MIB, options=["--sizelimit", 8 * MIB])
    tool("mkfs.ext4", "-q", first.path)
    mount(first.path, "-o", "ro")
    assert f"the same disk as {first.path} is mounted" in user_of(loop(image=first.image).path)
    write(loop(image=first.image, options=["--offset", 8 * MIB]).path)


def test_what_lies_under_and_over_a_loop_device(loop):
    lower = loop(MIB)
    with open(lower.image, "r+b"):
        assert f"its backing file {lower.image} is open for writing" in user_of(lower.path)
    upper = loop(image=lower.path)
    assert f"backing the loop device {upper.path}" in user_of(lower.path)
    write(upper.path)


def test_another_path_to_a_mounted_disk(formatted, loop, tmp_path):
    other = loop(MIB)

    def sysfs(wwid):
        disks = {
            "sda": {"dev": device_number(formatted.path), "device/wwid": "naa.1"},
            "sdb": {"dev": device_number(other.path), "device/wwid": wwid},
        }
        for attributes, disk in zip(disks.values(), (formatted, other)):
            attributes["uevent"] = f"DEVNAME={disk.name}"
        mounted = ("sh", "-c", f'mount -o ro {formatted.path} "$0" && exec "$@"', tmp_path)
        return (*fake_sysfs(tmp_path / wwid, disks), *mounted)

    message = user_of(other.path, prefix=sysfs("naa.1"))
    assert f"the same disk as {formatted.path} is mounted" in message
    write(other.path, prefix=sysfs("naa.2"))


def test_a_swap_file(tmp_path):
    image = blank_file(tmp_path / "my swap", MIB)
    escaped = str(image).replace(" ", "\\040")
    (tmp_path / "swaps").write_text(f"Filename Type Size Used Priority\n{escaped} file 1 0 -2\n")
    prefix = in_namespace('mount --bind "$1" /proc/swaps', tmp_path / "swaps")
    assert "active as swap" in user_of(image, prefix=prefix)


def test_consent_does_not_stand_in_for_a_check_that_cannot_be_made(loop, tmp_path):
    prefix = in_namespace("mount -t tmpfs none /sys")
    disk = loop(MIB)
    assert "may be in use (cannot check" in refusal(disk.path, "--overwrite", prefix=prefix)
    assert disk.image.read_bytes() == bytes(MIB)
    # A lease shows that nobody is writing a file, so that needs no table.
    write(blank_file(tmp_path / "image", MIB), prefix=prefix)
    write(tmp_path / "image", "--slice", "1/2", prefix=prefix)


def test_a_file_that_is_open_for_writing(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    os.link(image, tmp_path / "link")
    with open(image, "r+b"):
        assert f"open for writing in process {os.getpid()}" in user_of(tmp_path / "link")
        assert "open for writing" in user_of(image, "--slice", "0/2")
    with open(image, "rb"):
        write(image)


@pytest.mark.slow
def test_a_writer_that_proc_does_not_show(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    prefix = (*in_namespace("true"), "unshare", "--pid", "--fork", "--mount-proc")
    with open(image, "r+b"):
        assert "cannot be seen" in user_of(image, prefix=prefix)
        assert "cannot be seen" in user_of(image, "--slice", "1/2", prefix=prefix)
    assert image.read_bytes() == bytes(MIB)
    with writing(image, "--slice", "0/2"):
        write(image, "--slice", "1/2", prefix=prefix)


@pytest.mark.slow
@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf])
def test_a_locked_file(tmp_path, lock):
    image = blank_file(tmp_path / "image", MIB)
    with open(image, "rb") as file:
        lock(file, fcntl.LOCK_SH)
        assert f"locked by process {os.getpid()}" in user_of(image)


def test_a_target_named_twice(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    (tmp_path / "link").symlink_to(image)
    assert "named twice" in user_of(image, tmp_path / "link")
    assert image.read_bytes() == bytes(MIB)


@pytest.fixture(params=["file", "device"])
def shared(request, tmp_path):
    if request.param == "file":
        return blank_file(tmp_path / "image", 4 * MIB)
    return request.getfixturevalue("loop")(4 * MIB).path


def test_a_whole_run_excludes_every_other(shared):
    with writing(shared) as other:
        assert "rawio" in user_of(shared)
        assert other.poll() is None


def test_a_rank_excludes_only_its_own_slice(shared):
    with writing(shared, "--slice", "0/2"):
        write(shared, "--slice", "1/2")
        assert "locked" in user_of(shared, "--slice", "1/4")
        assert "open for writing" in user_of(shared)


def test_ranks_that_start_at_once_all_pass(shared):
    ranks = [start("-RW", "-p", 1, "-n", 300, "--slice", f"{i}/6", shared) for i in range(6)]
    for rank in ranks:
        finish(rank)
    with open(shared, "rb") as file:
        assert all(any(file.read(4 * MIB // 6)) for _ in ranks)
