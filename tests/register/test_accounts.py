"""Every account that a page asks to be paid into is held against those that are known."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban

from crossfoot.page import Page
from crossfoot.page.payees import accounts_on
from tests.support.bills import IBAN, OTHER_IBAN, bill, book, failed, later
from tests.support.pipeline import Pipeline

NEW = [("iban_changed", "new_account")]
UK = "Sort code: 60-16-13\nAccount no: 31926819"


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"iban": IBAN}, {"iban": OTHER_IBAN, "unread": ["iban"]}, NEW),
        ({"iban": IBAN, "unread": ["iban"]}, {"iban": OTHER_IBAN}, NEW),
        ({"iban": IBAN}, {"iban": IBAN, "more": f"Please pay to {iban.format(OTHER_IBAN)}"}, NEW),
        ({"iban": IBAN}, {"iban": OTHER_IBAN, "supplier_name": "Marlin Castings Group Ltd"}, NEW),
        ({"iban": IBAN}, {"more": f"We no longer take direct debit. Transfer to {OTHER_IBAN}"}, NEW),
        ({"iban": IBAN}, {"more": UK}, NEW),
        ({}, {"iban": IBAN}, NEW),
        ({}, {"iban": IBAN, "kind": "credit_note"}, NEW),
        *(
            ({"iban": IBAN}, {"more": more}, NEW)
            for more in (
                f"Payment methods: card, direct debit or bank\nIBAN: {OTHER_IBAN}",
                f"Die Lastschrift wurde zurückgegeben. Bitte zahlen Sie auf IBAN {OTHER_IBAN}",
                "Sort code 04-00-04, A/C 77120934",
                "Sort code: 04-00-04\nAccount No.77120934",
                "Our new details: Monzo 04-00-04 / 77120934",
                "Bank: Yes Bank\nA/c No.: 009863700001122",
                "Reg.nr. 1551 Kontonr. 3456789012",
                "开户行: 中国银行 账号: 6217001234567890123",
                "Plusgiro 4711-0",
            )
        ),
        ({"more": UK}, {"more": "Your customer account no: 30091822\n" + UK}, []),
        ({"more": UK}, {"more": UK.replace("60-16", "20-45")}, NEW),
        ({"more": UK}, {"more": UK.replace("6819", "6891")}, NEW),
        ({"more": "Bankgiro 5050-1055"}, {"more": "Bankgiro 5402-9681"}, NEW),
        ({"more": "Routing 021000021 Account 480213377"}, {"more": "Routing 021000021 Account 915500284"}, NEW),
        ({"iban": "GB29NWBK60161331926819"}, {"more": UK}, []),
        ({"iban": IBAN, "more": OTHER_IBAN}, {"iban": OTHER_IBAN}, []),
        ({"iban": IBAN}, {"iban": IBAN, "more": f"This will be collected by direct debit from {OTHER_IBAN}"}, []),
        ({"iban": IBAN}, {"iban": IBAN, "more": f"Wir buchen den Betrag von Ihrem Konto\n{OTHER_IBAN} ab."}, []),
        ({"more": "Account no: 10044718"}, {"more": "Account no: 10044952"}, []),
    ],
)
def test_another_account(pipeline, first, second, expected):
    book(pipeline, bill(**first))
    assert failed(pipeline.send(later(**second))) == expected


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**18 - 1), st.sampled_from(["", " ", "-", "\n"]), st.sampled_from(["", "IBAN", "IBAN: "]))
def test_an_iban_is_found_in_any_grouping(number, between, label):
    account = f"DE{iban.calc_check_digits(f'DE00{number:018}')}{number:018}"
    page = Page(f"Total 60.00\n{label}{iban.format(account, between)} BIC COBADEFF")
    assert accounts_on(page) == [account]


def test_an_account_that_was_thrown_out_is_suspect_under_any_name(pipeline):
    book(pipeline, bill(iban=IBAN))
    pipeline.answer(pipeline.send(later(iban=OTHER_IBAN)), "discard")
    entry = pipeline.send(later(2, supplier_name="Kiln Foods", more=OTHER_IBAN))
    assert failed(entry) == [("account_thrown_out", "suspect_account")]


def test_correcting_a_forged_account_does_not_teach_it(pipeline):
    book(pipeline, bill(iban=IBAN))
    mended = pipeline.insist(pipeline.send(later(iban=OTHER_IBAN)), "correct", {"iban": IBAN}, override="forged")
    pipeline.insist(mended, "correct", {"total": "600.00"}, override="agreed")
    assert failed(pipeline.send(later(2, iban=OTHER_IBAN))) == NEW


def test_the_account_of_a_discarded_amendment_is_suspect(pipeline):
    booked = book(pipeline, bill(iban=IBAN))
    pipeline.answer(pipeline.send(bill(iban=OTHER_IBAN) | {"document_id": booked.document_id}), "discard")
    entry = pipeline.send(later(supplier_name="Kiln Foods", iban=OTHER_IBAN))
    assert failed(entry) == [("account_thrown_out", "suspect_account")]


def test_discarding_a_duplicate_casts_no_doubt_on_the_account(pipeline):
    book(pipeline, bill(iban=IBAN))
    pipeline.answer(pipeline.send(bill(iban=IBAN)), "discard")
    assert failed(pipeline.send(later(iban=IBAN))) == []
