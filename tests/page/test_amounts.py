from decimal import Decimal

import pytest
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.page.reading import NOTHING_REQUIRED, evidence, result_of, verdict_on

LOCALES = ["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE", "pt_BR", "pl_PL"]
FULL_WIDTH = str.maketrans("0123456789,.", "０１２３４５６７８９，．")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 10**12), st.sampled_from(LOCALES), st.booleans())
def test_a_total_is_found_in_any_notation_and_its_multiples_are_not(cents, locale, is_full_width):
    total = Decimal(cents).scaleb(-2)
    printed = format_decimal(total, "#,##,##0.00" if locale == "en_IN" else "#,##0.00", locale=locale)
    page = f"Café ﬁgures\nTotal {printed.translate(FULL_WIDTH) if is_full_width else printed}\n"
    assert result_of("total_not_on_page", page, total=str(total)) == "passed"
    _, suggestion, spanned = evidence("total_not_on_page", page, total=str(total * 100))
    assert (suggestion, spanned) == (str(total), page.split("Total ")[1].strip())


@pytest.mark.parametrize(
    ("printed", "right", "wrong", "pattern"),
    [
        ("7,315.00", "7315.00", "731.50", "decimal_shifted"),
        ("7 315,40", "7315.40", "7", "digit_group_lost"),
        ("7 315,40", "7315.40", "315.40", "digit_group_lost"),
        ("7.315,40", "7315.40", "7135.40", "digits_transposed"),
        ("7'315.40", "7315.40", "7815.40", "digit_misread"),
        ("7,315.40", "7315.40", "735.40", "digit_lost"),
        ("58.300", "58300", "12", "not_printed"),
        ("-41.20", "-41.20", "41.20", "sign_flipped"),
        ("41,20-", "-41.20", "41.20", "sign_flipped"),
        ("41.20", "41.20", "-41.20", "sign_flipped"),
    ],
)
def test_a_misread_total_is_named_and_corrected(printed, right, wrong, pattern):
    page = f"Invoice\nTotal {printed}"
    assert result_of("total_not_on_page", page, total=right) == "passed"
    assert evidence("total_not_on_page", page, total=wrong)[:2] == (pattern, right)


@pytest.mark.parametrize(
    "page", ["Discount 60%", "Time 12:60", "Ref AB60", "Order 17/60", "Total 160.00", "Total 60.05"]
)
def test_a_rate_a_code_or_part_of_a_figure_is_not_the_total(page):
    assert result_of("total_not_on_page", page, total="60") == "failed"


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("Total 2 160.00", {"total": "160.00"}),
        ("Total - 60.00", {}),
        ("Total -------60.00", {}),
        ("Total (60.00)", {"total": "-60.00"}),
        ("Credit note\nTotal 60.00", {"total": "-60.00"}),
        ("Total -60.00", {"document_type": "credit_note"}),
        ("Deposit 15.00\nBalance due 45.00", {"prepaid": "15.00", "amount_due": "45.00"}),
        ("Total 60,-", {}),
        ("Total 60. 00", {}),
    ],
)
def test_a_total_may_be_printed_loosely(page, fields):
    assert result_of("total_not_on_page", page, **fields) == "passed"


@pytest.mark.parametrize(
    ("page", "right", "wrong", "pattern"),
    [
        ("Total 8.70\nCash 20.00\nChange 11.30", "8.70", "20.00", "tendered_as_total"),
        ("Total 8.70\nCash 20.00\nChange 11.30", "8.70", "11.30", "change_as_total"),
        ("T0TA1 8.70\nCash 20.00\nChange 11.30", "8.70", "20.00", "tendered_as_total"),
        ("Subtotal 50.00\nVAT 10.00\nTotal 60.00", "60.00", "50.00", "subtotal_as_total"),
        ("Total 50.00\nTotal VAT 10.00\nTotal 60.00", "60.00", "10.00", "tax_as_total"),
        ("Total 50.00\nShipping 4.00\nTotal 54.00", "54.00", "50.00", "another_figure_as_total"),
        ("Total 50.00\nVoucher -5.00\nTotal 45.00", "45.00", "50.00", "another_figure_as_total"),
        ("Total 90.00\nDeposit 30.00\nBalance due 60.00", "90.00", "60.00", "amount_due_as_total"),
        ("Total Fresh mouthwash 3.10\nSoap 1.00\nTotal 4.10", "4.10", "3.10", "another_figure_as_total"),
        ("Total 12.00\nVAT summary\nTotal 10.00 2.00", "12.00", "10.00", "another_figure_as_total"),
        ("Net\n50.00\nVAT\n10.00\nTotal\n60.00", "60.00", "50.00", "subtotal_as_total"),
        ("Net      VAT      Amount due\n50.00    10.00    60.00", "60.00", "10.00", "tax_as_total"),
        ("Amount due 60.00\nAmount due after 1 May 63.00", "60.00", "63.00", "another_figure_as_total"),
        ("Total 60.00\nTotal savings 75.00\nTotal points 300", "60.00", "75.00", "discount_as_total"),
        ("Amount 40.00\nTotal 40.00\nVisa 40.00\nTip 6.00\nTotal 46.00", "46.00", "6.00", "charge_as_total"),
        ("Total 100.00 EUR\nTotal in GBP 86.00\nTotal in SEK 1,130.00", "100.00", "86.00", "another_figure_as_total"),
    ],
)
def test_the_total_is_the_figure_labelled_so(page, right, wrong, pattern):
    assert result_of("total_role_mismatch", page, total=right) == "passed"
    found, suggestion, spanned = evidence("total_role_mismatch", page, total=wrong)
    assert (found, suggestion, spanned.replace(",", "")) == (pattern, right, wrong)


def test_a_total_that_only_a_sum_shows_is_accepted_and_not_suggested():
    page = "Bun 2.00\nTea 1.50\nSubtotal 3.50\nCard 3.50"
    assert result_of("total_role_mismatch", page, total="3.50") == "passed"
    assert evidence("value_unproven", page, total="2.00") == ("rival_value", None, "2.00")


@pytest.mark.parametrize("total", ["9.98", "10.00"])
def test_either_side_of_a_cash_rounding_is_the_total(total):
    assert result_of("total_role_mismatch", "Total 9.98\nRounding 0.02\nTo pay 10.00", total=total) == "passed"


def test_an_unknown_label_is_skipped_until_the_policy_lists_it():
    page = "Kahawa 12,00\nJumla kuu 14,52"
    policy = {"vocabulary": {"grand_total": ["jumla kuu"]}}
    assert result_of("total_role_mismatch", page, total="12.00") == "skipped"
    assert result_of("total_role_mismatch", page, total="12.00", policy=policy) == "failed"
    assert result_of("total_role_mismatch", page, total="14.52", policy=policy) == "passed"


def line(quantity, unit_price, amount):
    return {"line_items": [{"quantity": quantity, "unit_price": unit_price, "amount": amount}]}


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("Net 7,36\nVAT 1,84", {"subtotal": "7.36"}, {"subtotal": "736"}),
        ("Total 60.00\nVAT 10.00", {"subtotal": "50.00", "tax": "10.00"}, {"subtotal": "51.00", "tax": "9.00"}),
        ("Total 60.00 incl. 20% VAT", {"tax": "10.00"}, {"tax": "10.01"}),
        ("State tax 3.10\nCity tax 1.20", {"tax": "4.30"}, {"tax": "4.40"}),
        ("Coupon -2.00\nCoupon -1.50", {"discount": "3.50"}, {"discount": "5.50"}),
        ("Total 60.00", {"tax": "0", "amount_due": "60.00"}, {"amount_due": "50.00"}),
        ("Rope 4 15.00", line("4", "15.00", "60.00"), line("4", "15.00", "66.00")),
        ("Rope 3 50.00", line("3", "16.67", "50.00"), line("2", "25.00", "50.00")),
        ("Rope 60.00", line("1", "60.00", "60.00"), line("1", "45.00", "45.00")),
    ],
)
def test_an_amount_is_printed_or_follows_from_what_is(page, right, wrong):
    assert result_of("amount_not_on_page", page, **right) == "passed"
    assert result_of("amount_not_on_page", page, **wrong) == "failed"


def test_parts_that_change_places_are_caught_although_they_tie():
    page = "Subtotal 45.00\nShipping 5.00\nVAT 10.00\nTotal 60.00"
    assert result_of("amount_role_mismatch", page, subtotal="45.00", charges="5.00", tax="10.00") == "passed"
    assert evidence("amount_role_mismatch", page, tax="5.00") == ("charge_as_tax", "10.00", "5.00")
    assert result_of("amount_role_mismatch", page, subtotal="10.00", tax="45.00") == "failed"
    assert result_of("amount_role_mismatch", "45.00 10.00", subtotal="10.00", tax="45.00") == "skipped"


@pytest.mark.parametrize(
    ("printed", "description", "result"),
    [
        ("ORG BANANAS", "Organic bananas", "passed"),
        ("Dépét", "Dépôt", "passed"),
        ("チラシ印刷", "チラシ", "passed"),
        ("ORG BANANAS", "Service plan", "failed"),
    ],
)
def test_a_line_needs_a_word_on_the_page(printed, description, result):
    assert result_of("line_not_on_page", f"{printed} 60.00", line_items=[{"description": description}]) == result


@pytest.mark.parametrize(
    ("page", "right", "wrong", "suggestion"),
    [
        ("Total €60.00", "EUR", "GBP", "EUR"),
        ("Total 60,00 zł", "PLN", "EUR", "PLN"),
        ("Total CHF 60.00\nEquals EUR 64.10", "CHF", "EUR", "CHF"),
        ("Currency: NOK\nTotal 60,00\nWe also take EUR", "NOK", "EUR", "NOK"),
        ("Amount (SGD)\nTotal $60.00", "SGD", "USD", "SGD"),
        ("Perth, Australia\nTotal $60.00", "AUD", "USD", None),
        ("Perth, Australia\nTotal US$60.00", "USD", "AUD", "USD"),
        ("Oslo, Norge\nTotal kr 60,00", "NOK", "SEK", None),
        ("Bristol BS1 4QA\nTotal 60.00", "GBP", "EUR", None),
        ("Total $60.00", "CAD", "EUR", None),
        ("Try our new menu\nTotal £60.00", "GBP", "TRY", "GBP"),
        ("Total GEL 60.00", "GEL", "USD", None),
    ],
)
def test_the_currency_is_the_one_shown(page, right, wrong, suggestion):
    assert result_of("currency_not_on_page", page, currency=right) == "passed"
    assert evidence("currency_not_on_page", page, currency=wrong)[1] == suggestion


def test_a_currency_without_any_sign_is_a_guess():
    assert evidence("currency_not_on_page", "Total 60.00", currency="USD") == ("not_printed", None, None)


@pytest.mark.parametrize(
    ("rows", "result"),
    [("40,00 7,60 47,60", "failed"), ("40,00 7,60 47,60\n11,59 0,81 12,40", "skipped")],
    ids=["one row ends in the total", "a row for each rate does not"],
)
def test_headings_that_one_space_parts(rows, result):
    assert result_of("total_role_mismatch", f"Kiosk\nxyz 60,00\nNetto MwSt Brutto\n{rows}") == result


def test_the_balance_at_the_end_of_a_row_does_not_overrule_the_total():
    page = "Total HT TVA Total TTC Acompte Net à payer\n50,00 10,00 60,00 20,00 40,00"
    assert result_of("total_role_mismatch", page) != "failed"


def test_a_total_of_cartons_does_not_overrule_the_total():
    assert result_of("total_role_mismatch", "Total USD 60.00\nPacking\nTotal 45 cartons 1,250.50") == "passed"


def test_lines_that_follow_their_rates_do_not_add_up_to_the_tax():
    page = "Valve  20%  29.00\nHose  20%  12.00\nClip  20%  9.00\nVAT  10.00\nTotal  60.00"
    assert result_of("amount_not_on_page", page, tax="21.00") == "failed"


def test_a_third_decimal_of_zero_is_the_same_amount():
    assert result_of("total_not_on_page", "Tax 42.800\nTotal RM 756.160", total="756.16", currency="MYR") == "passed"


@pytest.mark.parametrize("other", ["Tax 0.000", "Weight fee 0.50"])
def test_a_total_has_three_decimals_only_in_a_currency_that_has_them(other):
    page = f"{other}\nTotal 125.375"
    results = [result_of("total_not_on_page", page, total="125.375", currency=each) for each in ("CLP", "EUR", "KWD")]
    assert results == ["failed", "failed", "passed"]
    assert result_of("total_not_on_page", page, total="125375", currency="CLP") == "passed"


@pytest.mark.parametrize("line", ["Copy paper 8.5X11 10RM   4   15.00", "Weight 7.4 291 P.O. Box 4418"])
def test_a_unit_or_an_abbreviation_after_a_number_is_no_currency(line):
    page = f"Philadelphia PA 19176-0242\n{line}\nTotal   60.00"
    assert result_of("currency_not_on_page", page, currency="USD") == "passed"


def test_a_part_is_not_the_total_where_more_was_paid_and_no_change_given():
    page = "Paid\n$250.00\n\nAutumn offer\n   $171.38\nWomen   $120.11\nMen   $51.27\nTeachers\n   $78.62"
    assert verdict_on(page, document_type="receipt", policy=NOTHING_REQUIRED, total="171.38").status == "review"


def test_a_total_that_is_printed_only_before_its_rounding_follows_from_what_is_left():
    page = "Součet položek   50 493,30\nZaokrouhlení   0,70\nUhrazená záloha   -20 000,00\nCelkem k úhradě   30 494,00"
    fields = {"total": "50494.00", "prepaid": "20000.00", "amount_due": "30494.00"}
    assert result_of("total_not_on_page", page, rounding="0.70", **fields) == "passed"
    page = "Total   100.00\nDeposit   -30.00\nAmount due   70.00\nInsurance (optional)   50.00\nWith insurance   120.00"
    fields = {"total": "150.00", "rounding": "50.00", "prepaid": "30.00", "amount_due": "120.00"}
    assert result_of("total_not_on_page", page, **fields) == "failed"


def test_a_brazilian_service_bill_is_not_booked_net_of_its_withholding():
    page = "Valor líquido a pagar: R$ 7.977,25\nVALOR TOTAL DO SERVIÇO = R$ 8.500,00\nBase de Cálculo (R$)\n8.500,00"
    assert verdict_on(page, policy=NOTHING_REQUIRED, total="7977.25").status == "review"


def test_the_spanish_sign_for_a_tax_base_is_no_currency():
    page = "IVA 21% s/ 317,84   66,75 €\nTotal   384,59 €"
    fields = {"subtotal": "317.84", "tax": "66.75", "total": "384.59", "currency": "EUR"}
    assert result_of("amount_role_mismatch", page, **fields) != "failed"


def test_a_currency_that_is_stated_in_words_settles_the_dollar():
    page = "Dallas, TX 75201\nTotal $60.00\nAll amounts in Canadian dollars"
    assert [result_of("currency_not_on_page", page, currency=each) for each in ("CAD", "USD")] == ["passed", "failed"]


@pytest.mark.parametrize("fields", [{"tax": "8"}, {"tax": "24", "prepaid": "300"}, {"tax": "24", "prepaid": "324"}])
def test_a_printed_number_is_no_tax_or_payment_just_because_no_sum_tests_it(fields):
    page = "Subtotal 300.00\nSales Tax 8% 24.00\nTotal USD 324.00"
    assert result_of("amount_role_mismatch", page, total="324", **fields) == "failed"
