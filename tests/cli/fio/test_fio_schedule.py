"""When jobs start and end: the same under fio and `rawio fio`."""

import errno
import json
import os

import pytest
from fio_support import EXAMPLES, begin, one_job, ours, report, reports_in, theirs
from fs_support import calls_in, tracer
from support import KIB, MIB, RAWIO, finish, need, start, tool

NULL = ["--ioengine=null", "--size=64k", "--thread"]
ENDLESS = "--time_based --runtime=100 --rate_iops=1000"
FIO = pytest.param(theirs, marks=pytest.mark.slow)


def jobs_of(ended):
    return json.loads("{" + ended.stdout.partition("{")[2])["jobs"]


def amounts(line, program):
    """How many records each job read."""
    jobs = report(*NULL, *line.split(), program=program, timeout=60)["jobs"]
    assert not any(job["error"] for job in jobs)
    return {job["jobname"]: job["read"]["total_ios"] for job in jobs}


@pytest.mark.parametrize("program", [ours, FIO])
@pytest.mark.parametrize("what", ["group", "stonewall", "all"])
def test_exit_what_says_which_jobs_end_with_one(what, program):
    """fio starts jobs in their order, so those that `short` must end come before it."""
    near = f"--name=long --new_group {ENDLESS} --name=short --startdelay=200ms --exit_what={what}"
    line = f"--name=far {ENDLESS} {near}"
    if what == "group":
        line = f"{near} --name=far --new_group --wait_for=short"
    done = amounts(f"{line} --name=later --stonewall --exitall", program)
    assert (done["short"], done["later"]) == (16, 0 if what == "all" else 16)
    assert what != "group" or done["far"] == 16


@pytest.mark.parametrize("what, reads", [("group", 0), ("stonewall", 16), ("all", 0)])
def test_only_stonewall_spares_a_job_of_the_group_that_has_yet_to_start(what, reads):
    """fio 3.33 loses count of its jobs here, and may hang."""
    line = f"--exitall --name=a --exit_what={what} --name=b --wait_for=a"
    assert amounts(line, ours) == {"a": 16, "b": reads}


@pytest.mark.parametrize("program", [ours, FIO])
def test_exitall_leaves_the_other_groups_running(program):
    line = "--exitall --name=short --name=other --new_group --rate_iops=80"
    assert amounts(line, program) == {"short": 16, "other": 16}


@pytest.mark.parametrize("program", [RAWIO, pytest.param("fio", marks=pytest.mark.slow)])
@pytest.mark.parametrize("beside", ["", "--name=beside --filename=c"])
def test_a_job_starts_when_all_clones_of_the_one_it_waits_for_have_flushed(
    program, beside, tmp_path
):
    need(program)
    for name in "abc":
        (tmp_path / name).write_bytes(bytes(16 * KIB))
    line = f"--thread {beside} --name=w --filename=a --rw=write --numjobs=2 --rate_iops=40 "
    line += "--end_fsync=1 --name=r --filename=b --wait_for=w --output-format=json"
    log = tmp_path / "log"
    traced = tracer(log, "pread64,pwrite64,fsync", "-P", tmp_path / "a", "-P", tmp_path / "b")
    words = ["fio", "--rawio-overwrite"] if program == RAWIO else []
    run = start(*words, *line.split(), program=program, prefix=traced, cwd=tmp_path)
    assert jobs_of(finish(run))[-1]["read"]["total_ios"] == 4
    names = [call.name for call in calls_in(log) if call.name.endswith(("64", "sync"))]
    assert sorted(names[:10]) == ["fsync"] * 2 + ["pwrite64"] * 8 and names[10:] == ["pread64"] * 4


def test_the_wait_is_no_part_of_a_jobs_time(tmp_path):
    line = "--name=beside --name=first --rate_iops=80 --name=second --wait_for=first"
    ours(*NULL, *line.split(), "--rawio-output=own.json", cwd=tmp_path)
    _, first, second = json.loads((tmp_path / "own.json").read_text())["results"]
    assert second["started_unix_us"] >= first["started_unix_us"] + 1e6 * first["seconds"] - 1
    assert second["ios"] == 16 and not second.get("overlap_seconds")


def test_each_job_of_a_chain_has_its_own_ramp():
    line = "--ramp_time=30 --name=a --numjobs=2 --name=b --wait_for=a --name=c --wait_for=b"
    assert amounts(line, ours) == {"a": 16, "b": 16, "c": 16}


@pytest.mark.parametrize(
    "line, message",
    [
        ("--name=a --wait_for=a", "cannot wait for itself"),
        ("--name=a --wait_for=b", "no job before this one"),
        ("--name=a --name=a --name=b --wait_for=a", "more than one job"),
        ("--name=a --rate=4k --rate_min=8k", "rate_min=8k: it is above rate"),
        ("--name=a --rate_min=8k --rate_iops_min=1", "either rate_min or"),
    ],
)
@pytest.mark.parametrize("program", [ours, FIO])
def test_what_cannot_be_met_is_refused(line, message, program):
    said = program(*NULL, *line.split(), status=2 if program is ours else 1).stderr
    assert program is theirs or message in said


def test_a_ramp_cannot_wait_while_others_run():
    line = "--name=a --name=b --name=c --wait_for=a --ramp_time=1"
    assert "ramp_time=1: not supported" in ours(*NULL, *line.split(), status=2).stderr


@pytest.mark.slow
def test_a_job_below_its_least_rate_fails_alone_unless_it_is_to_end_others():
    need("fio")
    line = """--output-format=json --rate_cycle=100 --thinktime=20ms --time_based --runtime=100
        --name=few --rate_iops_min=100 --name=fine --rate_min=1 --time_based=0 --number_ios=125
        --size=1g --name=little --new_group --rate_min=1m --exitall_on_error --name=long"""
    runs = [
        start(*words, *NULL, *line.split(), program=program)
        for program, words in (("fio", []), (RAWIO, ["fio"]))
    ]
    for run, status in zip(runs, (2, 1)):
        ended = finish(run, status=status, timeout=60)
        jobs = jobs_of(ended)
        assert [job["error"] for job in jobs] == [5, 0, 5, 0]
        assert jobs[1]["read"]["total_ios"] == 125 and jobs[0]["read"]["runtime"] >= 2100
    assert "few: rate_iops_min not met" in ended.stderr and "keep up 1" in ended.stderr


@pytest.fixture
def small(mount):
    return mount("none", "-t", "tmpfs", "-o", "size=2m")


@pytest.mark.parametrize("program", [ours, FIO])
@pytest.mark.parametrize("more", ["--bs=64k", "--size=1g --ioengine=libaio --loops=3"])
def test_fill_device_writes_until_there_is_no_room(more, program, small):
    (small / "other").write_bytes(b"x" * MIB)
    line = ["--thread", "--rw=write", "--fill_fs=1", *more.split()]
    job = one_job(*line, program=program, cwd=small)
    assert (job["error"], job["write"]["io_bytes"]) == (0, MIB)
    assert (small / "j.0.0").stat().st_size == MIB and (small / "other").read_bytes() == b"x" * MIB


def test_what_filled_a_disk_is_verified_and_the_next_job_still_runs(ext4):
    place = ext4(size=8 * MIB)
    line = "--name=j --rw=write --fill_device=1 --bs=64k --direct=1 --verify=md5".split()
    first, second = report(*line, "--name=k", "--stonewall", *NULL, cwd=place)["jobs"]
    written = first["write"]["io_bytes"]
    assert first["error"] == 0 and second["read"]["total_ios"] == 16
    assert 2 * MIB < written <= (place / "j.0.0").stat().st_size < written + 64 * KIB


def test_only_a_job_that_expects_it_may_run_out_of_room(small):
    line = ["--rw=randwrite", "--size=4m", "--fallocate=none"]
    assert "No space left" in ours("--name=j", *line, cwd=small, status=3).stderr
    assert os.listdir(small) == []
    job = one_job(*line, "--ignore_error=,ENOSPC", cwd=small)
    assert job["write"]["total_ios"] == job["total_err"] == 512


def test_fill_device_does_not_pass_the_guard_by(small):
    (small / "j.0.0").write_bytes(b"a user's words. " * 512)
    assert "holds data" in ours("--name=j", "--rw=write", "--fill_fs", cwd=small, status=3).stderr
    assert (small / "j.0.0").read_bytes() == b"a user's words. " * 512


@pytest.mark.parametrize("program", [theirs, ours])
def test_a_disk_that_fills_up_within_the_ramp_gives_the_figures(program, small):
    line = ["--thread", "--rw=write", "--fill_fs=1", "--ramp_time=30"]
    (small / "other").write_bytes(b"x" * MIB)
    assert one_job(*line, program=program, cwd=small)["write"]["io_bytes"] == MIB


FILLER = "--filename=file --name=j --rw=write --fill_fs=1".split()


@pytest.mark.parametrize("program", [theirs, ours])
def test_a_file_that_fits_is_laid_out_for_its_reader_under_fill_device(program, small):
    program("--thread", *FILLER, "--size=64k", "--name=k", "--size=256k", "--stonewall", cwd=small)
    data = (small / "file").read_bytes()
    assert len(data) == 256 * KIB and bytes(4 * KIB) not in data


SCAN = "--thread --bs=64k --verify=md5 --filename=file".split()
FILL = "--name=j --rw=write --fill_fs=1 --do_verify=0".split()
CHECK = "--name=k --stonewall --create_serialize=0".split()


def scan(filler, reader, **options):
    """What the first job wrote, and what the last one read."""
    jobs = report(*SCAN, *FILL, *filler.split(), *CHECK, *reader.split(), **options)["jobs"]
    assert not any(job["error"] for job in jobs)
    return jobs[0]["write"]["io_bytes"], jobs[-1]["read"]["io_bytes"]


@pytest.mark.parametrize("program", [ours, FIO])
def test_fios_surface_scan_reads_all_that_it_wrote(program, ext4):
    example = EXAMPLES / "surface-scan.fio"
    if not example.exists():
        pytest.skip("needs fio's examples")
    writer, reader = report(example, program=program, cwd=ext4(size=8 * MIB))["jobs"]
    assert reader["read"]["io_bytes"] == writer["write"]["io_bytes"] > 2 * MIB


@pytest.mark.parametrize("program", [ours, FIO])
@pytest.mark.parametrize(
    "length, filler, reader, read_kib",
    [
        (None, "", "", 1024),
        (256 * KIB, "", "", 1024),
        (8 * MIB, "", "", 1024),
        (None, "--numjobs=2", "--numjobs=2", 1024),
        (None, "", "--offset=256k", 768),
        (None, "", "--rw=randread", 1024),
    ],
)
def test_a_later_reader_has_what_was_filled(length, filler, reader, read_kib, program, small):
    (small / "other").write_bytes(b"x" * (MIB - 8 * KIB))  # the last write is cut short
    if length:
        (small / "file").touch()
        os.truncate(small / "file", length)
    assert scan(filler, reader, program=program, cwd=small) == (MIB, read_kib * KIB)


@pytest.mark.parametrize(
    "filler, reader, kib",
    [
        ("--size=1g", "", 1024),
        ("--number_ios=3", "", 192),
        ("--ramp_time=30", "", 1024),
        ("--fallocate=truncate", "", 1024),
        ("", "--rw=randread --norandommap", 1024),
        ("", "--rw=write --verify_only", 1024),
        ("", "--bs=4k", 1024),
    ],
)
def test_a_later_reader_meets_no_hole(filler, reader, kib, small):
    (small / "other").write_bytes(b"x" * MIB)
    assert scan(filler, reader, cwd=small) == (kib * KIB, kib * KIB)


def test_a_reader_stops_at_a_refused_write_that_others_overtook(small):
    with open(small / "file", "wb") as file:
        file.write(bytes(MIB))
        file.seek(64 * KIB, os.SEEK_CUR)
        file.write(bytes(MIB))
    queue = "--ioengine=libaio --iodepth=8 --iodepth_batch_submit=8"
    written, read = scan(queue, "", cwd=small)
    assert written > read == MIB


@pytest.mark.parametrize("data", [[], ["--verify_pattern=0xaa555aa5"]])
@pytest.mark.parametrize("harm", ["none", "damaged", "zeroed", "punched", "cut"])
def test_a_later_reader_finds_harm_to_the_last_block(harm, data, small, tmp_path):
    """The job between the two goes on until its own file is taken away."""
    (small / "other").write_bytes(b"x" * MIB)
    gate, last = tmp_path / "gate", MIB - 4 * KIB
    gate.write_bytes(b"x" * 64 * KIB)
    line = ["--output-format=json", "--status-interval=100ms", "--bs=64k"]
    own = [*SCAN, *data]
    between = ["--name=gate", "--stonewall", f"--filename={gate}", *ENDLESS.split()]
    process = begin(*line, *FILL, *own, *between, *CHECK, *own, cwd=small)
    reports = reports_in(process.stdout)
    next(jobs for jobs in reports if jobs[1]["read"]["total_ios"])
    with open(small / "file", "r+b") as file:
        file.seek(last)
        file.write({"damaged": b"harm", "zeroed": bytes(4 * KIB)}.get(harm, b""))
    if harm == "punched":
        tool("fallocate", "--punch-hole", f"--offset={last}", "--length=4096", small / "file")
    if harm == "cut":
        os.truncate(small / "file", MIB - 64 * KIB)
    os.truncate(gate, 0)
    *_, (_, _, reader) = reports
    finish(process, status=4 if harm in ("none", "cut") else 1)
    assert reader["error"] == {"none": 0, "cut": errno.EIO}.get(harm, errno.EILSEQ)
    assert reader["read"]["total_ios"] == (15 if harm == "cut" else 16)


def test_a_reader_that_starts_past_what_was_filled_fails(small):
    (small / "other").write_bytes(b"x" * MIB)
    ended = ours(*SCAN, *FILL, *CHECK, "--offset=1m", cwd=small, status=4)
    assert "only 1 MiB of file was written" in ended.stderr


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--name=k", "no size until fill_device has ended"),
        ("--name=k --stonewall --rw=rw", "no size until fill_device has ended"),
        ("--rw=randwrite --name=k --stonewall", "may leave holes"),
        ("--rw=write:4k --name=k --stonewall", "may leave holes"),
        ("--offset=64k --name=k --stonewall", "may leave holes"),
        ("--continue_on_error=write --name=k --stonewall", "may leave holes"),
        ("--name=t --stonewall --rw=trim --size=4k --name=k --stonewall", "may leave holes"),
        ("--name=beside --size=4k --name=k --wait_for=j", "use stonewall"),
        ("--name=k --stonewall --offset=1g", "can have at most 2 MiB"),
        ("--name=k --stonewall --offset=50%", "--section"),
        ("--name=k --stonewall --size=50%", "--section"),
        ("--name=k --stonewall --rw=read:4k", "--section"),
    ],
)
def test_the_room_of_fill_device_is_no_size_for_another_job(words, cause, small):
    assert cause in ours(*FILLER, *words.split(), cwd=small, status=2).stderr
    assert os.listdir(small) == []


def test_a_dry_run_shows_trims_at_the_depth_that_they_get(tmp_path):
    (tmp_path / "file").write_bytes(bytes(MIB))
    line = "--name=j --filename=file --rw=trim --ioengine=libaio --iodepth=4".split()
    command = ours("--rawio-dry-run", *line, cwd=tmp_path).stdout.splitlines()[1].split()
    assert command[command.index("-q") + 1] == "1"
    finish(start("--dry-run", *command[1:], cwd=tmp_path))


def test_a_dry_run_shows_buffered_aio_at_the_depth_that_it_gets(tmp_path):
    (tmp_path / "file").write_bytes(bytes(MIB))
    line = "--name=j --filename=file --ioengine=libaio --iodepth=4".split()
    _, command, unlike, *_ = ours("--rawio-dry-run", *line, cwd=tmp_path).stdout.splitlines()
    assert " -q 1 " in command and "a queue in front of AIO" in unlike
    finish(start("--dry-run", *command.split()[1:], cwd=tmp_path))


def test_a_check_that_exitall_stops_before_its_start_is_no_failure(tmp_path):
    (tmp_path / "file").write_bytes(b"x" * MIB)
    line = "--exitall --filename=file --name=a --size=4k --name=b --verify=md5 --startdelay=100"
    ended = ours("--output-format=json", *line.split(), cwd=tmp_path)
    assert [(job["error"], job["read"]["total_ios"]) for job in jobs_of(ended)] == [(0, 1), (0, 0)]
    assert "Nothing of file was verified" in ended.stderr


@pytest.mark.parametrize(
    "words", ["--rw=rw", "--rw=rw --rwmixread=90", "--rw=randrw", "--rw=randwrite --norandommap"]
)
def test_fill_device_goes_on_where_one_pass_leaves_holes(words, small):
    (small / "other").write_bytes(b"x" * (MIB // 4))
    assert one_job("--fill_fs=1", *words.split(), cwd=small)["error"] == 0
    assert os.statvfs(small).f_bavail == 0


def test_a_full_disk_is_not_said_to_have_bad_sectors(small, tmp_path):
    line = "--rw=randwrite --size=4m --fallocate=none --ignore_error=,ENOSPC".split()
    one_job(*line, f"--rawio-output={tmp_path}/own.json", cwd=small)
    (row,) = json.loads((tmp_path / "own.json").read_text())["results"]
    (said,) = [each["message"] for each in row["warnings"] if each["code"] == "io-errors"]
    assert "No space left" in said and "accept" not in said
