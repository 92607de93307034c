"""Tells which tokens may be money, and gives each its label, its role and its sign."""

import re
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from crossfoot.page.grid import Grid, Row
from crossfoot.page.labels import PHRASE, Label, Labels, label_in_front, label_of_cell
from crossfoot.page.meanings import AMOUNT_KINDS, SUMS, TOTALS, AmountMeaning, AmountRole, amount_meaning, has_words
from crossfoot.page.text import Located
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary

_MEASURE = re.compile(
    r"[/:-][0-9]| ?(?:kgs?|lbs|[kmg]b|kwh|km|m3|cbm|mins?|hrs|pts|therms|ccf|gallons|pcs|ctns)\b(?! ?/)"
    r"| (?:hours|days|units|mt|kilos|cartons|minutes)(?= *$|  )",
    re.MULTILINE,
)
_ENDS_ITS_CELL = re.compile(r"[^0-9\n]{0,6}(?:\n|$)|\s\s|\t| \|| ?[^\x00-\x7f]|[.,/]-| [a-z]{2,3}(?:[,.]|  )")
_MINUS_BEFORE = re.compile(r"(?<![-=])(?:[-▲△](?:[^\w\s-]{1,2} ?|[a-z]{2,3}\$? ?)?|[$€£¥] ?- |\(-\) ?|  - )$")
_MINUS_AFTER = re.compile(r"(?: ?[€£])?-(?![-0-9])| ?\(?cr\b|(?: +cr| (?:in )?credit) *$")
_BRACKET_BEFORE = re.compile(r"[(<] ?([$€£]|[a-z]{3} )? ?\Z")
_BRACKET_AFTER = re.compile(r"(?: ?€)? ?[)>]")
_SIGN_APART = re.compile(r"(?<=[-(][$€£]) +\Z")  # a spreadsheet puts the currency at the left edge of the cell
_DASH_NEAR = re.compile(r"(?:[-▲△][^0-9a-z]{0,3}(?:[a-z]{2,3}[ .]?)?|\([^0-9)]{0,6})$")
_ANY_SIGN = re.compile(r"[-▲△(<]|cr")
_AGES = re.compile(r"(?<![0-9.,/])(?:30|60|90|120)(?![0-9.,/%])")
_FIRST_MONTH = re.compile(r"(?<![0-9])0 ?- ?30")
_AGE_BEFORE = re.compile(
    r"(?:(?<![0-9/-])(?:31 ?- ?60|61 ?- ?90|91 ?- ?120)|over (?:30|60|90|120))(?: days)?[\s:$€£]*\Z"
)
_AN_AGE = re.compile(r"1 ?- ?[69]0")
_NEXT_WORDS = re.compile(r" \(?([a-z][a-z ]{1,30})")
_UNIT = re.compile(r"[ |]*+(?:kgs?|lbs?|kwh|nos|pcs|mtrs?|sets?|hrs|units?|each|ea|prepaid|collect)\b\.?")
_WORD = re.compile(r"[^\W\d]{2,}")
_NO_MONEY = re.compile(r"[.,][0-9]{4}|^[0-9]{4,} [0-9]")
_WORDS_OF_A_SENTENCE = 7
_SHORTEST_LABEL = 6
_WIDEST_LABEL = 200
_SENTENCE = 80
_SHORT = 40
_HEAD = 3000
_MOST_IN_A_ROW = 12
_TALLEST_TABLE = 40


class Figure(Struct, frozen=True, gc=False):
    """A number that may be money: not a percentage or a measure, nor part of a date, a time or a code."""

    value: Decimal
    """Without its sign."""
    start: int
    end: int
    label: Label | None = None
    """Without a role, these are the words in front of it."""
    role: AmountRole | None = None
    is_exact: bool = False
    """Every word of the label is known, and it labels no other figure."""
    is_known: bool = False
    """Every word of the label is known, but it may be that of a whole row or column."""

    @property
    def is_a_total(self) -> bool:
        return self.role in TOTALS

    @property
    def is_a_plain_total(self) -> bool:
        return self.is_exact and self.role in TOTALS

    @property
    def is_in_a_table(self) -> bool:
        """Its label heads a column of figures, as "Total" does those of the lines."""
        return self.label is not None and self.label.position == "column"


class FigureReader:
    def __init__(self, grid: Grid, tokens: Tokens, labels: Labels, vocabulary: Vocabulary) -> None:
        self._grid, self._text, self._tokens, self._labels = grid, grid.text, tokens, labels
        self._vocabulary = vocabulary
        self._has_ages = _AN_AGE.search(self._text) is not None

    def _may_be_money(self, token: Token) -> bool:
        if token.kind == "integer":
            before = self._text[max(0, token.start - 2) : token.start]
            if (token.text[0] == "0" and len(token.text) > 1) or before[-1:] == "#" or before[-1:] == ":" == before:
                return False
            if before[:1].isdigit() and before[1:] in ("/", ":", "-"):
                return False
        elif token.kind != "amount" or _NO_MONEY.search(token.text):
            return False
        return not _MEASURE.match(self._text, token.end)

    def _is_within_words(self, token: Token) -> bool:
        """Whether digits are a count or a day: "Total 3 items", "Received 14 March"."""
        return token.kind == "integer" and not _ENDS_ITS_CELL.match(self._text, token.end)

    def _read(self, token: Token, value: Decimal) -> Figure:
        """The figure with the nearest label that has a meaning, or else with the words in front of it."""
        if self._is_within_words(token):
            return Figure(value, token.start, token.end)
        index = self._grid.row_index(token.start)
        row = self._grid.rows[index]
        earlier = self._tokens.within(max(row.start, token.start - _WIDEST_LABEL), token.start)
        label, meaning = self._in_front(token, earlier, row.start)
        if label and label.distance and len(_WORD.findall(label.text)) > _WORDS_OF_A_SENTENCE:
            label = meaning = None  # small print beside a box of totals
        is_own = label is not None and label.position == "left" and not self._is_followed(token, row.end)
        if meaning and not is_own and meaning.role in SUMS:
            label, meaning = self._in_a_row_of_totals(token) or (label, meaning)
        elif meaning is None and (label is None or (is_own and label.distance and self._is_under_words(index))):
            if aged := self._role_by_age(token, index):
                return Figure(value, token.start, token.end, label, aged)
            found = self._beyond_its_row(token, label)
            label, meaning = found or (label, None)
            is_own = label is not None and label.position in ("above", "stacked", "below")
        elif meaning and not is_own and meaning.role == "count":
            meaning = None
        is_priced = self._text[token.start - 1 : token.start] in ("$", "€", "£")
        if meaning is None or (meaning.role == "count" and is_priced and label and label.position == "above"):
            return Figure(value, token.start, token.end, label, "arrears" if self._has_an_age(token, index) else None)
        if label and meaning.role in TOTALS and (self._has_a_condition(token, label) or self._is_a_choice(label)):
            return Figure(value, token.start, token.end, label, "aside")
        if label and meaning.role == "amount_due" and self._lists_an_earlier_bill(row, label):
            meaning = meaning._replace(role="arrears")
        return Figure(value, token.start, token.end, label, meaning.role, meaning.exact and is_own, meaning.exact)

    def is_negative(self, figure: Figure) -> bool | None:
        """None where a dash or bracket stands near that may be only punctuation."""
        if not _ANY_SIGN.search(self._text, max(0, figure.start - 20), figure.end + 8):
            return False
        before, after = _SIGN_APART.sub("", self._grid.before(figure.start))[-8:], self._grid.after(figure.end)
        has_decimals = self.has_cents(figure)  # "¥12,100-" only closes the figure
        if _MINUS_BEFORE.search(before) or (has_decimals and _MINUS_AFTER.match(after)):
            return True
        opening = _BRACKET_BEFORE.search(before)
        is_bracketed = opening and (has_decimals or opening[1]) and _BRACKET_AFTER.match(after)
        if is_bracketed and (figure.is_exact or "  " in before or "|" in before):
            return True
        return None if _DASH_NEAR.search(before) or after.lstrip().startswith("-") else False

    def is_in_a_sentence(self, figure: Figure) -> bool:
        """Whether running text stands around a figure, and not a label."""
        cell = self._grid.cell_at(figure.start)
        before = self._text[max(cell.start, figure.start - _SENTENCE) : figure.start]
        after = self._text[figure.end : min(cell.end, figure.end + _SENTENCE)]
        words = len(_WORD.findall(after))
        if figure.is_exact or not (words > 1 or after.startswith(".")):
            return False
        values = self._tokens.within(figure.start - len(before), figure.end + len(after))  # many, in a flattened table
        return len(values) <= _WORDS_OF_A_SENTENCE <= words + len(_WORD.findall(before))

    def is_dated(self, figure: Figure) -> bool:
        """Whether a date stands before a figure in its row, as on an earlier bill or a payment."""
        start = max(self._grid.row_at(figure.start).start, figure.start - _WIDEST_LABEL)
        return any(token.kind == "date" for token in self._tokens.within(start, figure.start))

    def has_cents(self, figure: Figure) -> bool:
        return self._text[figure.end - 3 : figure.end - 2] in (".", ",")

    def is_received(self, figure: Figure) -> bool:
        """Whether the sentence around a figure says that it was paid, and sets no condition."""
        before = self._grid.before(figure.start)[-_SENTENCE:].rpartition(". ")[2]
        after = self._grid.after(figure.end)[:_SENTENCE].partition(". ")[0]
        kinds = {kind for text in (before, after) for kind in self._vocabulary.read(text, ("received", "condition"))}
        return "received" in kinds and "condition" not in kinds

    def _is_followed(self, token: Token, row_end: int) -> bool:
        """Whether another amount follows in the row, with no label of its own."""
        for later in self._tokens.within(token.end, min(row_end, token.end + _WIDEST_LABEL)):
            if later.kind == "amount":
                between = self._text[self._past_its_unit(token) : later.start]
                return len(between.strip()) < 4 or not has_words(between)
        return False

    def _past_its_unit(self, number: Token) -> int:
        unit = _UNIT.match(self._text, number.end)
        return unit.end() if unit else number.end

    def _in_front(
        self, token: Token, earlier: list[Token], row_start: int
    ) -> tuple[Label | None, AmountMeaning | None]:
        """The words before a figure. They may hold a date or a code, as in "Due after 1 May", but no other amount."""
        text, end, passed = self._text, token.start, 0
        amounts = [each for each in earlier[-_MOST_IN_A_ROW:] if each.kind == "amount"]
        while True:
            start = self._past_its_unit(amounts[-1]) if amounts else max(row_start, token.start - _WIDEST_LABEL)
            for phrase in reversed(list(PHRASE.finditer(text, start, end))):
                words = phrase[0]
                if not has_words(words) or not self._vocabulary.read(words, AMOUNT_KINDS):
                    continue
                meaning = amount_meaning(words, self._vocabulary)
                inner = [each for each in earlier if phrase.start() <= each.start < phrase.end() and not each.is_minor]
                if meaning and meaning.role == "aside" and len(_WORD.findall(words)) > 2 * _WORDS_OF_A_SENTENCE:
                    meaning = amount_meaning(words[-_SHORT:], self._vocabulary)
                if inner and not (meaning and meaning.role == "aside"):
                    meaning = amount_meaning(text[inner[-1].end : phrase.end()], self._vocabulary) or meaning
                if amounts and meaning is None and phrase.start() <= start + 1 and len(words) < _SHORTEST_LABEL:
                    break  # "16% on 101.72 ... 16.28", or the unit of the amount before
                return label_in_front(phrase, token.start, is_nearest=not passed), meaning
            if not amounts:
                return None, None
            end, passed = amounts.pop().start, passed + 1

    def _in_a_row_of_totals(self, token: Token) -> tuple[Label, AmountMeaning] | None:
        """Where a row of totals has several figures, a column's heading may say that one is a tax or a weight."""
        cell = self._grid.cell_at(token.start)
        if self._amounts_in(cell) > 1:
            return None
        for upper in self._grid.column(cell, upwards=True, limit=_TALLEST_TABLE):
            if has_words(upper.text) and not self._amounts_in(upper):
                meaning = amount_meaning(upper.text, self._vocabulary)
                if meaning and meaning.role in ("count", "tax", "aside", "discount", "withheld"):
                    return label_of_cell(upper, "row"), meaning
                return None
        return None

    def _is_under_words(self, index: int) -> bool:
        return index > 0 and not self._grid.is_priced(index - 1)

    def _has_a_condition(self, token: Token, label: Label) -> bool:
        """Whether words around a sum and its label make it depend on something: "Remit 98.00 if paid by 1 May"."""
        after = _NEXT_WORDS.match(self._text, token.end)
        if after and self._vocabulary.read(after[1], ("aside",))[:1] == ("aside",):
            return True
        has_a_lead = label.position == "left" and self._text.startswith(": ", label.start - 2)
        return has_a_lead and "aside" in self._vocabulary.read(self._grid.before(label.start)[-_SHORT:], ("aside",))

    def _is_a_choice(self, label: Label) -> bool:
        """Whether a total is one of several with a rate in front of each, as suggested tips are."""
        if label.position != "left" or "%" not in self._grid.before(label.start)[-_SHORT:]:
            return False
        rows, index = self._grid.rows, self._grid.row_index(label.start)
        neighbours = rows[max(0, index - 1) : index] + rows[index + 1 : index + 2]
        return any(label.text in row.text[:_WIDEST_LABEL].partition("%")[2] for row in neighbours)

    def _lists_an_earlier_bill(self, row: Row, heading: Label) -> bool:
        """Whether a row is in a table such as "Outstanding invoices", and does not open with this bill's number."""
        index = self._grid.row_index(heading.start)
        title = self._grid.rows[index - 1].text[:_WIDEST_LABEL] if index and heading.position != "left" else ""
        if self._vocabulary.read(title, ("open_bills",)) != ("open_bills",):
            return False
        return row.text.split()[0] not in self._text[: min(heading.start, _HEAD)]

    def _has_an_age(self, token: Token, index: int) -> bool:
        """Whether a figure follows a heading of an ageing table that was torn into lines: "31-60", "Over 90"."""
        if not self._has_ages:
            return False
        start = max(self._grid.rows[max(0, index - 1)].start, token.start - _SENTENCE)
        return _AGE_BEFORE.search(self._text, start, token.start) is not None

    def _role_by_age(self, token: Token, index: int) -> AmountRole | None:
        """The role of a figure under the headings of an ageing table: Current, 1-30, 31-60, Over 90, Total."""
        rows = self._grid.rows
        lines = (row.text[: 2 * _WIDEST_LABEL] for row in rows[max(0, index - 2) : index] if "60" in row.text)
        if not (headings := next((line for line in lines if len(set(_AGES.findall(line))) > 1), None)):
            return None
        tokens = self._tokens.within(rows[index].start, min(rows[index].end, token.end + _WIDEST_LABEL))
        row = [each for each in tokens if each.kind == "amount"][:_MOST_IN_A_ROW]
        first, *_, last = (self._vocabulary.read(part, ("current", *TOTALS)) for part in _AGES.split(headings))
        if (TOTALS.intersection(last) and row[-1:] == [token]) or (TOTALS.intersection(first) and row[:1] == [token]):
            return "amount_due"
        is_current = "current" in first or _FIRST_MONTH.search(headings)
        return "grand_total" if is_current and token in row[: 1 + bool(TOTALS.intersection(first))] else "arrears"

    def _tops_a_table(self, token: Token) -> bool:
        index = self._grid.row_index(token.start)
        counts = [self._amounts_in(row) for row in self._grid.rows[index : index + 2]]
        return len(counts) > 1 and min(counts) > 1 and counts[1] >= counts[0] - 1

    def _amounts_in(self, stretch: Located) -> int:
        tokens = self._tokens.within(stretch.start, min(stretch.end, stretch.start + 2 * _WIDEST_LABEL))
        return sum(each.kind == "amount" for each in tokens)

    def _beyond_its_row(self, token: Token, front: Label | None) -> tuple[Label, AmountMeaning] | None:
        """A label above, below or behind. Where the row has words of its own, a label above heads a column."""
        label = self._labels.vertical(token, front)
        if label and (meaning := amount_meaning(label.text, self._vocabulary)):
            is_a_box = meaning.exact and meaning.role == "amount_due" and label.position == "above"
            is_a_table = (front and not is_a_box) or (label.position in ("above", "row") and self._tops_a_table(token))
            return (replace(label, position="column") if is_a_table else label), meaning
        label = None if front else self._labels.right(token.end)
        if label and (meaning := amount_meaning(label.text, self._vocabulary)):
            return label, meaning
        return None
