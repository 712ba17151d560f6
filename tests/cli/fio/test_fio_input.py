"""fio's command lines and job files, as `rawio fio` and --jobs read them."""

import os
import re

import pytest
from fio_support import EXAMPLES, one_job, ours, report, theirs
from support import KIB, MIB, RAWIO, blank_file, rawio, rawio_json

ZERO = ["--filename=/dev/zero", "--size=64k"]
JOB_FILE = (
    "; a comment\n[global]\nfilename=/dev/zero\nsize=64k\n\n[one] # too\nbs=8k ; too\n[two]\n"
)


def counts(document):
    return [(job["jobname"], job["groupid"], job["read"]["total_ios"]) for job in document["jobs"]]


def refusal(text, tmp_path, *more, **options):
    (tmp_path / "job.fio").write_text(text)
    done = ours("job.fio", *more, cwd=tmp_path, status=2, **options)
    assert done.stdout == ""
    return done.stderr


@pytest.mark.parametrize(
    "text",
    [
        JOB_FILE,
        JOB_FILE.replace("\n", "\r\n"),
        JOB_FILE.replace("\n", "\r"),
        "\ufeff" + JOB_FILE,
        JOB_FILE.replace("=", " =\t").replace("\n", " \n  "),
        JOB_FILE.rstrip(),
        JOB_FILE.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + JOB_FILE).encode("utf-32-be"),
        JOB_FILE.replace("too", "caf\u00e9").encode("latin-1"),
    ],
)
def test_a_job_file_reads_the_same_however_it_was_saved(text, tmp_path):
    (tmp_path / "job.fio").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert counts(report(tmp_path / "job.fio")) == [("one", 0, 8), ("two", 0, 16)]
    assert [row["ios"] for row in rawio_json("--jobs", tmp_path / "job.fio")["results"]] == [8, 16]


def test_a_path_that_is_not_utf8_names_the_same_file(tmp_path):
    (tmp_path / "job.fio").write_bytes(b"[j]\nsize=8k\nrw=write\nfilename=caf\xe9\n")
    ours("job.fio", cwd=tmp_path)
    assert sorted(os.listdir(bytes(tmp_path))) == [b"caf\xe9", b"job.fio"]


def test_sections_groups_and_globals_fall_as_in_fio(tmp_path):
    (tmp_path / "a.fio").write_text(
        JOB_FILE + "numjobs=2\n[global]\nbs=16k\n[three]\nname=renamed\nnew_group\n"
        "[four]\nstonewall\ngroup_reporting\nnumjobs=3\n[skipped]\n"
    )
    (tmp_path / "b.fio").write_text("[one]\nfilename=/dev/zero\nsize=8k\n")
    sections = [f"--section={name}" for name in ("one", "two", "three", "four")]
    line = ["--bs=2k", *sections, "-blocksize", "1k", "a.fio", "b.fio"]
    found = [counts(report(*line, program=run, cwd=tmp_path)) for run in (ours, theirs)]
    assert found[0] == found[1]
    assert found[0][-3:] == [("renamed", 1, 4), ("four", 2, 12), ("one", 3, 2)]


@pytest.mark.parametrize(
    "options",
    ["--bs=1k", "--bs=1KB", "--bs=1KiB", "--bs=1ki", "--bs=0x200", "--bs=01000", "--bs=512b"]
    + [
        "--kb_base=1000 --bs=1k",
        "--kb_base=1000 --bs=1KiB",
        "--bs=1k --kb_base=1000",
        "--bs=,1k",
        "--bs=1k,",
        "--numj=2",
        "--bssplit=8k/100:4k/0",
        "--bssplit=8k/100:4k/",
        "--percentile_list=50:99:",
    ],
)
def test_sizes_mean_what_they_do_in_fio(options):
    line = ["--filename=/dev/zero", "--size=1m", "--number_ios=1", "--group_reporting"]
    moved = [one_job(*line, *options.split(), program=run)["read"] for run in (ours, theirs)]
    assert moved[0]["io_bytes"] == moved[1]["io_bytes"]


@pytest.mark.parametrize(
    "line, made, noted",
    [
        ("--name=j --directory=a --filename=f", "a/f", False),
        ("--name=j --filename=f --directory=a", "f", True),
        ("--directory=a --name=j --filename=f --directory=b", "a/f", True),
        ("--name=j --directory=a:b --filename=f --numjobs=2", "a/f", False),
        ("together.fio", "a/f", False),
        ("apart.fio", "f", True),
    ],
)
def test_a_directory_counts_for_a_filename_only_where_it_does_in_fio(line, made, noted, tmp_path):
    (tmp_path / "together.fio").write_text("[j]\nfilename=f\ndirectory=a\n")
    (tmp_path / "apart.fio").write_text("[global]\nfilename=f\n[j]\ndirectory=a\n")
    for name in "ab":
        (tmp_path / name).mkdir()
    for run in theirs, ours:
        said = run("--size=8k", *line.split(), cwd=tmp_path).stderr
        assert list(tmp_path.rglob("f")) == [tmp_path / made]
        (tmp_path / made).unlink()
    assert ("filename comes before it" in " ".join(said.split())) == noted


def test_a_second_filename_does_not_replace_the_first(tmp_path):
    said = refusal("[global]\nfilename=a\nsize=8k\n[j]\nfilename=b\n", tmp_path)
    assert "job.fio:5: filename=b: not supported" in said and "as well as a;" in said


@pytest.mark.parametrize("name", ["/dev/zero", "by:path"])
def test_a_job_that_is_named_after_a_device_runs_on_it(name, tmp_path):
    (tmp_path / "by:path").symlink_to("/dev/zero")
    for run in ours, theirs:
        found = report(f"--name={name}", "--size=64k", program=run, cwd=tmp_path)
        assert counts(found) == [(name, 0, 16)] and os.listdir(tmp_path) == ["by:path"]


def test_includes_variables_and_keywords(tmp_path):
    (tmp_path / "inner.fio").write_text("bs=${RECORD}k\nsize=2 * $pagesize + $pagesize/2*4\n")
    (tmp_path / "job.fio").write_text("[j]\nfilename=/dev/zero\ninclude inner.fio\n")
    (job,) = report(tmp_path / "job.fio", env={"RECORD": "2"})["jobs"]
    size = 4 * os.sysconf("SC_PAGESIZE")
    assert (job["read"]["io_bytes"], job["read"]["total_ios"]) == (size, size // (2 * KIB))


@pytest.mark.parametrize(
    "line, message",
    [
        ("bs=${RAWIO_UNSET}", "bs: the variable RAWIO_UNSET is not set"),
        ("include job.fio", "include: job.fio includes itself"),
        ("include nothing.fio", "include: cannot read nothing.fio"),
        ("bz=4k", "bz: unknown option"),
        ("bs=1.5k", "bs=1.5k: '1.5k' is not a whole number"),
        ("bs", "bs: it needs a value"),
        ("size=99999999p", "is too large"),
        ("runtime=1y", "runtime=1y: give one whole number of seconds"),
        ("bssplit=4k/60:8k/50", "more than 100"),
        ("numjobs=1025", "from 1 to 1024"),
        ("[open", "a section begins with [NAME]"),
        ("exec_prerun=touch ran", "never runs a program"),
        ("ioengine=net\nport=1", "ioengine=net: not supported"),
        ("ioengine=http\nhttp_host=x", "ioengine=http: not supported"),
        ("latency_target=1ms", "sweep --max-p99"),
        ("nrfiles=0", "nrfiles=0: it must be from 1"),
        ("filesize=4k-x", "filesize=4k-x: "),
        ("percentile_list=", "is not a number"),
        ("trim_percentage=50", "use rw=trim"),
        ("fdatasync=1\nfsync=1", "together with fsync"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_made(line, message, tmp_path):
    said = refusal(f"[j]\nsize=64k\n{line}\n", tmp_path)
    assert said.startswith("rawio: job.fio:3: ") and message in said
    assert os.listdir(tmp_path) == ["job.fio"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("bs=4k\n[j]\n", "job.fio:1: 'bs=4k' stands before the first [section]"),
        ("[global]\n", "there is no job"),
        ("[j]\n", "j.0.0 does not exist, so give size"),
        ("[j]\n\0", "NUL bytes"),
        ("[j]\n" + ";" * MIB, "larger than the limit of 1 MiB"),
        ("[j]\nstonewall\n" * 4097, "more than 4096 jobs"),
        ("[j]\n" * 1025, "at most 1024 jobs run at one time"),
        ("[j]\ninclude 0\n", "nest more than 8 deep"),
        ("[j]\ndescription=" + "x" * 5000, "longer than 4095"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_a_file_that_cannot_be_run_and_the_limits(text, message, tmp_path):
    for depth in range(10):
        (tmp_path / str(depth)).write_text(f"include {depth + 1}\n")
    assert message in refusal(text, tmp_path)


@pytest.mark.parametrize("option", ["--client=h", "--server", "--trigger=x", "--terse-version=6"])
def test_what_the_program_does_not_do_is_refused_by_name(option):
    assert f"{option}: not supported" in ours("--name=j", *ZERO, option, status=2).stderr


@pytest.mark.slow
def test_every_option_of_fio_has_a_class(tmp_path):
    listed = theirs("--cmdhelp", status=(0, 1)).stdout
    for engine in theirs("--enghelp").stdout.split()[3:]:
        listed += theirs(f"--enghelp={engine}", status=(0, 1)).stdout
    names = set(re.findall(r"(?m)^ *([\w-]+) *: ", listed))
    assert len(names) > 250
    for name in names:
        (tmp_path / "job.fio").write_text(f"[j]\n{name}=1\n")
        said = ours("--parse-only", tmp_path / "job.fio", status=(0, 2)).stderr
        assert "unknown option" not in said
    (tmp_path / "job.fio").write_text("[j]\nno_such=1\n")
    assert "unknown option" in ours("--parse-only", tmp_path / "job.fio", status=2).stderr


@pytest.mark.skipif(not any(EXAMPLES.glob("*.fio")), reason="needs fio-examples")
def test_each_of_fios_examples_is_accepted_or_refused_by_an_options_name(tmp_path):
    accepted = []
    for path in sorted(EXAMPLES.glob("*.fio")):
        names = re.findall(r"\$\{(\w+)}", path.read_text())
        done = ours(
            "--parse-only",
            path,
            status=(0, 2),
            cwd=tmp_path,
            env={name: "read" if name.endswith("_RW") else "1" for name in names},
        )
        accepted += [path] * (done.returncode == 0)
        if done.returncode:
            number, name = re.match(rf"rawio: {path}:(\d+): ([\w-]+)", done.stderr).groups()
            assert "not supported" in done.stderr
            assert re.match(r"\s*\w", path.read_text().splitlines()[int(number) - 1]), name
    print(f"{len(accepted)} of {len(list(EXAMPLES.glob('*.fio')))} accepted")
    assert len(accepted) >= 30 and os.listdir(tmp_path) == []


def test_a_link_named_fio(tmp_path):
    (tmp_path / "fio").symlink_to(RAWIO)
    version = rawio("--version", program=tmp_path / "fio").stdout
    assert version == f"fio-3.33-{rawio('--version').stdout.replace(' ', '-')}"


def test_a_depth_that_the_engine_cannot_have_is_said():
    assert "the depth is 1, not 8" in ours("--name=j", *ZERO, "--iodepth=8").stderr


def test_a_dry_run_shows_a_command_that_does_the_same(tmp_path):
    disk = blank_file(tmp_path / "a disk", MIB)
    line = ["--name=j", f"--filename={disk}", "--rw=randread", "--bs=8k", "--numjobs=2", "--thread"]
    line += ["--offset=256k", "--group_reporting", "--clocksource=cpu", "--warnings-fatal"]
    shown = ours(*line, "--name=new", "--size=1m", "--rawio-dry-run", cwd=tmp_path).stdout
    assert "# without effect on the work: warnings-fatal, thread, clocksource\n" in shown
    assert "# would first make a file of 1 MiB, and WRITE all of it: new.0.0\n" in shown
    assert os.listdir(tmp_path) == ["a disk"]
    command = re.search(r"(?m)^rawio (.*)", shown)[1]
    done = rawio("-c", f"exec {RAWIO} --format json {command}", program="sh")
    assert f'"bytes": {2 * 768 * KIB},' in done.stdout and '"test": "RR"' in done.stdout


OLTP = """[global]
filename=/dev/rawio-no-such-disk
size=256k
[reader]
rw=randread
numjobs=2
[log]
rw=write
bs=16k
[later]
stonewall
"""


def test_jobs_gives_the_loads_to_a_plain_run_on_its_own_targets(tmp_path):
    (tmp_path / "oltp.fio").write_text(OLTP)
    disk = blank_file(tmp_path / "disk", MIB)
    rows = rawio_json("--jobs", tmp_path / "oltp.fio", disk)["results"]
    found = [(row["load"], row["test"], row["workers"], row["ios"]) for row in rows]
    assert found == [("reader", "RR", 2, 128), ("log", "SW", 1, 16), ("later", "SR", 1, 64)]
    assert rows[0]["phase"] == rows[1]["phase"] != rows[2].get("phase")


def test_jobs_with_no_target_uses_the_files_own_and_leaves_nothing(tmp_path):
    (tmp_path / "job.fio").write_text(f"[j]\ndirectory={tmp_path}\nsize=64k\nnumjobs=2\n")
    (row,) = rawio_json("--jobs", tmp_path / "job.fio")["results"]
    assert (row["ios"], row["job"]["file_per_worker"]) == (32, True)
    assert os.listdir(tmp_path) == ["job.fio"]


def test_jobs_in_compare(tmp_path):
    (tmp_path / "oltp.fio").write_text(OLTP)
    disks = [blank_file(tmp_path / name, MIB) for name in "ab"]
    document = rawio_json("compare", "--jobs", tmp_path / "oltp.fio", "--rounds", 2, *disks)
    assert len(document["comparisons"]) == 3


@pytest.mark.parametrize("more", [["-RR"], ["-c", "4k"], ["--and"]])
def test_jobs_takes_no_other_load(more, tmp_path):
    (tmp_path / "job.fio").write_text(JOB_FILE)
    assert "--jobs" in rawio("--jobs", tmp_path / "job.fio", *more, status=2).stderr


def test_a_job_file_as_a_target_is_still_measured_with_a_note(tmp_path):
    (tmp_path / "job.fio").write_text(JOB_FILE * 100)
    done = rawio("-RR", "-c", "4k", "-n", 1, "--cached", "job.fio", cwd=tmp_path)
    assert "RR" in done.stdout and "rawio fio job.fio" in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    "words, pointer",
    [("--bs=4k", "-c"), ("--iodepth 8", "-q"), ("--numjobs=2", "-p"), ("--engine libaio", "aio")],
)
def test_fios_spelling_on_a_plain_run_gets_a_pointer(words, pointer):
    said = rawio(*words.split(), "-s", "1m", "/dev/zero", status=2).stderr
    assert re.search(rf"rawio calls it {pointer}\b", said)
