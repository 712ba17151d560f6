"""The Makefile rebuilds what is stale and nothing else. It builds a program of three files here."""

import os
import re
import shutil

import pytest
from support import ROOT, need, rawio, tool

SOURCES = {
    "rawio.c": '#include <stdio.h>\nint one(void);\nint main(void) { printf("%d", one()); }\n',
    "src/result/document.h": '#define RAWIO_VERSION "0"\n#ifndef ONE\n#define ONE 1\n#endif\n',
    "src/result/one.c": '#include "result/document.h"\nint one(void) { return ONE; }\n',
    "src/result/spare.c": "int spare(void) { return 0; }\n",
    "tests/unit/one.c": "int one(void);\nint main(void) { return one(); }\n",
    "tests/lab/simdisk.c": "",
}


class Project:
    def __init__(self, program, directory):
        need(program, "cc")
        self.program, self.directory = program, directory
        shutil.copy(ROOT / "Makefile", directory)
        shutil.copytree(ROOT / "man", directory / "man")
        for name, text in SOURCES.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        self.make()

    def files(self):
        return {path: path.stat().st_mtime for path in self.directory.rglob("*") if path.is_file()}

    def make(self, *arguments):
        """Gives the names of what was rebuilt. Then all files age, as BSD make counts seconds."""
        before = self.files()
        tool(self.program, "all", "units", *arguments, cwd=self.directory)
        after = self.files()
        for path, modified in after.items():
            os.utime(path, (modified - 10, modified - 10))
        changed = {path.name for path in after if after[path] != before.get(path)}
        return changed & {"rawio", "unit-one", "librawio.a", "rawio.o", "one.o", "spare.o"}

    def output(self):
        return tool(self.directory / "rawio")


@pytest.fixture(params=["make", "bmake"])
def project(request, tmp_path):
    return Project(request.param, tmp_path)


def test_a_change_of_flags_rebuilds_and_the_same_flags_do_not(project):
    assert project.make() == set()
    quoted = "CFLAGS=-DONE='(1 + 1)'"
    project.make(quoted)
    assert project.output() == "2"
    assert project.make(quoted) == set()
    assert project.make(quoted, "LDFLAGS=-s") == {"rawio", "unit-one"}
    project.make()
    assert project.output() == "1"


def test_a_deleted_source_leaves_the_library(project):
    (project.directory / "src/result/spare.c").unlink()
    assert project.make() == {"librawio.a", "rawio", "unit-one"}
    assert tool("ar", "t", project.directory / "build/librawio.a").split() == ["one.o"]


def test_a_missing_d_file_hides_no_change(project):
    (project.directory / "build/src/result/one.o.d").unlink()
    (project.directory / "src/result/document.h").write_text("#define ONE 3\n")
    assert project.make() == {"one.o", "librawio.a", "rawio", "unit-one"}
    assert project.output() == "3"
    assert project.make() == set()


def test_the_fio_link_never_replaces_or_removes_the_real_program(project, tmp_path):
    def make(target, status=0):
        place = f"DESTDIR={tmp_path}/root"
        rawio(target, place, "PREFIX=", program=project.program, cwd=tmp_path, status=status)

    link = tmp_path / "root/bin/fio"
    make("install-fio")
    make("install-fio")
    assert os.listdir(link.parent) in (["fio", "rawio"], ["rawio", "fio"]) and link.is_symlink()
    make("uninstall")
    assert os.listdir(link.parent) == []
    link.write_text("the real one")
    make("install-fio", status=(1, 2))
    make("uninstall")
    assert link.read_text() == "the real one"


def test_every_manual_page_is_installed_and_removed(project, tmp_path):
    place = f"DESTDIR={tmp_path}/root", "PREFIX="
    installed = tmp_path / "root/share/man/man8"
    installed.mkdir(parents=True)
    # As 1.1 left it. Writing through the link would spoil the main page.
    (installed / "stripe-compare.8").symlink_to("rawio.8")
    (installed / "rawio.8").touch()
    tool(project.program, "install", *place, cwd=tmp_path)
    assert {page.name: page.read_text() for page in installed.iterdir()} == {
        page.name: page.read_text() for page in (ROOT / "man").iterdir()
    }
    tool(project.program, "uninstall", *place, cwd=tmp_path)
    assert os.listdir(installed) == []


def test_the_make_lines_in_the_guides(tmp_path):
    """Building and installing run here. CI must run the other targets, but for the benchmarks."""
    Project("make", tmp_path)
    text = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    lines = re.findall(r"(?m)(?:^    (?:sudo )?|#.*: )make\b([^#\n]*)", text)
    rows = re.findall(r"(?m)^\| (`[^|]*) \|", (ROOT / "docs/building.md").read_text())
    lines += re.findall(r"`(.*?)`", "".join(rows))
    stages = (ROOT / ".ci/stage").read_text()
    for line in map(str.strip, lines):
        if line == "bench":
            assert "\nbench:" in (ROOT / "Makefile").read_text()
        elif line and "install" not in line:
            assert re.search(rf"(?m)\bmake(_as)? .* {line}$", stages), line
        else:
            tool("sh", "-c", f"HOME=/home; make DESTDIR=root {line}", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path / "root/home/.local/bin")) == ["rawio"]
    assert (tmp_path / "root/usr/local/bin/fio").is_symlink()
