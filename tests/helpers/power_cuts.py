"""Cutting the simulated disk's power under rawio powercut.

    PYTHONPATH=tests:tests/helpers python3 -m power_cuts 100

makes so many seeded cuts of an honest disk and of one that ignores flushes, and counts verdicts.
"""

import collections
import random
import sys
import tempfile
from pathlib import Path

from lab.simdisk import SimDisk
from support import KIB, MIB, finish, rawio_json, start

SECTOR = 512


def stamp_of(sector):
    """Offset, run and label, as docs/formats.md gives them."""

    def step_back(word):
        word = word * pow(1 + (1 << 17), -1, 1 << 64) % (1 << 64)
        return word ^ word >> 29 ^ word >> 58

    words = [int.from_bytes(sector[at : at + 8], "little") for at in range(0, 128, 8)]
    return tuple(words[at] ^ step_back(words[8 + at]) for at in (1, 2, 3))


def write_in(sector):
    """The number of the write that made this sector, or None for the layout."""
    label = stamp_of(sector)[2]
    return label % (1 << 32) if label >> 46 & 3 == 1 else None


def receipted(receipts):
    return {int(line.split()[1]) for line in receipts.read_text().splitlines()[1:]}


def write_until_death(disk, receipts, *options, requests=200):
    """Leaves the disk with its cache as it was when the power went."""
    disk.die(ops="WF", nth=requests)
    done = finish(start("powercut", disk.path, "--receipts", receipts, *options), 4)
    assert "powercut --check" in done.stdout, done
    disk.set(dead=False)


def check(target, *options, status=(0, 1, 4)):
    (found,) = rawio_json("powercut", "--check", target, *options, status=status)["durability"]
    return found


def faulty_sectors(found):
    spans = [(fault["offset"], fault["offset"] + fault["length"]) for fault in found["faults"]]
    return {at for span in spans for at in range(*span, SECTOR)}


def seeded_cut(make_disk, receipts, seed, honest):
    """Checks every finding against what the cut did. Gives the verdict without receipts."""
    chance = random.Random(seed)
    sector, size = chance.choice([512, 4096]), 4 * MIB
    record, workers = chance.choice([4, 16, 64]) * KIB, chance.choice([1, 2, 8, 16])
    cache = record * chance.choice([48, 100, 1000])
    options = ["-c", record, "-p", workers, "--engine", chance.choice(["sync", "uring", "aio"])]
    options += ["--dsync"] if seed % 3 == 2 else []
    options += ["--cached"] if seed % 4 == 3 else []
    latency = chance.choice([0, 0.0005])
    with make_disk(size, sector, volatile=cache, ignore_flush=not honest, latency=latency) as disk:
        write_until_death(disk, receipts, *options, requests=chance.randrange(200, 500))
        before = disk.peek(0, size)
        disk.power_cut(seed)
        after = disk.peek(0, size)
        disk.clear_trace()
        found = check(disk.path, "--receipts", receipts, status=0 if honest else 1)
        alone = rawio_json("powercut", "--check", disk.path, status=(0, 1, 3, 4))
        assert disk.trace("WD") == []

    acknowledged = receipted(receipts)
    assert len(acknowledged) <= found["acknowledged"] <= len(acknowledged) + workers
    damaged, promised = set(), {}
    for block in range(0, size, sector):
        if before[block : block + sector] != after[block : block + sector]:
            sectors = range(block, block + sector, SECTOR)
            damaged.update(sectors)
            write = write_in(before[block : block + SECTOR])
            # A sector with only its end changed may be the work of the next write to that record.
            next_write = 0 if write is None else write + size // record * 3 // 4
            end_only = (
                sector == SECTOR and before[block : block + 256] == after[block : block + 256]
            )
            in_doubt = end_only and next_write <= max(acknowledged) + 2 * workers
            if (write is None or write in acknowledged) and not in_doubt:
                promised.update(dict.fromkeys(sectors, write))
    assert set(promised) <= faulty_sectors(found) <= damaged, seed
    assert (found["lost"] == 0) == honest
    (entry,) = alone.get("durability", [{"verdict": "refused", "faults": []}])
    vouched = range(entry.get("acknowledged", 0))
    lost = {at for at, write in promised.items() if vouched and (write is None or write in vouched)}
    assert lost <= faulty_sectors(entry) <= damaged, seed
    # Stamps vouch only for the writes before the oldest that is under way, and on a busy machine
    # one worker's first write can outlast so short a run.
    certain = "no-fault-found" if honest else "fail"
    assert entry["verdict"] == certain or workers > 1, seed
    assert entry["verdict"] in (certain, "incomplete") or not honest, seed
    return entry["verdict"]


def main(count):
    with tempfile.TemporaryDirectory() as home:
        for honest in True, False:
            cuts = (seeded_cut(SimDisk, Path(home, "r"), seed, honest) for seed in range(count))
            kind = "honest, never failed" if honest else "ignores flushes, always failed"
            print(f"{kind} with receipts; without:", dict(collections.Counter(cuts)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
