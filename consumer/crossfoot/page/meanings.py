"""What a label says that its value is: of an amount, a date, a number or a name."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from crossfoot.page.currencies import is_mark
from crossfoot.page.vocabulary import UNKNOWN, Kinds, Vocabulary
from crossfoot.text.folding import UNSPACED

DateRole = Literal["issue", "plain", "unclear", "due", "other"]
"""Invoice date; Date; Sales date, with a word that is not listed; Due date; Delivery date."""
NumberRole = Literal["invoice", "receipt", "credit_note", "plain", "unclear", "order", "buyer", "tax_id", "other"]
"""Invoice no.; Receipt no.; Credit note no.; No.; Job no., with a word that is not listed; Order no.; Customer no."""
Party = Literal["supplier", "buyer", "third_party"]
AmountRole = Literal[
    "total",
    "grand_total",
    "amount_due",
    "subtotal",
    "tax",
    "discount",
    "charge",
    "rounding",
    "prepaid",
    "withheld",
    "tendered",
    "change",
    "arrears",
    "count",
]
TOTALS: frozenset[AmountRole] = frozenset({"total", "grand_total", "amount_due"})
ROLES_OF_FIELD: dict[str, tuple[AmountRole, ...]] = {
    "total": ("total", "grand_total", "amount_due"),
    "amount_due": ("total", "grand_total", "amount_due"),
    "subtotal": ("subtotal",),
    "tax": ("tax",),
    "discount": ("discount",),
    "charges": ("charge",),
    "rounding": ("rounding",),
    "prepaid": ("prepaid",),
    "withheld": ("withheld",),
}
"""The labels under which each of an invoice's amounts may be printed."""

# A label with words of several kinds takes the first of them here: "Total discount" is a discount.
_BY_PRECEDENCE: tuple[AmountRole, ...] = (
    "change",
    "withheld",
    "arrears",
    "prepaid",
    "count",
    "discount",
    "rounding",
    "subtotal",
    "tax",
    "charge",
    "grand_total",
    "amount_due",
    "tendered",
    "total",
)
DOCUMENTS: tuple[NumberRole, ...] = ("invoice", "receipt", "credit_note")
_PARTIES: tuple[Party, ...] = ("supplier", "buyer", "third_party")
_AMOUNT_KINDS = (*_BY_PRECEDENCE, "including", "included", "excluding")
_DATE_KINDS = ("due", "order", "reference", *DOCUMENTS, "issue", "date", "dated", "number")
_NUMBER_KINDS = ("order", "tax_id", "reference", *DOCUMENTS, "number", "date", "due", "buyer", "supplier")
_PARTY_KINDS = (*_PARTIES, "addressee", "number", "tax_id", "reference", "invoice")
HEADING_KINDS = (*_DATE_KINDS, *_AMOUNT_KINDS, *_PARTIES, "tax_id", "currency")

_ENDS_IN_A_COUNT = re.compile(r"[0-9] ?[^\W\d]+\W*$")
_LETTERS = re.compile(rf"[{UNSPACED}]+|[^\W\d_]{{2,}}\$?|#|n°")
_UP_TO_LAST_DIGIT = re.compile(r".*[0-9]\S*")
_ASIDE = re.compile(r" ?\([^()]*\)")
_MOST_UNKNOWN_WORDS = 3
_LONGEST_LABEL_WORDS = 4


class AmountMeaning(NamedTuple):
    role: AmountRole
    exact: bool
    """Every word is known. "Total" is exact; "Total Care toothpaste" is not."""


@lru_cache(maxsize=16384)
def has_words(text: str) -> bool:
    """Whether there is more than digits, currency marks, single letters and punctuation."""
    return not all(map(is_mark, _LETTERS.findall(text)))


@lru_cache(maxsize=16384)
def is_only_a_label(text: str, vocabulary: Vocabulary) -> bool:
    """Whether some words end in a colon, or are all words of labels."""
    kinds = vocabulary.read(text, HEADING_KINDS)
    return (text.endswith(":") and has_words(text)) or (bool(kinds) and UNKNOWN not in kinds)


@lru_cache(maxsize=16384)
def amount_meaning(label: str, vocabulary: Vocabulary) -> AmountMeaning | None:
    """
    >>> from crossfoot.page.vocabulary import vocabulary_with
    >>> labels = ("total vat", "total excl. vat", "total incl. vat")
    >>> [amount_meaning(label, vocabulary_with({})).role for label in labels]
    ['tax', 'subtotal', 'grand_total']
    """
    kinds = vocabulary.read(label, _AMOUNT_KINDS)
    if kinds[-2:] == ("total", "count") and _ENDS_IN_A_COUNT.search(label):
        return AmountMeaning("total", exact=False)  # after "Total for 3 items" stands the total, or a weight
    role, unknown = _amount_role(kinds), kinds.count(UNKNOWN)
    if role is None or (unknown > _MOST_UNKNOWN_WORDS and kinds[-1] != "grand_total"):
        return None
    return AmountMeaning(role, not unknown and not (role == "total" and ("included" in kinds or "tax" in kinds)))


@lru_cache(maxsize=16384)
def date_role(label: str, vocabulary: Vocabulary) -> DateRole | None:
    kinds = vocabulary.read(_own_words(label), _DATE_KINDS)[-_LONGEST_LABEL_WORDS:]
    if "due" in kinds:
        return "due"
    if "order" in kinds or "reference" in kinds:
        if "issue" in kinds or (kinds[0] in DOCUMENTS and "date" in kinds[1:] and "number" not in kinds):
            return "unclear"  # "Invoice and delivery date"
        return "other" if kinds[-2:] != ("number", "date") else "unclear"
    if "issue" in kinds and kinds[-1] != UNKNOWN:
        return "issue"
    if set(DOCUMENTS).intersection(kinds) and kinds[-1] != UNKNOWN:
        if "date" in kinds:
            return "plain" if "number" in kinds else "issue"
        return "plain" if kinds[-1] == "dated" else None
    if "date" in kinds:
        return "unclear" if UNKNOWN in kinds else "plain"
    return None


@lru_cache(maxsize=16384)
def number_role(label: str, vocabulary: Vocabulary) -> NumberRole | None:
    kinds = vocabulary.read(_own_words(label), _NUMBER_KINDS)[-_LONGEST_LABEL_WORDS:]
    if not kinds or (kinds[-1] == UNKNOWN and "number" not in kinds[-3:]):
        return None
    document = next((kind for kind in reversed(DOCUMENTS) if kind in kinds), None)
    if document and kinds[-2:] == ("tax_id", document):  # "VAT invoice"
        return document
    if document and kinds[-2:] == (document, "number") and kinds[-3:-2] != ("reference",):
        return document
    if kinds[-1] in DOCUMENTS and "reference" in kinds:
        return "unclear"  # "Service invoice" is this one, and "Original invoice" another
    if kinds == ("buyer", UNKNOWN, "number"):
        return "unclear"  # "Customer reference no." is as often an order as an account
    others: tuple[NumberRole, ...] = ("order", "tax_id", "buyer")
    if other := next((kind for kind in others if kind in kinds), None):
        return other
    if "reference" in kinds or "due" in kinds or kinds[-1] == "date" or ("supplier" in kinds and not document):
        return "other"
    return document or ("plain" if kinds == ("number",) else "unclear" if "number" in kinds else None)


@lru_cache(maxsize=16384)
def party(label: str, vocabulary: Vocabulary) -> Party | None:
    """The party that a label announces. "Customer" does; "Customer no. 17" and "Customer care" do not."""
    kinds = vocabulary.read(label, _PARTY_KINDS)
    if UNKNOWN in kinds or "number" in kinds or kinds[-1:] == ("invoice",) or any(map(str.isdigit, label)):
        return None
    parties = [each for each in _PARTIES if each in kinds]
    return parties[0] if len(parties) == 1 else None


def _own_words(label: str) -> str:
    """Without asides, and without what belongs to an earlier number: "table 5 date (local)"."""
    label = _ASIDE.sub("", label) or label
    earlier = _UP_TO_LAST_DIGIT.match(label)
    return label[earlier.end() :] if earlier else label


def _amount_role(kinds: Kinds) -> AmountRole | None:
    for position, kind in enumerate(kinds):
        if kind in ("including", "included", "excluding"):
            return _qualified_role(kinds[:position], kind, kinds[position + 1 :])
    if "count" in kinds and kinds[-1] in ("total", "grand_total") and kinds[0] == "count":
        kinds = kinds[kinds.index(kinds[-1]) :]  # "3 items Total"
    if "subtotal" in kinds and "grand_total" in kinds:
        return "subtotal"
    return next((role for role in _BY_PRECEDENCE if role in kinds), None)


def _qualified_role(head: Kinds, qualifier: str, tail: Kinds) -> AmountRole | None:
    """The role of "HEAD including TAIL", where the tail does not say what the figure is."""
    role = _amount_role(head)
    if qualifier == "excluding":
        return "subtotal" if role is None or role in TOTALS else role
    if role == "tax" and not tail and TOTALS.intersection(head):
        return "total"  # "Total VAT included" may be either, so it is never exact
    if qualifier == "included":
        # "Total includes VAT" heads the tax on one receipt and the total on the next.
        return "total" if role in TOTALS and "tax" in tail else role or ("tax" if "tax" in tail else None)
    if role == "total" or (role is None and TOTALS.intersection(tail)):
        return "grand_total"
    if role == "tax" and TOTALS.intersection(tail):
        return "grand_total" if head == ("tax",) and tail[0] in TOTALS else role
    return role
