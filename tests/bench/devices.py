"""rawio beside fio where the kernel does real work: a loop device, and a file on a disk."""

from harness import BUILD, GIB, Figures, fio, fio_queue, heading, loop_device, rawio
from harness import scratch_file, show_ratio, take_turns


def ours(path: str, depth: int) -> Figures:
    (result,) = rawio("-RR", "-c", "4k", "-q", depth, "-t", 1, path)["results"]
    return {"iops": result["iops"], "cpu": result["total_pct"] * 1e4 / result["iops"]}


def theirs(path: str, depth: int) -> Figures:
    load = {"rw": "randread", "bs": "4k", "numjobs": 8, "time_based": 1, "runtime": 1}
    job = fio(filename=path, direct=1, invalidate=0, **load, **fio_queue(depth))
    # fio's percentages are of the time of all its jobs together, in milliseconds.
    cpu_us = (job["usr_cpu"] + job["sys_cpu"]) * job["job_runtime"] * 10
    return {"iops": job["read"]["iops"], "cpu": cpu_us / job["read"]["total_ios"]}


def compare(title: str, path: str) -> None:
    rawio("-SR", "--prefill", "-n", 1, path)
    for depth in 1, 32:
        heading(f"4 KiB random reads of {title}, 8 workers, depth {depth}")
        got = take_turns({"rawio": lambda: ours(path, depth), "fio": lambda: theirs(path, depth)})
        show_ratio("IOPS, rawio / fio", got["rawio"]["iops"], got["fio"]["iops"], ">= 1")
        show_ratio("CPU us per I/O, rawio / fio", got["rawio"]["cpu"], got["fio"]["cpu"], "< 1")


def main() -> None:
    with scratch_file(GIB, str(BUILD)) as path:
        compare("a file in the build directory", path)
    with loop_device(GIB) as path:
        compare("a loop device over tmpfs", path)
