"""A document as a row in a list, and the queries that filter, sort and search such rows."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from anyascii import anyascii

from crossfoot.checks.history.duplicate import with_state
from crossfoot.messages.extraction import named_fields
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.header import payable_of
from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Document, Waiting
from crossfoot.text.currencies import currency_readings
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold_value
from crossfoot.text.legal_forms import NAME_WORD, distinctive_words, legal_form_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import identifier_key, with_umlauts_spelt_out
from crossfoot.text.numbers import bare_readings, read_number

ListState = Literal["review", "amendment", "approval", "audit", "reject", "booked", "discarded", "voided"]
WAITING: tuple[ListState, ...] = ("review", "amendment", "approval", "audit", "reject")

MOST_COUNTED = 10_000

DocumentKey = tuple[str, str]
"""A tenant and a document id."""
SearchTerm = tuple[str, ...]
"""A document matches if its words hold any one of these."""

_IDENTIFIERS = ("invoice_number", "invoice_date", "purchase_order", "iban", "bank_account", "supplier_tax_id")
_WORD = re.compile(r"(?<!\S)[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?(?!\S)|\S+")
_SIGN = re.compile(r"(?:\b[a-z]{1,3})?[€£$¥₹]")
_LABEL = re.compile(r"\b(?:invoice\b ?)?(?:invoice|number|n[or]\b|n°)[.: ]+(?=\S*[0-9])")
_LAST_DIGITS = re.compile(r"(?<![0-9])0*([0-9]+)(?=[^0-9]*\Z)")
_JOINING = frozenset({"the", "and", "und", "et", "en", "y", "e", "og", "och"})
_MOST_ZEROS = 6
_SEPARATED = re.compile(r"[0-9][.,'][0-9]")
# Keys are in capitals, so an amount in small letters is never taken for a part of one.
_AS_LETTERS = str.maketrans("0123456789.", "abcdefghijp")
_LONGEST_SEARCH = 200
_MOST_TERMS = 10


class Summary(NamedTuple):
    """The values of a verdict that lists show, sort by and search."""

    document_type: str
    supplier_id: str
    supplier: str
    number: str
    day: str
    currency: str
    total: str
    size: float
    """The total without its sign, for sorting only."""
    words: str
    reason: str
    checks: list[str]


NO_SUMMARY = Summary("", "", "", "", "", "", "", 0, "", "", [])


class Listing(NamedTuple):
    tenant: str
    document_id: str
    is_aside: bool
    """The booking of a document whose other row is a proposal to amend it. Only the list of bookings has it."""
    standing: ListState
    waiting: Waiting | None
    since: float
    """When it began to wait, or else when it last changed, in seconds since 1970."""
    summary: Summary


@dataclass(frozen=True)
class ListQuery:
    """Selects the documents that match every field that is set. Ties in the order go by tenant and document id."""

    standings: tuple[ListState, ...] = ()
    tenants: frozenset[str] | None = None
    currency: str = ""
    check: str = ""
    terms: tuple[SearchTerm, ...] = ()
    sort_by: Literal["since", "size"] = "since"
    descending: bool = False

    @property
    def most_counted(self) -> int | None:
        """The queue is counted exactly. Anything else may be millions."""
        is_queue = self.standings and set(self.standings) <= set(WAITING) and not self.terms
        return None if is_queue else MOST_COUNTED + 1


def listings_of(
    key: DocumentKey, document: Document, changed_at: datetime, current: Summary, booked: Summary | None
) -> list[Listing]:
    """`booked` is given where it is not what a reviewer is asked about."""
    waiting, since = document.waiting or (None, changed_at)
    if request := document.approval:
        current = current._replace(reason=f"{request.reviewer} has decided, and a second person must approve")
    if booked:
        current = current._replace(words=f"{current.words} {booked.words}")
    rows = [Listing(*key, False, _standing_of(document), waiting, since.timestamp(), current)]
    return rows + ([Listing(*key, True, "booked", None, changed_at.timestamp(), booked)] if booked else [])


def _standing_of(document: Document) -> ListState:
    if document.approval:
        return "approval"
    if document.waiting:
        return "amendment" if document.open and document.booking else document.waiting[0]
    return "booked" if document.booking else "voided" if document.closed_by == "void" else "discarded"


def current_verdict_id(document: Document) -> str | None:
    """Returns the verdict that a reviewer sees and answers, or None once the document is discarded or voided."""
    current = document.open or document.audit or document.booking
    return current.verdict_id if current else None


def summary_of(verdict: Verdict) -> Summary:
    fields = fields_of(verdict, {})
    names = ("supplier_name", "invoice_number", "invoice_date", "currency")
    supplier, number, day, currency = (quote(fields.get(name) or "") for name in names)
    total = _total(verdict, fields)
    written, size = "" if total is None else format(total, "f"), abs(float(total or 0))
    words = _search_words(verdict.document_id, fields, total)
    findings, kind, supplier_id = verdict.deciding_findings, verdict.document_type, verdict.supplier_id or ""
    reason = with_state(findings[0], None) if findings else ""
    checks = list(dict.fromkeys(each.check for each in findings))
    return Summary(kind, supplier_id, supplier, number, day, currency, written, size, words, reason, checks)


def fields_of(verdict: Verdict, own_names: dict[str, str]) -> dict[str, Any]:
    """Returns the fields that a decision's corrections apply to: for a reject, those that can be made out."""
    received = verdict.document
    if verdict.status != "reject":
        return dict(received or {})
    if verdict.raw and isinstance(received, dict):  # the whole record, not only its extraction
        received = received.get("extraction", received)
    try:
        return named_fields(received, verdict.document_type, own_names)
    except Invalid:
        return {}


def _total(verdict: Verdict, fields: dict[str, Any]) -> Decimal | None:
    with suppress(ValueError):
        total = read_number(fields.get("total"))
        return payable_of(verdict.document_type, total) or total
    return None


def _search_words(document_id: str, fields: Mapping[str, Any], total: Decimal | None) -> str:
    name, number, currency = (quote(fields.get(each) or "") for each in ("supplier_name", "invoice_number", "currency"))
    names = [] if name.isascii() else [anyascii(name), with_umlauts_spelt_out(name)]
    texts = [document_id, name, *names, *map(quote, filter(None, map(fields.get, _IDENTIFIERS)))]
    words = [identifier_key(text) for text in texts if text]
    words += [number] if _SEPARATED.search(number) else []
    words += [_currency_word(currency)] + ([] if total is None else [_amount_word(total)])
    return " " + " ".join(dict.fromkeys(words)).replace("\0", "")


def terms_of(search: str) -> tuple[SearchTerm, ...]:
    """What a typed search means in the words under which documents are found. A document must match every term.

    >>> fields = {"supplier_name": "Smith & Sons, Łódź", "invoice_date": "2026-03-17"}
    >>> words = _search_words("a7", fields, Decimal("1234.5"))
    >>> [all(any(each in words for each in term) for term in terms_of(text))
    ...  for text in ("smith and sons lodz", "17.03.2026", "1,234.50", "123.45")]
    [True, True, True, False]
    """
    text, terms = fold_value(search[:_LONGEST_SEARCH]).replace("\0", " "), []
    for form in reversed(find_dates(text)):
        days = (identifier_key(str(day)) for day in form.days.values())
        terms.append((identifier_key(text[form.start : form.end]), *days))
        text = f"{text[: form.start]} {text[form.end :]}"
    words = _WORD.findall(_SIGN.sub(r" \g<0> ", _LABEL.sub(" ", text)))
    # "and" and a legal form are written in too many ways to be asked for.
    name = [word for word in words if not any(map(str.isdigit, word)) and not currency_readings(word)]
    kept = set(NAME_WORD.findall(" ".join(distinctive_words(" ".join(name))))) - _JOINING
    for word in words:
        if word in name and word.isascii() and (legal_form_of(word) or (word.isalpha() and word not in kept)):
            continue
        # "301 450.00" is one amount, or a number and an amount.
        whole = _meanings(word) if " " in word else ()
        terms += [term for part in word.split() if (term := (*_meanings(part), *whole))]
    return tuple(terms[:_MOST_TERMS]) or tuple((word.upper(),) for word in words[:1])


def numbers_in(search: str) -> SearchTerm:
    """Matches the documents whose whole number, id or order is among the words of a search."""
    words = fold_value(search[:_LONGEST_SEARCH]).replace("\0", " ").split()[:_MOST_TERMS]
    numbers = [*words, *map(" ".join, pairwise(words))]
    return tuple(f" {key} " for each in numbers if _LAST_DIGITS.search(each) for key in _with_any_zeros(each))


def _meanings(word: str) -> SearchTerm:
    amounts = [_amount_word(value) for value in bare_readings(word)]
    if amounts and _SEPARATED.search(word):
        return *amounts, word.upper()
    keys = [identifier_key(word), identifier_key(with_umlauts_spelt_out(word))] if any(map(str.isalnum, word)) else []
    if _LAST_DIGITS.search(word):
        keys += [
            f"{' ' * word.isdigit()}{each} " for each in _with_any_zeros(word) if word[0] == "0" or not word.isdigit()
        ]
    return *dict.fromkeys(keys), *amounts, *map(_currency_word, sorted(currency_readings(word)))


def _with_any_zeros(number: str) -> list[str]:
    """INV-42 is INV-0042."""
    return [identifier_key(_LAST_DIGITS.sub("0" * count + r"\g<1>", number)) for count in range(_MOST_ZEROS + 1)]


def _amount_word(amount: Decimal) -> str:
    return "x" + format(amount.copy_abs().normalize(EXACT_ARITHMETIC), "f").translate(_AS_LETTERS) + "x"


def _currency_word(code: str) -> str:
    return f"z{code.lower()}z"
