"""Fixtures. Each undoes what it made, even after a failed test."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from fake_smartctl import smartctl  # noqa: F401
from fs_support import ext4, slow_ext4  # noqa: F401
from lab.simdisk import LOSETUP, simdisk  # noqa: F401
from pauses import pytest_pyfunc_call, pytest_runtest_protocol  # noqa: F401
from support import MIB, blank_file, need, need_root, tool, unmount


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def memory_path():
    """A directory on tmpfs, where a sparse file may pass 16 TiB."""
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("needs a writable /dev/shm")
    path = Path(tempfile.mkdtemp(prefix="rawio-", dir="/dev/shm"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def loop(memory_path):
    """Makes loop devices: loop(size), or loop(image=path). Each has .path and .image."""
    need_root()
    need("losetup")
    attached = []
    numbers = itertools.count()

    def attach(size=64 * MIB, sector=512, image=None, options=()):
        image = image or blank_file(memory_path / f"disk{next(numbers)}.img", size)
        path = tool(*LOSETUP, "-f", "--show", "-b", sector, *options, image).strip()
        assert path.startswith("/dev/loop")
        attached.append(path)
        return SimpleNamespace(path=path, image=image, name=os.path.basename(path))

    yield attach
    for path in reversed(attached):
        subprocess.run(["losetup", "-d", path], check=True)


@pytest.fixture
def mount(loop, tmp_path_factory):
    """Mounts a device, mount(path, *options), and returns the directory."""
    mounted = []

    def attach(device, *options):
        directory = tmp_path_factory.mktemp("mount")
        tool("mount", *options, device, directory)
        mounted.append(directory)
        return directory

    yield attach
    for directory in reversed(mounted):
        unmount(directory)
