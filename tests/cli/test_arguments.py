"""The command line: each mistake gets one clear message and changes nothing."""

import json
import os

import pytest
from support import MIB, digest, one_result, rawio, rawio_json

ZERO = ["-s", "1m", "-n", 8, "/dev/zero"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-c", "4x"], "-c: '4x' is not a size"),
        (["-s", "99999999999999999999"], "too large"),
        (["-s", "20e"], "too large"),
        (["-s", "0"], "too small"),
        (["-s", "150%"], "not a share"),
        (["-p", 0], "-p: 0 is too small; the least is 1"),
        (["-p", 1025], "the most is 1024"),
        (["-q", 4097], "the most is 4096"),
        (["-p", "-1"], "not a whole number"),
        (["-c", "65m"], "the most is 64 MiB"),
        (["-c", "32k-4k"], "MIN is larger than MAX"),
        (["-c", "4k,8k"], "for rawio sweep"),
        (["-c", 1000], "multiple of 512"),
        (["--align", 100], "multiple of 512"),
        (["-t", "5x"], "not a time"),
        (["-n", 0], "too small"),
        (["--mix", 101], "percentage"),
        (["--engine", "fast"], "auto, sync, uring, aio, nvme"),
        (["--engine", "sync", "-q", 4], "more than one I/O in flight"),
        (["--engine", "nvme"], "/dev/ngXnY"),
        (["--work", 4], "did you mean --workers?"),
        (["-vR"], "unknown option '-vR'"),
        (["--cached=yes"], "takes no value"),
        (["--quick"], "does not apply"),
        (["--read-only"], "--read-only forbids a write test"),
        (["--overwrite="], "empty"),
        (["--overwrite", "--overwrite=A1"], "not both"),
        (["--steady", "--repeat", 3], "leave out --repeat"),
        (["--rate", "0.1", "-t", 1], "no I/O is due"),
        (["--rate", "0.1"], "no I/O is due within 5 s"),
        (["--cpus", "3-1"], "not a list of CPUs"),
        (["--cpus", 1023, "--prefill"], "CPU 1023"),
        (["--poll"], "poll"),
        (["--slice", "4/4"], "from 0 to N - 1"),
        (["--start-at", 10], "for a delay write +TIME"),
        (["-I", "a", "-I", "b"], "-I was given 2 times"),
        (["-s", "64k"], "smaller than a record"),
        (["--stream", "split", "-p", 64], "for each worker"),
        (["-p", 1024, "-q", 4096, "-c", "1m"], "4 TiB of buffers"),
        (["-o", "result.xml"], "extension"),
        (["-o", "missing/result.json"], "missing"),
        (["-c"], "needs a value"),
    ],
)
def test_a_mistake_is_named(loop, tmp_path, arguments, message):
    disk = loop(MIB)
    before = digest(disk.image)
    done = rawio("-SW", disk.path, *arguments, status=2, cwd=tmp_path)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert done.stdout == ""
    assert digest(disk.image) == before and list(tmp_path.iterdir()) == []


def test_small_records_on_a_4kn_disk(loop):
    assert "4096" in rawio("-RR", "-c", 512, loop(MIB, 4096).path, status=2).stderr


def test_a_later_job_is_checked_before_an_earlier_one_writes(loop):
    first = loop(MIB)
    rawio("-SW", "-c", 512, first.path, loop(MIB, 4096).path, status=2)
    assert not any(first.image.read_bytes())


@pytest.mark.parametrize("arguments", [["--prefill", *ZERO], ["."]])
def test_read_only_forbids_every_write(tmp_path, arguments):
    assert "forbids" in rawio("-RR", "--read-only", *arguments, status=2, cwd=tmp_path).stderr


def test_no_target_points_to_info():
    assert "rawio info" in rawio(status=2).stderr


def test_null_has_nothing_to_read():
    assert "/dev/zero" in rawio("-RR", "-s", "1m", "/dev/null", status=2).stderr


@pytest.mark.parametrize(
    "flags, tests",
    [
        ([], "RR SR"),
        (["-a"], "RR SR RW SW"),
        (["-w", "-W", "-r", "-R"], "SW RW SR RR"),
        (["-RW"], "RW"),
        (["--sequential-write", "--mix=70%", "--random-read"], "SW MX RR"),
    ],
)
def test_tests_run_in_the_order_given(flags, tests):
    assert [result["test"] for result in rawio_json(*flags, *ZERO)["results"]] == tests.split()


@pytest.mark.parametrize("name", ["fio", "powercut", "info", "help"])
def test_a_target_named_as_a_command_needs_its_directory(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(MIB))
    job = "-SR", "--cached", "-n", 4
    assert "-SR" in rawio(name, *job, cwd=tmp_path, status=2).stderr
    assert one_result(f"./{name}", *job, cwd=tmp_path)["id"] == name


def test_a_loads_name_and_target_are_helped_beside_and():
    several = rawio("--help", "-v").stdout.split("Several loads")[1].split("\n\n")[0]
    assert all(f"  {option} " in several for option in ("--and", "--name", "--on"))


def test_options_may_follow_targets_until_two_dashes(tmp_path):
    (tmp_path / "-p").symlink_to("/dev/zero")
    job = one_result("/dev/zero", "-RR", "-p2", "--record=8k", "-s", "1.5m", "-n", 9)["job"]
    assert (job["workers"], job["record_max"], job["size"]) == (2, 8192, 1536 * 1024)
    assert " -p " in rawio("-RR", "-s", "1m", "-n", 8, "--", "-p", cwd=tmp_path).stdout


@pytest.mark.parametrize("command", ["", *"compare sweep accept verify fs report info".split()])
def test_help_has_examples_and_fits_the_screen(command):
    text = rawio(*command.split(), "--help").stdout
    assert f"Examples:\n  rawio {command}" in text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("words", ["", "-v", "accept", "sweep -v", "fio", "bonnie", "bonnie++"])
def test_the_help_command_says_what_the_option_does(words):
    done = rawio("help", *words.split())
    assert (done.stdout, done.stderr) == (rawio(*words.split(), "--help").stdout, "")
    assert "usage" in done.stdout.lower()
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.parametrize("command", ["accept", "verify", "powercut"])
def test_help_offers_no_engine_that_the_command_refuses(command):
    (line,) = [line for line in rawio("help", command).stdout.splitlines() if "--engine" in line]
    assert "uring" in line and "null" not in line


def test_one_of_a_thing_is_singular(tmp_path):
    one = "-RR", "-n", 1, "-s", "1m", "/dev/zero"
    small = "fs", "-s", "1m", "-t", "5ms", "--files", "1:10:10", tmp_path
    for words, due in (
        ((*one, "--dry-run"), "1 I/O."),
        ((*one, "-v"), "at most 1 I/O,"),
        ((*small, "--dry-run"), " 1 file of"),
        (small, " 1 file of"),
    ):
        done = rawio(*words)
        text = " ".join((done.stdout + done.stderr).split())
        assert due in text and " 1 I/Os" not in text


@pytest.mark.parametrize(
    "words, said",
    [
        (["frob"], "there is no command 'frob'; rawio help lists them"),
        ([""], "there is no command ''; rawio help lists them"),
        (["acc"], "did you mean accept?"),
        (["accept", "fs"], "one command's name, not 'fs'"),
        (["-RW"], "a target named help is ./help"),
    ],
)
def test_help_on_what_is_no_command_is_an_error(words, said):
    done = rawio("help", *words, status=2)
    assert done.stdout == "" and said in done.stderr


def test_json_is_a_document_after_a_refusal(tmp_path):
    document = rawio_json(tmp_path / "missing", status=3)
    assert document["complete"] is False and "missing" in document["errors"][0]["message"]


def test_a_report_that_cannot_be_printed_is_a_failure_but_is_saved(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = rawio("-RR", *ZERO, "-o", tmp_path / "result.json", stdout=writer, status=4)
    os.close(writer)
    assert "cannot write to standard output" in done.stderr
    assert json.loads((tmp_path / "result.json").read_text())["results"][0]["ios"] == 8
