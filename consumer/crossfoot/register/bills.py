"""Tells a second reading of a bill from another bill that came under the same id.

The values say whether two readings could be two bills, and the pages say whether one corrects the other.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any, Literal, NamedTuple

from crossfoot.messages.event import INVOICE_TYPES, DocumentType
from crossfoot.messages.extraction import named_fields
from crossfoot.messages.finding import Invalid, quote
from crossfoot.text import jsontext
from crossfoot.text.dates import read_date
from crossfoot.text.names import identifier_key, name_key, number_key, tax_id_key
from crossfoot.text.numbers import read_number

Trait = Literal["supplier", "number", "date", "total"]

_LOOKALIKES = str.maketrans("OILSB", "01158")
_SIMILAR_NAMES = 0.85
_SHORTEST_SOUGHT = 4  # a shorter name or number is on many pages by chance
_LEAST_SHARED_WORDS = 0.5
_FIGURES, _WORDS = re.compile(r"\d+"), re.compile(r"[^\W_]+")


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
    fetch_page: Callable[[], str | None]

    @cached_property
    def page(self) -> str:
        return self.fetch_page() or ""

    @cached_property
    def _folded_page(self) -> str:
        return identifier_key(self.page)

    def shows_name(self, name: str) -> bool:
        # The key of a name leaves out "and".
        return len(name) >= _SHORTEST_SOUGHT and name.upper().replace("AND", "") in self._folded_page.replace("AND", "")

    def shows_number(self, number: str) -> bool:
        return len(number) >= _SHORTEST_SOUGHT and number in (number_key(self.page) or "")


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
        same["supplier"] = _are_similar(one.name, other.name)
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
    """Whether they evidently are. In doubt they are two readings of one."""
    agreeing, differing = compare(one.traits, other.traits)
    if not differing:
        return False
    if {"supplier", "number"} <= agreeing:
        return _shares_only_its_number(one.traits, other.traits, differing) and not _same_figures(one, other)
    # Where one page has both values, a reading took the wrong one of them.
    if one.shows_name(other.traits.name) or other.shows_name(one.traits.name):
        differing.discard("supplier")
    elif "supplier" in differing and one.shows_name(one.traits.name) and other.shows_name(other.traits.name):
        return True
    if one.shows_number(other.traits.number) or other.shows_number(one.traits.number):
        differing.discard("number")
    if _same_figures(one, other):
        return False
    return len(differing) >= 2 or (not agreeing and _few_words_in_common(one.page, other.page))


def _shares_only_its_number(one: Traits, other: Traits, differing: set[Trait]) -> bool:
    """A credit note often carries its invoice's number, and suppliers start counting again each year."""
    if (one.document_type == "credit_note") != (other.document_type == "credit_note"):
        return True
    return differing == {"date", "total"} and one.date[:4] != other.date[:4]


def _are_similar(one: str, other: str) -> bool:
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= _SIMILAR_NAMES


def _same_figures(one: Bill, other: Bill) -> bool:
    """One page keeps its figures in another layout or markup."""
    return bool(one.page and other.page) and set(_FIGURES.findall(one.page)) == set(_FIGURES.findall(other.page))


def _few_words_in_common(one: str, other: str) -> bool:
    words, others = (set(_WORDS.findall(page.casefold())) for page in (one, other))
    return len(words & others) < _LEAST_SHARED_WORDS * min(len(words), len(others))
