"""Finds and runs the command line."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from importlib import metadata
from typing import Union

Argument = Union[str, "os.PathLike[str]"]


class Error(RuntimeError):
    """The lab could not do what was asked. The message says why."""

    __module__ = "slurmlab"


@functools.cache
def program() -> str:
    """The binary that came with this package, even if its environment is not active; or else the one on the PATH."""
    for distribution in metadata.distributions(name="slurmlab"):
        for file in distribution.files or []:
            if file.name == "slurmlab" and os.path.isfile(file.locate()):
                return os.path.realpath(file.locate())
    if found := shutil.which("slurmlab"):
        return os.path.abspath(found)
    raise Error("the command slurmlab is neither installed with this package nor on the PATH")


def run(argv: Sequence[Argument], environment: Mapping[str, str], stdin: str = "") -> str:
    """Return the output of a command that must succeed. Bytes that are not UTF-8 survive, as in os.fsdecode."""
    __tracebackhide__ = True
    done = subprocess.run(argv, input=os.fsencode(stdin), capture_output=True, env=environment, check=False)
    if done.returncode != 0:
        command = " ".join([os.path.basename(argv[0]), *map(str, argv[1:])])
        said = done.stderr.decode(errors="replace").strip()
        raise Error(f"{said}\n({command:.200} exited with {done.returncode})".lstrip())
    return os.fsdecode(done.stdout)
