"""Reads which lab a test asks for."""

from __future__ import annotations

import json
import os

import pytest

from slurmlab._command import Error

MARKER = "slurmlab"
FAULTS_MARKER = "slurmlab_faults"
VERSION_FIXTURE = "_slurmlab_version"


def versions(config: pytest.Config) -> list[str]:
    given = config.getoption("slurmlab_versions") or config.getini("slurmlab_versions")
    return list(dict.fromkeys(",".join(given).replace(",", " ").split()))


def is_marked(test: pytest.Item) -> bool:
    return any(marker.name in (MARKER, FAULTS_MARKER) for marker in test.iter_markers())


def wants_lab(test: pytest.Item) -> bool:
    return "_slurmlab" in getattr(test, "fixturenames", ()) or is_marked(test)


def takes_any_version(test: pytest.Item) -> bool:
    return not _marked_keys(test).keys() & {"slurm", "image", "debs"}


def wish_of(test: pytest.Item) -> dict[str, object]:
    """The lab, as `slurmlab hold` takes it."""
    if any(marker.args for marker in test.iter_markers(MARKER)):
        raise Error(f"the marker takes keys of lab.yaml by name, as in @pytest.mark.{MARKER}(clock=True)")
    files = test.config.getini("slurmlab_config")
    if len(files) > 1:
        raise Error("slurmlab_config takes one file: put a path with spaces in quotes")
    keys = _marked_keys(test)
    if (chosen := versions(test.config)) and takes_any_version(test):
        parameters = test.callspec.params if hasattr(test, "callspec") else {}
        if VERSION_FIXTURE not in parameters and len(chosen) > 1:
            raise Error("pytest cannot repeat this test for each version: give it one version, or make it "
                        "a plain test that names the fixture `lab`")
        keys["slurm"] = parameters.get(VERSION_FIXTURE, chosen[0])
    try:
        keys = json.loads(json.dumps(keys, default=os.fspath, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise Error(f"the marker takes only text, numbers, paths, lists and dicts: {error}") from None
    return {"file": str(files[0]) if files else "", "keys": keys, "faults": _faults_file(test)}


def _faults_file(test: pytest.Item) -> str:
    marker = test.get_closest_marker(FAULTS_MARKER)
    if marker and (len(marker.args) != 1 or marker.kwargs or not marker.args[0]):
        raise Error(f'the marker takes one file, as in @pytest.mark.{FAULTS_MARKER}("faults.txt")')
    return str(marker.args[0]) if marker else ""


def _marked_keys(test: pytest.Item) -> dict[str, object]:
    """A function's key replaces its class's, and that its module's."""
    return {key: value for marker in reversed(list(test.iter_markers(MARKER))) for key, value in marker.kwargs.items()}
