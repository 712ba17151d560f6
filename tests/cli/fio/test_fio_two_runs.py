"""Two runs that start together on one file: the refused one takes nothing from the other."""

import os
import re
import signal
from contextlib import ExitStack, contextmanager

import pytest
from file_users import held_at, stopped_in
from fio_support import ours
from fs_support import tracer
from support import KIB, finish, start, wait_until

WRITE = ["--name=j", "--filename=file", "--size=64k", "--rw=write"]
REFUSED_LATE = ["--name=late", "--filename=/dev/null", "--size=4k"]  # it has nothing to read


@contextmanager
def fio_held_at(call, name, line, place, status):
    with open(place / "out", "w") as out:
        line, log = ["fio", *line], place / "log"
        with held_at(call, place / name, line, status, log, seconds=30, stdout=out) as said:
            yield said


def before(size, place):
    if size:
        (place / "file").write_bytes(bytes(size))


@pytest.mark.parametrize("size", [0, 4 * KIB])
def test_a_refused_run_undoes_its_own_layout(size, tmp_path):
    before(size, tmp_path)
    ours(
        *WRITE, "--name=k", "--filename=./file", "--size=1m", *REFUSED_LATE, cwd=tmp_path, status=2
    )
    assert [path.stat().st_size for path in tmp_path.iterdir()] == [size] * bool(size)


def test_a_refused_run_leaves_what_another_has_written(tmp_path):
    with fio_held_at("close", "file", [*WRITE, *REFUSED_LATE], tmp_path, 2) as said:
        ours(*WRITE, cwd=tmp_path)
        written = (tmp_path / "file").read_bytes()
    assert "file stays as it is, since it has been written" in said[0]
    assert (tmp_path / "file").read_bytes() == written != bytes(64 * KIB)


def test_a_refused_run_leaves_a_file_that_another_is_using(tmp_path):
    with ExitStack() as stop:
        with fio_held_at("close", "file", WRITE, tmp_path, 3) as said:
            other = start("fio", *WRITE, "--startdelay=60", "--rawio-overwrite", cwd=tmp_path)
            stop.callback(finish, other, status=-9)
            stop.callback(other.kill)
            wait_until(lambda: is_locked_by(tmp_path / "file", other.pid))
        assert "file stays as it is, since it is in use" in said[0]
        assert (tmp_path / "file").stat().st_size == 64 * KIB


def is_locked_by(path, pid):
    with open("/proc/locks") as locks:
        return re.search(rf"FLOCK .* {pid} \w+:\w+:{path.stat().st_ino} ", locks.read())


def test_a_file_that_another_run_made_meanwhile_is_neither_filled_nor_removed(tmp_path):
    line = [*WRITE, "--rw=read"]
    # The banner follows the look at the files.
    with fio_held_at("write", "out", line, tmp_path, 3) as said:
        ours(*WRITE, cwd=tmp_path)
        written = (tmp_path / "file").read_bytes()
    assert "another program made file" in said[0] and (tmp_path / "file").read_bytes() == written


def test_an_interrupted_run_leaves_what_another_wrote_before_the_filling(tmp_path):
    with fio_held_at("close", "file", [*WRITE, "--rw=read"], tmp_path, -signal.SIGINT) as said:
        ours(*WRITE, cwd=tmp_path)
        written = (tmp_path / "file").read_bytes()
        os.kill(stopped_in(tmp_path / "log"), signal.SIGINT)
    assert "file stays as it is, since it has been written" in said[0]
    assert (tmp_path / "file").read_bytes() == written != bytes(64 * KIB)


@pytest.mark.parametrize("unlink, left", [(0, ["file"]), (1, [])])
@pytest.mark.parametrize("files", ["other", "other:third"])
def test_a_failed_filling_is_undone_and_a_whole_one_stays(files, unlink, left, tmp_path):
    """The last file's flush fails, after its writes."""
    place = tmp_path / "files"
    place.mkdir()
    fail = ["-P", place / files.split(":")[-1], "-e", "inject=fsync,fdatasync:error=EIO"]
    prefix = tracer(tmp_path / "log", "fsync,fdatasync", *fail)
    line = [*WRITE, "--rw=read", f"--unlink={unlink}", "--name=k", f"--filename={files}"]
    finish(start("fio", *line, "--size=128k", prefix=prefix, cwd=place), status=4)
    assert sorted(os.listdir(place)) == left + ["other"] * (":" in files)


@pytest.mark.parametrize("more", ["--filename=file", "--filename=file:other --create_on_open=1"])
def test_unlink_spares_a_file_that_took_the_name_meanwhile(more, tmp_path):
    line = f"--name=j --rw=write --size=8k --unlink=1 {more}".split()
    with fio_held_at("pwrite64", "file", line, tmp_path, 4) as said:
        (tmp_path / "new").write_text("a user's words")
        os.replace(tmp_path / "new", tmp_path / "file")
    assert "file stays, since another file has taken its name" in said[0]
    assert (tmp_path / "file").read_text() == "a user's words"
