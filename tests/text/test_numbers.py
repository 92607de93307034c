from decimal import Decimal

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.messages.extraction import read_document
from crossfoot.messages.finding import Invalid
from crossfoot.text.notation import grouping_marks_in
from crossfoot.text.numbers import meanings, number_readings, read_number, show_number

numbers = st.builds(
    lambda digits, places: Decimal(f"{digits}E-{places}"), st.integers(-(10**15) + 1, 10**15 - 1), st.integers(0, 20)
)
cents = st.integers(-(10**14), 10**14).map(lambda count: Decimal(count).scaleb(-2))


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        ("1,234.50", "1234.50"),
        ("1.234,50", "1234.50"),
        ("1\u202f234,50\u00a0€", "1234.50"),
        ("CHF 1’234.50", "1234.50"),
        ("₹12,34,567.00", "1234567.00"),
        ("1.234.567", "1234567"),
        ("1.234", "1.234"),
        ("0,125", "0.125"),
        ("19,000 %", "19.000"),
        ("-$40.00", "-40.00"),
        ("40.00-", "-40.00"),
        ("−40,00", "-40.00"),
        ("(€40.00)", "-40.00"),
        ("50,-", "50"),
        (" .5 ", "0.5"),
        ("1.5e3", "1500"),
        (Decimal("1E+3"), "1000"),
        (12480, "12480"),
        (0.1, "0.1"),
        ("-0.00", "0.00"),
    ],
)
def test_a_spelling_with_one_meaning_is_read(spelling, meaning):
    assert show_number(read_number(spelling)) == meaning


@pytest.mark.parametrize(
    "spelling",
    [
        "abc",
        "",
        "NaN",
        "Infinity",
        "1,23,4",
        "12 34",
        "1.2.3",
        "--5",
        "5k",
        "50p",
        "$.50",
        "RM.50",
        "1.234.50",
        "100 CR",
        "120.00¹",
        "1_000",
        "0x10",
        True,
        None,
        [1],
        Decimal("NaN"),
        float("inf"),
    ],
)
def test_what_is_no_number_is_refused(spelling):
    with pytest.raises(ValueError, match="not a number"):
        read_number(spelling)


@pytest.mark.parametrize(
    "spelling", ["1" * 16, "0." + "1" * 21, "1e999999999", "1e-999999999", 10**4000, "9" * 10**6], ids=range(6)
)
def test_too_many_digits_are_refused(spelling):
    with pytest.raises(ValueError, match=r"more than 15 whole digits|too long"):
        read_number(spelling)


@given(numbers)
def test_a_number_keeps_every_digit_and_its_scale(number):
    assert read_number(show_number(number)).as_tuple() == number.as_tuple()


@given(
    cents,
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE", "pt_BR"]),
    st.sampled_from(["{}", "{} €", "USD {}"]),
)
def test_an_amount_is_read_as_any_country_prints_it(amount, locale, frame):
    pattern = "#,##,##0.00" if locale == "en_IN" else "#,##0.00"
    assert read_number(frame.format(format_decimal(amount, pattern, locale=locale))) == amount


@given(st.text("0123456789,.' -+()€%", max_size=12))
def test_a_spelling_is_refused_or_keeps_its_digits(spelling):
    try:
        number = read_number(spelling)
    except ValueError:
        return
    assert "".join(map(str, number.as_tuple().digits)).lstrip("0") == "".join(filter(str.isdigit, spelling)).lstrip("0")


@pytest.mark.parametrize(
    ("fields", "total"),
    [
        ({"total": "1,234", "tax": "205.67"}, "1234"),
        ({"total": "1,234", "tax": "0,21"}, "1.234"),
        ({"total": "12,000", "currency": "JPY"}, "12000"),
        ({"total": "12.480 €", "tax": "1.992,61 €"}, "12480"),
        ({"total": "Rp 60.000", "currency": "IDR"}, "60000"),
        ({"total": "KWD 1.250", "tax": "0.25", "currency": "KWD"}, "1.250"),
        ({"total": "1.250", "currency": "KWD"}, "1.250"),
    ],
)
def test_the_rest_of_the_document_settles_a_mark_before_three_digits(fields, total):
    assert str(read_document(fields, "invoice").total) == total


@pytest.mark.parametrize(
    "fields", [{"total": "1,234"}, {"total": "12.480 €"}, {"total": "1,234", "currency": "KWD"}], ids=str
)
def test_a_mark_that_nothing_settles_is_not_guessed_at(fields):
    with pytest.raises(Invalid, match="may group thousands or start the decimals"):
        read_document(fields, "invoice")


@given(st.from_regex(r"[0-9]{1,3}([,.' ][0-9]{2,3}){0,3}", fullmatch=True), st.sampled_from(",."))
def test_what_an_extraction_means_a_page_and_an_answer_can_mean(spelling, grouping_mark):
    try:
        number = read_number(spelling, grouping_marks=grouping_mark)
    except ValueError:
        return
    assert number in meanings(spelling)
    assert number in number_readings(spelling)


def test_an_ambiguous_answer_keeps_its_sign():
    assert number_readings("-$1,250") == number_readings("(1.250)") == [Decimal(-1250), Decimal("-1.25")]


@pytest.mark.parametrize("odd", ["0,000", "0,125", "0.000", "1995.798", "199,5000"])
def test_an_amount_with_three_decimals_does_not_make_fractions_of_the_others(odd):
    assert read_number("12,345", grouping_marks=grouping_marks_in(["12,345", odd], "JPY")) == 12345
    assert grouping_marks_in(["1,250", odd]) is None
    assert grouping_marks_in(["1.250", "980,50", odd]) == "."
