"""Patterns, verify_only, verify_backlog and ignore_error: the bytes and the verdicts are fio's."""

import errno

import pytest
from fio_support import one_job, ours, theirs
from guarding import poke
from support import KIB, MIB, blank_file, digest, rawio

BOTH = [ours, pytest.param(theirs, marks=pytest.mark.slow)]
SIZE = 96 * KIB


def job_on(path, words, **options):
    own = (f"--filename={path}", f"--size={SIZE}", "--verify_state_save=0")
    return one_job(*own, *words.split(), **options)


def refusal(path, words, status=2):
    done = ours("--name=j", f"--filename={path}", f"--size={SIZE}", *words.split(), status=status)
    return " ".join(done.stderr.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "--rw=write --buffer_pattern=0xdeadbeef --zero_buffers",
        "--rw=randwrite --buffer_pattern=0xabcde --ioengine=libaio --iodepth=4",
        '--rw=write --bs=3k --buffer_pattern="text"-12"x"0x01',
        '--rw=write --buffer_pattern="ab"-120xdeadface"c"100x0f"d"00x01',
        "--rw=write --verify=pattern --verify_pattern=70000 --buffer_pattern=0x11",
        "--rw=randwrite --offset=8k --verify=pattern --verify_pattern=0xff%o",
        "--rw=write --verify=pattern --verify_pattern=%o --do_verify=0",
    ],
)
def test_the_same_bytes_as_fio(memory_path, words):
    for program in theirs, ours:
        job_on(memory_path / program.__name__, words, program=program)
    assert (memory_path / "ours").read_bytes() == (memory_path / "theirs").read_bytes()


@pytest.mark.parametrize("program", BOTH)
def test_a_pattern_comes_from_a_file_byte_for_byte(memory_path, program):
    pattern = b"\xef\xbb\xbf\0\xff\r\n"
    (memory_path / "bytes").write_bytes(pattern)
    job_on("file", "--rw=write --buffer_pattern='bytes'0x01", program=program, cwd=memory_path)
    assert (memory_path / "file").read_bytes() == (pattern + b"\x01") * (SIZE // 8)


@pytest.mark.parametrize("length, said", [(0, "is empty"), (513, "512"), (512, "both name")])
def test_a_patterns_file_must_suit_and_is_never_written(memory_path, length, said):
    path = memory_path / "bytes"
    path.write_bytes(bytes(length))
    assert said in refusal(path, f"--rw=write --rawio-overwrite --buffer_pattern='{path}'")
    assert path.read_bytes() == bytes(length)


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize("pattern", ["0x5a", '"abc"', "0xaa%o"])
def test_a_pattern_is_checked_to_the_bit(memory_path, program, pattern):
    path, check = memory_path / "file", f"--verify=pattern --verify_pattern={pattern}"
    job_on(path, f"--rw=write {check}")
    assert job_on(path, f"--rw=randread {check}", program=program)["error"] == 0
    other = job_on(path, f"--rw=read {check}0x01", program=program, status=1)
    poke(path, SIZE - 9, bytes([path.read_bytes()[-9] ^ 4]))
    damaged = job_on(path, f"--rw=read {check}", program=program, status=1)
    assert other["error"] == damaged["error"] == errno.EILSEQ


def test_a_reader_insists_on_its_own_pattern_whatever_this_run_wrote(memory_path):
    shared = (f"--filename={memory_path / 'file'}", "--size=64k", "--verify=pattern")
    jobs = ("--name=w", "--rw=write", "--verify_pattern=1", "--name=r", "--stonewall")
    ours(*shared, *jobs, "--verify_pattern=1")
    ours(*shared, *jobs, "--verify_pattern=2", status=1)


def test_the_read_back_finds_a_pattern_that_was_not_kept(simdisk):
    disk = simdisk(MIB)
    disk.counterfeit("discard", SIZE // 2)
    job = job_on(disk.path, "--rw=write --direct=1 --verify=meta --verify_pattern=0xaaa", status=1)
    assert job["error"] == errno.EILSEQ


def test_a_pattern_fills_the_compressible_share(memory_path):
    path = memory_path / "file"
    job_on(path, "--rw=write --buffer_pattern=0xdeadbeef --buffer_compress_percentage=66")
    data = path.read_bytes()
    assert 512 * data.count(bytes.fromhex("deadbeef") * 128) / SIZE == pytest.approx(0.66, abs=0.01)
    assert bytes(512) not in data


@pytest.mark.parametrize("more", ["--unlink=1", f"--size={2 * SIZE}"])
def test_the_same_pattern_may_also_lengthen_or_remove_its_file(memory_path, more):
    path = memory_path / "file"
    job_on(path, "--rw=write --buffer_pattern=0xc0ffee")
    assert "holds data" in refusal(path, f"--rw=write --buffer_pattern=0xc0ffef {more}", status=3)
    assert path.stat().st_size == SIZE
    job_on(path, f"--rw=write --buffer_pattern=0xc0ffee {more}")
    assert not path.exists() if "unlink" in more else path.stat().st_size == 2 * SIZE


def test_only_a_run_that_writes_the_same_pattern_may_overwrite_it(memory_path):
    path = memory_path / "file"
    job_on(path, "--rw=write --bs=32k --buffer_pattern=0xc0ffee")
    job_on(path, "--rw=randwrite --buffer_pattern=0xc0ffee")
    before = digest(path)
    rawio("-SW", "-c", "4k", "-n", 1, path, status=3)
    assert "holds data" in refusal(path, "--rw=write --buffer_pattern=0xc0ffef", status=3)
    assert digest(path) == before
    poke(path, 5000, b"x")
    assert "holds data" in refusal(path, "--rw=write --buffer_pattern=0xc0ffee", status=3)


@pytest.mark.parametrize("program", BOTH)
@pytest.mark.parametrize(
    "shape", ["--rw=write", "--rw=randwrite --io_size=32k", "--rw=randrw", "--rw=rw --bs=4k,8k"]
)
def test_verify_only_checks_what_the_job_wrote_and_writes_nothing(memory_path, program, shape):
    path, words = blank_file(memory_path / "file", SIZE), f"{shape} --verify=crc32c"
    written = job_on(path, f"{words} --do_verify=0", program=program)["write"]["io_bytes"]
    before = digest(path)
    checked = job_on(path, f"{words} --verify_only", program=program)
    assert checked["error"] == 0 and digest(path) == before
    assert program is theirs or checked["read"]["io_bytes"] == written
    at = len(path.read_bytes().rstrip(b"\0")) - 100
    poke(path, at, bytes([path.read_bytes()[at] ^ 1]))
    assert job_on(path, f"{words} --verify_only", program=program, status=1)["error"] != 0


@pytest.mark.slow
def test_a_backlog_is_read_when_fio_reads_it(simdisk):
    words = "--rw=write --direct=1 --verify=crc32c --verify_backlog=5"
    seen = []
    for program, more in (theirs, ""), (ours, " --rawio-overwrite"):
        disk = simdisk(MIB)
        job = job_on(disk.path, words + more, program=program)
        sent = [(io.op, io.offset, io.length) for io in disk.trace("RW")]
        first = sent.index(("W", 0, 4 * KIB))
        seen.append((sent[first:][:48], job["read"]["io_bytes"], job["write"]["io_bytes"]))
    assert seen[1] == seen[0]


@pytest.mark.parametrize(
    "more",
    [
        "--rw=randwrite --ioengine=libaio --iodepth=8 --norandommap",
        "--rw=write --rate_iops=2000 --time_based --runtime=50ms",
        "--rw=trimwrite --loops=2",
    ],
)
def test_every_write_of_a_backlog_is_read_and_counted(memory_path, more):
    job = job_on(memory_path / "file", f"--verify=md5 --verify_backlog=7 {more}")
    assert job["read"]["io_bytes"] == job["write"]["io_bytes"] >= 4 * KIB


@pytest.mark.parametrize("program", BOTH)
def test_only_the_errors_that_are_named_are_passed_over(simdisk, program):
    disk = simdisk(MIB)
    disk.fail(8 * KIB, 8 * KIB, ops="W")
    words = "--rw=write --direct=1 --ignore_error="
    job = job_on(disk.path, words + "ENXIO,EPERM:5", program=program)
    assert (job["error"], job["first_error"], job["total_err"]) == (errno.EIO, errno.EIO, 2)
    job_on(disk.path, words + "EIO,ENOSPC --continue_on_error=all", program=program, status=(1, 4))


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--rw=write --verify_only", "would check nothing"),
        ("--rw=trim --verify_only --verify=md5", "nothing to verify"),
        ("--rw=write --verify=pattern", "needs verify_pattern"),
        ("--rw=write --bsrange=4k-8k --verify_pattern=%o", "where the pattern starts"),
        ("--rw=write --buffer_pattern=text", "in quotes"),
        ("--rw=write --buffer_pattern=0x" + "ab" * 513, "at most 512 bytes"),
        ("--ignore_error=EWHAT", "no error's name"),
        ("--ignore_error=1,2,3,4", "three lists"),
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_be_checked_is_refused(memory_path, words, cause):
    assert cause in refusal(memory_path / "file", words)
    assert not (memory_path / "file").exists()


def test_several_files_take_patterns_backlogs_and_trims(memory_path):
    def job(words, **options):
        files = (f"--directory={memory_path}", "--nrfiles=3", f"--size={SIZE}")
        return one_job(*files, *words.split(), **options)

    mix = "--rw=randrw --verify=pattern --verify_pattern=0xaa%o"
    written = job(f"{mix} --verify_backlog=2")["write"]["io_bytes"]
    assert job(f"{mix} --verify_only")["read"]["io_bytes"] == written
    job(f"{mix}0x01 --verify_only", status=1)
    assert job("--rw=randtrim --rawio-overwrite")["trim"]["io_bytes"] == SIZE
    assert [path.read_bytes() for path in memory_path.iterdir()] == [bytes(SIZE // 3)] * 3
