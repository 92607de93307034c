"""Runs only when CROSSFOOT_TEST_BASE_IMAGE names an image with Python 3.11, because CI can pull none."""

import json
import os
import subprocess
import uuid

import pytest

from crossfoot.version import VERSION
from tests.support.events import invoice
from tests.support.gate import ROOT
from tests.support.tools import require

BASE_IMAGE = os.environ.get("CROSSFOOT_TEST_BASE_IMAGE")
pytestmark = [
    pytest.mark.skipif(not BASE_IMAGE, reason="CROSSFOOT_TEST_BASE_IMAGE is not set"),
    pytest.mark.timeout(1200),
]


def buildah(*arguments, stdin=""):
    done = subprocess.run([require("buildah"), *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def container():
    image = f"localhost/crossfoot-test-{uuid.uuid4().hex[:8]}"
    buildah("build", "--build-arg", f"PYTHON_IMAGE={BASE_IMAGE}", "--tag", image, ROOT)
    name = buildah("from", "--pull-never", image)
    yield name
    buildah("rm", name)
    buildah("rmi", image)


def inside(container, *command, stdin=""):
    return buildah("run", container, "--", *command, stdin=stdin)


def test_it_verifies_invoices_as_its_own_user(container):
    config = json.loads(buildah("inspect", container))["OCIv1"]["config"]
    events = [invoice("right"), invoice("misdated", due_date="2026-01-01")]

    verdicts = inside(container, *config["Entrypoint"], "verify", stdin="\n".join(map(json.dumps, events)))

    assert [json.loads(line)["status"] for line in verdicts.splitlines()] == ["accept", "review"]
    assert inside(container, "id", "-u") == "10001"
    assert config["User"] == "10001:10001"


def test_every_command_loads(container):
    assert inside(container, "crossfoot", "--version") == f"crossfoot {VERSION}"
    assert "run" in inside(container, "crossfoot", "--help")


def test_its_user_can_write_its_state_and_not_its_code(container):
    assert (
        inside(container, "find", "/opt", "/var/lib/crossfoot", "-writable", "!", "-type", "l") == "/var/lib/crossfoot"
    )


def test_it_holds_compiled_code_and_no_tools(container):
    programs = inside(container, "sh", "-c", "ls /opt /opt/crossfoot/bin; command -v java || true")
    assert not {"builder", "pip", "hatchling", "pytest"} & set(programs.split())
    assert "java" not in programs
    assert inside(container, "find", "/opt/crossfoot", "-path", "*/crossfoot/__pycache__/judge.*.pyc")
