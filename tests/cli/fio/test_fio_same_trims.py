"""fio and `rawio fio` must send a device the same trims, and report them alike."""

import json

import pytest
from fio_support import one_job, ours, report, theirs
from support import KIB, MIB

pytestmark = pytest.mark.slow


def blocks_written(sent):
    return {at for op, start, size in sent if op == "W" for at in range(start, start + size, 4096)}


def work_of(program, simdisk, words):
    disk = simdisk(size=MIB)
    job = one_job(f"--filename={disk.path}", "--direct=1", *words, program=program)
    disk.flush()  # fio leaves that to the device's last close, which need not be its own
    sent = [(io.op, io.offset, io.length) for io in disk.trace("WD")]
    return sent, {
        op: (job[op]["total_ios"], job[op]["io_bytes"]) for op in ("read", "write", "trim")
    }


@pytest.mark.parametrize(
    "words",
    [
        "--rw=trim --bs=4k,4k,64k --offset=128k --size=512k",
        "--rw=trim --bs=32k --number_ios=5 --ioengine=libaio --iodepth=4",
        "--rw=randtrim --bs=32k",
        "--rw=trimwrite --bs=64k --loops=2",
        "--rw=trimwrite --bs=64k --number_ios=6",
        "--rw=trimwrite --bs=64k --io_size=256k",
        "--rw=randtrimwrite --bs=32k",
    ],
)
def test_the_same_trims(simdisk, words):
    (their, their_sums), (our, our_sums) = (
        work_of(run, simdisk, words.split()) for run in (theirs, ours)
    )
    assert our_sums == their_sums and our_sums["trim"][1] >= 128 * KIB
    if "trimwrite" in words:
        assert [("W", *io[1:]) for io in our[::2]] == our[1::2]
        # fio 3.33 ignores direct=1 here, so the page cache joins its writes.
        assert blocks_written(our) == blocks_written(their)
        our, their = ([io for io in sent if io[0] == "D"] for sent in (our, their))
    if "rand" in words:
        assert sorted(our) == sorted(their) and our != sorted(our, key=lambda io: io[1])
    else:
        assert our == their


def test_the_text_has_the_same_lines(loop):
    words = ("--name=j", "--rw=trim", "--bs=4k,8k,64k", f"--filename={loop(MIB).path}")
    for program in theirs, ours:
        text = program(*words).stdout
        for part in "(T) 64.0KiB-64.0KiB", "  trim: IOPS=", "total=0,0,16,0", "   TRIM: bw=":
            assert part in text


@pytest.mark.parametrize("engine", ["libaio", "io_uring", "posixaio"])
def test_trims_go_one_at_a_time_whatever_the_depth_and_the_result_says_so(simdisk, engine):
    disk = simdisk(MIB)
    line = [f"--filename={disk.path}", "--direct=1", "--rw=randtrim", "--bs=64k", "--iodepth=8"]
    for program in theirs, ours:
        disk.clear_trace()
        done = report("--name=j", *line, f"--ioengine={engine}", program=program)
        assert [io.depth for io in disk.trace("D")] == [1] * 16
        assert done["jobs"][0]["iodepth_level"]["1"] == 100
    assert "one I/O at a time" in json.dumps(done["rawio"])
