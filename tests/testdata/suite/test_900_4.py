import atf

versions = []


def setup():
    versions.append(atf.run_command_output("sinfo --version"))


def test_version():
    assert [version[:7] for version in versions] == ["slurm 2"]
