"""rawio compare on saved acceptances."""

import csv
import html
import itertools
import json

import documents
import pytest
from acceptance import BRIEF
from documents import TIB
from support import MIB, rawio, rawio_json

GATE = ("compare", "--fail-if-worse")


def disk(name="sdb", serial=None, verdict="pass", smart=(), target=(), **more):
    made = documents.disk(name, verdict, **more)
    made["target"] |= {"serial": f"SN-{name}" if serial is None else serial, **dict(target)}
    made["smart_after"] |= dict(smart)
    return made


def fault(offset, length=512, kind="read-error"):
    return {"kind": kind, "offset": offset, "length": length}


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count(1)

    def write(*disks, day=None):
        number = next(numbers)
        started = f"2026-{day or f'{number:02}-01'}T12:00:00Z"
        path = tmp_path / f"report{number}.json"
        path.write_text(json.dumps(documents.document("accept", acceptance=disks, started=started)))
        return path

    return write


def histories(*files, status=0):
    return {each["id"]: each for each in rawio_json(*GATE, *files, status=status)["histories"]}


def trends(*files, status=0):
    return {name: each["trend"] for name, each in histories(*files, status=status).items()}


def changes(history):
    return [(each["what"], each.get("before"), each.get("after")) for each in history["changes"]]


def test_a_disk_that_passed_twice_but_reallocated_is_worse(save):
    may = save(disk(smart={"reallocated": 8}), disk("sdc"))
    november = save(disk("sdc", "SN-sdb", smart={"reallocated": 200}), disk("sdb", "SN-sdc"))
    for files in (may, november), (november, may):
        found = histories(*files, status=1)
        assert changes(found["sdc"]) == [("reallocated", 8, 200)]
        assert [each["id"] for each in found["sdc"]["readings"]] == ["sdb", "sdc"]
        assert [each["days"] for each in found["sdc"]["readings"]] == [0, 31]
        assert (found["sdb"]["trend"], found["sdb"]["changes"]) == ("no-worse", [])
    assert "worse than before: sdc\n" in rawio(*GATE, may, november, status=1).stderr
    assert "Reallocated sectors grew from 8 to 200" in rawio("compare", may, november).stdout


@pytest.mark.parametrize(
    "key, values, trend, change",
    [
        ("pending", (8, 0), "no-worse", None),
        ("pending", (0, 1, 0), "no-worse", None),
        ("pending", (8, 0, 4), "worse", (0, 4)),
        ("offline_uncorrectable", (3, 0), "no-worse", None),
        ("total_pending", (5, 5), "no-worse", None),
        ("media_errors", (0, 2, 2), "worse", (0, 2)),
        ("media_errors", (None, 2), "no-worse", None),
        ("media_errors", (0, 2, None), "worse", (0, 2)),
        ("uncorrectable", (0, 2), "worse", (0, 2)),
        ("crc_errors", (1, 9), "worse", (1, 9)),
        ("wear_pct", (3, 9), "no-worse", (3, 9)),
        ("spare_pct", (100, 90), "no-worse", (100, 90)),
        ("power_on_hours", (10, 900), "no-worse", None),
        ("power_on_hours", (900, 10), "unclear", (900, 10)),
        ("reallocated", (8, 0), "unclear", (8, 0)),
    ],
)
def test_what_a_counter_may_do(save, key, values, trend, change):
    files = [save(disk(smart={key: value})) for value in values]
    found = histories(*files, status={"no-worse": 0, "worse": 1, "unclear": 2}[trend])["sdb"]
    assert (found["trend"], changes(found)) == (trend, [(key, *change)] if change else [])


def test_an_uncorrectable_error_is_told_once(save):
    files = [save(disk(smart={"uncorrectable": n, "reported_uncorrectable": n})) for n in (0, 2)]
    assert changes(histories(*files, status=1)["sdb"]) == [("reported_uncorrectable", 0, 2)]


def test_only_faults_in_new_places_are_new(save):
    def failed(*faults):
        return save(disk(verdict="fail", faults=faults))

    first = failed(fault(MIB, 1024), fault(8 * MIB, kind="slow"))
    same = failed(fault(MIB, kind="corrupt"), fault(9 * MIB, kind="slow"))
    assert trends(first, same) == {"sdb": "no-worse"}
    found = histories(first, same, failed(fault(MIB, 1024), fault(TIB)), status=1)["sdb"]
    assert found["new_faults"] == [fault(TIB)]
    assert "512 B" in found["changes"][0]["message"]
    assert trends(first, failed(fault(MIB, 1536)), status=1) == {"sdb": "worse"}
    cut_short = save(disk(verdict="fail", faults=[fault(MIB)], finished=False))
    assert trends(first, cut_short, status=2) == {"sdb": "unclear"}


def test_verdicts(save):
    passed = save(disk())
    assert trends(passed, save(disk(verdict="no-fault-found"))) == {"sdb": "no-worse"}
    assert trends(passed, save(disk(verdict="incomplete")), status=2) == {"sdb": "unclear"}
    dead = disk(verdict="fail", serial="", target={"size_bytes": 0})
    assert trends(passed, save(dead), status=1) == {"sdb": "worse"}
    mute = disk(smart_before={"available": False}, smart_after={"available": False})
    assert trends(passed, save(mute), status=2) == {"sdb": "unclear"}


def test_weak_sectors_and_slow_regions_are_told_but_fail_nothing(save):
    aged = disk(weak_sectors=[fault(MIB, kind="slow")])
    aged["regions"][32]["read_kib_per_s"] /= 3
    found = histories(save(disk()), save(aged))["sdb"]
    assert changes(found) == [("weak_sectors", 0, 512), ("regions", None, None)]
    assert "1 of 64 regions" in found["changes"][1]["message"]


def test_missing_and_new_disks_are_named(save):
    files = save(disk(), disk("sdc")), save(disk(), disk("sdc", "OTHER"))
    assert trends(*files, status=2) == {"sdb": "no-worse", "sdc": "new", "sdc#2": "missing"}
    assert trends(save(disk()), save(disk(), disk("sdc")))["sdc"] == "new"
    rawio("compare", *files)


def test_a_report_for_each_disk(save):
    days = {"05-01": "sdb", "05-02": "sdc", "05-03": "sdd", "11-01": "sdc", "11-02": "sdb"}
    files = [save(disk(name), day=day) for day, name in days.items()]
    assert trends(*files, status=2) == {"sdb": "no-worse", "sdc": "no-worse", "sdd": "missing"}


def test_the_serial_of_a_bridge_pairs_nothing(save):
    def docked(name, own=None, reallocated=0):
        made = disk(name, "DOCK", smart={"reallocated": reallocated})
        return made | ({"smart": {"first_output": f"x\nSerial Number:  {own}\n"}} if own else {})

    may = save(docked("sdb", "A", 8), docked("sdc", "B"))
    found = histories(may, save(docked("sdb", "B"), docked("sdc", "A", 8)))
    assert {name: each["target"]["serial"] for name, each in found.items()} == dict(
        sdb="B", sdc="A"
    )
    one_bay = save(docked("sdb", "A")), save(docked("sdb", "B", 8))
    assert trends(*one_bay, status=2) == {"sdb": "new", "sdb#2": "missing"}
    unknown = save(docked("sdb", None, 8), docked("sdc")), save(
        docked("sdc"), docked("sdb", None, 8)
    )
    assert [each["paired_by_id"] for each in histories(*unknown).values()] == [True, True]


def test_a_check_that_could_not_fail_is_refused(save, tmp_path):
    one, run = save(disk()), tmp_path / "run.json"
    run.write_text(json.dumps(documents.document(results=[documents.result()])))
    undated = save(disk(), day="soon")
    for arguments, words in [
        ((one,), "two or more reports"),
        ((one, one), "could never fail: no disk has two readings"),
        ((one, run), "run.json holds no verdict"),
        ((one, undated), "does not say when"),
        (("--by", "file", one, one), "--by compares speeds"),
        (("/dev/zero", "/dev/zero"), "these are targets"),
    ]:
        assert words in rawio(*GATE, *arguments, status=2).stderr


def test_the_speed_tests_can_still_be_compared(tmp_path):
    files = tmp_path / "a.json", tmp_path / "b.json"
    for file in files:
        file.write_text(json.dumps(documents.acceptance()))
    assert len(rawio_json("compare", "--by", "file", *files)["comparisons"]) == 2


def test_every_format_is_drawn_again_from_the_json(save, tmp_path):
    model = {"model": "<b>\x1b[2J"}
    aged = disk(verdict="fail", faults=[fault(MIB)], smart={"reallocated": 9}, target=model)
    files = save(disk()), save(aged)
    outputs = {kind: tmp_path / f"life.{kind}" for kind in ("json", "txt", "csv", "html")}
    rawio("compare", *files, *itertools.chain(*(("-o", path) for path in outputs.values())))
    for kind, path in outputs.items():
        rawio("report", outputs["json"], "-o", tmp_path / f"again.{kind}")
        assert (tmp_path / f"again.{kind}").read_text() == path.read_text()
        assert "\x1b" not in path.read_text()
    page = outputs["html"].read_text()
    assert "<b>\\x1b" in html.unescape(page)
    assert "<b>\\x1b" not in page and page.count("<figure") == 3
    lines = csv.DictReader(outputs["csv"].read_text().splitlines())
    assert [(line["reallocated"], line["fault_bytes"]) for line in lines] == [
        ("0", "0"),
        ("9", "512"),
    ]


def test_a_real_disk_that_gains_a_bad_sector(simdisk, tmp_path):
    device, files = simdisk(4 * MIB), [tmp_path / f"{i}.json" for i in range(3)]
    rawio("accept", *BRIEF, "-o", files[0], device.path)
    rawio("verify", "-o", files[1], device.path)
    device.unreadable(MIB)
    rawio("accept", "--read-only", "-o", files[2], device.path, status=1)
    assert list(trends(*files[:2]).values()) == ["no-worse"]
    (found,) = histories(*files, status=1).values()
    assert [(each["offset"], each["length"]) for each in found["new_faults"]] == [(MIB, 512)]


def test_what_max_faults_left_unread_is_neither_new_nor_known(simdisk, tmp_path):
    device = simdisk(8 * MIB)

    def scan(name, *options):
        options += "-c", "64k", "-o", tmp_path / name
        rawio("accept", "--read-only", *options, device.path, status=1)
        return tmp_path / name

    device.unreadable(MIB)
    whole, short = scan("whole.json"), scan("short.json", "--max-faults", 1)
    assert list(trends(whole, short, status=2).values()) == ["unclear"]
    device.unreadable(7 * MIB)
    (found,) = histories(short, scan("aged.json"), status=1).values()
    assert [(each["offset"], each["length"]) for each in found["new_faults"]] == [(7 * MIB, 512)]
