"""Members' figures and causes on real arrays. tests/lab/arrays.py runs the whole matrix."""

import json
import re

import pytest
from lab.arrays import built, measure
from support import warning_codes

MEMBERS = ["vda", "vdb", "vdc", "vdd"]


@pytest.fixture(scope="module")
def stripe(guest):
    with built(guest, "raid0") as layout:
        yield layout


def test_a_throttled_disk_is_named_over_all_repeats(guest, stripe):
    result = measure(guest, stripe, "-RR -n 120 --repeat 2 --seed 1", [0, 0, 10, 0])
    assert (result["slow_member"]["name"], result["slow_member"]["serial"]) == ("vdc", "LABSPARE2")
    assert [(each["name"], each["parent"]) for each in result["members"]] == [
        (name, "md0") for name in MEMBERS
    ]
    assert sum(each["bytes"] for each in result["members"]) == result["bytes"] == 240 * 4096
    assert "slow-member" in warning_codes(result) and "uneven" not in warning_codes(result)


def test_a_stride_of_one_stripe_is_uneven(guest, stripe):
    said = guest.run("rawio -RR -c 4k --align 256k -n 200 -v /dev/md0")
    assert "went to 1 of the 4 members of md0 (vda)" in " ".join(said.stderr.split())
    assert re.search(r"vdb +md0 +0 +0 B", said.stdout) and "slow-member" not in said.stderr


def test_the_figures_are_those_of_iostat(guest, stripe):
    """iostat's interval holds the whole run, so its rates are compared with each other."""
    script = f"""iostat -dk -o JSON {' '.join(MEMBERS)} >before
        stdbuf -oL iostat -dx -o JSON {' '.join(MEMBERS)} 1000 2 >during & watcher=$!
        until grep -q vdd during; do sleep 0.1; done
        rawio -RR -c 64k --align record -n 600 --format json /dev/md0
        kill -ALRM $watcher; wait $watcher
        iostat -dk -o JSON {' '.join(MEMBERS)} >after
        cat before during after"""
    with guest.throttled([50] * 4):
        text = guest.check(script)
    documents = []
    while text.strip():
        document, end = json.JSONDecoder().raw_decode(text := text.lstrip())
        documents.append(document)
        text = text[end:]
    reports = [each["sysstat"]["hosts"][0]["statistics"][-1]["disk"] for each in documents[1:]]
    members = documents[0]["results"][0]["members"]
    for ours, before, during, after in zip(members, *reports, strict=True):
        kib = after["kB_read"] - before["kB_read"]
        theirs = {
            "bytes": kib * 1024,
            "ios": kib / during["rareq-sz"],
            "mean_latency_ns": during["r_await"] * 1e6,
            "busy_ns": during["util"] / 100 * kib / during["rkB/s"] * 1e9,
        }
        print(ours["name"], {key: round(ours[key] / theirs[key], 4) for key in theirs})
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=0.02)


def test_fio_lists_the_members_as_fio_does(guest, stripe):
    job = "--name=j --filename=/dev/md0 --direct=1 --bs=64k --size=4m"
    job += " --output-format=normal,terse,json"
    shapes = []
    for program in ("rawio fio", "timeout -k 1 60 fio"):
        out = guest.check(f"{program} {job}")
        disks = json.JSONDecoder().raw_decode(out, out.index("\n{") + 1)[0]["disk_util"]
        text = out[out.rindex("Disk stats") :]
        terse = re.search(r"(?m)^3;.*?;(md0;.*)", out)[1]
        shapes.append([[list(disk) for disk in disks], re.sub(r"vd.|[\d.]+", "N", text + terse)])
        if program == "rawio fio":
            assert [(disk["name"], disk["read_ios"]) for disk in disks[1:]] == [
                (name, 16) for name in MEMBERS
            ]
            assert disks[0]["aggr_read_ios"] == 16 and "aggrios=16/0" in text
            assert ";slaves;16;0;" in terse
    assert shapes[0] == shapes[1]
