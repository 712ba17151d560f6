"""The main job: what it does to a device, and what it says it did."""

import json
import lzma
import os
from pathlib import Path

import pytest
from support import GIB, KIB, MIB, TIB, blank_file, one_result, rawio, rawio_json

ENGINES = [("sync", 1), ("uring", 1), ("uring", 8), ("aio", 1), ("aio", 8)]


def kernel_counts(disk, since=None):
    """A loop device keeps its counters from one use to the next."""
    fields = list(map(int, Path(f"/sys/block/{disk.name}/stat").read_text().split()))
    counts = {
        "reads": fields[0] + fields[1],
        "read_bytes": fields[2] * 512,
        "writes": fields[4] + fields[5],
        "written_bytes": fields[6] * 512,
    }
    return {name: count - (since[name] if since else 0) for name, count in counts.items()}


@pytest.mark.parametrize("sector", [512, 4096])
@pytest.mark.parametrize("engine, depth", ENGINES)
def test_runs_on_a_blank_disk_and_again_on_the_same(loop, sector, engine, depth):
    disk = loop(8 * MIB, sector)
    for _ in range(2):
        job = ["-RR", "-SW", "-n", 800, "--engine", engine, "-q", depth, disk.path]
        document = rawio_json(*job)
        assert document["complete"] and document["errors"] == []
        rows = [(r["test"], r["id"], r["engine"], r["ios"]) for r in document["results"]]
        assert rows == [("RR", disk.name, engine, 800), ("SW", disk.name, engine, 800)]


@pytest.mark.slow
def test_runs_as_typed(loop):
    disk = loop()
    rows = [line.split() for line in rawio("-RR", "-SW", disk.path).stdout.splitlines()]
    assert "Test ID K/sec %User %Sys %Total I/Os IOPS p50 p99".split() in rows
    assert [row[0] for row in rows if row[1:2] == [disk.name]] == ["RR", "SW"]


@pytest.mark.parametrize("engine, depth", ENGINES)
@pytest.mark.parametrize("test", ["-RR", "-SR"])
def test_reads_agree_with_the_kernels_counters(loop, test, engine, depth):
    disk = loop()
    before = kernel_counts(disk)
    result = one_result(test, "-n", 800, "--engine", engine, "-q", depth, disk.path)
    counts = kernel_counts(disk, before)
    assert result["ios"] == counts["reads"] == 800
    assert result["bytes"] == counts["read_bytes"]
    assert counts["writes"] == 0


@pytest.mark.parametrize("engine, depth", ENGINES)
def test_writes_agree_with_the_kernels_counters(loop, engine, depth):
    disk = loop(4 * MIB)
    before = kernel_counts(disk)
    result = one_result("-RW", "-n", 800, "--engine", engine, "-q", depth, disk.path)
    counts = kernel_counts(disk, before)
    assert result["ios"] == 800
    assert counts["writes"] == 801, "the kernel counts the final flush as a write"
    assert result["bytes"] == counts["written_bytes"]


def test_figures_follow_from_the_counts(loop):
    result = one_result("-RR", "-t", "300ms", loop().path)
    assert result["seconds"] >= 0.3
    assert result["kib_per_s"] == pytest.approx(result["bytes"] / 1024 / result["seconds"])
    assert result["iops"] == pytest.approx(result["ios"] / result["seconds"])
    assert 0 < result["user_pct"] + result["sys_pct"] <= 100 * os.cpu_count() + 5
    latency = result["latency_ns"]
    assert latency["min"] <= latency["p50"] <= latency["p99"] <= latency["p999"] <= latency["max"]
    assert sum(count for _, count in latency["buckets"]) == result["ios"]
    points = result["series"]["points"]
    assert [sum(column) for column in zip(*points)] == [result["ios"], result["bytes"]]


@pytest.mark.parametrize("tests", [["-SW"], ["-RW"], ["--mix", 30], ["-SR", "--prefill"]])
def test_no_byte_outside_the_range_changes(loop, tests):
    disk = loop(4 * MIB)
    start, size = MIB + 512, MIB + 1536
    rawio(*tests, "--offset", start, "-s", size, "-n", 3000, "-q", 4, "--seed", 1, disk.path)
    data = disk.image.read_bytes()
    assert not any(data[:start]) and not any(data[start + size :])
    written = sum(any(data[at : at + 512]) for at in range(start, start + size, 512)) * 512
    assert written == size if "--prefill" in tests else written > size - 8 * KIB


@pytest.mark.parametrize("stream, times", [("shared", 1), ("split", 1), ("same", 8)])
@pytest.mark.parametrize("depth", [1, 4])
def test_sequential_workers_share_one_pass(simdisk, stream, times, depth):
    disk = simdisk(8 * MIB)
    job = ["-SW", "-c", "64k", "-n", 128, "--stream", stream, "-q", depth, disk.path]
    assert one_result(*job)["job"]["stream"] == stream
    offsets = [
        offset
        for request in disk.trace("W")
        for offset in range(request.offset, request.offset + request.length, 64 * KIB)
    ]
    assert sorted(offsets) == sorted(list(range(0, 8 * MIB // times, 64 * KIB)) * times)
    assert disk.trace("WF")[-1].op == "F"


def test_random_offsets_reach_the_top_of_20_tib(loop):
    disk = loop(20 * TIB)
    rawio("-RW", "-n", 3000, "-c", "4k", "--overwrite", disk.path)
    with open(disk.image, "rb") as image:
        assert os.lseek(image.fileno(), 0, os.SEEK_DATA) < 20 * TIB // 100
        assert os.lseek(image.fileno(), 20 * TIB // 100 * 99, os.SEEK_DATA) < 20 * TIB


def test_a_seed_repeats_offsets_and_lengths(simdisk):
    disk = simdisk(GIB)

    def requests(*seed):
        disk.clear_trace()
        result = one_result("-RR", "-n", 200, *seed, disk.path)
        return result["job"]["seed"], sorted((r.offset, r.length) for r in disk.trace("R"))

    seed, first = requests()
    assert {length for _, length in first} == set(range(4 * KIB, 32 * KIB + 1, 4 * KIB))
    assert requests("--seed", seed) == (seed, first)
    assert requests()[1] != first


def test_the_mix_has_its_share_of_reads(simdisk):
    disk = simdisk(GIB)
    result = one_result("--mix", 70, "-n", 3000, "-c", "8k", "--seed", 1, "--overwrite", disk.path)
    assert result["test"] == "MX" and result["ios"] == 3000
    assert disk.counters().bytes_written / (8 * KIB) == pytest.approx(900, abs=130)


def sectors_written(path, size):
    rawio("-SW", "-n", size // (128 * KIB), "--seed", 1, "--cached", path)
    data = path.read_bytes()
    return data, {data[at : at + 512] for at in range(0, size, 512)}


@pytest.mark.parametrize("size", [2 * MIB, pytest.param(64 * MIB, marks=pytest.mark.slow)])
def test_data_is_unique_and_does_not_compress(tmp_path, size):
    path = blank_file(tmp_path / "disk", size)
    data, sectors = sectors_written(path, size)
    assert len(sectors) == size // 512
    assert len(lzma.compress(data, preset=6)) > 0.97 * size
    assert not sectors & sectors_written(path, size)[1]


def test_a_rewrite_has_new_data(simdisk):
    disk = simdisk(MIB)
    disk.misdirect(0, 512, to=512 * KIB, nth=2)
    rawio("-SW", "-c", 512, "-s", 512, "-n", 2, "-p", 1, disk.path)
    assert any(disk.peek(512 * KIB, 512)) and disk.peek(0, 512) != disk.peek(512 * KIB, 512)


def test_several_targets_give_one_table_grouped_by_test(loop):
    targets = [loop(MIB).path, loop(MIB).path]
    out = rawio("-SW", "-R", "-n", 50, *targets, "-I", "a", "-I", "b", "--format", "classic").stdout
    rows = [line.split() for line in out.splitlines() if line and not line.startswith("Test")]
    assert [(row[0], row[1], row[6]) for row in rows] == [
        (test, name, "50") for test in ("SW", "RR") for name in "ab"
    ]


def test_namesakes_get_ids_of_their_own():
    document = rawio_json("-RR", "-n", 8, "-s", "1m", *["/dev/zero"] * 3, "-I", "zero#2")
    assert [result["id"] for result in document["results"]] == ["zero#2", "zero", "zero#3"]


def test_a_directory_gets_a_filled_scratch_file_and_keeps_nothing(tmp_path):
    results = rawio_json("-a", "-s", "3076k", "-n", 200, "--cached", tmp_path)["results"]
    assert [result["test"] for result in results] == ["RR", "SR", "RW", "SW"]
    assert "unwritten" not in json.dumps(results)
    assert list(tmp_path.iterdir()) == []


def test_a_dry_run_says_what_it_would_do_and_does_none_of_it(loop, tmp_path):
    disk = loop(MIB)
    plan = rawio_json("-RR", "-SW", "--prefill", "--dry-run", disk.path, "-o", tmp_path / "r.json")
    contents, fill, read, write = (line["message"] for line in plan["plan"])
    assert contents == f"{disk.path} now: blank."
    assert "WRITE all 1 MiB" in fill and "would read" in read and "would WRITE" in write
    assert "results" not in plan and list(tmp_path.iterdir()) == []
    assert not any(disk.image.read_bytes())


@pytest.mark.parametrize(
    "options, least, most, align",
    [
        (["-RR"], 4096, 32768, 4096),
        (["-SR"], 131072, 131072, 4096),
        (["-RR", "-c", 512], 512, 512, 512),
        (["-RR", "-c", "6k-12k"], 6144, 12288, 2048),
        (["-SR", "-c", "4k-64k"], 65536, 65536, 4096),
        (["-RR", "-c", "4k-70k", "--align", "64k"], 4096, 69632, 65536),
    ],
)
def test_records_and_alignment(loop, options, least, most, align):
    job = one_result(*options, "-n", 8, loop().path)["job"]
    assert (job["record_min"], job["record_max"], job["align"]) == (least, most, align)


def test_a_disk_is_never_opened_as_standard_output(loop):
    disk = loop(MIB)
    closed = ["sh", "-c", 'exec "$@" >&- 2>&-', "sh"]
    rawio("-SW", "--offset", "512k", "-n", 8, disk.path, prefix=closed, status=4)
    data = disk.image.read_bytes()
    assert not any(data[: 512 * KIB]) and any(data[512 * KIB :])
