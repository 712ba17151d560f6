"""What another program does to a file between two of its uses is noticed, and costs no data."""

import os
import time
from contextlib import ExitStack

import pytest
from file_users import PRECIOUS, gains_a_writer, gains_data, held_at, is_locked
from fio_support import ours
from fs_support import calls_in, tracer
from guarding import as_ordinary_user
from support import KIB, MIB, blank_file, need, need_root, rawio, start, tool

SIZE = 8 * KIB
SET = "--name=set --filename=a:b:c --size=24k --stonewall".split()
LONE = "--name=lone --filename=lone --size=8k --rw=write --stonewall".split()


def during_the_lone_job(place, *line, status=4, log=None):
    line = ["fio", "--output=/dev/null", *line]
    return held_at("pwrite64", place / "lone", line, status, log or place / "log")


@pytest.mark.parametrize(
    "name, existing, change, reason",
    [
        ("c", False, gains_data, "it holds data"),
        ("c", True, gains_data, "it holds data"),
        ("a", True, gains_data, "it holds data"),
        ("c", False, gains_a_writer, "open for writing in process"),
        pytest.param("c", True, is_locked, "locked by", marks=pytest.mark.slow),
    ],
)
def test_a_later_job_guards_each_of_its_files_again(name, existing, change, reason, tmp_path):
    for each in "abc" * existing:
        blank_file(tmp_path / each, SIZE)
    line = ["--unlink=1", *LONE, *SET, "--rw=write"]
    with ExitStack() as held, during_the_lone_job(tmp_path, *line) as said:
        change(tmp_path / name, held)
        before = (tmp_path / name).read_bytes()
    assert reason in said[0] and f"{name} stays" in said[0]
    assert [path.name for path in tmp_path.glob("[abc]")] == [name]
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("how", ["--rw=write", "--rw=read", "--rw=write --create_on_open=1"])
def test_each_file_is_guarded_again_before_it_is_removed(how, tmp_path):
    line = ["--unlink=1", *f"--name=set --filename=a:b:c:d --size=32k {how}".split(), *LONE]
    with ExitStack() as held, during_the_lone_job(tmp_path, *line) as said:
        gains_data(tmp_path / "a")
        gains_data(tmp_path / "b")
        gains_a_writer(tmp_path / "c", held)
    assert sorted(os.listdir(tmp_path)) == ["a", "b", "c", "log"]
    assert all(f"{name} stays" in said[0] for name in "abc")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() == PRECIOUS


def test_a_file_that_a_job_writes_in_part_is_guarded_again_before_it_is_removed(tmp_path):
    part = blank_file(tmp_path / "part", 2 * SIZE)
    job = "--name=part --filename=part --offset=8k --size=8k --rw=write --stonewall".split()
    with during_the_lone_job(tmp_path, "--unlink=1", *LONE, *job) as said:
        gains_data(part)
    assert "part stays" in said[0] and part.read_bytes().startswith(PRECIOUS)


def test_a_run_that_cannot_begin_shortens_a_file_of_another_owner_again(memory_path):
    """Such a file's time cannot be set back."""
    need_root()
    short = blank_file(memory_path / "short", SIZE)
    taken = blank_file(memory_path / "taken", 2 * SIZE)
    gains_data(taken)
    for path in (short, taken):
        path.chmod(0o666)
    line = "fio --rw=write --size=16k --name=j --filename=short --name=k --filename=taken".split()
    done = rawio(*line, status=3, cwd=memory_path, **as_ordinary_user(memory_path))
    assert "it holds data" in done.stderr and short.stat().st_size == SIZE


@pytest.mark.parametrize("consent", [False, True])
def test_a_change_that_the_guard_passes_stops_nothing(consent, tmp_path):
    line = ["--rawio-overwrite"] * consent + [*LONE, *SET, "--rw=write"]
    with during_the_lone_job(tmp_path, *line, status=0):
        (tmp_path / "c").write_bytes(PRECIOUS if consent else bytes(SIZE))
    assert (tmp_path / "c").read_bytes() not in (PRECIOUS, bytes(SIZE))


@pytest.mark.parametrize("change", [gains_data, gains_a_writer])
def test_a_scratch_file_that_another_program_took_stays(change, tmp_path):
    place, lone = tmp_path / "place", blank_file(tmp_path / "lone", SIZE)
    place.mkdir()
    line = "-SW -c 8k -n 1 --on lone --then -SW -c 8k -n 3 -s 24k --file-count 3 --on place"
    with ExitStack() as held, held_at("pwrite64", lone, line.split(), 4, tmp_path / "log") as said:
        (taken,) = place.glob("*/2")
        change(taken, held)
        before = taken.read_bytes()
    (kept,) = place.iterdir()
    assert kept.read_bytes() == before and f"stays as place/{kept.name}" in said[0]


def test_a_writer_is_found_where_there_are_no_leases(mount, tmp_path):
    place, line = mount("none", "-t", "ramfs"), ["--unlink=1", *LONE, *SET, "--rw=write"]
    with ExitStack() as held, during_the_lone_job(place, *line, log=tmp_path / "log") as said:
        gains_a_writer(place / "c", held)
    assert "open for writing in process" in said[0] and os.listdir(place) == ["c"]


def test_the_processes_are_not_searched_for_each_file(mount, tmp_path):
    place, log = mount("none", "-t", "ramfs"), tmp_path / "log"
    line = "--name=j --nrfiles=40 --size=160k --rw=write --unlink=1".split()
    ours(*line, cwd=place, prefix=tracer(log, "openat", "--seccomp-bpf", "-P", "/proc"))
    assert 0 < log.read_text().count('"/proc"') < 10 and os.listdir(place) == []


def test_files_that_nobody_else_touched_are_neither_read_nor_waited_for(tmp_path):
    log, place = tmp_path / "log", tmp_path / "place"
    place.mkdir()
    line = "--nrfiles=40 --size=160k --rw=write --unlink=1 --filename_format=f$filenum".split()
    line += "--name=j --name=k --stonewall".split()
    ours(*line, cwd=place, prefix=tracer(log, "pread64,clock_nanosleep", "--seccomp-bpf"))
    calls = calls_in(log)
    assert not [call for call in calls if str(place) in call.text]
    assert sum(call.name == "clock_nanosleep" for call in calls) < 20
    assert os.listdir(place) == []


@pytest.fixture
def whole_seconds(loop, mount):
    """A file system whose inodes have no room for the fractions of their times."""
    need("mkfs.ext4")
    device = loop(16 * MIB).path
    tool("mkfs.ext4", "-q", "-I", "128", device)
    return mount(device)


@pytest.mark.slow
@pytest.mark.parametrize("targets", [0, 65])
def test_a_write_in_the_second_of_the_closing_is_seen(targets, whole_seconds, tmp_path):
    """The run's own write is the last before the closing."""
    line = ["--unlink=1", "--size=8k", "--rw=write"]
    line += [f"--name=more{i}" for i in range(targets)]
    line += ["--name=one", "--filename=c", "--stonewall"] if targets else SET
    with during_the_lone_job(whole_seconds, *line, *LONE, log=tmp_path / "log") as said:
        gains_data(whole_seconds / "c")
    assert "c stays" in said[0] and (whole_seconds / "c").read_bytes() == PRECIOUS


@pytest.mark.slow
def test_a_write_in_the_second_of_the_guards_look_is_seen(whole_seconds, tmp_path):
    for name in "abc":
        blank_file(whole_seconds / name, SIZE)
    line = [*LONE, *SET, "--rw=write"]
    with during_the_lone_job(whole_seconds, *line, log=tmp_path / "log") as said:
        gains_data(whole_seconds / "c")
    assert "it holds data" in said[0] and (whole_seconds / "c").read_bytes() == PRECIOUS


@pytest.mark.slow
def test_no_written_file_keeps_the_time_that_it_had(whole_seconds):
    """One of the files has the second before that of the writes."""
    first = int(time.time()) - 1
    files = {blank_file(whole_seconds / f"f{i}", SIZE): first + i for i in range(20)}
    for path, second in files.items():
        os.utime(path, (second, second))
    line = "--name=j --nrfiles=20 --size=160k --rw=write --filename_format=f$filenum".split()
    ours(*line, cwd=whole_seconds)
    assert [path.name for path, second in files.items() if path.stat().st_mtime == second] == []


@pytest.mark.slow
def test_a_failed_filling_spares_what_a_second_run_wrote(tmp_path):
    """There are too few descriptors for all the files, and the flush of the second fails."""
    line = "fio --name=j --nrfiles=60 --size=480k --rw=read --filename_format=f$filenum".split()
    few, log, written = ["prlimit", "--nofile=48:48"], tmp_path / "log", {}
    with held_at("fsync,fdatasync", tmp_path / "f1", line, 4, log, ":error=EIO", few):
        for name in ("f2", "f59"):
            other = start("fio", "--name=other", "--rw=write", f"--filename={name}", cwd=tmp_path)
            other.communicate(timeout=120)
            assert other.returncode in (0, 3)
            if other.returncode == 0:
                written[name] = (tmp_path / name).read_bytes()
    left = {path.name: path.read_bytes() for path in tmp_path.glob("f*") if path.name != "f0"}
    assert left == written and list(written) == ["f59"]


@pytest.mark.parametrize(
    "jobs",
    ["--filename=x:./x", "--filename=x:new/y:new/./y", "--filename=x:y --name=k --filename=./y"],
)
def test_create_on_open_takes_two_names_for_one_file(jobs, tmp_path):
    ours(*f"--rw=write --filesize=8k --create_on_open=1 --name=j {jobs}".split(), cwd=tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 1 + ("y" in jobs)
    assert all(len(path.read_bytes()) == SIZE and any(path.read_bytes()) for path in files)
