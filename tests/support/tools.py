"""Programs that some tests need and `make test` does not install."""

import os
import shutil
from pathlib import Path

import pytest

CI_TOOLS = Path(__file__).parents[2] / ".tools" / "bin"
_ELSEWHERE = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]


def find(name):
    return shutil.which(name, path=os.pathsep.join([str(CI_TOOLS), os.environ["PATH"], *_ELSEWHERE]))


def require(name):
    """The path of a program. Without it the test is skipped on a developer's machine, and fails in CI."""
    if found := find(name):
        return found
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed: .ci/run must install it")
    pytest.skip(f"{name} is not installed")
