"""rawio bonnie and rawio bonnie++, held against Debian's bonnie++ where it is installed."""

import collections
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from fs_support import BIG, SMALL, calls_in, own_ipc, tracer
from support import MIB, RAWIO, finish, need, need_root, rawio, rawio_json, start, tool, wait_until

ME = ["-u", f"{os.getuid()}:{os.getgid()}"]
SMALLEST = ["-r0", "-s", "1:8192:20", "-f", "-n0"]
OLD = {"RAWIO_BONNIE": "1.03"}


def bonniepp(directory, *arguments, **options):
    return rawio("bonnie++", *ME, "-d", directory, *arguments, **options)


def csv_of(done):
    return done.stdout.splitlines()[-1].split(",")


@pytest.mark.parametrize(
    "line, settings",
    [
        ("-n 0 -u 0 -r 2 -s 4 -f -b", ["4M", "", "8192", "5", "", "", "", ""]),
        ("-s 4:1048576 -r 2 -u root -n1 -f", ["4M", "1024k", "8192", "5", "1", "", "", ""]),
        ("-q -x4 -u 0:0 -f -r1 -s2 -n1", ["2M", "", "8192", "5", "1", "", "", ""]),
        ("-n 1:8k:5k:10:32k -s0 -u root", ["", "", "", "", "1", "8192", "5120", "10"]),
        ("-qbf -u root -r0 -s1:512:30:2 -n1:-1", ["1M", "512", "30", "2", "1", "link", "", ""]),
        ("-u root -s0 -n1:-2:0:3 -c2 -z7", ["", "", "", "", "1", "symlink", "", "3"]),
    ],
)
def test_command_lines_that_people_use(memory_path, line, settings):
    need_root()
    done = rawio("bonnie++", *line.split(), "-d", memory_path)
    fields = csv_of(done)
    assert len(fields) == 50 and fields[0] == "1.98"
    assert fields[5:9] + fields[21:24] + fields[25:26] == settings
    assert os.listdir(memory_path) == []
    need("bon_csv2html", "bon_csv2txt")
    for converter in "bon_csv2html", "bon_csv2txt":
        lines = ",".join(fields) + "\n"
        read = subprocess.run(converter, input=lines, capture_output=True, text=True)
        assert (read.returncode, read.stderr) == (0, "")
        assert all(latency in read.stdout for latency in fields[38:])


def test_bonnie_prints_its_table(memory_path):
    done = rawio("bonnie", "-d", memory_path, "-s", "2", "-m", "billing-center")
    *heading, row = done.stdout.splitlines()
    assert heading[2].split() == ["Machine", "MB", *["K/sec", "%CPU"] * 5, "/sec", "%CPU"]
    assert re.fullmatch(r"billing-    2( +\d+ +\d+\.\d){5} +\d+\.\d +\d+\.\d", row)
    order = [line.split("...")[0] for line in done.stderr.splitlines() if "...done" in line]
    assert order[:3] == ["per-character write", "rewrite", "block write"]
    read = rawio_json("report", "-", stdin=saved(memory_path, done.stdout))["results"]
    assert [each["kib_per_s"] for each in read[:5]] == list(map(float, row.split()[2:12:2]))


def saved(directory, text):
    (directory / "saved").write_text(text)
    return os.open(directory / "saved", os.O_RDONLY)


def test_bonnie_does_bonnies_work_and_owns_up_to_the_cache(slow_ext4, tmp_path):
    directory, log = slow_ext4()[0], tmp_path / "log"
    traced = tracer(log, "read,write,pread64,pwrite64,fsync")
    done = rawio("bonnie", "-s", "1", "-html", cwd=directory, prefix=traced)
    assert re.fullmatch(r"<TR><TD></TD><TD>1</TD>(<TD>[\d.]+</TD>){12}</TR>\n", done.stdout)
    calls = [call for call in calls_in(log) if str(directory) in call.text]
    assert collections.Counter((call.name, call.result) for call in calls) == {
        **{(name, 4096): 256 for name in ("read", "write")},
        **{(name, 16384): 128 for name in ("read", "write")},
        ("pread64", 16384): 4000,
        ("pwrite64", 16384): 400,
    }
    assert re.search(r"the cache took [-\d]+% of the writes", done.stderr)


@pytest.mark.parametrize("name, ending", [("bonnie", "%CPU"), ("bonnie++", "%CP")])
def test_a_link_chooses_the_program(memory_path, tmp_path, name, ending):
    (tmp_path / name).symlink_to(RAWIO)
    arguments = ["-s", "1"] if name == "bonnie" else [*ME, *SMALLEST]
    assert tool(tmp_path / name, "-d", memory_path, *arguments).splitlines()[2].endswith(ending)


def original(*arguments, prefix=()):
    need("bonnie++")
    command = [*prefix, "bonnie++", *ME, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def work_by_test(log, directory, starts_test):
    """For each test, how many calls of each kind and size were made on the files."""
    kinds = {"pread64": "read", "pwrite64": "write", "newfstatat": "stat", "statx": "stat"}
    tests = []
    for call in calls_in(log):
        kind = kinds.get(call.name, call.name.removesuffix("at").removesuffix("fs"))
        if call.name == "write" and call.text.startswith("2<"):
            tests += [collections.Counter()] * bool(re.search(starts_test, call.text))
        elif not tests or call.result < 0:
            continue
        elif kind in ("read", "write") and call.text.split(",")[0].count(str(directory)):
            tests[-1][kind, call.result] += 1
        elif kind in ("fsync", "sync") or (kind == "lseek" and "SEEK_CUR" in call.text):
            tests[-1][kind] += 1
        elif re.search(r'"[\w/]*0000000[0-9a-f]{3}\w*"', call.text):
            tests[-1][kind] += 1
    return tests


def work_of_both(directory, log, flags):
    calls = "read,write,pread64,pwrite64,lseek,fsync,sync,syncfs,%file"
    traced = tracer(log, calls, "--seccomp-bpf")
    original("-d", directory, "-r0", *flags, prefix=traced)
    theirs = work_by_test(log, directory, r"Writing|Rewriting|Reading|start 'em|files in")
    bonniepp(directory, "-r0", *flags, prefix=traced)
    return work_by_test(log, directory, r'\.\.\."'), theirs


@pytest.mark.parametrize(
    "flags",
    [
        "-s0 -n1",
        pytest.param("-s0 -n1:5000:5000:2:4096 -b", marks=pytest.mark.slow),
        pytest.param("-s0 -n1:-1", marks=pytest.mark.slow),
        pytest.param("-s0 -n1:-2", marks=pytest.mark.slow),
    ],
)
def test_small_file_calls_match_the_originals(memory_path, tmp_path, flags):
    ours, theirs = work_of_both(memory_path, tmp_path / "log", flags.split())
    assert len(ours) == 6 and all(sum(test.values()) >= 1024 for test in ours)
    assert ours == theirs


@pytest.mark.slow
def test_big_file_calls_match_the_originals(memory_path, tmp_path):
    flags = ["-s", "4:16k:1000:3", "-f", "-n0"]
    (*ours, our_seeks), (*theirs, their_seeks) = work_of_both(memory_path, tmp_path / "log", flags)
    assert ours == theirs and ours[0] == {("write", 16384): 256, "fsync": 1}
    assert our_seeks == {("read", 16384): 1000, ("write", 16384): 100, "fsync": 3}
    # The original draws lots for its write-backs, and its parent flushes too.
    assert their_seeks[("read", 16384)] == 1000 and 50 <= their_seeks[("write", 16384)] <= 150
    assert their_seeks["fsync"] == 4


def test_the_table_has_the_originals_layout_and_both_are_read(memory_path):
    def shape(text):
        text = re.sub(r"Version +\S+ +", "Version ", text)
        latencies = re.sub(r" +\d+[um]s", lambda found: "L" * len(found[0]), text)
        return re.sub(
            r" +[\d+]+ +[\d+]+(?= |$)", lambda found: "R" * len(found[0]), latencies, flags=re.M
        ).splitlines()[:-1]

    flags = ["-s0", "-n", "1:100:10:2", "-m", "box", "-z", "5"]
    theirs, ours = original("-d", memory_path, *flags).stdout, bonniepp(memory_path, *flags).stdout
    assert shape(ours) == shape(theirs)
    for text in theirs, ours:
        rows = rawio_json("report", "-", stdin=saved(memory_path, text))["results"]
        assert [(row["test"], row["id"]) for row in rows] == [(name, "box") for name in SMALL]


@pytest.mark.slow
def test_one_byte_calls_match_the_originals(memory_path):
    def counts():
        fields = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
        return [int(fields[name]) for name in ("syscr", "syscw", "rchar", "wchar")]

    def counted(run):
        before = counts()
        fields = csv_of(run("-d", memory_path, *SMALLEST, "-s", "2:8192:20", "-f1"))
        assert fields[9] and fields[15]
        return [after - then for after, then in zip(counts(), before)]

    if not Path("/proc/self/io").exists():
        pytest.skip("needs I/O accounting")
    ours = counted(lambda *flags: rawio("bonnie++", *ME, *flags))
    assert all(MIB < calls < MIB + 5000 for calls in ours[:2])
    theirs = counted(original)
    assert ours[:2] == pytest.approx(theirs[:2], abs=5000)
    assert ours[2:] == pytest.approx(theirs[2:], abs=MIB / 2)


def test_a_stat_that_the_cache_answered_is_owned_up_to(slow_ext4):
    said = " ".join(bonniepp(slow_ext4()[0], "-s0", "-n1").stderr.split())
    assert re.search(r"\[cached\] seq_stat.*ran_stat.*the cache answered: names", said)


def test_rates_are_the_same_in_the_table_and_the_csv(slow_ext4):
    directory, _ = slow_ext4(bandwidth=1.6 * MIB)
    done = bonniepp(directory, "-r0", "-s1:8192:0", "-f", "-n0", "-m", "box")
    row = done.stdout.splitlines()[3].split()
    assert 0 < int(csv_of(done)[11]) <= 1.6 * 1024 and row[2] == csv_of(done)[11] + "k"
    assert re.search(r"warning: \[cached\] rewrite.*the cache served", done.stderr)


def test_direct_io_holds_for_every_block_test(slow_ext4):
    directory, disk = slow_ext4()
    disk.clear_trace()
    done = bonniepp(directory, "-r0", "-s", "1:64k:40", "-f", "-n0", "-D")
    moved = collections.Counter(io.op for io in disk.trace("RW") for _ in range(io.length // 65536))
    assert moved["R"] == 16 + 16 + 40 and moved["W"] >= 16 + 16 + 4
    assert "cached" not in done.stderr
    assert "at least 512" in bonniepp(directory, *SMALLEST, "-s1:256", "-D", status=3).stderr


def test_concurrency_is_real(memory_path, tmp_path):
    log = tmp_path / "log"
    done = bonniepp(memory_path, *SMALLEST, "-c4", prefix=tracer(log, "write"))
    writers = collections.Counter(c.pid for c in calls_in(log) if str(memory_path) in c.text)
    assert list(writers.values()) == [32] * 8 and csv_of(done)[3] == "4"


def test_several_runs_are_csv_alone_under_a_header_that_fits(memory_path):
    for env, width in ({}, 50), (OLD, 27):
        header, *rows = bonniepp(memory_path, *SMALLEST, "-x3", env=env).stdout.splitlines()
        assert [len(line.split(",")) for line in (header, *rows)] == [width] * 4
    assert header.startswith("name,file_size,putc,putc_cpu,put_block,")
    assert len(bonniepp(memory_path, *SMALLEST, "-x1").stdout.splitlines()) == 1


def test_quiet_puts_the_table_on_standard_error(memory_path):
    done = bonniepp(memory_path, *SMALLEST, "-q")
    assert len(done.stdout.splitlines()) == 1
    assert done.stderr.startswith("Version") and "...done" not in done.stderr


def test_version_1_03_has_27_fields_and_uses_stdio(memory_path, tmp_path):
    log = tmp_path / "log"
    arguments = ["-r0", "-s", "1:16k:20", "-n", "0", "-m", "box"]
    done = bonniepp(memory_path, *arguments, prefix=tracer(log, "write"), env=OLD)
    assert len(csv_of(done)) == 27 and csv_of(done)[:2] == ["box", "1M:16k"]
    assert "Machine   Size:chnk K/sec" in done.stdout and "Latency" not in done.stdout
    assert {c.result for c in calls_in(log) if str(memory_path) in c.text} == {4096, 16384}
    rows = rawio_json("report", "-", stdin=saved(memory_path, done.stdout))["results"]
    assert [row["test"] for row in rows] == BIG
    assert "1.03 or" in bonniepp(memory_path, env={"RAWIO_BONNIE": "9"}, status=2).stderr


def test_a_label_cannot_shift_a_row_or_enter_a_page(memory_path):
    label = '=a,b"<script>\n\x1b&é'
    done = bonniepp(memory_path, *SMALLEST, "-q", "-m", label)
    assert len(csv_of(done)) == 50 and csv_of(done)[2] == "_a_b__script____é"
    assert "the label is now" in done.stderr and "\x1b" not in done.stderr
    page = rawio("bonnie", "-d", memory_path, "-s", "1", "-html", "-m", label).stdout
    assert page.startswith("<TR><TD>_a_b__script____é</TD>")


@pytest.mark.parametrize(
    "flags, uid, gid",
    [
        (["-u", "1234:2345"], 1234, 2345),
        (["-u1234", "-g", "root"], 1234, 0),
        (["-u1234"], 1234, 65534),
    ],
)
def test_privileges_go_for_good_before_any_file_is_made(memory_path, flags, uid, gid):
    need_root()
    os.chown(memory_path, uid, gid)
    arguments = [*flags, "-d", memory_path, "-s0", "-n1", "-yp"]
    process = start("bonnie++", *arguments, stdin=subprocess.PIPE, extra_groups=[0, 6])
    (made,) = wait_until(lambda: list(memory_path.iterdir()))
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    status = {line.split(":")[0]: line.split()[1:] for line in lines}
    assert (made.stat().st_uid, made.stat().st_gid, made.stat().st_mode & 0o777) == (
        uid,
        gid,
        0o700,
    )
    assert (status["Uid"], status["Gid"]) == ([str(uid)] * 4, [str(gid)] * 4)
    assert status["Groups"] == [str(gid)] and int(status["CapPrm"][0], 16) == 0
    assert finish(process).stderr.count("Press Enter") == 6


def test_root_must_name_a_user_who_can_write_there(memory_path):
    need_root()
    assert "-u root" in rawio("bonnie++", "-d", memory_path, *SMALLEST, status=2).stderr
    assert "user 1234 cannot" in bonniepp(memory_path, *SMALLEST, "-u1234", status=3).stderr
    assert "no user" in bonniepp(memory_path, *SMALLEST, "-uno-such", status=2).stderr


def test_copies_wait_for_each_other_before_every_test(memory_path, tmp_path):
    """The second copy is held at a barrier of three until the third comes; then all run twice."""
    copy = f"{RAWIO} bonnie++ -u root -d {memory_path} {' '.join(SMALLEST)} -x2"
    script = f"""set -e; cd {tmp_path}
        ! {copy} -y 2>none
        {RAWIO} bonnie++ -p3
        {copy} -y >one 2>early & first=$!
        {copy} -y s >two 2>>early & second=$!
        sleep 0.3; cp early waiting
        {copy} -ys >three; wait $first; wait $second
        {RAWIO} bonnie++ -p -1
        ! {copy} -y 2>>none"""
    tool(*own_ipc(), "sh", "-c", script, timeout=60)
    assert "block write" not in (tmp_path / "waiting").read_text()
    assert (tmp_path / "none").read_text().count("no barrier") == 2
    for name in "one", "two", "three":
        assert len((tmp_path / name).read_text().splitlines()) == 3


def test_the_seed_fixes_the_names_and_may_come_from_a_file(memory_path, tmp_path):
    def run(*flags):
        log = tmp_path / "log"
        traced = tracer(log, "symlinkat", "--seccomp-bpf")
        done = bonniepp(memory_path, "-s0", "-n1:-2", *flags, prefix=traced)
        return csv_of(done)[4], [call.text.split('"')[-2] for call in calls_in(log)]

    (tmp_path / "numbers").write_bytes(bytes(range(200)))
    seed, names = run("-Z", tmp_path / "numbers")
    assert run("-z", seed) == (seed, names) and run("-z", "1")[1] != names
    assert all(re.fullmatch(r"[0-9a-f]{10}\w{0,12}", name) for name in names[:1023])
    assert all(re.fullmatch(r"\w{0,12}[0-9a-f]{10}", name) for name in names[1023:])
    assert {len(name) for name in names} == set(range(10, 23))


def test_an_interrupt_prints_no_figures_and_leaves_nothing(memory_path):
    process = start("bonnie++", *ME, "-d", memory_path, "-s0", "-n200")
    wait_until(lambda: list(memory_path.glob("*/0/*")))
    process.send_signal(signal.SIGINT)
    assert finish(process, -signal.SIGINT).stdout == ""
    assert os.listdir(memory_path) == []


def test_results_that_cannot_be_written_are_an_error(memory_path):
    with open("/dev/full", "w") as full:
        assert "cannot write" in bonniepp(memory_path, *SMALLEST, stdout=full, status=4).stderr


def test_help_and_a_bad_flag(memory_path):
    assert "-Z FILE" in rawio("bonnie++", "-h").stdout and "-html" in rawio("bonnie", "-h").stdout
    assert "unknown option -k" in bonniepp(memory_path, "-k", status=2).stderr
    assert "twice the memory" in bonniepp(memory_path, "-s", "8", "-r", "5", status=2).stderr
