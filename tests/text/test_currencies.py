import pytest

from crossfoot.text.currencies import can_mean_currency, currencies_by_phrase, read_currency


def test_a_mark_that_names_a_currency_on_a_page_names_it_in_an_extraction():
    own = {mark: min(codes) for mark, codes in currencies_by_phrase("marks").items()}
    assert {mark: read_currency(mark) for mark in own} == own


@pytest.mark.parametrize(("sign", "code"), [("$", "CAD"), ("￥", "CNY"), ("kr.", "SEK"), ("Rs.", "INR"), ("元", "TWD")])
def test_a_shared_sign_is_not_guessed_at_and_contradicts_none_of_its_currencies(sign, code):
    with pytest.raises(ValueError, match="ambiguous"):
        read_currency(sign)
    assert (can_mean_currency(sign, code), can_mean_currency(sign, "EUR")) == (True, False)
