"""Duplicates, supplier history, purchase orders and the audit sample."""

import pytest

from tests.support.events import invoice

IBAN, OTHER_IBAN = "IE29AIBK93115212345678", "DE89370400440532013000"
TAX_ID, OTHER_TAX_ID = "DE136695976", "IE6388047V"
RECEIPT = {"invoice_number": None, "event": {"document_type": "receipt"}}


def failed(entry):
    return [finding.check for finding in entry.verdict.deciding_findings]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"number": "HC-2041"}, ["duplicate"]),
        ({"number": "hc 2041"}, ["duplicate"]),
        ({"number": "HC/002041"}, ["duplicate"]),
        ({"number": "HC-2041", "supplier_name": "HARBOUR CRANES LIMITED"}, ["duplicate"]),
        ({"number": "HC-2041", "supplier_name": "HC Lifting", "supplier_tax_id": TAX_ID}, ["duplicate"]),
        ({"number": "HC-2041", "total": "240.00"}, ["duplicate"]),
        ({"number": "HC-2041", "invoice_date": "2025-03-17"}, ["duplicate"]),
        (RECEIPT, ["duplicate"]),
        ({"number": "HC-2041", "invoice_date": "2025-03-17", "total": "240.00"}, []),
        ({"number": "HC-2042"}, []),
        ({"number": "HC-2041", "supplier_name": "Quay Ropes Ltd"}, []),
        ({"number": "HC-2041", "event": {"tenant": "other"}}, []),
        ({"number": "HC-2041", "event": {"document_type": "credit_note"}}, []),
        ({"number": "HC-2041", "event": {"document_type": "quote"}}, []),
    ],
)
def test_what_is_a_duplicate(desk, second, expected):
    desk.read(invoice("first", number="HC-2041", supplier_tax_id=TAX_ID))
    entry = desk.read(invoice("second", **second))
    assert failed(entry) == expected
    assert [finding.expected for finding in entry.verdict.findings] == ["first"] * len(expected)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("INV-2026-007", "inv 2026/7", ["duplicate"]),
        ("2026-0042", "20260042", ["duplicate"]),
        ("26-01-15", "26-11-05", []),
    ],
)
def test_leading_zeros_count_for_nothing_in_any_group(desk, first, second, expected):
    desk.read(invoice("a", number=first))
    assert failed(desk.read(invoice("b", number=second))) == expected


def test_an_account_cannot_be_brought_in_under_a_new_name(desk):
    desk.read(invoice("a", iban=IBAN, supplier_tax_id=TAX_ID))
    assert failed(desk.read(invoice("b", iban=OTHER_IBAN, supplier_name="HC Lifting"))) == []
    linked = invoice("c", iban=OTHER_IBAN, supplier_name="HC Lifting", supplier_tax_id=TAX_ID)
    assert failed(desk.read(linked)) == ["iban_changed"]


def test_another_number_on_the_same_day_for_the_same_amount_is_suspect_only_by_policy(desk_with):
    desk = desk_with({"duplicates": {"same_date_and_amount": True}})
    desk.read(invoice("a"))
    assert failed(desk.read(invoice("b"))) == ["duplicate"]


@pytest.mark.parametrize(
    ("second", "expected"),
    [({}, ["duplicate"]), ({"total": "24.00"}, []), ({"invoice_date": "2026-03-18"}, []), ({"currency": "GBP"}, [])],
)
def test_receipts_without_numbers_are_matched_on_what_they_have(desk, second, expected):
    desk.read(invoice("a", **RECEIPT))
    assert failed(desk.read(invoice("b", **RECEIPT, **second))) == expected


def test_of_twins_in_review_a_person_books_one_and_needs_an_override_for_the_other(desk):
    first = desk.read(invoice("a", event={"source_text": None}))
    second = desk.read(invoice("b", number="HC-A"))
    assert "in review" in second.verdict.findings[0].message
    assert desk.answer(second, "confirm").verdict.action == "book"
    assert desk.answer(first, "confirm").refusal == "override_needed"
    assert desk.answer(first, "confirm", override="two deliveries").verdict.action == "book"


def test_the_first_twin_keeps_its_turn_when_it_is_read_again(desk):
    desk.read(invoice("a", event={"source_text": None}))
    desk.read(invoice("b", number="HC-A"))
    assert desk.read(invoice("a")).verdict.action == "book"


def test_a_correction_into_a_booked_number_is_a_duplicate(desk):
    desk.read(invoice("a"))
    misread = desk.read(invoice("b", event={"source_text": None}))
    assert [each.check for each in desk.answer(misread, "correct", {"invoice_number": "HC-A"}).findings] == [
        "duplicate",
        "source_missing",
    ]


def test_a_renumbered_document_is_no_twin_of_its_old_number(desk):
    booked = desk.read(invoice("b", number="HC-A"))
    assert failed(booked) == []
    desk.insist(booked, "correct", {"invoice_number": "HC-9"}, override="reissued")
    assert failed(desk.read(invoice("c", number="HC-A", total="240.00"))) == []


def test_a_new_iban_is_reviewed_until_a_document_with_it_is_booked(desk):
    assert failed(desk.read(invoice("a", iban=IBAN))) == []
    changed = desk.read(invoice("b", iban=OTHER_IBAN))
    assert [(each.check, each.expected) for each in changed.verdict.findings] == [("iban_changed", IBAN)]
    assert failed(desk.read(invoice("c", iban=OTHER_IBAN))) == ["iban_changed"]
    booked = desk.answer(changed, "confirm")
    assert desk.read(invoice("d", iban="IE29 AIBK 9311 5212 3456 78")).verdict.checks["iban_changed"] == "passed"
    desk.answer(booked, "void")
    assert failed(desk.read(invoice("e", iban=OTHER_IBAN))) == ["account_thrown_out", "iban_changed"]


def test_changing_the_name_or_the_tax_id_does_not_shed_the_account(desk):
    desk.read(invoice("a", iban=IBAN, supplier_tax_id=TAX_ID))
    renamed = invoice("b", iban=OTHER_IBAN, supplier_tax_id=TAX_ID, supplier_name="HC Lifting")
    assert failed(desk.read(renamed)) == ["iban_changed"]
    moved = invoice("c", iban=OTHER_IBAN, supplier_tax_id=OTHER_TAX_ID)
    assert failed(desk.read(moved)) == ["iban_changed", "tax_id_changed"]


def test_a_supplier_is_pinned_by_trouble_and_released_when_it_stops(desk_with):
    desk = desk_with({"supplier_history": {"troubled": 2, "window": 4}})
    desk.answer(desk.read(invoice("a", read_as={"currency": None})), "correct", {"currency": "EUR"})
    desk.answer(desk.read(invoice("b", event={"source_text": None}), disputed=True), "confirm")
    pinned = []
    for name in "cdefg":
        entry = desk.read(invoice(name))
        pinned.append(failed(entry) == ["supplier_unreliable"])
        desk.answer(entry, "confirm")
    assert pinned == [True, True, True, False, False]


def test_discarded_documents_teach_nothing(desk_with):
    desk = desk_with({"supplier_history": {"troubled": 1}})
    desk.answer(desk.read(invoice("a", iban=IBAN, event={"source_text": None}), disputed=True), "discard")
    assert failed(desk.read(invoice("b", iban=OTHER_IBAN))) == []


ORDER = {"order_number": "PO-77", "supplier_name": "Harbour Cranes", "currency": "EUR", "total": "300.00"}


@pytest.mark.parametrize(
    ("order", "patterns"),
    [
        ({}, []),
        ({"supplier_name": "The Harbour Cranes Company"}, []),
        ({"supplier_name": "Quay Ropes"}, ["other_supplier"]),
        ({"supplier_tax_id": OTHER_TAX_ID}, ["other_supplier"]),
        ({"supplier_name": "HC Group", "supplier_tax_id": TAX_ID}, []),
        ({"currency": "GBP"}, ["other_currency"]),
        ({"total": "119.99"}, []),
        ({"total": "119.98"}, ["order_exceeded"]),
        ({"order_date": "2026-03-17"}, []),
        ({"order_date": "2026-03-18"}, ["before_order"]),
        ({"status": "cancelled"}, ["not_open"]),
    ],
)
def test_an_invoice_is_held_against_its_order(desk, order, patterns):
    desk.order(**ORDER | order)
    verdict = desk.read(invoice("a", purchase_order="po 77", supplier_tax_id=TAX_ID)).verdict
    assert [finding.detected_pattern for finding in verdict.findings] == patterns
    assert verdict.checks["purchase_order_mismatch"] == ("failed" if patterns else "passed")


def test_an_order_is_used_up_by_bookings_even_those_before_it_arrived(desk):
    first = desk.read(invoice("a", purchase_order="PO-77"))
    desk.order(**ORDER)
    desk.read(invoice("b", purchase_order="PO-77"))
    assert desk.read(invoice("c", purchase_order="PO-77")).verdict.findings[0].expected == "60.00"
    amended = desk.answer(first, "correct", {"line_items[0].description": "Crane hire, one day"})
    assert amended.verdict.checks["purchase_order_mismatch"] == "passed"
    desk.answer(amended, "void")
    assert failed(desk.read(invoice("d", purchase_order="PO-77"))) == []


def test_the_policy_says_what_an_unknown_order_means(desk_with):
    event = invoice("a", purchase_order="PO-77")
    assert desk_with().read(event).verdict.checks["purchase_order_unknown"] == "skipped"
    assert failed(desk_with({"purchase_orders": {"unknown": "review"}}).read(event)) == ["purchase_order_unknown"]


def test_the_audit_sample_is_stable_and_a_higher_rate_only_adds(desk_with):
    def sampled(rate):
        desk = desk_with({"audit": {"rate": rate}})
        entries = [desk.read(invoice(str(number))) for number in range(200)]
        assert all(entry.verdict.action == "book" for entry in entries)
        return {entry.document_id for entry in entries if entry.audit}

    tenth = sampled(0.1)
    assert 10 <= len(tenth) <= 32
    assert tenth < sampled(0.3)
