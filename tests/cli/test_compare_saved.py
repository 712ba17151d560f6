"""rawio compare on saved results."""

import itertools
import json
import random
import statistics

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
    assert "rounds_needed" not in found and "try 10 runs of each" in found["sentence"]
    assert compared(tmp_path / "again.json") == found


def test_runs_that_share_a_file_are_paired(save):
    files = [save(row("a", speed), row("b", speed * 0.9 + 1)) for speed in (1000, 2000, 3000)]
    found = compared("--by", "id", *files)
    assert (found["basis"], found["verdict"]) == ("paired-runs", "slower")


def disk(name, serial, *speeds, **more):
    """A result whose ID is its device's name."""
    target = {"path": f"/dev/{name}", "serial": serial, "size_bytes": MIB}
    return row(name, *speeds, target=target, **more)


def paced(result, rate, *p99s, seconds=10):
    """The result at a pace that it kept, with a repeat for each p99 in microseconds."""
    figures = {"seconds": seconds, "kib_per_s": 4 * rate, "iops": rate}
    result |= figures | {"ios": rate * seconds, "latency_ns": {"p99": int(1000 * p99s[0])}}
    result["samples"] = [figures | {"p99_ns": 1000 * p99} for p99 in p99s]
    result["job"]["rate"] = rate
    return result


def ratios(*arguments, **options):
    found = rawio_json("compare", *arguments, **options)["comparisons"]
    return [(each["baseline"], each["id"], round(each["ratio"], 2)) for each in found]


def test_where_both_readings_fit_the_user_chooses(save):
    old = save(row("sda", 300, 301), row("sdb", 900, 901), name="week1.json")
    new = save(row("sda", 100, 100.5), row("sdb", 300, 301), name="week2.json")
    for gate in (), ("--fail-if-slower",):
        refused = rawio("compare", *gate, old, new, status=2)
        assert "--by file" in refused.stderr and "--by id" in refused.stderr and not refused.stdout
    assert ratios("--by", "file", "--fail-if-slower", old, new, status=1) == [
        ("week1/sda", "week2/sda", 0.33),
        ("week1/sdb", "week2/sdb", 0.33),
    ]
    assert ratios("--by", "id", old, new) == [("sda", "sdb", 3)]
    assert "-I names files" in rawio("compare", "--by", "id", "-I", "a", old, new, status=2).stderr


def test_files_with_no_disk_in_common_are_compared_by_id_but_pass_no_check(save):
    files = save(row("a", 100, 101), row("b", 900, 901)), save(row("c", 450, 451))
    assert [each[1] for each in ratios(*files)] == ["b", "c"]
    assert "--by file" in rawio("compare", "--fail-if-slower", *files, status=2).stderr


def test_disks_are_paired_by_serial_before_name(save):
    old = save(disk("sda", "X", 100, 100.1), disk("sdb", "Y", 900, 901), name="old.json")
    new = save(disk("sda", "Y", 450, 451), disk("sdb", "X", 100, 100.1), name="new.json")
    assert ratios("--by", "file", old, new) == [
        ("old/sda", "new/sda", 1),
        ("old/sdb", "new/sdb", 0.5),
    ]
    assert ratios("--by", "id", old, new) == [("sda", "sdb", 6.37)]
    assert "both have the serial Y" in str(rawio_json("compare", "--by", "file", old, new)["notes"])


def test_a_disk_that_moved_is_one_disk_but_a_chosen_id_stands(save):
    runs = ("sdb", 900), ("sdc", 900), ("sdb", 450)
    files = [save(disk(name, "X", speed, speed + 1)) for name, speed in runs]
    assert ratios(*files) == [("run0", "run1", 1), ("run0", "run2", 0.5)]
    named = ("old", 900), ("new", 450), ("old", 901), ("new", 451)
    files = [save(disk("sdb", "X", speed) | {"id": name}) for name, speed in named]
    assert ratios(*files) == [("old", "new", 0.5)]


def test_a_serial_that_several_bear_pairs_nothing(save):
    def shelf(*names):
        rows = [disk(name, "DOCK", *speeds[name]) for name in names]
        for each in rows:
            each["target"]["serial_shared_with"] = "sdz"
        return save(*rows)

    speeds = {"sda": (100, 101), "sdb": (900, 901), "sdc": (500, 501)}
    assert ratios("--by", "file", shelf("sda", "sdb"), shelf("sdc", "sdb")) == [
        ("run0/sdb", "run1/sdb", 1)
    ]


def test_a_replaced_disk_is_pointed_out_and_a_missing_one_passes_no_check(save):
    old = save(disk("sda", "X", 100, 100.1), disk("sdb", "Y", 900, 901))
    gate = "compare", "--by", "file", "--fail-if-slower", old
    done = rawio(*gate, save(disk("sda", "X", 100, 100.1), disk("sdb", "Z", 900, 901)))
    assert "sdb is not one disk" in done.stderr
    assert "lacks sdb" in rawio(*gate, save(disk("sda", "X", 100, 100.1)), status=2).stderr


def test_a_paced_load_is_judged_on_p99(save):
    def run(*p99s, rate=100, **more):
        return save(paced(row("sdb", 1, **more), rate, *p99s))

    gate, old = "--fail-if-slower", run(1000, 1002, 998)
    found = compared(gate, old, run(3000, 3006, 2994), status=1)
    assert (found["verdict"], found["judged_on"], found["ratio"]) == ("slower", "p99", 1)
    assert "The p99 latency on run1 is 3.0 times higher than on run0." in found["sentence"]
    assert compared(gate, old, run(3000, 3006, workers=4), status=1)["verdict"] == "slower"
    assert compared(gate, old, run(3000, 3006, rate=200), status=1)["verdict"] == "slower"
    assert compared(gate, old, run(500, 501, 499))["verdict"] == "faster"
    assert compared(gate, old, run(1001, 1000, 999))["verdict"] == "same"
    assert "not paced like" in rawio("compare", gate, old, run(900, 901, rate=200), status=2).stderr


def test_flushes_that_the_p99_leaves_out_are_judged_too(save):
    def run(flush_ns):
        result = paced(row("sdb", 1, flush_ns={"p99": flush_ns, "max": flush_ns}), 100, 500, 501)
        result["job"]["sync_every"] = 8
        for sample in result["samples"]:
            sample["flush_p99_ns"] = flush_ns
        return save(result)

    found = compared("--fail-if-slower", run(10**6), run(3 * 10**6), status=1)
    assert (found["judged_on"], round(found["flush_p99"]["ratio"], 2)) == ("flush_p99", 3)


def mixed(result, read_p99s):
    """The paced result as a mix whose writes are so slow that they own its p99."""
    result["test"] = result["job"]["test"] = "MX"
    result["job"]["read_pct"] = 70
    for sample, p99 in zip(result["samples"], read_p99s):
        sample |= {"read_p99_ns": 1000 * p99, "write_p99_ns": sample["p99_ns"]}
    return result


def as_text(result):
    """What is left of a result in a table: no job, so no pace."""
    return {key: value for key, value in result.items() if key != "job"}


@pytest.mark.parametrize("fell_behind", [False, True])
def test_slow_writes_do_not_hide_the_reads_of_a_mix(save, fell_behind):
    old = mixed(paced(row("sdb", 1), 100, 9000, 9010, 8990), (1000, 1002, 998))
    new = mixed(paced(row("sdb", 1), 100, 8500, 8510, 8490), (4000, 4008, 3992))
    if fell_behind:
        for figures in old, *old["samples"]:
            figures |= {"seconds": 20, "kib_per_s": 200, "iops": 50}
    found = compared("--fail-if-slower", save(old), save(new), status=1)
    assert (found["verdict"], found["judged_on"]) == ("slower", "read_p99")


def test_text_that_may_hide_a_pace_passes_only_if_its_p99_held(save, tmp_path):
    def side(name, p99):
        for i in range(3):
            result = paced(row("sdb", 1, total_pct=i + 1), 100, p99 + i)
            path = tmp_path / f"{name}{i}.txt"
            path.write_text(rawio("report", save(result)).stdout)
            yield from ("-I", name, path)

    gate = "compare", "--fail-if-slower", *side("old", 1000)
    rawio(*gate, *side("same", 1000))
    rawio(*gate, *side("new", 3000), status=2)
    old, new = (save(as_text(paced(row("sdb", 1), 100, p99, p99 + 1))) for p99 in (1000, 3000))
    assert "was paced" in rawio("compare", "--fail-if-slower", old, new, status=2).stderr


@pytest.mark.parametrize(
    "change, words",
    [
        ({"record_min": 65536, "record_max": 65536}, "record "),
        ({"cached": True}, "--cached off against on"),
        ({"sync_every": 8}, "--sync 0 against 8"),
        ({"time_ns": 10**9, "warmup_ns": 10**9, "prefill": True, "size": 2 * MIB}, None),
    ],
)
def test_the_check_needs_the_same_work(save, change, words):
    old, new = row("sdb", 1000, 1001), row("sdb", 1000, 1002)
    new["job"] |= change
    done = rawio("compare", "--fail-if-slower", save(old), save(new), status=2 if words else 0)
    assert not words or words in " ".join(done.stderr.split()).split("different jobs")[1]


def test_the_check_needs_every_test_of_the_baseline(save, tmp_path):
    both = save(row("sdb", 1000, 1001), row("sdb", 500, 501, test="SR"))
    one = save(row("sdb", 1000, 1002))
    gate = "compare", "--fail-if-slower"
    done = rawio(*gate, both, one, "-o", tmp_path / "out.json", status=2)
    assert "lacks SR" in done.stderr and "incomplete" not in done.stdout
    assert json.loads((tmp_path / "out.json").read_text())["complete"]
    rawio(*gate, "-RR", both, one)
    rawio(*gate, one, both)


def test_two_runs_a_side(save):
    def runs(old, new):
        return [save(row(name, speed)) for name in "ab" for speed in (old if name == "a" else new)]

    found = compared(*runs((1000, 1001), (950, 1010)))
    assert 0.85 < found["low"] < found["high"] < 1.12
    assert "rounds_needed" not in found and "try 10 runs of each" in found["sentence"]
    scattered = runs((1000, 1500), (500, 750))
    found = compared(*scattered)
    assert (found["ratio"], found["verdict"]) == (pytest.approx(0.5), "unclear")
    assert "low" not in found and "scatter too widely" in found["sentence"]
    done = rawio("compare", "--fail-if-slower", *scattered, status=2)
    assert "twice as slow" in done.stderr and "incomplete" not in done.stdout


def disguised(result, disguise, slowed, p99s):
    """The rows that a disk's result becomes."""
    if disguise == "mix":
        return [mixed(paced(result, 100, *[10**5] * len(p99s)), p99s)]
    if disguise == "text":
        return [as_text(result)]
    if disguise == "dropped":
        steady = row(result["id"], 1000, 1001, 999, test="SR", target=result["target"])
        return [steady] if slowed else [steady, result]
    if disguise and slowed:
        result["job"] |= {"record_max": 65536} if disguise == "record" else {}
        result["job"]["cached"] = disguise == "cached"
        for figures in result, *result.get("samples", ()):
            figures["kib_per_s"] *= 3
    return [result | {"depth": 4 if disguise == "depth" and slowed else 1}]


def shelf_twice(save, draw, slowdown):
    """Two files of the same disks, of which one is that many times slower in the second.

    A disguise makes that disk's figures look as they did, or better.
    """
    count, repeats = draw.randint(1, 4), draw.choice((1, 2, 2, 3, 5, 10))
    noise, rate = draw.choice((0.001, 0.03, 0.1, 0.25)), draw.choice((0, 0, 100))
    naming = draw.choice(("same", "moved", "new", "chosen"))
    serials = naming != "same" or draw.random() < 0.5
    speeds = [draw.choice((300, 600, 1200, 5000)) for _ in range(count)]
    slow, files = draw.randrange(count), []
    disguises = ("mix", "text", "dropped") if rate else ("record", "depth", "cached", "dropped")
    disguise = draw.choice(disguises) if draw.random() < 0.4 else None
    for later in False, True:
        pool = "efgh" if later and naming == "new" else "abcd"
        names = draw.sample(pool, count) if naming != "same" else pool
        workers = draw.choice((8, 8, 8, 4))
        rows = []
        for at in draw.sample(range(count), count):
            slowed = later and at == slow and slowdown > 1
            speed = speeds[at] / (slowdown if slowed else 1)
            scatter = [draw.gauss(0, noise) for _ in range(repeats)]
            samples = [speed * 2 ** (each - statistics.mean(scatter)) for each in scatter]
            result = disk(f"sd{names[at]}", f"SN{at}" * serials, *samples, workers=workers)
            if naming == "chosen":
                result["id"] = f"bay-{names[at]}"
            p99s = [1e6 / each for each in samples]
            result = paced(result, rate, *p99s) if rate else result
            rows += disguised(result, disguise, slowed, p99s)
        files.append(save(*rows))
    return files


@pytest.mark.parametrize("how", [(), ("--by", "file"), ("-I", "old", "-I", "new")])
def test_no_pair_in_which_a_disk_is_twice_as_slow_passes(save, how):
    def statuses(slowdown, seeds):
        pairs = (shelf_twice(save, random.Random(seed), slowdown) for seed in range(seeds))
        gate = "compare", "--fail-if-slower", *how
        return [rawio(*gate, *files, status=(0, 1, 2)).returncode for files in pairs]

    found = statuses(2, 150)
    assert 0 not in found, f"seed {found.index(0)}"
    assert found.count(1) >= (50 if how else 10), "refusing all is no check"
    unchanged = statuses(1, 30)
    assert 0 in unchanged and 1 not in unchanged


def test_report_counts_disks_and_runs_apart(tmp_path):
    def heading(serials):
        for name in "may", "november":
            saved = documents.acceptance()
            del saved["results"]
            for each in saved["acceptance"]:
                each["target"]["serial"] = serials(name, each["id"])
            (tmp_path / f"{name}.json").write_text(json.dumps(saved))
        text = rawio("report", "may.json", "november.json", cwd=tmp_path).stdout
        return next(line for line in text.splitlines() if line.endswith("2 fail, 2 pass"))

    assert heading(lambda month, name: month + name).startswith("4 disks:")
    assert heading(lambda month, name: "").startswith("4 runs:")
    assert heading(lambda month, name: name).startswith("4 runs on 2 disks:")
    part = rawio_json("report", "--only", "sdc", "may.json", "november.json", cwd=tmp_path)
    assert [each["id"] for each in part["acceptance"]] == ["sdc@may", "sdc@november"]


def test_every_only_counts(save):
    path = save(*(row(name, 100) for name in ("sda", "sdaa", "sdb", "sdc")))
    part = rawio_json("report", "--only", "sda", "--only", "sdc", path)
    assert [each["id"] for each in part["results"]] == ["sda", "sdc"]
    assert "'sdx'" in rawio("report", "--only", "sdx", "--only", "sdc", path, status=2).stderr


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


def test_a_note_names_its_file_once(save, tmp_path):
    stored, mixed = save(row("a", 1000), name="all"), save(row("b", 1000), name="mixed")
    stored.write_text(
        json.dumps(json.loads(stored.read_text()) | {"notes": [{"message": "all 3"}]})
    )
    mixed.write_text(mixed.read_text() + "\n" + (PASTED / "bonnie.txt").read_text())
    notes = [
        note["message"] for note in rawio_json("compare", "all", "mixed", cwd=tmp_path)["notes"]
    ]
    assert "all: all 3" in notes
    assert any(note.startswith("mixed: only its JSON") for note in notes)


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
    saved = rawio_json("compare", tmp_path / "ext4.json", tmp_path / "xfs.json")
    found = {comparison["test"]: comparison["ratio"] for comparison in saved["comparisons"]}
    assert len(found) == 12
    for test, figure in ("put_block", "kib_per_s"), ("seq_create", "iops"):
        old, new = (
            statistics.geometric_mean(sample[figure] for sample in result["samples"])
            for result in saved["results"]
            if result["test"] == test
        )
        assert found[test] == pytest.approx(new / old)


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
    shown = text.split(start, 1)[1]
    assert f"```text\n{start}{shown}```" in (ROOT / "docs/comparing.md").read_text()


def test_any_saved_side_can_be_the_baseline(save):
    files = [save(row(name, speed, speed + 1)) for name, speed in (("a", 100), ("b", 200))]
    for wanted in "b", files[1]:
        found = compared("--baseline", wanted, "--fail-if-slower", *files, status=1)
        assert (found["baseline"], found["id"], found["verdict"]) == ("b", "a", "slower")
    assert "sides: a, b\n" in rawio("compare", "--baseline", "c", *files, status=2).stderr


def test_any_target_can_be_the_baseline_and_its_rounds_stay_paired(tmp_path):
    def sides(*arguments):
        found = rawio_json("compare", *arguments)["comparisons"]
        return [(each["baseline"], each["id"], each["basis"]) for each in found]

    targets, saved = [blank_file(tmp_path / name, MIB) for name in "abc"], tmp_path / "live.json"
    live = ("-RR", "-p", 1, "-n", 8, "--rounds", 2, "-o", saved, *targets)
    assert sides("--baseline", "b", *live) == [("b", name, "paired-rounds") for name in "ac"]
    assert sides("--baseline", "c", saved) == [("c", name, "paired-rounds") for name in "ab"]
    assert "sides: a, b, c\n" in rawio("compare", "--baseline", "d", *live, status=2).stderr
