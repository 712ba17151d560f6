"""Each shape asks the disk for what it says."""

import collections
import itertools
import math
import re
import zlib

import pytest
from pauses import again_after_a_pause, bound_on_time
from support import KIB, MIB, blank_file, digest, need, one_result, rawio, rawio_json


def asked(path, *arguments, calls="pread64,pwrite64"):
    """A lone worker's (call, offset, length), from strace: the kernel would merge neighbours."""
    need("strace")
    log = path.parent / "trace"
    prefix = ("strace", "-f", "-s0", "-o", log, "-P", path, "-e", f"trace={calls}")
    result = one_result("-p", 1, "--seed", 7, "--overwrite", *arguments, path, prefix=prefix)
    found = re.findall(r'(?m)^\d+ +(\w+)\(\d+, ""\.\.\., (\d+), (\d+)\) += \d+$', log.read_text())
    assert len(found) == result["ios"]
    return [(call, int(offset), int(length)) for call, length, offset in found]


@pytest.fixture
def image(memory_path):
    return blank_file(memory_path / "image", 64 * MIB)


def sectors_of(requests):
    return collections.Counter(
        sector
        for request in requests
        for sector in range(request.offset, request.offset + request.length, 4 * KIB)
    )


@pytest.mark.slow
def test_record_shares_and_their_alignment_reach_the_disk(simdisk):
    disk = simdisk(256 * MIB)
    shape = ("-c", "4k/70:16k/20:64k/10", "--align", "record")
    rawio("--mix", 60, *shape, "-p", 1, "-n", 20_000, "--seed", 1, disk.path)
    trace = disk.trace("RW")[-20_000:]
    shares = collections.Counter(request.length for request in trace)
    assert shares.keys() == {4 * KIB, 16 * KIB, 64 * KIB}
    for length, share in (4 * KIB, 0.7), (16 * KIB, 0.2), (64 * KIB, 0.1):
        assert shares[length] / 20_000 == pytest.approx(share, abs=0.01)
    assert sum(request.op == "R" for request in trace) / 20_000 == pytest.approx(0.6, abs=0.01)
    assert all(request.offset % request.length == 0 for request in trace)


@pytest.mark.parametrize(
    "shape",
    [
        ("-RW", "-c", "4k", "-p", 3),
        ("-RW", "-p", 1, "-q", 8),
        ("-RW", "-c", "4k/50:20k/50", "-p", 5, "--stream", "split"),
        ("-SW", "-c", "8k/30:12k/70", "-p", 2, "-q", 4),
    ],
)
def test_passes_write_each_block_once_each(simdisk, shape):
    disk = simdisk(8 * MIB)
    result = one_result(*shape, "--offset", "1m", "-s", 1009 * 4 * KIB, "--passes", 2, disk.path)
    blocks = range(MIB, MIB + 1009 * 4 * KIB, 4 * KIB)
    assert sectors_of(disk.trace("W")) == dict.fromkeys(blocks, 2)
    assert result["bytes"] == 2 * 1009 * 4 * KIB


def test_each_random_pass_is_whole_and_has_its_own_order_even_after_a_warm_up(simdisk):
    disk = simdisk(301 * 4 * KIB)
    rawio("-RR", "-c", "4k", "-p", 1, "--passes", 2, "--warmup", "20ms", disk.path)
    offsets = [request.offset for request in disk.trace("R")][-602:]
    first, second = offsets[:301], offsets[301:]
    assert sorted(first) == sorted(second) == list(range(0, 301 * 4 * KIB, 4 * KIB))
    assert first not in (second, sorted(first))


@pytest.mark.slow
def test_zipf_on_the_disk_fits_its_law_and_is_scattered(simdisk):
    disk = simdisk(1000 * 4 * KIB)
    rawio("-RR", "-c", "4k", "-p", 1, "-n", 10_000, "--skew", "zipf:1.2", "--seed", 3, disk.path)
    counts = collections.Counter(request.offset for request in disk.trace("R")).most_common(10)
    total = sum(rank**-1.2 for rank in range(1, 1001))
    wanted = [10_000 * rank**-1.2 / total for rank in range(1, 11)]
    # The 99.9th percentile of chi-squared with 10 degrees of freedom.
    assert sum((count - each) ** 2 / each for (_, count), each in zip(counts, wanted)) < 29.6
    assert max(counts)[0] - min(counts)[0] > 2 * MIB


@pytest.mark.slow
@again_after_a_pause
def test_poisson_arrivals_on_the_disk_have_exponential_gaps(simdisk):
    """A delay only makes an I/O later, so its earliest time in three runs is the seed's own."""
    disk = simdisk(64 * MIB)
    pace = ("--rate", 40, "--arrivals", "poisson", "--seed", 5)

    def arrivals():
        disk.clear_trace()
        result = one_result("-RR", "-c", "4k", "-p", 1, "-q", 8, "-n", 200, *pace, disk.path)
        return [read.start - result["started_unix_us"] / 1e6 for read in disk.trace("R")]

    starts = list(map(min, arrivals(), arrivals(), arrivals()))
    gaps = sorted(later - earlier for earlier, later in zip(starts, starts[1:]))
    distance = max(abs(1 - math.exp(-40 * gap) - (i + 0.5) / 199) for i, gap in enumerate(gaps))
    # Kolmogorov and Smirnov's bound at 0.1%. Even arrivals are 0.63 away.
    with bound_on_time():
        assert distance < 1.95 / math.sqrt(199)


def test_the_share_that_does_not_jump_follows_on(image):
    ios = asked(image, "-RR", "--random", 30, "-n", 6000)
    follows = sum(a[1] + a[2] == b[1] for a, b in zip(ios, ios[1:]))
    assert follows / 6000 == pytest.approx(0.7, abs=0.01)


def test_a_sequential_mix(image):
    ios = asked(image, "--mix", 70, "--random", 0, "-c", "8k", "-n", 1000)
    assert [offset for _, offset, _ in ios] == list(range(0, 8000 * KIB, 8 * KIB))
    assert 650 < sum(call == "pread64" for call, _, _ in ios) < 750


def test_a_sequential_test_given_twice_goes_on(simdisk):
    disk = simdisk(8 * MIB)
    rawio("-SR", "-SR", "-c", "64k", "-p", 1, "-n", 4, disk.path)
    assert [request.offset // KIB for request in disk.trace("R")] == list(range(0, 512, 64))


def test_max_rate_paces_by_bytes(image):
    result = one_result("-SR", "-c", "64k", "--max-rate", "16m", "-n", 64, image)
    assert result["job"]["rate"] == 256 and result["seconds"] >= 0.25
    assert result["service_ns"]["p50"] <= result["latency_ns"]["p50"]
    # Lateness is only of the I/Os that were waited for, and workers that are behind wait for none.
    if result["latency_ns"]["p50"] < 1e6 or "lateness_ns" in result:
        assert result["lateness_ns"]["max"] <= result["latency_ns"]["max"]


@pytest.mark.parametrize("engine, depth", [("sync", 1), ("uring", 2), ("aio", 2)])
def test_dsync_makes_every_write_durable(simdisk, engine, depth):
    disk = simdisk(8 * MIB)
    rawio("-RW", "--dsync", "--engine", engine, "-q", depth, "-p", 1, "-n", 20, disk.path)
    flushes = disk.trace("F")
    assert len(flushes) >= 20 // depth
    disk.clear_trace()
    rawio("-RW", "--engine", engine, "-q", depth, "-p", 1, "-n", 20, disk.path)
    assert len(disk.trace("F")) <= 3


@pytest.mark.parametrize(
    "shape",
    [
        ("-SW", "--compressible", 60, "--passes", 1),
        ("-SW", "--cached", "-c", 2300, "--sync", 1, "-p", 1, "-n", 500),
        ("-RW", "--cached", "-c", "1000-3000", "-n", 500),
    ],
)
def test_what_a_shape_wrote_needs_no_consent_next_time(tmp_path, shape):
    path = blank_file(tmp_path / "image", 4 * MIB)
    for _ in range(2):
        rawio(*shape, path)
    rawio("-SW", "-n", 1, path)


def test_compressible_data_compresses_by_its_share(image):
    rawio("-SW", "--compressible", 60, "--passes", 1, "-s", "4m", image)
    data = image.read_bytes()[: 4 * MIB]
    assert len(zlib.compress(data, 1)) / len(data) == pytest.approx(0.4, abs=0.02)


def test_each_worker_has_a_file_of_its_own(tmp_path):
    need("strace")
    (directory := tmp_path / "target").mkdir()
    prefix = ("strace", "-ff", "-y", "-s0", "-o", tmp_path / "trace", "-e", "trace=pread64")
    shape = ("-SR", "-c", "192k", "-p", 3, "-s", "768k", "--passes", 1, "--file-per-worker")
    assert one_result(*shape, directory, prefix=prefix)["bytes"] == 3 * 768 * KIB
    reads = [
        re.findall(r"\(\d+<(.*), 196608, ", log.read_text()) for log in tmp_path.glob("trace.*")
    ]
    assert sorted(collections.Counter(itertools.chain(*reads)).values()) == [4, 4, 4]
    assert all(len(set(files)) <= 1 for files in reads)
    assert list(directory.iterdir()) == []


def test_trim_first_discards_only_the_range_and_only_with_consent(simdisk):
    disk = simdisk(16 * MIB, fill="noise")
    line = ("-RR", "-n", 4, "--trim-first", "--offset", "4m", "-s", "8m", disk.path)
    rawio(*line, status=3)
    assert "DISCARD" in rawio(*line, "--overwrite", "--dry-run").stdout
    assert disk.trace("DW") == []
    rawio(*line, "--overwrite")
    assert sectors_of(disk.trace("D")) == dict.fromkeys(range(4 * MIB, 12 * MIB, 4 * KIB), 1)


@pytest.mark.parametrize(
    "line, message",
    [
        ("-RR -c 4k --align 1m --offset 4k -s 512k", "no room for a record"),
        ("-RW -c 4k/70:64k/20", "add up to 90"),
        ("-RW -c 4k/70:64k", "has no share"),
        ("-RW -c 4k/50:1000/50", "whole sectors"),
        ("-RW --passes 1 --skew zipf:1", "each block once"),
        ("-RW --passes 1 -c 4k --align 8k", "end to end"),
        ("-SW --random 30", "needs a random test"),
        ("-RW --skew gauss:1", "zipf:1.2"),
        ("-RW --skew regions:60/10%:30/1m", "add up to 90"),
        ("-RW --skew regions:60/90%:40/1m", "has only 4 MiB"),
        ("-SW --skew pareto:0.2", "needs a random test"),
        ("-RW --gap 4k", "needs a sequential test"),
        ("-SW --gap -100", "whole sectors"),
        ("-SW --gap 4k --stream split", "cannot be split"),
        ("-SW --run-length 4", "needs a random test"),
        ("-RW --run-length 4 --passes 1", "each block once"),
        ("-RW --random 101", "too large"),
        ("-RR --dsync", "needs a test that writes"),
        ("-RW --arrivals poisson", "needs a pace"),
        ("-RW --file-per-worker", "needs a directory"),
        ("-RR --trim-first --read-only", "--read-only forbids --trim-first"),
    ],
)
def test_a_shape_that_cannot_be_is_refused_before_any_write(tmp_path, line, message):
    path = blank_file(tmp_path / "image", 4 * MIB)
    before = digest(path)
    assert message in rawio(*line.split(), path, status=2).stderr
    assert digest(path) == before


@pytest.mark.parametrize(
    "gap, blocks",
    [("8k", [0, 3, 6]), ("-8k", [7, 6, 5, 4, 3, 2, 1, 0]), ("-16k", [7, 4, 1]), ("-4k", [0] * 8)],
)
def test_a_pass_with_a_gap_goes_from_one_end_to_the_other(image, gap, blocks):
    line = "-SW", "-c", "4k", "--offset", "1m", "-s", "32k", "--gap", gap, "--passes", 2
    assert [offset for _, offset, _ in asked(image, *line)] == [MIB + 4096 * n for n in blocks] * 2


def test_workers_share_a_stream_with_gaps(memory_path):
    path = blank_file(memory_path / "image", MIB)
    result = one_result("-SW", "-c", "4k", "--gap", "12k", "--passes", 1, "-p", 3, "--verify", path)
    data = path.read_bytes()
    assert [any(data[at:][:4096]) for at in range(0, MIB, 4096)] == [1, 0, 0, 0] * 64
    assert result["ios"] == 64


def test_runs_start_in_their_regions(image):
    skew = "regions:0/1m:75/1m:0/50%:25/2m"
    line = "-RR", "-c", "4k", "-n", 1200, "--run-length", 3, "--skew", skew
    offsets = [offset for _, offset, _ in asked(image, *line)]
    assert offsets == [first + 4096 * n for first in offsets[::3] for n in range(3)]
    heads = collections.Counter(offset // MIB for offset in offsets[::3])
    assert heads.keys() == {1, 34, 35} and heads[1] == pytest.approx(300, abs=35)


def test_each_test_takes_the_order_that_fits_it_and_a_csv_keeps_it(image, tmp_path):
    line = "-SR", "-RR", "--gap", "-1m", "--skew", "normal:5%", "--run-length", 2, "-n", 9
    rawio(*line, image, "-o", tmp_path / "run.csv")
    jobs = {
        row["test"]: row["job"] for row in rawio_json("report", tmp_path / "run.csv")["results"]
    }
    found = {
        t: [job.get(k) for k in ("step_back", "skew", "run_length")] for t, job in jobs.items()
    }
    assert found == {"SR": [MIB, None, None], "RR": [None, "normal:5%", 2]}


def test_a_shape_survives_being_saved(image, tmp_path):
    saved = tmp_path / "run.json"
    rawio("-RR", "-c", "4k/12.5:8k/87.5", "--skew", "zipf:0.9", "-n", 9, image, "-o", saved)
    job = rawio_json("report", saved)["results"][0]["job"]
    assert (job["records"], job["zipf_theta"]) == ("4k/12.5:8k/87.5", 0.9)
