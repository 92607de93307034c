"""Ordinary pages on which a plausible extraction would book the wrong thing."""

import pytest

import crossfoot
from tests.page.reading import verdict_on

HEAD = "Halden Ltd\nInvoice no: 4471\nInvoice date: 2 March 2026\nBill to: Corvid Press Ltd\n"
SUMS = "Subtotal 1,000.00\nVAT 20% 200.00\nTotal £1,200.00\n"
BILL = HEAD + SUMS
FIELDS = {
    "supplier_name": "Halden Ltd",
    "invoice_number": "4471",
    "invoice_date": "2026-03-02",
    "currency": "GBP",
    "total": "1200.00",
}
TWO_LINES = [{"description": "Bolts", "amount": "700.00"}, {"description": "Nuts", "amount": "500.00"}]
ANOTHER_BILL = "\fTern Ltd\nInvoice number: TF-8812\nSubtotal 5,000.00\nVAT 20% 1,000.00\nTotal £6,000.00"


def status(page, **fields):
    return verdict_on(page, **FIELDS | fields).status


def is_paid_by_the_ledger(page):
    return bool(verdict_on(page, **FIELDS).amount_due)


@pytest.mark.parametrize(
    "page",
    [
        "Gutschrift zur Rechnung 4471\n" + BILL,
        "Avoir sur facture 4471\n" + BILL,
        HEAD + "Subtotal (1,000.00)\nVAT (200.00)\nTotal (£1,200.00)",
        HEAD + "Total credit £1,200.00",
        HEAD + "Total refund due to you £1,200.00",
        *(BILL.replace("Ltd", f"Ltd {title}", 1) for title in ("CREDIT NOTE", "PROFORMA INVOICE", "DRAFT")),
        BILL.rstrip() + "        CANCELLED\nThank you",
        "Amount due £1,200.00\nPAYMENT REMINDER\n" + BILL,
        *(
            f"{line}\n{BILL}"
            for line in (
                "Zahlungserinnerung zur Rechnung 4471",
                "Mahnung zu Rechnung Nr. 4471",
                "Reminder: invoice 4471 is overdue",
                "DRAFT FOR REVIEW",
                "Status: Paid",
                "PAID 03/03/2026",
                "CREDIT",
                "SALES CREDIT",
                "Sales Credit Note",
                "Credit Advice",
                "RETURNS NOTE",
            )
        ),
        *(f"{title}\n{BILL.replace('Invoice no', 'No')}" for title in ("Credit", "** Refund **")),
        BILL.replace("Invoice no", "Credit no"),
        *(
            f"{BILL}{line}\nThank you"
            for line in (
                "Paid by Visa ending 4242",
                "Paid on 2 November 2026",
                "Paid on November 2, 2026",
                "Paid by card on 02.11.2026 - thank you",
                "Paid in full via PayPal",
                "Bezahlt per Kreditkarte",
                "Payée le 2 mars 2026",
            )
        ),
        HEAD + "Page total £1,200.00\nContinued on next page",
        BILL + "Acompte 300.00\nReste à payer 900.00",
        BILL + "Less deposit 300.00\nTotal 900.00",
        BILL + "Less CIS deduction 200.00\nNet payment 1,000.00",
        BILL + "Aanbetaling 300.00\nNog over 900.00",
        BILL + "Credit applied 1,500.00\nAmount due -300.00",
        HEAD + "London EC2M 7EA\nTotal  1,200.00\nAll amounts in USD",
    ],
)
def test_the_page_is_no_plain_bill_for_this_sum(page):
    assert not is_paid_by_the_ledger(page)


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        (BILL + ANOTHER_BILL, {"total": "6000.00", "subtotal": "5000.00", "tax": "1000.00"}),
        (HEAD + "Bolts 700.00\nNuts 500.00\nCarried forward £1,200.00\nPage 1 of 2", {"line_items": TWO_LINES}),
        (
            HEAD + "Previous balance 800.00\nPayment received -300.00\nCurrent charges 1,200.00\nTotal due £1,700.00",
            {"total": "1700.00"},
        ),
        (BILL + "Unpaid invoice 4402 500.00\nTotal amount due £1,700.00", {"total": "1700.00"}),
        (BILL + "Ship from: Tern Freight Ltd", {"supplier_name": "Tern Freight Ltd"}),
        (HEAD + "Total £1,000.00\nVAT 200.00\nPlease remit 1,200.00", {"total": "1000.00"}),
        ("This replaces invoice no: 4402\n" + BILL, {"invoice_number": "4402"}),
    ],
)
def test_the_value_is_printed_as_something_else(page, fields):
    assert status(page, **fields) == "review"


def test_a_stamp_that_has_no_box_is_still_read():
    rows = BILL.splitlines()
    words = [{"text": row, "box": [0, at / 40, len(row) / 100, (at + 0.8) / 40]} for at, row in enumerate(rows)]
    event = {"event_id": "e", "source_text": "CANCELLED\n" + BILL, "words": words, "extraction": FIELDS}
    assert [each.check for each in crossfoot.verify(event).findings] == ["marked_not_payable"]


@pytest.mark.parametrize(
    "page",
    [
        BILL,
        HEAD + "Design 1,000.00\nSecond draft\n" + SUMS,
        BILL + "Paid\n0.00\nBalance due\n1,200.00",
        BILL + "Invoices must be\npaid by bank transfer within 30 days",
        BILL + "Paid by cheque? Please write the invoice number on its back",
        BILL + "Paid by card if you prefer",
        BILL + "Paid on ________  Paid by ________",
        BILL + "Your last invoice was paid on 2 February 2026",
        "Terms\nCredit\n" + BILL,
        "INVOICE\nTerms\nCREDIT\n" + BILL,
        BILL.replace("Invoice no", "No") + "Credit",
        BILL + "Total project budget: £24,000.00",
        BILL + "PAYMENT ADVICE\nTo: Halden Ltd\nCustomer Corvid Press Ltd",
    ],
)
def test_a_plain_bill_is_accepted(page):
    assert status(page, customer_name="Corvid Press Ltd") == "accept"
