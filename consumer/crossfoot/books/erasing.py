"""Carries an erasure out, in one transaction with the entry that records it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from crossfoot.books import suppliers
from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import filed_bills_of
from crossfoot.books.rows import decompressed, digest, from_text, id_of, indexed, keyed_digests, range_of, unpacked
from crossfoot.books.sql import Sql, Transaction
from crossfoot.books.store import BILL_STATES, WriteModel
from crossfoot.register.books import Decided, Document, FiledBill, Supplier
from crossfoot.register.duplicate_keys import DuplicateKeys, duplicate_keys_of
from crossfoot.register.identity import HAS_BOOKINGS, links_of_bill, links_of_supplier, suppliers_named
from crossfoot.register.journal import Entry
from crossfoot.register.tombstones import marks_of_content, marks_of_document, marks_of_paid
from crossfoot.text import jsontext

_OF_A_DOCUMENT = ("cases", "documents", "listings", "fingerprints", "feedback")
_OF_A_TENANT = (*_OF_A_DOCUMENT, "records", "claims", "links", "facets")
_WITHIN = "id BETWEEN %s AND %s"
_ROWS_AT_ONCE = 500


class Extent(NamedTuple):
    """What an erasure would take."""

    documents: int
    bookings: int
    entries: int
    pages: int


def extent_of(db: Sql, tenant: str, document_id: str | None) -> Extent:
    ids = range_of(digest(tenant) if document_id is None else id_of(tenant, document_id))
    counted = ["documents WHERE", "listings WHERE standing IN ('booked', 'audit') AND"]
    counted += ["entries WHERE kind != 'erasure' AND", "cases WHERE"]
    return Extent(*(db.rows(f"SELECT count(*) FROM {each} {_WITHIN}", *ids)[0][0] for each in counted))


def documents_naming(db: Transaction, tenant: str, document_id: str) -> list[str]:
    """Returns the other documents whose findings quote this one. An erasure leaves them as they are."""
    since = "decided_at >= (SELECT min(decided_at) FROM entries WHERE id = %s)"
    query = f"SELECT body FROM entries WHERE {_WITHIN} AND {since}"
    written, found = jsontext.render(document_id), set()
    rows = db.stream(query, *range_of(digest(tenant)), id_of(tenant, document_id))
    for entry in (Entry.from_json(text) for (body,) in rows if written in (text := decompressed(body))):
        facts = entry.facts
        if facts and document_id in (*(twin.document_id for twin in facts.twins), *facts.thrown_out.values()):
            found.add(entry.document_id)
    return sorted(each for each in found if each)


def document_to_erase(stored: StoredEntry, store: WriteModel) -> str | None:
    """Returns None if the erasure is of a tenant, or if the document has been erased since it was asked for."""
    sequence = stored.entry.erasure and stored.entry.erasure.document_entry
    entry = store.entry_at(stored.partition, sequence) if sequence else None
    return entry.document_id if entry and entry.tenant == stored.entry.tenant else None


def erase(stored: StoredEntry, store: WriteModel, go_on: Callable[[], None]) -> None:
    """The store must have nothing uncommitted. `go_on` is called often, and may raise to give up."""
    entry, document_id = stored.entry, document_to_erase(stored, store)
    with store.writing(stored.position, is_long=True) as db:
        if document_id is not None:
            _erase_document(db, entry, document_id, store)
        elif entry.erasure and entry.erasure.of == "tenant":
            for count, marks in enumerate(_marks_of_tenant(db, entry.tenant)):
                _leave_tombstones(store, entry.tenant, *marks)
                if count % _ROWS_AT_ONCE == 0:
                    go_on()
                    store.flush(db)
            _delete(db, _OF_A_TENANT, digest(entry.tenant))
        store.flush(db)
        store.append(stored)
    store.rollback()


def _marks_of_tenant(db: Transaction, tenant: str) -> Iterator[tuple[Iterable[str], int]]:
    """Yields the marks of each document, past booking and reading, with the revision that they stand for."""
    ids, past = range_of(digest(tenant)), BILL_STATES.index("past")
    documents = f"SELECT document_id, body FROM documents JOIN listings USING (id) WHERE NOT is_aside AND {_WITHIN}"
    for name, body in db.stream(documents, *ids):
        document = unpacked(body, Document)
        yield marks_of_document(from_text(name), document), document.revision
    for (body,) in db.stream(f"SELECT DISTINCT body FROM claims WHERE state = {past} AND {_WITHIN}", *ids):
        yield marks_of_paid(unpacked(body, FiledBill).bill), 0
    for (body,) in db.stream(f"SELECT body FROM entries WHERE kind = 'reading' AND {_WITHIN}", *ids):
        yield marks_of_content(Entry.from_json(decompressed(body))), 0


def _erase_document(db: Transaction, entry: Entry, document_id: str, store: WriteModel) -> None:
    tenant, history = entry.tenant, [each.entry for each in store.history(entry.tenant, document_id)]
    document = store.document(tenant, document_id) or Document()
    _leave_tombstones(store, tenant, marks_of_document(document_id, document), document.revision)
    store.unfile(tenant, filed_bills_of(document_id, document))
    if document.booking and document.booking.bill:  # its order stays charged, since the bill stays paid
        suppliers.take_back(entry, document.booking, store)
    for each in history:
        _leave_tombstones(store, tenant, marks_of_content(each), 0)
        if each.decision_id:
            store.remove(tenant, each.decision_id, Decided)
    bills = (
        duplicate_keys_of(each.verdict.document_type, each.verdict.header, each.page_facts)
        for each in history
        if each.verdict
    )
    _forget_supplier(db, tenant, document_id, list(filter(None, bills)), store)
    _delete(db, _OF_A_DOCUMENT, id_of(tenant, document_id))


def _forget_supplier(
    db: Transaction, tenant: str, document_id: str, bills: list[DuplicateKeys], store: WriteModel
) -> None:
    """Takes out of the index the names, tax ids and accounts that no other document and no list has."""
    known = suppliers_named(tenant, [bill.party for bill in bills], store)
    parties = {bill.party for bill in bills} | {party for each in known for party in each.parties}
    query = "SELECT DISTINCT body FROM claims WHERE id BETWEEN %s AND %s AND party = ANY(%s) AND document != %s"
    rows = db.rows(query, *range_of(digest(tenant)), [*map(digest, parties)], digest(document_id))
    others = [unpacked(body, FiledBill) for (body,) in rows]
    links = {link for bill in bills for link in links_of_bill(bill)}
    links |= {link for each in known for bill in bills for link in links_of_supplier(each.supplier_id, bill)}
    links -= {link for other in others for link in links_of_bill(other.bill)} | {(HAS_BOOKINGS, "")}
    links -= suppliers.links_on_the_list(tenant, parties, store)
    for supplier in known:
        theirs = [each.bill for each in others if each.bill.party in supplier.parties]
        links -= {link for bill in theirs for link in links_of_supplier(supplier.supplier_id, bill)}
        theirs_too = {account for bill in theirs for account in bill.accounts}
        supplier.voided_accounts = [account for account in supplier.voided_accounts if account in theirs_too]
        store.put(tenant, supplier.supplier_id, supplier)
        if not theirs:
            store.remove(tenant, supplier.supplier_id, Supplier)
    db.run_for_each(
        "DELETE FROM links WHERE id = %s AND key = %s AND value = %s",
        [(digest(tenant), indexed(key.encode()), value.encode()) for key, value in links],
    )
    thrown_out = "DELETE FROM links WHERE id = %s AND key BETWEEN %s AND %s AND value = %s"
    db.run(thrown_out, digest(tenant), *range_of(b"thrown out with "), document_id.encode())


def _leave_tombstones(store: WriteModel, tenant: str, marks: Iterable[str], revision: int) -> None:
    keyed = keyed_digests(store.erasure_key, tenant, marks)
    store.put_tombstones(tenant, dict.fromkeys(keyed.values(), revision))


def _delete(db: Transaction, tables: tuple[str, ...], start: bytes) -> None:
    db.run(f"DELETE FROM entries WHERE kind != 'erasure' AND {_WITHIN}", *range_of(start))
    for table in tables:
        db.run(f"DELETE FROM {table} WHERE {_WITHIN}", *range_of(start))
