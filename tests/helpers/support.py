"""Running the real binary, and the small things that many tests need."""

import errno
import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RAWIO = str(Path(os.environ.get("RAWIO", ROOT / "rawio")).resolve())
FIXTURES = ROOT / "tests" / "fixtures"
KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def need_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def tool(*command, **options):
    """Runs another program, which must succeed, and returns its output."""
    need(str(command[0]))
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def start(*arguments, prefix=(), env=None, program=RAWIO, **options):
    """Starts rawio in the background. `prefix` is a wrapper such as strace; `env` adds."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    env = {**os.environ, **(env or {})}
    if "strace" in prefix:  # LeakSanitizer cannot work in a traced process
        env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return subprocess.Popen(
        [*map(str, (*prefix, program, *arguments))],
        env=env,
        text=True,
        errors="replace",
        **{**pipes, **options},
    )


def finish(process, status=0, timeout=120):
    """Waits for exactly this status (or one of a tuple): a crash or a time-out is no refusal."""
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    allowed = status if isinstance(status, tuple) else (status,)
    outcome = f"{process.args}: {process.returncode}\n{err}\n{out}"
    # Only a pass or a miss can turn on timing, so only they may be taken for a bound on time.
    if process.returncode not in (0, 1, *allowed):
        pytest.fail(outcome)
    assert process.returncode in allowed, outcome
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def rawio(*arguments, status=0, timeout=120, **options):
    return finish(start(*arguments, **options), status, timeout)


def rawio_json(*arguments, **options):
    return json.loads(rawio(*arguments, "--format", "json", **options).stdout)


def one_result(*arguments, **options):
    (result,) = rawio_json(*arguments, **options)["results"]
    return result


def warning_codes(row):
    return {warning["code"] for warning in row["warnings"]}


def blank_file(path, size):
    with open(path, "wb") as file:
        file.truncate(size)
    return path


def digest(path):
    hashed = hashlib.sha1()
    with open(path, "rb") as file:
        while chunk := file.read(MIB):
            hashed.update(chunk)
    return hashed.hexdigest()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() >= deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.01)
    return value


def unmount(directory):
    """Unmounts everywhere, once the kernel has let go of what killed workers held.

    Another test's mount namespace may have a copy, which lasts until the directory is removed.
    """
    wait_until(lambda: subprocess.run(["umount", directory]).returncode == 0)
    os.rmdir(directory)
    os.mkdir(directory)


def everything_shown(screen):
    """Drains and closes a pseudo-terminal's master. The caller has closed its own other end.

    The kernel hands output over in pieces, even after the writer has exited.
    """
    shown = b""
    with open(screen, "rb", buffering=0) as master, pytest.raises(OSError) as hung_up:
        while True:
            shown += master.read(4096)
    assert hung_up.value.errno == errno.EIO
    return shown.decode()


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return found
