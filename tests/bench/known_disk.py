"""Is rawio right where the answer is known? Its figures on the simulated disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from harness import MIB, Figures, Unavailable, fio, heading, rawio, show_ratio, take_turns
from lab.simdisk import SimDisk, unavailable

FIO_ENGINES = {"sync": "psync", "uring": "io_uring", "aio": "libaio"}
WITHIN_3 = "0.97 to 1.03"
WITHIN_10 = "0.9 to 1.1"


@contextmanager
def simulated(size: int, **settings: float) -> Iterator[SimDisk]:
    if reason := unavailable():
        raise Unavailable(reason)
    with SimDisk(size, volatile=0) as disk:
        # Memory is slow at its first touch, which must not count as the disk's time.
        for offset in range(0, size, MIB):
            disk.poke(offset, b"\xff" * MIB)
        disk.set(**settings)
        yield disk


def only_result(*arguments: object) -> Any:
    (result,) = rawio(*arguments)["results"]
    return result


def by_rawio(disk: SimDisk, engine: str, workers: int, depth: int) -> Figures:
    load = ("--engine", engine, "-p", workers, "-q", depth)
    result = only_result("-RR", "-c", "4k", "-t", 1, *load, disk)
    return {
        "iops": result["iops"],
        "p50": result["latency_ns"]["p50"] / 1e6,
        "product": result["iops"] * result["latency_ns"]["mean"] / 1e9,
        "depth": result["achieved_depth"],
    }


def by_fio(disk: SimDisk, engine: str, workers: int, depth: int) -> Figures:
    load = {"ioengine": FIO_ENGINES[engine], "numjobs": workers, "iodepth": depth}
    job = fio(filename=disk, direct=1, rw="randread", bs="4k", runtime=1, lat_percentiles=1, **load)
    read = job["read"]
    return {"iops": read["iops"], "p50": read["lat_ns"]["percentile"]["50.000000"] / 1e6}


def against_fio(disk: SimDisk, engine: str, in_flight: int) -> None:
    workers, depth = (in_flight, 1) if engine == "sync" else (1, in_flight)
    load = (disk, engine, workers, depth)
    medians = take_turns({"rawio": partial(by_rawio, *load), "fio": partial(by_fio, *load)})
    ours, theirs = medians["rawio"], medians["fio"]
    heading(f"The 5 ms disk: {engine}, {in_flight} in flight")
    show_ratio("IOPS, rawio / fio", ours["iops"], theirs["iops"], WITHIN_3)
    show_ratio("median latency in ms, rawio / fio", ours["p50"], theirs["p50"], WITHIN_3)
    show_ratio("IOPS x mean latency / achieved depth", ours["product"], ours["depth"], WITHIN_3)
    show_ratio("achieved depth / depth asked for", ours["depth"], in_flight, WITHIN_3)


def stall() -> None:
    with simulated(16 * MIB) as disk:
        disk.stall(1, nth=5000)
        result = only_result("-RR", "-c", "4k", "--rate", 1000, "-t", 10, disk)
    latency, service = (result[name]["p99"] / 1e6 for name in ("latency_ns", "service_ns"))
    heading("1000 IOPS for 10 s, with one stall of 1 s")
    show_ratio("p99 latency in ms / the 900 expected", latency, 900, WITHIN_10)
    show_ratio("p99 service time / p99 latency, in ms", service, latency, "near 0")


def cliff() -> None:
    fast, slow, cache = 200 * MIB, 40 * MIB, 256 * MIB
    with simulated(64 * MIB, bandwidth=fast) as disk:
        steady = only_result("-SW", "-t", 5, disk).get("cliff")
        disk.set(write_cache=cache, cliff_bandwidth=slow)
        found = only_result("-SW", "-t", 5, disk).get("cliff")
    heading("Writes that drop from 200 to 40 MiB/s after 256 MiB")
    if found:
        show_ratio("MiB until the cliff, found / true", found["at_bytes"] / MIB, 256, WITHIN_10)
        show_ratio("MiB/s before, found / true", found["before_kib_per_s"] / 1024, 200, WITHIN_10)
        show_ratio("MiB/s after, found / true", found["after_kib_per_s"] / 1024, 40, WITHIN_10)
    else:
        print("  MISSED: no cliff was found")
    print(f"  at a steady 200 MiB/s: {f'a FALSE cliff, {steady}' if steady else 'no cliff'}")


def main() -> None:
    with simulated(64 * MIB, latency=0.005) as disk:
        for engine in FIO_ENGINES:
            for in_flight in (1, 8):
                against_fio(disk, engine, in_flight)
    stall()
    cliff()
