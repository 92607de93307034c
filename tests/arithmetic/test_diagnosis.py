import copy
from decimal import Decimal

import pytest

from tests.support.sums import amounts, arithmetic, document, line

PAGE = """Invoice no. 4471
Description       Qty    Unit price      Amount
Pump housing        8      1,150.00    9,200.00
Pressure test       6        200.00    1,200.00
Subtotal     10,400.00
VAT 20%       2,080.00
Total       £12,480.00
Deposit paid  2,500.00
Balance due   9,980.00
"""
HOUSING = line("8", "1150.00", "9200.00", description="Pump housing")
TEST = line("6", "200.00", "1200.00", description="Pressure test")
READ_RIGHT = {
    "currency": "GBP",
    "line_items": [HOUSING, TEST],
    "subtotal": "10400.00",
    "tax": "2080.00",
    "total": "12480.00",
    "prepaid": "2500.00",
    "amount_due": "9980.00",
}


def read_as(page=PAGE, **changes):
    return arithmetic(document(page, **copy.deepcopy(READ_RIGHT) | changes))


def second_line(**changes):
    return {"line_items": [HOUSING, TEST | changes]}


def printed(finding, page=PAGE):
    return finding.span and page[finding.span.start : finding.span.end]


def test_the_right_reading_has_no_findings():
    verdict = read_as()
    assert (verdict.findings, verdict.conflict_detected, verdict.calculated_total) == ([], False, Decimal("12480.00"))


def test_a_total_that_lost_a_digit_gets_the_printed_one():
    verdict = read_as(total="1248.00", prepaid=None, amount_due=None)
    (finding,) = verdict.findings
    assert (finding.check, finding.field, finding.found) == ("total_mismatch", "total", "1248.00")
    assert (finding.expected, finding.suggestion, finding.delta) == ("12480.00", "12480.00", Decimal("-11232.00"))
    assert printed(finding) == "12,480.00"
    assert not verdict.conflict_detected


@pytest.mark.parametrize(
    ("changes", "pattern", "field", "suggestion", "on_page"),
    [
        ({"total": "1248.00"}, "decimal_shifted", "total", "12480.00", "12,480.00"),
        ({"total": "12"}, "digit_group_lost", "total", "12480.00", "12,480.00"),
        ({"total": "12840.00"}, "digits_transposed", "total", "12480.00", "12,480.00"),
        ({"total": "1280.00"}, "digit_lost", "total", "12480.00", "12,480.00"),
        ({"total": "-12480.00"}, "sign_flipped", "total", "12480.00", "12,480.00"),
        ({"total": "10400.00"}, "another_figure", "total", "12480.00", "12,480.00"),
        ({"subtotal": "10900.00"}, "digit_misread", "subtotal", "10400.00", "10,400.00"),
        ({"tax": "2030.00"}, "digit_misread", "tax", "2080.00", "2,080.00"),
        ({"tax": None}, "tax_missing", "tax", "2080.00", "2,080.00"),
        ({"prepaid": None}, "prepaid_missing", "prepaid", "2500.00", "2,500.00"),
        (second_line(amount="1700.00"), "digit_misread", "line_items[1].amount", "1200.00", "1,200.00"),
        (second_line(amount="2080.00"), "another_figure", "line_items[1].amount", "1200.00", "1,200.00"),
        (second_line(unit_price="20.00"), "decimal_shifted", "line_items[1].unit_price", "200.00", "200.00"),
        (second_line(quantity="8"), "another_figure", "line_items[1].quantity", "6", "6"),
    ],
)
def test_every_finding_names_the_one_misread_figure(changes, pattern, field, suggestion, on_page):
    verdict = read_as(**changes)
    told = {(each.detected_pattern, each.field, each.suggestion, printed(each)) for each in verdict.findings}
    assert told == {(pattern, field, suggestion, on_page)}
    assert not verdict.conflict_detected


@pytest.mark.parametrize(
    ("lines", "pattern", "on_page"),
    [
        ([HOUSING], "line_missing", "1,200.00"),
        ([HOUSING, TEST, TEST], "line_doubled", None),
        ([HOUSING, TEST, {"description": "Freight", "amount": "75.00"}], "line_invented", None),
        ([HOUSING, TEST, {"description": "VAT", "amount": "2080.00"}], "summary_row_as_line", "2,080.00"),
        ([HOUSING, TEST, {"description": "Testing", "amount": "200.00"}], "line_surplus", None),
    ],
)
def test_a_line_too_few_or_too_many_is_named_without_a_suggestion(lines, pattern, on_page):
    verdict = read_as(line_items=lines)
    assert [(each.detected_pattern, each.suggestion, printed(each)) for each in verdict.findings] == [
        (pattern, None, on_page)
    ]
    assert not verdict.conflict_detected


@pytest.mark.parametrize("head", ["", "4 Quay Road\nPage 1 of 4\n", "Share capital 150,000.00\n"])
def test_a_page_whose_own_total_is_off_is_a_conflict_without_a_suggestion(head):
    page = head + "Cartons 900.00\nTape 380.50\nTotal £1,284.50"
    verdict = arithmetic(document(page, line_items=amounts("900.00", "380.50"), total="1284.50"))
    (finding,) = verdict.findings
    assert (finding.detected_pattern, finding.suggestion, finding.delta) == ("page_conflict", None, Decimal("4.00"))
    assert printed(finding, page) == "1,284.50"
    assert (verdict.conflict_detected, verdict.calculated_total) == (True, Decimal("1280.50"))


@pytest.mark.parametrize("unread", ["Twine 4.00\n", "Twine 1.50\nLabels 2.50\n"])
def test_the_same_gap_is_no_conflict_where_the_page_has_more_lines(unread):
    page = f"Cartons 900.00\nTape 380.50\n{unread}Total £1,284.50"
    verdict = arithmetic(document(page, line_items=amounts("900.00", "380.50"), total="1284.50"))
    assert [finding.detected_pattern for finding in verdict.findings] == ["line_missing"]
    assert not verdict.conflict_detected


def test_a_line_that_the_issuer_multiplied_wrongly_is_a_conflict():
    verdict = arithmetic(
        document("Tape 7 3.00 24.00\nTotal 24.00", line_items=[line("7", "3.00", "24.00")], total="24.00")
    )
    assert [(each.field, each.suggestion) for each in verdict.findings] == [("line_items[0].amount", None)]
    assert verdict.conflict_detected


def test_a_value_that_would_tie_is_not_suggested_unless_it_is_printed():
    (finding,) = arithmetic(
        document("Subtotal 50.00\nVAT 10.00", subtotal="50.00", tax="10.00", total="66.00")
    ).findings
    assert (finding.detected_pattern, finding.expected, finding.suggestion) == ("not_printed", "60.00", None)


def test_without_a_page_the_shape_is_told_and_nothing_is_suggested():
    verdict = read_as(page=None, total="12840.00", prepaid=None, amount_due=None)
    assert [(each.detected_pattern, each.suggestion) for each in verdict.findings] == [("digits_transposed", None)]
    assert not verdict.conflict_detected


def test_a_span_counts_the_characters_of_the_original_page():
    page = "㈱青葉\n小計　１２，０００円\n消費税　１，２００円\n合計　１３，２００円"
    (finding,) = arithmetic(document(page, currency="JPY", subtotal="12000", tax="1200", total="1320")).findings
    assert (finding.suggestion, printed(finding, page)) == ("13200", "１３，２００")
