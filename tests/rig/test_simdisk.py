"""The simulated disk does what other tests rely on."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.simdisk import KIB, MIB, ROOT, TIB, share_bus
from support import children_of, need

SECTOR = 512
OLD, NEW = b"o" * SECTOR, b"n" * SECTOR


def noise(length, seed=1):
    return random.Random(seed).randbytes(length)


def took(action, *arguments):
    start = time.monotonic()
    action(*arguments)
    return time.monotonic() - start


def fails(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        assert error.strerror == "Input/output error"
        return True
    return False


def leftovers(home):
    listings = [Path("/proc/mounts").read_text(), subprocess.getoutput("losetup --list")]
    return home.exists() or any(str(home) in listing for listing in listings)


@pytest.mark.parametrize("sector", [512, 4096])
def test_a_huge_disk_stores_and_traces(simdisk, sector):
    disk = simdisk(20 * TIB, sector)
    facts = Path("/sys/block", Path(disk.path).name)
    assert int((facts / "size").read_text()) * 512 == 20 * TIB
    assert int((facts / "queue/logical_block_size").read_text()) == sector
    assert int((facts / "loop/dio").read_text()) == 1
    last, data = 20 * TIB - sector, noise(sector)
    disk.clear_trace()
    disk.write(last, data)
    disk.flush()
    assert disk.read(last, sector) == disk.peek(last, sector) == data
    assert [request[:4] for request in disk.trace()] == [
        ("W", last, sector, True),
        ("F", 0, 0, True),
        ("R", last, sector, True),
    ]


def test_a_requests_times_lie_within_the_senders_though_the_server_is_held_up(simdisk):
    need("strace")
    disk = simdisk()
    (server,) = children_of(disk._server.pid)
    after_each_reply = ["-e", "trace=writev", "-e", "inject=writev:delay_exit=100ms"]
    command = ["strace", "-o", os.devnull, *after_each_reply, "-p", str(server)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        try:
            assert "attached" in tracer.stderr.readline()
            disk.counters()  # answered only once strace has let the server go on
            before = time.monotonic()
            disk.read(0, SECTOR)
            after = time.monotonic()
            (request,) = disk.trace("R")
        finally:
            tracer.terminate()
    assert before <= request.start <= request.end <= after


def test_fills(simdisk):
    assert simdisk().read(MIB, 4096) == bytes(4096)
    assert simdisk(fill="ones").read(MIB, 4096) == b"\xff" * 4096
    disk = simdisk(fill="noise")
    before = disk.read(0, 3 * MIB)
    assert 0 not in before and before[:SECTOR] != before[SECTOR : 2 * SECTOR]
    disk.poke(SECTOR, NEW)
    assert disk.read(0, 3 * MIB) == before[:SECTOR] + NEW + before[2 * SECTOR :]


@pytest.mark.parametrize("op", ["R", "W"])
def test_64_requests_are_in_flight_at_once(simdisk, op):
    disk = simdisk()
    disk.hang()
    with ThreadPoolExecutor(64) as pool:
        action, argument = (disk.read, SECTOR) if op == "R" else (disk.write, NEW)
        jobs = [pool.submit(action, i * MIB, argument) for i in range(64)]
        try:
            disk.wait_until(lambda counters: counters.hung == 64)
            assert not any(job.done() for job in jobs)
        finally:
            disk.release()
    assert [job.exception() for job in jobs] == [None] * 64


def test_latency_overlaps_and_bandwidth_is_shared(simdisk):
    def read_together():
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda i: disk.read(i * MIB, 64 * KIB), range(16)))

    disk = simdisk(latency=0.2)
    assert 0.2 <= took(read_together) < 16 * 0.2
    disk.set(latency=0, bandwidth=10 * MIB)
    assert took(read_together) >= 0.1


def test_requests_wait_for_a_channel(simdisk):
    disk = simdisk(latency=0.03, channels=2)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: disk.read(i * MIB, SECTOR), range(8)))
    requests = disk.trace("R")
    ends = sorted(request.end - requests[0].start for request in requests)
    assert len(ends) == 8 and all(end > 0.0299 * (i // 2 + 1) for i, end in enumerate(ends))


def test_disks_take_turns_on_a_bus(simdisk):
    disks = [simdisk(), simdisk()]
    share_bus(disks, 10 * MIB)
    with ThreadPoolExecutor(2) as pool:
        assert took(lambda: list(pool.map(lambda disk: disk.read(0, 512 * KIB), disks))) >= 0.1


@pytest.mark.parametrize("fill", ["zeros", "noise"])
def test_a_discard_is_traced_and_leaves_zeros(simdisk, fill):
    disk = simdisk(fill=fill)
    disk.write(0, NEW * 32)
    discard = ["blkdiscard", "-f", "-o", str(SECTOR), "-l", str(30 * SECTOR), disk.path]
    subprocess.run(discard, check=True)
    assert disk.read(0, 32 * SECTOR) == NEW + bytes(30 * SECTOR) + NEW
    assert [request[:4] for request in disk.trace("D")] == [("D", SECTOR, 30 * SECTOR, True)]
    disk.set(ignore_discard=True)
    disk.write(0, OLD * 32)
    subprocess.run(discard, check=True)
    assert disk.read(0, 32 * SECTOR) == OLD * 32


def test_what_costs_time(simdisk):
    disk = simdisk(flush_latency=0.05, bandwidth=100 * MIB, slope=0.9)
    assert took(disk.flush) >= 0.05
    assert took(disk.read, 63 * MIB, 512 * KIB) >= 0.04
    disk.throttle(8 * MIB, MIB, bandwidth=MIB)
    assert took(disk.read, 8 * MIB, 64 * KIB) >= 0.06
    disk.set(seek=0.02, stroke=0.1)
    assert took(disk.read, 41 * MIB, SECTOR) >= 0.07
    disk.set(seek=0, stroke=0)
    disk.stall(0.05, nth=1)
    assert took(disk.read, 0, SECTOR) >= 0.05


def test_what_costs_none(simdisk):
    disk = simdisk(read_cache=MIB)
    disk.read(4 * MIB, SECTOR)
    disk.read(0, 4096)
    disk.set(seek=20)
    disk.slow(MIB, delay=20)
    assert took(disk.read, 4096, 4096) < 20  # neither a seek nor the slow sector
    assert took(disk.read, 4 * MIB, SECTOR) < 20  # cached
    disk.set(seek=0)
    disk.slow(4 * MIB, delay=0.05)
    disk.read(8 * MIB, MIB)
    assert took(disk.read, 4 * MIB, SECTOR) >= 0.05  # pushed out


def test_the_write_cache_runs_out(simdisk):
    disk = simdisk(write_cache=MIB, cliff_bandwidth=10 * KIB)
    assert took(disk.write, 0, bytes(MIB)) < 20
    assert took(disk.write, MIB, NEW) >= 0.05


def test_unreadable_and_unwritable_sectors(simdisk):
    disk = simdisk()
    disk.unreadable(SECTOR, 4 * SECTOR, stride=2 * SECTOR)
    disk.unreadable(5 * SECTOR, heals=True)
    disk.unwritable(6 * SECTOR)
    assert [i for i in range(8) if fails(disk.read, i * SECTOR, SECTOR)] == [1, 3, 5]
    assert [i for i in range(8) if fails(disk.write, i * SECTOR, NEW)] == [6]
    assert [i for i in range(8) if fails(disk.read, i * SECTOR, SECTOR)] == [1, 3]
    disk.heal()
    assert disk.read(0, 8 * SECTOR) == NEW * 6 + bytes(SECTOR) + NEW
    disk.fail(ops="F", times=1)
    assert [fails(disk.flush), fails(disk.flush)] == [True, False]


def test_silent_faults(simdisk):
    disk = simdisk()
    disk.flip(0, bits=37)
    assert int.from_bytes(disk.read(0, 4096), "little").bit_count() == 37
    disk.lose_writes(MIB, nth=2)
    disk.misdirect(MIB + SECTOR, to=2 * MIB, nth=2)
    disk.write(MIB, OLD * 3)
    disk.write(MIB, NEW * 3)
    assert disk.read(MIB, 3 * SECTOR) == OLD + OLD + NEW
    assert disk.read(2 * MIB, SECTOR) == NEW


@pytest.mark.parametrize(
    "kind, cache, intact",
    [
        ("wrap", 0, [5, 6, 7]),
        ("discard", 0, [0, 1, 2]),
        ("discard", 2, [0, 1, 2, 6, 7]),
        ("alternate", 0, [0, 1, 4, 5]),
        ("allocate", 0, [0, 1, 4]),
    ],
)
def test_counterfeits(simdisk, kind, cache, intact):
    disk = simdisk(8 * 4096, 4096)
    disk.counterfeit(kind, 3 * 4096, period=4 * 4096, cache=cache * 4096)
    for i in [4, 0, 1, 2, 3] if kind == "allocate" else range(8):
        disk.write(i * 4096, noise(4096, i))
    assert [i for i in range(8) if disk.read(i * 4096, 4096) == noise(4096, i)] == intact


def test_a_power_cut_hurts_only_unflushed_writes(simdisk):
    def cut(seed):
        disk = simdisk()
        disk.write(0, OLD * 512)
        disk.flush()
        for i in range(32):
            disk.write(i * 4096, NEW * 8)
        damaged = disk.power_cut(seed)
        data = disk.read(0, 512 * SECTOR)
        return damaged, [data[at : at + SECTOR] for at in range(0, len(data), SECTOR)]

    damaged, sectors = cut(1)
    assert set(sectors[:256]) == {OLD, NEW, NEW[:256] + OLD[256:]}
    assert set(sectors[256:]) == {OLD}
    assert damaged == [i * SECTOR for i in range(256) if sectors[i] != NEW]
    assert cut(1)[0] == damaged != cut(2)[0]


def test_writes_pushed_out_of_the_volatile_cache_are_safe(simdisk):
    disk = simdisk(volatile=20 * SECTOR)
    for i in range(50):
        disk.write(i * SECTOR, NEW)
    damaged = disk.power_cut()
    assert damaged and min(damaged) >= 30 * SECTOR
    assert damaged == [at for at in range(0, 50 * SECTOR, SECTOR) if disk.read(at, SECTOR) != NEW]


def test_dying_vanishing_and_coming_back(simdisk):
    disk = simdisk()
    disk.write(0, NEW)
    disk.die(nth=2)
    assert [fails(disk.read, 0, SECTOR) for _ in range(3)] == [False, True, True]
    disk.vanish()
    assert disk.read(0, SECTOR) == b""
    disk.replug()
    assert disk.read(0, SECTOR) == NEW


def test_mistakes_are_refused(simdisk):
    disk = simdisk()
    for mistake in (
        lambda: disk.set(latncy=1),
        lambda: disk.unreadable(disk.size),
        lambda: disk.flip(1),
        lambda: disk.counterfeit("wrapped", MIB),
    ):
        with pytest.raises(ValueError):
            mistake()


def test_closing_frees_a_hung_reader(simdisk):
    disk = simdisk()
    disk.hang()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(fails, disk.read, 0, SECTOR)
        disk.wait_until(lambda counters: counters.hung)
        disk.close()
    assert job.result() and not leftovers(disk.home)


def test_a_killed_test_leaves_nothing(simdisk):
    script = "from lab.simdisk import *; d = SimDisk(); print(d.home, flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as test:
        home = Path(test.stdout.readline().strip())
        assert home.name.startswith("simdisk-") and leftovers(home)
        test.kill()
    deadline = time.monotonic() + 30
    while leftovers(home):
        assert time.monotonic() < deadline
        time.sleep(0.02)
