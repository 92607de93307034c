"""Whether a name is the supplier's, the customer's, or no party's at all."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from crossfoot.page.grid import Cell, Grid
from crossfoot.page.labels import Label, Labels
from crossfoot.page.meanings import HEADING_KINDS, Party, party
from crossfoot.page.names import Names
from crossfoot.page.roles.standing import Fault, Labelled, Rival, Standing, holding, how_far_down
from crossfoot.page.roles.wording import (
    WEB_ADDRESS,
    has_contact_details,
    is_an_address,
    may_be_a_name,
    parts_of,
    says,
    wording_of,
)
from crossfoot.page.text import Located, Place, overlap
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.legal_forms import distinctive_words
from crossfoot.text.numbers import MONEY

_PLAINLY_THE_ISSUERS = frozenset({"label_supplier", "in_a_web_address", "imprint"})
_OF_THE_ISSUER = _PLAINLY_THE_ISSUERS | {"letterhead"}
"""The signs that a bill's issuer has, and its buyer seldom does."""
_OF_ANY_PARTY = _OF_THE_ISSUER | {"legal_form", "opens_the_page", "address_follows", "repeated", "also_in_the_foot"}
_OTHER_TEXT = frozenset({"has_sentence", "is_an_address", "is_a_place", "has_registration", "has_contact"})

_PO_BOX = re.compile(r"\bp\.? ?o\.? box")
_HEAD_ROWS = 12
_MOST_PLACES = 5
_MOST_WEB_ADDRESSES = 20
_NEAR = 5
"""How many cells below a name its address and its details may stand."""


class _Announced(NamedTuple):
    party: Party
    place: Located
    label: Label

    @property
    def is_direct(self) -> bool:
        """Whether the name follows its label at once, and not further down its block or across a gap."""
        return not self.label.distance


class Parties:
    def __init__(
        self, grid: Grid, labels: Labels, names: Names, phrases: Phrases, vocabulary: Vocabulary, document_type: str
    ) -> None:
        self._grid, self._labels, self._names, self._phrases = grid, labels, names, phrases
        self._vocabulary, self._is_a_receipt = vocabulary, document_type == "receipt"
        self._announced: dict[int, _Announced | None] = {}

    def of_supplier(self, name: str, customer: str | None, own_names: Sequence[str] = ()) -> Standing | None:
        """How a name stands as the supplier's. `own_names` are the buyer's, which are no rivals."""
        if not (places := self._names.find(name)[:_MOST_PLACES]):
            return None
        labels = self._labels_of(places)
        proof = next((each for each in labels if each.party == "supplier" and each.is_direct), None)
        if proof and not wording_of(fold(name), self._vocabulary) & {"only_label_words", "has_bank"}:
            return Standing(places, Labelled(proof.place, proof.label))
        signs = self.signs(name)
        fault = self._labelled_otherwise(labels, signs, customer)
        if fault is None and _is_no_name(signs):
            fault = Fault("other_text", places[0])
        if fault is None and signs.isdisjoint(_OF_THE_ISSUER):
            fault = self._swapped(places, signs, customer) if customer else None
            fault = fault or self._outranked(name, signs, customer, [*own_names, *filter(None, [customer])])
        return Standing(places, fault=fault, signs=signs)

    def of_customer(self, name: str) -> Standing | None:
        """How a name stands as the customer's. Only its own label or wording can speak against it."""
        if not (places := self._names.find(name)[:_MOST_PLACES]):
            return None
        labels = self._labels_of(places)
        if proof := next((each for each in labels if each.party == "buyer"), None):
            return Standing(places, Labelled(proof.place, proof.label))
        direct = {each.party for each in labels if each.is_direct}
        if "third_party" in direct and len(labels) == len(places):
            return Standing(places, fault=Fault("other_text", places[0]))
        if "ship_to" in direct and len(labels) == len(places) and self._billed_to_another(name):
            return Standing(places, fault=Fault("ship_to", places[0]))
        wording = wording_of(fold(name), self._vocabulary)
        is_an_item = "legal_form" not in wording and all(map(self._is_in_a_priced_row, places))
        is_no_name = "only_label_words" in wording or (is_an_item and self._first_price < places[0].start)
        return Standing(places, fault=Fault("other_text", places[0]) if is_no_name and not labels else None)

    def is_labelled(self, name: str, role: Party) -> bool:
        return any(each.party == role for each in self._labels_of(self._names.find(name)[:_MOST_PLACES]))

    def under_a_label(self, role: Party) -> list[Place]:
        """The first name after each label that announces a party."""
        found = []
        for label in self._phrases.of(role)[: 4 * _MOST_PLACES]:
            cell = self._grid.cell_at(label.start)
            if party(cell.text.partition(":")[0], self._vocabulary) == role:
                following = [*self._grid.rows[cell.row].cells[cell.order :][:2], self._grid.below(cell)]
                names = (name for each in following if each for name in self._names_in(each))
                labelled = ((name, self._label_of(name)) for name in names)
                found += [name for name, its in labelled if its and its.party == role and its.is_direct][:1]
        return found

    def at_the_head(self) -> Iterator[Place]:
        """What may be names in the first rows, in order."""
        for row in self._grid.rows[:_HEAD_ROWS]:
            for cell in row.cells[:_MOST_PLACES]:
                yield from self._names_in(cell)

    def signs(self, name: str) -> frozenset[str]:
        """The signs of a name that is printed."""
        places = self._names.find(name)[:_MOST_PLACES]
        grid, first, folded = self._grid, places[0], fold(name)
        wording = wording_of(folded, self._vocabulary)
        cell = grid.cell_at(first.start)
        earlier = self._names_before(cell)
        details = [self._below(place) for place in places]
        in_the_foot = [text for place, text in zip(places, details, strict=True) if place.start > self._last_price]
        is_first = earlier == 0 and cell.row < _HEAD_ROWS
        above = grid.above(cell)
        return (wording | {f"label_{each.party}" for each in self._labels_of(places)}) | holding(
            opens_the_page=cell.row < _HEAD_ROWS and earlier < 2 and first.start < self._first_price,
            first_name=is_first,
            letterhead=is_first and has_contact_details("\n".join(details[0])),
            imprint=any(says("registration", "\n".join(each)) or says("bank", "\n".join(each)) for each in in_the_foot)
            and "has_bank" not in wording,
            in_a_web_address=self._is_in_a_web_address(folded),
            at_a_po_box=any(_PO_BOX.search(line) for each in details for line in each[:3]),
            registered=any(says("registration", "\n".join(each)) for each in details),
            address_follows=any(
                is_an_address(line) and not MONEY.search(line) for each in details for line in each[:3]
            ),
            address_above=above and is_an_address(above.text[:200]),
            is_an_address=wording & {"has_a_postcode", "has_a_house_number", "has_street"}
            and wording & {"has_digits", "has_street"},
            repeated=len(places) > 1,
            also_in_the_foot=in_the_foot and first.start < self._first_price,
            only_in_the_foot=first.start > self._last_price,
            only_among_the_items=all(
                self._first_price <= each.end and each.start <= self._last_price for each in places
            ),
            only_in_priced_rows=all(map(self._is_in_a_priced_row, places)),
            before_a_colon=all(grid.after(place.end).lstrip(" .").startswith(":") for place in places),
            on_a_receipt=self._is_a_receipt,
            **{how_far_down(cell.row): True},
        )

    def _labelled_otherwise(
        self, labels: list[_Announced], signs: frozenset[str], customer: str | None
    ) -> Fault | None:
        """A label further up its block may be another column's, so it yields to any sign of the issuer."""
        is_the_issuer, is_the_first = not signs.isdisjoint(_OF_THE_ISSUER), signs >= {"first_name", "opens_the_page"}
        for each in labels:
            if each.party != "third_party" and customer and self._is_under(customer, each):
                continue  # two columns were read as one
            if each.party == "supplier" or (not each.is_direct and (is_the_issuer or is_the_first)):
                continue
            if each.party == "third_party" and (is_the_first or (is_the_issuer and "legal_form" in signs)):
                continue
            is_elsewhere = each.party == "ship_to" or each.place.start > self._first_price or "letterhead" in signs
            if not (is_the_first and "repeated" in signs and is_elsewhere):
                return Fault(
                    "other_text" if each.party == "third_party" else "buyer", each.place, self._proven(customer)
                )
        return None

    def _is_under(self, name: str, announced: _Announced) -> bool:
        """Whether a second name has the same label, further on."""
        places = [each for each in self._names.find(name)[:_MOST_PLACES] if each.start > announced.place.start]
        return any(each.label.start == announced.label.start for each in self._labels_of(places))

    def _swapped(self, places: Sequence[Located], signs: frozenset[str], customer: str) -> Fault | None:
        """A name that has no sign of the issuer yields to a customer's that has."""
        theirs = self._names.find(customer)[:_MOST_PLACES]
        if not theirs or self.is_labelled(customer, "buyer") or self.is_labelled(customer, "ship_to"):
            return None
        if places[0].start < theirs[0].start < self._grid.cell_at(places[0].start).end:
            return None  # two columns were read as one
        its, is_in_the_head = self.signs(customer), places[-1].start < self._first_price
        more, has_a_sign = signs - its, not its.isdisjoint(_OF_THE_ISSUER)
        is_below_it = "first_name" in its and is_in_the_head and "address_follows" in signs
        is_a_company = "legal_form" in more and not (has_a_sign and is_in_the_head) and not its & _PLAINLY_THE_ISSUERS
        is_better_known = is_a_company or more & {"registered", "at_a_po_box"}
        is_paid_to = "at_a_po_box" in its - signs and is_in_the_head and theirs[-1].start > self._first_price
        if "label_supplier" in its or is_paid_to or ((has_a_sign or is_below_it) and not is_better_known):
            return Fault("swapped", places[0], self._proven(customer))
        return None

    def _outranked(self, name: str, signs: frozenset[str], customer: str | None, known: list[str]) -> Fault | None:
        """A name that has no sign of the issuer yields to any other that has, but for the buyer's own names."""
        places = self._names.find(name)[:_MOST_PLACES]
        has_an_address = not signs.isdisjoint({"address_above", "address_follows"})
        # With a customer named too, both parties are accounted for. A till names a brand, a branch and a company.
        is_a_party = customer and ("opens_the_page" in signs or signs >= {"legal_form", "address_follows"})
        is_a_brand = "opens_the_page" in signs and not has_an_address
        is_an_imprint = signs >= {"legal_form", "registered"} and places[-1].start > self._first_price
        if self._is_a_receipt or is_a_brand or is_a_party or is_an_imprint or len(places) > 2:
            return None
        is_first = "first_name" in signs
        if is_first and not signs.isdisjoint({"repeated", "registered"}):
            return None
        others = [*places, *(place for each in known for place in self._names.find(each))]
        for rival in (
            *self.under_a_label("supplier"),
            *(self._at_the_foot() if is_first else islice(self.at_the_head(), 2)),
        ):
            text = self._grid.text[rival.start : rival.end]
            if any(overlap(rival, each) for each in others) or _share_a_word(text, fold(name)):
                continue
            its = self.signs(text) if self._names.find(text) else frozenset()
            if is_first:
                is_the_issuer: object = self._proven(text) or its >= {"legal_form", "in_a_web_address"}
            else:
                heads_the_page = (
                    not customer and "first_name" in its and its & {"also_in_the_foot", "legal_form", "registered"}
                )
                is_as_formal = its & {"legal_form", "letterhead"} or "legal_form" not in signs
                is_the_issuer = (its & _OF_THE_ISSUER or heads_the_page) and is_as_formal
            if is_the_issuer and its.isdisjoint({"label_buyer", "label_ship_to", "has_bank"}):
                return Fault("not_the_issuer", places[0])
        return None

    def _at_the_foot(self) -> Iterator[Place]:
        rows = (row for row in self._grid.rows[-_NEAR:] if row.start > self._last_price)
        return (name for row in rows for cell in row.cells[:_MOST_PLACES] for name in self._names_in(cell))

    def _proven(self, name: str | None) -> Rival | None:
        labels = self._labels_of(self._names.find(name)[:_MOST_PLACES]) if name else []
        proof = next((each for each in labels if each.party == "supplier" and each.is_direct), None)
        return Rival(name, proof.place) if name and proof else None

    def _billed_to_another(self, name: str) -> bool:
        billed = (self._grid.text[each.start : each.end] for each in self.under_a_label("buyer"))
        return any(
            not _share_a_word(each, fold(name)) and "legal_form" in wording_of(each, self._vocabulary)
            for each in billed
        )

    def _labels_of(self, places: Sequence[Located]) -> list[_Announced]:
        whole = (place for place in places if "@" not in self._grid.text[place.start - 1 : place.end + 1])
        return [found for place in whole if (found := self._label_of(place))]

    def _label_of(self, place: Located) -> _Announced | None:
        if place.start not in self._announced:
            self._announced[place.start] = self._in_front(place) or self._above(place)
        return self._announced[place.start]

    def _in_front(self, place: Located) -> _Announced | None:
        read = self._vocabulary.read
        if not self._grid.text.isascii() and "addressee" in read(self._grid.after(place.end - 2)[:6], ("addressee",)):
            return _Announced("buyer", place, Label("", place.end, place.end, "right"))
        left = self._labels.left(place.start)
        if left and not read(left.text, HEADING_KINDS) and (front := self._labels.left(left.start)):
            left = front._replace(distance=0) if party(front.text, self._vocabulary) else left  # "Buyer   Name:"
        role = party(left.text, self._vocabulary) if left and left.position == "left" else None
        if left is None or role is None or self._is_on_a_slip(left):
            return None
        return (self._above(place) if left.distance else None) or _Announced(role, place, left)

    def _above(self, place: Located) -> _Announced | None:
        block = ((label, party(label.text, self._vocabulary)) for label in self._labels.block(place))
        label, role = next(
            ((label, role) for label, role in block if role and not self._is_on_a_slip(label)), (None, None)
        )
        if label is None or role is None:
            return None
        # Text that is read across two columns has both headings first, and then the first one's name.
        cell = self._grid.cell_at(label.start)
        upper = self._grid.above(cell)
        if upper and upper.row == cell.row - 1 and cell.end - label.end <= 1:
            first = party(upper.text.rstrip(": "), self._vocabulary)
            if first and first != role:
                heading = Label(upper.text, upper.start, upper.end, "block")
                return None if label.distance else _Announced(first, place, heading)
        return _Announced(role, place, label)

    def _is_on_a_slip(self, label: Label) -> bool:
        """A slip for the payment is addressed to the supplier."""
        return label.text in ("to", "attn", "attention", "an", "aan") and label.start > self._first_price

    def _names_in(self, cell: Cell) -> Iterator[Place]:
        for start, end in parts_of(cell.text):
            if may_be_a_name(cell.text[start:end], self._vocabulary):
                yield Place(cell.start + start, cell.start + end)

    def _names_before(self, cell: Cell) -> int:
        names = islice(self.at_the_head(), 3) if cell.row < _HEAD_ROWS else ()
        count = 0
        for name in names:
            if name.end > cell.start:
                break
            count += 1
        return count if cell.row < _HEAD_ROWS else _HEAD_ROWS

    def _below(self, place: Located) -> list[str]:
        """The rest of a name's cell, and then the cells under it."""
        cell = self._grid.cell_at(place.start)
        below = [each.text[:200] for each in self._grid.column(cell, upwards=False, limit=_NEAR)]
        return [self._grid.text[place.end : min(cell.end, place.end + 200)].lstrip(" ,-·•"), *below]

    def _is_in_a_priced_row(self, place: Located) -> bool:
        return self._grid.is_priced(self._grid.row_index(place.start))

    def _is_in_a_web_address(self, name: str) -> bool:
        words = distinctive_words(name) if self._domains else []
        keys = [each for each in (*words[:1], "".join(words)) if len(each) > 3 or each == "".join(words)]
        initials = "".join(word[0] for word in words)
        is_by_initials = len(initials) > 2 and any(each.startswith(initials) for each in self._domains)
        return is_by_initials or any(key in domain for key in keys if len(key) > 2 for domain in self._domains)

    @cached_property
    def _domains(self) -> set[str]:
        text, domains = self._grid.text, set()
        for each in islice(WEB_ADDRESS.finditer(text), _MOST_WEB_ADDRESSES):
            bare = each[1] or "".join(text[max(0, each.start() - 40) : each.start()].split()[-1:])
            domains.add(squeezed(bare.removeprefix("www.")))
        return domains

    @cached_property
    def _first_price(self) -> int:
        rows = self._grid.rows
        return next((rows[at].start for at in range(len(rows)) if self._grid.is_priced(at)), len(self._grid.text))

    @cached_property
    def _last_price(self) -> int:
        rows = self._grid.rows
        return next(
            (rows[at].end for at in reversed(range(len(rows))) if self._grid.is_priced(at)), len(self._grid.text)
        )


def _is_no_name(signs: frozenset[str]) -> bool:
    """An item, a label, an address or a greeting; or words that have no sign at all of naming a party."""
    if (
        "has_bank" in signs
        and signs.isdisjoint({"in_a_web_address", "letterhead", "first_name"})
        and not signs >= {"legal_form", "registered"}
    ):
        return True
    if "only_label_words" in signs:
        return not signs >= {"letterhead", "repeated"}
    if not signs.isdisjoint({"legal_form", "label_supplier", "in_a_web_address"}):
        return False
    is_at_the_head = "opens_the_page" in signs and signs & {"first_name", "has_trade"}
    has_an_address = "address_follows" in signs
    if "before_a_colon" in signs or ("has_set_phrase" in signs and not signs & {"has_trade", "letterhead"}):
        return True
    if signs & _OTHER_TEXT and not (is_at_the_head or (has_an_address and "has_trade" in signs)):
        return True
    if "unspaced" in signs or (
        has_an_address and ("only_in_priced_rows" not in signs or signs & {"at_a_po_box", "has_trade"})
    ):
        return False
    is_in_a_block = "address_above" in signs and not (is_at_the_head or signs & {"has_trade", "repeated"})
    is_an_item = "only_in_priced_rows" in signs or ("only_among_the_items" in signs and "first_name" not in signs)
    if "repeated" in signs and ("registered" in signs or "only_in_priced_rows" not in signs):
        return False
    return is_in_a_block or is_an_item or signs.isdisjoint(_OF_ANY_PARTY)


def _share_a_word(one: str, other: str) -> bool:
    """A brand and the company behind it, or one name in two spellings."""
    return any(len(word) > 2 and word in squeezed(other) for word in distinctive_words(one)[:2])
