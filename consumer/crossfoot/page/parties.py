"""Whose name or number a stretch of the page is: the supplier's, the buyer's or a third party's."""

import re
from functools import cache, lru_cache
from itertools import islice
from typing import Literal

from crossfoot.page.field_labels import has_digits, own_words
from crossfoot.page.sheet import Place, Sheet, cells, last_cell
from crossfoot.page.vocabulary import UNKNOWN, Vocabulary, word_list
from crossfoot.text.numbers import MONEY

Party = Literal["supplier", "buyer", "third_party"]

_PARTIES: tuple[Party, ...] = ("supplier", "buyer", "third_party")
_KINDS = (*_PARTIES, "addressee", "number", "tax_id", "reference", "invoice")
_NOTHING_BUT_LABELS = (
    *("invoice", "receipt", "credit_note", "date", "number", "due", "order", "currency"),
    *("total", "grand_total", "amount_due", "subtotal", "tax", "excluding", "including", "count", "tendered"),
)
_FIELD_OR_SENTENCE = re.compile(rf":(?!\w)|^:|\w@\w+\.|{MONEY.pattern}|(?:\S+ ){{11}}|^[\W\d]{{1,2}}$")
_POSTCODE_AND_TOWN = re.compile(r"[0-9]{5}[ ,]+[^\W\d]|.*, [a-z]{2} [0-9]{5}$")
_PRICED = re.compile(rf".{{0,50}}{MONEY.pattern}")
_WEB_ADDRESS = re.compile(r"(?:@|www\.|//)([-a-z0-9.]{3,60})")
_CONTACT_DETAILS = re.compile(r"[a-z0-9]@[a-z]|www\.|\b(?:iban|bic|tel|phone|fax|hrb|rcs|kvk)\b")
_ATTENTION = re.compile(r"\b(?:attn|attention ?:|fao\b|t\.a\.v|z\. ?hd|a l'attention)(?!.{0,20}receivable)")
_TAX_NUMBER = re.compile(r"(?<![\w-])[a-z]{0,3}[0-9]{7,}[0-9a-z]*+")
_VAT_NUMBER = re.compile(
    r"\b(?:at|be|cz|de|dk|el|es|fi|fr|gb|hu|ie|it|lu|nl|pl|pt|ro|se) ?[a-z]?(?:[0-9] ?){7,12}(?![0-9 ]{4})"
)
_TWO_WORDS = re.compile(r"\w{3}\W+\w{3}")  # another name, and not "Mr" or "The"
_LINES_ABOVE_A_NAME = 3
_LINES_IN_AN_ADDRESS = 12
_LINES_TO_A_TAX_ID = 4
_WIDEST_LABEL = 30
_LINES_IN_A_HEAD = 6
_MOST_PLACES = 8
_WIDEST_ROW = 200
_LONGEST_LABEL_WORDS = 3


@lru_cache(maxsize=8192)
def party_in(label: str, vocabulary: Vocabulary) -> Party | None:
    """The party that a label announces. "Customer" does; "Customer no. 17" and "Customer care" do not."""
    kinds = vocabulary.read(label, _KINDS)
    if UNKNOWN in kinds or "number" in kinds or kinds[-1:] == ("invoice",) or any(map(str.isdigit, label)):
        return None
    parties = [party for party in _PARTIES if party in kinds]
    return parties[0] if len(parties) == 1 else None


@cache
def _not_names(kind: str) -> re.Pattern[str]:
    """Any of the patterns that words/companies.toml lists under a kind."""
    return re.compile(rf"\b(?:{'|'.join(word_list('companies')['not_names'][kind])})(?![^\W\d])")


class Parties:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary) -> None:
        self._sheet, self._vocabulary = sheet, vocabulary

    def labels_of(self, places: list[Place], rivals: list[Place]) -> set[Party | None]:
        """The labels on a name's places. One inside a rival's longer name, as Acme in Acme Retail, is not its own."""
        own = [
            place
            for place in places[:_MOST_PLACES]
            if not any(rival != place and rival.start <= place.start and place.end <= rival.end for rival in rivals)
        ]
        return {self._labelled(place, _LINES_ABOVE_A_NAME) for place in own}

    def is_the_buyers(self, tax_id: Place, buyer: list[Place]) -> bool:
        """By its own label, as in "Customer VAT no.", or as the second VAT number, which closes the buyer's address."""
        before = self._sheet.before(tax_id.start)
        if "buyer" in self._vocabulary.read(own_words(before), _KINDS)[-_LONGEST_LABEL_WORDS:]:
            return True
        name = next((name for name in reversed(buyer) if self._is_under(tax_id, name)), None)
        if name is None:
            return False
        earlier = [Place(*match.span()) for match in _VAT_NUMBER.finditer(self._sheet.text, 0, tax_id.start)]
        if not earlier and self._sheet.text.count("\n", name.end, tax_id.start) <= _LINES_TO_A_TAX_ID:
            earlier = self._earlier_of_its_kind(tax_id)
        return bool(earlier) and not any(self._is_under(number, name) for number in earlier)

    def _earlier_of_its_kind(self, tax_id: Place) -> list[Place]:
        """At home a tax id has no country in front, and is known by its label and its length."""
        sheet = self._sheet
        return [
            Place(*match.span())
            for match in islice(_TAX_NUMBER.finditer(sheet.text, 0, tax_id.start), _MOST_PLACES)
            if len(match[0]) == tax_id.end - tax_id.start
            and "tax_id" in self._vocabulary.read(own_words(sheet.before(match.start())), _KINDS)
        ]

    def letterhead_marks(self, places: list[Place], rivals: list[Place]) -> int:
        """How many signs of the issuer a name has.

        It comes first, recurs, has contact details or a web address, or its rival is marked for someone's attention.
        """
        text, first_word = self._sheet.text, self._sheet.text[places[0].start : places[0].end].split()[0]
        # An e-mail address right under a name may be the buyer's. One elsewhere on the page is the issuer's.
        far_from = self._end_of_address(places[0])
        addresses = [match for match in _WEB_ADDRESS.finditer(text) if not places[0].start < match.start() < far_from]
        return (
            (places[0] < rivals[0])
            + (len(places) > len(rivals))
            + any(self._has_contact_details(place, rivals[0]) for place in places[:_MOST_PLACES])
            + self._has_an_attention_line(rivals[0])
            + 2 * any(first_word in address[1] for address in addresses)
        )

    def _labelled(self, place: Place, lines_up: int) -> Party | None:
        """By the label in front of a place, the honorific after it, or the heading of its block."""
        sheet, vocabulary = self._sheet, self._vocabulary
        before = sheet.before(place.start)
        label = last_cell(before).rstrip(":* ").rpartition(":")[2]
        # With a gap and no colon, the cell in front may head a column of its own.
        is_attached = before.rstrip().endswith(":") or not before.endswith("  ")
        beside = party_in(label, vocabulary) or (self._party_ending(label) if before.rstrip().endswith(":") else None)
        if beside is None and before.rstrip().endswith(":") and not vocabulary.read(label, _KINDS):
            beside = party_in(last_cell(before.rpartition(label or ":")[0]), vocabulary)  # "Buyer   Name:"
        if beside and is_attached:
            return beside
        if vocabulary.read(sheet.after(place.end)[:4], _KINDS)[:1] == ("addressee",):
            return "buyer"
        return self._heading(place, lines_up) or beside or self._heading_of_label(place, before, lines_up)

    def _party_ending(self, text: str) -> Party | None:
        """A label may follow another column or language. "To" alone may end any sentence."""
        words = text.split()
        endings = (" ".join(words[-count:]) for count in range(min(_LONGEST_LABEL_WORDS, len(words) - 1), 0, -1))
        parties = (party_in(ending, self._vocabulary) for ending in endings if len(ending) > len("from"))
        return next(filter(None, parties), None)

    def opens_the_page(self, place: Place, rival: Place) -> bool:
        """Whether nothing stands before a name, not even a title, and its rival is on a later line."""
        sheet = self._sheet
        return sheet.line_end(place.start) < rival.start and not sheet.text[: place.start].strip()

    def is_an_item(self, place: Place) -> bool:
        """Whether a price follows on the same line."""
        is_one_line = self._sheet.line_end(place.start) - self._sheet.line_start(place.start) > _WIDEST_ROW
        return not is_one_line and _PRICED.match(self._sheet.after(place.start)) is not None

    def is_other_text(self, name: str, place: Place) -> bool:
        """Whether a folded name is a field, a set phrase or an address. A shop may be named after its street."""
        if _FIELD_OR_SENTENCE.search(name) or _not_names("phrases").search(name):
            return True
        is_an_address = _POSTCODE_AND_TOWN.match(name) or (has_digits(name) and _not_names("streets").search(name))
        return bool(is_an_address) and any(self._sheet.lines_above(place.start, 1))

    def is_below_the_head(self, place: Place) -> bool:
        return len(list(self._sheet.lines_above(place.start, _LINES_IN_A_HEAD))) == _LINES_IN_A_HEAD

    def _is_under(self, place: Place, name: Place) -> bool:
        """Whether a place is in the same column as a name and not far below it."""
        sheet = self._sheet
        indent = (place.start - sheet.line_start(place.start)) - (name.start - sheet.line_start(name.start))
        is_near = 0 < sheet.text.count("\n", name.end, place.start) <= _LINES_IN_AN_ADDRESS
        return is_near and 0 <= indent <= _WIDEST_LABEL

    def is_a_label(self, place: Place) -> bool:
        kinds = self._vocabulary.read(self._sheet.text[place.start : place.end], _NOTHING_BUT_LABELS)
        return bool(kinds) and UNKNOWN not in kinds

    def _has_contact_details(self, place: Place, rival: Place) -> bool:
        """Whether a telephone, bank or register entry follows closely, and not in the column of a name alongside."""
        details = _CONTACT_DETAILS.finditer(self._sheet.text, place.end, self._end_of_address(place))
        return any(
            self._is_under(each, place) or not self._is_under(each, rival)
            for each in (Place(*match.span()) for match in details)
        )

    def _has_an_attention_line(self, name: Place) -> bool:
        """Whether "Attn:" stands right above or below a name, in its column."""
        sheet = self._sheet
        indent = name.start - sheet.line_start(name.start)
        below = (sheet.text[line.start : line.end] for line in sheet.lines_below(name.end, 1))
        above = sheet.lines_above(name.start, sheet.height_of_block(name.start, 1))
        return any(_ATTENTION.match(line, indent) for line in (*above, *below))

    def _end_of_address(self, name: Place) -> int:
        return max((line.end for line in self._sheet.lines_below(name.end, 5)), default=len(self._sheet.text))

    def _heading(self, place: Place, lines_up: int) -> Party | None:
        lines_up = min(lines_up, self._sheet.height_of_block(place.start, lines_up) or 1)
        for distance, cell in enumerate(self._sheet.cells_above(place.start, place.end, lines_up)):
            party = party_in(cell, self._vocabulary)
            if party:
                return None if party == "third_party" and distance else party
        return self._heading_in_a_pair(place)

    def _heading_in_a_pair(self, place: Place) -> Party | None:
        """Under "Seller: Buyer:", where one space parts the columns, one name opens the line and the other ends it."""
        sheet = self._sheet
        first, _, second = next(sheet.lines_above(place.start, 1), "").partition(":")
        before = sheet.before(place.start)
        opens = not before.strip()
        ends = (opens or _TWO_WORDS.search(before) is not None) and not sheet.after(place.end).strip(" .")
        if opens == ends or not second.rstrip().endswith(":"):
            return None
        left, right = party_in(first, self._vocabulary), party_in(second, self._vocabulary)
        return (left if opens else right) if left and right else None

    def _heading_of_label(self, place: Place, before: str, lines_up: int) -> Party | None:
        """In a form, "Buyer" stands over "Name:" and not over the name."""
        if not before.rstrip().endswith(":") or not (row := cells(before.rstrip(": "))):
            return None
        margin = self._sheet.line_start(place.start)
        return self._heading(Place(margin + row[-1].start(), margin + row[-1].end()), lines_up + 2)
