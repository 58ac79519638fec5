"""Talks to `slurmlab hold`, which makes, judges and removes the labs. They cannot outlive this process."""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from slurmlab._command import Error, program


class Holder:
    def __init__(self, arguments: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        # In a session of its own, so that Ctrl-C leaves the order of cleaning up to pytest.
        self._process = subprocess.Popen(
            [program(), "hold", sys.executable, *arguments],
            cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
        )

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    def ask(self, do: str, **fields: object) -> Any:
        assert self._process.stdin and self._process.stdout
        request = _encode(do=do, **fields)
        line = b""
        try:
            with contextlib.suppress(BrokenPipeError, ValueError):  # It has ended, or was closed.
                self._process.stdin.write(request)
                self._process.stdin.flush()
                line = self._process.stdout.readline()
        finally:
            # Also after a time limit or Ctrl-C, since a late answer would pass for that of the next request.
            if not line:
                self.close()
        if not line:
            raise Error(f"the process that held the lab ended with exit code {self._process.returncode}")
        answer = json.loads(line)
        if "error" in answer:
            raise Error(answer["error"])
        return answer["value"]

    def close(self) -> bool:
        """Remove the labs, and return whether that succeeded. If not, standard error says why."""
        assert self._process.stdin
        if not self._process.stdin.closed:
            self._process.communicate(_encode(do="close"))
        return self._process.wait() == 0


def _encode(**request: object) -> bytes:
    return json.dumps(request, ensure_ascii=False).encode(errors="replace") + b"\n"
