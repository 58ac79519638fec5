"""One test of each outcome, in the form of Slurm's suite."""
import errno
import os

import pytest

import atf


@pytest.fixture(scope="module", autouse=True)
def setup():
    atf.require_slurm_running()


def test_timers_are_stock():
    assert atf.get_config_parameter("SlurmdTimeout") == "300 sec"
    assert atf.get_config_parameter("KillWait") == "30 sec"


def test_own_setting_holds():
    assert atf.get_config_parameter("MaxArraySize") == "77"


# A fake device has no driver. One with the numbers of the host's terminals is refused.
@pytest.mark.parametrize("number,refusal", [(1, errno.ENXIO), (64, errno.EPERM)])
def test_device_leads_nowhere(number, refusal):
    atf.require_tty(number)
    with pytest.raises(OSError) as raised:
        os.open(f"/dev/tty{number}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    assert raised.value.errno == refusal


def test_fails():
    assert atf.run_job_output("echo planted") == ""


def test_skips():
    pytest.skip("not today")


@pytest.mark.xfail(reason="a known bug")
def test_fails_as_expected():
    assert False


def test_needs_the_tree():
    with open("inner.c", "w") as source:
        source.write('#include "src/common/log.h"\n')
    atf.run_command("gcc -c inner.c", fatal=True)


@pytest.mark.slow
def test_is_slow():
    assert False
