"""Examples. Your own tests would call your tool where these call Slurm's commands."""

import subprocess
import sys

import pytest


def slurm(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def test_a_job_runs(lab):
    job = lab.submit("hostname")
    job.wait("COMPLETED")
    assert job.output() == "node1\n"


def test_a_job_runs_my_python(lab, tmp_path):
    output = tmp_path / "out"
    slurm("srun", f"--output={output}", sys.executable, "-c", "import sys; print(sys.prefix)")
    assert output.read_text() == sys.prefix + "\n"


def test_the_queue_survives_an_outage(lab):
    job = slurm("sbatch", "--parsable", "--hold", "--wrap=true")
    assert job == "1", "each test gets a lab like new"

    lab.daemon("stop", "slurmctld")
    with pytest.raises(subprocess.CalledProcessError):
        slurm("scontrol", "ping")

    lab.daemon("start", "slurmctld")
    lab.job(job).wait("PENDING", reason="JobHeldUser")


@pytest.mark.slurmlab(nodes=[{"name": "gpu", "gpus": {"a100": 2}}])
def test_a_third_job_waits_for_a_gpu(lab):
    jobs = [lab.submit("sleep 600", "--gres=gpu:1") for _ in range(3)]
    jobs[2].wait("PENDING", reason="Resources")
    jobs[0].cancel()
    jobs[2].wait("RUNNING")


@pytest.mark.slurmlab(clock=True, accounting=True)
def test_a_job_meets_its_time_limit(lab):
    job = lab.submit("lab-sleep 1d", "--time=60")
    job.wait("RUNNING")
    lab.advance("2h")
    job.wait("TIMEOUT")
