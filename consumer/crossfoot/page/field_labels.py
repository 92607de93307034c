"""What the words in front of a date or a reference number say that it is."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal

from crossfoot.page.sheet import Place, Sheet, cells, last_cell
from crossfoot.page.vocabulary import UNKNOWN, Kinds, Vocabulary

DateRole = Literal["issue", "plain", "unclear", "due", "other"]
"""Invoice date; Date; Sales date, with a word that is not listed; Due date; Delivery date."""
NumberRole = Literal["own", "plain", "order", "other"]
"""Invoice no.; No.; PartOrder no.; Customer no."""

DOCUMENTS = frozenset({"invoice", "receipt", "credit_note"})
_DATE_KINDS = ("due", "order", "reference", "invoice", "receipt", "credit_note", "issue", "date", "dated", "number")
_NUMBER_KINDS = ("order", "reference", "invoice", "receipt", "credit_note", "number", "date", "due", "tax_id", "buyer")
_UP_TO_LAST_VALUE = re.compile(r".*(?:[0-9]\S*|:(?=.*[^\W\d]))")
_DIGIT = re.compile(r"[0-9]")
_ASIDE = re.compile(r" ?\([^()]*\)")
_LONGEST_LABEL_WORDS = 4
_TALLEST_STACK = 6


def own_words(before: str) -> str:
    """The end of a line's start that can be a label: what follows the last value, without asides.

    >>> own_words("cashier: ann  time 10:15 due date (net) : ")
    'due date'
    """
    cell = last_cell(_ASIDE.sub("", before) if "(" in before else before)
    earlier = _UP_TO_LAST_VALUE.match(cell)
    return cell[earlier.end() if earlier else 0 :].strip(" :")


def heading_of(place: Place, sheet: Sheet, vocabulary: Vocabulary) -> str:
    """The label above a value, or nothing. Where labels are stacked and their values follow, the two are paired."""
    heading = next(sheet.cells_above(place.start, place.end, 1), "")
    if len(cells(sheet.before(place.start) + sheet.after(place.start))) == 1:
        above = list(sheet.lines_above(place.start, 2 * _TALLEST_STACK))
        earlier = len(list(takewhile(has_digits, above)))
        labels = list(takewhile(lambda line: _is_a_bare_label(line.strip(), vocabulary), above[earlier:]))
        if len(labels) > max(1, earlier):
            below = sheet.text_below(place.end, 2 * _TALLEST_STACK)
            values = earlier + 1 + len(list(takewhile(has_digits, below)))
            return labels[min(len(labels), values) - 1 - earlier].strip()
    return "" if has_digits(heading) or heading.count(" ") > _LONGEST_LABEL_WORDS else heading


def has_digits(text: str) -> bool:
    return _DIGIT.search(text) is not None


def _is_a_bare_label(line: str, vocabulary: Vocabulary) -> bool:
    if has_digits(line) or len(cells(line)) > 1:
        return False
    kinds = vocabulary.read(line, _NUMBER_KINDS)
    return line.endswith(":") or (UNKNOWN not in kinds and not DOCUMENTS.issuperset(kinds))


@lru_cache(maxsize=4096)
def date_role(label: str, vocabulary: Vocabulary) -> DateRole | None:
    if label.startswith("/"):
        return "unclear"  # the second half of "Invoice date / Delivery date"
    return _date_role(vocabulary.read(label, _DATE_KINDS)[-_LONGEST_LABEL_WORDS:])


def role_of_heading(heading: str, vocabulary: Vocabulary) -> DateRole | None:
    return "plain" if vocabulary.read(heading, _DATE_KINDS) == ("dated",) else date_role(heading, vocabulary)


def role_of_dated(before: str, vocabulary: Vocabulary) -> DateRole | None:
    """The role of a date that follows what it dates: "PartOrder 17 of", "Invoice 4 dated"."""
    kinds = vocabulary.read(before, _DATE_KINDS)
    if kinds[-1:] not in (("dated",), ("date",)):
        return None
    named = [kind for kind in kinds[-7:] if kind in DOCUMENTS or kind in ("order", "reference", "due")]
    if kinds[-1] == "date":  # "PartOrder no. 17  Date" may be two fields side by side, or one
        return "unclear" if named[-1:] == ["order"] else None
    if not named:
        return None
    return "due" if named[-1] == "due" else "plain" if DOCUMENTS.issuperset(named[-2:]) else "other"


def date_headings(line: str, count: int, vocabulary: Vocabulary) -> list[DateRole | None]:
    """The roles that a row of headings gives to `count` dates, where only single spaces part its columns."""
    words = vocabulary.read(line, _DATE_KINDS)
    kinds = [kind for kind in words if kind in ("date", "due")]
    if count == len(kinds) == 2 and words[:2] == ("date", "due") and words[2:3] not in (("reference",), ("issue",)):
        return ["plain", "due"]  # nothing else heads the second date, so "Date Due" is two headings
    headings = re.findall("date due|due date|due|date", " ".join(kinds).replace("date due date", "date,due"))
    return ["due" if "due" in heading else "unclear" for heading in headings]


def _date_role(kinds: Kinds) -> DateRole | None:
    if "due" in kinds:
        return "due"
    if "order" in kinds or "reference" in kinds:
        if "issue" in kinds[-2:] or (kinds[0] in DOCUMENTS and kinds[-1] == "date" and "number" not in kinds):
            return "unclear"  # "Invoice and delivery date"
        return "other" if kinds[-2:] != ("number", "date") else "unclear"
    if "issue" in kinds and kinds[-1] != UNKNOWN:
        return "issue"
    if DOCUMENTS.intersection(kinds) and kinds[-1] != UNKNOWN:
        if "date" in kinds:
            return "plain" if "number" in kinds else "issue"
        return "plain" if kinds[-1] == "dated" else None
    if "date" in kinds:
        return "unclear" if UNKNOWN in kinds else "plain"
    return None


@lru_cache(maxsize=4096)
def number_role(label: str, vocabulary: Vocabulary) -> NumberRole | None:
    kinds = vocabulary.read(label, _NUMBER_KINDS)[-_LONGEST_LABEL_WORDS:]
    if not kinds or kinds[-1] == UNKNOWN:
        return None
    if kinds[-2:] in (("invoice", "number"), ("receipt", "number")) and kinds[-3:-2] != ("reference",):
        return "own"
    if kinds[-1] in DOCUMENTS and "reference" in kinds:
        return None  # "Service invoice" is this one, and "Original invoice" another
    if "order" in kinds:
        return "order"
    if {"reference", "tax_id", "buyer", "due"}.intersection(kinds) or kinds[-1] == "date":
        return "other"
    if DOCUMENTS.intersection(kinds):
        return "own"
    return "plain" if kinds == ("number",) else None


@lru_cache(maxsize=4096)
def announces_a_number(label: str, vocabulary: Vocabulary) -> bool:
    """Whether a label is the document's name with "No." and little else."""
    kinds = vocabulary.read(label, _NUMBER_KINDS)
    return len(kinds) <= 3 and _names_own_number(kinds[-2:]) and number_role(label, vocabulary) == "own"


def numbers_a(kind: str, label: str, vocabulary: Vocabulary) -> bool:
    """Whether a label is a word of this kind with "No." and nothing else: "Customer no.", "Credit note no."."""
    return sorted(vocabulary.read(label, _NUMBER_KINDS)) == sorted((kind, "number"))


def heads_a_number(line: str, vocabulary: Vocabulary) -> bool:
    """Whether a row of headings has "Invoice no." among them."""
    kinds = vocabulary.read(line, _NUMBER_KINDS)
    return "reference" not in kinds and any(map(_names_own_number, pairwise(kinds)))


def opens_with_a_number(line: str, vocabulary: Vocabulary) -> bool:
    """Whether "Invoice no." is the first of a row of headings, at the margin, and no "Document no." follows."""
    kinds = vocabulary.read(line, _NUMBER_KINDS)
    has_a_rival = any(map(_names_own_number, pairwise(kinds[2:])))
    return not line[:1].isspace() and _names_own_number(kinds[:2]) and not has_a_rival


def _names_own_number(kinds: Kinds) -> bool:
    return "number" in kinds and not DOCUMENTS.isdisjoint(kinds)
