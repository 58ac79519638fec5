import os
import subprocess

import pytest


def test_needs_a_new_slurm(lab):
    assert " 24.11." not in subprocess.check_output(["sinfo", "--version"], text=True)


@pytest.mark.slurmlab(slurm="24.11")
def test_names_its_version(lab):
    assert lab.slurm.startswith("24.11.")


def test_has_no_lab():
    assert "SLURMLAB_LAB" not in os.environ
