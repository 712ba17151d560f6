"""No output replaces a read-only file, or another file of its command under any spelling."""

import os

import pytest
from support import MIB, rawio

RUN = "-SR -n 1 --cached"
JOB = "fio --name=j --size=8k"


def tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.fixture
def place(tmp_path):
    with open(tmp_path / "disk", "wb") as disk:
        disk.truncate(MIB)
    (tmp_path / "jobs.txt").write_text("[j]\nfilename=disk\ninclude more.txt\n")
    (tmp_path / "more.txt").write_text("size=8k\n")
    (tmp_path / "saved.json").write_text(
        rawio(*RUN.split(), "--format=json", tmp_path / "disk").stdout
    )
    (tmp_path / "sub").mkdir()
    (tmp_path / "here").symlink_to(".")
    os.link(tmp_path / "jobs.txt", tmp_path / "linked.txt")
    return tmp_path


@pytest.mark.parametrize("spelling", ["{}", "./{}", "sub/../{}", "here/{}"])
@pytest.mark.parametrize(
    "line, name",
    [
        ("--jobs jobs.txt -o {}", "jobs.txt"),
        ("--jobs jobs.txt -o {}", "linked.txt"),
        ("--jobs jobs.txt -o {}", "more.txt"),
        ("--jobs jobs.txt --overwrite {}", "more.txt"),
        ("fs --raw saved.json sub -o {}", "saved.json"),
        ("report saved.json -o {}", "saved.json"),
        ("compare saved.json saved.json -o {}", "saved.json"),
        (RUN + " disk -o new.json -o {}", "new.json"),
        (RUN + " disk -o new.csv --log {}", "new.csv"),
        ("accept disk --state sub -o new.txt --bad-blocks {}", "new.txt"),
        ("accept disk --state sub -o %{{id}}.txt --bad-blocks {}", "disk.txt"),
        ("accept disk --state new.txt -o {}", "new.txt"),
        ("powercut disk -t 10ms --receipts new.txt -o {}", "new.txt"),
        ("powercut --check disk --receipts more.txt -o {}", "more.txt"),
        ("fio jobs.txt --output={}", "more.txt"),
        ("fio jobs.txt --rawio-output={}", "jobs.txt"),
        (JOB + " --output={}", "j.0.0"),
        (JOB + " --filename=not/yet/../../new --output={}", "new"),
        (JOB + " --output=new.json --rawio-output={}", "new.json"),
        (JOB + " --write_bw_log=new --output={}", "new_bw.1.log"),
        (JOB + " --write_bw_log=new --filename={}", "new_bw.1.log"),
    ],
)
def test_a_file_has_one_use(line, name, spelling, place):
    before = tree(place)
    said = rawio(*line.format(spelling.format(name)).split(), cwd=place, status=2).stderr
    assert "both name" in said and name in said
    assert tree(place) == before


def test_standard_input_and_output_are_files_too(place):
    before = tree(place)
    for redirection, line in [
        ("<saved.json", "report - -o saved.json"),
        (">>more.txt", "powercut disk -t 10ms --receipts - -o more.txt"),
    ]:
        shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
        assert "both name" in rawio(*line.split(), prefix=shell, cwd=place, status=2).stderr
    assert tree(place) == before


def test_earlier_results_are_not_set_aside_over_a_job_file(place):
    (place / "saved.json.prev").write_text("[j]\nfilename=missing\n")
    before = tree(place)
    said = rawio("--jobs", "saved.json.prev", "-o", "saved.json", cwd=place, status=3).stderr
    assert "still holds an earlier run's results" in said and tree(place) == before


def test_a_list_of_bad_blocks_never_replaces_a_state_file(place):
    state = place / "sub" / "accept-0123456789abcdef.state"
    line = ["accept", "disk", "--state", "sub", "--bad-blocks", state]
    assert "state file" in rawio(*line, cwd=place, status=2).stderr and not state.exists()


@pytest.mark.parametrize(
    "line, name",
    [
        (RUN + " disk -o a.txt", "a.txt"),
        (RUN + " disk --log a.csv", "a.csv"),
        ("accept disk --state sub --bad-blocks a", "a"),
        ("accept disk --state sub -o %{id}.txt", "disk.txt"),
        (JOB + " --output=a", "a"),
        (JOB + " --rawio-output=a.txt", "a.txt"),
        (JOB + " --write_bw_log=a", "a_bw.1.log"),
    ],
)
def test_a_read_only_file_is_not_replaced(line, name, place):
    (place / name).write_text("kept\n")
    (place / name).chmod(0o444)
    before = tree(place)
    assert f"{name}: it is read-only" in rawio(*line.split(), cwd=place, status=2).stderr
    assert tree(place) == before


def test_a_refused_acceptance_makes_no_directory_for_its_state(place):
    (place / "disk").write_bytes(b"a user's words. " * (MIB // 16))
    rawio("accept", "disk", "--state", "new/state", cwd=place, status=3)
    assert not (place / "new").exists()
