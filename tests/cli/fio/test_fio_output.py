"""What scripts take from fio's formats, they get from `rawio fio`."""

import csv
import json
import re
import signal
import time

import pytest
from fio_support import one_job, ours, report, reports_until, theirs
from support import KIB, MIB, finish, need, rawio_json, start, tool, wait_until

MIXED = "--name=j --size=1m --rw=randrw --direct=1 --fdatasync=16 --description=d --numjobs=2"
MIXED = [*MIXED.split(), "--group_reporting"]
PACED = ["--name=j", "--filename=/dev/zero", "--size=1m", "--rate_iops=1000", "--time_based"]
ON_ONE_BLOCK = "--rw=randwrite --size=4k --io_size=32k --number_ios=8 --serialize_overlap=1"
UNITS = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": KIB, "Mi": MIB, "Gi": KIB * MIB}
NS = {"nsec": 1, "usec": 1e3, "msec": 1e6}


def in_all_formats(run, directory, *more):
    """The terse fields, the JSON's one job and the text."""
    directory.mkdir(exist_ok=True)
    out = run("--output-format=normal,terse,json+", *MIXED, *more, cwd=directory).stdout
    document, end = json.JSONDecoder().raw_decode(out, out.index("\n{") + 1)
    return re.search(r"(?m)^3;.*", out)[0].split(";"), document, out[end:]


def figure(pattern, text):
    number, prefix = re.search(pattern + r"([\d.]+)([kKMG]i?|)", text).groups()
    return float(number) * UNITS[prefix]


def test_each_scripts_reading_gives_what_rawio_measured(tmp_path):
    terse, document, text = in_all_formats(ours, tmp_path, "--rawio-output=own.json")
    rows = rawio_json("report", tmp_path / "own.json")["results"]
    (job,) = document["jobs"]
    seconds = max(row["seconds"] for row in rows)
    for op, bw_field in ("read", 7), ("write", 48):
        ios = sum(row[op]["ios"] for row in rows)
        mean = sum(row[op]["ios"] * row[op]["latency_ns"]["mean"] for row in rows) / ios
        iops, bw = pytest.approx(ios / seconds, rel=0.006), ios * 4 * KIB / seconds
        assert (job[op]["total_ios"], job[op]["io_bytes"]) == (ios, ios * 4 * KIB)
        assert job[op]["iops"] == iops and job[op]["bw"] == pytest.approx(bw / KIB, abs=1)
        assert [int(terse[bw_field - 1]), int(terse[bw_field])] == [
            job[op]["bw"],
            int(ios / seconds),
        ]
        assert figure(rf" {op}: IOPS=", text) == pytest.approx(ios / seconds, rel=0.006, abs=1)
        assert figure(rf" {op}: .* BW=", text) == pytest.approx(bw, rel=0.006)
        assert figure(rf" {op.upper()}: bw=", text) == pytest.approx(bw, rel=0.006)
        unit, average = re.search(rf"(?s) {op}: .*?  lat \((\w+)\).*?avg= *([\d.]+)", text).groups()
        for found in (
            job[op]["lat_ns"]["mean"],
            job[op]["clat_ns"]["mean"],
            float(average) * NS[unit],
        ):
            assert found == pytest.approx(mean, rel=0.003)
        assert sum(job[op]["clat_ns"]["bins"].values()) == ios
        assert job[op]["slat_ns"] == {"min": 0, "max": 0, "mean": 0, "stddev": 0, "N": 0}
    assert job["sync"]["lat_ns"]["N"] == sum(
        n for row in rows for _, n in row["flush_ns"]["buckets"]
    )
    slowest = max(row["flush_ns"]["max"] for row in rows)
    assert job["sync"]["lat_ns"]["percentile"]["99.000000"] == slowest
    classes = [job[f"latency_{unit}"].values() for unit in ("ns", "us", "ms")]
    assert sum(map(sum, classes)) == pytest.approx(100)


def members(value, path=""):
    if isinstance(value, list):
        return members(value[0], path)
    if not isinstance(value, dict) or path.endswith("bins"):
        return [(path, type(value))]
    return [member for key, inner in value.items() for member in members(inner, f"{path}/{key}")]


def outline(text):
    """Each line with its figures taken out, but for those whose number follows the figures."""
    lines = re.sub(r" *[\d.]+(?:[kKMG]i?)?", "#", re.sub(r"[num]sec|pid=.*", "", text)).splitlines()
    return [line for line in lines if not line.startswith(("  lat (", "     |"))]


@pytest.mark.parametrize("more", [[], ["--lat_percentiles=1", "--continue_on_error=all"]])
def test_the_formats_have_fios_members_fields_and_lines(more, tmp_path):
    # Thinking makes time for samples, and no delay can shorten it or leave a direction idle.
    timed = ["--thinktime=1500us", "--log_avg_msec=100", "--bwavgtime=100", "--iopsavgtime=100"]
    found = [in_all_formats(run, tmp_path / run.__name__, *more, *timed) for run in (ours, theirs)]
    (terse, document, text), (their_terse, their_document, their_text) = found
    assert set(document.pop("rawio")) == {"notes", "warnings"}
    assert members(document) == members(their_document)
    assert document["jobs"][0]["job options"] == their_document["jobs"][0]["job options"]
    assert outline("\n".join(terse[2:])) == outline("\n".join(their_terse[2:]))
    assert outline(text) == outline(their_text)
    assert re.findall(r" *[\d.]+th=", text) == re.findall(r" *[\d.]+th=", their_text)


def test_the_disks_own_counts_and_latency_on_a_known_disk(simdisk):
    disk = simdisk(4 * MIB, latency=0.005)
    document = report("--name=j", f"--filename={disk.path}", "--direct=1", "--number_ios=20")
    (job,), (counted,) = document["jobs"], document["disk_util"]
    assert (counted["name"], counted["read_ios"]) == (disk.path.removeprefix("/dev/"), 20)
    assert counted["read_ticks"] >= 100 and job["ctx"] >= 20
    assert job["read"]["clat_ns"]["percentile"]["1.000000"] >= 5e6 and job["read"]["iops"] <= 200


def test_fios_converter_takes_the_bins(tmp_path):
    need("fio_jsonplus_clat2csv")
    ours(*MIXED, "--output-format=json+", "--output=out.json", cwd=tmp_path)
    tool("fio_jsonplus_clat2csv", "out.json", "bins.csv", cwd=tmp_path)
    rows = list(csv.DictReader((tmp_path / "bins_job0.csv").open(), skipinitialspace=True))
    assert (
        sum(int(row[f"{op}_clat_ns_count"] or 0) for row in rows for op in ("read", "write")) == 512
    )


def test_the_logs_add_up_and_fio_plots_them(tmp_path):
    logs = ["--write_bw_log=a", "--write_iops_log=a", "--write_lat_log=a", "--log_avg_msec=100"]
    thinking = ["--thinktime=1ms", "--size=2m"]
    (job,) = report(*PACED[:2], *thinking, *logs, cwd=tmp_path)["jobs"]
    lines = {
        name: [list(map(int, row)) for row in csv.reader((tmp_path / f"a_{name}.1.log").open())]
        for name in ("bw", "iops", "lat", "clat", "slat")
    }
    windows = [line[0] // 100 for line in lines["iops"]]
    assert lines["slat"] == [] and job["read"]["iops_samples"] == len(set(windows) - {0}) >= 2
    assert windows[:-1] == sorted(set(windows[:-1]) - {0})
    for name, total in ("iops", "total_ios"), ("bw", "io_kbytes"):
        starts = [0] + [line[0] for line in lines[name]]
        done = sum(line[1] * (line[0] - start) / 1000 for line, start in zip(lines[name], starts))
        # The log has whole milliseconds and whole rates.
        rounding = (sum(line[1] + 1 for line in lines[name]) + starts[-1]) / 1000
        assert done == pytest.approx(job["read"][total], abs=rounding)
    latency = job["read"]["lat_ns"]
    assert all(latency["min"] <= line[1] <= latency["max"] for line in lines["lat"])
    need("fio_generate_plots", "gnuplot")
    tool("fio_generate_plots", "t", cwd=tmp_path)
    for name in "bw", "iops", "lat", "clat":
        assert "Queue depth" in (tmp_path / f"t-{name}.svg").read_text()


def test_a_status_is_the_run_so_far():
    def periods(statuses):
        return [job["job_runtime"] // 200 for (job,) in statuses]

    def two_in_a_row_and_more_done(statuses):
        kib = {job["read"]["io_kbytes"] for (job,) in statuses} - {0}
        return len(kib) > 1 and periods(statuses)[-1] - periods(statuses)[-2] == 1

    statuses, last = reports_until(two_in_a_row_and_more_done, *PACED, every="200ms")
    kib = [job["read"]["io_kbytes"] for (job,) in (*statuses, last)]
    assert kib == sorted(kib) and periods(statuses) == sorted(set(periods(statuses)) - {0})


def test_names_stay_text_in_every_format():
    name = 'a;"b\x1b[2J'
    line = [f"--name={name}", f"--description={name}", "--filename=/dev/zero", "--size=8k"]
    assert report(*line)["jobs"][0]["jobname"] == name
    assert len(ours(*line, "--minimal").stdout.split(";")) == 122
    done = ours(*line, "--iodepth=2")
    assert "\x1b" not in done.stdout + done.stderr


def test_warnings_go_to_standard_error_in_fios_words(slow_ext4):
    place, _ = slow_ext4(8 * MIB)  # on a shared disk, others' writes would hide the cache
    done = ours("--name=j", "--size=1m", "--rw=write", "--output-format=json", cwd=place)
    assert json.loads(done.stdout) and "cache" in done.stderr and "--cached" not in done.stderr
    assert "set direct=1" in " ".join(done.stderr.split())
    said = ours("--name=j", "--filename=new", "--size=1m", "--rw=rw", cwd=place).stderr
    assert not re.search(r"--(?!rawio-)[a-z]", said)


@pytest.mark.parametrize(
    "more, status, advice",
    [
        ("--size=8k --bs=16k", 2, "lower bs or widen"),
        ("--size=8k --direct=1 --bs=2300", 2, "bs 2300 does not suit"),
        ("--size=8k --offset=100 --direct=1", 2, "offset 100 is not a multiple"),
        ("--size=8k --rw=write --bs=100 --verify=md5", 2, "bs and blockalign must be"),
        ("--size=8k --direct=1 --hipri", 2, "hipri: "),
        ("--size=8k --rw=write --rawio-overwrite=none", 3, "for --rawio-overwrite=SERIAL"),
    ],
)
def test_advice_has_fios_names_and_leaves_the_users_path_alone(more, status, advice, tmp_path):
    name = "a -s -c --cached --overwrite"
    (tmp_path / name).write_bytes(b"x" * 16 * KIB if status == 3 else bytes(16 * KIB))
    said = ours("--name=j", f"--filename={name}", *more.split(), cwd=tmp_path, status=status).stderr
    assert name in said and advice in said
    assert not re.search(r" --?(?!rawio-)[a-z]", said.replace(name, ""))


def test_a_warning_leaves_the_jobs_name_alone(tmp_path):
    line = ["--filename=/dev/zero", "--size=8k", "--name=-t", "--iodepth=2", "--name=b"]
    said = " ".join(ours(*line).stderr.split())
    assert "-t: the depth is 1" in said and "[too-short] -t, b: ran only" in said


def test_an_error_is_in_the_report_and_the_status(simdisk):
    disk = simdisk(MIB)
    disk.unreadable(64 * KIB)
    line = [f"--filename={disk.path}", "--direct=1"]
    job = one_job(*line, status=4)
    assert (job["error"], job["read"]["total_ios"]) == (5, 16)
    for engine in "psync", "libaio":
        going_on = [*line, "--continue_on_error=read", f"--ioengine={engine}"]
        job = one_job(*going_on)
        assert (job["total_err"], job["first_error"], job["read"]["total_ios"]) == (1, 5, 255)
    assert "1 I/O failed" in ours("--name=j", *going_on).stderr
    assert one_job(*line, "--continue_on_error=write", status=4)["error"] == 5


def test_an_interrupted_run_reports_what_it_did(tmp_path):
    line = ["--runtime=60", "--status-interval=100ms", "--minimal"]
    with open(tmp_path / "out", "w") as out:
        process = start("fio", *PACED, *line, stdout=out)
        wait_until(lambda: re.search(r"(?m)^3;([^;]*;){4}[1-9]", (tmp_path / "out").read_text()))
        process.send_signal(signal.SIGINT)
        finish(process, -signal.SIGINT)
    last = (tmp_path / "out").read_text().splitlines()[-1].split(";")
    assert last[4] == "4" and int(last[5]) > 0


def test_exitall_and_startdelay():
    began = time.monotonic()
    line = ["--filename=/dev/zero", "--size=64k", "--exitall", "--name=short", "--startdelay=200ms"]
    short, long = report(*line, "--name=long", "--time_based", "--runtime=100")["jobs"]
    assert short["read"]["total_ios"] == 16 and 190 <= long["read"]["runtime"]
    assert time.monotonic() - began < 50


@pytest.mark.parametrize(
    "rates, reads, writes",
    [("--rate_iops=600,200", 600, 200), ("--rate=800k,", 200, None), ("--rate_iops=,20", None, 20)],
)
def test_each_direction_of_a_mix_has_its_own_pace(rates, reads, writes):
    """A job that was held up catches up, so it comes to its pace, and it is never ahead of it."""
    line, paces = [*PACED[:3], "--rw=randrw", rates], {"read": reads, "write": writes}

    def has_come_to_its_pace(statuses):
        (job,) = statuses[-1]
        return all(
            job[op]["iops"] > 0.9 * rate if rate else job[op]["total_ios"] > 1000
            for op, rate in paces.items()
        )

    _, (stopped,) = reports_until(has_come_to_its_pace, *line)
    (timed,) = report(*line, "--time_based", "--runtime=100ms")["jobs"]
    for op, rate in paces.items():
        assert not rate or stopped[op]["iops"] < 1.01 * rate and timed[op]["total_ios"] <= rate / 10


def test_verify_passes_a_good_disk_and_fails_one_that_loses_a_write(simdisk):
    disk = simdisk(MIB)
    line = [f"--filename={disk.path}", "--direct=1", "--rw=randwrite", "--verify=crc32c"]
    assert one_job(*line)["error"] == 0 and disk.counters().bytes_read >= MIB
    disk.lose_writes(64 * KIB)
    assert one_job(*line, "--do_verify=0")["error"] == 0
    done = ours("--name=j", *line, "--verify_fatal=1", status=1)
    assert "err=84" in done.stdout and str(64 * KIB) in done.stderr


@pytest.mark.parametrize(
    "more, depth",
    [
        ("--iodepth=1", "1"),
        ("--iodepth=15", "8"),
        ("--iodepth=16", "16"),
        ("--iodepth=200", ">=64"),
        ("--iodepth=4 --rate_iops=1000000", "4"),
        ("--iodepth=64 --rate_iops=20 --number_ios=1", "1"),
        (f"--iodepth=64 --rate_iops=1000 {ON_ONE_BLOCK}", "1"),
    ],
)
def test_the_shares_of_depths_are_those_that_the_queue_had(more, depth, simdisk):
    disk = simdisk(16 * MIB, latency=0.001)
    line = [f"--filename={disk.path}", "--direct=1", "--ioengine=libaio", "--rw=randread"]
    shares = one_job(*line, "--number_ios=400", *more.split())["iodepth_level"]
    assert sum(shares.values()) == pytest.approx(100) and max(shares, key=shares.get) == depth
