"""The published figures hold on the corpus of docs/accuracy.md, where a copy of it is at hand."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[2] / "../shared/corpus"
# Each of these is wrong as published; docs/accuracy.md says how.
KNOWN_ALARMS = {"invoices": 4, "no-page": 2, "receipts": 0}


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")
def test_few_false_alarms_and_most_mistakes_caught():
    verify = f"{Path(sys.executable).with_name('crossfoot')} verify --policy {CORPUS / 'policy.toml'} -"
    command = [sys.executable, "-B", CORPUS / "score.py", "--command", verify]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    alarms, caught = (
        {name: (int(count), int(tried)) for name, count, tried in re.findall(r"(\S+) +(\d+) / (\d+)", part)}
        for part in table.split("wrong, and caught")
    )
    for group, known in KNOWN_ALARMS.items():
        count, tried = alarms[group]
        assert count - known <= 0.02 * tried, table
    rates = [count / tried for count, tried in caught.values()]
    assert min(rates) >= 0.9, table
    assert sum(rates) / len(rates) >= 0.97, table
