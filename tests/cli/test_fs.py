"""rawio fs: what it does, and whether its figures are true."""

import csv
import html
import io
import json
import time
import zlib
from pathlib import Path

import pytest
from fs_support import BIG, SMALL, calls_in, tracer, workers_of
from pauses import again_after_a_pause, bound_on_time
from support import FIXTURES, KIB, MIB, finish, rawio, rawio_json, start, wait_until, warning_codes

BRIEF = ["-t", "1ms"]
QUICK = ["-s", "1m", "-n", "100", "--files", "64", *BRIEF]


def rows_of(*arguments, **options):
    return {row["test"]: row for row in rawio_json("fs", *arguments, **options)["results"]}


@pytest.mark.parametrize("workers", [1, 3])
def test_twelve_tests_do_the_work_asked_for(memory_path, workers):
    rows = rows_of(*QUICK, "-p", workers, "--files", "64:3000:3000:2", memory_path)
    assert list(rows) == BIG + SMALL
    for name, row in rows.items():
        ios, size = {"putc": (MIB, MIB), "getc": (MIB, MIB), "seeks": (100, 800 * KIB)}.get(
            name, (128, MIB) if name in BIG else (64, 0 if name.endswith("del") else 64 * 3000)
        )
        passes = row["fs"]["passes"]
        assert (row["ios"], row["bytes"]) == (ios * passes, size * passes), name
        assert row["complete"] and row["workers"] == (5 if name == "seeks" else workers)
        assert row["iops"] == pytest.approx(row["ios"] / row["seconds"])
        assert row["kib_per_s"] == pytest.approx(row["bytes"] / 1024 / row["seconds"])
        assert row["total_pct"] == pytest.approx(row["user_pct"] + row["sys_pct"])
        assert 0 < row["latency_ns"]["p50"] <= row["latency_ns"]["p99"] <= row["latency_ns"]["max"]
        assert sum(point[0] for point in row["series"]["points"]) == row["ios"]
        assert abs(row["started_unix_us"] / 1e6 - time.time()) < 300
    assert list(memory_path.iterdir()) == []


def test_every_format_has_every_test(memory_path, tmp_path):
    saved = [tmp_path / f"fs.{kind}" for kind in ("json", "csv", "html")]
    outputs = [word for path in saved for word in ("-o", path)]
    text = rawio("fs", *QUICK, "-I", "<b>,x", *outputs, memory_path).stdout
    lines = [line.split() for line in text.splitlines()]
    assert lines[0] == ["Test", "ID", "Rate", "%User", "%Sys", "p50", "p99", "max"]
    assert [line[0] for line in lines if "K/sec" in line or "/sec" in line] == BIG + SMALL
    assert "putc stdio" in text and max(map(len, text.splitlines())) <= 80
    table = list(csv.DictReader(io.StringIO(saved[1].read_text())))
    assert [(row["test"], row["id"]) for row in table] == [(name, "<b>,x") for name in BIG + SMALL]
    page = saved[2].read_text()
    assert "<b>,x" not in page and "<b>,x" in html.unescape(page)
    assert rawio("report", saved[0]).stdout == text
    classic = rawio("report", "--format", "classic", saved[0]).stdout
    assert [line.split()[0] for line in classic.splitlines()[1:]] == BIG + SMALL


def test_a_quick_test_is_repeated_until_it_can_be_timed(memory_path):
    rows = rows_of("-s", "1m", "-n", "100", "--files", "500", "-t", "30ms", memory_path)
    for row in rows.values():
        assert row["seconds"] >= 0.03 and row["complete"], row["test"]
    assert max(rows[name]["fs"]["passes"] for name in ("put_block", "rewrite", "get_block")) > 1
    assert rows["seeks"]["ios"] % 100 == 0


@pytest.mark.parametrize("meaning, size", [("stdio", 4096), ("syscall", 1)])
def test_both_meanings_of_per_character(ext4, tmp_path, meaning, size):
    directory, log = ext4(), tmp_path / "log"
    arguments = ["-s", "4k", "-c", "1k", "-n", "1", "--files", "0", *BRIEF, "--per-char", meaning]
    rows = rows_of(*arguments, directory, prefix=tracer(log, "read,write"))
    assert rows["putc"]["fs"]["per_char"] == rows["getc"]["fs"]["per_char"] == meaning
    calls = [call for call in calls_in(log) if str(directory) in call.text and call.result != 1024]
    for name in "read", "write":
        passes = rows["getc" if name == "read" else "putc"]["fs"]["passes"]
        sizes = [call.result for call in calls if call.name == name]
        assert sizes == [size] * (4096 // size * passes)


def test_no_rate_passes_the_limit_of_the_disk(slow_ext4):
    directory, disk = slow_ext4(bandwidth=50 * MIB)
    disk.clear_trace()
    rows = rows_of("-s", "8m", "-n", "200", "--files", "16:8k:8k", *BRIEF, directory)
    for name in "putc", "put_block", "getc", "get_block":
        assert rows[name]["kib_per_s"] <= 51 * KIB, name
    assert rows["rewrite"]["kib_per_s"] <= 26 * KIB
    assert rows["put_block"]["flush_seconds"] > 0
    assert disk.counters().bytes_read >= 3 * 8 * MIB + (200 + 2 * 16) * 8 * KIB
    assert [name for name, row in rows.items() if "cached" in warning_codes(row)] == []


@pytest.mark.slow
@again_after_a_pause
def test_block_rates_are_within_15_percent_of_the_limit(slow_ext4):
    """The disk is so slow, and so much is read ahead, that it has work throughout a delay."""
    directory, disk = slow_ext4(bandwidth=5 * MIB)
    read_ahead = Path("/sys/block", Path(disk.path).name, "queue/read_ahead_kb")
    usual = read_ahead.read_text()
    read_ahead.write_text("4096")
    try:
        rows = rows_of("-s", "16m", "-n", "100", "--files", "0", directory)
    finally:
        read_ahead.write_text(usual)
    speeds = [rows[name]["kib_per_s"] for name in ("put_block", "get_block")]
    assert max(speeds) <= 1.15 * 5 * KIB
    with bound_on_time():
        assert min(speeds) >= 0.85 * 5 * KIB


def test_no_seek_finds_what_another_brought_in(slow_ext4):
    directory, disk = slow_ext4(latency=0.002)
    seeks = rows_of("-s", "512k", "-n", "200", "--files", "0", *BRIEF, directory)["seeks"]
    assert (seeks["ios"], seeks["fs"]["passes"]) == (200, 4)
    assert seeks["latency_ns"]["min"] >= 2e6 * 0.98
    assert disk.counters().max_in_flight > 1


def test_one_seek_in_ten_writes_back_and_the_seed_fixes_them(memory_path, tmp_path):
    def offsets(seed):
        log = tmp_path / "log"
        arguments = [*QUICK, "--files", "0", "--seed", seed, memory_path]
        rawio("fs", *arguments, prefix=tracer(log, "pread64,pwrite64"))
        calls = [call for call in calls_in(log) if str(memory_path) in call.text][:110]
        return [
            sorted(int(call.text.rpartition(" ")[2]) for call in calls if call.name == name)
            for name in ("pread64", "pwrite64")
        ]

    reads, writes = offsets(1)
    assert len(set(reads)) == len(reads) == 100
    assert len(writes) == 10 and set(writes) < set(reads)
    assert offsets(1) == [reads, writes] != offsets(2)


def test_memory_is_called_memory(memory_path):
    for row in rows_of(*QUICK, memory_path).values():
        assert "cached" in warning_codes(row), row["test"]


def test_pages_that_would_not_go_are_warned_of(slow_ext4, tmp_path):
    directory, _ = slow_ext4()
    ignored = tracer(tmp_path / "log", "fadvise64", "-e", "inject=fadvise64:retval=0")
    rows = rows_of(*QUICK, "--files", "16:8k:8k", directory, prefix=ignored)
    warned = [name for name, row in rows.items() if "cached" in warning_codes(row)]
    assert warned == ["rewrite", "getc", "get_block", "seeks", "seq_stat", "ran_stat"]
    assert "the device read" in rows["get_block"]["warnings"][0]["message"]


def test_reads_that_no_device_confirms_are_warned_of(slow_ext4, mount):
    if "overlay" not in Path("/proc/filesystems").read_text():
        pytest.skip("needs overlayfs")
    directory, _ = slow_ext4()
    layers = {name: directory / name for name in ("lowerdir", "upperdir", "workdir")}
    for path in layers.values():
        path.mkdir()
    options = ",".join(f"{name}={path}" for name, path in layers.items())
    rows = rows_of(*QUICK, mount("overlay", "-t", "overlay", "-o", options))
    assert "could confirm" in rows["get_block"]["warnings"][0]["message"]
    assert rows["put_block"]["warnings"] == []


def test_the_data_neither_compresses_nor_repeats(slow_ext4):
    directory, disk = slow_ext4()
    disk.clear_trace()
    rawio("fs", *QUICK, "--files", "0", "-p", "2", directory)
    big = {(w.offset, w.length) for w in disk.trace("W") if w.length >= 256 * KIB}
    sectors = {at for offset, length in big for at in range(offset, offset + length, 4096)}
    blocks = [disk.peek(at, 4096) for at in sorted(sectors)]
    assert len(set(blocks)) == len(blocks) >= 128
    assert len(zlib.compress(b"".join(blocks))) >= 4096 * len(blocks)


def test_workers_are_at_work_together(slow_ext4):
    directory, disk = slow_ext4()
    disk.hang(ops="W")
    process = start("fs", "-s", "3m", "-p", "3", "-n", "1", "--files", "0", *BRIEF, directory)
    try:
        wait_until(lambda: len(workers_of(process)) == 3)
    finally:
        disk.release()
    finish(process)


def test_repeats_are_pooled_and_saved_runs_can_be_compared(memory_path, tmp_path):
    paths = [tmp_path / "one.json", tmp_path / "two.json"]
    for path in paths:
        rows = rows_of(*QUICK, "--repeat", "3", "-I", path.stem, "-o", path, memory_path)
        for row in rows.values():
            assert len(row["samples"]) == row["spread"]["runs"] == 3
            assert row["spread"]["mean"] > 0, row["test"]
    comparisons = rawio_json("compare", *paths)["comparisons"]
    assert [each["test"] for each in comparisons] == BIG + SMALL
    assert all(each["ratio"] > 0 for each in comparisons)


def raw_results(path, *ids):
    rates = {"SR": 3000, "SW": 1000, "RR": 400}
    results = [
        {"test": test, "id": name, "complete": True, "kib_per_s": n * rate, "iops": n * rate / 4}
        for n, name in enumerate(ids, 1)
        for test, rate in rates.items()
    ]
    path.write_text(
        json.dumps({"schema": 1, "command": "run", "complete": True, "results": results})
    )
    return path


def test_the_share_of_the_raw_device(memory_path, tmp_path):
    raw, saved = raw_results(tmp_path / "raw.json", "sda"), tmp_path / "fs.json"
    text = rawio("fs", *QUICK, "--raw", raw, "-o", saved, memory_path).stdout
    rows = {row["test"]: row for row in json.loads(saved.read_text())["results"]}
    for name, rate in {"put_block": 1000, "get_block": 3000, "rewrite": 750}.items():
        share = rows[name]["fs"]["raw_share_pct"]
        assert share == pytest.approx(100 * rows[name]["kib_per_s"] / rate)
    assert rows["seeks"]["fs"]["raw_share_pct"] == pytest.approx(rows["seeks"]["iops"])
    assert "raw_share_pct" not in rows["seq_create"]["fs"]
    assert "share of the raw device" in text and "SR+SW sda" in text


def test_the_raw_device_is_never_guessed(memory_path, tmp_path):
    raw = raw_results(tmp_path / "raw.json", "sda", "sdb")
    assert "say with -I" in rawio("fs", *QUICK, "--raw", raw, memory_path, status=2).stderr
    share = rows_of(*QUICK, "--raw", raw, "-I", "sdb", memory_path)["put_block"]["fs"]
    assert (share["raw_id"], share["raw_rate"]) == ("sdb", 2000)
    rawio("fs", *QUICK, "-o", raw, memory_path)
    assert "no complete SR" in rawio("fs", *QUICK, "--raw", raw, memory_path, status=2).stderr


def test_a_dry_run_makes_nothing(memory_path):
    before = memory_path.stat().st_mtime_ns
    document = rawio_json("fs", "--dry-run", "-s", "2m", memory_path)
    assert "2 MiB" in document["plan"][0]["message"] and "16384" in document["plan"][1]["message"]
    assert not document.get("results") and memory_path.stat().st_mtime_ns == before


def test_start_at_holds_the_first_test_back(memory_path):
    due = round(time.time() + 0.4, 3)
    assert (
        rows_of(*QUICK, "--start-at", due, memory_path)["putc"]["started_unix_us"] >= due * 1e6 - 1
    )


def test_results_saved_by_the_first_release_still_read():
    saved = FIXTURES / "fs-1.json"
    rows = json.loads(saved.read_text())["results"]
    assert [row["fs"] for row in rawio_json("report", saved)["results"]] == [r["fs"] for r in rows]
    text = " ".join(rawio("report", saved).stdout.split())
    assert "putc syscall" in text and "64 files of 1 KiB to 4 KiB in 2 directories" in text
