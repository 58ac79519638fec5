"""Calls a module's plain setup(), as pytest did before version 8. 24.11's suite still has one."""

import inspect

import pytest


@pytest.fixture(scope="module", autouse=True)
def plain_setup(request: pytest.FixtureRequest) -> None:
    setup = getattr(request.module, "setup", None)
    is_plain = inspect.isfunction(setup) and not hasattr(setup, "_pytestfixturefunction")
    # One that takes arguments is a helper, which the tests call.
    if is_plain and not inspect.signature(setup).parameters and pytest.version_tuple[0] >= 8:
        request.getfixturevalue("module_setup")  # The suite's own comes first.
        setup()
