import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
collect_ignore = ["device_paths.py"]  # It changes torch for good, so test_devices.py gives it a process.


@pytest.fixture(scope="session")
def data():
    """The folder of real data. Without it a test is skipped, except in CI."""
    folder = os.environ.get("SINR_DATA")
    if not folder or not Path(folder).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("SINR_DATA does not name the folder of real data")
    return Path(folder)


@pytest.fixture
def command(capsys):
    """Runs the command line in this process, and gives its exit status, output and errors."""
    from sinr_viewer.cli import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code or 0, *capsys.readouterr()

    return run
