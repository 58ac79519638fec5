"""Examples. Your own tests would call your tool where these call Slurm's commands."""

import subprocess

import pytest


def slurm(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def test_a_job_writes_to_tmp_path(lab, tmp_path):
    output = tmp_path / "out"
    assert slurm("sbatch", "--parsable", "--wait", f"--output={output}", "--wrap=hostname") == "1"
    assert output.read_text() == "node1\n"


def test_the_queue_survives_an_outage(lab):
    job = slurm("sbatch", "--parsable", "--hold", "--wrap=true")
    assert job == "1", "each test gets a lab like new"

    lab.daemon("stop", "slurmctld")
    with pytest.raises(subprocess.CalledProcessError):
        slurm("scontrol", "ping")

    lab.daemon("start", "slurmctld")
    assert slurm("squeue", "--noheader", "--format=%i") == job


def test_a_killed_node_comes_back(lab):
    lab.node("kill", "node1")
    with pytest.raises(RuntimeError, match="node1 is stopped"):
        lab.exec("true", node="node1")

    lab.node("start", "node1")
    assert slurm("srun", "hostname") == "node1"
