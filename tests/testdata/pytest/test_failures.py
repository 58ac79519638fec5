import subprocess

import pytest

import slurmlab


def test_waits_in_vain(lab):
    lab.exec("scontrol", "update", "NodeName=node1", "State=DRAIN", "Reason=planted reason")
    job = lab.submit("true")
    job.wait("COMPLETED", timeout=5)


def test_does_its_own_waiting(lab):
    assert subprocess.call(["sbatch", "--wait", "--wrap=echo planted output; exit 3"]) == 0


def test_passes_as_a_daemon_dies(lab):
    job = lab.submit("true", "--hold")
    lab.exec("sh", "-c", "kill -9 $(cat /run/slurmd.pid)", node="node1")
    with pytest.raises(slurmlab.Error, match="slurmd"):
        job.wait("RUNNING", timeout=3600)


@pytest.fixture
def bad_teardown(lab):
    yield
    raise ValueError("planted teardown")


def test_fails_in_a_teardown(bad_teardown):
    assert subprocess.call(["scontrol", "ping"]) == 0


@pytest.mark.slurmlab(nodes=[{"cpus": "many"}])
def test_has_a_wrong_key(lab):
    pytest.fail("it should not have begun")


@pytest.mark.slurmlab_faults("faults.txt")
def test_meets_its_fault(lab):
    with pytest.raises(slurmlab.Error, match="Unable to contact"):
        lab.submit("true")
    lab.submit("true").wait()


@pytest.mark.slurmlab_faults("faults.txt")
def test_never_meets_its_fault():
    assert subprocess.call(["sinfo"]) == 0
