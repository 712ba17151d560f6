"""A write with verify, damage, and a read with verify: fio and `rawio fio` must end alike."""

import json
import os

import pytest
from fio_support import one_job, ours, theirs
from support import FIXTURES, KIB, MIB, rawio_json

AT, SIZE = 300 * KIB, MIB
EILSEQ = 84
JOB = ("--verify=crc32c", "--do_verify=0", "--verify_state_save=0", f"--size={SIZE}")
BOTH = [ours, pytest.param(theirs, marks=pytest.mark.slow)]


def poke(path, data, at=AT):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)


DAMAGE = {
    "zeroed": lambda path: poke(path, bytes(4 * KIB)),
    "one-bit": lambda path: poke(path, bytes([path.read_bytes()[AT + 99] ^ 1]), AT + 99),
    "text": lambda path: poke(path, b"a user's" * 512),
    "moved": lambda path: poke(path, path.read_bytes()[: 4 * KIB]),
    "truncated": lambda path: os.truncate(path, AT),
    "emptied": lambda path: os.truncate(path, 0),
    "deleted": os.unlink,
}


def error_of(program, path, *more, status=0):
    return one_job(f"--filename={path}", *JOB, *more, program=program, status=status)["error"]


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_read_fails_on_any_damage_and_again_the_next_time(tmp_path, program, damage):
    path = tmp_path / "file"
    assert error_of(program, path, "--rw=write") == error_of(program, path, "--rw=read") == 0
    DAMAGE[damage](path)
    assert error_of(program, path, "--rw=read", status=1) == EILSEQ
    assert error_of(program, path, "--rw=randread", "--do_verify=1", status=1) == EILSEQ
    assert error_of(program, path, "--rw=read", "--verify=null") == 0


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize(
    "shape",
    [
        "--zero_buffers",
        "--buffer_compress_percentage=60",
        "--bs=12k",
        "--bsrange=4k-32k",
        "--io_size=256k",
        "--norandommap",
        "--random_distribution=zipf:1.2",
        "--bssplit=4k/70:16k/30 --number_ios=40",
        "--offset=64k --do_verify=1",
    ],
)
@pytest.mark.parametrize("order", ["", "rand"])
def test_a_read_finds_what_the_same_job_wrote(tmp_path, program, shape, order):
    for direction in "write", "read":
        assert error_of(program, tmp_path / "f", f"--rw={order}{direction}", *shape.split()) == 0


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize("data", ["--zero_buffers", "--buffer_compress_percentage=100"])
@pytest.mark.parametrize("filled", [False, True], ids=["blank", "filled"])
def test_a_disk_that_drops_every_write_fails(simdisk, program, data, filled):
    disk = simdisk(SIZE)
    if filled:
        one_job(f"--filename={disk.path}", "--rw=write", "--direct=1", program=program)
    disk.lose_writes(0, SIZE)
    line = (program, disk.path, "--direct=1", data)
    assert error_of(*line, "--rw=write", "--do_verify=1", status=1) == EILSEQ
    assert error_of(*line, "--rw=write") == 0
    assert error_of(*line, "--rw=read", status=1) == EILSEQ


def test_only_what_a_short_file_lacks_is_blamed_whatever_else_reads_it(tmp_path):
    path, saved = tmp_path / "file", tmp_path / "saved.json"
    error_of(ours, path, "--rw=write")
    os.truncate(path, AT)
    kept = path.read_bytes()
    jobs = (f"--filename={path}", f"--size={SIZE}", "--name=plain", "--name=j", *JOB)
    ours(f"--rawio-output={saved}", *jobs, status=1)
    (fault,) = json.loads(saved.read_text())["results"][1]["faults"]
    assert (fault["kind"], fault["offset"], fault["length"]) == ("stale", AT, SIZE - AT)
    assert path.read_bytes()[:AT] == kept


@pytest.mark.parametrize("length", [None, 100, 999500, 1000003])
@pytest.mark.parametrize("flag", ["--readonly", "--rw=randread", "--norandommap --rw=randread"])
def test_a_short_file_is_a_fault_and_stays_as_it_is(tmp_path, length, flag):
    path, saved = tmp_path / "file", tmp_path / "saved.json"
    error_of(ours, path, "--rw=write")
    path.unlink() if length is None else os.truncate(path, length)
    assert error_of(ours, path, *flag.split(), f"--rawio-output={saved}", status=1) == EILSEQ
    assert (path.stat().st_size if path.exists() else None) == length
    (row,) = json.loads(saved.read_text())["results"]
    there = length or 0
    assert [(f["offset"], f["length"]) for f in row["faults"]] == [(there, SIZE - there)]
    assert row.get("ios", 0) == (0 if "norandommap" in flag else there // (4 * KIB))


@pytest.mark.parametrize("damage", ["deleted", "emptied"])
def test_no_earlier_pass_stays_in_the_outputs_when_the_file_has_gone(tmp_path, damage):
    path, text, saved = tmp_path / "file", tmp_path / "out.txt", tmp_path / "saved.json"
    error_of(ours, path, "--rw=write")
    line = (f"--output={text}", f"--rawio-output={saved}", "--name=j", f"--filename={path}")
    ours(*line, "--verify=crc32c")
    assert "err= 0" in text.read_text()
    DAMAGE[damage](path)
    ours(*line, "--verify=crc32c", status=2)
    assert "err= 0" not in text.read_text() and not json.loads(saved.read_text())["complete"]


def test_what_fio_itself_wrote_is_neither_passed_nor_called_corrupt(tmp_path):
    path = tmp_path / "file"
    error_of(theirs, path, "--rw=write")
    done = ours("--name=j", f"--filename={path}", *JOB, "--rw=read", status=4)
    assert "fio itself wrote" in done.stderr and "err= 5" in done.stdout


def test_zeros_that_are_to_be_verified_are_rawios_own_to_the_guard(tmp_path):
    error_of(ours, tmp_path / "file", "--rw=write", "--zero_buffers")
    assert rawio_json("info", tmp_path / "file")["targets"][0]["contents"] == "rawio data"


def test_what_release_1_1_wrote_for_a_later_check_still_passes(tmp_path):
    path = tmp_path / "file"
    path.write_bytes((FIXTURES / "fio-verify-v1.img").read_bytes())
    assert error_of(ours, path, "--rw=read", "--size=8k") == 0


@pytest.mark.slow
def test_sound_data_passes_with_another_block_size_where_only_fios_headers_mind(tmp_path):
    for program, status in (theirs, 1), (ours, 0):
        path = tmp_path / program.__name__
        error_of(program, path, "--rw=write", "--bs=512")
        assert error_of(program, path, "--rw=read", "--bs=1m", status=status) == status * EILSEQ
        assert error_of(program, path, "--rw=read", "--bs=512") == 0
    DAMAGE["one-bit"](path)
    assert error_of(ours, path, "--rw=read", "--bs=1m", status=1) == EILSEQ
