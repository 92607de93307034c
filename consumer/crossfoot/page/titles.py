"""What a page calls itself, and the stamps and notices that say it is not to be paid."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, takewhile
from typing import NamedTuple

from crossfoot.page.grid import Grid, Row
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.roles.wording import says
from crossfoot.page.text import cached_property
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.legal_forms import legal_form_of
from crossfoot.text.numbers import MONEY

STAMPS = ("do_not_pay", "cancelled", "draft", "reminder", "settled")
_TITLES = ("credit_note", "not_a_bill", "invoice", "receipt")
_KINDS = (*_TITLES, "number")
_STAMP_KINDS = (*STAMPS, *_KINDS, "title_filler", "dated")
_NOTICE_KINDS = ("this", *STAMPS, *_KINDS, "title_filler", "condition")
_PAYMENT_KINDS = ("settled", "by_means", "means", "dated", "condition")
# The words that open a cell, which may be s p a c e d  o u t, and then the rest of the cell.
_CELL = re.compile(
    r"([^\W\d](?:(?: {1,3}[^\W\d](?!\S)){2,30}|[^\s|:0-9]*+(?: [^\s|:0-9]++(?![0-9]))*+))[^\s|]*+(?: [^\s|]++)*+"
)
_CLAUSE = re.compile(r"[^\W\d](?:(?: {1,3}[^\W\d](?!\S)){2,30}|(?:(?! [-/] |\. |  )[^\n\t|:;,!*()0-9])*+)")
_SPACED_LETTERS = re.compile(r" [a-z] [a-z] [a-z](?![a-z])")
_SPACED_OUT = re.compile(r"(?<!\S\S) (?=\S(?!\S))")
_AN_AMOUNT = re.compile(rf"[^0-9]{{0,20}}[0-9,.]*{MONEY.pattern}")
_ONLY_AN_AMOUNT = re.compile(rf"\W{{0,9}}[0-9,.]*{MONEY.pattern}\W{{0,9}}")
_A_DAY = re.compile(r" ?[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}")
_A_BLANK = re.compile(r"[ :$€£]*(?:_{3}|\.{4})")
_AND = re.compile(r"[/&+]| (?:and|und|et|y|e|en|och|og|a) ")
_WORD = re.compile(r"\S+")
_TITLE_ROWS = 4
_MOST_CELLS = 60
_MOST_CLAUSES = 2000
_LONGEST_TITLE = 50
_LONGEST_NOTICE = 120
_ORNAMENTS = " \t*-=#_|"


class Title(NamedTuple):
    start: int
    end: int
    kind: str
    is_heading: bool
    """It has its line to itself, with no number or colon."""


class Titles:
    def __init__(self, grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> None:
        self._grid, self._phrases, self._vocabulary = grid, phrases, vocabulary

    @cached_property
    def title(self) -> Title | None:
        """The first heading, or else the first name with a number. Any invoice may cite an order or a quote."""
        earlier: list[Title] = []
        for title in self._titles():
            bills = [each for each in earlier if each.kind != "not_a_bill"]
            if title.kind == "not_a_bill":
                earlier += [] if bills else [title]
            elif title.is_heading or (title.kind == "credit_note" and not bills):
                return title
            else:
                earlier.append(title)
        bills = [title for title in earlier if title.kind != "not_a_bill"]
        if earlier and (earlier[0].is_heading or not (bills or self._phrases.of(*_TITLES[2:]))):
            return earlier[0]
        return next(iter(bills), None)

    @cached_property
    def stamps(self) -> list[Title]:
        """The clauses that say nothing but that the document is a draft, say, or that say so of "this invoice"."""
        found, grid = [], self._grid
        rows = self._rows_with(STAMPS)
        clauses = (clause for row in rows for clause in _CLAUSE.finditer(grid.text, row.start, row.end))
        for clause in chain(self._beside_a_name(_CLAUSE, rows), islice(clauses, _MOST_CLAUSES)):
            if len(clause[0]) <= _LONGEST_NOTICE and (kind := _stamp_in(clause[0], self._vocabulary)):
                before, after = grid.before(clause.start()), grid.after(clause.end())
                if self._is_of_the_document(kind, before, after, grid.row_index(clause.start())):
                    is_a_status = self._vocabulary.read(before[-25:], _STAMP_KINDS) == ("title_filler",)
                    rest = ("" if is_a_status else before) + _A_DAY.sub("", after, count=1)
                    found.append(Title(*clause.span(), kind, not rest.strip(_ORNAMENTS)))
        return found

    @cached_property
    def payment(self) -> Title | None:
        """A row that says how or when the bill was paid. With an amount it is a figure, which may be only a part."""
        grid = self._grid
        for place in self._phrases.of("settled")[:_MOST_CELLS]:
            row = grid.row_at(place.start)
            # In lower case it ends a sentence that wraps: "Invoices must be / paid by card".
            if row.end - row.start > _LONGEST_NOTICE or grid.printed(place.start, place.end)[:1].islower():
                continue
            words = grid.text[place.start : row.end]
            kinds = self._vocabulary.read(words[:_LONGEST_TITLE], _PAYMENT_KINDS)
            has_a_day = kinds[:2] == ("settled", "dated") and any(map(str.isdigit, words))
            says_so = has_a_day or kinds[:3] == ("settled", "by_means", "means")
            is_alone = not (grid.before(place.start).strip(_ORNAMENTS) or MONEY.search(_A_DAY.sub("", words)))
            if says_so and is_alone and "condition" not in kinds and "?" not in words:
                return Title(place.start, row.end, "settled", is_heading=True)
        return None

    @cached_property
    def bare_credit(self) -> Title | None:
        """ "Credit" on a line of its own, above every price. Lower down it is a way to pay."""
        grid = self._grid
        indexes = {grid.row_index(each.start) for each in self._phrases.of("credit", in_compounds=True)}
        rows = (grid.rows[index] for index in sorted(indexes) if index < _MOST_CELLS)
        for row in takewhile(lambda row: row.start < grid.first_price, rows):
            words = row.text.strip(_ORNAMENTS)
            if words.replace(" ", "").isalpha() and self._vocabulary.read(words, ("credit",)) == ("credit",):
                return Title(row.start, row.end, "credit_note", is_heading=True)
        return None

    def _is_of_the_document(self, kind: str, before: str, after: str, row: int) -> bool:
        """ "Paid 40.00" labels a figure, "Cancelled: no" a field, and "Draft 4.50" a beer."""
        read, below = self._vocabulary.read, self._grid.rows[row + 1 : row + 2]
        if _AN_AMOUNT.match(after) or any(_ONLY_AN_AMOUNT.fullmatch(self._grid.text, at.start, at.end) for at in below):
            return False
        if _A_BLANK.match(after):
            return False
        if after.lstrip().startswith(":"):
            return kind == "reminder" and row < _TITLE_ROWS
        if kind == "do_not_pay" and row >= _TITLE_ROWS and self._is_beside_an_address(row):
            return False  # it says where not to send the money
        if MONEY.search(before):
            return before.endswith("  ") and read(before[-60:], ("total",)) == ("total",)
        return not (before.rstrip().endswith(":") and UNKNOWN in read(before[-25:], _STAMP_KINDS)[-1:])

    def _is_beside_an_address(self, row: int) -> bool:
        return any(says("street", each.text[:_LONGEST_NOTICE]) for each in self._grid.rows[row - 1 : row + 2])

    def _rows_with(self, kinds: tuple[str, ...]) -> list[Row]:
        """The rows that hold a word of some kinds, or any word that is spaced out."""
        grid, starts = self._grid, [place.start for place in self._phrases.of(*kinds, in_compounds=True)]
        return [grid.rows[index] for index in sorted(set(map(grid.row_index, starts + self._spaced_out)))]

    @cached_property
    def _spaced_out(self) -> list[int]:
        return [each.start() for each in islice(_SPACED_LETTERS.finditer(self._grid.text), _MOST_CELLS)]

    def _beside_a_name(self, pattern: re.Pattern[str], rows: list[Row]) -> Iterator[re.Match[str]]:
        """Where single spaces part the columns, a title in capitals ends the line of the letterhead."""
        grid = self._grid
        for row in (row for row in grid.rows[:_TITLE_ROWS] if row in rows):
            if row.end - row.start >= _LONGEST_NOTICE or any(map(str.islower, grid.printed(row.end - 1, row.end))):
                continue
            words = list(_WORD.finditer(grid.text, row.start, row.end))
            for at in range(max(1, len(words) - 3), len(words)):
                name, title = grid.printed(row.start, words[at - 1].end()), grid.printed(words[at].start(), row.end)
                is_apart = legal_form_of(words[at - 1][0]) or not name[-1:].isupper()
                if title.isupper() and is_apart and (found := pattern.match(grid.text, words[at].start(), row.end)):
                    yield found

    def _titles(self) -> Iterator[Title]:
        """The cells near the top that hold a document's name and at most its number."""
        grid, rows = self._grid, self._rows_with(_TITLES)
        last = next(islice(_CELL.finditer(grid.text, 0, rows[-1].end if rows else 0), _MOST_CELLS, None), None)
        end = last.start() if last else len(grid.text)
        rows = [row for row in rows if row.start < end]
        beside = list(self._beside_a_name(_CELL, rows))
        cells = chain(beside, *(_CELL.finditer(grid.text, row.start, min(end, row.end)) for row in rows))
        for cell in sorted(cells, key=lambda cell: cell.start()):
            if len(cell[1]) <= _LONGEST_TITLE and (named := _named_in(cell[1], self._vocabulary)):
                start, end = cell.span(1)
                kind, is_numbered = named
                if not _AN_AMOUNT.match(grid.after(end)):  # a voucher among the payments
                    before = "" if cell in beside else grid.before(start)
                    is_alone = not (before + grid.after(end)).strip(_ORNAMENTS)
                    yield Title(start, end, kind, is_alone and not is_numbered)


@lru_cache(maxsize=8192)
def _named_in(words: str, vocabulary: Vocabulary) -> tuple[str, bool] | None:
    """The kind of document, and whether "No." comes with it."""
    words = _closed_up(words)
    kinds = vocabulary.read(_AND.sub(" ", words), _KINDS)
    if kinds[:1] == (UNKNOWN,) and " " not in words:  # a compound: Schlussrechnung
        kinds = kinds[1:]
    named = [kind for kind in _TITLES if kind in kinds]
    if "invoice" in named and len(named) > 1 and _AND.search(words):  # "Invoice / Delivery note" is both
        named = [kind for kind in named if kind != "not_a_bill"] if "credit_note" not in named else []
    return (named[0], "number" in kinds) if named and UNKNOWN not in kinds else None


@lru_cache(maxsize=16384)
def _stamp_in(words: str, vocabulary: Vocabulary) -> str | None:
    if "__" in words or vocabulary.read(words, ("settled", "of_a_sum"))[:1] == ("of_a_sum",):
        return None  # the label of a blank or of a figure
    kinds = vocabulary.read(_closed_up(words), _STAMP_KINDS)
    stamp = next((kind for kind in STAMPS if kind in kinds), None)
    if stamp is None or UNKNOWN not in kinds:
        return stamp
    kinds = vocabulary.read(words, _NOTICE_KINDS)
    is_of_itself = "this" in kinds and kinds.count(UNKNOWN) < (2 if stamp == "settled" else 3)
    return stamp if is_of_itself and "condition" not in kinds else None


def _closed_up(words: str) -> str:
    return _SPACED_OUT.sub("", words) if words[1:2] == " " else words
