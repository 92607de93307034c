"""A bill's identifying values, and the keys under which the books file it and look for its copies."""

import re
from collections.abc import Set
from datetime import date
from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.messages.event import DocumentType
from crossfoot.messages.header import Header, payable_of
from crossfoot.text.companies import joined, spellings_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import (
    cores_of,
    identifier_key,
    number_key,
    number_parts_key,
    stems_of,
    tax_id_key,
    without_padding,
)

ANY_PARTY = "*"
_DIGIT_GROUPS = re.compile(r"\d\.\d")
_LONGEST_SHOWN = 200
_DAYS_TO_CORRECT = 45
_DAYS_IN_A_SERIES = 330
_LONGEST_YEARLY_NUMBER = 4


class DuplicateKeys(Struct, frozen=True, array_like=True):
    """Identifiers are held as keys."""

    name: str | None
    """As it was written."""
    tax_id: str | None
    whole_tax_id: str | None
    """With its country, to show to a reviewer."""
    accounts: list[str]
    written_number: str | None
    number: str | None
    number_parts: str
    order: str | None
    day: date | None
    payable: Decimal
    currency: str | None
    is_receipt: bool
    page: str | None
    """Its digest."""
    cited: list[str]
    listed_as: str | None = None
    """The ERP's id of the supplier, on a past booking."""
    subjects: tuple[str, ...] = ()
    """What it is for, each after its kind: a shipment, a period or an account."""

    @property
    def spellings(self) -> tuple[str, ...]:
        """Of its supplier. Where that has no name, an id stands in for one."""
        if self.name and (spellings := spellings_of(self.name)):
            return spellings
        return (party_of_id(self.listed_as) if self.listed_as else f"#{self.tax_id or ''}",)

    @property
    def party(self) -> str:
        """The spelling of its supplier under which it is filed."""
        return joined(self.spellings[0])

    @property
    def places(self) -> list[tuple[str, str]]:
        """The keys under which it is filed, each with the party whose it is."""
        keys = [*self.by_number, self.by_amount(numbered=bool(self.number)), *self.in_its_series("digits", self.cores)]
        keys += self.in_its_series("cites", self.cited_cores)
        keys += [*self.by_digits("core", self.cores), *self.by_digits("stem", self.stems)]
        keys += self.by_subject("")
        parties, anyones = {self.party, *([party_of_id(self.listed_as)] if self.listed_as else [])}, self.by_page
        if self.listed_as and not self.name:
            anyones += self.as_anyones[:-1] if self.number else self.as_anyones
        return [(key, party) for key in keys for party in parties] + [(key, ANY_PARTY) for key in anyones]

    @property
    def as_anyones(self) -> list[str]:
        """The keys of a past booking that has only an id for its supplier: by its number, and last by its date."""
        return [*self.by_digits("nameless", self.cores), f"anyones {self.day} {self._amount}"]

    @property
    def main_key(self) -> str:
        return self.by_number[0] if self.number else self.by_amount(numbered=False)

    @property
    def by_page(self) -> list[str]:
        return [f"page {self.page}"] if self.page else []

    @property
    def by_number(self) -> list[str]:
        parts = self.number_parts if _DIGIT_GROUPS.search(self.number_parts) else None
        return [f"{self._series} {number}" for number in (self.number, parts) if number]

    def by_amount(self, *, numbered: bool) -> str:
        return f"{'numbered' if numbered else 'bare'} {self.day} {self._amount}"

    def by_subject(self, kind: str) -> list[str]:
        """An account has one bill a day. A shipment or a period may have a second for another amount."""
        subjects = [each for each in self.subjects if each.startswith(kind)]
        return [f"{each} {self.day if each.startswith('account') else self._amount}" for each in subjects]

    def by_digits(self, kind: str, digits: Set[str]) -> list[str]:
        return [f"{kind} {each} {self._amount}" for each in sorted(digits)]

    def in_its_series(self, kind: str, digits: Set[str]) -> list[str]:
        return [f"{kind} {self._series} {each}" for each in sorted(digits)]

    @property
    def cores(self) -> Set[str]:
        return _digits_of(self.number or "", self.written_number or "")[0]

    @property
    def cited_cores(self) -> set[str]:
        return {core for number in self.cited for core in cores_of(number)}

    @property
    def stems(self) -> Set[str]:
        return _digits_of(self.number or "", self.written_number or "")[1]

    def in_other_currency(self, other: "DuplicateKeys") -> bool:
        return bool(self.currency and other.currency and self.currency != other.currency)

    def has_the_amount_of(self, other: "DuplicateKeys") -> bool:
        return self.payable == other.payable and not self.in_other_currency(other)

    def days_from(self, other: "DuplicateKeys") -> int:
        """0 if either has no date."""
        return abs((self.day - other.day).days) if self.day and other.day else 0

    def reuses_number_of(self, other: "DuplicateKeys") -> bool:
        """Suppliers start counting again each year. With the same amount, only a short number a year later does."""
        if not (self.day and other.day and self.day.year != other.day.year) or self.days_from(other) < _DAYS_TO_CORRECT:
            return False
        is_yearly = self.days_from(other) >= _DAYS_IN_A_SERIES and self.may_be_yearly
        return is_yearly or not self.has_the_amount_of(other)

    @property
    def may_be_yearly(self) -> bool:
        return len(self.number or "") <= _LONGEST_YEARLY_NUMBER

    @property
    def _series(self) -> str:
        """A credit note often carries the number of the invoice that it credits."""
        return "credit" if self.payable < 0 else "debit"

    @property
    def _amount(self) -> str:
        return f"{self.payable.normalize(EXACT_ARITHMETIC):f}"


@lru_cache(maxsize=100)  # the cases that are read ahead, each of which is looked up and then filed
def _digits_of(number: str, written: str) -> tuple[Set[str], Set[str]]:
    return cores_of(number) | without_padding(written), stems_of(written)


def party_of_id(supplier_id: str) -> str:
    return "@" + supplier_id.replace(" ", "_")


def duplicate_keys_of(
    document_type: DocumentType, header: Header, page_facts: PageFacts | None = None
) -> DuplicateKeys | None:
    """None for a document that nobody pays."""
    payable = payable_of(document_type, header.total)
    if payable is None:
        return None
    tax_id, number = header.supplier_tax_id or "", (header.invoice_number or "")[:_LONGEST_SHOWN]
    tax_key, key = tax_id_key(tax_id), number_key(number)
    return DuplicateKeys(
        name=(header.supplier_name or "")[:_LONGEST_SHOWN] or None,
        tax_id=tax_key,
        whole_tax_id=identifier_key(tax_id) if tax_key else None,
        accounts=header.accounts_with(page_facts.accounts if page_facts else []),
        written_number=number or None,
        number=key,
        number_parts=number_parts_key(number) if key else "",
        order=number_key(header.purchase_order or ""),
        day=header.invoice_date,
        payable=payable,
        currency=header.currency,
        is_receipt=document_type == "receipt",
        page=page_facts.digest if page_facts else None,
        cited=page_facts.cited if page_facts else [],
        subjects=tuple(page_facts.subjects) if page_facts else (),
    )
