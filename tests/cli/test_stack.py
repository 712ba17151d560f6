"""The stack under a target: on loop devices, and on made-up trees that stand in for /sys."""

import html
import json
import os
import re

import pytest
from guarding import device_number, in_namespace, refusal
from lab.simdisk import LOSETUP
from support import (
    blank_file,
    finish,
    need,
    one_result,
    rawio,
    rawio_json,
    start,
    tool,
    warning_codes,
)

MIB = 1 << 20
ROOT_PORT = "pci0000:00/0000:00:01.0"
CARD = f"{ROOT_PORT}/0000:01:00.0"


class Sysfs:
    """The first device that is added bears the number of a real one, which rawio is aimed at."""

    def __init__(self, root, path):
        self.root, self.path, self.devices = root, path, {}
        for folder in ("dev/block", "block"):
            (root / folder).mkdir(parents=True)

    def put(self, folder, attributes):
        for name, value in attributes.items():
            path = self.root / "devices" / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())

    def link(self, path, folder):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(f"/sys/devices/{folder}")

    def add(self, name, attributes=None, under="virtual/block", numbered=True):
        folder = f"{under}/{name}"
        number = f"4000:{len(self.devices)}" if self.devices else device_number(self.path)
        self.devices[name] = folder
        self.put(folder, {"size": 131072, **(attributes or {})})
        self.link(f"block/{name}", folder)
        if numbered:
            self.put(folder, {"dev": number, "uevent": f"DEVNAME={name}"})
            self.link(f"dev/block/{number}", folder)

    def stack_on(self, upper, lower):
        self.link(f"devices/{self.devices[upper]}/slaves/{lower}", self.devices[lower])

    def md_member(self, array, name, slot, state="in_sync"):
        folder = f"{self.devices[array]}/md/dev-{name}"
        self.put(folder, {"slot": slot, "state": state, "offset": 2048, "size": 4096})
        self.link(f"devices/{folder}/block", self.devices[name])

    def pcie(self, folder, now, most):
        for which, (speed, width) in (("current", now), ("max", most)):
            self.put(
                folder, {f"{which}_link_speed": f"{speed} GT/s PCIe", f"{which}_link_width": width}
            )

    @property
    def prefix(self):
        return in_namespace('mount --bind "$1" /sys', self.root)

    def facts(self):
        return rawio_json("info", self.path, prefix=self.prefix)["targets"][0]

    def shown(self, *options):
        return rawio("info", self.path, *options, prefix=self.prefix).stdout


@pytest.fixture
def sysfs(loop, memory_path):
    return Sysfs(memory_path / "sys", loop(MIB).path)


def layers(layer):
    yield layer
    for member in layer.get("members", []):
        yield from layers(member)


def one_line(text):
    return " ".join(text.split())


def md(level, slots, **more):
    settings = {"level": level, "raid_disks": slots, "chunk_size": 65536, **more}
    return {f"md/{name}": value for name, value in settings.items()}


def test_an_arrays_members_come_in_slot_order_with_their_roles(sysfs):
    busy = {"degraded": 1, "sync_action": "recover", "sync_completed": "30 / 120"}
    sysfs.add("md0", md("raid4", 4, **busy))
    members = [("e", 0, "in_sync"), ("d", 1, "spare"), ("c", 2, "in_sync,write_mostly")]
    members += [("b", 3, "in_sync"), ("a", "journal", "journal"), ("f", "none", "faulty")]
    for name, slot, state in members:
        sysfs.add(name)
        sysfs.md_member("md0", name, slot, state)
    facts = sysfs.facts()
    found = facts["stack"]["members"]
    assert "".join(each["name"] for each in found) == "edcbaf"
    assert [
        each["role"] for each in found
    ] == "data spare write-mostly parity journal failed".split()
    assert (found[0]["offset_bytes"], found[0]["used_bytes"]) == (MIB, 4 * MIB)
    assert facts["array"].endswith("without 1 of its 4 members, and is rebuilding (25% done)")
    assert (facts["stripe_chunk"], facts["stripe_width"]) == (65536, 3 * 65536)


def test_a_partition_shifts_the_stripe(sysfs):
    sysfs.add("md0p1", {"partition": 1, "start": 8}, under="virtual/block/md0")
    sysfs.add("md0", md("raid10", 4, layout=0x102))
    facts = sysfs.facts()
    assert facts["stack"]["members"][0]["layout"] == "near=2"
    assert (facts["stripe_width"], facts["stripe_offset"]) == (2 * 65536, 65536 - 4096)


def test_a_disks_size_hints_are_no_stripe(sysfs):
    sysfs.add("ssd", {"queue/minimum_io_size": 16384, "queue/optimal_io_size": 131072})
    assert "stripe_chunk" not in sysfs.facts()


GEN3_X2, GEN3_X4, GEN4_X4 = (8.0, 2), (8.0, 4), (16.0, 4)


@pytest.mark.parametrize(
    "own, slot, bridge, speed, held_by",
    [
        (GEN4_X4, GEN4_X4, (16.0, 16), "16 GT/s x4", None),
        (GEN3_X4, GEN3_X4, (16.0, 16), "8 GT/s x4", "slot at 0000:02:00.0, which can do no more"),
        ((2.5, 4), GEN4_X4, (16.0, 16), "2.5 GT/s x4", "came up slow or is idle"),
        (GEN4_X4, GEN4_X4, GEN3_X2, "8 GT/s x2", "the bridge 0000:01:00.0"),
    ],
)
def test_a_pcie_link_is_the_narrowest_on_the_way_up(sysfs, own, slot, bridge, speed, held_by):
    port = f"{CARD}/0000:02:00.0"
    sysfs.add("nvme0n1", under=f"{port}/0000:03:00.0/nvme/nvme0")
    sysfs.pcie(f"{port}/0000:03:00.0", own, GEN4_X4)
    sysfs.pcie(port, own, slot)
    sysfs.pcie(CARD, bridge, bridge)
    sysfs.pcie(ROOT_PORT, bridge, bridge)
    link = sysfs.facts()["stack"]["link"]
    assert (link["kind"], link["speed"], link["most_speed"]) == ("pcie", speed, "16 GT/s x4")
    assert link["most_bytes_per_s"] == pytest.approx(7.877e9, rel=1e-3)
    assert (link["bytes_per_s"] < link["most_bytes_per_s"]) == bool(held_by)
    assert held_by in link["held_by"] if held_by else "held_by" not in link
    assert [each["name"][-7:] for each in link["uplinks"]] == ["03:00.0", "01:00.0"]


SATA_3_DISK = {"device/vpd_pg89": bytes(212) + b"\x0e" + bytes(359)}


def test_a_sata_link_is_held_to_what_the_disk_says_of_itself(sysfs):
    sysfs.add("sda", SATA_3_DISK, under=f"{CARD}/ata3/host2/target2:0:0/2:0:0:0/block")
    sysfs.put(f"{CARD}/ata3", {"link3/ata_link/link3/sata_spd": "1.5 Gbps"})
    link = sysfs.facts()["stack"]["link"]
    assert (link["kind"], link["bytes_per_s"], link["most_bytes_per_s"]) == ("sata", 15e7, 6e8)
    assert "can do 6 Gbit/s, and is held back by the port ata3" in one_line(sysfs.shown())


def test_disks_behind_an_expander_share_its_port_and_the_controllers_slot(sysfs):
    def port(folder, rate, *phys):
        sysfs.put(folder, {f"{p}/sas_phy/{p}/negotiated_linkrate": f"{rate} Gbit" for p in phys})

    wide = f"{CARD}/host0/port-0:0"
    sysfs.add("md0", md("raid0", 2))
    sysfs.pcie(CARD, GEN3_X2, GEN3_X4)
    port(wide, 12.0, "phy-0:0", "phy-0:1")
    for slot, (name, rate, more) in enumerate([("sda", 12.0, {}), ("sdb", 3.0, SATA_3_DISK)]):
        own = f"{wide}/expander-0:0/port-0:0:{slot}"
        port(own, rate, f"phy-0:0:{slot}")
        sysfs.add(name, more, under=f"{own}/end_device-0:0:{slot}/block")
        sysfs.md_member("md0", name, slot)
    sas, sata = (each["link"] for each in sysfs.facts()["stack"]["members"])
    assert (sas["kind"], sas["bytes_per_s"], sas.get("most_bytes_per_s")) == ("sas", 12e8, None)
    assert (sata["kind"], sata["speed"], sata["most_speed"]) == ("sata", "3 Gbit/s", "6 Gbit/s")
    for shown in (one_line(sysfs.shown()), sysfs.shown("--format", "html")):
        assert "sda, sdb share SAS port-0:0, at 12 Gbit/s x2" in shown
        assert "sda, sdb share PCIe 0000:01:00.0, at 8 GT/s x2" in shown


SUPER_SPEED = bytes([5, 15, 15, 0, 1, 10, 16, 3, 0, 14, 0, 1, 10, 255, 7])


@pytest.mark.parametrize(
    "more, most",
    [
        ({"version": " 2.10", "bos_descriptors": SUPER_SPEED}, "5 Gbit/s"),
        ({"version": " 2.10"}, None),
        ({"version": " 2.00"}, "480 Mbit/s"),
    ],
)
def test_a_usb_2_port_is_blamed_only_for_a_disk_that_can_do_more(sysfs, more, most):
    device = f"{CARD}/usb1/1-2"
    sysfs.add("sda", under=f"{device}/1-2:1.0/host4/block")
    sysfs.put(device, {"idVendor": "1234", "speed": 480, "1-2:1.0/bInterfaceClass": "08", **more})
    sysfs.link(f"devices/{device}/1-2:1.0/driver", "usb-storage")
    link = sysfs.facts()["stack"]["link"]
    assert (link["bytes_per_s"], link["driver"]) == (6e7, "usb-storage")
    assert link.get("most_speed") == most
    assert ("a USB 2 port" in link.get("held_by", "")) == (most == "5 Gbit/s")


def test_a_cycle_and_a_lattice_show_each_layers_members_once(sysfs):
    rows = [["top"], *([f"d{row}-{column}" for column in range(6)] for row in range(9))]
    for name in sum(rows, []):
        sysfs.add(name)
    for upper, lower in zip(rows, [*rows[1:], ["top"]]):
        for one in upper:
            for other in lower:
                sysfs.stack_on(one, other)
    found = list(layers(sysfs.facts()["stack"]))
    assert len(found) == 1 + 6 + 8 * 36 + 6
    assert sorted(each["name"] for each in found if "members" in each) == sorted(sum(rows, []))


def test_a_stack_too_deep_to_store_says_so_and_reads_back(sysfs, tmp_path):
    for number in range(14):
        sysfs.add(f"d{number}")
    for number in range(13):
        sysfs.stack_on(f"d{number}", f"d{number + 1}")
    saved = tmp_path / "saved.json"
    row = one_result("-RR", "-p", 1, "-n", 4, "-o", saved, sysfs.path, prefix=sysfs.prefix)
    assert "only 11 layers" in list(layers(row["target"]["stack"]))[-1]["unseen"]
    assert rawio_json("report", saved)["results"][0]["target"] == row["target"]


@pytest.mark.slow
def test_a_thousand_members_all_come_back_in_order(sysfs):
    sysfs.add("md0", md("raid0", 1000))
    for slot in range(1000):
        sysfs.add(f"d{slot}", {"serial": f"S{slot}"})
        sysfs.md_member("md0", f"d{slot}", slot)
    facts = sysfs.facts()
    assert [each["serial"] for each in facts["stack"]["members"]] == [f"S{n}" for n in range(1000)]


def test_a_devices_text_stays_text(sysfs):
    evil = "<script>\x1b[2J%n"
    sysfs.add("dm-0", {"dm/name": evil, "dm/uuid": "CRYPT-LUKS2-0"})
    sysfs.add("sda", {"device/model": evil, "serial": b"\xff\xfe"})
    sysfs.stack_on("dm-0", "sda")
    text, page = sysfs.shown(), sysfs.shown("--format", "html")
    assert text.count("<script>\\x1b[2J%n") == 2 and "\x1b" not in text + page
    assert html.unescape(page).count("<script>\\x1b") == 2 and "<script>\\" not in page
    assert re.search(r"^dm-0 +dm crypt.*unknown: its layout.*^  sda +disk", text, re.M | re.S)


def test_a_member_that_gets_no_flush_is_seen_through_the_array(sysfs, tmp_path):
    sysfs.add("md0", {**md("raid1", 1), "queue/write_cache": "write back"})
    sysfs.add("sda", {"queue/write_cache": "write through"})
    sysfs.md_member("md0", "sda", 0)
    options = ("--receipts", "-", "-t", "50ms", "-c", "4k", "--overwrite")
    done = rawio("powercut", *options, sysfs.path, prefix=sysfs.prefix, status=4)
    assert "[no-flush]" in done.stderr


def test_a_loop_leads_through_a_partition_and_a_file_to_the_disk(loop, mount):
    need("mkfs.ext4", "addpart")
    disk = loop(32 * MIB, options=["-P"])
    tool("addpart", disk.path, 1, 2048, 32768)
    tool("mkfs.ext4", "-q", f"{disk.path}p1")
    image = blank_file(mount(f"{disk.path}p1") / "image", MIB)
    upper = tool(*LOSETUP, "-f", "--show", image).strip()
    try:
        found = list(layers(rawio_json("info", upper)["targets"][0]["stack"]))
        under_file = one_result("-RR", "-p", 1, "-n", 4, image)["target"]["stack"]
    finally:
        tool("losetup", "-d", upper)
    assert [f"/dev/{each['name']}" for each in found] == [upper, f"{disk.path}p1", disk.path]
    assert (found[0]["backing_file"], found[2]["offset_bytes"]) == (str(image), MIB)
    assert under_file == found[1]


def test_the_guard_looks_under_more_loops_than_a_result_stores(loop):
    disk = top = loop(MIB)
    for _ in range(12):
        top = loop(image=top.path)
    with open(disk.image, "r+b"):
        assert str(os.getpid()) in refusal("--overwrite", top.path)


def test_btrfs_says_when_it_buffers_direct_writes(loop, mount):
    need("mkfs.btrfs", "chattr")
    if "btrfs" not in open("/proc/filesystems").read():
        pytest.skip("needs Btrfs")
    disk = loop(128 * MIB)
    tool("mkfs.btrfs", "-q", disk.path)
    folder = mount(disk.path)
    write = ("-SW", "-p", 1, "-n", 4, "-s", "1m", folder)
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    assert ("buffered" in warning_codes(one_result(*write))) == (kernel >= (6, 15))
    tool("chattr", "+C", folder)
    assert "buffered" not in warning_codes(one_result(*write))


@pytest.mark.parametrize("under_load, named", [((2.5, 4), True), (GEN4_X4, False)])
def test_a_link_is_slow_only_if_it_stays_so_under_load(simdisk, memory_path, under_load, named):
    disk = simdisk(MIB)
    sysfs = Sysfs(memory_path / "sys", disk.path)
    sysfs.add("nvme0n1", under=f"{CARD}/nvme/nvme0")
    sysfs.pcie(CARD, (2.5, 4), GEN4_X4)
    sysfs.pcie(ROOT_PORT, (2.5, 4), GEN4_X4)
    saved = sysfs.root / "run.json"
    disk.hang()
    run = start("-RR", "-p", 1, "-n", 4, "-o", saved, disk.path, prefix=sysfs.prefix)
    disk.wait_until(lambda counters: counters.hung)
    sysfs.pcie(CARD, under_load, GEN4_X4)
    disk.release()
    said = one_line(finish(run).stderr)
    (row,) = json.loads(saved.read_text())["results"]
    assert row["target"]["stack"]["link"]["speed"] == f"{under_load[0]:g} GT/s x4"
    assert ("slow-link" in warning_codes(row)) == named
    assert ("held back by the slot at 0000:00:01.0" in said) == named
