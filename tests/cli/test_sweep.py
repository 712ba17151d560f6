"""rawio sweep."""

import re

import pytest
from pauses import again_after_a_pause, bound_on_time
from support import KIB, MIB, blank_file, digest, rawio, rawio_json


@pytest.fixture
def image(tmp_path):
    return blank_file(tmp_path / "image", 4 * MIB)


def loads(saved, test="RR"):
    rows = (row for row in saved["results"] if row["test"] == test)
    return [(row["job"]["record_max"] // KIB, row["workers"], row["depth"]) for row in rows]


def test_the_defaults(image):
    saved = rawio_json("sweep", "-n", 64, image)
    assert loads(saved) == [(32, 1 << i, 1) for i in range(7)]
    assert loads(saved, "SR") == [(4 << i, 8, 1) for i in range(9)]
    assert [(k["test"], k["axis"]) for k in saved["knees"]] == [("RR", "workers"), ("SR", "record")]


@pytest.mark.parametrize(
    "options, wanted",
    [
        (("-p", 2), [(32, 2, 1 << i) for i in range(7)]),
        (("-p", 1, "-q", 1, "-s", "16k"), [(4, 1, 1), (8, 1, 1), (16, 1, 1)]),
        (("-q", "4,1,4"), [(32, 1, 1), (32, 1, 4)]),
        (("-c", "8k,4k", "-p", "2,1"), [(4, 1, 1), (4, 2, 1), (8, 1, 1), (8, 2, 1)]),
        (("-c", "4k", "-p", "1,2", "-q", "1,4"), [(4, 1, 1), (4, 2, 1), (4, 1, 4), (4, 2, 4)]),
    ],
)
def test_lists(image, options, wanted):
    assert loads(rawio_json("sweep", "-RR", "-n", 8, *options, image)) == wanted


@again_after_a_pause
def test_the_knee_of_a_disk_with_latency_and_a_bandwidth(simdisk):
    """One worker gets an eighth of the bandwidth, and 16 get all of it."""
    disk = simdisk(latency=0.04, bandwidth=200 * 64 * KIB)
    saved = rawio_json("sweep", "-RR", "-c", "64k", "-p", "1,2,16,32", "-t", "400ms", disk.path)
    (knee,) = saved["knees"]
    speeds = {row["workers"]: row["kib_per_s"] for row in saved["results"]}
    assert knee["peak_kib_per_s"] == max(speeds.values())
    assert knee["workers"] == min(p for p in speeds if speeds[p] >= 0.9 * max(speeds.values()))
    with bound_on_time():
        assert max(speeds.values()) > 2 * speeds[2]
    assert knee["workers"] > 2


def test_every_point_meets_new_blocks(simdisk):
    disk = simdisk()
    rawio("sweep", "-SR", "-p", 1, "-c", "4k,8k,64k", "-n", 3, disk.path)
    offsets = [read.offset // KIB for read in disk.trace("R")][-9:]
    assert offsets == [0, 4, 8, 16, 24, 32, 64, 128, 192]
    disk.clear_trace()
    rawio("sweep", "-RR", "-p", 1, "-c", "4k", "-q", "1,2,3", "-n", 4, "--seed", 1, disk.path)
    assert len({read.offset for read in disk.trace("R")[-12:]}) == 12


def test_several_targets_in_text_and_again_from_the_file(image, tmp_path):
    other, path = blank_file(tmp_path / "other", MIB), tmp_path / "sweep.json"
    text = rawio("sweep", "-RR", "-p", "1,2", "-n", 8, "-o", path, image, other).stdout
    assert text.count(" knee\n") == 2
    knee = r"(?m)^Knee +RR (\w+): (?:The curve is still rising at )?-c 4k-32k -p [12] -q 1\b"
    assert re.findall(knee, text) == ["image", "other"]
    assert max(map(len, text.splitlines())) <= 80
    assert rawio("report", path).stdout == text
    found = rawio_json("compare", path)["comparisons"]
    assert [c["variant"] for c in found] == ["-c 4k-32k -p 1 -q 1", "-c 4k-32k -p 2 -q 1"]


def test_the_mix_and_a_pace_that_caps_the_curve_are_shown(image, tmp_path):
    options = ("--mix", 70, "--mix", 30, "-p", "1,2", "-n", 2, "--rate", 5000)
    text = rawio("sweep", *options, "-o", tmp_path / "page.html", image).stdout
    assert text.count("MX 70%  image") == text.count("MX 30%  image") == 2
    for report in (" ".join(text.split()), (tmp_path / "page.html").read_text()):
        assert "paced at 5000 IOPS, which caps every curve" in report


def test_a_curve_that_was_cut_short_has_no_knee(simdisk):
    disk = simdisk()
    disk.fail(nth=14)
    saved = rawio_json("sweep", "-RR", "-p", "1,2,3,4", "-n", 5, disk.path, status=4)
    assert len(saved["results"]) >= 2 and "knees" not in saved and not saved["complete"]


def test_nothing_is_written_before_every_point_is_known_to_fit(image):
    before = digest(image)
    assert "8 MiB" in rawio("sweep", "-SW", "-c", "4k,8m", image, status=2).stderr
    plan = rawio_json("sweep", "-SW", "-c", "4k,8k", "--dry-run", image)["plan"]
    assert sum("would WRITE" in step["message"] for step in plan) == 2
    assert digest(image) == before


def test_too_few_or_too_many_points(image):
    done = rawio("sweep", "-c", "4k", "-p", 1, "-q", 1, image, status=2)
    assert "nothing to sweep" in done.stderr
    many = ",".join(map(str, range(1, 51)))
    assert "at most 4096" in rawio("sweep", "-p", many, "-q", many, image, status=2).stderr
