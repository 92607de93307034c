"""Carries an erasure out: in one transaction, with the entry that records it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from crossfoot.books import suppliers
from crossfoot.books.erasure import Remains, remains_of, remains_of_entry, remains_of_past_booking
from crossfoot.books.position import StoredEntry
from crossfoot.books.postgres.changes import write_remains
from crossfoot.books.postgres.connection import LONG_SECONDS, Connection, Database
from crossfoot.books.postgres.keys import digest, from_text, id_of, range_of, tenant_id
from crossfoot.books.postgres.queries import link_key, record_at
from crossfoot.books.postgres.store import Store
from crossfoot.books.projection import claimants_of
from crossfoot.books.rows import decompressed, unpacked
from crossfoot.books.store import CLAIM_STATES
from crossfoot.register.books import Claimant, Decided, Document, Supplier
from crossfoot.register.claims import Claim, claim_of
from crossfoot.register.identity import HAS_BOOKINGS, links_of_claim, links_of_supplier
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext
from crossfoot.text.companies import joined

_OF_A_DOCUMENT = ("cases", "documents", "listings", "fingerprints", "feedback")
_OF_A_TENANT = (*_OF_A_DOCUMENT, "records", "claims", "links", "facets")
_ROWS_AT_ONCE = 1000


class Extent(NamedTuple):
    """What an erasure would take."""

    documents: int
    bookings: int
    entries: int
    pages: int


def extent_of(database: Database, tenant: str, document_id: str | None) -> Extent:
    ids = range_of(tenant_id(tenant) if document_id is None else id_of(tenant, document_id))
    counted = ["documents WHERE", "listings WHERE standing IN ('booked', 'audit') AND"]
    counted += ["entries WHERE kind != 'erasure' AND", "cases WHERE"]
    with database.session(LONG_SECONDS) as db:
        rows = (db.execute(f"SELECT count(*) FROM {each} id BETWEEN %s AND %s", ids).fetchall() for each in counted)
        return Extent(*(each[0][0] for each in rows))


def documents_naming(database: Database, tenant: str, document_id: str) -> list[str]:
    """Those whose findings quote it. They are other documents' records, so an erasure leaves them."""
    since = "decided_at >= (SELECT min(decided_at) FROM entries WHERE id = %s)"
    written, found = jsontext.render(document_id), set()
    with database.session(LONG_SECONDS) as db, db.transaction(), db.cursor("naming") as rows:
        ids = range_of(tenant_id(tenant))
        rows.execute(
            f"SELECT body FROM entries WHERE id BETWEEN %s AND %s AND {since}", [*ids, id_of(tenant, document_id)]
        )
        for entry in (Entry.from_json(text) for (body,) in rows if written in (text := decompressed(body))):
            facts = entry.facts
            if facts and document_id in (*(twin.document_id for twin in facts.twins), *facts.thrown_out.values()):
                found.add(entry.document_id)
    return sorted(each for each in found if each)


def erase(stored: StoredEntry, store: Store, go_on: Callable[[], None]) -> None:
    """Nothing may be waiting in the store. `go_on` is called often, and may raise to give up."""
    entry = stored.entry
    assert entry.erasure is not None
    with store.writing(stored.position, LONG_SECONDS) as db:
        if entry.erasure.of == "tenant":
            _erase_tenant(db, entry.tenant, store.erasure_key, go_on)
        elif document_id := _document_at(db, stored):
            _erase_document(db, entry, document_id, store)
        store.append(stored)
    store.rollback()


def _erase_tenant(db: Connection, tenant: str, key: bytes | None, go_on: Callable[[], None]) -> None:
    ids = range_of(tenant_id(tenant))
    documents = "SELECT document_id, body FROM documents JOIN listings USING (id) WHERE NOT is_aside AND"
    for rows in _batches(db, documents, ids, go_on):
        found = (remains_of(key, tenant, from_text(name), unpacked(body, Document)) for name, body in rows)
        _keep(db, tenant, (each for remains in found for each in remains))
    for rows in _batches(
        db, f"SELECT DISTINCT body FROM claims WHERE state = {CLAIM_STATES.index('past')} AND", ids, go_on
    ):
        found = (remains_of_past_booking(key, tenant, unpacked(body, Claimant).claim) for (body,) in rows)
        _keep(db, tenant, (each for remains in found for each in remains))
    for rows in _batches(db, "SELECT body FROM entries WHERE kind = 'reading' AND", ids, go_on):
        found = (remains_of_entry(key, Entry.from_json(decompressed(body))) for (body,) in rows)
        _keep(db, tenant, (each for remains in found for each in remains))
    _delete(db, _OF_A_TENANT, ids)


def _erase_document(db: Connection, entry: Entry, document_id: str, store: Store) -> None:
    tenant, history = entry.tenant, [each.entry for each in store.history(entry.tenant, document_id)]
    document = store.document(tenant, document_id) or Document()
    _keep(db, tenant, remains_of(store.erasure_key, tenant, document_id, document))
    _keep(db, tenant, (each for one in history for each in remains_of_entry(store.erasure_key, one)))
    store.unfile(tenant, claimants_of(document_id, document))
    if document.booking and document.booking.claim:  # its order stays charged, since the bill stays paid
        suppliers.take_back(entry, document.booking, store)
    decisions = [record_at(Decided, tenant, each.decision_id)[1] for each in history if each.decision_id]
    db.execute("DELETE FROM records WHERE id = ANY(%s)", [decisions])
    claims = (
        claim_of(each.verdict.document_type, each.verdict.header, each.imprint) for each in history if each.verdict
    )
    _forget_supplier(db, tenant, document_id, list(filter(None, claims)), store)
    _delete(db, _OF_A_DOCUMENT, range_of(id_of(tenant, document_id)))


def _forget_supplier(db: Connection, tenant: str, document_id: str, claims: list[Claim], store: Store) -> None:
    """Takes out of the index the names, tax ids and accounts that no other document and no list has."""
    ids = {each for claim in claims for each in store.linked(tenant, f"supplier named {joined(claim.spellings[0])}")}
    known = [supplier for each in sorted(ids) if (supplier := store.supplier(tenant, each))]
    parties = {joined(claim.spellings[0]) for claim in claims} | {party for each in known for party in each.parties}
    query = "SELECT DISTINCT body FROM claims WHERE id BETWEEN %s AND %s AND party = ANY(%s) AND document != %s"
    rows = db.execute(query, [*range_of(tenant_id(tenant)), list(map(digest, parties)), digest(document_id)])
    others = [unpacked(body, Claimant) for (body,) in rows]
    links = {link for claim in claims for link in links_of_claim(claim)}
    links |= {link for each in known for claim in claims for link in links_of_supplier(each.supplier_id, claim)}
    links -= {link for other in others for link in links_of_claim(other.claim)} | {(HAS_BOOKINGS, "")}
    links -= suppliers.links_on_the_list(tenant, parties, store)
    for supplier in known:
        theirs = [each.claim for each in others if joined(each.claim.spellings[0]) in supplier.parties]
        links -= {link for claim in theirs for link in links_of_supplier(supplier.supplier_id, claim)}
        theirs_too = {account for claim in theirs for account in claim.accounts}
        supplier.voided_accounts = [account for account in supplier.voided_accounts if account in theirs_too]
        store.put(tenant, supplier.supplier_id, supplier)
        if not theirs:
            store.drop(db, Supplier, tenant, supplier.supplier_id)
    db.cursor().executemany(
        "DELETE FROM links WHERE id = %s AND key = %s AND value = %s",
        [(tenant_id(tenant), link_key(key), value.encode()) for key, value in links],
    )
    thrown_out = "DELETE FROM links WHERE id = %s AND key BETWEEN %s AND %s AND value = %s"
    db.execute(thrown_out, [tenant_id(tenant), *range_of(b"thrown out with "), document_id.encode()])


def _document_at(db: Connection, stored: StoredEntry) -> str | None:
    """None if it has been erased since it was asked for."""
    erasure = stored.entry.erasure
    query = "SELECT body FROM entries WHERE partition = %s AND sequence = %s"
    rows = db.execute(query, [stored.partition, erasure and erasure.document_entry])
    entries = (Entry.from_json(decompressed(body)) for (body,) in rows)
    return next((each.document_id for each in entries if each.tenant == stored.entry.tenant), None)


def _batches(db: Connection, query: str, ids: tuple[bytes, bytes], go_on: Callable[[], None]) -> Iterator[list[Any]]:
    with db.cursor("erasing") as rows:
        rows.execute(f"{query} id BETWEEN %s AND %s", ids)
        while batch := rows.fetchmany(_ROWS_AT_ONCE):
            go_on()
            yield batch


def _keep(db: Connection, tenant: str, remains: Remains) -> None:
    # Where two documents leave one mark, the higher revision stays.
    write_remains(db, {tenant_id(tenant) + keyed: (tenant, revision) for keyed, revision in sorted(remains)})


def _delete(db: Connection, tables: tuple[str, ...], ids: tuple[bytes, bytes]) -> None:
    db.execute("DELETE FROM entries WHERE kind != 'erasure' AND id BETWEEN %s AND %s", ids)
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE id BETWEEN %s AND %s", ids)
