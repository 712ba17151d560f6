"""rawio sweep --max-p99. tests/unit/search.c has its logic; here it meets disks."""

import csv
import json

import pytest
from pauses import again_after_a_pause, bound_on_time
from support import KIB, MIB, blank_file, digest, rawio, rawio_json

SEARCH = ("sweep", "-RR", "-c", "4k")


@pytest.fixture
def image(tmp_path):
    return blank_file(tmp_path / "image", 4 * MIB)


def searched(*arguments):
    """For a search that a busy machine can spoil: the exit status must be its answer's."""
    done = rawio(*arguments, "--format", "json", status=(0, 1))
    saved = json.loads(done.stdout)
    assert done.returncode == (0 if saved["limits"][0]["met"] else 1)
    return saved


@pytest.mark.slow
@again_after_a_pause
@pytest.mark.parametrize("channels, latency", [(4, 0.02), (16, 0.04)])
def test_it_lands_just_below_a_known_capacity(simdisk, channels, latency):
    disk = simdisk(channels=channels, latency=latency)
    saved = searched(*SEARCH, "--max-p99", "2s", "-t", 1, disk.path)
    (limit,), (row,) = saved["limits"], saved["results"]
    unpaced, *paced = limit["runs"]
    assert limit["iops"] <= channels / latency and len(limit["runs"]) <= 12
    on_pace = [run["ios"] > 0.995 * run["rate"] - 1 and run["p99_ns"] <= 2e9 for run in paced]
    assert all(run.get("kept") for run, due in zip(paced, on_pace) if due)
    with bound_on_time():
        assert limit["high_iops"] >= 0.98 * channels / latency
    assert limit["met"] and limit["iops"] >= 0.95 * channels / latency
    assert limit["p99_ns"] == row["latency_ns"]["p99"] <= 2e9
    assert [run["rate"] for run in paced].count(row["job"]["rate"]) == 2
    assert limit["kib_per_s"] == pytest.approx(4 * limit["iops"])


def test_even_the_lightest_load_may_miss(simdisk, tmp_path):
    disk, path = simdisk(channels=4, latency=0.01), tmp_path / "saved.json"
    options = ("--max-p99", "5ms", "-t", "100ms", "-p", 1, "-q", 8, "-o", path)
    text = rawio(*SEARCH, *options, disk.path, status=1).stdout
    assert "Even the lightest load tried" in " ".join(text.split())
    assert rawio("report", path).stdout == text and max(map(len, text.splitlines())) <= 80
    bars = [line.split("missed")[1].strip() for line in text.splitlines() if " missed " in line]
    assert len(bars) == 2 and all("#|#" in bar for bar in bars)
    (limit,) = rawio_json("report", path)["limits"]
    assert (limit["test"], limit["met"], limit["iops"]) == ("RR", False, 0)
    (line,) = csv.DictReader(rawio("report", path, "--format", "csv").stdout.splitlines())
    assert (line["limit_met"], line["limit_max_p99_ns"]) == ("false", "5000000")
    assert "the limit, 5.00ms" in rawio("report", path, "--format", "html").stdout


@pytest.mark.parametrize("most", ["10s", "1ns"])
def test_the_cpu_is_named_when_it_is_the_limit(most):
    options = ("-p", 4, "--max-p99", most, "-t", "100ms", "-s", "1m")
    (limit,) = searched(*SEARCH, *options, "/dev/zero")["limits"]
    assert limit["runs"][0]["cpu_bound"]
    assert limit["cpu_bound"] and "The CPU was the limit" in limit["sentence"]


def test_a_sequential_search_finds_no_more_than_the_disk_can_do(simdisk):
    disk = simdisk(channels=1, latency=0.005)
    options = ("-p", 1, "-q", 8, "--max-p99", "1s", "-t", "50ms")
    (limit,) = searched("sweep", "-SR", "-c", "4k", *options, disk.path)["limits"]
    assert 0 < limit["high_iops"] <= 200
    assert {read.length for read in disk.trace("R")} == {4 * KIB}


def test_any_shape_beside_a_background_that_keeps_its_own_pace(simdisk):
    disk = simdisk(channels=2, latency=0.005)
    shape = ("--mix", 70, "-c", "4k/50:8k/50", "--arrivals", "poisson", "-p", 1, "-q", 4)
    background = ("--and", "-SR", "-c", "64k", "-p", 1, "--rate", 50, "-t", "150ms")
    saved = searched("sweep", *shape, "--max-p99", "1s", *background, disk.path)
    (limit,), (row, beside) = saved["limits"], saved["results"]
    assert (limit["test"], limit["variant"]) == ("MX", "70% reads")
    assert (row["job"]["records"], row["job"]["arrivals"]) == ("4k/50:8k/50", "poisson")
    assert beside["phase"] == row["phase"] and beside["job"]["rate"] == 50
    two_arrivals_ns = int(2e9 / row["job"]["rate"])
    assert beside["job"]["time_ns"] == row["job"]["time_ns"] == max(150e6, two_arrivals_ns)
    large = [read for read in disk.trace("R") if read.length == 64 * KIB]
    assert len(large) > 3 * len(limit["runs"]) > 6


def test_a_search_that_was_cut_short_has_no_answer(simdisk):
    """The first run has time for one read, and at least two more runs follow."""
    disk = simdisk(latency=0.02)
    disk.fail(nth=3)
    options = ("-q", 1, "-p", 1, "--max-p99", "1s", "-t", "10ms")
    saved = rawio_json(*SEARCH, *options, disk.path, status=4)
    assert "limits" not in saved and not saved["complete"]


@pytest.mark.parametrize(
    "options, words",
    [
        (("--rate", 10), "leave out --rate"),
        (("--max-rate", "1m"), "leave out --max-rate"),
        (("-n", 10), "use -t in place of -n"),
        (("-q", "1,2"), "not a list"),
        (("--and", "-SR", "--max-p99", "1ms"), "before --and"),
        (("--and", "-SR", "--passes", 1), "in place of --passes"),
        (("-t", 1, "--and", "-SR", "-t", 2), "give -t once"),
        (("--then", "-SR"), "after each --then"),
    ],
)
def test_what_a_search_would_ignore_is_refused(image, options, words):
    assert words in rawio("sweep", "-RW", "--max-p99", "1ms", *options, image, status=2).stderr


def test_a_dry_run(image):
    before = digest(image)
    *_, first, second = rawio_json("sweep", "-RW", "--max-p99", "2ms", "--dry-run", image)["plan"]
    assert "WRITE" in first["message"] and "up to 12 times" in first["message"]
    assert "2.00ms" in second["message"] and digest(image) == before
