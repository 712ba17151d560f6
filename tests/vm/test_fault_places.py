"""A bad sector on a member names its file, through the real md and device-mapper."""

import json

import pytest

MD = "mdadm --create /dev/md0 --run --assume-clean --chunk 64 -n 4 /dev/mapper/m[0-3] --level"
VOLUMES = {
    "raid0": (f"{MD} 0", "/dev/md0", "mdadm --stop /dev/md0"),
    "raid5": (f"{MD} 5", "/dev/md0", "mdadm --stop /dev/md0"),
    "raid6": (f"{MD} 6", "/dev/md0", "mdadm --stop /dev/md0"),
    "linear on raid10": (
        f"{MD} 10; echo 0 16384 linear /dev/md0 1000 | dmsetup create top; dmsetup mknodes",
        "/dev/mapper/top",
        "dmsetup remove top; mdadm --stop /dev/md0",
    ),
}
MEMBERS = """for i in 0 1 2 3; do
    echo 0 16384 linear {disk} $((i * 16384)) | dmsetup create m$i
done; dmsetup mknodes"""

# Each file is one block that starts with its own name. A few of them then lose a sector on m1.
# Parity can spell a name too, but never the check digits that follow it.
# Each processor has its own place for small files, so one processor lays out all of them.
BREAK = r"""
mke2fs -q -t ext4 -O ^has_journal -b 4096 -N 1000 {volume}
mkdir -p /tmp/fs; mount -o nodelalloc {volume} /tmp/fs
taskset 1 awk 'BEGIN {{ for (i = 100; i < 300; i++) {{
    name = "/tmp/fs/" i; printf "FILE%d-%d.", i, i * i * i % 99991 >name; close(name) }} }}'
sync
dd if=/dev/mapper/m1 iflag=direct bs=1M count=4 2>/dev/null | grep -abo 'FILE[0-9]*-[0-9]*\.' |
    awk -F '[:E.-]' '$3 * $3 * $3 % 99991 == $4 && n++ % 9 == 0 && n < 50 {{
        print $1, $3 }}' >/tmp/marks
awk '{{ at = $1 / 512; print from + 0, at - from, "linear {disk}", 16384 + from
       print at, 1, "error"; from = at + 1 }}
     END {{ print from, 16384 - from, "linear {disk}", 16384 + from }}' /tmp/marks |
    dmsetup reload m1
dmsetup resume m1
rawio accept --read-only --format json /dev/mapper/m1 >/tmp/found || true
"""


@pytest.mark.parametrize("name", VOLUMES)
def test_the_file_is_named_through_the_stack(guest, name):
    (disk,), (create, volume, remove) = guest.spares(1), VOLUMES[name]
    with guest.holding(
        f"{MEMBERS.format(disk=disk)}\n{create}",
        f"umount /tmp/fs; {remove}; dmsetup remove m0 m1 m2 m3",
    ):
        guest.check(BREAK.format(disk=disk, volume=volume))
        marks = [line.split() for line in guest.check("cat /tmp/marks").splitlines()]
        (found,) = json.loads(guest.check("cat /tmp/found"))["acceptance"]
    assert len(marks) >= 4
    assert [(fault["offset"], fault.get("files")) for fault in found["faults"]] == [
        (int(offset), [f"/tmp/fs/{file}"]) for offset, file in marks
    ]
    assert ("other members" in found["hit"][0]["message"]) == (name != "raid0")
