"""An I/O error ends only its own job, as under fio. Anything graver ends the run."""

import errno
import json
import os
import signal

import pytest
from fio_support import reports_in
from support import KIB, MIB, RAWIO, children_of, finish, need, rawio_json, start

BOTH = ["link", pytest.param("fio", marks=pytest.mark.slow)]
BAD = "--name=bad --filename={bad}"
GOOD = "--filename={good}"
ENDLESS = GOOD + " --time_based --runtime=100 --rate_iops=1000"
# The job's error, and how many records it read or wrote. The ninth of its 32 is bad.
FAILED, WHOLE, NOT_RUN = (errno.EIO, 8), (0, 32), (0, 0)


class Bench:
    """A disk with a bad sector, a sound one, and a run on them."""

    def __init__(self, simdisk, place):
        self.bad, self.good = simdisk(MIB), simdisk(MIB)
        self.bad.fail(32 * KIB)
        self.place = place
        (place / "fio").symlink_to(RAWIO)

    def start(self, line, program="link"):
        words = line.format(bad=self.bad.path, good=self.good.path).split()
        if program == "link":
            program, words = self.place / "fio", ["--rawio-output=own.json", *words]
            words += ["--rawio-overwrite"] if "write" in line else []
        else:
            need(program)
        shared = ["--output-format=json", "--direct=1", "--size=128k"]
        return start(*shared, *words, program=program, cwd=self.place)

    def own_report(self):
        return json.loads((self.place / "own.json").read_text())


@pytest.fixture
def bench(simdisk, tmp_path):
    return Bench(simdisk, tmp_path)


def outcomes(run, status):
    text = finish(run, status, timeout=60).stdout
    return [
        (job["error"], (job["read"]["io_bytes"] + job["write"]["io_bytes"]) // (4 * KIB))
        for job in json.loads("{" + text.partition("{")[2])["jobs"]
    ]


@pytest.mark.parametrize("program", BOTH)
def test_a_job_that_is_under_way_and_the_later_ones_go_on(bench, program):
    bench.good.hang(64 * KIB)
    line = f"{BAD} --name=beside {GOOD} --exitall_on_error --name=next {GOOD} --wait_for=bad "
    run = bench.start(f"{line} --name=later --stonewall {GOOD}", program)
    bench.good.wait_until(lambda counters: counters.hung >= 2)
    bench.good.heal()
    bench.good.release()
    assert outcomes(run, 1) == [FAILED, WHOLE, WHOLE, WHOLE]
    if program == "link":
        own = bench.own_report()
        assert [row["complete"] for row in own["results"]] == [False, True, True, True]
        (error,) = own["errors"]
        assert not own["complete"] and f"offset 32768 of {bench.bad.path}" in error["message"]


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize(
    "line, status, expected",
    [
        (f"{BAD} --numjobs=3 --offset_increment=128k", 1, [FAILED, WHOLE, WHOLE]),
        (f"{BAD} --numjobs=3 --offset_increment=128k --group_reporting", 1, [(errno.EIO, 72)]),
        (
            f"{BAD} --rw=write {BAD} --stonewall --name=c --stonewall {GOOD}",
            2,
            [FAILED] * 2 + [WHOLE],
        ),
        (f"{BAD} --offset=32k", 1, [(errno.EIO, 0)]),
        (f"{BAD} --continue_on_error=all {BAD} --stonewall", 1, [(errno.EIO, 31), FAILED]),
        (f"--ramp_time=100 {BAD} --name=b --ramp_time=0 --stonewall {GOOD}", 1, [FAILED, WHOLE]),
    ],
    ids=["clones", "one-row", "two-fail", "first-io", "passed-over", "in-the-ramp"],
)
def test_the_status_counts_the_jobs_that_failed(bench, program, line, status, expected):
    assert outcomes(bench.start(line, program), status) == expected


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize(
    "how, later",
    [
        ("--exitall_on_error", WHOLE),
        ("--exitall_on_error --exit_what=all", NOT_RUN),
        ("--exitall_on_error --offset=512k --rw=write --end_fsync=1", WHOLE),
        ("--exitall", WHOLE),
    ],
    ids=["group", "all", "last-flush", "exitall"],
)
def test_a_failure_ends_the_jobs_that_it_is_told_to(bench, program, how, later):
    bench.bad.fail(ops="F")
    bench.bad.hang(16 * KIB)
    bench.bad.hang(528 * KIB, ops="W")
    run = bench.start(f"{BAD} {how} --name=b {ENDLESS} --name=later --stonewall {GOOD}", program)
    bench.bad.wait_until(lambda counters: counters.hung)
    bench.good.wait_until(lambda counters: counters.reads > 32)
    bench.bad.release()
    bad, beside, last = outcomes(run, 1)
    assert (bad[0], beside[0], last) == (errno.EIO, 0, later)


@pytest.mark.slow
@pytest.mark.parametrize(
    "line, expected",
    [
        ("--name=b {good} --wait_for=bad --name=c {good} --wait_for=b", [NOT_RUN] * 2),
        ("--name=b {good} --wait_for=bad --ramp_time=1", [NOT_RUN]),
        ("--exit_what=stonewall --name=b {good} --wait_for=bad", [WHOLE]),
        ("--ramp_time=100 --name=b {endless} --ramp_time=100 --name=c {good}", [NOT_RUN] * 2),
        ("--ramp_time=100 --name=b {good} --new_group", [WHOLE]),
    ],
    ids=["chain", "chain-with-ramp", "chain-spared", "ramp", "ramp-other-group"],
)
def test_it_also_ends_those_of_its_group_that_are_not_yet_measured(bench, line, expected):
    """fio 3.33 may hang when it stops a job that has not started."""
    run = bench.start(f"{BAD} --exitall_on_error " + line.format(good=GOOD, endless=ENDLESS))
    assert outcomes(run, 1) == [FAILED, *expected]


@pytest.mark.parametrize("program", BOTH)
def test_a_job_that_fails_does_not_pass_its_check_and_the_others_are_checked(bench, program):
    line = "--rw=write --verify=md5 --verify_state_save=0 "
    line += f"{BAD} --name=sound {GOOD} --name=lossy --stonewall --offset=512k {GOOD}"
    bench.good.lose_writes(516 * KIB, 4 * KIB)
    bad, sound, lossy = outcomes(bench.start(line, program), 2)
    assert (bad, sound, lossy[0]) == (FAILED, (0, 64), errno.EILSEQ)
    if program == "link":
        row = bench.own_report()["results"][0]
        assert not row["complete"] and row["faults"][0]["offset"] == 32 * KIB


def test_a_status_has_the_error_of_a_job_that_has_failed(bench):
    bench.good.hang(64 * KIB)
    run = bench.start(f"--status-interval=50ms {BAD} --name=beside {GOOD}")
    errors = ([job["error"] for job in jobs] for jobs in reports_in(run.stdout))
    assert next(each for each in errors if any(each)) == [errno.EIO, 0]
    bench.good.heal()
    bench.good.release()
    finish(run, 1)


def test_a_job_that_fails_holds_up_none_that_checks_the_same_blocks(bench):
    line = "--rw=randwrite --verify=md5 --ioengine=libaio --iodepth=8 --loops=4 "
    run = bench.start(f"{line} {BAD} {BAD} --continue_on_error=all")
    assert outcomes(run, 2)[0][0] == errno.EIO
    assert [row["complete"] for row in bench.own_report()["results"]] == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("what, status", [("signal", 128), ("death", 3)])
def test_a_signal_or_a_dead_worker_still_ends_every_job(bench, what, status):
    run = bench.start(f"{BAD} --name=b --stonewall {ENDLESS} --name=c --stonewall {GOOD}")
    bench.good.wait_until(lambda counters: counters.reads > 64)
    if what == "signal":
        run.send_signal(signal.SIGTERM)
    else:
        (worker,) = children_of(run.pid)
        os.kill(worker, signal.SIGKILL)
    code = errno.EINTR if what == "signal" else errno.EIO
    bad, stopped, last = outcomes(run, status)
    assert (bad, stopped[0], last) == (FAILED, code, (code, 0))


def test_under_a_native_command_an_error_ends_every_load(bench):
    jobs = bench.place / "two.fio"
    sections = f"[a]\nfilename={bench.bad.path}\n[b]\nfilename={bench.good.path}\n"
    jobs.write_text(f"[global]\ndirect=1\ntime_based\nruntime=100\n{sections}")
    document = rawio_json("--jobs", jobs, status=4, timeout=60)
    assert [row["complete"] for row in document["results"]] == [False, False]
