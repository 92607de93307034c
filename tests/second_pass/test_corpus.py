"""Revision on the corpus of docs/measurements.md, where it is at hand, against a model that aims to please."""

import subprocess
import sys
import tomllib

import pytest

import crossfoot
from crossfoot.files.messages import read_items
from crossfoot.messages.paths import changes_between
from tests.page.published import CORPUS
from tests.second_pass.scripted import Course, echo

ACCEPT = {"revision": {"mode": "accept", "accept_up_to": {"default": 10**12}}}


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")
def test_a_model_that_only_echoes_the_checks_figure_wins_no_wrong_accept(tmp_path):
    sample = tmp_path / "sample"
    sample.mkdir()
    for file in (file for folder in ("documents", "wider") for file in (CORPUS / folder).glob("*.jsonl")):
        with (sample / file.name).open("ab") as copy:
            copy.writelines(line + b"\n" for line in file.read_bytes().splitlines()[::10])
    score = [sys.executable, "-B", CORPUS / "score.py", sample]
    subprocess.run([*score, "--write", tmp_path / "events.jsonl"], check=True)
    events = {item.message["event_id"]: item.message for item in read_items(tmp_path / "events.jsonl")}
    tables = tomllib.loads((CORPUS / "policy.toml").read_text())
    mistakes = [event for name, event in events.items() if "#" in name][::3]
    verdicts = [Course(event, ACCEPT, echo, **tables).verdict for event in mistakes]
    revised = [verdict for verdict in verdicts if verdict.decided_by == "revision" and verdict.status == "accept"]
    for verdict in revised:
        truth = crossfoot.verify(events[verdict.event_id.partition("#")[0]], tables)
        if truth.status != "accept":  # its page contradicts its label
            continue
        # One kind of mistake leaves fields out, which a revision never adds.
        assert [each for each in changes_between(truth.document, verdict.document) if each.new] == [], verdict.event_id
    assert len(revised) > len(mistakes) / 50
