"""Tells a second reading of a bill from another bill that came under the same id, and gives the other an id.

The values say whether two readings could be two bills, and the pages say whether one corrects the other.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from rapidfuzz.fuzz import ratio

from crossfoot.messages.event import INVOICE_TYPES, DocumentType
from crossfoot.messages.extraction import named_fields
from crossfoot.messages.finding import Invalid, quote
from crossfoot.text import jsontext
from crossfoot.text.dates import read_date
from crossfoot.text.limits import MAX_ID_CHARACTERS
from crossfoot.text.names import identifier_key, name_key, number_key, tax_id_key
from crossfoot.text.numbers import read_number

Trait = Literal["supplier", "number", "date", "total"]
FetchPage = Callable[[], str | None]

_LOOKALIKES = str.maketrans("OILSB", "01158")
_SIMILAR_NAMES = 75
_SHORTEST_SOUGHT = 4  # a shorter name is on many pages by chance
_LEAST_SHARED_FIGURES = 0.5
_FIGURES = re.compile(r"\d+")
MAX_NUMBERED = 9
"""Bills under one id are `ID~2`, `ID~3` and so on. Further ones are named by a digest, which needs no search."""
_MARK = "~"
_SUFFIX_CHARACTERS = 12
_LONGEST_STEM = MAX_ID_CHARACTERS - len(_MARK) - _SUFFIX_CHARACTERS


class Traits(NamedTuple):
    """What tells one bill from another, as keys. What a reading lacks, or has in broken form, is empty."""

    document_type: DocumentType
    name: str = ""
    tax_id: str = ""
    number: str = ""
    date: str = ""
    total: str = ""


@dataclass
class Bill:
    """One reading. Its page is fetched only if the values leave a doubt."""

    traits: Traits
    fetch_page: FetchPage

    @cached_property
    def page(self) -> str:
        return self.fetch_page() or ""

    @cached_property
    def _folded_page(self) -> str:
        return identifier_key(self.page)

    def shows_name_of(self, bill: "Bill") -> bool:
        name = bill.traits.name.upper().replace("AND", "")  # the key of a name leaves out "and"
        return len(name) >= _SHORTEST_SOUGHT and name in self._folded_page.replace("AND", "")

    @cached_property
    def figures(self) -> set[str]:
        """One page keeps these in another layout or markup."""
        return set(_FIGURES.findall(self.page))


def traits_of(document_type: DocumentType, values: Any, own_names: Mapping[str, str]) -> Traits:
    """Of a normalised document, or of as much of a broken one as can be read."""
    if isinstance(values, dict) and "extraction" in values and "total" not in values:
        values = values["extraction"]  # a reject may hold the whole record
    try:
        fields = named_fields(values, document_type, own_names)
    except Invalid:
        return Traits(document_type)
    if document_type not in INVOICE_TYPES:
        return Traits(document_type, total=jsontext.digest(fields))  # its terms take the place of a total

    def key(name: str, read: Callable[[str], object]) -> str:
        with suppress(ValueError):
            if (value := fields.get(name)) and not isinstance(value, dict | list):
                return str(read(quote(value)) or "")
        return ""

    return Traits(
        document_type,
        name=key("supplier_name", name_key),
        tax_id=key("supplier_tax_id", tax_id_key),
        number=key("invoice_number", number_key),
        date=key("invoice_date", read_date),
        total=key("total", lambda total: read_number(total).copy_abs().as_integer_ratio()),
    )


def compare(one: Traits, other: Traits) -> tuple[set[Trait], set[Trait]]:
    """The traits on which two readings agree, and those on which they differ. One that either lacks is in neither."""
    same: dict[Trait, bool] = {}
    if one.name and other.name:
        same["supplier"] = one.name.upper().translate(_LOOKALIKES) == other.name.upper().translate(_LOOKALIKES)
    if one.tax_id and other.tax_id:
        same["supplier"] = one.tax_id == other.tax_id or bool(one.name and one.name == other.name)
    if one.number and other.number:
        same["number"] = one.number.translate(_LOOKALIKES) == other.number.translate(_LOOKALIKES)
    if one.date and other.date:
        same["date"] = one.date == other.date
    if one.total and other.total:
        same["total"] = one.total == other.total
    agreeing = {trait for trait, agrees in same.items() if agrees}
    return agreeing, same.keys() - agreeing


def are_two_bills(one: Bill, other: Bill) -> bool:
    """One differing value is a misreading, and so is anything that is read from the same page."""
    agreeing, differing = compare(one.traits, other.traits)
    if not differing and len(agreeing) > 1:
        return False
    if one.page and other.page and one.figures == other.figures:
        is_renamed = "supplier" in differing and not _are_similar(one.traits.name, other.traits.name)
        return is_renamed and _each_names_its_own(one, other)
    if {"supplier", "number"} <= agreeing:
        return _shares_only_its_number(one.traits, other.traits, differing)
    if len(differing) > 1 or ("supplier" in differing and _each_names_its_own(one, other)):
        return True
    if not agreeing:
        return bool(one.page and other.page)
    fewest = min(len(one.figures), len(other.figures))
    return len(agreeing) < 2 and len(one.figures & other.figures) < _LEAST_SHARED_FIGURES * fewest


def may_be_one_bill(one: Traits, other: Traits) -> bool:
    """Whether two that were filed apart could still be one, scanned twice. Booking both then needs an override."""
    agreeing, differing = compare(one, other)
    is_misspelt = "supplier" in differing and _are_similar(one.name, other.name)
    return len(agreeing) > 1 and ("total" in agreeing or is_misspelt)


def _each_names_its_own(one: Bill, other: Bill) -> bool:
    """Where one page has both names, a reading may have taken the wrong one."""
    is_crossed = one.shows_name_of(other) or other.shows_name_of(one)
    return not is_crossed and one.shows_name_of(one) and other.shows_name_of(other)


def _shares_only_its_number(one: Traits, other: Traits, differing: set[Trait]) -> bool:
    """A credit note often carries its invoice's number, and suppliers start counting again each year."""
    if (one.document_type == "credit_note") != (other.document_type == "credit_note"):
        return True
    return differing == {"date", "total"} and one.date[:4] != other.date[:4]


def _are_similar(one: str, other: str) -> bool:
    return ratio(one, other) >= _SIMILAR_NAMES


def derived_id(taken_id: str, suffix: str) -> str:
    """An id that a decision can name, however long the taken one is.

    >>> derived_id("4471", "2"), len(derived_id("x" * 512, "f" * 32))
    ('4471~2', 512)
    """
    return f"{_stem(taken_id)}{_MARK}{suffix[:_SUFFIX_CHARACTERS]}"


def is_derived(document_id: str) -> bool:
    return _MARK in document_id


def siblings_of(document_id: str) -> list[str]:
    """The ids of the other bills that may have come under the same id.

    >>> siblings_of("4471~2")[:3]
    ['4471', '4471~3', '4471~4']
    """
    sent_id = document_id.rpartition(_MARK)[0] or document_id
    ids = [sent_id, *(derived_id(sent_id, str(number)) for number in range(2, MAX_NUMBERED + 1))]
    return [each for each in ids if each != document_id]


def is_named_after(document_id: str, sent_id: str) -> bool:
    """Whether it is the id that was sent, or one derived from it."""
    return document_id == sent_id or document_id.rpartition(_MARK)[0] == _stem(sent_id)


def _stem(taken_id: str) -> str:
    if len(taken_id) <= _LONGEST_STEM:
        return taken_id
    digest = jsontext.digest(taken_id)
    return taken_id[: _LONGEST_STEM - len(digest)] + digest
