"""Warnings as they are shown, from recorded figures: a line for each cause, gravest first."""

import json
import re

import documents
import pytest
from documents import document, report, result
from support import FIXTURES, MIB, rawio

TESTS = "RR", "SR", "RW", "SW"
TMPFS = "it lies on tmpfs"
MEMORY = "cached", "memory", 0, TMPFS
BUSY = "cpu-bound", "worker", 97
SHALLOW = "depth-not-reached", "", 12
DRIFT = "unsteady", "fifths", 31
EARLY = "too-short", "early", 0.002


def row(test, name, *warnings, **more):
    """Each warning is its code, cause, figure, subject and detail. No two messages are alike."""
    keys = "code", "cause", "figure", "subject", "detail"
    listed = [
        dict(zip(keys, each), message=f"Evidence of {each[0]} in {test} of {name}.")
        for each in warnings
    ]
    return result(test, name, warnings=listed, **more)


@pytest.fixture
def lines(tmp_path):
    def show(*rows, options=(), **parts):
        done = report(tmp_path, document(results=list(rows), **parts), *options)
        assert "warning" not in done.stdout
        return [line.removeprefix("warning: ") for line in done.stderr.splitlines()]

    return show


def codes(lines):
    return re.findall(r"(?m)^\[(.*?)\]", "\n".join(lines))


def test_a_cause_has_one_line_with_the_range_of_its_figures(lines):
    seconds = 0.00247, 0.005, 0.0401, 0.0157
    rows = [row(test, "a", ("too-short", "early", time)) for test, time in zip(TESTS, seconds)]
    assert lines(*rows) == ["[too-short] a: ran only 2.47-40.1 ms; allow 1 s, with -t or -n"]
    rows = [
        row("RR", "a", ("other-io", "", 900 * 1024)),
        row("SR", "a", ("other-io", "", 3 * MIB)),
    ]
    assert lines(*rows) == ["[other-io] RR, SR: something else moved 900 KiB to 3 MiB on the disk"]


def test_a_share_is_never_rounded_up_to_all(lines):
    assert " 99% of sampled" in lines(row("RR", "a", ("unwritten", "", 99.9)))[0]


def test_the_gravest_comes_first(lines):
    rows = [
        row("RR", "a", ("too-short", "time", 0.5), ("stalled", "", 0.3)),
        row("SR", "a", ("merged", "", 40)),
        row("SW", "a", ("io-errors", "", 1, "I/O error")),
    ]
    assert lines(*rows) == [
        "[io-errors] SW: 1 I/O failed, left out of the figures; I/O error",
        "[merged] SR: the kernel merged 40% of the I/Os; set queue/nomerges to 2",
        "[stalled] RR: no I/O finished for 300 ms; see the kernel's log",
        "[too-short] RR: ran only 500 ms; allow 1 s and 100 I/Os",
    ]


def test_what_follows_from_memory_is_left_out_only_where_memory_answered(lines):
    rows = [row(test, "ram", BUSY, SHALLOW, DRIFT, EARLY, MEMORY) for test in TESTS]
    assert lines(*rows) == [f"[cached] ram: memory answered, not a disk; {TMPFS}"]
    assert lines(*rows, row("RR", "disk", DRIFT))[1:] == [
        "[unsteady] disk: the rate varied by 31%; raise -t, or use --warmup"
    ]


@pytest.mark.parametrize(
    "other",
    [
        ("io-errors", "", 3),
        ("unwritten", "", 100),
        ("merged", "", 50),
        ("stalled", "", 1),
        ("other-io", "", MIB),
        ("rate-not-reached", "waiting", 50),
        ("unsteady", "suspended", 2),
        ("unsteady", "cliff", 80),
        ("unsteady", "rounds", 30),
        ("too-short", "time", 0.1),
        ("slow-outlier", "", 50),
        ("from-a-later-release",),
    ],
    ids=str,
)
def test_memory_does_not_explain(lines, other):
    assert sorted(codes(lines(row("RR", "a", MEMORY, other)))) == sorted(["cached", other[0]])


@pytest.mark.parametrize(
    "test, cause, shown",
    [
        ("RR", ("cached", "page-cache", 90), []),
        ("RR", ("cached", "file-reads", 15), ["cpu-bound", "unsteady"]),
        ("RR", ("cached", "uncounted"), ["cpu-bound", "unsteady"]),
        ("RR", ("unwritten", "", 100), []),
        ("RR", ("unwritten", "", 20), ["cpu-bound", "unsteady"]),
        ("RW", ("unwritten", "", 100), ["cpu-bound", "unsteady"]),
        ("RR", ("throttled", "cpu", 20), []),
        ("RR", ("throttled", "iops", 100, "reads"), ["cpu-bound"]),
        ("RR", ("no-io",), []),
    ],
    ids=str,
)
def test_a_cause_explains_only_if_it_is_sure_and_large(lines, test, cause, shown):
    assert codes(lines(row(test, "a", BUSY, SHALLOW, DRIFT, cause))) == [cause[0], *shown]


def test_zeros_do_not_explain_a_short_run(lines):
    """It is as short after --prefill, and naming only the writes would clear the reads."""
    rows = row("RR", "a", ("unwritten", "", 100), EARLY), row("RW", "a", EARLY)
    assert lines(*rows)[1:] == ["[too-short] RR, RW: ran only 2 ms; allow 1 s, with -t or -n"]


@pytest.mark.parametrize("seconds, shown", [(0.01, []), (0.9, ["depth-not-reached"])])
def test_only_a_very_short_run_explains_a_short_queue(lines, seconds, shown):
    short = row("RR", "a", SHALLOW, ("too-short", "time", seconds), seconds=seconds)
    assert codes(lines(short)) == ["too-short", *shown]


def test_a_row_with_a_verdict_keeps_every_warning(lines):
    warnings = MEMORY, BUSY, DRIFT, EARLY, SHALLOW
    every = [each[0] for each in warnings]
    promise = {"name": "min-iops", "promised": 9, "measured": 99, "kept": True, "message": "Kept."}
    assert codes(lines(row("RR", "a", *warnings, promises=[promise]))) == every
    for verdict, shown in ("missed", every), ("measured", ["cached"]):
        answer = {"profile": "etcd", "id": "a", "verdict": verdict}
        assert codes(lines(row("RR", "a", *warnings), answers=[answer])) == shown


def test_different_causes_of_one_code_stay_apart(lines):
    rows = [row("RR", "a", ("cached", "uncounted")), row("RR", "b", MEMORY)]
    rows += [row("RR", "c", ("cached", "memory", 0, "the disk is a RAM disk"))]
    rows += [row("SR", f"md{i}", ("slow-member", "one", 3, f"sd{'xy'[i]}")) for i in (0, 1)]
    assert lines(*rows) == [
        "[cached] b, c: memory answered, not a disk; test the disk itself",
        "[cached] a: a cache may have answered; use a larger range",
        "[slow-member] md0: sdx took 3.0 times as long as its peers",
        "[slow-member] md1: sdy took 3.0 times as long as its peers",
    ]


def test_a_line_says_where_to_look(lines):
    member = row("SR", "md0", ("slow-member", "one", 3, "sdx", "WD-123"))
    link = row("SR", "sdb", ("slow-link", "one", 0, "sdb", "the port ata3, or its cable"))
    assert lines(member, link) == [
        "[slow-member] md0: sdx (WD-123) took 3.0 times its peers' time",
        "[slow-link] sdb: sdb is held back by the port ata3, or its cable",
    ]


def test_the_ways_of_being_short_of_cpu_share_a_line(lines):
    rows = row("RR", "a", BUSY), row("SR", "a", ("cpu-bound", "shared"))
    assert lines(*rows) == ["[cpu-bound] RR, SR: the CPU was the limit; the device may be faster"]


DISKS = [f"nvme{i}n1" for i in range(6)]


@pytest.mark.parametrize(
    "touched, names",
    [
        (lambda test, i: True, "all tests"),
        (lambda test, i: test == "SR", "SR"),
        (lambda test, i: i < 2, "nvme0n1, nvme1n1"),
        (lambda test, i: "R" in test[1] and i == 3, "RR, SR on nvme3n1"),
        (lambda test, i: (test, i) != ("SW", 2), "all but SW nvme2n1"),
        (lambda test, i: TESTS.index(test) == i, "RR nvme0n1 and 3 more"),
    ],
)
def test_rows_are_named_in_the_room_that_there_is(lines, touched, names):
    rows = [
        row(test, name, *[("unwritten", "", 100)] * touched(test, i))
        for test in TESTS
        for i, name in enumerate(DISKS)
    ]
    (line,) = lines(*rows)
    assert line.startswith(f"[unwritten] {names}: 100% of sampled reads were zeros")


def test_points_of_a_sweep_are_named_by_what_varies(lines):
    rows = [row("RR", "a", *[BUSY] * (depth > 4), depth=depth) for depth in (1, 4, 16, 64)]
    assert lines(*rows) == ["[cpu-bound] RR -q 16, RR -q 64: a worker used 97% of a core; raise -p"]


def test_long_names_give_way_to_a_count(lines):
    rows = [row("RR", f"{i}" * 60, *[MEMORY] * (i < 2)) for i in range(5)]
    assert lines(*rows) == [f"[cached] 2 of 5 tests: memory answered, not a disk; {TMPFS}"]


def test_a_code_that_is_not_known_is_given_first_and_in_full(lines):
    assert lines(row("RR", "a", MEMORY, ("new",)))[0] == "[new] RR: Evidence of new in RR of a."


@pytest.mark.parametrize("figure", [-1, 1e300])
def test_a_figure_that_cannot_be_is_not_shown(lines, figure):
    assert lines(row("RR", "a", ("other-io", "", figure))) == [
        "[other-io] RR: something else used the disk; stop it"
    ]


def test_a_subject_stays_text(lines):
    (line,) = lines(row("RR", "a", ("slow-link", "one", 0, "{n}%s\x1b[2J")))
    assert r"{n}%s\x1b[2J's link" in line


@pytest.mark.parametrize("options", [["-v"], ["--format", "html"], ["--format", "json"]])
def test_all_the_evidence_is_kept(tmp_path, options):
    rows = [row(test, "ram", BUSY, SHALLOW, DRIFT, EARLY, MEMORY) for test in TESTS]
    done = report(tmp_path, document(results=rows), *options)
    said = " ".join((done.stdout + done.stderr).split())
    assert all(each["message"] in said for one in rows for each in one["warnings"])


def test_warnings_that_were_saved_without_a_cause_are_grouped_by_their_rows(lines):
    def saved(test, name, seconds=0.002, **more):
        warnings = ("cpu-bound",), ("too-short",), ("unsteady",), ("cached",)
        found = row(test, name, *warnings, seconds=seconds, **more)
        found["target"]["memory"] = TMPFS if name == "ram" else ""
        return found

    assert lines(saved("RR", "ram"), saved("SR", "ram")) == [
        f"[cached] RR, SR: memory answered, not a disk; {TMPFS}"
    ]
    paused = saved("RR", "ram", series=documents.series([9] * 5 + [0] * 12 + [9] * 5))
    assert codes(lines(paused)) == ["cached", "unsteady"]
    assert "[too-short] RR: ran only 2 ms; allow 1 s, with -t or -n" in lines(saved("RR", "nfs"))
    pooled = saved("RR", "nfs", seconds=0.9, samples=[{"seconds": 0.3}] * 3)
    assert "[too-short] RR: too short to repeat well; allow more work" in lines(pooled)


@pytest.mark.parametrize(
    "line, advice",
    [
        ("-a -n 200 -s 1m /dev/zero -o", "with -t or -n"),
        ("fio --name=j --filename=/dev/zero --size=1m --rawio-output", "runtime"),
    ],
)
def test_a_saved_run_reads_as_the_live_one(tmp_path, line, advice):
    saved = tmp_path / "saved.json"
    live = [each for each in rawio(*line.split(), saved).stderr.splitlines() if "warning" in each]
    again = rawio("report", saved).stderr.splitlines()
    assert live and live == [each for each in again if not each.startswith("note:")]
    # With a figure whose width is known, there is room for the advice.
    found = json.loads(saved.read_text())
    for each in found["results"]:
        each["warnings"] = row("RR", "a", EARLY)["warnings"]
    assert advice in report(tmp_path, found).stderr


@pytest.mark.parametrize("name", ["run", "compare", "sweep", "sum", "accept"])
def test_the_first_releases_files_get_a_line_for_each_code(name):
    path = FIXTURES / "v1" / f"{name}.json"
    rows = json.loads(path.read_text())["results"]
    stored = {each["code"] for one in rows for each in one["warnings"]}
    said = re.sub(r"(?m)^note: .*\n", "", rawio("report", path).stderr).splitlines()
    shown = [re.match(r"warning: \[(.*?)\]", line)[1] for line in said]
    assert len(shown) == len(set(shown)) and stored - {"depth-not-reached"} <= set(shown)
