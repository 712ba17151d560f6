"""How closely compare finds a known difference, with its default rounds."""

from harness import MIB, Unavailable, heading, rawio
from lab.simdisk import SimDisk, unavailable


def show(label: str, first: SimDisk, second: SimDisk, target: str) -> None:
    document = rawio("compare", "-RR", "-c", "4k", first.path, second.path)
    (found,) = document["comparisons"]
    interval = f"({found['low']:.3f}-{found['high']:.3f}) {found['verdict']}"
    print(f"  {label:<46} {found['ratio']:7.3f}  {interval}  target {target}", flush=True)


def main() -> None:
    if reason := unavailable():
        raise Unavailable(reason)
    heading("compare, on simulated disks")
    size = 1024 * MIB
    with SimDisk(size, latency=0.005) as first, SimDisk(size, latency=0.0055) as second:
        show("5.5 ms against 5 ms", first, second, "0.91, slower")
        second.set(latency=0.005, read_cache=MIB)
        show("5 ms with a 1 MiB read cache against 5 ms", first, second, "1.00")
