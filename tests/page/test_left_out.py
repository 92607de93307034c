"""Every extracted value is right, and the page says something more that changes what is owed."""

import pytest

from tests.page.reading import NOTHING_REQUIRED, evidence, result_of, verdict_on

HEAD = "Tern Freight Ltd\nInvoice no. TF-8812\nDate: 17 March 2026\nHaulage 500.00\n"
BILL = HEAD + "Subtotal 500.00\nVAT 20% 100.00\nTotal 600.00\n"


@pytest.mark.parametrize(
    ("rows", "field"),
    [
        ("Less deposit received 150.00\nBalance due 450.00", "prepaid"),
        ("Abzüglich Anzahlung 150.00\nZu zahlen 450.00", "prepaid"),
        ("Withholding tax -150.00\nAmount due 450.00", "withheld"),
    ],
)
def test_a_deduction(rows, field):
    assert evidence("amount_left_out", BILL + rows, total="600.00")[:2] == ("deduction_left_out", "150.00")
    assert result_of("amount_left_out", BILL + rows, total="600.00", **{field: "150.00"}) == "passed"
    assert result_of("amount_left_out", BILL + rows, total="600.00", amount_due="450.00") == "passed"


def test_a_credit_that_is_printed_above_the_balances_behind_it():
    rows = "Balance forward   -40.00\nPrevious balance   310.00\nPayment received   -350.00\n"
    page = rows + "Current charges   130.50\nAmount due   90.50"
    assert evidence("amount_left_out", page, total="130.50")[:2] == ("deduction_left_out", "-40.00")


@pytest.mark.parametrize(
    "rows",
    [
        "Thank you for your check.\nRemaining: 0.00",
        "Remaining to be paid   450.00",
        "\nOutstanding invoices\nInvoice    Date          Balance due\nTF-8812    2026-03-17    450.00",
    ],
)
def test_a_lower_balance_of_this_bill_is_not_passed_over(rows):
    assert verdict_on(BILL + rows, policy=NOTHING_REQUIRED, total="600.00").status == "review"


def test_a_discount_for_paying_early_is_no_deduction():
    page = BILL + "2% discount if paid within 10 days: 12.00"
    assert result_of("amount_left_out", page, total="600.00") == "passed"


def test_arrears_in_the_total():
    page = BILL + "Previous balance 230.00\nTotal amount due 830.00"
    assert evidence("amount_left_out", page, total="830.00") == ("arrears_in_total", "600.00", "230.00")
    assert result_of("amount_left_out", page, total="600.00") == "passed"


def test_a_second_tax():
    page = HEAD + "Subtotal 500.00\nGST 5% 25.00\nPST 7% 35.00\nTotal 560.00"
    assert evidence("amount_left_out", page, total="560.00", tax="25.00")[::2] == ("tax_left_out", "35.00")
    assert result_of("amount_left_out", page, total="560.00", tax="60.00") == "passed"


def test_a_second_invoice_in_the_same_text():
    other = BILL.replace("8812", "8813").replace("600.00", "720.00")
    fields = {"total": "600.00", "invoice_number": "TF-8812"}
    assert result_of("second_document", BILL + "\f" + other, **fields) == "failed"
    assert result_of("second_document", BILL + "\f" + BILL, **fields) != "failed"
    assert result_of("second_document", BILL + "Replaces invoice no. TF-8790", **fields) != "failed"


@pytest.mark.parametrize(
    "mark",
    ["PAYMENT REMINDER", "*** DRAFT ***", "C A N C E L L E D", "Do not pay", "2. Mahnung", "ANNULÉE", "BORRADOR"],
)
@pytest.mark.parametrize("place", ["{mark}\n{bill}", "{bill}\n{mark}"])
def test_a_title_or_stamp(mark, place):
    checks = verdict_on(place.format(mark=mark, bill=BILL), total="600.00").checks
    assert "failed" in (checks["marked_not_payable"], checks["document_type_mismatch"])


@pytest.mark.parametrize(
    "line", ["Orders that are cancelled within 48 hours are charged in full.", "Draft beer, keg   1   0.00"]
)
def test_the_same_words_in_small_print_or_an_item(line):
    assert result_of("marked_not_payable", BILL + line, total="600.00") == "passed"
