"""What programs that call fio count on: its streams, statuses, signals and answers."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time

import pytest
from fio_support import one_job, ours, report, theirs
from fs_support import tracer
from support import KIB, MIB, RAWIO, everything_shown, finish, rawio, rawio_json, start, wait_until

ZERO = ["--name=j", "--filename=/dev/zero", "--size=64k"]
WARNED = ["--name=j", "--size=1m", "--rw=write", "--iodepth=2"]


@pytest.fixture
def link(tmp_path):
    (tmp_path / "fio").symlink_to(RAWIO)
    return lambda *words, **more: rawio(*words, program=tmp_path / "fio", cwd=tmp_path, **more)


def test_under_the_link_the_warnings_are_in_the_report_alone(link, slow_ext4, tmp_path):
    place, _ = slow_ext4(8 * MIB)  # on a shared disk, others' writes would hide the cache
    warned = [*WARNED, f"--directory={place}"]
    done = link(*warned, "--output-format=json")
    own = json.loads(done.stdout)["rawio"]
    assert done.stderr == "" and "the depth is 1" in own["notes"][0]
    assert ("j", "cached") in [(each["load"], each["code"]) for each in own["warnings"]]
    done = link(*warned)
    figures, warnings = done.stdout.split("\nFrom rawio:\n")
    assert (
        done.stderr == "" and "WRITE:" in figures and "set direct=1" in " ".join(warnings.split())
    )
    (tmp_path / "saved.txt").write_text(done.stdout)
    assert [row["ios"] for row in rawio_json("report", tmp_path / "saved.txt")["results"]] == [256]
    done = link(*warned, "--minimal")
    assert done.stderr == "" and len(done.stdout.splitlines()) == 1


def test_a_terminal_gets_the_warnings_under_the_link_too(link, tmp_path):
    master, terminal = pty.openpty()
    with open(terminal, "wb") as errors:
        line = [tmp_path / "fio", *ZERO, "--iodepth=2", "--minimal", "--eta=never"]
        subprocess.run(line, stdout=subprocess.DEVNULL, stderr=errors, check=True, timeout=60)
    assert "the depth is 1" in everything_shown(master)


@pytest.mark.parametrize(
    "line, own",
    [
        ("--name=j --no_such=1", 2),
        ("--name=j --size=8k --directory=nowhere", 3),
        ("--name=j --size=8k --filename=blank --verify=md5", 1),
        ("--name=j --size=8k --filename=blank --verify=md5 --numjobs=2 --group_reporting", 1),
    ],
)
@pytest.mark.slow
def test_under_the_link_an_error_exits_as_in_fio(line, own, link, tmp_path):
    (tmp_path / "blank").write_bytes(bytes(8 * KIB))
    status = theirs(*line.split(), cwd=tmp_path, status=(1, 2)).returncode
    assert link(*line.split(), status=status).stderr
    ours(*line.split(), cwd=tmp_path, status=own)


def test_sigusr1_gives_a_status_and_the_run_goes_on(link, tmp_path):
    def holds_the_signal():
        with open(f"/proc/{process.pid}/status") as status:
            return (
                int(re.search(r"SigBlk:\s*(\w+)", status.read())[1], 16) >> signal.SIGUSR1 - 1 & 1
            )

    out = tmp_path / "out"
    line = ["--time_based", "--runtime=60", "--rate_iops=1000", "--bwavgtime=50", "--minimal"]
    process = start(*ZERO, *line, f"--output={out}", program=tmp_path / "fio")
    wait_until(holds_the_signal)
    process.send_signal(signal.SIGUSR1)
    wait_until(out.exists)
    assert process.poll() is None
    process.send_signal(signal.SIGTERM)
    finish(process, 128)
    status, last = (line.split(";") for line in out.read_text().splitlines())
    assert (status[4], last[4]) == ("0", "4") and int(status[5]) <= int(last[5])


def test_output_through_links(tmp_path):
    (tmp_path / "dir").mkdir()
    (tmp_path / "dir/link").symlink_to("../other")
    (tmp_path / "other").symlink_to("report")
    for _ in "missing", "there":
        assert ours(*ZERO, "--minimal", "--output=dir/link", cwd=tmp_path).stdout == ""
        assert (tmp_path / "report").read_text().count("3;fio") == 1
    assert (tmp_path / "dir/link").is_symlink() and (tmp_path / "other").is_symlink()
    (tmp_path / "out").symlink_to("/dev/stdout")
    assert ours(*ZERO, "--minimal", "--output=out", cwd=tmp_path).stdout.startswith("3;")
    assert ours(*ZERO, "--minimal", "--output=/dev/stderr").stderr.startswith("3;")


@pytest.mark.parametrize(
    "end, said",
    [("/dev/zero", "regular file"), ("link", "levels of symbolic"), ("j.0.0", "both name")]
    + [("/dev/fd/77", "not open for writing")],
)
def test_a_link_leads_nowhere_that_a_name_may_not(end, said, tmp_path):
    (tmp_path / "link").symlink_to(end)
    done = ours("--name=j", "--size=8k", "--output=link", cwd=tmp_path, status=2)
    assert said in done.stderr.replace("Symbolic link loop", "levels of symbolic")
    assert os.listdir(tmp_path) == ["link"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_link_is_not_followed(tmp_path):
    (tmp_path / "notes").write_text("mine\n")
    (tmp_path / "link").symlink_to("notes")
    os.lchown(tmp_path / "link", 12345, 12345)
    assert "another user" in ours(*ZERO, "--output=link", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "notes").read_text() == "mine\n"


def test_output_to_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        ours(*ZERO, "--minimal", "--output=pipe", cwd=tmp_path)
        assert pipe.read().split(";")[5] == "64" and (tmp_path / "pipe").is_fifo()
    line = shlex.join([str(RAWIO), "fio", *ZERO, "--minimal", "--output=/dev/fd/5"])
    assert rawio("-c", f"{line} 5>&1 >/dev/null", program="sh").stdout.split(";")[5] == "64"


@pytest.mark.parametrize("version", "245")
@pytest.mark.slow
def test_each_terse_version_has_fios_fields(version):
    line = [*ZERO, "--minimal", f"--terse-version={version}", "--description=d", "--rw=write"]
    found = [re.sub(r"fio-[^;]*;", "v;", run(*line).stdout) for run in (ours, theirs)]
    assert re.sub(r"\d+", "#", found[0]) == re.sub(r"\d+", "#", found[1])
    written = {"2": 45, "4": 46, "5": 52}[version]
    assert [(text[0], text.split(";")[written]) for text in found] == [(version, "64")] * 2
    assert ours("--parse-only", f"--terse-version={version}").stdout == ""


@pytest.mark.slow
def test_the_help_on_engines_and_options_offers_only_what_is_taken():
    engines = ours("--enghelp").stdout.split("\n\t")[1:]
    assert "libaio" in engines and "mmap" not in engines
    ours("--parse-only", *(f"--ioengine={name.strip()}" for name in engines))
    for engine in "libaio", "pvsync2", "io_uring", "io_uring_cmd":
        listed = [
            set(re.findall(r"(?m)^(\w+) *:", run(f"--enghelp={engine}").stdout))
            for run in (ours, theirs)
        ]
        assert set() < listed[0] <= listed[1]
    assert "not found" in ours("--enghelp=mmap", status=2).stderr
    options = ours("--cmdhelp").stdout
    assert "\niodepth " in options and "exec_prerun" not in options
    assert "randread" in ours("--cmdhelp=rw").stdout
    assert "not supported" in ours("--cmdhelp", "zonemode", status=2).stderr


def test_showcmd_gives_a_command_that_does_the_same(tmp_path):
    path = tmp_path / "job.fio"
    path.write_text("[global]\nfilename=/dev/zero\nsize=64k\n[a]\nthread\n[b]\nbs=8k\n")
    shown = [sorted(run("--showcmd", path).stdout.split(" ")) for run in (ours, theirs)]
    assert shown[0] == shown[1]
    path.write_text(path.read_text() + "[global]\nbs=16k\n[c $x]\n")
    words = shlex.split(ours(f"--showcmd={path}").stdout)[1:]
    done = [(job["jobname"], job["read"]["total_ios"]) for job in report(*words)["jobs"]]
    assert done == [("a", 16), ("b", 8), ("c $x", 4)]
    path.write_text("[j]\nioengine=mmap\n")
    assert "not supported" in ours("--showcmd", path, status=2).stderr


def test_a_processor_that_a_job_keeps_busy_is_not_idle():
    cpu = min(os.sched_getaffinity(0))
    line = [*ZERO, "--time_based", "--runtime=300ms", f"--cpus_allowed={cpu}", "--idle-prof=percpu"]
    began = time.monotonic()
    out = ours(*line, "--output-format=json,normal").stdout
    most_ms = 1000 * (time.monotonic() - began)
    document = json.JSONDecoder().raw_decode(out, out.index("\n{") + 1)[0]
    idle, (job,) = document["cpu_idleness"], document["jobs"]
    each = [pct for name, pct in idle.items() if name.startswith("cpu-")]
    # Of the time that the job really ran, less two of the kernel's ticks, half must show.
    busy_ms = (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"]
    assert len(each) == os.cpu_count() and idle[f"cpu-{cpu}"] < 100 - 50 * (busy_ms - 20) / most_ms
    assert min(each) <= idle["system"] <= max(each) and "\nCPU idleness:\n  system: " in out


def test_idleness_leaves_out_the_time_after_the_jobs(tmp_path):
    log = tmp_path / "log"
    line = ["--name=j", "--size=8k", "--unlink=1", "--idle-prof=system"]
    ours(*line, prefix=tracer(log, "/^(open|unlink)(at)?$", "--seccomp-bpf"), cwd=tmp_path)
    before, after = re.split(r'unlink.*"j.0.0"', log.read_text())
    assert before.count('"/proc/stat"') > 1 and "/proc/stat" not in after


@pytest.mark.parametrize(
    "option, length",
    [
        ("bs=(2*4k)", 8 * KIB),
        ("bs=( 1m / 2^8 - 2 * (1k - 512) ),(3*3)", 3 * KIB),
        ("bs=(1.5k + 7 % 4)", 1539),
        ("bsrange=(4k-2k)-(2*1k)", 2 * KIB),
        ("bs=512*1", 512),
    ],
)
def test_arithmetic(option, length):
    assert one_job(*ZERO[1:], "--number_ios=1", f"--{option}")["read"]["io_bytes"] == length


def test_a_time_in_brackets_is_in_microseconds():
    assert " -t 0.25s" in ours(*ZERO, "--runtime=(100ms*2+50000)", "--rawio-dry-run").stdout


def test_a_sum_without_brackets_is_its_first_number_as_in_fio():
    found = [report(*ZERO, "--number_ios=2*4", program=run) for run in (ours, theirs)]
    assert [each["jobs"][0]["read"]["total_ios"] for each in found] == [2, 2]
    assert "write (2*4)" in found[0]["rawio"]["notes"][0]
    assert report(*ZERO, "--iodepth=1*1")["rawio"]["notes"] == []


@pytest.mark.parametrize("text", ["(1/0)", "(1-2)", "(2", "(2)k", "(2x)", "(9^99)", "(" * 4000])
def test_a_bad_sum_is_refused(text):
    assert "rawio: --bs=(" in ours(*ZERO, f"--bs={text}", status=2).stderr


def test_the_options_of_earlier_and_later_versions(tmp_path):
    line = "--threads=1 --verifysort=1 --filetype=char --verify_header_seed=0 --log_avg_msec=10000"
    line += " --verify_write_sequence=0 --job_start_clock_id=1 --fadvise_hint=noreuse"
    job = one_job(
        *ZERO[1:], *line.split(), "--log_window_value=max", "--write_lat_log", cwd=tmp_path
    )
    assert int((tmp_path / "j_lat.1.log").read_text().split(",")[1]) == job["read"]["lat_ns"]["max"]
