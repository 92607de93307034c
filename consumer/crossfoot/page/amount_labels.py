"""What the words beside a figure say that it is."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from crossfoot.page.sheet import cells
from crossfoot.page.vocabulary import UNKNOWN, Kinds, Vocabulary

Role = Literal[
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
    "count",
]
TOTALS: frozenset[Role] = frozenset({"total", "grand_total", "amount_due"})
ROLES_OF_FIELD: dict[str, tuple[Role, ...]] = {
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
_BY_PRECEDENCE: tuple[Role, ...] = (
    "change",
    "withheld",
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
_KINDS = (*_BY_PRECEDENCE, "including", "included", "excluding")
_ENDS_IN_A_COUNT = re.compile(r"[0-9] ?[^\W\d]+\W*$")
_MOST_UNKNOWN_WORDS = 3


class Label(NamedTuple):
    role: Role
    exact: bool
    """Every word is known. "Total" is exact; "Total Care toothpaste" is not."""


@lru_cache(maxsize=8192)
def label_in(text: str, vocabulary: Vocabulary) -> Label | None:
    """The label in the last cell that has words of its own.

    >>> from crossfoot.page.vocabulary import vocabulary_with
    >>> [label_in(text, vocabulary_with({})).role for text in ("total vat", "total excl. vat", "total incl. vat")]
    ['tax', 'subtotal', 'grand_total']
    """
    for cell in reversed(cells(text)):
        # What stands before a colon belongs to another value: "Items: 3 Total".
        for part in reversed(cell[0].split(":")):
            if kinds := vocabulary.read(part, _KINDS):
                if kinds[-2:] == ("total", "count") and _ENDS_IN_A_COUNT.search(part):
                    return None  # after "Total for 3 items" stands the total, a subtotal or a weight
                role = _role_of(kinds)
                if role in (None, "count", "tax") and part.lstrip().startswith("("):
                    continue  # an aside: "Total  (3 items)"
                unknown = kinds.count(UNKNOWN)
                is_label = unknown <= _MOST_UNKNOWN_WORDS or kinds[-1] == "grand_total"
                is_exact = not unknown and not (role == "total" and ("included" in kinds or "tax" in kinds))
                return Label(role, is_exact) if role and is_label else None
    return None


@lru_cache(maxsize=8192)
def has_words(text: str, vocabulary: Vocabulary) -> bool:
    """Whether there is more than currency marks and punctuation."""
    return bool(vocabulary.read(text, _KINDS))


def _role_of(kinds: Kinds) -> Role | None:
    for position, kind in enumerate(kinds):
        if kind in ("including", "included", "excluding"):
            return _qualified_role(kinds[:position], kind, kinds[position + 1 :])
    if "count" in kinds and kinds[-1] in ("total", "grand_total") and kinds[0] == "count":
        kinds = kinds[kinds.index(kinds[-1]) :]  # "3 items Total"
    if "subtotal" in kinds and "grand_total" in kinds:
        return "subtotal"
    return next((role for role in _BY_PRECEDENCE if role in kinds), None)


def _qualified_role(head: Kinds, qualifier: str, tail: Kinds) -> Role | None:
    """The role of "HEAD including TAIL", where the tail does not say what the figure is."""
    role = _role_of(head)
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
