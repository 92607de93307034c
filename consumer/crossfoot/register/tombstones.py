"""What is kept of an erased document, so that it is not paid again. The books hold a mark only as a keyed digest."""

from collections.abc import Iterable, Iterator
from datetime import date

from crossfoot.checks.history import ClosedBy, Likeness, SimilarBill, SupplierFacts
from crossfoot.register.books import Books, Document
from crossfoot.register.duplicate_keys import ANY_PARTY, DuplicateKeys
from crossfoot.register.identity import Identity
from crossfoot.register.journal import Entry
from crossfoot.register.similar_bills import where_to_look
from crossfoot.text.accounts import tail_of
from crossfoot.text.companies import in_any_order, joined

ERASED = "(erased)"
_DAYS_IN_A_PERIOD = {"debit": 165, "credit": 165, "core": 45, "stem": 45, "nameless": 45}
"""By the kind of key. A digest has no date to compare, so these marks hold in their period and the next to it."""
_HOLD_THE_AMOUNT = ("core", "stem", "bare", "numbered", "shipment")
"""The kinds of key under which a supplier with much the same name counts as the same."""
_LETTERS_IN_A_TRAIT, _LETTERS_FOR_A_SLIP = 3, 6


def id_mark(document_id: str) -> str:
    """Keeps the id taken, since a ledger would take another bill under it for an amendment."""
    return f"id {document_id}"


def marks_of_content(entry: Entry) -> list[str]:
    return [_content_mark(entry.document_id, each) for each in entry.judged if entry.document_id]


def _content_mark(document_id: str, fingerprint: str) -> str:
    return f"judged {document_id} {fingerprint}"


def marks_of_document(document_id: str, document: Document) -> Iterator[str]:
    if document.revision:
        yield id_mark(document_id)
    if document.booking and (bill := document.booking.bill):
        yield _same_booking(bill, document_id)
        yield from marks_of_paid(bill)
    if document.closed and (bill := document.closed.bill):
        yield from (each for mark in _filed_marks(bill) for each in (mark, f"{document.closed_by} {mark}"))
        yield from _payee_marks(bill) if document.closed_by == "void" else ()
    yield from (closed_with(account) for bill in document.thrown_out for account in bill.accounts)


def marks_of_paid(bill: DuplicateKeys) -> Iterator[str]:
    yield from (each for mark in _filed_marks(bill) for each in (mark, f"paid {mark}"))
    yield from _payee_marks(bill)


def similar_erased_bills(tenant: str, bill: DuplicateKeys, identity: Identity, books: Books) -> list[SimilarBill]:
    if not books.has_erased(tenant):
        return []
    marks = dict(_sought_marks(bill, {*_parties(bill), *identity.same, *identity.near}))
    if not (found := books.erased(tenant, list(marks))):
        return []
    states: dict[str, ClosedBy | None] = {"paid": None, "void": "void", "discard": "discard"}
    twins = {
        f"{state} {mark}": SimilarBill(document_id=ERASED, booked=not by, likeness=likeness, closed_by=by, is_past=True)
        for state, by in states.items()
        for mark, likeness in marks.items()
        if mark in found
    }
    found = books.erased(tenant, list(twins))
    return [twin for mark, twin in twins.items() if mark in found][:1]


def with_erased_accounts(
    tenant: str, bill: DuplicateKeys, facts: SupplierFacts | None, books: Books
) -> SupplierFacts | None:
    """Where the books know no account of the supplier, holds the bill to those of its erased bookings."""
    if (facts and facts.ibans) or not bill.accounts or not books.has_erased(tenant):
        return facts
    words = bill.spellings[0].split()
    names = _names_with_a_slip(bill) | {"".join(words[:count]) for count in range(1, len(words))}
    if not (payees := books.erased(tenant, [f"payee {name}" for name in names])):
        return facts
    known = [each for each in bill.accounts if books.erased(tenant, [f"{payee} {each}" for payee in payees])]
    return (facts or SupplierFacts()).model_copy(update={"ibans": [*known, ERASED]})


def was_closed_with(tenant: str, account: str, books: Books) -> bool:
    return books.has_erased(tenant) and bool(books.erased(tenant, [closed_with(account)]))


def was_erased(
    tenant: str, document_id: str, bill: DuplicateKeys | None, fingerprints: Iterable[str], books: Books
) -> bool:
    """Whether this content, or a booking with these values, was erased under this id."""
    marks = [_content_mark(document_id, each) for each in fingerprints]
    return bool(books.erased(tenant, [*marks, *([_same_booking(bill, document_id)] if bill else [])]))


def erased_revision(tenant: str, document_id: str, books: Books) -> int:
    return max(books.erased(tenant, [id_mark(document_id)]).values(), default=0) if books.has_erased(tenant) else 0


def _filed_marks(bill: DuplicateKeys) -> set[str]:
    places = {*bill.places, *((key, each) for key, by in bill.places if by != ANY_PARTY for each in _parties(bill))}
    traits = _traits(bill)
    places |= {(key, each) for key, _ in bill.places if key.startswith(_HOLD_THE_AMOUNT) for each in traits}
    marks = {f"{party} {key} {period}" for key, party in places for period in (_period(key, bill.day), "any")}
    return marks | set(_by_number_and_amount(bill, [*_parties(bill), *traits]))


def _sought_marks(bill: DuplicateKeys, parties: set[str]) -> Iterator[tuple[str, Likeness]]:
    traits = _traits(bill)
    yield from ((mark, "same_number") for mark in _by_number_and_amount(bill, [*sorted(parties), *traits]))
    nameless: list[tuple[str, Likeness]] = [(key, "same_number") for key in bill.by_digits("nameless", bill.cores)]
    for key, likeness in (*where_to_look(bill), *nameless):
        period = _period(key, bill.day)
        periods = ["any"] if period is None else [None, period - 1, period, period + 1]
        whose = [ANY_PARTY] if likeness == "same_page" or key.startswith("nameless") else sorted(parties)
        whose += traits if key.startswith(_HOLD_THE_AMOUNT) else ()
        if likeness not in ("other_number", "misread_number", "same_period"):
            yield from ((f"{party} {key} {each}", likeness) for party in whose for each in periods)


def _by_number_and_amount(bill: DuplicateKeys, parties: Iterable[str]) -> Iterator[str]:
    """Yields the marks that find a copy whose supplier is spelt otherwise, or whose year is misread."""
    for key in bill.by_number:
        yield f"{key} {bill.by_amount(numbered=False)}"
        if not bill.may_be_yearly:
            yield from (f"{party} {each}" for party in parties for each in bill.by_digits("number", {key}))


def _period(key: str, day: date | None) -> int | None:
    days = _DAYS_IN_A_PERIOD.get(key.partition(" ")[0])
    return day.toordinal() // days if day and days else None


def _parties(bill: DuplicateKeys) -> list[str]:
    return [bill.party, *([f"#{bill.tax_id}"] if bill.tax_id else [])]


def _traits(bill: DuplicateKeys) -> list[str]:
    """Returns the supplier's accounts and the ends of its name, since a slip in a name leaves one end as it was."""
    name, count = bill.spellings[0], _LETTERS_IN_A_TRAIT
    ends = [f"{joined(name)[:count]}~", f"~{joined(name)[-count:]}", f"{in_any_order(name)[:count]}~"]
    return [*(ends if bill.name else ()), *(f"={tail_of(account)}" for account in bill.accounts)]


def _payee_marks(bill: DuplicateKeys) -> Iterator[str]:
    """Says that the supplier was paid, and into which accounts. A paid invoice that names none says nothing of them."""
    for name in _names_with_a_slip(bill) if bill.accounts or bill.page else ():
        yield f"payee {name}"
        yield from (f"payee {name} {account}" for account in bill.accounts)


def _names_with_a_slip(bill: DuplicateKeys) -> set[str]:
    """Returns the supplier's name, whole and less each letter. Two names that differ by one slip share one of these."""
    name = bill.party
    slips = range(len(name)) if bill.name and len(name) >= _LETTERS_FOR_A_SLIP else ()
    return {*_parties(bill), in_any_order(bill.spellings[0]), *(name[:at] + name[at + 1 :] for at in slips)} - {"#"}


def closed_with(account: str) -> str:
    """The mark, and the key in the index, of an account that stood on a discarded or voided document."""
    return f"thrown out with {tail_of(account)}"


def _same_booking(bill: DuplicateKeys, document_id: str) -> str:
    return f"{id_mark(document_id)} {bill.main_key} {bill.by_amount(numbered=False)}"
