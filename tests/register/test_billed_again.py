"""One thing that is billed under two numbers, bills without a number, and what a tenant's records imply."""

import pytest

import crossfoot
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from, with_setting
from tests.support.bills import bill, failed, later
from tests.support.pipeline import Pipeline

SAME_DAY = {"invoice_date": "2026-02-17"}


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


@pytest.mark.parametrize(
    ("first", "second", "fields", "likeness"),
    [
        ("Copy paper, 20 cases", "Copy paper, 20 cases", {"invoice_number": "58218", **SAME_DAY}, "misread_number"),
        ("Copy paper, 20 cases", "Copy papcr, 2O cases", {"invoice_number": "53213", **SAME_DAY}, "misread_number"),
        ("Cleaning, Denver office", "Cleaning, Boulder depot", {"invoice_number": "58214", **SAME_DAY}, None),
        ("Cleaning, unit 4", "Cleaning, unit 5", {"invoice_number": "58214", **SAME_DAY}, None),
        ("BOL # 48812093", "Shipment of 2 pallets, BOL # 48812093", {}, "same_shipment"),
        ("Lieferschein Nr. 77120", "Lieferschein Nr. 77120", {}, "same_shipment"),
        ("BOL # 48812093", "BOL # 48812094", {}, None),
        ("BOL # 48812093", "BOL # 48812093\nDetention", {"total": "75.00"}, None),
        ("Support for February 2026", "Support for February 2026", {}, "same_period"),
        ("Rent 2026-02-01 to 2026-02-28", "Rent 2026-02-01 to 2026-02-28", {}, "same_period"),
        ("Contract 4471, February 2026", "Contract 4471, March 2026", {}, None),
        ("Rent February 2026, Dock Street", "Rent February 2026, Mill Yard", {}, None),
        ("Lease 2026-01-01 to 2026-12-31", "Lease 2026-01-01 to 2026-12-31", {}, None),
        ("Monthly retainer", "Monthly retainer", {}, None),
    ],
)
def test_bills_are_compared_by_what_they_are_for(pipeline, first, second, fields, likeness):
    assert failed(pipeline.send(bill(more=first))) == []
    assert failed(pipeline.send(later(more=second, **fields))) == ([("duplicate", likeness)] if likeness else [])


def without_a_number(account="7710 442 918", **fields):
    event = bill(more=f"Account number {account}" if account else "", unread=["invoice_number"], **fields)
    return event | {"source_text": event["source_text"].replace("Invoice number: 58213\n", "")}


def test_a_bill_without_a_number_goes_by_its_account_and_date(pipeline):
    assert failed(pipeline.send(without_a_number())) == []
    assert failed(pipeline.send(without_a_number("7710 442 919"))) == []
    assert failed(pipeline.send(without_a_number(invoice_date="2026-03-17"))) == []
    assert failed(pipeline.send(without_a_number(total="691.00"))) == [("duplicate", "same_account")]


def test_a_supplier_that_prints_neither_is_asked_about_once(pipeline):
    first = pipeline.send(without_a_number(None))
    assert failed(first) == [("required_missing", "missing")]
    pipeline.answer(first, "confirm", override="it has none")
    assert failed(pipeline.send(without_a_number(None, invoice_date="2026-03-17"))) == []
    printed = later(2, more="Account number 7710 442 918", unread=["invoice_number"])
    assert failed(pipeline.send(printed)) == [("required_missing", "left_out")]


@pytest.mark.parametrize(("rule", "stops"), [(None, True), ("skip", False)])
def test_an_unknown_order_is_stopped_once_the_tenant_has_sent_any(tmp_path, rule, stops):
    pipeline = Pipeline(tmp_path / "books", {"purchase_orders": {"unknown": rule}})
    assert failed(pipeline.send(bill(purchase_order="PO-9998"))) == []
    pipeline.send({"order_number": "PO-1001", "currency": "EUR", "total": "5000.00"}, "purchase-orders")
    assert (
        failed(pipeline.send(later(purchase_order="PO-9999"))) == [("purchase_order_unknown", "unknown_order")] * stops
    )
    assert failed(pipeline.send(later(2, purchase_order="PO-9999", tenant="another"))) == []


@pytest.mark.parametrize(
    ("tenant", "checks"), [("north", []), ("nort", ["tenant_unknown"]), ("default", ["tenant_unknown"])]
)
def test_a_policy_that_names_tenants_stops_any_other(tenant, checks):
    policy = {"tenants": {"north": {"currency": "EUR"}}}
    assert [each.check for each in crossfoot.verify(bill(tenant=tenant), policy).findings] == checks
    assert crossfoot.verify(bill(tenant=tenant), policy | {"checks": {"tenant_unknown": "off"}}).status == "accept"


def test_a_misspelt_tenant_cannot_be_set():
    policy = policy_from({"tenants": {"northwind": {"currency": "EUR"}}})
    with pytest.raises(CrossfootError, match='did you mean "northwind"'):
        with_setting(policy, "tenants.nortwind.country", "DE")
    assert with_setting(policy, "tenants.acme.country", "DE").tenants.keys() == {"northwind", "acme"}


def test_a_past_booking_with_only_an_id_and_a_date_guards_its_bill(pipeline):
    pipeline.send({"supplier_id": "V-9", "invoice_date": "2026-02-17", "total": "690.00"}, "past-bookings")
    assert failed(pipeline.send(bill())) == [("duplicate", "no_number")]
    assert failed(pipeline.send(later())) == []
