"""Whether a date is the document's own, or its due date."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from crossfoot.page.dates import Dates, PrintedDate, terms_in_days
from crossfoot.page.grid import Grid
from crossfoot.page.labels import Label, Labels
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, DateRole, date_role, number_role
from crossfoot.page.roles import Fault, Labelled, Rival, Standing, holding, how_far_down
from crossfoot.page.text import cached_property
from crossfoot.page.vocabulary import Vocabulary

_Role = DateRole | Literal["line", "period", "sentence", "none"]
"""A date without a label may stand in a priced row, at either end of a period, in running text, or by itself."""

_RANKS: dict[_Role, int] = {"issue": 4, "plain": 3, "unclear": 2, "none": 2, "sentence": 1}
"""How well each role fits the document's own date. The others do not fit at all."""
_PLAIN, _OPEN = _RANKS["plain"], _RANKS["none"]

_TIME_AFTER = re.compile(r"[ ,t#@-]{0,4}(?:[a-z]{4,5}:? ?)?[0-9]{1,2} ?: ?[0-9]{2}")
_TIME_BEFORE = re.compile(r"[0-9]:[0-9]{2} ?(?:[ap]m)? +\Z")
_BETWEEN_ENDS_OF_A_PERIOD = re.compile(r" {0,2}(?:[-~〜]|to|thru|through|bis|au|al|a|do|t/m|tot|till|至|から) {0,2}")
_AFTER_A_TOWN = re.compile(r"(?:^|  )[^\W\d]{3,20}(?: [^\W\d]{1,12})?,(?: [a-z]{1,4})? \Z")
_AFTER_A_DASH = re.compile(r"[a-z]{3} [0-9]{1,2} - \Z")
_NUMBER = re.compile(r"[0-9]+")
_USUAL_TERMS = frozenset({7, 10, 14, 15, 21, 28, 30, 31, 45, 60, 61, 90})
_HEAD_ROWS = 25
_WITH_A_RATE = re.compile(r" [^\W\d]{2,12}\.? [0-9.,]{1,4} ?% ?([^\W\d]{2,20})")
_NEXT_ROWS = 4
_MOST_DATES = 120
_MOST_PLACES = 10
_WORDS_IN_A_SENTENCE = 9


class DateRoles:
    def __init__(self, grid: Grid, dates: Dates, labels: Labels, vocabulary: Vocabulary, document_type: str) -> None:
        self._grid, self._dates, self._labels, self._vocabulary = grid, dates, labels, vocabulary
        self._document_type = document_type
        self._roles: dict[int, tuple[_Role, Label | None]] = {}

    def of_issue(self, day: date) -> Standing | None:
        """How a day stands as the document's own date. None if it is not printed."""
        if not (places := self._dates.find(day)[:_MOST_PLACES]):
            return None
        if proof := self._labelled(places, "issue"):
            return Standing(places, proof)
        others = [each for each in self._printed if day not in each.days]
        if fault := self._fault(places, others):
            return Standing(places, fault=fault)
        proof = self._labelled(places, "plain")
        earlier = proof and [each for each in others if each.start < proof.place.start]
        if proof and not self._labelled(earlier or [], "plain"):
            return Standing(places, proof)
        return Standing(places, signs=self.signs(day))

    def of_payment(self, day: date) -> Standing | None:
        """How a day stands as the due date. It yields only where it has another label and a rival has its own."""
        if not (places := self._dates.find(day)[:_MOST_PLACES]):
            return None
        if proof := self._labelled(places, "due"):
            return Standing(places, proof)
        has_another_role = all(self._role(each)[0] in ("issue", "plain", "other", "line", "period") for each in places)
        rivals = [each for each in self._printed if self._role(each)[0] == "due"] if has_another_role else []
        rivals = [each for each in rivals if not self._earns_a_discount(each)]
        return Standing(places, fault=Fault("other", places[0], _only(rivals)) if rivals else None)

    def proven(self, role: Literal["issue", "due"]) -> Rival | None:
        """The date that the page's labels prove in a role."""
        for each in ("issue", "plain") if role == "issue" else (role,):
            if labelled := [printed for printed in self._printed if self._role(printed)[0] == each]:
                return _only(labelled)
        return None

    def labels(self) -> list[Label]:
        """The known labels of the page's dates."""
        return [label for each in self._printed if (label := self._role(each)[1])]

    def signs(self, day: date) -> frozenset[str]:
        places = self._dates.find(day)[:_MOST_PLACES]
        gaps = {(each.days[0] - day).days for each in self._printed if day not in each.days}
        return frozenset(f"label_{self._role(each)[0]}" for each in places) | holding(
            only_date=not gaps,
            first_date=gaps and places[0] is self._printed[0],
            earliest=gaps and min(gaps) > 0,
            latest=gaps and max(gaps) < 0,
            repeated=len(places) > 1,
            has_a_time=any(map(self._has_a_time, places)),
            starts_the_terms=gaps and gaps & self._terms,
            **{how_far_down(self._grid.row_index(places[0].start)): True},
        )

    def _fault(self, places: list[PrintedDate], others: list[PrintedDate]) -> Fault | None:
        best = max(places, key=self._rank)
        rank, roles = self._rank(best), {self._role(each)[0] for each in places}
        name = "due" if "due" in roles else "other" if self._role(best)[0] == "other" else "outranked"
        if better := [each for each in others if self._outranks(each, best)]:
            return Fault(name, best, self.proven("issue") if max(map(self._rank, better)) >= _PLAIN else None)
        if self._document_type == "receipt":
            is_timed = rank == 0 or any(map(self._has_a_time, places))
            equals = (each for each in others if self._rank(each) == rank)
            return None if is_timed or not any(map(self._has_a_time, equals)) else Fault(name, best)
        if not rank:
            # With no date of its own, a bill goes by the last thing that it is for.
            is_the_last = all(each.days[0] < best.days[0] for each in others if self._role(each)[0] != "due")
            is_only_due = name == "due" and (others or len(places) == 1)
            return Fault(name, best) if is_only_due or (name == "other" and not is_the_last) else None
        equals = (each for each in others if self._rank(each) == rank)
        return next(filter(None, (self._tie_broken(best, each, name) for each in equals)), None)

    def _outranks(self, rival: PrintedDate, own: PrintedDate) -> bool:
        """A plainer label counts, unless it is in the small print or may be that of an invoice that is cited."""
        rank, its = self._rank(own), self._rank(rival)
        if its <= rank or "\n" in self._grid.text[rival.start : rival.end]:
            return False
        label = self._role(rival)[1]
        if rank == _PLAIN and (self._document_type != "invoice" or not (label and label.is_sure)):
            return False
        is_the_issue = its > _PLAIN and self._document_type != "receipt"
        if its < _PLAIN and self._role(own)[0] not in ("due", "other"):
            return rival.start < own.start
        return is_the_issue or not rank or rival.start < max(own.start, len(self._grid.text) // 2)

    def _tie_broken(self, own: PrintedDate, rival: PrintedDate, name: str) -> Fault | None:
        """Of two dates that are labelled alike, the later yields if it looks like a due date or both are plain."""
        gap = (own.days[0] - rival.days[0]).days
        if gap in self._terms or (name == "due" and rival.start < own.start):
            return Fault("due", own)
        if rival.start > own.start or self._grid.row_index(rival.start) > _HEAD_ROWS:
            return None
        is_next = self._grid.row_index(own.start) - self._grid.row_index(rival.start) <= _NEXT_ROWS
        if gap in _USUAL_TERMS and is_next:
            return Fault("due", own)
        return Fault("outranked", own) if self._rank(own) == _PLAIN else None

    def _labelled(self, places: Sequence[PrintedDate], role: _Role) -> Labelled | None:
        found = ((place, *self._role(place)) for place in places)
        return next((Labelled(place, label) for place, its, label in found if its == role and label), None)

    def _rank(self, place: PrintedDate) -> int:
        return _RANKS.get(self._role(place)[0], 0)

    def _role(self, place: PrintedDate) -> tuple[_Role, Label | None]:
        if place.start not in self._roles:
            label, role = self._dating(place) or self._labels.find(place, date_role) or (None, None)
            self._roles[place.start] = self._in_context(place, role, label), label
        return self._roles[place.start]

    def _in_context(self, place: PrintedDate, role: DateRole | None, label: Label | None) -> _Role:
        grid, words = self._grid, label.text if label else ""
        if self._document_type == "receipt" and role in ("other", "unclear"):
            # A receipt is dated by its sale or its payment.
            is_of_the_sale = {"tendered", "order"}.intersection(self._vocabulary.read(words, ("tendered", "order")))
            role = "plain" if is_of_the_sale else role
        if role == "issue" and self._document_type == "credit_note":
            role = "unclear" if "invoice" in self._vocabulary.read(words, ("credit_note", "invoice")) else role
        if label and label.position != "left" and self._is_a_guess(place, role, label):
            role = None
        if role in ("issue", "due", "other"):
            return role
        if place.start in self._in_periods or _AFTER_A_DASH.search(grid.before(place.start)[-12:]):
            return "period"
        is_beside_its_label = label is not None and label.position == "left"
        if role is None and self._follows_a_town(place):
            return "unclear"
        if (label and label.position == "column" and role) or (not is_beside_its_label and self._is_of_a_line(place)):
            return "line"
        if role:
            return role
        return "sentence" if grid.cell_at(place.start).text.count(" ") >= _WORDS_IN_A_SENTENCE else "none"

    def _is_a_guess(self, place: PrintedDate, role: DateRole | None, label: Label) -> bool:
        """Whether a label that is not in front of a date may be another's."""
        if label.position == "stacked":
            return role == "other"
        front = self._labels.left(place.start)
        has_its_own_words = front is not None and front.position == "left" and not front.distance
        is_bare = role == "other" and "date" not in self._vocabulary.read(label.text, ("date",)) and " " in label.text
        return has_its_own_words or is_bare or (not label.is_sure and role != "plain")

    def _earns_a_discount(self, place: PrintedDate) -> bool:
        """Whether a date is the last day for a discount, as in "bis 19.05.2026 mit 2% Skonto"."""
        terms = _WITH_A_RATE.match(self._grid.text, place.end)
        kinds = self._vocabulary.read(terms[1], ("aside", "discount")) if terms else ()
        return "aside" in kinds or "discount" in kinds

    def _follows_a_town(self, place: PrintedDate) -> bool:
        return _AFTER_A_TOWN.search(self._grid.before(place.start)[-40:]) is not None

    def _is_of_a_line(self, place: PrintedDate) -> bool:
        row = self._grid.row_index(place.start)
        return self._grid.is_priced(row) and not (self._document_type == "receipt" and self._has_a_time(place))

    def _dating(self, place: PrintedDate) -> tuple[Label, DateRole] | None:
        """In "Invoice 17 of 3 May" and "Order 5, dated 2 May", the date is of whatever the number is of."""
        label = self._labels.left(place.start)
        if label is None or label.position != "left":
            return None
        named, *rest = _NUMBER.split(label.text)  # a short number does not end a label
        if self._vocabulary.read(rest[-1] if rest else named, ("dated",)) not in (("dated",), ()):
            return None
        front = label if rest else self._labels.left(label.start)
        if front is None or not (rest or front.position == "row"):
            return None
        role = number_role(named.strip() if rest else front.text, self._vocabulary)
        if role in (None, "plain", "unclear"):
            return None
        is_own = role in DOCUMENTS and (role == "credit_note") == (self._document_type == "credit_note")
        is_a_line = self._grid.is_priced(self._grid.row_index(place.start))
        is_cited = is_a_line or self._vocabulary.read(front.text, DOCUMENTS).count(UNKNOWN) > 1
        dated: DateRole = (
            "other" if role not in DOCUMENTS or is_a_line else "issue" if is_own and not is_cited else "unclear"
        )
        return replace(front, end=label.end, position="left"), dated

    def _has_a_time(self, place: PrintedDate) -> bool:
        text = self._grid.text
        return bool(_TIME_AFTER.match(text, place.end) or _TIME_BEFORE.search(self._grid.before(place.start)[-12:]))

    @cached_property
    def _printed(self) -> list[PrintedDate]:
        every, half = self._dates.all, _MOST_DATES // 2
        return every if len(every) <= _MOST_DATES else every[:half] + every[-half:]

    @cached_property
    def _terms(self) -> set[int]:
        return terms_in_days(self._grid) - {0}

    @cached_property
    def _in_periods(self) -> set[int]:
        pairs = pairwise(self._printed)
        text = self._grid.text
        joined = (pair for pair in pairs if _BETWEEN_ENDS_OF_A_PERIOD.fullmatch(text, pair[0].end, pair[1].start))
        return {end.start for pair in joined for end in pair}


def _only(dates: list[PrintedDate]) -> Rival | None:
    days = {each.iso for each in dates}
    return Rival(dates[0].iso, dates[0]) if len(days) == 1 and dates[0].iso else None
