"""--verify: planted faults, what is read back, earlier data, limits and reports."""

import csv
import io
import json
import random
import signal
import zlib

import pytest
from support import GIB, KIB, MIB, TIB, blank_file, digest, finish, one_result, rawio, rawio_json
from support import start, tool

AT = 300 * KIB
# To the guard, a planted fault looks like data.
FILL = ("-SW", "-c", "64k", "-p", 1, "-s", "1m", "--passes", 1, "--overwrite")
CHECK = ("-SR", "-p", 1, "--passes", 1, "--verify")


def rows(*arguments, **options):
    return rawio_json(*arguments, **options)["results"]


def faults_of(row):
    keys = "kind", "offset", "length", "bits", "source"
    return [{key: each[key] for key in keys if key in each} for each in row.get("faults", [])]


def faults(*arguments):
    return [fault for row in rows(*arguments, status=1) for fault in faults_of(row)]


def fault(kind, offset, length, **more):
    return {"kind": kind, "offset": offset, "length": length, **more}


def sectors(requests):
    return [
        at for each in requests for at in range(each.offset, each.offset + each.length, 4 * KIB)
    ]


def poke(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("sector, engine", [(512, "sync"), (512, "aio"), (4096, "uring")])
def test_each_kind_of_fault_is_found_to_the_sector(simdisk, sector, engine):
    disk = simdisk(4 * MIB, sector=sector)
    disk.flip(AT + sector, bits=3)
    disk.lose_writes(400 * KIB + sector, 2 * sector, nth=2)
    disk.misdirect(900 * KIB, to=100 * KIB + sector)
    disk.unreadable(600 * KIB + 3 * sector)
    depth = 1 if engine == "sync" else 4
    line = (*FILL, "--passes", 2, "--engine", engine, "-q", depth, "--verify", disk.path)
    assert faults(*line) == [
        fault("misplaced", 100 * KIB + sector, sector, source=900 * KIB),
        fault("corrupt", AT + sector, sector, bits=3),
        fault("stale", 400 * KIB + sector, 2 * sector),
        fault("read-error", 600 * KIB + 3 * sector, sector),
        fault("stale", 900 * KIB, sector),
    ]


def test_only_the_last_of_many_overwrites_is_lost(simdisk):
    disk = simdisk(4 * MIB)
    disk.lose_writes(AT + 512, nth=6)
    line = ("-RW", "-c", "4k", "-p", 3, "-q", 4, "--offset", "256k", "-s", "64k", "--passes", 2)
    assert faults(*line, "--repeat", 3, "--verify", disk.path) == [fault("stale", AT + 512, 512)]


def test_a_load_that_does_not_ask_is_remembered_too(simdisk):
    disk = simdisk(4 * MIB)
    disk.lose_writes(AT, nth=2)
    first, second = rows(*FILL, "--verify", "--then", *FILL, disk.path, status=1)
    assert first["faults"] == [] and "read_back" not in first["verify"]
    assert faults_of(second) == [fault("stale", AT, 512)] and second["job"]["verify"]


@pytest.mark.parametrize("unmeasured", [(), ("--warmup", "100ms"), ("--repeat", 2)])
def test_one_bad_read_is_kept_though_the_read_back_is_clean(simdisk, unmeasured):
    disk = simdisk(4 * MIB)
    disk.flip(AT, nth=2, times=1)
    line = ("--mix", 80, "-c", "4k", "--offset", AT, "-s", "16k", "-n", 200, "--prefill")
    found = faults(*line, "-q", 2, "--overwrite", *unmeasured, "--verify", disk.path)
    assert found == [fault("corrupt", AT, 512, bits=1)]


@pytest.mark.parametrize("test", ["read", "write"])
def test_an_error_ends_the_load_and_is_narrowed(simdisk, test):
    disk = simdisk(4 * MIB)
    disk.flip(8 * KIB)
    (disk.unreadable if test == "read" else disk.unwritable)(AT + 512)
    document = rawio_json(*FILL, "--then", *CHECK, "-s", "1m", disk.path, status=1)
    row = document["results"][-1]
    assert not row["complete"] and not document["complete"] and row["verify"]["complete"]
    assert faults_of(row) == [
        fault("corrupt", 8 * KIB, 512, bits=1),
        fault(f"{test}-error", AT + 512, 512),
    ]


def test_a_first_write_that_fails_has_a_row_for_its_fault(simdisk):
    disk = simdisk(4 * MIB)
    disk.unwritable(1024)
    assert faults(*FILL, "--verify", disk.path) == [fault("write-error", 1024, 512)]


def test_an_error_that_does_not_come_again_is_charged_to_the_whole_io(simdisk):
    disk = simdisk(4 * MIB)
    disk.fail(AT, ops="W", times=1)
    (found,) = one_result(*FILL, "--verify", disk.path, status=1)["faults"]
    assert (found["kind"], found["offset"], found["length"]) == ("write-error", 256 * KIB, 64 * KIB)
    assert found["error"] == "Input/output error"


def test_a_hung_write_is_not_waited_for_and_nothing_is_blamed(simdisk):
    disk = simdisk(4 * MIB)
    disk.hang(AT, ops="W")
    line = ("--mix", 50, "-c", "64k", "-s", "512k", "-p", 3, "--stall", "1s", "--verify")
    try:
        row = one_result(*line, "--overwrite", disk.path, status=4)
    finally:
        disk.release()
    assert row["faults"] == [] and not row["verify"]["complete"]


def test_a_disk_that_dies_is_a_failure_and_not_a_list_of_faults(simdisk):
    disk = simdisk(4 * MIB)
    disk.die(AT, ops="W")
    row = one_result(*FILL, "--verify", disk.path, status=4)
    assert row["faults"] == [] and not row["verify"]["complete"]


def test_zeros_are_checked_too(simdisk):
    disk = simdisk(4 * MIB)
    disk.flip(AT + 3584, bits=2)
    disk.lose_writes(2 * AT + 3584, nth=2)
    line = (*FILL, "--then", *FILL, "--compressible", 50, "--verify", disk.path)
    assert faults(*line) == [
        fault("corrupt", AT + 3584, 512, bits=2),
        fault("stale", 2 * AT + 3584, 512),
    ]


@pytest.mark.parametrize("share", [50, 100])
def test_a_disk_that_drops_writes_of_zeros_fails_in_every_sector(simdisk, share):
    disk = simdisk(MIB)
    disk.lose_writes(0, MIB)
    assert faults(*FILL, "--compressible", share, "--verify", disk.path) == [fault("stale", 0, MIB)]


@pytest.mark.parametrize("share, zeros", [(30, 0.3), (80, 0.8), (100, 0.875)])
def test_verified_data_still_compresses_and_is_rawios_own(tmp_path, share, zeros):
    image = blank_file(tmp_path / "image", MIB)
    rawio(*FILL, "--compressible", share, "--verify", image)
    assert 1 - len(zlib.compress(image.read_bytes())) / MIB == pytest.approx(zeros, abs=0.03)
    assert one_result(*CHECK, image)["verify"]["checked_bytes"] == MIB
    rawio("-RW", "--cached", "-c", "8-700", "-n", 3000, image)
    assert rawio_json("info", image)["targets"][0]["contents"] == "rawio data"
    assert one_result(*CHECK, image)["faults"] == []


def test_the_read_back_passes_the_page_cache(simdisk):
    disk = simdisk(4 * MIB)
    disk.flip(AT)
    assert faults(*FILL, "--cached", "--verify", disk.path) == [fault("corrupt", AT, 512, bits=1)]


@pytest.mark.parametrize("command", [("sweep", "-q", "1,2"), ("compare", "--rounds", 2)])
def test_other_commands_verify(simdisk, tmp_path, command):
    disk = simdisk(4 * MIB)
    disk.flip(AT)
    other = [blank_file(tmp_path / "image", 4 * MIB)] * (command[0] == "compare")
    found = faults(*command, *FILL, "--verify", disk.path, *other)
    assert found == [fault("corrupt", AT, 512, bits=1)]


def test_a_fault_outranks_a_missed_promise(simdisk):
    disk = simdisk(4 * MIB)
    disk.lose_writes(AT)
    done = rawio(*FILL, "--verify", "--min-iops", 10**9, "--format", "json", disk.path, status=1)
    assert "--verify found faults" in done.stderr and json.loads(done.stdout)["complete"]


def test_of_targets_together_only_the_faulty_one_is_blamed(simdisk):
    good, bad = simdisk(4 * MIB), simdisk(4 * MIB)
    bad.lose_writes(AT)
    found = rows(*FILL, "--verify", "--together", good.path, bad.path, status=1)
    assert [faults_of(row) for row in found] == [[], [fault("stale", AT, 512)], []]


def test_exactly_what_was_written_is_read_back_after_the_load(simdisk):
    disk = simdisk(16 * MIB)
    line = ("-RW", "-n", 300, "-q", 4, "--warmup", "20ms", "--verify")
    row = one_result(*line, disk.path)
    writes = disk.trace("W")
    reads = [read for read in disk.trace("R") if read.start > writes[0].start]
    assert sorted(sectors(reads)) == sorted(set(sectors(writes)))
    assert min(read.start for read in reads) >= disk.trace("F")[-1].end
    assert row["verify"]["read_back"]["bytes"] == sum(read.length for read in reads)
    assert row["ios"] == 300 and "read" not in row


def test_overlapping_ios_take_turns_and_the_others_do_not(simdisk):
    disk = simdisk(4 * MIB, latency=0.002)
    hot = ("-c", "4k-16k", "-s", "128k", "-p", 2, "-q", 8, "-n", 200, "--verify")
    found = rows("--mix", 50, *hot, "--and", "-RW", *hot, disk.path)
    trace = disk.trace("RW")
    clashes = [
        (write, other)
        for write in trace
        for other in trace
        if write.op == "W" and other is not write
        if max(write.start, other.start) < min(write.end, other.end)
        and set(sectors([write])) & set(sectors([other]))
    ]
    assert clashes == [] and max(write.depth for write in disk.trace("W")) > 1
    assert all(row["ios"] == 200 and row["verify"]["delayed_ios"] > 0 for row in found)
    apart = one_result("-RW", "-c", "4k", "-q", 8, "-s", "1m", "--passes", 1, "--verify", disk.path)
    assert apart["verify"]["delayed_ios"] == 0


def test_each_workers_file_is_read_back(tmp_path):
    line = ("--mix", 50, "-p", 3, "-s", "1m", "-n", 300, "--file-per-worker", "--verify")
    row = one_result(*line, tmp_path)
    assert row["verify"]["read_back"]["bytes"] == 3 * MIB
    assert row["verify"]["checked_bytes"] == row["read"]["bytes"]


def test_an_interrupted_run_says_that_it_was_not_read_back(simdisk):
    disk = simdisk(4 * MIB)
    running = start("-RW", "-t", "60s", "--verify", disk.path)
    disk.wait_until(lambda counters: counters.writes > 50)
    running.send_signal(signal.SIGINT)
    text = " ".join(finish(running, -signal.SIGINT).stdout.split())
    assert "not all read back" in text and "no fault" not in text


def test_memory_is_small_on_20_tib(simdisk):
    disk = simdisk(20 * TIB)
    disk.lose_writes(20 * TIB - 512)
    scattered = ("-RW", "-c", "4k", "-n", 1000, "--seed", 1, "--verify")
    end = ("-SW", "-c", "4k", "--offset", 20 * TIB - 64 * KIB, "--passes", 1)
    first, last = rows(*scattered, "--then", *end, "--overwrite", disk.path, status=1)
    assert first["verify"]["read_back"]["bytes"] == 1000 * 4 * KIB
    assert first["verify"]["memory_bytes"] < 11 * MIB
    assert faults_of(last) == [fault("stale", 20 * TIB - 512, 512)]
    plan = rawio(*scattered, "--verify-memory", "64m", "--dry-run", "--overwrite", disk.path)
    assert "at most 64 MiB of memory" in " ".join(plan.stdout.split())
    small = rawio(*scattered, "--verify-memory", "1m", "--overwrite", disk.path, status=2)
    assert "raise --verify-memory" in small.stderr


def test_when_memory_is_used_up_the_load_ends_and_all_is_still_read_back(memory_path):
    image = blank_file(memory_path / "image", GIB)
    line = ("-RW", "-c", "4k", "--passes", 1, "--verify", "--verify-memory", "32k", image)
    document = rawio_json(*line, status=4)
    (row,) = document["results"]
    assert "raise --verify-memory" in document["errors"][0]["message"]
    assert not row["complete"] and row["faults"] == [] and row["verify"]["complete"]
    assert row["verify"]["read_back"]["bytes"] == row["bytes"] > 0
    assert row["verify"]["memory_bytes"] <= 32 * KIB


@pytest.mark.parametrize(
    "line, words",
    [
        ("-RW --cached -c 1000 --verify", "whole sectors"),
        ("-RW --cached --align 100 --then -RR --verify", "whole sectors"),
        ("-RW --verify --and -RR --cached", "--cached and direct I/O at once"),
        (" --then ".join(f"-RW --verify --compressible {n}" for n in range(1, 5)), "3 values"),
        ("-RW --verify-memory 1m", "needs a load with --verify"),
        ("-RW --verify --on /dev/null -s 1m --and -RW", "/dev/null keeps no data"),
    ],
)
def test_what_cannot_be_verified_is_refused_before_any_write(tmp_path, line, words):
    image = blank_file(tmp_path / "image", MIB)
    before = digest(image)
    assert words in rawio(*line.split(), "--prefill", image, status=2).stderr
    assert digest(image) == before


@pytest.mark.parametrize("writer", [(), ("--verify",)])
def test_a_reading_load_checks_an_earlier_runs_data(simdisk, writer):
    disk = simdisk(2 * MIB)
    rawio(*FILL, *writer, disk.path)
    done = one_result(*CHECK, disk.path)["verify"]
    assert (done["checked_bytes"], done["unchecked_bytes"]) == (MIB, MIB)
    disk.flip(AT, bits=5)
    disk.poke(AT + 4 * KIB, disk.peek(8 * KIB, 512))
    disk.poke(AT + 8 * KIB, bytes(512))
    disk.poke(AT + 12 * KIB, random.Random(1).randbytes(1024))
    disk.clear_trace()
    row = one_result(*CHECK, "--read-only", disk.path, status=1)
    assert faults_of(row) == [
        fault("corrupt", AT, 512, bits=5),
        fault("misplaced", AT + 4 * KIB, 512, source=8 * KIB),
    ]
    # A trim, or another program, leaves the same as the other two.
    done = row["verify"]
    assert (done["unchecked_bytes"], done["foreign_bytes"]) == (MIB + 1536, 1024)
    assert done["foreign_offset"] == AT + 12 * KIB
    assert disk.trace("W") == []


@pytest.mark.parametrize("reader", ["-SR -c 4k", "-RR -c 4k -p 3", "-SR -c 512 -q 8"])
def test_a_misplaced_record_that_fills_its_reads_is_found(tmp_path, reader):
    image = blank_file(tmp_path / "image", MIB)
    rawio(*FILL, image)
    poke(image, AT, image.read_bytes()[12 * KIB : 20 * KIB])
    row = one_result(*reader.split(), "--passes", 1, "--verify", image, status=1)
    assert faults_of(row) == [fault("misplaced", AT, 8 * KIB, source=12 * KIB)]
    assert row["verify"]["checked_bytes"] == row["bytes"]


def test_a_reading_load_finds_that_addresses_wrap(simdisk):
    disk = simdisk(MIB)
    disk.counterfeit("wrap", MIB // 2)
    rawio(*FILL, disk.path)
    assert faults(*CHECK, disk.path) == [fault("misplaced", 0, MIB // 2, source=MIB // 2)]


def test_one_member_of_a_stripe_has_nothing_misplaced(tmp_path):
    image, chunk = blank_file(tmp_path / "image", MIB), 64 * KIB
    rawio(*FILL, image)
    data = image.read_bytes()
    image.write_bytes(b"".join(data[at : at + chunk] for at in range(0, MIB, 2 * chunk)))
    done = one_result(*CHECK, image)["verify"]
    assert (done["checked_bytes"], done["foreign_offset"]) == (chunk, chunk)


@pytest.mark.parametrize("label", ["dos", "gpt"])
def test_partitioning_and_trims_within_sectors_are_no_fault(tmp_path, label):
    image = blank_file(tmp_path / "image", 4 * MIB)
    rawio(*FILL, image)
    tool("sfdisk", "-q", "--no-tell-kernel", image, input=f"label: {label}\n,,L\n")
    tool("fallocate", "--punch-hole", "-o", AT + 1000, "-l", 3000, image)
    done = one_result(*CHECK, image)["verify"]
    assert done["foreign_bytes"] >= 3 * 512 and done["checked_bytes"] > MIB - 32 * KIB


@pytest.mark.parametrize("op", ["read", "write"])
def test_every_failed_io_is_listed_when_the_load_goes_on(simdisk, tmp_path, op):
    disk, saved = simdisk(MIB), tmp_path / "saved.json"
    job = ("fio", "--name=j", f"--filename={disk.path}", "--direct=1", "--bs=4k", "--verify=crc32c")
    rawio(*job, "--rw=write", "--do_verify=0")
    spoil = disk.unreadable if op == "read" else disk.unwritable
    spoil(8 * KIB + 512)
    spoil(AT, 400 * KIB)
    going_on = (f"--rw={op}", f"--continue_on_error={op}", "--loops=2", "--rawio-overwrite")
    rawio(*job, *going_on, f"--rawio-output={saved}", status=1)
    assert [
        each for row in json.loads(saved.read_text())["results"] for each in faults_of(row)
    ] == [
        fault(f"{op}-error", 8 * KIB + 512, 512),
        fault(f"{op}-error", AT, 400 * KIB),
    ]


def test_one_wrong_bit_anywhere_in_an_earlier_sector_is_found(loop):
    disk = loop(MIB)
    rawio("-SW", "-c", 512, "--passes", 1, disk.path)
    data = disk.image.read_bytes()
    # A byte at an end could by chance be what a record of odd length leaves.
    places = [byte * 1024 + byte for byte in range(4, 508)]
    for at in places:
        poke(disk.image, at, bytes([data[at] ^ 1 << at % 8]))
    assert faults(*CHECK, disk.path) == [
        fault("corrupt", at // 512 * 512, 512, bits=1) for at in places
    ]


@pytest.mark.parametrize(
    "shape",
    ["-c 512", "-c 512 --verify", "--compressible 40", "--cached -c 1000", "--cached -c 8-700"],
)
def test_what_lies_between_an_earlier_runs_writes_is_no_fault(tmp_path, loop, shape):
    image = tmp_path / "image"
    image.write_bytes(random.Random(2).randbytes(MIB) + bytes(MIB))
    disk = loop(image=image)
    rawio("-RW", "-n", 40, "--overwrite", "--seed", 1, disk.path)
    rawio("-RW", "-n", 600, *shape.split(), "--overwrite", "--seed", 2, disk.path)
    done = one_result(*CHECK, disk.path)["verify"]
    assert done["checked_bytes"] > 0 and 0 < done["foreign_bytes"] < MIB


def test_data_written_at_other_offsets_and_blank_space_verify_nothing(tmp_path):
    image = blank_file(tmp_path / "image", MIB)
    assert "checked nothing" in rawio(*CHECK, image, status=4).stderr
    rawio(*FILL, image)
    image.write_bytes(bytes(MIB) + image.read_bytes())
    row = one_result(*CHECK, image, status=4)
    assert row["faults"] == [] and row["verify"]["foreign_offset"] == MIB


def test_a_users_data_is_not_checked_and_has_no_fault(tmp_path):
    text, ext4 = tmp_path / "text", blank_file(tmp_path / "ext4", 8 * MIB)
    text.write_bytes(b"hello\n".ljust(MIB, b"\0"))
    tool("mkfs.ext4", "-q", ext4)
    for image in text, ext4:
        document = rawio_json(*CHECK, image, status=4)
        (row,) = document["results"]
        assert "checked nothing" in document["errors"][0]["message"]
        assert row["faults"] == [] and row["verify"]["unchecked_bytes"] == image.stat().st_size


def test_what_small_trims_took_is_not_checked(loop):
    disk = loop(MIB)
    rawio(*FILL, disk.path)
    for offset, length in (512, 512), (AT + 1024, 2048), (2 * AT, 4096):
        tool("fallocate", "--punch-hole", "-o", offset, "-l", length, disk.image)
    done = one_result(*CHECK, disk.path)["verify"]
    assert (done["checked_bytes"], done["unchecked_bytes"]) == (MIB - 6656, 6656)


@pytest.mark.parametrize("shape", ["-c 512", "-c 1k --verify", "-c 64k", "--cached -c 2300"])
def test_compressible_writes_over_earlier_ones_are_no_fault(loop, shape):
    disk = loop(MIB)
    rawio(*FILL, disk.path)
    rawio("-RW", "-n", 300, "--compressible", 60, *shape.split(), disk.path)
    assert one_result(*CHECK, disk.path)["verify"]["checked_bytes"] > 0


def test_every_format_shows_the_faults_and_a_saved_result_keeps_them(simdisk, tmp_path):
    disk = simdisk(4 * MIB)
    disk.flip(AT, bits=3)
    saved = tmp_path / "result.json"
    live = rawio(*FILL, "--verify", "-o", saved, disk.path, status=1)
    assert f"--verify found faults in 512 B of {disk.path}" in live.stderr
    for format in "text", "classic", "html":
        text = rawio("report", saved, "--format", format).stdout
        assert "corrupt" in text and str(AT) in text and "3 bits wrong" in text
    assert "3 bits wrong" in live.stdout and "Readback" in live.stdout
    (row,) = csv.DictReader(io.StringIO(rawio("report", saved, "--format", "csv").stdout))
    assert (row["faults"], row["fault_bytes"]) == (f"corrupt:{AT}+512", "512")
    assert row["read_back_bytes"] == str(MIB)
