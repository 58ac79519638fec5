"""For BenchmarkBetweenTests."""

import subprocess
import time

import pytest

pytestmark = pytest.mark.slurmlab(accounting=True, nodes=[{"count": 2}])
ends = []


@pytest.mark.parametrize("_", range(4))
def test_takes_three_seconds(_):
    began = time.monotonic()
    if ends:
        with open("waits", "a") as waits:
            print(began - ends[-1], file=waits)
    subprocess.run(["srun", "true"], check=True)
    time.sleep(max(0, began + 3 - time.monotonic()))
    ends.append(time.monotonic())
