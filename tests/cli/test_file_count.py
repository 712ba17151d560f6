"""--file-count spreads a load over scratch files, and leaves none."""

import os

import pytest
from fs_support import calls_in, tracer
from support import KIB, finish, one_result, rawio, start, wait_until


@pytest.fixture
def place(tmp_path):
    (tmp_path / "place").mkdir()
    return tmp_path / "place"


@pytest.mark.parametrize("test", ["-SR", "-RR"])
def test_a_pass_reads_each_block_of_each_filled_file_once(test, place, tmp_path):
    line = [test, "--file-count", 5, "-s", "100k", "-c", "4k", "-p", 3, "--passes", 1]
    row = one_result(*line, place, prefix=tracer(tmp_path / "log", "pread64", "-s", "0"))
    reads = [call.text.partition("<")[2] for call in calls_in(tmp_path / "log")]
    reads = [text for text in reads if text.startswith(str(place))]
    assert len({(text.partition(">")[0], text.split(", ")[-1]) for text in reads}) == len(reads)
    assert len(reads) == row["ios"] == 25 and len({text.partition(">")[0] for text in reads}) == 5
    assert (row["job"]["file_count"], row["job"]["size"]) == (5, 100 * KIB)
    assert os.listdir(place) == []


def test_the_files_are_filled_and_go_even_after_a_kill(place):
    line = ["-RR", "--file-count", 60, "-s", "240k", "-c", "4k", "--rate", 100, "-t", 60]
    run = start(*line, place, prefix=["prlimit", "--nofile=48:48"])
    try:
        wait_until(lambda: sum(any(path.read_bytes()) for path in place.glob("*/*")) == 59)
    finally:
        run.kill()
        finish(run, status=-9)
    wait_until(lambda: os.listdir(place) == [])


@pytest.mark.parametrize(
    "line, said",
    [
        ("-RR -s 1m /dev/zero", "needs a directory"),
        ("-RR -s 8k .", "less than 4 KiB for each"),
        ("-RR -s 1m --file-per-worker .", "no --file-per-worker"),
    ],
)
def test_what_cannot_be_spread_is_refused(line, said, place):
    assert said in rawio("--file-count", 4, *line.split(), cwd=place, status=2).stderr
    assert os.listdir(place) == []
