"""The candidates for the document's own number and the order's."""

import re
from collections.abc import Sequence
from functools import cached_property

from crossfoot.page.candidates import Candidate, bucket
from crossfoot.page.grid import Grid
from crossfoot.page.identifiers import Identifiers
from crossfoot.page.labels import Labels
from crossfoot.page.meanings import DOCUMENTS, number_role
from crossfoot.page.text import Located, Place, overlap
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.folding import squeezed

_PREFIX = re.compile(r"[a-z]{2,}")
_YEAR = re.compile(r"(?<![0-9])20[0-9]{2}|^[a-z-]*20[12][0-9]")
_TELEPHONE = re.compile(
    r"\+ ?[0-9][0-9 ()./-]{7,20}[0-9]|\([0-9]{2,5}\) ?[0-9][0-9 -]{5,12}|\b[0-9]{3}[-.][0-9]{3}[-.][0-9]{4}\b"
)
_GROUPS = re.compile(r"(?: [0-9]{2,4}(?![-/.,:%\w])){1,8}")
_POSTCODE = re.compile(r"[0-9]{4,6}(?:-[0-9]{3,4})?")
_TOWN_AFTER = re.compile(r",? [^\W\d]{3}")
_TOWN_BEFORE = re.compile(r"(?:[^\W\d]{3},|\b[a-z]{2,3}) \Z")
_MOST_TOKENS = 300
_MOST_PLACES = 10
_HEAD_ROWS = 25
_SHORTEST = 3


class NumberCandidates:
    def __init__(
        self,
        grid: Grid,
        tokens: Tokens,
        labels: Labels,
        identifiers: Identifiers,
        vocabulary: Vocabulary,
        document_type: str,
    ) -> None:
        self._grid, self._tokens, self._labels, self._identifiers = grid, tokens, labels, identifiers
        self._vocabulary, self._document_type = vocabulary, document_type
        self._known: dict[str, Candidate] = {}

    def of(self, value: str) -> Candidate | None:
        places = self._identifiers.find(value)
        return self._describe(places) if places else None

    def likely(self) -> list[Candidate]:
        """Those at the head of the page, and those further down that follow a label."""
        return self._all_of([places for places in self._places if self._is_likely(places[0])])

    def every(self) -> list[Candidate]:
        dates = [[Place(token.start, token.end)] for token in self._tokens.all if token.kind == "date"]
        return self._all_of(self._places + dates[:_MOST_PLACES])

    def are_alike(self, one: Candidate, other: Candidate) -> bool:
        """A payment reference often holds the number."""
        short, long = sorted((squeezed(each.value).lstrip("0").lower() for each in (one, other)), key=len)
        shares_a_place = any(overlap(ours, theirs) for ours in one.places[:3] for theirs in other.places[:3])
        return shares_a_place or short == long or (len(short) > 2 * _SHORTEST and short in long)

    def _all_of(self, groups: list[list[Place]]) -> list[Candidate]:
        return [self._describe(places) for places in groups]

    def _is_likely(self, place: Place) -> bool:
        row = self._grid.row_index(place.start)
        if row < _HEAD_ROWS and not self._grid.is_priced(row):
            return True
        label = self._labels.left(place.start)
        return label is not None and number_role(label.text, self._vocabulary) in (*DOCUMENTS, "order")

    @cached_property
    def _places(self) -> list[list[Place]]:
        """Of each code, and of each number with the groups of digits that go on from it."""
        found: dict[str, list[Place]] = {}
        end, text = 0, self._grid.text
        for token in self._tokens.all[: 4 * _MOST_TOKENS]:
            if token.kind in ("code", "integer") and token.start >= end and self._may_number(token):
                more = _GROUPS.match(text, token.end) if token.kind == "integer" else None
                end = more.end() if more else token.end
                found.setdefault(text[token.start : end], []).append(Place(token.start, end))
        return list(found.values())[:_MOST_TOKENS]

    def _may_number(self, token: Token) -> bool:
        if len(token.text) >= _SHORTEST:
            return self._grid.text[token.start - 1 : token.end + 1] != f"({token.text})"
        label = self._labels.left(token.start)
        return label is not None and label.position == "left" and number_role(label.text, self._vocabulary) in DOCUMENTS

    def _describe(self, places: Sequence[Located]) -> Candidate:
        grid, first = self._grid, places[0]
        text, row = grid.text[first.start : first.end], grid.row_index(first.start)
        key = f"{first.start} {first.end} {len(places)}"
        if key in self._known:
            return self._known[key]
        features = {"bias", bucket("row", row, 3, 12, 25), bucket("length", len(squeezed(text)), 2, 4, 12, 17)}
        candidate = self._known[key] = Candidate(grid.printed(first.start, first.end), places, features)
        for place in places[:_MOST_PLACES]:
            self._add_label(candidate, place)
        prefix = _PREFIX.match(text)
        if role := prefix and number_role(prefix[0], self._vocabulary):
            candidate.features.add("prefix_of_a_bill" if role in DOCUMENTS else f"prefix_{role}")
        candidate.add(
            has_letters=any(map(str.isalpha, text)),
            has_a_year=_YEAR.search(text) and len(text) > len("2026"),
            is_a_date=(token := self._tokens.at(first.start)) and token[:3] == (first.start, first.end, "date"),
            has_a_slash="/" in text,
            repeated=len(places) > 1,
            only_in_priced_rows=all(grid.is_priced(grid.row_index(place.start)) for place in places[:_MOST_PLACES]),
            telephone=any(overlap(first, each) for each in self._telephones),
            in_an_address=self._is_in_an_address(first),
            alone_in_its_cell=grid.cell_at(first.start).text.strip("# ") == text,
            beside_a_date=any(each.kind == "date" for each in self._tokens.within(first.end, first.end + 20)),
        )
        return candidate

    def _add_label(self, candidate: Candidate, place: Located) -> None:
        found = self._labels.find(place, number_role)
        if found is None:
            return
        label, role = found
        meaning: str = role
        if role in DOCUMENTS:
            # A credit note cites the invoice that it corrects, and an invoice may cite a credit note.
            is_another = (role == "credit_note") != (self._document_type == "credit_note")
            meaning = f"{role}_on_{self._document_type}" if is_another else "own"
            if "number" not in self._vocabulary.read(label.text, ("number",)):
                meaning += "_title"
        elif self._document_type == "receipt":
            candidate.features.add("label_any_on_receipt")
        if label.position in ("row", "column", "right") or (label.distance and role == "buyer"):
            meaning += "_loosely"
        candidate.add_label(meaning, place, label)

    def _is_in_an_address(self, place: Located) -> bool:
        text = self._grid.text
        if not _POSTCODE.fullmatch(text, place.start, place.end):
            return False
        return bool(
            _TOWN_AFTER.match(text, place.end) or _TOWN_BEFORE.search(text, max(0, place.start - 8), place.start)
        )

    @cached_property
    def _telephones(self) -> list[Place]:
        return [Place(*match.span()) for match, _ in zip(_TELEPHONE.finditer(self._grid.text), range(20), strict=False)]
