from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.review.deciding import Question, TypedValues
from tests.support.events import invoice

GERMAN = "Rechnung\nDatum 17.03.2026\nNetto 1.036,97\nGesamt 1.234,00 EUR"
GERMAN_IN_WORDS = GERMAN.replace("17.03.2026", "4. März 2026")
ENGLISH = "Invoice\nDate 03/17/2026\nNet 1,036.97\nTotal 1,234.00 USD"


@pytest.mark.parametrize(
    ("page", "currency", "path", "text", "meaning"),
    [
        (GERMAN, "EUR", "total", "1.234", "1234"),
        (GERMAN, "EUR", "total", "1.234,50 €", "1234.50"),
        (GERMAN, "EUR", "total", "1234.50", "1234.50"),
        (GERMAN, "EUR", "total", "1,234", ["1234", "1.234", "1.23"]),
        (GERMAN, "EUR", "line_items[0].quantity", "1,234", "1.234"),
        (ENGLISH, "USD", "total", "1,234", "1234"),
        (ENGLISH, "USD", "total", "1.234", ["1234", "1.234", "1.23"]),
        (ENGLISH, "EUR", "total", "5.000", ["5000", "5.00"]),
        (ENGLISH, "KWD", "total", "1.234", "1.234"),
        (ENGLISH, "JPY", "tax", "12.50", ["12.50", "13"]),
        ("", "EUR", "total", "1.234", ["1234", "1.234"]),
        ("1,50 and 2.50", "EUR", "total", "1.200", ["1200", "1.200"]),
        (GERMAN, "EUR", "due_date", "04.05.26", "2026-05-04"),
        (ENGLISH, "USD", "due_date", "04/05/2026", "2026-04-05"),
        ("", "EUR", "due_date", "04/05/2026", ["2026-05-04", "2026-04-05"]),
        (GERMAN_IN_WORDS, "EUR", "due_date", "03.04.2026", "2026-04-03"),
        (GERMAN_IN_WORDS, "USD", "due_date", "03/04/2026", ["2026-04-03", "2026-03-04"]),
        (GERMAN + "\nSoftware 12.31.2025", "EUR", "due_date", "03.04.2026", ["2026-04-03", "2026-03-04"]),
        (ENGLISH, "USD", "due_date", "03.04.2026", ["2026-04-03", "2026-03-04"]),
        ("Invoice of March 4, 2026\nTotal 9.00 USD", "USD", "due_date", "03/04/2026", ["2026-04-03", "2026-03-04"]),
        (GERMAN, "EUR", "total", "lots", "lots"),
        (GERMAN, "EUR", "invoice_number", "1.234", "1.234"),
    ],
)
def test_a_value_is_read_in_the_pages_notation_or_asked_about(page, currency, path, text, meaning):
    read = TypedValues(page, currency).read(path, text)
    assert (read.options if isinstance(read, Question) else read) == meaning


@given(st.decimals(0, 10**9, places=2), st.booleans())
def test_an_amount_typed_as_the_page_writes_it_means_itself(amount, is_german):
    text = f"{amount:,f}".removesuffix(".00")
    text = text.translate(str.maketrans(",.", ".,")) if is_german else text
    assert Decimal(TypedValues(GERMAN if is_german else ENGLISH, "EUR").read("total", text)) == amount


def test_an_edit_of_a_value_in_the_forms_own_notation_is_asked_about():
    assert TypedValues(GERMAN, "EUR").read("line_items[0].unit_price", "1.235", was="1.234").options == [
        "1235",
        "1.235",
    ]


def test_nothing_is_sent_until_the_question_is_answered_and_the_answer_outlasts_a_refusal(office):
    office.read(invoice("a", read_as={"conflict_detected": True}))
    asked = office.press(office.open("a"), typed={"total": "1.234", "note": "phoned"})
    assert (asked.status, office.last.kind, asked.form["total"], asked.form["note"]) == (
        422,
        "reading",
        "1.234",
        "phoned",
    )
    refused = office.press(asked, typed={"meant.total": "1.234"})
    assert office.last.refusal == "override_needed"
    office.press(refused, "override", {"override": "it is so"})
    assert office.last.verdict.payable == Decimal("1.234")


def test_an_extracted_total_with_too_many_decimals_is_asked_about_too(office):
    office.read(invoice("a", read_as={"total": "120.004"}))
    asked = office.press(office.open("a"))
    assert (asked.status, "more decimals than the 2 of EUR" in asked.text) == (422, True)
    office.press(asked, typed={"meant.total": "120.00"})
    assert office.last.verdict.payable == Decimal("120.00")
