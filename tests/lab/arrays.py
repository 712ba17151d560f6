"""Arrays in the guest, even or with one member throttled, and whom rawio names.

    PYTHONPATH=tests python3 -m lab.arrays members.jsonl

runs every layout, prints a line for each run, and records the members' figures in that file.
tests/fixtures/members.jsonl holds two such recordings.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from lab.guest import SPARES, Guest

IOPS = 40  # of a sound member. QEMU lets a tenth of that through at once, as no disk would
EVEN_RUNS = 50
TESTS = ("RR", "RW")
STOP_MD = "mdadm --stop /dev/md0"


class Layout(NamedTuple):
    members: int
    set_up: str
    take_down: str = STOP_MD
    target: str = "/dev/md0"


def md(level: int, members: int) -> str:
    options = "" if level == 1 else "--chunk 64"
    options += " --assume-clean --bitmap none" if level else ""
    disks = " ".join(SPARES[:members])
    return f"mdadm --create /dev/md0 --run --level {level} -n {members} {options} {disks}"


LAYOUTS = {
    "raid0": Layout(4, md(0, 4)),
    "raid1": Layout(2, md(1, 2)),
    "raid5": Layout(4, md(5, 4)),
    "raid10": Layout(4, md(10, 4)),
    "lvm": Layout(
        3,
        f"vgcreate pool {' '.join(SPARES[:3])}; lvcreate -n stripe -i 3 -I 64k -L 192m pool",
        "vgremove --force pool",
        "/dev/pool/stripe",
    ),
    "file": Layout(
        3,
        f"""{md(0, 3)}; modprobe --all dm_crypt xts ecb aes_generic ext4 crc32c_generic
        echo secret >key; mkdir -p volume /run/cryptsetup
        cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000 /dev/md0 key
        cryptsetup open --key-file key /dev/md0 secret
        mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 -J size=4 /dev/mapper/secret 64m
        mount /dev/mapper/secret volume
        dd if=/dev/zero of=volume/file bs=1M count=12 oflag=direct; sync""",
        f"umount volume; cryptsetup close secret; {STOP_MD}",
        "volume/file",
    ),
}


@contextlib.contextmanager
def built(guest: Guest, name: str) -> Iterator[Layout]:
    layout = LAYOUTS[name]
    guest.spares(layout.members)
    with guest.holding(layout.set_up, layout.take_down):
        yield layout


def measure(guest: Guest, layout: Layout, options: str, iops: list[int]) -> dict[str, Any]:
    command = f"rawio --format json --overwrite -c 4k --align record {options} {layout.target}"
    with guest.throttled(iops):
        result: dict[str, Any] = json.loads(guest.check(command))["results"][0]
    return result


def rates(layout: Layout, slow: int = 0, divisor: int = 1) -> list[int]:
    return [IOPS // divisor if number == slow else IOPS for number in range(layout.members)]


def runs_of(layout: Layout, turn: int) -> Iterator[tuple[str, int, int]]:
    """The options, which member is slow, and by what divisor. Each member has its turn."""
    for number, (test, divisor) in enumerate((t, d) for t in TESTS for d in (2, 10)):
        yield f"-{test} -t {5 if divisor == 2 else 10}", (turn + number) % layout.members, divisor
    for number in range(turn, EVEN_RUNS, len(LAYOUTS)):
        yield f"-{TESTS[number // len(LAYOUTS) % 2]} -t 5", 0, 1


def recording(case: str, serial: str, result: dict[str, Any]) -> str:
    """What the judgements read, and the serial that they should name."""
    keys = "test id complete ios bytes seconds members latency_ns job".split()
    kept = {key: result[key] for key in keys} | {"target": {"stack": result["target"]["stack"]}}
    return json.dumps({"case": case, "slow": serial, "result": kept}, separators=(",", ":"))


def main(path: str) -> int:
    wrong = 0
    with tempfile.TemporaryDirectory() as home, open(path, "w") as saved:
        with contextlib.closing(Guest(Path(home))) as guest:
            for turn, name in enumerate(LAYOUTS):
                with built(guest, name) as layout:
                    for options, slow, divisor in runs_of(layout, turn):
                        result = measure(guest, layout, options, rates(layout, slow, divisor))
                        due = f"LABSPARE{slow}" if divisor > 1 else ""
                        named = result.get("slow_member", {}).get("serial", "")
                        case = f"{name} {options}, " + (f"1/{divisor}" if due else "even")
                        wrong += named != due
                        print(f"{case}: {named or 'none'}", "WRONG" * (named != due), flush=True)
                        print(recording(case, due, result), file=saved, flush=True)
    print(wrong, "wrong")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
