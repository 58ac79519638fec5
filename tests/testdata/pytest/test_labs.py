import os
import subprocess
import tempfile
from pathlib import Path

import pytest

import slurmlab

BEFORE = dict(os.environ), tempfile.gettempdir()
LEFT = []


def test_leaves_traces(lab, monkeypatch):
    monkeypatch.setenv("WORD", "caf\udce9")
    with tempfile.NamedTemporaryFile("w") as file:
        print("shared", file=file, flush=True)
        job = lab.submit(f"touch /shared/mark; cat {file.name}; pwd; printf '%s\\r\\n\\n' $WORD")
        job.wait("completed")
    assert job.output() == f"shared\n{os.getcwd()}\ncaf\udce9\r\n\n"
    assert not list(Path().glob("slurm-*"))

    job = lab.submit("#!/bin/sh\n#SBATCH --output=own-%j\necho own; exit 4", "--job-name=a b")
    job.wait("FAILED")
    assert Path("own-2").read_text() == job.output() == "own\n"
    assert (job.info().name, job.info().exit_code, job.info().nodes) == ("a b", 4, ["node1"])
    assert [each.state for each in lab.jobs()] == ["COMPLETED", "FAILED"]
    with pytest.raises(slurmlab.Error, match="Invalid partition"):
        lab.submit("true", "--partition=none")
    with pytest.raises(slurmlab.Error, match="not one of"):
        job.wait("DONE")


@pytest.mark.slurmlab(nodes=[{"name": "own", "data": {"word": "\N{SNOWMAN}\N{ROCKET}: #,"}}])
def test_has_only_the_marker():
    said = subprocess.check_output(["srun", "sh", "-c", "hostname; cat /etc/slurmlab/data/word"], encoding="utf-8")
    assert said.strip() == "own1\n\N{SNOWMAN}\N{ROCKET}: #,"


def test_has_no_lab():
    assert (os.environ["PATH"], tempfile.gettempdir()) == (BEFORE[0]["PATH"], BEFORE[1])
    assert "SLURMLAB_LAB" not in os.environ


@pytest.mark.slurmlab(conf={"slurm": {"KillWait": 60}})
def test_finds_no_trace(lab):
    assert lab.jobs() == []
    assert "mark" not in lab.exec("ls", "/shared")
    lab.wait_node("node1", "IDLE")
    os.mkfifo("pipe")
    job = lab.submit("trap '' TERM; exec >pipe; sleep 20; echo outlived")
    LEFT.append(open("pipe"))
    job.wait("RUNNING")


def test_meets_no_earlier_job():
    with LEFT.pop() as pipe:
        assert pipe.read() == ""
