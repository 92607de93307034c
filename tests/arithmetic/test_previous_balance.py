"""A balance brought forward is part of what the page asks for, and only a credit is part of what the ledger pays."""

from decimal import Decimal

import pytest

from crossfoot.kafka.codec import Codec
from crossfoot.messages.header import header_of
from crossfoot.messages.verdict import Verdict
from tests.support.sums import arithmetic, document, failed


@pytest.mark.parametrize(
    ("balance", "prepaid", "due", "to_pay"),
    [
        ("12.00", None, "72.00", 60),
        ("0.40", None, "60.40", 60),
        ("50.00", "50.00", "60.00", 60),
        ("60.00", "60.00", "60.00", 60),
        ("50.00", "30.00", "80.00", 60),
        ("50.00", "55.00", "55.00", 55),
        ("12.00", "72.00", "0.00", 0),
        ("0", "20.00", "40.00", 40),
        ("-12.00", None, "48.00", 48),
        ("-12.00", "20.00", "28.00", 28),
        ("-100.00", None, "-40.00", 0),
    ],
)
@pytest.mark.parametrize("is_stated", [True, False])
def test_the_ledger_pays_this_bill_alone(balance, prepaid, due, to_pay, is_stated):
    fields = {"previous_balance": balance, "prepaid": prepaid, "amount_due": due if is_stated else None}
    verdict = arithmetic(document(total="60.00", **fields))
    assert (verdict.status, verdict.payable, verdict.amount_due) == ("accept", 60, to_pay)


@pytest.mark.parametrize(
    ("total", "balance", "due"), [("72.00", "12.00", "72.00"), ("60.00", "12.00", "48.00"), ("60.00", "2.00", "72.00")]
)
def test_a_balance_in_the_total_or_misread_is_stopped(total, balance, due):
    page = "Previous balance 12.00\nTotal 60.00\nAmount due 72.00"
    event = document(page, total=total, previous_balance=balance, amount_due=due)
    assert failed(arithmetic(event)) == {"amount_due_mismatch"}


def test_a_credit_note_keeps_its_own_sum():
    verdict = arithmetic(document(None, "credit_note", total="-40.00", previous_balance="50.00", amount_due="10.00"))
    assert verdict.amount_due == -40


@pytest.mark.parametrize(("balance", "due"), [(None, "60"), ("0", "60"), ("20", "80")])
def test_an_approved_payment_that_the_amount_due_does_not_deduct_was_of_an_old_bill(balance, due):
    header = header_of("invoice", {"previous_balance": balance, "prepaid": "30", "amount_due": due})
    assert header.left_to_pay(Decimal(60)) == 60


@pytest.mark.parametrize("stored", ["none", "NaN", "1e999999", True, 12, ["12"], {"amount": "12"}, None])
def test_what_an_earlier_version_stored_under_that_name_still_opens(stored):
    verdict = arithmetic(document(total="60.00"))
    verdict = verdict.model_copy(update={"document": verdict.document | {"previous_balance": stored}})
    assert verdict.header.left_to_pay(Decimal(60)) == 60
    assert Codec().read_published(Verdict, Codec().encode("topic", verdict)).document == verdict.document
