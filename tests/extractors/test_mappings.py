import json
from pathlib import Path

import pytest

import crossfoot
from tests.extractors.responses import FIELDS, PAGE, chat
from tests.support.pipeline import Pipeline

SAVED = Path(__file__).parents[2] / "../shared/extractors/saved"
POLICY = crossfoot.load_policy(Path(__file__).parents[2] / "examples/extractors.toml")
LINE = {"description": "Haulage", "quantity": 2, "unit_price": 300, "total_price": 600}
HEAD = {"supplier_name": "Tern Freight Inc", "invoice_number": "TF-8812", "date": "2026-03-04", "total_amount": 600.0}


def wrapped(fields):
    return {name: {"value": value, "confidence": None} for name, value in fields.items()}


MINDEE = wrapped(HEAD | {"due_date": None}) | {
    "locale": {"fields": wrapped({"currency": "USD"})},
    "line_items": {"items": [{"fields": wrapped(LINE)}]},
}
RESPONSES = {
    "mindee": {"inference": {"result": {"fields": MINDEE, "raw_text": {"pages": [{"content": PAGE}]}}}},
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
    verdict = crossfoot.verify({"event_id": "e", "extractor": extractor, "extraction": RESPONSES[extractor]}, POLICY)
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


@pytest.mark.parametrize(("shipping", "charges"), [(0, "5.10"), (None, "5.10"), ({"value": "0.20"}, "5.30")])
def test_shipping_and_a_tip_are_added(shipping, charges):
    response = RESPONSES["veryfi"] | {"shipping": shipping, "tip": "5.10"}
    assert verdict_on(response, POLICY, "veryfi").document["charges"] == charges


def test_json_inside_a_string_is_opened():
    policy = {"fields": {"total": "from_json(body).sum"}}
    assert verdict_on({"body": json.dumps({"sum": "600.00"})}, policy).document["total"] == "600.00"


@pytest.mark.parametrize("path", ["sum", "from_json(choices[0].message.content).sum"])
@pytest.mark.parametrize(("ending", "is_doubted"), [("stop", False), ("length", True)])
def test_a_mapping_may_start_from_a_reply_or_from_its_fields(path, ending, is_doubted):
    verdict = verdict_on(chat({"sum": FIELDS["total"]}, ending), {"extractors": {"ours": {"total": path}}}, "ours")
    assert (verdict.document, verdict.checks["response_unclear"] == "failed") == ({"total": "600.00"}, is_doubted)


def test_a_reviewer_and_a_correction_get_the_page_that_a_mapping_names(tmp_path):
    pipeline = Pipeline(tmp_path / "books", POLICY.settings)
    response = RESPONSES["veryfi"] | {"invoice_number": "TF-8813"}
    entry = pipeline.send({"event_id": "e", "extractor": "veryfi", "extraction": response})
    assert pipeline.topics["review"][0].source_text == PAGE
    assert pipeline.answer(entry, "correct", corrections={"invoice_number": "TF-8812"}).verdict.payable == 600


@pytest.mark.skipif(not SAVED.is_dir(), reason="the published responses are not here")
@pytest.mark.parametrize(
    ("name", "status", "fields"),
    [
        ("veryfi-invoice", "accept", {"total": "329.74"}),
        ("veryfi-with-boxes", None, {"total": "34.95"}),
        ("veryfi-tax-doubled", "review", {"tax": "32.56"}),
        ("azure-v3-invoice", "review", {"currency": None}),
        ("azure-contoso", "accept", {"total": "110", "invoice_number": "INV-100"}),
        ("azure-content-understanding", "review", {"amount_due": "610", "subtotal": "100"}),
    ],
)
def test_each_saved_response_is_read(name, status, fields):
    event = {"event_id": "e", "extractor": name.partition("-")[0], "extraction": (SAVED / f"{name}.json").read_text()}
    verdict = crossfoot.verify(event, POLICY)
    assert status in (None, verdict.status)
    assert {name: verdict.document.get(name) for name in fields} == fields
