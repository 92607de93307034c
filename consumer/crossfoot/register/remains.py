"""What is kept of an erased booking, so that it is not paid again. The books hold each mark only as a keyed digest."""

from crossfoot.checks.history.facts import Likeness, Twin
from crossfoot.register.books import Books
from crossfoot.register.claims import Claim
from crossfoot.text.companies import joined

ERASED = "(erased)"


def id_mark(document_id: str) -> str:
    """A ledger knows the id, and would ignore a revision that it has had."""
    return f"id {document_id}"


def marks_of(claim: Claim, document_id: str) -> dict[str, Likeness]:
    parties = [joined(claim.spellings[0]), *([f"#{claim.tax_id}"] if claim.tax_id else [])]
    year, amount = claim.day and claim.day.year, claim.by_amount(numbered=False)
    marks: dict[str, Likeness] = {
        f"{party} {year} {key}": "same_number" for party in parties for key in claim.by_number
    }
    marks |= {f"{key} {amount}": "same_number" for key in claim.by_number}
    marks |= {f"{party} {key}": "similar_number" for party in parties for key in claim.by_digits("core", claim.cores)}
    marks |= dict.fromkeys(claim.by_page, "same_page")
    marks |= {f"{party} {claim.by_amount(numbered=bool(claim.number))}": "no_number" for party in parties}
    return marks | {_same_booking(claim, document_id): "same_id"}


def erased_twins(tenant: str, document_id: str, claim: Claim, books: Books) -> list[Twin]:
    if not books.has_erased(tenant):
        return []
    marks = marks_of(claim, document_id) | {id_mark(document_id): "same_id"}
    # Two numbers are two bills, but a bill without one may be any of that day and amount.
    for party in (joined(claim.spellings[0]), f"#{claim.tax_id}"):
        marks.pop(f"{party} {claim.by_amount(numbered=True)}", None)
        marks |= {f"{party} {claim.by_amount(numbered=each)}": "no_number" for each in {False, not claim.number}}
    found = books.erased(tenant, list(marks))
    likeness = next((likeness for mark, likeness in marks.items() if mark in found), None)
    return [Twin(document_id=ERASED, booked=True, likeness=likeness, is_past=True)] if likeness else []


def is_erased_booking(tenant: str, document_id: str, claim: Claim, books: Books) -> bool:
    return bool(books.erased(tenant, [_same_booking(claim, document_id)]))


def erased_revision(tenant: str, document_id: str, books: Books) -> int:
    return max(books.erased(tenant, [id_mark(document_id)]).values(), default=0) if books.has_erased(tenant) else 0


def _same_booking(claim: Claim, document_id: str) -> str:
    return f"{id_mark(document_id)} {claim.main_key} {claim.by_amount(numbered=False)}"
