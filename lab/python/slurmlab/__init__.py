"""Real, disposable Slurm clusters for pytest. A test that asks for the fixture `lab` gets a Lab."""

from slurmlab._command import Error
from slurmlab._lab import Job, JobInfo, Lab

__all__ = ["Error", "Job", "JobInfo", "Lab"]
