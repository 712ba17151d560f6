"""What scripts/stripe-compare refuses before it builds anything. tests/vm has the rest."""

import os
import subprocess

import pytest
from support import RAWIO, ROOT, digest, need, rawio


@pytest.fixture
def refuse(loop, tmp_path, monkeypatch):
    need("mdadm", "lvm")
    monkeypatch.setenv("RAWIO", RAWIO)
    members = [loop(16 << 20), loop(16 << 20)]

    def run(*options, status):
        before = [digest(member.image) for member in members]
        command = [ROOT / "scripts/stripe-compare", *options, *(m.path for m in members)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode in (status if isinstance(status, tuple) else [status]), done.stderr
        assert [digest(member.image) for member in members] == before
        assert not list(tmp_path.iterdir())
        return done.stderr

    run.members = members
    return run


def test_bad_arguments(refuse):
    for options, words in (
        (("--stripes", "48k"), "power of two"),
        (("--stripes", "64"), "needs a unit"),
        (("--stripes", ","), "names no size"),
        (("--layouts", "bare,raid5"), "3 or more members"),
        (("--layouts", "bare,ccd"), "Linux has no layout 'ccd'"),
        (("--layouts", "md-64k,md-65536"), "needs a unit"),
        (("--layouts", "md-1m,md-1024k"), "two or more to compare"),
        (("--baseline", "md"), "needs a chunk size"),
        (("--first-sync", "never"), "wait or skip"),
        (("--blocks", "1"), "2 or more"),
        (("-s", "1g"), "does not fit"),
        (("-p", "2 --overwrite"), "-p"),
        (("-p", "2\n--overwrite"), "line break"),
        (("--force",), "unknown option"),
        (("-o", "."), "new directory"),
    ):
        assert words in refuse(*options, status=2)
    assert "not a block device" in refuse("/dev/null", status=3)


def test_the_plan_names_the_baseline_first_and_says_how_raid_syncs(refuse):
    options = "--dry-run --layouts bare,raid10,md-1m --stripes 8k,16k --baseline raid10-16k"
    said = refuse(*options.split(), "--first-sync", "skip", status=0)
    assert "of raid10-16k bare raid10-8k md-1024k, on" in said and "first sync: skipped" in said


def test_a_member_in_use_is_refused_even_with_consent(refuse, mount):
    need("mkfs.ext4")
    member = refuse.members[1].path
    subprocess.run(["mkfs.ext4", "-q", member], check=True)
    assert "ext4" in refuse(status=3)
    mount(member, "-o", "ro")
    assert "mounted" in refuse("--overwrite", status=3)


def test_one_member_that_holds_data_stops_everything(refuse):
    member = refuse.members[1].path
    with open(member, "r+b", buffering=0) as disk:
        disk.write(b"the only copy")
        os.fsync(disk)
    assert member in refuse(status=3)
    assert member in refuse("--overwrite=ANOTHER", status=3)
    assert "nothing was changed" in refuse("--overwrite", "--dry-run", status=0)


def test_a_member_named_twice_is_refused(refuse):
    member = refuse.members[1].path
    assert member in refuse("--overwrite", member, status=3)


def test_help_leads_to_the_script():
    for command in [], ["compare"]:
        assert "stripe-compare" in rawio(*command, "--help").stdout
