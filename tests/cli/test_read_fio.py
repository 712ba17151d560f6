"""report and compare on fio's results: made-up ones, and those of the real fio."""

import json
import re
import textwrap

import pytest
from support import FIXTURES, KIB, MIB, blank_file, digest, rawio, rawio_json, tool, warning_codes

FIO = FIXTURES / "fio"
TEXT = (FIO / "text-3.txt").read_text()
US, MS = 1000, 1000_000


@pytest.fixture
def read(tmp_path):
    def run(text, status=0):
        path = tmp_path / "last-year.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return rawio_json("report", path, status=status)

    return run


@pytest.fixture
def fio(tmp_path):
    """Runs the real one on a file of the test's own."""
    target = tmp_path / "target"
    target.write_bytes(b"x" * 4 * MIB)
    return lambda line: tool("fio", f"--filename={target}", *line.split(), cwd=tmp_path)


def test_the_text_of_3(read):
    document = read(TEXT)
    mix, scan = document["results"]
    assert [(row["test"], row["load"], row["id"], row["engine"]) for row in (mix, scan)] == [
        ("MX", "oltp", "last-year", "aio"),
        ("SR", "scan", "last-year", "sync"),
    ]
    assert (mix["workers"], mix["depth"], mix["iops"], mix["ios"]) == (2, 16, 20000, 200000)
    assert (mix["job"]["read_pct"], mix["job"]["record_max"], mix["total_pct"]) == (70, 8192, 25)
    assert mix["read"]["kib_per_s"] == pytest.approx(109.4 * KIB)
    assert scan["kib_per_s"] == pytest.approx(209.7e6 / KIB)
    wanted = dict(min=80, mean=1500.5, p50=1450, p90=1900, p95=2100, p99=3200, p999=8000)
    wanted |= dict(p9999=12000, max=12500)
    assert mix["read"]["latency_ns"] == {name: us * US for name, us in wanted.items()}
    assert mix["write"]["latency_ns"]["p99"] == 21 * MS, "and not the flushes'"
    assert mix["flush_ns"]["p99"] == 800 * US
    assert "sync_every" not in mix["job"], "the counts allow several intervals"
    assert set(mix["latency_ns"]) == {"min", "mean", "max"}, "percentiles cannot be added"
    assert "clat" in str(document["notes"])


def test_the_json_of_2_counts_in_kib_and_microseconds():
    (row,) = rawio_json("report", FIO / "json-2.json")["results"]
    assert (row["test"], row["iops"], row["kib_per_s"], row["bytes"]) == (
        "SW",
        100,
        51200,
        1000 * MIB,
    )
    assert row["latency_ns"]["p99"] == 21120 * US and warning_codes(row) == {"unknown-pattern"}


def test_the_json_of_3_below_a_warning_with_bins():
    (row,) = rawio_json("report", FIO / "json-3.json")["results"]
    assert (row["test"], row["id"], row["job"]["read_pct"], row["iops"]) == ("MX", "sdx", 75, 2000)
    assert (row["workers"], row["depth"], row["total_pct"]) == (2, 1, 10)
    assert row["latency_ns"]["p50"] == pytest.approx(500 * US, rel=0.01)
    assert row["latency_ns"]["p90"] == pytest.approx(2400 * US, rel=0.01)


@pytest.mark.parametrize("name", sorted(path.name for path in FIO.iterdir()))
def test_however_it_was_saved(read, name):
    text = (FIO / name).read_text()
    saved = [("\ufeff" + text.rstrip().replace("\n", "\r\n")).encode(), text.encode("utf-16")]
    saved.append(f"$ fio job.fio\n{text}$ exit\n")
    if name.endswith(".txt"):
        saved.append(textwrap.indent(text, "> "))
    assert [read(each)["results"] for each in saved] == [read(text)["results"]] * len(saved)


def test_a_cut_anywhere_gives_no_wrong_figure(tmp_path):
    whole = rawio_json("report", FIO / "text-3.txt")["results"]
    start, path = TEXT.index("scan: (groupid"), tmp_path / "cut.txt"
    for end in range(start, TEXT.index("Run status"), 3):
        path.write_text(TEXT[:end])
        for row in rawio_json("report", path)["results"][1:]:
            for key in "iops", "kib_per_s", "total_pct", "ios":
                assert row.get(key) in (None, 0, whole[1][key]), (end, key)
            assert row.get("latency_ns", {}).items() <= whole[1]["latency_ns"].items(), end


RECIPES = {
    "--name=a --rw=randread": [("RR", 1)],
    "--name=a --rw=write --bs=64k --ioengine=libaio --iodepth=4 --direct=1": [("SW", 1)],
    "--name=a --rw=randrw --rwmixread=70 --numjobs=3 --group_reporting": [("MX", 3)],
    "--name=a --rw=randwrite --numjobs=2 --name=b --stonewall --rw=read": [("RW", 2), ("SR", 1)],
    "--name=a --rw=write --verify=crc32c": [("RR", 1), ("SW", 1)],
    "--name=a --rw=read --kb_base=1000 --gtod_reduce=1": [("SR", 1)],
    "--name=a --rw=randread --lat_percentiles=1 --unified_rw_reporting=1": [("RR", 1)],
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_real_fios_text_and_json_of_one_run_agree(read, fio, recipe):
    both = fio(f"--output-format=json,normal --rate_iops=20000 {recipe}")
    start, end = both.index("{\n"), both.index("\n}\n") + 3
    jobs = json.loads(both[start:end])["jobs"]
    exact, printed = read(both)["results"], read(both[:start] + both[end:])["results"]
    for rows in exact, printed:
        assert [(row["test"], row["workers"]) for row in rows] == RECIPES[recipe]
    directions = [job[way] for job in jobs for way in ("read", "write", "mixed") if way in job]
    assert sum(row["ios"] for row in exact) == sum(each["total_ios"] for each in directions)
    assert sum(row["bytes"] for row in exact) == sum(each["io_bytes"] for each in directions)
    if len(jobs) == 1 and exact[0]["test"] != "MX":
        assert {row["iops"] for row in exact} == {each["iops"] for each in directions} - {0}
    for ours, theirs in zip(exact, printed):
        assert ours["id"] == "target" and ours["ios"] == theirs["ios"]
        for key in "iops", "kib_per_s":
            assert theirs[key] == pytest.approx(ours[key], rel=0.01)
        latencies = ours.get("latency_ns", {}), theirs.get("latency_ns", {})
        assert latencies[0].keys() == latencies[1].keys()
        for key in latencies[0].keys() & {"mean", "max"}:
            assert latencies[1][key] == pytest.approx(latencies[0][key], rel=0.01, abs=US)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "normal"])
def test_interim_reports_are_no_repeats_but_two_runs_are(read, fio, form):
    job = f"--output-format={form} --name=a --rate_iops=100 --time_based"
    interim = fio(f"{job} --runtime=3 --status-interval=1")
    assert interim.count("groupid") > 1
    times_ms = re.findall(r'"runtime" : ([1-9]\d*)' if form == "json" else r"/(\d+)msec", interim)
    (row,) = read(interim)["results"]
    assert row["seconds"] == pytest.approx(int(times_ms[-1]) / 1000, abs=0.01)
    assert row["seconds"] > 2.5
    assert len(read(fio(f"{job} --runtime=1") + fio(f"{job} --runtime=1"))["results"]) == 2


@pytest.mark.parametrize("version", [2, 3, 5])
def test_terse_output_is_named_as_fios(read, fio, version):
    terse = fio(f"--minimal --terse-version={version} --name=a")
    assert "fio's terse output" in read(terse, status=2)["errors"][0]["message"]


def test_a_failed_job_is_incomplete(read):
    document = read(TEXT.replace("jobs=1): err= 0", "jobs=1): err= 5"))
    assert [row["complete"] for row in document["results"]] == [True, False]
    assert not document["complete"] and "error 5" in document["errors"][0]["message"]


def block(name="r", pid=41, way="read", error="err= 0", more="", counts="2000,0,0,0 short=0"):
    """One job of fio's text, and the line that ends its report."""
    return (
        f"{name}: (groupid=0, jobs=1): {error}: pid={pid}: Mon Mar  3 10:00:00 2025\n"
        f"  {way}: IOPS=1000, BW=4000KiB/s (4096kB/s)(8000KiB/2000msec)\n"
        "    clat (usec): min=100, max=400, avg=200.00, stdev=10.00\n"
        "    clat percentiles (usec):\n     | 50.00th=[  200], 99.00th=[  300]\n"
        f"{more}  cpu          : usr=1.00%, sys=2.00%, ctx=2000, majf=0, minf=9\n"
        f"     issued rwts: total={counts},0,0,0 dropped=0,0,0,0\n"
    )


HEADING = "r: (g=0): rw=randread, bs=(R) 4096B-4096B, (W) 4096B-4096B, ioengine=psync, iodepth=1\n"
END = "\nRun status group 0 (all jobs):\n"


def fio_json(*jobs, key="jobs"):
    return json.dumps({"fio version": "fio-3.30", key: jobs})


def json_job(p99_us=300, flush_us=0, options=None, **more):
    def latency(us):
        figures = {"min": us * US, "mean": us * US, "max": us * US, "N": 200}
        return figures | {"percentile": {"99.000000": us * US}}

    seconds = 2 if options else 200 * (p99_us + flush_us) / 1e6
    write = {"io_bytes": 800 * KIB, "io_kbytes": 800, "total_ios": 200, "runtime": 1000 * seconds}
    write |= {"bw": 800 / seconds, "iops": 200 / seconds, "clat_ns": latency(p99_us)}
    job = {"jobname": "wal", "job options": {"rw": "write"} | (options or {}), "write": write}
    return job | {"sync": {"lat_ns": latency(flush_us)}} | more


def test_a_slow_flush_never_shows_the_better_latency(tmp_path):
    files = tmp_path / "quick.json", tmp_path / "slow.json"
    files[0].write_text(fio_json(json_job(1000, 500)))
    files[1].write_text(fio_json(json_job(500, 20000)))
    saved = rawio_json("compare", *files)
    rows = saved["results"]
    assert [row["latency_ns"] for row in rows] == [{"mean": 1500 * US}, {"mean": 20500 * US}]
    assert [row["flush_ns"]["p99"] for row in rows] == [500 * US, 20 * MS]
    assert [row["write"]["latency_ns"]["p99"] for row in rows] == [MS, 500 * US]
    (found,) = saved["comparisons"]
    assert not found["p99"] and found["flush_p99"]["ratio"] == pytest.approx(40)
    assert "p99 of flushes" in rawio("compare", *files).stdout
    assert "p99 20.0ms" in rawio("report", files[1]).stdout


@pytest.mark.parametrize("option, every", [("fsync=1", 1), ("fdatasync=1", 1), ("fsync=8", 8)])
@pytest.mark.parametrize("form", ["json", "normal"])
def test_the_real_fios_flushes(read, fio, form, option, every):
    job = f"--output-format={form} --name=a --rw=write --io_size=320k --{option}"
    (row,) = read(fio(f"--size=4m {job}"))["results"]
    assert row["flush_ns"]["p99"] > 0 and row["write"]["latency_ns"]["p99"] > 0
    assert ("p99" in row["latency_ns"]) == (every > 1)
    assert row["job"]["sync_every"] == every


@pytest.mark.parametrize(
    "form, job, every",
    [
        ("json", "--size=512k --fsync=0 --fdatasync=8", 8),
        ("normal", "--size=512k --fsync=8", 8),
        ("normal", "--size=128k --fsync=8", 0),
    ],
)
def test_an_interval_of_flushes_is_shown_only_where_it_is_certain(read, fio, form, job, every):
    (row,) = read(fio(f"--output-format={form} --name=a --rw=write {job}"))["results"]
    assert row["job"].get("sync_every", 0) == every and row["latency_ns"]["p99"] > 0


@pytest.mark.parametrize("pace", [{"rate_iops": "100"}, {"rate": ",400k"}])
def test_a_paced_job_of_fios_is_judged_on_p99(tmp_path, pace):
    for name, p99_us in ("old", 1000), ("new", 3000):
        runs = [fio_json(json_job(p99_us + i, options=pace, usr_cpu=p99_us + i)) for i in range(3)]
        (tmp_path / f"{name}.json").write_text("\n".join(runs))
    saved = rawio_json(
        "compare", "--fail-if-slower", "old.json", "new.json", cwd=tmp_path, status=1
    )
    assert saved["comparisons"][0]["judged_on"] == "p99"
    assert [row["job"]["rate"] for row in saved["results"]] == [100, 100]


@pytest.mark.parametrize("pids", [(41, 42), (41, 41), (41, 42, 42, 41)])
def test_each_client_has_a_row_and_the_total_comes_once(read, pids):
    text = "hostname=box, be=0, 64-bit, os=Linux, fio=fio-3.30, flags=1\n" * 2
    text += f"<box> {HEADING}" * 2 + "".join(block(pid=pid) + END for pid in pids)
    rows = read(text + block("All clients", 0).replace("1000", "2000"))["results"]
    assert [(row["id"], row["iops"], row.get("total", False)) for row in rows] == [
        ("last-year#1", 1000, False),
        ("last-year#2", 1000, False),
        ("total", 2000, True),
    ]
    assert {(row["test"], row["load"]) for row in rows} == {("RR", "r")}
    assert rows[0]["latency_ns"]["p99"] == 300 * US and not warning_codes(rows[0])


def test_the_json_of_two_servers_on_one_host(read):
    jobs = [json_job(1000, hostname="box", port=port) for port in (8765, 8766)]
    rows = read(fio_json(*jobs, json_job(jobname="All clients"), key="client_stats"))["results"]
    assert [(row["id"], row["iops"]) for row in rows] == [
        ("box", 1000),
        ("box:8766", 1000),
        ("total", 2000),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "IOPS=13.0k, BW=13.0MiB/s (14.7MB/s)(140MiB/10000msec)",
        "IOPS=13.0k, BW=14.0MiB/s (14.7MB/s)(13.0MiB/1000msec)",
    ],
)
def test_a_carry_that_fio_dropped(read, line):
    seconds = 10 if "10000" in line else 1
    text = block(counts=f"{13998 * seconds},0,0,0 short=0")
    (row,) = read(text.replace("IOPS=1000, BW=4000KiB/s (4096kB/s)(8000KiB/2000msec)", line))[
        "results"
    ]
    assert (row["kib_per_s"], row["iops"]) == pytest.approx((14 * KIB, 13998))


FAILURES = {
    "in its line": HEADING
    + block(error="err= 5 (file:io_u.c:1, func=io_u error, error=Input/output error)"),
    "passed over": HEADING
    + block()
    + "     errors    : total=3, first_error=5/<Input/output error>\n",
    "in no report": "fio: pid=7, err=5/file:filesetup.c:1, func=open, error=Input/output error\n"
    + block(),
    "passed over in JSON": fio_json(json_job(error=0, total_err=3, first_error=5)),
}


@pytest.mark.parametrize("where", FAILURES)
def test_no_error_is_left_out(read, where):
    document = read(FAILURES[where])
    (problem,) = document["errors"]
    words = "error 5" if "JSON" in where else "error 5: Input/output error"
    assert not document["complete"] and problem["message"].endswith(words)


def test_a_job_that_failed_at_once_says_why(read):
    text = HEADING + "r: (groupid=0, jobs=1): err=22 (file:a.c:1, func=f, error=Invalid): pid=1:\n"
    for failed in text, fio_json({"jobname": "r", "error": 22}):
        assert "job r ended with error 22" in read(failed, status=2)["errors"][0]["message"]


def test_last_years_fio_run_stands_beside_todays(tmp_path):
    old, new = FIO / "text-3.txt", tmp_path / "today.json"
    rawio("-SR", "-n", 50, "-p", 1, "-o", new, blank_file(tmp_path / "disk", 8 * MIB))
    before = digest(old)
    document = rawio_json("compare", old, new)
    (found,) = document["comparisons"]
    assert (found["test"], found["baseline"], found["id"]) == ("SR", "text-3", "today")
    speed = json.loads(new.read_text())["results"][0]["kib_per_s"]
    assert found["ratio"] == pytest.approx(speed / (209.7e6 / KIB)) and "low" not in found
    assert "record 1m against 128k" in str(document["notes"]).replace(" MiB", "m").replace(
        " KiB", "k"
    )
    assert digest(old) == before


@pytest.mark.parametrize("form", ["json", "json+", "normal"])
def test_what_rawio_fio_prints_reads_back(read, tmp_path, form):
    job = "--name=a --size=1m --rw=randrw --numjobs=2 --group_reporting".split()
    printed = rawio("fio", f"--output-format={form}", f"--directory={tmp_path}", *job).stdout
    (row,) = read(printed)["results"]
    assert (row["test"], row["load"], row["workers"], row["ios"]) == ("MX", "a", 2, 512)
    assert row["read"]["latency_ns"]["p99"] > 0


@pytest.mark.parametrize("interim", [[], ["--status-interval=100ms"]])
def test_every_clone_in_the_text_of_rawio_fio_counts_once(read, interim):
    line = ["--name=j", "--filename=/dev/zero", "--size=160k", "--numjobs=3", "--rate_iops=100"]
    (row,) = read(rawio("fio", *line, *interim).stdout)["results"]
    assert (row["workers"], row["ios"]) == (3, 120)
