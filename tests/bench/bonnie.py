"""rawio bonnie++ beside Debian's, and rawio fs beside the known speed of a simulated disk."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness import GIB, KIB, MIB, RAWIO, ROUNDS, Figures, Unavailable
from harness import heading, loop_device, need, rawio, show_ratio, take_turns, timed
from lab.simdisk import SimDisk, unavailable

BIG = ["putc", "put_block", "rewrite", "getc", "get_block", "seeks"]
SMALL = ["seq_create", "seq_stat", "seq_del", "ran_create", "ran_stat", "ran_del"]
FIELD_OF = {**dict(zip(BIG, range(9, 21, 2))), **dict(zip(SMALL, range(26, 38, 2)))}

# Enough work that the original gives figures: it gives none for a test of under half a second.
FLAGS = ["-q", "-u", "root", "-r", "0", "-s", "3g:8k:400000", "-n", "384"]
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


def rates(*program: str) -> Figures:
    """On a new file system each time, since ext4 is slow to reuse the inodes of deleted files."""
    with loop_device(4 * GIB) as device, ext4_on(device, "-N", "500000") as directory:
        fields = timed(*program, *FLAGS, "-d", directory).stdout.strip().split(",")
    return {
        test: math.inf if "+" in fields[at] else float(fields[at]) for test, at in FIELD_OF.items()
    }


def beside_the_original() -> None:
    heading(f"rawio bonnie++ / bonnie++ on ext4 in memory, {' '.join(FLAGS)}")
    programs = {"ours": partial(rates, RAWIO, "bonnie++"), "theirs": partial(rates, "bonnie++")}
    medians = take_turns(programs, min(ROUNDS, 3))
    for test in FIELD_OF:
        ours, theirs = medians["ours"][test], medians["theirs"][test]
        if math.isinf(ours) or math.isinf(theirs):
            print(f"  {test:<46} too quick to time  ({ours:,.0f} / {theirs:,.0f})")
        else:
            show_ratio(test, ours, theirs, "0.85 to 1.15")


def beside_a_known_disk() -> None:
    if reason := unavailable():
        raise Unavailable(reason)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / GIB
    heading(f"rawio fs -s 128m / the limit of the disk under ext4, with {memory:.0f} GiB of memory")
    with SimDisk(512 * MIB) as disk, ext4_on(disk.path) as directory:
        disk.set(bandwidth=LIMIT)
        results = rawio("fs", "-s", "128m", directory)["results"]
    for row in results:
        if row["test"] in ("put_block", "get_block"):
            show_ratio(row["test"], row["kib_per_s"], LIMIT / KIB, "0.85 to 1.15")


def main() -> None:
    need("bonnie++", "mkfs.ext4", root=True)
    beside_the_original()
    beside_a_known_disk()
