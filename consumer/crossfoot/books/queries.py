"""The questions that readers ask of the books, in SQL that both stores take."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import groupby, islice
from typing import Any, Literal, TypeVar

import msgspec

from crossfoot.books.feedback import Measure, Reading
from crossfoot.books.listing import MOST_COUNTED, WAITING, DocumentKey, Listing, ListQuery, ListState, Summary
from crossfoot.books.position import Outline, Position, StoredEntry, outline_of
from crossfoot.books.rows import (
    DIGEST_BYTES,
    bucket_of,
    decompressed,
    digest,
    from_text,
    id_of,
    indexed,
    listing_of,
    range_of,
    record_at,
    to_text,
    unpacked,
)
from crossfoot.books.scope import Scope
from crossfoot.books.sql import Sql
from crossfoot.messages.master_data import ListedSupplier
from crossfoot.register.books import Document, ListEntry, OrderBalance, Supplier, Waiting
from crossfoot.register.journal import Entry

T = TypeVar("T")
Filter = Literal["tenant", "currency", "check"]
Link = tuple[bytes, bytes]

MOST_LINKED, EACH_SIDE = 24, 6
_NO_LIMIT = 2**62
_CASES_AT_ONCE = 50
_LISTING = ", ".join((*Listing._fields[:-1], *Summary._fields))
_LIKE_SIGNS = re.compile("[!%_]")
_OF_TENANTS = f"substr(id, 1, {DIGEST_BYTES}) = ANY(%s)"
_BESIDE = "SELECT * FROM (SELECT wanted, key, value FROM links WHERE id = %s AND key {} LIMIT {:d}) side"
_LATER = _BESIDE.format(">= wanted ORDER BY key, rank", EACH_SIDE)
_EARLIER = _BESIDE.format("< wanted ORDER BY key DESC, rank DESC", EACH_SIDE)


class ReadModel:
    """The committed books, for the review page, the metrics and the commands. Raises `StoreError`."""

    erasure_key: bytes | None = None

    def __init__(self, db: Sql, partition: int | None = None) -> None:
        """`partition` narrows the counts and the queue to one owner's."""
        self._db, self.keeps_cases = db, db.keeps_cases
        self._ours = "true" if partition is None else f"partition = {partition:d}"

    def positions(self) -> dict[int, Position]:
        rows = self._db.rows("SELECT partition, body FROM positions WHERE sequence > 0")
        return {partition: unpacked(body, Position) for partition, body in rows}

    def case(self, partition: int, offset: int) -> bytes | None:
        rows = self._db.rows("SELECT body FROM cases WHERE partition = %s AND position = %s", partition, offset)
        return decompressed(rows[0][0]) if rows else None

    def compressed_cases(self, partition: int, offsets: list[int]) -> dict[int, bytes]:
        query = "SELECT position, body FROM cases WHERE partition = %s AND position = ANY(%s)"
        return dict(self._db.rows(query, partition, offsets))

    def document(self, tenant: str, document_id: str) -> Document | None:
        return self._get(tenant, document_id, Document)

    def supplier(self, tenant: str, supplier_id: str) -> Supplier | None:
        return self._get(tenant, supplier_id, Supplier)

    def list_entry(self, tenant: str, supplier_id: str) -> ListedSupplier | None:
        entry = self._get(tenant, supplier_id, ListEntry)
        return ListedSupplier.from_json(entry.json) if entry else None

    def tenants(self) -> list[str]:
        return sorted(from_text(name) for (name,) in self._db.rows("SELECT value FROM facets WHERE name = 'tenant'"))

    def tenants_with(self, document_id: str) -> list[str]:
        """Returns the tenants that have an entry about a document of this id."""
        tenants = {id_of(tenant, document_id): tenant for tenant in self.tenants()}
        query = "SELECT id FROM entries WHERE id = ANY(%s) GROUP BY id ORDER BY min(decided_at), min(sequence)"
        return [tenants[each] for (each,) in self._db.rows(query, [*tenants])]

    def history(self, tenant: str, document_id: str) -> Iterator[StoredEntry]:
        """Yields every entry about the document, the latest first."""
        return self._of_document(tenant, document_id, "true")

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        """Yields the entries of the document's decisions, the latest first."""
        return (stored.entry for stored in self._of_document(tenant, document_id, "decision_key IS NOT NULL"))

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        return self._first("id = %s AND verdict_key = %s", id_of(tenant, document_id), digest(verdict_id))

    def decision_entry(self, tenant: str, document_id: str, decision_id: str) -> Entry | None:
        """Returns the register's first answer to a decision."""
        return self._first("id = %s AND decision_key = %s", id_of(tenant, document_id), digest(decision_id))

    def entry_at(self, partition: int, sequence: int) -> Entry | None:
        return self._first("partition = %s AND sequence = %s", partition, sequence)

    def erasure_entry(self, erasure_id: str) -> Entry | None:
        return self._first("kind = 'erasure' AND decision_key = %s", digest(erasure_id))

    def entries(self, scope: Scope) -> Iterator[bytes]:
        """Yields unparsed the entries that were decided in the scope's time and tenants, by partition and in order."""
        return (decompressed(row[2]) for row in self._in_order(*_in_scope("decided_at", scope)))

    def entries_with_cases(self) -> Iterator[tuple[Outline, bytes, bytes | None]]:
        """Yields every entry unparsed, with its case if that is kept, by partition and in order."""
        for partition, rows in groupby(self._in_order("true", []), lambda row: row[0]):
            while bodies := [decompressed(row[2]) for row in islice(rows, _CASES_AT_ONCE)]:
                outlines = [*map(outline_of, bodies)]
                cases = self.compressed_cases(partition, [each.case for each in outlines])
                for outline, body in zip(outlines, bodies, strict=True):
                    yield outline, body, decompressed(cases[outline.case]) if outline.case in cases else None

    def readings(self, scope: Scope) -> Iterator[Reading]:
        """Yields the readings that got a verdict in the scope's time and tenants, by partition and in order."""
        answered = "(SELECT f.id FROM feedback f WHERE f.id = entries.id LIMIT 1)"
        for partition, _, body, key in self._in_order(*_in_scope("read_at", scope), answered):
            yield self._reading(partition, decompressed(body), key)

    def count_readings(self, scope: Scope) -> int:
        where, values = _in_scope("read_at", scope)
        return int(self._db.rows(f"SELECT count(*) FROM entries WHERE {where}", *values)[0][0])

    def listing(self, tenant: str, document_id: str) -> Listing | None:
        query = f"SELECT {_LISTING} FROM listings WHERE id = %s AND NOT is_aside"
        return next(map(listing_of, self._db.rows(query, id_of(tenant, document_id))), None)

    def listings(
        self, query: ListQuery, limit: int, skip: int = 0, after: tuple[float, DocumentKey] | None = None
    ) -> list[Listing]:
        """Returns a page of a list. `after` starts it behind a value of the sort column and a document."""
        where, values = _matching(query)
        # Few matches are sorted. Many lie close enough together to be picked off the index of the order.
        is_few = bool(query.terms) and sum(self.count_listings(query).values()) <= MOST_COUNTED
        columns, beyond = (query.sort_by, "tenant", "document_id"), "<" if query.descending else ">"
        if after:
            where += f" AND {query.sort_by} {beyond}= %s AND ({', '.join(columns)}) {beyond} (%s, %s, %s)"
            values += after[0], after[0], *map(to_text, after[1])
        order = ", ".join(f"{column} {'DESC' if query.descending else 'ASC'}" for column in columns)
        text = (
            f"WITH found AS {'' if is_few else 'NOT'} MATERIALIZED (SELECT {_LISTING} FROM listings WHERE {where})"
            f" SELECT * FROM found ORDER BY {order} LIMIT %s OFFSET %s"
        )
        return [listing_of(row) for row in self._db.rows(text, *values, limit, skip, plan_anew=True)]

    def count_listings(self, query: ListQuery) -> dict[ListState, int]:
        where, values = _matching(query)
        text = f"SELECT standing, count(*) FROM (SELECT standing FROM listings WHERE {where} LIMIT %s) found GROUP BY 1"
        return dict(self._db.rows(text, *values, query.most_counted or _NO_LIMIT, plan_anew=True))

    def filter_values(self, query: ListQuery, name: Filter, limit: int) -> set[str]:
        """Returns a filter's values in a queue. For a list that may be of millions, all that its tenants have had."""
        if query.most_counted:
            where, values = _of_tenants(query)
            rows = self._db.rows(f"SELECT DISTINCT value FROM facets WHERE {where} AND name = %s", *values, name)
        else:
            (where, values), column = _matching(query), "checks" if name == "check" else name
            rows = self._db.rows(f"SELECT DISTINCT {column} FROM listings WHERE {where}", *values, plan_anew=True)
            rows = [(each,) for (listed,) in rows for each in json.loads(listed)] if name == "check" else rows
        return set(sorted({from_text(value) for (value,) in rows})[:limit])

    def counts(self, measure: Measure, since: datetime) -> Counter[tuple[str, bool]]:
        """Returns the tallies by label and hit, from the quarter hour of `since`."""
        query = "SELECT label, hit, sum(count) FROM tallies WHERE {} AND measure = %s AND bucket >= %s GROUP BY 1, 2"
        rows = self._db.rows(query.format(self._ours), measure, bucket_of(since))
        return Counter({(label, bool(hit)): int(count) for label, hit, count in rows})

    def queue(self) -> dict[Waiting, tuple[int, float]]:
        """Returns how many documents wait for a person, and the `since` of the oldest."""
        query = "SELECT waiting, count(*), min(since) FROM listings WHERE waiting IS NOT NULL AND {} GROUP BY 1"
        return {waiting: (size, oldest) for waiting, size, oldest in self._db.rows(query.format(self._ours))}

    def linked(self, tenant: str, *keys: str) -> list[str]:
        found = self._links_at(tenant, [indexed(key.encode()) for key in keys])
        return [value.decode() for values in found.values() for value in values]

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        links, start = self._links_around(tenant, indexed((kind + key).encode())), kind.encode()
        return [value.decode() for found, value in links if found.startswith(start)]

    def tombstones(self) -> Iterator[tuple[str, bytes, int]]:
        """Yields the tenant, keyed digest and revision of all that erasures have left, a tenant at a time."""
        query, last = "SELECT id, tenant, revision FROM erased WHERE id > %s ORDER BY id LIMIT 5000", b""
        while rows := self._db.rows(query, last):
            yield from ((from_text(tenant), each[DIGEST_BYTES:], revision) for each, tenant, revision in rows)
            last = rows[-1][0]

    def order_balances(self, tenant: str) -> Iterator[tuple[bytes, dict[str, Decimal]]]:
        """Yields the id of each order that something is booked against, with the amounts by currency."""
        query = "SELECT id, body FROM records WHERE id > %s AND id <= %s ORDER BY id LIMIT 5000"
        last, end = range_of(digest(tenant))
        while rows := self._db.rows(query, last, end):
            for row_id, body in rows:
                with suppress(msgspec.ValidationError):  # a record of another kind
                    if invoiced := unpacked(body, OrderBalance).invoiced:
                        yield row_id, invoiced
            last = rows[-1][0]

    def _reading(self, partition: int, body: bytes, answered: bytes | None) -> Reading:
        """`answered` is the id of the document, if it may have feedback."""
        query = (
            "SELECT said, body FROM feedback f JOIN entries e ON e.partition = %s AND e.sequence = f.sequence"
            " WHERE f.id = %s AND reading_case = %s"
        )
        case = outline_of(body).case
        for said, decision in self._db.rows(query, partition, answered, case) if answered else ():
            return Reading(partition, case, body, said, decompressed(decision))
        return Reading(partition, case, body)

    def _get(self, tenant: str, key: str, kind: type[T]) -> T | None:
        body = self._body(*record_at(kind, tenant, key))
        return None if body is None else unpacked(body, kind)

    def _body(self, table: str, row_id: bytes) -> bytes | None:
        rows = self._db.rows(f"SELECT body FROM {table} WHERE id = %s", row_id)
        return rows[0][0] if rows else None

    def _links_at(self, tenant: str, keys: list[bytes]) -> dict[bytes, list[bytes]]:
        query = f"SELECT key, value FROM links WHERE key = wanted AND id = %s ORDER BY rank LIMIT {MOST_LINKED}"
        found: dict[bytes, list[bytes]] = {key: [] for key in keys}
        for key, value in self._db.rows_for_each(query, [*found], digest(tenant)):
            found[key].append(value)
        return found

    def _links_around(self, tenant: str, key: bytes) -> list[Link]:
        return self._links_around_each(tenant, [key])[key]

    def _links_around_each(self, tenant: str, keys: list[bytes]) -> dict[bytes, list[Link]]:
        found: dict[bytes, list[Link]] = {key: [] for key in keys}
        rows = self._db.rows_for_each(f"{_LATER} UNION ALL {_EARLIER}", [*found], digest(tenant), digest(tenant))
        for wanted, key, value in rows:
            found[wanted].append((key, value))
        return found

    def _first(self, where: str, *values: object) -> Entry | None:
        rows = self._db.rows(f"SELECT body FROM entries WHERE {where} ORDER BY sequence LIMIT 1", *values)
        return Entry.from_json(decompressed(rows[0][0])) if rows else None

    def _of_document(self, tenant: str, document_id: str, where: str) -> Iterator[StoredEntry]:
        query = f"SELECT partition, sequence, body FROM entries WHERE id = %s AND {where} AND sequence < %s"
        rows = [(0, _NO_LIMIT)]
        while rows := self._db.rows(f"{query} ORDER BY 2 DESC LIMIT 20", id_of(tenant, document_id), rows[-1][1]):
            yield from map(_stored, rows)

    def _in_order(self, where: str, values: list[object], column: str = "NULL") -> Iterator[Any]:
        later = "(partition, sequence) > (%s, %s)"
        query = f"SELECT partition, sequence, body, {column} FROM entries WHERE {where} AND {later}"
        rows = [(-1, 0)]
        while rows := self._db.rows(f"{query} ORDER BY 1, 2 LIMIT 200", *values, *rows[-1][:2]):
            yield from rows


def _stored(row: Any) -> StoredEntry:
    body = decompressed(row[2])
    return StoredEntry(row[0], row[1], Entry.from_json(body), body)


def _in_scope(time: str, scope: Scope) -> tuple[str, list[object]]:
    """`read_at` is set only on the entry of a reading that got a verdict."""
    where, values = _of_tenants(ListQuery(tenants=frozenset(scope.tenants) or None))
    return f"{time} >= %s AND {time} < %s AND {where}", [*scope.seconds, *values]


def _of_tenants(query: ListQuery) -> tuple[str, list[Any]]:
    return ("true", []) if query.tenants is None else (_OF_TENANTS, [[*map(digest, query.tenants)]])


def _matching(query: ListQuery) -> tuple[str, list[Any]]:
    conditions: list[tuple[str, list[Any]]] = []
    conditions += [("standing = ANY(%s)", [[*query.standings]]) if query.standings else ("NOT is_aside", [])]
    conditions.append(_of_tenants(query))
    if query.standings and set(query.standings) <= set(WAITING):
        conditions.append(("waiting IS NOT NULL", []))  # lets the planner use the small indexes
    if query.currency:
        conditions.append(("currency = %s", [to_text(query.currency)]))
    if query.check:
        conditions.append(_holding("checks", [json.dumps(query.check)]))
    conditions += (_holding("words", term) for term in query.terms)
    return " AND ".join(text for text, _ in conditions), [value for _, values in conditions for value in values]


def _holding(column: str, texts: Sequence[str]) -> tuple[str, list[Any]]:
    patterns = ["%" + _LIKE_SIGNS.sub(r"!\g<0>", to_text(each)) + "%" for each in texts]
    return "(" + " OR ".join([f"{column} LIKE %s ESCAPE '!'"] * len(texts)) + ")", patterns
