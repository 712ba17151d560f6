"""Options whose effect in fio is easy to miss. Both programs get each, and must do the same."""

import json
import re
import zlib

import pytest
from fio_support import begin, one_job, ours, report, theirs, traced
from fs_support import calls_in, tracer
from support import KIB, MIB, RAWIO, finish, need, rawio

pytestmark = pytest.mark.slow


def in_each(tmp_path):
    """Each program, fio first, with a directory of its own."""
    for run in theirs, ours:
        (tmp_path / run.__name__).mkdir(exist_ok=True)
        yield run, tmp_path / run.__name__


def ios_of(run, arguments, place, op="W"):
    """Of all the program's processes, and the job's report."""
    need("fio")
    line = ["--name=j", f"--directory={place}", *arguments]
    line += ["--output-format=terse", f"--output={place}.out"]
    works, _ = traced(RAWIO if run is ours else "fio", line, place / "j.0.0", place.parent / "log")
    fields = place.with_suffix(".out").read_text().splitlines()[-1].split(";")
    return [io for work in works for io in work.ios if io.op == op], int(fields[46]) * KIB


@pytest.mark.parametrize(
    "more", ["--rw=write", "--rw=randwrite", "--rw=write --loops=2", "--rw=write --io_size=100k"]
)
@pytest.mark.parametrize("ramp_outlasts_it", [True, False])
def test_ramp_time_is_the_first_part_of_a_job_that_its_size_ends(more, ramp_outlasts_it, tmp_path):
    ramp = ["--ramp_time=20"] if ramp_outlasts_it else ["--ramp_time=100ms", "--rate_iops=100"]
    seen = []
    for run, place in in_each(tmp_path):
        writes, reported = ios_of(run, ["--size=200k", *more.split(), *ramp], place)
        seen.append(sorted(writes))
        written = sum(io.length for io in writes)
        assert reported == written if ramp_outlasts_it else 0 < reported <= written
    # Only rawio's ramp is sure of an I/O: fio's may be over before the first.
    assert ramp_outlasts_it or reported < written
    assert seen[1] == seen[0]


def test_one_job_may_end_in_the_ramp_and_another_go_on(tmp_path):
    line = ["--filename=/dev/zero", "--size=64k", "--name=short", "--ramp_time=30"]
    line += ["--name=long", "--ramp_time=300ms", "--rate_iops=20"]
    for run in theirs, ours:
        short, long = (job["read"]["total_ios"] for job in report(*line, program=run)["jobs"])
        assert short == 16 and 0 < long <= 16
    assert long < 16  # Only rawio's ramp is sure of an I/O.


def test_a_job_file_with_a_ramp_is_stored_as_it_was_asked(tmp_path):
    (tmp_path / "j.fio").write_text("[j]\nsize=64k\nramp_time=100ms\nrate_iops=50\n")
    done = rawio("--jobs", tmp_path / "j.fio", "--format=json", "/dev/zero")
    (result,) = json.loads(done.stdout)["results"]
    assert 0 < result["ios"] < result["job"]["count"] == 16 and "--passes" not in done.stderr


def test_the_section_names_the_files_whatever_name_says(tmp_path):
    jobs = "[global]\nname=all\nsize=8k\nwrite_bw_log\n[a]\n[b]\nname=own\n[c]\nnumjobs=2\n"
    (tmp_path / "jobs.fio").write_text(jobs)
    seen = []
    for run, place in in_each(tmp_path):
        names = [job["jobname"] for job in report("../jobs.fio", program=run, cwd=place)["jobs"]]
        seen.append((names, sorted(path.name for path in place.iterdir())))
    assert seen[1] == seen[0] and seen[0][0] == ["a", "own", "c", "c"]


@pytest.mark.parametrize(
    "option, left",
    [("--zero_buffers", 0), ("--buffer_compress_percentage=50", 0.5), ("--rw=read", 1)],
)
def test_a_file_is_laid_out_with_the_jobs_kind_of_data(option, left, tmp_path):
    for run, place in in_each(tmp_path):
        run("--name=j", "--size=1m", "--refill_buffers", option, cwd=place)
        file = place / "j.0.0"
        assert file.stat().st_blocks * 512 >= MIB
        assert len(zlib.compress(file.read_bytes())) / MIB == pytest.approx(left, abs=0.05)


def test_such_a_layout_passes_another_jobs_verify(tmp_path):
    line = ["--filename=file", "--name=w", "--size=64k", "--rw=rw", "--verify=crc32c"]
    line += ["--name=r", "--size=100001", "--zero_buffers", "--stonewall"]
    for run, place in in_each(tmp_path):
        assert [job["error"] for job in report(*line, program=run, cwd=place)["jobs"]] == [0, 0]


@pytest.mark.parametrize("mode, depth", [("inline", 1), ("offload", 4)])
def test_offload_gives_a_synchronous_engine_its_depth(mode, depth, simdisk):
    disk = simdisk(MIB, latency=0.02)
    line = [f"--filename={disk.path}", "--direct=1", "--rw=randread", "--size=64k", "--iodepth=4"]
    for run in theirs, ours:
        disk.clear_trace()
        disk.hang()
        process = begin("--name=j", *line, f"--io_submit_mode={mode}", program=run)
        disk.wait_until(lambda counters: counters.hung >= depth)
        disk.release()
        done = finish(process)
        reads = disk.trace("R")
        assert (len(reads), max(read.depth for read in reads)) == (16, depth)
    assert ("the depth is 1" in done.stderr) == (depth == 1)


def asks_for_huge_pages(program, arguments, log):
    line = [*["fio"] * (program == RAWIO), "--name=j", "--filename=/dev/zero", "--size=8m"]
    # fio fails where none are set aside, but it has asked by then.
    prefix = ["sh", "-c", '"$@"; true', "sh", *tracer(log, "mmap,madvise,shmget")]
    rawio(*line, *arguments, program=program, prefix=prefix, cwd=log.parent)
    return any(re.search("_HUGE(TLB|PAGE)", call.text) for call in calls_in(log))


@pytest.mark.parametrize(
    "more, huge",
    [
        ("--bs=4m", False),
        ("--bs=1m --ioengine=libaio --iodepth=8 --iomem=mmap", False),
        ("--bs=1m --iomem=mmaphuge", True),
        ("--bs=1m --mem=shmhuge", True),
    ],
)
def test_huge_pages_are_used_only_when_iomem_asks(more, huge, tmp_path):
    need("fio")
    for program in "fio", RAWIO:
        assert asks_for_huge_pages(program, more.split(), tmp_path / "log") == huge


@pytest.mark.parametrize(
    "more",
    [
        "--rw=write --size=460000 --bs=2300",
        "--rw=randwrite --size=460000 --bs=2300",
        "--rw=write --size=46000 --bs=2300 --offset=100",
        "--rw=read --size=46000 --bs=2300",
        "--rw=write --size=100 --bs=10",
    ],
)
def test_a_buffered_range_need_not_be_whole_sectors(more, tmp_path):
    seen = []
    for run, place in in_each(tmp_path):
        run("--name=j", *more.split(), cwd=place)
        run("--name=j", *more.split(), cwd=place)  # its own data needs no consent
        ios, _ = ios_of(run, more.split(), place, "R" if "read" in more else "W")
        data = (place / "j.0.0").read_bytes()
        seen.append((sorted(ios), len(data), any(data[-8:])))
    assert seen[1] == seen[0]


@pytest.mark.parametrize("at", [100, 45_990])
def test_the_guard_reads_the_sectors_that_such_a_range_splits(at, tmp_path):
    data = bytes(at) + b"mine mine!" + bytes(45_990 - at)
    (tmp_path / "j.0.0").write_bytes(data)
    ours("--name=j", "--rw=write", "--bs=100", "--offset=100", cwd=tmp_path, status=3)
    assert (tmp_path / "j.0.0").read_bytes() == data


def test_an_error_that_was_passed_over_is_still_the_jobs_error(simdisk):
    disk = simdisk(MIB)
    disk.unreadable(64 * KIB)
    line = [f"--filename={disk.path}", "--direct=1", "--continue_on_error=read"]
    for run in theirs, ours:
        job = one_job(*line, program=run)
        assert (job["error"], job["first_error"], job["total_err"]) == (5, 5, 1)
        assert "err= 5" in run("--name=j", *line).stdout
        assert run("--minimal", "--name=j", *line).stdout.splitlines()[-1].split(";")[4] == "5"


@pytest.mark.parametrize(
    "more, bad_kib", [([], [0]), ([], [0, 252]), (["--time_based", "--runtime=100ms"], [0])]
)
def test_an_error_in_the_ramp_is_still_the_jobs_error(simdisk, more, bad_kib):
    """The ramp has the first I/O and ends by 120 KiB. No job gets round to the start again."""
    disk = simdisk(256 * KIB)
    for kib in bad_kib:
        disk.unreadable(kib * KIB)
    line = [f"--filename={disk.path}", "--direct=1", "--continue_on_error=read", *more]
    line += ["--ramp_time=300ms", "--rate_iops=100"]
    job = one_job(*line)
    assert (job["error"], job["first_error"], job["total_err"]) == (5, 5, len(bad_kib))
    assert "failed in the warm-up" in " ".join(ours("--name=j", *line).stderr.split())
