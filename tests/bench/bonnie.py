"""rawio bonnie++ beside Debian's, and rawio fs beside the known speed of a simulated disk."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from harness import GIB, KIB, MIB, RAWIO, Figures, Unavailable
from harness import heading, loop_device, need, rawio, show_ratio, show_side_by_side, timed
from lab.simdisk import SimDisk, unavailable

SMALL = ["seq_create", "seq_stat", "seq_del", "ran_create", "ran_stat", "ran_del"]

FILE_MIB, SEEKS, FILES = 256, 50_000, 32 * 1024
FLAGS = f"-u root -r 0 -s {FILE_MIB}:8k:{SEEKS} -f1 -n {FILES // 1024}".split()
WORK = {
    "putc": KIB,
    **dict.fromkeys(["put_block", "rewrite"], FILE_MIB * KIB),
    "getc": KIB,
    "get_block": FILE_MIB * KIB,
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


def watch(command: list[str]) -> list[float]:
    """Each test's seconds: from its "name..." to the end of that line."""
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
        process.stdout.read()
    if process.returncode != 0 or len(seconds) != len(WORK):
        raise RuntimeError(f"{command} ended with {process.returncode} in test {len(seconds)}")
    return seconds


def rates(*program: str) -> Figures:
    """On a new file system each time, since ext4 is slow to reuse the inodes of deleted files."""
    with loop_device(GIB) as device, ext4_on(device, "-N", str(2 * FILES)) as directory:
        seconds = watch([*program, *FLAGS, "-d", directory])
    return {test: WORK[test] / taken for test, taken in zip(WORK, seconds)}


def beside_the_original() -> None:
    """Neither prints a rate for a test of under half a second, so all are timed from outside."""
    heading(f"rawio bonnie++ / bonnie++ on ext4 in memory, {' '.join(FLAGS)}")
    ours, theirs = partial(rates, RAWIO, "bonnie++"), partial(rates, "bonnie++")
    targets = dict.fromkeys(WORK, "") | dict.fromkeys(["putc", "getc", *SMALL], ">= 0.95")
    show_side_by_side(ours, theirs, targets)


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
