"""rawio's own cost for each I/O, beside fio's and a bare loop's."""

import json
import tempfile
from functools import partial
from pathlib import Path

from harness import RAWIO, fio_command
from harness import BUILD, ROUNDS, Figures, every_turn, fio, fio_queue, heading, rawio
from harness import GIB, loop_device, show_paired, show_side_by_side, take_turns, timed

# Short turns, and many: the machine's speed wanders more slowly than that.
COUNT = 800_000
TURNS = 3 * ROUNDS
IDLE_LOAD = ("-SR", "-p", 1, "-s", "1g", "--rate", 100, "-t", "50ms")


def ours(*arguments: object, count: int = COUNT) -> float:
    return float(rawio("-s", "1g", "-n", count, *arguments)["results"][0]["iops"])


def floor(depth: int, *way: str) -> float:
    return float(timed(BUILD / "floor", "/dev/zero", depth, COUNT, *way).stdout)


def theirs(path: str, direction: str, **options: object) -> float:
    job = fio(filename=path, size="1g", time_based=1, runtime="300ms", **options)
    return float(job[direction]["iops"])


def reads(depth: int, of_floor: str, of_timed: str, of_fio: str) -> None:
    heading(f"4 KiB random reads of /dev/zero, 1 worker, depth {depth}: IOPS")
    options = fio_queue(depth)
    iops = every_turn(
        {
            "rawio": lambda: ours("-RR", "-c", "4k", "-p", 1, "-q", depth, "/dev/zero"),
            "floor": lambda: floor(depth),
            "timed": lambda: floor(depth, "timed"),
            "fio": lambda: theirs("/dev/zero", "read", rw="randread", bs="4k", **options),
        },
        TURNS,
    )
    show_paired("rawio / floor", iops["rawio"], iops["floor"], of_floor)
    show_paired("rawio / timed floor", iops["rawio"], iops["timed"], of_timed)
    show_paired("timed floor / floor", iops["timed"], iops["floor"])
    show_paired("rawio / fio", iops["rawio"], iops["fio"], of_fio)


def fresh_data() -> None:
    heading("128 KiB writes of fresh data to /dev/null, 1 worker: IOPS")
    iops = every_turn(
        {
            "rawio": lambda: ours("-SW", "-c", "128k", "-p", 1, "/dev/null", count=80_000),
            "fio": lambda: theirs("/dev/null", "write", rw="write", bs="128k", refill_buffers=1),
        },
        ROUNDS,
    )
    show_paired("rawio / fio", iops["rawio"], iops["fio"], ">= 6")


def trims() -> None:
    heading("4 KiB random trims of a loop device over memory, 1 worker: IOPS")
    with loop_device(GIB) as disk:
        iops = every_turn(
            {
                "rawio": lambda: ours(
                    "-RT", "-c", "4k", "-p", 1, "--overwrite", disk, count=20_000
                ),
                "fio": lambda: theirs(
                    disk, "trim", rw="randtrim", bs="4k", direct=1, norandommap=1
                ),
            },
            TURNS,
        )
    show_paired("rawio / fio", iops["rawio"], iops["fio"], ">= 1")


def many_files() -> None:
    heading("4 KiB random reads of 1,000 cached files of 64 KiB, in turn, 1 worker: IOPS")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        options = {"directory": directory, "nrfiles": 1000, "filesize": "64k", "rw": "randread"}
        line = fio_command(**options, invalidate=0, time_based=1, runtime="300ms")

        def iops(*command: object) -> float:
            output = timed(*command).stdout
            return float(json.loads(output[output.index("{") :])["jobs"][0]["read"]["iops"])

        turns = every_turn(
            {"rawio": lambda: iops(RAWIO, *line), "fio": lambda: iops(*line)}, ROUNDS
        )
    show_paired("rawio / fio", turns["rawio"], turns["fio"], ">= 1")


def as_fio(*options: str) -> Figures:
    line = ("--name=j", "--output-format=json", "--time_based", "--runtime=100ms", *options)
    (job,) = json.loads(timed(RAWIO, "fio", "--rawio-overwrite", *line).stdout)["jobs"]
    return {"IOPS": sum(job[op]["iops"] for op in ("read", "write", "trim"))}


def beside_the_plain_case(title: str, shared: str, shaped: str, plain: str) -> None:
    heading(title)
    one, other = (partial(as_fio, *f"{shared} {own}".split()) for own in (shaped, plain))
    show_side_by_side(one, other, {"IOPS": ">= 0.93"})


def files_trims_and_patterns() -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        reads = "--rw=randread --size=64m --invalidate=0"
        for count in 16, 1000:
            beside_the_plain_case(
                f"4 KiB random reads of 64 MiB in memory: {count} files / one",
                f"--directory={directory} {reads}",
                f"--nrfiles={count} --filename_format={count}.$filenum",
                "--filename=one",
            )
    with loop_device(GIB) as disk:
        beside_the_plain_case(
            "4 KiB at random on a loop device over memory: trims / writes",
            f"--filename={disk} --direct=1 --size=64m",
            "--rw=randtrim",
            "--rw=randwrite",
        )
    for title, options in {
        "a pattern": "--buffer_pattern=0xdeadbeef",
        "a pattern in two thirds": "--buffer_pattern=0xdeadbeef --buffer_compress_percentage=66",
    }.items():
        beside_the_plain_case(
            f"4 KiB random writes to /dev/null: {title} / fresh data",
            "--filename=/dev/null --size=1g --rw=randwrite",
            options,
            "",
        )


def patterns(depth: int, log: Path) -> None:
    heading(f"Patterns beside the plain case, /dev/zero, depth {depth}: IOPS")
    cases: dict[str, tuple[object, ...]] = {
        "8k": ("-RR", "-c", "8k", "-p", 1),
        "4k-12k": ("-RR", "-c", "4k-12k", "-p", 1),
        "shares": ("-RR", "-c", "4k/50:12k/50", "-p", 1),
        "passes": ("-RR", "-c", "8k", "-p", 1, "--passes", 100, "-s", "1000m"),
        "jumps": ("-RR", "-c", "8k", "-p", 1, "--random", 30),
        "zipf": ("-RR", "-c", "8k", "-p", 1, "--skew", "zipf:1.2", "-s", "20t"),
        "log": ("-RR", "-c", "8k", "-p", 1, "--log", log, "--interval", "10ms"),
        "company": ("-RR", "-c", "8k", "-p", 1, "-q", depth, "--and", *IDLE_LOAD),
        "writes": ("-RW", "-c", "8k", "-p", 1),
        "mix": ("--mix", 50, "-c", "8k", "-p", 1),
        "split 4k": ("-SR", "-c", "4k", "--stream", "split"),
        "shared 4k": ("-SR", "-c", "4k"),
        "split 128k": ("-SR", "--stream", "split", "-n", COUNT // 32),
        "shared 128k": ("-SR", "-n", COUNT // 32),
    }

    def iops(*names: str) -> list[list[float]]:
        """Only those that are compared take turns, so that they run close together in time."""
        contenders = {
            name: partial(ours, *cases[name], "-q", depth, "/dev/zero", count=COUNT // 4)
            for name in names
        }
        return list(every_turn(contenders, 2 * TURNS - 1).values())

    for label, name, plain, target in (
        ("4k-12k records / 8k", "4k-12k", "8k", 0.95),
        ("4k/50:12k/50 / 8k", "shares", "8k", 0.93),
        ("random passes / 8k", "passes", "8k", 0.93),
        ("--random 30 / 8k", "jumps", "8k", 0.93),
        ("with --log / without", "log", "8k", 0.93),
        ("one load of two / alone", "company", "8k", 0.93),
        ("Zipf over 20 TiB / 8k", "zipf", "8k", 0.85),
        ("shared cursor / split, 8 workers, 128k", "shared 128k", "split 128k", 0.95),
        ("shared cursor / split, 8 workers, 4k", "shared 4k", "split 4k", 0.9),
    ):
        shaped, unshaped = iops(name, plain)
        show_paired(label, shaped, unshaped, f">= {target}")
    mix, *apart = iops("mix", "8k", "writes")
    half_and_half = [2 / (1 / read + 1 / write) for read, write in zip(*apart)]
    show_paired("50% mix / as many reads and writes apart", mix, half_and_half, ">= 0.95")


def paced() -> Figures:
    line = ("-RR", "-c", "4k", "-s", "1g", "-t", 1, "--rate", 1000, "/dev/zero")
    (result,) = rawio(*line)["results"]
    cpu = result["total_pct"] + result.get("waiting_pct", 0)
    return {"late": result["lateness_ns"]["p50"] / 1000, "cpu": cpu}


def lateness() -> None:
    heading("Paced reads of /dev/zero at --rate 1000")
    median = take_turns({"rawio": paced})["rawio"]
    print(f"  median lateness {median['late']:.2f} us  target <= 3")
    print(f"  CPU, waiting included {median['cpu']:.1f}% of a core  target <= 12")


def main() -> None:
    reads(1, "", ">= 0.98", ">= 1.25")
    reads(32, ">= 0.97", "", ">= 1.8")
    fresh_data()
    many_files()
    trims()
    files_trims_and_patterns()
    with tempfile.TemporaryDirectory() as directory:
        for depth in 1, 32:
            patterns(depth, Path(directory, "log.csv"))
    lateness()
