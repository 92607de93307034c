"""`crossfoot.verify`, as far as reading an event goes. Each check has tests of its own."""

import base64
import copy
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crossfoot
from crossfoot.messages.paths import leaves, with_values
from crossfoot.messages.verdict import Verdict
from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_LINES, MAX_RECORD_BYTES
from tests.support.events import invoice
from tests.support.json_values import json_values

EVENT = invoice("a")


def reading(extraction, policy=None, **envelope):
    return crossfoot.verify({"event_id": "a", "extraction": extraction} | envelope, policy)


def test_a_right_invoice_is_booked():
    verdict = crossfoot.verify(EVENT)
    assert (verdict.status, verdict.action, verdict.revision) == ("accept", "book", 1)
    assert json.loads(verdict.to_json())["payable"] == "120.00"
    assert verdict.document == EVENT["extraction"]


@pytest.mark.parametrize(
    "form",
    [
        json.dumps(EVENT),
        b"\xef\xbb\xbf" + json.dumps(EVENT).encode(),
        crossfoot.Event(**EVENT),
        EVENT | {"extraction": json.dumps(EVENT["extraction"])},
        EVENT | {"extraction": f"```json\n{json.dumps(EVENT['extraction'])}\n```\n"},
        EVENT | {"event_id": "another", "extractor": "v2", "tenant": None, "document_type": "INVOICE"},
        EVENT
        | {"extraction": EVENT["extraction"] | {"invoice_date": date(2026, 3, 17), "currency": "eur", "iban": ""}},
        {"eventId": "a", "sourceText": EVENT["source_text"], "extraction": EVENT["extraction"]},
    ],
    ids=["text", "bom", "model", "extraction as text", "fenced", "envelope", "spellings", "camel case"],
)
def test_the_same_content_in_another_form_gets_the_same_verdict(form):
    verdict = crossfoot.verify(form)
    assert (verdict.status, verdict.verdict_id) == ("accept", crossfoot.verify(EVENT).verdict_id)


@pytest.mark.parametrize(
    "change", [{"tenant": "b"}, {"document_id": "b"}, {"source_text": "b"}, {"extraction": {"total": 1}}], ids=str
)
def test_other_content_gets_another_id(change):
    assert crossfoot.verify(EVENT | change).verdict_id != crossfoot.verify(EVENT).verdict_id


def test_a_json_number_is_exact():
    verdict = crossfoot.verify('{"event_id": "a", "extraction": {"total": 123456789012345.67891, "tax": 0.10}}')
    assert verdict.document == {"total": "123456789012345.67891", "tax": "0.10"}


def test_other_names_are_understood_and_unknown_fields_pass_through():
    extraction = {
        "vendor": {"name": "Acme", "city": "Cork"},
        "issueDate": "17 March 2026",
        "stated_total": "1,234.50",
        "lineItems": [{"unitPrice": 2, "sku": None}],
        "confidence": Decimal("0.90"),
    }
    untouched = copy.deepcopy(extraction)
    verdict = reading(extraction, metadata={"cost": Decimal("0.0010")})
    assert verdict.document == {
        "supplier_name": "Acme",
        "invoice_date": "2026-03-17",
        "total": "1234.50",
        "line_items": [{"unit_price": "2", "sku": None}],
        "vendor": {"city": "Cork"},
        "confidence": Decimal("0.90"),
    }
    assert sorted(verdict.unchecked) == ["confidence", "line_items[0].sku", "vendor"]
    assert b'"metadata":{"cost":0.0010}' in verdict.to_json()
    assert extraction == untouched


def test_a_policy_names_the_extractors_own_fields():
    policy = {"fields": {"total": "amounts.gross", "line_items": "rows", "line_items.quantity": "qty"}}
    verdict = reading({"amounts": {"gross": "9.00"}, "rows": [{"qty": 3}]}, policy)
    assert verdict.document == {"total": "9.00", "line_items": [{"quantity": "3"}]}


def test_a_reject_names_each_broken_field_and_carries_what_was_received():
    extraction = {"total": "abc", "currency": "ZZZ", "invoice_date": "2026-13-45", "line_items": [{}, {"amount": []}]}
    verdict = reading(extraction)
    assert (verdict.status, verdict.document, verdict.payable) == ("reject", extraction, None)
    assert {each.field for each in verdict.findings} == {"total", "currency", "invoice_date", "line_items[1].amount"}
    assert verdict.checks.pop("schema_invalid") == "failed"
    assert set(verdict.checks.values()) == {"skipped"}


@pytest.mark.parametrize(
    ("envelope", "message"),
    [
        ({"extraction": None}, "extraction is missing"),
        ({"extraction": "Sorry, I cannot read this."}, "extraction is not valid JSON"),
        ({"extraction": [1]}, "extraction is not an object"),
        ({"extraction": {}}, "total is missing"),
        ({"extraction": {"total": 1, "line_items": [{}] * (MAX_LINES + 1)}}, "at most 20000"),
        ({"extraction": {"total": 1, "supplier_name": "x" * 10_001}}, "longer than 10,000"),
        ({"event_id": None}, "event_id is missing"),
        ({"event_id": "x" * 513}, "1 to 512 characters"),
        ({"document_type": "menu"}, "document_type"),
        ({"source_text": 7}, "is not text"),
        ({"extracted_at": "yesterday"}, "extracted_at"),
        ({"format_version": 2}, "the only format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_event_is_rejected_under_its_own_document(envelope, message):
    verdict = crossfoot.verify(EVENT | {"tenant": "north", "metadata": [1]} | envelope)
    assert (verdict.status, verdict.tenant, verdict.document_id, verdict.metadata) == ("reject", "north", "a", [1])
    assert message in verdict.findings[0].message


def test_an_oversized_record_is_rejected_with_its_first_bytes():
    record = jsontext.render(EVENT | {"source_text": "x" * MAX_RECORD_BYTES})
    verdict = crossfoot.verify(record)
    assert (verdict.status, verdict.raw.size, verdict.raw.truncated) == ("reject", len(record), True)
    assert record.startswith(base64.b64decode(verdict.raw.base64))


@pytest.mark.parametrize("moment", ["2026-03-17T10:00:00+01:00", "2026-03-17 09:00:00", 1773738000, 1773738000000])
def test_a_time_is_kept_in_utc(moment):
    assert reading({"total": 1}, extracted_at=moment).extracted_at == datetime(2026, 3, 17, 9, tzinfo=UTC)


def test_what_is_not_json_at_all_is_the_callers_error():
    with pytest.raises(crossfoot.CrossfootError, match="cannot be written as JSON"):
        crossfoot.verify({"event_id": object()})


ODD_NUMBERS = st.sampled_from(["0", "-1", "999999999999999.99999999999999999999", "1e-20", "0001-01-01", "9999-12-31"])
PATHS = [path for path, _ in leaves(EVENT)] + ["extraction", "extraction.line_items", "extracted_at", "metadata"]


@settings(max_examples=200)
@given(st.sampled_from(PATHS), ODD_NUMBERS | json_values)
def test_any_value_anywhere_gets_a_verdict_that_can_be_read_back(path, value):
    verdict = crossfoot.verify(with_values(EVENT, {path: value}))
    assert Verdict.from_json(verdict.to_json()) == verdict
    assert verdict.status == "accept" or verdict.findings


@given(st.binary(max_size=40))
def test_any_bytes_get_a_reject_that_keeps_them(record):
    verdict = crossfoot.verify(record)
    assert (verdict.status, base64.b64decode(verdict.raw.base64)) == ("reject", record)
