"""A job that writes with verify reads it back as fio does, and counts that among its reads."""

import errno
import json

import pytest
from fio_support import begin, one_job, ours, report, reports_in, theirs
from support import KIB, MIB, finish

JOB = ("--size=128k", "--verify=crc32c", "--verify_state_save=0")


def counts(job):
    return {op: (job[op]["total_ios"], job[op]["io_bytes"]) for op in ("read", "write")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "--rw=write --experimental_verify=1",
        "--rw=write --bs=16k --loops=3 --rate_iops=2000",
        "--rw=randwrite --ioengine=libaio --iodepth=4 --direct=1 --end_fsync=1",
        "--rw=randwrite --nrfiles=4",
        "--rw=write --do_verify=0",
        "--rw=write:12k",
    ],
)
def test_the_same_reads_are_counted(tmp_path, words):
    jobs = []
    for program in theirs, ours:
        (place := tmp_path / program.__name__).mkdir()
        jobs.append(one_job(*JOB, *words.split(), program=program, cwd=place))
    assert counts(jobs[1]) == counts(jobs[0])
    assert jobs[1]["read"]["clat_ns"]["N"] == jobs[1]["read"]["total_ios"]


@pytest.mark.parametrize("program", [ours, pytest.param(theirs, marks=pytest.mark.slow)])
def test_the_disk_gets_each_loops_writes_and_then_their_reads_and_no_more(simdisk, program):
    disk = simdisk(MIB)
    line = (f"--filename={disk.path}", "--direct=1", "--rw=write", "--bs=32k", "--loops=2")
    one_job(*JOB, *line, program=program)
    sent = [(io.op, io.offset, io.length) for io in disk.trace("RW")]
    sent = sent[sent.index(("W", 0, 32 * KIB)) :]  # noqa: E203
    assert sent == [(op, at * 32 * KIB, 32 * KIB) for op in "WRWR" for at in range(4)]


@pytest.mark.parametrize("program", [ours, pytest.param(theirs, marks=pytest.mark.slow)])
def test_with_no_random_map_each_written_block_is_read_once_and_in_order(simdisk, program):
    disk = simdisk(MIB)
    line = (f"--filename={disk.path}", "--direct=1", "--rw=randwrite", "--norandommap")
    job = one_job(*JOB, *line, program=program)
    sent = [(io.op, io.offset) for io in disk.trace("RW")]
    written = sorted({at for op, at in sent if op == "W"})
    assert job["read"]["total_ios"] == len(written) < 32
    assert sent[[op for op, _ in sent].index("W") + 32 :] == [  # noqa: E203
        ("R", at) for at in written
    ]


def test_each_job_has_its_own_though_a_later_one_overwrites_it(tmp_path):
    line = ("--filename=file", "--rw=write", *JOB, "--name=a", "--name=b", "--stonewall")
    assert [job["read"]["io_kbytes"] for job in report(*line, cwd=tmp_path)["jobs"]] == [128] * 2


def test_the_writing_and_the_reading_share_the_jobs_time(simdisk):
    disk = simdisk(MIB, latency=0.005)
    job = one_job(*JOB, f"--filename={disk.path}", "--direct=1", "--rw=write", "--bs=16k")
    for figures in job["read"], job["write"]:
        assert figures["runtime"] >= figures["lat_ns"]["mean"] * 8 / 1e6 >= 40
    assert job["read"]["runtime"] + job["write"]["runtime"] == pytest.approx(
        job["job_runtime"], abs=2
    )


@pytest.mark.parametrize("program", [ours, pytest.param(theirs, marks=pytest.mark.slow)])
def test_a_timed_job_reads_back_after_each_pass_only_if_it_queues(memory_path, program):
    line = (*JOB, "--size=8k", "--rw=write", "--time_based", "--runtime=100ms")
    job = one_job(*line, "--ioengine=libaio", program=program, cwd=memory_path)
    assert 0 <= job["write"]["total_ios"] - job["read"]["total_ios"] <= 2
    assert one_job(*line, program=program, cwd=memory_path)["read"]["total_ios"] == 0


@pytest.mark.parametrize("direct", [0, 1])
def test_a_lost_write_is_found(simdisk, direct):
    disk = simdisk(MIB)
    disk.lose_writes(64 * KIB)
    job = one_job(*JOB, f"--filename={disk.path}", f"--direct={direct}", "--rw=write", status=1)
    assert job["error"] == errno.EILSEQ


def test_a_paced_and_timed_job_keeps_to_its_rate_over_its_passes(memory_path):
    line = ("--size=8k", "--rw=write", "--time_based", "--runtime=200ms", "--rate_iops=100")
    job = one_job(*JOB, *line, "--ioengine=libaio", cwd=memory_path)
    assert job["read"]["total_ios"] <= job["write"]["total_ios"] <= 21


def test_a_write_that_spoils_an_earlier_pass_is_found(simdisk):
    """Each loop writes a half, and reads it back. The second lands on the first."""
    disk = simdisk(MIB)
    line = (*JOB, f"--filename={disk.path}", "--direct=1", "--rw=write", "--bs=64k", "--loops=2")
    disk.counterfeit("wrap", 64 * KIB)
    job = one_job(*line, "--io_size=64k", status=1)
    assert job["error"] == errno.EILSEQ


def test_rawios_own_report_gives_each_direction_its_own_time(tmp_path):
    job = one_job(*JOB, "--rw=write", "--rawio-output=own.json", cwd=tmp_path)
    (row,) = json.loads((tmp_path / "own.json").read_text())["results"]
    for op in "read", "write":
        assert row[op]["iops"] == pytest.approx(job[op]["iops"], rel=1e-3)
    seconds = sum(row[op]["ios"] / row[op]["iops"] for op in ("read", "write"))
    assert seconds == pytest.approx(row["seconds"], rel=1e-2)


def test_a_status_gives_each_direction_its_own_time(simdisk):
    disk = simdisk(MIB, latency=0.01)
    line = (*JOB, f"--filename={disk.path}", "--direct=1", "--rw=write", "--status-interval=50ms")
    disk.hang(64 * KIB, ops="R")
    process = begin("--rawio-overwrite", "--name=j", *line, "--output-format=json")
    reading = []
    for (job,) in reports_in(process.stdout):
        if 0 < job["read"]["total_ios"] < 32:
            reading.append(job)
            disk.release()
    finish(process)
    assert reading
    for job in reading:
        assert job["read"]["runtime"] + job["write"]["runtime"] == pytest.approx(
            job["job_runtime"], abs=2
        )
