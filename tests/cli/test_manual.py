"""The option table, --help and the manual say the same."""

import re

import pytest
from option_table import option_table
from support import ROOT, rawio

PAGES = {page.stem: page.read_text() for page in sorted(ROOT.glob("man/*.8"))}
MANUAL = "".join(PAGES.values())


def section(name, text):
    return "".join(re.findall(rf"(?ms)^\.Sh {name}\n(.*?)(?=^\.Sh )", text))


@pytest.fixture(scope="module")
def table():
    return option_table()


@pytest.fixture(scope="module")
def entries():
    """The manual's entries for options: each one's heading and text, by its long name."""
    options = section("OPTIONS", MANUAL)
    items = re.findall(r"(?ms)^\.It (Fl [^\n]*)\n(.*?)(?=^\.It Fl|^\.El)", options)
    named = {"--" + re.search(r"Fl -(\S+)", head)[1]: (head, text) for head, text in items}
    assert len(named) == len(items), "an option has two entries"
    return named


def test_the_manual_has_every_option_and_no_other(table, entries):
    assert entries.keys() == table.keys()


def test_each_entry_has_the_options_spellings_value_and_choices(table, entries):
    for name, row in table.items():
        head, text = entries[name]
        assert ["-" + letters for letters in re.findall(r"Fl (\w+)", head)] == row.letters, name
        assert bool(re.search(rf"Fl {name[1:]} (Ar|Cm)", head)) == row.takes_value, name
        assert set(row.choices) <= set(re.findall(r"\w+", f"{head} {text}")), name


def test_the_manual_mentions_no_option_that_is_not_there(table):
    assert {"--" + name for name in re.findall(r"\bFl -([a-z][\w-]*)", MANUAL)} <= table.keys()


def options_in(text):
    return set(re.findall(r"(?m)^  (?:-\w+, )?(--[\w-]+)", text))


def test_each_commands_help_lists_its_options(table):
    for command in {command for row in table.values() for command in row.commands}:
        text = rawio("-v" if command == "run" else command, "--help").stdout
        assert options_in(text) == {name for name, row in table.items() if command in row.commands}
        assert max(map(len, text.splitlines())) <= 80, command


def test_the_first_help_is_short_and_says_where_the_rest_is():
    text = rawio("--help").stdout
    assert len(text.splitlines()) <= 60 and "rawio --help -v" in text
    needed = {"--all", "--record", "--depth", "--time", "--overwrite", "--dry-run", "--output"}
    assert needed <= options_in(text) < options_in(rawio("--help", "-v").stdout)


@pytest.mark.parametrize("command, default", [("-v", "128k"), ("powercut", "64k"), ("fs", "8k")])
def test_a_commands_help_gives_its_own_default(command, default):
    assert re.search(rf"--record SIZE .*\b{default}\)\n", rawio(command, "--help").stdout)


def test_the_main_page_leads_to_every_page_and_no_page_to_a_missing_one():
    def named_in(text):
        return set(re.findall(r"\bXr (rawio\S*|stripe-compare) 8", text))

    assert named_in(PAGES["rawio"]) | {"rawio"} == named_in(MANUAL) == PAGES.keys()


def test_every_command_has_a_page_with_its_synopsis():
    script = rawio("--completion", "fish").stdout
    commands = set(re.findall(r"__rawio_at_command -a (\S+)", script)) - {"help"}
    assert commands
    for command in commands:
        assert f".Cm {command}\n" in section("SYNOPSIS", PAGES["rawio-" + command.rstrip("+")])


def test_every_installed_script_has_a_page():
    assert {script.name for script in (ROOT / "scripts").iterdir()} <= PAGES.keys()


def words_of(page):
    return set(re.findall(r"[\w-]+", PAGES[page].replace("\\-", "-")))


def test_the_fio_page_has_every_flag_and_every_job_option_that_works():
    flags = set(re.findall(r"(?m)^  (--[\w-]+)", rawio("fio", "--help").stdout))
    honoured = set(re.findall(r"(?m)^(\S+) *: honoured", rawio("fio", "--cmdhelp").stdout))
    source = "".join(path.read_text() for path in ROOT.glob("src/compat/fio/input/*.c"))
    known = words_of("rawio-fio")
    for spellings in re.findall(r"\w+(?:\|\w+)+", source):
        if known.intersection(spellings.split("|")):
            known.update(spellings.split("|"))
    assert flags and honoured and (flags | honoured) - known == set()
