"""scripts/stripe-compare, on real md and LVM. tests/cli has what it refuses before it builds."""

import json
import re
import shutil

import pytest

QUICK = "--stripes 64k -s 4m -RR -p 1 -n 50"
START, EXTENT = 4 << 20, 4 << 20


@pytest.fixture
def stripe(guest):
    """Runs the script, and `spy` in place of each measurement, with the device in $last.

    Starting programs is what takes the time here, so `first` runs one layout before `bare`.
    """

    def run(members, spy, first=None, options=""):
        home = guest.share / "stripe"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        measures = f'case " $* " in *" --seed "*)\nfor last; do :; done\n{spy}\nesac'
        programs = {"spy": f'{measures}\nexec rawio "$@"'}
        if first:
            programs["od"] = "echo 0"
            options += f" --layouts {first},{'md' if first == 'bare' else 'bare'}"
        for name, text in programs.items():
            (home / name).write_text(f"#!/bin/sh\n{text}\n")
            (home / name).chmod(0o755)
        return guest.run(
            "cd /mnt/share/stripe; PATH=$PWD:$PATH RAWIO=spy "
            f"stripe-compare -o out --blocks 2 {QUICK} {options} {' '.join(members)}; exit $?"
        )

    run.read = lambda name: (guest.share / "stripe" / name).read_text()
    return run


def assert_left_blank(guest, members):
    checks = [f"cmp -n {START + EXTENT + (1 << 20)} /dev/zero {member}" for member in members]
    left = guest.check("\n".join([*checks, "echo /sys/block/*"]))
    assert not re.search("/(md|dm-)", left)


def test_one_table_and_page_from_the_same_extents(guest, stripe):
    members = guest.spares(2)
    done = stripe(
        members,
        """case $last in
        /dev/md*) (cd /sys/block/${last#/dev/}/md; echo md $(cat level chunk_size dev-*/offset)) ;;
        */stripe) echo lvm $(dmsetup table $last) ;;
        *) echo bare "$@" ;;
        esac >>seen""",
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("RR against bare") == 1 and "2 paired runs" in done.stdout
    saved = json.loads(stripe.read("out/stripes.json"))
    assert [(row["id"], row["ios"]) for row in saved["results"]] == [
        ("bare", 100),
        ("md-64k", 100),
        ("lvm-64k", 100),
    ]
    for comparison in saved["comparisons"]:
        assert (comparison["basis"], comparison["samples"]) == ("paired-runs", 2)
    assert all(row["job"]["prefill"] for row in saved["results"])
    assert "lvm-64k" in stripe.read("out/stripes.html")

    seen, start = stripe.read("seen"), START // 512
    assert seen.count(f"md raid0 65536 {start} {start}\n") == 2
    lvm = rf"lvm 0 {2 * EXTENT // 512} striped 2 128 \S+ {start} \S+ {start}\n"
    assert len(re.findall(lvm, seen)) == 2
    assert seen.count(f"--offset 4m -s 4m {members[0]}\n") == 2
    assert_left_blank(guest, members)


RAID_STATE = """(cd /sys/block/${last#/dev/}/md
    echo $(cat level chunk_size sync_action degraded resync_start sync_completed last_sync_action \
        component_size dev-*/offset)) >>seen"""


def test_raid_is_measured_after_its_sync_and_against_any_baseline(guest, stripe):
    members = guest.spares(4)
    beyond = f"bs=1M seek={(START + EXTENT) >> 20} conv=fsync status=none"
    guest.check(
        f"modprobe --all raid10 raid456; echo 'the only copy' | dd of={members[0]} {beyond}"
    )
    options = "--overwrite --layouts raid10,raid5-128k --baseline raid5-128k"
    done = stripe(members, RAID_STATE, options=options)
    assert done.returncode == 0, done.stderr
    assert "RR against raid5-128k" in done.stdout and "first sync: waited for" in done.stderr
    rest = f"{EXTENT >> 10}" + f" {START // 512}" * 4
    assert set(stripe.read("seen").splitlines()) == {
        f"raid10 65536 idle 0 none none resync {rest}",
        f"raid5 131072 idle 0 none none recovery {rest}",
    }
    assert (
        guest.check(f"tail -c +{START + EXTENT + 1} {members[0]} | head -c 13") == "the only copy"
    )
    assert_left_blank(guest, members[1:])


def test_the_first_sync_can_be_skipped(guest, stripe):
    members = guest.spares(4)
    guest.check("modprobe raid456")
    done = stripe(members, RAID_STATE + "; exit 4", first="raid6", options="--first-sync skip")
    assert done.returncode == 4 and "first sync: skipped" in done.stderr, done.stderr
    assert stripe.read("seen").startswith("raid6 65536 idle 0 none none none ")
    assert_left_blank(guest, members)


def test_a_failure_takes_the_array_down_whatever_the_nodes_are_called(guest, stripe):
    members = guest.spares(2)
    nodes = ["/dev/left", "/dev/right"]
    copy = "\n".join(f"cp -a {member} {node}" for member, node in zip(members, nodes))
    with guest.holding(copy, f"rm {' '.join(nodes)}"):
        done = stripe(nodes, "echo data >$last; echo broken >&2; exit 4", first="md-64k")
    assert done.returncode == 4 and "broken" in done.stderr, done.stderr
    assert_left_blank(guest, members)


def test_a_signal_takes_the_volume_down(guest, stripe):
    members = guest.spares(2)
    done = stripe(members, "echo data >$last; kill $PPID; exec sleep 600", first="lvm-64k")
    assert done.returncode == 143, done.stderr
    assert_left_blank(guest, members)


def test_a_disk_that_takes_a_members_name_is_left_alone(guest, stripe):
    one, two = guest.spares(2)
    swap = f"""cd -P /sys/block/{two[5:]}/device; name=${{PWD##*/}}
        cd /sys/bus/virtio/drivers/virtio_blk; echo $name >unbind; echo $name >bind
        echo 'the only copy' >{two}; exit"""
    done = stripe([one, two], swap, first="bare")
    assert done.returncode == 4 and f"{two} is no longer the disk" in done.stderr, done.stderr
    assert guest.check(f"head -c 13 {two}") == "the only copy"
