"""The NetBSD back end, against a stand-in for its kernel."""

import fcntl

import pytest
from support import MIB, blank_file

MAJORS = {"wd": 3, "sd": 13, "ccd": 18, "vnd": 41, "raid": 62, "ld": 69, "cgd": 81, "dk": 168}
RANK_BYTE = 2**63 - 1 - 0x72617769


def add(machine, name, size=8 * MIB, **settings):
    """Adds the raw and the block node of a partition such as sd2d, or of a wedge."""
    driver = name.rstrip("abcdefgh").rstrip("0123456789")
    unit = int(name[len(driver)])
    minor = unit if driver == "dk" else 16 * unit + ord(name[-1]) - ord("a")
    settings.update(major=MAJORS[driver], minor=minor, driver=driver)
    image = machine.add(f"r{name}", size, **settings)
    machine.add(name, image=image, block=1, **settings)
    return image


@pytest.mark.parametrize("name, serial", [("sd2d", "Z12"), ("wd0d", "Z12"), ("ccd0d", None)])
def test_the_tests_run_and_flush_and_run_again(netbsd, name, serial):
    image = add(netbsd, name, model="ST4000", serial="Z12")
    for _ in range(2):
        results = netbsd.json("-RR", "-SW", "-n", 64, f"/dev/r{name}")["results"]
        assert [(row["id"], row["ios"]) for row in results] == [(name, 64)] * 2
        assert f"r{name} flush" in netbsd.events()
    assert bytes(512) not in image.read_bytes()
    assert results[0]["target"].get("serial") == serial


def test_a_block_node_is_refused_for_the_raw_one(netbsd):
    add(netbsd, "sd2d")
    assert "raw node starts with r" in netbsd.refusal("/dev/sd2d")


@pytest.mark.parametrize("use, cause", [({"mounted": "/srv"}, "/srv"), ({"held": 1}, "is held")])
def test_a_partition_in_use_protects_only_what_overlaps_it(netbsd, use, cause):
    add(netbsd, "sd2d")
    add(netbsd, "sd2e", 2 * MIB, start=2048, **use)
    add(netbsd, "sd2f", 2 * MIB, start=4096)
    add(netbsd, "sd2g", 2 * MIB, start=6144)
    for name in "sd2d", "sd2e", "sd2f":
        assert cause in netbsd.refusal(f"/dev/r{name}")
    (result,) = netbsd.json("-SW", "-n", 8, "/dev/rsd2g")["results"]
    assert result["target"]["size_bytes"] == 2 * MIB


def test_a_wedge_in_use_protects_its_disk(netbsd):
    add(netbsd, "sd2d")
    add(netbsd, "sd2a")
    add(netbsd, "dk0", 2 * MIB, parent="rsd2d")
    netbsd.run("-SW", "-n", 8, "/dev/rsd2d")
    add(netbsd, "dk1", 2 * MIB, parent="rsd2d", mounted="/srv")
    for name in "sd2d", "dk1":
        assert "mounted on /srv" in netbsd.refusal(f"/dev/r{name}")
    netbsd.run("-RR", "-SW", "-n", 8, "/dev/rdk0")
    listed = {disk["path"]: disk.get("in_use") for disk in netbsd.json("info")["targets"]}
    assert listed == {
        "/dev/rsd2d": "its wedge dk1 is in use: mounted on /srv",
        "/dev/rdk0": None,
        "/dev/rdk1": "mounted on /srv",
    }


def add_volume(machine, name, start, sizes=(2 * MIB, 2 * MIB), **settings):
    """A volume over partition e of a disk for each size. Their labels are in sector 1."""
    for unit, size in enumerate(sizes):
        add(machine, f"wd{unit}d")
        add(machine, f"wd{unit}e", size, start=start)
    members = ",".join(f"wd{unit}e" for unit in range(len(sizes)))
    add(machine, f"{name}d", sum(sizes), members=members, **settings)


@pytest.mark.parametrize("volume", ["ccd0", "raid0", "cgd0"])
def test_a_member_is_refused_and_its_volume_named(netbsd, volume):
    add_volume(netbsd, volume, 2048, [2 * MIB] * (1 if volume == "cgd0" else 2))
    add(netbsd, "wd0f", 2 * MIB, start=8192)
    for name in "wd0d", "wd0e":
        assert f"wd0e is a member of {volume}" in netbsd.refusal(f"/dev/r{name}")
    netbsd.run("-SW", "-n", 8, "/dev/rwd0f", f"/dev/r{volume}d")
    listed = {disk["path"]: disk.get("in_use") for disk in netbsd.json("info")["targets"]}
    assert listed["/dev/rwd0d"] == f"wd0e is a member of {volume}"
    assert listed[f"/dev/r{volume}d"] is None


def test_a_member_is_refused_where_the_kernel_will_not_name_its_volume(netbsd):
    add_volume(netbsd, "ccd0", 2048)
    netbsd.settings["fail"] = "kern.ccd"
    assert "/dev/wd0e is held" in netbsd.refusal("/dev/rwd0d")


def add_overlapping(machine):
    images = {name: add(machine, name) for name in ("wd2d", "wd3d")}
    images["wd2e"] = add(machine, "wd2e", 2 * MIB, start=2048)
    add(machine, "wd2f", 2 * MIB, start=4096)
    add(machine, "wd2g", 2 * MIB, start=6144)
    add(machine, "dk2", 2 * MIB, start=2048, parent="rwd3d")
    add(machine, "dk3", 2 * MIB, start=6144, parent="rwd3d")
    return images


@pytest.mark.parametrize("pair", ["wd2d wd2e", "wd2e wd2d", "wd2e wd2f", "wd3d dk2", "dk2 wd3d"])
def test_two_writers_of_the_same_sectors_are_refused(netbsd, pair):
    add_overlapping(netbsd)
    first, second = pair.split()
    message = netbsd.refusal(f"/dev/r{first}", f"/dev/r{second}")
    assert f"/dev/r{second}" in message
    assert ("the wedge's disk" if second == "dk2" else f"/dev/{first} is held") in message


def test_neighbours_are_written_together(netbsd):
    add_overlapping(netbsd)
    netbsd.run("-SW", "-n", 8, "/dev/rwd2e", "/dev/rwd2g", "/dev/rdk2", "/dev/rdk3")


@pytest.mark.parametrize("theirs, ours", [("wd2d", "wd2e"), ("wd2e", "wd2d"), ("wd3d", "dk2")])
def test_ranks_on_another_node_over_the_same_sectors_are_seen(netbsd, theirs, ours):
    with add_overlapping(netbsd)[theirs].open("rb") as image:
        fcntl.lockf(image, fcntl.LOCK_SH, 1, RANK_BYTE)
        done = netbsd.run("-SW", "-n", 8, f"/dev/r{ours}", status=3)
    assert f"ranks of another run are writing to {theirs}" in " ".join(done.stderr.split())


# On 7.99.10, the first of these answered EROFS at bytes 512 and 33280.
@pytest.mark.parametrize(
    "volume, interleave, sizes, labels, offset",
    [
        ("ccd0", 64, [MIB, MIB], [512, 33280], 65536),
        ("ccd0", 16, [MIB, 2 * MIB, MIB], [512, 8704, 16896], 24576),
        ("ccd0", 0, [MIB, 2 * MIB], [512, MIB + 512], MIB + 8192),
        ("cgd0", 0, [MIB], [512], 8192),
    ],
)
def test_a_members_label_is_refused_before_the_run(
    netbsd, volume, interleave, sizes, labels, offset
):
    add_volume(netbsd, volume, 0, sizes, interleave=interleave)
    path = f"/dev/r{volume}d"
    assert f"start at --offset {offset}," in netbsd.refusal(path)
    netbsd.run("-SW", "-n", 4, "--offset", offset, path)
    for label in labels:
        assert "disklabel" in netbsd.refusal("-c", 512, "--offset", label, "-s", 512, path)
        netbsd.run("-SW", "-n", 1, "-c", 512, "--offset", label + 512, "-s", 4096, path)


def test_a_members_label_is_found_through_every_layer(netbsd):
    add_volume(netbsd, "ccd0", 0, [MIB, 2 * MIB])
    add(netbsd, "ccd0e", 2 * MIB, start=1024)
    add(netbsd, "cgd0d", 2 * MIB, members="ccd0e")
    add(netbsd, "dk0", MIB, start=512, parent="rcgd0d")
    assert f"--offset {MIB // 4 + 8192}," in netbsd.refusal("/dev/rdk0")
    netbsd.run("-SW", "-n", 4, "--offset", MIB // 4 + 8192, "/dev/rdk0")


def test_info_gives_a_stripe_and_only_a_physical_sector_that_is_known(netbsd):
    add_volume(netbsd, "ccd0", 2048, interleave=64)
    add(netbsd, "wd4d", sector_shift=3)
    ccd, *disks = netbsd.json("info", "/dev/rccd0d", "/dev/rwd0d", "/dev/rwd4d")["targets"]
    assert (ccd["stripe_chunk"], ccd["stripe_width"]) == (32768, 65536)
    assert [disk.get("physical_block") for disk in (ccd, *disks)] == [None, 512, 4096]


def pick(layer, *keys):
    return tuple(layer.get(key) for key in keys)


def test_the_stack_goes_from_a_wedge_through_cgd_and_ccd_to_the_disks(netbsd):
    add_volume(netbsd, "ccd0", 2048, interleave=64)
    netbsd.nodes["rwd1d"].update(serial="Z1", sata=1, word76=0xE)
    add(netbsd, "cgd0d", 4 * MIB, members="ccd0d")
    add(netbsd, "dk0", MIB, start=512, parent="rcgd0d")
    wedge = netbsd.stack("/dev/rdk0")
    (cgd,) = wedge["members"]
    (ccd,) = cgd["members"]
    assert [layer["kind"] for layer in (wedge, cgd, ccd)] == ["partition", "cgd", "ccd"]
    assert pick(cgd, "offset_bytes", "used_bytes") == (MIB // 4, MIB)
    assert pick(ccd, "placement", "chunk_bytes", "data_members") == ("stripe", 32768, 2)
    assert [part["name"] for part in ccd["members"]] == ["wd0e", "wd1e"]
    (disk,) = ccd["members"][1]["members"]
    assert pick(disk, "name", "kind", "serial", "offset_bytes") == ("wd1", "disk", "Z1", MIB)
    assert pick(disk["link"], "speed", "most_speed") == ("1.5 Gbit/s", "6 Gbit/s")
    netbsd.settings["fail"] = "kern.ccd"
    assert "its members" in netbsd.stack("/dev/rccd0d")["unseen"]


def test_raidframe_tells_its_level_and_its_rebuild(netbsd):
    add_volume(netbsd, "raid0", 2048, [2 * MIB] * 3)
    assert "its level" in netbsd.stack("/dev/rraid0d")["unseen"]
    netbsd.nodes["rraid0d"].update(level=5, unit_sectors=32, rebuilt=40)
    netbsd.nodes["wd0e"]["status"] = 2
    raid = netbsd.stack("/dev/rraid0d")
    assert pick(raid, "level", "placement", "chunk_bytes") == ("raid5", "parity", 16384)
    assert pick(raid, "data_members", "missing", "activity", "done_pct") == (2, 1, "rebuilding", 40)
    assert [member["role"] for member in raid["members"]] == ["failed", "data", "data"]


def test_a_label_is_found_through_a_volume_that_is_reached_twice(netbsd):
    add_volume(netbsd, "ccd0", 0, [MIB, 2 * MIB])
    add(netbsd, "ccd0e", MIB // 2, start=1024)
    add(netbsd, "ccd0f", MIB, start=2048)
    add(netbsd, "ccd1d", 3 * MIB // 2, members="ccd0e,ccd0f")
    assert f"--offset {MIB // 2 + 8192}," in netbsd.refusal("/dev/rccd1d")


def test_each_members_figures_come_from_iostats(netbsd):
    add_volume(netbsd, "ccd0", 2048, interleave=64)
    netbsd.nodes["rwd0d"]["busy_ms"], netbsd.nodes["rwd1d"]["busy_ms"] = 30, 1500
    quick, slow = netbsd.json("-RR", "-n", 8, "/dev/rccd0d")["results"][0]["members"]
    assert pick(quick, "name", "ios", "bytes", "mean_latency_ns") == ("wd0", 15, 80 * 1024, 6e6)
    assert pick(slow, "name", "busy_ns") == ("wd1", 1.5e9)


def test_the_disklabels_sector_is_refused_before_the_run(netbsd):
    add(netbsd, "sd2d")
    add(netbsd, "sd2c", 6 * MIB, start=2048)
    add(netbsd, "sd2a", 2 * MIB, start=2048)
    assert "--offset 8192" in netbsd.refusal("/dev/rsd2a")
    netbsd.run("-SW", "-n", 8, "--offset", 8192, "/dev/rsd2a")
    netbsd.run("-SW", "-n", 64, "/dev/rsd2d")
    netbsd.run("-SR", "-n", 8, "/dev/rsd2a")


@pytest.mark.parametrize(
    "call", "DIOCGMEDIASIZE DIOCGSECTORSIZE DIOCGDINFO DIOCLWEDGES getmntinfo".split()
)
def test_a_failed_check_is_a_refusal(netbsd, call):
    add(netbsd, "sd2d")
    add(netbsd, "sd2e", 2 * MIB, start=2048)
    netbsd.settings["fail"] = call
    assert "cannot" in netbsd.refusal("/dev/rsd2e")
    assert "machine failed" in netbsd.events()


def test_a_failed_flush_fails_the_run(netbsd):
    add(netbsd, "sd2d")
    netbsd.settings["fail"] = "DIOCCACHESYNC"
    assert "flush" in netbsd.run("-SW", "-n", 8, "/dev/rsd2d", status=4).stderr


def test_a_file_in_use_is_refused(netbsd, tmp_path):
    file = blank_file(tmp_path / "file.img", 8 * MIB)
    netbsd.run("-SW", "-n", 8, file)
    add(netbsd, "vnd0d", file=file)
    assert "backing the disk vnd0" in netbsd.refusal(file)
    netbsd.settings["swap"] = file
    assert "active as swap" in netbsd.refusal(file)


def test_a_file_system_that_is_into_its_reserve_has_no_room(netbsd, tmp_path):
    netbsd.run("-SW", "-n", 8, "-s", "1m", tmp_path)
    netbsd.settings["available"] = -5
    assert "not enough space" in netbsd.refusal("-s", "1m", tmp_path)


def test_a_depth_is_refused_and_a_disk_is_accepted_without_one(netbsd):
    add(netbsd, "sd2d")
    assert "no aio engine" in netbsd.refusal("-q", 4, "/dev/rsd2d")
    assert netbsd.json("accept", "-t", "50ms", "/dev/rsd2d")["acceptance"][0]["verdict"] == "pass"


@pytest.mark.parametrize("name, node", [("ld1d", "/dev/nvme3"), ("ld2d", "/dev/rld2d")])
def test_smart_is_read_through_an_nvme_disks_controller(netbsd, tmp_path, monkeypatch, name, node):
    netbsd.add("drvctl")
    for disk, controller in ("ld0d", "nvme0"), ("ld1d", "nvme3"), ("ld2d", "virtio0"):
        add(netbsd, disk, controller=controller)
    smartctl = tmp_path / "smartctl"
    smartctl.write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/asked\n')
    smartctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    netbsd.run("accept", "-t", "50ms", f"/dev/r{name}")
    assert {line.split()[-1] for line in (tmp_path / "asked").read_text().splitlines()} == {node}


def test_trims_take_their_range_and_a_disk_that_cannot_gives_no_figures(netbsd):
    image = add(netbsd, "wd0d", 3 * MIB, discard=1)
    trims = ("-ST", "--passes", 1, "--offset", "1m", "-s", "1m")
    rows = netbsd.json("-SW", "--passes", 1, "--verify", "--then", *trims, "/dev/rwd0d")["results"]
    assert rows[1]["trim"]["bytes"] == MIB
    assert image.read_bytes().find(bytes(MIB)) in range(MIB - 4, MIB + 1)
    assert bytes(MIB + 512) not in image.read_bytes()
    add(netbsd, "sd2d")
    done = netbsd.run(*trims, "/dev/rsd2d", status=4)
    assert "does not support discard" in done.stderr and "ST " not in done.stdout
