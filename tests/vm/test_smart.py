"""Acceptance with the real smartctl, and on disks that have serials."""

import json

import pytest
from lab.guest import NVME, UNREADABLE_AT, UNWRITABLE_AT

ACCEPT = "rawio accept --state /tmp/accept --format json -t 20ms -p 1 -n 4"


@pytest.fixture(params=["debian", "7.4"])
def programs(request, guest):
    return guest.newer_smartctl() if request.param == "7.4" else "$PATH"


def accept(guest, arguments, status=0, programs="$PATH"):
    done = guest.run(f"PATH={programs} {ACCEPT} {arguments}")
    assert done.returncode == status, done.stderr + done.stdout
    (disk,) = json.loads(done.stdout)["acceptance"]
    return disk


def test_ata(guest, programs):
    with guest.ata() as path:
        disk = accept(guest, f"--overwrite -s 1m {path}", programs=programs)
    assert disk["verdict"] == "pass" and disk["peak_temperature_c"] > 0
    for reading in disk["smart_before"], disk["smart_after"]:
        assert (reading["health"], reading["reallocated"]) == ("passed", 0)
        assert "power_on_hours" in reading
    assert programs == "$PATH" or disk["smart"]["first_output"].startswith("smartctl 7.4")


def test_nvme_through_its_character_node(guest, programs):
    disk = accept(guest, f"-s 1m {guest.nvme('small-mdts').char}", programs=programs)
    assert disk["verdict"] == "pass"
    assert (disk["smart_after"]["media_errors"], disk["smart_after"]["wear_pct"]) == (0, 0)


def test_a_failed_health_status_fails_the_disk(guest, programs):
    disk = accept(guest, f"--read-only -s 1m {NVME['failing-health'].block}", 1, programs)
    assert disk["faults"] == [] and "failed SMART health" in disk["reasons"][0]["message"]


def test_a_devices_own_errors_are_narrowed(guest):
    disk = accept(guest, f"--overwrite --offset 7m -s 10m {NVME['bad-sectors'].char}", status=1)
    assert {(fault["kind"], fault["offset"], fault["length"]) for fault in disk["faults"]} == {
        ("read-error", UNREADABLE_AT, 512),
        ("write-error", UNWRITABLE_AT, 512),
    }


def test_a_moved_name_yields_only_to_the_new_disks_serial(guest):
    one, two = guest.spares(2)
    guest.check(
        f"""
        echo precious >{two}
        ln -sf {one} /tmp/disk
        {ACCEPT} -s 2m --max-rate 256k /tmp/disk >/dev/null 2>&1 &
        until grep -qs '"step": "write"' /tmp/accept/*.state; do sleep 0.2; done
        kill $!
        wait $! || ln -sf {two} /tmp/disk
        """
    )
    refused = guest.run(f"{ACCEPT} -s 2m --overwrite /tmp/disk")
    assert refused.returncode == 3 and "serial LABSPARE0" in refused.stderr
    assert guest.check(f"head -n 1 {two}") == "precious\n"
    named = accept(guest, "-s 2m --overwrite=LABSPARE1 /tmp/disk")
    assert named["verdict"] == "pass" and not named["smart_before"]["available"]
    assert accept(guest, f"-s 2m {one}")["resumed"]


def test_the_real_smartctl_runs_a_self_test(guest, programs):
    with guest.ata() as path:
        options = "--read-only -s 1m --self-test short --smart-device sat"
        disk = accept(guest, f"{options} {path}", programs=programs)
    smart = disk["smart"]
    for test in smart["self_test_before"], smart["self_test_after"]:
        assert test["outcome"] == "passed" and "Completed without error" in test["message"]
    logged = [smart[key].count("Short offline") for key in ("first_output", "last_output")]
    assert logged[1] == logged[0] + 2 and "QEMU HARDDISK" in smart["first_output"]


def test_an_nvme_self_test_that_cannot_be_run_says_why(guest, programs):
    """QEMU's controller has none, which only 7.4 can find out."""
    options = f"--read-only -s 1m --self-test short {NVME['plain'].block}"
    disk = accept(guest, options, 4, programs)
    guest.check("rm -r /tmp/accept")
    is_old = disk["smart"]["first_output"].startswith("smartctl 7.3")
    assert ("needs smartmontools 7.4" if is_old else "not supported") in str(disk["reasons"])


def test_an_error_is_narrowed_no_further_than_the_physical_sector(guest):
    """Logical sectors 4660 to 4669 fail, and lie in two physical ones."""
    with guest.scsi_debug("dev_size_mb=8 physblk_exp=3 opts=2") as path:
        disk = accept(guest, f"--read-only {path}", status=1)
    assert [(fault["offset"], fault["length"]) for fault in disk["faults"]] == [(4656 * 512, 8192)]
