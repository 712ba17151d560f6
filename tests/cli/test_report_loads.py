"""Named loads, mixes and totals in every format and command, from saved results."""

import csv
import io
import json

import documents
import pytest
from documents import MS, document, in_phase, mix, report, result
from support import GIB, KIB, TIB, one_result, rawio, rawio_json, warning_codes


def text_of(directory, saved, *options):
    return " ".join(report(directory, saved, *options).stdout.split())


def csv_of(directory, saved):
    return list(csv.DictReader(io.StringIO(report(directory, saved, "--format", "csv").stdout)))


@pytest.fixture
def save(tmp_path):
    def write(name, *rows):
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps(document(results=list(rows))))
        return path

    return write


def repeated(row, **changed):
    """With five repeats that agree closely."""
    sample = {"seconds": 1, "kib_per_s": row["kib_per_s"], "iops": row["iops"]}
    sample |= {"p99_ns": row["latency_ns"]["p99"]}
    for direction in {"read", "write"} & set(row):
        sample[f"{direction}_p99_ns"] = row[direction]["latency_ns"]["p99"]
    sample |= changed
    wobble = [{"kib_per_s": sample["kib_per_s"] * (1 + i / 1e4)} for i in range(5)]
    return row | {"samples": [sample | each for each in wobble]}


def test_a_mix_has_its_reads_and_writes_beneath_its_row(tmp_path):
    lines = [
        line.split() for line in report(tmp_path, document(results=[mix(70)])).stdout.split("\n")
    ]
    assert lines[1][:3] == ["MX", "da2", "102400.0"] and len(lines[1]) == 10
    assert lines[3:6] == [
        "Mix ID K/sec I/Os IOPS p50 p95 p99 p99.99".split(),
        "read da2 71680.0 89600 17920 1.00ms 2.00ms 2.00ms 8.00ms".split(),
        "write da2 30720.0 38400 7680 21.0ms 42.0ms 42.0ms 168ms".split(),
    ]
    (row,) = csv_of(tmp_path, document(results=[mix(70)]))
    assert (row["read_latency_p99_ns"], row["write_latency_p9999_ns"]) == ("2000000", "168000000")
    assert "168ms" in text_of(tmp_path, document(results=[mix(70)]), "--format", "html")


def test_two_mixes_are_labelled_after_their_last_column(tmp_path):
    lines = report(tmp_path, documents.mixes()).stdout.splitlines()
    assert [line.split()[10:] for line in lines[1:3]] == [["70%", "reads"], ["30%", "reads"]]


def test_a_sweep_of_a_mix_has_the_directions_of_each_point(tmp_path):
    saved = document("sweep", results=[mix(70, depth=1), mix(70, depth=4, write_ns=50 * MS)])
    assert "write da2 4k 8 4 30720.0 7680 50.0ms 100ms" in text_of(tmp_path, saved)


def test_a_load_has_its_name_in_every_format(tmp_path):
    saved = documents.two_loads()
    assert "Test Load ID K/sec" in text_of(tmp_path, saved)
    assert "RR reader sdb 24576.0" in text_of(tmp_path, saved)
    assert "RR sdb/reader 24576.0" in text_of(tmp_path, saved, "--format", "classic")
    assert "random read: reader" in text_of(tmp_path, saved, "--format", "html")
    assert [row["load"] for row in csv_of(tmp_path, saved)] == ["reader", "backup"]


def test_csv_gives_back_its_loads_totals_and_directions(tmp_path):
    saved = document(results=[mix(70, load="oltp"), mix(70, "total", load="oltp", total=True)])
    report(tmp_path, saved, "-o", tmp_path / "out.csv")
    first, total = rawio_json("report", tmp_path / "out.csv")["results"]
    assert (first["load"], first["write"]["latency_ns"]["p99"]) == ("oltp", 42 * MS)
    assert total["total"] and "total" not in first


@pytest.mark.parametrize(
    "kind, words",
    [
        (
            documents.two_loads,
            "Beside backup, reader keeps 24% of its IOPS and its p99 is 11 times as high.",
        ),
        (
            documents.two_loads,
            "Beside reader, backup keeps 100% of its throughput and its p99 is about the same.",
        ),
        (documents.two_loads, "all ran at once for 4 s, only 80% of the longest one's time."),
        (
            documents.together,
            "the 8 disks give 61% of their sum alone, so something that they share is the limit",
        ),
        (documents.two_loads, "its whole run, of which only 80% was beside the others."),
        (documents.together, "SR: all ran at once for 5 s. Alone"),
        (documents.together, "SR sd7 102400.0 25600 1.00ms 61.0"),
    ],
)
def test_what_company_cost_is_said_plainly(tmp_path, kind, words):
    assert words in text_of(tmp_path, kind())


def test_disks_that_keep_their_speed_blame_nothing(tmp_path):
    saved = documents.together()
    saved["results"][-1] |= documents.alone(8 * 62)
    assert "98% of their sum alone, so they hardly hold each other back." in text_of(
        tmp_path, saved
    )


def test_phases_of_different_runs_are_not_taken_for_one(save):
    reader, backup = documents.two_loads()["results"]
    backup["started_unix_us"] += 3600 * 10**6
    text = rawio("report", save("a", reader), save("b", backup)).stdout
    assert "Beside" not in text and "Overlap" not in text


@pytest.mark.parametrize(
    "shape, words",
    [
        ({"align": 4096}, "sync engine, 4 KiB aligned"),
        ({"align": 4096, "align_record": True}, "sync engine, aligned to the record"),
        ({"records": "4k/70:64k/30"}, "RW: 4k/70:64k/30 records"),
        ({"record_min": 2300, "record_max": 2300}, "RW: records of 2300 bytes,"),
        ({"record_min": 512, "record_max": 4096}, "RW: 512-4k records,"),
        ({"rate": 2_500_000}, "paced at 2500000 IOPS"),
        ({"sequential_pct": 75, "zipf_theta": 1.2}, "25% random, skewed by zipf:1.2"),
        ({"sequential_pct": 100}, "in order, shared stream"),
        ({"passes": 2, "each_once": True}, "2 passes, each block once in a pass"),
        ({"write_sync": "dsync", "compressible_pct": 50}, "durable (dsync), 50% compressible"),
        ({"rate": 100, "arrivals": "poisson"}, "paced at 100 IOPS with Poisson arrivals"),
    ],
)
def test_the_job_line_gives_the_shape(tmp_path, shape, words):
    row = result("RW")
    row["job"] |= shape
    assert words in text_of(tmp_path, document(results=[row]))


def test_steady_says_when_too_little_was_written(tmp_path):
    def text(written):
        steady = {
            "rounds": 9,
            "met": True,
            "range_pct": 1,
            "slope_pct": 0,
            "written_bytes": written,
        }
        cliff = {
            "at_bytes": GIB,
            "at_seconds": 1,
            "before_kib_per_s": 9 * KIB,
            "after_kib_per_s": KIB,
        }
        return text_of(tmp_path, document(results=[result("SW", steady=steady, cliff=cliff)]))

    assert "Only 2 GiB had been written to a target of 4 TiB, so the figure may not" in text(
        2 * GIB
    )
    assert "may not last" not in text(4 * TIB)
    assert "the table has only the last five rounds." in text(4 * TIB)


def test_saved_loads_are_compared_name_by_name(save):
    def run(name, speed):
        rows = [result("RR", "sdb", speed, load="small"), result("RR", "sdc", 50, load="large")]
        return save(name, *map(repeated, rows))

    files = run("before", 100), run("after", 80)
    found = rawio_json("compare", *files)["comparisons"]
    assert [(each["load"], each["id"], each["verdict"]) for each in found] == [
        ("small", "after", "slower"),
        ("large", "after", "same"),
    ]
    assert "RR (small) against before" in rawio("compare", *files).stdout
    assert "in RR (small)" in rawio("compare", "--fail-if-slower", *files, status=1).stderr


def test_a_mix_is_compared_in_each_direction(save):
    files = save("a", repeated(mix(70, "a"))), save("b", repeated(mix(70, "b", write_ns=63 * MS)))
    (found,) = rawio_json("compare", *files)["comparisons"]
    assert (found["read_p99"]["ratio"], found["write_p99"]["ratio"]) == pytest.approx((1, 3))
    assert "Its p99 of writes is 3.0 times higher." in found["sentence"]
    assert "reads" not in found["sentence"]
    assert "b 1.000 (0.984-1.016) 3.000 (2.953-3.047)" in " ".join(
        rawio("compare", *files).stdout.split()
    )


@pytest.mark.parametrize(
    "seconds, service_ms, figure",
    [(1.03, 30, "p99"), (1.25, 125, "throughput"), (1.25, 12, "throughput")],
    ids=["keeps up", "a backlog in a deep queue", "falls behind"],
)
def test_targets_that_keep_the_pace_differ_only_in_latency(save, seconds, service_ms, figure):
    def paced(name, seconds, service_ms):
        times = documents.latency(service_ms * MS)
        row = result("RR", name, ios=500, seconds=5 * seconds, latency_ns=times, service_ns=times)
        row |= {"iops": 100 / seconds, "kib_per_s": 400 / seconds}
        row["job"]["rate"] = 100
        return save(name, repeated(row))

    (found,) = rawio_json("compare", paced("a", 1.001, 1), paced("b", seconds, service_ms))[
        "comparisons"
    ]
    assert (found["verdict"], found.get("judged_on", "throughput")) == ("slower", figure)
    assert ("Both kept the pace" in found["sentence"]) == (figure == "p99")
    assert f"is {service_ms} times higher" in found["sentence"]


def ranks(save, rows_of):
    for index in range(2):
        rank = {"rank": {"index": index, "count": 2}, "host": {"name": f"node{index}"}}
        yield save(f"rank{index}", *(in_phase(row) | rank for row in rows_of(index)))


def sums(files):
    return [row for row in rawio_json("report", "--sum", *files)["results"] if row["id"] == "sum"]


def test_a_sum_keeps_loads_mixes_and_directions_apart(save):
    files = ranks(save, lambda _: [mix(70, load="a"), mix(70, load="b"), mix(30, load="b")])
    found = {(row["load"], row["job"]["read_pct"]): row["write"] for row in sums(files)}
    assert list(found) == [("a", 70), ("b", 30), ("b", 70)]
    assert (found["b", 30]["ios"], found["b", 30]["iops"]) == pytest.approx((179200, 35840))
    assert found["a", 70]["latency_ns"]["p50"] == pytest.approx(21 * MS, rel=0.01)


def test_a_sum_of_disks_together_adds_each_disk_and_the_totals(save):
    files = list(ranks(save, lambda _: documents.together(2)["results"]))
    found = [(row.get("total", False), round(row["kib_per_s"] / KIB)) for row in sums(files)]
    assert found == [(False, 122), (False, 122), (True, 244)]
    assert "given twice" in rawio("report", "--sum", *files, files[0], status=2).stderr


def test_a_count_is_never_scaled(save):
    files = ranks(save, lambda index: [result("SW", ios=166 + index, seconds=12, flush_seconds=7)])
    assert sums(files)[0]["ios"] == 333


@pytest.mark.parametrize(
    "change, words",
    [
        ({"rate": 100}, "--rate 100 against 0"),
        ({"size": GIB}, "size 1 GiB against 0 B"),
        ({"seed": 7}, None),
    ],
)
def test_a_sum_flags_what_compare_flags(save, change, words):
    def rows(index):
        row = result()
        row["job"] |= change if index else {}
        return [row]

    second = rawio_json("report", "--sum", *ranks(save, rows))["results"][2]
    assert warning_codes(second) == ({"jobs-differ"} if words else set())
    assert not words or words in second["warnings"][0]["message"]


def test_columns_choose_the_figures(tmp_path):
    columns = "--columns", "mib_per_s,iops,p999,latency_max_ns,write_p99,flush_p99"
    done = report(tmp_path, document(results=[mix(70)]), *columns, "-o", tmp_path / "saved.txt")
    assert [line.split() for line in done.stdout.splitlines()[:2]] == [
        "Test ID MiB/s IOPS p99.9 max write_p99 flush_p99".split(),
        "MX da2 100.0 25600 1.25ms 2.50ms 42.0ms -".split(),
    ]
    assert (tmp_path / "saved.txt").read_text() == done.stdout
    assert "-p -q MiB/s IOPS p99.9" in text_of(tmp_path, documents.sweep(), *columns)


@pytest.mark.parametrize(
    "columns, words",
    [
        ("p42", "'p42' is not one of kib_per_s,"),
        ("iops,", "'' is not"),
        ("ios," * 20 + "ios", "at most 20"),
    ],
)
def test_bad_columns_are_named(tmp_path, columns, words):
    assert words in report(tmp_path, documents.mixes(), "--columns", columns, status=2).stderr


@pytest.mark.parametrize(
    "columns",
    [
        "iops,user_pct,sys_pct,total_pct,ios",
        "kib_per_s,user_pct,sys_pct,total_pct,ios,iops,p90,max",
    ],
)
def test_a_table_of_chosen_columns_is_never_read_as_the_usual_one(tmp_path, columns):
    report(tmp_path, document(results=[result()]), "--columns", columns, "-o", tmp_path / "t.txt")
    rawio("report", tmp_path / "t.txt", status=2)


def test_a_tolerance_and_units_reach_the_promise():
    job = ["-RR", "-c", "4k", "-p", 1, "--rate", "0.1k", "-n", 10, "-s", "1m", "/dev/zero"]
    promises = ["--min-iops", "0.101k", "--min-rate", "404KB/s"]
    missed = one_result(*job, *promises, status=1)["promises"]
    assert [(each["promised"], each["kept"]) for each in missed] == [
        (101, False),
        (404 * KIB, False),
    ]
    assert "within the tolerance" in rawio(*job, *promises, "--tolerance", "99%").stdout
