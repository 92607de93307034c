"""The dates on a page: which day each means, and under what label it stands."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from crossfoot.page.date_order import Orders
from crossfoot.page.field_labels import (
    DateRole,
    date_headings,
    date_role,
    has_digits,
    heading_of,
    own_words,
    role_of_dated,
    role_of_heading,
)
from crossfoot.page.sheet import Place, Sheet, cells
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.dates import DateForm, PartOrder, compact_spellings, find_dates, find_with_unknown_month
from crossfoot.text.numbers import MONEY

_TIME_AFTER = re.compile(r"[ ,t#@-]{0,4}[0-9]{1,2} ?: ?[0-9]{2}")
_BETWEEN_ENDS_OF_A_PERIOD = re.compile(r" ?(?:[-~〜]|to|bis|au|al|a|t/m|tot|till|至|から) ?")
_MOST_DATES = 400
_WIDEST_ROW = 80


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


Labelled = tuple[PrintedDate, DateRole | None]


class Dates:
    def __init__(
        self, sheet: Sheet, vocabulary: Vocabulary, custom: Callable[[], Orders], fallback: PartOrder | None
    ) -> None:
        self._sheet, self._vocabulary, self._find_custom, self._fallback = sheet, vocabulary, custom, fallback
        self._forms = find_dates(sheet.text, sheet.words)
        self.all = [self._settled(form) for form in self._forms]

    def find(self, day: date) -> list[PrintedDate]:
        return [printed for printed in self.all if day in printed.days] or self._compact(day)

    def may_spell(self, day: date) -> bool:
        """Whether the day and the year stand around a word that may be the month in a language that is not listed."""
        matches = find_with_unknown_month(self._sheet.text, day)
        return any(not any(each.start < end and start < each.end for each in self.all) for start, end in matches)

    @cached_property
    def labelled(self) -> list[Labelled]:
        """The dates with their roles, in page order. Of very many, those at the head and the foot."""
        count, half = len(self.all), _MOST_DATES // 2
        indices = range(count) if count <= _MOST_DATES else [*range(half), *range(count - half, count)]
        return self._with_due_date([(self.all[index], self._role(index)) for index in indices])

    @cached_property
    def of_issue(self) -> PrintedDate | None:
        """The document's own date: the first under the most telling label, or else one that no label rules out."""
        for wanted in ("issue", "plain"):
            if found := next((printed for printed, role in self.labelled if role == wanted), None):
                return found
        excluded = {printed.days for printed, role in self.labelled if role == "due"}
        left = [(printed, role) for printed, role in self.labelled if role != "other" and printed.days not in excluded]
        if not left:
            return None
        first, role = left[0]
        is_the_only_day = all(printed.days == first.days for printed, _ in left)
        return first if is_the_only_day or role == "unclear" or self._is_a_stamp(first) else None

    @property
    def of_payment(self) -> PrintedDate | None:
        return next((printed for printed, role in self.labelled if role == "due"), None)

    def heads_a_row(self, printed: PrintedDate) -> bool:
        """Whether it dates a priced line, as on a hotel's or a carrier's bill."""
        is_priced = MONEY.search(self._sheet.after(printed.end)[:_WIDEST_ROW]) is not None
        return is_priced and not self._sheet.before(printed.start).strip()

    def is_of_a_payment(self, printed: PrintedDate) -> bool:
        return "tendered" in self._vocabulary.read(own_words(self._sheet.before(printed.start)), ("tendered",))

    def has_a_time(self, printed: PrintedDate) -> bool:
        return _TIME_AFTER.match(self._sheet.text, printed.end) is not None

    def earns_a_discount(self, printed: PrintedDate) -> bool:
        """Whether a rate stands beside it, as in "2% if paid by"."""
        return "%" in self._sheet.before(printed.start)[-_WIDEST_ROW:] + self._sheet.after(printed.end)[:_WIDEST_ROW]

    def _is_a_stamp(self, printed: PrintedDate) -> bool:
        """Whether a date stands as a till or a letter prints its own: with the time, or in the very first line."""
        is_beside_a_name = self._sheet.before(printed.start).endswith("  ") and not any(
            self._sheet.lines_above(printed.start, 1)
        )
        return is_beside_a_name or self.has_a_time(printed)

    def _with_due_date(self, dates: list[Labelled]) -> list[Labelled]:
        """Where a page says "due" but its layout is lost, the second and later of just two dates is that."""
        days = list({printed.days: None for printed, role in dates if role != "other"})
        if len(days) != 2 or days[0] > days[1] or any(role == "due" for _, role in dates):
            return dates
        if not self._vocabulary.find(self._sheet, ("due",)):
            return dates
        return [(printed, "due" if printed.days == days[1] and role is None else role) for printed, role in dates]

    def _settled(self, form: DateForm) -> PrintedDate:
        """Each kind of evidence in turn narrows the orders, unless it would leave none."""
        orders = frozenset(form.days)
        for evidence in (self._by_repetition, self._by_other_dates, self._by_custom, self._by_fallback):
            if len({form.days[order] for order in orders}) == 1:
                break
            orders = orders & evidence(form) or orders
        days = tuple({day: None for order, day in form.days.items() if order in orders})
        ruled_out = tuple(day for day in form.days.values() if day not in days)
        return PrintedDate(form.start, form.end, days + form.namesakes, ruled_out, is_ambiguous=len(days) > 1)

    def _by_repetition(self, form: DateForm) -> Orders:
        return frozenset(order for order, day in form.days.items() if day in self._certain_days)

    def _by_other_dates(self, form: DateForm) -> Orders:
        shown = self._orders_shown.get(form.mark)
        return shown | {"year_first"} if shown else frozenset()

    def _by_custom(self, form: DateForm) -> Orders:
        if form.mark == "." and "year_first" not in self._custom:
            return frozenset({"day_first"})  # no country writes the month first with full stops
        return self._custom

    def _by_fallback(self, form: DateForm) -> Orders:
        return frozenset({self._fallback} if self._fallback else {"day_first", "month_first"})

    @cached_property
    def _custom(self) -> Orders:
        return self._find_custom()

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
            for place in self._sheet.places_of(digits)
            if self._sheet.stands_alone(*place)
            and (order == "certain" or day.day > 12 or order in (self._custom or {order}))
        ]

    def _role(self, index: int) -> DateRole | None:
        printed, text = self.all[index], self._sheet.text
        margin = self._sheet.line_start(printed.start)
        earlier_end = self.all[index - 1].end if index else 0
        before = text[max(margin, min(earlier_end, printed.start)) : printed.start]
        following = self.all[index + 1].start if index + 1 < len(self.all) else printed.end
        if (earlier_end > margin and _BETWEEN_ENDS_OF_A_PERIOD.fullmatch(before)) or (
            _BETWEEN_ENDS_OF_A_PERIOD.fullmatch(text, printed.end, following)
        ):
            return "other"
        role = date_role(own_words(before), self._vocabulary)
        if role in (None, "plain") and (dated := role_of_dated(before, self._vocabulary)):
            return dated
        return role or self._role_by_heading(index, margin)

    def _role_by_heading(self, index: int, margin: int) -> DateRole | None:
        printed, line_end = self.all[index], self._sheet.line_end(self.all[index].start)
        row = [other for other in self.all[max(0, index - 4) : index + 5] if margin <= other.start < line_end]
        line = self._sheet.text[margin:line_end]
        if len(cells(line)) == 1 and (len(row) > 1 or line.strip() != self._sheet.text[printed.start : printed.end]):
            above = next(self._sheet.lines_above(printed.start, 1), "")
            headings = [] if has_digits(above) else date_headings(above, len(row), self._vocabulary)
            return headings[row.index(printed)] if len(headings) == len(row) else None
        role = role_of_heading(
            heading_of(Place(printed.start, printed.end), self._sheet, self._vocabulary), self._vocabulary
        )
        # A bare "Date" heads the lines of a table as often as the document's own date.
        return "unclear" if role == "plain" and MONEY.search(line) else role
