"""The example in examples/own_check, installed by pip and used through the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import crossfoot
from tests.support.events import invoice

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_check"
NAME = "payment_term_too_short"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, EXAMPLE], check=True)
    return {"PYTHONPATH": str(target)}


def due_on(day, **envelope):
    event = invoice("a", event=envelope, read_as={"due_date": day})
    event["source_text"] += f"Due date: {day}\n" if day else ""
    return json.dumps(event) + "\n"


def test_it_fails_passes_and_is_skipped_like_any_other(installed):
    result = crossfoot("verify", stdin=due_on("2026-03-19") + due_on("2026-04-16") + due_on(None), **installed)
    verdicts = [json.loads(line) for line in result.stdout.splitlines()]
    outcomes = [(verdict["status"], verdict["checks"][NAME]) for verdict in verdicts]
    assert outcomes == [("review", "failed"), ("accept", "passed"), ("accept", "skipped")]
    assert verdicts[0]["findings"][0]["message"] == "the invoice gives 2 days to pay"


def test_it_is_listed_with_its_docstring_and_its_mode(installed, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'[checks]\n{NAME} = "shadow"')
    listed = json.loads(crossfoot("checks", NAME, "--policy", policy, **installed).stdout)
    assert listed["fails_when"] == "The invoice falls due less than a week after its date."
    assert listed["mode"] == "shadow"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import absent_library", "could not be loaded: ModuleNotFoundError"),
        ("def duplicate(subject): ...", "is not a check: decorate it"),
        ("import crossfoot\n@crossfoot.check()\ndef duplicate(subject): ...", "two checks are named duplicate"),
    ],
)
def test_a_broken_package_is_refused_at_the_start(tmp_path, source, complaint):
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info" / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info" / "entry_points.txt").write_text("[crossfoot.checks]\nmine = mine:duplicate\n")
    result = crossfoot("verify", stdin=due_on(None), PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stdout) == (1, "")
    assert complaint in result.stderr
