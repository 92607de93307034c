"""The tables of the SQLite store, and the read model's queries on them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import TypeVar

from crossfoot.books.feedback import Feedback
from crossfoot.books.listing import WAITING, DocumentKey, Listing, ListQuery, Standing, Summary
from crossfoot.books.position import StoredEntry
from crossfoot.books.rows import bucket_of, decompressed, unpacked
from crossfoot.books.scope import Scope
from crossfoot.books.store import Filter, Lookups
from crossfoot.books.tallies import Measure
from crossfoot.register.books import Decided, Document, ListEntry, OrderBalance, Supplier, Waiting
from crossfoot.register.journal import Entry

T = TypeVar("T")

TABLES = f"""
CREATE TABLE positions (partition PRIMARY KEY, body);
CREATE TABLE entries (partition, sequence, tenant, document_id, decision_id, verdict_id, read_at, body,
    UNIQUE (partition, sequence));
CREATE INDEX entries_by_document ON entries (document_id, tenant, sequence);
CREATE TABLE documents (tenant, key, body, UNIQUE (tenant, key));
CREATE TABLE listings (tenant, document_id, is_aside, standing, waiting, since, {", ".join(Summary._fields)},
    UNIQUE (tenant, document_id, is_aside));
CREATE INDEX by_age ON listings (since, tenant, document_id);
CREATE INDEX waiting_by_age ON listings (since, tenant, document_id, waiting) WHERE waiting IS NOT NULL;
CREATE INDEX waiting_by_size ON listings (size, tenant, document_id) WHERE waiting IS NOT NULL;
CREATE TABLE feedback (tenant, document_id, reading_case, said, partition, sequence,
    PRIMARY KEY (tenant, document_id, reading_case)) WITHOUT ROWID;
CREATE TABLE fingerprints (tenant, document_id, fingerprint, PRIMARY KEY (tenant, document_id, fingerprint))
    WITHOUT ROWID;
CREATE TABLE claims (tenant, key, party, state, rank, document_id, body,
    PRIMARY KEY (tenant, key, party, state, rank, document_id)) WITHOUT ROWID;
CREATE TABLE links (tenant, key, value, PRIMARY KEY (tenant, key, value)) WITHOUT ROWID;
CREATE TABLE list_entries (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE suppliers (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE orders (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE decisions (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE erased (tenant, digest, revision, PRIMARY KEY (tenant, digest)) WITHOUT ROWID;
CREATE TABLE tallies (measure, bucket, label, hit, count, PRIMARY KEY (measure, bucket, label, hit)) WITHOUT ROWID;
"""
TABLE_OF: dict[type, str] = {
    Document: "documents",
    Supplier: "suppliers",
    ListEntry: "list_entries",
    OrderBalance: "orders",
    Decided: "decisions",
}
_FILTER_VALUES = {
    "tenant": "tenant FROM listings",
    "currency": "currency FROM listings",
    "check": "value FROM listings, json_each(checks)",
}


class Queries(Lookups):
    """Implements `store.ReadModel` on one connection. Damage raises `sqlite3.DatabaseError` or `StoreDamaged`."""

    keeps_cases = False

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def case(self, partition: int, offset: int) -> bytes | None:
        return None

    def tenants_with(self, document_id: str) -> list[str]:
        query = "SELECT tenant FROM entries WHERE document_id = ? GROUP BY tenant ORDER BY min(rowid)"
        return [tenant for (tenant,) in self._db.execute(query, (document_id,))]

    def history(self, tenant: str, document_id: str) -> Iterator[StoredEntry]:
        return self._entries("tenant = ? AND document_id = ? ORDER BY sequence DESC", tenant, document_id)

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        return self._entry("tenant = ? AND document_id = ? AND verdict_id = ?", tenant, document_id, verdict_id)

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        where = "tenant = ? AND document_id = ? AND decision_id IS NOT NULL ORDER BY sequence DESC"
        return (stored.entry for stored in self._entries(where, tenant, document_id))

    def decision_entry(self, tenant: str, document_id: str, decision_id: str) -> Entry | None:
        where = "tenant = ? AND document_id = ? AND decision_id = ? ORDER BY sequence"
        return self._entry(where, tenant, document_id, decision_id)

    def readings(self, scope: Scope) -> Iterator[tuple[StoredEntry, Feedback | None]]:
        where, values = _in_scope(scope)
        query = (
            "SELECT said, body FROM feedback f JOIN entries USING (partition, sequence)"
            " WHERE (f.tenant, f.document_id, reading_case) = (?, ?, ?)"
        )
        for stored in self._entries(f"{where} ORDER BY partition, sequence", *values):
            entry = stored.entry
            row = self._db.execute(query, (entry.tenant, entry.document_id, entry.case)).fetchone()
            yield stored, Feedback(row[0], Entry.from_json(decompressed(row[1]))) if row else None

    def count_readings(self, scope: Scope) -> int:
        where, values = _in_scope(scope)
        return int(self._db.execute(f"SELECT count(*) FROM entries WHERE {where}", values).fetchone()[0])

    def listing(self, tenant: str, document_id: str) -> Listing | None:
        return next(self._listings("tenant = ? AND document_id = ? AND NOT is_aside", tenant, document_id), None)

    def listings(
        self, query: ListQuery, limit: int, skip: int = 0, after: tuple[float, DocumentKey] | None = None
    ) -> list[Listing]:
        where, values = _matching(query)
        columns = query.sort_by, "tenant", "document_id"
        if after:
            where += f" AND ({', '.join(columns)}) {'<' if query.descending else '>'} (?, ?, ?)"
            values += after[0], *after[1]
        order = ", ".join(f"{column} {'DESC' if query.descending else 'ASC'}" for column in columns)
        return list(self._listings(f"{where} ORDER BY {order} LIMIT ? OFFSET ?", *values, limit, skip))

    def count_listings(self, query: ListQuery) -> dict[Standing, int]:
        where, values = _matching(query)
        found = f"SELECT standing FROM listings WHERE {where} LIMIT ?"
        rows = self._db.execute(
            f"SELECT standing, count(*) FROM ({found}) GROUP BY 1", (*values, query.most_counted or -1)
        )
        return dict(rows)

    def filter_values(self, query: ListQuery, name: Filter, limit: int) -> set[str]:
        where, values = _matching(query)
        rows = self._db.execute(f"SELECT DISTINCT {_FILTER_VALUES[name]} WHERE {where} LIMIT ?", (*values, limit))
        return {value for (value,) in rows}

    def counts(self, measure: Measure, since: datetime) -> Counter[tuple[str, bool]]:
        query = "SELECT label, hit, sum(count) FROM tallies WHERE measure = ? AND bucket >= ? GROUP BY label, hit"
        rows = self._db.execute(query, (measure, bucket_of(since)))
        return Counter({(label, bool(hit)): count for label, hit, count in rows})

    def queue(self) -> dict[Waiting, tuple[int, float]]:
        query = "SELECT waiting, count(*), min(since) FROM listings WHERE waiting IS NOT NULL GROUP BY waiting"
        return {waiting: (size, oldest) for waiting, size, oldest in self._db.execute(query)}

    def _get(self, tenant: str, key: str, kind: type[T]) -> T | None:
        query = f"SELECT body FROM {TABLE_OF[kind]} WHERE tenant = ? AND key = ?"
        row = self._db.execute(query, (tenant, key)).fetchone()
        return unpacked(row[0], kind) if row else None

    def _entries(self, where: str, *values: object) -> Iterator[StoredEntry]:
        query = f"SELECT partition, sequence, body FROM entries WHERE {where}"
        for partition, sequence, stored in self._db.execute(query, values):
            body = decompressed(stored)
            yield StoredEntry(partition, sequence, Entry.from_json(body), body)

    def _entry(self, where: str, *values: object) -> Entry | None:
        return next((stored.entry for stored in self._entries(f"{where} LIMIT 1", *values)), None)

    def _listings(self, where: str, *values: object) -> Iterator[Listing]:
        for row in self._db.execute(f"SELECT * FROM listings WHERE {where}", values):
            yield Listing._make((*row[:6], Summary._make((*row[6:-1], json.loads(row[-1])))))


def _in_scope(scope: Scope) -> tuple[str, list[object]]:
    """`read_at` is set only on the entry of a reading that got a verdict."""
    tenants = f" AND tenant IN ({', '.join('?' * len(scope.tenants))})" if scope.tenants else ""
    return f"read_at >= ? AND read_at < ?{tenants}", [*scope.seconds, *scope.tenants]


def _matching(query: ListQuery) -> tuple[str, list[object]]:
    conditions, values = ["1" if query.standings else "NOT is_aside"], list[object](query.standings)
    if query.standings:
        conditions.append(f"standing IN ({', '.join('?' * len(query.standings))})")
        if set(query.standings) <= set(WAITING):
            conditions.append("waiting IS NOT NULL")  # lets SQLite use the small indexes
    for condition, value in (
        ("currency = ?", query.currency),
        ("instr(checks, ?)", query.check and json.dumps(query.check)),
    ):
        if value:
            conditions.append(condition)
            values.append(value)
    if query.tenants is not None:
        conditions.append(f"tenant IN ({', '.join('?' * len(query.tenants))})")
        values += query.tenants
    for term in query.terms:
        conditions.append(f"({' OR '.join(['instr(words, ?)'] * len(term))})")
        values += term
    return " AND ".join(conditions), values
