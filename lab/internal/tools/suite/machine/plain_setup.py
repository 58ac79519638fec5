"""Calls a module's plain setup(), as pytest did before version 8. 24.11's suite still has one."""

import inspect

import pytest


@pytest.fixture(scope="module", autouse=True)
def plain_setup(request: pytest.FixtureRequest) -> None:
    setup = getattr(request.module, "setup", None)
    if not inspect.isfunction(setup) or hasattr(setup, "_pytestfixturefunction"):
        return
    # One that takes arguments is a helper, which the tests call.
    if not inspect.signature(setup).parameters and int(pytest.version_tuple[0]) >= 8:
        request.getfixturevalue("module_setup")  # The suite's own comes first.
        setup()
