"""accept and verify: verdicts, faults, counterfeits and limits."""

import contextlib
import json
import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from acceptance import (
    BRIEF,
    accept,
    begin,
    descendants,
    faults,
    is_unlocked,
    reasons,
    saved_states,
    state_files,
)
from acceptance import private_state  # noqa: F401
from support import (
    GIB,
    KIB,
    MIB,
    RAWIO,
    TIB,
    blank_file,
    digest,
    finish,
    rawio,
    rawio_json,
    tool,
    wait_until,
    warning_codes,
)

ODD = 4 * MIB + 12 * KIB  # no multiple of any record


def verify(*arguments, status=0):
    (disk,) = rawio_json("verify", *arguments, status=status)["acceptance"]
    return disk


def test_a_sound_disk_passes_and_is_left_uniform(loop):
    device = loop(16 * MIB + 512)
    document = rawio_json("accept", *BRIEF, "--passes", 2, device.path)
    (disk,) = document["acceptance"]
    assert (disk["verdict"], disk["faults"], disk["resumed"]) == ("pass", [], False)
    assert disk["size_bytes"] == disk["usable_bytes"] == 16 * MIB + 512
    assert disk["bytes_written"] == disk["bytes_verified"] == 2 * disk["size_bytes"]
    assert [phase["name"] for phase in disk["phases"]] == (
        "probe write verify write verify random-write put-back speed restore".split()
    )
    assert [row["test"] for row in document["results"]] == ["RR", "SR", "RW", "SW"]
    assert sum(region["length"] for region in disk["regions"]) == disk["size_bytes"]
    assert document["complete"] and state_files() == []
    before = digest(device.image)
    again = verify(loop(image=device.image, options=["-r"]).path)
    assert (again["verdict"], again["bytes_verified"]) == ("pass", disk["size_bytes"])
    assert digest(device.image) == before


def test_text_shows_the_plan_the_verdict_and_the_faults(simdisk):
    disk = simdisk(ODD)
    disk.flip(MIB, bits=3)
    done = rawio("accept", *BRIEF, "--overwrite", "-I", "new", disk.path, status=1)
    assert "WRITE all 4.01 MiB" in done.stderr
    assert "new: fail\n  1 sector came back corrupt." in done.stdout
    assert ["corrupt", "1048576", "2048", "1", "3", "bits", "wrong"] in map(
        str.split, done.stdout.splitlines()
    )
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_full_passes_go_in_disk_order(simdisk):
    disk = simdisk(8 * MIB)
    accept("-q", 1, "-c", "128k", disk.path)
    in_order = " ".join(map(str, range(0, 8 * MIB, 128 * KIB)))
    for op in "WR":
        assert in_order in " ".join(str(io.offset) for io in disk.trace(op))


PLANTERS = {
    "read-error": lambda disk, *where: disk.unreadable(*where),
    "write-error": lambda disk, *where: disk.unwritable(*where),
    "corrupt": lambda disk, *where: disk.flip(*where, bits=5),
    "stale": lambda disk, *where: disk.lose_writes(*where),
}


@pytest.mark.parametrize("sector", [512, 4096])
@pytest.mark.parametrize("kind", PLANTERS)
def test_each_fault_is_narrowed_to_its_sectors(simdisk, kind, sector):
    disk = simdisk(ODD, sector=sector)
    places = [(0, sector), (2 * MIB - 2 * sector, 5 * sector), (ODD - sector, sector)]
    for place in places:
        PLANTERS[kind](disk, *place)
    found = accept("--overwrite", disk.path, status=1)
    assert found["verdict"] == "fail" and found["finished"]
    assert faults(found) == [(kind, *place) for place in places]
    assert found["usable_bytes"] == ODD - 7 * sector
    if kind == "corrupt":
        assert [fault["bits"] for fault in found["faults"]] == [5, 25, 5]


@pytest.mark.parametrize("sector", [512, 4096])
def test_misplaced_data_names_its_source(simdisk, sector):
    disk = simdisk(ODD, sector=sector)
    disk.misdirect(ODD - sector, to=0)
    found = accept(disk.path, status=1)
    assert faults(found) == [("misplaced", 0, sector), ("stale", ODD - sector, sector)]
    assert found["faults"][0]["source"] == ODD - sector and "counterfeit" not in found


@pytest.mark.parametrize("sector", [512, 4096])
def test_a_slow_sector_is_found_under_max_latency(simdisk, sector):
    disk = simdisk(ODD, sector=sector)
    disk.slow(2 * MIB + sector, 2 * sector, delay=0.15, ops="R")
    process = begin(
        "--read-only",
        "--max-latency",
        "140ms",
        "-c",
        4 * sector,
        "--offset",
        "2m",
        "-s",
        "64k",
        disk.path,
    )
    (found,) = json.loads(finish(process, 1).stdout)["acceptance"]
    assert ("slow", 2 * MIB + sector, 2 * sector) in faults(found)
    assert "over --max-latency" in reasons(found)


def test_an_error_that_does_not_come_again_still_fails(simdisk):
    disk = simdisk(ODD)
    disk.unwritable(2 * MIB + 512, times=1)
    ((kind, offset, length),) = faults(accept(disk.path, status=1))
    assert kind == "write-error" and offset <= 2 * MIB + 512 < offset + length


@pytest.mark.parametrize("nth", [2, 3])
def test_a_later_write_that_is_lost_is_found(simdisk, nth):
    """The second is the random write, and the third puts the pass's data back."""
    disk = simdisk(ODD)
    disk.lose_writes(3 * MIB + 1024, nth=nth, times=1)
    found = accept("-t", "30s", "-n", 20, disk.path, status=1)
    assert faults(found) == [("stale", 3 * MIB + 1024, 512)]


def test_a_pending_sector_that_heals_is_no_fault(simdisk):
    disk = simdisk(16 * MIB)
    disk.unreadable(2 * MIB, 64 * KIB, heals=True)
    found = accept("--overwrite", disk.path)
    assert found["verdict"] == "pass" and "early-error" in warning_codes(found)


@pytest.mark.parametrize(
    "kind, real, cache, called",
    [
        ("wrap", 16 * MIB, 0, "wrap"),
        ("wrap", 21 * MIB + 1536, 0, "wrap"),
        ("wrap", 37 * MIB, 12 * MIB, "wrap"),
        ("discard", 19 * MIB + 512, 0, "discard"),
        ("discard", 19 * MIB, 512 * KIB, "discard"),
        ("discard", 19 * MIB, 8 * MIB, "discard"),
        ("discard", 40 * MIB, 12 * MIB, "discard"),
        ("alternate", 24 * MIB, 0, "patchy"),
        ("allocate", 20 * MIB, 0, "patchy"),
    ],
)
def test_counterfeits_fail_with_their_real_size(simdisk, kind, real, cache, called):
    disk = simdisk(48 * MIB)
    disk.counterfeit(kind, real, cache=cache)
    found = accept(disk.path, status=1)
    assert found["counterfeit"]["kind"] == called and found["faults"]
    assert abs(found["counterfeit"]["real_bytes"] - real) <= MIB
    assert found["usable_bytes"] == found["counterfeit"]["real_bytes"]


@pytest.mark.parametrize("kind", ["wrap", "discard"])
def test_an_obvious_fake_fails_in_the_probe(simdisk, kind):
    disk = simdisk(64 * GIB)
    disk.counterfeit(kind, 7 * GIB + 123 * MIB + 512)
    found = accept(disk.path, status=1)
    assert found["counterfeit"] == {"kind": kind, "real_bytes": 7 * GIB + 123 * MIB + 512}
    assert disk.counters().bytes_written < 64 * MIB


def test_a_large_bad_patch_is_no_counterfeit(simdisk):
    disk = simdisk(24 * MIB)
    disk.lose_writes(6 * MIB, 5 * MIB + 512)
    found = accept(disk.path, status=1)
    assert faults(found) == [("stale", 6 * MIB, 5 * MIB + 512)] and "counterfeit" not in found


def test_a_dead_disk_ends_the_run_and_blames_no_sector(simdisk):
    disk = simdisk(16 * MIB)
    disk.die(8 * MIB + 512, ops="W")
    found = accept(disk.path, status=1)
    assert (found["verdict"], found["faults"], found["finished"]) == ("fail", [], False)
    assert "The disk is dead" in reasons(found) and disk.counters().errors < 100


def test_a_disk_that_takes_no_write_is_given_up(simdisk):
    disk = simdisk(GIB, sector=4096)
    disk.fail(ops="W")
    assert "failing every write" in reasons(accept(disk.path, status=1))


def test_a_failed_flush_fails_the_disk_for_good(simdisk):
    disk = simdisk(ODD)
    disk.fail(ops="F", nth=4)
    found = accept(disk.path, status=1)
    assert reasons(found).count("annot flush") == 1 and found["bytes_written"] == 0
    disk.heal()
    found = accept(disk.path, status=1)
    assert found["resumed"] and found["finished"] and "annot flush" in reasons(found)


def until_hung(disk, *arguments, status):
    disk.hang(2 * MIB + 512, ops="W")
    process = begin("--stall", "2s", *arguments, disk.path)
    process.wait(30)
    disk.release()
    return json.loads(finish(process, status).stdout)["acceptance"][0]


def test_a_hung_disk_is_incomplete(simdisk):
    found = until_hung(simdisk(ODD), status=4)
    assert found["verdict"] == "incomplete" and "is hung" in reasons(found)


def test_a_hang_breaks_max_latency_for_good(simdisk):
    disk = simdisk(ODD)
    assert "never ended" in reasons(until_hung(disk, "--max-latency", "30s", status=1))
    wait_until(lambda: is_unlocked(disk.path))
    found = accept(disk.path, status=1)
    assert found["resumed"] and found["finished"] and "never ended" in reasons(found)


def test_a_read_that_fails_once_fails_a_run_that_only_reads(simdisk):
    """The first read of a run is that of its survey."""
    disk = simdisk(ODD)
    accept(disk.path)
    for command in ["verify"], ["accept", "--read-only"]:
        disk.unreadable(4096, times=1)
        (found,) = rawio_json(*command, disk.path, status=1)["acceptance"]
        ((kind, offset, length),) = faults(found)
        assert kind == "read-error" and offset <= 4096 < offset + length


@pytest.mark.parametrize("faulty", [False, True])
def test_an_interrupted_run_is_incomplete_unless_it_knows_a_fault(simdisk, faulty):
    disk = simdisk(32 * MIB)
    if faulty:
        disk.unwritable(MIB + 512)
    process = begin("--max-rate", "8m", disk.path)
    disk.wait_until(lambda counters: counters.bytes_written > 6 * MIB)
    process.send_signal(signal.SIGTERM)
    document = json.loads(finish(process, -signal.SIGTERM).stdout)
    assert not document["complete"]
    assert document["acceptance"][0]["verdict"] == ("fail" if faulty else "incomplete")


def test_min_rate_and_max_rate(simdisk):
    disk = simdisk(2 * MIB, bandwidth=40 * MIB)
    assert "below --min-rate" in reasons(accept("--min-rate", "80m", disk.path, status=1))
    found = accept("--read-only", "--max-rate", "4m", disk.path)
    assert found["seconds"] >= 0.45


def test_a_slow_region_is_listed_and_a_slope_is_no_fault(simdisk):
    disk = simdisk(16 * MIB, bandwidth=100 * MIB, slope=0.5)
    disk.throttle(5 * MIB, MIB, bandwidth=MIB)
    found = accept("--read-only", "-q", 1, disk.path)
    slow = [region for region in found["regions"] if region.get("slow")]
    seconds = {each["offset"]: KIB / each["read_kib_per_s"] for each in found["regions"]}
    assert 5 * MIB in [region["offset"] for region in slow] and seconds[5 * MIB] >= 1
    # The slope's worst takes 0.02 s. One that the host has held up for far longer is truly slow.
    assert all(seconds[region["offset"]] > 0.2 for region in slow)
    assert len(seconds) == 16 and sum(seconds.values()) <= found["seconds"]
    assert max(region["read_max_ns"] for region in slow) >= 0.4e9
    assert found["verdict"] == "no-fault-found" and "slow-regions" in warning_codes(found)


@pytest.mark.parametrize("record", ["1m", "3m"])
def test_regions_no_longer_than_a_record_have_a_possible_speed(simdisk, record):
    """However completions bunch, four in flight cannot seem more than four times as fast."""
    disk = simdisk(12 * MIB, bandwidth=100 * MIB)
    regions = accept("--read-only", "-q", 4, "-c", record, disk.path)["regions"]
    assert [region["offset"] for region in regions] == list(range(0, 12 * MIB, MIB))
    assert all(0 < region["read_kib_per_s"] * KIB <= 4 * 100 * MIB for region in regions)


@pytest.mark.slow
def test_random_writes_that_collapse_are_pointed_out(simdisk):
    """The first quarter of their time is the measure, so it is longer than any pause."""
    disk = simdisk(64 * MIB)
    disk.slow(0, disk.size, delay=0.01, ops="W")
    process = begin("-t", "6s", "-n", 8, disk.path)
    wait_until(lambda: [state["step"] for state in saved_states()] == ["random-write"])
    disk.set(write_cache=16 * MIB, cliff_bandwidth=MIB // 2)
    wait_until(lambda: saved_states()[0]["step"] != "random-write")
    disk.set(cliff_bandwidth=0)
    (found,) = json.loads(finish(process).stdout)["acceptance"]
    assert "random-write-collapse" in warning_codes(found)


def test_quick_and_read_only_say_what_they_could_not_find(simdisk):
    disk = simdisk(16 * MIB, fill="noise")
    scan = accept("--read-only", disk.path)
    assert disk.trace("W") == [] and scan["bytes_verified"] == 16 * MIB
    rawio("accept", "--quick", disk.path, status=3)
    for found in scan, accept("--quick", "--overwrite", disk.path):
        assert found["verdict"] == "no-fault-found" and len(found["blind_spots"]) == 3
    assert "only the samples" in rawio("verify", disk.path, status=3).stderr
    disk.unreadable(5 * MIB, 1024)
    assert faults(accept("--read-only", disk.path, status=1)) == [("read-error", 5 * MIB, 1024)]


def test_the_guard_and_a_dry_run_write_nothing(simdisk):
    blank, used = simdisk(ODD), simdisk(ODD, fill="noise")
    assert "holds data" in rawio("accept", blank.path, used.path, status=3).stderr
    plan = rawio_json("accept", "--dry-run", blank.path)["plan"]
    assert "WRITE all" in plan[0]["message"]
    assert blank.trace("W") == used.trace("W") == [] == state_files()


@pytest.mark.parametrize("size", [512, 1536, 4096, 100 * KIB, MIB + 512])
def test_a_range_is_kept_to(simdisk, size):
    disk = simdisk(ODD, fill="noise")
    where = ("--offset", MIB + 512, "-s", size)
    assert accept("--overwrite", *where, disk.path)["verdict"] == "pass"
    writes = disk.trace("W")
    assert min(io.offset for io in writes) == MIB + 512
    assert max(io.offset + io.length for io in writes) == MIB + 512 + size
    assert verify(*where, disk.path)["verdict"] == "pass"
    rawio("verify", disk.path, status=3)


def test_verify_finds_rot_and_refuses_a_disk_that_was_never_accepted(simdisk):
    disk = simdisk(ODD)
    assert "run a full rawio accept" in rawio("verify", disk.path, status=3).stderr
    accept(disk.path)
    disk.replug()
    disk.clear_trace()
    disk.flip(0, bits=2)
    assert faults(verify(disk.path, status=1)) == [("corrupt", 0, 512)]
    assert disk.trace("W") == []


def test_mke2fs_takes_the_bad_block_list(simdisk, tmp_path):
    disk, listing = simdisk(16 * MIB), tmp_path / "bad"
    disk.flip(9 * MIB + 4096 - 512, 1024)
    found = accept("--overwrite", "--offset", "8m", "--bad-blocks", listing, disk.path, status=1)
    assert listing.read_text() == "2304\n2305\n"
    assert "4096 bytes, counted from the start" in found["bad_blocks"]
    image = blank_file(tmp_path / "image", 16 * MIB)
    tool("mke2fs", "-q", "-b", 4096, "-l", listing, image)
    assert tool("dumpe2fs", "-b", image).split() == ["2304", "2305"]


def test_the_last_gib_of_20_tib(loop, tmp_path):
    device, offset = loop(20 * TIB), 20 * TIB - GIB
    refused = rawio("accept", "--bad-blocks", tmp_path / "bad", device.path, status=2)
    assert "32 bits" in refused.stderr
    found, peak = accept_with_peak_memory("--offset", offset, device.path)
    assert (found["verdict"], found["offset"], found["bytes_verified"]) == ("pass", offset, GIB)
    assert peak < 64 * MIB
    with open(device.image, "r+b") as image:
        assert os.lseek(image.fileno(), 0, os.SEEK_DATA) == offset
        os.pwrite(image.fileno(), bytes(512), 20 * TIB - 512)
    assert faults(verify("--offset", 20 * TIB - MIB, device.path, status=1)) == [
        ("stale", 20 * TIB - 512, 512)
    ]


def accept_with_peak_memory(*arguments, status=0, once_seen=lambda: None):
    """The most that all of the run's processes held at once, by their proportional sizes."""
    output = Path(os.environ["XDG_STATE_HOME"]).with_name("output.json")
    with open(output, "w") as file:
        process, peak = begin(*arguments, stdout=file), 0
    while process.poll() is None:
        peak = max(peak, sum(map(held_by, [process.pid, *descendants(process.pid)])))
        if peak:
            once_seen()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
    finish(process, status)
    assert peak > 0, "the run was never seen"
    sanitized = b"__asan_init" in Path(RAWIO).read_bytes()
    return json.loads(output.read_text())["acceptance"][0], 0 if sanitized else peak


def held_by(pid):
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) * KIB for line in lines if line.startswith("Pss:"))


def test_countless_faults_take_bounded_memory(simdisk, tmp_path):
    disk = simdisk(32 * MIB)
    disk.flip(0, 32 * MIB, stride=1024)
    disk.hang(ops="F")  # so short a run could be over before the first look
    found, peak = accept_with_peak_memory(
        "--overwrite", "--bad-blocks", tmp_path / "bad", disk.path, status=1, once_seen=disk.release
    )
    assert len(found["faults"]) == 8192 and peak < 64 * MIB
    assert found["usable_bytes"] == 16 * MIB and "counterfeit" not in found
    assert not (tmp_path / "bad").exists()


@pytest.mark.parametrize(
    "first, end",
    [(0, 10), *(pytest.param(n, n + 30, marks=pytest.mark.slow) for n in (10, 40, 70))],
)
def test_sound_disks_give_no_false_fault(loop, first, end):
    devices = [loop(6 * MIB, sector=sector) for sector in (512, 4096)]
    for seed in range(first, end):
        draw = random.Random(seed)
        engine = draw.choice(["auto", "sync", "uring", "aio"])
        depth = 1 if engine == "sync" else draw.choice([1, 2, 7, 32])
        found = accept(
            *("--seed", seed, "--engine", engine, "-q", depth, "-p", draw.choice([1, 3, 8])),
            *("-c", draw.choice(["12k", "4k-64k", "256k"]), "--passes", draw.choice([1, 2])),
            *("--offset", draw.randrange(256) * 4096, "-s", draw.randrange(512, 1280) * 4096),
            draw.choice(devices).path,
        )
        assert (found["verdict"], found["faults"]) == ("pass", []), seed


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["--quick", "--read-only"], "--quick writes"),
        (["--quick", "--passes", 2], "--passes"),
        (["--status"], "takes no target"),
        (["--block-size", "4k"], "--bad-blocks"),
        (["--bad-blocks", "list", "--block-size", "3k"], "power of two"),
        (["-c", 1000], "multiple"),
        (["."], "is a directory"),
        (["-s", "1m", "/dev/null"], "keeps no data"),
    ],
)
def test_bad_arguments(tmp_path, arguments, said):
    image = blank_file(tmp_path / "image", 4 * MIB)
    assert said in rawio("accept", image, *arguments, status=2, cwd=tmp_path).stderr
    assert image.stat().st_blocks == 0
