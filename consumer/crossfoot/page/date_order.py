"""Whether the place that a page comes from writes the day, the month or the year first."""

import re

from crossfoot.page.currencies import Currencies
from crossfoot.page.text import PageText
from crossfoot.page.vocabulary import language_of
from crossfoot.text.dates import PartOrder

Orders = frozenset[PartOrder]

_DAY: Orders = frozenset({"day_first"})
_MONTH: Orders = frozenset({"month_first"})
_YEAR: Orders = frozenset({"year_first"})
# Any language or currency that is not listed puts the day first.
_BY_LANGUAGE = {"ja": _YEAR, "zh": _YEAR, "ko": _YEAR, "hu": _YEAR, "sv": _YEAR}
_BY_CURRENCY = {
    "USD": _MONTH,
    **dict.fromkeys(["CAD", "PHP"], _DAY | _MONTH),
    **dict.fromkeys(["JPY", "CNY", "KRW", "TWD", "HUF", "SEK"], _YEAR),
}
_DIALLING_CODE_OUTSIDE_AMERICA = re.compile(r"\+ ?[2-9][0-9][0-9 ()-]{8}")


def customary_orders(grid: PageText, currencies: Currencies, currency: str | None) -> Orders:
    """By language; for English, by the countries shown and the currency. Empty where nothing shows it."""
    language = language_of(grid)
    if language not in (None, "en"):
        orders = _BY_LANGUAGE.get(language or "", _DAY)
        orders |= _DAY if currency in ("HKD", "MOP", "SGD", "MYR") else frozenset()  # in Chinese too
        is_american = currency == "USD" and "USD" in currencies.of_places
        return orders | _MONTH if is_american or currency == "CAD" else orders
    if currency and currency != "USD":
        # Americans seldom bill in another currency, so their address on such a page is taken for the buyer's.
        only_american = currencies.of_places == {"USD"}
        return _BY_CURRENCY.get(currency, _DAY) | (_MONTH if only_american else frozenset())
    if currencies.has_american_address_and_telephone and not _DIALLING_CODE_OUTSIDE_AMERICA.search(grid.text):
        return _MONTH  # whatever country the restaurant is named after
    orders = frozenset(order for code in currencies.of_places for order in _BY_CURRENCY.get(code, _DAY))
    if (b"vat" in grid.words and not orders) or _DIALLING_CODE_OUTSIDE_AMERICA.search(grid.text):
        orders |= _DAY
    codes = [currency] if currency else currencies.priced_in
    return orders or frozenset(order for code in codes for order in _BY_CURRENCY.get(code, _DAY))
