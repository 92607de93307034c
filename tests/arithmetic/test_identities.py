import pytest

from tests.support.sums import ARITHMETIC, amounts, arithmetic, document, failed, line, tax_line

EVERY_PART = {
    "line_items": [
        line("500", "20.00", "95.00", price_base_quantity="100", discount="10.00", charges="5.00", tax_rate="20"),
        line("2", "25.00", "50.00", tax_rate="5"),
    ],
    "subtotal": "145.00",
    "discount": "15.00",
    "charges": "7.00",
    "tax": "19.90",
    "tax_lines": [tax_line("20", "87.00", "17.40"), tax_line("5", "50.00", "2.50")],
    "rounding": "0.10",
    "total": "157.00",
    "prepaid": "50.00",
    "withheld": "7.00",
    "amount_due": "100.00",
}


def results(**fields):
    checks = arithmetic(document(**fields)).checks
    return {name: checks[name] for name in ARITHMETIC if checks[name] != "skipped"}


def test_a_document_with_every_part_passes_every_check():
    assert results(**EVERY_PART) == dict.fromkeys(ARITHMETIC, "passed")


@pytest.mark.parametrize(
    ("change", "checks"),
    [
        ({"subtotal": "154.00"}, {"line_sum_mismatch", "total_mismatch"}),
        ({"discount": None}, {"total_mismatch"}),
        ({"charges": "-7.00"}, {"total_mismatch"}),
        ({"tax": "19.09"}, {"tax_mismatch", "total_mismatch"}),
        ({"rounding": "-0.10"}, {"total_mismatch"}),
        ({"prepaid": None}, {"amount_due_mismatch"}),
        ({"withheld": "1.00"}, {"amount_due_mismatch"}),
        ({"tax_lines": [tax_line("20", "87.00", "17.40")]}, {"tax_mismatch"}),
        ({"tax_lines": [tax_line("5", "87.00", "17.40"), tax_line("20", "50.00", "2.50")]}, {"tax_mismatch"}),
        ({"line_items": EVERY_PART["line_items"][:1]}, {"line_sum_mismatch"}),
    ],
)
def test_a_wrong_part_fails_the_identities_that_it_is_in(change, checks):
    assert failed(arithmetic(document(**EVERY_PART | change))) == checks


def test_a_check_without_its_inputs_is_skipped():
    assert results(total="60.00") == {}
    assert results(total="60.00", tax="10.00", line_items=[{"description": "Tea"}]) == {}
    assert results(total="60.00", line_items=amounts("60.00")) == {"total_mismatch": "passed"}


def test_a_line_without_an_amount_counts_as_its_product():
    lines = [{"quantity": "2", "unit_price": "5.00"}, {"description": "A heading"}, {"amount": "3.00"}]
    assert results(line_items=lines, total="13.00") == {"total_mismatch": "passed"}
    assert results(line_items=lines, total="3.00") == {"total_mismatch": "failed"}


def test_a_large_rounding_cannot_close_a_gap():
    assert results(subtotal="96.50", rounding="4.00", total="100.50") == {"total_mismatch": "failed"}
    assert results(currency="IDR", subtotal="45540", rounding="-40", total="45500") == {"total_mismatch": "passed"}


def test_subtotal_and_tax_that_changed_places_fail():
    assert results(subtotal="20.00", tax="100.00", total="120.00")["tax_mismatch"] == "failed"


def test_a_rate_without_a_base_only_limits_the_tax():
    def tax_result(tax, total):
        rows = [{"rate": "10", "amount": tax}]
        return results(subtotal="100.00", tax=tax, total=total, tax_lines=rows)["tax_mismatch"]

    assert (tax_result("4.00", "104.00"), tax_result("14.00", "114.00")) == ("passed", "failed")


def test_the_foot_of_a_tax_table_is_not_counted():
    rows = [tax_line("16", "100.00", "16.00"), {"amount": "16.00"}]
    assert results(tax_lines=rows, tax="16.00", total="116.00")["tax_mismatch"] == "passed"
    assert results(tax_lines=rows, tax="32.00", total="116.00")["tax_mismatch"] == "failed"


@pytest.mark.parametrize(("base", "result"), [("30.00", "passed"), ("80.00", "failed")])
def test_an_untaxed_base_is_proved_by_the_other_bases(base, result):
    rows = [tax_line("20", "100.00", "20.00"), tax_line("0", base, "0")]
    assert results(subtotal="130.00", tax="20.00", total="150.00", tax_lines=rows)["tax_mismatch"] == result


@pytest.mark.parametrize(("rates", "result"), [(("9", "9"), "passed"), (("9", "6"), "failed")])
def test_a_line_rate_may_be_split_between_two_taxes(rates, result):
    rows = [tax_line(rate, "100", rate) for rate in rates]
    total = 100 + sum(map(int, rates))
    fields = {"line_items": [{"amount": "100", "tax_rate": "18"}], "tax_lines": rows, "total": total}
    assert results(**fields)["tax_mismatch"] == result


@pytest.mark.parametrize(("amount", "result"), [("823", "passed"), ("824", "passed"), ("825", "failed")])
def test_a_product_in_yen_may_be_rounded_either_way(amount, result):
    rows = [tax_line("8", "10295", amount)]
    assert results(currency="JPY", tax_lines=rows, total="20000")["tax_mismatch"] == result


@pytest.mark.parametrize(
    ("fields", "calculated"),
    [
        ({"total": "60.00"}, None),
        ({"subtotal": "50", "tax": "10", "total": "6"}, "60.00"),
        ({"line_items": amounts("900.00", "380.50"), "total": "1284.50"}, "1280.50"),
        ({"subtotal": "120.00", "tax": "20.00", "total": "12.00"}, "120.00"),
        ({"tax_lines": [tax_line("20", "50.00", "10.00")], "total": "60.00"}, "60.00"),
        ({"currency": "JPY", "subtotal": "12000", "tax": "1200", "total": "13201"}, "13200"),
    ],
)
def test_the_calculated_total_stands_beside_the_stated_one(fields, calculated):
    verdict = arithmetic(document(**fields)).model_dump()
    assert (verdict["calculated_total"], verdict["document"]["total"]) == (calculated, fields["total"])


def test_one_dropped_line_among_thousands_is_found():
    prices = [f"{10 + index}.25" for index in range(5000)]
    page = "".join(f"Part {price}\n" for price in prices) + "Total 12,548,750.00"
    assert arithmetic(document(page, line_items=amounts(*prices), total="12548750.00")).findings == []
    del prices[2500]
    (finding,) = arithmetic(document(page, line_items=amounts(*prices), total="12548750.00")).findings
    assert (finding.detected_pattern, page[finding.span.start : finding.span.end]) == ("line_missing", "2510.25")
