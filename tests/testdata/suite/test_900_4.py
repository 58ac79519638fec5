import atf


def test_version():
    assert atf.run_command_output("sinfo --version").startswith("slurm 2")
