"""The tolerance change that docs/tuning.md walks through, with the files and figures that it prints."""

import json
import re

from crossfoot.local.demo import sample_events
from tests.support.archive import archive, crossfoot
from tests.support.desk import Desk
from tests.support.gate import ROOT

PAGE = (ROOT / "docs/tuning.md").read_text(encoding="utf-8")


def test_the_sweep_and_the_dry_run_print_what_the_page_shows(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite")
    for event in sample_events():
        desk.read(event)
    decisions = re.findall(r'^\{"decision_id".*', PAGE, re.MULTILINE)
    assert [desk.decide(json.loads(line)).result for line in decisions] == ["applied", "applied"]
    archive(desk, gate)

    sweep = crossfoot("replay", *gate.options, "--sweep", "tolerance.EUR=0.01,0.02,0.05,0.10", terminal=True).words
    dry_run = crossfoot("replay", *gate.options, "--set", "tolerance.EUR=0.05", terminal=True).words
    shown_sweep, shown_dry_run = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)[:2]
    for shown, printed in ((shown_sweep, sweep), (shown_dry_run, dry_run)):
        for paragraph in shown.split("\n\n"):
            assert " ".join(paragraph.split()) in printed
