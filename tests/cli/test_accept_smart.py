"""SMART, from a stand-in for smartctl that gives one reading after another."""

import html
import json
import os
import pty
import re
import select
import signal

import pytest
from acceptance import BRIEF, accept, begin, interrupted, reasons, state_files
from acceptance import private_state  # noqa: F401
from fake_smartctl import ABORTED, PASSED, READ_FAILURE, ata, attribute, nvme, self_tests
from support import MIB, finish, rawio, wait_until, warning_codes

SMART_CODES = set(
    "reallocated past-errors pending cable smart-missing self-test smart-attribute worn hot "
    "farm-hours".split()
)


def named(id, name, raw=0, **more):
    return ata((), attribute(id, name, raw, **more))


def logged(*entries, **more):
    return ata(**self_tests(*entries, **more))


def errors_logged(count):
    return ata(ata_smart_error_log={"summary": {"count": count}})


def scsi(uncorrected=0, result=0, **more):
    logs = {
        "read": {"total_uncorrected_errors": 1},
        "write": {"total_uncorrected_errors": uncorrected},
    }
    entry = {"code": {"string": "Background long"}, "result": {"value": result, "string": "x"}}
    return {
        "smart_status": {"passed": True},
        "scsi_error_counter_log": logs,
        "scsi_self_test_0": entry,
    } | more


def nvme_log(*results, running=0):
    table = [
        {"self_test_result": {"value": result, "string": f"result {result}"}} for result in results
    ]
    log = {"table": table, "current_self_test_operation": {"value": running}}
    return nvme() | {"nvme_self_test_log": log}


def state():
    texts = [path.read_text() for path in state_files()]
    return json.loads(texts[0].partition("\n")[2])["ledger"] if texts else {}


FAILS = {
    "reallocated sectors grew from 0 to 2": (ata(), ata({5: 2})),
    "pending sectors grew": (ata(), ata({197: 1})),
    "still counts 3 pending": (ata({197: 8}), ata({197: 3})),
    "ever pending grew from 2 to 3": (
        named(197, "Total_Pending_Sectors", 2),
        named(197, "Total_Pending_Sectors", 3),
    ),
    "reported uncorrectable errors grew from 0 to 5": (ata({198: 8}), ata({187: 5})),
    "offline uncorrectable errors grew from 0 to 50": (
        named(198, "Uncor_Read_Error_Ct"),
        named(198, "Uncor_Read_Error_Ct", 50),
    ),
    "flash's uncorrectable": (
        named(160, "Uncorrectable_Error_Cnt"),
        named(160, "Uncorrectable_Error_Cnt", 1),
    ),
    "uncorrectable errors grew from 1 to 3": (scsi(), scsi(2)),
    "failed SMART health status.": (ata(), ata(passed=False)),
    "media errors grew from 1 to 2": (nvme(media_errors=1), nvme(media_errors=2)),
    "spare is below": (nvme(), nvme(critical_warning=1)),
    "status: its reliability is degraded.": (nvme(), nvme(critical_warning=6)),
    "read-only; its volatile memory backup has failed": (nvme(critical_warning=24), nvme()),
    "threshold: 184 End-to-End_Error": (ata(), named(184, "End-to-End_Error", when_failed="now")),
    "during the run (Short: Completed: read failure, at 9": (logged(), logged((READ_FAILURE, 9))),
    "read failure, at 8 hours": (logged((READ_FAILURE, 1)), logged((READ_FAILURE, 8))),
    "result 7": (nvme_log(0), nvme_log(7, 0)),
    "Background long": (scsi(), scsi(result=7)),
}


@pytest.mark.parametrize("said", FAILS)
def test_what_fails_a_disk(loop, smartctl, said):
    smartctl(*FAILS[said])
    found = accept(loop(MIB).path, status=1)
    assert said in reasons(found) and found["faults"] == []


@pytest.mark.parametrize(
    "readings, options, codes",
    [
        ([named(197, "Current_Pending_ECC_Cnt"), named(197, "Current_Pending_ECC_Cnt", 1)], [], ""),
        ([named(197, "Total_Pending_Sectors", 2)], [], ""),
        ([named(198, "Host_Reads_GiB", 1), named(198, "Host_Reads_GiB", 9)], [], ""),
        ([logged((PASSED, 2)), logged((ABORTED, 3), (PASSED, 2))], [], ""),
        ([nvme(num_err_log_entries=1), nvme(70, num_err_log_entries=5)], [], ""),
        ([nvme(available_spare_threshold=99)], [], ""),
        ([ata({188: 0x10001}), ata({188: 0x100010001})], [], ""),
        ([ata({5: 9})], [], "reallocated"),
        ([ata(), ata({199: 4})], [], "cable"),
        ([ata({197: 8})], ["--read-only"], "pending"),
        ([ata({197: 8})], ["-s", "50%"], "pending"),
        ([nvme(media_errors=3)], [], "past-errors"),
        ([ata({198: 8}), ata()], [], "past-errors"),
        ([ata(), "no object"], [], "smart-missing"),
        ([nvme(critical_warning=2), nvme()], [], "hot"),
        ([ata(celsius=71), ata()], [], "hot"),
        ([nvme(71)], [], "hot"),
        ([ata(celsius=61, rotation_rate=7200)], [], "hot"),
        ([named(190, "Airflow_Temperature_Cel", when_failed="now")], [], "hot"),
        ([logged((PASSED, 5), (READ_FAILURE, 4))], [], "self-test"),
        ([ata(), ata({188: 1})], [], "smart-attribute"),
        ([errors_logged(3), errors_logged(4)], [], "smart-attribute"),
        ([named(1, "Raw_Read_Error_Rate", when_failed="past")], [], "smart-attribute"),
        ([nvme(percentage_used=100)], [], "worn"),
        ([nvme(available_spare=60), nvme(available_spare=55)], [], "worn"),
        ([nvme(available_spare=12)], [], "worn"),
        ([named(232, "Available_Reservd_Space", value=11, thresh=10)], [], "worn"),
    ],
)
def test_what_passes_and_with_which_warning(loop, smartctl, readings, options, codes):
    smartctl(*readings)
    assert warning_codes(accept(*options, loop(MIB).path)) & SMART_CODES == set(codes.split())


@pytest.mark.parametrize(
    "family, attributes, wear",
    [
        ("WD Blue / Red / Green SSDs", [(230, "Media_Wearout_Indicator", 0, 1)], None),
        ("WD Blue / Red / Green SSDs", [(233, "Media_Wearout_Indicator", 0, 1)], None),
        ("Samsung based SSDs", [(177, "Wear_Leveling_Count", 88, 93)], 7),
        ("Phison Driven SSDs", [(231, "SSD_Life_Left", 60, 100)], 40),
        ("Phison Driven SSDs", [(231, "SSD_Life_Left", 0, 100)], None),
        (
            "Silicon Motion based SSDs",
            [(169, "Remaining_Lifetime_Perc", 90), (177, "Wear_Leveling_Count", 9)],
            10,
        ),
    ],
)
def test_wear_is_right_or_not_shown(loop, smartctl, family, attributes, wear):
    guess = {"endurance_used": {"current_percent": 99}}
    smartctl(ata((), *(attribute(*each) for each in attributes), model_family=family, **guess))
    assert accept("--read-only", loop(MIB).path)["smart_after"].get("wear_pct") == wear


@pytest.mark.parametrize(
    "log, warns",
    [
        ({"page_1_drive_information": {"poh": 31000}}, True),
        ({"drive_information": {"power_on_hour": 31000}}, True),
        ({"page_1_drive_information": {"poh": 1235}}, False),
        ({"supported": False}, False),
    ],
)
def test_farm_hours_give_a_used_disk_away(loop, smartctl, log, warns):
    smartctl(ata(model_family="Seagate Exos X16"))
    smartctl.answer(farm={"seagate_farm_log": log})
    found = accept("--read-only", loop(MIB).path)
    assert ("farm-hours" in warning_codes(found)) == ("31000" in str(found["warnings"])) == warns
    assert len(smartctl.calls("--log=farm")) == 1
    accept("--read-only", "--fail-on", "farm-hours", loop(MIB).path, status=int(warns))


def test_history_and_a_path_that_no_shell_sees(loop, smartctl, tmp_path):
    smartctl(ata({197: 8}, celsius=51), ata(celsius=40))
    link = tmp_path / "a $(b); c"
    link.symlink_to(loop(MIB).path)
    found = accept(link)
    assert (found["peak_temperature_c"], found["smart_before"]["power_on_hours"]) == (51, 1234)
    assert (smartctl.directory / "arguments").read_text().splitlines()[-1] == str(link)


def printing(reading, *lines):
    return reading | {"smartctl": {"output": list(lines)}}


def test_the_first_reading_its_output_and_the_device_type_outlast_a_break(loop, smartctl, tmp_path):
    first = [f"line {number} of <the> first" for number in range(400)]
    smartctl(printing(ata(), *first), printing(ata({5: 1}), "the last"))
    device, page = loop(16 * MIB), tmp_path / "page.html"
    interrupted("--smart-device", "megaraid,3", device.path)
    found = accept("-o", page, device.path, status=1)
    assert "grew from 0 to 1" in reasons(found)
    assert smartctl.calls() == smartctl.calls("-d megaraid,3 ")
    outputs = found["smart"]["first_output"], found["smart"]["last_output"]
    assert outputs == ("\n".join(first) + "\n", "the last\n")
    assert all(each.strip() in html.unescape(page.read_text()) for each in outputs)
    assert "<the>" not in page.read_text()


def test_without_smart_it_says_so_and_goes_on(loop):
    found = accept(loop(MIB).path)
    assert found["verdict"] == "pass" and not found["smart_before"]["available"]
    assert "smartctl" in found["smart_before"]["absence"]


@pytest.mark.parametrize(
    "reading, advice",
    [
        ({"smartctl": {"messages": [{"string": "Unknown USB bridge"}]}}, "--smart-device"),
        ({"smart_support": {"available": True, "enabled": False}}, "smartctl -s on"),
    ],
)
def test_advice_on_a_missing_reading(loop, smartctl, reading, advice):
    smartctl(reading)
    assert advice in accept("--read-only", loop(MIB).path)["smart_before"]["absence"]


OLD = PASSED, 1


def outcomes(found):
    return [
        found["smart"].get(f"self_test_{when}", {}).get("outcome") for when in ("before", "after")
    ]


@pytest.mark.parametrize(
    "idle, running, passed, failed",
    [
        (
            logged(OLD),
            logged(OLD, remaining=90),
            logged((PASSED, 2), OLD),
            logged((READ_FAILURE, 3), (PASSED, 2), OLD),
        ),
        (nvme_log(0), nvme_log(0, running=1), nvme_log(0, 0), nvme_log(7, 0, 0)),
    ],
    ids=["ata", "nvme"],
)
def test_self_tests_before_and_after_and_no_old_result_passes_for_theirs(
    loop, smartctl, idle, running, passed, failed
):
    smartctl(idle)
    smartctl.on_self_tests([idle, running, passed], [passed, passed, running, failed])
    found = accept("--self-test", "long", loop(MIB).path, status=1)
    assert outcomes(found) == ["passed", "failed"] and len(smartctl.calls("--test=long")) == 2
    assert [each["message"][:40] for each in found["reasons"]] == [
        "The disk failed its self-test after the "
    ]


def test_a_self_test_shows_progress_holds_back_the_passes_and_survives_a_resume(simdisk, smartctl):
    disk, passed = simdisk(MIB), logged((PASSED, 2), OLD)
    smartctl(logged(OLD))
    smartctl.on_self_tests([logged(OLD, remaining=60)], [logged((PASSED, 3), (PASSED, 2), OLD)])
    screen, terminal = pty.openpty()
    process = begin("--self-test", "short", disk.path, stderr=terminal, env={"TERM": "xterm"})
    shown = ""
    while not re.search(r"short self-test.* 40(\.0)?%", shown):
        assert select.select([screen], [], [], 30)[0] and len(shown) < 100_000, shown
        shown += os.read(screen, 4096).decode(errors="replace")
    wait_until(
        lambda: state().get("smart", {}).get("self_test_before", {}).get("progress_pct") == 40
    )
    assert "self-test" in rawio("accept", "--status").stdout.lower()
    process.send_signal(signal.SIGINT)
    (stopped,) = json.loads(finish(process, -signal.SIGINT).stdout)["acceptance"]
    os.close(screen)
    os.close(terminal)
    assert stopped["bytes_written"] == 0 and stopped["resume_command"]
    smartctl(passed)
    found = accept(disk.path)
    assert found["resumed"] and outcomes(found) == ["passed", "passed"]
    assert len(smartctl.calls("--test=short")) == 2


def test_an_aborted_self_test_is_started_again(loop, smartctl):
    log = [(PASSED, 4), (PASSED, 3), (ABORTED, 2), OLD]
    smartctl(logged(OLD))
    smartctl.on_self_tests(*([logged(*log[first:])] for first in (2, 1, 0)))
    assert outcomes(accept("--self-test", "short", loop(MIB).path)) == ["passed", "passed"]
    assert len(smartctl.calls("--test")) == 3


def test_a_self_test_that_cannot_be_run_is_no_pass(simdisk, smartctl):
    disk = simdisk(MIB)
    smartctl(ata())
    smartctl.answer(started={"smartctl": {"exit_status": 4, "messages": [{"string": "Nope"}]}})
    found = accept("--self-test", "short", disk.path, status=4)
    assert (
        found["verdict"] == "incomplete" and "Nope" in reasons(found) and not found["bytes_written"]
    )
    found = accept(disk.path)
    assert found["verdict"] == "pass" and "self-test" in warning_codes(found)


def test_without_smart_a_self_test_stops_the_run_before_any_write(simdisk, smartctl):
    disk = simdisk(MIB)
    smartctl({})
    assert "no SMART" in reasons(accept("--self-test", "long", disk.path, status=4))
    assert disk.trace("W") == []


def test_a_hot_disk_is_left_alone_until_it_has_cooled(simdisk, smartctl):
    disk = simdisk(16 * MIB)
    smartctl(ata(celsius=40), ata(celsius=51), ata(celsius=48))
    process = begin("--max-temperature", 50, "--max-rate", "16m", disk.path)
    wait_until(lambda: len(smartctl.calls()) >= 3)
    paused = disk.counters()
    wait_until(lambda: len(smartctl.calls()) >= 8)
    assert disk.counters() == paused and paused.writes > 0
    smartctl(ata(celsius=47))
    (found,) = json.loads(finish(process).stdout)["acceptance"]
    assert found["verdict"] == "pass" and found["smart"]["paused_seconds"] > 0.25
    assert "paused" in str(found["warnings"]) and "hot" in warning_codes(found)


def test_a_limit_that_no_temperature_can_keep_is_told(loop):
    done = rawio("accept", *BRIEF, "--read-only", "--max-temperature", 50, loop(MIB).path)
    assert "smart-missing" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "reading, status, said",
    [(ata(), 1, "1234 hours, over"), (ata(power_on_time={"hours": 100}), 0, ""), ({}, 4, "hours")],
)
def test_max_hours(simdisk, smartctl, reading, status, said):
    smartctl(reading)
    assert said in reasons(accept("--max-hours", 100, simdisk(MIB).path, status=status))


def test_a_temperature_of_0_is_none(simdisk, smartctl):
    smartctl(ata(celsius=0))
    disk = simdisk(MIB)
    assert "Temperature" not in rawio("accept", "--read-only", disk.path).stdout
    assert "least is 10" in rawio("accept", "--max-temperature", 0.5, disk.path, status=2).stderr


@pytest.mark.parametrize("protocol, minor", [("NVMe", 3), ("SCSI", 2)])
def test_a_smartctl_too_old_for_a_self_test_starts_none(simdisk, smartctl, protocol, minor):
    smartctl(nvme() | {"device": {"protocol": protocol}, "smartctl": {"version": [7, minor]}})
    found = accept("--read-only", "--self-test", "short", simdisk(MIB).path, status=4)
    assert f"needs smartmontools 7.{minor + 1}" in reasons(found) and not smartctl.calls("--test")


def test_an_nvme_drive_is_asked_for_all_its_namespaces(simdisk, smartctl):
    smartctl(nvme())
    accept("--read-only", "--smart-device", "nvme", simdisk(MIB).path)
    assert smartctl.calls("-d nvme,0xffffffff") == smartctl.calls() != []
