"""Temporary storage for what would not fit in memory.

SQLite makes a nameless database readable by its owner alone and unlinks it at once, so a kill leaves nothing behind.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from typing import Generic, TypeVar

from crossfoot.books.sqlite import TABLES, Connection
from crossfoot.books.store import WriteModel
from crossfoot.messages.values import Model

M = TypeVar("M", bound=Model)


class Spool(Generic[M]):
    """A list of models on disk, which is read back sorted by key and then in the order of adding."""

    def __init__(self, db: Connection, model: type[M]) -> None:
        self._db, self._model = db, model

    def add(self, value: M, key: str = "") -> None:
        self._db.run("INSERT INTO spool VALUES (%s, %s)", key, value.to_json())

    def groups(self) -> Iterator[Iterator[M]]:
        """Yields the values of one key at a time."""
        rows = self._db.stream("SELECT key, body FROM spool ORDER BY key, rowid")
        for _, group in groupby(rows, lambda row: row[0]):
            yield (self._model.from_json(body) for _, body in group)

    def __iter__(self) -> Iterator[M]:
        return (value for group in self.groups() for value in group)


@contextmanager
def scratch_books(erasure_key: bytes | None = None, *, keeps_cases: bool = False) -> Iterator[WriteModel]:
    with _database(f"PRAGMA cache_size = -65536; {TABLES}") as db:
        db.keeps_cases = keeps_cases
        books = WriteModel(db)
        books.erasure_key = erasure_key
        yield books


@contextmanager
def spool(model: type[M]) -> Iterator[Spool[M]]:
    with _database("CREATE TABLE spool (key, body); CREATE INDEX by_key ON spool (key); BEGIN") as db:
        yield Spool(db, model)


@contextmanager
def _database(setup: str) -> Iterator[Connection]:
    place = "a temporary file (TMPDIR names its folder)"
    with closing(Connection("", place, f"PRAGMA journal_mode = OFF; {setup}")) as db:
        yield db
