"""What the verdict says of each key field, and what the policy asks to be proven."""

import pytest

from tests.page.reading import NOTHING_REQUIRED, verdict_on


def levels(verdict):
    return {field: (each.level, each.by) for field, each in verdict.evidence.items()}


def test_each_level():
    page = "Tern Ltd\nInvoice no. TF-8812\nOrder no. 7731\nTotal 60.00"
    verdict = verdict_on(
        page, invoice_number="7731", supplier_name="Tern Ltd", policy={"checks": {"supplier_role_mismatch": "off"}}
    )
    assert {field: each.level for field, each in verdict.evidence.items()} == {
        "supplier_name": "unproven",
        "invoice_number": "contradicted",
        "invoice_date": "absent",
        "currency": "absent",
        "total": "proven",
    }
    assert verdict.evidence["total"].detail == "Total"


def test_arithmetic_proves_a_total_whose_label_is_not_known():
    verdict = verdict_on("Bidhaa 50.00\nKodi 10.00\nJumla 60.00", subtotal="50.00", tax="10.00")
    assert levels(verdict)["total"] == ("proven", "arithmetic")


@pytest.mark.parametrize(
    "page", ["Tern Freight Ltd\nRope 60.00\nPaint 91.00", "Total 360.00\nTotal includes VAT 60.00"]
)
def test_a_total_that_nothing_proves_is_not_accepted(page):
    verdict = verdict_on(page, policy=NOTHING_REQUIRED)
    assert verdict.status == "review"
    assert verdict.evidence["total"].level != "proven"


@pytest.mark.parametrize(("limit", "status"), [("60.00", "accept"), ("59.99", "review")])
def test_more_must_be_proven_above_an_amount(limit, status):
    above = {"evidence": {"above": [{"total": {"EUR": limit}, "proven": ["invoice_number"]}]}}
    page = "Tern Freight Ltd\n4 Quay Road\n\nRope and tackle, as agreed\n771\nTotal 60.00 EUR"
    verdict = verdict_on(page, currency="EUR", invoice_number="771", policy=NOTHING_REQUIRED | above)
    assert verdict.status == status
    assert [each.check for each in verdict.findings] == ["value_unproven"] * (status == "review")


@pytest.mark.parametrize("sign", ["Tel. +49 421 20 44 71", "USt-IdNr. DE136695976", "28209 Bremen, Germany"])
def test_a_currency_that_is_not_printed_is_told_from_the_country(sign):
    page = f"Tern GmbH\n{sign}\nTotal 60.00"
    assert levels(verdict_on(page, currency="EUR"))["currency"] == ("proven", "country")
    assert verdict_on(page, currency="USD").checks["currency_not_on_page"] == "failed"


@pytest.mark.parametrize(
    ("tenant", "page", "currency", "result"),
    [
        ({"country": "AU"}, "Total $60.00", "CAD", "failed"),
        ({"country": "AU"}, "Total $60.00", "USD", "failed"),
        ({"country": "AU"}, "Total $60.00", "AUD", "passed"),
        ({"country": "AU"}, "Toronto, Canada\nTotal $60.00", "CAD", "passed"),
        ({"country": "AU"}, "All prices in CAD\nTotal $60.00", "CAD", "passed"),
        ({"country": "AU"}, "Total 60.00 kr.\nSum kr 60.00", "NOK", "passed"),
        ({"country": "AU", "currency": "EUR"}, "Total $60.00", "CAD", "failed"),
        ({"country": "AU", "currency": "USD"}, "Total $60.00", "USD", "passed"),
        ({"country": "FJ"}, "Total $60.00", "USD", "failed"),
        ({"country": "SE"}, "Total kr 60.00", "NOK", "failed"),
        ({"country": "DE"}, "Total $60.00", "CAD", "passed"),
        ({}, "Total $60.00", "CAD", "passed"),
    ],
)
def test_a_bare_sign_does_not_pass_for_another_currency_than_the_tenants(tenant, page, currency, result):
    verdict = verdict_on(page, currency=currency, policy={"tenants": {"default": tenant}})
    assert verdict.checks["currency_not_on_page"] == result
    assert not any(finding.suggestion for finding in verdict.findings)


@pytest.mark.parametrize(("currency", "result"), [("GBP", "passed"), ("USD", "failed")])
def test_a_page_without_a_sign_is_in_the_tenants_currency(currency, result):
    policy = {"tenants": {"default": {"currency": "GBP"}}}
    assert verdict_on("Total 60.00", currency=currency, policy=policy).checks["currency_not_on_page"] == result
