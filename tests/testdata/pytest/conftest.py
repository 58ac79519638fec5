import os

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    with open(item.config.rootpath / "labs", "a") as labs:
        print(os.environ.get("SLURMLAB_LAB", ""), file=labs)
