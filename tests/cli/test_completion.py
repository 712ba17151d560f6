"""The completions, in the real shells: type a line, press Tab, and see what is offered."""

import os
import pty
import re
import select
import subprocess

import pytest
from support import need, rawio, tool

# The line typed so far, and every word that may finish it.
CASES = {
    "rawio acc": {"accept"},
    "rawio he": {"help"},
    "rawio help acc": {"accept"},
    "rawio help d": set(),
    "rawio help accept s": set(),
    "rawio --wor": {"--workers"},
    "rawio -S": {"-SR", "-ST", "-SW"},
    "rawio -RR --engine ": {"auto", "sync", "uring", "aio", "nvme", "null"},
    "rawio --format=cs": {"csv"},
    "rawio --max-": {"--max-p99", "--max-rate"},
    "rawio accept --max-": {
        "--max-rate",
        "--max-temperature",
        "--max-latency",
        "--max-faults",
        "--max-hours",
    },
    "rawio accept --state d": {"directory"},
    "rawio -o d": {"directory", "disk.img"},
    "rawio -RR d": {"directory", "disk.img"},
    "rawio --overwrite d": {"directory", "disk.img"},
    "rawio -p d": set(),
    "rawio report --wor": set(),
}

# Each start-up file makes Tab print the offers between marks, and clear the line.
BASH = r"""
source ./script
shown() { _rawio "$@"; printf '<<%s>>' "${COMPREPLY[*]}"; COMPREPLY=(); }
complete -F shown rawio
"""
ZSH = r"""
cp script _rawio; fpath=($PWD $fpath); autoload -U compinit; compinit -u -D
compadd() {
    local -a hits
    if (( ${@[(I)-[OAD]]} )); then builtin compadd "$@"; return; fi
    builtin compadd -O hits "$@"; offers+=($hits); builtin compadd "$@"
}
shown() { offers=(); _main_complete; compstate[insert]=; compstate[list]=; print -n "<<$offers>>" }
zle -C shown complete-word shown; bindkey -e; bindkey '^I' shown
"""


def at_a_terminal(command, directory):
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "dumb", "PS1": "ready:"}
    environment |= {"HOME": str(directory), "ZDOTDIR": str(directory)}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shell = subprocess.Popen(
        command, cwd=directory, env=environment, start_new_session=True, **streams
    )

    def wait_for(pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096).decode()
        return found

    try:
        wait_for("ready:")
        for line in CASES:
            os.write(ours, f"\x15{line}\t".encode())
            yield wait_for("<<(.*?)>>")[1].split()
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


def bash_offers(directory):
    (directory / "start").write_text(BASH + "PS1=ready:\n")
    return at_a_terminal(["bash", "--rcfile", "start", "-i"], directory)


def zsh_offers(directory):
    (directory / ".zshrc").write_text(ZSH + "PS1=ready:\n")
    return at_a_terminal(["zsh", "-d", "-i"], directory)


def fish_offers(directory):
    script = "source script; for line in $argv; complete -C $line; echo end; end"
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory)}
    output = tool("fish", "-c", script, *CASES, cwd=directory, env=environment)
    for line, offers in zip(CASES, re.split(r"(?m)^end\n", output)):
        # fish also offers words that merely resemble the one typed.
        typed = line.split(" ")[-1]
        words = [offer.split("\t")[0] for offer in offers.splitlines()]
        yield [word.split("=")[-1] for word in words if word.startswith(typed)]


@pytest.mark.parametrize(
    "shell, offers", [("bash", bash_offers), ("zsh", zsh_offers), ("fish", fish_offers)]
)
def test_tab_offers_what_fits(shell, offers, tmp_path):
    need(shell)
    (tmp_path / "directory").mkdir()
    (tmp_path / "disk.img").touch()
    (tmp_path / "script").write_text(rawio("--completion", shell).stdout)
    offered = [{word.rstrip("/") for word in words} for words in offers(tmp_path)]
    assert dict(zip(CASES, offered)) == CASES


def test_another_shell_is_refused():
    done = rawio("--completion", "csh", status=2)
    assert done.stdout == "" and "fish" in done.stderr
