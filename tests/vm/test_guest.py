"""The guest has what other tests rely on."""

from lab.guest import NVME, UNREADABLE_AT, UNWRITABLE_AT


def test_commands_and_files(guest):
    done = guest.run("echo out; echo err >&2; exit 7")
    assert (done.returncode, done.stdout, done.stderr) == (7, "out\n", "err\n")
    guest.put("/tmp/bytes", bytes(range(256)))
    assert guest.get("/tmp/bytes") == bytes(range(256))
    assert guest.check("ls /sys/class/net") == "lo\n"


def test_namespaces_have_the_expected_names(guest):
    for space in NVME.values():
        facts = space.block.replace("/dev", "/sys/block")
        found = guest.check(f"cat {facts}/nsid {facts}/device/serial").split()
        assert found == [str(space.number), f"LABNVME{space.controller}"]


def test_injected_errors(guest):
    def works(operands):
        return guest.run(f"dd bs=512 count=1 {operands}").returncode == 0

    disk = NVME["bad-sectors"].block
    for step, sound in ((0, False), (1, True)):
        assert works(f"if={disk} iflag=direct skip={UNREADABLE_AT // 512 + step}") == sound
        assert (
            works(f"if=/dev/zero of={disk} oflag=direct seek={UNWRITABLE_AT // 512 + step}")
            == sound
        )
    write = f"if=/dev/zero of={NVME['bad-flush'].block} oflag=direct"
    assert works(write) and not works(f"{write} conv=fsync")


def test_drivers_come_and_go(guest):
    for attach, model in ((guest.scsi_debug, "scsi_debug"), (guest.ata, "QEMU HARDDISK")):
        with attach() as disk:
            assert model in guest.check(f"cat /sys/block/{disk[5:]}/device/model")
        assert guest.run(f"test -e {disk}").returncode == 1
