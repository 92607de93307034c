"""The candidates for the supplier's name and the customer's."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice

from rapidfuzz.distance import Levenshtein

from crossfoot.page.candidates import Candidate, bucket
from crossfoot.page.features.wording import WEB_ADDRESS, may_be_a_name, parts_of, surroundings_of, wording_of
from crossfoot.page.grid import Cell, Grid
from crossfoot.page.labels import Label, Labels
from crossfoot.page.meanings import HEADING_KINDS, party
from crossfoot.page.names import Names
from crossfoot.page.text import Located, Place, overlap
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.legal_forms import distinctive_words, split_legal_form

_HEAD_ROWS = 6
_MOST_ROWS = 150
_MOST_PLACES = 5
_NEAR = 4
"""How many cells below a name its address and its details may stand."""


class NameCandidates:
    def __init__(
        self, grid: Grid, tokens: Tokens, labels: Labels, names: Names, vocabulary: Vocabulary, document_type: str
    ) -> None:
        self._grid, self._labels, self._names, self._vocabulary = grid, labels, names, vocabulary
        self._tokens, self._is_a_receipt = tokens, document_type == "receipt"
        self._known: dict[tuple[str, int], Candidate] = {}

    def of(self, value: str) -> Candidate | None:
        places = self._names.find(value)
        return self._describe(fold(value), places) if places else None

    def likely(self) -> list[Candidate]:
        """Those at the head of the page, those with a legal form, and those that a party's label announces."""
        return self._likely

    @cached_property
    def _likely(self) -> list[Candidate]:
        last = self._grid.rows[:_HEAD_ROWS][-1].end if self._grid.rows else 0
        names = (name for name, places in self._places.items() if places[0].start < last or self._stands_out(name))
        return [self._describe(name, self._places[name]) for name in islice(names, 4 * _HEAD_ROWS)]

    def every(self) -> list[Candidate]:
        return [self._describe(name, places) for name, places in self._places.items()]

    def are_alike(self, one: Candidate, other: Candidate) -> bool:
        """A brand and the company behind it, or one name in two spellings. Sister companies are not."""
        if any(overlap(ours, theirs) for ours in one.places[:_MOST_PLACES] for theirs in other.places[:_MOST_PLACES]):
            return True
        short, long = sorted((_core_of(one.value), _core_of(other.value)), key=len)
        is_within = len(short) > 2 and short in long and "legal_form" not in one.features & other.features
        return is_within or (short != long and Levenshtein.distance(short, long, score_cutoff=1) == 1)

    def _stands_out(self, name: str) -> bool:
        return split_legal_form(name)[1] is not None or self._places[name][0].start in self._announced

    @cached_property
    def _announced(self) -> set[int]:
        """Where the cells start that follow or stand under a party's label."""
        starts = set()
        for places in self._vocabulary.find(self._grid, ("supplier", "buyer")).values():
            for place in places[:_MOST_PLACES]:
                cell = self._grid.cell_at(place.start)
                if party(cell.text.partition(":")[0], self._vocabulary):
                    following = [*self._grid.rows[cell.row].cells[cell.order :][:2], self._grid.below(cell)]
                    starts |= {part.start for each in following if each for part in self._parts(each)}
        return starts

    @cached_property
    def _places(self) -> dict[str, list[Place]]:
        rows, found = self._grid.rows, dict[str, list[Place]]()
        for row in rows if len(rows) <= _MOST_ROWS else [*rows[: _MOST_ROWS - 30], *rows[-30:]]:
            for cell in row.cells[:8]:
                for start, end in parts_of(cell.text[:300]):
                    found.setdefault(cell.text[start:end], []).append(Place(cell.start + start, cell.start + end))
        return found

    def _parts(self, cell: Cell) -> list[Place]:
        return [Place(cell.start + start, cell.start + end) for start, end in parts_of(cell.text[:300])]

    def _describe(self, name: str, places: Sequence[Located]) -> Candidate:
        if (name, places[0].start) in self._known:
            return self._known[name, places[0].start]
        grid, first = self._grid, places[0]
        candidate = self._known[name, first.start] = Candidate(grid.printed(first.start, first.end), places, {"bias"})
        self._add_wording(candidate, name)
        self._add_position(candidate, name)
        for place in places[:_MOST_PLACES]:
            self._add_label(candidate, place)
            self._add_neighbours(candidate, place)
        if self._is_a_receipt:
            candidate.features |= {f"{each}_on_receipt" for each in candidate.features if each.startswith(_BY_TYPE)}
        return candidate

    def _add_wording(self, candidate: Candidate, name: str) -> None:
        candidate.features |= wording_of(name, self._vocabulary)
        candidate.add(lower_case=candidate.value[:1].islower(), in_a_web_address=self._is_in_a_web_address(name))

    def _is_in_a_web_address(self, name: str) -> bool:
        first = distinctive_words(name)[:1] if self._web_addresses else []
        return any(word in self._web_addresses for word in first if len(word) > 3)

    def _add_position(self, candidate: Candidate, name: str) -> None:
        grid, places = self._grid, candidate.places[:_MOST_PLACES]
        rows, (first_priced, last_priced) = [grid.row_index(place.start) for place in places], self._priced_rows
        cell_start = grid.cell_at(places[0].start).start
        earlier = len([start for start in self._first_names if start < cell_start])
        candidate.features |= {bucket("row", rows[0], 0, 1, 2, 5, 12), bucket("names_before", earlier, 0, 1, 2, 4)}
        has_a_company_before = self._first_company is not None and self._first_company.end < places[0].start
        key = squeezed(split_legal_form(name)[0])
        candidate.add(
            repeated=len(key) > 3 and self._letters.count(key) > 1,
            only_in_priced_rows=all(map(grid.is_priced, rows)),
            only_among_the_items=all(first_priced <= row <= last_priced for row in rows),
            beside_a_priced_row=all(
                any(map(grid.is_priced, range(max(0, row - 1), min(len(grid.rows), row + 2)))) for row in rows
            ),
            after_the_date=self._first_date < places[0].start,
            only_in_the_foot=rows[0] > last_priced >= 0 and not has_a_company_before,
            another_company_in_the_foot=rows[0] > last_priced >= 0 and has_a_company_before,
            also_in_the_foot=rows[0] < first_priced and rows[-1] > last_priced >= 0,
            first_with_a_legal_form=self._first_company and overlap(places[0], self._first_company),
            after_another_company=has_a_company_before,
            only_after_words=all(grid.cell_at(place.start).start < place.start - 2 for place in places),
            before_a_colon=all(grid.after(place.end).lstrip(" .").startswith(":") for place in places),
        )

    def _add_label(self, candidate: Candidate, place: Located) -> None:
        if "addressee" in self._vocabulary.read(self._grid.after(place.end - 2)[:6], ("addressee",)):
            candidate.add_label("addressee", place, Label("", place.end, place.end, "right"))
        left = self._labels.left(place.start)
        if left and left.text == "to" and self._grid.row_index(place.start) > self._priced_rows[0]:
            return  # a slip for the payment is addressed to the supplier
        if left and not self._vocabulary.read(left.text, HEADING_KINDS):  # "Buyer   Name:"
            left = (
                front._replace(distance=0)
                if (front := self._labels.left(left.start)) and party(front.text, self._vocabulary)
                else left
            )
        if left and left.position == "left":
            if role := party(left.text, self._vocabulary):
                candidate.add_label(f"{role}_beside" if left.distance else role, place, left)
            elif self._grid.text.startswith(":", left.end):
                candidate.features.add("after_another_label")
            if role and not left.distance:
                return
        block = ((label, party(label.text, self._vocabulary)) for label in self._labels.block(place))
        headings = list(islice(((label, role) for label, role in block if role), 2))
        if self._are_of_two_columns([label for label, _ in headings]) and not headings[0][0].distance:
            headings = [(headings[1][0]._replace(distance=0), headings[1][1])]
        for label, role in headings[:1]:
            candidate.add_label(f"{role}_further_up" if label.distance else role, place, label)

    def _are_of_two_columns(self, headings: list[Label]) -> bool:
        """Text that is read across two columns has both headings first, and then the first one's name."""
        cells = [self._grid.cell_at(label.start) for label in headings]
        are_bare = all(cell.end - label.end <= 1 for cell, label in zip(cells, headings, strict=True))
        return len(cells) == 2 and are_bare and cells[0].row == cells[1].row + 1

    def _add_neighbours(self, candidate: Candidate, place: Located) -> None:
        grid, cell = self._grid, self._grid.cell_at(place.start)
        rest = grid.text[place.end : min(cell.end, place.end + 200)]
        below = tuple([each.text[:200] for each in grid.column(cell, upwards=False, limit=_NEAR)])
        above = tuple([each.text[:200] for each in grid.column(cell, upwards=True, limit=2)])
        candidate.features |= surroundings_of(rest, above, below)

    @cached_property
    def _first_names(self) -> list[int]:
        """Where the first few stretches start that are no label, title or address."""
        names = ((name, places[0].start) for name, places in self._places.items())
        return list(islice((start for name, start in names if may_be_a_name(name, self._vocabulary)), _HEAD_ROWS))

    @cached_property
    def _first_date(self) -> int:
        return next((token.start for token in self._tokens.all if token.kind == "date"), len(self._grid.text))

    @cached_property
    def _first_company(self) -> Place | None:
        return next((places[0] for name, places in self._places.items() if split_legal_form(name)[1]), None)

    @cached_property
    def _priced_rows(self) -> tuple[int, int]:
        rows = range(len(self._grid.rows))
        return next(filter(self._grid.is_priced, rows), len(rows)), next(filter(self._grid.is_priced, rows[::-1]), -1)

    @cached_property
    def _web_addresses(self) -> str:
        text = self._grid.text
        found = WEB_ADDRESS.finditer(text) if any(sign in text for sign in ("@", "www.", "//", ".com")) else ()
        return " ".join(squeezed(each[1] or each[2]) for each in islice(found, 20))

    @cached_property
    def _letters(self) -> str:
        return squeezed(self._grid.text)


@lru_cache(maxsize=256)
def _core_of(name: str) -> str:
    return "".join(distinctive_words(fold(name)))


_BY_TYPE = ("row_", "names_before_", "legal_form", "first_with", "after_another_company", "after_the", "address_above")
