"""The dates on a page, which day each means, and the due dates that follow from its terms of payment."""

import calendar
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from crossfoot.page.currencies import Currencies
from crossfoot.page.text import PageText, Place, cached_property, overlap
from crossfoot.page.vocabulary import language_of
from crossfoot.text.dates import DateForm, PartOrder, compact_spellings, find_with_unknown_month, month_names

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


_MOST_TRIED = 10
_DAYS = r"days?|tage?n?|jours?|j|dias?|giorni|gg|dag(?:en|ar|e|er)?|dni|dnu|pv|paivaa|nap|zile|gun|hari|日|天|일"
_TERM = re.compile(rf"([0-9](?<![0-9.,].)[0-9]{{0,2}})[ -]?(?:[a-z]+ )?(?:{_DAYS})(?![a-z])")
_NET = re.compile(r"net(?<![a-z]net)(?:to)?[ -]?([0-9]{1,3})\b")
_COUNTS = {"one": 1, "einer": 1, "two": 2, "zwei": 2, "deux": 2, "twee": 2, "three": 3, "drei": 3, "four": 4, "vier": 4}
_WEEKS = re.compile(rf"\b([1-9]|{'|'.join(_COUNTS)}) (?:weeks?|wochen?|semaines?|semanas?|settimane|weken|veckor)\b")
_BY_THE_MONTH = re.compile(
    r"end of (?:the )?month|(?:following|next) month|\beom\b|monatsende|folgemonat|fin de mois|mois suivant|fine mese"
    r"|fin de mes|月末|翌月|月底|次月"
)
_DAY_OF_A_MONTH = re.compile(r"(?<![0-9])[0-9]{1,2}(?![0-9])")
_LAST_YEAR = 9000


@dataclass(slots=True)
class PrintedDate:
    start: int
    end: int
    days: tuple[date, ...]
    """What it means. There are several where nothing settles the order of day and month."""
    ruled_out: tuple[date, ...] = ()
    """What it would mean in an order that the page does not use."""
    is_ambiguous: bool = False

    @property
    def iso(self) -> str | None:
        return str(self.days[0]) if len(self.days) == 1 else None


class Dates:
    def __init__(
        self,
        grid: PageText,
        forms: list[DateForm],
        currencies: Currencies,
        currency: str | None,
        fallback: PartOrder | None,
    ) -> None:
        self._grid, self._forms, self._fallback = grid, forms, fallback
        self._currencies, self._currency = currencies, currency
        self.all = [self._settled(form) for form in forms]

    def find(self, day: date) -> list[PrintedDate]:
        return [printed for printed in self.all if day in printed.days] or self._compact(day)

    def meant_by(self, form: DateForm) -> tuple[date, ...]:
        """The days that a typed date can mean. Only the page's dates, or full stops in its country, rule one out."""
        shown = self._orders_shown.get(form.mark, frozenset())
        if form.mark == "." and (shown or self._custom == {"day_first"}):
            shown |= {"day_first"}
        days = [day for order, day in form.days.items() if order in shown] or form.days.values()
        return *days, *form.namesakes

    def may_spell(self, day: date) -> bool:
        """Whether the day and the year stand around a word that may be the month in a language that is not listed."""
        return self._any_is_unread(find_with_unknown_month(self._grid.text, day))

    def has_without_its_year(self, day: date) -> bool:
        """Whether a day and its month's name stand with no year, as in "Due by Mar 16"."""
        names = "|".join(re.escape(name.decode()) for name, months in month_names().items() if day.month in months)
        bare = rf"\b(?:(?:{names})\.? 0?{day.day}|0?{day.day}\.? (?:{names}))(?:st|nd|rd|th)?\b"
        return self._any_is_unread(each.span() for each in islice(re.finditer(bare, self._grid.text), _MOST_TRIED))

    def _any_is_unread(self, spans: Iterable[tuple[int, int]]) -> bool:
        return any(not any(overlap(each, Place(*span)) for each in self.all) for span in spans)

    def _settled(self, form: DateForm) -> PrintedDate:
        """Each kind of evidence in turn narrows the orders, unless it would leave none."""
        orders, evidence = frozenset(form.days), self._evidence(form)
        while len({form.days[order] for order in orders}) != 1 and (allowed := next(evidence, None)) is not None:
            orders = orders & allowed or orders
        days = tuple({day: None for order, day in form.days.items() if order in orders})
        ruled_out = tuple(day for day in form.days.values() if day not in days)
        return PrintedDate(form.start, form.end, days + form.namesakes, ruled_out, is_ambiguous=len(days) > 1)

    def _evidence(self, form: DateForm) -> Iterator[Orders]:
        """The orders that each kind of evidence allows, from the surest down."""
        shown = self._orders_shown.get(form.mark, frozenset())
        # No country writes the month first with full stops, though a page may show that it does.
        if form.mark == "." and "month_first" not in shown:
            yield _DAY | _YEAR
        yield frozenset(order for order, day in form.days.items() if day in self._certain_days)
        if shown:
            yield shown | _YEAR
        # 26.04.19 is in 2019 if another date prints that year in full.
        yield frozenset(order for order, day in form.days.items() if day.year in self._full_years)
        yield _DAY if form.mark == "." and "year_first" not in self._custom else self._custom
        yield frozenset({self._fallback}) if self._fallback else _DAY | _MONTH

    @cached_property
    def _custom(self) -> Orders:
        """The orders of the place that the page comes from. Empty where nothing shows it."""
        grid, currencies, currency = self._grid, self._currencies, self._currency
        language = language_of(grid)  # it decides, unless it is English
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

    @cached_property
    def _full_years(self) -> set[int]:
        """The years of the dates that can be in only one."""
        years = ({day.year for day in form.days.values()} for form in self._forms)
        return {min(each) for each in years if len(each) == 1}

    @cached_property
    def _certain_days(self) -> frozenset[date]:
        return frozenset(form.days["certain"] for form in self._forms if "certain" in form.days)

    @cached_property
    def _orders_shown(self) -> dict[str, Orders]:
        """For each mark, the orders that dates such as 25/03/2026 prove."""
        shown: dict[str, Orders] = {}
        for form in self._forms:
            if len(orders := form.days.keys() & {"day_first", "month_first"}) == 1:
                shown[form.mark] = shown.get(form.mark, frozenset()).union(orders)
        return shown

    def _compact(self, day: date) -> list[PrintedDate]:
        return [
            PrintedDate(place.start, place.end, (day,))
            for digits, order in compact_spellings(day).items()
            for place in self._grid.places_of(digits)
            if self._grid.stands_alone(place)
            and (order == "certain" or day.day > 12 or order in (self._custom or {order}))
        ]


def due_dates(grid: PageText, issued: date) -> set[date]:
    """The day of issue itself, and each printed number of days after it, plainly or to the end of a month.

    >>> sorted(str(day) for day in due_dates(PageText("Terms: net 30"), date(2026, 3, 17)))
    ['2026-03-17', '2026-04-16', '2026-04-30']
    """
    days = {issued}
    if issued.year >= _LAST_YEAR:
        return days
    terms = terms_in_days(grid)
    terms |= {7 * (_COUNTS.get(count) or int(count)) for count in _WEEKS.findall(grid.text)}
    for term in map(timedelta, terms):
        days |= {issued + term, _end_of_month(issued + term), _end_of_month(issued) + term}
    if monthly := _BY_THE_MONTH.search(grid.text):
        days |= _by_the_month(grid.before(monthly.start())[-20:] + grid.after(monthly.start())[:30], issued)
    return days


def terms_in_days(grid: PageText) -> set[int]:
    return set(map(int, _TERM.findall(grid.text) + _NET.findall(grid.text)))


def _by_the_month(terms: str, issued: date) -> set[date]:
    """The end of this month or the next, or the day of the next that the terms name."""
    end = _end_of_month(issued)
    named = {end + timedelta(int(day)) for day in _DAY_OF_A_MONTH.findall(terms)}
    return {end, _end_of_month(end + timedelta(1)), *named}


def _end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])
