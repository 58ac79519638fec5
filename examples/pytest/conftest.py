"""A real Slurm cluster for pytest. Copy this file beside your tests, with slurmlab on the PATH.

A test that asks for the `lab` fixture gets a cluster like new, behind sbatch, srun and the rest.
Jobs see pytest's root folder and every tmp_path. A lab.yaml beside this file describes the cluster.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import pytest

LAB_YAML = Path(__file__).with_name("lab.yaml")

# `slurmlab run` keeps a lab for as long as its command lives. This command lives until its input
# ends, and the kernel ends that when pytest does, even by kill -9.
HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"

NOT_FAILURES = (pytest.skip.Exception, pytest.xfail.Exception)

DaemonVerb = Literal["stop", "start", "restart", "kill", "pause", "resume"]
NodeVerb = Literal["stop", "start", "restart", "kill", "pause", "resume", "isolate", "rejoin"]


class Lab:
    """The cluster, through slurmlab's command line."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        self.name = environment["SLURMLAB_LAB"]
        self.used = False

    def slurmlab(self, command: str, *arguments: str) -> str:
        """Run a command of slurmlab on this lab, and return its output. It must succeed."""
        argv = ["slurmlab", *command.split(), "--name", self.name, *arguments]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{argv} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout.rstrip("\n")

    def exec(self, *command: str, node: str = "login", user: str = "root") -> str:
        """Run a command inside the lab."""
        return self.slurmlab("exec", "--node", node, "--user", user, "--", *command)

    def daemon(self, verb: DaemonVerb, name: str, node: str = "") -> None:
        """Break or mend a daemon. slurmd and munged need a node."""
        self.slurmlab(f"daemon {verb}", name, "--node", node)

    def node(self, verb: NodeVerb, name: str) -> None:
        """Break or mend a whole host."""
        self.slurmlab(f"node {verb}", name)


@pytest.fixture(scope="session")
def session_lab(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    """One lab for the whole run, which cannot outlive it."""
    argv = ["slurmlab", "run", "--share", str(tmp_path_factory.getbasetemp())]
    if LAB_YAML.exists():
        argv += ["-f", str(LAB_YAML)]
    argv += ["--", sys.executable, "-c", HOLD]
    # In a session of its own, so that Ctrl-C leaves the order of cleaning up to pytest.
    with subprocess.Popen(
        argv, cwd=pytestconfig.rootpath, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as holder:
        assert holder.stdout is not None
        if not (line := holder.stdout.readline()):
            pytest.fail("the lab did not start; slurmlab says why on standard error", pytrace=False)
        yield Lab(json.loads(line))
    if holder.returncode != 0:
        pytest.fail("a part of the lab died unasked, or stayed behind; see standard error", pytrace=False)


@pytest.fixture
def lab(session_lab: Lab, monkeypatch: pytest.MonkeyPatch) -> Lab:
    """The lab, like new, with its commands on the PATH."""
    if session_lab.used:
        session_lab.slurmlab("reset")
    session_lab.used = True
    for name in [name for name in os.environ if name.startswith("SLURM_") and name not in session_lab.environment]:
        monkeypatch.delenv(name)  # of a real cluster's job that pytest runs in
    for name in ("PATH", "TMPDIR", "USER", "LOGNAME", "SLURMLAB_LAB"):
        monkeypatch.setenv(name, session_lab.environment[name])
    return session_lab


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """Save the lab's logs and timeline when a test fails."""
    lab = getattr(item, "funcargs", {}).get("lab")
    if not isinstance(lab, Lab) or call.excinfo is None or call.excinfo.errisinstance(NOT_FAILURES):
        return
    parent = Path(os.environ.get("SLURMLAB_EVIDENCE") or item.config.rootpath / "evidence")
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", item.nodeid)[-100:]
    try:
        said = lab.slurmlab("logs", "--out", str(parent / f"{name}-{call.when}-{lab.name}"))
    except RuntimeError as error:
        said = str(error)
    item.add_report_section(call.when, "evidence", said)
