import json
import re
from pathlib import Path

import pytest

from tests.support.command import at_a_terminal, crossfoot
from tests.support.events import invoice

EXAMPLE = Path(__file__).parents[2] / "examples" / "labelled.jsonl"
MARKUP = "<script>[bold]\x1b[2J"


@pytest.fixture
def file(tmp_path):
    events = [
        invoice("a", event={"label": {"correct": True}}),
        invoice("b", event={"event_id": MARKUP, "label": {"error_class": MARKUP}}),
        invoice("c", read_as={"total": "abc"}, event={"label": {"correct": False}}),
    ]
    path = tmp_path / "labelled.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def test_a_missed_threshold_fails_with_every_report_still_written(file, tmp_path):
    page = tmp_path / "report.html"
    result = crossfoot("calibrate", file, "--html", page, "--max-false-alarms", "2%", CROSSFOOT_MIN_COVERAGE="0.9")
    assert (result.returncode, result.stderr) == (
        3,
        "threshold missed: coverage is 50.0% (1 of 2); the least allowed is 90%\n",
    )
    assert [threshold["met"] for threshold in json.loads(result.stdout)["thresholds"]] == [True, False]
    html = page.read_text(encoding="utf-8")
    assert "Threshold missed" in html
    assert "&lt;script&gt;" in html
    assert not re.search(r"<script|<link|src=|href=|url\(", html)


def test_a_terminal_gets_tables_in_which_text_stays_text(file):
    shown = at_a_terminal("calibrate", file)
    assert re.search(r"Coverage: wrong, and caught +50.0% +9.5 to 90.5% +1 of 2", shown)
    assert r"<script>[bold]\x1b[2J" in shown


def test_the_example_gives_what_the_manual_says():
    result = crossfoot("calibrate", "-", "--min-coverage", "75%", stdin=EXAMPLE.read_text(encoding="utf-8"))
    report = json.loads(result.stdout)
    assert (result.returncode, report["false_alarms"]["count"], report["uncovered"]["count"]) == (0, 1, 1)


def test_the_page_never_overwrites_the_labels(file):
    before = file.read_bytes()
    result = crossfoot("calibrate", file, "--html", file)
    assert (result.returncode, file.read_bytes()) == (1, before)


def test_an_empty_file_is_no_success():
    result = crossfoot("calibrate", "-")
    assert (result.returncode, result.stderr) == (1, "crossfoot: there are no events to calibrate on\n")
