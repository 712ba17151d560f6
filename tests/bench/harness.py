"""What the benchmarks share: programs take turns, and the figures are ratios of medians."""

import json
import math
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
RAWIO = str(Path(os.environ.get("RAWIO", ROOT / "rawio")).resolve())
BUILD = Path(os.environ.get("RAWIO_BUILD", ROOT / "build"))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))
LEAST_PAIRS, MOST_PAIRS = min(11, 2 * ROUNDS), 6 * ROUNDS - 1
PRECISION = 0.03
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

Figures = dict[str, float]
Taken = TypeVar("Taken")


class Unavailable(Exception):
    """This machine cannot run the benchmark; the message says why."""


def need(*tools: str, root: bool = False) -> None:
    if root and os.geteuid() != 0:
        raise Unavailable("needs root")
    for tool in tools:
        if not shutil.which(tool):
            raise Unavailable(f"needs {tool}")


@dataclass
class Timed:
    stdout: str
    seconds: float
    user: float
    system: float


def timed(*command: object, statuses: tuple[int, ...] = (0,)) -> Timed:
    """Runs a program, which must succeed. The CPU times include its children."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode not in statuses:
            raise RuntimeError(f"{words} ended with {process.returncode}: {err.read()}")
        return Timed(out.read(), seconds, usage.ru_utime, usage.ru_stime)


def rawio(*arguments: object, statuses: tuple[int, ...] = (0,)) -> Any:
    """The JSON document of a run."""
    return json.loads(timed(RAWIO, *arguments, "--format", "json", statuses=statuses).stdout)


def fio_command(**options: object) -> list[str]:
    """Latency on, and no random map."""
    need("fio")
    fixed = ["--name=bench", "--output-format=json", "--group_reporting", "--norandommap"]
    return ["fio", *fixed, *(f"--{name}={value}" for name, value in options.items())]


def fio_queue(depth: int) -> dict[str, object]:
    """fio's best settings for a depth: batched submit and reap, fixed buffers and files."""
    if depth == 1:
        return {"ioengine": "psync"}
    return {
        "ioengine": "io_uring",
        "iodepth": depth,
        "iodepth_batch_submit": depth,
        "iodepth_batch_complete_max": depth,
        "fixedbufs": 1,
        "registerfiles": 1,
    }


def fio(**options: object) -> Any:
    """The one group of fio's JSON."""
    output = timed(*fio_command(**options)).stdout
    return json.loads(output[output.index("{") :])["jobs"][0]


def every_turn(
    contenders: Mapping[str, Callable[[], Taken]], rounds: int
) -> dict[str, list[Taken]]:
    """The order is shuffled, since a run can be slowed by what the one before left to clean up."""
    names, order = list(contenders), random.Random(0)
    taken: dict[str, list[Taken]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in order.sample(names, len(names)):
            taken[name].append(contenders[name]())
    return taken


def take_turns(
    contenders: Mapping[str, Callable[[], Figures]], rounds: int = ROUNDS
) -> dict[str, Figures]:
    """Each contender's median of each figure."""
    return {
        name: {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        for name, runs in every_turn(contenders, rounds).items()
    }


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def show_ratio(label: str, ours: float, theirs: float, target: str = "", within: str = "") -> None:
    figures = f"{ours:,.{3 if ours < 100 else 0}f} / {theirs:,.{3 if theirs < 100 else 0}f}"
    figures += f"; {within}" if within else ""
    goal = f"  target {target}" if target else ""
    print(f"  {label:<46} {ours / theirs:7.3f}  ({figures}){goal}", flush=True)


def median_interval(ratios: list[float]) -> tuple[float, float]:
    """Holds the true median 95 times in 100, whatever the distribution."""
    ranked, count = sorted(ratios), len(ratios)
    outside = max(0, math.floor((count - 1.96 * math.sqrt(count) - 1) / 2))
    return ranked[outside], ranked[-1 - outside]


def show_paired(label: str, ours: list[float], theirs: list[float], target: str = "") -> None:
    """Shows the round with the median ratio, which the machine's drift between rounds spares."""
    rounds = sorted(zip(ours, theirs), key=lambda pair: pair[0] / pair[1])
    low, high = median_interval([one / other for one, other in rounds])
    within = f"{low:.3f} to {high:.3f} in {len(rounds)} rounds"
    show_ratio(label, *rounds[len(rounds) // 2], target, within)


def show_side_by_side(
    ours: Callable[[], Figures], theirs: Callable[[], Figures], targets: Mapping[str, str]
) -> None:
    """Shows each figure's ratio, once the rounds tell 3% for those with a target, or run out."""
    rounds: list[tuple[Figures, Figures]] = []
    order = random.Random(0)

    def is_told(name: str) -> bool:
        ratios = [one[name] / other[name] for one, other in rounds]
        low, high = median_interval(ratios)
        return not targets[name] or high - low <= 2 * PRECISION * statistics.median(ratios)

    while len(rounds) < MOST_PAIRS and (
        len(rounds) < LEAST_PAIRS or not all(map(is_told, targets))
    ):
        if order.random() < 0.5:
            rounds.append((ours(), theirs()))
        else:
            first = theirs()
            rounds.append((ours(), first))
    for name, target in targets.items():
        show_paired(
            name, [one[name] for one, _ in rounds], [two[name] for _, two in rounds], target
        )


@contextmanager
def scratch_file(size: int, directory: str = "/dev/shm") -> Iterator[str]:
    """A sparse file, by default on tmpfs."""
    with tempfile.TemporaryDirectory(prefix="rawio-bench-", dir=directory) as home:
        path = Path(home, "disk")
        path.touch()
        os.truncate(path, size)
        yield str(path)


@contextmanager
def loop_device(size: int, directory: str = "/dev/shm") -> Iterator[str]:
    need("losetup", root=True)
    with scratch_file(size, directory) as image:
        path = timed("losetup", "-f", "--show", image).stdout.strip()
        if not path.startswith("/dev/loop"):
            raise RuntimeError(f"losetup printed {path!r}")
        try:
            yield path
        finally:
            timed("losetup", "-d", path)
