"""The one projection: carries a journal entry into the books. The register and every reader come through here."""

from decimal import Decimal

from msgspec.structs import replace

from crossfoot.books.feedback import feedback_in
from crossfoot.books.lifecycle import DISAGREEMENT_CHECK, moved_on
from crossfoot.books.listing import DocumentKey, Summary, current_verdict_id, summary_of
from crossfoot.books.position import StoredEntry
from crossfoot.books.store import WriteModel
from crossfoot.books.tallies import tallies_of
from crossfoot.policy.history import LONGEST_WINDOW
from crossfoot.register.books import Booking, Decided, Document, OrderBalance, Supplier
from crossfoot.register.claims import Claim
from crossfoot.register.journal import Entry
from crossfoot.register.rules.decisions import digest_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import number_key


def post(stored: StoredEntry, store: WriteModel, *, lookups: bool = True) -> None:
    """Writes an entry and all that follows from it. Without `lookups`, what only the register reads is left out."""
    entry = stored.entry
    store.append(stored)
    if lookups:
        _post_input(entry, store)
    if entry.document_id is None or entry.result != "applied":
        return
    key = entry.tenant, entry.document_id
    before = store.document(*key) or Document()
    # Books that start in the middle of the journal may lack the booking that a decision leaves standing.
    after = moved_on(before, entry) if entry.verdict or before.booking else replace(before, open=None)
    if lookups:
        _post_lookups(key, entry, before, after, store)
    for reading_case, said in feedback_in(entry, before):
        # Confirming a booking that was corrected earlier does not make its reading right.
        store.put_feedback(reading_case, said, stored, overrule=said != "confirmed")
    if after != before:
        store.put(*key, after)
        store.put_listing(key, after, entry.decided_at, _current_summary(key, entry, after, store))


def _current_summary(key: DocumentKey, entry: Entry, document: Document, store: WriteModel) -> Summary | None:
    verdict_id = current_verdict_id(document)
    if verdict_id is None:
        return None
    current = (
        entry if entry.verdict and entry.verdict.verdict_id == verdict_id else store.verdict_entry(*key, verdict_id)
    )
    return summary_of(current.verdict) if current and current.verdict else None


def _post_input(entry: Entry, store: WriteModel) -> None:
    """Records an order, and what tells the register that a decision or a reading has come before."""
    if entry.order:
        key = number_key(entry.order.order_number) or ""
        order = store.order(entry.tenant, key) or OrderBalance()
        order.json = entry.order.to_json()
        store.put(entry.tenant, key, order)
    if entry.decision and entry.result != "repeated" and entry.refusal != "id_reused":
        decided = Decided(digest_of(entry.decision), entry.refusal, entry.verdict.verdict_id if entry.verdict else None)
        store.put(entry.tenant, entry.decision.decision_id, decided)
    if entry.document_id is not None:
        store.put_fingerprints(entry.tenant, entry.document_id, entry.judged)


def _post_lookups(key: DocumentKey, entry: Entry, before: Document, after: Document, store: WriteModel) -> None:
    """Updates the suppliers, orders, claims and tallies for a document that has changed."""
    if after.revision != before.revision:
        if before.booking:
            _remove_booking(entry.tenant, before.booking, store)
        if after.booking:
            _add_booking(entry, before, after.booking, store)
    store.put_claims(*key, before, after)
    store.count(entry.decided_at, tallies_of(entry, before))


def _add_booking(entry: Entry, before: Document, booking: Booking, store: WriteModel) -> None:
    assert entry.verdict is not None
    if booking.claim is None:
        return
    _charge_order(entry.tenant, booking.claim, booking.claim.payable, store)
    if entry.kind == "decision":
        troubled = bool(entry.verdict.changes) or bool(before.open and before.open.disputed)
    else:
        troubled = entry.verdict.checks.get(DISAGREEMENT_CHECK) == "failed"
    for key in booking.claim.supplier_keys:
        supplier = store.supplier(entry.tenant, key) or Supplier()
        place = before.booking.places.get(key) if before.booking else None  # an amendment is not one more document
        if place is None:
            place = supplier.bookings = supplier.bookings + 1
        booking.places[key] = place
        marks = [*supplier.troubled, place] if troubled else supplier.troubled
        supplier.troubled = [mark for mark in marks if mark > supplier.bookings - LONGEST_WINDOW]
        _count_identifiers(supplier, booking.claim, 1)
        store.put(entry.tenant, key, supplier)


def _remove_booking(tenant: str, booking: Booking, store: WriteModel) -> None:
    if booking.claim is None:
        return
    _charge_order(tenant, booking.claim, booking.claim.payable.copy_negate(), store)
    for key, place in booking.places.items():
        supplier = store.supplier(tenant, key) or Supplier()
        supplier.troubled = [mark for mark in supplier.troubled if mark != place]
        _count_identifiers(supplier, booking.claim, -1)
        store.put(tenant, key, supplier)


def _count_identifiers(supplier: Supplier, claim: Claim, step: int) -> None:
    for counts, value in ((supplier.ibans, claim.iban), (supplier.tax_ids, claim.whole_tax_id)):
        # Taken out and put back, so that the latest comes last.
        if value and (count := counts.pop(value, 0) + step) > 0:
            counts[value] = count


def _charge_order(tenant: str, claim: Claim, amount: Decimal, store: WriteModel) -> None:
    if claim.order:
        order = store.order(tenant, claim.order) or OrderBalance()
        currency = claim.currency or ""
        order.invoiced[currency] = EXACT_ARITHMETIC.add(order.invoiced.get(currency, Decimal(0)), amount)
        store.put(tenant, claim.order, order)
