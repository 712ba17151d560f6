"""The option table, --help and the manual say the same."""

import re

import pytest
from option_table import option_table
from support import MIB, ROOT, blank_file, rawio, tool

PAGES = {page.stem: page.read_text() for page in sorted(ROOT.glob("man/*.8"))}
MANUAL = "".join(PAGES.values())


def section(name, text):
    return "".join(re.findall(rf"(?ms)^\.Sh {name}\n(.*?)(?=^\.Sh )", text))


@pytest.fixture(scope="module")
def table():
    return option_table()


def items_in(text):
    return re.findall(r"(?ms)^\.It (Fl [^\n]*)\n(.*?)(?=^\.It Fl|^\.El)", text)


def page_of(command):
    return "rawio" if command == "run" else "rawio-" + command.rstrip("+")


def own_and_shared(command):
    """The two parts of the options on a command's page."""
    return section("OPTIONS", PAGES[page_of(command)]).partition(".Ss Shared options")[::2]


def flags_in(text):
    """All that mdoc's Fl marks, as in ".Fl p , q No and Fl -mix"."""
    lists = re.findall(r"\bFl ([\w-]+(?: [,|] (?!Fl |Cm |Ar |No )[\w-]+)*)", text)
    return {"-" + word for words in lists for word in re.findall(r"[\w-]+", words)}


def commands_of(table):
    return sorted({command for row in table.values() for command in row.commands})


@pytest.fixture(scope="module")
def entries(table):
    """The manual's entries for options: each one's heading and text, by its long name."""
    items = [item for name in commands_of(table) for item in items_in(own_and_shared(name)[0])]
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


def test_each_commands_page_names_its_options_and_no_other(table):
    long_names = {
        spelling: name for name, row in table.items() for spelling in (name, *row.letters)
    }

    def named_in(text):
        return {long_names[flag] for flag in flags_in(text)}

    def taken_by(command):
        return {name for name, row in table.items() if command in row.commands}

    for command in commands_of(table):
        own, shared = own_and_shared(command)
        named = named_in("\n".join(head for head, _ in items_in(own)))
        if left_out := re.search(r"(?s)work, except\n(.*?)\.Pp", shared):
            named |= taken_by("run") - named_in(left_out[1])
            shared = shared.replace(left_out[1], "")
        # What an item's text mentions is not thereby listed.
        named |= named_in(re.sub(r"(?ms)^(\.It [^\n]*\n).*?(?=^\.It|^\.El)", r"\1", shared))
        assert named == taken_by(command), command


def test_the_manual_mentions_no_option_that_is_not_there(table):
    for name, text in PAGES.items():
        script = ROOT / "scripts" / name
        own = re.findall(r"--[a-z][\w-]*", script.read_text()) if script.exists() else []
        assert {flag for flag in flags_in(text) if re.match(r"--\w", flag)} <= {*table, *own}, name


@pytest.mark.parametrize(
    "command, option",
    [
        ("run", "--workers"),
        ("run", "--depth"),
        ("run", "--repeat"),
        ("compare", "--rounds"),
        ("accept", "--passes"),
        ("accept", "--max-faults"),
        ("powercut", "-p"),
    ],
)
def test_a_limit_in_the_manual_is_the_programs(command, option, tmp_path):
    items = items_in(section("OPTIONS", PAGES[page_of(command)]))
    (text,) = (text for head, text in items if option in flags_in(head))
    most = int(re.search(r"at\s+most\s+(\d+)", text)[1])
    words = [] if command == "run" else [command]
    said = rawio(*words, option, most + 1, blank_file(tmp_path / "disk", MIB), status=2).stderr
    assert re.search(rf"most (is )?{most}\b", said)


def options_in(text):
    return set(re.findall(r"(?m)^  (?:-\w+, )?(--[\w-]+)", text))


def test_each_commands_help_lists_its_options(table):
    for command in commands_of(table):
        text = rawio("-v" if command == "run" else command, "--help").stdout
        assert options_in(text) == {name for name, row in table.items() if command in row.commands}
        assert max(map(len, text.splitlines())) <= 80, command
        assert f"The manual is {page_of(command)}(8)." in text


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
        assert f".Cm {command}\n" in section("SYNOPSIS", PAGES[page_of(command)])


@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/*")), ids=lambda path: path.name)
def test_each_scripts_page_has_its_options(script):
    usage = tool(script, "--help")
    listed = " ".join(re.findall(r"(?m)^  -[\w-]+", usage)) + usage.partition("to rawio:")[2]
    flags = set(re.findall(r"-[\w-]+", listed))
    assert flags and flags == flags_in(section("OPTIONS", PAGES[script.name]))


def test_the_bonnie_page_has_every_flag():
    usage = rawio("bonnie", "--help").stdout + rawio("bonnie++", "--help").stdout
    flags = set(re.findall(r"[ \[](-html|-[A-Za-z])\b", usage))
    heads = "\n".join(head for head, _ in items_in(section("OPTIONS", PAGES["rawio-bonnie"])))
    assert flags and flags == flags_in(heads)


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
