"""rawio bonnie++ beside Debian's, and rawio fs beside the known speed of a simulated disk."""

import math
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness import GIB, KIB, MIB, RAWIO, ROUNDS, Figures, Unavailable
from harness import heading, loop_device, need, rawio, show_ratio, take_turns, timed
from lab.simdisk import SimDisk, unavailable

BIG = ["putc", "put_block", "rewrite", "getc", "get_block", "seeks"]
SMALL = ["seq_create", "seq_stat", "seq_del", "ran_create", "ran_stat", "ran_del"]
FIELD_OF = {**dict(zip(BIG, range(9, 21, 2))), **dict(zip(SMALL, range(26, 38, 2)))}

FILE_MIB, SEEKS, FILES = 512, 100_000, 48 * 1024
FLAGS = f"-u root -r 0 -s {FILE_MIB}:8k:{SEEKS} -f1 -n {FILES // 1024}".split()
WORK = {
    **dict.fromkeys(["putc", "getc"], KIB),
    **dict.fromkeys(["put_block", "rewrite", "get_block"], FILE_MIB * KIB),
    "seeks": SEEKS,
    **dict.fromkeys(SMALL, FILES),
}
LIMIT = 50 * MIB


@contextmanager
def ext4_on(device: str, *options: str) -> Iterator[str]:
    eager = "lazy_itable_init=0,lazy_journal_init=0,nodiscard"
    timed("mkfs.ext4", "-q", "-b", "4096", "-E", eager, *options, device)
    with tempfile.TemporaryDirectory(prefix="rawio-bench-") as directory:
        timed("mount", device, directory)
        try:
            yield directory
        finally:
            timed("umount", directory)


def watch(command: list[str]) -> tuple[list[str], list[float]]:
    """The CSV's fields, and each test's seconds: from its "name..." to the end of that line."""
    seconds, began = [], None
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
        assert process.stdout and process.stderr
        while said := os.read(process.stderr.fileno(), 4096):
            now = time.perf_counter()
            for part in said.splitlines(keepends=True):
                if began is None and b"..." in part:
                    began = now
                if began is not None and part.endswith(b"\n"):
                    seconds.append(now - began)
                    began = None
        output = process.stdout.read().decode()
    if process.returncode != 0 or len(seconds) != len(FIELD_OF):
        raise RuntimeError(f"{command} ended with {process.returncode} in test {len(seconds)}")
    return output.splitlines()[-1].split(","), seconds


def rates(*program: str) -> Figures:
    """On a new file system each time, since ext4 is slow to reuse the inodes of deleted files."""
    with loop_device(GIB) as device, ext4_on(device, "-N", str(2 * FILES)) as directory:
        fields, seconds = watch([*program, *FLAGS, "-d", directory])
    figures = {}
    for (test, at), taken in zip(FIELD_OF.items(), seconds):
        figures[test] = math.inf if "+" in fields[at] else float(fields[at])
        figures[f"{test}, by its progress line"] = WORK[test] / taken if taken else math.inf
    return figures


def beside_the_original() -> None:
    """Neither prints a rate for a test of under half a second, so those are timed from outside."""
    heading(f"rawio bonnie++ / bonnie++ on ext4 in memory, {' '.join(FLAGS)}")
    programs = {"ours": partial(rates, RAWIO, "bonnie++"), "theirs": partial(rates, "bonnie++")}
    medians = take_turns(programs, min(ROUNDS, 3))
    ours, theirs = medians["ours"], medians["theirs"]
    for test in FIELD_OF:
        label = f"{test}, by its progress line" if math.isinf(ours[test] + theirs[test]) else test
        show_ratio(label, ours[label], theirs[label], "0.85 to 1.15")


def beside_a_known_disk() -> None:
    if reason := unavailable():
        raise Unavailable(reason)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / GIB
    heading(f"rawio fs -s 128m / the limit of the disk under ext4, with {memory:.0f} GiB of memory")
    with SimDisk(512 * MIB) as disk, ext4_on(disk.path) as directory:
        disk.set(bandwidth=LIMIT)
        results = rawio("fs", "-s", "128m", "--files", "0", directory)["results"]
    for row in results:
        if row["test"] in ("put_block", "get_block"):
            show_ratio(row["test"], row["kib_per_s"], LIMIT / KIB, "0.85 to 1.15")


def main() -> None:
    need("bonnie++", "mkfs.ext4", root=True)
    beside_the_original()
    beside_a_known_disk()
