"""--verify over more files than can be open, and the file that it names for each fault."""

import json

import pytest
from fio_support import one_job, ours
from support import KIB, MIB, one_result, rawio, tool

FILES = ("--name=j", "--nrfiles=100", "--filesize=8k", "--verify=crc32c")


def limited(descriptors):
    return ["prlimit", f"--nofile={descriptors}:{descriptors}"]


def faults_in(saved):
    (row,) = json.loads(saved.read_text())["results"]
    return [(fault["file"], fault["kind"], fault["offset"]) for fault in row["faults"]]


@pytest.fixture
def on_disk(simdisk, mount):
    disk = simdisk(16 * MIB)
    tool("mkfs.ext4", "-q", "-b", 4096, "-O", "^has_journal", "-E", "nodiscard", disk.path)
    return disk, mount(disk.path)


@pytest.mark.parametrize("test", ["-RR", "-RW", "--mix=50"])
def test_every_scratch_file_is_checked_and_read_back(test, tmp_path):
    line = [test, "--verify", "--file-count", 100, "-s", "1600k", "-c", "4k", "-p", 2, "-q", 4]
    row = one_result(*line, "--passes", 1, tmp_path, prefix=limited(64))
    verify = row["verify"]
    assert row["faults"] == [] and verify["complete"]
    assert verify["read_back"]["bytes"] == 1600 * KIB and verify["unchecked_bytes"] == 0
    assert verify["checked_bytes"] == row.get("read", {}).get("bytes", 0)


@pytest.mark.slow
def test_ten_thousand_files_need_no_more_than_the_usual_descriptors(memory_path):
    line = ["-SW", "--verify", "--cached", "--file-count", 10000, "-s", "40000k", "-c", "4k"]
    row = one_result(*line, "-p", 1, "--passes", 1, memory_path, prefix=limited(1024))
    assert row["verify"]["complete"] and row["verify"]["read_back"]["bytes"] == 40000 * KIB
    line = ["--nrfiles=10000", "--filesize=4k", "--rw=write", "--verify=md5"]
    assert one_job(*line, cwd=memory_path, prefix=limited(1024))["read"]["total_ios"] == 10000


def test_each_fault_names_its_file_in_every_format(tmp_path):
    ours(*FILES, "--rw=write", "--do_verify=0", cwd=tmp_path, prefix=limited(64))
    damaged = [("j.0.0", 7680), ("j.0.1", 0), ("j.0.99", 4096)]
    for name, at in damaged:
        with open(tmp_path / name, "r+b") as file:
            file.seek(at + 100)
            file.write(b"spoilt")
    done = ours(*FILES, "--rawio-output=own.json", cwd=tmp_path, prefix=limited(64), status=1)
    assert "of j.0.0 and 2 more files" in done.stderr
    sector = json.loads((tmp_path / "own.json").read_text())["results"][0]["faults"][0]["length"]
    wanted = [(name, "corrupt", at - at % sector) for name, at in damaged]
    assert faults_in(tmp_path / "own.json") == wanted
    for form in "txt", "html", "csv":
        rawio("report", "own.json", "-o", f"again.{form}", cwd=tmp_path)
        assert "j.0.99" in (tmp_path / f"again.{form}").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "planted, kind, words",
    [
        ("lose_writes", "stale", "--rw=write --direct=1"),
        ("unwritable", "write-error", "--rw=write --direct=1"),
        ("unreadable", "read-error", "--rw=read --direct=1"),
        ("flip", "corrupt", "--rw=write --rawio-overwrite"),
    ],
)
def test_a_bad_sector_is_traced_to_its_file(on_disk, tmp_path, planted, kind, words):
    disk, place = on_disk
    ours(*FILES, "--rw=write", "--direct=1", cwd=place)
    at = disk.peek(0, 16 * MIB).index((place / "j.0.70").read_bytes()[4096:])
    getattr(disk, planted)(at)
    saved = tmp_path / "own.json"
    ours(*FILES, *words.split(), f"--rawio-output={saved}", cwd=place, prefix=limited(64), status=1)
    assert faults_in(saved) == [("j.0.70", kind, 4096)]


@pytest.mark.parametrize("planted, kind", [("flip", "corrupt"), ("unreadable", "read-error")])
def test_the_read_back_names_the_scratch_files(on_disk, planted, kind):
    disk, place = on_disk
    getattr(disk, planted)(8 * MIB, 64 * KIB)
    line = ["-SW", "--verify", "--file-count", 48, "-s", "12m", "--passes", 1, place]
    row = one_result(*line, status=1)
    assert sum(fault["length"] for fault in row["faults"]) == 64 * KIB
    for fault in row["faults"]:
        assert fault["kind"] == kind and fault["file"].startswith(str(place))
        assert fault["offset"] + fault["length"] <= 256 * KIB


@pytest.mark.slow
def test_jobs_with_a_file_each_outnumber_the_descriptors(memory_path):
    jobs = [word for i in range(150) for word in (f"--name=j{i}", "--stonewall")]
    line = ("--size=4k", "--rw=write", "--verify=md5", "--rawio-output=own.json", *jobs)
    ours(*line, cwd=memory_path, prefix=limited(128))
    rows = json.loads((memory_path / "own.json").read_text())["results"]
    assert [row["verify"]["read_back"]["bytes"] for row in rows] == [4 * KIB] * 150
