"""Each kind of page in headless Chromium. Opening one checks that it logs and fetches nothing."""

import re

import documents
import pytest
from browser import Browser
from documents import KINDS, report, with_text
from support import TIB, need, rawio

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need("chromium")
    with Browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    def open_page(saved, *options):
        report(tmp_path, saved, *options, "-o", tmp_path / "page.html")
        browser.open(tmp_path / "page.html")
        return browser

    return open_page


def share(inner, outer):
    """Where the middle of one box lies across another."""
    return (inner["left"] + inner["width"] / 2 - outer["left"]) / outer["width"]


def cells(page, rows):
    return page.each(rows, "[...e.cells].map(cell => cell.textContent)")


def test_a_request_or_an_error_would_be_noticed(browser, tmp_path):
    for body in ("<img src=missing.png>", "<svg><rect width=nan /></svg>"):
        (tmp_path / "bad.html").write_text(body)
        with pytest.raises(AssertionError):
            browser.open(tmp_path / "bad.html")


def test_a_live_run_has_its_charts(browser, tmp_path):
    rawio("-RR", "-p", 1, "-t", "100ms", "-s", "1g", "/dev/zero", "-o", tmp_path / "live.html")
    browser.open(tmp_path / "live.html")
    assert browser.each("h1") == ["Storage test: zero"]
    assert browser.each("figcaption") == [
        "IOPS over time",
        "Latency by percentile",
        "Latency over time",
    ]


def test_bars_and_intervals_are_to_scale(show):
    page = show(documents.eventful_run())
    first, second = page.boxes(".bar rect")[:2]
    assert second["width"] / first["width"] == pytest.approx(0.5, abs=0.01)
    interval = page.boxes(".bar .interval")[0]
    assert interval["width"] / first["width"] == pytest.approx(0.25, abs=0.02)
    assert share(interval, first) == pytest.approx(1, abs=0.01)


def test_the_cliff_is_marked_where_it_fell(show):
    page = show(documents.eventful_run())
    (cliff,) = page.boxes(".cliff")
    assert share(cliff, page.boxes("svg:has(.cliff) .grid")[0]) == pytest.approx(0.2, abs=0.01)
    assert page.each(".mark") == ["cliff after 200 MiB"]
    assert page.each("figcaption")[-2:] == [
        "Service time by percentile",
        "Flush latency by percentile",
    ]


def test_latency_steps_up_at_the_right_percentiles(show):
    page = show(documents.document(results=[documents.result()]))
    chart = "svg[aria-label='Latency by percentile']"
    ticks = dict(page.each(f"{chart} text", "[e.textContent, e.x.baseVal[0].value]"))
    (path,) = page.each(f"{chart} .line", "e.getAttribute('d')")
    corners = [tuple(map(float, p.split())) for p in path[1:].replace("h0", "").split("L")]
    steps = [a[0] for a, b in zip(corners, corners[1:]) if a[1] > b[1]]
    assert steps == pytest.approx([ticks["90"], ticks["99"], ticks["99.9"]], abs=0.2)


def test_warnings_sit_beside_their_figures(show):
    page = show(documents.eventful_run())
    reads, *others = page.each("section.test")
    assert "ccd0: Reads hit holes." in reads and "short of the 90000 promised" in reads
    assert not any("holes" in text for text in others)
    assert page.each(".bars td.t")[:2] == ["da2 missed min-iops", "ccd0 unwritten"]
    assert page.each("main>.callout") == ["Note The targets differ in size."]


def test_a_comparison(show):
    page = show(documents.comparison())
    assert cells(page, "tr.joined") == [
        ["md1", "slower", "", "0.750 (0.740-0.760)", "1.500 (1.250-1.750)", "1.000"]
    ]
    assert page.each("tr.sentence") == ["md1 is slower against md0."]
    assert page.boxes(".ratio .interval")[0]["right"] < page.boxes(".ratio rect")[0]["left"]


def test_24_ids_get_a_panel_each(show):
    page = show(documents.comparison(24))
    assert page.each(".panels p") == [f"md{i}" for i in range(24)] * 2
    assert len(page.boxes(".ratio circle")) == 23


def test_the_loads_of_a_phase_share_a_time_axis(show):
    page = show(documents.two_loads())
    assert page.each(".phase figcaption") == [
        "IOPS over time: reader on sdb",
        "Throughput over time: backup on sdb",
        "Latency over time: reader on sdb",
        "Latency over time: backup on sdb",
    ]
    grids = page.boxes(".phase svg>.grid:first-child")
    assert len({(grid["left"], grid["width"]) for grid in grids}) == 1
    # Of the 6 s, the reader has the first five and the backup the last five.
    middles = [share(box, grids[0]) for box in page.boxes(".phase svg>g")]
    assert middles == pytest.approx([2.5 / 6, 3.5 / 6] * 2, abs=0.01)
    assert "Beside backup, reader keeps 24% of its IOPS" in page.each(".phase")[0]


def test_the_heat_map_is_stronger_where_more_ios_are(show):
    page = show(documents.two_loads())
    rare, usual = page.boxes(".phase .heat:not([d=''])")[:2]
    opacities = page.each(".phase .heat:not([d=''])", "+e.getAttribute('opacity')")
    assert rare["bottom"] < usual["top"] and opacities[0] < opacities[1]


def test_24_disks_together_have_a_total_that_dwarfs_no_chart(show):
    page = show(documents.together(24))
    assert page.each("h1") == ["Storage test: sd0, sd1, sd2, sd3 and 20 more"]
    assert page.each(".panels p") == [f"sd{i}" for i in range(24)] * 3
    assert len(page.boxes(".bar rect")) == 24 and cells(page, "tr.total")[0][2] == "1.43 GiB/s"


def test_a_sweep_rings_its_knee(show):
    page = show(documents.sweep())
    assert page.each("figcaption") == ["Throughput against load", "Latency against throughput"]
    grids = page.boxes("svg.plot>.grid:first-child")
    places = [share(knee, grid) for knee, grid in zip(page.boxes(".knee"), grids)]
    assert places == pytest.approx([3 / 5, 95 / 100], abs=0.01)
    assert [row[3] for row in cells(page, ".points tbody tr") if row[-1] == "knee"] == ["8"]


def test_an_acceptance(show):
    page = show(documents.acceptance())
    assert page.each(".verdict b") == ["fail", "pass"]
    bad, good = page.each(".disk")
    for words in ("SN-sdc", "FW01", "2 sectors are faulty.", "slower than its peers", "3 bits"):
        assert words in bad
    assert "none found" in good and "none found" not in bad
    rows = cells(page, ".disk:has(+.disk) tr")
    assert ["Reallocated sectors", "0", "8", "+8"] in rows
    assert ["read-error", str(TIB), str(TIB // 512), "1", ""] in rows
    strip = page.boxes(".faults")[0]
    for tone, places in (("bad", [0.25, 1]), ("warn", [32.5 / 64])):
        marks = page.boxes(f".faults .{tone}")
        assert [share(mark, strip) for mark in marks] == pytest.approx(places, abs=0.005)
        assert all(mark["width"] >= 2 for mark in marks)


def test_file_system_runs_stand_side_by_side(show):
    page = show(documents.file_systems())
    own, old, _, old_files = cells(page, ".runs tbody tr")
    assert own[2].startswith("80 MiB/s") and old[2].startswith("40 MiB/s") and old[1] == "-"
    assert "bonnie++" in old[0] and "cached" in own[5]
    assert old_files[2] == "too fast to time"


def test_a_sum_shows_each_host(show):
    page = show(documents.ranks(), "--sum")
    assert [(row[0], row[2]) for row in cells(page, ".bars tbody tr")] == [
        ("sum", "240 MiB/s"),
        ("0:lun", "100 MiB/s"),
        ("1:lun", "100 MiB/s"),
        ("2:lun slow-rank", "40 MiB/s"),
    ]
    assert page.each("h1") == ["Storage test: the sum of 3 ranks"]
    assert all(f"node{i}" in page.each("section")[0] for i in range(3))


@pytest.mark.parametrize("kind", KINDS)
def test_outside_text_stays_text_and_the_page_keeps_its_width(show, kind):
    text = "'\"><x-y>&lt;%s"
    page = show(with_text(kind(), text))
    assert page.each("x-y, script") == []
    assert text in page.each("main")[0]
    assert page.each("[title]", "e.title") == [text] * len(page.each("[title]"))
    for width in (1100, 400):
        page.look(width=width)
        assert page.value("document.documentElement.scrollWidth") <= width


def test_light_dark_and_print(show):
    page = show(documents.acceptance())

    def ink(**look):
        page.look(**look)
        return page.value("+getComputedStyle(document.body).color.match(/\\d+/)[0]")

    assert ink(scheme="light") < 64 and ink(scheme="dark") > 192
    assert ink(scheme="dark", media="print") < 64
    # A sheet for the verdicts, one for each of the two disks, and one for their speeds.
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 4


def test_many_warnings_of_a_kind_are_folded_but_kept(show):
    saved = documents.comparison(24)
    for row in saved["results"]:
        row |= documents.warning("too-short", f"Evidence of {row['id']}; use --repeat.")
    page = show(saved)
    assert len(page.each(".test>.callout")) == 3 and len(page.each(".bars .flag")) == 24
    assert page.each("details .callout")[-1] == "too-short md23: Evidence of md23; use --repeat."


def test_a_run_that_was_refused_says_why(browser, tmp_path):
    rawio("accept", tmp_path / "missing", "-o", tmp_path / "refused.html", status=3)
    browser.open(tmp_path / "refused.html")
    assert browser.each("h1") == ["Disk acceptance"] and browser.each(".verdict") == []
    assert "missing" in browser.each(".callout.bad")[-1]
