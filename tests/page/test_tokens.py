"""One scan tells a page's dates, times, rates, numbers and codes apart."""

from datetime import date
from decimal import Decimal
from itertools import pairwise

from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfoot.page import Page


def of_kind(kind, texts):
    return texts.map(lambda text: (kind, text))


figures = st.builds(
    lambda cents, locale: format_decimal(Decimal(cents).scaleb(-2), "#,##0.00", locale=locale),
    st.integers(1, 10**11),
    st.sampled_from(["en_US", "de_DE", "de_CH"]),
)
days = st.builds(
    date.strftime,
    st.dates(date(2000, 1, 1), date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%b %d, %Y"]),
)
values = st.one_of(
    of_kind("amount", figures),
    of_kind("date", days),
    of_kind("time", st.times().map(lambda time: f"{time:%H:%M}")),
    of_kind("rate", st.builds("{}{}%".format, st.integers(0, 99), st.sampled_from(["", ".5", ",25", ".87500"]))),
    of_kind("integer", st.integers(0, 99_999).map(str)),
    of_kind("code", st.builds("{}{}".format, st.sampled_from(["INV-", "AB/", "2026-X"]), st.integers(100, 10**6))),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(values, max_size=8), st.sampled_from([" rope ", "\nRope: ", "  Größe\t", " | ﬁg | "]))
def test_each_value_is_one_token_of_its_kind_and_points_at_the_original(printed, between):
    page = Page(between + between.join(text for _, text in printed))
    assert [(token.kind, page.printed(token)) for token in page.tokens.all] == printed


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789.,:/-%' \nax€", max_size=40))
def test_tokens_are_in_order_and_never_overlap(text):
    page = Page(text)
    tokens = page.tokens.all
    assert all(one.end <= other.start for one, other in pairwise(tokens))
    assert all(token.text == page.grid.text[token.start : token.end] != "" for token in tokens)
    assert all(page.tokens.at(token.start) is token for token in tokens)
