"""The one projection: carries a journal entry into the books. The register and every reader come through here."""

from collections.abc import Iterator
from decimal import Decimal

from crossfoot.books import suppliers
from crossfoot.books.feedback import feedback_in, tallies_of
from crossfoot.books.lifecycle import apply
from crossfoot.books.listing import NO_SUMMARY, DocumentKey, Summary, current_verdict_id, listings_of, summary_of
from crossfoot.books.position import StoredEntry
from crossfoot.books.store import StoreError, WriteModel
from crossfoot.register.books import BillState, Decided, Document, FiledBill, OrderBalance, Version
from crossfoot.register.duplicate_keys import DuplicateKeys
from crossfoot.register.history import order_link
from crossfoot.register.identity import links_of_bill
from crossfoot.register.journal import NO_DOCUMENT, Entry
from crossfoot.register.rules.decisions import digest_of
from crossfoot.register.tombstones import closed_with
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import number_key


def post(stored: StoredEntry, store: WriteModel, *, lookups: bool = True) -> None:
    """Writes an entry and all that follows from it. Without `lookups`, what only the register reads is left out."""
    entry = stored.entry
    store.append(stored)
    if lookups:
        _post_input(entry, store)
    if entry.document_id is None or (entry.result != "applied" and not entry.to_approve):
        return
    key = entry.tenant, entry.document_id
    before = store.document(*key) or Document()
    if entry.decision and entry.decision.withdraws:
        suppliers.withdraw(entry.tenant, before.booking, entry.decision.withdraws, store)
        return
    after = apply(before, entry)
    if entry.to_approve or (entry.decision and entry.decision.outcome == "decline"):
        _put_document(key, entry, after, store)
        return
    if lookups:
        _post_lookups(key, entry, before, after, store)
    for reading_case, said in feedback_in(entry, before):
        # Confirming a booking that was corrected earlier does not make its reading right.
        store.put_feedback(reading_case, said, stored, overrule=said != "confirmed" or bool(before.closed_by))
    if after != before:
        _put_document(key, entry, after, store)


def post_or_undo(stored: StoredEntry, store: WriteModel) -> None:
    """As `post`. If that fails, the store is left with the entries that it had before."""
    count = len(store.uncommitted)
    try:
        post(stored, store)
    except StoreError:
        raise  # its owner opens the books again
    except Exception:
        earlier = store.uncommitted[:count]
        store.rollback()
        for each in earlier:
            post(each, store)
        raise


def _put_document(key: DocumentKey, entry: Entry, document: Document, store: WriteModel) -> None:
    def summary(verdict_id: str | None) -> Summary | None:
        is_this = entry.verdict and entry.verdict.verdict_id == verdict_id
        found = entry if is_this else store.verdict_entry(*key, verdict_id) if verdict_id else None
        return summary_of(found.verdict) if found and found.verdict else None

    is_new = not document.changes
    document.changes += 1
    store.put(*key, document)
    if not store.keeps_lists:
        if document.waiting or not is_new:
            queued = listings_of(key, document, entry.decided_at, NO_SUMMARY, None) if document.waiting else []
            store.put_listings(key, queued, is_new=is_new)
        return
    current = summary(current_verdict_id(document))
    if not current and (earlier := store.listing(*key)):
        current = earlier.summary._replace(reason="", checks=[])
    booked = summary(document.booking.verdict_id) if document.booking and (document.open or document.approval) else None
    if current:
        store.put_listings(key, listings_of(key, document, entry.decided_at, current, booked), is_new=is_new)


def _post_input(entry: Entry, store: WriteModel) -> None:
    """Records what the ERP sent, and what tells the register that a decision or a reading has come before."""
    if entry.order:
        key = number_key(entry.order.order_number) or ""
        order = store.order(entry.tenant, key) or OrderBalance()
        order.json = entry.order.to_json()
        store.put(entry.tenant, key, order)
        store.link(entry.tenant, [(order_link(key), key)])
    if erasure := entry.erasure:
        store.put_tombstones(entry.tenant, {bytes.fromhex(keyed): last for keyed, last in erasure.remains.items()})
        for row_id, invoiced in erasure.order_balances.items():
            store.put_order_balance(bytes.fromhex(row_id), invoiced)
    if entry.supplier:
        suppliers.post_listed(entry.supplier, store)
    if entry.past_booking:
        suppliers.post_past_booking(entry.past_booking, entry.case, store)
    if entry.decision and entry.result != "repeated" and entry.refusal != "id_reused":
        decided = Decided(digest_of(entry.decision), entry.refusal, entry.verdict.verdict_id if entry.verdict else None)
        store.put(entry.tenant, entry.decision.decision_id, decided)
    store.put_fingerprints(entry.tenant, entry.document_id or NO_DOCUMENT, entry.judged)


def _post_lookups(key: DocumentKey, entry: Entry, before: Document, after: Document, store: WriteModel) -> None:
    """Updates the suppliers, orders, duplicate keys and tallies for a document that has changed."""
    tenant, document_id = key
    if after.revision != before.revision:
        if before.booking and (bill := before.booking.bill):
            _charge_order(tenant, bill, bill.payable.copy_negate(), store)
            suppliers.take_back(entry, before.booking, store)
        if after.booking and (bill := after.booking.bill):
            _charge_order(tenant, bill, bill.payable, store)
            suppliers.teach(entry, before, after.booking, store)
    filed = list(filed_bills_of(document_id, after))
    if store.keeps_duplicate_keys:
        store.unfile(tenant, filed_bills_of(document_id, before))
        store.file(tenant, filed)
    store.link(tenant, [link for each in filed for link in links_of_bill(each.bill)])
    for bill in after.thrown_out:
        store.link(tenant, [(closed_with(account), document_id) for account in bill.accounts])
    store.count(entry.decided_at, tallies_of(entry, before))


def filed_bills_of(document_id: str, document: Document) -> Iterator[FiledBill]:
    versions: list[tuple[BillState | None, Version | None]]
    versions = [("booked", document.booking), ("review", document.open), (document.closed_by, document.closed)]
    for state, version in versions:
        if state and version and version.bill:
            yield FiledBill(document_id, state, version.rank, version.bill)


def _charge_order(tenant: str, bill: DuplicateKeys, amount: Decimal, store: WriteModel) -> None:
    if bill.order:
        order = store.order(tenant, bill.order) or OrderBalance()
        currency = bill.currency or ""
        order.invoiced[currency] = EXACT_ARITHMETIC.add(order.invoiced.get(currency, Decimal(0)), amount)
        store.put(tenant, bill.order, order)
