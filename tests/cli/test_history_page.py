"""The page of disks over time, in headless Chromium."""

import json

import documents
import pytest
from browser import Browser
from support import MIB, need, rawio

TEXT = "'\"><x-y>&lt;%s"


def reading(directory, month, reallocated):
    aged, sound = documents.disk("sdb", "pass"), documents.disk("sdc", "pass")
    aged["target"]["model"] = TEXT
    aged["smart_after"] |= {"reallocated": reallocated, "wear_pct": month}
    aged["weak_sectors"] = [{"kind": "slow", "offset": MIB, "length": 512 * month}]
    aged["regions"][20]["read_kib_per_s"] /= month
    started = f"2026-{month:02}-01T00:00:00Z"
    path = directory / f"{month}.json"
    path.write_text(
        json.dumps(documents.document("accept", acceptance=[sound, aged], started=started))
    )
    return path


@pytest.mark.slow
def test_a_disk_is_drawn_over_time(tmp_path):
    need("chromium")
    files = [reading(tmp_path, *each) for each in ((11, 200), (1, 8), (2, 8))]
    rawio("compare", *files, "-o", tmp_path / "page.html")
    with Browser(tmp_path / "profile") as page:
        page.open(tmp_path / "page.html")
        assert page.each("h2")[0] == "2 disks over time: 1 worse, 1 no worse"
        assert page.each("x-y") == [] and TEXT in page.each("section.disk h2")[0]
        assert page.each("figcaption") == [
            "Error counters",
            "Faulty and weak sectors",
            "Wear",
            *["Read speed by position"] * 2,
        ]
        line = page.each("figure path.line", "e.getAttribute('d')")[0]
        (x0, y0), (x1, y1), (x2, y2) = (
            map(float, at.split()) for at in line[1:].replace("h0", "").split("L")
        )
        assert (x1 - x0) / (x2 - x0) == pytest.approx(31 / 304, abs=0.005) and y0 == y1 > y2
        for width in (1100, 400):
            page.look(width=width)
            assert page.value("document.documentElement.scrollWidth") <= width
