"""Whole documents in many languages and layouts: the right extraction is accepted, and each wrong one is not."""

import tomllib
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

import crossfoot
from tests.page.reading import NOTHING_REQUIRED

DOCUMENTS = tomllib.loads(Path(__file__).with_name("pages.toml").read_text(encoding="utf-8"))
AWKWARD = tomllib.loads(Path(__file__).with_name("awkward_pages.toml").read_text(encoding="utf-8"))
ORDINARY = tomllib.loads(Path(__file__).with_name("ordinary_pages.toml").read_text(encoding="utf-8"))
DOCUMENTS |= {name: document for name, document in ORDINARY.items() if "false_alarms" not in document}
AWKWARD |= {name: document for name, document in ORDINARY.items() if "false_alarms" in document}
PARTS = ("subtotal", "discount", "tax", "rounding", "prepaid", "withheld", "amount_due")
PAIRS = [
    ("supplier_name", "customer_name"),
    ("invoice_number", "purchase_order"),
    ("invoice_date", "due_date"),
]


def verdict_on(document, extraction, page=None, document_type=None):
    event = {"event_id": "e", "source_text": page or document["page"], "extraction": extraction}
    return crossfoot.verify(
        event | {"document_type": document_type or document.get("type", "invoice")}, NOTHING_REQUIRED
    )


def wrong_values(document):
    right = document["right"]
    yield from ((field, value) for field, values in document.get("decoys", {}).items() for value in values)
    yield from (
        ("total", right[part]) for part in ("subtotal", "tax") if right.get(part, right["total"]) != right["total"]
    )
    yield from (
        (first, right[second])
        for first, second in PAIRS
        if first in right and right.get(second, right[first]) != right[first]
    )
    yield from (("currency", code) for code in ("USD", "EUR", "GBP") if code != right["currency"])
    yield "total", str(Decimal(right["total"]) * 100)
    year, month, day = right["invoice_date"].split("-")
    if day != month and int(day) <= 12:
        yield "invoice_date", f"{year}-{day}-{month}"


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_right_extraction_is_accepted(name, line_end):
    document = DOCUMENTS[name]
    verdict = verdict_on(document, document["right"], document["page"].replace("\n", line_end))
    assert [finding.message for finding in verdict.findings] == []


def missed_by_the_page(document):
    # Without its parts and its counterparts, a value has nothing but the page to contradict it.
    left_out = {*PARTS, "line_items", *(second for _, second in PAIRS)}
    bare = {field: value for field, value in document["right"].items() if field not in left_out}
    return [
        field
        for field, value in wrong_values(document)
        if field not in {finding.field for finding in verdict_on(document, bare | {field: value}).findings}
    ]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_wrong_value_is_caught_by_the_page_alone(name):
    assert Counter(missed_by_the_page(DOCUMENTS[name])) <= Counter(DOCUMENTS[name].get("cannot_see", []))


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_page_draws_no_new_false_alarm(name):
    document = AWKWARD[name]
    findings = verdict_on(document, document["right"]).findings
    assert [finding.check for finding in findings] == document.get("false_alarms", [])


def test_wrong_values_on_awkward_pages_are_mostly_caught():
    documents = [document for document in AWKWARD.values() if "false_alarms" not in document]
    missed = sum(len(missed_by_the_page(document)) for document in documents)
    assert missed < 0.04 * sum(len(list(wrong_values(document))) for document in documents)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_swapped_fields_are_caught(name):
    document, right = DOCUMENTS[name], DOCUMENTS[name]["right"]
    swaps = [{one: right[other], other: right[one]} for one, other in PAIRS if one in right and other in right]
    missed = [swap for swap in swaps if verdict_on(document, right | swap).status == "accept"]
    is_blind = "parties_swapped" in document.get("cannot_see", [])
    assert [swap for swap in missed if not (is_blind and "supplier_name" in swap)] == []


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, each in DOCUMENTS.items()
        if "type" not in each and "\n" in each["page"] and "document_type" not in each.get("cannot_see", [])
    ],
)
def test_an_invoice_is_not_a_credit_note(name):
    verdict = verdict_on(DOCUMENTS[name], DOCUMENTS[name]["right"], document_type="credit_note")
    assert verdict.checks["document_type_mismatch"] == "failed"


@pytest.mark.parametrize("name", [name for name, each in ORDINARY.items() if "supplier_tax_id" in each["decoys"]])
def test_the_buyers_tax_id_is_caught_once_the_customer_is_named(name):
    document = ORDINARY[name]
    (tax_id,) = document["decoys"]["supplier_tax_id"]
    findings = verdict_on(document, document["right"] | {"supplier_tax_id": tax_id}).findings
    assert [finding.detected_pattern for finding in findings] == ["buyer_as_supplier"]
