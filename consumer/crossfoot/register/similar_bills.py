"""Finds the documents that may be copies of a bill: by their keys and, where those leave a doubt, by their pages."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from crossfoot.checks.history import Likeness, SimilarBill
from crossfoot.messages.verdict import Change
from crossfoot.register.books import Books, FiledBill
from crossfoot.register.duplicate_keys import ANY_PARTY, DuplicateKeys
from crossfoot.register.identity import Identity
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold
from crossfoot.text.names import is_within
from crossfoot.text.numbers import show_number

MOST_COMPARED = 200
_DAYS_FOR_A_COPY = 60
_DAYS_FOR_OTHER_LETTERS = 14
"""RENT-MAR-26 and RENT-APR-26 have the same digits and amount."""
_SHORTEST_CORE = 3
_LOOKALIKE_DIGITS = ("0689", "358", "56", "147", "27", "49")
_MOST_PAGES_COMPARED = 10
_MOST_BOOKINGS_NAMED = 5
_DAYS_TO_BILL_AGAIN = 180
_BY_THE_PAGE: tuple[Likeness, ...] = ("misread_number", "same_period")

IsForTheSame = Callable[[FiledBill], bool]
"""Compares another document's page with this one's."""
_WORD = re.compile(r"[^\W_]+")
_LOOKALIKES = str.maketrans("oilsb", "01158")
_LONGEST_PAGE = 50_000
_MOST_WORDS_COMPARED = 200
_NOISE = 0.02
"""The share of words that a second scan may gain or lose."""
_SHORTEST_MISREAD = 4
_OF_A_COPY = (
    *("copy", "duplicate", "reprint", "reissued", "revised", "corrected", "original", "kopie"),
    *("received", "approved", "scanned", "entered", "posted", "eingegangen"),
)


def similar_bills_of(
    tenant: str,
    document_id: str,
    bill: DuplicateKeys,
    rank: int,
    identity: Identity,
    books: Books,
    is_for_the_same: IsForTheSame,
) -> list[SimilarBill]:
    """The first twin under each key, and other bookings of the same number.

    Those that share only the date and amount are recorded too, since a replay's policy may want them.
    """
    twins: dict[str, SimilarBill] = {}
    places, anyones = where_to_look(bill), bill.as_anyones
    keys_in_use = books.keys_in_use(tenant, [*dict(places), *anyones])
    for key, likeness in (place for place in places if place[0] in keys_in_use):
        parties = [ANY_PARTY] if likeness == "same_page" else sorted(identity.same | identity.near)
        others = islice(books.filed_bills(tenant, key, parties), MOST_COMPARED)
        in_the_way = (each for each in others if each.state in ("booked", "past") or each.rank <= rank)
        not_itself = (each for each in in_the_way if each.document_id != document_id)
        alike: Iterator[FiledBill] = (each for each in not_itself if _is_alike(bill, each, likeness, identity))
        if likeness in _BY_THE_PAGE:
            alike = filter(is_for_the_same, list(islice(alike, _MOST_PAGES_COMPARED)))
        if other := next(alike, None):
            twins.setdefault(other.document_id, _similar_bill(bill, other, likeness))
            # A reason for passing one booking must not pass another that it hides.
            hidden = (each for each in alike if each.state == "booked") if likeness == "same_number" else ()
            for booked in islice(hidden, _MOST_BOOKINGS_NAMED):
                twins.setdefault(booked.document_id, _similar_bill(bill, booked, likeness))
    # A past booking whose supplier's id is on no list may be anyone's.
    for key in filter(keys_in_use.__contains__, anyones):
        for other in islice(books.filed_bills(tenant, key, [ANY_PARTY]), MOST_COMPARED):
            is_recent = bill.days_from(other.bill) <= _DAYS_FOR_A_COPY
            if is_recent and not books.list_entry(tenant, other.bill.listed_as or ""):
                twin = _similar_bill(bill, other, "same_number" if other.bill.number else "no_number")
                twins.setdefault(other.document_id, twin)
                break
    return list(twins.values())


def where_to_look(bill: DuplicateKeys) -> list[tuple[str, Likeness]]:
    cores, numbered = bill.cores, [bill.by_amount(numbered=True)]
    keys: dict[Likeness, list[str]] = {
        "same_number": bill.by_number,
        "no_number": [bill.by_amount(numbered=False), *([] if bill.number else numbered)],
        "same_page": bill.by_page,
        "similar_number": bill.by_digits("core", cores | bill.stems) + bill.by_digits("stem", cores),
        "cites_it": bill.in_its_series("digits", bill.cited_cores),
        "cited_by_it": bill.in_its_series("cites", cores),
        "same_account": bill.by_subject("account"),
        "same_shipment": bill.by_subject("shipment"),
        "same_period": bill.by_subject("period"),
        "misread_number": numbered if bill.number else [],
        "other_number": numbered if bill.number else [],
    }
    return [(key, likeness) for likeness, found in keys.items() for key in found]


def _is_alike(bill: DuplicateKeys, filed: FiledBill, likeness: Likeness, identity: Identity) -> bool:
    other = filed.bill
    if likeness == "same_page":
        return True
    if filed.party not in identity.same and (likeness == "other_number" or not bill.has_the_amount_of(other)):
        return False  # namesakes count alike
    if likeness == "same_number":
        return not bill.reuses_number_of(other)
    if likeness in ("cites_it", "cited_by_it"):
        return not (bill.is_receipt and other.is_receipt)  # a till prints many numbers
    if likeness == "similar_number":
        return bill.has_the_amount_of(other) and _have_similar_numbers(bill, other)
    if bill.in_other_currency(other):
        return False
    if likeness in ("no_number", "same_account"):
        accounts = [each.by_subject("account") for each in (bill, other)]
        return not all(accounts) or accounts[0] == accounts[1]
    periods = [each.by_subject("period") for each in (bill, other)]
    if likeness == "same_shipment" and all(periods) and periods[0] != periods[1]:
        return False  # one that is stored, or billed month by month
    if likeness == "misread_number" and not _may_be_misread(bill.number or "", other.number or ""):
        return False
    return filed.state not in ("discard", "void") and bill.days_from(other) <= _DAYS_TO_BILL_AGAIN


def _may_be_misread(number: str, other: str) -> bool:
    """Whether one character differs. At the end, where a series counts on, the two must look alike."""
    pairs = [{one, two} for one, two in zip(number, other, strict=False) if one != two]
    if len(number) != len(other) or len(pairs) != 1:
        return False
    return number[:-1] != other[:-1] or any(pairs[0] <= set(each) for each in _LOOKALIKE_DIGITS)


def _have_similar_numbers(bill: DuplicateKeys, other: DuplicateKeys) -> bool:
    if is_within(bill.number or "", other.number or ""):
        return bill.days_from(other) <= _DAYS_FOR_A_COPY
    return max(map(len, bill.cores)) >= _SHORTEST_CORE and bill.days_from(other) <= _DAYS_FOR_OTHER_LETTERS


def _similar_bill(bill: DuplicateKeys, other: FiledBill, likeness: Likeness) -> SimilarBill:
    theirs, ours = _shown(other.bill), _shown(bill)
    return SimilarBill(
        document_id=other.document_id,
        booked=other.state in ("booked", "past"),
        likeness=likeness,
        closed_by="discard" if other.state == "discard" else "void" if other.state == "void" else None,
        is_past=other.state == "past",
        differences=[
            Change(field=name, old=old, new=ours[name]) for name, old in theirs.items() if old and old != ours[name]
        ],
    )


def _shown(bill: DuplicateKeys) -> dict[str, str | None]:
    return {
        "supplier_name": bill.name,
        "invoice_number": bill.written_number,
        "invoice_date": bill.day.isoformat() if bill.day else None,
        "total": show_number(bill.payable.copy_abs()),
        "currency": bill.currency,
    }


def are_for_the_same(one: str, other: str, numbers: list[str]) -> bool:
    """Whether two pages of one supplier and amount differ only in their dates, own numbers and misread letters."""
    own = _words_of(" ".join([*numbers, *_OF_A_COPY]))
    first, second = _words_of(one) - own, _words_of(other) - own
    only_first, only_second = first - second, second - first
    if len(only_first) + len(only_second) > _MOST_WORDS_COMPARED:
        return False
    unmatched = [
        word
        for these, those in ((only_first, only_second), (only_second, only_first))
        for word in these
        if not _is_misread(word, those)
    ]
    has_a_swap = not only_first.isdisjoint(unmatched) and not only_second.isdisjoint(unmatched)
    return not has_a_swap and len(unmatched) <= _NOISE * len(first)


def _words_of(page: str) -> set[str]:
    text, pieces, position = fold(page[:_LONGEST_PAGE]), [], 0
    for form in find_dates(text):
        pieces.append(text[position : max(position, form.start)])
        position = max(position, form.end)
    words = _WORD.findall(" ".join([*pieces, text[position:]]))
    return {word if word.isalpha() else word.translate(_LOOKALIKES) for word in words}


def _is_misread(word: str, others: set[str]) -> bool:
    """Figures that differ are another ticket or another house."""
    if word.isdigit() or len(word) < _SHORTEST_MISREAD:
        return False
    return extractOne(word, others, scorer=Levenshtein.distance, score_cutoff=1 + len(word) // 8) is not None
