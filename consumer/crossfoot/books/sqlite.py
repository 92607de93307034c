"""The books, in SQLite. They are a cache of the journal, from which they can be rebuilt.

Writes are seen at once by this store's own reads, and last once `commit` is called.
"""

import sqlite3
import threading
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.tallies import Measure, Tally
from crossfoot.register.books import Claimant, Decided, Document, Order, Supplier, Waiting
from crossfoot.register.claims import Claim

T = TypeVar("T")

CACHE_VERSION = 2
"""Raise this with any change to the tables, the structs or the keys. A cache of another version is rebuilt."""

# Every time zone is a whole number of quarter hours from UTC, so any zone's day is a run of buckets.
_BUCKET_SECONDS = 900
_TABLES = """
CREATE TABLE documents (tenant, key, body, waiting, since, UNIQUE (tenant, key));
CREATE INDEX queue ON documents (waiting, since) WHERE waiting IS NOT NULL;
CREATE TABLE fingerprints (tenant, document_id, fingerprint, PRIMARY KEY (tenant, document_id, fingerprint))
    WITHOUT ROWID;
CREATE TABLE claims (tenant, key, in_review, rank, document_id, name, tax_id, body,
    PRIMARY KEY (tenant, key, in_review, rank, document_id)) WITHOUT ROWID;
CREATE TABLE suppliers (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE orders (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE decisions (tenant, key, body, PRIMARY KEY (tenant, key)) WITHOUT ROWID;
CREATE TABLE tallies (measure, bucket, label, hit, count, PRIMARY KEY (measure, bucket, label, hit)) WITHOUT ROWID;
CREATE TABLE entries (partition, sequence, body, UNIQUE (partition, sequence));
CREATE TABLE positions (partition PRIMARY KEY, body);
"""
_encode = msgspec.msgpack.Encoder().encode


class Store:
    """Any method raises `sqlite3.DatabaseError` if the file is damaged. `counts` and `queue` are for any thread."""

    def __init__(self, path: Path) -> None:
        """Open the cache, or make an empty one. A damaged one, or one of another version, raises and is kept."""
        self.path = path
        self._uncounted: Counter[tuple[Measure, int, str, bool]] = Counter()
        self._observer_lock = threading.Lock()
        if not path.exists():
            _create(path)
        elif not _is_sound(path):
            raise sqlite3.DatabaseError("it is damaged, or of another version")
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4096; PRAGMA wal_autocheckpoint = 8000"
        )
        self._observer = sqlite3.connect(path, check_same_thread=False)
        self.queue()  # opens the files now, while they are sure to exist

    def close(self) -> None:
        with self._observer_lock:
            self._observer.close()
        self._db.close()

    def position(self, partition: int) -> Position | None:
        return _position(self._db, partition)

    def append(self, stored: StoredEntry) -> None:
        row = (stored.partition, stored.sequence, zlib.compress(stored.body, 1))
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?)", row)

    def commit(self, position: Position) -> None:
        self._db.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*key, count) for key, count in self._uncounted.items()],
        )
        self._uncounted.clear()
        self._db.execute("REPLACE INTO positions VALUES (?, ?)", (position.partition, _packed(position)))
        self._db.commit()

    def rollback(self) -> None:
        self._uncounted.clear()
        self._db.rollback()

    def document(self, tenant: str, document_id: str) -> Document | None:
        return self._get("documents", tenant, document_id, Document)

    def supplier(self, tenant: str, key: str) -> Supplier | None:
        return self._get("suppliers", tenant, key, Supplier)

    def order(self, tenant: str, key: str) -> Order | None:
        return self._get("orders", tenant, key, Order)

    def decided(self, tenant: str, decision_id: str) -> Decided | None:
        return self._get("decisions", tenant, decision_id, Decided)

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM fingerprints WHERE tenant = ? AND document_id = ? AND fingerprint = ?"
        return self._db.execute(query, (tenant, document_id, fingerprint)).fetchone() is not None

    def claimants(self, tenant: str, key: str, like: Claim) -> Iterator[Claimant]:
        rows = self._db.execute(
            "SELECT document_id, in_review, rank, body FROM claims"
            " WHERE tenant = ? AND key = ? AND (name = ? OR tax_id = ?) ORDER BY in_review, rank",
            (tenant, key, like.name, like.tax_id),
        )
        for document_id, in_review, rank, body in rows:
            yield Claimant(document_id, not in_review, rank, _unpacked(body, Claim))

    def put_document(self, tenant: str, document_id: str, before: Document, after: Document) -> None:
        kind, since = (after.waiting[0], after.waiting[1].timestamp()) if after.waiting else (None, None)
        row = (tenant, document_id, _packed(after), kind, since)
        self._db.execute("REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", row)
        for place, _ in _filed_claims(tenant, document_id, before):
            query = "DELETE FROM claims WHERE (tenant, key, in_review, rank, document_id) = (?, ?, ?, ?, ?)"
            self._db.execute(query, place)
        for place, claim in _filed_claims(tenant, document_id, after):
            query = "REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            self._db.execute(query, (*place, claim.name, claim.tax_id, _packed(claim)))

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        rows = [(tenant, document_id, fingerprint) for fingerprint in fingerprints]
        self._db.executemany("INSERT OR IGNORE INTO fingerprints VALUES (?, ?, ?)", rows)

    def put_supplier(self, tenant: str, key: str, supplier: Supplier) -> None:
        self._put("suppliers", tenant, key, supplier)

    def put_order(self, tenant: str, key: str, order: Order) -> None:
        self._put("orders", tenant, key, order)

    def put_decided(self, tenant: str, decision_id: str, decided: Decided) -> None:
        self._put("decisions", tenant, decision_id, decided)

    def count(self, moment: datetime, tallies: Iterable[Tally]) -> None:
        bucket = _bucket(moment)
        for measure, label, hit in tallies:
            self._uncounted[measure, bucket, label, hit] += 1

    def counts(self, measure: Measure, since: datetime) -> Counter[tuple[str, bool]]:
        """Committed tallies by label and hit, from the quarter hour of `since`."""
        query = "SELECT label, hit, sum(count) FROM tallies WHERE measure = ? AND bucket >= ? GROUP BY label, hit"
        rows = self._observe(query, measure, _bucket(since))
        return Counter({(label, bool(hit)): count for label, hit, count in rows})

    def queue(self) -> dict[Waiting, tuple[int, float]]:
        """How many documents wait for a person, and the time of the oldest in seconds since 1970."""
        query = "SELECT waiting, count(*), min(since) FROM documents WHERE waiting IS NOT NULL GROUP BY waiting"
        return {waiting: (size, oldest) for waiting, size, oldest in self._observe(query)}

    def _observe(self, query: str, *values: object) -> list[Any]:
        with self._observer_lock:
            return self._observer.execute(query, values).fetchall()

    def _get(self, table: str, tenant: str, key: str, kind: type[T]) -> T | None:
        row = self._db.execute(f"SELECT body FROM {table} WHERE tenant = ? AND key = ?", (tenant, key)).fetchone()
        return _unpacked(row[0], kind) if row else None

    def _put(self, table: str, tenant: str, key: str, value: object) -> None:
        self._db.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (tenant, key, _packed(value)))


def _filed_claims(tenant: str, document_id: str, document: Document) -> Iterator[tuple[tuple[object, ...], Claim]]:
    for in_review, version in enumerate((document.booking, document.open)):
        if version and version.claim:
            for key in version.claim.keys:
                yield (tenant, key, in_review, version.rank, document_id), version.claim


def _bucket(moment: datetime) -> int:
    return int(moment.timestamp()) // _BUCKET_SECONDS


def _packed(value: object) -> bytes:
    # SQLite checks its structure and not its content, so each row carries a checksum of its own.
    body = _encode(value)
    return zlib.crc32(body).to_bytes(4) + body


def _unpacked(row: object, kind: type[T]) -> T:
    if not isinstance(row, bytes) or row[:4] != zlib.crc32(row[4:]).to_bytes(4):
        raise sqlite3.DatabaseError("a row does not match its checksum")
    value: T = _decoder(kind).decode(row[4:])
    return value


_decoder: Any = cache(msgspec.msgpack.Decoder)


def _is_sound(path: Path) -> bool:
    db = sqlite3.connect(path)
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        return bool(version == CACHE_VERSION and db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return False
    finally:
        db.close()


def _position(db: sqlite3.Connection, partition: int) -> Position | None:
    row = db.execute("SELECT body FROM positions WHERE partition = ?", (partition,)).fetchone()
    return _unpacked(row[0], Position) if row else None


def last_position(path: Path, partition: int) -> Position | None:
    """Of a cache of any version, even a damaged one. None if it is empty, or if that cannot be read."""
    if not path.exists():
        return None
    with closing(sqlite3.connect(path)) as db, suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        if db.execute("PRAGMA user_version").fetchone()[0] != 1:
            return _position(db, partition)
        if row := db.execute("SELECT * FROM position").fetchone():
            return Position(partition, 0, *row)  # version 1 did not count its entries
    return None


def stored_entries(path: Path, partition: int) -> Iterator[bytes]:
    """The bytes of each entry, as the journal held them and in its order."""
    with closing(sqlite3.connect(path)) as db:
        for (body,) in db.execute("SELECT body FROM entries WHERE partition = ? ORDER BY sequence", (partition,)):
            yield zlib.decompress(body)


def move(path: Path, folder: Path) -> None:
    """Move a cache that is not open, with its log."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in _files_of(path):
        (folder / file.name).unlink(missing_ok=True)
        if file.exists():
            file.rename(folder / file.name)


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in _files_of(path):
        file.unlink(missing_ok=True)
    path.touch(mode=0o600)  # SQLite gives its log the same mode
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN; {_TABLES}"
            f" PRAGMA user_version = {CACHE_VERSION}; COMMIT"
        )


def _files_of(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "")]
