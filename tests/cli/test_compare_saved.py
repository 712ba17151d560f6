"""rawio compare on saved results."""

import itertools
import json
import statistics
import textwrap

import documents
import pytest
from support import FIXTURES, MIB, ROOT, blank_file, digest, rawio, rawio_json

STARTS = itertools.count(1_700_000_000_000_000)
PASTED = FIXTURES / "pasted"


def row(name, *speeds, test="RR", workers=8, **more):
    """A result with a repeat for each speed."""
    speed = statistics.mean(speeds)
    job = {"test": test, "workers": workers, "depth": 1, "record_max": 4096, "size": MIB}
    figures = {"ios": int(speed), "bytes": int(speed * 1024), "seconds": 1, "iops": speed}
    result = {"test": test, "id": name, "workers": workers, "complete": True, "job": job}
    result |= figures | {"kib_per_s": speed, "started_unix_us": next(STARTS)} | more
    if len(speeds) > 1:
        result["samples"] = [{"seconds": 1, "kib_per_s": each, "iops": each} for each in speeds]
    return result


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()

    def write(*rows, name=None, complete=True):
        path = tmp_path / (name or f"run{next(numbers)}.json")
        document = {"schema": 1, "command": "run", "complete": complete, "results": rows}
        path.write_text(json.dumps(document))
        return path

    return write


def compared(*arguments, **options):
    """The only comparison, with the notes."""
    saved = rawio_json("compare", *arguments, **options)
    (found,) = saved["comparisons"]
    return found | {"notes": " ".join(note["message"] for note in saved.get("notes", []))}


def test_single_runs_give_a_ratio_and_no_verdict(save):
    files = save(row("a", 1000)), save(row("b", 500))
    found = compared(*files)
    assert (found["ratio"], found["verdict"]) == (pytest.approx(0.5), "unclear")
    assert "low" not in found and "single run" in found["sentence"]
    assert "could never fail" in rawio("compare", "--fail-if-slower", *files, status=2).stderr


def test_before_and_after_on_one_disk(save):
    before = save(row("sdb", 1000, 1010, 990), name="before.json")
    after = save(row("sdb", 900, 905, 895), name="after.json")
    found = compared("--fail-if-slower", before, after, status=1)
    assert (found["baseline"], found["id"], found["verdict"]) == ("before", "after", "slower")
    assert found["basis"] == "within-one-run" and "within one run" in found["sentence"]
    assert compared("--fail-if-slower", after, before)["verdict"] == "faster"
    assert compared("--fail-if-slower", "--margin", 20, before, after)["verdict"] == "same"


def test_of_several_files_each_is_one_sample(save, tmp_path):
    """The repeats agree closely and the runs do not: 60 samples would claim a difference."""
    speeds = {"a": (1000, 1200, 800), "b": (900, 1100, 700)}
    files = [
        save(row(name, *(speed + i for i in range(20))))
        for name in speeds
        for speed in speeds[name]
    ]
    found = compared(*files, "-o", tmp_path / "again.json")
    assert (found["basis"], found["samples"], found["verdict"]) == ("runs", 3, "unclear")
    assert found["rounds_needed"] > 3
    assert compared(tmp_path / "again.json") == found


def test_runs_that_share_a_file_are_paired(save):
    files = [save(row("a", speed), row("b", speed * 0.9 + 1)) for speed in (1000, 2000, 3000)]
    found = compared(*files)
    assert (found["basis"], found["verdict"]) == ("paired-runs", "slower")


def test_names_group_the_files(save):
    files = [save(row("sdb", speed)) for speed in (1000, 1001, 999, 800, 801, 799)]
    found = compared(*["-I", "old"] * 3, *["-I", "new"] * 3, *files)
    assert (found["id"], found["basis"], found["verdict"]) == ("new", "runs", "slower")
    assert "each file stands alone" in rawio("compare", *files).stderr


def test_named_files_are_compared_disk_by_disk(save):
    old = save(row("sda", 100, 101), row("sdb", 1000, 1001))
    new = save(row("sdb", 500, 501), row("sda", 100, 101))
    found = rawio_json("compare", "-I", "old", "-I", "new", old, new)["comparisons"]
    assert [(c["baseline"], c["id"], round(c["ratio"], 2)) for c in found] == [
        ("old/sda", "new/sda", 1),
        ("old/sdb", "new/sdb", 0.5),
    ]


def test_a_copy_is_not_another_sample(save):
    a, b = save(row("a", 1000)), save(row("b", 500))
    found = compared(a, a, a, b, b, b)
    assert (found["samples"], found["verdict"]) == (1, "unclear")
    assert "counts once" in found["notes"]
    repeats = save(row("a", 1000, 1001, 1002))
    refused = rawio("compare", "--fail-if-slower", repeats, repeats, status=2)
    assert "could never fail" in refused.stderr and "very same run" in refused.stderr


def test_hosts_of_one_run_are_not_repeats(save):
    files = [save(row("a", 1000 + i, rank={"index": i, "count": 2})) for i in range(2)]
    assert "--sum" in rawio("compare", *files, save(row("b", 9)), status=2).stderr


def test_sums_are_compared_with_sums_and_not_with_their_ranks(tmp_path):
    for name, start in (("before", 1), ("after", 2)):
        ranks = documents.ranks()
        for rank in ranks["results"]:
            rank["started_unix_us"] += start * 10**9
        documents.report(tmp_path, ranks, "--sum", "-o", tmp_path / f"{name}.json")
    found = compared(tmp_path / "before.json", tmp_path / "after.json")
    assert (found["baseline"], found["id"], found["ratio"]) == ("before", "after", 1)
    assert found["sentence"].startswith("after was as fast as before, but")


def test_differing_jobs_are_pointed_out(save):
    found = compared(save(row("a", 1000, 1001)), save(row("b", 500, 501, workers=4)))
    assert "workers 8 against 4" in found["notes"] and "jobs differ" in found["sentence"]
    found = compared(save(row("a", 1000)), save(row("b", 500)), save(row("b", 501, workers=2)))
    assert "workers 8 against 2" in found["notes"] and "jobs differ" in found["sentence"]


def test_tests_without_a_counterpart_are_named_and_tests_can_be_chosen(save):
    a = save(row("a", 10), row("a", 20, test="SR"), row("a", 30, test="SW"))
    b = save(row("b", 10), row("b", 40, test="SR"))
    assert "counterpart: SW of a" in rawio("compare", a, b).stderr
    assert compared("-SR", a, b)["ratio"] == pytest.approx(2)
    assert "nothing to compare" in rawio("compare", "-SW", a, b, status=2).stderr


def test_the_check_passes_nothing_that_it_could_not_judge(save):
    good, other = save(row("a", 1000, 1001)), save(row("b", 1000, 1002))
    for doubtful, words in (
        (save(row("c", 10)), "could never fail for c"),
        (save(row("c", 10, 11, test="SW")), "could never fail for c"),
        (save(row("c", 1000, 1003), complete=False), "incomplete"),
        (save(row("c", 10, complete=False), complete=False), "incomplete"),
    ):
        done = rawio("compare", "--fail-if-slower", good, other, doubtful, status=2)
        assert words in done.stderr


def test_bonnie_results(save):
    files = PASTED / "bonniepp-1.96.txt", PASTED / "bonniepp-2.00.txt"
    saved = rawio_json("compare", *files)
    found = {comparison["test"]: comparison for comparison in saved["comparisons"]}
    assert found["put_block"]["ratio"] == pytest.approx(421888 / 148263)
    assert found["seeks"]["ratio"] == pytest.approx(6214 / 403, rel=0.01)
    assert "ratio" not in found["seq_stat"] and "no figure" in found["seq_stat"]["sentence"]
    assert "file size 8 GiB against 32 GiB" in saved["notes"][0]["message"]


def test_lines_of_one_bonnie_table_are_samples(tmp_path):
    line = (PASTED / "bonniepp-2.00.txt").read_text().splitlines()[-1]
    speeds = {"old": (400000, 401000, 402000), "new": (300000, 301000, 302000)}
    for name in speeds:
        lines = [line.replace("skua", name).replace("421888", str(s)) for s in speeds[name]]
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    saved = rawio_json("compare", "--fail-if-slower", tmp_path / "old", tmp_path / "new", status=1)
    (found,) = (c for c in saved["comparisons"] if c["verdict"] == "slower")
    assert (found["test"], found["samples"]) == ("put_block", 3)
    rows = [result for result in saved["results"] if result["test"] == "put_block"]
    assert [result["kib_per_s"] for result in rows] == pytest.approx([401000, 301000])


def test_rounded_figures_that_agree_do_not_make_a_verdict(tmp_path):
    """1.5g and 1.6g may be 1.549g and 1.551g, and two of 1.5g may be 7% apart."""
    lines = (PASTED / "bonniepp-2.00.txt").read_text().splitlines()[:5]

    def against_old(speed):
        for name, shown in (("old", "1.5g"), ("new", speed)):
            table = "\n".join(lines).replace("skua", f"{name} ").replace("1.5g", shown) + "\n"
            (tmp_path / name).write_text(table + table.replace("733k", "790k"))
        saved = rawio_json("compare", tmp_path / "old", tmp_path / "new")
        return {comparison["test"]: comparison for comparison in saved["comparisons"]}

    for speed, least, most in (("1.5g", 1.45, 1.55), ("1.6g", 1.55, 1.65)):
        found = against_old(speed)["get_block"]
        assert found["verdict"] == "unclear" and "coarsely rounded" in found["sentence"]
        assert found["low"] <= least / 1.55 and most / 1.45 <= found["high"] + 1e-9
    found = against_old("1.8g")
    assert (found["get_block"]["verdict"], found["put_block"]["verdict"]) == ("faster", "same")
    assert found["seeks"]["cpu_per_io"] == {"ratio": 1}


def test_the_two_kinds_of_putc_are_not_compared():
    saved = rawio_json("compare", PASTED / "bonniepp-1.03.txt", PASTED / "bonniepp-2.00.txt")
    assert not [c for c in saved["comparisons"] if (c["test"], c["id"]) == ("putc", "skua")]
    assert any("putc (syscall) of skua" in note["message"] for note in saved["notes"])


def test_fs_results(tmp_path):
    for name in ("ext4", "xfs"):
        options = ("-s", "1m", "--files", 20, "-t", "5ms", "-n", 20, "--repeat", 2, "-I", name)
        rawio("fs", *options, "-o", tmp_path / f"{name}.json", tmp_path)
    found = rawio_json("compare", tmp_path / "ext4.json", tmp_path / "xfs.json")["comparisons"]
    assert len({comparison["test"] for comparison in found}) == 12
    assert all(c["low"] <= c["ratio"] <= c["high"] for c in found)


@pytest.mark.parametrize("command", ["compare", "sweep"])
def test_a_saved_result_is_never_written_to(save, tmp_path, command):
    by_content = save(row("a", 1000), name="disk.img")
    by_content.write_text(by_content.read_text().ljust(MIB))
    by_name = blank_file(tmp_path / "blank.json", MIB)
    pasted = tmp_path / "mail"
    pasted.write_text((PASTED / "bonniepp-2.00.txt").read_text() + "\n" * MIB)
    target = blank_file(tmp_path / "target", MIB)
    for result in (by_content, by_name, pasted):
        before = digest(result), digest(target)
        done = rawio(command, "-SW", "--overwrite", "-n", 1, target, result, status=2)
        assert "is a saved result" in done.stderr
        assert (digest(result), digest(target)) == before


def test_bad_input(save, tmp_path):
    good = save(row("a", 1000))
    (tmp_path / "cut.json").write_text(good.read_text()[:40])
    for arguments, words in (
        ((good,), "two or more IDs"),
        ((good, save(name="empty.json")), "empty.json holds no measurement"),
        ((good, tmp_path / "cut.json"), "cut.json"),
        ((good, tmp_path / "missing.json"), "missing.json"),
        (("--rounds", 5, good, good), "--rounds is for measuring"),
    ):
        assert words in rawio("compare", *arguments, status=2).stderr


def test_a_comparison_of_the_first_release_gives_the_same_answer():
    path = FIXTURES / "compare-1.json"
    (stored,) = json.loads(path.read_text())["comparisons"]
    found = compared(path)
    for key in ("ratio", "low", "high", "p99", "cpu_per_io", "basis", "verdict"):
        assert found[key] == pytest.approx(stored[key])


@pytest.mark.parametrize("name, start", [("compare", "RR against"), ("sweep", "Test")])
def test_the_output_in_the_docs(name, start):
    text = rawio("report", FIXTURES / f"{name}-1.json").stdout
    shown = textwrap.indent(text[text.index(start) :], "    ")
    assert shown in (ROOT / "docs/comparing.md").read_text()
