"""What a partition's owner has posted and not yet committed, and the statements that write it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from crossfoot.books.listing import Listing
from crossfoot.books.position import StoredEntry
from crossfoot.books.postgres import lists
from crossfoot.books.postgres.connection import Connection
from crossfoot.books.postgres.keys import LONGEST_LINK_BYTES, digest, id_of, tenant_id, to_text
from crossfoot.books.rows import compressed

_ABSENT = object()
_ENTRY_TYPES = ["int4", "int8", "bytea", "text", "bytea", "bytea", "float8", "float8", "bool", "bytea"]
_LISTING_TYPES = [
    "bytea",
    "int4",
    "text",
    "text",
    "bool",
    "text",
    "text",
    "float8",
    *["text"] * 7,
    "float8",
    *["text"] * 3,
]


class Changes:
    """Each table is a dictionary of rows by key. A row is replaced and never changed, so undoing is easy."""

    def __init__(self, partition: int) -> None:
        self._partition = partition
        self.entries: dict[int, StoredEntry] = {}
        self.by_document: dict[tuple[str, str | None], tuple[StoredEntry, ...]] = {}
        self.documents: dict[bytes, bytes] = {}
        self.records: dict[bytes, bytes] = {}
        self.listings: dict[bytes, list[Listing]] = {}
        self.listed_before: dict[bytes, None] = {}
        self.claims: dict[bytes, dict[Any, bytes | None]] = {}
        """By key and place. None takes a claim out."""
        self.fingerprints: dict[bytes, None] = {}
        self.links: dict[tuple[str, bytes, bytes], None] = {}
        self.facets: dict[tuple[str, str, str], None] = {}
        self.feedback: dict[int, tuple[bytes, int, str, int, bool]] = {}
        self.erased: dict[bytes, tuple[str, int]] = {}
        self.tallies: dict[int, list[tuple[str, int, str, bool]]] = {}
        self._undo: list[Callable[[], object]] | None = None

    def put(self, table: dict[Any, Any], key: object, value: object) -> None:
        if self._undo is not None:
            before = table.get(key, _ABSENT)
            self._undo.append(lambda: table.pop(key) if before is _ABSENT else table.__setitem__(key, before))
        table[key] = value

    def on_undo(self, action: Callable[[], object]) -> None:
        if self._undo is not None:
            self._undo.append(action)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self._undo = []
        try:
            yield
        except BaseException:
            for action in reversed(self._undo):
                action()
            raise
        finally:
            self._undo = None

    def write(self, db: Connection) -> None:
        partition, entries = self._partition, self.entries.values()
        _copy(db, "entries", _ENTRY_TYPES, map(_entry_row, entries))
        cases = (
            (partition, each.entry.case, _owner(each), each.entry.decided_at.timestamp(), compressed(each.case))
            for each in entries
            if each.case and each.entry.kind == "reading" and each.entry.result != "repeated"
        )
        _copy(db, "cases", ["int4", "int8", "bytea", "float8", "bytea"], cases)
        self._write_listings(db)
        self._write_claims(db)
        for table, rows in (("documents", self.documents), ("records", self.records)):
            _insert(db, table, "bytea, bytea", rows.items(), "(id) DO UPDATE SET body = excluded.body")
        _insert(db, "fingerprints", "bytea", zip(self.fingerprints))
        links = ((tenant_id(tenant), key, value[:LONGEST_LINK_BYTES], value) for tenant, key, value in self.links)
        _insert(db, "links", "bytea, bytea, bytea, bytea", links)
        facets = ((tenant_id(tenant), name, to_text(value)) for tenant, name, value in self.facets)
        _insert(db, "facets", "bytea, text, text", facets)
        write_remains(db, self.erased)
        for *row, overrules in self.feedback.values():
            overruling = "(id, reading_case) DO UPDATE SET said = excluded.said, sequence = excluded.sequence"
            _insert(db, "feedback", "bytea, int8, text, int8", [row], overruling if overrules else "DO NOTHING")
        counts = Counter(tally for tallies in self.tallies.values() for tally in tallies)
        adding = "ON CONSTRAINT tallies_pkey DO UPDATE SET count = tallies.count + excluded.count"
        tallies = ((partition, *tally, count) for tally, count in counts.items())
        _insert(db, "tallies", "int4, text, int8, text, bool, int8", tallies, adding)

    def _write_listings(self, db: Connection) -> None:
        if self.listed_before:
            db.execute("DELETE FROM listings WHERE id = ANY(%s)", [[*self.listed_before]])
        rows = ((key, self._partition, *lists.row_of(each)) for key, found in self.listings.items() for each in found)
        _copy(db, "listings", _LISTING_TYPES, rows)

    def _write_claims(self, db: Connection) -> None:
        rows = [(key, *place, body) for key, places in self.claims.items() for place, body in places.items()]
        if gone := [row[:-1] for row in rows if row[-1] is None]:
            db.cursor().executemany(
                "DELETE FROM claims WHERE (id, party, state, rank, document) = (%s, %s, %s, %s, %s)", gone
            )
        kept, replacing = (
            (row for row in rows if row[-1]),
            "ON CONSTRAINT claims_pkey DO UPDATE SET body = excluded.body",
        )
        _insert(db, "claims", "bytea, bytea, int2, int8, bytea, bytea", kept, replacing)


def write_remains(db: Connection, remains: dict[bytes, tuple[str, int]]) -> None:
    rows = ((each, to_text(tenant), revision) for each, (tenant, revision) in remains.items())
    keeping = "(id) DO UPDATE SET revision = greatest(erased.revision, excluded.revision)"
    _insert(db, "erased", "bytea, text, int4", rows, keeping)


def _entry_row(stored: StoredEntry) -> tuple[Any, ...]:
    entry, verdict = stored.entry, stored.entry.verdict
    answers = entry.erasure.erasure_id if entry.erasure else entry.decision_id
    return (
        stored.partition,
        stored.sequence,
        _owner(stored),
        entry.kind,
        digest(answers) if answers else None,
        digest(verdict.verdict_id) if verdict else None,
        entry.received_at.timestamp() if entry.kind == "reading" and verdict else None,
        entry.decided_at.timestamp(),
        verdict is not None and verdict.status == "reject",
        compressed(stored.body),
    )


def _owner(stored: StoredEntry) -> bytes:
    return id_of(stored.entry.tenant, stored.entry.document_id or "")


def _copy(db: Connection, table: str, types: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        with db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)


def _insert(
    db: Connection, table: str, types: str, rows: Iterable[Sequence[Any]], conflict: str = "DO NOTHING"
) -> None:
    """All rows in one statement."""
    if columns := [list(column) for column in zip(*rows, strict=True)]:
        arrays = ", ".join(f"%b::{each}[]" for each in types.split(", "))
        db.execute(f"INSERT INTO {table} SELECT * FROM unnest({arrays}) ON CONFLICT {conflict}", columns)
