"""Ways in which another program uses a file, until the ExitStack `held` closes."""

import fcntl
import subprocess


def gains_a_writer(path, held):
    with open(path, "r+b") as file:
        writer = held.enter_context(subprocess.Popen(["sleep", "600"], stdout=file))
    held.callback(writer.kill)


def is_locked(path, held):
    fcntl.flock(held.enter_context(open(path, "rb")), fcntl.LOCK_SH)
