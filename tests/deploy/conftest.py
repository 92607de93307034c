import subprocess
from contextlib import ExitStack

import pytest


@pytest.fixture
def launch(tmp_path):
    """Starts a program that is killed when the test ends. Its output is in the test's folder."""
    with ExitStack() as stack:

        def start(program, *arguments):
            log = stack.enter_context((tmp_path / f"{program.rpartition('/')[2]}.log").open("wb"))
            process = subprocess.Popen([program, *arguments], cwd=tmp_path, env={}, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)

        yield start
