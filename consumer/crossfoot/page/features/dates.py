"""The candidates for the invoice date and the due date."""

import re
from datetime import date
from functools import cached_property

from crossfoot.page.candidates import Candidate, bucket
from crossfoot.page.dates import Dates, PrintedDate
from crossfoot.page.grid import Grid
from crossfoot.page.labels import Label, Labels
from crossfoot.page.meanings import DOCUMENTS, DateRole, date_role, number_role
from crossfoot.page.terms import terms_in_days
from crossfoot.page.vocabulary import Vocabulary

_TIME_AFTER = re.compile(r"[ ,t#@-]{0,4}(?:[a-z]{4,5}:? ?)?[0-9]{1,2} ?: ?[0-9]{2}")
_TIME_BEFORE = re.compile(r"[0-9]:[0-9]{2} ?(?:[ap]m)? +\Z")
_BETWEEN_ENDS_OF_A_PERIOD = re.compile(r" ?(?:[-~〜]|to|bis|au|al|a|t/m|tot|till|至|から) ?")
_AFTER_A_TOWN = re.compile(r"(?:^|  )[^\W\d]{3,20}(?: [^\W\d]{1,12})?, (?:[a-z]{2,4} )?\Z")
_NUMBER = re.compile(r"[0-9]+")
_MOST_DATES = 200
_MOST_PLACES = 10
_A_YEAR = 366


class DateCandidates:
    def __init__(self, grid: Grid, dates: Dates, labels: Labels, vocabulary: Vocabulary, document_type: str) -> None:
        self._grid, self._dates, self._labels, self._vocabulary = grid, dates, labels, vocabulary
        self._document_type = document_type
        half = _MOST_DATES // 2
        self._printed = dates.all if len(dates.all) <= _MOST_DATES else dates.all[:half] + dates.all[-half:]

    def of(self, value: str) -> Candidate | None:
        day = date.fromisoformat(value)
        if known := next((candidate for days, candidate in self._by_days.items() if day in days), None):
            return known
        places = self._dates.find(day)
        return self._describe(places) if places else None

    def likely(self) -> list[Candidate]:
        return list(self._by_days.values())

    every = likely

    def are_alike(self, one: Candidate, other: Candidate) -> bool:
        return one is other

    @cached_property
    def _by_days(self) -> dict[tuple[date, ...], Candidate]:
        places: dict[tuple[date, ...], list[PrintedDate]] = {}
        for printed in self._printed:
            places.setdefault(printed.days, []).append(printed)
        candidates = {days: self._describe(each) for days, each in places.items()}
        for feature in ("label_issue", "label_plain", "label_due"):
            having = [candidate for candidate in candidates.values() if feature in candidate.labelled]
            if len(having) > 1:
                min(having, key=lambda each: each.labelled[feature][0].start).features.add(f"{feature}_first")
        return candidates

    def _describe(self, places: list[PrintedDate]) -> Candidate:
        grid, day, first = self._grid, places[0].days[0], places[0]
        others = self._days - {day}
        candidate = Candidate(first.iso or "", places, {"bias", bucket("row", grid.row_index(first.start), 2, 12, 30)})
        for place in places[:_MOST_PLACES]:
            if found := self._dating(place) or self._labels.find(place, date_role):
                label, role = found
                if role == "issue" and self._is_of_the_credited_invoice(label):
                    role = "unclear"
                is_of_a_payment = "tendered" in self._vocabulary.read(label.text, ("tendered",))
                if is_of_a_payment and self._document_type == "receipt":
                    role = "issue"
                is_a_line = label.position == "column" or grid.is_priced(grid.row_index(place.start))
                candidate.add_label(f"{role}_of_a_line" if is_a_line and role == "plain" else role, place, label)
                candidate.add(label_of_a_payment=is_of_a_payment)
        gaps = {(other - day).days for other in others}
        candidate.add(
            only_date=not others,
            first_date=others and first is self._printed[0],
            earliest=others and min(gaps) > 0,
            latest=others and max(gaps) < 0,
            far_from_the_others=others and min(map(abs, gaps)) > _A_YEAR,
            far_before_another=others and max(gaps) > _A_YEAR,
            after_a_town=_AFTER_A_TOWN.search(grid.before(first.start)[-40:]),
            repeated=len(places) > 1,
            has_a_time=any(map(self._has_a_time, places[:_MOST_PLACES])),
            only_in_periods=all(place.start in self._in_periods for place in places),
            only_in_priced_rows=all(grid.is_priced(grid.row_index(place.start)) for place in places[:_MOST_PLACES]),
            beside_a_rate="%" in grid.before(first.start)[-80:] + grid.after(first.end)[:80],
            starts_the_terms=gaps & self._terms,
            ends_the_terms={-gap for gap in gaps} & self._terms,
        )
        if self._document_type in ("receipt", "credit_note"):
            candidate.features |= {f"{name}_on_{self._document_type}" for name in candidate.features & _BY_TYPE}
        return candidate

    def _dating(self, place: PrintedDate) -> tuple[Label, DateRole] | None:
        """In "Invoice 17 of 3 May" and "Order 5, dated 2 May", the date is of whatever the number is of."""
        label = self._labels.left(place.start)
        if label is None or label.position != "left":
            return None
        named, *rest = _NUMBER.split(label.text)  # a short number does not end a label
        if self._vocabulary.read(rest[-1] if rest else named, ("dated",)) not in (("dated",), ()):
            return None
        front = label if rest else self._labels.left(label.start)
        is_of_a_number = front and (rest or front.position == "row")
        role = (
            number_role(named.strip() if rest else front.text, self._vocabulary) if front and is_of_a_number else None
        )
        if front is None or role in (None, "plain", "unclear"):
            return None
        is_own = role in DOCUMENTS and (role == "credit_note") == (self._document_type == "credit_note")
        return front._replace(end=label.end), "issue" if is_own else "other"

    def _is_of_the_credited_invoice(self, label: Label) -> bool:
        return self._document_type == "credit_note" and "invoice" in self._vocabulary.read(
            label.text, ("credit_note", "invoice")
        )

    def _has_a_time(self, place: PrintedDate) -> bool:
        text = self._grid.text
        return bool(_TIME_AFTER.match(text, place.end) or _TIME_BEFORE.search(self._grid.before(place.start)[-12:]))

    @cached_property
    def _days(self) -> set[date]:
        return {printed.days[0] for printed in self._printed}

    @cached_property
    def _terms(self) -> set[int]:
        return terms_in_days(self._grid) - {0} if len(self._days) > 1 else set()

    @cached_property
    def _in_periods(self) -> set[int]:
        pairs = zip(self._printed, self._printed[1:], strict=False)
        joined = (
            pair for pair in pairs if _BETWEEN_ENDS_OF_A_PERIOD.fullmatch(self._grid.text, pair[0].end, pair[1].start)
        )
        return {end.start for pair in joined for end in pair}


_BY_TYPE = frozenset({"label_issue", "label_other", "has_a_time", "earliest", "latest", "first_date"})
