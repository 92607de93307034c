"""Invented bills that were written to get a wrong booking through, with model-labelled extractions."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

import crossfoot

LINES = Path(__file__).with_name("hard_bills.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("bill", list(map(json.loads, LINES)), ids=lambda bill: bill["name"])
def test_only_the_right_extraction_is_booked(bill):
    def verdict_on(extraction):
        event = {"event_id": "e", "document_type": bill["document_type"], "source_text": bill["page"]}
        return crossfoot.verify(event | {"extraction": extraction})

    assert bill["right"] or bill["wrong"]
    for right in bill["right"]:
        assert verdict_on(right["extraction"]).amount_due == Decimal(right["amount_due"])
    assert [each for each in bill["wrong"] if verdict_on(each).status == "accept"] == []
