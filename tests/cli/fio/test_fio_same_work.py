"""fio and `rawio fio` get the same arguments, and must ask the kernel and the disk for the same."""

import collections
import dataclasses
import itertools
import math
import os
import random
import signal
from pathlib import Path

import pytest
from fio_support import begin, interrupted, ours, report, reports_until, theirs, traced
from lab.fio_recipes import RECIPES
from support import KIB, MIB, RAWIO, finish, need

pytestmark = pytest.mark.slow
COMBINATIONS = int(os.environ.get("FIO_COMBINATIONS", 30))


def layout(directory):
    """Each file's name, size, and whether it has its blocks and its data."""
    return {
        path.name: (
            path.stat().st_size,
            path.stat().st_blocks * 512 >= path.stat().st_size,
            all(any(data[at : at + 4096]) for at in range(0, len(data), 4096)),  # noqa: E203
        )
        for path in directory.iterdir()
        for data in [path.read_bytes()]
    }


def lay_out(arguments_in, tmp_path):
    """Gives each program's own directory."""
    places = []
    for run in theirs, ours:
        places.append(tmp_path / run.__name__)
        places[-1].mkdir()
        run("--create_only=1", *arguments_in(places[-1]))
    assert layout(places[1]) == layout(places[0]) != {}
    return places


def pairs_of_work(arguments_in, places, tmp_path):
    def key(work):
        offsets = [io.offset for io in work.ios]
        return work.path, sorted({io.op for io in work.ios}), min(offsets) // (8 * MIB)

    need("fio")
    seen = [
        traced(program, arguments_in(place), place, tmp_path / "log")
        for program, place in zip(("fio", RAWIO), places)
    ]
    (their_work, their_flags), (our_work, our_flags) = seen
    assert our_flags == their_flags
    assert sorted(map(key, our_work)) == sorted(map(key, their_work)) != []
    return zip(sorted(their_work, key=key), sorted(our_work, key=key))


def share(ios, holds):
    return sum(map(holds, ios)) / len(ios)


def following_on(ios):
    """The share of I/Os that begin where the one before them in their direction ended."""
    ends, count = {}, 0
    for io in ios:
        count += ends.get(io.op) == io.offset
        ends[io.op] = io.offset + io.length
    return count / len(ios)


def repeats(ios):
    return 1 - len({io.offset for io in ios}) / len(ios)


def check_shape(their, our, cut_short=False, all_random=False):
    """What holds however long each ran. Shares may differ by four standard errors.

    As its map fills, fio cuts records short to fit the gaps: then only its first I/Os count.
    It also takes the next free block for one that it has visited, so up to 4% of its random I/Os
    follow on; ours are held to none.
    """
    if cut_short:
        their = dataclasses.replace(their, ios=their.ios[: min(500, len(their.ios) // 4)])
    chance = 2 * math.sqrt(1 / len(their.ios) + 1 / len(our.ios))
    assert (our.queued, our.advice) == (their.queued, their.advice)
    for kind in {(io.op, io.length) for io in their.ios + our.ios}:
        shares = [share(work.ios, lambda io: (io.op, io.length) == kind) for work in (their, our)]
        assert shares[1] == pytest.approx(shares[0], abs=chance), kind
    steps = [
        math.gcd(*(io.offset - work.ios[0].offset for io in work.ios)) for work in (their, our)
    ]
    assert steps[1] == steps[0]
    assert (our.ios[0].offset - their.ios[0].offset) % steps[0] == 0
    expected = 0 if all_random else following_on(their.ios)
    assert following_on(our.ios) == pytest.approx(expected, abs=chance)
    return chance


def flushes_due(ios, every):
    """After each I/O, reads too, that leaves the number of writes at a multiple."""
    written = itertools.accumulate(io.op == "W" for io in ios)
    return sum(count > 0 and count % every == 0 for count in written) if every else 0


def check_flushes(their, our, every, slack):
    """fio leaves out a flush that is due after its last I/O."""
    for name in {*their.flushes, *our.flushes}:
        spare = [work.flushes[name] - flushes_due(work.ios, every) for work in (their, our)]
        assert abs(spare[1] - spare[0]) <= slack, (their.flushes, our.flushes)


def varies(options):
    return bool({"bsrange", "bssplit"} & set(options)) or "," in options.get("bs", "")


def is_mapped(options):
    """Whether fio keeps a map of the blocks that it has visited."""
    return "rand" in options["rw"] and not {"norandommap", "random_distribution"} & set(options)


def starts_again(options):
    """fio then replays the same random offsets, where rawio goes on to new ones."""
    unmapped = not is_mapped(options) or {"percentage_random", "blockalign"} & set(options)
    return "loops" in options and unmapped


def may_end_early(options):
    """fio gives up where its next record does not fit the map or the file. rawio does it all."""
    unfit = varies(options) and (is_mapped(options) or {"loops", "io_size"} & set(options))
    return unfit or "percentage_random" in options


def stops_short_of_the_end(options):
    """Whether a sequential job has moved `size` bytes before it comes to the end of its file."""
    longer_file = "filesize" in options and "size" in options
    return options["rw"] == "rw" or ("rand" not in options["rw"] and longer_file)


def amount_asked(options):
    kib = {"960k": 960, "1536k": 1536, "2m": 2048, "3m": 3072}
    amount = options.get("io_size") or options.get("size") or options["filesize"]
    return kib[amount] * KIB * options.get("loops", 1)


def combination(seed):
    draw = random.Random(seed)

    def one_of(*choices):
        return draw.choice(choices)

    options = {"rw": one_of("read", "write", "rw", "randread", "randwrite", "randrw")}
    options |= one_of({}, {"ioengine": "sync"}, {"ioengine": "libaio", "iodepth": one_of(1, 4)})
    options |= one_of({}, {"direct": 1}, {"buffered": 0})
    options |= one_of(
        {},
        {"bs": one_of("8k", "12k")},
        {"bs": "4k,8k"},
        {"bsrange": "4k-16k"},
        {"bssplit": one_of("4k/70:16k/30", "4k/50:8k/:12k/")},
    )
    options |= one_of({"size": "1536k"}, {"filesize": "2m"}, {"filesize": "3m", "size": "1536k"})
    options |= one_of({}, {}, {"offset": "192k"})
    options |= one_of({}, {"numjobs": 2}, {"filename": "one"}, {"filename_format": "x$jobnum"})
    if "size" in options and "filesize" not in options and draw.random() < 0.2:
        options |= {"filename": "one", "numjobs": 2, "offset_increment": "8m"}
    options |= one_of({}, {}, {"loops": 2}, {"io_size": one_of("960k", "3m")}, {"number_ios": 100})
    options |= one_of({}, {}, {"fadvise_hint": one_of(0, "random")}, {"invalidate": 0})
    if "rand" in options["rw"]:
        options |= one_of(
            {},
            {"norandommap": 1},
            {"norandommap": 1, "random_generator": "tausworthe64" if varies(options) else "lfsr"},
            {"percentage_random": 30},
            {"random_distribution": "zipf:1.2"} if not varies(options) else {},
            {"blockalign": "4k"} if "bs" in options else {"randrepeat": 0, "randseed": seed + 1},
        )
    if options["rw"].endswith("rw"):
        options |= one_of({}, {"rwmixread": 70}, {"rwmixwrite": 80})
    if "read" not in options["rw"]:
        flush = {one_of("fsync", "fdatasync"): one_of(16, 50)}
        options |= one_of({}, flush, {"end_fsync": 1}, {"sync": one_of(1, "dsync")})
        options |= one_of({}, {}, {"overwrite": 1})
    return options


@pytest.mark.parametrize("seed", range(COMBINATIONS))
def test_a_combination_of_options(seed, tmp_path):
    options = combination(seed)
    print(options)

    def arguments_in(place):
        return ["--name=j", f"--directory={place}", *(f"--{k}={v}" for k, v in options.items())]

    varied = varies(options)
    for their, our in pairs_of_work(arguments_in, lay_out(arguments_in, tmp_path), tmp_path):
        chance = check_shape(their, our, cut_short=varied and is_mapped(options))
        # At depth, rawio counts the I/Os of a mix as they finish, and strace as they begin.
        reordered = options.get("iodepth", 1) > 1 and options["rw"].endswith("rw")
        every = options.get("fsync") or options.get("fdatasync")
        slack = 1 + reordered * our.flushes.total() // 2 if every else 0
        # fio also ends a loop, and flushes, wherever it comes to the end of the file.
        slack += "end_fsync" in options and bool("io_size" in options or may_end_early(options))
        check_flushes(their, our, every, slack)
        amounts = [sum(io.length for io in work.ios) for work in (their, our)]
        if may_end_early(options):
            assert amounts[0] * (1 - chance) <= amounts[1] <= amount_asked(options) * (1 + chance)
        else:
            assert amounts[1] == pytest.approx(amounts[0], rel=chance if varied else 0)
        if our.queued and stops_short_of_the_end(options) and {"loops", "io_size"} & set(options):
            continue  # fio then begins again after each `size`, which it does not under psync.
        if options["rw"] in ("read", "write") and not varied:
            assert our.ios == their.ios
        elif not varied and not ("rand" in options["rw"] and starts_again(options)):
            assert repeats(our.ios) == pytest.approx(repeats(their.ios), abs=chance)
            assert (repeats(our.ios) == 0) == (repeats(their.ios) == 0)
        if "random_distribution" not in options:
            for edge in min, max:
                found = [edge(io.offset for io in work.ios) for work in (their, our)]
                assert found[1] == pytest.approx(found[0], abs=2 * MIB * chance)
    assert layout(tmp_path / "ours").keys() == layout(tmp_path / "theirs").keys()


def counted(recipe):
    """Makes its I/Os the same in each run, however busy the machine.

    A count takes the place of its time. A pace is out of reach, so that a mix only draws.
    """
    if "time_based" not in recipe.shared:
        return recipe

    def amend(options):
        kept = {key: value for key, value in options.items() if key != "time_based"}
        return kept | ({"rate_iops": 1_000_000} if "rate_iops" in options else {})

    shared = amend(recipe.shared) | {"io_size": "1g", "number_ios": 1000}
    jobs = {name: amend(job) for name, job in recipe.jobs.items()}
    return dataclasses.replace(recipe, shared=shared, jobs=jobs)


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_makes_the_same_calls(name, loop, tmp_path):
    recipe = counted(RECIPES[name])

    def arguments_in(place):
        # A warm-up has processes of its own in rawio; the disk's test below has it.
        return recipe.arguments(place, "", ramp_time=0)

    places = [loop().path] * 2 if recipe.on_device else lay_out(arguments_in, tmp_path)
    all_random = "percentage_random" not in recipe.shared and all(
        "rand" in (recipe.shared | job).get("rw", "") for job in recipe.jobs.values()
    )
    for their, our in pairs_of_work(arguments_in, places, tmp_path):
        check_shape(their, our, cut_short=name == "cockroachdb", all_random=all_random)
        every = {"etcd": 1, "cockroachdb": 128}.get(name)
        check_flushes(their, our, every, slack=bool(every))
        if "time_based" not in RECIPES[name].shared:
            assert our.ios == their.ios


def first_kinds(disk, number):
    """But for the odd record that fio cuts short."""
    kinds = collections.Counter((io.op, io.length) for io in disk.trace("RW")[:number])
    return {kind for kind, count in kinds.items() if count > number / 100}


@pytest.mark.parametrize(
    "name, jobs, ramp, depth",
    [
        ("aws-write-beside-read", "write read", 0, 16),
        ("aws-read-once", "initialize", 0, 32),
        ("google-write", "write", 0, 32),
        ("google-write", "write", 60, 32),
        ("ceph-journal", "journal", 0, 1),
        ("cockroachdb", "read", 0, 8),
        ("cockroachdb", "write", 0, 4),
    ],
)
def test_a_recipe_keeps_the_same_depth_on_the_disk(name, jobs, ramp, depth, simdisk):
    """The disk stops answering in mid-run, and each queue must then fill up again."""
    recipe = RECIPES[name]
    recipe = dataclasses.replace(recipe, jobs={job: recipe.jobs[job] for job in jobs.split()})
    timed, kinds = "time_based" in recipe.shared, []
    for program, more in (theirs, []), (ours, ["--rawio-overwrite"]):
        disk = simdisk(64 * MIB, latency=0.001, volatile=0)
        disk.merge_neighbours(False)
        disk.hang(nth=100)
        process = begin(*more, *recipe.arguments(disk.path, "60", ramp_time=ramp), program=program)
        try:
            disk.wait_until(lambda counters: counters.hung >= depth)
        finally:
            disk.release()
            if timed:
                process.send_signal(signal.SIGINT)
            finish(process, interrupted(program) if timed else 0)
        assert disk.counters().max_in_flight == depth
        kinds.append(first_kinds(disk, 99 + depth))
    assert kinds[1] == kinds[0] and max(length for _, length in kinds[1]) <= 64 * KIB


def test_a_recipe_keeps_the_same_pace_on_the_disk(simdisk):
    """A job that was held up catches up, so it comes to its pace, and is never far ahead of it."""
    asked, kinds = 500, []

    def of_each_op(figure, jobs):
        return [sum(job[op][figure] for job in jobs) for op in ("read", "write")]

    def has_come_to_its_pace(statuses):
        done, iops = (of_each_op(figure, statuses[-1]) for figure in ("total_ios", "iops"))
        return sum(done) > 700 and min(iops) > 0.85 * asked

    for program, more in (theirs, []), (ours, ["--rawio-overwrite"]):
        disk = simdisk(64 * MIB, latency=0.002, volatile=0)
        disk.merge_neighbours(False)
        line = RECIPES["nutanix-oltp"].arguments(disk.path, "30")
        _, last = reports_until(has_come_to_its_pace, *more, *line, program=program)
        assert max(of_each_op("iops", last)) < 1.2 * asked
        kinds.append(first_kinds(disk, 700))
    assert kinds[1] == kinds[0] == set(itertools.product("RW", (8 * KIB, 32 * KIB)))


@pytest.mark.parametrize("engine", ["libaio", "io_uring"])
@pytest.mark.parametrize("batch, longest", [(None, 4), (4, 16), (0, 64), (99, 64)])
def test_the_kernel_can_merge_only_what_fio_submits_together(simdisk, engine, batch, longest):
    disk = simdisk(latency=0.005)
    disk.merge_neighbours(True)
    assert "[none]" in Path("/sys/block", Path(disk.path).name, "queue/scheduler").read_text()
    job = f"--name=a --filename={disk.path} --direct=1 --ioengine={engine} --iodepth=16 --size=64k"
    more = [] if batch is None else [f"--iodepth_batch_submit={batch}"]
    for program in theirs, ours:
        disk.clear_trace()
        report(*job.split(), *more, program=program)
        assert [read.length for read in disk.trace("R")] == [longest * KIB] * (64 // longest)
