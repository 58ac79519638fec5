import signal


def test_hangs():
    signal.pause()
