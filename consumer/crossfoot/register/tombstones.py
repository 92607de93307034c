"""What is kept of an erased document, so that it is not paid again. The books hold a mark only as a keyed digest."""

from collections.abc import Iterable, Iterator
from datetime import date

from crossfoot.checks.history.facts import ClosedBy, Likeness, Twin
from crossfoot.register.books import Books, Document
from crossfoot.register.claims import ANY_PARTY, Claim
from crossfoot.register.identity import Identity
from crossfoot.register.journal import Entry
from crossfoot.register.twins import where_to_look
from crossfoot.text.accounts import tail_of
from crossfoot.text.companies import joined

ERASED = "(erased)"
_DAYS_IN_A_PERIOD = {"debit": 165, "credit": 165, "core": 45, "stem": 45, "nameless": 45}
"""By the kind of key. A digest has no date to compare, so these marks hold in their period and the next to it."""


def id_mark(document_id: str) -> str:
    """A ledger knows the id, and would take another bill under it for an amendment."""
    return f"id {document_id}"


def marks_of_content(entry: Entry) -> list[str]:
    return [_content_mark(entry.document_id, each) for each in entry.judged if entry.document_id]


def _content_mark(document_id: str, fingerprint: str) -> str:
    return f"judged {document_id} {fingerprint}"


def marks_of_document(document_id: str, document: Document) -> Iterator[str]:
    if document.revision:
        yield id_mark(document_id)
    if document.booking and (claim := document.booking.claim):
        yield _same_booking(claim, document_id)
        yield from marks_of_paid(claim)
    if document.closed and (claim := document.closed.claim):
        yield from (each for mark in _filed_marks(claim) for each in (mark, f"{document.closed_by} {mark}"))
    yield from (_account_mark(account) for claim in document.thrown_out for account in claim.accounts)


def marks_of_paid(claim: Claim) -> Iterator[str]:
    return (each for mark in _filed_marks(claim) for each in (mark, f"paid {mark}"))


def erased_twins(tenant: str, claim: Claim, identity: Identity, books: Books) -> list[Twin]:
    if not books.has_erased(tenant):
        return []
    marks = dict(_sought_marks(claim, {*_parties(claim), *identity.same, *identity.near}))
    if not (found := books.erased(tenant, list(marks))):
        return []
    states: dict[str, ClosedBy | None] = {"paid": None, "void": "void", "discard": "discard"}
    twins = {
        f"{state} {mark}": Twin(document_id=ERASED, booked=not by, likeness=likeness, closed_by=by, is_past=True)
        for state, by in states.items()
        for mark, likeness in marks.items()
        if mark in found
    }
    found = books.erased(tenant, list(twins))
    return [twin for mark, twin in twins.items() if mark in found][:1]


def was_thrown_out(tenant: str, account: str, books: Books) -> bool:
    return books.has_erased(tenant) and bool(books.erased(tenant, [_account_mark(account)]))


def was_erased(tenant: str, document_id: str, claim: Claim | None, fingerprints: Iterable[str], books: Books) -> bool:
    """Whether this content, or a booking with these values, was erased under this id."""
    marks = [_content_mark(document_id, each) for each in fingerprints]
    return bool(books.erased(tenant, [*marks, *([_same_booking(claim, document_id)] if claim else [])]))


def erased_revision(tenant: str, document_id: str, books: Books) -> int:
    return max(books.erased(tenant, [id_mark(document_id)]).values(), default=0) if books.has_erased(tenant) else 0


def _filed_marks(claim: Claim) -> set[str]:
    places = {*claim.places, *((key, each) for key, by in claim.places if by != ANY_PARTY for each in _parties(claim))}
    marks = {f"{party} {key} {period}" for key, party in places for period in (_period(key, claim.day), "any")}
    return marks | set(_by_number_and_amount(claim, _parties(claim)))


def _sought_marks(claim: Claim, parties: set[str]) -> Iterator[tuple[str, Likeness]]:
    yield from ((mark, "same_number") for mark in _by_number_and_amount(claim, sorted(parties)))
    nameless: list[tuple[str, Likeness]] = [(key, "same_number") for key in claim.by_digits("nameless", claim.cores)]
    for key, likeness in (*where_to_look(claim), *nameless):
        period = _period(key, claim.day)
        periods = ["any"] if period is None else [None, period - 1, period, period + 1]
        whose = [ANY_PARTY] if likeness == "same_page" or key.startswith("nameless") else sorted(parties)
        if likeness not in ("other_number", "misread_number", "same_period"):
            yield from ((f"{party} {key} {each}", likeness) for party in whose for each in periods)


def _by_number_and_amount(claim: Claim, parties: Iterable[str]) -> Iterator[str]:
    """For a copy whose supplier is spelt otherwise, or whose year is misread."""
    for key in claim.by_number:
        yield f"{key} {claim.by_amount(numbered=False)}"
        if not claim.may_be_yearly:
            yield from (f"{party} {each}" for party in parties for each in claim.by_digits("number", {key}))


def _period(key: str, day: date | None) -> int | None:
    days = _DAYS_IN_A_PERIOD.get(key.partition(" ")[0])
    return day.toordinal() // days if day and days else None


def _parties(claim: Claim) -> list[str]:
    return [joined(claim.spellings[0]), *([f"#{claim.tax_id}"] if claim.tax_id else [])]


def _account_mark(account: str) -> str:
    return f"thrown out with {tail_of(account)}"


def _same_booking(claim: Claim, document_id: str) -> str:
    return f"{id_mark(document_id)} {claim.main_key} {claim.by_amount(numbered=False)}"
