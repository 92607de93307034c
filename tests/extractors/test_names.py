"""An extraction whose schema is the user's own."""

import copy
import json
import random
import re

import pytest

import crossfoot
from tests.support.command import crossfoot as command

PAGE = """Harbor Office Supply LLC
12 Dock Street, Portland, OR 97201
Invoice No: HO-20418
Invoice Date: 2026-12-03
Due Date: 2027-01-02
Bill To: Northwind Traders Inc
Description  Qty  Unit Price  Amount
Copy paper  10  30.00  300.00
Subtotal 300.00
Sales Tax 8% 24.00
Total USD 324.00
"""
VENDOR, NUMBER, DAY = "Harbor Office Supply LLC", "HO-20418", "2026-12-03"
HEAD = {"supplier_name": VENDOR, "invoice_number": NUMBER, "invoice_date": DAY, "currency": "USD"}
FLAT = {"vendor": VENDOR, "invoice_no": NUMBER, "date": DAY, "currency": "USD", "tax_amount": 24, "total_amount": 324}
SCHEMAS = [
    FLAT,
    {"Rechnung": FLAT, "confidence": 1},
    {"invoices": [FLAT]},
    {"result": FLAT, "finish_reason": "stop"},
    FLAT | {"vendor": None, "parties": {"vendor": {"name": VENDOR}}, "paid": False},
    {"extracted_data": {name: {"value": each, "confidence": 1} for name, each in FLAT.items()}},
    FLAT | {"document_metadata": {"pages": 1}, "type": "invoice", "error": "none"},
    {
        "Invoice #": NUMBER,
        "INV_DT": DAY,
        "VENDOR NAME": VENDOR,
        "Currency": "$",
        "Sales Tax": 24,
        "Total Due": "$324.00",
    },
    {
        "header": {"invoiceId": NUMBER, "issuedOn": DAY},
        "seller_info": {"company_name": VENDOR, "vat": None},
        "items": [{"name": "Copy paper", "qty": 10, "price": 30, "lineTotal": 300}],
        "tax": {"rate": 8, "amount": 24},
        "total": {"amount": 324, "currency": "USD"},
    },
    {"invoice": {"id": NUMBER, "date": DAY, "from": {"name": VENDOR}, "currency": "USD", "totals": {"gross": 324}}}
    | {"net": 300, "tax": None, "cgst": 12, "sgst": 12},
]


def verdict_on(extraction, policy=None, page=PAGE):
    return crossfoot.verify({"event_id": "e", "source_text": page, "extraction": extraction}, policy)


@pytest.mark.parametrize("extraction", SCHEMAS)
def test_names_as_people_write_them_need_no_mapping(extraction):
    untouched, verdict = copy.deepcopy(extraction), verdict_on(extraction)
    assert (verdict.findings, extraction) == ([], untouched)
    assert {name: verdict.document[name] for name in HEAD} == HEAD
    assert (verdict.payable, verdict.document["tax"]) == (324, "24")


@pytest.mark.parametrize(
    "other",
    [
        {"shipping": "FedEx Ground"},
        {"vat": "8%"},
        {"vat": 8},
        {"due": "on receipt"},
        {"customer": "C-1002"},
        {"account_number": "88231904"},
        {"ship_to": {"name": "Dock 4"}},
        {"payment": {"due": "2027-01-02"}},
        {"grand_total": 300},
    ],
)
def test_a_value_that_may_be_something_else_is_left_unchecked(other):
    verdict = verdict_on(HEAD | {"total": 324} | other)
    assert (verdict.payable, verdict.unchecked) == (324, list(other))


def test_two_names_for_the_total_ask_for_a_mapping():
    extraction = HEAD | {"total_amount": 300, "grand_total": 324}
    (finding,) = verdict_on(extraction).findings
    assert "total could be total_amount or grand_total" in finding.message
    assert verdict_on(extraction, {"fields": {"total": "grand_total"}}).payable == 324
    assert verdict_on(extraction | {"grand_total": None}, {"fields": {"total": "grand_total"}}).status == "reject"
    assert verdict_on(extraction | {"total_amount": "324.00"}).payable == 324


@pytest.mark.parametrize(
    "rivals", [{"buyer": "Northwind Traders Inc", "client": "Orr"}, {"items": [{"total": 324, "line_total": 300}]}]
)
def test_two_names_for_another_field_go_to_review(rivals):
    verdict = verdict_on(FLAT | rivals)
    assert (verdict.status, [each.detected_pattern for each in verdict.findings]) == ("review", ["two_names"])


@pytest.mark.parametrize(
    "guess",
    [
        {"total_amount": 300, "tax_amount": None},
        {"total_amount": None, "total_due": 324},
        {"date": "2027-01-02"},
        {"vendor": "Northwind Traders Inc"},
        {"tax_amount": None, "vat": 8, "subtotal": 300},
        {"balance_due": 300},
        {"paid": 324, "balance": 0},
    ],
)
def test_a_name_that_misleads_is_not_accepted(guess):
    assert verdict_on(FLAT | guess).status != "accept"


@pytest.mark.parametrize(("row", "due"), [("Deposit paid -100.00", "224.00"), ("Previous balance 100.00", "424.00")])
def test_an_amount_due_is_not_booked_as_the_total(row, due):
    assert verdict_on(HEAD | {"total_due": due}, page=f"{PAGE}{row}\nTotal due {due}").status == "review"


def test_a_reject_lists_the_fields_and_the_mapping_that_mends_it():
    extraction = HEAD | {"sums": {"steuer": "24.00", "brutto": "324.00"}, "zip": 97201}
    message = verdict_on(extraction).findings[0].message
    assert "supplier_name, invoice_number, invoice_date, currency, sums, zip" in message
    assert verdict_on(extraction, {"fields": dict(re.findall(r'(\w+) = "(.*)"', message))}).payable == 324


def test_no_mapping_is_offered_that_would_take_one_invoice_of_two():
    assert "[0]" not in verdict_on({"invoices": [FLAT, FLAT]}).findings[0].message


def test_the_summary_names_amounts_that_were_left_unchecked(tmp_path):
    extraction = FLAT | {"eco_fee": 3, "confidence": 0.95, "zip": "97201", "items": [{"levy": "1.50"}]}
    (tmp_path / "events").write_text(json.dumps({"event_id": "e", "source_text": PAGE, "extraction": extraction}))
    assert "left unchecked: eco_fee (1), line_items[].levy (1)." in command("verify", tmp_path / "events").stderr


@pytest.mark.parametrize("seed", range(3))
def test_no_mixture_of_names_and_shapes_crashes(seed):
    def value(depth):
        if depth > 3 or rng.random() < 0.5:
            return rng.choice([None, "", "x", "1,234", "5%", 324, 1e30, True, DAY, [], {}])
        inner = {rng.choice(keys): value(depth + 1) for _ in range(rng.randint(1, 4))}
        return [inner] if rng.random() < 0.2 else inner

    rng = random.Random(seed)
    keys = [*FLAT, "total", "tax", "value", "amount", "invoice", "items", "line_items", "name", "tip", "freight", "gst"]
    for _ in range(300):
        verdict = verdict_on({rng.choice(keys): value(0) for _ in range(5)})
        assert verdict.status != "accept"
        assert "check_crashed" not in [each.detected_pattern for each in verdict.findings]
