"""Lends each test its lab, and puts the lab's verdict in the test's report."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from slurmlab._command import Error
from slurmlab._holder import Holder
from slurmlab._lab import Lab
from slurmlab._wishes import wants_lab, wish_of


@dataclass(frozen=True)
class Offer:
    """A lab, and what a test's environment needs for it."""

    lab: Lab
    variables: dict[str, str]
    unset: list[str]


class Lender:
    """Each worker of pytest-xdist has one."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._holder: Holder | None = None
        # As it was before any test could change it.
        self._environment: dict[str, str] = {}
        self._lent = False
        self._next_test: pytest.Item | None = None

    def begin(self, test: pytest.Item, folders: pytest.TempPathFactory) -> Offer:
        wish = wish_of(test)
        if self._holder is None or self._holder.ended:
            self._holder = self._start_holder(folders)
        got = self._holder.ask("begin", lab=wish, next=self._next_wish())
        self._lent = True
        lab = Lab(got["name"], got["slurm"], Path(got["bin"]), self._environment)
        return Offer(lab, dict(entry.split("=", 1) for entry in got["set"]), got.get("unset", []))

    def _start_holder(self, folders: pytest.TempPathFactory) -> Holder:
        config = self._config
        # Workers of pytest-xdist share files through the folder above their own.
        temporary = folders.getbasetemp().parent if hasattr(config, "workerinput") else folders.getbasetemp()
        shared = [config.rootpath, config.invocation_params.dir, temporary, *config.getini("slurmlab_share")]
        arguments = [str(folders.mktemp("slurmlab")), *(os.path.realpath(folder) for folder in shared)]
        if not config.getini("slurmlab_venv"):
            arguments.append("--no-venv")
        keep = {"SLURMLAB_KEEP": "1"} if config.getoption("slurmlab_keep") else {}
        # It writes to the terminal: an image's build takes minutes, and a test whose lab has died may never end.
        capture = config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
            return Holder(arguments, config.rootpath, {**self._environment, **keep})

    def _next_wish(self) -> dict[str, object] | None:
        if self._next_test is None:
            return None
        tests = self._next_test.session.items
        with contextlib.suppress(Error, ValueError):  # That test will fail for it, or is not among them.
            for test in tests[tests.index(self._next_test):]:
                if wants_lab(test):
                    return wish_of(test)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> None:
        self._environment = self._environment or dict(os.environ)
        self._next_test = nextitem

    # The lab stays until the report of the teardown, so that a failure there has its evidence too.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report: pytest.TestReport = (yield).get_result()
        if not self._lent or self._holder is None or report.when == "setup" and report.passed:
            return
        last = report.when == "teardown"
        self._lent = not last
        try:
            verdict = self._holder.ask("judge", result=_result(report, call))
            if last:
                self._holder.ask("end")
        except Error as error:
            self._lent = False
            verdict = {"complaints": str(error), "notes": ""}
        _add_verdict(report, verdict["complaints"], verdict["notes"])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._holder is not None and not self._holder.close():
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR


def _result(report: pytest.TestReport, call: pytest.CallInfo[None]) -> dict[str, object]:
    result: dict[str, object] = {
        "test": report.nodeid, "failed": report.failed, "skipped": report.skipped, "last": report.when == "teardown",
    }
    if report.failed:
        result.update(message=report.longreprtext, log=report.capstdout + report.capstderr + report.caplog)
    if report.failed and call.excinfo:
        result.update(message=call.excinfo.exconly(), explained=call.excinfo.errisinstance(Error),
                      log=f"{report.longreprtext}\n{result['log']}")
        if crash := getattr(report.longrepr, "reprcrash", None):
            result["check"] = f"{os.path.basename(crash.path)}:{crash.lineno}"
    return result


def _add_verdict(report: pytest.TestReport, complaints: str, notes: str) -> None:
    text = f"{complaints}\n{notes}".strip()
    if not text:
        return
    if not report.failed:
        report.outcome, report.longrepr = "failed", text
        vars(report).pop("wasxfail", None)
    elif add_section := getattr(report.longrepr, "addsection", None):
        add_section("slurmlab", text)
    else:
        report.longrepr = f"{report.longrepr}\n{text}"
