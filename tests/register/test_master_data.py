"""The ERP's list of suppliers, its paid invoices, and who the buyer is."""

import pytest

import crossfoot
from tests.support.bills import IBAN, OTHER_IBAN, bill, book, failed, later
from tests.support.pipeline import Pipeline, rows_of

MARLIN = {"supplier_id": "V-17", "name": "Marlin Castings", "other_names": "Deepcast", "iban": IBAN}
PAID = {"invoice_number": "58213", "invoice_date": "2026-02-17", "currency": "EUR", "total": "690.00"}


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


@pytest.mark.parametrize(
    ("fields", "supplier_id", "checks"),
    [
        ({"iban": IBAN}, "V-17", []),
        ({"supplier_name": "DEEPCAST Ltd"}, "V-17", []),
        ({"supplier_name": "Marlin", "iban": IBAN}, "V-17", []),
        ({"supplier_name": "Foundry Two", "supplier_tax_id": "136695976"}, "V-17", []),
        ({"more": OTHER_IBAN}, "V-17", ["account_not_listed"]),
        ({"supplier_name": "Marlin"}, None, ["supplier_not_listed"]),
        ({"supplier_tax_id": "DE811569869"}, None, ["supplier_not_listed"]),
        ({"supplier_name": "Kiln Foods", "supplier_tax_id": "DE136695976"}, None, ["supplier_not_listed"]),
        ({"supplier_name": "Tern Freight"}, None, ["supplier_not_listed"]),
        ({"supplier_name": "Kiln Foods"}, "V-18", ["supplier_blocked"]),
    ],
)
def test_a_bill_is_held_against_the_list_each_time(pipeline, fields, supplier_id, checks):
    pipeline.send(MARLIN | {"tax_id": "DE136695976"}, "suppliers")
    pipeline.send({"supplier_id": "V-18", "name": "Kiln Foods", "status": "Blocked"}, "suppliers")
    assert book(pipeline, bill(**fields)).verdict.supplier_id == supplier_id
    assert [check for check, _ in failed(pipeline.send(later(**fields)))] == checks


def test_the_list_outweighs_an_account_that_came_first_and_can_be_changed(pipeline):
    book(pipeline, bill(iban=OTHER_IBAN))
    pipeline.send(MARLIN, "suppliers")
    assert failed(pipeline.send(later(1, iban=IBAN))) == []
    assert failed(pipeline.send(later(2, iban=OTHER_IBAN))) == [("account_not_listed", "unlisted_account")]
    pipeline.send(MARLIN | {"other_names": None}, "suppliers")
    assert failed(pipeline.send(later(3, supplier_name="Deepcast"))) == [("supplier_not_listed", "unknown_supplier")]
    assert failed(pipeline.send(later(4, supplier_name="Tern Freight", tenant="other"))) == []


@pytest.mark.parametrize("who", [{"supplier_id": "V-17"}, {"supplier_name": "Marlin Castings"}])
@pytest.mark.parametrize("step", [1, -1])
def test_a_paid_invoice_is_not_paid_again(pipeline, tmp_path, who, step):
    for message, topic in [(MARLIN, "suppliers"), (PAID | who, "past-bookings")][::step]:
        assert pipeline.send(message, topic).result == "applied"
    assert pipeline.send(PAID | who, "past-bookings").result == "repeated"
    assert pipeline.topics["accept"] == []
    entry = pipeline.send(bill(supplier_name="Deepcast", invoice_number="INV-58213"))
    assert failed(entry) == [("duplicate", "similar_number")]
    assert pipeline.answer(entry, "confirm").refusal == "override_needed"
    assert failed(pipeline.send(later())) == []
    assert rows_of(pipeline.rebuilt(tmp_path / "again")) == rows_of(pipeline.store)


def test_paid_invoices_teach_the_account_and_the_range(pipeline):
    for number in range(5):
        paid = {"supplier_name": "Marlin Castings", "iban": IBAN, "invoice_number": f"10{number}"}
        pipeline.send(PAID | paid, "past-bookings")
    assert failed(pipeline.send(later(1, iban=OTHER_IBAN))) == [("iban_changed", "new_account")]
    assert failed(pipeline.send(later(2, total="6900.00"))) == [("amount_unusual", "far_above_usual")]
    assert failed(pipeline.send(later(3, total="2500.00"))) == []


@pytest.mark.parametrize(
    "fields", [{"purchase_order": "77"}, {"purchase_order": "PO-77", "unread": ["purchase_order"]}]
)
def test_an_order_counts_however_it_is_given(pipeline, fields):
    pipeline.send({"order_number": "PO-77", "total": "1000.00"}, "purchase-orders")
    assert failed(pipeline.send(bill(**fields))) == []
    assert failed(pipeline.send(later(**fields))) == [("purchase_order_mismatch", "order_exceeded")]


@pytest.mark.parametrize(
    ("fields", "result"),
    [
        ({"customer_name": "NORTHGATE ENG. LIMITED"}, "passed"),
        ({"customer_name": "Ada Okafor", "more": "Northgate Engineering Ltd"}, "passed"),
        ({"customer_name": "Works Two", "customer_tax_id": "136695976"}, "passed"),
        ({"customer_name": "Southgate Foods Ltd"}, "failed"),
        ({"customer_name": "Southgate Foods Ltd", "unread": ["customer_name"]}, "failed"),
        ({"customer_name": "Northgate Engineering GmbH"}, "failed"),
        ({"customer_name": "Northgate Engineering Ltd", "customer_tax_id": "DE811569869"}, "failed"),
        ({}, "skipped"),
    ],
)
def test_the_buyer(fields, result):
    policy = {"tenants": {"default": {"names": ["Northgate Engineering Ltd"], "tax_ids": ["DE136695976"]}}}
    assert crossfoot.verify(bill(**fields), policy).checks["buyer_mismatch"] == result


def test_a_tenant_in_another_spelling_or_field(pipeline):
    book(pipeline, bill(tenant="North Gate"))
    assert failed(pipeline.send(bill(tenant="northgate"))) == [("tenant_lookalike", "tenant_respelt")]
    assert failed(pipeline.send(bill(tenant=None) | {"tenant_id": "North Gate"})) == [("tenant_unclear", "tenant_id")]
    assert crossfoot.verify(bill(tenant="SOUTH"), {"tenants": {"south": {}}}).checks["tenant_unclear"] == "failed"


def test_a_tenant_has_tables_of_its_own(tmp_path):
    north = {"review": {"above": {"EUR": "100"}}, "audit": {"rate": 1}, "checks": {"supplier_pinned": "enforce"}}
    general = {"review": {"suppliers": ["Kiln Foods"]}, "checks": {"supplier_pinned": "off"}}
    pipeline = Pipeline(tmp_path / "books", general | {"tenants": {"north": north, "south": {}}})
    events = bill(), later(supplier_name="Kiln Foods", total="5.00"), later(2, total="5.00")
    usual, own = ([pipeline.send(each | {"tenant": tenant}) for each in events] for tenant in ("south", "north"))
    assert [(each.verdict.status, each.audit) for each in usual] == [("accept", False)] * 3
    assert [(each.verdict.status, each.audit) for each in own] == [("review", False)] * 2 + [("accept", True)]
    assert {each.verdict.policy for each in usual + own} == {pipeline.policy.digest}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"tolerence": {}}, 'did you mean "tolerance"'),
        ({"audit": {"rate": 5}}, "tenants.north.audit.rate"),
        ({"checks": {"duplicate": "off"}}, "always enforced"),
        ({"second_pass": {"daily_tokens": 5}}, "holds for the whole service"),
        ({"country": "England"}, "ISO 3166"),
    ],
)
def test_a_tenants_table_that_is_not_valid_is_refused(tables, message):
    with pytest.raises(crossfoot.CrossfootError, match=message):
        crossfoot.verify(bill(), {"tenants": {"north": tables}})


@pytest.mark.parametrize(
    ("kind", "fields", "due"),
    [
        ("invoice", {}, "690.00"),
        ("invoice", {"prepaid": "200.00", "more": "Deposit 200.00"}, "490.00"),
        ("invoice", {"withheld": "90.00", "amount_due": "600.00", "more": "Withheld 90.00\nDue 600.00"}, "600.00"),
        ("credit_note", {}, "-690.00"),
    ],
)
def test_what_is_left_to_pay(kind, fields, due):
    assert str(crossfoot.verify(bill(kind=kind, **fields)).amount_due) == due


def test_a_past_booking_whose_supplier_is_on_no_list_still_counts(pipeline):
    pipeline.send(PAID | {"supplier_id": "0000017"}, "past-bookings")
    assert failed(pipeline.send(bill())) == [("duplicate", "same_number")]
