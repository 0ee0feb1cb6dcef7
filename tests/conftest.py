import os

import pytest

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")  # read when Numba is first imported


@pytest.fixture
def hornbeam(capsys):
    """Runs the command line in this process, and returns its status, standard output and standard error."""

    from hornbeam.cli import main

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
