"""What the words in front of a date or a reference number say that it is."""

import re
from functools import lru_cache
from typing import Literal

from crossfoot.page.sheet import last_cell
from crossfoot.page.vocabulary import UNKNOWN, Kinds, Vocabulary

DateRole = Literal["issue", "plain", "unclear", "due", "other"]
"""Invoice date; Date; Sales date, with a word that is not listed; Due date; Delivery date."""
NumberRole = Literal["own", "plain", "order", "other"]
"""Invoice no.; No.; Order no.; Customer no."""

DOCUMENTS = frozenset({"invoice", "receipt", "credit_note"})
_DATE_KINDS = ("due", "order", "reference", "invoice", "receipt", "credit_note", "issue", "date", "dated", "number")
_NUMBER_KINDS = ("order", "reference", "invoice", "receipt", "credit_note", "number", "date", "due", "tax_id", "buyer")
_UP_TO_LAST_VALUE = re.compile(r".*(?:[0-9]\S*|:(?=.*[^\W\d]))")
_ASIDE = re.compile(r"\([^()]*\)")
_LONGEST_LABEL_WORDS = 4


def own_words(before: str) -> str:
    """The end of a line's start that can be a label: what follows the last value, without asides.

    >>> own_words("cashier: ann  time 10:15 due date (net) : ")
    'due date'
    """
    cell = last_cell(_ASIDE.sub("", before) if "(" in before else before)
    earlier = _UP_TO_LAST_VALUE.match(cell)
    return cell[earlier.end() if earlier else 0 :].strip(" :")


@lru_cache(maxsize=4096)
def date_role(label: str, vocabulary: Vocabulary) -> DateRole | None:
    return _date_role(vocabulary.read(label, _DATE_KINDS)[-_LONGEST_LABEL_WORDS:])


def role_of_dated(before: str, vocabulary: Vocabulary) -> DateRole | None:
    """The role of a date that follows what it dates: "Order 17 of", "Invoice 4 dated"."""
    kinds = vocabulary.read(before, _DATE_KINDS)
    if kinds[-1:] not in (("dated",), ("date",)):
        return None
    named = [kind for kind in kinds[-7:] if kind in DOCUMENTS or kind in ("order", "reference", "due")]
    if kinds[-1] == "date":  # "Order no. 17  Date" may be two fields side by side, or one
        return "unclear" if named[-1:] == ["order"] else None
    if not named:
        return None
    return "due" if named[-1] == "due" else "plain" if DOCUMENTS.issuperset(named[-2:]) else "other"


def date_headings(line: str, vocabulary: Vocabulary) -> list[DateRole | None]:
    """The roles of the dates that a row of headings announces, where only single spaces part its columns."""
    kinds = [kind for kind in vocabulary.read(line, _DATE_KINDS) if kind in ("date", "due")]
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
    if "order" in kinds:
        return "order"
    if {"reference", "tax_id", "buyer", "due"}.intersection(kinds) or kinds[-1] == "date":
        return "other"
    if DOCUMENTS.intersection(kinds):
        return "own"
    return "plain" if kinds == ("number",) else None


def announces_a_number(label: str, vocabulary: Vocabulary) -> bool:
    """Whether a label is the document's name with "No." and nothing else."""
    kinds = vocabulary.read(label, _NUMBER_KINDS)
    return len(kinds) == 2 and "number" in kinds and not DOCUMENTS.isdisjoint(kinds)
