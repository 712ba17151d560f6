"""What does a job cost when there are thousands, each with a small file of its own?"""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from harness import RAWIO, ROUNDS, every_turn, heading, need, show_paired, timed

JOBS = int(os.environ.get("BENCH_JOBS", "1000"))
PHASES = 10
USUAL_LIMIT = ("prlimit", "--nofile=1024")


def seconds(home: Path, program: list[str], rw: str, scale: int, new: bool) -> float:
    """Each contender has its own files, since rawio would refuse to overwrite fio's data."""
    count, phase = scale * JOBS, max(1, JOBS // PHASES)
    files = home / f"{len(program)}-{count}"
    job_file = files.with_suffix(".fio")
    job_file.write_text(
        f"[global]\ndirectory={files}\nsize=64k\nrw={rw}\n"
        + "".join(f"[j{i}]\n" + "stonewall\n" * (i % phase == 0) for i in range(count))
    )
    command = [*USUAL_LIMIT, *program, job_file]
    if new:
        shutil.rmtree(files, ignore_errors=True)
    if not files.exists():
        files.mkdir()
        if not new:
            timed(*command)
    return timed(*command).seconds


def compare(rw: str, new: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="rawio-bench-", dir="/var/tmp") as home:
        run = partial(seconds, Path(home), rw=rw, new=new)
        contenders = {
            "fio": partial(run, ["fio"], scale=1),
            "rawio": partial(run, [RAWIO, "fio"], scale=1),
            "more": partial(run, [RAWIO, "fio"], scale=4),
        }
        taken = every_turn(contenders, ROUNDS)
    label = f"{rw}, {'new' if new else 'existing'} files"
    show_paired(f"{label}, rawio / fio", taken["rawio"], taken["fio"], "0.5 or less")
    show_paired(f"{label}, 4 times the jobs", taken["more"], taken["rawio"], "4.5 or less")


def main() -> None:
    need("fio", "prlimit")
    heading(f"Seconds for {JOBS:,} jobs with a file of 64 KiB each, in {PHASES} phases")
    for rw in ("write", "randread"):
        for new in (True, False):
            compare(rw, new)
