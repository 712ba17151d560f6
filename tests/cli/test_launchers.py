"""rawio-cluster under the real Slurm and Open MPI, on nodes that have different host names."""

import json
import os
import re
import subprocess

import pytest
from support import MIB, RAWIO, ROOT, blank_file, digest, need, need_root

pytestmark = pytest.mark.slow

NODES = ["node0", "node1", "node2"]
BRIEF = "-RR -p 1 -t 1 --rate 100 -s 1m /dev/zero"
# A step may be asked for before Slurm has heard that the last one ended. That is no complaint.
STEP_WAITS = r"srun: (Job \d+ step creation \w+ disabled, retrying|Step created for job)"
JOB_FILE = """
[global]
time_based
runtime=2
size=4m
rw=randread

[index]
bs=4k
rate_iops=100

[scan]
bs=64k
rate_iops=40
"""


@pytest.fixture
def on_nodes(tmp_path, monkeypatch):
    """Runs rawio-cluster with each line in one cluster, and gives their statuses and outputs."""
    need_root()
    need("unshare", "ip", "ss")
    monkeypatch.setenv("RAWIO", RAWIO)
    monkeypatch.setenv("PATH", str(ROOT / "scripts"), prepend=os.pathsep)
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)

    def run(launcher, *lines):
        need(*(["slurmctld", "slurmd", "srun"] if launcher == "slurm" else ["mpirun"]))
        script = "".join(
            f"{line} --format json >out{number}; echo $?\n" for number, line in enumerate(lines)
        )
        command = [ROOT / "tests/lab/on-nodes", launcher, str(len(NODES)), "sh", "-c", script]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        said = re.sub(STEP_WAITS, "", done.stderr)
        assert done.returncode == 0 and "srun: " not in said, done.stderr
        outputs = ((tmp_path / f"out{number}").read_text() for number in range(len(lines)))
        return list(
            zip(map(int, done.stdout.split()), (each and json.loads(each) for each in outputs))
        )

    return run


def hosts_of(document):
    return [row["host"]["name"] for row in document["results"] if row["id"] != "sum"]


def test_slurm_runs_on_the_nodes_that_were_named_and_no_others(on_nodes):
    cases = {
        "rawio-cluster": NODES,
        "rawio-cluster -H node0,node2": ["node0", "node2"],
        "rawio-cluster -H node1 -N 2": ["node1", "node1"],
        "rawio-cluster -H node2,node1 -N 1": ["node2"],
        "rawio-cluster -N 4": [*NODES, "node0"],
        "SLURM_NTASKS=9 SLURM_NTASKS_PER_NODE=3 rawio-cluster": NODES,
    }
    found = on_nodes("slurm", *(f"{line} {BRIEF}" for line in cases))
    assert [(status, hosts_of(saved)) for status, saved in found] == [
        (0, hosts) for hosts in cases.values()
    ]


@pytest.mark.parametrize("launcher, hosts", [("slurm", ""), ("mpi", "-H " + ",".join(NODES))])
def test_a_job_file_with_two_loads_is_summed_and_one_refusal_stops_all(
    on_nodes, loop, tmp_path, launcher, hosts
):
    (tmp_path / "two.fio").write_text(JOB_FILE)
    for node in NODES:
        (tmp_path / f"lun-{node}").symlink_to(loop(4 * MIB).path)
    images = [blank_file(tmp_path / f"image-{node}", MIB) for node in NODES]
    images[1].write_bytes(b"somebody's data " * (MIB // 16))
    before = list(map(digest, images))
    (status, saved), refused = on_nodes(
        launcher,
        f"rawio-cluster {hosts} --jobs two.fio lun-%h",
        f"rawio-cluster {hosts} -SW -n 8 --cached image-%h",
    )
    assert refused == (3, "") and list(map(digest, images)) == before
    assert status == 0 and hosts_of(saved) == NODES * 2
    for load, rate, record in ("index", 100, 4096), ("scan", 40, 65536):
        total, *ranks = (row for row in saved["results"] if row["load"] == load)
        assert [row["id"] for row in ranks] == [f"{i}:lun-{node}" for i, node in enumerate(NODES)]
        # A rank may catch up within the overlap, so only its whole run keeps to the rate.
        assert all(row["iops"] <= rate * 1.1 for row in ranks)
        done = sum(row["ios"] for row in ranks)
        assert total["id"] == "sum" and 0 < total["iops"] * total["seconds"] <= done * 1.001
        assert total["iops"] == pytest.approx(sum(row["rank"]["overlap_iops"] for row in ranks))
        assert total["kib_per_s"] * 1024 == pytest.approx(total["iops"] * record, rel=0.01)
