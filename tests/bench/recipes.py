"""The same fio command under both programs: the same answers, and what each costs."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness import MIB, RAWIO, Figures, heading, loop_device, need, show_ratio
from harness import show_side_by_side, take_turns, timed
from known_disk import WITHIN_3, simulated
from lab.fio_recipes import RECIPES

PROGRAMS = {
    "rawio": [RAWIO, "fio", "--rawio-overwrite"],
    "fio": ["fio"],
}
LARGE_WRITES = ("aws-random-writes", "aws-write-beside-read", "google-write")
# These end by their size, too soon for fio's clock of whole milliseconds.
LONGER = {"etcd": ["--size=22m"], "aws-read-once": ["--loops=20"]}
ON_DEV_ZERO = {
    "default random reads": "--rw=randread",
    "Zipf": "--rw=randread --random_distribution=zipf:1.2",
    "a mix with bssplit and fresh data": "--rw=randrw --bssplit=4k/70:16k/30 --refill_buffers",
}


def run(program: str, arguments: list[str]) -> Figures:
    """The median latency is that of the busiest direction of the first job."""
    output = timed(*PROGRAMS[program], "--output-format=json", *arguments).stdout
    jobs = json.loads(output[output.index("{") :])["jobs"]
    sides = [job[op] for job in jobs for op in ("read", "write")]
    latency = max(sides[:2], key=lambda side: int(side["total_ios"]))["lat_ns"]
    # The percentages are of the time of all a group's jobs together, in milliseconds.
    cpu_us = sum((job["usr_cpu"] + job["sys_cpu"]) * job["job_runtime"] * 10 for job in jobs)
    return {
        "IOPS": sum(side["iops"] for side in sides),
        "p50": latency.get("percentile", {}).get("50.000000", 0) / 1e6,
        "CPU us per I/O": cpu_us / sum(side["total_ios"] for side in sides),
        "bytes a second": sum(side["bw_bytes"] for side in sides),
        "CPU us per MiB": cpu_us / sum(side["io_bytes"] for side in sides) * MIB,
    }


def under_both(arguments: list[str]) -> list[Figures]:
    contenders = {program: partial(run, program, arguments) for program in PROGRAMS}
    return list(take_turns(contenders).values())


@contextmanager
def place_on(device: str, whole: bool) -> Iterator[str]:
    if whole:
        yield device
        return
    timed("mkfs.ext4", "-qF", "-E", "lazy_itable_init=0,lazy_journal_init=0,nodiscard", device)
    with tempfile.TemporaryDirectory(prefix="rawio-bench-") as directory:
        timed("mount", device, directory)
        try:
            yield directory
        finally:
            timed("umount", directory)


def recipes_on(device: str, runtime: str, **more: object) -> Iterator[tuple[str, list[str]]]:
    for name, recipe in RECIPES.items():
        with place_on(device, recipe.on_device) as place:
            # Each run has new files, since writing over old ones is other work.
            unlink = int(not recipe.on_device)
            # In a short run, chance decides how many random arrivals there are.
            time = "2s" if "rate_process" in recipe.shared else runtime
            yield name, recipe.arguments(place, time, unlink=unlink, **more)


def costs() -> None:
    with loop_device(64 * MIB) as device:
        for name, arguments in recipes_on(device, "300ms"):
            heading(f"The recipe {name}, on a loop device over tmpfs: rawio / fio")
            targets = {"IOPS": ">= 1", "CPU us per I/O": "<= 1"}
            if name == "cockroachdb":  # fio cuts its reads short
                targets = {"bytes a second": ">= 1", "CPU us per MiB": "<= 1"}
            line = arguments + LONGER.get(name, [])
            ours = partial(run, "rawio", line)
            show_side_by_side(ours, partial(run, "fio", line), targets)
            if name in LARGE_WRITES:
                heading("The same, where fio too makes new data for every write")
                refilling = partial(run, "fio", ["--refill_buffers=1", *line])
                show_side_by_side(ours, refilling, dict.fromkeys(targets, ""))


def main() -> None:
    need("fio")
    heading("One fio command under both programs, on /dev/zero")
    for label, options in ON_DEV_ZERO.items():
        line = f"--name=j --filename=/dev/zero --size=1g --time_based --runtime=1 {options}"
        ours, theirs = under_both(line.split())
        show_ratio(f"{label}: IOPS", ours["IOPS"], theirs["IOPS"], ">= 1.8")
    need("mkfs.ext4", root=True)
    costs()
    heading("The recipes on the 5 ms disk, rawio / fio")
    with simulated(64 * MIB, latency=0.005) as disk:
        for name, arguments in recipes_on(disk.path, "2s", lat_percentiles=1, gtod_reduce=0):
            ours, theirs = under_both(arguments)
            show_ratio(f"{name}: IOPS", ours["IOPS"], theirs["IOPS"], WITHIN_3)
            show_ratio(f"{name}: median in ms", ours["p50"], theirs["p50"], WITHIN_3)
