"""How saved members' figures are shown. tests/vm measures them, and tests/unit judges them."""

import html
import json
import re

from documents import document, report
from lab.simdisk import ROOT


def recorded_run():
    runs = map(json.loads, (ROOT / "tests/fixtures/members.jsonl").read_text().splitlines())
    row = next(run["result"] for run in runs if run["case"].startswith("raid0") and run["slow"])
    row["target"]["stack"]["members"][0]["serial"] = "<i>&"
    row["slow_member"] = {"name": "vda", "parent": "md0"}
    return document(results=[row]), row["members"]


def test_verbose_text_has_a_row_for_each_member(tmp_path):
    saved, members = recorded_run()
    assert "Member" not in report(tmp_path, saved).stdout
    text = report(tmp_path, saved, "-v").stdout
    rows = re.findall(r"(?m)^RR +md0 +(vd.) +md0 +(\d+) .*?(slow)?$", text)
    assert rows == [(m["name"], str(m["ios"]), "slow" * (m["name"] == "vda")) for m in members]


def test_the_page_draws_the_members_on_one_scale(tmp_path):
    saved, members = recorded_run()
    page = report(tmp_path, saved, "--format", "html").stdout
    cards = re.findall(r"<div class='member (\w+)'><p><b>(\w+)</b>(.*)", page)
    assert [card[:2] for card in cards] == [
        ("warn", "vda"),
        *(("plain", member["name"]) for member in members[1:]),
    ]
    assert "<i>&" in html.unescape(cards[0][2]) and "<i>&" not in page
    longest = max(member["mean_latency_ns"] for member in members)
    for card, member in zip(cards, members):
        _, busy, latency = map(float, re.findall(r"height:([\d.]+)%", card[2]))
        assert abs(busy - member["busy_pct"]) < 0.1
        assert abs(latency - 100 * member["mean_latency_ns"] / longest) < 0.1
