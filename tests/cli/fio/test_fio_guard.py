"""`rawio fio` makes files as fio does, and destroys nothing that the user did not give up."""

import json
import os
import signal

import pytest
from fio_support import one_job, ours
from support import MIB, digest, finish, need, need_root, start, tool, wait_until


@pytest.fixture
def users_file(tmp_path):
    path = tmp_path / "thesis"
    path.write_bytes(b"a user's words. " * 4096)
    return path


@pytest.mark.parametrize(
    "more",
    [
        "--rw=write",
        "--rw=write --overwrite=1 --allow_mounted_write=1",
        "--rw=read --size=1m",
        "--rw=write --offset=1m --size=1m",
        "--rw=read --unlink=1",
        "--size=1m --create_only=1",
        "--rw=write --rawio-dry-run",
    ],
)
def test_a_users_file_is_refused_and_nothing_is_left_made(more, users_file, tmp_path):
    before = digest(users_file)
    line = ["--name=first", "--size=1m", "--name=j", "--stonewall", "--filename=thesis"]
    said = ours(*line, *more.split(), cwd=tmp_path, status=3).stderr
    assert "it holds data" in said and "add --rawio-overwrite," in said
    assert digest(users_file) == before and os.listdir(tmp_path) == ["thesis"]
    ours(*line, *more.split(), "--rawio-overwrite", cwd=tmp_path)


def test_a_few_bytes_are_data_too_but_an_empty_file_is_not(tmp_path):
    (tmp_path / "j.0.0").write_text("x")
    ours("--name=j", "--size=64k", cwd=tmp_path, status=3)
    assert (tmp_path / "j.0.0").read_text() == "x"
    (tmp_path / "j.0.0").write_text("")
    assert one_job("--size=64k", cwd=tmp_path)["read"]["total_ios"] == 16


def test_reading_needs_no_consent_and_consent_is_never_abbreviated(users_file):
    line = [f"--filename={users_file}"]
    assert one_job(*line, "--readonly")["read"]["total_ios"] == 16
    assert "unknown option" in ours("--name=j", *line, "--rawio-over", status=2).stderr


def test_a_device_with_a_file_system_is_refused(loop):
    disk = loop()
    tool("mkfs.ext4", "-q", disk.path)
    before = digest(disk.path)
    said = ours("--name=j", f"--filename={disk.path}", "--rw=randwrite", status=3).stderr
    assert "ext4" in said and "--rawio-overwrite" in said and digest(disk.path) == before
    said = ours(f"--name={disk.path}", "--rw=randwrite", status=3).stderr
    assert "ext4" in said and digest(disk.path) == before


@pytest.mark.parametrize(
    "more", ["--bs=2300", "--zero_buffers", "--buffer_compress_percentage=50", "--size=100001"]
)
def test_its_own_files_are_written_again_lengthened_and_removed_unasked(more, tmp_path):
    line = ["--rw=rw", "--size=256k", "--filename=new/er/file", more]
    for again in [], [], ["--size=512k"], ["--unlink=1"]:
        assert one_job(*line, *again, cwd=tmp_path)["write"]["total_ios"] > 0
    assert os.listdir(tmp_path / "new/er") == []


@pytest.mark.parametrize(
    "place",
    ["--filename=/dev/sdx", "--filename=/dev/a/b", "--directory=/dev", "--name=/dev/sdx"]
    + ["--output=/dev/sdx", "--write_bw_log=/dev/sdx", "--rawio-output=/dev/sdx.json"],
)
def test_a_missing_name_under_dev_is_never_made(place, tmp_path):
    need_root()
    need("unshare")
    script = 'mount -t tmpfs none /dev && "$@"; status=$?; ls /dev; exit $status'
    own_dev = ["unshare", "--mount", "sh", "-c", script, "sh"]
    done = ours(
        "--size=1m", "--name=j", place, "--rawio-overwrite", prefix=own_dev, cwd=tmp_path, status=3
    )
    assert "no file under /dev" in done.stderr and done.stdout == ""


def test_dev_shm_is_for_files(memory_path):
    assert one_job(f"--directory={memory_path}", "--size=8k")["read"]["total_ios"] == 2


@pytest.mark.parametrize(
    "more, status, message",
    [
        ("--readonly --rw=write", 2, "--readonly forbids a job that writes"),
        ("--readonly", 2, "--readonly forbids laying out"),
        ("--allow_file_create=0", 3, "allow_file_create=0"),
        ("--directory=nowhere", 3, "nowhere is not a directory"),
        ("--size=7000p", 3, "cannot give j.0.0 a size"),
        ("--direct=1 --bs=2300", 2, "bs 2300 does not suit"),
        ("--filename=a/b/c --size=7000p", 3, "cannot give a/b/c a size"),
        ("--filename=a/b/c --name=k --size=1m --filename=a/d/e --direct=1 --bs=100", 2, "suit"),
        ("--output=nowhere/out", 2, "cannot save to"),
        ("--write_bw_log=nowhere/out", 2, "cannot save to"),
        ("--output=j.0.0", 2, "both name"),
        ("--output=a.json --rawio-output=a.json", 2, "both name"),
        ("--output=a_bw.1.log --write_bw_log=a", 2, "both name"),
    ],
)
def test_a_run_that_cannot_begin_leaves_nothing(more, status, message, tmp_path):
    said = ours("--name=j", "--size=1m", *more.split(), cwd=tmp_path, status=status).stderr
    assert message in said and os.listdir(tmp_path) == []


def test_a_log_that_jobs_share_keeps_the_earlier_runs(tmp_path):
    for name in "a_bw.log", "a_bw.1.log":
        (tmp_path / name).write_text("1, 2, 0, 0, 0\n")
    for shared, name in (1, "a_bw.log"), (0, "a_bw.1.log"):
        line = ["--write_bw_log", "a", f"--per_job_logs={1 - shared}"]
        ours("--name=j", "--filename=/dev/zero", "--size=8k", *line, cwd=tmp_path)
        lines = (tmp_path / name).read_text().splitlines()
        assert len(lines) > shared and (lines[0] == "1, 2, 0, 0, 0") == shared


def test_the_report_never_replaces_a_target(users_file):
    before = digest(users_file)
    ours("--name=j", f"--filename={users_file}", f"--output={users_file}", status=2)
    assert digest(users_file) == before


def test_a_file_that_was_not_laid_out_whole_is_removed(slow_ext4):
    directory, disk = slow_ext4(bandwidth=4 * MIB)
    process = start("fio", "--name=j", "--size=32m", "--direct=1", cwd=directory)
    wait_until(lambda: disk.counters().bytes_written > 6 * MIB and os.listdir(directory))
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert os.listdir(directory) == []


OUTPUTS = ["--output-format=json", "--output=out", "--rawio-output=own.json"]


def earlier_pass(directory):
    ours("--name=j", "--filename=/dev/zero", "--size=8k", *OUTPUTS, cwd=directory)
    return {name: (directory / name).read_text() for name in ("out", "own.json")}


def check_pass_was_set_aside(directory, earlier, why):
    text, own = (directory / "out").read_text(), json.loads((directory / "own.json").read_text())
    assert text.startswith("error:") and why in " ".join(text.split())
    assert not own["complete"] and "results" not in own and why in own["errors"][0]["message"]
    assert {name: (directory / f"{name}.prev").read_text() for name in earlier} == earlier


@pytest.mark.parametrize(
    "more, why",
    [
        ("--filename=thesis --rw=write", "it holds data"),
        ("--filename=thesis --size=1m --create_only=1", "it holds data"),
        ("--size=8k --directory=nowhere", "not a directory"),
        ("--size=7000p", "cannot give"),
    ],
)
def test_a_refusal_leaves_no_earlier_pass_in_the_outputs(more, why, users_file, tmp_path):
    earlier = earlier_pass(tmp_path)
    for unsaved, status in ("--rawio-dry-run", 3), ("--bs=x", 2):
        ours(
            "--name=j",
            "--filename=thesis",
            "--rw=write",
            unsaved,
            *OUTPUTS,
            cwd=tmp_path,
            status=status,
        )
    assert {name: (tmp_path / name).read_text() for name in earlier} == earlier
    for _ in range(2):
        ours("--name=j", *more.split(), *OUTPUTS, cwd=tmp_path, status=3)
        check_pass_was_set_aside(tmp_path, earlier, why)


@pytest.mark.parametrize("waiting", ["--rw=write --startdelay=60", "--ramp_time=60 --unlink=1"])
def test_an_interrupt_before_any_result_leaves_no_earlier_pass(waiting, tmp_path):
    """A reader's file stays once it is filled, so that job asks for it to go."""
    earlier = earlier_pass(tmp_path)
    line = ["--name=j", "--filename=new/file", "--size=8k", "--time_based", "--runtime=1"]
    process = start("fio", *line, *waiting.split(), *OUTPUTS, cwd=tmp_path)
    wait_until((tmp_path / "new/file").exists)
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    check_pass_was_set_aside(tmp_path, earlier, "interrupted")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("rw", ["read", "write"])
def test_files_are_made_and_lengthened_where_nothing_can_be_reserved(rw, tmp_path):
    need_root()
    need("unshare")
    script = """mount -t ramfs none "$PWD" && cd "$PWD" && ! fallocate -l 4k probe &&
        "$@" --size=64k && "$@" --size=128k && stat -c %s j.0.0"""
    on_ramfs = ["unshare", "--mount", "sh", "-c", script, "sh"]
    done = ours("--minimal", "--name=j", f"--rw={rw}", prefix=on_ramfs, cwd=tmp_path)
    *reports, size = done.stdout.splitlines()
    kib = [line.split(";")[5 if rw == "read" else 46] for line in reports]
    assert (kib, size) == (["64", "128"], "131072")
