import pytest

import crossfoot
from crossfoot.errors import CrossfootError
from tests.support.sums import arithmetic, document

BANDS = {"EUR": [{"up_to": "50", "allow": "0.05"}, {"up_to": "10000", "allow": "0.01"}, {"allow": "0"}]}


@pytest.mark.parametrize(
    ("tolerance", "currency", "subtotal", "total", "result"),
    [
        ({}, "EUR", "100.00", "100.01", "passed"),
        ({}, "EUR", "100.00", "100.02", "failed"),
        ({}, "JPY", "100", "101", "failed"),
        ({}, "KWD", "100.000", "100.001", "passed"),
        ({}, "KWD", "100.000", "100.010", "failed"),
        ({"eur": "0.05"}, "EUR", "100.00", "100.05", "passed"),
        ({"EUR": "0.05"}, "GBP", "100.00", "100.05", "failed"),
        ({"default": "0.05", "GBP": "0"}, "USD", "100.00", "100.05", "passed"),
        ({"default": "0.05", "GBP": "0"}, "GBP", "100.00", "100.01", "failed"),
        (BANDS, "EUR", "49.95", "50.00", "passed"),
        (BANDS, "EUR", "-49.95", "-50.00", "passed"),
        (BANDS, "EUR", "49.96", "50.01", "failed"),
        (BANDS, "EUR", "20000.00", "20000.01", "failed"),
        (BANDS, "EUR", "-20000.00", "-20000.01", "failed"),
        ({"EUR": [{"up_to": "50", "allow": "0.05"}]}, "EUR", "100.00", "100.01", "passed"),
        ({"EUR": [{"up_to": "50", "allow": "0.05"}]}, "EUR", "100.00", "100.02", "failed"),
    ],
)
def test_tolerance(tolerance, currency, subtotal, total, result):
    verdict = arithmetic(document(currency=currency, subtotal=subtotal, total=total), tolerance=tolerance)
    assert verdict.checks["total_mismatch"] == result


@pytest.mark.parametrize(
    ("tolerance", "complaint"),
    [
        ({"EUR": "-0.01"}, "must not be negative"),
        ({"EUR": "a lot"}, "is not a number"),
        ({"EUX": "0.01"}, "ISO 4217"),
        ({"EUR": [{"allow": "0"}, {"up_to": "50", "allow": "0.05"}]}, "bands must rise"),
        ({"EUR": [{"upto": "50", "allow": "0.05"}]}, 'did you mean "up_to"'),
    ],
)
def test_a_wrong_tolerance_is_refused_with_the_reason(tolerance, complaint):
    with pytest.raises(CrossfootError, match=complaint):
        arithmetic(document(total="1"), tolerance=tolerance)


@pytest.mark.parametrize(
    ("above", "currency", "total", "result"),
    [
        ({"EUR": "1000"}, "EUR", "1000.00", "passed"),
        ({"EUR": "1000"}, "EUR", "1000.01", "failed"),
        ({"EUR": "1000"}, "EUR", "-1000.01", "failed"),
        ({"EUR": "1000"}, "JPY", "5000", "skipped"),
        ({"default": "1000", "JPY": "150000"}, "JPY", "5000", "passed"),
        ({"default": "1000", "JPY": "150000"}, "USD", "5000", "failed"),
        ({"EUR": "1000", "JPY": "150000"}, None, "5000", "failed"),
        ({}, "EUR", "5000", "skipped"),
    ],
)
def test_amount_limit(above, currency, total, result):
    verdict = crossfoot.verify(document(currency=currency, total=total), {"review": {"above": above}})
    assert verdict.checks["amount_above_limit"] == result


@pytest.mark.parametrize(
    ("pinned", "fields", "result"),
    [
        ("Müller & Söhne GmbH", {"supplier_name": "MULLER SOHNE"}, "failed"),
        ("Müller & Söhne GmbH", {"supplier_name": "Müller Logistik GmbH"}, "passed"),
        ("DE136695976", {"supplier_name": "Renamed Ltd", "supplier_tax_id": "DE 136 695 976"}, "failed"),
        ("DE136695976", {"supplier_tax_id": "136695976"}, "failed"),
        ("136695976", {"supplier_tax_id": "DE136695976"}, "failed"),
        ("DE136695976", {"supplier_tax_id": "n/a"}, "passed"),
        ("DE136695976", {}, "skipped"),
    ],
)
def test_pinned_supplier(pinned, fields, result):
    verdict = crossfoot.verify(document(total="1", **fields), {"review": {"suppliers": [pinned]}})
    assert verdict.checks["supplier_pinned"] == result
