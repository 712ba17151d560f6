"""A box of mixed disks through one command, and what keeps one of them from holding up the rest."""

import json
import os
import random
import re
import shlex
import time

import pytest
from acceptance import (  # noqa: F401
    BRIEF,
    UNPACED,
    accept,
    begin,
    faults,
    interrupted,
    private_state,
    reasons,
    state_files,
)
from browser import Browser
from fake_smartctl import ata, nvme
from lab.simdisk import Serials
from support import KIB, MIB, finish, need, rawio, rawio_json, wait_until

DATA = random.Random(1).randbytes(64 * KIB)
NOTE = "order <b>4711</b> & 'co'"
VERDICTS = {
    "sound1": "pass",
    "sound2": "pass",
    "sound3": "pass",
    "data1": "no-fault-found",
    "data2": "no-fault-found",
    "dead": "fail",
    "slow": "fail",
    "band": "fail",
    "wraps": "fail",
    "rejects": "fail",
    "worn": "pass",
    "used": "fail",
}


class Shelf:
    def __init__(self, simdisk, home):
        self.home, self.serials = home, Serials(home)
        sizes = dict.fromkeys(("band", "wraps", "rejects"), 16 * MIB) | {"slow": 128 * KIB}
        self.disks = {name: simdisk(sizes.get(name, 2 * MIB)) for name in VERDICTS}
        self.serials.show({disk.path: f"SN-{name}" for name, disk in self.disks.items()})
        (home / "smartctl").write_text(f'#!/bin/sh\nexec cat "{home}/${{5##*/}}.smart"\n')
        (home / "smartctl").chmod(0o755)
        self.env = self.serials.environment | {"PATH": f"{home}:{os.environ['PATH']}"}
        for name in VERDICTS:
            self.reports(name, ata({5: 8}))

    def reports(self, name, reading):
        node = os.path.basename(self.disks[name].path)
        (self.home / f"{node}.smart").write_text(json.dumps(reading))

    def accept(self, *options):
        ids = [word for name in self.disks for word in ("-I", name)]
        paths = [disk.path for disk in self.disks.values()]
        document = rawio_json("accept", *BRIEF, *options, *ids, *paths, env=self.env, status=1)
        return {disk["id"]: disk for disk in document["acceptance"]}


def check_pages(home):
    with Browser(home / "profile") as browser:
        browser.open(home / "all.html")
        rows = browser.each("section:first-of-type tbody tr", "[...e.cells].map(c => c.innerText)")
        assert {row[0]: row[1] for row in rows} == VERDICTS
        assert ["SN-used", "40000"] in [[row[3], row[4].replace(",", "")] for row in rows]
        assert NOTE in browser.value("document.body.innerText")
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")
        (home / "all.png").write_bytes(browser.screenshot())
        browser.open(home / "SN-band.html")
        assert browser.value("document.title").endswith("SN-band")
        assert "untried" in browser.value("document.body.innerText")
        (home / "band.png").write_bytes(browser.screenshot())


@pytest.mark.slow
def test_a_shelf_of_twelve(simdisk, tmp_path):
    need("chromium")
    shelf = Shelf(simdisk, tmp_path)
    disks = shelf.disks
    disks["data1"].poke(0, DATA)
    disks["data2"].poke(MIB + 512, DATA)
    disks["dead"].set(dead=True)
    disks["band"].unreadable(6 * MIB, 4 * MIB)
    disks["wraps"].counterfeit("wrap", 5 * MIB)
    disks["rejects"].unwritable(6 * MIB + 512, 10 * MIB - 512)
    shelf.reports("worn", nvme(percentage_used=104) | {"power_on_time": {"hours": 1900}})
    shelf.reports("used", ata(power_on_time={"hours": 40000}))
    disks["slow"].set(bandwidth=200 * KIB)
    held = {name: disks[name].peek(0, 2 * MIB) for name in ("data1", "data2")}

    may, november = tmp_path / "may.json", tmp_path / "november.json"
    files = ["-o", may, "-o", tmp_path / "all.html", "-o", tmp_path / "%{serial}.html"]
    limits = ["--max-hours", 2000, "--min-rate", "220k"]
    found = shelf.accept("--keep-data", "--note", NOTE, "-c", "32k", *limits, *files)
    assert {name: disk["verdict"] for name, disk in found.items()} == VERDICTS
    causes = {"dead": "is dead", "slow": "--min-rate", "band": "not be read", "used": "40000 hours"}
    assert all(cause in reasons(found[name]) for name, cause in causes.items())
    assert found["wraps"]["counterfeit"] == {"kind": "wrap", "real_bytes": 5 * MIB}
    assert found["rejects"]["counterfeit"] == {"kind": "reject", "real_bytes": 6 * MIB + 512}
    assert "worn" in [warning["code"] for warning in found["worn"]["warnings"]]
    assert found["band"]["usable_bytes"] == 12 * MIB and state_files() == []
    assert not any(disks[name].trace("WD") for name in (*held, "band", "dead"))
    for name, verdict in VERDICTS.items():
        page = (tmp_path / f"SN-{name}.html").read_text()
        assert f"SN-{name}</title>" in page and f">{verdict}<" in page and "4711" in page
    check_pages(tmp_path)

    disks["slow"].set(bandwidth=0)
    disks["data1"].unreadable(MIB)
    shelf.reports("sound2", ata({5: 200}))
    shelf.accept("--read-only", "-o", november)
    compared = rawio_json("compare", "--fail-if-worse", may, november, status=1)
    worse = {each["id"] for each in compared["histories"] if each["trend"] == "worse"}
    assert worse == {"data1", "sound2"}
    assert held == {name: disks[name].peek(0, 2 * MIB) for name in held}


def test_every_refusal_is_listed_with_the_command_that_goes_on(simdisk, tmp_path):
    one, blank, two = (simdisk(MIB) for _ in range(3))
    for disk in one, two:
        disk.poke(0, DATA)
    paths = [one.path, tmp_path / "missing", blank.path, two.path]
    ids = [word for name in "abcd" for word in ("-I", name)]
    said = rawio("accept", *BRIEF, "-s", "512k", "--note", NOTE, *ids, *paths, status=3).stderr
    assert said.count("it holds data") == 2 and "missing" in said and not blank.trace("W")
    command = shlex.split(re.search(r"3 of 4 disks.*: rawio (.*)", said)[1])
    found = rawio_json(*command)["acceptance"]
    assert [(disk["id"], disk["mode"]) for disk in found] == [
        ("a", "read-only"),
        ("c", "full"),
        ("d", "read-only"),
    ]
    assert {(disk["note"], disk["size_bytes"]) for disk in found} == {(NOTE, 512 * KIB)}
    assert not one.trace("WD") and not two.trace("WD")


@pytest.mark.parametrize("option", ["--overwrite", "--guard=samples"])
def test_keep_data_goes_with_nothing_that_could_lose_some(simdisk, option):
    assert "cannot go" in rawio("accept", "--keep-data", option, simdisk().path, status=2).stderr


def test_an_unreadable_disk_fails_unwritten_and_the_rest_run(simdisk):
    bad, sound = simdisk(MIB), simdisk(MIB)
    bad.unreadable(8192, heals=True)
    first, second = rawio_json("accept", *BRIEF, bad.path, sound.path, status=1)["acceptance"]
    assert faults(first) == [("read-error", 8192, 512)] and not bad.trace("WD")
    assert (first["verdict"], second["verdict"]) == ("fail", "pass")


@pytest.mark.slow
def test_a_shelf_resumes_both_its_tests_and_its_scans(simdisk):
    blank, used = simdisk(16 * MIB), simdisk(64 * MIB, fill="noise")
    stopped = interrupted("--keep-data", "--passes", 2, blank.path, used.path, disks=2)
    (command,) = {disk["resume_command"] for disk in stopped["acceptance"]}
    found = rawio_json(*shlex.split(command)[1:], *UNPACED)["acceptance"]
    assert [(disk["verdict"], disk["resumed"]) for disk in found] == [
        ("pass", True),
        ("no-fault-found", True),
    ]
    assert not used.trace("WD") and state_files() == []


def test_a_disks_file_is_saved_when_that_disk_ends(simdisk, tmp_path):
    early, late = simdisk(MIB), simdisk(MIB)
    late.hang(ops="F")
    names = "-I", "early", "-I", "late", "-o", tmp_path / "%{id}.json"
    process = begin(*names, early.path, late.path)
    try:
        wait_until((tmp_path / "early.json").exists)
        saved = json.loads((tmp_path / "early.json").read_text())
        assert not (tmp_path / "late.json").exists()
    finally:
        late.release()
    finish(process)
    assert [disk["verdict"] for disk in saved["acceptance"]] == ["pass"]
    final = json.loads((tmp_path / "early.json").read_text())
    assert saved["complete"] and saved["results"] == final["results"] != []


def test_a_dry_run_gives_the_time(simdisk):
    disk = simdisk(1024 * MIB, bandwidth=10 * MIB)
    began = time.monotonic()
    plan = rawio_json("accept", "--dry-run", "--read-only", "--max-rate", "1m", disk.path)["plan"]
    told = r"would take about (\d+) ?m.* It reads at ([\d.]+) ([KM])iB/s"
    minutes, number, unit = re.search(told, plan[-1]["message"]).groups()
    rate = float(number) * (KIB if unit == "K" else MIB)
    assert 512 * KIB / (time.monotonic() - began) <= rate <= 10 * MIB
    assert int(minutes) == pytest.approx(disk.size / min(rate, MIB) / 60, abs=1)
    assert disk.counters().bytes_read < 16 * MIB


@pytest.mark.parametrize("option", ["--read-only", "--overwrite"])
def test_a_bad_band_costs_few_failed_reads(simdisk, option):
    disk, start = simdisk(32 * MIB), 9 * MIB + 1536
    disk.unreadable(start, 4 * MIB)
    disk.unreadable(start + 4 * MIB + 4096)
    found = accept(option, disk.path, status=1)
    assert disk.counters().errors < 200
    *band, lone = faults(found)
    assert lone == ("read-error", start + 4 * MIB + 4096, 512)
    assert band[0][1] == start and sum(length for *_, length in band) == 4 * MIB
    untried = sum(length for kind, _, length in band if kind == "untried")
    assert untried > 3 * MIB and found["bytes_verified"] == 32 * MIB - untried
    assert found["usable_bytes"] == 28 * MIB - 512 and "untried" in reasons(found)


@pytest.mark.parametrize("seed", range(3))
def test_no_bad_sector_is_missed_and_no_good_one_is_called_an_error(simdisk, seed):
    chance, disk, bad = random.Random(seed), simdisk(4 * MIB), set()
    for length in 1, 15, 16, 17, 40, 300, 1500:
        first = chance.randrange(8192 - length)
        disk.unreadable(512 * first, 512 * length)
        bad |= set(range(first, first + length))
    listed = {"read-error": set(), "untried": set()}
    for kind, offset, length in faults(accept("--read-only", disk.path, status=1)):
        listed[kind] |= set(range(offset // 512, (offset + length) // 512))
    assert listed["read-error"] <= bad <= listed["read-error"] | listed["untried"]


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize("option", ["--read-only", "--overwrite"])
def test_max_faults_gives_a_disk_up(simdisk, option, depth):
    """Reads end in any order, so each other one in flight may have met a later fault."""
    disk, places = simdisk(32 * MIB), range(2 * MIB + 300 * KIB, 30 * MIB, 2 * MIB)
    for place in places:
        disk.unreadable(place)
    found = accept(option, "--max-faults", 3, "-q", depth, disk.path, status=1)
    *errors, (kind, offset, length) = faults(found)
    assert errors == [("read-error", place, 512) for place in places if place < offset]
    assert 3 <= len(errors) < 3 + depth and "--max-faults" in reasons(found)
    assert (kind, offset + length) == ("untried", 32 * MIB)
    assert found["bytes_verified"] == offset and found["usable_bytes"] == offset - len(errors) * 512
    assert found["finished"] and state_files() == []


def test_a_card_that_rejects_writes_does_not_block_the_next(simdisk, tmp_path):
    fake, sound, reader = simdisk(64 * MIB), simdisk(MIB), tmp_path / "reader"
    fake.unwritable(21 * MIB + 512, 43 * MIB - 512)
    reader.symlink_to(fake.path)
    found = accept(reader, status=1)
    assert found["counterfeit"] == {"kind": "reject", "real_bytes": 21 * MIB + 512}
    reader.unlink()
    reader.symlink_to(sound.path)
    assert accept(reader)["verdict"] == "pass"


def test_a_band_at_the_end_of_a_range_is_no_counterfeit(simdisk):
    disk = simdisk(64 * MIB)
    disk.unwritable(28 * MIB, 6 * MIB)
    found = accept("--quick", "-s", "32m", disk.path, status=1)
    assert "counterfeit" not in reasons(found) and "not be written" in reasons(found)


def test_the_command_that_goes_on_is_not_the_one_that_was_refused(simdisk):
    disk = simdisk(16 * MIB)
    interrupted(disk.path)
    said = rawio("accept", "--quick", disk.path, status=3).stderr
    assert said.endswith(f"go on with it: rawio accept {disk.path}\n")


def test_a_quick_run_scans_a_disk_that_holds_data(simdisk):
    disk = simdisk(MIB, fill="noise")
    found = accept("--quick", "--keep-data", disk.path)
    assert (found["mode"], found["verdict"]) == ("read-only", "no-fault-found")
    assert not disk.trace("WD") and state_files() == []


def test_a_pass_that_was_given_up_is_not_held_to_min_rate(simdisk):
    disk = simdisk(8 * MIB)
    disk.unreadable(MIB)
    options = "--read-only", "-c", "64k", "-q", 1, "--max-faults", 1, "--min-rate", "900g"
    assert "--min-rate" not in reasons(accept(*options, disk.path, status=1))
