"""Whether a number is the document's own, or its order's."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from crossfoot.page.grid import Grid
from crossfoot.page.identifiers import Identifiers
from crossfoot.page.labels import Label, Labels
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, NumberRole, number_role
from crossfoot.page.roles import Fault, Labelled, Rival, Standing, holding, how_far_down
from crossfoot.page.roles.wording import is_a_postcode, is_an_address, is_in_a_telephone
from crossfoot.page.text import Located, Place, cached_property, overlap
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.folding import squeezed

_Role = NumberRole | Literal["own", "title", "cited", "none"]
"""The label of this type of document is "Invoice no." (own) or a bare "Invoice" (title). Another type's cites it."""

_RANKS: dict[_Role, int] = {"own": 4, "title": 3, "plain": 2, "unclear": 1, "cited": 1, "none": 1}
"""How well each role fits the document's own number. The others do not fit at all."""
_TITLE, _PLAIN = _RANKS["title"], _RANKS["plain"]

_PREFIX = re.compile(r"[a-z]{2,}")
_YEAR = re.compile(r"(?<![0-9])20[0-9]{2}|^[a-z-]*20[12][0-9]")
_GROUPS = re.compile(r"(?: [0-9]{2,4}(?![-/.,:%\w])){1,8}")
_ONLY_DIGITS = re.compile(r"[:.]? *(?:[0-9+(.][0-9 ()+./-]*)?")
_HOUSE_NUMBER = re.compile(r"[0-9]{1,4}/[0-9]{1,2}[a-z]?")
_MOST_TOKENS = 400
_MOST_PLACES = 10
_HEAD_ROWS = 25
_TITLE_ROWS = 8
_ROWS_UNDER_A_LABEL = 12
_SHORTEST = 3
_WORDS_IN_A_SENTENCE = 9
_MOST_UNKNOWN_WORDS = 3


class Numbered(NamedTuple):
    place: Located
    role: _Role
    label: Label | None


class NumberRoles:
    def __init__(
        self,
        grid: Grid,
        tokens: Tokens,
        labels: Labels,
        identifiers: Identifiers,
        phrases: Phrases,
        vocabulary: Vocabulary,
        document_type: str,
    ) -> None:
        self._grid, self._tokens, self._labels, self._identifiers = grid, tokens, labels, identifiers
        self._phrases, self._vocabulary, self._document_type = phrases, vocabulary, document_type

    def of_document(self, number: str) -> Standing | None:
        """How a number stands as the document's own. None if it is not printed."""
        if not (places := self._identifiers.find(number)[:_MOST_PLACES]):
            return None
        own = []
        for place in places:
            own.append(each := self.read(place))
            label = each.label if each.role == "own" else None
            if label and label.is_sure and self._is_bare(label) and not self._is_listed(each):
                return Standing(places, Labelled(place, label))
        best, signs = max(own, key=_rank), self.signs(places)
        rivals = [each for each in self.labelled if not self.are_alike(each.place, places)]
        if better := [each for each in rivals if self._outranks(each, best)]:
            plainest = [each for each in better if _rank(each) == max(map(_rank, better))]
            return Standing(places, fault=Fault(_other_role(own), best.place, self._only(plainest)))
        if self._is_another(own, best, signs):
            return Standing(places, fault=Fault("order" if "prefix_order" in signs else _other_role(own), best.place))
        if _rank(best) >= _TITLE and best.label and not rivals:
            return Standing(places, Labelled(best.place, best.label))
        return Standing(places, signs=signs)

    def of_order(self, number: str) -> Standing | None:
        """How a number stands as the buyer's order. It yields to its own label, or to the one order that has one."""
        if not (places := self._identifiers.find(number)[:_MOST_PLACES]):
            return None
        own = [self.read(place) for place in places]
        for each in own:
            if each.role == "order" and each.label:
                return Standing(places, Labelled(each.place, each.label))
        near = filter(_is_near, own)
        other = next((each for each in near if each.role in ("own", "title", "buyer", "tax_id")), None)
        rival = self._only(self.orders)
        if other is None and rival and not self.are_alike(rival.place, places):
            other = next((each._replace(role="other") for each in own if each.role in ("other", "none")), None)
        return Standing(places, fault=other and Fault(other.role, other.place, rival))

    def has_any(self) -> bool:
        """Whether some number is labelled as a document's own, or stands in the head under a bare "No."."""
        numbers = [*self.labelled, *(each for each in self._in_the_head if each.role == "plain")]
        return not all(is_in_a_telephone(self._grid.text, each.place) for each in numbers)

    @cached_property
    def labelled(self) -> list[Numbered]:
        """The numbers under the label of this type of document. A priced row only lists a bill."""
        return self.labelled_by(self._phrases.of(*DOCUMENTS, in_compounds=True))

    def labelled_by(self, titles: Sequence[Located]) -> list[Numbered]:
        """Those of `labelled` that stand at some of the page's words for a document."""
        rows = {self._grid.row_index(each.start) for each in titles}
        found = (each for each in map(self.read, self._near(rows)) if each.role == "own" or self._is_titled(each))
        return [each for each in found if _rank(each) >= _TITLE and _is_near(each) and not self._is_listed(each)]

    @cached_property
    def orders(self) -> list[Numbered]:
        """The numbers under the label of an order."""
        rows = {self._grid.row_index(each.start) for each in self._phrases.of("order", in_compounds=True)}
        return [each for each in map(self.read, self._near(rows)) if each.role == "order" and _is_near(each)]

    def read(self, place: Located) -> Numbered:
        label, role = self._labels.find(place, number_role) or (None, None)
        if label is None or role is None:
            return Numbered(place, "none", None)
        if role not in DOCUMENTS:
            is_a_guess = label.position in ("stacked", "below") and role != "plain"
            return Numbered(place, "none" if is_a_guess else role, label)
        if self._vocabulary.read(label.text, (*DOCUMENTS, "number")).count(UNKNOWN) > _MOST_UNKNOWN_WORDS:
            return Numbered(place, "unclear", label)
        # A credit note cites the invoice that it corrects, and an invoice may cite a credit note.
        if (role == "credit_note") != (self._document_type == "credit_note"):
            return Numbered(place, "cited", label)
        if role == "receipt" and self._document_type == "invoice":
            return Numbered(place, "plain", label)
        is_plain = "number" in self._vocabulary.read(label.text, ("number",)) and label.position != "row"
        return Numbered(place, "own" if is_plain else "title", label)

    def signs(self, places: Sequence[Located]) -> frozenset[str]:
        grid, first = self._grid, places[0]
        text, token = grid.text[first.start : first.end], self._tokens.at(first.start)
        prefix = _PREFIX.match(text)
        prefixed = prefix and number_role(prefix[0], self._vocabulary)
        return frozenset(f"label_{self.read(place).role}" for place in places) | holding(
            prefix_of_a_bill=prefixed in DOCUMENTS,
            prefix_order=prefixed == "order",
            has_a_year=_YEAR.search(text) and len(text) > len("2026"),
            is_a_date=token and token.kind == "date" and token.end >= first.end,
            repeated=len(places) > 1,
            only_in_priced_rows=all(grid.is_priced(grid.row_index(place.start)) for place in places),
            telephone=all(is_in_a_telephone(grid.text, place) for place in places),
            in_an_address=all(map(self._is_in_an_address, places)),
            alone_in_its_cell=grid.cell_at(first.start).text.strip("# ") == text,
            beside_a_date=any(each.kind == "date" for each in self._tokens.within(first.end, first.end + 20)),
            **{how_far_down(grid.row_index(first.start)): True},
        )

    def _outranks(self, rival: Numbered, own: Numbered) -> bool:
        """A plainer label counts. Of two alike, the first does, since a bill names itself before any other."""
        is_earlier, length = rival.place.start < own.place.start, rival.place.end - rival.place.start
        if own.role != "none" and _rank(own) and length < _SHORTEST:
            return False  # "Invoice no. 3" of a series of stages
        if rival.role == "title" and length <= _SHORTEST and not self._ends_its_cell(rival.place):
            return False
        if _rank(own) >= _TITLE:
            is_plainer = rival.role == "own" and _is_in_front(rival) and not _is_in_front(own)
            return is_plainer or (is_earlier and (_is_in_front(rival) or self._is_listed(own)))
        if rival.role == "own" and rival.label:
            return rival.label.is_sure or (_rank(own) < _PLAIN and rival.label.position == "stacked")
        return _is_in_front(rival) or (_rank(own) < _PLAIN and (is_earlier or own.role != "none"))

    def _is_another(self, own: list[Numbered], best: Numbered, signs: frozenset[str]) -> bool:
        """Whether its own label or its form shows that a number is something else, or a labelled one comes first."""
        label = best.label if _rank(best) >= _PLAIN or best.role == "title" else None
        is_of_a_date = label and "is_a_date" in signs and "date" in self._vocabulary.read(label.text, ("date",))
        has_its_label = label and label.position in ("left", "right") and not is_of_a_date
        if not has_its_label and not signs.isdisjoint(("telephone", "in_an_address", "is_a_date")):
            return True
        if _rank(best) >= _PLAIN:
            return False
        roles = {each.role for each in own if _is_near(each) or self._is_in_its_row(each)}
        if self._document_type == "receipt":  # a till's slip may go by its order or its transaction
            return "tax_id" in roles or "only_in_priced_rows" in signs
        stands_alone_too = _rank(best) and signs >= {"repeated", "alone_in_its_cell"} and "order" not in roles
        is_labelled = roles & {"order", "buyer", "tax_id", "other"} and not roles & {"unclear", "cited"}
        is_an_item = "only_in_priced_rows" in signs and "row_over_12" in signs
        if (is_labelled and not stands_alone_too) or is_an_item or "prefix_order" in signs:
            return True
        return "prefix_of_a_bill" not in signs and any(self._heads(each, best, signs) for each in self._in_the_head)

    def _heads(self, rival: Numbered, own: Numbered, signs: frozenset[str]) -> bool:
        """Whether a number under "No.", or under words that end in it, goes before one that has less."""
        if self.are_alike(rival.place, [own.place]):
            return False
        if rival.role == "plain":
            return own.role == "none" or rival.place.start < own.place.start
        is_bare = own.role == "none" and signs.isdisjoint(("repeated", "has_a_year"))
        return is_bare and rival.place.start < own.place.start

    @cached_property
    def _in_the_head(self) -> list[Numbered]:
        head = map(self.read, self._near(set(range(min(_HEAD_ROWS, len(self._grid.rows))))))
        found = (each for each in head if each.place.end - each.place.start > _SHORTEST and _is_near(each))
        labelled = (each for each in found if each.role in ("plain", "unclear", "cited") and not self._is_listed(each))
        no_telephones = (each for each in labelled if not is_in_a_telephone(self._grid.text, each.place))
        return [each for each in no_telephones if not self._is_in_an_address(each.place)]

    def _is_in_its_row(self, number: Numbered) -> bool:
        """Whether only more digits stand between a number and its label, as in a telephone number."""
        label = number.label
        between = self._grid.text[label.end : number.place.start] if label and label.position == "row" else "\n"
        return _ONLY_DIGITS.fullmatch(between) is not None

    def _only(self, numbers: list[Numbered]) -> Rival | None:
        if not numbers or not all(self.are_alike(each.place, [numbers[0].place]) for each in numbers):
            return None
        return Rival(self._grid.printed(numbers[0].place.start, numbers[0].place.end), numbers[0].place)

    def are_alike(self, one: Located, others: Sequence[Located]) -> bool:
        """A payment reference often holds the number."""
        keys = (squeezed(self._grid.text[each.start : each.end]).lstrip("0") for each in (one, others[0]))
        short, long = sorted(keys, key=len)
        is_within = len(short) > 2 * _SHORTEST and short in long
        return short == long or is_within or any(overlap(one, each) for each in others)

    def _near(self, rows: set[int]) -> Iterator[Place]:
        """The codes and numbers in some rows or soon below, each with the groups of digits that go on from it."""
        grid, end, count = self._grid, 0, 0
        for index in sorted({below for row in rows for below in self._reach_of(row)}):
            for token in self._tokens.within(max(end, grid.rows[index].start), grid.rows[index].end):
                is_long = len(token.text) >= _SHORTEST and not token.is_minor
                is_a_number = token.start >= end and token.kind in ("code", "integer")
                if is_a_number and (is_long or (index in rows and self._ends_its_cell(token))):
                    more = _GROUPS.match(grid.text, token.end) if token.kind == "integer" else None
                    end = more.end() if more else token.end
                    yield Place(token.start, end)
                    if (count := count + 1) == _MOST_TOKENS:
                        return

    def _ends_its_cell(self, place: Located) -> bool:
        text = self._grid.text
        return not text[place.end : place.end + 2].strip(" |\t")[:1].isalnum() and text[place.start - 1] != "("

    def _reach_of(self, row: int) -> range:
        """Labels in a run of single cells may have their values in a later run."""
        is_stacked = len(self._grid.rows[row].cells) == 1 and len(self._grid.rows[row].text) < 40
        return range(row, min(len(self._grid.rows), row + (_ROWS_UNDER_A_LABEL if is_stacked else 3)))

    def _is_titled(self, number: Numbered) -> bool:
        """Whether "Invoice" stands before a number as its title, and not as a word of some sentence."""
        if number.role != "title" or number.label is None:
            return False
        row = self._grid.row_index(number.place.start)
        is_in_running_text = self._grid.cell_at(number.place.start).text.count(" ") > _WORDS_IN_A_SENTENCE
        return (self._is_bare(number.label) and not is_in_running_text) or (_is_in_front(number) and row < _TITLE_ROWS)

    def _is_bare(self, label: Label) -> bool:
        return UNKNOWN not in self._vocabulary.read(label.text, (*DOCUMENTS, "number", "date"))

    def _is_listed(self, number: Numbered) -> bool:
        row = self._grid.row_index(number.place.start)
        is_the_first = number.role == "own" and row <= self._first_row + 1
        return self._grid.is_priced(row) and not is_the_first

    @cached_property
    def _first_row(self) -> int:
        """Where the page first labels a number as its own."""
        titles = self._phrases.of(*DOCUMENTS, in_compounds=True)[:_MOST_PLACES]
        labels = (self._grid.cell_at(each.start) for each in titles)
        numbered = (each for each in labels if "number" in self._vocabulary.read(each.text[:100], ("number",)))
        return next((each.row for each in numbered), _HEAD_ROWS)

    def _is_in_an_address(self, place: Located) -> bool:
        text = self._grid.text
        if _HOUSE_NUMBER.fullmatch(text, place.start, place.end):
            below = self._grid.below(self._grid.cell_at(place.start))
            return below is not None and is_an_address(below.text[:200]) and self.read(place).role == "none"
        return is_a_postcode(text, place)


def _rank(number: Numbered) -> int:
    return _RANKS.get(number.role, 0) if _is_near(number) or number.role not in ("own", "title", "plain") else 1


def _other_role(own: list[Numbered]) -> str:
    return "order" if any(each.role == "order" and _is_near(each) for each in own) else "other"


def _is_in_front(number: Numbered) -> bool:
    return number.label is not None and number.label.position == "left"


def _is_near(number: Numbered) -> bool:
    """Whether the label is this number's alone, and not that of its row or its column."""
    return number.label is not None and number.label.position not in ("row", "column", "right")
