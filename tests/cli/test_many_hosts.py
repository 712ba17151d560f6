"""rawio report --sum on results with known figures, and rawio-cluster under Open MPI."""

import json
import os
import subprocess

import pytest
from support import MIB, RAWIO, ROOT, blank_file, digest, finish, need, rawio, rawio_json, start
from support import warning_codes

START_US = 1_700_000_000_000_000


def rank_result(index, count, kib_each_second, late=0.0, flush=0.0, latency=1000, test="RR"):
    seconds, kib = len(kib_each_second), sum(kib_each_second)
    return {
        "test": test,
        "id": "lun",
        "complete": True,
        "workers": 2,
        "ios": kib // 4,
        "bytes": kib * 1024,
        "seconds": seconds + flush,
        "kib_per_s": kib / (seconds + flush),
        "latency_ns": {
            **dict.fromkeys(["min", "mean", "p50", "p99", "max"], latency),
            "buckets": [[latency, kib // 4]],
        },
        "series": {
            "interval_ns": 10**9,
            "span_ns": seconds * 10**9,
            "points": [[each // 4, each * 1024] for each in kib_each_second],
        },
        "started_unix_us": START_US + int(late * 1e6),
        "host": {"name": f"node{index}"},
        "rank": {"index": index, "count": count},
    }


@pytest.fixture
def files(tmp_path):
    def save(*ranks):
        for number, results in enumerate(ranks):
            rows = results if isinstance(results, list) else [results]
            document = {"schema": 1, "command": "run", "complete": True, "results": rows}
            (tmp_path / f"{number}.json").write_text(json.dumps(document))
            yield tmp_path / f"{number}.json"

    return save


def summed(paths, status=0):
    return rawio_json("report", "--sum", *paths, status=status)


def test_only_the_overlap_is_added(files):
    # Each has the storage to itself for a while, so adding the two means would give 1200.
    alone_first = rank_result(0, 2, [800, 800, 400, 400])
    alone_last = rank_result(1, 2, [400, 400, 800, 800], late=2)
    total, first, second = summed(files(alone_last, alone_first))["results"]
    assert (total["id"], total["seconds"], total["workers"]) == ("sum", 2, 4)
    assert (total["kib_per_s"], total["iops"]) == pytest.approx((800, 200))
    assert (first["id"], first["kib_per_s"], first["rank"]["overlap_kib_per_s"]) == (
        "0:lun",
        600,
        400,
    )
    assert [warning_codes(row) for row in (total, first, second)] == [set(), set(), {"late-rank"}]


def test_the_final_flush_is_paid_for(files):
    ranks = [rank_result(index, 2, [400, 400], flush=2, test="SW") for index in range(2)]
    assert summed(files(*ranks))["results"][0]["kib_per_s"] == pytest.approx(400)


def test_histograms_are_merged_and_a_slow_rank_is_shown(files):
    ranks = [rank_result(index, 4, [4000] * 3) for index in range(3)]
    paths = list(files(*ranks, rank_result(3, 4, [400] * 3, latency=10**6)))
    total, *rows = summed(paths)["results"]
    assert total["latency_ns"]["p90"] == pytest.approx(1000, rel=0.01)
    assert total["latency_ns"]["p99"] == pytest.approx(10**6, rel=0.01)
    assert sum(count for _, count in total["latency_ns"]["buckets"]) == 9300
    assert [warning_codes(row) for row in rows] == [set(), set(), set(), {"slow-rank"}]
    text = rawio("report", "--sum", *paths).stdout
    (line,) = (line for line in text.splitlines() if "node3" in line and "slow" in line)
    assert line.split()[:6] == ["RR", "3", "node3", "400.0", "K/sec", "3.2"]
    assert "node3" in rawio("report", "--sum", *paths, "--format", "html").stdout


def test_a_missing_rank_leaves_the_sum_incomplete(files):
    document = summed(files(rank_result(1, 6, [400]), rank_result(2, 6, [400])), status=4)
    total = document["results"][0]
    assert not document["complete"] and not total["complete"]
    assert "rank 0, 3-5" in total["warnings"][0]["message"]


def test_ranks_that_never_overlap_have_no_sum(files):
    paths = files(rank_result(0, 2, [400]), rank_result(1, 2, [400], late=5))
    total = summed(paths, status=4)["results"][0]
    assert "kib_per_s" not in total and warning_codes(total) == {"no-overlap"}


def test_a_short_overlap_and_another_job_are_flagged(files):
    other = {**rank_result(1, 2, [400] * 5), "workers": 9}
    total, _, second = summed(files(rank_result(0, 2, [400]), other))["results"]
    assert (warning_codes(total), warning_codes(second)) == ({"short-overlap"}, {"jobs-differ"})


def test_the_overlap_of_repeats_is_called_unsure(files):
    ranks = [{**rank_result(index, 2, [400]), "samples": [{}, {}]} for index in range(2)]
    assert warning_codes(summed(files(*ranks))["results"][0]) == {"unsure-overlap"}


def test_each_test_and_each_turn_has_its_own_sum(files):
    def run(index):
        turns = ("SW", 40, 0), ("RR", 80, 2), ("SW", 120, 4)
        return [rank_result(index, 2, [kib], late, test=test) for test, kib, late in turns]

    sums = [row for row in summed(files(run(0), run(1)))["results"] if row["id"] == "sum"]
    assert [(row["test"], row["kib_per_s"]) for row in sums] == [
        ("SW", 80),
        ("RR", 160),
        ("SW", 240),
    ]


def test_hosts_without_a_launcher_are_ranked_by_file(files):
    paths = list(files(rank_result(0, 0, [400]), rank_result(0, 0, [400], late=0.001)))
    assert [row["id"] for row in summed(paths)["results"]] == ["sum", "0:lun", "1:lun"]
    (error,) = summed([*paths, paths[0]], status=2)["errors"]
    assert "hold the same run" in error["message"]


@pytest.mark.parametrize("code", ["cached", "unwritten"])
def test_a_sum_is_no_truer_than_its_ranks(files, code):
    doubted = {**rank_result(1, 2, [400]), "warnings": [{"code": code, "message": "So it was."}]}
    rows = summed(files(rank_result(0, 2, [400]), doubted))["results"]
    assert [code in warning_codes(row) for row in rows] == [True, False, True]


@pytest.mark.parametrize(
    "other, cause",
    [
        (rank_result(0, 2, [400]), "given twice"),
        (rank_result(1, 3, [400]), "one run"),
        ({**rank_result(1, 2, [400]), "started_unix_us": 0}, "when it ran"),
        ({**rank_result(1, 2, [400]), "rank": {"count": 2, "summed": 2}}, "sum a sum"),
    ],
)
def test_files_that_are_not_one_run_are_refused(files, other, cause):
    document = summed(files(rank_result(0, 2, [400]), other), status=2)
    assert cause in document["errors"][0]["message"] and not document.get("results")


def test_ranks_meet_before_each_test(tmp_path):
    def rank(index, seconds):
        arguments = "-RR", "-SR", "-p", 1, "--rate", 100, "-s", "1m", "/dev/zero", "-t", seconds
        return start(*arguments, "--slice", f"{index}/2", "--meet", tmp_path, "--format", "json")

    quick, slow = (json.loads(finish(each).stdout) for each in (rank(0, 0.02), rank(1, 0.5)))
    assert quick["results"][1]["started_unix_us"] > slow["results"][0]["started_unix_us"] + 450_000
    assert "new directory" in " ".join(finish(rank(0, 0.02), status=2).stderr.split())


def test_nobody_waits_for_a_rank_that_failed(tmp_path):
    common = "-n", 10, "-s", "1m", "--meet", tmp_path
    waiting = start(*common, "--slice", "0/2", "/dev/zero")
    rawio(*common, "--slice", "1/2", tmp_path / "missing", status=3)
    finish(waiting)


@pytest.fixture
def cluster(tmp_path):
    need("mpirun")
    here = tmp_path / "it's 100%r shared"
    here.mkdir()
    # An mpirun that ends removes the directory in which another is about to make its own.
    own_session = {"OMPI_MCA_orte_tmpdir_base": str(tmp_path)}

    def run(*arguments, status=0):
        done = subprocess.run(
            [ROOT / "scripts" / "rawio-cluster", "-N", "4", *map(str, arguments)],
            env={**os.environ, "RAWIO": RAWIO, "SLURM_JOB_ID": "", **own_session},
            cwd=here,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode in (status if isinstance(status, tuple) else [status]), (
            done.stderr + done.stdout
        )
        assert not list(here.iterdir())
        return done

    return run


def check_sums(document, tests):
    rows = document["results"]
    assert [row["test"] for row in rows] == [test for test in tests for _ in range(5)]
    for at in range(0, len(rows), 5):
        total, *ranks = rows[at:][:5]
        assert [row["rank"]["index"] for row in ranks] == [0, 1, 2, 3]
        assert total["iops"] == pytest.approx(sum(row["rank"]["overlap_iops"] for row in ranks))


LOAD = "-p", 1, "-t", 1, "--rate", 200, "-c", "4k", "--format", "json"


def test_four_ranks_each_with_its_own_device(cluster, loop, tmp_path):
    disks = [loop(8 * MIB) for _ in range(4)]
    for index, disk in enumerate(disks):
        (tmp_path / f"lun{index}").symlink_to(disk.path)
    page = tmp_path / "the sum.html"
    done = cluster("-D", tmp_path / "kept", "-SW", "-RR", *LOAD, "-o", page, tmp_path / "lun%r")
    check_sums(json.loads(done.stdout), ["SW", "RR"])
    assert all(disk.image.read_bytes()[:512] != bytes(512) for disk in disks)
    assert sorted(os.listdir(tmp_path / "kept")) == [f"rank-{index}.json" for index in range(4)]
    assert page.exists()


def test_four_ranks_run_a_fio_job_file(cluster, tmp_path):
    shared = "[global]\nsize=1m\ntime_based\nruntime=1\nrate_iops=200\n"
    (tmp_path / "job.fio").write_text(f"{shared}[reader]\nrw=randread\n[log]\nrw=write\n")
    done = cluster("--jobs", tmp_path / "job.fio", "--format", "json", "/dev/zero")
    check_sums(json.loads(done.stdout), ["RR", "SW"])


def test_four_ranks_on_slices_of_one_file(cluster, tmp_path):
    shared = blank_file(tmp_path / "shared.img", 16 * MIB)
    document = json.loads(cluster("-SW", *LOAD, "--cached", "--slice", "rank", shared).stdout)
    check_sums(document, ["SW"])
    ranks, data = document["results"][1:], shared.read_bytes()
    for index, row in enumerate(ranks):
        assert (row["job"]["offset"], row["job"]["size"]) == (index * 4 * MIB, 4 * MIB)
        part = data[row["job"]["offset"] :][: 4 * MIB]  # noqa: E203
        assert any(part[:512]) and not any(part[row["bytes"] :])  # noqa: E203


def test_one_refusal_stops_every_rank_before_it_writes(cluster, tmp_path):
    images = [blank_file(tmp_path / f"disk{index}", MIB) for index in range(4)]
    images[2].write_bytes(b"somebody's data " * (MIB // 16))
    before = list(map(digest, images))
    done = cluster("-SW", *LOAD, "--cached", tmp_path / "disk%r", status=3)
    assert "disk2" in done.stderr and "nothing was written" in done.stderr
    assert list(map(digest, images)) == before


def test_a_dry_run_shows_the_plan_of_every_rank(cluster, tmp_path):
    images = [blank_file(tmp_path / f"disk{index}", MIB) for index in range(4)]
    done = cluster("-SW", "--cached", "--dry-run", tmp_path / "disk%r")
    assert all(image.name in done.stdout and not any(image.read_bytes()) for image in images)


@pytest.mark.slow
def test_a_missed_promise_exits_1_with_every_rank_summed(cluster):
    done = cluster("-RR", *LOAD, "--min-iops", 10**6, "-s", "1m", "/dev/zero", status=1)
    check_sums(json.loads(done.stdout), ["RR"])


@pytest.mark.slow
def test_file_system_tests_on_four_ranks(cluster, tmp_path):
    directory = tmp_path / "mounted"
    directory.mkdir()
    load = "-s", "4m", "--files", 200, "-n", 200, "-t", "200ms"
    # On a busy machine, ranks may miss each other in so short a test: that is status 4.
    done = cluster("fs", *load, "--format", "json", directory, status=(0, 4))
    rows = json.loads(done.stdout)["results"]
    assert [row["rank"].get("summed") for row in rows] == [4, None, None, None, None] * 12
    assert all(("iops" in row) != ("no-overlap" in warning_codes(row)) for row in rows)
    assert done.returncode == (0 if all("iops" in row for row in rows) else 4)
    assert all(row["complete"] for row in rows if row["id"] != "sum")
    assert any("iops" in row for row in rows[::5]) and not list(directory.iterdir())
    # Nobody begins to read while another is still rewriting.
    rewritten = max(row["started_unix_us"] + row["seconds"] * 1e6 for row in rows[11:15])
    assert min(row["started_unix_us"] for row in rows[16:20]) > rewritten - 1000
