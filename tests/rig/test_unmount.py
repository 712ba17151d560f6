"""One test's mount namespace must not keep another's disk."""

import contextlib
import os
import subprocess

from support import MIB, need, tool, unmount, wait_until


def is_free(path):
    with contextlib.suppress(OSError):
        os.close(os.open(path, os.O_RDONLY | os.O_EXCL))
        return True
    return False


def test_unmounting_ends_the_copy_in_another_namespace(loop, tmp_path):
    need("unshare")
    disk = loop(4 * MIB)
    tool("mkfs.ext4", "-q", disk.path)
    tool("mount", disk.path, tmp_path)
    command = ["unshare", "--mount", "sh", "-c", "echo; read _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        copied = other.stdout.readline() and not is_free(disk.path)
        unmount(tmp_path)
        assert copied and wait_until(lambda: is_free(disk.path)) and other.poll() is None
