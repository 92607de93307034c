"""The figures that an explanation quotes, and which of the engine's each could be."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from typing import Literal

from crossfoot.checks import Page
from crossfoot.messages.pricing import EngineFigure, FigureRole, Pricing
from crossfoot.text.currencies import decimals_of, minor_unit
from crossfoot.text.dates import find_dates, month_names
from crossfoot.text.numbers import NUMBER, meanings

QuotationKind = Literal["money", "rate", "bare"]
RATES: frozenset[FigureRole] = frozenset({"tax_rate", "discount_rate"})
MONEY: frozenset[FigureRole] = frozenset(
    {"unit_price", "line_amount", "subtotal", "discount", "charges", "tax", "total"}
)
_ROLES_BY_KIND: dict[QuotationKind, frozenset[FigureRole]] = {
    "money": MONEY | {"other"},
    "rate": RATES | {"other"},
    "bare": MONEY | RATES | {"quantity", "other"},
}
_PER_CENT = re.compile(r" ?(?:%|per ?cent[o]?\b|pro[zc]ent\b|pour ?cent\b|por ci?ento\b|パーセント)")
_SCALES = {"k": 10**3, "thousand": 10**3, "万": 10**4, "m": 10**6, "million": 10**6, "billion": 10**9}
_SCALE = re.compile(r"(?: (?=[a-z]{2}))?(k|m|thousand|million|billion|万)(?![a-z])")
_CODE_BEFORE = re.compile(r"(?:[a-z]-?|#|[0-9][/:])$")
_CODE_AFTER = re.compile(r"[/:][0-9]|(?:st|nd|rd|th)\b|[年月]")
_LIST_MARKER = re.compile(r"^[ \t]*[0-9]{1,2}[.)] ", re.MULTILINE)
_WORD_BEFORE = re.compile(r"([a-z]*)[ .,]*$")
_WORD_AFTER = re.compile(r"\.? ?(?:de |of )?([a-z]*)")
_YEAR = re.compile(r"20[0-9]{2}")


@dataclass(frozen=True)
class Quotation:
    start: int
    end: int
    printed: str
    values: tuple[Decimal, ...]
    form: QuotationKind
    currencies: frozenset[str]
    """Those that its sign or code can mean."""

    def could_be(self, figure: EngineFigure) -> bool:
        return figure.role in _ROLES_BY_KIND[self.form]


def figures_by_value(pricing: Pricing) -> dict[Decimal, list[EngineFigure]]:
    """Prose drops the sign of a discount, and rounds money to the coin by either convention."""
    by_value: dict[Decimal, list[EngineFigure]] = {}
    coin = minor_unit(pricing.currency)
    for figure in pricing.figures:
        exact = abs(figure.value)
        roundings = (ROUND_HALF_UP, ROUND_HALF_EVEN) if figure.role in MONEY else ()
        for value in {exact, *(exact.quantize(coin, rounding) for rounding in roundings)}:
            by_value.setdefault(value, []).append(figure)
    return by_value


def quotations_in(page: Page, currency: str | None) -> Iterator[Quotation]:
    text = page.grid.text
    dated = {position for form in find_dates(text) for position in range(form.start, form.end)}
    markers = {marker.end() - 2 for marker in _LIST_MARKER.finditer(text)}
    for number in NUMBER.finditer(text):
        start, end = number.span()
        per_cent = _PER_CENT.match(text, end)
        currencies = frozenset() if per_cent else page.currencies.beside(start, end)
        form: QuotationKind = "rate" if per_cent else "money" if currencies else "bare"
        if form == "bare" and (start in dated or end in markers or _is_no_figure(text, number)):
            continue
        values = meanings(number[0])
        # 1,250 euros are never one and a quarter, but 1.250 dinars or 8.875% may be.
        values = values if decimals_of(currency) == 3 else values[-1:] if per_cent else values[:1]
        if scale := _SCALE.match(text, end):
            values = tuple(value * _SCALES[scale[1]] for value in values)
        end = suffix.end() if (suffix := per_cent or scale) else end
        yield Quotation(start, end, text[start:end], values, form, currencies)


def _is_no_figure(text: str, number: re.Match[str]) -> bool:
    """Part of a code, a time or a date."""
    start, end = number.span()
    if not number[0].isdigit():
        return False
    before = text[max(0, start - 16) : start]
    if _CODE_BEFORE.search(before) or _CODE_AFTER.match(text, end) or before.endswith("月"):
        return True
    previous, following = _WORD_BEFORE.search(before), _WORD_AFTER.match(text, end)
    beside_a_month = any(word and word[1].encode() in month_names() for word in (previous, following))
    if _YEAR.fullmatch(number[0]):
        return beside_a_month or (previous is not None and previous[1] == "in")
    return beside_a_month and len(number[0]) <= 2
