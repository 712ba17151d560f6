"""The guard under scripts that were written for fio, and cannot be edited."""

import os
import subprocess
from pathlib import Path

import pytest
from fio_support import ours
from guarding import device_number, fake_sysfs, poke
from lab.simdisk import Serials
from support import MIB, RAWIO, blank_file, digest, finish, need, start, tool, wait_until

WRITE = ["--name=j", "--rw=write", "--size=64k"]
WORDS = b"a user's words. " * 4096


def with_consent(names):
    return ["env", f"RAWIO_OVERWRITE={names}"]


def test_a_refusal_gives_the_line_that_lets_the_script_run(tmp_path):
    names = ["dd's, own", "second"]
    for name in names:
        (tmp_path / name).write_bytes(WORDS)
    jobs = [word for name in names for word in (*WRITE, f"--filename={name}")]
    line = ":"
    for _ in names:
        shell = ["sh", "-c", line + '; exec "$@"', "sh"]
        said = ours(*jobs, cwd=tmp_path, prefix=shell, status=3).stderr
        assert all((tmp_path / name).read_bytes() == WORDS for name in names)
        line = said[said.index("export RAWIO_OVERWRITE=") :].strip()  # noqa: E203
    ours(*jobs, cwd=tmp_path, prefix=["sh", "-c", line + '; exec "$@"', "sh"])
    assert all((tmp_path / name).read_bytes() != WORDS for name in names)


def test_nothing_stands_for_all_and_only_fio_takes_the_variable(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(WORDS)
    names = f"1,all,*,,/,/*,file,./file,{tmp_path},{tmp_path}/*,{path}x"
    ours(*WRITE, "--filename=file", cwd=tmp_path, prefix=with_consent(names), status=3)
    native = subprocess.run([*with_consent(path), RAWIO, "-SW", "-c4k", path], capture_output=True)
    assert native.returncode == 3 and b"RAWIO_OVERWRITE" not in native.stderr
    assert path.read_bytes() == WORDS


def test_a_disk_is_named_by_any_of_its_paths(loop, tmp_path):
    disk = loop()
    tool("mkfs.ext4", "-q", disk.path)
    before = digest(disk.path)
    (tmp_path / "link").symlink_to(disk.path)
    assert f"={disk.path}\n" in ours(*WRITE, f"--filename={disk.path}", status=3).stderr
    ours(*WRITE, f"--filename={disk.path}", prefix=with_consent(tmp_path / "link"))
    assert digest(disk.path) != before


def test_a_serial_gives_up_that_disk_and_no_other(loop, tmp_path):
    disks = [loop(image=poke(blank_file(tmp_path / name, MIB), 0, b"x")) for name in "ab"]
    shown = {
        disk.name: {"dev": device_number(disk.path), "serial": serial}
        for disk, serial in zip(disks, ["ZA12", "ZA123"])
    }
    sysfs = fake_sysfs(tmp_path / "sys", shown)
    before = [digest(disk.image) for disk in disks]

    def write(names, *paths, **options):
        line = [*WRITE, "--size=128k", "--direct=1", f"--filename={':'.join(paths)}"]
        return ours(*line, prefix=[*sysfs, *with_consent(names)], **options).stderr

    first, second = (str(disk.path) for disk in disks)
    assert "RAWIO_OVERWRITE=ZA1,za12,ZA12\n" in write("ZA1,za12", first, status=3)
    assert "RAWIO_OVERWRITE=ZA12,ZA123\n" in write("ZA12", first, second, status=3)
    assert [digest(disk.image) for disk in disks] == before
    write("OTHER,ZA12", first)
    assert [digest(disk.image) == old for disk, old in zip(disks, before)] == [False, True]


@pytest.mark.slow
def test_the_line_for_a_partition_gives_up_no_other(loop, tmp_path):
    need("addpart")
    disk = loop(image=blank_file(tmp_path / "image", 4 * MIB), options=["-P"])
    parts = [f"{disk.path}p{number}" for number in (1, 2)]
    for number in 1, 2:
        poke(disk.image, number * MIB, WORDS)
        tool("addpart", disk.path, number, number * 2048, 2048)
    wait_until(lambda: all(map(os.path.exists, parts)))
    serials = Serials(tmp_path)
    serials.show({disk.path: "ZA12"})
    lent = ["env", *(f"{name}={value}" for name, value in serials.environment.items())]
    said = ours(*WRITE, f"--filename={parts[0]}", prefix=lent, status=3).stderr
    assert "overwrite=ZA12" in said and f"RAWIO_OVERWRITE={parts[0]}\n" in said
    for part, status in zip(parts, (0, 3)):
        ours(*WRITE, f"--filename={part}", prefix=lent + with_consent(parts[0]), status=status)


def test_the_caller_may_hold_a_file_open_until_it_has_data(tmp_path):
    path = tmp_path / "held"
    line = [*WRITE, f"--filename={path}"]
    with open(path, "wb", buffering=0) as held:
        ours(*line, "--create_only=1")
        ours(*line)
        ours(*line, prefix=["timeout", "60"])
        held.write(WORDS)
        said = ours(*line, "--rawio-overwrite", prefix=with_consent(path), status=3).stderr
    assert f"in use (open for writing in process {os.getpid()}," in said
    assert path.read_bytes() == WORDS


def test_no_other_process_may_hold_it(tmp_path):
    path = tmp_path / "held"
    with open(path, "wb") as held:
        other = subprocess.Popen(["sleep", "60"], pass_fds=[held.fileno()])
        try:
            wait_until(lambda: Path(f"/proc/{other.pid}/comm").read_text() == "sleep\n")
            said = ours(*WRITE, f"--filename={path}", status=3).stderr
        finally:
            other.kill()
            other.wait()
    assert f"process {other.pid}, sleep" in said and path.read_bytes() == b""


@pytest.mark.slow
def test_two_runs_share_a_file_where_their_ranges_do_not_overlap(tmp_path):
    path = tmp_path / "shared"
    path.write_bytes(bytes(MIB))
    line = [*WRITE, f"--filename={path}"]
    first = start("fio", *line, "--time_based", "--runtime=60", "--rate_iops=200")
    try:
        wait_until(lambda: any(path.read_bytes()[:4096]))
        ours(*line, "--offset=64k", "--verify=crc32c")
        for more in ["--offset=60k"], ["--offset=1m"], ["--offset=64k", "--unlink=1"]:
            assert "in use" in ours(*line, *more, status=3).stderr
    finally:
        first.kill()
        finish(first, status=-9)
    assert path.stat().st_size == MIB
