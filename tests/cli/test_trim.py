"""-RT and -ST: what they discard, what they report, and what stops them."""

import csv
import io

import pytest
from fio_support import one_job, ours
from guarding import poke
from support import KIB, MIB, blank_file, digest, one_result, rawio, rawio_json, warning_codes

FILL = ("-SW", "-p", 1, "--passes", 1)


def blank_blocks(path):
    with open(path, "rb") as file:
        return [not any(block) for block in iter(lambda: file.read(64 * KIB), b"")]


@pytest.fixture(params=["file", "device"])
def target(request, memory_path):
    if request.param == "file":
        return blank_file(memory_path / "file", 4 * MIB)
    return request.getfixturevalue("loop")(4 * MIB).path


@pytest.mark.parametrize("test", ["-RT", "-ST"])
def test_a_pass_trims_its_range_and_no_more(target, test):
    rawio(*FILL, target)
    row = one_result(test, "-c", "64k", "--passes", 1, "--offset", "1m", "-s", "2m", target)
    assert blank_blocks(target) == [False] * 16 + [True] * 32 + [False] * 16
    assert (row["test"], row["ios"], row["bytes"]) == (test[1:], 32, 2 * MIB)
    assert (row["trim"]["ios"], row["trim"]["bytes"]) == (32, 2 * MIB)
    assert row["trim"]["latency_ns"]["p50"] > 0 and not {"read", "write"} & set(row)


def test_the_kernel_counts_the_same_trims_and_a_saved_result_has_them(loop, tmp_path):
    disk, saved = loop(4 * MIB), tmp_path / "saved.json"

    def discards():
        with open(f"/sys/block/{disk.name}/stat") as file:
            fields = list(map(int, file.read().split()))
        return fields[11], fields[13] * 512

    before = discards()
    text = rawio("-RT", "-p", 1, "-c", "8k", "-n", 50, "-o", saved, disk.path).stdout
    assert discards() == (before[0] + 50, before[1] + 400 * KIB)
    assert rawio("report", saved).stdout == text
    (row,) = csv.DictReader(io.StringIO(rawio("report", saved, "--format", "csv").stdout))
    assert (row["trim_ios"], row["trim_bytes"], row["write_ios"]) == ("50", "409600", "")


def test_trims_that_the_device_may_ignore_are_warned_of(loop):
    disk = loop(MIB)
    with open(f"/sys/block/{disk.name}/queue/discard_granularity") as file:
        unit = int(file.read())
    if unit <= 512:
        pytest.skip("the loop device discards single sectors")
    for record in unit // 2, unit:
        row = one_result("-ST", "-p", 1, "-c", record, "-n", 4, disk.path)
        assert ("small-trims" in warning_codes(row)) == (record < unit)


def test_to_the_guard_a_trim_is_a_write(memory_path):
    path = blank_file(memory_path / "file", 4 * MIB)
    poke(path, MIB, b"a user's" * 512)
    before = digest(path)
    rawio("-RT", "-n", 1, path, status=3)
    ours("--name=j", "--rw=trim", f"--filename={path}", status=3)
    assert "a trim test" in rawio("-ST", "--read-only", "--overwrite", path, status=2).stderr
    ours(
        "--name=j",
        "--rw=trim",
        "--readonly",
        "--rawio-overwrite",
        f"--filename={path}",
        status=2,
    )
    assert "would DISCARD" in rawio("-ST", "--dry-run", "--overwrite", path).stdout
    assert digest(path) == before
    rawio("-ST", "--passes", 1, "--overwrite", path)
    assert all(blank_blocks(path))


def test_a_target_that_cannot_trim_is_refused_before_any_load(mount):
    place = mount("none", "-t", "ramfs")
    path = blank_file(place / "file", MIB)
    done = rawio("-SW", "--cached", "--then", "-RT", "--cached", path, status=3)
    assert "cannot punch holes" in done.stderr and all(blank_blocks(path))
    assert "does not support discard" in rawio("-RT", "-s", "1m", "/dev/null", status=3).stderr


@pytest.mark.parametrize(
    "option, cause",
    [
        (("-q", 4), "cannot be queued"),
        (("--dsync",), "writes no data"),
        (("--cached", "-c", 100), "whole sectors"),
    ],
)
def test_what_a_trim_cannot_honour_is_refused(memory_path, option, cause):
    assert cause in rawio("-RT", *option, blank_file(memory_path / "f", MIB), status=2).stderr


def test_reads_beside_writes_and_trims_verify(target):
    each = ("-p", 2, "-n", 1500, "--verify")
    loads = ("-RW", *each, "--and", "-RT", *each, "--and", "-RR", *each)
    rows = rawio_json(*FILL, "--verify", "--then", *loads, target)["results"]
    assert rows[-1]["verify"]["checked_bytes"] == rows[-1]["bytes"]
    assert all(row["verify"]["complete"] and not row.get("faults") for row in rows)


def test_a_device_may_ignore_a_trim(simdisk):
    disk = simdisk(size=MIB, ignore_discard=1)
    rows = rawio_json(*FILL, "-ST", "--verify", disk.path)["results"]
    assert rows[1]["verify"]["read_back"]["bytes"] == MIB and not any(blank_blocks(disk.path))


def test_trims_that_leave_nothing_known_are_no_pass(simdisk):
    disk = simdisk(size=MIB, ignore_discard=1)
    poke(disk.path, 0, b"a user's" * (MIB // 8))
    done = rawio("-ST", "--passes", 1, "--verify", "--overwrite", disk.path, status=4)
    assert "checked nothing" in done.stderr


def test_fios_long_trims_need_no_buffers_and_fit_the_device(loop):
    words = ("--rw=randtrim", "--bsrange=4096-4g", "--number_ios=200k", "--ioengine=libaio")
    job = one_job(*words, "--iodepth=16", f"--filename={loop(8 * MIB).path}")
    assert job["trim"]["io_bytes"] == 8 * MIB


@pytest.mark.parametrize("form", ["json", "normal"])
def test_the_trims_of_a_fio_report_are_read(memory_path, form):
    saved, path = memory_path / "saved", blank_file(memory_path / "file", MIB)
    job = ("--name=j", "--rw=randtrimwrite", "--bs=64k", f"--filename={path}")
    saved.write_text(ours(*job, f"--output-format={form}").stdout)
    writes, trims = rawio_json("report", saved)["results"]
    assert (writes["test"], trims["test"], trims["trim"]["ios"]) == ("RW", "RT", 16)
