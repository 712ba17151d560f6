"""A disk with known speed and faults, as a real loop device. README.md is the guide.

Offsets and sizes are bytes, times are seconds, and bandwidths are bytes per second.
"""

import contextlib
import copy
import mmap
import os
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, NamedTuple

import pytest

LAB = Path(__file__).resolve().parent
ROOT = LAB.parent.parent
BUILD = ROOT / os.environ.get("RAWIO_BUILD", "build")
SERVER = BUILD / "simdisk"

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
FILLS = ("zeros", "ones", "noise")
# Two at once may pick one node, and the loser holds it open for writing, which the guard sees.
LOSETUP = ("flock", "--close", "/dev", "losetup")
OPS = {"R": 1, "W": 2, "F": 4, "D": 8}


class Request(NamedTuple):
    op: str  # "R", "W", "F" or "D"
    offset: int
    length: int
    ok: bool
    depth: int  # in flight when it arrived, itself included
    start: float  # on the clock of time.monotonic()
    end: float


class Counters(NamedTuple):
    reads: int
    writes: int
    flushes: int
    bytes_read: int
    bytes_written: int
    errors: int
    in_flight: int
    max_in_flight: int
    hung: int
    unflushed_bytes: int


def unavailable() -> str | None:
    """Why there can be no simulated disk here, or None."""
    if os.geteuid() != 0:
        return "the simulated disk needs root"
    for node in ("/dev/fuse", "/dev/loop-control"):
        if not os.path.exists(node):
            return f"the simulated disk needs {node}"
    if not SERVER.exists():
        return f"{SERVER} is not built: it needs libfuse3-dev"
    return None


def _losetup(*arguments: object) -> str:
    command = [*LOSETUP, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class SimDisk:
    """One simulated disk. Keywords beyond those named are passed to set()."""

    def __init__(
        self,
        size: int = 64 * MIB,
        sector: int = 512,
        fill: str = "zeros",
        volatile: int = 64 * MIB,
        **settings: float,
    ) -> None:
        self.size, self.sector = size, sector
        arguments = [str(number) for number in (size, sector, FILLS.index(fill), volatile)]
        self.home = Path(tempfile.mkdtemp(prefix="simdisk-")).resolve()
        self._backing = self.home / "mnt/disk"
        self._lock = threading.Lock()
        self._undo = contextlib.ExitStack()
        self._server = subprocess.Popen(
            [str(LAB / "simdisk-run"), str(SERVER), str(self.home), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C must not stop the clean-up
        )
        try:
            self.counters()  # answered once the file system is mounted
            self.path = self._attach()
            self.set(**settings)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "SimDisk":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__

    def close(self) -> None:
        """Fail whatever is in flight, hung or not, and take the disk away."""
        self._undo.close()
        if self._server.returncode is None:
            self._server.communicate(timeout=60)

    def merge_neighbours(self, allowed: bool) -> None:
        """The kernel keeps this for the loop device's next user, so closing puts it back."""
        setting = Path("/sys/block", Path(self.path).name, "queue/nomerges")
        self._undo.callback(setting.write_text, setting.read_text())
        setting.write_text("0" if allowed else "2")

    def _attach(self) -> str:
        path = _losetup("--find", "--show", "--direct-io=on", "-b", self.sector, self._backing)
        if not path.startswith("/dev/loop"):
            raise RuntimeError(f"losetup named no device: {path!r}")
        return path

    def _ask(self, verb: str, name: str = "-", *numbers: float) -> list[int]:
        assert self._server.stdin and self._server.stdout
        command = " ".join([verb, name, *(repr(float(number)) for number in numbers)])
        with self._lock:
            print(command, file=self._server.stdin, flush=True)
            answer = self._server.stdout.readline().split()
        if not answer:
            raise RuntimeError("the simulated disk's server has ended")
        if answer.pop() != "ok":
            raise ValueError(f"the simulated disk refused: {command}")
        return [int(word) for word in answer]

    def set(self, **settings: float) -> None:
        for name, value in settings.items():
            self._ask("set", name, value)

    def counterfeit(self, kind: str, real: int, period: int = 8 * MIB, cache: int = 0) -> None:
        """Hold only `real` bytes. The kinds are wrap, discard, alternate and allocate."""
        self._ask("fake", kind, real, period, cache)

    def _plant(
        self,
        kind: str,
        value: float,
        offset: int | None,
        length: int | None,
        ops: str,
        nth: int = 1,
        times: int = 0,
        stride: int | None = None,
    ) -> None:
        if length is None:
            length = self.size if offset is None else self.sector
        mask = sum(OPS[op] for op in ops)
        stride = stride or self.sector
        self._ask("fault", kind, mask, offset or 0, length, stride, nth, times, value)

    # Faults of sectors.

    def unreadable(
        self, offset: int, length: int | None = None, heals: bool = False, **when: int
    ) -> None:
        self._plant("unreadable", heals, offset, length, "R", **when)

    def unwritable(self, offset: int, length: int | None = None, **when: int) -> None:
        self._plant("unwritable", 0, offset, length, "W", **when)

    def flip(self, offset: int, length: int | None = None, bits: int = 1, **when: int) -> None:
        self._plant("flip", bits, offset, length, "R", **when)

    def lose_writes(self, offset: int, length: int | None = None, **when: int) -> None:
        self._plant("lose", 0, offset, length, "W", **when)

    def misdirect(self, offset: int, length: int | None = None, *, to: int, **when: int) -> None:
        self._plant("misdirect", to, offset, length, "W", **when)

    # Faults of requests.

    def slow(
        self, offset: int, length: int | None = None, *, delay: float, ops: str = "RW", **when: int
    ) -> None:
        self._plant("slow", delay, offset, length, ops, **when)

    def throttle(
        self, offset: int, length: int, *, bandwidth: float, ops: str = "RW", **when: int
    ) -> None:
        self._plant("throttle", bandwidth, offset, length, ops, **when)

    def hang(
        self, offset: int | None = None, length: int | None = None, ops: str = "RW", **when: int
    ) -> None:
        self._plant("hang", 0, offset, length, ops, **when)

    def fail(
        self, offset: int | None = None, length: int | None = None, ops: str = "RW", **when: int
    ) -> None:
        self._plant("fail", 0, offset, length, ops, **when)

    def die(
        self, offset: int | None = None, length: int | None = None, ops: str = "RW", nth: int = 1
    ) -> None:
        self._plant("die", 0, offset, length, ops, nth, times=1)

    def stall(self, seconds: float, nth: int | None = None, ops: str = "RW") -> None:
        """Answer nothing for a while: from now, or from the nth request after now."""
        if nth is None:
            self._ask("stall", "-", seconds)
        else:
            self._plant("stall", seconds, None, None, ops, nth, times=1)

    def release(self) -> None:
        """End every hang and stall, and answer all that is in flight."""
        self._ask("clear", "hang")
        self._ask("release")

    def heal(self) -> None:
        """Remove every planted fault."""
        self._ask("clear", "all")
        self._ask("release")

    # Power and cables.

    def power_cut(self, seed: int = 1) -> list[int]:
        """Lose and tear unflushed writes, and return the offsets of the sectors that suffered.

        What is in flight fails. The disk then works again, unless it was dead before.
        """
        return sorted({*self._ask("power-cut", "-", seed)})

    def vanish(self) -> None:
        """Act as an unplugged disk does: fail what is in flight and shrink to nothing."""
        self.set(dead=True)
        os.truncate(self._backing, 0)
        _losetup("--set-capacity", self.path)

    def replug(self) -> None:
        """Come back alive with the same contents, as a new loop device: `path` changes."""
        self.set(dead=False)
        os.truncate(self._backing, self.size)
        old, self.path = self.path, self._attach()
        _losetup("--detach", old)

    # Looking on.

    def counters(self) -> Counters:
        return Counters(*self._ask("counters"))

    def wait_until(self, condition: Callable[[Counters], object], timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while not condition(counters := self.counters()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the simulated disk stayed at {counters}")
            time.sleep(0.002)

    def trace(self, ops: str = "RWFD") -> list[Request]:
        """The requests answered since the start or clear_trace(), in order of arrival."""
        names = {OPS[op]: op for op in ops}
        requests = []
        self._ask("flush-trace")
        for line in (self.home / "trace").read_text().split("\n")[:-1]:
            op, offset, length, ok, depth, start, end = map(int, line.split())
            if op in names:
                requests.append(
                    Request(names[op], offset, length, bool(ok), depth, start / 1e9, end / 1e9)
                )
        return sorted(requests, key=lambda request: request.start)

    def clear_trace(self) -> None:
        """Forget the trace so far. The disk should be idle."""
        self._ask("flush-trace")
        os.truncate(self.home / "trace", 0)

    def peek(self, offset: int, length: int) -> bytes:
        """Read whole sectors with no delay, fault or trace."""
        return _read(self.home / "mnt/media", offset, length)

    def poke(self, offset: int, data: bytes) -> None:
        """Write whole sectors with no delay, fault or trace."""
        _write(self.home / "mnt/media", offset, data)

    def read(self, offset: int, length: int) -> bytes:
        """Read through the loop device, with direct I/O."""
        return _read(self.path, offset, length)

    def write(self, offset: int, data: bytes) -> None:
        """Write through the loop device, with direct I/O and no flush."""
        _write(self.path, offset, data)

    def flush(self) -> None:
        with open(self.path, "rb", buffering=0) as device:
            os.fsync(device)


def share_bus(disks: Iterable[SimDisk], bandwidth: float) -> None:
    """Put the disks on one bus, which all their reads and writes must cross in turn."""
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as bus:
        bus.truncate(mmap.PAGESIZE)
        for disk in disks:
            disk._ask("bus", bus.name, bandwidth)


class Serials:
    """Serial numbers for loop devices, which a program sees if it has `environment`."""

    def __init__(self, home: Path) -> None:
        self._files, library = home / "serials", home / "serials.so"
        build = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", str(library)]
        subprocess.run([*build, str(LAB / "serials.c")], check=True)
        self.environment = {
            "LD_PRELOAD": str(library),
            "LAB_SERIALS": str(self._files),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def beside(self, home: Path) -> "Serials":
        """Another set of serials, with no second build of the library."""
        other = copy.copy(self)
        other._files = home / "serials"
        other.environment = self.environment | {"LAB_SERIALS": str(other._files)}
        return other

    def show(self, serials: dict[str, str]) -> None:
        """These devices have these serials, and no other has any."""
        shutil.rmtree(self._files, ignore_errors=True)
        self._files.mkdir()
        for path, serial in serials.items():
            (self._files / Path(path).name).write_text(serial)


@contextlib.contextmanager
def _direct(path: str | Path, mode: int, length: int) -> Iterator[tuple[int, mmap.mmap]]:
    descriptor = os.open(path, mode | os.O_DIRECT)
    try:
        with mmap.mmap(-1, length) as aligned_buffer:
            yield descriptor, aligned_buffer
    finally:
        os.close(descriptor)


def _read(path: str | Path, offset: int, length: int) -> bytes:
    with _direct(path, os.O_RDONLY, length) as (descriptor, buffer):
        return buffer[: os.preadv(descriptor, [buffer], offset)]


def _write(path: str | Path, offset: int, data: bytes) -> None:
    with _direct(path, os.O_WRONLY, len(data)) as (descriptor, buffer):
        buffer[:] = data
        if os.pwrite(descriptor, buffer, offset) != len(data):
            raise OSError(f"short write to {path} at {offset}")


@pytest.fixture
def simdisk() -> Iterator[Callable[..., SimDisk]]:
    """Makes disks, with SimDisk's arguments, that last until the test ends."""
    if reason := unavailable():
        pytest.skip(reason)
    with contextlib.ExitStack() as disks:

        def make(*arguments: Any, **keywords: Any) -> SimDisk:
            return disks.enter_context(SimDisk(*arguments, **keywords))

        yield make
