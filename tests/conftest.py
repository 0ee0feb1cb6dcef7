import pytest

from hornbeam.cli import main


@pytest.fixture
def hornbeam(capsys):
    """Runs the command line in this process, and returns its status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
