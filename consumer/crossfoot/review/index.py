"""The page's copy of the journal, in SQLite. It is only a cache, and may be deleted whenever the page is stopped."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from crossfoot.books.lifecycle import moved_on
from crossfoot.books.sqlite import CACHE_VERSION
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry
from crossfoot.review.listing import WAITING, Listing, listing_of, standing_of

_TABLES_VERSION = 1
"""Raise this with any change to the tables or to what they hold."""
_VERSION = CACHE_VERSION * 1000 + _TABLES_VERSION  # the states are the register's structs
_TABLES = f"""
CREATE TABLE positions (partition PRIMARY KEY, offset, checksum);
CREATE TABLE entries (partition, offset, tenant, document_id, decision_id, verdict_id, body,
    UNIQUE (partition, offset));
CREATE INDEX entries_by_document ON entries (tenant, document_id, offset);
CREATE INDEX entries_by_decision ON entries (decision_id, offset) WHERE decision_id IS NOT NULL;
CREATE TABLE states (tenant, document_id, stamp, body, UNIQUE (tenant, document_id));
CREATE TABLE documents (tenant, document_id, standing, waiting, since, checks, {", ".join(Listing._fields)},
    UNIQUE (tenant, document_id));
CREATE INDEX by_age ON documents (since, tenant, document_id);
CREATE INDEX waiting_by_age ON documents (since, tenant, document_id) WHERE waiting;
CREATE INDEX waiting_by_size ON documents (size, tenant, document_id) WHERE waiting;
"""


class Position(NamedTuple):
    """A journal record, known by its place and its content."""

    partition: int
    offset: int
    checksum: int


class State(NamedTuple):
    document: Document
    stamp: int
    """The offset of the entry that last changed it."""


class Index:
    """One connection, for one thread. Any method raises `sqlite3.DatabaseError` if the file is damaged."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def positions(self) -> dict[int, Position]:
        return {row[0]: Position(*row) for row in self.db.execute("SELECT * FROM positions")}

    def take(self, entries: Iterable[tuple[Position, Entry]]) -> None:
        """All of them or none. An entry that is here already changes nothing, so two pages may share the file."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            for position, entry in entries:
                self.db.execute("REPLACE INTO positions VALUES (?, ?, ?)", position)
                applied = entry.result == "applied"
                worth_keeping = entry.document_id is not None and (applied or entry.kind == "decision")
                if worth_keeping and self._keep(position, entry) and applied:
                    self._move_on(entry, position.offset)

    def state(self, tenant: str, document_id: str) -> State | None:
        query = "SELECT body, stamp FROM states WHERE tenant = ? AND document_id = ?"
        row = self.db.execute(query, (tenant, document_id)).fetchone()
        return State(msgspec.msgpack.decode(row[0], type=Document), row[1]) if row else None

    def partition_of(self, tenant: str, document_id: str) -> int:
        """Of the journal and of the cases, for a document that is known."""
        query = "SELECT partition FROM entries WHERE tenant = ? AND document_id = ?"
        return int(self.db.execute(query, (tenant, document_id)).fetchone()[0])

    def trail(self, tenant: str, document_id: str) -> Iterator[Entry]:
        """The document's entries, the latest first."""
        return self._entries("tenant = ? AND document_id = ? ORDER BY offset DESC", tenant, document_id)

    def entry_with(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        where = "tenant = ? AND document_id = ? AND verdict_id = ?"
        return next(self._entries(where, tenant, document_id, verdict_id), None)

    def outcome(self, decision_id: str) -> Entry | None:
        """The register's first answer to a decision."""
        return next(self._entries("decision_id = ? ORDER BY offset LIMIT 1", decision_id), None)

    def _entries(self, where: str, *values: str) -> Iterator[Entry]:
        for (body,) in self.db.execute(f"SELECT body FROM entries WHERE {where}", values):
            yield Entry.from_json(zlib.decompress(body))

    def _keep(self, position: Position, entry: Entry) -> bool:
        ids = entry.tenant, entry.document_id, entry.decision_id, entry.verdict and entry.verdict.verdict_id
        row = (position.partition, position.offset, *ids, zlib.compress(entry.to_json(), 1))
        return self.db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", row).rowcount == 1

    def _move_on(self, entry: Entry, offset: int) -> None:
        assert entry.document_id is not None
        name = entry.tenant, entry.document_id
        state = self.state(*name)
        before = state.document if state else Document()
        after = moved_on(before, entry)
        if after == before:
            return
        self.db.execute("REPLACE INTO states VALUES (?, ?, ?, ?)", (*name, offset, msgspec.msgpack.encode(after)))
        standing = standing_of(after)
        since = (after.waiting[1] if after.waiting else entry.decided_at).timestamp()
        verdict_id = current_verdict_id(after)
        if verdict_id is None:  # it is closed, and keeps the values under which it was listed
            query = "UPDATE documents SET standing = ?, waiting = 0, since = ?, reason = '', checks = '[]'"
            self.db.execute(f"{query} WHERE tenant = ? AND document_id = ?", (standing, since, *name))
            return
        shown = (
            entry if entry.verdict and entry.verdict.verdict_id == verdict_id else self.entry_with(*name, verdict_id)
        )
        assert shown is not None
        assert shown.verdict is not None
        checks = json.dumps(list(dict.fromkeys(finding.check for finding in shown.verdict.deciding_findings)))
        row = (*name, standing, standing in WAITING, since, checks, *listing_of(shown.verdict))
        self.db.execute(f"REPLACE INTO documents VALUES ({', '.join('?' * len(row))})", row)


def current_verdict_id(document: Document) -> str | None:
    """The verdict that a reviewer is shown, and answers. None once the document is discarded or voided."""
    current = document.open or document.audit or document.booking
    return current.verdict_id if current else None


@contextmanager
def reading(path: Path) -> Iterator[Index]:
    """The index as it is at one moment."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        yield Index(db)


@contextmanager
def writing(path: Path) -> Iterator[Index]:
    """One that is missing or of another version starts empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        with closing(sqlite3.connect(path)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
        if version != _VERSION:
            delete(path)
    new = not path.exists()
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=30)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192")
        if new:
            db.executescript(f"BEGIN; {_TABLES} PRAGMA user_version = {_VERSION}; COMMIT")
        yield Index(db)


def delete(path: Path) -> None:
    for file in (path.with_name(f"{path.name}-wal"), path.with_name(f"{path.name}-shm"), path):
        file.unlink(missing_ok=True)
