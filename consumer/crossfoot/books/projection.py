"""Carries a journal entry into the books. The live register and a rebuild both come through here."""

from decimal import Decimal

from crossfoot.books.lifecycle import DISAGREEMENT_CHECK, moved_on
from crossfoot.books.position import StoredEntry
from crossfoot.books.sqlite import Store
from crossfoot.books.tallies import tallies_of
from crossfoot.policy.history import LONGEST_WINDOW
from crossfoot.register.books import Booking, Decided, Document, Order, Supplier
from crossfoot.register.claims import Claim
from crossfoot.register.journal import Entry
from crossfoot.register.rules.decisions import digest_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import number_key


def post(stored: StoredEntry, store: Store) -> None:
    entry = stored.entry
    store.append(stored)
    if entry.order:
        key = number_key(entry.order.order_number) or ""
        order = store.order(entry.tenant, key) or Order()
        order.json = entry.order.to_json()
        store.put_order(entry.tenant, key, order)
    if entry.decision and entry.result != "repeated" and entry.refusal != "id_reused":
        decided = Decided(digest_of(entry.decision), entry.refusal, entry.verdict.verdict_id if entry.verdict else None)
        store.put_decided(entry.tenant, entry.decision.decision_id, decided)
    if entry.document_id is None:
        return
    store.put_fingerprints(entry.tenant, entry.document_id, entry.fingerprints)
    if entry.result != "applied":
        return
    before = store.document(entry.tenant, entry.document_id) or Document()
    after = moved_on(before, entry)
    if after.revision != before.revision:
        if before.booking:
            _forget(entry.tenant, before.booking, store)
        if after.booking:
            _learn(entry, before, after.booking, store)
    store.put_document(entry.tenant, entry.document_id, before, after)
    store.count(entry.decided_at, tallies_of(entry, before))


def _learn(entry: Entry, before: Document, booking: Booking, store: Store) -> None:
    assert entry.verdict is not None
    if booking.claim is None:
        return
    _invoice(entry.tenant, booking.claim, booking.claim.payable, store)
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
        store.put_supplier(entry.tenant, key, supplier)


def _forget(tenant: str, booking: Booking, store: Store) -> None:
    if booking.claim is None:
        return
    _invoice(tenant, booking.claim, booking.claim.payable.copy_negate(), store)
    for key, place in booking.places.items():
        supplier = store.supplier(tenant, key) or Supplier()
        supplier.troubled = [mark for mark in supplier.troubled if mark != place]
        _count_identifiers(supplier, booking.claim, -1)
        store.put_supplier(tenant, key, supplier)


def _count_identifiers(supplier: Supplier, claim: Claim, step: int) -> None:
    for counts, value in ((supplier.ibans, claim.iban), (supplier.tax_ids, claim.whole_tax_id)):
        # Taken out and put back, so that the latest comes last.
        if value and (count := counts.pop(value, 0) + step) > 0:
            counts[value] = count


def _invoice(tenant: str, claim: Claim, amount: Decimal, store: Store) -> None:
    if claim.order:
        order = store.order(tenant, claim.order) or Order()
        currency = claim.currency or ""
        order.invoiced[currency] = EXACT_ARITHMETIC.add(order.invoiced.get(currency, Decimal(0)), amount)
        store.put_order(tenant, claim.order, order)
