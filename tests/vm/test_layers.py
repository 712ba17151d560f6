"""The stack under a target, as the real kernel shows it."""

import contextlib
import json

import pytest
from lab.guest import Guest, unavailable
from support import warning_codes

KIB, MIB = 1 << 10, 1 << 20
READ = "rawio -RR -p 1 -c 4k -n 50 --format json"


def layers(layer):
    yield layer
    for member in layer.get("members", []):
        yield from layers(member)


def info(guest, *paths, user=""):
    return json.loads(guest.check(f"{user} rawio info --format json {' '.join(paths)}"))["targets"]


def read(guest, path):
    return json.loads(guest.check(f"{READ} {path}"))["results"][0]


def serials(stack):
    return [each["serial"] for each in layers(stack) if "serial" in each and "repeated" not in each]


def test_a_file_on_luks_on_md(guest):
    one, two = guest.spares(2)
    create = f"""mdadm --create /dev/md0 --run --level 0 --chunk 64 -n 2 {two} {one}
        modprobe --all dm_crypt xts ecb aes_generic ext4 crc32c_generic
        mkdir -p volume /run/cryptsetup; echo secret >key
        cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000 /dev/md0 key
        cryptsetup open --key-file key /dev/md0 secret
        mkfs.ext4 -q -O ^has_journal /dev/mapper/secret 16m; mount /dev/mapper/secret volume
        yes | head -c 1M >volume/file; sync; dmsetup table --showkeys secret"""
    take_down = "umount volume; cryptsetup close secret; mdadm --stop /dev/md0"
    with guest.holding(create, take_down) as table:
        row = read(guest, "volume/file")
        (device,) = info(guest, "/dev/mapper/secret")
        nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups"
        unseen = info(guest, "volume/file", user=nobody)[0]["stack"]
    crypt, array, *_ = layers(row["target"]["stack"])
    assert (crypt["level"], crypt["label"]) == ("crypt", "secret")
    assert array["offset_bytes"] == 512 * int(table.split()[-1])
    assert (array["placement"], array["chunk_bytes"]) == ("stripe", 64 * KIB)
    assert serials(crypt) == serials(unseen) == ["LABSPARE1", "LABSPARE0"]
    assert table.split()[-4][:8] not in json.dumps(row)
    assert "cached" not in warning_codes(row) and device["stripe_width"] == 128 * KIB
    assert unseen["level"] == "crypt" and "only root" in unseen["unseen"]


def test_lvms_stripe_and_the_rebuild_of_its_raid(guest):
    disks = guest.spares(3)
    create = f"""modprobe --all dm_raid raid1; vgcreate pool {' '.join(disks)}
        lvcreate -n stripe -i 3 -I 32k -L 12m pool
        lvcreate -n mirror --type raid1 -m 1 --nosync -L 64m pool {disks[0]} {disks[1]}"""
    with guest.holding(create, "vgremove --force pool"):
        stripe, whole = info(guest, "/dev/pool/stripe", "/dev/pool/mirror")
        guest.check(
            f"""lvchange --maxrecoveryrate 16k pool/mirror
            lvconvert -y --replace {disks[1]} pool/mirror {disks[2]}"""
        )
        row = read(guest, "/dev/pool/mirror")
    assert (stripe["stripe_chunk"], stripe["stripe_width"]) == (32 * KIB, 96 * KIB)
    assert [each["used_bytes"] for each in stripe["stack"]["members"]] == [4 * MIB] * 3
    assert "array" not in whole and serials(whole["stack"]) == ["LABSPARE0", "LABSPARE1"]
    roles = [each["role"] for each in row["target"]["stack"]["members"]]
    assert roles == ["mirror", "spare", "metadata", "metadata"]
    said = next(each["message"] for each in row["warnings"] if each["code"] == "rebuilding")
    assert "pool-mirror is degraded, without 1 of its 2 members, and is rebuilding" in said


def test_the_other_tables_of_device_mapper(guest):
    a, b, c, d, e, f = guest.spares(6)
    tables = {
        "joined": f"0 64 linear {a} 8\n64 128 linear {b} 0\n192 64 linear {a} 512",
        "pool": f"0 8192 thin-pool {c} {d} 128 0",
        "paths": f"0 8192 multipath 2 queue_mode bio 0 1 1 round-robin 0 2 1 {e} 1 {f} 1",
    }
    create = "modprobe --all dm_thin_pool dm_multipath dm_round_robin\n"
    create += "".join(f"echo '{text}' | dmsetup create {name}\n" for name, text in tables.items())
    create += f"""dmsetup message pool 0 create_thin 0; dmsetup message paths 0 fail_path {f}
        dmsetup create thin --table '0 8192 thin /dev/mapper/pool 0'"""
    with guest.holding(create, "dmsetup remove thin pool paths joined"):
        names = (f"/dev/mapper/{name}" for name in ("joined", "thin", "paths"))
        joined, thin, paths = (each["stack"] for each in info(guest, *names))
    first, second = joined["members"]
    assert (first["offset_bytes"], first["used_bytes"]) == (4096, 64 * KIB)
    assert (second["start_bytes"], joined["layout"]) == (32 * KIB, "3 segments")
    assert [each.get("level") or each["role"] for each in layers(thin)] == [
        *("thin", "thin-pool", "data", "metadata")
    ]
    assert [each["role"] for each in paths["members"]] == ["path", "failed"]


def test_btrfs_has_the_counters_of_all_its_devices(guest):
    one, two = guest.spares(2)
    create = f"""modprobe --all crc32c_generic btrfs; mkfs.btrfs -q -L both -d raid0 {one} {two}
        mkdir -p volume; mount -o device={two} {one} volume
        yes | head -c 1M >volume/file; sync"""
    with guest.holding(create, "umount volume; btrfs device scan --forget"):
        row = read(guest, "volume/file")
    stack = row["target"]["stack"]
    assert (stack["kind"], stack["level"], stack["label"]) == ("btrfs", "raid0", "both")
    assert serials(stack) == ["LABSPARE0", "LABSPARE1"]
    assert "cached" not in warning_codes(row) and row["device_requests"] == 50


def test_nvme_multipath_is_counted_on_its_paths(guest):
    space = guest.nvme("multipath")
    guest.check(f"yes | head -c 1M >{space.block}; sync")
    row = read(guest, f"-s 1m {space.block}")
    head, path = layers(row["target"]["stack"])
    assert (head["kind"], path["role"], path["serial"]) == ("nvme-multipath", "path", "LABNVME3")
    assert row["device_requests"] == 50


def test_the_links_of_pcie_and_usb(tmp_path):
    if reason := unavailable():
        pytest.skip(reason)
    devices = [
        "pcie-root-port,id=root1,chassis=1,x-speed=8,x-width=4",
        "nvme,bus=root1,serial=DIRECT,drive=direct",
        "qemu-xhci,id=fast",
        "usb-storage,bus=fast.0,serial=FAST,drive=fast-disk",
        "usb-ehci,id=slow",
        "usb-storage,bus=slow.0,serial=SLOW,drive=slow-disk",
    ]
    options = ["-machine", "q35"]
    for name in ("direct", "fast-disk", "slow-disk"):
        options += ["-blockdev", f"null-co,node-name={name},size={MIB},read-zeroes=on"]
    options += [word for device in devices for word in ("-device", device)]
    with contextlib.closing(Guest(tmp_path, options)) as guest:
        guest.check("modprobe --all sd_mod usb_storage xhci_pci ehci_pci")
        disks = ("/dev/nvme0n1", "/dev/sda", "/dev/sdb")
        guest.wait_for(*disks)
        nvme, *usb = (each["stack"]["link"] for each in info(guest, *disks))
        told = guest.check(
            "cd /sys/class/nvme/nvme0/device; cat current_link_speed current_link_width"
        )
    speed, *_, width = told.split()
    assert (nvme["kind"], nvme["speed"]) == ("pcie", f"{float(speed):g} GT/s x{width}")
    assert {(each["kind"], each["driver"], each["speed"]) for each in usb} == {
        ("usb", "usb-storage", "5 Gbit/s"),
        ("usb", "usb-storage", "480 Mbit/s"),
    }
