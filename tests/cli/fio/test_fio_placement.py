"""Where a job runs and at what priority: polling, I/O classes, nice, NUMA nodes and cgroups."""

import collections
import json
import os
import re
import signal
from pathlib import Path

import pytest
from fio_support import log_rows, one_job, ours, report, theirs
from fs_support import calls_in, tracer
from support import MIB, blank_file, need, need_root, rawio, start, wait_until

ZERO = ["--name=j", "--thread", "--filename=/dev/zero", "--size=64k"]
FILE = ["--name=j", "--filename=f", "--size=64k"]
NODES = Path("/sys/devices/system/node")
needs_numa = pytest.mark.skipif(not (NODES / "node0").exists(), reason="needs NUMA")


def calls(program, names, line, place):
    log = place / "calls"
    program(*line, prefix=tracer(log, names, "--seccomp-bpf", "-v", "-s", "0"), cwd=place)
    return calls_in(log)


def log_of(place, name):
    return log_rows(place / f"j_{name}.1.log")


def prios_of(direction):
    return {(each["prioclass"], each["prio"]): each for each in direction.get("prios", [])}


def refusal(*line, status, place, **options):
    done = ours(*FILE, *line, status=status, cwd=place, **options)
    assert not (place / "f").exists() and "Laying out" not in done.stdout
    return done.stderr


@pytest.mark.parametrize("direct", [0, 1])
def test_a_plain_call_runs_under_hipri_and_says_that_it_was_not_polled(direct, loop):
    line = ["--name=j", f"--filename={loop().path}", "--size=64k", f"--direct={direct}"]
    found = report(*line, "--ioengine=pvsync2", "--hipri=1", "--hipri_percentage=50")
    assert found["jobs"][0]["read"]["total_ios"] == 16
    assert "not polled, despite hipri" in json.dumps(found["rawio"]["warnings"])
    assert "polled" not in ours(*line, "--ioengine=pvsync2", "--hipri=0").stderr


def test_io_uring_under_hipri_runs_on_a_file_but_not_on_a_disk_that_cannot_poll(loop, tmp_path):
    line = ["--ioengine=io_uring", "--hipri", "--direct=1"]
    message = ours(*ZERO[:2], f"--filename={loop().path}", *line, status=2).stderr
    assert "has no polled queue" in message
    image = blank_file(loop().image.parent / "f", MIB)
    assert "not polled" in ours(*FILE, *line, cwd=image.parent).stderr


@pytest.mark.parametrize(
    "more, asked",
    [
        ("--prioclass=3", "IOPRIO_CLASS_IDLE, 0"),
        ("--prio=0", "IOPRIO_CLASS_BE, 0"),
        ("--prioclass=2 --prio=7", "IOPRIO_CLASS_BE, 7"),
    ],
)
def test_the_worker_that_reads_has_taken_the_jobs_priority(more, asked, tmp_path):
    line = [*ZERO, "--nice=3", *more.split()]
    done = calls(ours, "ioprio_set,setpriority,pread64", line, tmp_path)
    worker = [call.pid for call in done if "/dev/zero" in call.text][-1]
    first, second = [call for call in done if call.pid == worker][:2]
    assert (first.name, first.result) == ("ioprio_set", 0) and asked in first.text
    assert second.text == f"PRIO_PROCESS, 0, {os.nice(0) + 3}"


@pytest.mark.parametrize(
    "more",
    [
        "--prio=5 --nice=2",
        "--prioclass=3",
        pytest.param("--numa_cpu_nodes=0 --numa_mem_policy=bind:0", marks=needs_numa),
        pytest.param("--numa_cpu_nodes=all --numa_mem_policy=interleave", marks=needs_numa),
        pytest.param("--numa_mem_policy=prefer:0", marks=needs_numa),
        pytest.param("--numa_mem_policy=local", marks=needs_numa),
    ],
)
@pytest.mark.slow
def test_a_worker_is_placed_as_under_fio(more, tmp_path):
    def placement(program):
        names = "ioprio_set,setpriority,set_mempolicy,sched_setaffinity,pread64"
        done = calls(program, names, [*ZERO, "--nice=1", *more.split()], tmp_path)
        worker = [call.pid for call in done if "/dev/zero" in call.text][-1]
        # The masks differ only in how many empty words they have.
        return {
            (call.name, re.sub(r"^0, \d+, |, 0{16}|, \.\.\.|(?<=\]), \d+$", "", call.text))
            for call in done
            if call.pid == worker and call.name != "pread64" and call.result == 0
        }

    found, expected = placement(ours), placement(theirs)
    if "local" in more:
        assert any("MPOL_LOCAL" in text for _, text in found)
        found, expected = (
            {each for each in all_ if "MPOL" not in each[1]} for all_ in (found, expected)
        )
    assert found == expected and len(found) >= 1


def test_rawios_own_option_sets_the_priority_and_records_it(tmp_path):
    line = [
        "-RR",
        "-s1m",
        "-p1",
        "-n4",
        "--io-priority",
        "best-effort",
        "-o",
        "r.json",
        "/dev/zero",
    ]
    assert "IOPRIO_CLASS_BE, 4" in calls(rawio, "ioprio_set", line, tmp_path)[-1].text
    job = json.loads((tmp_path / "r.json").read_text())["results"][0]["job"]
    assert (job["io_class"], job["io_level"]) == ("best-effort", 4)
    for wrong in "fast", "idle:1", "realtime:8", "realtime:", "realtime:11":
        assert "is no priority" in rawio("--io-priority", wrong, "/dev/zero", status=2).stderr


SPLIT = [
    "--rw=randrw",
    "--size=4m",
    "--bssplit=4k/50:8k/50",
    "--prioclass=2",
    "--prio=6",
    "--cmdprio_class=2",
    "--cmdprio=1,3",
    "--cmdprio_bssplit=4k/30/3/0:4k/70:8k/0,8k/50",
    "--write_lat_log=j",
    "--log_prio=1",
]
SPLIT_GIVES = {(0, 4096, 0x6000), (0, 4096, 0x4001), (0, 8192, 0x4006)}
SPLIT_GIVES |= {(1, 4096, 0x4006), (1, 8192, 0x4003), (1, 8192, 0x4006)}


@pytest.mark.parametrize("program", [ours, pytest.param(theirs, marks=pytest.mark.slow)])
def test_each_io_goes_to_the_kernel_with_the_priority_that_is_logged(program, tmp_path):
    line = [*ZERO, "--ioengine=libaio", "--iodepth=4", *SPLIT]
    sent = collections.Counter()
    for call in calls(program, "io_submit", line, tmp_path):
        for request in re.findall(r"\{aio_data[^}]*}", call.text):
            own = re.search(r"IOPRIO_CLASS_(\w+), (\d)", request)
            priority = {"BE": 0x4000, "IDLE": 0x6000}[own[1]] + int(own[2]) if own else 0x4006
            sent[
                "PWRITE" in request, int(re.search(r"aio_nbytes=(\d+)", request)[1]), priority
            ] += 1
    assert sent.keys() == SPLIT_GIVES
    assert sent == collections.Counter(tuple(row[2:]) for row in log_of(tmp_path, "clat"))
    idle, other = sent[0, 4096, 0x6000], sent[0, 4096, 0x4001]
    assert idle / (idle + other) == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize(
    "more, key",
    [
        ("libaio --iodepth=4", "clat"),
        ("io_uring --iodepth=4 --lat_percentiles=1", "lat"),
        ("io_uring --rate_iops=900000 --disable_slat=1", "clat"),
    ],
)
def test_each_priority_has_the_latencies_of_its_own_ios(more, key, tmp_path):
    line = [*ZERO[1:], *f"--ioengine={more}".split(), *SPLIT, "--rawio-output=r.json"]
    job = one_job(*line, cwd=tmp_path)
    stored = json.loads(rawio("report", "--format=json", tmp_path / "r.json").stdout)["results"][0]
    for number, op in enumerate(("read", "write")):
        logged = collections.defaultdict(list)
        for _, ns, direction, _, priority in log_of(tmp_path, key):
            if direction == number:
                logged[priority >> 13, priority & 7].append(ns)
        shown = {name: each[f"{key}_ns"] for name, each in prios_of(job[op]).items()}
        assert {name: (each["N"], each["max"]) for name, each in shown.items()} == {
            name: (len(each), max(each)) for name, each in logged.items()
        }
        assert len(stored[op]["priorities"]) == len(shown) == 3 - number


@pytest.mark.slow
def test_priorities_are_reported_in_fios_shape(tmp_path):
    line = [*ZERO, "--size=1m", "--ioengine=libaio", "--group_reporting", "--cmdprio_class=3"]
    line += ["--cmdprio_percentage=50", *ZERO, "--prio=2", "--group_reporting"]
    found = []
    for run in ours, theirs:
        text = run(*line, "--output-format=json,normal").stdout
        job = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["jobs"][0]
        keys = [(name, list(each["clat_ns"])) for name, each in prios_of(job["read"]).items()]
        lines = re.findall(
            r"(?m)^ +clat prio (\d/\d) \((?:[\d.]+(% of IOs\) perc)|.sec\): min)", text
        )
        found.append((keys, lines, list(job["read"])))
    assert found[0] == found[1] and len(found[0][1]) == 6


def test_a_log_marks_realtime_ios_and_a_flush_has_no_priority(tmp_path):
    need_root()
    line = [*FILE[1:], "--rw=write", "--ioengine=io_uring", "--fsync=2", "--end_fsync=1"]
    job = one_job(*line, "--cmdprio_percentage=100", "--write_lat_log", cwd=tmp_path)
    assert [row[4] for row in log_of(tmp_path, "lat")] == [1] * 16 and "prios" not in job["write"]


@pytest.mark.parametrize(
    "more, status, words",
    [
        ("--prio=8", 2, "prio=8: it must be from 0 to 7"),
        ("--nice=-21", 2, "from -20 to 19"),
        ("--cmdprio_percentage=5", 2, "cmdprio_percentage=5: it needs ioengine=libaio"),
        ("--ioengine=libaio --cmdprio_percentage=5 --cmdprio_bssplit=4k/5", 2, "either"),
        ("--cmdprio_bssplit=4k/60:4k/50", 2, "more than 100"),
        ("--cmdprio_bssplit=4k/60/1", 2, "SIZE/PCT/CLASS/LEVEL"),
        ("--cmdprio_bssplit=" + ":".join(["4k/1"] * 9), 2, "at most 16"),
        ("--numa_mem_policy=bind", 2, "bind needs nodes"),
        ("--numa_mem_policy=prefer:0-1", 2, "one node"),
        ("--numa_mem_policy=local:0", 2, "takes no nodes"),
        ("--numa_cpu_nodes=!0", 2, "numa_cpu_nodes=!0: not supported"),
        ("--numa_cpu_nodes=0,1023", 3, "numa_cpu_nodes: this "),
        ("--numa_mem_policy=interleave:0,1023", 3, "numa_mem_policy: this "),
        ("--cgroup=../x", 2, "cgroup=../x: name a cgroup below the mount"),
        ("--cgroup=a/../../x", 2, "below the mount"),
        ("--cgroup=/", 2, "below the mount"),
        ("--cgroup=" + "x" * 256, 2, "at most 255 bytes"),
        ("--log_store_compressed=1", 2, "log_store_compressed=1: not supported: a compressed log"),
        ("--inflate-log=x", 2, "needs zlib"),
    ],
)
def test_what_cannot_be_had_is_refused_before_a_file_is_made(more, status, words, tmp_path):
    assert words in refusal(*more.split(), status=status, place=tmp_path)


@pytest.mark.parametrize(
    "more, name",
    [
        ("--prioclass=1", "prioclass: "),
        ("--ioengine=libaio --cmdprio_percentage=1", "cmdprio: "),
        ("--nice=-20", "nice: "),
    ],
)
def test_so_is_a_priority_that_needs_a_privilege(more, name, tmp_path):
    need_root()
    need("setpriv")
    prefix = ["setpriv", "--bounding-set=-sys_admin,-sys_nice", "--inh-caps=-all"]
    assert name + "cannot" in refusal(*more.split(), status=3, place=tmp_path, prefix=prefix)


def test_log_compression_leaves_the_log_as_text(tmp_path):
    ours(*ZERO, "--write_lat_log", "--log_compression=1k", "--log_compression_cpus=0", cwd=tmp_path)
    assert len(log_of(tmp_path, "lat")) == 16


def hierarchies():
    table = Path("/proc/self/mounts")
    for line in table.read_text().splitlines() if table.exists() else []:
        _, directory, kind, options = line.split()[:4]
        if kind == "cgroup2" or (kind == "cgroup" and "blkio" in options.split(",")):
            yield kind, directory


def hiding(directories, how="umount -l"):
    """A wrapper that takes them out of sight, in a mount namespace of its own."""
    need("unshare")
    script = "".join(f"{how} {each} && " for each in directories) + 'exec "$@"'
    return ["unshare", "-m", "sh", "-c", script, "sh"]


Group = collections.namedtuple("Group", "name path prefix")


@pytest.fixture(params=sorted(dict(hierarchies())) or ["cgroup2"])
def group(request):
    """A cgroup of the test's own, in the only hierarchy that its prefix leaves in sight."""
    need_root()
    mount = dict(hierarchies()).get(request.param)
    if not mount or not os.access(mount, os.W_OK):
        pytest.skip(f"needs a writable {request.param} mount")
    path = Path(mount, f"rawio-test-{os.getpid()}")
    path.mkdir()
    yield Group(path.name, path, hiding(other for _, other in hierarchies() if other != mount))
    for directory, _, _ in os.walk(path, topdown=False):
        os.rmdir(directory)


@pytest.mark.parametrize("program", [ours, pytest.param(theirs, marks=pytest.mark.slow)])
def test_only_a_cgroup_that_the_run_made_is_removed(program, group, tmp_path):
    (group.path / "there").mkdir()
    line = ["--filename=/dev/zero", "--size=4k"]
    for name in "there", "made", "kept":
        line += [f"--name={name}", f"--cgroup={group.name}/{name}"]
    log = tmp_path / "calls"
    prefix = [*group.prefix, *tracer(log, "write,pread64", "--seccomp-bpf")]
    program(*line, "--cgroup_nodelete=1", prefix=prefix)
    done = calls_in(log)
    readers = {call.pid for call in done if "/dev/zero" in call.text}
    joined = [
        re.search(r"/(\w+)/(?:tasks|cgroup.procs)>", call.text)
        for call in done
        if call.pid in readers
    ]
    assert {each[1] for each in joined if each} >= {"there", "made", "kept"}
    assert {each.name for each in group.path.iterdir() if each.is_dir()} == {"there", "kept"}


def test_the_workers_alone_are_in_the_cgroup_which_goes_even_after_sigkill(group):
    made = group.path / "made"
    line = [
        "-RR",
        "-s1m",
        "-p3",
        "--rate=10",
        "-t",
        "1h",
        "--cgroup",
        f"{group.name}/made",
        "/dev/zero",
    ]
    process = start(*line, prefix=group.prefix)
    try:
        members = made / "cgroup.procs"
        wait_until(lambda: members.exists() and len(members.read_text().split()) == 3, 20)
        assert str(process.pid) not in members.read_text().split()
    finally:
        process.send_signal(signal.SIGKILL)
        process.communicate()
    wait_until(lambda: not made.exists(), 20)


def test_a_refusal_or_a_dry_run_leaves_no_cgroup(group, tmp_path):
    def refused(*line, prefix=group.prefix):
        return refusal(*line, status=3, place=tmp_path, prefix=prefix)

    made = f"--cgroup={group.name}/made"
    assert "cannot find the cgroup" in refused(made + "/below")
    assert "is not a cgroup" in refused(f"--cgroup={group.name}/cgroup.procs")
    assert "is not a cgroup" in refused(
        made, prefix=group.prefix + hiding([group.path], "mount -t tmpfs none")
    )
    assert "is mounted" in refused(made, prefix=hiding(each for _, each in hierarchies()))
    assert "numa_cpu_nodes: " in refused(made, "--cgroup_nodelete", "--numa_cpu_nodes=1023")
    if not (group.path / "blkio.weight").exists():
        assert "cgroup_weight: cannot write" in refused(made, "--cgroup_weight=200")
    line = [*ZERO, made, "--cgroup_nodelete", "--prio=1", "--rawio-dry-run"]
    text = ours(*line, prefix=group.prefix).stdout
    assert f"--io-priority best-effort:1 --cgroup {group.name}/made " in text
    assert not (group.path / "made").exists()


def test_limits_are_looked_for_in_a_loads_own_cgroup_and_those_above_it(group, tmp_path):
    log = tmp_path / "calls"
    prefix = [*group.prefix, *tracer(log, "open,openat", "--seccomp-bpf")]
    ours(*ZERO, f"--cgroup={group.name}/made", prefix=prefix)
    for directory in group.path / "made", group.path:
        for name in "io.max", "blkio.throttle.read_iops_device":
            assert f'"{directory / name}"' in log.read_text()
