"""A run held still, and ways in which another program uses a file until `held` closes."""

import fcntl
import os
import re
import signal
import subprocess
from contextlib import contextmanager

from fs_support import tracer
from support import KIB, finish, start, wait_until

PRECIOUS = b"precious".ljust(8 * KIB, b"!")


def stopped_in(log):
    found = log.exists() and re.search(r"^(\d+) +--- stopped by", log.read_text(), re.M)
    return found and int(found[1])


@contextmanager
def held_at(call, file, line, status, log, also="", prefix=(), seconds=120, **options):
    """Stops the run after its first such call on the file. The list gets its standard error."""
    said = []
    stop = ["-P", file, "-e", f"inject={call}:signal=STOP{also}:when=1"]
    run = start(*line, prefix=[*tracer(log, call, *stop), *prefix], cwd=file.parent, **options)
    wait_until(lambda: stopped_in(log) or run.poll() is not None, seconds)
    assert stopped_in(log), run.stderr.read()
    try:
        yield said
    finally:
        os.kill(stopped_in(log), signal.SIGCONT)
        said.append(" ".join(finish(run, status=status, timeout=seconds).stderr.split()))


def gains_data(path, held=None):
    with open(path, "r+b") as file:
        file.write(PRECIOUS)


def gains_a_writer(path, held):
    with open(path, "r+b") as file:
        writer = held.enter_context(subprocess.Popen(["sleep", "600"], stdout=file))
    held.callback(writer.kill)


def is_locked(path, held):
    fcntl.flock(held.enter_context(open(path, "rb")), fcntl.LOCK_SH)
