"""Temporary storage for what would not fit in memory.

SQLite makes a nameless database readable by its owner alone and unlinks it at once, so a kill leaves nothing behind.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Generic, TypeVar

from crossfoot.books.sqlite import Writer
from crossfoot.books.sqlite_queries import TABLES
from crossfoot.books.store import StoreError, WriteModel
from crossfoot.messages.values import Model

M = TypeVar("M", bound=Model)


class Spool(Generic[M]):
    """A list of models on disk, which is read back sorted by key and then in the order of adding."""

    def __init__(self, db: sqlite3.Connection, model: type[M]) -> None:
        self._db, self._model = db, model

    def add(self, value: M, key: str = "") -> None:
        self._db.execute("INSERT INTO spool VALUES (?, ?)", (key, value.to_json()))

    def groups(self) -> Iterator[Iterator[M]]:
        """Yields the values of one key at a time."""
        rows = self._db.execute("SELECT key, body FROM spool ORDER BY key, rowid")
        for _, group in groupby(rows, lambda row: row[0]):
            yield (self._model.from_json(body) for _, body in group)

    def __iter__(self) -> Iterator[M]:
        return (value for group in self.groups() for value in group)


@contextmanager
def scratch_books(erasure_key: bytes | None = None) -> Iterator[WriteModel]:
    with _database(TABLES, cache_mib=64) as db:
        books = Writer(db)
        books.erasure_key = erasure_key
        yield books


@contextmanager
def spool(model: type[M]) -> Iterator[Spool[M]]:
    with _database("CREATE TABLE spool (key, body); CREATE INDEX by_key ON spool (key);", cache_mib=4) as db:
        yield Spool(db, model)


@contextmanager
def _database(tables: str, cache_mib: int) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect("")) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{cache_mib * 1024}; {tables}")
            yield db
    except sqlite3.OperationalError as error:
        raise StoreError(f"cannot keep a temporary file ({error}); set TMPDIR to a folder with room") from None
