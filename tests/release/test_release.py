"""A script written against the release keeps working, and what the release stored still opens.

Each test runs the release's own program beside today's. `make test-release` builds the programs,
and runs these once for each release, which RAWIO_RELEASE names.
"""

import csv
import json
import os
import random
import re
import shutil
import signal

import pytest
from acceptance import BRIEF, faults, interrupted, private_state, state_files  # noqa: F401
from lab.simdisk import BUILD
from support import MIB, RAWIO, blank_file, digest, finish, rawio, rawio_json, start

VERSION = os.environ.get("RAWIO_RELEASE", "1.1")
RELEASE = BUILD / "release" / VERSION / "rawio"
BOTH = RELEASE, RAWIO
FEW = "-p 2 -n 16"
TINY_FS = "-s 1m -n 20 -t 10ms --files 1:10:10"

# Each runs in a directory that holds what `template` makes.
REPORTING = f"""
    {FEW} a
    -a {FEW} a b
    -a {FEW} -s 1m -I first -I second dir dir
    -R -r -W -w {FEW} -c 8k --align 8k --offset 25% -s 50% a
    --random-read --sequential-write --workers=2 --count=16 --record 4k-16k --seed 5 a
    --mix 70 {FEW} -v a
    -RR -p 1 -q 4 -n 16 --engine uring a
    -RR -p 1 -q 4 -n 16 --engine aio --cpus 0 a
    -SR {FEW} --stream split --cached --prefill --warmup 10ms a
    -RR {FEW} --repeat 3 a
    -RR -p 1 -t 400ms --rate 1000 --stall 30s a
    -RW {FEW} --sync 2 a
    -RR {FEW} --min-iops 1 --min-rate 1k --max-p99 100s a
    -RR {FEW} --min-iops 1000000000 a
    -RR {FEW} --slice 1/2 --start-at +0s a
    -SW {FEW} precious
    -SW {FEW} --overwrite precious
    -SW --dry-run a
    -RR {FEW} missing
    compare -RR -SR {FEW} --rounds 5 --margin 5 a b
    compare saved.json saved.json
    sweep -RR -n 16 -c 4k,8k -p 1,2 a
    accept -t 10ms -p 2 a b
    accept -t 10ms -p 2 --quick a
    accept -t 10ms -p 2 --passes 2 --max-rate 40m --max-latency 100s --state dir a
    accept --read-only precious
    accept precious
    accept --dry-run a
    verify accepted
    verify --bad-blocks list --block-size 1k spoilt
    verify a
    fs {TINY_FS} dir
    fs {TINY_FS} -p 2 --per-char syscall --raw saved.json dir
    report saved.json
    report --sum rank0.json rank1.json
    info a precious
""".strip().splitlines()

if VERSION != "1.0":
    REPORTING += f"""
        --mix 50 {FEW} --verify --compressible 50 a
        -RR {FEW} --name small -c 4k/70:8k/30 --and -SW {FEW} --on b --alone a
        -RR {FEW} --skew zipf:1.2 --together a b
        -RW -p 1 --passes 1 -s 256k --dsync a
        --profile journal -t 10ms a
        compare --profile oltp -t 10ms --rounds 5 a b
        sweep -RR -t 20ms --max-p99 100s a
        powercut -t 20ms -s 1m a
        powercut --check cut
    """.strip().splitlines()

OTHERS = """
    --help
    --version
    --completion bash
    accept --help
    accept --status
    -RR
    --no-such-option a
    -RR -c 0 a
    -RR -p 0 a
    -RR -s 1t a
    -RR --engine none a
    -SW --read-only a
    -SW --overwrite=ANOTHER precious
    -RR -n 1 -o out.unknown a
    -RR -n 1 -o missing/out.json a
    --mix 101 a
    compare a
    report precious
    report missing
    fs a
    bonnie -x
    bonnie++ -d missing -u 0
""".strip().splitlines()

# These have the layouts of older programs, which scripts take apart by position.
CLASSIC = f"""
    -a {FEW} --format classic a b
    -a {FEW} --format classic -v a
    bonnie -d dir -s 1 -m host
    bonnie++ -d dir -s 2 -r 1 -n 0 -m host -u 0 -q -f
""".strip().splitlines()

# Whether these appear turns on how the run's timing fell.
BY_CHANCE = re.compile(
    r"\.(warnings|notes|cliff|slow|too_fast|(user|sys|total)_pct|cpu_per_io|series\.points"
    r"|rounds_needed|weak_sectors|runs\[\d+]\.cpu_bound)\b"
)
# A paced run that is brief may never get ahead of its pace. The line with --rate has time to.
OF_WAITING = re.compile(r"\.(waiting_pct|lateness_ns)\b")
NUMBER = re.compile(r"[-+]?\d[\d.,]*")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    (directory / "dir").mkdir()
    for name in "a", "b", "accepted":
        blank_file(directory / name, 4 * MIB)
    (directory / "precious").write_bytes(random.Random(1).randbytes(4 * MIB))
    state = tmp_path_factory.mktemp("state")
    for line in (
        f"accept -t 10ms --state {state} accepted",
        f"-RR -SR {FEW} --repeat 3 -o saved.json a",
        *(f"-RR {FEW} --slice {rank}/2 -o rank{rank}.json a" for rank in (0, 1)),
    ):
        rawio(*line.split(), program=RELEASE, cwd=directory)
    if VERSION != "1.0":
        cut = blank_file(directory / "cut", MIB)
        rawio("powercut", "-t", "20ms", cut, program=RELEASE, status=4)
    spoil(shutil.copy(directory / "accepted", directory / "spoilt"))
    return directory


def spoil(path):
    with open(path, "r+b") as file:
        file.seek(MIB + 100)
        file.write(b"spoilt")


@pytest.fixture
def both(template, tmp_path):
    """Runs a line under each program, in its own copy of the template. The statuses must agree."""

    def run(line):
        done = []
        for name, program in zip(("old", "new"), BOTH):
            directory = tmp_path / name
            shutil.rmtree(directory, ignore_errors=True)
            shutil.copytree(template, directory)
            status = done[0].returncode if done else (0, 1, 2, 3, 4)
            done.append(rawio(*line.split(), program=program, cwd=directory, status=status))
        return done

    return run


def leaves(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def keys(document):
    """Each member's path and JSON type."""
    kinds = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
    return {
        (re.sub(r"\[\d+]", "[]", path), kinds[type(value)])
        for path, value in leaves(document)
        if not BY_CHANCE.search(path)
    }


def lost_headings(old, new):
    """The tables' heading lines whose columns no line of `new` has, in their order."""

    def holds(line, cells):
        return re.search(r"(^|\s).*".join(map(re.escape, cells)), line)

    lines = (re.split(r"\s{2,}", line.strip()) for line in old.splitlines())
    headings = [cells for cells in lines if len(cells) > 2 and not any(map(NUMBER.match, cells))]
    return [cells for cells in headings if not any(holds(line, cells) for line in new.splitlines())]


def row_names(document):
    return [(row["test"], row["id"]) for row in document.get("results", [])]


@pytest.fixture(scope="module")
def slow_places(template, tmp_path_factory):
    """A saved acceptance with what a pause can add to any run, and the headings of those tables."""
    path = tmp_path_factory.mktemp("slow") / "saved.json"
    saved = rawio_json("verify", template / "accepted", program=RELEASE)
    (disk,) = saved["acceptance"]
    texts = []
    for slow in False, True:
        disk["regions"] = [region | {"slow": slow} for region in disk["regions"]]
        if VERSION != "1.0":
            disk["weak_sectors"] = [{"kind": "slow", "offset": 0, "length": 512}] * slow
        path.write_text(json.dumps(saved))
        texts.append(rawio("report", path, program=RELEASE).stdout)
    return path, lost_headings(texts[1], texts[0])


def test_slow_places_keep_their_keys_and_columns(slow_places):
    path, headings = slow_places
    assert "Slow region at" in str(headings)
    assert lost_headings(*(rawio("report", path, program=each).stdout for each in BOTH)) == []
    old, new = (dict(leaves(rawio_json("report", path, program=each))) for each in BOTH)
    assert old.items() <= new.items()


@pytest.mark.parametrize("line", map(str.strip, REPORTING))
def test_statuses_keys_and_columns(both, slow_places, tmp_path, line):
    old, new = both(f"{line} --format json -o out.csv -o out.txt")
    old, new = json.loads(old.stdout), json.loads(new.stdout)
    lost = keys(old) - keys(new)
    assert {key for key in lost if "--rate" in line or not OF_WAITING.search(key[0])} == set()
    assert row_names(old) == row_names(new)
    for name in "schema", "command", "complete":
        assert old[name] == new[name]
    old, new = (
        {path.name: path for path in (tmp_path / side).iterdir()} for side in ("old", "new")
    )
    assert old.keys() == new.keys()
    if "out.csv" in old:
        old_rows, new_rows = (list(csv.reader(side["out.csv"].open())) for side in (old, new))
        assert new_rows[0][: len(old_rows[0])] == old_rows[0] and len(new_rows) == len(old_rows)
        lost = lost_headings(old["out.txt"].read_text(), new["out.txt"].read_text())
        assert [cells for cells in lost if cells not in slow_places[1]] == []
    if "list" in old:
        assert old["list"].read_text() == new["list"].read_text() != ""
    if "--overwrite" not in line:
        assert digest(old["precious"]) == digest(new["precious"])


@pytest.mark.parametrize("line", map(str.strip, OTHERS))
def test_statuses_of_help_and_of_mistakes(both, line):
    old, new = both(line)
    assert bool(old.stdout) == bool(new.stdout)


@pytest.mark.parametrize("line", map(str.strip, CLASSIC))
def test_classic_layouts(both, line):
    def layout(done):
        # A column is as wide as its figures, and those differ from run to run.
        text = re.sub(r" +(?=K/sec  |%User|%Sys|%Total)", "  ", done.stdout)
        return re.sub(r" *(\++|\d[\d.]*([mun]?s|[kmg])?)", " N", text)

    old, new = both(line)
    assert layout(old) == layout(new) != ""


@pytest.mark.parametrize("more", ["", "-v"])
def test_the_same_figures_make_the_same_classic_table(both, more):
    old, new = both(f"report saved.json --format classic {more}")
    assert old.stdout == new.stdout != ""


def test_every_option_is_still_taken():
    """With no target, an option that is known fails for another reason than an unknown one."""
    for command in "", "compare", "sweep", "accept", "verify", "fs", "report", "info":
        listed = rawio(*command.split(), "--help", program=RELEASE).stdout
        options = re.findall(r"(?m)^  (?:(-\w+), )?(--[-\w]+)( [A-Z/]+ )?", listed)
        assert options
        for short, long, value in options:
            for name in filter(None, (short, long)):
                line = [*command.split(), name, *(["1"] if value else []), "--version"]
                old = rawio(*line, program=RELEASE, status=(0, 2))
                if old.returncode == 0:
                    rawio(*line)
                else:
                    assert "unknown" not in rawio(*line, status=(0, 2)).stderr


@pytest.mark.parametrize(
    "line",
    [
        "-RR -SR -p 1 -n 40",
        "-RW -SW -p 1 -n 40",
        "-RR -p 1 -n 40 -c 1k-64k --align 1k --offset 3m -s 20m",
        "-RR -p 1 -n 20 --repeat 3",
        "-RR -p 1 -n 20 --rate 2000",
        "-SW -p 1 -n 40 -c 96k -s 1m",
        "--mix 60 -p 1 -n 60",
        "-RW -p 1 -n 12 --sync 4",
        "-RR -p 1 -n 20 --slice 1/3",
        "-RR -p 4 -n 40",
        "-RR -p 2 -q 4 -n 40 --engine uring",
        "-SR -p 4 -n 40 --stream split",
        "-SR -p 4 -n 40 --stream same",
        "sweep -RR -p 1 -n 10 -c 4k,16k",
        "compare -RR -SR -p 1 -n 5 --rounds 3 /dev/zero -s 32m",
    ],
)
def test_the_same_seed_asks_for_the_same_offsets(simdisk, line):
    def asked(program):
        disk = simdisk()
        rawio(*line.split(), "--seed", 11, "--overwrite", disk.path, program=program)
        trace = disk.trace("RW")
        # The guard's own reads come first, and are no part of the promise.
        first = next((at for at, io in enumerate(trace) if io.op == "W"), 0)
        trace = trace[first:]
        if "-p 1" in line:
            return [(io.op, io.offset, io.length) for io in trace]
        # The kernel may merge the requests of several workers.
        return {at for io in trace for at in range(io.offset, io.offset + io.length, 512)}

    old, new = map(asked, BOTH)
    assert old == new and len(old) >= 12


@pytest.mark.parametrize(
    "line", [line.strip() for line in REPORTING if not re.search("dry-run|missing", line)]
)
def test_saved_results_open_whole(template, tmp_path, line):
    directory = shutil.copytree(template, tmp_path / "old")
    arguments = [*line.split(), "--format", "json"]
    saved = rawio(*arguments, program=RELEASE, cwd=directory, status=(0, 1, 2, 3, 4)).stdout
    (tmp_path / "saved.json").write_text(saved)

    def report(format):
        command = "report", tmp_path / "saved.json", "--format", format
        return [rawio(*command, program=program).stdout for program in BOTH]

    old, new = (dict(leaves(json.loads(text))) for text in report("json"))
    assert {path: new.get(path) for path in old} == old
    old, new = (list(csv.reader(text.splitlines())) for text in report("csv"))
    assert [row[: len(old[0])] for row in new] == old


# 1.0 knows only the plain form of sector 0, which may pass for a partition table.
WAYS = {"forward": BOTH} | ({} if VERSION == "1.0" else {"back": BOTH[::-1]})


@pytest.mark.parametrize("writer, reader", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("sector", [512, 4096])
def test_data_on_a_disk_verifies(loop, writer, reader, sector):
    disk = loop(8 * MIB, sector)
    rawio("accept", *BRIEF, disk.path, program=writer)
    (found,) = rawio_json("verify", disk.path, program=reader)["acceptance"]
    assert faults(found) == [] and found["bytes_verified"] == 8 * MIB
    spoil(disk.image)
    (found,) = rawio_json("verify", disk.path, program=reader, status=1)["acceptance"]
    assert faults(found) == [("corrupt", MIB, sector)]


@pytest.mark.parametrize("line", ["-SW -n 32", "-RW -n 200", "accept -t 10ms"])
def test_the_guard_knows_what_the_release_wrote(loop, line):
    disk = loop(4 * MIB)
    rawio(*line.split(), disk.path, program=RELEASE)
    rawio("-SW", "-n", 8, disk.path)


@pytest.mark.parametrize("options", [(), ("--passes", 2), ("--read-only",)])
def test_an_unfinished_run_resumes_with_its_faults(simdisk, options):
    disk = simdisk(16 * MIB, fill="noise")
    reading = "--read-only" in options
    (disk.unreadable if reading else disk.unwritable)(MIB + 512, times=1000)
    consent = () if reading else ("--overwrite",)
    (first,) = interrupted(*options, *consent, disk.path, program=RELEASE)["acceptance"]
    assert first["resume_command"] and state_files()
    (listed,) = rawio_json("accept", "--status")["acceptance"]
    assert listed["id"] == first["id"]
    disk.heal()
    disk.clear_trace()
    (found,) = rawio_json("accept", *BRIEF, *options, *consent, disk.path, status=1)["acceptance"]
    assert found["resumed"] and found["finished"] and not state_files()
    assert faults(found) == [("read-error" if reading else "write-error", MIB + 512, 512)]
    if not reading:
        assert disk.trace("W")[0].offset == first["bytes_written"]


def test_an_interrupt_ends_both_alike(simdisk):
    found = []
    for program in BOTH:
        disk = simdisk(latency=0.002)
        process = start("-RR", "-t", 60, "--format", "json", disk.path, program=program)
        disk.wait_until(lambda counters: counters.reads > 50)
        process.send_signal(signal.SIGINT)
        found.append(json.loads(finish(process, -signal.SIGINT).stdout))
    assert keys(found[0]) - keys(found[1]) == set() and not found[1]["complete"]
