"""Every command in the README and docs/, and every rawio line in the manual and --help, is run.

Each path in it is replaced by one of the test's own, and each run is cut short.
"""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from option_table import option_table
from support import MIB, RAWIO, ROOT, blank_file, need, rawio, tool

PAGES = ["README.md"] + [
    str(page.relative_to(ROOT)) for page in sorted([*ROOT.glob("man/*.8"), *ROOT.glob("docs/*.md")])
]
LAUNCHED = {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1"}
# A sparse file is no NVMe node and has no poll queues or serial number, and this machine may have
# few processors. Tests of their own cover these options.
NEEDS_HARDWARE = re.compile(
    r" --(engine[ =]nvme|poll|(cpus|self-test|max-hours)[ =]\S+|overwrite=\S+)"
)
SHORTER = {"-t": "2ms", "-s": "4m", "--rounds": "2", "--files": "2"}
LONG_WAITS = re.compile(r" --(warmup|start-at|offset)[ =]\S+")
# Raised, so that some I/O is due even in so short a run.
PACES = {r" --rate[ =]\S+": " --rate 100k", r" --max-rate[ =]\S+": " --max-rate 10g"}

# The only words with a slash that may be run: these two nodes, a slice, record shares and a rate.
HARMLESS = re.compile(r"/dev/(zero|null)|\d+/\d+|\d+[km]?/\d+(:\d+[km]?/\d+)*|\d+[KMG]i?B/s")


def code_lines(page):
    text = (ROOT / page).read_text()
    if page.endswith(".8"):
        blocks = re.findall(r"(?ms)^\.Bd -literal.*?^\.Ed", text) + re.findall(r"\.Dl (.*)", text)
        text = "\n".join(blocks).replace("\\&", "").replace("\\e", "\\").replace("\\-", "-")
    else:
        fenced = re.findall(r"(?ms)^ *```.*?^ *```", text)
        # Spans are often a command's name or a part of a line; a whole line ends in a path.
        spans = re.findall(r"`(rawio [^`\n]* (?:/[\w/]+|\.|\S+\.json))`", text)
        spans += re.findall(r"(?m)\| `((?:rawio|stripe-compare) [^`]+)` \|$", text)
        text = "\n".join(fenced + re.findall(r"(?m)^ {4}.*", text) + spans)
    return re.sub(r" *\\\n *", " ", text).splitlines()


def commands_in(lines):
    start = r"(?:^\s*(?:[$#] )?|&& |; do |^\s*(?:[$#] )?(?:sudo|nohup|mpirun|srun) .*?)(?:\./)?"
    for line in lines:
        if found := re.search(start + r"\brawio ((?:-|/|\.|[a-z+]+(?: |$)).*)", line):
            yield re.split(r" +[|>;&#]| 2>|; |  ", found[1])[0]


def own_paths(line, directory):
    """The line's words, with no path left that is not the test's own."""
    table = option_table()
    values = {
        spelling: row
        for name, row in table.items()
        for spelling in (name, *row.letters)
        if row.takes_value
    }
    saved = itertools.cycle(sorted(directory.parent.glob("*.json")))
    words = shlex.split(line)
    command = words[0] if re.fullmatch(r"[a-z+]+", words[0]) else "run"
    for index, word in enumerate(words):
        before = words[index - 1] if index else None
        if command.startswith("bonnie"):
            words[index] = "." if before == "-d" else word
        elif command == "fio":
            (directory / "oltp.fio").write_text("[a]\nrw=randrw\n")
            word = re.sub(r"^--directory=.*", "--directory=.", word)
            words[index] = re.sub(r"^--filename=.*", "--filename=disk", word)
        elif before == "--jobs":
            words[index] = "job.fio"
            (directory / "job.fio").write_text("[a]\nrw=randread\n[b]\nrw=write\n")
        elif before == "--raw" or (before not in values and re.search(r"\.(json|csv|txt)$", word)):
            words[index] = shutil.copy(next(saved), directory / f"{index}.json").name
        elif before in values:
            words[index] = Path(word).name if values[before].is_path else word
        elif word.startswith("-") or word in (command, "/dev/zero", "/dev/null"):
            continue
        elif command == "fs" or not re.match(r"/dev/|\$|.*\.img$", word):
            words[index] = "."
        else:
            words[index] = blank_file(directory / f"disk{index}", 4 * MIB).name
    assert not [word for word in words if "/" in word and not HARMLESS.fullmatch(word)]
    return command, words


def applies(option, command):
    return any(
        command in row.commands and option in (name, *row.letters)
        for name, row in option_table().items()
    )


def shortened(command, words):
    """With each of its loads cut short."""
    limits = [word for pair in SHORTER.items() if applies(pair[0], command) for word in pair]
    ended = ([*limits, word] if word in ("--and", "--then") else [word] for word in words)
    return [*itertools.chain(*ended), *limits]


def try_powercut(words, directory):
    """With no cut, the writer and the check both end as incomplete."""
    (disk,) = (directory / word for word in words if word.startswith("disk"))
    # On another file system than the receipts.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        disk.unlink()
        disk.symlink_to(blank_file(Path(elsewhere, "disk"), 4 * MIB))
        if "--check" in words:
            rawio(*(word for word in words if word != "--check"), status=4, cwd=directory)
        done = rawio(*words, status=4, cwd=directory)
    assert "ended with no cut" in done.stdout + done.stderr


def try_example(line, directory):
    options = {"cwd": directory, "env": LAUNCHED}
    # Parsed whole, before anything is left out.
    command, words = own_paths(line, directory)
    if command.startswith("bonnie"):
        user = ["-u", "0"] if os.geteuid() == 0 else []
        small = ["-s", "1"] + (["-r", "0", "-n", "0", "-f", *user] if command == "bonnie++" else [])
        rawio(*words, *small, **options)
        return
    if command == "fio":
        rawio(*words, "--size=1m", "--runtime=2ms", **options)
        return
    rawio(*words, "--help", **options)

    line = LONG_WAITS.sub("", NEEDS_HARDWARE.sub("", f" {line}"))
    for pace, raised in PACES.items():
        line = re.sub(pace, raised, line)
    command, words = own_paths(line, directory)
    saved = any(re.fullmatch(r"\d+\.json", word) for word in words)
    if not (command == "compare" and saved):
        words = shortened(command, words)
    if "--fail-if-worse" in words:
        disk = blank_file(directory / "disk", MIB)
        for report in (word for word in words if re.fullmatch(r"\d+\.json", word)):
            rawio("accept", "--read-only", "-o", report, disk, **options)
    if command == "verify":
        rawio(
            "accept", "-t", "2ms", *(word for word in words if word.startswith("disk")), **options
        )
    if "--by id" in line:
        two = "-RR -p 1 -n 8 -s 1m --repeat 2 -I md0 -I md1 . .".split()
        for report in (word for word in words if re.fullmatch(r"\d+\.json", word)):
            rawio(*two, "-o", report, **options)
    if command == "powercut":
        try_powercut(words, directory)
        return
    if "--sum" in words:
        # The stand-ins were taken one after the other.
        assert "overlap" in rawio(*words, status=4, **options).stderr
        return
    if re.search(r"--profile (etcd|cloud)", line):
        # So brief a run may be too short to judge.
        assert "-" in rawio(*words, status=(0, 1, 4), **options).stdout.split(" on ")[-1]
        return
    if "--fail-if-slower" in words:
        # Stand-ins of eight I/Os may scatter too widely for any verdict.
        done = rawio(*words, status=(0, 1, 2), **options)
        assert done.returncode != 2 or "may be twice as slow" in " ".join(done.stderr.split())
        return
    may_miss = re.search(r"--(min-|max-)", line)
    rawio(*words, status=(0, 1) if may_miss else 0, **options)


def try_examples(lines, tmp_path):
    # As many runs as the longest example names, since one that is given twice is refused.
    for name in "1.json", "2.json", "3.json", "4.json":
        rawio(*"-a -p 1 -n 8 -s 1m --repeat 2 -I sdb".split(), tmp_path, "-o", tmp_path / name)
    for index, line in enumerate(dict.fromkeys(commands_in(lines))):
        directory = tmp_path / str(index)
        directory.mkdir()
        print("rawio", line)
        try_example(line, directory)
        shutil.rmtree(directory)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(commands_in(code_lines(page)))])
def test_the_examples_of_a_page(page, tmp_path):
    try_examples(code_lines(page), tmp_path)


@pytest.mark.slow
def test_the_examples_in_help(tmp_path):
    commands = {name for row in option_table().values() for name in row.commands} - {"run"}
    texts = [rawio(*command, "--help").stdout for command in [[], *([name] for name in commands)]]
    lines = [
        line for text in texts for line in text.split("Examples:")[1].split("\n\n")[0].splitlines()
    ]
    assert len(list(commands_in(lines))) >= len(texts)
    lines.append(rawio("fio", "--help").stdout.splitlines()[-1])
    try_examples(lines, tmp_path)


def examples_of(program):
    lines = (line.strip() for page in PAGES for line in code_lines(page))
    found = [line.split(" ", 1)[1] for line in lines if line.startswith(program + " ")]
    assert found
    return found


def run_script(name, *words, cwd):
    env = {**os.environ, "RAWIO": RAWIO, **LAUNCHED}
    done = subprocess.run(
        [ROOT / "scripts" / name, *words], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("line", examples_of("rawio-cluster"))
def test_the_examples_of_the_cluster_script(line, tmp_path):
    """On one rank here, in place of the hosts that they name."""
    line = re.fullmatch(r"-H \S+ (.*)", line)[1]
    words = shortened(*own_paths(line, tmp_path))
    assert " sum " in run_script("rawio-cluster", "-L", "env", *words, cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("line", examples_of("stripe-compare"))
def test_the_examples_of_the_stripe_script(line, loop, tmp_path):
    """As dry runs: only the guest has md and LVM, and tests/vm builds the layouts there."""
    need("mdadm", "lvm")
    line = re.sub(r"/dev/sd\[b-e\]", "/dev/sdb /dev/sdc /dev/sdd /dev/sde", line)
    words = [loop(48 * MIB).path if "/" in word else word for word in shlex.split(line)]
    assert "-64k" in run_script("stripe-compare", "--dry-run", *words, cwd=tmp_path)


@pytest.mark.slow
def test_the_example_of_mke2fs(tmp_path):
    (line,) = examples_of("mke2fs")
    *options, bad_blocks, _ = line.split()
    assert "/" not in "".join([*options, bad_blocks])
    disk = blank_file(tmp_path / "disk", 16 * MIB)
    rawio("accept", "-t", "2ms", "--bad-blocks", bad_blocks, disk, cwd=tmp_path)
    tool("mke2fs", *options, bad_blocks, disk, cwd=tmp_path)


def run_in_shell(line, names, directory, before="", status=0):
    """Each of the line's paths must be among `names`, which gives the test's own for it."""
    assert set(re.findall(r"[^\s>=]*/\S*", line)) <= names.keys()
    for name, own in names.items():
        line = line.replace(name, own)
    (directory / "bin").mkdir(exist_ok=True)
    if not (directory / "bin/rawio").exists():
        (directory / "bin/rawio").symlink_to(RAWIO)
    env = {"PATH": f"{directory}/bin:{os.environ['PATH']}"}
    return rawio("-c", f"{before}\n{line}", program="sh", env=env, cwd=directory, status=status)


def test_the_example_of_consent_for_a_script(tmp_path):
    (setting,) = examples_of("export")
    scratch = tmp_path / "scratch"
    scratch.write_bytes(b"data" * 2048)
    script = "rawio fio --name=a --filename=scratch --rw=write"
    run_in_shell(script, {}, tmp_path, status=3)
    run_in_shell(f"export {setting}\n{script}", {"/mnt/data/scratch": str(scratch)}, tmp_path)


def test_the_example_of_a_file_for_a_power_cut(tmp_path):
    (line,) = examples_of("truncate")
    run_in_shell(f"truncate {line}", {"/mnt/data/cut.img": "cut.img"}, tmp_path)
    assert "1 GiB" in rawio("powercut", "--dry-run", tmp_path / "cut.img").stdout


@pytest.mark.parametrize("line", [line for line in examples_of("rawio") if "| ssh" in line])
def test_the_examples_of_receipts_on_another_machine(line, tmp_path):
    blank_file(tmp_path / "disk", MIB)
    here = 'ssh() { shift; sh -c "$*"; }'
    run_in_shell(f"rawio {line}", {"/dev/sdb": "disk -t 20ms"}, tmp_path, before=here)
    (receipts,) = tmp_path.glob("*receipts")
    assert receipts.read_text().startswith("rawio-powercut 1 ")


@pytest.mark.slow
def test_the_example_that_stops_merging(simdisk, tmp_path):
    (line,) = examples_of("echo")
    disk = simdisk(MIB)
    disk.merge_neighbours(True)
    setting = Path("/sys/block", Path(disk.path).name, "queue/nomerges")
    run_in_shell(f"echo {line}", {"/sys/block/sdb/queue/nomerges": str(setting)}, tmp_path)
    assert setting.read_text() == "2\n"


@pytest.mark.slow
def test_the_example_of_mpirun(tmp_path):
    need("mpirun")
    (line,) = examples_of("mpirun")
    blank_file(tmp_path / "disk", MIB)
    line = "mpirun --allow-run-as-root " + line.replace("+10s", "+0s")
    run_in_shell(line, {"/dev/mapper/lun0": "disk -n 8"}, tmp_path)
    assert (tmp_path / "rank-0.json").exists()


def test_the_benchmarks_that_are_named_exist():
    """They take minutes and only measure, so this is the one example that is not run."""
    named = [line.split("#")[0].split()[2:] for line in examples_of("PYTHONPATH=tests")]
    assert all((ROOT / f"tests/bench/{name}.py").exists() for names in named for name in names)


def test_every_command_in_the_guides_has_a_test():
    """An indented block holds commands; output goes in a fenced one. test_makefile.py runs make."""
    tested = re.compile(
        r"(sudo )?make\b|PYTHONPATH=tests python3 tests/bench/run\.py"
        r"|(rawio-cluster|stripe-compare|mke2fs|export|truncate|echo|mpirun) "
    )
    for page in (page for page in PAGES if page.endswith(".md") and page != "docs/design.md"):
        text = re.sub(r"(?ms)^```.*?^```", "", (ROOT / page).read_text())
        blocks = "".join(re.findall(r"(?<=\n\n)(?: {4}.*\n)+", text))
        for line in re.sub(r"\\\n", "", blocks).splitlines():
            assert tested.match(line.strip()) or any(commands_in([line])), f"{page}: {line}"


def test_no_example_in_the_manual_is_passed_over():
    lines = [line for page in PAGES if page.endswith(".8") for line in code_lines(page)]
    scripts = tuple(f"{script.name} " for script in (ROOT / "scripts").iterdir())
    assert lines
    assert [
        line for line in lines if not (line.startswith(scripts) or any(commands_in([line])))
    ] == []


def test_no_path_but_the_tests_own_is_left_in_an_example(tmp_path):
    assert "8k/90:64k/10" in own_paths("-c 8k/90:64k/10 /dev/sdb", tmp_path)[1]
    for line in "--name /dev/sdb", "--name 1/../../dev/sdb", "--log=/dev/sdb", "-c 8k/90:/dev/sdb":
        with pytest.raises(AssertionError):
            own_paths(line, tmp_path)


def links_of(page):
    """Each link within the project, as its file and the heading that it names."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, heading) for path, heading in found]


def test_the_readme_links_to_every_guide():
    assert set(ROOT.glob("docs/*.md")) <= {path for path, _ in links_of(ROOT / "README.md")}


def test_no_link_leads_to_a_missing_file_or_heading():
    for page in *ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/README.md"):
        for path, heading in links_of(page):
            assert path.exists(), (page, path)
            if heading:
                titles = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
                anchors = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
                assert heading in anchors, (page, heading)
