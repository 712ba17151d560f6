"""fio and `rawio fio` must put their I/Os in the same places: gaps, runs, skews and sizes."""

import collections
import itertools

import pytest
from fio_support import Io, log_rows, one_job, ours, report, theirs
from support import KIB, MIB

slow = pytest.mark.slow


def ios_of(program, lines, place):
    """Runs the jobs together, and gives each one's I/Os."""
    words = ["--thread", "--ioengine=null", "--log_offset=1", "--per_job_logs=0"]
    for number, line in enumerate(lines):
        name = f"{program.__name__}{number}"
        words += [f"--name={name}", f"--write_iops_log={name}", *(f"--{w}" for w in line.split())]
    program(*words, cwd=place)
    found = []
    for number in range(len(lines)):
        rows = log_rows(place / f"{program.__name__}{number}_iops.log")
        found.append([Io("RWT"[row[2]], row[4], row[3]) for row in rows])
    return found


def pairs(lines, place):
    return zip(lines, ios_of(theirs, lines, place), ios_of(ours, lines, place))


def end(io):
    return io.offset + io.length


def steps(ios):
    """From the end of each I/O to the next in its direction."""
    streams = [[io for io in ios if io.op == op] for op in "RWT"]
    return [b.offset - end(a) for own in streams for a, b in zip(own, own[1:])]


@slow
def test_a_gap_gives_the_same_ios(tmp_path):
    lines = [
        f"rw=read:{gap} size={size} {more}"
        for gap in ("4k", "8k", "2k", "40k", "-2k", "-4k", "-8k", "-12k")
        for size in ("32k", "36k")
        for more in ("", "loops=2")
    ]
    lines += [f"rw=write:-8k size=32k offset={at}k" for at in (8, 24, 28, 32, 64)]
    lines += [
        f"rw={rw}:4k size=32k {more}"
        for rw in ("write", "trim", "trimwrite")
        for more in ("", "offset=8k", "io_size=64k", "filesize=1m", "number_ios=3")
    ]
    lines += [
        "rw=read:512k bs=1m size=128m",
        "rw=trimwrite:2k size=32k",
        "rw=read:4k size=32k offset=8k io_size=64k",
        "rw=read:4k rw_sequencer=identical size=32k",
    ]
    for line, their, our in pairs(lines, tmp_path):
        assert our == their != [], line


@slow
def test_a_gap_follows_any_length_in_each_direction(tmp_path):
    kinds = "rw=rw:8k", "rw=read:8k bsrange=4k-16k", "rw=write:8k bssplit=4k/50:16k/50"
    for line, their, our in pairs([f"{kind} size=64m io_size=4m" for kind in kinds], tmp_path):
        assert set(steps(our)) == set(steps(their)) == {8 * KIB}, line
        assert {(io.op, io.length) for io in our} == {(io.op, io.length) for io in their}
        assert sum(io.length for io in our) == pytest.approx(4 * MIB, rel=0.1)


@slow
def test_offsets_are_those_of_the_last_run_unless_randrepeat_is_off(tmp_path):
    lines = [f"rw=randread size=1g number_ios=20 randrepeat={on}" for on in (1, 0)]
    for program in theirs, ours:
        kept, fresh = ios_of(program, lines, tmp_path)
        both_kept, both_fresh = ios_of(program, lines, tmp_path)  # a shared log grows
        assert both_kept == kept * 2 and both_fresh[:20] == fresh != both_fresh[20:] != []


@slow
def test_runs_have_the_same_length(tmp_path):
    lines = [
        f"rw={rw} rw_sequencer={way} size=16g io_size=480k"
        for rw in ("randread:4", "randwrite:5", "randread:1", "randtrimwrite:4", "randtrimwrite:3")
        for way in ("sequential", "identical")
    ]
    for line, *both in pairs(lines, tmp_path):
        their, our = ([step if abs(step) <= 4096 else None for step in steps(ios)] for ios in both)
        assert our == their and None in our, line


@slow
def test_the_runs_of_a_mix_go_on_in_each_direction(tmp_path):
    ((_, their, our),) = pairs(["rw=randrw:4 size=16g io_size=1600k"], tmp_path)
    for ios in their, our:
        assert len(ios) == 400 and 98 <= sum(step != 0 for step in steps(ios)) <= 100


@slow
def test_zones_get_the_same_shares(tmp_path):
    lines = [
        f"rw=randrw size=100m offset=100m number_ios=4000 random_distribution={zones}"
        for zones in (
            "zoned:50/5:30/15:20/80",
            "zoned:50/5:30/15:20/",
            "zoned:0/50:60/10:40/10",
            "zoned_abs:60/5m:0/15m:40/10m",
            "zoned:50/5:30/15:20/80 bssplit=512/30:4k/60:64k/10 blockalign=4k",
        )
    ]
    for line, *both in pairs(lines, tmp_path):
        their, our = (collections.Counter(io.offset // (5 * MIB) for io in ios) for ios in both)
        assert our.keys() == their.keys() and our.total() == their.total(), line
        for part in their:
            assert our[part] == pytest.approx(their[part], abs=6 * their[part] ** 0.5), line
        assert all(io.offset % 4096 == 0 and end(io) <= 200 * MIB for io in both[1])


@slow
def test_the_other_laws_make_blocks_as_popular(tmp_path):
    laws = "pareto", "pareto:0.1", "pareto:0.9", "normal", "normal:40"
    lines = [f"rw=randread size=4m io_size=20m random_distribution={law}" for law in laws]
    for line, *both in pairs(lines, tmp_path):
        their, our = (
            sum(count for _, count in collections.Counter(ios).most_common(100)) for ios in both
        )
        # fio scatters blocks by a hash, which joins some. An even spread would give these 930.
        assert our == pytest.approx(their, rel=0.3) and our > 1400, line


@slow
def test_the_same_sizes(tmp_path):
    lines = [
        "rw=randtrimwrite size=1m bs=4k,4k,8k",
        "rw=trimwrite size=1m bsrange=512/25:1k:25:2k:25:4k/25",
        "rw=randread size=1m bsrange=1k:2k:4k",
    ]
    for line, *both in pairs(lines, tmp_path):
        their, our = ({(io.op, io.length) for io in ios} for ios in both)
        assert our == their, line


@slow
def test_unaligned_lengths(tmp_path):
    kinds = "rw=read", "rw=randwrite norandommap"
    lines = [f"{kind} size=64m number_ios=500 bsrange=1k-64k bs_unaligned" for kind in kinds]
    for line, *both in pairs(lines, tmp_path):
        for ios in both:
            assert all(KIB <= io.length <= 64 * KIB for io in ios)
            assert len({io.length % KIB for io in ios}) > 300
            assert {io.offset % KIB for io in ios} == {0} if "rand" in line else not any(steps(ios))


@slow
@pytest.mark.parametrize("gap", ["112k", "-32k"])
def test_gaps_are_verified_and_leave_the_rest_alone(gap, simdisk):
    line = f"--rw=write:{gap} --bs=16k --offset=128k --size=1m --io_size=64k --loops=2 --direct=1"
    line += " --verify=crc32c --verify_backlog=1 --verify_state_save=0"
    seen = []
    for program in theirs, ours:
        disk = simdisk(2 * MIB)
        job = one_job(f"--filename={disk.path}", *line.split(), program=program)
        seen.append(({(w.offset, w.length) for w in disk.trace("W")}, job["write"]["io_bytes"]))
    assert seen[1] == seen[0]
    check = ["--name=j", f"--filename={disk.path}", *line.split(), "--verify_only"]
    ours(*check)
    disk.flip(disk.trace("W")[3].offset)
    ours(*check, status=1)


@slow
def test_a_gap_in_several_files(tmp_path):
    line = "--rw=write:4k --nrfiles=2 --size=64k --fallocate=none".split()
    seen = []
    for program in theirs, ours:
        (place := tmp_path / program.__name__).mkdir()
        job = one_job(*line, program=program, cwd=place)
        datas = [(place / f"j.0.{file}").read_bytes() for file in (0, 1)]
        filled = [any(data[at:][:4096]) for data in datas for at in range(0, 32 * KIB, 4096)]
        seen.append((job["write"]["io_bytes"], filled))
    assert seen[1] == seen[0] == (64 * KIB, [True, False] * 8)


def requests_at_depth(simdisk, *words):
    disk = simdisk(MIB, latency=0.002)
    disk.merge_neighbours(False)
    line = "--direct=1 --ioengine=libaio --iodepth=8 --norandommap --io_size=800k".split()
    job = one_job(f"--filename={disk.path}", *line, *words)
    assert job["read"]["total_ios"] + job["write"]["total_ios"] == 200
    return disk.trace("RW")


def races(requests):
    return sum(
        a.offset == b.offset and "W" in (a.op, b.op) and a.start < b.end and b.start < a.end
        for a, b in itertools.combinations(requests, 2)
    )


@slow
@pytest.mark.parametrize("more", [[], ["--fsync=20"], ["--rate_iops=50000"]])
def test_overlapping_ios_take_turns(more, simdisk):
    line = "--rw=randrw", "--size=32k", *more
    serial = requests_at_depth(simdisk, *line, "--serialize_overlap=1")
    assert races(serial) == 0 and max(request.depth for request in serial) > 1
    assert more or races(requests_at_depth(simdisk, *line)) > 0


@pytest.mark.parametrize("more", [[], ["--fsync=1000000"]])
@slow
def test_a_full_queue_drains_before_it_is_filled_again(more, simdisk):
    disk = simdisk(MIB, latency=0.001, channels=1)
    disk.merge_neighbours(False)
    line = "--rw=randwrite --direct=1 --ioengine=libaio --iodepth=16 --iodepth_low=4".split()
    job = one_job(f"--filename={disk.path}", *line, *more)
    starts = sorted(request.start for request in disk.trace("W"))
    ends = sorted(request.end for request in disk.trace("W"))
    assert job["write"]["total_ios"] == 256 and starts[16] >= ends[11] and starts[32] >= ends[23]


@pytest.mark.parametrize(
    "line, message",
    [
        ("rw=read:x", "is not a whole number"),
        ("rw=randread:0", "it must be from 1"),
        ("rw=randread:-4", "is not a whole number"),
        ("random_distribution=zoned", "list the zones"),
        ("random_distribution=zoned:50/5:30/95", "add up to 80, not 100"),
        ("random_distribution=zoned:50/60:50/60", "more than the range"),
        ("random_distribution=zoned_abs:50/1k:50/", "an empty region"),
        ("random_distribution=zoned:100/5,100/9", "not supported"),
        ("random_distribution=pareto:1", "between 0 and 1"),
        ("rw=randread random_distribution=zoned_abs:50/1m:50/1m", "has only 1 MiB"),
        ("bsrange=1k-4k bs_unaligned direct=1", "bs_unaligned: not supported"),
        ("rw=write numjobs=2 io_submit_mode=offload serialize_overlap=1", "different jobs"),
    ],
)
def test_what_cannot_be_had_is_refused(line, message):
    words = ["--name=j", "--filename=/dev/zero", "--size=1m", *(f"--{w}" for w in line.split())]
    assert message in ours(*words, status=2).stderr


def test_jobs_that_cannot_overlap_need_no_serializing(tmp_path):
    line = "--name=j --rw=write --size=8k --numjobs=2 --io_submit_mode=offload".split()
    for more in [], ["--filename=f", "--offset_increment=8k"]:
        assert len(report(*line, "--serialize_overlap=1", *more, cwd=tmp_path)["jobs"]) == 2
