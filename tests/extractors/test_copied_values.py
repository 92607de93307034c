"""Values that were copied as they are printed."""

import pytest

from tests.page.reading import verdict_on

NOTHING_REQUIRED = {"required": {"invoice": []}}


def judged(page, field, copied, **more):
    return verdict_on(f"{page}\nTotal 60.00", policy=NOTHING_REQUIRED | more, **{field: copied})


@pytest.mark.parametrize(
    ("page", "field", "copied", "read"),
    [
        ("Date {}", "invoice_date", "Thursday, 26 March 2020", "2020-03-26"),
        ("Date {}", "invoice_date", "27-NOV-18", "2018-11-27"),
        ("Date {}", "invoice_date", "01/13/17 14:05", "2017-01-13"),
        ("Date {}\nDue date 25/03/2026", "invoice_date", "04/03/2026", "2026-03-04"),
        ("Date {}\nDue date 03/25/2026", "invoice_date", "04/03/2026", "2026-04-03"),
        ("Storgatan 4, Stockholm, Sverige\nTotal 60.00 kr", "currency", "kr", "SEK"),
        ("Sydney NSW 2000, Australia\nTotal $60.00", "currency", "$", "AUD"),
        ("Subtotal {}", "subtotal", "$60.00 S", "60.00"),
    ],
)
def test_the_page_settles_it(page, field, copied, read):
    verdict = judged(page.format(copied), field, copied)
    assert (verdict.findings, verdict.document[field]) == ([], read)


@pytest.mark.parametrize(
    ("page", "field", "copied", "check"),
    [
        ("Total $60.00", "currency", "$", "value_ambiguous"),
        ("Due date 04/03/2026", "due_date", "04/03/2026", "value_ambiguous"),
        ("Date 04/03/2026", "invoice_date", "04/03/2026", "date_ambiguous"),
    ],
)
def test_what_it_cannot_settle_goes_to_review_with_the_rest_kept(page, field, copied, check):
    verdict = judged(page, field, copied)
    assert ([(each.check, each.field) for each in verdict.findings], verdict.document["total"]) == (
        [(check, field)],
        "60.00",
    )
    assert judged(page, field, copied, checks={"date_ambiguous": "off"}).status == "review"


def test_the_tenants_currency_settles_a_sign():
    verdict = judged("Total $60.00", "currency", "$", tenants={"default": {"country": "CA"}})
    assert (verdict.status, verdict.document["currency"]) == ("accept", "CAD")
