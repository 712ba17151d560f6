"""A QEMU guest with the devices that a test host lacks. README.md is the guide."""

import contextlib
import itertools
import json
import os
import select
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

import pytest

from lab.simdisk import LAB, MIB, ROOT, TIB

RAWIO = ROOT / os.environ.get("RAWIO", "rawio")
QEMU = "qemu-system-x86_64"
SEARCH_PATH = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"
TOOLS = (QEMU, "busybox", "cpio", "modprobe", "apt-get", "strace", "mdadm", "lvm", "mkfs.ext4")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
KERNEL = CACHE / "rawio/guest-kernel"

NVME_SIZE, SPARE_SIZE = 32 * MIB, 256 * MIB
SPARES = [f"/dev/vd{letter}" for letter in "abcdef"]
UNREADABLE_AT, UNWRITABLE_AT = 8 * MIB, 16 * MIB


class Namespace(NamedTuple):
    controller: int
    number: int
    options: str = ""
    errors: tuple[str, ...] = ()  # rules for QEMU's blkdebug
    size: int = NVME_SIZE

    @property
    def char(self) -> str:
        return f"/dev/ng{self.controller}n{self.number}"

    @property
    def block(self) -> str:
        return f"/dev/nvme{self.controller}n{self.number}"


CONTROLLERS = ("", "mdts=2", "smart_critical_warning=4", "subsys=multipath", "mdts=0")
NVME = {
    "plain": Namespace(0, 1),
    "4kn": Namespace(0, 2, "logical_block_size=4096,physical_block_size=4096"),
    "metadata": Namespace(0, 3, "ms=8"),
    "extended": Namespace(0, 4, "ms=8,mset=1"),
    "protected": Namespace(0, 5, "ms=8,pi=1"),
    "zoned": Namespace(0, 6, "zoned=on,zoned.zone_size=4M"),
    "bad-sectors": Namespace(
        0,
        7,
        errors=(
            f"event=read_aio,iotype=read,sector={UNREADABLE_AT // 512}",
            f"event=write_aio,iotype=write,sector={UNWRITABLE_AT // 512}",
        ),
    ),
    "bad-flush": Namespace(0, 8, errors=("event=flush_to_disk,iotype=flush",)),
    "huge": Namespace(0, 9, size=3 * TIB),
    "small-mdts": Namespace(1, 1),
    "failing-health": Namespace(2, 1),
    "multipath": Namespace(3, 1),
    "no-mdts": Namespace(4, 1),
}


def unavailable() -> str | None:
    """Why there can be no guest here, or None."""
    if os.uname().machine != "x86_64":
        return "the guest runs the host's programs, so it needs an x86-64 host"
    missing = [tool for tool in TOOLS if not shutil.which(tool, path=SEARCH_PATH)]
    return f"the guest needs {', '.join(missing)}" if missing else None


def _host(*command: str | Path, cwd: Path | None = None, feed: bytes = b"") -> bytes:
    environment = {**os.environ, "PATH": SEARCH_PATH}
    return subprocess.check_output(command, cwd=cwd, env=environment, input=feed)


def _make_initramfs(home: Path) -> Path:
    """rawio, and just enough to mount the host's directories."""
    tree = home / "initramfs"
    (tree / "guest/modules").mkdir(parents=True)
    (tree / "guest/bin").mkdir()
    (tree / "etc").mkdir()
    shutil.copy(RAWIO, tree / "guest/bin/rawio")
    shutil.copy(LAB / "guest-init", tree / "init")
    shutil.copy(shutil.which("busybox", path=SEARCH_PATH) or "busybox", tree / "guest/busybox")
    for name in ("ld.so.cache", "mke2fs.conf"):
        shutil.copy(Path("/etc", name), tree / "etc")
    version = next((KERNEL / "lib/modules").iterdir()).name
    wanted = ("virtio_pci", "9pnet_virtio", "9p")
    plan = _host("modprobe", "-d", KERNEL, "-S", version, "--show-depends", "--all", *wanted)
    steps = [line.split() for line in plan.decode().splitlines()]
    for order, module in enumerate(dict.fromkeys(s[1] for s in steps if s[0] == "insmod")):
        shutil.copy(module, tree / f"guest/modules/{order:02}-{Path(module).name}")
    archive = home / "initramfs.cpio"
    names = _host("find", ".", cwd=tree)
    archive.write_bytes(_host("cpio", "--quiet", "-o", "-H", "newc", cwd=tree, feed=names))
    return archive


def _drive(home: Path, name: str, size: int, errors: tuple[str, ...] = ()) -> list[str]:
    image = home / f"{name}.img"
    with image.open("wb") as file:
        file.truncate(size)
    source = f"file.filename={image}"
    if errors:
        source = f"file.driver=blkdebug,file.image.filename={image}"
        for index, rule in enumerate(errors):
            source += "".join(f",file.inject-error.{index}.{part}" for part in rule.split(","))
    cache = "writeback" if errors else "unsafe"  # "unsafe" never passes a flush down
    return ["-drive", f"if=none,id={name},format=raw,discard=unmap,cache={cache},{source}"]


def _disks(home: Path) -> Iterator[str]:
    yield from ("-device", "nvme-subsys,id=multipath")
    for number, options in enumerate(CONTROLLERS):
        yield from ("-device", f"nvme,id=nvme{number},serial=LABNVME{number},{options}".strip(","))
    for name, space in NVME.items():
        yield from _drive(home, f"ns-{name}", space.size, space.errors)
        device = f"nvme-ns,drive=ns-{name},bus=nvme{space.controller},nsid={space.number}"
        yield from ("-device", f"{device},{space.options}".strip(","))
    for number in range(len(SPARES)):
        yield from _drive(home, f"spare{number}", SPARE_SIZE)
        yield from ("-device", f"virtio-blk-pci,drive=spare{number},serial=LABSPARE{number}")
    yield from ("-device", "qemu-xhci,id=usb", "-device", "usb-uas,id=dock,bus=usb.0")
    for bay in range(2):
        yield from _drive(home, f"bay{bay}", NVME_SIZE)
        names = "serial=LABDOCK,wwn=0x5000000000000001"
        yield from ("-device", f"scsi-hd,bus=dock.0,scsi-id=0,lun={bay},drive=bay{bay},{names}")
    yield from _drive(home, "ata", NVME_SIZE)
    yield from ("-device", "ide-hd,drive=ata,serial=LABATA")


class Guest:
    """A running guest. `share` is a host directory that it sees as /mnt/share.

    `disks`, which are arguments for QEMU, take the place of the usual ones.
    """

    def __init__(self, home: Path, disks: Sequence[str] = ()) -> None:
        _host(LAB / "fetch-kernel", KERNEL)
        self.share = home / "share"
        (self.share / "jobs").mkdir(parents=True)
        self._console = home / "console"
        self._jobs = itertools.count()
        command = [QEMU, "-accel", "tcg", "-cpu", "Nehalem", "-smp", "2", "-m", "1024"]
        command += ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"]
        command += ["-serial", f"file:{self._console}", "-serial", "stdio"]
        command += ["-kernel", str(KERNEL / "vmlinuz"), "-initrd", str(_make_initramfs(home))]
        command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"]
        monitor, theirs = socket.socketpair()
        command += ["-chardev", f"socket,id=monitor,fd={theirs.fileno()}"]
        command += ["-mon", "chardev=monitor,mode=control"]
        exports = {"usr": Path("/usr"), "kernel": KERNEL, "project": ROOT}
        for tag, path in {**exports, "share": self.share}.items():
            options = f"path={path},mount_tag={tag},readonly={'on' if tag in exports else 'off'}"
            command += ["-virtfs", f"local,security_model=none,multidevs=remap,{options}"]
        self._qemu = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command, *(disks or _disks(home))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            pass_fds=[theirs.fileno()],
        )
        self._monitor = monitor.makefile("rw")
        monitor.close()
        theirs.close()
        self._await_status("booting", 600)
        self._tell_qemu("qmp_capabilities")
        if not disks:
            self.wait_for(*(space.char for space in NVME.values()), *SPARES)

    def close(self) -> None:
        if self._qemu.returncode is None:
            self._qemu.kill()
            self._qemu.communicate()
            self._monitor.close()

    def _tell_qemu(self, command: str, **arguments: object) -> None:
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor)
        self._monitor.flush()
        answers = map(json.loads, self._monitor)
        answer = next(each for each in answers if "return" in each or "error" in each)
        assert "return" in answer, answer

    def _await_status(self, what: str, timeout: float) -> int:
        assert self._qemu.stdout
        if select.select([self._qemu.stdout], [], [], timeout)[0]:
            if line := self._qemu.stdout.readline():
                return int(line)
        self.close()
        console = self._console.read_text(errors="replace")[-3000:]
        raise RuntimeError(f"the guest hung or died: {what}\n{console}")

    def run(self, script: str, timeout: float = 600) -> subprocess.CompletedProcess[str]:
        """Run a shell script in the guest's /tmp. One that overruns ends the guest."""
        assert self._qemu.stdin
        if self._qemu.returncode is not None:
            raise RuntimeError("the guest ended in an earlier test")
        job = self.share / "jobs" / str(next(self._jobs))
        job.with_suffix(".sh").write_text(script)
        self._qemu.stdin.write(f"{job.name}\n".encode())
        status = self._await_status(script, timeout)
        out, err = (job.with_suffix(end).read_text(errors="replace") for end in (".out", ".err"))
        return subprocess.CompletedProcess(script, status, out, err)

    def check(self, script: str, timeout: float = 600) -> str:
        """Run a script, every command of which must succeed, and return its output."""
        done = self.run("set -e\n" + script, timeout)
        assert done.returncode == 0, f"{script}\nexit {done.returncode}\n{done.stdout}{done.stderr}"
        return done.stdout

    def put(self, path: str, data: bytes) -> None:
        (self.share / "transfer").write_bytes(data)
        self.check(f"cat /mnt/share/transfer >'{path}'")

    def get(self, path: str) -> bytes:
        self.check(f"cat '{path}' >/mnt/share/transfer")
        return (self.share / "transfer").read_bytes()

    def wait_for(self, *paths: str) -> None:
        """A node appears a little before it can be opened."""
        self.check("\n".join(f"until true <{path}; do sleep 0.1; done" for path in paths))

    def blank(self, *devices: str) -> None:
        """Zero these block devices, and drop their partitions."""
        self.check(
            f"for disk in {' '.join(devices)}; do\n"
            "blkdiscard --force --zeroout $disk\n"
            "blockdev --rereadpt $disk\n"
            "done"
        )

    def newer_smartctl(self) -> str:
        """Debian's libraries serve it, so the program alone is copied."""
        program = Path("/opt/rawio-smartctl/bin/smartctl")
        if not program.exists():
            pytest.skip(f"needs {program}, which .ci/install makes")
        (self.share / "newer").mkdir(exist_ok=True)
        shutil.copy(program, self.share / "newer")
        return "/mnt/share/newer:$PATH"

    def spares(self, count: int) -> list[str]:
        """So many blank disks. Every call starts from the same first one."""
        assert count <= len(SPARES)
        self.blank(*SPARES[:count])
        return SPARES[:count]

    @contextlib.contextmanager
    def throttled(self, iops: Sequence[int]) -> Iterator[None]:
        """Hold the first spares to so many requests a second each."""

        def limit(rates: Sequence[int]) -> None:
            others = dict.fromkeys(("bps", "bps_rd", "bps_wr", "iops_rd", "iops_wr"), 0)
            for number, rate in enumerate(rates):
                self._tell_qemu(
                    "block_set_io_throttle", device=f"spare{number}", iops=rate, **others
                )

        limit(iops)
        try:
            yield
        finally:
            limit([0] * len(iops))

    def nvme(self, name: str = "plain") -> Namespace:
        """A namespace from the NVME table, blank."""
        self.blank(NVME[name].block)
        return NVME[name]

    @contextlib.contextmanager
    def holding(self, set_up: str, take_down: str) -> Iterator[str]:
        """Run one script now, giving its output, and the other whatever happens."""
        try:
            yield self.check(set_up)
        except BaseException:
            self.run(take_down)
            raise
        self.check(take_down)

    @contextlib.contextmanager
    def _driver(self, module: str, options: str, pattern: str) -> Iterator[str]:
        find = f"until [ -e {pattern} ]; do sleep 0.1; done; cd {pattern}; echo /dev/${{PWD##*/}}"
        load = f"modprobe sd_mod; modprobe {module} {options}; {find}"
        with self.holding(load, f"modprobe --remove --wait 5000 {module}") as path:
            self.wait_for(path.strip())
            yield path.strip()

    def scsi_debug(self, options: str = "") -> contextlib.AbstractContextManager[str]:
        pattern = "/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*"
        return self._driver("scsi_debug", f"dev_size_mb=32 delay=0 {options}", pattern)

    def null_blk(self, options: str = "") -> contextlib.AbstractContextManager[str]:
        return self._driver("null_blk", f"gb=1 memory_backed=1 {options}", "/sys/block/nullb0")

    def ata(self) -> contextlib.AbstractContextManager[str]:
        pattern = "/sys/bus/pci/drivers/ata_piix/*/ata*/host*/target*/*/block/*"
        return self._driver("ata_piix", "", pattern)

    @contextlib.contextmanager
    def dock(self) -> Iterator[list[str]]:
        """The two bays of a USB dock, blank, which give one serial and one WWID."""
        bays = ["/dev/sda", "/dev/sdb"]
        with self.holding("modprobe --all sd_mod uas xhci_pci", "modprobe --remove xhci_pci"):
            self.wait_for(*bays)
            self.blank(*bays)
            yield bays


@pytest.fixture(scope="session")
def guest(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Guest]:
    """One guest for all tests, so each must take down what it sets up."""
    if reason := unavailable():
        pytest.skip(reason)
    home = tmp_path_factory.mktemp("guest")
    with contextlib.closing(Guest(home)) as running:
        yield running
    for image in home.glob("*.img"):
        image.unlink()
