"""The books in SQLite: the projection's writes, the register's lookups, and the file that holds them.

The file is a cache of the journal, from which it can be rebuilt.
"""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from heapq import merge
from pathlib import Path

from crossfoot.books.erasure import keyed_digests
from crossfoot.books.feedback import Said
from crossfoot.books.listing import DocumentKey, Listing, Summary
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.rows import bucket_of, compressed, decompressed, packed, unpacked
from crossfoot.books.sqlite_queries import TABLE_OF, TABLES, Queries
from crossfoot.books.store import CLAIM_STATES, EACH_SIDE, MOST_LINKED, Keyed, ReadModel, StoreDamaged, StoreError
from crossfoot.books.tallies import Measure, Tally
from crossfoot.register.books import Claimant
from crossfoot.register.claims import Claim

CACHE_VERSION = 6
"""Raise this with any change to the tables, the structs or the keys. A cache of another version is rebuilt.
A database is not: there the change needs a migration."""

_LOCK_SECONDS = 30
_AROUND = (
    f"SELECT * FROM (SELECT key, value FROM links WHERE tenant = ?1 AND key >= ?2 ORDER BY key LIMIT {EACH_SIDE})"
    " UNION ALL"
    f" SELECT * FROM (SELECT key, value FROM links WHERE tenant = ?1 AND key < ?2 ORDER BY key DESC LIMIT {EACH_SIDE})"
)
_PUT_LISTING = f"INSERT INTO listings VALUES (?, ?, ?, ?, ?, ?{', ?' * len(Summary._fields)})"
_FIRST_RELEASE_POSITIONS = {
    1: "SELECT ?, 0, * FROM position",
    1001: "SELECT partition, 0, offset, checksum, -1 FROM positions WHERE partition = ?",
}
"""By the version of the register's file and of the review page's. Neither counted its entries."""


class Writer(Queries):
    """Implements `store.WriteModel` on one connection."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db)
        self._uncounted: Counter[tuple[Measure, int, str, bool]] = Counter()

    def position(self, partition: int) -> Position | None:
        row = self._db.execute("SELECT body FROM positions WHERE partition = ?", (partition,)).fetchone()
        return unpacked(row[0], Position) if row else None

    def begin(self) -> None:
        """Keeps other writers out until `commit`. A sole writer need not call it."""
        self._db.execute("BEGIN IMMEDIATE")

    def commit(self, *positions: Position) -> None:
        self._db.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*key, count) for key, count in self._uncounted.items()],
        )
        self._uncounted.clear()
        rows = [(position.partition, packed(position)) for position in positions]
        self._db.executemany("REPLACE INTO positions VALUES (?, ?)", rows)
        self._db.commit()

    def rollback(self) -> None:
        self._uncounted.clear()
        self._db.rollback()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        if not self._db.in_transaction:
            self.begin()  # or releasing the savepoint would commit
        uncounted = self._uncounted.copy()
        self._db.execute("SAVEPOINT entry")
        try:
            yield
        except BaseException:
            self._uncounted = uncounted
            if self._db.in_transaction:  # after some errors SQLite has rolled everything back
                self._db.execute("ROLLBACK TO entry")
            raise
        finally:
            if self._db.in_transaction:
                self._db.execute("RELEASE entry")

    def has_erased(self, tenant: str) -> bool:
        return self._db.execute("SELECT 1 FROM erased WHERE tenant = ?", (tenant,)).fetchone() is not None

    def erased(self, tenant: str, marks: Sequence[str]) -> dict[str, int]:
        query = "SELECT revision FROM erased WHERE tenant = ? AND digest = ?"
        digests = keyed_digests(self.erasure_key, tenant, marks).items()
        return {mark: revision for mark, each in digests for (revision,) in self._db.execute(query, (tenant, each))}

    def put_remains(self, tenant: str, remains: Iterable[tuple[bytes, int]]) -> None:
        self._db.executemany("REPLACE INTO erased VALUES (?, ?, ?)", [(tenant, *each) for each in remains])

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM fingerprints WHERE tenant = ? AND document_id = ? AND fingerprint = ?"
        return self._db.execute(query, (tenant, document_id, fingerprint)).fetchone() is not None

    def claimants(self, tenant: str, key: str, parties: Sequence[str]) -> Iterator[Claimant]:
        query = (
            "SELECT state, rank, document_id, party, body FROM claims"
            " WHERE tenant = ? AND key = ? AND party = ? ORDER BY state, rank"
        )
        for state, rank, document_id, party, body in merge(
            *(self._db.execute(query, (tenant, key, each)) for each in parties)
        ):
            yield Claimant(document_id, CLAIM_STATES[state], rank, unpacked(body, Claim), party)

    def linked(self, tenant: str, key: str) -> list[str]:
        query = f"SELECT value FROM links WHERE tenant = ? AND key = ? LIMIT {MOST_LINKED}"
        return [value for (value,) in self._db.execute(query, (tenant, key))]

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        return [value for found, value in self._db.execute(_AROUND, (tenant, kind + key)) if found.startswith(kind)]

    def append(self, stored: StoredEntry) -> None:
        entry = stored.entry
        ids = entry.tenant, entry.document_id, entry.decision_id, entry.verdict and entry.verdict.verdict_id
        read_at = entry.received_at.timestamp() if entry.kind == "reading" and entry.verdict else None
        row = (stored.partition, stored.sequence, *ids, read_at, compressed(stored.body))
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def put(self, tenant: str, key: str, value: Keyed) -> None:
        self._db.execute(f"REPLACE INTO {TABLE_OF[type(value)]} VALUES (?, ?, ?)", (tenant, key, packed(value)))

    def put_listings(self, key: DocumentKey, listings: list[Listing], *, is_new: bool) -> None:
        if not is_new:
            self._db.execute("DELETE FROM listings WHERE tenant = ? AND document_id = ?", key)
        rows = [(*each[:-1], *each.summary[:-1], json.dumps(each.summary.checks)) for each in listings]
        self._db.executemany(_PUT_LISTING, rows)

    def put_feedback(self, reading_case: int, said: Said, decision: StoredEntry, *, overrule: bool) -> None:
        entry = decision.entry
        row = (entry.tenant, entry.document_id, reading_case, said, decision.partition, decision.sequence)
        self._db.execute(
            f"INSERT OR {'REPLACE' if overrule else 'IGNORE'} INTO feedback VALUES (?, ?, ?, ?, ?, ?)", row
        )

    def file(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        for each in claimants:
            body = packed(each.claim)
            rows = [(*place, body) for place in _places_of(tenant, each)]
            self._db.executemany("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def unfile(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        query = "DELETE FROM claims WHERE (tenant, key, party, state, rank, document_id) = (?, ?, ?, ?, ?, ?)"
        for each in claimants:
            self._db.executemany(query, _places_of(tenant, each))

    def link(self, tenant: str, links: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", [(tenant, *link) for link in links])

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        rows = [(tenant, document_id, fingerprint) for fingerprint in fingerprints]
        self._db.executemany("INSERT OR IGNORE INTO fingerprints VALUES (?, ?, ?)", rows)

    def count(self, moment: datetime, tallies: Iterable[Tally]) -> None:
        bucket = bucket_of(moment)
        for measure, label, hit in tallies:
            self._uncounted[measure, bucket, label, hit] += 1


class Store(Writer):
    """The books in a file."""

    epoch: int | None = None

    def __init__(self, path: Path, *, scan: bool = True) -> None:
        """Opens the file, or makes an empty one. With `scan`, it is checked for damage unless it was closed cleanly.

        One that is damaged or of another version raises `sqlite3.DatabaseError`, and is left as it is.
        """
        self.path = path
        self._observer_lock = threading.Lock()
        if not path.exists():
            _create(path)
        elif not _is_sound(path, scan and not _break_seal(path)):
            raise sqlite3.DatabaseError("it is damaged, or of another version")
        super().__init__(sqlite3.connect(path, _LOCK_SECONDS, check_same_thread=False))
        self._db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4096; PRAGMA wal_autocheckpoint = 8000"
        )
        self._observer = sqlite3.connect(path, check_same_thread=False)
        Queries(self._observer).queue()  # opens the files now, while they are sure to exist

    def close(self) -> None:
        with self._observer_lock:
            self._observer.close()
        self._db.close()

    def read_ahead(self, documents: Iterable[DocumentKey], claim_keys: Iterable[tuple[str, str]]) -> None:
        """A file is near enough."""

    def confirm(self) -> None:
        """An open file does not go back in time."""

    def close_cleanly(self) -> None:
        """Notes how the file was left, which spares the next start its scan."""
        self.close()
        with suppress(OSError):
            _seal_of(self.path).touch(mode=0o600)
            _seal_of(self.path).write_text(_state_of(self.path))

    @contextmanager
    def observer(self) -> Iterator[ReadModel]:
        """Yields the committed books, to any thread. Raises `StoreError`."""
        with self._observer_lock, store_errors(self.path):
            yield Queries(self._observer)


@contextmanager
def snapshot(path: Path) -> Iterator[ReadModel]:
    """Yields the books as they are at one moment, on a connection of its own. Raises `StoreError`."""
    with store_errors(path), closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        yield Queries(db)


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Turns the failures of SQLite and the file system into `StoreError` and `StoreDamaged`."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"cannot keep the books in {path.parent}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise StoreDamaged(f"cannot read the books in {path.parent}: {error}") from None


def _places_of(tenant: str, claimant: Claimant) -> list[tuple[object, ...]]:
    whose = CLAIM_STATES.index(claimant.state), claimant.rank, claimant.document_id
    return [(tenant, key, party, *whose) for key, party in claimant.claim.places]


def _seal_of(path: Path) -> Path:
    return path.with_name(path.name + "-closed")


def _state_of(path: Path) -> str:
    status = path.stat()
    return f"{CACHE_VERSION} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _break_seal(path: Path) -> bool:
    """Whether nothing has touched the file since it was closed cleanly."""
    with suppress(OSError):
        state = _seal_of(path).read_bytes()
        _seal_of(path).unlink()
        return state == _state_of(path).encode() and not _files_of(path)[0].exists()
    return False


def _is_sound(path: Path, scan: bool) -> bool:
    with closing(sqlite3.connect(path, _LOCK_SECONDS)) as db, suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        if db.execute("PRAGMA user_version").fetchone()[0] == CACHE_VERSION:
            return not scan or db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok"
    return False


def last_position(path: Path, partition: int) -> Position | None:
    """Reads it from a file of any version, even a damaged one. None if the file is empty, or if that cannot be read."""
    if not path.exists():
        return None
    with closing(sqlite3.connect(path)) as db, suppress(sqlite3.DatabaseError, StoreDamaged, UnicodeDecodeError):
        query = _FIRST_RELEASE_POSITIONS.get(db.execute("PRAGMA user_version").fetchone()[0])
        if query is None:
            return Writer(db).position(partition)
        if row := db.execute(query, (partition,)).fetchone():
            return Position(*row)
    return None


def stored_entries(path: Path, partition: int) -> Iterator[bytes]:
    """Yields the bytes of each entry, as the journal held them and in its order."""
    with closing(sqlite3.connect(path)) as db:
        for (body,) in db.execute("SELECT body FROM entries WHERE partition = ? ORDER BY sequence", (partition,)):
            yield decompressed(body)


def move(path: Path, folder: Path) -> None:
    """Moves a cache that is not open, with its log."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in _files_of(path):
        (folder / file.name).unlink(missing_ok=True)
        if file.exists():
            file.rename(folder / file.name)


def delete(path: Path) -> None:
    for file in _files_of(path):
        file.unlink(missing_ok=True)


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    delete(path)
    path.touch(mode=0o600)  # SQLite gives its log the same mode
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN; {TABLES}"
            f" PRAGMA user_version = {CACHE_VERSION}; COMMIT"
        )


def _files_of(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm", "")]
