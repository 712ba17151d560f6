"""rawio runs as root, so a link that somebody planted must never lead it to write elsewhere."""

import os
import re

import pytest
from support import MIB, blank_file, need, rawio

TREASURE = b"not rawio's to change\n"
COMMANDS = {
    "scratch": "-SW -n 2 -p 1 -s 1m arena",
    "output": "-RR -n 2 -p 1 disk -o arena/result.json",
    "state": "accept -p 1 -q 1 -t 1ms --state arena disk",
    "bad blocks": "accept -p 1 -q 1 -t 1ms --bad-blocks arena/list disk",
    "small files": "fs -s 64k -n 5 -t 1ms --files 2 arena",
}
# Whatever gives a file a name.
NAMING = r"O_CREAT|\b(mkdir|rename|link|symlink)(at2?)?\("


@pytest.fixture
def arena(tmp_path):
    """The directory that the planter may write to."""
    (tmp_path / "arena").mkdir()
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/treasure").write_bytes(TREASURE)
    blank_file(tmp_path / "disk", MIB)
    return tmp_path / "arena"


def naming_calls(command, arena):
    need("strace")
    log = arena.parent / "trace"
    strace = ["strace", "-fy", "-e", "trace=%file", "-o", log]
    rawio(*command.split(), prefix=strace, cwd=arena.parent)
    return [line for line in log.read_text().splitlines() if "arena" in line]


def assert_outside_is_untouched(arena):
    outside = arena.parent / "outside"
    assert os.listdir(outside) == ["treasure"]
    assert (outside / "treasure").read_bytes() == TREASURE


@pytest.mark.parametrize("name", COMMANDS)
def test_no_file_is_made_in_a_way_that_would_follow_a_link(name, arena):
    calls = naming_calls(COMMANDS[name], arena)
    writing = [call for call in calls if re.search("O_CREAT|O_TRUNC|O_TMPFILE", call)]
    assert writing
    assert [call for call in writing if not re.search("O_EXCL|O_NOFOLLOW|O_TMPFILE", call)] == []


@pytest.mark.parametrize("leads_to", ["outside/treasure", "outside/new", "outside"])
@pytest.mark.parametrize("name", ["output", "state", "bad blocks"])
def test_links_at_the_names_that_the_last_run_used(name, leads_to, arena):
    calls = [call for call in naming_calls(COMMANDS[name], arena) if re.search(NAMING, call)]
    names = {os.path.basename(path) for call in calls for path in re.findall(r'"(.*?)"', call)}
    assert names - {"arena"}
    for used in names - {"arena", "", "."}:
        (arena / used).unlink(missing_ok=True)
        (arena / used).symlink_to(arena.parent / leads_to)
    done = rawio(*COMMANDS[name].split(), cwd=arena.parent, status=3 if name == "state" else 2)
    assert "a regular file" in " ".join(done.stderr.split())
    assert_outside_is_untouched(arena)


def test_a_hard_link_at_the_output_is_not_written_through(arena):
    os.link(arena.parent / "outside/treasure", arena / "result.json")
    rawio(*COMMANDS["output"].split(), cwd=arena.parent)
    assert_outside_is_untouched(arena)
