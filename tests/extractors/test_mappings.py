from pathlib import Path

import pytest

import crossfoot
from tests.extractors.responses import PAGE

POLICY = crossfoot.load_policy(Path(__file__).parents[2] / "examples/extractors.toml")
PREDICTION = {
    "supplier_name": {"value": "Tern Freight Inc", "polygon": []},
    "invoice_number": {"value": "TF-8812"},
    "date": {"value": "2026-03-04"},
    "locale": {"currency": "USD"},
    "supplier_payment_details": [],
    "total_amount": {"value": 600.0},
    "line_items": [{"description": "Haulage", "quantity": 2, "unit_price": 300, "total_amount": 600, "page_id": 0}],
}
RESPONSES = {
    "mindee": {"api_request": {}, "document": {"inference": {"prediction": PREDICTION}}},
    "veryfi": {
        "vendor": {"name": "Tern Freight", "raw_name": "Tern Freight Inc"},
        "invoice_number": "TF-8812",
        "date": "2026-03-04 00:00:00",
        "currency_code": "USD",
        "total": 600.0,
        "ocr_text": PAGE,
        "line_items": [{"description": "Haulage", "quantity": 2, "price": 300, "total": 600}],
    },
}


def verdict_on(extraction, policy, extractor=None):
    return crossfoot.verify(
        {"event_id": "e", "source_text": PAGE, "extractor": extractor, "extraction": extraction}, policy
    )


@pytest.mark.parametrize("extractor", RESPONSES)
def test_each_extractor_has_its_own_mapping_and_only_what_it_names_is_kept(extractor):
    verdict = verdict_on(RESPONSES[extractor], POLICY, extractor)
    assert (verdict.findings, verdict.payable, verdict.unchecked) == ([], 600, [])
    assert verdict.document["line_items"][0]["unit_price"] == "300"


@pytest.mark.parametrize("sums", [{"sums": [{"gross": "600.00"}]}, {"whole sum": "600.00"}])
def test_the_general_mapping_takes_indexes_and_alternatives(sums):
    fields = {"total": 'sums[0].gross || "whole sum"', "line_items": "all rows", "line_items.amount": "cells[-1]"}
    verdict = verdict_on(sums | {"all rows": [{"cells": [2, "600.00"]}]}, {"fields": fields})
    assert (verdict.document["total"], verdict.document["line_items"][0]["amount"]) == ("600.00", "600.00")


def test_a_path_that_is_none_is_refused_when_the_policy_is_read():
    with pytest.raises(crossfoot.CrossfootError, match=r"extractors\.ours\.total: is not a JMESPath expression"):
        verdict_on({}, {"extractors": {"ours": {"total": "sums[0"}}})
