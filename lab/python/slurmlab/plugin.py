"""The pytest plugin: its options, marker and fixtures."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator

import pytest

from slurmlab._command import Error
from slurmlab._lab import Lab
from slurmlab._lender import Lender
from slurmlab._wishes import FAULTS_MARKER, MARKER, VERSION_FIXTURE, is_marked, takes_any_version, versions, wants_lab


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("slurmlab")
    group.addoption("--slurmlab-versions", action="append", metavar="VERSION,...",
                    help="run each test that has a lab once on each of these versions of Slurm")
    group.addoption("--slurmlab-keep", action="store_true", help="leave the lab of a failed test running")
    parser.addini("slurmlab_config", "the lab.yaml that describes each test's lab", type="paths")
    parser.addini("slurmlab_versions", "the default of --slurmlab-versions", type="args")
    parser.addini("slurmlab_share", "further folders that jobs may read and write", type="paths")
    parser.addini("slurmlab_venv", "whether jobs get this machine's Python environments", type="bool", default=True)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}(**keys): give the test a lab, with these keys of lab.yaml")
    config.addinivalue_line("markers", f"{FAULTS_MARKER}(path): give the test a lab, with the faults in this file")
    config.pluginmanager.register(Lender(config), "slurmlab-lender")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    chosen = versions(metafunc.config)
    if chosen and wants_lab(metafunc.definition) and takes_any_version(metafunc.definition):
        metafunc.parametrize(VERSION_FIXTURE, chosen, indirect=True, ids=[f"slurm{each}" for each in chosen])


@pytest.fixture(autouse=True)
def _slurmlab_version(request: pytest.FixtureRequest) -> None:
    """Every test has this, so it can carry the version, and give a lab to a test that has only a marker."""
    if is_marked(request.node):
        request.getfixturevalue("_slurmlab")


# Apart from `lab`, a name that a conftest.py may have taken.
@pytest.fixture
def _slurmlab(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    lender: Lender = request.config.pluginmanager.getplugin("slurmlab-lender")
    try:
        offer = lender.begin(request.node, tmp_path_factory)
    except Error as error:
        raise pytest.fail.Exception(f"the test got no lab: {error}", pytrace=False) from None
    temporary = str(tmp_path_factory.mktemp("tmp"))
    with pytest.MonkeyPatch.context() as patch:
        for name in offer.unset:
            patch.delenv(name, raising=False)
        for name, value in offer.variables.items():
            patch.setenv(name, value)
        patch.setenv("PATH", str(offer.lab.commands), prepend=os.pathsep)
        patch.setenv("TMPDIR", temporary)
        patch.setattr(tempfile, "tempdir", temporary)
        yield offer.lab


@pytest.fixture
def lab(_slurmlab: Lab) -> Lab:
    """A Slurm cluster like new, with sbatch and the rest on the PATH. Jobs see the root folder and tmp_path."""
    return _slurmlab
