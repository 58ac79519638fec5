import os
import signal

import pytest


def test_is_killed(lab):
    if os.fork() == 0:  # as multiprocessing does: it has the plugin's pipes open
        os.read(0, 1)
        os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)


def test_whose_lab_is_being_made(lab):
    pytest.fail("it should not have begun")
