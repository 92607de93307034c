"""Each branch: a correct document that needs it, and a real error that looks the same and is not excused."""

import re
from decimal import Decimal
from pathlib import Path

import pytest

from crossfoot.checks.arithmetic import (
    amount_due_mismatch,
    line_product_mismatch,
    line_sum_mismatch,
    tax_lines,
    tax_mismatch,
    total_mismatch,
)
from tests.support.sums import amounts, arithmetic, branches_taken, document, failed, line, tax_line

BRANCHES = {
    branch.__name__
    for branches in (
        line_product_mismatch.BRANCHES,
        line_sum_mismatch.BRANCHES,
        tax_lines.BRANCHES,
        tax_lines.SUM_BRANCHES,
        tax_mismatch.BRANCHES,
        total_mismatch.BRANCHES,
        amount_due_mismatch.BRANCHES,
    )
    for branch in branches
}


def one_line(page, *figures, currency="EUR", document_type="invoice", **more):
    """A document whose total is its only line."""
    return document(page, document_type, currency, line_items=[line(*figures, **more)], total=figures[2])


def taxed(net, tax, gross, page=None, **more):
    return document(page, subtotal=net, tax=tax, total=gross, **more)


THIRDS = [line("1", "0.333", "0.33")] * 9
SMALL_TAXES = [line("1", "0.13", "0.13", tax_rate="20")] * 10
NET_AND_GROSS = "Trolley 2 50.00 20% 120.00\nNet 100.00\nVAT 20.00\nTotal 120.00"
REDUCED_BASE = {"line_items": [{"amount": "500", "tax_rate": "21"}], "tax_lines": [tax_line("21", "490", "102.90")]}
TWO_RATES = [tax_line("7", None, "0.16"), tax_line("19", None, "1.28")]
COUPONS = "Tea 10.00\nCoupon -1.00\nCoupon -2.00\nSubtotal 7.00\nDiscount 3.00\nTotal 7.00"

# The branch, a correct document, and its lookalike with an error.
LINE_CASES = [
    (
        "percentage_in_row",
        one_line("Pallets 5 25.00 20% 100.00", "5", "25.00", "100.00"),
        one_line("Pallets 4 25.00 20% 100.00\nRoom 5", "5", "25.00", "100.00"),
    ),
    (
        "percentage_in_row",
        one_line("Qty Price Disc.% Amount\n5 25.00 12.5 109.38", "5", "25.00", "109.38"),
        one_line("Pallets 5 25.00 109.38\n\n\nInterest 12.5%", "5", "25.00", "109.38"),
    ),
    (
        "percentage_in_row",
        one_line("Pipe 10 20.00 30% 5% 133.00", "10", "20.00", "133.00"),
        one_line("Pipe 10 20.00 30% 133.00", "10", "20.00", "133.00"),
    ),
    (
        "percentage_in_row",
        one_line("Pipe 10 20.00 15% 170.00", "10", "20.00", "170.00", discount="15"),
        one_line("Pipe 10 20.00 15% 170.00", "10", "20.00", "170.00", discount="16"),
    ),
    (
        "percentage_in_row",
        one_line("Pipe\n10\n20.00\n15%\n170.00\n", "10", "20.00", "170.00"),
        one_line(None, "10", "20.00", "170.00"),
    ),
    (
        "price_base_in_row",
        one_line("Labels 500 20.00 per 100 100.00", "500", "20.00", "100.00"),
        one_line("Labels 500 0.20 100.00\nPostage 20.00", "500", "20.00", "100.00"),
    ),
    (
        "period_in_row",
        one_line("Licence 5 users 12 months 10.00 600.00", "5", "10.00", "600.00"),
        one_line("1 Licence 12 10.00 120.00", "1", "10.00", "120.00"),
    ),
    (
        "rounded_factors",
        one_line("Nasi 4 x 22,727 90,910", "4", "22727", "90910", currency="IDR"),
        one_line("Tiles 4 x 22,727 90,910", "4", "22727", "90910", currency="USD"),
    ),
    (
        "rounded_factors",
        one_line("Staples 10000 0.0123 123.45", "10000", "0.0123", "123.45"),
        one_line("Staples 10000 0.0123 123.00", "10030", "0.0123", "123.00"),
    ),
    (
        "rounded_factors",
        one_line(None, "12", "8.40", "100.84"),
        one_line(None, "4005", "2.60", "10400.00"),
    ),
    (
        "rounded_factors",
        one_line("Advice 0.33 h 90.00 30.00", "0.33", "90.00", "30.00"),
        one_line("Advice 0.32 h 90.00 30.00", "0.32", "90.00", "30.00"),
    ),
    (
        "coarse_rounding",
        one_line(None, "3", "41.16", "123", currency="SEK"),
        one_line(None, "3", "41.16", "123", currency="EUR"),
    ),
    (
        "discount_per_unit",
        one_line("Caps 4 10.00 1.50 34.00", "4", "10.00", "34.00", discount="1.50"),
        one_line("Caps 4 10.00 6.00 34.00", "4", "10.00", "34.00", discount="1.50"),
    ),
    (
        "adjustment_in_row",
        one_line("Caps 4 10.00 -6.50 33.50", "4", "10.00", "33.50"),
        one_line("3 Caps 2 5.00 10.00", "3", "5.00", "10.00"),
    ),
    (
        "deduction_by_size",
        one_line("Caps 4 10.00 -6.50 33.50", "4", "10.00", "33.50", discount="-6.50"),
        one_line("Caps 4 10.00 6.50 33.50", "4", "10.00", "33.50", discount="-6.50"),
    ),
    (
        "sign_on_result_only",
        one_line(None, "3", "11.11", "-33.33", document_type="credit_note"),
        one_line("Cartons 3 11.11 33.33", "3", "11.11", "-33.33"),
    ),
    (
        "amount_includes_tax",
        taxed("100.00", "20.00", "120.00", NET_AND_GROSS, line_items=[line("2", "50.00", "120.00")]),
        taxed(
            "120.00",
            "24.00",
            "144.00",
            "Trolley 6 20.00 120.00\nNet 120.00\nVAT 20% 24.00\nTotal 144.00",
            line_items=[line("5", "20.00", "120.00", tax_rate="20")],
        ),
    ),
    (
        "price_includes_tax",
        one_line("Tea 2 6.00 10.00", "2", "6.00", "10.00", tax_rate="20"),
        one_line("Tea 5 2.00 10.00", "6", "2.00", "10.00", tax_rate="20"),
    ),
    (
        "discount_taken_later",
        document(line_items=[line("2", "5.00", "10.00", discount="1.00")], discount="1.00", total="9.00"),
        document(line_items=[line("2", "5.00", "10.00", discount="1.00")], total="10.00"),
    ),
]
SUM_CASES = [
    (
        "lines_before_discount",
        document(line_items=[line("2", "5.00", "10.00", discount="1.00")], subtotal="9.00", total="9.00"),
        document(line_items=[line("2", "5.00", "9.00", discount="1.00")], subtotal="8.00", total="8.00"),
    ),
    (
        "summed_before_rounding",
        document(line_items=THIRDS, subtotal="3.00", total="3.00"),
        document(line_items=[line("1", "0.33", "0.33")] * 9, subtotal="3.00", total="3.00"),
    ),
    (
        "rounding_shared_out",
        taxed("831.20", "207.80", "1039.00", "Netto 831,20", currency="SEK", line_items=amounts("831.50")),
        taxed("831.20", "207.80", "1039.00", "Netto 831,20", currency="SEK", line_items=amounts("831.80")),
    ),
    (
        "whole_units",
        document(currency="IDR", line_items=amounts("7727", "33636"), subtotal="41364", total="41364"),
        document(currency="JPY", line_items=amounts("7727", "33636"), subtotal="41364", total="41364"),
    ),
    (
        "whole_units",
        taxed("41364", "4135", "45500", currency=None),
        taxed("41000", "4100", "45101", currency=None),
    ),
    (
        "subtotal_after_discount",
        document("Subtotal 90.00", line_items=amounts("100.00"), discount="10.00", subtotal="90.00", total="90.00"),
        document("Subtotal 90.00", line_items=amounts("100.00"), discount="10.00", subtotal="90.00", total="80.00"),
    ),
    (
        "subtotal_after_charges",
        document("Subtotal 105.00", line_items=amounts("100.00"), charges="5.00", subtotal="105.00", total="105.00"),
        document(
            "Subtotal 100.00\nShipping 5.00\nTotal 105.00",
            line_items=amounts("100.00"),
            charges="5.00",
            subtotal="105.00",
            total="105.00",
        ),
    ),
    (
        "lines_include_tax",
        taxed("100.00", "20.00", "120.00", line_items=amounts("70.00", "50.00")),
        taxed("100.00", "20.00", "120.00", line_items=amounts("100.00", "20.00")),
    ),
    (
        "lines_include_tax",
        taxed("100.00", "20.00", "120.00", NET_AND_GROSS, line_items=amounts("120.00")),
        taxed("100.00", "20.00", "120.00", "Hire 100.00\nVAT 20.00\nTotal 120.00", line_items=amounts("120.00")),
    ),
    (
        "lines_include_tax",
        taxed("100.00", "20.00", "120.00", "Hire 120.00\nNet 100.00\nVAT 20.00", line_items=amounts("120.00")),
        taxed("100.00", "25.00", "100.00", "Hire 125.00\nNet 100.00\nVAT 25.00", line_items=amounts("125.00")),
    ),
    (
        "subtotal_includes_tax",
        taxed("110.00", "10.00", "110.00", "Tea 100.00\nVAT 10.00\nSubtotal 110.00", line_items=amounts("100.00")),
        taxed("110.00", "10.00", "110.00", "Tea 100.00\nVAT 10.00\nTotal 110.00", line_items=amounts("100.00")),
    ),
]
TAX_CASES = [
    (
        "reverse_charge",
        taxed("100.00", "0", "100.00", "Total 100.00", tax_lines=[tax_line("20", "100.00", "0")]),
        taxed("100.00", "0", "100.00", "VAT 20.00\nTotal 120.00", tax_lines=[tax_line("20", "100.00", "0")]),
    ),
    (
        "reverse_charge",
        taxed("100.00", "0", "100.00", "Total 100.00", line_items=[line("1", "100", "100", tax_rate="20")]),
        taxed("100.00", "0", "100.00", "Total 120.00", line_items=[line("1", "100", "100", tax_rate="20")]),
    ),
    (
        "base_includes_tax",
        document(tax="19.00", total="119.00", tax_lines=[tax_line("19", "119.00", "19.00")]),
        document(tax="19.00", total="138.00", tax_lines=[tax_line("19", "119.00", "19.00")]),
    ),
    (
        "tax_rounded_per_line",
        taxed("1.30", "0.30", "1.60", line_items=SMALL_TAXES, tax_lines=[tax_line("20", "1.30", "0.30")]),
        taxed("1.30", "0.28", "1.58", line_items=SMALL_TAXES, tax_lines=[tax_line("20", "1.30", "0.28")]),
    ),
    (
        "coarse_rounding",
        taxed("100.20", "8.10", "108.30", currency="CHF", tax_lines=[tax_line("8.1", "100.20", "8.10")]),
        taxed("100.20", "8.20", "108.40", currency="CHF", tax_lines=[tax_line("8.1", "100.20", "8.20")]),
    ),
    (
        "withholding_among_tax_lines",
        document(tax="21", withheld="15", total="121", tax_lines=[{"amount": "21"}, {"amount": "-15"}]),
        document(tax="21", total="121", tax_lines=[{"amount": "21"}, {"amount": "-15"}]),
    ),
    (
        "taxes_summed_before_rounding",
        document(tax="0.52", total="9.00", tax_lines=[tax_line("10", "1.04", "0.10")] * 5),
        document(tax="0.52", total="9.00", tax_lines=[tax_line("10", "1.00", "0.10")] * 5),
    ),
    (
        "further_taxes",
        taxed(
            "200",
            "32",
            "232",
            line_items=[{"amount": "200", "tax_rate": "6"}],
            tax_lines=[tax_line("6", "200", "12"), tax_line("10", "200", "20")],
        ),
        taxed(
            "200",
            "12",
            "212",
            line_items=[{"amount": "200", "tax_rate": "0"}],
            tax_lines=[tax_line("6", "200", "12")],
        ),
    ),
    (
        "unrated_parts",
        taxed("100", "22", "132", charges="10", line_items=[{"amount": "100", "tax_rate": "20"}]),
        taxed("100", "23", "133", charges="10", line_items=[{"amount": "100", "tax_rate": "20"}]),
    ),
    (
        "base_partly_untaxed",
        taxed(
            "500",
            "102.90",
            "602.90",
            line_items=[{"amount": "500", "tax_rate": "21"}],
            tax_lines=[tax_line("21", "490", "102.90"), tax_line("0", "10", "0")],
        ),
        taxed(
            "500",
            "102.90",
            "602.90",
            line_items=[{"amount": "490", "tax_rate": "21"}, {"amount": "10", "tax_rate": "21"}],
            tax_lines=[tax_line("21", "490", "102.90"), tax_line("0", "10", "0")],
        ),
    ),
    (
        "base_after_prompt_payment_discount",
        taxed("500", "102.90", "602.90", "2% off within 8 days", **REDUCED_BASE),
        taxed("500", "102.90", "602.90", "Payable within 8 days", **REDUCED_BASE),
    ),
]
TOTAL_CASES = [
    (
        "tax_included",
        taxed("120.00", "20.00", "120.00"),
        taxed("100.00", "20.00", "100.00"),
    ),
    (
        "tax_included",
        taxed("100.00", "20.00", "100.00", tax_lines=[tax_line("25", "80.00", "20.00")]),
        taxed("100.00", "20.00", "100.00", tax_lines=[tax_line("20", "100.00", "20.00")]),
    ),
    (
        "tax_included",
        taxed("53.17", "1.02", "53.17", "Subtotal 53.17\nTotal 53.17\nVAT 1.02"),
        taxed("53.17", "1.02", "53.17", "Subtotal 53.17\nVAT 1.02\nTotal 54.19"),
    ),
    (
        "tax_included",
        document("Summe 10,48", line_items=amounts("2.49", "7.99"), tax_lines=TWO_RATES, total="10.48"),
        document("Summe 11,92\nNetto 10,48", line_items=amounts("2.49", "7.99"), tax_lines=TWO_RATES, total="10.48"),
    ),
    (
        "tax_from_line_rates",
        document("Total 120.00", line_items=[{"amount": "100.00", "tax_rate": "20"}], total="120.00"),
        document("VAT 20.00\nTotal 120.00", line_items=[{"amount": "100.00", "tax_rate": "20"}], total="120.00"),
    ),
    (
        "discount_repeats_lines",
        document(line_items=[line("2", "5.00", "9.00", discount="1.00")], discount="1.00", total="9.00"),
        document(line_items=[line("2", "5.00", "9.00", discount="1.00")], discount="2.00", total="9.00"),
    ),
    (
        "discount_repeats_lines",
        document(COUPONS, line_items=amounts("10", "-1", "-2"), subtotal="7", discount="3", total="7"),
        document(COUPONS, line_items=amounts("10", "-1", "-2"), subtotal="7", discount="2", total="7"),
    ),
    (
        "deduction_by_size",
        document("Discount -10.00", subtotal="100.00", discount="-10.00", total="90.00"),
        document("Rounding -0.04", subtotal="100.04", discount="-0.04", total="100.00"),
    ),
    (
        "credit_signs",
        taxed("100.00", "20.00", "-120.00", document_type="credit_note"),
        taxed("100.00", "20.00", "-120.00", "Total 120.00"),
    ),
    (
        "rounding_after_total",
        taxed("463.00", "115.75", "578.75", rounding="0.25", amount_due="579.00"),
        taxed("463.00", "115.75", "578.75", rounding="0.25", amount_due="578.75"),
    ),
    (
        "rounding_after_total",
        document(total="578.75", rounding="0.25", amount_due="579.00"),
        taxed("463.00", "115.75", "579.00", rounding="0.25", amount_due="579.25"),
    ),
    (
        "cash_rounding",
        taxed("9.40", "0.58", "10.00", "Subtotal 9.40\nTax 0.58\nRounding 0.02\nTotal 10.00"),
        taxed("9.40", "0.58", "10.00", "Subtotal 9.40\nTax 0.58\nTotal 10.00"),
    ),
    (
        "cash_rounding",
        taxed("463.00", "115.75", "579.00", "Att betala 579,00", currency="SEK"),
        taxed("463.00", "115.75", "578.00", "Att betala 578,00", currency="SEK"),
    ),
    (
        "total_after_withholding",
        taxed("100", "21", "106", "Total 106,00", withheld="15", amount_due="106"),
        taxed("100", "21", "106", "Total 121,00\nA pagar 106,00", withheld="15", amount_due="106"),
    ),
    (
        "total_after_prepayment",
        taxed("100", "20", "70", "Deposit 50.00\nTotal 70.00", prepaid="50"),
        taxed("100", "20", "70", "Total 120.00\nDeposit 50.00\nBalance due 70.00", prepaid="50"),
    ),
    (
        "due_before_payment",
        document("Amount due 60.00\nPaid 60.00", total="60.00", prepaid="60.00", amount_due="60.00"),
        document("Amount due 60.00\nPaid 20.00", total="60.00", prepaid="20.00", amount_due="60.00"),
    ),
    (
        "balance_brought_forward",
        document("Last bill 12.00\nTotal 60.00\nAmount due 72.00", total="60.00", amount_due="72.00"),
        document("Total 60.00\nVAT 12.00\nAmount due 72.00", total="60.00", amount_due="72.00"),
    ),
    (
        "paid_in_full",
        document("Total 60.00\nAmount due 0.00", total="60.00", amount_due="0.00"),
        document("Total 60.00\nAmount due 60.00", total="60.00", amount_due="0.00"),
    ),
]


def by_rate(rate, net, tax, page=None, *, base=True, **more):
    """A document whose sums tie, with one tax line."""
    rows = [tax_line(rate, net if base else None, tax)]
    return taxed(net, tax, str(Decimal(net) + Decimal(tax)), page, tax_lines=rows, **more)


def by_line(rate, net, tax, quantity="1"):
    """A document whose sums tie, with one line that has a rate."""
    lines = [{"quantity": quantity, "amount": net, "tax_rate": rate}]
    return taxed(net, tax, str(Decimal(net) + Decimal(tax)), line_items=lines)


def in_kronor(amount):
    return taxed("289", "61", "350", currency="CZK", line_items=[{"amount": amount, "tax_rate": "21"}])


SMALL_FOOT = "Net 1.30\nVAT 20% 0.30\nTotal 1.60"
SMALL_ROWS = "Screw 0.13\n" * 10 + SMALL_FOOT
OLD_BILL = "Previous balance 45.00\n{}Total 60.00\nAmount due 60.00"
REPEATED = {"total": "60.00", "prepaid": "60.00", "amount_due": "60.00"}
PRECISION_CASES = [
    ("rate_rounded", by_rate("8.88", "4000.00", "355.00"), by_rate("8.88", "4000.00", "355.10")),
    ("rate_rounded", by_rate("9.97", "4000.00", "399.00"), by_rate("9.96", "4000.00", "399.00")),
    ("rate_rounded", by_rate("7.31", "4000.00", "292.50"), by_rate("7.3", "4000.00", "292.50")),
    ("rate_rounded", by_line("14.98", "4000.00", "599.00"), by_line("15", "4000.00", "599.00")),
    ("tax_from_gross", by_rate("21", "8264.00", "1736.00"), by_rate("21", "8264.00", "1735.70")),
    ("tax_from_gross", by_line("15", "8696.00", "1304.00"), by_line("15", "8696.00", "1304.20")),
    ("net_from_gross", in_kronor("289.26"), in_kronor("289.62")),
    ("tax_rounded_per_line", by_line("20", "13.00", "3.00", "100"), by_line("20", "13.00", "2.90", "100")),
    ("tax_rounded_per_line", by_rate("20", "1.30", "0.30", SMALL_ROWS), by_rate("20", "1.30", "0.30", SMALL_FOOT)),
    ("tax_rounded_per_line", by_rate("20", "1.30", "0.30", SMALL_ROWS), by_rate("20", "1.30", "0.29", SMALL_ROWS)),
    (
        "tariff_in_parts",
        one_line("Energy 73 kWh @ 11.263c 8.24", "73", "0.11263", "8.24"),
        one_line("Energy 73 kWh @ 11.283c 8.24", "73", "0.11263", "8.24"),
    ),
    (
        "rounded_factors",
        one_line("Gas 90000 kWh @ 4.127c 3714.61", "90000", "0.04127", "3714.61"),
        one_line("Gas 90000 kWh @ 4.127c 3714.61", "90000", "0.04127", "3741.61"),
    ),
    (
        "balance_settled",
        document(OLD_BILL.format("Payment -45.00\n"), total="60.00", previous_balance="45.00", amount_due="60.00"),
        document(OLD_BILL.format(""), total="60.00", previous_balance="45.00", amount_due="60.00"),
    ),
    (
        "due_before_payment",
        document("Amount due 60.00\nPaid 60.00", **REPEATED),
        document("Previous balance 60.00\nPaid 60.00\nNew charges 60.00\nAmount due 60.00", **REPEATED),
    ),
]
CASES = LINE_CASES + SUM_CASES + TAX_CASES + TOTAL_CASES + PRECISION_CASES
each_case = pytest.mark.parametrize(("branch", "correct", "wrong"), CASES, ids=[case[0] for case in CASES])


@each_case
def test_a_correct_document_ties_by_its_branch(branch, correct, wrong):
    assert arithmetic(correct).findings == []
    assert branch in branches_taken(correct)


@each_case
def test_the_branch_does_not_excuse_an_error(branch, correct, wrong):
    verdict = arithmetic(wrong)
    assert failed(verdict)
    assert "check_crashed" not in {finding.detected_pattern for finding in verdict.findings}


@pytest.mark.parametrize(
    ("rate", "net", "right", "wrong", "page"),
    [
        ("8.87500%", "4000.00", "355.00", "355.20", None),
        ("9.975%", "4000.00", "399.00", "399.20", None),
        ("9.97", "4000.00", "399.00", "398.90", None),
        ("21", "8264.00", "1736.00", "1735.70", None),
        ("20", "1.30", "0.30", "0.29", SMALL_ROWS),
    ],
)
@pytest.mark.parametrize("base", [True, False])
def test_a_fine_rate_ties_with_or_without_its_base(rate, net, right, wrong, page, base):
    assert arithmetic(by_rate(rate, net, right, page, base=base)).findings == []
    assert failed(arithmetic(by_rate(rate, net, wrong, page, base=base))) == {"tax_mismatch"}


def test_every_branch_has_a_case():
    assert {case[0] for case in CASES} == BRANCHES


def test_every_branch_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "reading.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(\w+)`", manual)) >= BRANCHES


def test_branches_combine():
    page = "Credit note\nLamp 2 60.00 120.00\nDiscount -12.00\nTotal -108.00\nIncludes VAT 20% 18.00"
    fields = {"line_items": [line("2", "60.00", "120.00")], "discount": "-12.00", "tax": "18.00", "total": "-108.00"}
    event = document(page, "credit_note", **fields)
    assert arithmetic(event).findings == []
    assert branches_taken(event) >= {"tax_included", "credit_signs"}
