"""The guard's read of a whole range, beside a plain sequential read of it."""

import subprocess
import time
from functools import partial

from harness import BUILD, GIB, MIB, RAWIO, Figures, heading, loop_device, scratch_file
from harness import show_side_by_side, timed
from known_disk import simulated

RATE = "bytes a second"


def rate(size: int, *arguments: object) -> Figures:
    """Over the whole command; or, where the guard first samples, from when it reads in full."""
    command = [RAWIO, *map(str, arguments)]
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=pipe, text=True) as process:
        assert process.stderr
        for line in process.stderr:
            if "first reading" in line:
                start = time.perf_counter()
    if process.returncode != 0:
        raise RuntimeError(f"{command} ended with {process.returncode}")
    return {RATE: size / (time.perf_counter() - start)}


def beside_a_plain_read(title: str, path: str, size: int) -> None:
    heading(f"The guard's full read / rawio -SR, on {title}")
    guarded = partial(rate, size, "-SW", "-n", 1, "--guard", "full", path)
    plain = partial(rate, size, "-SR", "--passes", 1, path)
    show_side_by_side(guarded, plain, {RATE: ">= 0.95"})


def main() -> None:
    with scratch_file(2 * GIB, str(BUILD)) as path:
        timed(RAWIO, "-SW", "--passes", 1, path)
        beside_a_plain_read("a file of rawio's data in the build directory", path, 2 * GIB)
    with loop_device(2 * GIB) as path:
        beside_a_plain_read("a blank loop device over tmpfs", path, 2 * GIB)
        timed(RAWIO, "-SW", "--passes", 1, path)
        beside_a_plain_read("a loop device over tmpfs, full of rawio's data", path, 2 * GIB)
    with simulated(512 * MIB, bandwidth=1000 * MIB, latency=0.0001) as disk:
        beside_a_plain_read("a simulated disk of 1000 MiB/s", disk.path, 512 * MIB)
