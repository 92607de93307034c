from datetime import date, timedelta

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.page.reading import evidence, result_of, verdict_on

LOCALES = "en_US en_GB de fr es it nl pt sv da nb fi pl cs hu ro tr id ru uk el vi ja zh ko"


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.dates(date(1995, 1, 1), date(2060, 1, 1)), st.sampled_from(LOCALES.split()), st.sampled_from(["long", "full"])
)
def test_a_worded_date_is_found_in_any_language_and_the_next_day_is_not(day, locale, style):
    page = f"Total 60.00\n{format_date(day, style, locale=locale)}\n"
    assert result_of("date_not_on_page", page, invoice_date=str(day)) == "passed"
    assert result_of("date_not_on_page", page, invoice_date=str(day + timedelta(1))) == "failed"


@pytest.mark.parametrize(
    "printed",
    [
        *[
            "2026-03-17",
            "2026/3/17",
            "2026. 3. 17.",
            "17.03.26",
            "17. 3. 2026",
            "3/17/26",
            "2026-17-03",
            "17 / 03 / 2026",
        ],
        *["17-MAR-26", "17MAR2026", "Mar 17th, 2026", "17 Mar '26", "17th of March, 2026", "March 17,\n2026"],
        *["20260317", "17032026", "令和8年3月17日", "R8.3.17", "115/03/17", "17/03/2569", "2026-03-17T09:30:00Z"],
        *["17/03/202609:30", "01.03.2026-17.03.2026", "Mar17'26", "17/03/26 09:30", "Tue Mar 17 09:30:00 2026"],
    ],
)
def test_a_date_is_found_in_its_many_forms(printed):
    assert result_of("date_not_on_page", f"Date {printed}", invoice_date="2026-03-17") == "passed"
    assert result_of("date_not_on_page", f"Date {printed}", invoice_date="2026-03-07") == "failed"


@pytest.mark.parametrize(
    ("context", "fields", "meant"),
    [
        ("Due 25/06/2026", {"currency": "USD"}, "2026-06-05"),
        ("Due 06/25/2026", {"currency": "GBP"}, "2026-05-06"),
        ("Printed 6 May 2026", {"currency": "GBP"}, "2026-05-06"),
        ("Facture\nMontant à payer", {}, "2026-06-05"),
        ("Denver, CO 80202", {}, "2026-05-06"),
        ("Dubai", {"currency": "USD"}, "2026-06-05"),
        ("", {"currency": "EUR"}, "2026-06-05"),
        ("", {"currency": "USD"}, "2026-05-06"),
        ("", {"policy": {"dates": {"order": "month_first"}}}, "2026-05-06"),
        ("", {"currency": "CAD", "policy": {"dates": {"order": "day_first"}}}, "2026-06-05"),
        ("", {"currency": "GBP", "policy": {"dates": {"order": "month_first"}}}, "2026-06-05"),
    ],
)
def test_the_order_of_day_and_month_is_settled_by_the_page_and_then_the_policy(context, fields, meant):
    page = f"Date: 05/06/2026\n{context}"
    (swapped,) = {"2026-06-05", "2026-05-06"} - {meant}
    checks = verdict_on(page, invoice_date=meant, **fields).checks
    assert (checks["date_not_on_page"], checks["date_ambiguous"]) == ("passed", "passed")
    found = evidence("date_not_on_page", page, invoice_date=swapped, **fields)
    assert found == ("day_month_swapped", meant, "05/06/2026")


@pytest.mark.parametrize("context", ["", "Toronto, Canada", "Denver, CO 80202\nLondon"])
@pytest.mark.parametrize("day", ["2026-06-05", "2026-05-06"])
def test_an_order_that_nothing_settles_asks_for_a_look(context, day):
    page = f"Date: 05/06/2026\n{context}"
    assert result_of("date_not_on_page", page, invoice_date=day) == "passed"
    assert evidence("date_ambiguous", page, invoice_date=day) == ("order_unknown", None, "05/06/2026")


def test_a_wrong_year_is_named():
    found = evidence("date_not_on_page", "Date: 9 May 2026", invoice_date="2025-05-09")
    assert found == ("wrong_year", "2026-05-09", "9 May 2026")


@pytest.mark.parametrize(
    ("terms", "due"),
    [("Net 30", "2026-06-08"), ("14 Tage netto", "2026-05-23"), ("30 jours fin de mois", "2026-06-30")],
)
def test_a_due_date_may_follow_from_the_terms(terms, due):
    page = f"Date: 9 May 2026\n{terms}"
    assert result_of("date_not_on_page", page, invoice_date="2026-05-09", due_date=due) == "passed"
    assert result_of("date_not_on_page", page, invoice_date="2026-05-09", due_date="2026-06-19") == "failed"


@pytest.mark.parametrize(
    "page",
    [
        "Order date: {other}\nInvoice date: {own}",
        "Delivered {other}\nDate {own}",
        "Date: {own}   Due: {other}",
        "Date: {other}\nInvoice date: {own}",
        "Your order 55 dated {other}\nInvoice 7 dated {own}",
        "Order date     Invoice date\n{other}     {own}",
        "Invoice date Due date\n{own} {other}",
        "Due date\nInvoice date\n{other}\n{own}",
        "Date {own}\nPeriod {other} - 2026-05-31",
        "Leistungsdatum {other}\nRechnungsdatum {own}",
        "発行日 {own}\n支払期限 {other}",
    ],
)
def test_the_invoice_date_is_not_another_date(page):
    page = page.format(own="2026-05-09", other="2026-05-23")
    assert result_of("date_role_mismatch", page, invoice_date="2026-05-09") in ("passed", "skipped")
    assert evidence("date_role_mismatch", page, invoice_date="2026-05-23")[1:] == ("2026-05-09", "2026-05-23")


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("Invoice date 2026-05-09\nDelivery date 2026-05-09", "passed"),
        ("Order date 2026-05-09", "skipped"),
        ("2026-05-09\n2026-05-23", "skipped"),
        ("Due date 2026-05-09", "failed"),
    ],
)
def test_a_role_that_cannot_be_told_is_skipped(page, result):
    assert result_of("date_role_mismatch", page, invoice_date="2026-05-09") == result


def test_the_due_date_is_the_one_labelled_so():
    page = "Date 2026-05-09\nDue 2026-05-23"
    found = evidence("date_role_mismatch", page, invoice_date="2026-05-09", due_date="2026-05-09")
    assert found == ("other_date_as_due_date", "2026-05-23", "2026-05-09")


def test_the_last_day_for_a_discount_is_not_the_due_date():
    page = "Rechnungsdatum: 09.05.2026\nZahlbar bis 19.05.2026 mit 2% Skonto\nBis zum 08.06.2026 ohne Abzug"
    assert result_of("date_role_mismatch", page, invoice_date="2026-05-09", due_date="2026-06-08") != "failed"


@pytest.mark.parametrize(
    "after", ["   Minimum payment: 25.00", " (2% discount if paid within 10 days)", " no discount"]
)
def test_other_words_after_a_due_date_leave_it_the_due_date(after):
    page = f"Ship date: 2026-02-20\nDue date: 2026-03-19{after}"
    assert result_of("date_role_mismatch", page, due_date="2026-02-20") == "failed"


def test_date_due_is_one_heading_where_another_follows():
    page = "Date Due Shipped\n31/03/2026 13/03/2026\nTotal 60.00"
    assert result_of("date_role_mismatch", page, due_date="2026-03-31") != "failed"
