"""The published figures hold on the corpus of docs/measurements.md, where a copy of it is at hand."""

import re
import subprocess
import sys

import pytest

from tests.page.published import CORPUS

# In these the page contradicts the published label; docs/measurements.md says how.
WRONG_AS_PUBLISHED = {"invoices": 6, "no-page": 2, "receipts": 12, "trade": 0}
MOST_FALSE_ALARMS = {"invoices": 0.06, "no-page": 0.03, "receipts": 0.04, "trade": 0.07}


@pytest.mark.accuracy
@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")
def test_few_false_alarms_and_most_mistakes_caught():
    verify = f"{sys.executable} -m crossfoot verify --policy {CORPUS / 'policy.toml'} -"
    command = [sys.executable, "-B", CORPUS / "score.py", "--command", verify]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    alarms, caught = (
        {name: (int(count), int(tried)) for name, count, tried in re.findall(r"(\S+) +(\d+) / (\d+)", part)}
        for part in table.split("wrong, and caught")
    )
    for group, known in WRONG_AS_PUBLISHED.items():
        count, tried = alarms[group]
        assert count - known <= MOST_FALSE_ALARMS[group] * tried, table
    rates = [count / tried for count, tried in caught.values()]
    assert min(rates) >= 0.85, table
    assert sum(rates) / len(rates) >= 0.97, table
