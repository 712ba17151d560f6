"""What compare says of the two stacks, and of the member behind a gap."""

import html
import itertools
import json
import re
from pathlib import Path

import documents
import pytest
from documents import MS
from support import rawio, rawio_json

STARTS = itertools.count(1_700_000_000_000_000)


def disk(name, **more):
    link = {"kind": "sata", "speed": "6 Gbit/s"}
    known = {"model": "Example", "firmware": "1", "write_cache": "write back", "link": link}
    known |= {"queue": {"scheduler": "none"}}
    return {"name": name, "kind": "disk", "serial": f"SN-{name}", **known, **more}


def array(*members, **more):
    made = {"name": "md0", "kind": "md", "level": "raid0", "chunk_bytes": 65536, "state": "clean"}
    return made | {"members": members or [disk("sdb"), disk("sdc")]} | more


def slow(times):
    return {"name": "sdc", "serial": "SN-sdc", "mean_latency_ns": times * MS, "peer_latency_ns": MS}


@pytest.fixture
def save(tmp_path):
    def write(name, stack, speed=100, kernel="Linux 6.1.0", tests=("RR",), **more):
        rows = [documents.result(test, "md0", speed, **more) for test in tests]
        for row in rows:
            row |= {"target": {"path": "/dev/md0", "stack": stack}, "started_unix_us": next(STARTS)}
            row["samples"] = [{"seconds": 1, "kib_per_s": speed + i, "iops": 1} for i in (0, 1, 0)]
        saved = documents.document(results=rows, host={"name": "bench", "system": kernel})
        (tmp_path / f"{name}.json").write_text(json.dumps(saved))
        return tmp_path / f"{name}.json"

    return write


def compared(*arguments):
    (found,) = rawio_json("compare", *arguments)["comparisons"]
    return found


def differences(*arguments):
    found = compared(*arguments).get("differences", [])
    return {each["what"]: (each["baseline"], each["value"]) for each in found}


def with_second(**more):
    return array(disk("sdb"), disk("sdc", **more))


CHANGES = {
    "chunk": (array(chunk_bytes=524288), "64 KiB", "512 KiB"),
    "level": (array(level="raid10"), "md raid0", "md raid10"),
    "members": (array(*map(disk, ("sdb", "sdc", "sdd"))), "2 disks", "3 disks"),
    "member": (with_second(serial="NEW"), "sdc (SN-sdc)", "sdc (NEW)"),
    "state": (array(activity="rebuilding"), "at rest", "rebuilding"),
    "firmware": (with_second(firmware="2"), "1", "1 and 2"),
    "scheduler": (with_second(queue={"scheduler": "bfq"}), "none", "bfq and none"),
    "write cache": (
        with_second(write_cache="write through"),
        "write back",
        "write back and write through",
    ),
    "link": (
        with_second(link={"kind": "usb", "speed": "480 Mbit/s"}),
        "SATA 6 Gbit/s",
        "SATA 6 Gbit/s and USB 480 Mbit/s",
    ),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_is_named_and_nothing_else(save, what):
    stack, *values = CHANGES[what]
    assert differences(save("a", array()), save("b", stack)) == {what: tuple(values)}


def test_another_kernel_and_a_plain_disk(save):
    assert differences(save("a", disk("sdb")), save("b", array(), kernel="Linux 6.8.0")) == {
        "level": ("a plain disk", "md raid0"),
        "members": ("1 disk", "2 disks"),
        "kernel": ("Linux 6.1.0", "Linux 6.8.0"),
    }


@pytest.mark.parametrize(
    "stack",
    [
        None,
        array(chunk_bytes=0, state=""),
        array(disk("sdb"), unseen="its members"),
        array(disk("sdb"), {"name": "sdc", "kind": "disk"}),
        array(disk("sdx", serial="SN-sdc"), disk("sdy", serial="SN-sdb")),
        array(disk("sdb"), disk("sdc"), disk("sdd", role="spare")),
        array(disk("sdd"), disk("sde")),
    ],
)
def test_what_is_unknown_or_only_a_name_is_no_difference(save, stack):
    files = save("a", array()), save("b", stack, kernel="")
    assert differences(*files) == differences(*reversed(files)) == {}


def test_what_a_sides_own_runs_differ_in_is_not_held_against_it(save):
    wide = array(chunk_bytes=524288)
    files = save("a", array()), save("b", wide, kernel="new"), save("c", array(), kernel="new")
    assert list(differences("-I", "old", "-I", "new", "-I", "new", *files)) == ["kernel"]


def test_the_slow_member_of_the_slower_side_is_the_cause(save):
    even, uneven = save("even", array()), save("uneven", array(), 33, slow_member=slow(5))
    for files, in_baseline in ((even, uneven), False), ((uneven, even), True):
        cause = compared(*files)["cause"]
        assert (cause["member"], cause["serial"], cause["in_baseline"]) == (
            "sdc",
            "SN-sdc",
            in_baseline,
        )
        assert (
            cause["sentence"].startswith("In uneven, sdc")
            and "explain the gap" in cause["sentence"]
        )
    assert (
        "only a part"
        in compared(even, save("b", array(), 10, slow_member=slow(2)))["cause"]["sentence"]
    )
    assert "cause" not in compared(even, save("no-gap", array(), slow_member=slow(5)))
    assert "cause" not in compared(even, save("faster", array(), 200, slow_member=slow(5)))
    assert "cause" not in compared(uneven, save("both", array(), 20, slow_member=slow(5)))


def counted(sdc_ms, named):
    """A second of 1,000 reads on each member. `named` is what that run alone was judged to show."""

    def member(name, ms):
        read = {"requests": 1000, "bytes": 4096000, "total_ns": int(1000 * ms * MS)}
        figures = {"ios": 1000, "bytes": 4096000, "mean_latency_ns": int(ms * MS), "read": read}
        return {"name": name, "busy_ns": read["total_ns"], "elapsed_ns": 1000 * MS, **figures}

    run = {"members": [member("sdb", 0.2), member("sdc", sdc_ms)], "latency_ns": {"max": MS}}
    warnings = [{"code": "slow-member", "message": "sdc took long."}]
    return run | ({"slow_member": slow(2), "warnings": warnings} if named else {})


@pytest.mark.parametrize(
    "runs, last_serial, due",
    [
        ([(0.32, True), (0.16, False), (0.2, False)], "SN-sdc", None),
        ([(0.9, True), (0.28, False), (0.9, True)], "SN-sdc", "SN-sdc"),
        ([(0.2, False), (0.2, False), (0.9, False)], "NEW", None),
    ],
)
def test_a_sides_runs_are_judged_together(save, runs, last_serial, due):
    stacks = [array(), array(), with_second(serial=last_serial)]
    files = [
        save(f"b{i}", stack | {"placement": "stripe"}, 33, **counted(*run))
        for i, (stack, run) in enumerate(zip(stacks, runs))
    ]
    quick = save("a", array(), 100_000)
    found = rawio_json("compare", "-I", "a", *["-I", "b"] * 3, quick, *files)
    codes = [warning["code"] for warning in found["results"][1].get("warnings", [])]
    assert ("slow-member" in codes) == bool(due)
    assert found["comparisons"][0].get("cause", {}).get("serial") == due


def test_text_and_page_give_the_differences_once_after_the_verdicts(save, tmp_path):
    tests = {"tests": ("RR", "SR")}
    marked = array(level="<i>\x1b")
    files = save("a", array(), **tests), save("b", marked, 33, slow_member=slow(5), **tests)
    text = rawio("compare", *files, "-o", tmp_path / "p.html", "-o", tmp_path / "p.json").stdout
    page = (tmp_path / "p.html").read_text()
    for shown in text, page:
        assert shown.count("In b, sdc (serial SN-sdc)") == 2 and "\x1b" not in shown
        assert shown.count("How b differs from a") == 1
        assert shown.rindex("In b, sdc") < shown.index("How b differs") < shown.index("md raid0")
    assert "md <i>" in html.unescape(page) and "md <i" not in page
    assert rawio("report", tmp_path / "p.json", "--format", "html").stdout == page


def test_live_targets_differ_in_their_scheduler(loop):
    one, two = loop(), loop()
    settings = [Path(f"/sys/block/{each.name}/queue/scheduler") for each in (one, two)]
    before = [re.search(r"\[(.*)\]", each.read_text())[1] for each in settings]
    if "mq-deadline" not in settings[0].read_text():
        pytest.skip("the kernel has no mq-deadline")
    try:
        for setting, scheduler in zip(settings, ("none", "mq-deadline")):
            setting.write_text(scheduler)
        found = differences("-RR", "-p", 1, "-n", 8, "--rounds", 2, one.path, two.path)
    finally:
        for setting, scheduler in zip(settings, before):
            setting.write_text(scheduler)
    assert found == {"scheduler": ("none", "mq-deadline")}
