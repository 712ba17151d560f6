"""--verify through the NVMe engine, whose errors are the controller's own."""

import json

import pytest
from lab.guest import NVME, UNWRITABLE_AT
from lab.simdisk import KIB, MIB


def verified(guest, arguments, status):
    done = guest.run(f"rawio {arguments} --verify --overwrite --format json")
    assert done.returncode == status, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    return result


def test_a_mix_on_a_character_node(guest):
    result = verified(guest, f"--mix 50 -p 2 -q 8 -s 1m -n 400 {guest.nvme('4kn').char}", 0)
    assert result["engine"] == "nvme" and result["faults"] == []
    assert result["verify"]["checked_bytes"] > 0 and result["verify"]["read_back"]["bytes"] > 0


def test_a_device_error_is_narrowed(guest):
    line = f"-SW -p 1 --passes 1 --offset {UNWRITABLE_AT - 320 * KIB} -s {MIB}"
    (fault,) = verified(guest, f"{line} {NVME['bad-sectors'].char}", 1)["faults"]
    assert (fault["kind"], fault["offset"], fault["length"]) == ("write-error", UNWRITABLE_AT, 512)


@pytest.mark.parametrize("node", ["char", "block"])
def test_a_load_of_trims_takes_its_range_and_verifies(guest, node):
    space = guest.nvme("4kn")
    trims = "-RT -p 2 -c 64k --passes 1 --offset 2m -s 4m"
    zero = f"cmp -s -n 1M -i $at:0 {space.block} /dev/zero && echo zero || echo data"
    seen = guest.check(
        f"""rawio -SW -p 1 -c 1m -n 8 -s 8m --verify --then {trims} {getattr(space, node)} >&2
        for at in 1M 2M 5M 6M; do {zero}; done"""
    )
    assert seen.split() == ["data", "zero", "zero", "data"]
