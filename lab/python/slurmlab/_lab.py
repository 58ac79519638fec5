"""A lab and its jobs. Each method is one command."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from slurmlab._command import Argument, program, run

__tracebackhide__ = True  # pytest shows the test's own line, and the lab's explanation.

DaemonVerb = Literal["stop", "start", "restart", "kill", "pause", "resume"]
NodeVerb = Literal["stop", "start", "restart", "kill", "pause", "resume", "isolate", "rejoin"]


@dataclass(frozen=True)
class JobInfo:
    """What the controller knew about a job at one moment."""

    id: str
    name: str
    user: str
    partition: str
    state: str
    reason: str
    nodes: list[str]
    exit_code: int
    signal: int
    restarts: int


class Lab:
    """A running cluster. A method that fails raises slurmlab.Error."""

    def __init__(self, name: str, slurm: str, commands: Path, environment: Mapping[str, str]) -> None:
        #: What the command line's --name takes.
        self.name = name
        #: Its version, such as "24.11.5".
        self.slurm = slurm
        #: The folder with its sbatch, srun and the rest.
        self.commands = commands
        # A test that changes its own, as HOME, must not lose the way to the engine.
        self._environment = environment

    def __repr__(self) -> str:
        return f"<Lab {self.name}, Slurm {self.slurm}>"

    def submit(self, script: str, *options: Argument) -> Job:
        """Give a script to sbatch, from this process's folder and environment. With no "#!" line, bash runs it."""
        interpreter, _, body = script.partition("\n") if script.startswith("#!") else ("#!/bin/bash", "", script)
        # Every test has a job 1, so the default must not be in the working folder. Any other --output replaces this.
        script = f"{interpreter}\n#SBATCH --output=/shared/slurm-%j.out\n{body}\n"
        printed = run([self.commands / "sbatch", "--parsable", *options], os.environ, script)
        return self.job(printed.strip().partition(";")[0])

    def job(self, id: str | int) -> Job:
        """The job with that ID, however it was submitted: 12, the task "12_3" or the component "12+1"."""
        return Job(self, str(id))

    def jobs(self) -> list[JobInfo]:
        """Every job that the controller remembers."""
        return [JobInfo(**each) for each in json.loads(self.slurmlab("job list", "--json"))]

    def wait_node(self, name: str, state: str, *, timeout: float | None = None) -> None:
        """Wait until a node is in a state. IDLE means that it can take a job."""
        self.slurmlab("node wait", name, state, *_timeout(timeout))

    def daemon(self, verb: DaemonVerb, name: str, node: str = "") -> None:
        """Break or mend a daemon. slurmd and munged need a node."""
        self.slurmlab(f"daemon {verb}", name, "--node", node)

    def node(self, verb: NodeVerb, name: str) -> None:
        """Break or mend a node, or controller, backup, accounting or login."""
        self.slurmlab(f"node {verb}", name)

    def now(self) -> datetime:
        """The lab's time."""
        return _time(self.slurmlab("clock"))

    def advance(self, by: timedelta | str) -> datetime:
        """Move the time of a lab with clock=True forward, as by "90m" or "7d", and return it."""
        length = by if isinstance(by, str) else f"{by.total_seconds():f}s"
        return _time(self.slurmlab("clock advance", length))

    def exec(self, *command: Argument, node: str = "login", user: str = "root") -> str:
        """Run a command inside the lab, and return its output less the newlines at its end."""
        return self.slurmlab("exec", "--node", node, "--user", user, "--", *command)

    def slurmlab(self, command: str, *arguments: Argument) -> str:
        """Run any command of slurmlab on this lab, such as "node add", and return its output as exec does."""
        return self._output_of(command, *arguments).rstrip("\n")

    def _output_of(self, command: str, *arguments: Argument) -> str:
        return run([program(), *command.split(), "--name", self.name, *arguments], self._environment)


@dataclass(frozen=True)
class Job:
    """A job, a job array or one of its tasks, or a heterogeneous job or one of its components."""

    lab: Lab
    id: str

    def wait(self, state: str = "COMPLETED", *, reason: str | None = None, timeout: float | None = None) -> None:
        """Wait until the job, or every one of its tasks, is in a state. Only PENDING takes a reason.

        It fails at once if the job ends in another state or can never start, and otherwise after two minutes.
        """
        self.lab.slurmlab("job wait", self.id, state, *([f"--reason={reason}"] if reason else []), *_timeout(timeout))

    def output(self) -> str:
        """What the job has written to its output file so far."""
        return self.lab._output_of("job output", self.id)

    def info(self) -> JobInfo:
        """The controller's view of the job, or of its first task."""
        return JobInfo(**json.loads(self.lab.slurmlab("job list", "--json", self.id))[0])

    def cancel(self) -> None:
        """Ask Slurm to cancel the job. This does not wait for its end."""
        run([self.lab.commands / "scancel", self.id], os.environ)


def _timeout(seconds: float | None) -> list[str]:
    return [] if seconds is None else [f"--timeout={seconds:f}s"]


def _time(text: str) -> datetime:
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")
