"""Text, classic and CSV, drawn from saved results whose figures are known."""

import csv
import io
import json
import re
import unicodedata

import documents
import pytest
from documents import KINDS, document, report, result, warning, with_text
from support import FIXTURES, MIB, TIB, blank_file, rawio

SEVEN = ["Test", "ID", "K/sec", "%User", "%Sys", "%Total", "I/Os"]


def width(line):
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def table_rows(text):
    return [line.split() for line in text.splitlines() if re.match(r"(RR|SR|RW|SW|MX) ", line)]


def unwrapped(text):
    return " ".join(text.split())


def csv_rows(directory, saved):
    report(directory, saved, "-o", directory / "out.csv")
    text = (directory / "out.csv").read_bytes().decode()
    assert text.count("\n") == text.count("\r\n") and text.endswith("\r\n")
    header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert len(set(header)) == len(header)
    assert all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def test_the_table_is_grouped_by_test_and_begins_with_the_seven_columns(tmp_path):
    text = report(tmp_path, documents.eventful_run()).stdout
    assert text.splitlines()[0].split() == SEVEN + ["IOPS", "p50", "p99"]
    rows = table_rows(text)
    assert [" ".join(row[:2]) for row in rows] == "RR da2,RR ccd0,SW da2,SW ccd0,RW da2".split(",")
    assert rows[0][2:] == "102400.0 1.5 10.0 11.5 128000 25600 312us 625us".split()


def test_classic_is_the_seven_columns_alone_and_keeps_whole_ids(tmp_path):
    saved = documents.eventful_run()
    saved["results"][0]["id"] = "x" * 100
    lines = report(tmp_path, saved, "--format", "classic").stdout.splitlines()
    assert lines[0].split() == SEVEN
    assert lines[1].split() == ["RR", "x" * 100, "102400.0", "1.5", "10.0", "11.5", "128000"]
    assert [len(line.split()) for line in lines] == [7] * 6


@pytest.mark.parametrize(
    "words",
    [
        "RR: 4k records, 8 workers, depth 1, sync engine",
        "SW: 4k records, 8 workers, depth 1, sync engine, shared stream",
        "RR da2: 5 runs, mean 102400.0 K/sec, deviation 10.0%, 95% interval 89600.0 to 115200.0",
        "RR da2: steady in round 7",
        "Service RW: p50 1.00ms, p99 2.00ms, max 8.00ms from submission",
        "Flush RW: p50 3.00ms, p99 6.00ms, max 24.0ms",
        "a commit's (write and flush). Write cache: write back.",
        "SW da2: fell from 200 MiB/s to 40 MiB/s after 200 MiB",
        "Missed RR da2: 25600 IOPS is short of the 90000 promised.",
    ],
)
def test_details_stand_below_the_table(tmp_path, words):
    assert words in unwrapped(report(tmp_path, documents.eventful_run()).stdout)


def test_a_plain_run_says_no_more_than_its_job(tmp_path):
    done = report(tmp_path, document(results=[result()]))
    assert [line.split()[0] for line in done.stdout.splitlines() if line] == ["Test", "RR", "Job"]
    assert done.stderr == ""


def test_a_state_that_was_not_reached_is_said(tmp_path):
    steady = {"rounds": 25, "met": False, "range_pct": 40, "slope_pct": 30}
    text = report(tmp_path, document(results=[result(steady=steady)])).stdout
    assert "not steady after 25 rounds" in text


def test_verbose_adds_percentiles_the_seed_the_target_and_the_host(tmp_path):
    saved = document(results=[result()])
    plain, verbose = (unwrapped(report(tmp_path, saved, *flag).stdout) for flag in ([], ["-v"]))
    for words in ("p99.9", f"seed {2**63 + 1}", "serial SN-da2", "Linux 6.1.0"):
        assert words in verbose and words not in plain


def test_what_is_not_known_is_a_dash_or_an_empty_cell(tmp_path):
    saved = document(results=[{"test": "RR", "id": "old", "complete": True, "kib_per_s": 7.5}])
    assert table_rows(report(tmp_path, saved).stdout) == [["RR", "old", "7.5"] + ["-"] * 7]
    (row,) = csv_rows(tmp_path, saved)
    assert [row[key] for key in ("kib_per_s", "iops", "ios", "seed")] == ["7.5", "", "", ""]


def test_an_incomplete_row_is_marked_in_every_format(tmp_path):
    saved = document(results=[result(), result(name="cut", complete=False)])
    whole, cut = table_rows(report(tmp_path, saved).stdout)
    assert cut[-1] == "*" != whole[-1]
    assert report(tmp_path, saved, "--format", "classic").stdout.endswith("Incomplete: RR cut\n")
    assert [row["complete"] for row in csv_rows(tmp_path, saved)] == ["true", "false"]


@pytest.mark.parametrize("figure", [0.004, 102399.96, 9e8, 99999999999.0, 1e300, -1e300])
@pytest.mark.parametrize("stem", ["x" * 50, "盘" * 20], ids=["long", "wide"])
def test_the_table_fits_80_columns_and_its_ids_stay_apart(tmp_path, figure, stem):
    names = [f"{stem}{i}{stem}" for i in range(11)] + [f"{stem}-end{i}" for i in range(2)]
    figures = dict.fromkeys(["kib_per_s", "iops", "user_pct", "sys_pct", "total_pct"], figure)
    figures |= {"ios": int(min(abs(figure), 2**64 - 1)), "complete": False}
    saved = document(results=[result(name=name, **figures, target={}) for name in names])
    text = report(tmp_path, saved).stdout
    assert max(map(width, text.splitlines())) <= 80
    rows = table_rows(text)
    assert [len(row) for row in rows] == [11] * len(names)
    assert len({row[1] for row in rows}) == len(names)
    for row, name in zip(rows, names):
        assert f"{row[1]}={name}" in "".join(text.split())


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_text_fits_80_columns(tmp_path, kind):
    done = report(tmp_path, kind(), "-v")
    assert 0 < max(map(width, (done.stdout + done.stderr).splitlines())) <= 80


def test_a_saved_text_file_carries_the_warnings_notes_and_errors(tmp_path):
    saved = documents.eventful_run() | {"errors": [{"message": "The disk hung."}]}
    report(tmp_path, saved, "-o", tmp_path / "out.txt")
    text = (tmp_path / "out.txt").read_text()
    for words in (
        "[unwritten] RR ccd0: many sampled reads were zeros",
        "The targets differ in size.",
        "error: The disk hung.",
    ):
        assert words in text


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", ["text", "classic", "json", "csv", "html"])
def test_outside_text_cannot_steer_a_terminal(tmp_path, kind, form):
    done = report(tmp_path, with_text(kind(), "\x1b[2J\x9b\r\u202e"), "-v", "--format", form)
    assert not re.search("[\x1b\x9b\u202e]|\\[2J.{0,8}\n", done.stdout + done.stderr)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1"])
def test_no_csv_cell_is_a_formula(tmp_path, text):
    for kind in (documents.comparison, documents.acceptance, documents.info):
        cells = [
            cell for row in csv_rows(tmp_path, with_text(kind(), text)) for cell in row.values()
        ]
        assert "'" + text in cells and not any(cell.startswith(text) for cell in cells)


def test_commas_quotes_and_line_ends_cannot_shift_a_csv_row(tmp_path):
    (row,) = csv_rows(tmp_path, document(results=[result(name='a,"b";\nc')]))
    assert (row["id"], row["kib_per_s"]) == ('a,"b";\\x0ac', "102400")


def test_csv_of_results(tmp_path):
    first, cliff, commits, warned, _ = csv_rows(tmp_path, documents.eventful_run())
    assert (first["latency_p99_ns"], first["seed"]) == ("625000", str(2**63 + 1))
    assert (first["runs"], first["spread_low"], first["steady"]) == ("5", "89600", "true")
    assert (first["promises_missed"], first["cliff_at_bytes"]) == ("min-iops", "")
    assert (cliff["cliff_at_bytes"], cliff["runs"]) == (str(200 * MIB), "")
    assert (commits["flush_p50_ns"], commits["service_p50_ns"]) == ("3000000", "1000000")
    assert (warned["warnings"], warned["target_serial"]) == ("unwritten", "SN-ccd0")


def test_csv_of_a_comparison_a_sweep_and_file_systems(tmp_path):
    baseline, other = csv_rows(tmp_path, documents.comparison())
    assert baseline["verdict"] == baseline["ratio"] == ""
    keys = ("baseline", "verdict", "ratio", "low", "p99_high")
    assert [other[key] for key in keys] == ["md0", "slower", "0.75", "0.74", "1.75"]
    points = csv_rows(tmp_path, documents.sweep())
    assert [row["depth"] for row in points if row["knee"] == "true"] == ["8"]
    too_fast = csv_rows(tmp_path, documents.file_systems())[-1]
    assert [too_fast[key] for key in ("test", "fs_too_fast", "iops")] == ["seq_stat", "true", ""]


def test_csv_of_an_acceptance(tmp_path):
    good, bad = csv_rows(tmp_path, documents.acceptance())
    assert (good["verdict"], good["faults"], good["sr_kib_per_s"]) == ("pass", "", "266240")
    assert bad["faults"] == f"read-error:{TIB}+512 corrupt:{4 * TIB - 512}+512"
    assert (bad["verdict"], bad["fault_bytes"], bad["after_reallocated"]) == ("fail", "1024", "8")


def test_csv_of_different_kinds_together_loses_none(tmp_path):
    saved = documents.acceptance() | {"command": "report", "targets": documents.info()["targets"]}
    rows = csv_rows(tmp_path, saved)
    found = [row["test"] + row["disk_verdict"] + row["info_in_use"] for row in rows]
    assert found == ["SR", "SR", "pass", "fail", "mounted on /srv"]


def test_csv_columns_are_those_of_the_first_release(tmp_path):
    promised = json.loads((FIXTURES / "csv-columns.json").read_text())
    for kind in KINDS:
        saved = kind()
        columns = promised.get(saved["command"], promised["run"]).split(",")
        assert list(csv_rows(tmp_path, saved)[0])[: len(columns)] == columns


def test_csv_has_the_devices_requests_after_the_released_columns(tmp_path):
    known, unknown = result(device_requests=17), result("RR")
    rows = csv_rows(tmp_path, document(results=[known, unknown]))
    assert ",load,device_requests,trim_kib_per_s," in ",".join(rows[0])
    assert [row["device_requests"] for row in rows] == ["17", ""]
    read = json.loads(rawio("report", tmp_path / "out.csv", "--format", "json").stdout)
    assert [row.get("device_requests") for row in read["results"]] == [17, None]


@pytest.mark.parametrize("form", ["text", "classic", "csv", "html"])
def test_a_dry_run_shows_its_plan(tmp_path, form):
    path = blank_file(tmp_path / "disk.img", MIB)
    arguments = ("-SW", "--cached", "--dry-run", path, "--format")
    plan = json.loads(rawio(*arguments, "json").stdout)["plan"]
    shown = "".join(rawio(*arguments, form).stdout.split())
    assert plan and all("".join(step["message"].split()[:4]) in shown for step in plan)


def test_a_warning_on_one_point_of_a_sweep_names_its_load(tmp_path):
    saved = documents.sweep()
    saved["results"][-1] |= warning("cpu-bound", "Busy.")
    assert "RR da2 -c 4k -p 8 -q 32: the CPU was the limit" in report(tmp_path, saved).stderr
    assert "RR da2 -c 4k -p 8 -q 32: Busy." in report(tmp_path, saved, "-v").stderr


def test_thousands_of_rows_keep_their_names_and_warnings(tmp_path):
    rows = [
        {"test": "RR", "id": f"{'x' * 40}{i}{'y' * 40}", "complete": True, "kib_per_s": i}
        | warning("cached", f"Evidence {i}.")
        for i in range(3000)
    ]
    done = report(tmp_path, document(results=rows))
    assert len({row[1] for row in table_rows(done.stdout)}) == 3000
    assert done.stderr == "warning: [cached] RR: a cache may have done the work\n"
    assert (
        unwrapped(report(tmp_path, document(results=rows), "-v").stderr).count("Evidence") == 3000
    )


def test_a_comparison_gives_its_repeats_only_when_verbose(tmp_path):
    assert "Repeats" not in report(tmp_path, documents.comparison()).stdout
    assert "Repeats" in report(tmp_path, documents.comparison(), "-v").stdout


def test_the_latency_of_a_mix_is_not_called_a_commits(tmp_path):
    row = documents.result("MX", flush_ns=documents.latency(1000))
    row["job"] |= {"sync_every": 1, "read_pct": 70}
    text = " ".join(report(tmp_path, documents.document(results=[row])).stdout.split())
    assert "of reads and of commits (write and flush) together" in text


@pytest.mark.parametrize(
    "error, shown_for",
    [
        ({"message": "it hung, unlike /dev/sdb", "id": "sdc"}, ["sdc"]),
        ({"message": "the state cannot be removed"}, ["sdb", "sdc"]),
        ({"message": "cannot read /dev/sdc: it hung"}, ["sdc"]),  # as 1.1.0 stored it
    ],
)
@pytest.mark.parametrize("copies", [1, 2])
def test_a_disks_part_has_its_own_errors_and_those_of_all(tmp_path, error, shown_for, copies):
    paths = [tmp_path / f"{copy}.json" for copy in range(copies)]
    for path in paths:
        path.write_text(json.dumps(documents.acceptance() | {"errors": [error], "complete": False}))
    for name in "sdb", "sdc":
        part = json.loads(rawio("report", *paths, "--only", name, "--format", "json").stdout)
        expected = [error["message"]] * copies if name in shown_for else []
        assert [each["message"] for each in part["errors"]] == expected
        assert part["complete"] == (not expected)


@pytest.mark.parametrize("command", ["accept", "verify", "powercut"])
def test_the_csv_of_a_refusal_has_only_its_commands_headings(tmp_path, command):
    text = rawio(command, tmp_path / "missing", "--format", "csv", status=3).stdout
    assert text.startswith("id,verdict,") and len(text.splitlines()) == 1
