"""Whether a name is the supplier's, the customer's, or no party's at all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from crossfoot.page.grid import Cell, Grid, Row
from crossfoot.page.labels import Label, Labels, label_of_cell
from crossfoot.page.meanings import HEADING_KINDS, Party, party
from crossfoot.page.names import Names
from crossfoot.page.roles import Fault, Labelled, Rival, Standing, holding, how_far_down
from crossfoot.page.roles.wording import (
    OF_THE_ISSUER,
    PLAINLY_THE_ISSUERS,
    domains_in,
    has_contact_details,
    is_an_address,
    is_in_a_domain,
    is_no_name,
    may_be_a_name,
    parts_of,
    says,
    share_a_word,
    wording_of,
)
from crossfoot.page.text import Located, Place, cached_property, overlap
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.folding import fold
from crossfoot.text.numbers import MONEY

_PO_BOX = re.compile(r"\bp\.? ?o\.? box")
_HEAD_ROWS = 12
_MOST_PLACES = 5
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
        if not (places := self._places(name)):
            return None
        proof = self._as_the_supplier(name)
        if proof and not wording_of(fold(name), self._vocabulary) & {"only_label_words", "has_bank"}:
            return Standing(places, Labelled(proof.place, proof.label))
        signs = self.signs(name)
        fault = self._labelled_otherwise(places, signs, customer)
        if fault is None and is_no_name(signs):
            fault = Fault("other_text", places[0])
        if fault is None and signs.isdisjoint(OF_THE_ISSUER):
            fault = self._swapped(places, signs, customer) if customer else None
            fault = fault or self._outranked(name, signs, customer, [*own_names, *filter(None, [customer])])
        return Standing(places, fault=fault, signs=signs)

    def of_customer(self, name: str) -> Standing | None:
        """How a name stands as the customer's. Only its own label or wording can speak against it."""
        if not (places := self._places(name)):
            return None
        if proof := next((each for each in self._labels_of(places) if each.party == "buyer"), None):
            return Standing(places, Labelled(proof.place, proof.label))
        labels = list(self._labels_of(places))
        direct = {each.party for each in labels if each.is_direct}
        if "third_party" in direct and len(labels) == len(places):
            return Standing(places, fault=Fault("other_text", places[0]))
        if "ship_to" in direct and len(labels) == len(places) and self._billed_to_another(name):
            return Standing(places, fault=Fault("ship_to", places[0]))
        wording = wording_of(fold(name), self._vocabulary)
        is_an_item = "legal_form" not in wording and all(map(self._is_in_a_priced_row, places))
        is_other_text = "only_label_words" in wording or (is_an_item and self._grid.first_price < places[0].start)
        return Standing(places, fault=Fault("other_text", places[0]) if is_other_text and not labels else None)

    def is_labelled(self, name: str, role: Party) -> bool:
        return any(each.party == role for each in self._labels_of(self._places(name)))

    def under_a_label(self, role: Party) -> list[Place]:
        """The first name after each label that announces a party."""
        found = []
        for label in self._phrases.of(role)[: 4 * _MOST_PLACES]:
            cell = self._grid.cell_at(label.start)
            if party(cell.text.partition(":")[0], self._vocabulary) == role:
                following = cell, self._grid.beside(cell), self._grid.below(cell)
                names = (name for each in following if each for name in self._names_in(each))
                labelled = ((name, self._label_of(name)) for name in names)
                found += [name for name, its in labelled if its and its.party == role and its.is_direct][:1]
        return found

    def at_the_head(self) -> Iterator[Place]:
        """What may be names in the first rows, in order."""
        return self._names_in_rows(self._grid.rows[:_HEAD_ROWS])

    def signs(self, name: str) -> frozenset[str]:
        """The signs of a name that is printed."""
        places = self._places(name)
        grid, first, folded = self._grid, places[0], fold(name)
        wording = wording_of(folded, self._vocabulary)
        cell = grid.cell_at(first.start)
        head = islice(self.at_the_head(), 2) if cell.row < _HEAD_ROWS else ()
        earlier = len(list(takewhile(lambda other: other.end <= cell.start, head)))
        details = [self._below(place) for place in places]
        next_lines, blocks = [line for each in details for line in each[:3]], list(map("\n".join, details))
        in_the_foot = [text for place, text in zip(places, blocks, strict=True) if place.start > grid.last_price]
        is_first = earlier == 0 and cell.row < _HEAD_ROWS
        above = grid.above(cell)
        return (wording | {f"label_{each.party}" for each in self._labels_of(places)}) | holding(
            opens_the_page=cell.row < _HEAD_ROWS and earlier < 2 and first.start < grid.first_price,
            first_name=is_first,
            letterhead=is_first and has_contact_details(blocks[0]),
            imprint="has_bank" not in wording
            and any(says("registration", each) or says("bank", each) for each in in_the_foot),
            in_a_web_address=is_in_a_domain(folded, self._domains),
            at_a_po_box=any(map(_PO_BOX.search, next_lines)),
            registered=any(says("registration", each) for each in blocks),
            address_follows=any(is_an_address(line) and not MONEY.search(line) for line in next_lines),
            address_above=above and is_an_address(above.text[:200]),
            is_an_address=wording & {"has_a_postcode", "has_a_house_number", "has_street"}
            and wording & {"has_digits", "has_street"},
            repeated=len(places) > 1,
            also_in_the_foot=in_the_foot and first.start < grid.first_price,
            only_in_the_foot=first.start > grid.last_price,
            only_among_the_items=all(grid.first_price <= each.end and each.start <= grid.last_price for each in places),
            only_in_priced_rows=all(map(self._is_in_a_priced_row, places)),
            before_a_colon=all(grid.after(place.end).lstrip(" .").startswith(":") for place in places),
            on_a_receipt=self._is_a_receipt,
            **{how_far_down(cell.row): True},
        )

    def _labelled_otherwise(self, places: list[Place], signs: frozenset[str], customer: str | None) -> Fault | None:
        """A label further up its block may be another column's, so it yields to any sign of the issuer."""
        is_the_issuer, is_the_first = not signs.isdisjoint(OF_THE_ISSUER), signs >= {"first_name", "opens_the_page"}
        for each in self._labels_of(places):
            if each.party != "third_party" and customer and self._is_under(customer, each):
                continue  # two columns were read as one
            if each.party == "supplier" or (not each.is_direct and (is_the_issuer or is_the_first)):
                continue
            if each.party == "third_party" and (is_the_first or (is_the_issuer and "legal_form" in signs)):
                continue
            is_elsewhere = each.party == "ship_to" or each.place.start > self._grid.first_price or "letterhead" in signs
            if not (is_the_first and "repeated" in signs and is_elsewhere):
                role = "other_text" if each.party == "third_party" else "buyer"
                return Fault(role, each.place, self._proven(customer))
        return None

    def _is_under(self, name: str, announced: _Announced) -> bool:
        """Whether a second name has the same label, further on."""
        places = [each for each in self._places(name) if each.start > announced.place.start]
        return any(each.label.start == announced.label.start for each in self._labels_of(places))

    def _swapped(self, places: Sequence[Located], signs: frozenset[str], customer: str) -> Fault | None:
        """A name that has no sign of the issuer yields to a customer's that has."""
        theirs = self._places(customer)
        if not theirs or self.is_labelled(customer, "buyer") or self.is_labelled(customer, "ship_to"):
            return None
        if places[0].start < theirs[0].start < self._grid.cell_at(places[0].start).end:
            return None  # two columns were read as one
        its, is_in_the_head = self.signs(customer), places[-1].start < self._grid.first_price
        more, has_a_sign = signs - its, not its.isdisjoint(OF_THE_ISSUER)
        is_below_it = "first_name" in its and is_in_the_head and "address_follows" in signs
        is_a_company = "legal_form" in more and not (has_a_sign and is_in_the_head) and not its & PLAINLY_THE_ISSUERS
        is_better_known = is_a_company or more & {"registered", "at_a_po_box"}
        is_paid_to = "at_a_po_box" in its - signs and is_in_the_head and theirs[-1].start > self._grid.first_price
        if "label_supplier" in its or is_paid_to or ((has_a_sign or is_below_it) and not is_better_known):
            return Fault("swapped", places[0], self._proven(customer))
        return None

    def _outranked(self, name: str, signs: frozenset[str], customer: str | None, known: list[str]) -> Fault | None:
        """A name that has no sign of the issuer yields to any other that has, but for the buyer's own names."""
        places = self._places(name)
        has_an_address = not signs.isdisjoint({"address_above", "address_follows"})
        # With a customer named too, both parties are accounted for. A till names a brand, a branch and a company.
        is_a_party = customer and ("opens_the_page" in signs or signs >= {"legal_form", "address_follows"})
        is_a_brand = "opens_the_page" in signs and not has_an_address
        is_an_imprint = signs >= {"legal_form", "registered"} and places[-1].start > self._grid.first_price
        if self._is_a_receipt or is_a_brand or is_a_party or is_an_imprint or len(places) > 2:
            return None
        is_first = "first_name" in signs
        if is_first and not signs.isdisjoint({"repeated", "registered"}):
            return None
        others = [*places, *(place for each in known for place in self._names.find(each))]
        at_the_foot = (row for row in self._grid.rows[-_NEAR:] if row.start > self._grid.last_price)
        unlabelled = self._names_in_rows(at_the_foot) if is_first else islice(self.at_the_head(), 2)
        for rival in (*self.under_a_label("supplier"), *unlabelled):
            text = self._grid.text[rival.start : rival.end]
            if any(overlap(rival, each) for each in others) or share_a_word(text, fold(name)):
                continue
            its = self.signs(text) if self._names.find(text) else frozenset()
            if is_first:
                is_the_issuer: object = self._proven(text) or its >= {"legal_form", "in_a_web_address"}
            else:
                heads_the_page = (
                    not customer and "first_name" in its and its & {"also_in_the_foot", "legal_form", "registered"}
                )
                is_as_formal = its & {"legal_form", "letterhead"} or "legal_form" not in signs
                is_the_issuer = (its & OF_THE_ISSUER or heads_the_page) and is_as_formal
            if is_the_issuer and its.isdisjoint({"label_buyer", "label_ship_to", "has_bank"}):
                return Fault("not_the_issuer", places[0])
        return None

    def _names_in_rows(self, rows: Iterable[Row]) -> Iterator[Place]:
        return (name for row in rows for cell in row.cells[:_MOST_PLACES] for name in self._names_in(cell))

    def _as_the_supplier(self, name: str) -> _Announced | None:
        labels = self._labels_of(self._places(name))
        return next((each for each in labels if each.party == "supplier" and each.is_direct), None)

    def _proven(self, name: str | None) -> Rival | None:
        return Rival(name, proof.place) if name and (proof := self._as_the_supplier(name)) else None

    def _billed_to_another(self, name: str) -> bool:
        billed = (self._grid.text[each.start : each.end] for each in self.under_a_label("buyer"))
        return any(
            not share_a_word(each, fold(name)) and "legal_form" in wording_of(each, self._vocabulary) for each in billed
        )

    def _places(self, name: str) -> list[Place]:
        return self._names.find(name)[:_MOST_PLACES]

    def _labels_of(self, places: Sequence[Located]) -> Iterator[_Announced]:
        whole = (place for place in places if "@" not in self._grid.text[place.start - 1 : place.end + 1])
        return filter(None, map(self._label_of, whole))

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
            left = replace(front, distance=0) if party(front.text, self._vocabulary) else left  # "Buyer   Name:"
        role = party(left.text, self._vocabulary) if left and left.position == "left" else None
        if left is None or role is None or self._is_on_a_slip(left):
            return None
        return (self._above(place) if left.distance else None) or _Announced(role, place, left)

    def _above(self, place: Located) -> _Announced | None:
        for label in self._labels.block(place):
            if (role := party(label.text, self._vocabulary)) and not self._is_on_a_slip(label):
                break
        else:
            return None
        # Text that is read across two columns has both headings first, and then the first one's name.
        cell = self._grid.cell_at(label.start)
        upper = self._grid.above(cell)
        if upper and upper.row == cell.row - 1 and cell.end - label.end <= 1:
            first = party(upper.text.rstrip(": "), self._vocabulary)
            if first and first != role:
                return None if label.distance else _Announced(first, place, label_of_cell(upper, "block"))
        return _Announced(role, place, label)

    def _is_on_a_slip(self, label: Label) -> bool:
        """A slip for the payment is addressed to the supplier."""
        return label.text in ("to", "attn", "attention", "an", "aan") and label.start > self._grid.first_price

    def _names_in(self, cell: Cell) -> Iterator[Place]:
        for start, end in parts_of(cell.text):
            if may_be_a_name(cell.text[start:end], self._vocabulary):
                yield Place(cell.start + start, cell.start + end)

    def _below(self, place: Located) -> list[str]:
        """The rest of a name's cell, and then the cells under it."""
        cell = self._grid.cell_at(place.start)
        below = [each.text[:200] for each in self._grid.column(cell, upwards=False, limit=_NEAR)]
        return [self._grid.text[place.end : min(cell.end, place.end + 200)].lstrip(" ,-·•"), *below]

    def _is_in_a_priced_row(self, place: Located) -> bool:
        return self._grid.is_priced(self._grid.row_index(place.start))

    @cached_property
    def _domains(self) -> set[str]:
        return domains_in(self._grid.text)
