"""The dates on a page, and which day each means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

from crossfoot.page.date_order import Orders
from crossfoot.page.text import PageText, Place, overlap
from crossfoot.text.dates import DateForm, PartOrder, compact_spellings, find_with_unknown_month, month_names

_MOST_TRIED = 10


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
        self, grid: PageText, forms: list[DateForm], custom: Callable[[], Orders], fallback: PartOrder | None
    ) -> None:
        self._grid, self._forms, self._find_custom, self._fallback = grid, forms, custom, fallback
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
        matches = find_with_unknown_month(self._grid.text, day)
        return any(not any(each.start < end and start < each.end for each in self.all) for start, end in matches)

    def has_without_its_year(self, day: date) -> bool:
        """Whether a day and its month's name stand with no year, as in "Due by Mar 16"."""
        names = "|".join(re.escape(name.decode()) for name, months in month_names().items() if day.month in months)
        bare = re.finditer(
            rf"\b(?:(?:{names})\.? 0?{day.day}|0?{day.day}\.? (?:{names}))(?:st|nd|rd|th)?\b", self._grid.text
        )
        return any(
            not any(overlap(each, Place(*match.span())) for each in self.all) for match in islice(bare, _MOST_TRIED)
        )

    def _settled(self, form: DateForm) -> PrintedDate:
        """Each kind of evidence in turn narrows the orders, unless it would leave none."""
        orders = frozenset(form.days)
        for evidence in self._kinds_of_evidence:
            if len({form.days[order] for order in orders}) == 1:
                break
            orders = orders & evidence(form) or orders
        days = tuple({day: None for order, day in form.days.items() if order in orders})
        ruled_out = tuple(day for day in form.days.values() if day not in days)
        return PrintedDate(form.start, form.end, days + form.namesakes, ruled_out, is_ambiguous=len(days) > 1)

    @property
    def _kinds_of_evidence(self) -> tuple[Callable[[DateForm], Orders], ...]:
        own = self._by_full_stops, self._by_repetition, self._by_other_dates
        return *own, self._by_years, self._by_custom, self._by_fallback

    def _by_full_stops(self, form: DateForm) -> Orders:
        """No country writes the month first with full stops, though a page may show that it does."""
        is_dotted = form.mark == "." and "month_first" not in self._orders_shown.get(".", ())
        return frozenset({"day_first", "year_first"} if is_dotted else ())

    def _by_years(self, form: DateForm) -> Orders:
        """26.04.19 is in 2019 if another date prints that year in full."""
        return frozenset(order for order, day in form.days.items() if day.year in self._full_years)

    def _by_repetition(self, form: DateForm) -> Orders:
        return frozenset(order for order, day in form.days.items() if day in self._certain_days)

    def _by_other_dates(self, form: DateForm) -> Orders:
        shown = self._orders_shown.get(form.mark)
        return shown | {"year_first"} if shown else frozenset()

    def _by_custom(self, form: DateForm) -> Orders:
        if form.mark == "." and "year_first" not in self._custom:
            return frozenset({"day_first"})
        return self._custom

    def _by_fallback(self, form: DateForm) -> Orders:
        return frozenset({self._fallback} if self._fallback else {"day_first", "month_first"})

    @cached_property
    def _custom(self) -> Orders:
        return self._find_custom()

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
            PrintedDate(*place, (day,))
            for digits, order in compact_spellings(day).items()
            for place in self._grid.places_of(digits)
            if self._grid.stands_alone(*place)
            and (order == "certain" or day.day > 12 or order in (self._custom or {order}))
        ]
