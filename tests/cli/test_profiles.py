"""rawio --profile. tests/unit/answers.c has the judgements on recorded figures."""

import csv
import json
import re
from collections import Counter

import pytest
from pauses import again_after_a_pause, bound_on_time, need_an_even_run
from support import KIB, MIB, blank_file, digest, need, rawio, rawio_json, tool

NAMES = ["overview", "etcd", "journal", "oltp", "cloud", "ssd"]


@pytest.fixture
def image(tmp_path):
    return blank_file(tmp_path / "image", 8 * MIB)


@pytest.fixture
def directory_on(simdisk, mount):
    def make(**settings):
        disk = simdisk(64 * MIB)
        tool("mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", disk.path)
        directory = mount(disk.path)
        disk.set(**settings)
        return disk, directory

    return make


def said(saved, index=0):
    return " ".join(sentence["message"] for sentence in saved["answers"][index]["sentences"])


def answered(*arguments):
    """For an answer that a busy machine can change: the exit status must be its verdict's."""
    done = rawio(*arguments, "--format", "json", status=(0, 1, 4))
    saved = json.loads(done.stdout)
    assert done.returncode == {"kept": 0, "missed": 1, "unclear": 4}[saved["answers"][0]["verdict"]]
    assert all(row["complete"] for row in saved["results"])
    return saved


def shape(row):
    return (row["test"], row["job"]["record_max"] // KIB, row["workers"] * row["depth"])


def plan(*arguments):
    return [step["message"] for step in rawio_json(*arguments, "--dry-run").get("plan", [])]


def test_the_list():
    text = rawio("--profile", "list").stdout
    assert re.findall(r"(?m)^([a-z]+)  ", text) == NAMES
    assert max(map(len, text.splitlines())) <= 80
    assert ", ".join(NAMES) in rawio("--profile", "zfs", ".", status=2).stderr


@pytest.mark.parametrize("name, loads", zip(NAMES, [8, 1, 5, 2, 24, 56]))
def test_a_dry_run_shows_the_loads_at_the_size_asked_for(name, loads, image, tmp_path):
    before = digest(image)
    steps = plan("--profile", name, "-s", "2m", "-t", 7, tmp_path if name == "etcd" else image)
    shown = [step for step in steps if "records of" in step]
    assert len(shown) + 7 * (name == "ssd" and "512" not in " ".join(shown)) == loads
    assert all("within 2 MiB" in step for step in shown) and re.search(r"\b7 s", " ".join(steps))
    assert digest(image) == before


@pytest.mark.parametrize(
    "options, words",
    [
        (("overview", "-RR"), "loads of its own"),
        (("overview", "-RR", "--then"), "loads of its own"),
        (("overview", "-c", "4k"), "-c does not apply"),
        (("overview", "--min-iops", 5), "--min-iops does not apply"),
        (("overview", "--tolerance", 5), "--tolerance does not apply"),
        (("journal", "-p", 2), "-p does not apply"),
        (("journal", "--sync", 2), "can only be 1"),
        (("journal", "--read-only"), "all of whose loads write"),
        (("cloud", "--steady"), "--steady does not apply"),
        (("ssd", "--repeat", 2), "--repeat does not apply"),
        (("ssd", "--together", "--alone"), "--alone does not apply"),
        (("oltp", "--jobs", "a.fio"), "--jobs does not apply"),
        (("etcd", "--prefill"), "--prefill does not apply"),
        (("etcd",), "needs a directory"),
    ],
)
def test_what_a_profile_would_ignore_is_refused(options, words, image):
    before = digest(image)
    assert words in rawio("--profile", *options, image, status=2).stderr
    assert digest(image) == before


@pytest.mark.parametrize("name", ["overview", "journal", "oltp", "cloud", "ssd"])
def test_the_guard_comes_before_any_trim_or_write(name, simdisk):
    disk = simdisk(8 * MIB, fill="noise")
    rawio("--profile", name, "-t", "5ms", disk.path, status=3)
    assert disk.trace("WD") == []


@pytest.mark.parametrize("name", ["overview", "cloud", pytest.param("ssd", marks=pytest.mark.slow)])
def test_read_only_leaves_the_writes_out(name, simdisk):
    disk = simdisk(8 * MIB, fill="noise")
    light = ("-p", 1, "-q", 1) if name == "ssd" else ()
    saved = rawio_json("--profile", name, *light, "--read-only", "-t", "5ms", disk.path)
    assert {row["test"] for row in saved["results"]} <= {"RR", "SR"} and said(saved)
    assert "left out" in saved["notes"][0]["message"] and disk.trace("WD") == []


@pytest.mark.slow
@again_after_a_pause
def test_overview_on_a_disk_whose_figures_are_known(simdisk):
    saved = rawio_json("--profile", "overview", "-t", 0.5, simdisk(latency=0.1, channels=8).path)
    lines = [("S", 1024, 8), ("S", 1024, 1), ("R", 4, 32), ("R", 4, 1)]
    wanted = [(way + op, size, depth) for op in "RW" for way, size, depth in lines]
    assert list(map(shape, saved["results"])) == wanted
    figures = list(map(float, re.findall(r"([\d.]+) MB/s", said(saved))))
    most = [min(depth, 8) * 10 * size * KIB / 1e6 for _, size, depth in lines for _ in "RW"]
    assert all(got <= 1.01 * bound + 0.005 for got, bound in zip(figures, most, strict=True))
    with bound_on_time():
        assert figures[4:] == pytest.approx(most[4:], rel=0.15)


def test_every_format_and_report_show_the_answer(image, tmp_path):
    paths = [tmp_path / f"saved.{kind}" for kind in ("json", "csv", "html")]
    outputs = [word for path in paths for word in ("-o", path)]
    text = rawio("--profile", "overview", "-t", "5ms", *outputs, image).stdout
    saved = json.loads(paths[0].read_text())
    assert rawio("report", paths[0]).stdout == text
    assert len(saved["answers"][0]["sentences"]) >= 4
    for sentence in saved["answers"][0]["sentences"][:5]:
        assert sentence["message"] in " ".join(text.split())
        assert sentence["message"] in paths[2].read_text()
    assert "overview on image:" in rawio("report", paths[0], "--format", "classic").stdout
    rows = list(csv.DictReader(paths[1].read_text().splitlines()))
    assert {(row["profile"], row["answer"]) for row in rows} == {("overview", said(saved))}
    assert "--profile is for measuring" in (
        rawio("compare", "--profile", "oltp", paths[0], paths[0], status=2).stderr
    )


@pytest.mark.parametrize("command", [("--together",), ("compare", "--rounds", 2)])
@pytest.mark.parametrize("name", ["overview", "journal", "oltp", "cloud"])
def test_several_targets_each_get_an_answer(command, name, image, tmp_path):
    other = blank_file(tmp_path / "other", 8 * MIB)
    saved = rawio_json(*command, "--profile", name, "-t", "5ms", image, other)
    assert [answer["id"] for answer in saved["answers"]] == ["image", "other"]
    own = [row for row in saved["results"] if row["id"] == "other"]
    joint = saved.get("comparisons") or [row for row in saved["results"] if row.get("total")]
    assert len(joint) == len(own) > 1


def test_etcd_flushes_each_commit_and_is_judged_on_the_flush(directory_on):
    disk, directory = directory_on()
    disk.clear_trace()
    saved = answered("--profile", "etcd", "-s", "460k", directory)
    (row,) = saved["results"]
    assert (row["ios"], row["bytes"], row["job"]["cached"]) == (204, 204 * 2300, True)
    assert len(disk.trace("F")) >= 204 and [p.name for p in directory.iterdir()] == ["lost+found"]
    assert (saved["answers"][0]["verdict"] == "kept") == (row["flush_ns"]["p99"] < 10e6)


def test_etcd_passes_quick_flushes(memory_path):
    saved = rawio_json("--profile", "etcd", "-s", "4600k", memory_path)
    assert saved["answers"][0]["verdict"] == "kept"
    assert said(saved).startswith("Fast enough for etcd")


@pytest.mark.parametrize(
    "profile, ending",
    [("etcd", "so none of these commits was durable"), ("overview", "not a disk")],
)
def test_an_answer_says_once_that_memory_answered(memory_path, profile, ending):
    brief = ("-s", "4600k") if profile == "etcd" else ("-s", "8m", "-t", "5ms")
    text = rawio("--profile", profile, *brief, memory_path).stdout
    heading, *answer = text[text.index(f"\n{profile} on ") :].strip().splitlines()
    assert heading.endswith(": kept" if profile == "etcd" else ":")
    assert [line for line in answer if "answered" in line] == [f"- Memory answered, {ending}."]


def test_etcd_fails_a_slow_disk_and_passes_no_brief_run(directory_on, memory_path):
    _, slow = directory_on(flush_latency=0.011)
    saved = rawio_json("--profile", "etcd", "-s", "20k", slow, status=1)
    assert saved["answers"][0]["verdict"] == "missed" and "Too slow for etcd" in said(saved)
    saved = rawio_json("--profile", "etcd", "-s", "20k", memory_path, status=4)
    assert saved["answers"][0]["verdict"] == "unclear" and "Too few commits" in said(saved)


def test_etcds_table_has_the_flush_in_its_latency(directory_on, tmp_path):
    _, slow = directory_on(flush_latency=0.011)
    path = tmp_path / "saved.json"
    text = rawio("--profile", "etcd", "-s", "20k", "-o", path, slow, status=1).stdout
    (row,) = json.loads(path.read_text())["results"]
    assert row["latency_ns"]["p99"] >= row["flush_ns"]["p99"] >= 11e6
    shown = dict(zip(*(line.split() for line in text.splitlines()[:2])))["p99"]
    unit_ns = 1e6 if shown.endswith("ms") else 1e9
    assert float(shown.rstrip("ms")) * unit_ns == pytest.approx(row["latency_ns"]["p99"], 0.01)


def test_etcd_compares_on_blocks_that_are_new_in_every_round(directory_on):
    (_, one), (_, other) = directory_on(flush_latency=0.011), directory_on(flush_latency=0.011)
    options = ("--profile", "etcd", "--rounds", 3, "-s", "28k")
    saved = rawio_json("compare", *options, one, other, status=1)
    assert [row["ios"] for row in saved["results"]] == [12, 12] and len(saved["comparisons"]) == 1


@pytest.mark.slow
def test_etcd_and_its_own_check_by_fio_find_the_same_tail(directory_on):
    """Of 113 commits, at least three wait for a slow flush. tests/bench compares the figures."""
    need("fio")
    disk, directory = directory_on(flush_latency=0.002)
    job = "--rw=write --ioengine=sync --fdatasync=1 --bs=2300 --size=256k --name=etcd".split()

    def by_fio():
        output = tool("fio", *job, f"--directory={directory}", "--output-format=json")
        found = json.loads(output[output.index("{") :])["jobs"][0]["sync"]["lat_ns"]["percentile"]
        return found["50.000000"], found["99.000000"]

    def by_rawio():
        (row,) = rawio_json("--profile", "etcd", "-s", "256k", directory, status=1)["results"]
        return row["flush_ns"]["p50"], row["flush_ns"]["p99"]

    for measure in by_fio, by_rawio:
        disk.heal()
        disk.clear_trace()
        disk.slow(0, 64 * MIB, delay=0.3, ops="F", nth=40, times=6)
        median, tail = measure()
        assert 0.99 * 2e6 <= median < 0.99 * 300e6 <= tail, measure.__name__
        assert len(disk.trace("F")) >= 112, measure.__name__


@again_after_a_pause
def test_journal_counts_commits_that_reach_the_disk(simdisk):
    disk = simdisk(flush_latency=0.02)
    saved = rawio_json("--profile", "journal", "-t", 0.2, disk.path)
    assert list(map(shape, saved["results"])) == [("SW", 4, 1 << i) for i in range(5)]
    commits = float(re.search(r"One writer makes (\d+) commits", said(saved))[1])
    assert commits <= 50 and "cache" not in said(saved)
    with bound_on_time():
        assert commits >= 18  # where a disk has no FUA, the kernel may flush twice for a commit


def test_journal_says_when_no_commit_was_durable(memory_path):
    image = blank_file(memory_path / "image", 8 * MIB)
    saved = rawio_json("--profile", "journal", "--sync", 1, "-t", "5ms", image)
    assert "none of these commits was durable" in said(saved)
    assert {row["job"]["sync_every"] for row in saved["results"]} == {1}


@again_after_a_pause
def test_oltp_runs_its_log_beside_its_data(simdisk):
    disk = simdisk(latency=0.02)
    options = ("-p", 2, "--alone", "-t", 0.4, "--seed", 1)
    saved = rawio_json("--profile", "oltp", *options, disk.path)
    data, log = saved["results"]
    assert (shape(data), shape(log)) == (("MX", 8, 8), ("SW", 60, 1))
    assert data["phase"] == log["phase"] and len(disk.trace("F")) >= log["ios"]
    reads, writes, commits = map(float, re.findall(r"(?:reads|writes|it, .*?) (\d+)", said(saved)))
    assert reads + writes <= 401 and commits <= 50 and "By itself" in said(saved)
    rows = data["read"], data["write"], log
    assert [reads, writes, commits] == [round(row["iops"]) for row in rows]
    with bound_on_time():
        assert reads > 2 * writes > 100 and commits >= 35


def least_lasting_rate(row):
    """The least mean, in bytes a second, from any time before the last quarter to the end."""
    series = row["series"]
    step, end = series["interval_ns"], series["loaded_ns"]
    moved = [size for _, size in series["points"][: end // step]]
    starts = range(int(0.75 * end / step) + 2)
    return min(sum(moved[first:]) * 1e9 / (end - first * step) for first in starts)


@pytest.mark.slow
@again_after_a_pause
def test_cloud_finds_the_shape_that_keeps_each_promise(simdisk):
    """16 KiB records cannot pass 200 IOPS, nor can 4 in flight. 16 of 4 KiB make nearly 800."""
    disk = simdisk(latency=0.02, bandwidth=200 * 16 * KIB, fill="noise")
    promises = ("--min-iops", 210, "--min-rate", "512k")
    saved = answered("--profile", "cloud", *promises, "--read-only", "-t", 1, disk.path)
    small, large = saved["results"]
    probes = [(probe["record"] // KIB, probe["in_flight"]) for probe in small["history"]]
    assert probes[:6] == [(16, 4), (16, 16), (16, 64), (16, 256), (4, 4), (4, 16)]
    assert shape(small)[:2] == ("RR", 4) and shape(small)[2] >= 16
    with bound_on_time():
        assert small["history"][5]["iops"] > 240 and least_lasting_rate(small) > 240 * 4 * KIB
        assert large["history"][0]["kib_per_s"] > 600 and least_lasting_rate(large) > 600 * KIB
    assert (len(probes), shape(small)[2], shape(large)) == (6, 16, ("SR", 256, 4))
    assert saved["answers"][0]["verdict"] == "kept"
    assert "keep the promised 210 IOPS" in said(saved)
    fell = any(
        "cliff" in row or row["history"][-1]["iops"] > 1.5 * row["iops"] for row in (small, large)
    )
    assert ("No burst" in said(saved)) != fell


@pytest.mark.slow
@again_after_a_pause
def test_cloud_does_not_take_a_burst_for_the_promise(simdisk):
    """The burst lasts for the probe and 1.6 s of the run, whose average is then 16 MiB/s."""
    disk = simdisk(bandwidth=30 * MIB, write_cache=72 * MIB, cliff_bandwidth=7 * MIB)
    saved = answered("--profile", "cloud", "--min-rate", "10m", "-t", 4, disk.path)
    reads, writes = saved["results"]
    assert "-q" not in writes["promises"][0]["message"]
    need_an_even_run(disk, 0.4, "W")
    ends = [write.end for write in disk.trace("W")]
    cached = 72 * MIB // (256 * KIB)
    burst = ends[-writes["ios"] : cached]
    with bound_on_time():
        assert least_lasting_rate(reads) > 11 * MIB
        assert len(writes["history"]) == 1 and len(ends) > cached + 40, "too little after the fall"
        quarters = Counter(int(4 * (end - burst[0]) / (burst[-1] - burst[0])) for end in burst)
        assert sorted(quarters[i] for i in range(4))[1] > 0.75 * len(burst) / 4, "an uneven burst"
    assert saved["answers"][0]["verdict"] == "missed"
    assert "Reads keep" in said(saved) and "Writes miss the promised 10 MiB/s" in said(saved)
    assert "It began with a burst" in said(saved)


def is_steady(five):
    mean, slope = sum(five) / 5, sum((i - 2) * speed for i, speed in enumerate(five)) / 10
    return max(five) - min(five) <= 0.2 * mean and abs(4 * slope) <= 0.1 * mean


@pytest.mark.slow
@pytest.mark.parametrize("command", [("--together", "--read-only"), ("compare", "--rounds", 2)])
def test_ssd_on_several_targets(command, memory_path):
    images = [blank_file(memory_path / name, 2 * MIB) for name in ("one", "other")]
    text = rawio(*command, "--profile", "ssd", "-p", 1, "-q", 1, "-t", "1ms", *images).stdout
    together = "--together" in command
    assert re.findall(r"(\w+): random IOPS", text) == ["one", "other"] + ["total"] * together
    assert re.findall(r"ssd on (\w+):", text) == ["one", "other"]
    assert ("was not looked for" in text) != together


@pytest.mark.slow
def test_ssd_trims_fills_twice_and_runs_the_matrix_in_rounds(simdisk, tmp_path):
    disk, path = simdisk(4 * MIB, sector=4096, latency=0.004), tmp_path / "saved.json"
    options = ("-p", 1, "-q", 1, "-t", "3ms", "-o", path)
    text = rawio("--profile", "ssd", *options, disk.path, timeout=300).stdout
    saved, changes = json.loads(path.read_text()), disk.trace("DW")
    trims = [change for change in changes if change.op == "D"]
    assert changes[: len(trims)] == trims and sum(trim.length for trim in trims) == 4 * MIB
    filling = changes[len(trims) :][:64]
    assert sorted(write.offset for write in filling) == sorted([*range(0, 4 * MIB, 128 * KIB)] * 2)
    cells = {(row["job"]["read_pct"], shape(row)[1]): row for row in saved["results"]}
    mixes, sizes = (100, 95, 65, 50, 35, 5, 0), (1024, 128, 64, 32, 16, 8, 4)
    assert list(cells) == [(mix, size) for mix in mixes for size in sizes]
    steady = cells[0, 4]["steady"]
    speeds = [run["iops"] for run in cells[0, 4]["history"]]
    met = [is_steady(speeds[first:][:5]) for first in range(len(speeds) - 4)]
    assert not any(met[:-1]) and met[-1] == steady["met"] and (met[-1] or len(speeds) == 25)
    assert {len(row["history"]) for row in cells.values()} == {steady["rounds"]}
    assert all(0 < row["iops"] <= 250 for row in cells.values())
    for words in ("a trim stands in", "3 ms, not a minute", "smaller than a sector"):
        assert words in said(saved)
    assert re.search(r"Record +100/0 +95/5 +65/35 +50/50 +35/65 +5/95 +0/100\n +4k ", text)
    assert len(text.splitlines()) < 30
    chosen = rawio("report", path, "--columns", "p50,max").stdout
    assert re.findall(r"random (\w+) by record", chosen) == ["p50", "max"]
    page = rawio("report", path, "--format", "html").stdout
    assert all(title in page for title in ("IOPS by round", "IOPS by mix", "Throughput by mix"))
