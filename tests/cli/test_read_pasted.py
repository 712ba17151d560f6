"""rawio report on the tables and CSV of rawio, Bonnie and Bonnie++, as people paste them."""

import csv
import io
import json
import os
import re
import textwrap

import pytest
from support import FIXTURES, MIB, blank_file, need, rawio, rawio_json, tool

PASTED = FIXTURES / "pasted"
FS_TESTS = (
    "putc put_block rewrite getc get_block seeks "
    "seq_create seq_stat seq_del ran_create ran_stat ran_del"
).split()
FAST = "too fast"

# The rates of each run in each fixture; None where the test was skipped.
RUNS = {
    "bonnie.txt": [
        ("tern", [4180, 5127, 2093, 3962, 7440, 88.6] + [None] * 6),
        ("486", [912, 1408, 655, 870, 1733, 31.2] + [None] * 6),
    ],
    "bonniepp-1.03.txt": [
        ("ext3", [41207, 63518, 27734, 45871, 81926, 214.7, 2318, FAST, 1907, 2251, 30412, 866]),
        ("xfs", [None, 70144, 30629, None, 84310, 231.5, 1105, FAST, 972, 1066, FAST, 401]),
    ],
    "bonniepp-1.96.txt": [
        ("petrel", [1312, 148263, 61478, 3905, 190552, 402.8, 731, 5214, 9163, 702, 488, 6047]),
    ],
    "bonniepp-2.00.txt": [
        ("skua", [733, 421888, 198656, 1920, 1572864, 6214, 9417, FAST, 20385, 9120, FAST, 15876]),
    ],
}


def fixture(name):
    return (PASTED / name).read_text()


def is_csv(line):
    return line.count(",") > 10


def csv_only(name):
    return "".join(filter(is_csv, fixture(name).splitlines(True)))


def tables_only(name):
    return "".join(line for line in fixture(name).splitlines(True) if not is_csv(line))


@pytest.fixture
def read(tmp_path):
    def run(text, status=0):
        path = tmp_path / "pasted.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return rawio_json("report", path, status=status)

    return run


def runs_of(document):
    runs = {}
    for row in document["results"]:
        rates = runs.setdefault((row["id"], row["fs"]["run"]), [None] * 12)
        at = FS_TESTS.index(row["test"])
        rate = row.get("iops" if at >= 5 else "kib_per_s")
        assert (rate is None) == row["fs"].get("too_fast", False)
        rates[at] = FAST if rate is None else rate
    return [(name, rates) for (name, _), rates in runs.items()]


def notes_of(document):
    return [note["message"] for note in document.get("notes", [])]


def quoted(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(True))


def wrapped(width):
    def wrap(text):
        lines = (textwrap.fill(line, width, break_on_hyphens=False) for line in text.splitlines())
        return "\n".join(lines)

    return wrap


PASTINGS = {
    "as printed": lambda text: text,
    "in a letter": lambda text: f"Hi,\n\n2 disks, 7200 rpm, 16 GB:\n\n{text}\n3 more to come.\n",
    "quoted": quoted("> "),
    "quoted twice": quoted("> AB> "),
    "collapsed": lambda text: re.sub(" +", " ", text),
    "flattened": lambda text: " ".join(text.split()),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "wrapped at 72": wrapped(72),
    "wrapped at 50 and quoted": lambda text: quoted("> ")(wrapped(50)(text)),
    "from a blog": lambda text: text.replace("--", "\u2013").replace("  ", "\u00a0 "),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("pasting", PASTINGS)
def test_every_version_reads_the_same_however_pasted(read, pasting):
    for name, runs in RUNS.items():
        document = read(PASTINGS[pasting](fixture(name)))
        assert (runs_of(document), notes_of(document)) == (runs, []), name


@pytest.mark.parametrize("pasting", PASTINGS)
def test_tables_alone_however_pasted(read, pasting):
    for name in "bonniepp-1.03.txt", "bonniepp-1.96.txt":
        document = read(PASTINGS[pasting](tables_only(name)))
        assert (runs_of(document), notes_of(document)) == (RUNS[name], []), name


def test_csv_wrapped_at_any_column(read):
    for name in "bonniepp-1.03.txt", "bonniepp-2.00.txt":
        line = csv_only(name).splitlines()[0]
        whole = read(line)["results"]
        for column in [*range(30, len(line), 7), len(line) - 1]:
            text = f"{line[:column]}\n{line[column:]}\n"
            # Within a last %CPU, a break cannot be told from a number on the next line.
            if re.search(r"\d\n\d+$", text):
                assert "next line" in read(text, status=2)["errors"][0]["message"]
            else:
                assert read(text)["results"] == whole, column


def through_spreadsheet(text, delimiter, quoting, comma, pad, margin):
    out = io.StringIO()
    for row in csv.reader(io.StringIO(text)):
        while not row[-1]:
            row.pop()
        row = [re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) if comma else cell for cell in row]
        row = [""] * margin + row + [""] * (pad - len(row))
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(row)
    return out.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "quoting, comma, pad, margin",
    [(csv.QUOTE_MINIMAL, True, 0, 0), (csv.QUOTE_ALL, False, 60, 0), (csv.QUOTE_ALL, True, 60, 1)],
)
def test_csv_through_a_spreadsheet(read, delimiter, quoting, comma, pad, margin):
    no_small_files = "lean,2G,,,51200,9,20480,4,,,61440,5,120.5,1" + "," * 13 + "\n"
    text = no_small_files + "".join(csv_only(name) for name in RUNS)
    document = read(through_spreadsheet(text, delimiter, quoting, comma, pad, margin))
    assert len(runs_of(document)) == 5
    assert document == read(text)


def test_numbers_that_a_spreadsheet_respelled(read):
    line = csv_only("bonniepp-2.00.txt")
    cells = line.split(",")
    cells[7], cells[11], cells[17], cells[21] = '"8,192"', '"421,888"', "1.572864E+06", "16.0"
    assert read(",".join(cells)) == read(line)


def test_columns_that_were_moved_under_a_header_are_not_read_by_position(read):
    names = [f"{test},{test}_cpu" for test in FS_TESTS]
    rows = csv_only("bonniepp-1.03.txt")
    assert len(runs_of(read(f"name,file_size,{','.join(names)}\n{rows}"))) == 2
    names[1], names[4] = names[4], names[1]
    (error,) = read(f"name,file_size,{','.join(names)}\n{rows}", status=2)["errors"]
    assert "another order" in error["message"]


def test_settings_cpu_and_latency(read):
    for text in tables_only("bonniepp-1.96.txt"), csv_only("bonniepp-1.96.txt"):
        rows = {row["test"]: row for row in read(text)["results"]}
        assert rows["putc"]["fs"] == {
            "program": "bonnie++",
            "version": "1.96",
            "run": 1,
            "file_bytes": 8 << 30,
            "chunk_bytes": 65536,
            "per_char": "syscall",
            "files": 32 * 1024,
            "file_max_bytes": 65536,
            "file_min_bytes": 4096,
            "directories": 20,
        }
        assert rows["rewrite"]["total_pct"] == 7
        assert rows["rewrite"]["latency_ns"] == {"max": 1_204_000_000}
        assert rows["ran_del"]["latency_ns"] == {"max": 61_002_000}
    assert read(fixture("bonniepp-1.03.txt"))["results"][0]["fs"]["per_char"] == "stdio"


def test_1_96_without_a_big_file_has_47_fields(read):
    line = "1.96,1.96,auk,1,1300000000" + "," * 14 + "8,,,,,61,1,62,2,63,3,64,4,65,5,66,6"
    line += "," * 7 + "1ms,2ms,3ms,4ms,5ms,6s"
    assert line.count(",") == 46
    assert runs_of(read(line)) == [("auk", [None] * 6 + [61, 62, 63, 64, 65, 66])]


def test_runs_of_one_name_are_numbered_and_a_quoted_copy_counts_once(read):
    first = csv_only("bonniepp-1.96.txt")
    document = read(first + first.replace("148263", "150001") + "> " + first)
    assert [rates[1] for _, rates in runs_of(document)] == [148263, 150001]
    (note,) = notes_of(document)
    assert "line 3" in note and "repeats" in note


def test_the_wrong_small_file_rates_of_2_00_are_left_out(read):
    document = read(tables_only("bonniepp-2.00.txt"))
    rates = [733, 412 * 1024, 194 * 1024, 1920, 1.5 * MIB, 6214] + [None] * 6
    assert runs_of(document) == [("skua", rates)]
    (note,) = notes_of(document)
    assert "pasted.txt: line 9" in note and "wrong rates" in note


def test_they_are_left_out_when_the_version_is_cut_off_too(read):
    lines = [
        line for line in tables_only("bonniepp-2.00.txt").splitlines(True) if "Ver" not in line
    ]
    document = read("".join(lines).replace("16384", "99999"))
    assert runs_of(document)[0][1][6:] == [None] * 6 and "wrong rates" in notes_of(document)[0]
    (error,) = read("".join(lines[4:]), status=2)["errors"]
    assert "wrong rates" in error["message"]


HEADING = "".join(fixture("bonniepp-1.03.txt").splitlines(True)[:3])
GOOD_ROW = "good 4G 1 2 3 4 5 6 7 8 9 10 11.5 12\n"


@pytest.mark.parametrize(
    "bad, cause",
    [
        ("bad 4G 41207 71 63518 14 27734 6 45871 80", "four tests of six"),
        ("bad 4G 41207 71 63518 14 27734 6 45871 80 81926 9 214.7", "six pairs"),
        ("bad 4G 41207 71 63518 14 27734 6 45871 80 81926 9 214.7 1 5", "six pairs"),
        ("bad 4G 41207 71 6351814 27734 6 45871 80 81926 9 214.7 1 1", "six pairs"),
        ("bad 4G 41207 71 +++++ 14 27734 6 45871 80 81926 9 214.7 1", "six pairs"),
        ("bad 4G 41207 71 105 491 14 27734 6 45871 80 81926 9 214.7 1", "six pairs"),
        ("bad 4G 105 491 11 30 629 5 84 310 8 1 231.5 0", "grouped with spaces"),
        ("bad 4G 70 100 11 30 629 5 84 010 8 1 231.5 0", "grouped with spaces"),
        ("bad 4G 41207 71 63518 14 27734 6 45871 80 81926 9 214.7 1\n2", "next line"),
        ("bad,4G,1,2,3,4,5,6,7,8,9,10,11.5,12,16,1,2,3,4,5,6,7,8,9,10,11,1\n2", "next line"),
        ("bad,4G,41207,71,63518,14,27734,6,45871,80,819", "11 fields, not 27"),
        ("bad,4G,1,2,3,4,5,6,7,8,9,10,11.5,12,16,1,2,3,4", "19 fields, not 27"),
        ("bad,4G,1,2,#NAME?,4,5,6,7,8,9,10,11.5,12", "field 5"),
        ("bad;4G;1;2;3;4;5;6;7;8;9;10;1.234;12", "field 13"),
        (csv_only("bonniepp-2.00.txt").replace("skua", "a,b"), "51 fields, not 50"),
        (csv_only("bonniepp-2.00.txt").replace("1.98", "2.10"), "newest format"),
        (csv_only("bonniepp-2.00.txt")[:-3], "a latency"),
    ],
)
def test_a_doubtful_row_is_named_and_never_guessed(read, bad, cause):
    document = read(HEADING + GOOD_ROW + bad.strip() + "\n")
    assert [name for name, _ in runs_of(document)] == ["good"]
    (note,) = notes_of(document)
    assert "line 5" in note and cause in note
    (error,) = read(HEADING + bad, status=2)["errors"]
    assert "pasted.txt" in error["message"] and "line 4" in error["message"]


@pytest.mark.parametrize("start", ["tern 100 4 180", "tern 1 024 4180", "100 4 180"])
def test_grouped_digits_do_not_shift_bonnies_size_into_its_name(read, start):
    row = f"{start} 91.0 927 9.1 893 5.2 962 90.3 940 8.8 88.6 3.1\n"
    document = read(fixture("bonnie.txt") + row)
    assert runs_of(document) == RUNS["bonnie.txt"]
    (note,) = notes_of(document)
    assert "grouped with spaces" in note


def test_a_slow_test_may_use_a_whole_processor(read):
    document = read(HEADING + "busy 4G 733 100 63518 14 27734 6 920 101 81926 9 402 250\n")
    assert runs_of(document) == [("busy", [733, 63518, 27734, 920, 81926, 402] + [None] * 6)]


def test_a_row_broken_within_its_last_figures_is_right_or_named(read):
    def figures(rows):
        return [tuple(map(row.get, ("test", "kib_per_s", "iops", "total_pct"))) for row in rows]

    for name in "bonnie.txt", "bonniepp-1.03.txt":
        text = tables_only(name).rstrip() + "7"
        whole = read(text)["results"]
        for cut in range(-9, 0):
            document = read(f"{text[:cut]}\n{text[cut:]}\n")
            assert set(figures(document["results"])) <= set(figures(whole)), cut
            assert document["results"] == whole or notes_of(document), cut


@pytest.mark.parametrize(
    "name, broken",
    [
        ("bonnie.txt", "tern 2\n56"),
        ("bonnie.txt", "256 4\n180"),
        ("bonniepp-1.03.txt", "866 1\n0"),
        ("bonniepp-1.03.txt", "214.7 1\n2"),
        ("bonniepp-1.96.txt", "6047 2\n2"),
    ],
)
def test_a_break_within_a_figure_of_a_flattened_table_is_named(read, name, broken):
    text = " ".join(tables_only(name).split()).replace("214.7 1", "214.7 12")
    document = read(text.replace(broken.replace("\n", ""), broken))
    assert any("next line" in note for note in notes_of(document))


def test_a_break_within_bonnies_first_cpu_does_not_shift_the_row(read):
    document = read(fixture("bonnie.txt").replace("97.3", "9\n7.3"))
    assert runs_of(document) == RUNS["bonnie.txt"][1:] and "next line" in notes_of(document)[0]


def test_a_number_below_a_line_of_csv_is_not_its_last_cpu(read):
    line = csv_only("bonniepp-1.03.txt").splitlines(True)[0]
    for below in "250\n", "2024\n", "\n7\n":
        assert read(line + below) == read(line)
    document = read(fixture("bonniepp-1.03.txt").rstrip() + "\n7\n")
    assert sorted(runs_of(document)) == RUNS["bonniepp-1.03.txt"]
    assert "next line" in notes_of(document)[0]


def test_a_table_beside_json_is_named(read):
    saved, table = (FIXTURES / "v1" / "run.json").read_text(), fixture("bonnie.txt")
    alone = read(saved)
    assert read(f"Here are 2 runs:\n{saved}\nThanks\n") == alone
    for text in table + saved, saved + table, saved + csv_only("bonniepp-1.96.txt"):
        document = read(text)
        assert document["results"] == alone["results"]
        (note,) = set(notes_of(document)) - set(notes_of(alone))
        assert "pasted.txt: only its JSON is read" in note


def test_the_page_says_of_rawios_own_stat_tests_that_inodes_are_in_memory():
    for path, times in (FIXTURES / "v1" / "fs.json", 1), (PASTED / "bonniepp-1.96.txt", 0):
        assert rawio("report", path, "--format", "html").stdout.count("inodes in memory") == times


def test_a_row_without_its_heading_is_named(read):
    (error,) = read(GOOD_ROW, status=2)["errors"]
    assert "no heading" in error["message"]


def test_small_files_are_not_matched_to_runs_by_guess(read):
    lines = tables_only("bonniepp-1.03.txt").splitlines(True)
    document = read("".join(lines[:-1]))
    assert [rates[6:] for _, rates in runs_of(document)] == [[None] * 6] * 2
    assert "which of the runs" in notes_of(document)[0]


def test_a_damaged_row_in_each_table_does_not_shift_the_others(read):
    text = tables_only("bonniepp-1.03.txt").replace("27734", "277x4")
    xfs = RUNS["bonniepp-1.03.txt"][1][1]
    assert runs_of(read(text)) == [("xfs", xfs)]
    assert runs_of(read(text.replace("972", "9x2"))) == [("xfs", xfs[:6] + [None] * 6)]


def test_figures_below_a_row_with_blank_columns_are_not_part_of_it(read):
    row = fixture("bonniepp-1.03.txt").splitlines()[4].replace("231.5", " 2315")
    rates = [None, 70144, 30629, None, 84310, 2315] + [None] * 6
    assert runs_of(read(f"{HEADING}{row}\n2 4 8 16\n")) == [("xfs", rates)]


def test_each_column_has_its_own_unit(read):
    document = read(HEADING.replace("K/sec %CP  /sec", "M/sec %CP  /sec") + GOOD_ROW)
    assert runs_of(document) == [("good", [1, 3, 5, 7, 9 * 1024, 11.5] + [None] * 6)]


@pytest.mark.parametrize("delimiter, space", [("\t", "\u202f"), (";", "\u00a0"), (",", " ")])
def test_a_table_from_a_spreadsheet_that_groups_digits_with_spaces(read, delimiter, space):
    def sheet(text):
        return text.replace(" ", delimiter).replace("_", space)

    classic = "Test ID K/sec %User %Sys %Total I/Os\nRR da4 1_873.2 0.1 1.3 1.4 1_600\n"
    assert classic_of(read(sheet(classic))) == CLASSIC[:1]
    table = "Machine Size" + " K/sec %CP" * 6 + "\nxfs 4G   70_144 11 30_629 5   84_310 8 1_231.5 0"
    rates = [None, 70144, 30629, None, 84310, 1231.5] + [None] * 6
    assert runs_of(read(sheet(table))) == [("xfs", rates)]


def test_a_line_break_within_a_quoted_name(read):
    for file in "bonniepp-1.03.txt", "bonniepp-2.00.txt":
        (name, rates), *_ = RUNS[file]
        line = csv_only(file).splitlines()[0].replace(name, '"new\nshelf"')
        assert runs_of(read(line)) == [("new shelf", rates)]


def test_runs_that_share_a_name_are_numbered_in_their_order(read, tmp_path):
    rows = read(csv_only("bonniepp-1.03.txt"))
    rows["results"] *= 2
    (tmp_path / "twice.json").write_text(json.dumps(rows))
    lines = rawio("report", tmp_path / "twice.json").stdout.splitlines()
    assert [" ".join(line.split()[1:4]) for line in lines if line.startswith("seq_del")] == [
        "ext3 #1 1907",
        "xfs #1 972",
        "ext3 #2 1907",
        "xfs #2 972",
    ]


def test_a_cut_anywhere_gives_no_wrong_rate(tmp_path):
    text = tables_only("bonniepp-1.96.txt")
    ((_, rates),) = RUNS["bonniepp-1.96.txt"]
    read_whole = set()
    for cut in range(240, len(text), 5):
        (tmp_path / "cut").write_text(text[:cut])
        document = rawio_json("report", tmp_path / "cut", status=(0, 2))
        for _, found in runs_of({"results": [], **document}):
            assert all(got in (None, wanted) for got, wanted in zip(found, rates)), cut
            read_whole |= set(found) - {None}
    assert read_whole >= set(rates[:6]) - {None}, "the rows before a cut are still read"


def test_a_run_with_no_label_takes_the_name_of_its_file(read):
    text = re.sub(r"(?m)^(tern|486)", "", fixture("bonnie.txt"))
    for pasted in text, " ".join(text.split()):
        assert runs_of(read(pasted)) == [("pasted", rates) for _, rates in RUNS["bonnie.txt"]]


@pytest.mark.slow
def test_the_real_bonniepp(read, memory_path):
    need("bonnie++")
    arguments = "-s", "4:8k:100:1", "-r", "0", "-f1", "-n", "1:300:100:2", "-m", "two words"
    text = tool("bonnie++", "-d", memory_path, "-u", os.getuid(), *arguments)
    fields = text.splitlines()[-1].split(",")
    rates = [FAST if "+" in rate else float(rate) for rate in fields[9:21:2] + fields[26:38:2]]
    document = read(text)
    assert (runs_of(document), notes_of(document)) == ([("two words", rates)], [])


CLASSIC = [
    ("RR", "da4", 1873.2, 0.1, 1.3, 1.4, 1600),
    ("RR", "stripe 64", 5210.9, 0.3, 3.6, 3.8, 1600),
    ("SW", "7", 11408.0, 0.0, 2.9, 2.9, 16384),
]


def classic_of(document):
    keys = "test", "id", "kib_per_s", "user_pct", "sys_pct", "total_pct", "ios"
    return [tuple(row[key] for key in keys) for row in document["results"]]


@pytest.mark.parametrize("pasting", PASTINGS)
def test_seven_columns_however_pasted(read, pasting):
    document = read(PASTINGS[pasting](fixture("rawio-classic.txt")))
    assert (classic_of(document), notes_of(document)) == (CLASSIC, [])
    assert "iops" not in document["results"][0]


@pytest.mark.parametrize("bad", ["RW da4 1873.2 0.1 1.3 1.4", "RW da4 1873.2 0.1 1.3 9.4 1600"])
def test_a_doubtful_classic_row_is_named(read, bad):
    document = read(fixture("rawio-classic.txt") + bad)
    assert classic_of(document) == CLASSIC
    assert "line 6" in notes_of(document)[0]


def test_percentages_between_commas_are_not_versions_of_bonniepp(read):
    document = read("Test,ID,K/sec,%User,%Sys,%Total,I/Os\nRR,da4,1873.2,1.1,1.3,2.4,1600\n")
    assert classic_of(document) == [("RR", "da4", 1873.2, 1.1, 1.3, 2.4, 1600)]


def test_rawio_reads_its_own_text_classic_and_csv(read, tmp_path):
    target, saved = blank_file(tmp_path / "disk", 4 * MIB), tmp_path / "saved.json"
    long_id = "=a-name-too-long-for-eighty-columns-" + "x" * 30 + "-0123"
    rawio("-a", "-n", 50, "-p", 1, "--cached", "-I", long_id, target, "-o", saved)
    live = json.loads(saved.read_text())["results"]
    for form, places in ("classic", 0.051), ("text", 0.051), ("csv", 0.001):
        document = read(rawio("report", saved, "--format", form).stdout)
        assert notes_of(document) == []
        assert len(document["results"]) == len(live) == 4
        for got, wanted in zip(document["results"], live):
            assert (got["test"], got["id"], got["ios"]) == (wanted["test"], long_id, 50), form
            assert got["kib_per_s"] == pytest.approx(wanted["kib_per_s"], abs=places, rel=1e-7)
            if form != "classic":
                p99 = wanted["latency_ns"]["p99"]
                assert got["latency_ns"]["p99"] == pytest.approx(p99, rel=0.006)
    text = rawio("report", saved, "--format", "csv").stdout
    assert read(through_spreadsheet(text, ";", csv.QUOTE_ALL, True, 0, 0)) == read(text)
    assert "fields" in notes_of(read(text[:-60]))[0]


def test_an_incomplete_row_stays_so(read):
    document = read(fixture("rawio-classic.txt") + "Incomplete: RR stripe 64\n")
    assert [row["complete"] for row in document["results"]] == [True, False, True]
    assert not document["complete"]


def own_csv(*rows):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "test", "kib_per_s", "target_path", "warnings"), *rows])
    return out.getvalue()


def test_a_long_cell_is_read_whole_or_named(read):
    path, codes = "/dev/disk/" + "p" * 300, [f"warning-{number}" for number in range(20)]
    document = read(own_csv(("a", "RR", 1, path, " ".join(codes)), ("i" * 128, "RR", 2, "", "")))
    (row,) = document["results"]
    assert row["target"]["path"] == path and [each["code"] for each in row["warnings"]] == codes
    assert "of 128 bytes, cannot be its id" in notes_of(document)[0]
    line = csv_only("bonniepp-1.03.txt").splitlines()[0]
    long_name = "n" * 128 + line[line.index(",") :]
    assert "at most 127 bytes" in notes_of(read(f"{line}\n{long_name}\n"))[0]


def test_a_quoted_line_break_stays_in_its_cell(read):
    rows = ("two\nlines", "RR", 1, "", ""), ("b", "SR", 2, "x\n\ny,SW,9\n", "slow")
    document = read(own_csv(*rows, ("c", "SW", 3, "", "")))
    found = [(row["id"], row["test"], row["kib_per_s"]) for row in document["results"]]
    assert found == [("two\nlines", "RR", 1), ("b", "SR", 2), ("c", "SW", 3)]
    assert document["results"][1]["target"]["path"] == "x\n\ny,SW,9\n" and not notes_of(document)


def test_a_quote_that_is_never_closed_costs_only_its_row(read):
    document = read(own_csv() + 'a,RR,1,"cut\nb,SR,2,,\n')
    assert [row["id"] for row in document["results"]] == ["b"]
    assert "never closed" in notes_of(document)[0]


def test_columns_that_the_heading_adds_to_bonnies_are_passed_over(read):
    *titles, heading, first, second = fixture("bonnie.txt").splitlines()
    wider = [*titles, heading + " Writes Reads", first + " 31184 3285", second]
    document = read("\n".join(wider))
    assert runs_of(document) == runs_of(read(fixture("bonnie.txt"))) and not notes_of(document)
    assert len(runs_of(read("\n".join([*titles, heading, *wider[-2:]])))) == 1
