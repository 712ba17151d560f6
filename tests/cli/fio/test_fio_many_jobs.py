"""Hundreds of jobs with a file each: the work grows in step with them, and the guard holds."""

import json
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from file_users import gains_a_writer, gains_data, held_at, is_locked, stopped_in
from fio_support import ours
from fs_support import tracer
from support import KIB, RAWIO, children_of, finish, start, wait_until

SIZE = 8 * KIB
FEW_DESCRIPTORS = ("prlimit", "--nofile=64")


def jobs(place, count, rw="write", phase=10, more=""):
    """Makes the job file, whose jobs work on f0, f1 and so on."""
    place.mkdir(exist_ok=True)
    sections = (f"[j{i}]\nfilename=f{i}\n" + "stonewall\n" * (i % phase == 0) for i in range(count))
    (place / "jobs").write_text(f"[global]\nsize={SIZE}\nrw={rw}\n{''.join(sections)}{more}")
    return place


def bytes_moved(done):
    rows = json.loads(done.stdout)["jobs"]
    return [row["read"]["io_bytes"] + row["write"]["io_bytes"] for row in rows]


@pytest.mark.parametrize("rw", ["write", "randread"])
def test_files_outnumber_the_descriptors(rw, tmp_path):
    jobs(tmp_path, 70, rw)
    for _ in ("new", "existing"):
        done = ours("jobs", "--output-format=json", cwd=tmp_path, prefix=FEW_DESCRIPTORS)
        assert bytes_moved(done) == [SIZE] * 70
        assert len({(tmp_path / f"f{i}").read_bytes() for i in range(70)} - {bytes(SIZE)}) == 70


def test_a_phase_with_more_files_than_descriptors_says_so(tmp_path):
    done = ours("jobs", cwd=jobs(tmp_path, 70, phase=70), prefix=FEW_DESCRIPTORS, status=3)
    assert "raise ulimit -n" in done.stderr and os.listdir(tmp_path) == ["jobs"]


@pytest.mark.slow
def test_numjobs_goes_as_far_as_the_workers(tmp_path):
    line = ["--name=j", "--size=4k", "--output-format=json"]
    assert bytes_moved(ours(*line, "--numjobs=1024", "--ioengine=null")) == [4 * KIB] * 1024
    done = ours(*line, "--numjobs=1000", cwd=tmp_path, prefix=("prlimit", "--nofile=1024"))
    assert bytes_moved(done) == [4 * KIB] * 1000


def calls_on_paths(place):
    log = place / "calls"
    ours("jobs", cwd=place, prefix=tracer(log, "%file,%%stat", "--seccomp-bpf", "-c"))
    (total,) = (line for line in log.read_text().splitlines() if line.endswith("total"))
    return int(total.split()[3])


@pytest.mark.slow
def test_system_calls_grow_in_step_with_the_jobs(tmp_path):
    few, many = jobs(tmp_path / "few", 70), jobs(tmp_path / "many", 210)
    for _ in ("new", "existing"):
        assert 70 < calls_on_paths(many) <= 3.1 * calls_on_paths(few)


def test_the_files_of_a_file_system_share_a_trial_of_their_engine(tmp_path):
    log = tmp_path / "calls"
    line = ["--ioengine=libaio", "jobs"]
    ours(*line, cwd=jobs(tmp_path, 4), prefix=tracer(log, "io_setup", "--seccomp-bpf"))
    assert log.read_text().count("io_setup(") == 4 + 1


def inherited_by_the_last_worker(place, count):
    """What its fork had to copy: KiB of private pages, mappings and descriptors."""
    last = "[last]\nstonewall\nfilename=last\nruntime=1000\ntime_based\nrate_iops=10\n"
    run = start("fio", "jobs", "--output=out", cwd=jobs(place, count, phase=20, more=last))
    try:
        wait_until(lambda: (place / "last").exists() and any((place / "last").read_bytes()), 120)
        (worker,) = (Path("/proc", str(pid)) for pid in children_of(run.pid))
        private = int((worker / "status").read_text().split("RssAnon:")[1].split()[0])
        mappings = (worker / "maps").read_text().count("\n")
        return private, mappings, len(os.listdir(worker / "fd"))
    finally:
        run.terminate()
        finish(run, status=-signal.SIGTERM)


@pytest.mark.slow
def test_a_fork_copies_little_more_for_more_jobs(tmp_path):
    if b"__asan_init" in Path(RAWIO).read_bytes():
        pytest.skip("the sanitizer keeps what is freed")
    few, many = (inherited_by_the_last_worker(tmp_path / str(n), n) for n in (300, 900))
    private, mappings, descriptors = (more - less for less, more in zip(few, many))
    # The lists of the jobs and their results take over 30 KiB for each.
    assert private < 600 * 3 and mappings < 20 and descriptors == 0


def writing(place, name, *options, status=4):
    """Holds the run at its first write to that file, when all have passed the guard."""
    line = ["fio", *options, "jobs", "--output=out"]
    return held_at("pwrite64", jobs(place, 66) / name, line, status, place / "log")


def grows(path, held):
    path.write_bytes(bytes(SIZE) + b"precious")


def is_replaced(path, held):
    path.with_name("other").write_bytes(bytes(SIZE))
    path.with_name("other").rename(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "change, reason",
    [
        (gains_data, "it holds data"),
        (grows, "changed its size"),
        (is_replaced, "was replaced"),
        (gains_a_writer, "open for writing in process"),
        (is_locked, "locked by process"),
    ],
)
def test_a_file_is_guarded_again_when_its_turn_comes(change, reason, tmp_path):
    victim = tmp_path / "f15"
    with ExitStack() as held, writing(tmp_path, "f0", "--unlink=1") as said:
        change(victim, held)
        before = victim.read_bytes()
    assert "f15" in said[0] and reason in said[0]
    assert victim.read_bytes() == before


@pytest.mark.slow
def test_a_file_is_guarded_again_before_it_is_removed(tmp_path):
    changes = {f"f{i}": change for i, change in enumerate((gains_data, grows, gains_a_writer))}
    with ExitStack() as held, writing(tmp_path, "f65", "--unlink=1") as said:
        for name, change in changes.items():
            change(tmp_path / name, held)
        os.utime(tmp_path / "f9")
    assert {path.name for path in tmp_path.glob("f*")} == set(changes)
    assert all(f"{name} stays" in said[0] for name in changes)


@pytest.mark.slow
def test_a_fault_in_a_file_that_another_run_wrote_is_explained(tmp_path):
    with writing(tmp_path, "f65", "--verify=md5", status=1) as said:
        ours("--name=other", "--filename=f1", "--rw=write", cwd=tmp_path)
    assert said[0].count("Another program changed") == 1 and "changed f1 between" in said[0]


@pytest.mark.parametrize("written", [False, True])
def test_a_new_file_is_read_only_if_it_is_no_longer_all_hole(written, tmp_path):
    log, file = tmp_path / "log", tmp_path / "f0"
    stop = ["-P", file, "-e", "inject=utimensat:signal=STOP:when=1"]
    run = start(
        "fio", "jobs", prefix=tracer(log, "utimensat,pread64", *stop), cwd=jobs(tmp_path, 1)
    )
    wait_until(lambda: stopped_in(log))
    if written:
        gains_data(file)
    os.kill(stopped_in(log), signal.SIGCONT)
    finish(run, status=3 if written else 0)
    assert ("pread64" in log.read_text()) == written == file.read_bytes().startswith(b"precious")
