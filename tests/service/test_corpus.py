from pathlib import Path

import pytest

import crossfoot
from crossfoot.files.messages import read_items

CORPUS = Path(__file__).parents[2] / "../shared/corpus"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")
def test_the_service_gives_each_document_the_status_that_verify_gives_it(gate):
    items = [item for path in sorted(CORPUS.glob("documents/*.jsonl")) for item in read_items(path)][::4]
    items += read_items(CORPUS / "trade/trade.jsonl")
    events = [item.message | {"tenant": f"tenant-{number}"} for number, item in enumerate(items)]
    gate.send(events)
    gate.start(policy=(CORPUS / "policy.toml").read_text())
    policy = crossfoot.load_policy(CORPUS / "policy.toml")
    expected = {event["tenant"]: crossfoot.verify(event, policy) for event in events}
    gate.wait_for_entries(len(events))

    verdicts = gate.verdicts()
    assert len(verdicts) == len(events) > 0
    for verdict in verdicts:
        alone = expected[verdict.tenant]
        assert (verdict.status, verdict.payable, verdict.findings) == (alone.status, alone.payable, alone.findings)
