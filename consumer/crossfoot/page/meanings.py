"""What a label says that its value is: of an amount, a date, a number or a name, and which heading fits it."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from crossfoot.page.lexicon import UNKNOWN, Kinds
from crossfoot.page.tokens import TokenKind
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.currencies import is_mark
from crossfoot.text.folding import UNSPACED

DateRole = Literal["issue", "plain", "unclear", "due", "other"]
"""Invoice date; Date; Sales date, with a word that is not listed; Due date; Delivery date."""
NumberRole = Literal["invoice", "receipt", "credit_note", "plain", "unclear", "order", "buyer", "tax_id", "other"]
"""Invoice no.; Receipt no.; Credit note no.; No.; Job no., with a word that is not listed; Order no.; Customer no."""
Party = Literal["supplier", "buyer", "ship_to", "third_party"]
# A label with words of several kinds takes the first of them here: "Total discount" is a discount.
AmountRole = Literal[
    "aside",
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
]
TOTALS: frozenset[AmountRole] = frozenset({"total", "grand_total", "amount_due"})
SUMS: frozenset[AmountRole] = TOTALS | {"subtotal"}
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
    "previous_balance": ("arrears",),
}
"""The labels under which each of an invoice's amounts may be printed."""

_BY_PRECEDENCE: tuple[AmountRole, ...] = get_args(AmountRole)
DOCUMENTS: tuple[NumberRole, ...] = ("invoice", "receipt", "credit_note")
_PARTIES: tuple[Party, ...] = get_args(Party)
AMOUNT_KINDS = (*_BY_PRECEDENCE, "including", "included", "excluding", "current", "less", "invoice")
_DATE_KINDS = ("due", "order", "reference", *DOCUMENTS, "issue", "date", "dated", "number")
_NUMBER_KINDS = ("order", "tax_id", "reference", *DOCUMENTS, "number", "date", "due", "buyer", "supplier")
_PARTY_KINDS = (*_PARTIES, "addressee", "number", "tax_id", "reference", "invoice")
HEADING_KINDS = (*_DATE_KINDS, *AMOUNT_KINDS, *_PARTIES, "tax_id", "currency")

_ENDS_IN_A_COUNT = re.compile(r"[0-9] ?[^\W\d]+\W*$")
_LETTERS = re.compile(rf"[{UNSPACED}]+|[^\W\d_]{{2,}}\$?|#|n°")
_UP_TO_LAST_DIGIT = re.compile(r".*[0-9]\S*")
_ACCOUNT_AFTER_TO = re.compile(r"(?<= to):? [0-9]{4,12}$")
_ASIDE = re.compile(r" ?\([^()]*\)")
_MOST_UNKNOWN_WORDS = 3
_LONGEST_LABEL_WORDS = 4
_WORD_OF_A_HEADING = re.compile(r"[^\s:]+")
_MOST_HEADING_WORDS = 24
_LONGEST_HEADING = 4
Stretch = tuple[int, int]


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
    kinds = vocabulary.read(label, AMOUNT_KINDS)
    if kinds[-2:] == ("total", "count") and _ENDS_IN_A_COUNT.search(label):
        return AmountMeaning("total", exact=False)  # after "Total for 3 items" stands the total, or a weight
    unknown = kinds.count(UNKNOWN)
    if unknown == len(kinds) or (role := _amount_role(kinds)) is None:
        return None
    if unknown > _MOST_UNKNOWN_WORDS and not (kinds[-1] in ("grand_total", "rounding") or role == "aside"):
        return None
    return AmountMeaning(role, not unknown and not (role == "total" and ("included" in kinds or "tax" in kinds)))


@lru_cache(maxsize=16384)
def date_role(label: str, vocabulary: Vocabulary) -> DateRole | None:
    kinds = vocabulary.read(_own_words(label), _DATE_KINDS)[-_LONGEST_LABEL_WORDS:]
    if "due" in kinds:
        return "due"
    if kinds.count(UNKNOWN) > 1 and "date" not in kinds and "dated" not in kinds and "issue" not in kinds:
        return None  # an address or a name
    if "order" in kinds or "reference" in kinds:
        is_of_a_bill = (kinds[0] in DOCUMENTS and "date" in kinds) or kinds[-2:] == ("invoice", "date")
        if "issue" in kinds or (is_of_a_bill and "number" not in kinds):
            return "unclear"  # "Invoice and delivery date"
        return "other" if kinds[-2:] != ("number", "date") else "unclear"
    if "issue" in kinds and kinds[-1] != UNKNOWN:
        return "issue"
    if set(DOCUMENTS).intersection(kinds) and kinds[-1] != UNKNOWN:
        if "date" in kinds:
            return "plain" if "number" in kinds else "issue"
        return "plain" if kinds[-1] == "dated" else None
    if kinds == ("dated",) and len(label) > len("vom"):
        return "plain"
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
    if document and kinds[-3:] == (document, "number", "date"):
        return document
    if document and kinds[-2:] == (document, "number"):
        return "unclear" if kinds[-3:-2] == ("reference",) else document
    if kinds[-1] == "buyer" and label.endswith(("to", "to)")):
        return None  # "Bill to" heads a name
    if kinds[-1] in DOCUMENTS and "reference" in kinds:
        return "unclear"  # "Service invoice" is this one, and "Original invoice" another
    if kinds in (("buyer", UNKNOWN, "number"), (UNKNOWN, "order", "number")):
        return "unclear"  # "Customer reference no." is as often an order as an account, and "Repair order no." a bill
    others: tuple[NumberRole, ...] = ("order", "tax_id", "buyer")
    if other := next((kind for kind in others if kind in kinds), None):
        return other
    if "reference" in kinds or "due" in kinds or kinds[-1] == "date" or ("supplier" in kinds and not document):
        return "other"
    if document and kinds[-2:] == (document, UNKNOWN) and kinds[0] == "number" and document != "invoice":
        return "unclear"  # "N° bon de réception"
    return document or ("plain" if kinds == ("number",) else "unclear" if "number" in kinds else None)


@lru_cache(maxsize=16384)
def party(label: str, vocabulary: Vocabulary) -> Party | None:
    """The party that a label announces. "Customer" does; "Customer no. 17" and "Customer care" do not."""
    label = _ACCOUNT_AFTER_TO.sub("", label)
    kinds = vocabulary.read(label, _PARTY_KINDS)
    if kinds[-1:] == ("supplier",) and len(vocabulary.read(label.rpartition(" ")[0], _PARTY_KINDS)) >= len(kinds) > 1:
        return "supplier"  # a phrase of several words ends a sentence: "Please make cheques payable to"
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
    if "aside" in kinds:
        return "aside"
    for position, kind in enumerate(kinds):
        if kind in ("including", "included", "excluding"):
            return _qualified_role(kinds[:position], kind, kinds[position + 1 :])
    if "count" in kinds and kinds[-1] in ("total", "grand_total") and kinds[0] == "count":
        kinds = kinds[kinds.index(kinds[-1]) :]  # "3 items Total"
    role = next((role for role in _BY_PRECEDENCE if role in kinds), None)
    if role == "arrears" and "count" in kinds:
        return "count"  # "Previous reading"
    if role == "arrears" and "amount_due" not in kinds and ("prepaid" in kinds or "tendered" in kinds):
        return "prepaid"  # "Payments since your last bill"
    if role in ("prepaid", "charge") and kinds[-1] == "amount_due":
        return "amount_due" if role == "prepaid" or "total" in kinds else role  # "Deposit due", "Total fees due"
    is_of_this_bill = "current" in kinds and (
        role in ("total", "amount_due", "charge") or kinds == ("current", "invoice")
    )
    if is_of_this_bill or ("invoice" in kinds and role == "total"):
        return "grand_total"
    return "discount" if "less" in kinds and role in TOTALS and kinds[0] == "less" else role


def _qualified_role(head: Kinds, qualifier: str, tail: Kinds) -> AmountRole | None:
    """The role of "HEAD including TAIL", where the tail does not say what the figure is."""
    role = _amount_role(head)
    if qualifier == "excluding":
        if role in TOTALS and "arrears" in tail:
            return "grand_total"
        return "subtotal" if role is None or role in TOTALS else role
    if role == "tax" and not tail and TOTALS.intersection(head):
        return "total"  # "Total VAT included" may be either, so it is never exact
    if qualifier == "included":
        # "Total includes VAT" heads the tax on one receipt and the total on the next.
        return "total" if role in TOTALS and "tax" in tail else role or ("tax" if "tax" in tail else None)
    if role in TOTALS and "arrears" in tail:
        return "amount_due"
    if role == "total" or (role is None and TOTALS.intersection(tail)):
        return "grand_total"
    if role == "tax" and TOTALS.intersection(tail):
        return "grand_total" if head == ("tax",) and tail[0] in TOTALS else role
    return role


@lru_cache(maxsize=4096)
def cut_headings(line: str, values: tuple[TokenKind, ...], vocabulary: Vocabulary) -> tuple[Stretch | None, ...]:
    """Cuts a line of headings whose columns are lost into one heading for each value below, so that they fit best.

    >>> from crossfoot.page.vocabulary import vocabulary_with
    >>> line = "invoice no. date due date terms"
    >>> [line[start:end] for start, end in cut_headings(line, ("code", "date", "date"), vocabulary_with({}))]
    ['invoice no.', 'date', 'due date']
    """
    words = [word.span() for word in _WORD_OF_A_HEADING.finditer(line)]
    if len(words) > _MOST_HEADING_WORDS or set(vocabulary.read(line, HEADING_KINDS)) <= {UNKNOWN}:
        return (None,) * len(values)
    # For each number of words used, the best cut for the values so far.
    best: list[tuple[float, tuple[Stretch | None, ...]]] = [(0.0, ())] * (len(words) + 1)
    for index, kind in enumerate(values):
        following = [(score, (*cut, None)) for score, cut in best]
        for last in range(1, len(words) + 1):
            options = [following[last], following[last - 1]]
            for first in range(max(0, last - _LONGEST_HEADING), last):
                start, end = words[first][0], words[last - 1][1]
                if (gain := fit(line[start:end], kind, vocabulary)) > 0:
                    # A later value takes the longer heading, as in "Date, Due date", and an amount the last one.
                    gain += 0.01 * index * (last - first)
                    gain += 0.06 * (last - first) + 0.001 * last if kind == "amount" else 0
                    options.append((best[first][0] + gain, (*best[first][1], (start, end))))
            following[last] = max(options, key=lambda option: option[0])
        best = following
    return best[-1][1]


@lru_cache(maxsize=16384)
def fit(heading: str, value: TokenKind, vocabulary: Vocabulary) -> float:
    """How well some words head a sort of value: 0 for not at all, and more for each further word that is known."""
    kinds = vocabulary.read(heading, HEADING_KINDS)
    if not kinds or UNKNOWN in kinds or kinds.count("date") + kinds.count("number") > 1:
        return 0
    if kinds[-1] == "amount_due" and kinds[0] in ("tax", "charge", "discount", "rounding", "prepaid", "subtotal"):
        return 0  # two headings
    bonus = 0.1 * min(len(kinds), 2) - 0.05 * max(0, len(kinds) - 2)
    if value == "date":
        bonus -= 0.05 * (kinds == ("due", "reference"))  # "Date Due Shipped" is not "Date, Due Shipped"
        is_telling = "date" in kinds or "due" in kinds or "issue" in kinds or heading.endswith("ed")
        return bonus + (2 if is_telling else 0.5) if "number" not in kinds and date_role(heading, vocabulary) else 0
    if value in ("code", "integer") and "date" not in kinds and number_role(heading, vocabulary):
        return bonus + (2 if "number" in kinds else 0.5)
    if value in ("amount", "integer") and "date" not in kinds and "number" not in kinds:
        return bonus + (2 if value == "amount" else 0.4) if amount_meaning(heading, vocabulary) else 0
    return 0
