"""scripts/stripe-compare, on real md and LVM."""

import json
import re

QUICK = "--stripes 64k -s 4m -RR -p 2 -n 200"
LEFT_OVER = "ls /sys/block | grep -E '^(md|dm-)' || true"
START, EXTENT = 4 << 20, 4 << 20


def spy(guest, body):
    """A stand-in for rawio that runs `body` before each measurement, with the device in $last."""
    script = (
        '#!/bin/sh\ncase " $* " in *" --seed "*)\nfor last; do :; done\n'
        f'{body}\nesac\nexec rawio "$@"\n'
    )
    guest.put("/tmp/spy", script.encode())
    return "chmod +x /tmp/spy; rm -rf /tmp/out; RAWIO=/tmp/spy stripe-compare -o /tmp/out"


def assert_left_blank(guest, members):
    checks = [f"cmp -n {2 * (START + EXTENT)} /dev/zero {member}" for member in members]
    assert guest.check("\n".join([*checks, LEFT_OVER])) == ""


def test_one_table_and_page_from_the_same_extents(guest):
    members = guest.spares(2)
    command = spy(
        guest,
        """case $last in
        /dev/md*) cd /sys/block/${last#/dev/}/md; echo md $(cat level chunk_size dev-*/offset) ;;
        */stripe) echo lvm $(dmsetup table $last) ;;
        *) echo bare "$@" ;;
        esac >>/tmp/seen""",
    )
    table = guest.check(f"rm -f /tmp/seen; {command} --blocks 2 {QUICK} {' '.join(members)}")
    assert table.count("RR against bare") == 1 and "2 paired runs" in table
    saved = json.loads(guest.get("/tmp/out/stripes.json"))
    assert [(row["id"], row["ios"]) for row in saved["results"]] == [
        ("bare", 400),
        ("md-64k", 400),
        ("lvm-64k", 400),
    ]
    for comparison in saved["comparisons"]:
        assert (comparison["basis"], comparison["samples"]) == ("paired-runs", 2)
    assert all(row["job"]["prefill"] for row in saved["results"])
    assert b"lvm-64k" in guest.get("/tmp/out/stripes.html")

    seen, start = guest.get("/tmp/seen").decode(), START // 512
    assert seen.count(f"md raid0 65536 {start} {start}\n") == 2
    lvm = rf"lvm 0 {2 * EXTENT // 512} striped 2 128 \S+ {start} \S+ {start}\n"
    assert len(re.findall(lvm, seen)) == 2
    assert seen.count(f"--offset 4m -s 4m {members[0]}\n") == 2
    assert_left_blank(guest, members)


def test_a_member_that_the_guard_refuses_stops_everything(guest):
    one, two = guest.spares(2)
    guest.check(f"echo 'the only copy' | dd of={two} conv=fsync")
    for options, status, words in (
        (f"{one} {two}", 3, two),
        (f"--overwrite=LABSPARE0 {one} {two}", 3, two),
        (f"--overwrite --dry-run {one} {two}", 0, "nothing was changed"),
        (f"--overwrite {two} {two}", (2, 3), two),
    ):
        done = guest.run(f"stripe-compare -o /tmp/refused {QUICK} {options}")
        assert done.returncode in (status if isinstance(status, tuple) else (status,)), done.stderr
        assert words in done.stderr
    assert guest.check(f"test ! -e /tmp/refused; head -c 13 {two}") == "the only copy"
    assert_left_blank(guest, [one])


def test_a_failure_takes_the_array_down(guest):
    members = guest.spares(2)
    command = spy(guest, 'case $last in /dev/md*) rawio "$@"; echo broken >&2; exit 4 ;; esac')
    done = guest.run(f"{command} {QUICK} {' '.join(members)}")
    assert done.returncode == 4 and "broken" in done.stderr, done.stderr
    assert_left_blank(guest, members)


def test_a_signal_takes_the_volume_down(guest):
    members = guest.spares(2)
    command = spy(guest, 'case $last in */stripe) rawio "$@"; kill $PPID; exec sleep 600 ;; esac')
    done = guest.run(f"{command} {QUICK} {' '.join(members)}; echo $?")
    assert done.stdout == "143\n", done.stderr
    assert_left_blank(guest, members)
