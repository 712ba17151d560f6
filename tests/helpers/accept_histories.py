"""Drives rawio accept through a seeded history of two simulated disks, and holds it to the model.

    export PYTHONPATH=tests:tests/helpers
    python3 -m accept_histories 0 500 [--slow] [--keep-data] [--at-once 16]

tries those seeds, with --slow on disks that the guard cannot read in its time. The seed fixes
each step; where a break strikes also turns on timing.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import json
import os
import random
import re
import select
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pytest
from accept_model import GOOD, SECTOR, DiskModel, sectors
from acceptance import TOO_LARGE_TO_READ, TOO_SLOW_TO_READ, is_running, is_unlocked, unplug
from lab.simdisk import Serials, SimDisk
from support import KIB, MIB, finish, start, wait_until

OPTIONS = ("-t", "2ms", "-p", 1, "--format", "json")
BREAKS = {"none": 6, "ctrl-c": 12, "kill": 3, "cut": 4, "death": 2, "unplug": 3, "hang": 0.4}


def pick(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def group_is_gone(leader):
    try:
        os.killpg(leader, 0)
    except ProcessLookupError:
        return True
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(pid) == leader and is_running(pid):
                return False
    return True


class History:
    def __init__(self, seed, make_disk, home, serials, slow, keep_data):
        self.keep_data = keep_data
        self.chance = chance = random.Random(seed)
        self.home, self.serials, self.slow = home, serials, slow
        self.size, self.steps = (TOO_LARGE_TO_READ, 5) if slow else (2 * MIB, 12)
        self.log, self.counts = [], collections.Counter()
        self.read_only = chance.random() < 0.2 and not slow and not keep_data
        self.identity = chance.choice(["none", "unique", "shared", "dock"])
        self.engine = chance.choice(["auto", "auto", "sync"])
        self.disks = [make_disk(self.size, latency=0 if slow else 0.0002) for _ in range(2)]
        self.models = {disk: DiskModel(self.size, self.read_only) for disk in self.disks}
        self.bays, self.swapped, self.liars = list(self.disks), False, set()
        self.note(f"serials {self.identity}, read-only {self.read_only}, engine {self.engine}")
        for disk in self.disks:
            if chance.random() < (0.8 if self.read_only else 0.5 if keep_data else 0.2):
                self.user_writes(disk, 0, 2 * MIB)
            if slow and chance.random() < 0.3:
                self.user_writes(disk)
            if chance.random() < 0.15:
                self.plant_fault(disk)
            if chance.random() < 0.1:
                disk.set(ignore_flush=True)
                self.liars.add(disk)
                self.note("ignores flushes", disk)

    def note(self, text, disk=None):
        self.log.append(text if disk is None else f"disk {self.disks.index(disk)}: {text}")

    def place(self):
        return self.chance.randrange(0, self.size, SECTOR)

    # Between runs.

    def user_writes(self, disk, offset=None, length=None):
        length = length or pick(self.chance, {SECTOR: 6, 4 * KIB: 1, 400 * KIB: 1})
        offset = min(self.place() if offset is None else offset, self.size - length)
        data = self.chance.randbytes(length)
        self.settle(disk)
        disk.poke(offset, data)
        self.settle(disk)
        self.models[disk].user_writes(offset, data)
        self.note(f"the user writes {length} at {offset}", disk)

    def settle(self, disk):
        """Empties the cache, whatever ails the disk."""
        disk.set(ignore_flush=False, dead=False)
        disk.flush()
        disk.set(ignore_flush=disk in self.liars, dead=self.models[disk].dead)

    def plant_fault(self, disk):
        model, offset = self.models[disk], self.place()
        kinds = ["unreadable"] + ([] if self.read_only else ["flip", "unwritable", "lose_writes"])
        kind = self.chance.choice(kinds)
        getattr(disk, kind)(offset)
        if kind in ("unreadable", "flip"):
            model.bad_reads |= sectors(offset)
        else:
            model.bad_writes |= sectors(offset)
        self.note(f"{kind} at {offset}", disk)

    def rot(self, disk):
        """Flushed data goes wrong once: a write turns out to have been dropped, or bits flip."""
        model = self.models[disk]
        offset = self.chance.choice(model.flushed[::SECTOR] or [self.place()])
        old = disk.peek(offset, SECTOR)
        flips = sum(1 << bit for bit in self.chance.sample(range(8 * SECTOR), 20))
        flipped = (int.from_bytes(old, "little") ^ flips).to_bytes(SECTOR, "little")
        why, new = self.chance.choice([("a dropped write", bytes(SECTOR)), ("20 flips", flipped)])
        if new != old:
            self.settle(disk)
            disk.poke(offset, new)
            self.settle(disk)
            model.loses([offset], why)
            self.note(f"{why} at {offset}", disk)

    def cut_power(self, disk):
        model, before = self.models[disk], disk.peek(0, self.size)
        hurt = disk.power_cut(self.chance.randrange(1000))
        after = disk.peek(0, self.size) if hurt else before
        changed = [at for at in hurt if before[at : at + SECTOR] != after[at : at + SECTOR]]
        if disk in self.liars:
            model.loses(changed, "a cut lost flushed data")
        else:
            model.tears(changed)
        self.note(f"a power cut changes {len(changed)} sectors", disk)

    def revive(self, disk):
        disk.set(dead=False)
        self.models[disk].dead = False
        self.note("is alive", disk)

    def swap_names(self, _):
        self.bays.reverse()
        self.swapped = True
        self.note("the disks swap names")

    # Runs.

    def serial_of(self, disk):
        return f"S{self.disks.index(disk)}" if self.identity == "unique" else "BRIDGE"

    def plug_in(self, named):
        shown = {"none": [], "dock": named}.get(self.identity, self.disks)
        self.serials.show({disk.path: self.serial_of(disk) for disk in shown})
        for bay, disk in enumerate(self.bays):
            (self.home / f"bay{bay}").unlink(missing_ok=True)
            (self.home / f"bay{bay}").symlink_to(disk.path)
        return shown

    def consent(self, named, shown):
        """Chooses the options, and tells the model what they give up."""
        serial = self.serial_of(named[0])
        ways = {"": 10, "--overwrite": 6, f"--overwrite={serial}": 2}
        ways |= {"--keep-data": 40} if self.keep_data else {}
        option = "--read-only" if self.read_only else pick(self.chance, ways)
        fits = [disk for disk in shown if self.serial_of(disk) == serial]
        given = named if option == "--overwrite" else fits if "=" in option else []
        if "=" in option and len(fits) > 1:
            given = []
        for disk in self.disks:
            self.models[disk].command_begins(disk.peek)
        for disk in given:
            self.models[disk].gives_up()
        return [option] if option else [], given

    def strike(self, process, disk, how):
        """The disk has just hung at the chosen request."""
        model = self.models[disk]
        if how == "ctrl-c":
            process.send_signal(signal.SIGINT)
            time.sleep(0.02)
        elif how == "hang":
            model.breaks += 1
            with contextlib.suppress(TimeoutError):
                wait_until(lambda: process.poll() is not None, 8 if self.slow else 4)
        elif how == "death":
            disk.set(dead=True)
            model.dead = model.blamed = True
        elif how == "unplug":
            unplug(process, disk)
            model.breaks += 1
        else:
            os.killpg(process.pid, signal.SIGKILL)

    def execute(self, named, options, how):
        """Gives the finished process, and the disk at which the break struck, if it did."""
        victim = self.chance.choice(named)
        op = "R" if self.read_only else pick(self.chance, {"W": 4, "R": 3, "F": 1})
        # Counting the visits to one place reaches the late phases, however long the early ones are.
        place = self.place() if op != "F" and self.chance.random() < 0.8 else None
        nth = self.chance.randint(1, 10 if op == "F" else 70) if place is None else 1
        nth += place is not None and self.chance.random() < (0.2 if op == "W" else 0.7)
        if how != "none":
            victim.hang(place, ops=op, nth=nth, times=1)
        options = [*options, *(["--stall", "5s" if self.slow else "2s"] if how == "hang" else [])]
        paths = [f"bay{self.bays.index(disk)}" for disk in named]
        self.note(f"accept {' '.join(options + paths)}; {how} at {op} {nth} of {place}", victim)
        env = {"XDG_STATE_HOME": str(self.home), "PATH": "/nonexistent", **self.serials.environment}
        arguments = [*OPTIONS, "-c", "1m" if self.slow else "64k", "--engine", self.engine]
        for disk in named if self.slow else ():
            disk.set(bandwidth=TOO_SLOW_TO_READ)
        with open(self.home / "stderr", "w") as said:
            place = {"cwd": self.home, "start_new_session": True, "stderr": said}
            process = start("accept", *arguments, *options, *paths, env=env, **place)
        try:
            self.wait_for_break(process, victim, named)
            struck = victim if victim.counters().hung and process.poll() is None else None
            if struck:
                self.strike(process, victim, how)
        finally:
            victim.release()
        signals = {"ctrl-c": -signal.SIGINT, "kill": -signal.SIGKILL, "cut": -signal.SIGKILL}
        done = finish(process, (0, 1, 3, 4, signals.get(how, 0)))
        done.stderr = (self.home / "stderr").read_text()
        assert not struck or done.returncode == signals.get(how, done.returncode), "it ran on"
        if struck and how == "unplug":
            victim.replug()
        wait_until(lambda: group_is_gone(process.pid))
        wait_until(lambda: all(is_unlocked(disk.path) for disk in named))
        return done, struck

    def wait_for_break(self, process, victim, named):
        """Once the guard has had its time, nothing is gained by waiting for a slow disk."""
        slowed, deadline = list(named) if self.slow else [], time.monotonic() + 600
        while not victim.counters().hung:
            if select.select([process.stdout], [], [], 0.1 if self.slow else 0.01)[0]:
                break
            if time.monotonic() > deadline:
                raise TimeoutError("it neither ended nor reached the break")
            while slowed and "begins phase" in (self.home / "stderr").read_text():
                slowed.pop().set(bandwidth=0)
        for disk in slowed:
            disk.set(bandwidth=0)

    def allow_for_borrowed_names(self, named):
        """What cannot be known of a disk whose old name another now has."""
        for disk, other in self.disks, self.disks[::-1]:
            model = self.models[disk]
            if not (self.swapped and other in named and model.open):
                continue
            if self.read_only:
                model.forgive()  # a scan leaves no mark, so the other's scan takes its place
            # A dead disk shows no data. With no serial of its own it may be this one, which the
            # rules then keep failed.
            model.blamed |= self.models[other].dead and self.identity != "unique"

    def run(self, named, how, restart=False):
        options, given = self.consent(named, self.plug_in(named))
        for disk in self.disks:
            disk.clear_trace()
            # After a swap, a name stands for one disk and for the run of the other.
            if restart and (disk in named or self.swapped) or self.swapped and "=" in str(options):
                self.models[disk].forgive()
        self.allow_for_borrowed_names(named)
        done, struck = self.execute(named, options + ["--restart"] * restart, how)
        document = json.loads(done.stdout) if done.returncode != -signal.SIGKILL else {}
        entries = {entry["id"]: entry for entry in document.get("acceptance", [])}
        self.note(f"    status {done.returncode} {re.findall('(?m)^rawio: (.*)', done.stderr)}")
        for disk in self.disks:
            entry = entries.get(f"bay{self.bays.index(disk)}")
            self.judge(disk, entry, done.returncode, named, how if disk is struck else "none")
        if done.returncode == 3:
            self.check_refusal(named, options, given, struck and how != "ctrl-c", restart)
        elif how == "none" or done.returncode == 0:
            assert len(entries) == len(named), "a disk got no verdict"
        if struck and how == "cut":
            for disk in self.disks:
                self.cut_power(disk)
        self.counts["runs"] += 1
        self.counts[how] += bool(struck)

    def check_refusal(self, named, options, given, broke, restart):
        self.counts["refused"] += 1
        # A scan must not take the place of an unfinished test, whose faults it could not see.
        unfinished = any(self.models[disk].open for disk in named) and not restart
        if "--keep-data" in options and not self.slow and not unfinished:
            assert "it holds data" not in (self.home / "stderr").read_text(), "not kept but refused"
        ambiguous = "=" in str(options) and len(given) != len(named)
        cause = any(self.models[disk].may_be_refused() for disk in named)
        assert cause or broke or ambiguous or self.swapped, "refused for no reason"
        assert not any(disk.trace("WD") for disk in self.disks), "refused, but it wrote"

    def judge(self, disk, entry, status, named, how):
        model, requests = self.models[disk], disk.trace("RWD")
        wrote = any(request.op != "R" for request in requests)
        assert disk in named or not wrote, "it wrote to a disk that was not named"
        model.check_bytes(disk.peek)
        self.counts["kept data"] += disk in named and bool(model.kept)
        if entry and entry["mode"] == "read-only" and not self.read_only:
            self.judge_scan(disk, entry, requests)
            return
        if not entry:
            model.scans(requests)
            model.serves(requests)
            if status != 3 and disk in named:
                model.open, model.flushed = True, range(0)
                # It may have ended the test just before it was killed.
                if model.written == model.all or self.read_only:
                    model.forgive()
            return
        keys = "verdict", "resumed", "finished", "bytes_written", "bytes_verified"
        said = " ".join(reason["message"] for reason in entry["reasons"])
        self.note(f"    {[entry[key] for key in keys]} {said}", disk)
        self.counts[entry["verdict"]] += 1
        if "refusing to write" in said and "in use" not in said:
            self.counts["stopped at data"] += 1
            assert model.may_be_refused(), "stopped for no reason"
        self.counts["after lost data"] += bool(model.doomed)
        self.counts["resumed"] += entry["resumed"]
        if entry.get("earlier_result"):
            assert len(named) > 1 and not wrote, "an earlier result, for a disk named alone"
            assert entry["verdict"] not in GOOD or model.passed or model.open, "false earlier pass"
            return
        model.check_obligations(entry)
        if not entry["resumed"] and (wrote or entry["finished"]):
            model.written = model.proved = 0
        assert (
            model.open or not entry["resumed"] or self.twins()
        ), "it resumed a test that had ended"
        model.serves(requests)
        model.check_verdict(entry, excused=entry["resumed"] and self.twins())
        model.open = True
        model.hears(entry, how in ("unplug", "hang") and entry["verdict"] == "incomplete")

    def judge_scan(self, disk, entry, requests):
        model = self.models[disk]
        self.note(f"    only read: {entry['verdict']} {entry['reasons']}", disk)
        self.counts["only read"] += 1
        assert all(request.op == "R" for request in requests), "a surface scan wrote"
        if not entry["resumed"] and not entry.get("earlier_result"):
            model.scanned = 0
        model.scans(requests)
        model.check_obligations(entry)
        model.check_scan(entry, excused=entry["resumed"] and self.look_alike())

    def twins(self):
        return self.read_only and self.look_alike()

    def look_alike(self):
        """A scan leaves no mark, so it cannot tell apart disks that are alike."""
        if self.identity == "unique":
            return False
        one, other = (disk.peek(0, self.size) for disk in self.disks)
        places = range(0, self.size, 4 * KIB)
        return sum(one[at] == other[at] for at in places) > len(places) // 2

    def run_some(self):
        first, second = self.disks
        choices = {(first,): 6, (second,): 1, (first, second): 1 if self.slow else 3}
        named = (self.bays[0],) if self.chance.random() < 0.2 else pick(self.chance, choices)
        self.run(named, pick(self.chance, BREAKS), restart=self.chance.random() < 0.05)

    def live(self):
        chance, (first, second) = self.chance, self.disks
        events = {None: 16, self.user_writes: 2, self.plant_fault: 1, self.rot: 3}
        events |= {self.cut_power: 1.5, self.revive: 2, self.swap_names: 1.5}
        for _ in range(self.steps):
            if self.slow and self.models[first].open and chance.random() < 0.6:
                self.user_writes(first)
            # Flushed data that awaits its check is where a break could hide a fault.
            if self.models[first].flushed and chance.random() < 0.25:
                self.rot(first)
            elif event := pick(chance, events):
                event(first if chance.random() < 0.8 else second)
            else:
                self.run_some()
        self.revive(first)
        self.run((first,), "none")


def try_history(seed, make_disk, home, serials, slow=False, keep_data=False):
    """Gives counts of what happened."""
    history = History(seed, make_disk, home, serials, slow, keep_data)
    try:
        history.live()
    except BaseException as failure:
        failure.add_note("\n".join([f"history {seed}:", *history.log]))
        raise
    return history.counts


def try_alone(seed, slow, serials, keep_data):
    """On disks of its own. A failure is printed and counted."""
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))

        def make_disk(*arguments, **settings):
            return stack.enter_context(SimDisk(*arguments, **settings))

        try:
            return try_history(seed, make_disk, home, serials.beside(home), slow, keep_data)
        except (AssertionError, TimeoutError, pytest.fail.Exception) as failure:
            print("WRONG:", *traceback.format_exception_only(failure), flush=True)
            return collections.Counter(WRONG=1)


def try_at_once(seeds, slow, at_once, serials, keep_data=False):
    """Slow histories mostly sleep, so many can share a processor. Gives the counts so far."""
    counts = collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(at_once) as pool:
        futures = [pool.submit(try_alone, seed, slow, serials, keep_data) for seed in seeds]
        for future in concurrent.futures.as_completed(futures):
            counts += future.result() + collections.Counter(histories=1)
            yield counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    parser.add_argument("--slow", action="store_true")
    parser.add_argument("--keep-data", action="store_true")
    parser.add_argument("--at-once", type=int, default=1)
    asked = parser.parse_args()
    # A shell starts a background job with SIGINT ignored, which rawio would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    seeds = range(asked.first, asked.end)
    with tempfile.TemporaryDirectory() as home:
        serials = Serials(Path(home))
        for counts in try_at_once(seeds, asked.slow, asked.at_once, serials, asked.keep_data):
            if counts["histories"] % 10 == 0 or counts["histories"] == len(seeds):
                print(dict(counts), flush=True)
    return counts["WRONG"] > 0


if __name__ == "__main__":
    sys.exit(main())
