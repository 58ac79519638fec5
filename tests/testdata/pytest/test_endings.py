import os
import signal
from pathlib import Path


def test_fails(lab):
    Path("lab-name").write_text(lab.name)
    assert lab.exec("hostname") == "elsewhere"


def test_is_killed(lab):
    Path("lab-name").write_text(lab.name)
    os.kill(os.getpid(), signal.SIGKILL)
