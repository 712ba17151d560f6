"""Several loads and several targets in one phase."""

import json
import shutil

import pytest
from support import KIB, MIB, blank_file, digest, finish, rawio, rawio_json, start, warning_codes

MS = 1_000_000


def rows(*arguments, **options):
    return rawio_json(*arguments, **options)["results"]


def test_joined_loads_run_at_once_and_each_has_its_own_figures(simdisk):
    disk = simdisk(64 * MIB, latency=0.002)
    disk.slow(32 * MIB, 32 * MIB, delay=0.02)
    reader, backup = rows(
        *("-RR", "-c", "4k", "-p", 2, "-s", "50%", "-t", "500ms", "--name", "reader"),
        *("--and", "-SW", "-c", "256k", "-p", 1, "--offset", "50%", "--name", "backup"),
        disk.path,
    )
    assert (reader["load"], backup["load"]) == ("reader", "backup")
    assert reader["phase"] == backup["phase"] > 0
    assert reader["started_unix_us"] == backup["started_unix_us"]
    assert reader["overlap_seconds"] == backup["overlap_seconds"] >= 0.5
    assert backup["latency_ns"]["min"] >= 22 * MS > reader["latency_ns"]["min"]
    assert "write" not in reader and "read" not in backup
    writes = disk.trace("W")
    assert sum(request.length for request in writes) == backup["bytes"]
    assert min(request.offset for request in writes) == 32 * MIB
    reads = [request for request in disk.trace("R") if request.start > writes[0].start]
    assert reads and all(request.offset < 32 * MIB for request in reads)
    assert "other-io" not in [*warning_codes(reader), *warning_codes(backup)]


def test_the_overlap_is_that_of_the_shorter_load(simdisk):
    disk = simdisk(latency=0.001)
    found = rows("-RR", "-n", 8, "--and", "-SR", "-t", "600ms", disk.path)
    short, long = sorted(row["series"]["span_ns"] / 1e9 for row in found)
    assert [row["overlap_seconds"] for row in found] == pytest.approx([short, short])
    assert found[0]["ios"] == 8 and short < long and found[1]["seconds"] >= 0.6


def test_then_gives_each_load_its_options_and_carries_the_time(tmp_path):
    line = "-RR -c 4k -q 2 -t 20ms --then -SR -c 1m --then -RR -t 30ms -s 2m".split()
    found = rows(*line, blank_file(tmp_path / "image", 8 * MIB))
    jobs = [row["job"] for row in found]
    assert [(job["record_max"] // KIB, job["depth"], job["time_ns"] // MS) for job in jobs] == [
        (4, 2, 20),
        (1024, 1, 20),
        (32, 1, 30),
    ]
    assert [job["size"] // MIB for job in jobs] == [8, 8, 2]
    assert [row.get("load") for row in found] == ["load1", None, "load3"]
    assert not any("phase" in row for row in found)


def test_an_option_given_twice_still_holds_for_both_tests_with_a_note():
    document = rawio_json(*"-RR -c 4k -SR -c 1m -n 8 -s 8m /dev/zero".split())
    assert [row["job"]["record_min"] for row in document["results"]] == [MIB, MIB]
    assert "--then" in document["notes"][0]["message"]
    assert not rawio_json(*"-RR -SR -c 4k -n 8 -s 8m /dev/zero".split()).get("notes")


def test_passes_that_a_carried_time_cuts_short_are_noted():
    line = "-RR -t 10ms -s 1m --then -SR -s 1t --passes 1 /dev/zero".split()
    assert "of what --passes asks for" in rawio_json(*line)["notes"][0]["message"]
    assert not rawio_json(*"-SR -t 60 -s 1m --passes 1 /dev/zero".split()).get("notes")


def test_the_job_line_claims_no_passes_that_a_limit_prevents():
    def job(*limit):
        text = rawio("-SR", "--passes", 2, "-s", "8m", *limit, "/dev/zero").stdout
        return " ".join(text.split("Job")[1].split("\n\n")[0].split())

    assert "stream, 2 passes" in job() and "stream, 2 passes" in job("-n", 128)
    assert "passes" not in job("-n", 127)
    assert "up to 2 passes" in job("-t", 60)


def test_scratch_files_may_outnumber_the_soft_limit_on_open_files(tmp_path):
    line = "-SW --file-per-worker -p 24 -s 128k -n 24".split()
    assert rows(*line, tmp_path, prefix=("prlimit", "--nofile=32:256"))[0]["ios"] == 24


def test_writers_share_a_target_under_any_name_and_with_their_own_flags(tmp_path):
    path = blank_file(tmp_path / "image", 8 * MIB)
    (tmp_path / "link").symlink_to(path)
    found = rows(
        *("-RW", "-n", 16, "--and", "-SW", "-n", 16, "--cached", "--on", tmp_path / "link"), path
    )
    assert [(row["id"], row["ios"], row["job"]["cached"]) for row in found] == [
        ("image", 16, False),
        ("image", 16, True),
    ]


def test_every_target_passes_the_guard_before_the_first_write(simdisk):
    blank, used = simdisk(8 * MIB), simdisk(8 * MIB, fill="noise")
    rawio("-SW", "-n", 1, "--then", "-RW", "-n", 1, "--on", used.path, blank.path, status=3)
    assert blank.trace("W") == used.trace("W") == []
    rawio("-SW", "-n", 1, "--then", "-RR", "-n", 1, "--on", used.path, blank.path)
    assert used.trace("W") == []


def test_the_guard_sees_every_written_range_and_prefill_leaves_the_gap(simdisk):
    disk = simdisk(16 * MIB)
    disk.poke(13 * MIB, b"a user's data..." * (MIB // 16))
    line = ("-SW", "-s", "2m", "-n", 1, "--then", "-SW", "--offset", "12m", "-n", 1, "--prefill")
    rawio(*line, disk.path, status=3)
    assert disk.trace("W") == []
    rawio(*line, "--overwrite", disk.path)
    assert not [request for request in disk.trace("W") if 2 * MIB <= request.offset < 12 * MIB]


@pytest.mark.parametrize("size, data", [("1m", 512), ("128m", 2 * MIB)])
def test_a_distant_load_does_not_thin_the_guards_look_at_another(simdisk, size, data):
    disk = simdisk(1 << 44)
    disk.poke((9 << 40) + 300 * KIB, b"a user's data..." * (data // 16))
    load = ("-SW", "-n", 1, "-s", size)
    refused = rawio(*load, "--and", *load, "--offset", "9t", disk.path, status=3)
    assert "it holds data" in refused.stderr
    assert disk.trace("W") == []


def test_the_gap_between_two_loads_needs_no_room(tmp_path):
    free = shutil.disk_usage(tmp_path).free // MIB * MIB
    path = blank_file(tmp_path / "sparse", 2 * free)
    load = ("-SW", "-n", 1, "-s", "1m")
    assert len(rows(*load, "--and", *load, "--offset", 2 * free - MIB, path)) == 2


@pytest.mark.parametrize("option, op", [("--prefill", "W"), ("--trim-first", "D")])
def test_preparing_one_load_spares_what_the_others_only_read(simdisk, option, op):
    tested, other = simdisk(8 * MIB, fill="noise"), simdisk(8 * MIB, fill="noise")
    rawio(
        *("-RR", "-n", 1, "--on", other.path, "--and", "-RR", "-n", 1, "-s", "4m"),
        *("--and", "-SR", "-n", 1, "--offset", "4m", option, "--overwrite", tested.path),
    )
    assert other.trace("WD") == []
    assert min(request.offset for request in tested.trace("WD")) == 4 * MIB
    assert sum(request.length for request in tested.trace(op)) == 4 * MIB


def test_an_output_may_not_be_the_target_of_a_load(tmp_path):
    path = tmp_path / "image.csv"
    path.write_text("a,b\n" * 4096)
    for option in "-o", "--log":
        assert "both name" in rawio("-RR", "--on", path, option, path, status=2).stderr


@pytest.mark.parametrize("fault, message", [("fail", "Input/output"), ("hang", "hung")])
def test_trouble_in_one_load_ends_the_phase_with_partial_results(simdisk, fault, message):
    good, bad = simdisk(latency=0.002), simdisk(latency=0.002)
    line = "-RR", "-t", 60, "--stall", "1500ms", "--and", "-SR", "--on", bad.path, good.path
    process = start(*line, "--format", "json")
    for disk in good, bad:
        disk.wait_until(lambda counters: counters.reads >= 100)
    getattr(bad, fault)()
    document = json.loads(finish(process, 4).stdout)
    bad.release()
    assert [(row["ios"] > 0, row["complete"]) for row in document["results"]] == [(True, False)] * 2
    assert message in document["errors"][0]["message"]
    assert bad.path in document["errors"][0]["message"]


def test_promises_are_each_loads_own():
    line = "-RR -n 50 -s 1m --min-iops 1 --and -SR -n 50 -s 1m --max-p99 1ns /dev/zero".split()
    first, second = rows(*line, status=1)
    assert [(each["name"], each["kept"]) for each in first["promises"]] == [("min-iops", True)]
    assert [(each["name"], each["kept"]) for each in second["promises"]] == [("max-p99", False)]


def test_together_runs_the_targets_at_once_and_adds_them_up(simdisk):
    disks = [simdisk(latency=0.005) for _ in range(3)]
    for disk in disks:
        disk.hang(nth=10)
    process = start("-SR", "-p", 1, "-n", 20, "--together", "--format", "json", *disks)
    for disk in disks:
        disk.wait_until(lambda counters: counters.hung)
    for disk in disks:
        disk.release()
    *each, total = json.loads(finish(process).stdout)["results"]
    assert total["total"] is True and not any(row.get("total") for row in each)
    assert total["ios"] == sum(row["ios"] for row in each) == 60
    traces = [disk.trace("R") for disk in disks]
    assert max(trace[0].start for trace in traces) < min(trace[-1].end for trace in traces)


def test_alone_runs_each_by_itself_first(simdisk):
    one, two = simdisk(latency=0.002), simdisk(latency=0.002)
    found = rows("-RR", "-p", 1, "-n", 20, "--together", "--alone", one.path, two.path)
    assert all(0 < row["alone"]["iops"] <= 1000 for row in found)
    first, second = one.trace("R"), two.trace("R")
    assert len(first) == len(second) == 40
    assert first[19].end <= second[0].start and second[19].end <= first[20].start


@pytest.mark.parametrize("option, runs", [(("--repeat", 3), 3), (("--steady",), 5)])
def test_repeats_and_rounds_take_the_whole_phase(option, runs):
    line = "-RR -p 1 -s 1m -t 10ms --and -SR -p 1 -s 1m --together /dev/zero /dev/zero".split()
    found = rows(*line, *option)
    assert [len(row["samples"]) for row in found] == [runs] * 6
    assert found[2]["total"] and found[2]["ios"] == found[0]["ios"] + found[1]["ios"]


def test_compare_pairs_each_load_and_gives_unlike_blocks_one_job(loop):
    small, large = loop(8 * MIB), loop(8 * MIB, sector=4096)
    document = rawio_json(
        *("compare", "-RR", "--name", "a", "-n", 16, "--and", "-RR", "--name", "b", "-n", 16),
        *("--rounds", 2, small.path, large.path),
    )
    assert len(document["comparisons"]) == 2
    assert [(row["load"], row["id"]) for row in document["results"]] == [
        (load, disk.name) for load in "ab" for disk in (small, large)
    ]
    assert document["results"][0]["job"] == document["results"][1]["job"]


def test_a_sweep_keeps_a_joined_load_as_its_background():
    line = "sweep -RR -c 4k -p 1,2 -s 1m -t 10ms --and -SR -p 1 -s 1m /dev/zero".split()
    document = rawio_json(*line)
    found = [(row["test"], row["workers"], row["phase"]) for row in document["results"]]
    assert found == [("RR", 1, 1), ("RR", 2, 2), ("SR", 1, 1), ("SR", 1, 2)]
    assert [knee["test"] for knee in document["knees"]] == ["RR"]


def test_a_sweep_says_what_its_background_ran_beside_and_if_it_ended_early():
    line = "sweep -RR -c 4k -p 1,2 -s 1m -t 200ms --and -SR -p 1 -s 1m -n 2 --rate 500 /dev/zero"
    text = " ".join(rawio(*line.split()).stdout.split())
    assert "beside -c 4k -p 1 -q 1" in text and "beside -c 4k -p 2 -q 1" in text
    assert "SR paced at 500 IOPS" in text and "of the longest one's time" in text


@pytest.mark.parametrize(
    "line, said, unsaid",
    [
        ("-RR -p 1,2 --rate 900 --then -SR -p 1,2 -s 1m", "RR paced at 900 IOPS", "every curve"),
        ("-RR -c 4k,8k --max-rate 4m", "paced, which caps every curve", "1024 IOPS"),
    ],
)
def test_a_sweep_gives_no_curve_the_pace_of_another(line, said, unsaid):
    text = rawio("sweep", "-s", "1m", "-t", "10ms", *line.split(), "/dev/zero").stdout
    job = " ".join(text.split()).split("Job ")[1].split("Knee")[0]
    assert said in job and unsaid not in job


def test_a_sweep_on_its_own_target_runs_beside_each_of_the_commands(tmp_path):
    a, b, own = (blank_file(tmp_path / name, MIB) for name in ("a", "b", "own"))
    found = rows("sweep", "-RR", "-p", "1,2", "-t", "5ms", "--on", own, "--and", "-SR", a, b)
    assert [row["id"] for row in found[::2]] == ["own+a", "a", "own+b", "b"]


def test_compare_refuses_a_load_that_meets_none_of_its_targets(tmp_path):
    a, b, own = (blank_file(tmp_path / name, MIB) for name in ("a", "b", "own"))
    refused = rawio("compare", "-RR", "--then", "-SR", "--on", own, a, b, status=2)
    assert "load 2 has --on and runs beside none" in refused.stderr


@pytest.mark.parametrize(
    "line, message",
    [
        ("--and -SW", "load 1 has no test"),
        ("-SW --and", "load 2 has no test"),
        ("-SW --then -c 4k --then -RR", "load 2 has no test"),
        ("-SW -RR --and -RW", "load 1 has 2 tests"),
        ("-SW --and -a", "load 2 has 4 tests"),
        ("-SW --name a --then -RR --name a", "two loads are named 'a'"),
        ("-SW -p 2" + " --and -RR -p 1" * 1023, "the most is 1024"),
        ("-SW -p 1000 --and -RR -p 25", "the most is 1024"),
        ("-SW --on /dev/null", "none would run on"),
        ("-SW --and -RR --on /dev/zero --on /dev/null", "load 2 has --on twice"),
        ("-SW --random 100", "--random needs a random test"),
        ("-SW --alone", "--alone needs"),
        ("-SW --interval 1", "--interval needs --log"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_loads_get_one_message_before_any_write(tmp_path, line, message):
    path = blank_file(tmp_path / "image", MIB)
    before = digest(path)
    (said,) = rawio(*line.split(), path, status=2).stderr.splitlines()
    assert message in said
    assert digest(path) == before


def test_buffers_count_over_the_whole_phase():
    with open("/proc/meminfo") as meminfo:
        available = next(int(line.split()[1]) for line in meminfo if "MemAvailable" in line)
    depth = max(1, available // (64 * KIB) // 8)
    load = ["-RR", "-c", "64m", "-p", 1, "-q", depth, "-s", "1g", "--dry-run"]
    line = [*load, *(["--and", *load] * 15), "/dev/zero"]
    assert "the loads that run together need" in rawio(*line, status=2).stderr
