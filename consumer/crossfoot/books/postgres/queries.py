"""The read model and the register's lookups, on what the database has committed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from typing import Any, TypeVar

from crossfoot.books.erasure import keyed_digests
from crossfoot.books.feedback import Feedback
from crossfoot.books.listing import DocumentKey, Listing, ListQuery, Standing
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.postgres import lists
from crossfoot.books.postgres.connection import ANSWER_SECONDS, Connection, Database
from crossfoot.books.postgres.keys import (
    DIGEST_BYTES,
    LONGEST_LINK_BYTES,
    digest,
    from_text,
    id_of,
    range_of,
    tenant_id,
)
from crossfoot.books.rows import bucket_of, decompressed, unpacked
from crossfoot.books.scope import Scope
from crossfoot.books.store import EACH_SIDE, MOST_LINKED, Filter, Lookups
from crossfoot.books.tallies import Measure
from crossfoot.register.books import Claimant, Document, Waiting
from crossfoot.register.journal import Entry
from crossfoot.register.twins import MOST_COMPARED

T = TypeVar("T")
Link = tuple[bytes, bytes]
ClaimPlace = tuple[bytes, int, int, bytes]
"""Under one key: the party, the state, the rank and the document."""

_ROWS_AT_ONCE = 200
_AROUND = (
    f"(SELECT key, value FROM links WHERE id = %(id)s AND key >= %(key)s ORDER BY key, rank LIMIT {EACH_SIDE})"
    " UNION ALL"
    " (SELECT key, value FROM links WHERE id = %(id)s AND key < %(key)s"
    f" ORDER BY key DESC, rank DESC LIMIT {EACH_SIDE})"
)


class Queries(Lookups):
    """Implements `store.ReadModel` and `Books`. `partition` narrows the metrics to one owner's."""

    keeps_cases = True

    def __init__(self, session: Callable[[], AbstractContextManager[Connection]], partition: int | None = None) -> None:
        self._session, self._partition = session, partition

    def position(self, partition: int) -> Position | None:
        rows = self._rows("SELECT body FROM positions WHERE partition = %s AND sequence > 0", partition)
        return unpacked(rows[0][0], Position) if rows else None

    def case(self, partition: int, offset: int) -> bytes | None:
        rows = self._rows("SELECT body FROM cases WHERE partition = %s AND position = %s", partition, offset)
        return decompressed(rows[0][0]) if rows else None

    def tenants(self) -> list[str]:
        return [from_text(name) for (name,) in self._rows("SELECT value FROM facets WHERE name = 'tenant' ORDER BY 1")]

    def tenants_with(self, document_id: str) -> list[str]:
        tenants = {id_of(tenant, document_id): tenant for tenant in self.tenants()}
        rows = self._rows("SELECT id FROM entries WHERE id = ANY(%s) GROUP BY id ORDER BY min(decided_at)", [*tenants])
        return [tenants[each] for (each,) in rows]

    def history(self, tenant: str, document_id: str) -> Iterator[StoredEntry]:
        return self._of_document(tenant, document_id, "true")

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        return (stored.entry for stored in self._of_document(tenant, document_id, "decision_key IS NOT NULL"))

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        return self._first("id = %s AND verdict_key = %s", id_of(tenant, document_id), digest(verdict_id))

    def decision_entry(self, tenant: str, document_id: str, decision_id: str) -> Entry | None:
        return self._first("id = %s AND decision_key = %s", id_of(tenant, document_id), digest(decision_id))

    def erasure_entry(self, erasure_id: str) -> Entry | None:
        return self._first("kind = 'erasure' AND decision_key = %s", digest(erasure_id))

    def entry_counts(self) -> dict[int, int]:
        """By partition, with those that were erased."""
        return dict(self._rows("SELECT partition, sequence FROM positions"))

    def entries(self, scope: Scope) -> Iterator[StoredEntry]:
        """Those that were decided in the scope's time, by partition and in order."""
        where, values = _in_scope("decided_at", scope)
        return self._in_order(where, *values)

    def readings(self, scope: Scope) -> Iterator[tuple[StoredEntry, Feedback | None]]:
        where, values = _in_scope("read_at", scope)
        query = (
            "SELECT said, body FROM feedback f JOIN entries e ON (e.partition, e.sequence) = (%s, f.sequence)"
            " WHERE f.id = %s AND reading_case = %s"
        )
        for stored in self._in_order(where, *values):
            entry = stored.entry
            rows = self._rows(query, stored.partition, id_of(entry.tenant, entry.document_id or ""), entry.case)
            yield stored, Feedback(rows[0][0], Entry.from_json(decompressed(rows[0][1]))) if rows else None

    def count_readings(self, scope: Scope) -> int:
        where, values = _in_scope("read_at", scope)
        return int(self._rows(f"SELECT count(*) FROM entries WHERE {where}", *values)[0][0])

    def listing(self, tenant: str, document_id: str) -> Listing | None:
        query = f"SELECT {lists.COLUMNS} FROM listings WHERE id = %s AND NOT is_aside"
        return next(map(lists.listing_of, self._rows(query, id_of(tenant, document_id))), None)

    def listings(
        self, query: ListQuery, limit: int, skip: int = 0, after: tuple[float, DocumentKey] | None = None
    ) -> list[Listing]:
        with self._session() as db:
            return lists.listings(db, query, limit, skip, after)

    def count_listings(self, query: ListQuery) -> dict[Standing, int]:
        with self._session() as db:
            return lists.count_listings(db, query)

    def filter_values(self, query: ListQuery, name: Filter, limit: int) -> set[str]:
        with self._session() as db:
            return lists.filter_values(db, query, name, limit)

    def counts(self, measure: Measure, since: datetime) -> Counter[tuple[str, bool]]:
        query = "SELECT label, hit, sum(count) FROM tallies WHERE {} AND measure = %s AND bucket >= %s GROUP BY 1, 2"
        rows = self._rows(query.format(self._ours), measure, bucket_of(since))
        return Counter({(label, hit): int(count) for label, hit, count in rows})

    def queue(self) -> dict[Waiting, tuple[int, float]]:
        query = (
            f"SELECT waiting, count(*), min(since) FROM listings WHERE waiting IS NOT NULL AND {self._ours} GROUP BY 1"
        )
        return {waiting: (size, oldest) for waiting, size, oldest in self._rows(query)}

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        return bool(
            self._rows("SELECT FROM fingerprints WHERE id = %s", id_of(tenant, document_id) + digest(fingerprint))
        )

    def claimants(self, tenant: str, key: str, parties: Sequence[str]) -> Iterator[Claimant]:
        names = {digest(party): party for party in parties}
        claims = self._claims(id_of(tenant, key), [*names])
        found = [(*place[1:3], body, names[place[0]]) for place, body in claims.items() if place[0] in names]
        for *_, body, party in sorted(found):
            claimant = unpacked(body, Claimant)
            claimant.party = party
            yield claimant

    def linked(self, tenant: str, key: str) -> list[str]:
        return [value.decode() for _, value in self._links_at(tenant, link_key(key))]

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        links = self._links_around(tenant, link_key(kind + key))
        return [value.decode() for found, value in links if found.startswith(kind.encode())]

    def has_erased(self, tenant: str) -> bool:
        return bool(self._rows("SELECT FROM erased WHERE id BETWEEN %s AND %s LIMIT 1", *range_of(tenant_id(tenant))))

    def erased(self, tenant: str, marks: Sequence[str]) -> dict[str, int]:
        by_id = {
            tenant_id(tenant) + each: mark for mark, each in keyed_digests(self.erasure_key, tenant, marks).items()
        }
        rows = self._rows("SELECT id, revision FROM erased WHERE id = ANY(%s)", [*by_id])
        return {by_id[each]: revision for each, revision in rows}

    def remains(self) -> Iterator[tuple[str, bytes, int]]:
        """The tenant, keyed digest and revision of all that erasures have left, a tenant at a time."""
        last = b""
        while rows := self._rows("SELECT id, tenant, revision FROM erased WHERE id > %s ORDER BY id LIMIT 5000", last):
            yield from ((from_text(tenant), each[DIGEST_BYTES:], revision) for each, tenant, revision in rows)
            last = rows[-1][0]

    def _get(self, tenant: str, key: str, kind: type[T]) -> T | None:
        body = self._body(*record_at(kind, tenant, key))
        return unpacked(body, kind) if body else None

    def _body(self, table: str, row_id: bytes) -> bytes | None:
        return next((body for (body,) in self._rows(f"SELECT body FROM {table} WHERE id = %s", row_id)), None)

    def _claims(self, key_id: bytes, parties: list[bytes]) -> dict[ClaimPlace, bytes]:
        query = (
            "SELECT found.* FROM unnest(%s::bytea[]) wanted, LATERAL (SELECT party, state, rank, document, body"
            " FROM claims WHERE id = %s AND party = wanted ORDER BY state, rank LIMIT %s) found"
        )
        return {row[:4]: row[4] for row in self._rows(query, parties, key_id, 2 * MOST_COMPARED)}

    def _links_at(self, tenant: str, key: bytes) -> list[Link]:
        query = f"SELECT key, value FROM links WHERE id = %s AND key = %s ORDER BY rank LIMIT {MOST_LINKED}"
        return self._rows(query, tenant_id(tenant), key)

    def _links_around(self, tenant: str, key: bytes) -> list[Link]:
        with self._session() as db:
            return db.execute(_AROUND, {"id": tenant_id(tenant), "key": key}).fetchall()

    @property
    def _ours(self) -> str:
        return "true" if self._partition is None else f"partition = {self._partition:d}"

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._session() as db:
            return db.execute(query, values, binary=True).fetchall()

    def _first(self, where: str, *values: object) -> Entry | None:
        rows = self._rows(f"SELECT body FROM entries WHERE {where} ORDER BY sequence LIMIT 1", *values)
        return Entry.from_json(decompressed(rows[0][0])) if rows else None

    def _of_document(self, tenant: str, document_id: str, where: str) -> Iterator[StoredEntry]:
        query = f"SELECT partition, sequence, body FROM entries WHERE id = %s AND {where} AND sequence < %s"
        rows = [(0, 2**62)]
        while rows := self._rows(f"{query} ORDER BY 2 DESC LIMIT 20", id_of(tenant, document_id), rows[-1][1]):
            yield from map(_stored, rows)

    def _in_order(self, where: str, *values: object) -> Iterator[StoredEntry]:
        query = f"SELECT partition, sequence, body FROM entries WHERE {where} AND (partition, sequence) > (%s, %s)"
        rows = [(-1, 0)]
        while rows := self._rows(f"{query} ORDER BY 1, 2 LIMIT {_ROWS_AT_ONCE}", *values, *rows[-1][:2]):
            yield from map(_stored, rows)


@contextmanager
def snapshot(database: Database, answer_seconds: float = ANSWER_SECONDS) -> Iterator[Queries]:
    """Yields the books as they are at one moment."""
    with database.session(answer_seconds) as db, db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield Queries(lambda: nullcontext(db))


def record_at(kind: type, tenant: str, key: str) -> tuple[str, bytes]:
    """The table and the id."""
    if kind is Document:
        return "documents", id_of(tenant, key)
    return "records", id_of(tenant, f"{kind.__name__} {key}")


def link_key(key: str) -> bytes:
    return key.encode()[:LONGEST_LINK_BYTES]


def _stored(row: Any) -> StoredEntry:
    body = decompressed(row[2])
    return StoredEntry(row[0], row[1], Entry.from_json(body), body)


def _in_scope(time: str, scope: Scope) -> tuple[str, list[object]]:
    tenants = f" AND substring(id FOR {DIGEST_BYTES}) = ANY(%s)" if scope.tenants else ""
    return f"{time} >= %s AND {time} < %s{tenants}", [
        *scope.seconds,
        *([[*map(tenant_id, scope.tenants)]] if tenants else []),
    ]
