"""Jobs with several files: the same work as under fio, and the guard for each file."""

import collections
import json
import os
import signal

import pytest
from file_users import stopped_in
from fio_support import one_job, ours, report
from fs_support import calls_in, tracer
from support import KIB, RAWIO, digest, finish, need, rawio, start, tool, wait_until

WORDS = b"a user's words. " * 512


def limited(descriptors):
    return ["prlimit", f"--nofile={descriptors}:{descriptors}"]


def work_of(program, line, place, prefix=()):
    """Lays the files out, and then gives their sizes, and each I/O's file, direction and offset."""
    place.mkdir()
    words = ["fio"] if program == RAWIO else ["--thread"]
    line = [*words, "--name=j", *line.split()]
    for name, size in ("x", 8), ("y", 20), ("z", 12), ("w", 4):
        (place / name).write_bytes(bytes(size * KIB))
    rawio(*line, "--create_only=1", program=program, cwd=place)
    log = place.parent / "log"
    traced = [*tracer(log, "pread64,pwrite64", "--seccomp-bpf", "-s", "0"), *prefix]
    consent = ["--rawio-overwrite"] if program == RAWIO else []
    rawio(*line, *consent, program=program, prefix=traced, cwd=place)
    ios = [
        (text.partition(f"<{place}/")[2].partition(">")[0], call.name, int(text.split(", ")[-1]))
        for call in calls_in(log)
        if f"<{place}/" in (text := call.text)
    ]
    return {path.name: path.stat().st_size for path in place.iterdir()}, ios


def both(line, tmp_path):
    need("fio")
    return work_of("fio", line, tmp_path / "theirs"), work_of(RAWIO, line, tmp_path / "ours")


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "--nrfiles=3 --size=44k",
        "--nrfiles=3 --size=50000 --rw=write --offset=8k",
        "--nrfiles=3 --filesize=8k --size=16k",
        "--nrfiles=3 --filesize=16k --offset=4k --filename_format=f$filenum",
        "--nrfiles=5 --size=60k --openfiles=2",
        "--nrfiles=3 --size=36k --file_service_type=roundrobin:2 --direct=1",
        "--nrfiles=2 --size=16k --io_size=40k",
        "--nrfiles=2 --size=16k --loops=2 --rw=write --create_on_open=1",
        "--nrfiles=2 --size=16k --filename_format=one",
        "--filename=a:b --size=16k --nrfiles=3",
        "--filename=x:y:z:w",
        "--filename=:x::y::",
        "--filename=y:x:z:w --openfiles=3 --rw=write",
        "--filename=x:y:z:w --file_service_type=sequential",
    ],
)
def test_the_files_their_sizes_and_the_order_of_service_are_fios(line, tmp_path):
    their, our = both(line, tmp_path)
    assert our == their and len(our[1]) > 3


@pytest.mark.slow
@pytest.mark.parametrize("service", ["roundrobin", "random"])
def test_a_random_pass_takes_each_block_of_each_file_once_as_in_fio(service, tmp_path):
    line = f"--nrfiles=4 --size=256k --rw=randread --file_service_type={service}"
    (their_sizes, their), (our_sizes, our) = both(line, tmp_path)
    assert our_sizes == their_sizes and sorted(our) == sorted(their)
    same_turns = [io[0] for io in our] == [io[0] for io in their]
    assert same_turns == (service == "roundrobin")
    orders = {tuple(io[2] for io in our if io[0] == name) for name, _, _ in our}
    assert len(orders) > 1 and all(list(order) != sorted(order) for order in orders)


@pytest.mark.slow
@pytest.mark.parametrize("service", ["zipf:0.8:0.25", "pareto:0.3:0.5", "gauss:40:0.4"])
def test_a_skewed_service_favours_the_files_that_fios_does(service, tmp_path):
    line = f"--nrfiles=8 --size=128k --io_size=8000k --file_service_type={service}"
    (_, their), (_, our) = both(line, tmp_path)
    turns = [collections.Counter(io[0] for io in ios) for ios in (their, our)]
    assert len(our) == len(their) == 2000
    assert max((turns[0] - turns[1] | turns[1] - turns[0]).values()) < 120
    for name, count in turns[1].items():
        assert [at for file, _, at in our if file == name] == [i % 4 * 4096 for i in range(count)]


def test_a_skewed_job_is_verified_where_it_wrote(tmp_path):
    line = "--nrfiles=8 --size=512k --rw=randwrite --verify=md5 --file_service_type=zipf".split()
    assert one_job(*line, cwd=tmp_path)["write"]["total_ios"] == 128
    assert one_job(*line, "--verify_only", cwd=tmp_path)["read"]["total_ios"] == 128


@pytest.mark.parametrize(
    "option, message",
    [
        ("filename=::", "it names nothing"),
        ("file_service_type=pareto:1", "between 0 and 1"),
        ("file_service_type=zipf:1.2:2", "the center must"),
        ("file_service_type=normal:100", "below 100"),
    ],
)
def test_a_bad_list_or_skew_is_named(option, message, tmp_path):
    assert message in ours("--name=j", "--size=8k", f"--{option}", cwd=tmp_path, status=2).stderr


CREATE = ["--nrfiles=3", "--size=48k", "--rw=write", "--create_on_open=1"]


@pytest.mark.parametrize("program", [RAWIO, pytest.param("fio", marks=pytest.mark.slow)])
def test_under_create_on_open_the_worker_makes_each_file_at_its_turn(program, tmp_path):
    need(program)
    line = ["--name=j", *CREATE, "--io_size=20k", "--file_service_type=sequential", "--end_fsync=1"]
    log, words = tmp_path / "log", ["fio"] if program == RAWIO else ["--thread"]
    rawio(*words, *line, program=program, prefix=tracer(log, "openat,pwrite64"), cwd=tmp_path)
    calls = [call for call in calls_in(log) if "j.0." in call.text][:7]
    assert [call.name for call in calls] == ["openat", *["pwrite64"] * 4, "openat", "pwrite64"]
    assert len({call.pid for call in calls}) == 1
    assert [(tmp_path / f"j.0.{i}").stat().st_size for i in (0, 1)] == [16 * KIB, 4 * KIB]
    if program == RAWIO:
        assert "O_EXCL" in calls[0].text and not (tmp_path / "j.0.2").exists()


def test_jobs_share_the_files_that_one_of_them_made(tmp_path):
    line = "--filename_format=d/$filenum --nrfiles=100 --size=800k --create_on_open=1 --direct=1"
    line += " --group_reporting --name=w --rw=write --numjobs=2 --name=r --stonewall --unlink=1"
    said = report(*line.split(), cwd=tmp_path, prefix=limited(64))
    written, read = said["jobs"]
    assert (written["write"]["total_ios"], read["read"]["total_ios"]) == (400, 200)
    assert "depth-not-reached" not in str(said)
    assert "in no figure" not in str(said) and os.listdir(tmp_path / "d") == []


def test_a_file_that_appears_before_its_turn_is_neither_written_nor_removed(tmp_path):
    log = tmp_path / "log"
    stop = ["-P", tmp_path / "j.0.0", "-e", "inject=pwrite64:signal=STOP:when=1"]
    traced = tracer(log, "pwrite64", *stop)
    run = start("fio", "--name=j", *CREATE, "--unlink=1", prefix=traced, cwd=tmp_path)
    wait_until(lambda: stopped_in(log))
    (tmp_path / "j.0.2").write_bytes(WORDS)
    os.kill(stopped_in(log), signal.SIGCONT)
    assert "cannot make j.0.2: File exists" in finish(run, status=4).stderr
    assert (tmp_path / "j.0.2").read_bytes() == WORDS and not (tmp_path / "j.0.0").exists()


@pytest.mark.parametrize("more", ["--verify=md5", "--rw=randrw", "--nrfiles=1"])
def test_files_that_must_be_made_beforehand_get_a_note(more, tmp_path):
    assert (
        "making its files is in no figure" in ours("--name=j", *CREATE, more, cwd=tmp_path).stderr
    )


def test_a_plain_run_says_that_it_makes_its_scratch_files_beforehand(tmp_path):
    (tmp_path / "j.fio").write_text("[j]\n" + "\n".join(option[2:] for option in CREATE))
    ended = rawio("--jobs", "j.fio", cwd=tmp_path)
    assert "making its files is in no figure" in ended.stdout + ended.stderr


def test_offsets_that_are_drawn_reach_all_of_each_file_and_no_further(tmp_path):
    line = "--filename=x:y:z:w --rw=randrw --norandommap --io_size=1600k"
    sizes, ios = work_of(RAWIO, line, tmp_path / "ours")
    assert set(collections.Counter(io[0] for io in ios).values()) == {100}
    blocks = {(name, at) for name, size in sizes.items() for at in range(0, size, 4 * KIB)}
    assert {(name, at) for name, _, at in ios} == blocks


def test_sizes_from_a_range_differ_and_are_the_same_in_the_next_run(tmp_path):
    line = ["--nrfiles=20", "--filesize=8k-64k"]
    read = one_job(*line, cwd=tmp_path)["read"]["io_bytes"]
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert len(sizes) == 20 and len(set(sizes.values())) > 5 and sum(sizes.values()) == read
    assert set(sizes.values()) <= set(range(8 * KIB, 65 * KIB, 4 * KIB))
    assert one_job(*line, "--readonly", cwd=tmp_path)["read"]["io_bytes"] == read


@pytest.mark.parametrize("more", ["--rw=write", "--size=1m", "--unlink=1", "--rw=trim"])
def test_any_one_file_with_data_stops_the_job_before_the_first_write(more, tmp_path):
    for name, data in ("a", bytes(len(WORDS))), ("b", bytes(len(WORDS))), ("c", WORDS):
        (tmp_path / name).write_bytes(data)
    before = {path: digest(path) for path in tmp_path.iterdir()}
    line = ["--name=j", "--filename=a:b:c", more]
    assert "write to c: it holds data" in ours(*line, cwd=tmp_path, status=3).stderr
    assert {path: digest(path) for path in tmp_path.iterdir()} == before
    ours(*line, cwd=tmp_path, env={"RAWIO_OVERWRITE": str(tmp_path / "c")})


def test_no_output_replaces_a_later_file_and_a_dry_run_makes_none(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(WORDS)
    said = ours("--name=j", "--filename=a:b", "--output=b", cwd=tmp_path, status=2).stderr
    assert "both name b" in said and (tmp_path / "b").read_bytes() == WORDS
    line = ["--name=j", "--filename=a:c:d", "--size=24k"]
    assert "would first make" in ours(*line, "--rawio-dry-run", cwd=tmp_path).stdout
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]
    assert "j: Laying out IO files (2 files / total 0MiB)\n" in ours(*line, cwd=tmp_path).stdout


def test_the_null_engine_makes_none_of_its_files(tmp_path):
    job = one_job("--ioengine=null", "--nrfiles=4", "--size=64k", cwd=tmp_path)
    assert job["read"]["total_ios"] == 16 and os.listdir(tmp_path) == []


def test_a_later_file_that_is_in_use_is_refused(tmp_path):
    ours("--name=j", "--nrfiles=3", "--size=24k", cwd=tmp_path)
    with open(tmp_path / "j.0.2", "ab") as held:
        other = start("60", program="sleep", stdout=held)
    try:
        said = ours("--name=j", "--nrfiles=3", "--rw=write", cwd=tmp_path, status=3).stderr
    finally:
        other.kill()
        finish(other, status=-9)
    assert "j.0.2: it is in use" in said


def test_a_file_that_takes_a_judged_ones_name_is_not_written(tmp_path):
    line = "--name=j --nrfiles=3 --size=12k --rw=write --openfiles=1 --rate_iops=100"
    run = start("fio", *line.split(), "--time_based", "--runtime=60", cwd=tmp_path)
    last = tmp_path / "j.0.2"
    wait_until(lambda: last.exists() and any(last.read_bytes()))
    (tmp_path / "thesis").write_bytes(WORDS)
    os.rename(tmp_path / "thesis", last)
    assert "j.0.2 was replaced" in finish(run, status=4).stderr
    assert last.read_bytes() == WORDS


def test_several_disks_are_each_guarded_and_written(loop):
    disks = [loop(), loop()]
    line = [f"--filename={disks[0].path}:{disks[1].path}", "--rw=write", "--size=64k"]
    blank = digest(disks[0].path)
    assert one_job(*line, "--direct=1")["write"]["total_ios"] == 16
    assert blank not in map(digest, (disk.path for disk in disks))
    tool("mkfs.ext4", "-q", disks[1].path)
    assert "ext4" in ours("--name=j", *line, status=3).stderr


@pytest.mark.parametrize("engine", ["psync", "libaio", "io_uring"])
def test_files_outnumber_descriptors_and_each_gets_its_own_data(engine, tmp_path):
    line = ["--nrfiles=100", "--size=800k", "--rw=randwrite", "--iodepth=8", "--direct=1"]
    job = one_job(*line, f"--ioengine={engine}", cwd=tmp_path, prefix=limited(64))
    blocks = [path.read_bytes()[at:][:4096] for path in tmp_path.iterdir() for at in (0, 4096)]
    assert job["write"]["total_ios"] == len(set(filter(any, blocks))) == 200


@pytest.mark.slow
def test_ten_thousand_files_need_no_more_than_the_usual_descriptors(tmp_path):
    line = ["--nrfiles=10000", "--filesize=4k", "--rw=write"]
    assert one_job(*line, cwd=tmp_path, prefix=limited(1024))["write"]["total_ios"] == 10000
    assert sum(any(path.read_bytes()) for path in tmp_path.iterdir()) == 10000


def test_verify_names_the_file_that_has_the_fault(tmp_path):
    line = ["--name=j", "--nrfiles=3", "--size=96k", "--verify=crc32c", "--rawio-output=own.json"]
    ours(*line, "--rw=randwrite", "--numjobs=2", cwd=tmp_path)
    rows = json.loads((tmp_path / "own.json").read_text())["results"]
    assert [row["verify"]["read_back"]["bytes"] for row in rows] == [96 * KIB] * 2
    ours(*line, "--rw=randread", cwd=tmp_path)
    with open(tmp_path / "j.0.1", "r+b") as file:
        file.seek(8 * KIB + 100)
        file.write(b"spoilt")
    assert "offset 8192 of j.0.1" in ours(*line, "--rw=randread", cwd=tmp_path, status=1).stderr
    os.truncate(tmp_path / "j.0.2", 4 * KIB)
    assert "j.0.2 lacks" in ours(*line, "--rw=read", cwd=tmp_path, status=1).stderr


def test_jobs_that_share_files_verify_each_others_writes(tmp_path):
    line = "--filename=a:b:c --size=48k --rw=randrw --verify=md5 --loops=20 --numjobs=3"
    job = one_job(*line.split(), "--group_reporting", cwd=tmp_path)
    assert job["error"] == 0 and job["read"]["total_ios"] == 720 > job["write"]["total_ios"] > 0
