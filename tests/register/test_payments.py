"""How a bill is paid, and to whom."""

from decimal import Decimal

import pytest

import crossfoot
from crossfoot.page import Page
from crossfoot.page.payees import payees_on
from tests.support.bills import IBAN, OTHER_IBAN, bill, book, failed, later
from tests.support.pipeline import Pipeline, rows_of

DEBIT = "This amount will be collected by direct debit on 3 March."
ASSIGNED = "NOTICE OF ASSIGNMENT: this invoice must be paid only to Heron Funding LLC."
CHEQUES = "Make checks payable to Marlin Castings, PO Box 4410, Toledo OH"


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


def paid(entry):
    return entry.verdict.payment_method, entry.verdict.amount_due


def listed(pipeline, **fields):
    pipeline.send({"supplier_id": "V-1", "name": "Marlin Castings Ltd"} | fields, "suppliers")


@pytest.mark.parametrize(
    ("words", "method"),
    [
        (DEBIT, "direct_debit"),
        ("AUTO PAY IS SCHEDULED. DO NOT MAIL PAYMENT.", "direct_debit"),
        ("You are enrolled in AutoPay.", "direct_debit"),
        ("BANK DRAFT - DO NOT PAY", "direct_debit"),
        ("The amount due will be withdrawn from\nyour bank account on 03/25/2026", "direct_debit"),
        ("Payment method: Direct debit", "direct_debit"),
        ("Den Betrag buchen wir am 24.03.2026 von Ihrem Konto ab.", "direct_debit"),
        ("Zahlungsart   SEPA-Lastschrift", "direct_debit"),
        ("Cette somme sera prélevée sur votre compte.", "direct_debit"),
        ("Forma de pago: Domiciliación bancaria", "direct_debit"),
        ("Het bedrag wordt automatisch van uw rekening afgeschreven.", "direct_debit"),
        ("L'importo sarà addebitato sul suo conto.", "direct_debit"),
        ("This amount will be charged to your Visa ending in 4242.", "card"),
        ("We will charge the card on file.", "card"),
        ("We'll take this from your bank account on or just after 20 May 26", "direct_debit"),
        ("We will debit your account ending 2210 on the due date.", "direct_debit"),
        ("As you have set up a Direct Debit, we will collect this amount on 4 April.", "direct_debit"),
        ("This invoice will be paid by Direct Debit.", "direct_debit"),
        ("Der Einzug erfolgt per SEPA-Lastschrift am 15.04.2026.", "direct_debit"),
        ("Forma de pago: Domiciliada", "direct_debit"),
        (f"{DEBIT}\nIf your card has expired, update it online.", "direct_debit"),
        ("Dear customers, this amount will be collected by direct debit on 3 March.", "direct_debit"),
        ("Your card with the last 4 digits 4242 will be charged on the due date.", "card"),
        ("You will be charged the amount due through your selected method of payment.", "card"),
        ("We will collect this by Direct Debit on or around 2 April.", "direct_debit"),
        ("Der Betrag wird in den nächsten Tagen abgebucht.", "direct_debit"),
        ("VISA ************4417\nAuth code 08812C\nAPPROVED", "card"),
        ("PAID", "paid"),
        ("This invoice has been paid.", "paid"),
        ("Paid by Visa ending in 4242 EUR 690.00", "paid"),
        ("Der Betrag wurde bereits per PayPal bezahlt.", "paid"),
    ],
)
def test_a_bill_that_collects_itself_is_booked_with_nothing_due(words, method):
    verdict = crossfoot.verify(bill(more=words))
    assert (verdict.status, verdict.payment_method, verdict.payable, verdict.amount_due) == ("accept", method, 690, 0)


@pytest.mark.parametrize(
    "words",
    [
        "Tired of writing checks? Sign up for AutoPay.",
        "We accept Visa, Mastercard and direct debit.",
        "Payment methods\nDirect debit\nBank transfer\nCredit card",
        "Payment method: Direct debit or bank transfer",
        "Payment method: Bank transfer",
        "A late fee will be charged to your account.",
        "Your card was declined, so this amount will not be charged automatically.",
        "Your next invoice will be collected by direct debit.",
        "Your previous invoice was paid by direct debit.",
        "Sie können bequem per Lastschrift zahlen.",
        "Die Lastschrift konnte nicht eingezogen werden. Bitte überweisen Sie den Betrag.",
        "Goods remain ours until this invoice has been paid.",
        "Amount paid ______",
        "Payment terms: To be paid within 30 days",
        "Terms: Net 30, credit card 3% extra",
        "Past due balances will be charged to the card on file.",
        "Enroll in AutoPay today!\nYour bill will be automatically deducted from your checking account.",
        "Imposta di bollo addebitata al cliente",
        "You may pay by Direct Debit.",
        "Payable by Direct Debit or cheque",
        "Payment by Direct Debit is available on request",
        "Nutzen Sie die bequeme Zahlung per Lastschrift.",
        "Sociedad domiciliada en Madrid",
        "Zahlungsart: Lastschrift bzw. Überweisung",
        "This invoice will be automatically submitted to your AP portal.",
    ],
)
def test_an_offer_is_no_statement(words):
    verdict = crossfoot.verify(bill(more=words))
    assert (verdict.status, verdict.amount_due) == ("accept", 690)


@pytest.mark.parametrize(
    "words",
    [
        "Payable by Direct Debit",
        "Scheduled to auto-pay on 04/10/2026",
        "You're set up for AutoPay.",
        "Deze factuur wordt via automatische incasso voldaan.",
    ],
)
def test_a_debit_that_is_named_as_a_fact_in_other_words_is_put_to_a_person(words):
    verdict = crossfoot.verify(bill(more=words))
    assert [(each.check, each.detected_pattern) for each in verdict.findings] == [("payment_unclear", "unclear")]


@pytest.mark.parametrize(
    "words",
    [
        "For customers on Direct Debit, this amount will be collected on 3 March.",
        "Liegt uns ein SEPA-Mandat vor, wird der Betrag abgebucht.",
        "Als u een machtiging heeft afgegeven, wordt het bedrag afgeschreven.",
        "Payment method: Direct debit\nYour last payment was returned by your bank.",
        "Payment method: Direct debit. Mandate cancelled.",
        "Payment method: Credit card. Call 555-0100 to pay.",
        "Your AutoPay date is 03/25/2026.\nIf your card has expired, update it.",
        "Direct Debit customers: payment on 25/03/2026.",
        "Draft date: 2026-02-10",
        "Zahlungsart: Lastschrift\nIhr Mandat ist erloschen.",
    ],
)
def test_a_debit_that_may_not_happen_is_put_to_a_person(words):
    verdict = crossfoot.verify(bill(more=words))
    assert [(each.check, each.detected_pattern) for each in verdict.findings] == [("payment_unclear", "unclear")]


def test_a_receipt_is_not_owed():
    verdict = crossfoot.verify(bill(kind="receipt"))
    assert (verdict.payment_method, verdict.payable, verdict.amount_due) == ("paid", 690, 0)


@pytest.mark.parametrize(("more", "method"), [("", "direct_debit"), ("", "Visa"), (DEBIT, "transfer")])
def test_an_extraction_alone_does_not_settle_who_pays(more, method):
    verdict = crossfoot.verify(bill(more=more, read_as={"payment_method": method}))
    assert [(each.check, each.detected_pattern) for each in verdict.findings] == [("payment_unclear", "not_the_pages")]


@pytest.mark.parametrize(("answer", "expected"), [(None, ("unstated", 690)), ("card", ("card", 0))])
def test_unclear_wording_is_asked_about_once(pipeline, answer, expected):
    words = "If you have a card on file, it will be charged automatically."
    first = pipeline.send(bill(more=words))
    assert failed(first) == [("payment_unclear", "unclear")]
    outcome = ("correct", {"payment_method": answer}) if answer else ("confirm",)
    assert paid(pipeline.answer(first, *outcome)) == expected
    assert paid(pipeline.send(later(more=words))) == expected


def test_a_stamp_on_a_bill_that_asks_for_its_sum_is_asked_about_once(pipeline):
    words = "PAID\nAmount due EUR 690.00"
    first = pipeline.send(bill(more=words))
    assert failed(first) == [("payment_unclear", "unclear")]
    pipeline.answer(first, "correct", {"payment_method": "paid"})
    assert paid(pipeline.send(later(more=words))) == ("paid", 0)
    assert paid(pipeline.send(later(2))) == ("unstated", 690)
    assert failed(pipeline.send(later(3, more=words))) == [("payment_unclear", "unclear")]


def test_the_list_says_how_a_silent_bill_is_paid(pipeline):
    listed(pipeline, payment_method="Direct debit")
    assert paid(pipeline.send(bill())) == ("direct_debit", 0)


def test_a_page_that_disagrees_with_the_list_is_asked_about_once(pipeline):
    listed(pipeline, payment_method="transfer")
    first = pipeline.send(bill(more=DEBIT))
    assert failed(first) == [("payment_method_changed", "not_as_listed")]
    pipeline.answer(first, "confirm")
    assert paid(pipeline.send(later(more=DEBIT))) == ("direct_debit", 0)


def test_a_bill_that_no_longer_collects_itself_is_asked_about_once(pipeline):
    pipeline.send(bill(more=DEBIT))
    second = pipeline.send(later())
    assert failed(second) == [("payment_method_changed", "no_longer_collected")]
    assert paid(pipeline.answer(second, "confirm")) == paid(pipeline.send(later(2))) == ("unstated", 690)


def test_one_correction_is_no_rule_for_bills_that_say_nothing(pipeline):
    booked = pipeline.send(bill())
    assert pipeline.answer(booked, "correct", {"payment_method": "direct-debet"}).refusal == "invalid_correction"
    waiting = pipeline.send(later(read_as={"payment_method": "Visa"}))
    assert paid(pipeline.answer(waiting, "confirm")) == ("card", 0)
    assert failed(pipeline.send(later(2))) == [("payment_method_changed", "no_longer_collected")]


def test_a_failed_debit_outweighs_the_list(pipeline):
    listed(pipeline, payment_method="direct_debit")
    waiting = pipeline.send(bill(more="Your Direct Debit has been cancelled. Please pay by bank transfer."))
    assert paid(pipeline.answer(waiting, "confirm")) == ("transfer", 690)


def test_an_amendment_leaves_the_payment_as_it_was(pipeline):
    booked = pipeline.send(bill(more="Due date: 2026-03-19"))
    listed(pipeline, payment_method="direct_debit")
    assert paid(pipeline.answer(booked, "correct", {"due_date": "2026-03-19"})) == ("unstated", 690)


def test_the_old_account_is_not_given_after_a_notice(pipeline):
    listed(pipeline, iban=IBAN)
    notice = "Our bank has changed. Send this payment to Plain Bank, 101019644 / 218830041127."
    assert book(pipeline, bill(more=notice)).verdict.pay_to is None
    assert pipeline.send(later()).verdict.pay_to is None


def test_an_account_is_given_only_where_someone_vouches_for_it(pipeline, tmp_path):
    first = pipeline.send(bill(iban=IBAN)).verdict
    assert (first.payment_method, first.pay_to) == ("transfer", None)
    assert book(pipeline, later(iban=OTHER_IBAN)).verdict.pay_to == OTHER_IBAN
    assert pipeline.send(later(2, iban=OTHER_IBAN)).verdict.pay_to == OTHER_IBAN
    assert pipeline.send(later(3, iban=IBAN)).verdict.pay_to is None
    assert rows_of(pipeline.rebuilt(tmp_path / "again")) == rows_of(pipeline.store)


def test_the_list_vouches_for_its_account_unless_the_debt_is_anothers(pipeline):
    listed(pipeline, iban=IBAN)
    assert pipeline.send(bill()).verdict.pay_to == IBAN
    assert book(pipeline, later(more=ASSIGNED)).verdict.pay_to is None


@pytest.mark.parametrize(
    ("words", "pattern"),
    [
        ("Make checks payable to Marlin Castings, PO Box 9, Miami FL", "new_address"),
        ("Remit to:\nMarlin Castings\n1880 Collins Ave\nMiami FL", "new_address"),
        ("Make checks payable to Heron Funding, PO Box 4410, Toledo OH", "new_name"),
        ("Make checks payable to Northern Factors Ltd", "new_name"),
        ("Make checks payable to Heron Trade Bank", "new_name"),
        ("Make checks payable to Marlin Castings Funding LLC", "new_name"),
        ("Make checks payable to Marlin Castings c/o Heron Funding, PO Box 4410, Toledo OH", "new_name"),
        ("Remit to:\nMarlin Castings\nc/o Heron Funding\nPO Box 4410, Toledo OH", "new_name"),
        ("Remit to:\nMarlin Castings\n900 Ocean Drive, Miami FL 33139\nor use our drop box here", "new_address"),
        ("Checks should be made out to Heron Holdings", "new_name"),
        ("Remit to:\nMarlin Castings\n4410 Toledo Road\nPO Box 9, Miami FL", "new_address"),
        (f"{CHEQUES}\nThis invoice has been sold to Heron Funding LLC.", "new_assignment"),
        (f"{CHEQUES}\nWir haben unsere Hausbank gewechselt.", "new_notice"),
        (f"{CHEQUES}\nDue to fraud on our account, our bank details have changed.", "new_notice"),
        (f"{CHEQUES}\n{ASSIGNED}", "new_assignment"),
        (f"{CHEQUES}\nDiese Forderung ist an die Reiher Factoring AG abgetreten.", "new_assignment"),
        (f"{CHEQUES}\nPlease note that our bank details have changed.", "new_notice"),
        (f"{CHEQUES}\nSend this payment to Plain Bank, 101019644 / 218830041127.", "new_account"),
    ],
)
def test_another_payee_is_stopped_once(pipeline, words, pattern):
    assert pipeline.send(bill(more=CHEQUES)).verdict.status == "accept"
    second = pipeline.send(later(more=words))
    assert ("payee_changed", pattern) in failed(second)
    pipeline.answer(second, "confirm")
    assert failed(pipeline.send(later(2, more=words))) == []


@pytest.mark.parametrize(
    "words",
    [
        "Protect yourself from fraud: always verify new bank details by phone.",
        "Öl gewechselt, Betrag bitte auf unser Konto.",
        "This vehicle has been sold to the buyer as is.",
        "Partial payment will not discharge the debt.",
        "Remit to:\nMarlin Castings\nc/o Accounts Receivable",
        "Remit to: Marlin Castings Finance Department",
        "Invoice made out to Gull Stores Ltd",
    ],
)
def test_words_that_name_no_other_payee(pipeline, words):
    pipeline.send(bill())
    assert failed(pipeline.send(later(more=words))) == []


def test_a_warning_about_fraud_is_no_notice(pipeline):
    assert failed(pipeline.send(bill(more="We will never write to say that our bank details have changed."))) == []


def test_a_payee_is_forgotten_with_its_booking(pipeline):
    pipeline.send(bill())
    pipeline.answer(book(pipeline, later(more=ASSIGNED)), "void")
    assert ("payee_changed", "new_assignment") in failed(pipeline.send(later(2, more=ASSIGNED)))


def test_a_new_payee_needs_a_second_person_where_a_bank_change_does(tmp_path):
    pipeline = Pipeline(tmp_path / "books", {"approval": {}})
    waiting = pipeline.send(bill(more=ASSIGNED))
    assert pipeline.answer(waiting, "confirm", reviewer="ana").refusal == "approval_needed"
    assert pipeline.answer(waiting, "confirm", reviewer="ben").verdict.amount_due == Decimal(690)


def test_a_new_routing_number_is_named_as_what_changed(pipeline):
    pipeline.send(bill(more="ACH: Routing 121000248 Account 61533799315"))
    (finding,) = pipeline.send(later(more="ACH: Routing 101019644 Account 61533799315")).verdict.findings
    assert (finding.field, finding.found) == ("bank_code", "101019644 61533799315")
    assert finding.message == "the bank's code is 101019644, and was 121000248 for the same account 61533799315"


def test_a_payee_that_ocr_damaged_is_still_the_supplier(pipeline):
    assert pipeline.send(bill(more="Make checks payable to Marlin Cast!ngs")).verdict.status == "accept"


@pytest.mark.parametrize(
    ("printed", "supplier", "kinds"),
    [("Marlin Castings", "Marlin Cast!ngs", []), ("Heron Fund!ng", "Marlin Castings", ["name"])],
)
def test_ocr_debris_excuses_only_a_name_that_is_otherwise_alike(printed, supplier, kinds):
    assert [each.kind for each in payees_on(Page(f"Make checks payable to {printed}"), supplier)] == kinds


@pytest.mark.parametrize("name", ["Marlin Castlngs", "Marlyn Castings", "Merlin Castings!"])
def test_a_clean_payee_one_letter_off_the_supplier_is_another(pipeline, name):
    assert pipeline.send(bill(more=CHEQUES)).verdict.status == "accept"
    assert ("payee_changed", "new_name") in failed(pipeline.send(later(more=f"Make checks payable to {name}")))
