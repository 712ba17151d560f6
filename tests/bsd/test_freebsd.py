"""The FreeBSD back end, against a stand-in for its kernel."""

import time

import pytest
from guarding import poke
from support import KIB, MIB, blank_file

DISK = {"descr": "ST4000", "ident": "Z1"}
# A stand-in's call hangs for 20 s, and no pause of the machine comes near this.
BEFORE_A_HANG_ENDS = ("--stall", "4s")


@pytest.mark.parametrize("sector", [512, 4096, 1536])
def test_the_four_tests_run_and_flush_and_run_again(freebsd, sector):
    image = freebsd.add("da2", 6 * MIB, sector=sector, **DISK)
    for _ in range(2):
        results = freebsd.json("-a", "-n", 64, "/dev/da2")["results"]
        assert [(row["id"], row["ios"]) for row in results] == [("da2", 64)] * 4
        assert "da2 flush" in freebsd.events()
    assert image.read_bytes()[:MIB].count(0) < MIB / 100
    target = results[0]["target"]
    assert (target["kind"], target["model"], target["serial"]) == ("character", "ST4000", "Z1")


def test_a_read_test_never_opens_for_writing(freebsd):
    freebsd.add("da2", mounted="/srv", **DISK)
    assert "mounted on /srv" in freebsd.run("-RR", "-n", 8, "/dev/da2").stderr
    assert "da2 open-to-write" not in freebsd.events()


def test_data_needs_consent_and_a_serial_that_fits_one_disk(freebsd):
    poke(freebsd.add("da2", **DISK), 510, b"\x55\xaa")
    write = ("-SW", "-n", 8, "/dev/da2")
    assert "MBR" in freebsd.run(*write, status=3).stderr
    freebsd.add("da3", **DISK)
    assert "also fits /dev/da3" in freebsd.run(*write, "--overwrite=Z1", status=3).stderr
    del freebsd.nodes["da3"]
    freebsd.run(*write, "--overwrite=Z1")


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({"mounted": "/srv"}, "mounted on /srv"),
        ({"swap": 1}, "active as swap"),
        ({"exclusive": 1}, "ZFS or a GEOM class"),
        ({"writers": 1}, "open for writing"),
        ({"readers": 1}, "mounted read-only"),
        ({"zone_mode": 4}, "host-managed"),
    ],
)
def test_a_disk_in_use_is_refused(freebsd, settings, cause):
    freebsd.add("da2", **DISK, **settings)
    assert cause in freebsd.refusal("/dev/da2")


def test_relatives_in_use_protect_a_disk_and_strangers_do_not(freebsd):
    freebsd.add("da2", lunid=5000, **DISK)
    freebsd.add("da20p1", mounted="/srv")
    freebsd.run("-SW", "-n", 8, "/dev/da2")
    assert "named twice" in freebsd.refusal("/dev/da2", "/dev/da2")
    freebsd.add("da7", lunid=5000, exclusive=1, **DISK)
    assert "the same disk as /dev/da7" in freebsd.refusal("/dev/da2")
    freebsd.add("da2p1", mounted="/var")
    assert "/dev/da2p1 is mounted on /var" in freebsd.refusal("/dev/da2")


def test_a_file_in_use_is_refused(freebsd, tmp_path):
    file = blank_file(tmp_path / "file.img", 8 * MIB)
    freebsd.run("-SW", "-n", 8, file)
    freebsd.add("md0", file=file)
    assert "backing the memory disk /dev/md0" in freebsd.refusal(file)
    freebsd.settings["written"] = file
    assert "process 4242, bhyve" in freebsd.refusal(file)


@pytest.mark.parametrize(
    "call",
    "DIOCGMEDIASIZE DIOCGSECTORSIZE kern.geom.confxml kern.proc vm.swap_info getmntinfo".split(),
)
def test_a_failed_check_is_a_refusal(freebsd, call):
    freebsd.add("da2", **DISK)
    freebsd.settings["fail"] = call
    assert "cannot" in freebsd.refusal("/dev/da2")
    assert "machine failed" in freebsd.events()


def test_a_failed_flush_fails_the_run(freebsd):
    freebsd.add("da2", **DISK)
    freebsd.settings["fail"] = "DIOCGFLUSH"
    assert "flush" in freebsd.run("-SW", "-n", 8, "/dev/da2", status=4).stderr


def test_a_tape_is_not_even_opened(freebsd):
    freebsd.add("sa0", outside_geom=1)
    assert "tape" in freebsd.refusal("/dev/sa0")
    assert freebsd.events() == []


def test_a_stripe_is_no_block_size(freebsd):
    freebsd.add("da2", stripe=4096, **DISK)
    freebsd.add("stripe/st0", stripe=16 * KIB, stripe_offset=4096, **{"class": "STRIPE"})
    disk, stripe = freebsd.json("info", "/dev/da2", "/dev/stripe/st0")["targets"]
    assert disk["physical_block"] == 4096 and "stripe_chunk" not in disk
    assert "physical_block" not in stripe
    assert (stripe["stripe_chunk"], stripe["stripe_offset"]) == (16 * KIB, 12 * KIB)


@pytest.mark.parametrize("name, physical", [("da2", None), ("ada2", 4096)])
def test_a_scsi_disks_unit_of_discarding_is_no_physical_sector(freebsd, name, physical):
    freebsd.add(name, stripe=4096, candelete=1, **DISK)
    assert freebsd.json("info", f"/dev/{name}")["targets"][0].get("physical_block") == physical
    assert ("4096 physical" in freebsd.run("info", f"/dev/{name}").stdout) == bool(physical)


def add_volume(freebsd, name, kind, *members, **settings):
    for member in members:
        if member not in freebsd.nodes:
            freebsd.add(member, descr="ST4000", ident=f"Z-{member}")
    return freebsd.add(name, on=",".join(members), **{"class": kind}, **settings)


@pytest.mark.parametrize("name", ["ccd0", "ccd0p1", "stripe/st0"])
def test_no_flush_or_zone_query_goes_to_a_ccd_and_the_result_says_so(freebsd, name):
    add_volume(freebsd, "ccd0", "CCD", "da1", "da2")
    if name != "ccd0":
        add_volume(freebsd, name, "STRIPE" if "/" in name else "PART", "ccd0")
    read, write = freebsd.json("-RR", "-SW", "-n", 8, *BEFORE_A_HANG_ENDS, f"/dev/{name}")[
        "results"
    ]
    assert not [event for event in freebsd.events() if event.endswith(("hung", "flush"))]
    assert "no-flush" not in str(read["warnings"]) and "unflushed" not in read["job"]
    assert "no-flush" in str(write["warnings"]) and write["job"]["unflushed"]
    assert "/dev/ccd0" in write["target"]["no_flush"]


def test_a_ccd_is_accepted_and_verified_but_no_flush_is_timed_or_trusted(freebsd, tmp_path):
    add_volume(freebsd, "ccd0", "CCD", "da1", "da2")
    assert "cannot be flushed" in freebsd.refusal("--sync", 1, "/dev/ccd0")
    cut = freebsd.run("powercut", "--receipts", tmp_path / "receipts", "/dev/ccd0", status=3)
    assert "cannot be flushed" in cut.stderr
    freebsd.run("-RW", "--verify", "-n", 8, *BEFORE_A_HANG_ENDS, "/dev/ccd0")
    accepted = freebsd.json("accept", "-t", "50ms", *BEFORE_A_HANG_ENDS, "/dev/ccd0")
    assert accepted["acceptance"][0]["verdict"] == "pass" and "no-flush" in str(accepted)


def test_a_stripe_of_disks_is_flushed(freebsd):
    add_volume(freebsd, "stripe/st0", "STRIPE", "da1", "da2")
    assert "no-flush" not in str(freebsd.json("-SW", "-n", 8, "/dev/stripe/st0"))
    assert "stripe/st0 flush" in freebsd.events()


@pytest.mark.parametrize("name, kind", [("ccd0", "CCD"), ("stripe/st0", "STRIPE")])
def test_a_member_of_an_idle_volume_is_refused_by_every_name(freebsd, name, kind):
    add_volume(freebsd, "da1p1", "PART", "da1", size=2 * MIB)
    add_volume(freebsd, "da1p2", "PART", "da1", size=2 * MIB, offset=2 * MIB)
    add_volume(freebsd, "gpt/one", "LABEL", "da1p1", size=2 * MIB)
    add_volume(freebsd, "diskid/DISK-2", "LABEL", "da2")
    add_volume(freebsd, "da2p1", "PART", "da2", size=2 * MIB, offset=MIB)
    add_volume(freebsd, name, kind, "gpt/one", "da2")
    for member in "da1", "da1p1", "gpt/one", "da2", "diskid/DISK-2", "da2p1":
        assert f"a member of /dev/{name})" in freebsd.refusal(f"/dev/{member}")
    freebsd.run("-SW", "-n", 8, "/dev/da1p2")
    listed = {disk["path"]: disk.get("in_use") for disk in freebsd.json("info")["targets"]}
    member = f"it holds a member of /dev/{name}"
    assert listed == {"/dev/da1": member, "/dev/da2": member, f"/dev/{name}": None}


def test_a_member_of_a_stripe_that_lacks_another_is_refused(freebsd):
    add_volume(freebsd, "st0", "STRIPE", "da1", incomplete=1)
    assert "st0, of GEOM's class STRIPE" in freebsd.refusal("/dev/da1")


def pick(layer, *keys):
    return tuple(layer.get(key) for key in keys)


def names(layer):
    return [member["name"] for member in layer["members"]]


def test_a_ccd_has_its_interleave_and_its_members_in_order_down_to_the_disks(freebsd, tmp_path):
    add_volume(freebsd, "da1p1", "PART", "da1", size=2 * MIB, offset=MIB)
    add_volume(freebsd, "ccd0", "CCD", "da2", "da1p1", interleave=128)
    assert "its interleave" in freebsd.stack("/dev/ccd0")["unseen"]
    freebsd.add("geom.ctl", outside_geom=1)
    ccd = freebsd.stack("/dev/ccd0")
    assert pick(ccd, "kind", "placement", "chunk_bytes", "data_members") == (
        "ccd",
        "stripe",
        64 * KIB,
        2,
    )
    assert names(ccd) == ["da2", "da1p1"] and "unseen" not in ccd
    (disk,) = ccd["members"][1]["members"]
    assert pick(disk, "kind", "serial", "offset_bytes") == ("disk", "Z-da1", MIB)
    freebsd.settings["from"] = "/dev/ccd0"
    assert freebsd.stack(tmp_path) == ccd
    freebsd.nodes["ccd0"]["flags"] = 6
    assert pick(freebsd.stack("/dev/ccd0"), "placement", "data_members") == ("striped-mirror", 1)


def test_a_gstripe_is_in_the_order_of_its_slots_and_a_shared_disk_is_listed_once(freebsd):
    for slot, name in enumerate(["da1p2", "da1p1"]):
        add_volume(freebsd, name, "PART", "da1", member=f"<Number>{slot}</Number>")
    config = "<Stripesize>16384</Stripesize><Status>Total=2,Online=2</Status><State>UP</State>"
    add_volume(freebsd, "stripe/st0", "STRIPE", "da1p1", "da1p2", config=config)
    stripe = freebsd.stack("/dev/stripe/st0")
    assert pick(stripe, "level", "state", "chunk_bytes", "data_members") == (
        "stripe",
        "up",
        16 * KIB,
        2,
    )
    assert names(stripe) == ["da1p2", "da1p1"]
    assert [part["members"][0].get("repeated") for part in stripe["members"]] == [None, True]


def test_a_mirror_tells_of_its_rebuild(freebsd):
    config = "<Components>2</Components><Balance>load</Balance><State>DEGRADED</State>"
    add_volume(freebsd, "mirror/m", "MIRROR", "da1", "da2", config=config)
    freebsd.nodes["da2"]["member"] = "<Synchronized>7%</Synchronized><State>SYNCHRONIZING</State>"
    mirror = freebsd.stack("/dev/mirror/m")
    assert pick(mirror, "activity", "done_pct", "missing", "state") == (
        "rebuilding",
        7,
        1,
        "degraded",
    )
    assert [member["role"] for member in mirror["members"]] == ["mirror", "spare"]


@pytest.mark.parametrize(
    "name, answers, link",
    [
        ("ada1", {"sata": 1, "word76": 0x10E}, ("sata", "1.5 Gbit/s", "6 Gbit/s", 150e6, True)),
        ("ada1", {"sata": 3, "word76": 0x10E}, ("sata", "6 Gbit/s", "6 Gbit/s", 600e6, False)),
        ("ada1", {"sata": 1, "word76": 0x100}, ("sata", "1.5 Gbit/s", None, 150e6, False)),
        ("da1", {"sas": 1200000}, ("sas", "12 Gbit/s", None, 1200e6, False)),
        ("nda1", {"lanes": 2}, ("pcie", "8 GT/s x2", "8 GT/s x4", 1969230768, True)),
    ],
)
def test_a_disks_link_comes_from_cam(freebsd, name, answers, link):
    freebsd.add(name, **DISK, **{"pass": 4})
    assert "its link" in freebsd.stack(f"/dev/{name}")["unseen"]
    freebsd.add("xpt0", outside_geom=1)
    freebsd.add("pass4", outside_geom=1, **answers)
    disk = freebsd.stack(f"/dev/{name}")
    found = pick(disk["link"], "kind", "speed", "most_speed", "bytes_per_s")
    assert (*found, "held_by" in disk["link"]) == link
    assert disk["firmware"] == ("2.5+" if name == "ada1" else "E004")


@pytest.mark.parametrize("spared, offset", [(0, None), (64 * KIB, 8192)])
def test_a_ccds_size_tells_whether_it_spares_its_members_first_sectors(freebsd, spared, offset):
    freebsd.add("geom.ctl", outside_geom=1)
    add_volume(freebsd, "ccd0", "CCD", "da1", "da2", size=2 * (8 * MIB - spared), interleave=128)
    for member in freebsd.stack("/dev/ccd0")["members"]:
        assert pick(member, "offset_bytes", "used_bytes") == (offset, 8 * MIB - spared)


def test_each_members_figures_come_from_devstat(freebsd):
    freebsd.add("da10", busy_ms=1500, **DISK)
    freebsd.add("da1", busy_ms=30, **DISK)
    add_volume(freebsd, "ccd0", "CCD", "da1", "da10")
    read = ("-RR", "-n", 8, "/dev/ccd0")
    quick, slow = freebsd.json(*read)["results"][0]["members"]
    assert pick(quick, "name", "ios", "bytes") == ("da1", 15, 80 * KIB)
    assert (quick["mean_latency_ns"], slow["busy_ns"]) == pytest.approx((6e6, 1.5e9))
    freebsd.settings["fail"] = "kern.devstat.all"
    assert not freebsd.json(*read)["results"][0].get("members")


def test_a_label_bears_its_disks_serial(freebsd):
    freebsd.add("da2", **DISK)
    poke(add_volume(freebsd, "diskid/DISK-Z1", "LABEL", "da2"), 510, b"\x55\xaa")
    freebsd.run("-SW", "-n", 8, "--overwrite=Z1", "/dev/diskid/DISK-Z1")


def test_the_list_holds_more_disks_than_usual(freebsd):
    for unit in range(40):
        freebsd.add(f"da{unit}", **DISK)
    assert [disk["path"] for disk in freebsd.json("info")["targets"]] == [
        f"/dev/da{unit}" for unit in range(40)
    ]


@pytest.mark.parametrize("name", ["ccd0", "da3", "stripe/st1", "zvol/tank/vm"])
def test_a_depth_beyond_max_buf_aio_is_refused_only_where_it_applies(freebsd, name):
    add_volume(freebsd, "ccd0", "CCD", "da1", "da2")
    add_volume(freebsd, "stripe/st0", "STRIPE", "da4", "da5")
    freebsd.add("zvol/tank/vm", outside_geom=1)
    freebsd.add("da3", mapped=1, **DISK)
    freebsd.add("da6", mapped=1, **DISK)
    add_volume(freebsd, "stripe/st1", "STRIPE", "da6", "da7")
    assert "raise vfs.aio.max_buf_aio" in freebsd.refusal("-p", 1, "-q", 17, f"/dev/{name}")
    read = ("-RR", "-p", 1, "-n", 64, "-q")
    freebsd.run(*read, 16, f"/dev/{name}")
    freebsd.run(*read, 32, "/dev/stripe/st0")
    freebsd.settings["max_buf_aio"] = 32
    freebsd.run(*read, 32, f"/dev/{name}")


@pytest.mark.slow
@pytest.mark.parametrize(
    "call", "open open-to-write DIOCGMEDIASIZE DIOCZONECMD kern.geom.confxml kern.proc".split()
)
def test_stall_covers_every_call_that_can_reach_a_disk(freebsd, call):
    freebsd.add("da2", **DISK)
    freebsd.settings["hang"] = call
    done = freebsd.run("-SW", "-n", 8, "--stall", "100ms", "/dev/da2", status=4)
    assert "/dev/da2 is hung" in " ".join(done.stderr.split())


def test_a_close_that_hangs_does_not_hold_rawio(freebsd):
    freebsd.add("da2", **DISK)
    freebsd.settings["hang"] = "close"
    start = time.monotonic()
    freebsd.run("-SW", "-n", 8, *BEFORE_A_HANG_ENDS, "/dev/da2")
    assert "machine hung" in freebsd.events() and time.monotonic() - start < 15


def test_smart_is_read_through_an_nvme_disks_controller(freebsd, tmp_path, monkeypatch):
    freebsd.add("nvd1", controller="nvme3", **DISK)
    smartctl = tmp_path / "smartctl"
    smartctl.write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/asked\n')
    smartctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    freebsd.run("accept", "-t", "50ms", "/dev/nvd1")
    asked = (tmp_path / "asked").read_text().splitlines()
    assert asked and all(line.endswith(" /dev/nvme3") for line in asked)


def test_a_zvol_outside_geom_is_a_disk_unless_it_is_open(freebsd):
    freebsd.add("zvol/tank/vm", outside_geom=1)
    freebsd.run("-RR", "-SW", "-n", 8, "/dev/zvol/tank/vm")
    freebsd.nodes["zvol/tank/vm"]["readers"] = 1
    assert "open in the kernel" in freebsd.refusal("/dev/zvol/tank/vm")


@pytest.mark.parametrize("record", [4 * KIB, 128 * KIB, 300 * KIB, 2 * MIB])
def test_aio_splits_records_above_maxphys(freebsd, record):
    image = freebsd.add("da2", 4 * record, **DISK)
    freebsd.settings["maxphys"] = 128 * KIB
    load = ("-SW", "-SR", "-p", 1, "-q", 4, "-c", record, "-n", 4, "/dev/da2")
    for row in freebsd.json(*load)["results"]:
        assert (row["job"]["engine"], row["bytes"]) == ("aio", 4 * record)
    assert bytes(512) not in image.read_bytes()
    assert freebsd.json("info", "/dev/da2")["targets"][0]["contents"] == "rawio data"
    freebsd.settings["aio_fails_at"] = (record - 1) // (128 * KIB) * 128 * KIB
    assert "Input/output error" in " ".join(freebsd.run(*load, status=4).stderr.split())


@pytest.mark.parametrize(
    "load, limit",
    [
        (("-p", 1, "-q", 257), "max_aio_queue_per_proc"),
        (("-p", 1, "-q", 129, "-c", "2m"), "max_aio_queue_per_proc"),
        (("-p", 5, "-q", 256), "raise vfs.aio.max_aio_queue,"),
    ],
)
def test_a_depth_beyond_aios_queues_is_refused_before_the_run(freebsd, load, limit):
    freebsd.add("da2", **DISK)
    assert limit in freebsd.refusal(*load, "/dev/da2")


def test_aio_on_nfs_is_refused_before_the_run_unless_allowed(freebsd, tmp_path):
    file = blank_file(tmp_path / "file.img", 8 * MIB)
    freebsd.run("-RR", "-q", 4, "-n", 8, file)
    freebsd.settings["file_system"] = "nfs"
    assert "vfs.aio.enable_unsafe" in freebsd.refusal("-q", 4, file)
    freebsd.settings["unsafe_aio"] = 1
    freebsd.run("-RR", "-q", 4, "-n", 8, file)


def test_a_disk_is_accepted_and_verified(freebsd):
    image = freebsd.add("da2", **DISK)
    freebsd.settings["maxphys"] = 128 * KIB
    assert freebsd.json("accept", "-t", "50ms", "/dev/da2")["acceptance"][0]["verdict"] == "pass"
    freebsd.run("verify", "/dev/da2")
    poke(image, 3 * MIB, b"changed")
    freebsd.run("verify", "/dev/da2", status=1)


def test_trims_take_their_range_and_a_disk_that_cannot_is_refused(freebsd):
    image = freebsd.add("da2", 3 * MIB, candelete=1, **DISK)
    trims = ("-ST", "--passes", 1, "--offset", "1m", "-s", "1m")
    rows = freebsd.json("-SW", "--passes", 1, "--verify", "--then", *trims, "/dev/da2")["results"]
    assert rows[1]["trim"]["bytes"] == MIB
    assert image.read_bytes().find(bytes(MIB)) in range(MIB - 4, MIB + 1)
    assert bytes(MIB + 512) not in image.read_bytes()
    freebsd.add("da3", **DISK)
    assert "cannot trim /dev/da3" in freebsd.run(*trims, "/dev/da3", status=3).stderr
