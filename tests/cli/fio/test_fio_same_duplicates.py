"""Under the dedupe options the storage gets as many duplicates as from fio."""

import zlib

import pytest
from fio_support import ours, theirs
from support import one_result

JOB = ("--size=8m", "--rw=write")
SET = "--dedupe_percentage=50 --dedupe_mode=working_set"


def written(program, place, words):
    place.mkdir()
    program(*JOB, *words.split(), "--name=a", "--name=b", cwd=place)
    return [(place / name).read_bytes() for name in ("a.0.0", "b.0.0")]


def duplicate_pct(data):
    blocks = {data[at : at + 4096] for at in range(0, len(data), 4096)}  # noqa: E203
    return 100 - 100 * len(blocks) * 4096 / len(data)


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "--dedupe_percentage=30 --rw=randwrite --ioengine=libaio --iodepth=4",
        "--dedupe_percentage=70 --bs=16k --zero_buffers",
        "--dedupe_percentage=100",
        "--dedupe_percentage=50 --verify=crc32c --verify_state_save=0",
        SET,
        f"{SET} --dedupe_working_set_percentage=50 --dedupe_global=1"
        " --buffer_compress_percentage=50",
    ],
)
def test_the_same_share_in_each_file_and_in_all(memory_path, words):
    shares = []
    for program in theirs, ours:
        a, b = written(program, memory_path / program.__name__, words)
        shares.append([duplicate_pct(data) for data in (a, b, a + b)])
    assert shares[1] == pytest.approx(shares[0], abs=4)


def test_duplicates_compress_as_asked(memory_path):
    data, _ = written(ours, memory_path / "p", f"{SET} --size=1m --buffer_compress_percentage=66")
    assert data.count(bytes(512)) * 512 / len(data) == pytest.approx(0.66, abs=0.03)
    assert len(zlib.compress(data[:4096])) > 1024


def test_duplicates_are_rawios_own_to_the_guard_and_no_fault_to_a_check(memory_path):
    line = ("--name=j", "--filename=file", "--size=1m", "--rw=randwrite", "--bsrange=512-16k")
    for _ in range(2):
        ours(*line, "--dedupe_percentage=60", "--norandommap", cwd=memory_path)
    ours(*line, "--dedupe_percentage=60", "--rw=write", cwd=memory_path)
    check = ("-SR", "--verify", "--cached", "--passes", 1, memory_path / "file")
    assert one_result(*check)["faults"] == []


@pytest.mark.parametrize(
    "words, said",
    [
        (f"{SET} --dedupe_working_set_percentage=51", "more than 100"),
        ("--dedupe_percentage=5 --name=k --verify=md5 --dedupe_percentage=0", "no duplicates"),
    ],
)
def test_what_cannot_have_its_duplicates_is_refused(tmp_path, words, said):
    done = ours(*JOB, "--filename=file", "--name=j", *words.split(), cwd=tmp_path, status=2)
    assert said in done.stderr
