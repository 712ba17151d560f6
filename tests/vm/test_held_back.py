"""Figures that a cgroup, a rebuild or a stripe has spoilt say so, on the real kernel."""

import json
import re

import pytest
from guarding import WRITE
from pauses import again_after_a_pause, bound_on_time
from support import warning_codes

READ = "rawio -RR -p 1 -c 4k --format json"
CGROUPS = "/sys/fs/cgroup"


def documents(text):
    return [json.loads(each) for each in re.findall(r"^\{$.*?^\}$", text, re.M | re.S)]


def results(guest, script):
    return [row for document in documents(guest.check(script)) for row in document["results"]]


def warning(row, code):
    return next((each["message"] for each in row["warnings"] if each["code"] == code), "")


VERSION_2 = {
    "mount": f"mount -t cgroup2 none {CGROUPS}; echo +cpu +io >{CGROUPS}/cgroup.subtree_control",
    "groups": f"{CGROUPS}/job",
    "io": ("job/io.max", "riops=50"),
    "cpu": ("job/cpu.max", "20000 100000"),
    "unmount": f"echo -cpu -io >{CGROUPS}/cgroup.subtree_control",
}
VERSION_1 = {
    "mount": f"""mount -t tmpfs none {CGROUPS}
        for each in cpu,cpuacct blkio; do
            mkdir {CGROUPS}/$each
            until mount -t cgroup -o $each none {CGROUPS}/$each; do sleep 0.1; done
        done""",
    "groups": f"{CGROUPS}/cpu,cpuacct/job {CGROUPS}/blkio/job",
    "io": ("blkio/job/blkio.throttle.read_iops_device", "50"),
    "cpu": ("cpu,cpuacct/job/cpu.cfs_quota_us", "20000"),
    "unmount": f"umount {CGROUPS}/*",
}


# Version 1 comes last, since it keeps its controllers for a while after it is unmounted.
@again_after_a_pause
@pytest.mark.parametrize("version", [VERSION_2, VERSION_1], ids=["2", "1"])
def test_a_cgroups_limit_is_named(guest, version):
    limited, free = guest.spares(2)
    groups, (io_file, io_limit), (cpu_file, cpu_limit) = map(version.get, ("groups", "io", "cpu"))
    take_down = f"rmdir {groups}; {version['unmount']}; umount {CGROUPS}"
    with guest.holding(f"{version['mount']}; mkdir {groups}", take_down):
        slow, unlimited, starved = results(
            guest,
            f"""for group in {groups}; do echo $$ >$group/cgroup.procs; done
            echo $(cat /sys/block/{limited[5:]}/dev) {io_limit} >{CGROUPS}/{io_file}
            {READ} -t 1s --min-iops 1000 {limited} || test $? = 1
            {READ} -t 300ms {free}
            echo {cpu_limit} >{CGROUPS}/{cpu_file}
            exec {READ} -t 500ms -s 1g /dev/zero""",
        )
    # A limit is due to be named only if the run came near it.
    with bound_on_time():
        assert slow["iops"] > 0.8 * 50 and starved["ios"] > 0
    assert f"{io_file.rpartition('/')[2]} {limited} {io_limit} in" in warning(slow, "throttled")
    assert "throttled" in slow["promises"][0]["message"] and "-q" not in json.dumps(
        slow["promises"]
    )
    assert "throttled" not in warning_codes(unlimited)
    assert re.search(f"{cpu_file.rpartition('/')[2]} .* 20% of", warning(starved, "throttled"))
    assert "other programs" not in warning(starved, "cpu-bound")


def test_an_array_that_is_not_whole_is_named_through_what_lies_on_it(guest):
    one, two = guest.spares(2)
    create = f"""mdadm --create /dev/md0 --run --level 1 -n 2 --size 32M --assume-clean {one} {two}
        echo 1 >/sys/block/md0/md/sync_speed_min; echo 1 >/sys/block/md0/md/sync_speed_max
        addpart /dev/md0 1 2048 32768
        dmsetup create mapped --table '0 16384 linear /dev/md0p1 0'"""
    read = f"{READ} -n 4 /dev/mapper/mapped"
    take_down = "dmsetup remove mapped; mdadm --stop /dev/md0"
    with guest.holding(create, take_down):
        whole, degraded, rebuilding = results(
            guest,
            f"""{read}; mdadm /dev/md0 --fail {two}
            until mdadm /dev/md0 --remove {two}; do sleep 0.1; done; {read}
            mdadm --zero-superblock {two}; mdadm /dev/md0 --add {two}
            until grep -q recover /sys/block/md0/md/sync_action; do sleep 0.1; done; {read}""",
        )
        shown = guest.check("rawio info /dev/md0p1; rawio info")
    assert "rebuilding" not in warning_codes(whole)
    assert "md0 is degraded, without 1 of its 2 members," in warning(degraded, "rebuilding")
    assert "and is rebuilding" in warning(rebuilding, "rebuilding")
    assert re.search(r"Array +md0 is degraded", shown) and "/dev/md0: md0 is degraded" in shown


def test_aligned_records_make_one_member_io_each(guest):
    one, two, plain = guest.spares(3)
    create = f"mdadm --create /dev/md0 --run --level 0 --chunk 64 -n 2 {one} {two}"
    statistics = f"/sys/block/{one[5:]}/stat /sys/block/{two[5:]}/stat"
    count = "awk '{ reads += $1 + $2 } END { print reads }' " + statistics
    load = "-RR -p 1 -c 64k --format json"
    with guest.holding(create, "mdadm --stop /dev/md0"):
        text = guest.check(
            f"""{count}; rawio {load} -n 200 --seed 1 /dev/md0; {count}
            rawio compare {load} -n 40 --rounds 2 --align record /dev/md0 {plain}; {count}"""
        )
    first, second, third = map(int, re.findall(r"^\d+$", text, re.M))
    (straddling,), (aligned, _) = (document["results"] for document in documents(text))
    assert "touches 1.94" in warning(straddling, "straddles")
    assert second - first == pytest.approx(1.94 * 200, rel=0.05)
    assert "straddles" not in warning_codes(aligned)
    assert third - second == aligned["ios"]


@pytest.mark.parametrize("node", ["char", "block"])
def test_a_trim_takes_its_range_and_no_more(guest, node):
    space = guest.nvme("4kn")
    write = " ".join(map(str, WRITE))
    zero = f"cmp -s -n 1M -i $at:0 {space.block} /dev/zero && echo zero || echo data"
    seen = guest.check(
        f"""rawio -SW -p 1 -c 1m -n 8 -s 8m {space.block} >&2
        rawio {write} --trim-first --offset 2m -s 4m {getattr(space, node)} >&2
        for at in 1M 3M 5M 6M; do {zero}; done"""
    )
    assert seen.split() == ["data", "zero", "zero", "data"]


def test_a_member_that_merges_keeps_no_promise_for_the_device_above_it(guest):
    """The member serves one request at a time, in 2 ms, and the rest wait in its scheduler."""
    with guest.null_blk("irqmode=2 completion_nsec=2000000 hw_queue_depth=1") as disk:
        queue = f"/sys/block/{disk.removeprefix('/dev/')}/queue"
        create = f"""echo mq-deadline >{queue}/scheduler; echo 256 >{queue}/nr_requests
            modprobe dm_mod; dmsetup create mapped --table '0 65536 linear {disk} 0'"""
        with guest.holding(create, "dmsetup remove mapped"):
            load = "-SR -c 4k -p 1 -q 64 -n 2000 --min-iops 750 --format json"
            done = guest.run(f"rawio {load} /dev/mapper/mapped")
    (row,) = json.loads(done.stdout)["results"]
    assert done.returncode == 1 and row["promises"][0]["measured"] <= 500
    assert f"2000 I/Os into {row['device_requests']} requests" in warning(row, "merged")
