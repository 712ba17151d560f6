"""Running fio and `rawio fio`, and seeing what each asked of the kernel."""

import collections
import csv
import json
import re
import signal
from dataclasses import dataclass, field
from pathlib import Path

from fs_support import calls_in, tracer
from support import RAWIO, finish, need, rawio, start

CALLS = "openat,fcntl,ioctl,read,write,lseek,pread64,pwrite64,io_submit,fsync,fdatasync,fadvise64"
EXAMPLES = Path("/usr/share/doc/fio/examples")
Io = collections.namedtuple("Io", "op offset length")


def ours(*arguments, **options):
    return rawio("fio", *arguments, **options)


def theirs(*arguments, **options):
    need("fio")
    return rawio(*arguments, program="fio", **options)


def report(*arguments, program=ours, **options):
    text = program("--output-format=json", *arguments, **options).stdout
    return json.loads(text[text.index("{") :])  # noqa: E203


def one_job(*arguments, **options):
    (job,) = report("--name=j", *arguments, **options)["jobs"]
    return job


def log_rows(path):
    with open(path) as lines:
        return [[int(value, 0) for value in line] for line in csv.reader(lines)]


def begin(*arguments, program=ours, **options):
    if program is ours:
        return start("fio", *arguments, **options)
    need("fio")
    return start(*arguments, program="fio", **options)


def interrupted(program):
    """Its exit status after SIGINT."""
    return -signal.SIGINT if program is ours else 128


def reports_in(lines):
    """The jobs of each JSON report, as soon as it is whole."""
    text = ""
    for line in lines:
        text += line
        if line == "}\n":
            yield json.loads(text[text.index("{") :])["jobs"]  # noqa: E203
            text = ""


def reports_until(enough, *arguments, program=ours, every="100ms"):
    """Interrupts a run once its statuses are `enough`, which they must be within 30 s.

    Gives the jobs of each status, and those of the last report.
    """
    line = ["--output-format=json", f"--status-interval={every}", "--time_based", "--runtime=30"]
    process, seen = begin(*line, *arguments, program=program), []
    reports = reports_in(process.stdout)
    try:
        for jobs in reports:
            seen.append(jobs)
            if enough(seen):
                break
    finally:
        process.send_signal(signal.SIGINT)
        seen += reports
    finish(process, interrupted(program))
    return seen[:-1], seen[-1]


@dataclass
class Work:
    """What one process did to one file."""

    path: str
    ios: list = field(default_factory=list)
    flushes: collections.Counter = field(default_factory=collections.Counter)
    advice: set = field(default_factory=set)
    queued: bool = False
    position: int = 0


def note_call(work, call):
    numbers = [int(number) for number in re.findall(r", (\d+)", call.text[-60:])]
    op = "R" if "read" in call.name else "W"
    if call.name in ("fsync", "fdatasync"):
        work.flushes[call.name] += 1
    elif call.name == "fadvise64":
        work.advice.add(call.text.rpartition("_")[2])
    elif "BLKFLSBUF" in call.text:
        work.advice.add("DONTNEED")
    elif call.name == "lseek":
        work.position = call.result
    elif call.name in ("read", "write"):
        work.ios.append(Io(op, work.position, call.result))
        work.position += call.result
    elif call.name in ("pread64", "pwrite64"):
        work.ios.append(Io(op, numbers[-1], call.result))


def note_request(work, text):
    work.queued = True
    if flush := re.search(r"IOCB_CMD_F(D?)SYNC", text):
        work.flushes["fdatasync" if flush[1] else "fsync"] += 1
    else:
        length, offset = re.search(r"aio_nbytes=(\d+), aio_offset=(\d+)", text).groups()
        work.ios.append(Io("R" if "PREAD" in text else "W", int(offset), int(length)))


def traced(program, arguments, place, log):
    """The work of each process on the files under `place`, and the ways in which they wrote."""
    command = [*tracer(log, CALLS, "--seccomp-bpf", "-s", "0", "-v")]
    words = ["fio", "--rawio-overwrite"] if program == RAWIO else []
    rawio(*words, *arguments, program=program, prefix=command, cwd=log.parent)
    works, flags = {}, set()

    def work_on(pid, text):
        path = re.search(r"\d<([^>]*)>", text)
        if path and path[1].startswith(str(place)):
            return works.setdefault((pid, path[1]), Work(path[1].removeprefix(str(place))))

    for call in calls_in(log):
        if call.name == "io_submit":
            for request in re.findall(r"\{aio_data[^}]*}", call.text)[: call.result]:
                note_request(work_on(call.pid, request), request)
        elif call.name == "openat" or "F_SETFL" in call.text:
            for (pid, _), work in works.items():
                work.position *= pid != call.pid or call.name != "openat"
            if str(place) in call.text or "/proc/self/fd" in call.text:
                flags |= set(re.findall(r"O_(?:DIRECT|D?SYNC)\b", call.text))
        elif work := work_on(call.pid, call.text):
            note_call(work, call)
    return [work for work in works.values() if work.ios], flags
