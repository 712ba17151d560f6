"""Acceptance's write and verify passes, beside badblocks -w and fio's crc32c verify."""

import tempfile

from harness import (
    GIB,
    MIB,
    Figures,
    fio_command,
    fio_queue,
    heading,
    loop_device,
    need,
    rawio,
    show_ratio,
    take_turns,
    timed,
)


def passes(device: str) -> Figures:
    """With their checkpoints, and without the phases that the other two do not have."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as state:
        (disk,) = rawio("accept", "--overwrite", "--state", state, "-t", "10ms", device)[
            "acceptance"
        ]
    both = [phase for phase in disk["phases"] if phase["name"] in ("write", "verify")]
    if disk["verdict"] != "pass" or sum(phase["bytes"] for phase in both) != 2 * GIB:
        raise RuntimeError(f"the passes did not cover {device}: {disk['reasons']}")
    return {
        "seconds": sum(phase["seconds"] for phase in both),
        "user": sum(phase["user_seconds"] for phase in both),
    }


def peer(*command: object) -> Figures:
    done = timed(*command)
    return {"seconds": done.seconds, "user": done.user}


def main() -> None:
    need("badblocks", "fio", root=True)
    heading("Write and verify 1 GiB, loop device over tmpfs")
    with loop_device(GIB) as device:
        badblocks = ["badblocks", "-w", "-t", "0xaa", "-b", 4096, "-c", 256, device]
        fio = fio_command(
            filename=device,
            rw="write",
            bs=MIB // 2,
            direct=1,
            end_fsync=1,
            verify="crc32c",
            verify_state_save=0,
            **fio_queue(4),
        )
        timed(*badblocks)  # so that no contender pays for tmpfs's first allocation
        figures = take_turns(
            {
                "rawio": lambda: passes(device),
                "badblocks": lambda: peer(*badblocks),
                "fio": lambda: peer(*fio),
            }
        )
    ours = figures["rawio"]
    show_ratio("seconds / badblocks -w", ours["seconds"], figures["badblocks"]["seconds"], "<= 1")
    show_ratio("seconds / fio crc32c", ours["seconds"], figures["fio"]["seconds"])
    show_ratio("user CPU / fio crc32c", ours["user"], figures["fio"]["user"], "<= 0.25")
