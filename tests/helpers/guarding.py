"""What the tests of targets and their guard share."""

import os
import shutil
import subprocess

import pytest
from support import RAWIO, need, need_root, rawio

WRITE = ("-SW", "-p", 1, "-n", 4, "-c", "4k")
NOBODY = 65534

# A new namespace starts with copies of other tests' mounts, which would keep their disks busy.
DROP_COPIED_MOUNTS = """
awk '($1 ~ "^/dev/loop" || $3 ~ "^fuse") && $2 ~ "^/(tmp|dev/shm)/" { print $2 }' /proc/mounts |
    xargs -r umount -l -c 2>/dev/null
"""


def write(*arguments, **options):
    return rawio(*WRITE, *arguments, **options)


def refusal(*arguments, status=3, **options):
    """The message of a write test that must not run, on one line."""
    return " ".join(write(*arguments, status=status, **options).stderr.split())


def poke(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)
    return path


def largest_unread(reads, size):
    reached = largest = 0
    for read in sorted(reads, key=lambda read: read.offset):
        largest = max(largest, read.offset - reached)
        reached = max(reached, read.offset + read.length)
    return max(largest, size - reached)


def as_ordinary_user(directory):
    """Options that run rawio without root, from a directory that is given to that user."""
    if os.geteuid() != 0:
        return {}
    os.chown(directory, NOBODY, NOBODY)
    program = shutil.copy(RAWIO, directory / "rawio")
    return {"executable": program, "user": NOBODY, "group": NOBODY, "extra_groups": []}


def in_namespace(script, *arguments):
    """A prefix that runs the script in a mount namespace of its own, and then the command."""
    need_root()
    need("unshare")
    if subprocess.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("needs mount namespaces")
    script = f'{DROP_COPIED_MOUNTS}{script} && shift {len(arguments)} && exec "$@"'
    return ("unshare", "-m", "sh", "-c", script, "sh", *map(str, arguments))


def fake_sysfs(root, disks):
    """A prefix under which /sys shows just these disks: {name: {attribute: text}}."""
    (root / "dev/block").mkdir(parents=True)
    for name, attributes in disks.items():
        for attribute, text in {"uevent": f"DEVNAME={name}", **attributes}.items():
            path = root / "block" / name / attribute
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        (root / "dev/block" / attributes["dev"]).symlink_to(f"../../block/{name}")
    return in_namespace('mount --bind "$1" /sys', root)


def device_number(path):
    number = os.stat(path).st_rdev
    return f"{os.major(number)}:{os.minor(number)}"
