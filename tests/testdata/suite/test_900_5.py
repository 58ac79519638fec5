import atf


def setup(step):
    step()


def test_passes_though_a_daemon_crashed():
    setup(atf.require_slurm_running)
    atf.run_command("pkill -ABRT -x slurmd", user="root", fatal=True)
    assert atf.repeat_until(lambda: atf.run_command_exit("pgrep -x slurmd"), lambda code: code == 1)
