import json

from crossfoot import verify
from crossfoot.files.messages import item_of
from crossfoot.policy import Policy
from crossfoot.reports.calibration.labels import read_labelled
from tests.synthetic import MISTAKES, generate, labelled_events
from tests.synthetic.rendering import RENDERINGS


def test_a_seed_names_one_document():
    assert generate(7) == generate(7)
    assert generate(7).event["source_text"] != generate(8).event["source_text"]


def test_right_extractions_add_up_and_have_valid_identifiers():
    events = [generate(seed).event for seed in range(150)]
    assert {event["metadata"]["rendering"] for event in events} == RENDERINGS.keys()
    for event in events:
        verdict = verify(event | {"source_text": None, "words": None}, {"checks": {"source_missing": "off"}})
        assert verdict.status == "accept", (event["event_id"], verdict.findings)


def test_calibrate_reads_every_kind_of_mistake():
    items = [item_of(event["event_id"], json.dumps(event).encode()) for event in labelled_events(range(25))]
    kinds = {example.error_class for example in read_labelled(items, Policy())}
    assert kinds == {None} | {mistake.__name__ for mistake in MISTAKES}
