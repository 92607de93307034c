"""The books in SQLite: a file that is a cache of the journal, and temporary ones for what would not fit in memory."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from crossfoot.books.position import Position
from crossfoot.books.queries import ReadModel
from crossfoot.books.rows import decompressed, unpacked
from crossfoot.books.sql import StoreDamaged, StoreError
from crossfoot.books.store import WriteModel
from crossfoot.messages.values import Model

CACHE_VERSION = 7
"""Raise this with any change to the tables, the structs or the keys. A cache of another version is rebuilt.
A database is not: there the change needs a migration."""
TABLES = re.sub(r"/\*|\*/", "", files(__package__).joinpath("tables.sql").read_text(encoding="utf-8"))

_LOCK_SECONDS = 30
_KEYS_AT_ONCE = 24
_NOT_MENDED_BY_A_REBUILD = re.compile("SQLITE_(FULL|BUSY|CANTOPEN|READONLY|IOERR_(WRITE|FSYNC|SHM|TRUNCATE))")
_FIRST_RELEASE_POSITIONS = {
    1: "SELECT ?, 0, * FROM position",
    1001: "SELECT partition, 0, offset, checksum, -1 FROM positions WHERE partition = ?",
}
"""By the version of the register's file and of the review page's. Neither counted its entries."""
M = TypeVar("M", bound=Model)


class Connection:
    """Implements `sql.Writable` and `sql.Transaction`. `place` names the file's folder in errors."""

    keeps_cases = False
    stays_in_transaction = False
    """For a file's only writer. Outside a transaction, each query would lock and unlock the file."""

    def __init__(self, address: Path | str, place: object, setup: str = "") -> None:
        self._place, is_uri = place, isinstance(address, str)
        with store_errors(place):
            self.db = sqlite3.connect(address, _LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=is_uri)
            self.db.executescript(f"PRAGMA case_sensitive_like = ON; {setup}")

    def close(self) -> None:
        self.db.close()

    def rows(self, query: str, *values: object, plan_anew: bool = False) -> list[Any]:
        try:
            return self._execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _explained(error, self._place) from None

    def rows_for_each(self, query: str, keys: list[bytes], *values: object) -> list[Any]:
        if len(keys) > _KEYS_AT_ONCE:
            first, rest = keys[:_KEYS_AT_ONCE], keys[_KEYS_AT_ONCE:]
            return self.rows_for_each(query, first, *values) + self.rows_for_each(query, rest, *values)
        try:
            return self.db.execute(_for_each(query, len(keys)), (*values, *keys)).fetchall() if keys else []
        except sqlite3.DatabaseError as error:
            raise _explained(error, self._place) from None

    def stream(self, query: str, *values: object) -> Iterator[Any]:
        with store_errors(self._place):
            yield from self._execute(query, values)

    def run(self, statement: str, *values: object) -> int:
        with store_errors(self._place):
            return self._execute(statement, values).rowcount

    def run_for_each(self, statement: str, rows: list[Any]) -> None:
        self.db.executemany(_with_marks(statement), rows)

    def insert(self, table: str, rows: Iterable[Sequence[Any]], on_conflict: str = "") -> None:
        if rows := list(rows):
            marks, conflict = ", ".join("?" * len(rows[0])), on_conflict and f"ON CONFLICT {on_conflict}"
            self.db.executemany(f"INSERT INTO {table} VALUES ({marks}) {conflict}", rows)

    @contextmanager
    def transaction_on(self, partition: int, *, is_long: bool) -> Iterator[Self]:
        with store_errors(self._place):
            self.db.rollback()
            with self.db:
                self.db.execute("BEGIN IMMEDIATE")
                yield self
            if self.stays_in_transaction:
                self.db.execute("BEGIN")

    def _execute(self, query: str, values: Sequence[object]) -> sqlite3.Cursor:
        if "= ANY(%s)" not in query:
            return self.db.execute(_with_marks(query), values)
        lists = [each if isinstance(each, list) else [each] for each in values]
        text = query.replace("= ANY(%s)", "IN (%s)") % tuple(", ".join("?" * len(each)) for each in lists)
        return self.db.execute(text, [value for each in lists for value in each])


class SqliteStore(WriteModel):
    """The books in a file."""

    def __init__(self, path: Path, *, is_shared: bool = False) -> None:
        """Opens the file, or makes an empty one. Unless others write to it too, it is scanned after an unclean stop.

        One that is damaged or of another version raises `StoreDamaged`, and is left as it is.
        """
        self.path, self._observer_lock = path, threading.Lock()
        with store_errors(path.parent):
            if not path.exists():
                _create(path)
            elif not _is_sound(path, not is_shared and not _break_seal(path)):
                raise StoreDamaged(f"{path.name} is damaged, or of another version")
        settings = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4096; PRAGMA wal_autocheckpoint = 8000"
        self.connection, self._observer = Connection(path, path.parent, settings), Connection(path, path.parent)
        self.connection.stays_in_transaction = not is_shared
        super().__init__(self.connection)
        ReadModel(self._observer).positions()  # opens the files now, while they are sure to exist

    def close(self) -> None:
        with self._observer_lock:
            self._observer.close()
        self.connection.close()

    def close_cleanly(self) -> None:
        """Notes how the file was left, which spares the next start its scan."""
        self.close()
        with suppress(OSError):
            _seal_of(self.path).touch(mode=0o600)
            _seal_of(self.path).write_text(_state_of(self.path))

    @contextmanager
    def observer(self) -> Iterator[ReadModel]:
        with self._observer_lock:
            yield ReadModel(self._observer)


@contextmanager
def snapshot(path: Path) -> Iterator[ReadModel]:
    """Yields the books as they are at one moment, on a connection of its own."""
    with closing(Connection(f"{path.absolute().as_uri()}?mode=ro", path.parent, "BEGIN")) as db:
        yield ReadModel(db)


@contextmanager
def store_errors(place: object) -> Iterator[None]:
    """Turns the failures of SQLite and the file system into `StoreError` and `StoreDamaged`."""
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        raise _explained(error, place) from None


def _explained(error: Exception, place: object) -> StoreError:
    if isinstance(error, OSError) or _NOT_MENDED_BY_A_REBUILD.match(getattr(error, "sqlite_errorname", "")):
        return StoreError(f"cannot keep the books in {place}: {error}. Nothing is lost; make room, and start again")
    return StoreDamaged(f"cannot read the books in {place}: {error}")


@lru_cache(maxsize=256)
def _with_marks(query: str) -> str:
    return query.replace("%s", "?")


@lru_cache(maxsize=256)
def _for_each(query: str, count: int) -> str:
    """One statement that runs the query for this many keys. It takes the query's own values, and then the keys."""
    own = query.count("%s")
    numbered = query % tuple(f"?{number + 1}" for number in range(own))
    parts = (numbered.replace("wanted", f"?{own + number + 1}") for number in range(count))
    return " UNION ALL ".join(f"SELECT * FROM ({each})" for each in parts)


def _seal_of(path: Path) -> Path:
    return path.with_name(path.name + "-closed")


def _state_of(path: Path) -> str:
    status = path.stat()
    return f"{CACHE_VERSION} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _break_seal(path: Path) -> bool:
    """Removes the note of a clean close, and returns whether nothing has touched the file since."""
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
        if row := db.execute(query or "SELECT body FROM positions WHERE partition = ?", (partition,)).fetchone():
            return Position(*row) if query else unpacked(row[0], Position)
    return None


def caches_in(folder: Path, pattern: str = "") -> dict[Path, Position]:
    """Returns each cache that has entries, even one that is set aside to be rebuilt, with the last of them."""
    found = (*folder.glob(f"{pattern}*.sqlite"), *folder.glob(f"{pattern}rebuilding-*/*.sqlite"))
    paths = (path for path in sorted(found) if path.stem.isdecimal())
    return {path: position for path in paths if (position := last_position(path, int(path.stem)))}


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
    with temporary_database(f"PRAGMA cache_size = -65536; {TABLES}") as db:
        db.keeps_cases = keeps_cases
        books = WriteModel(db)
        books.erasure_key = erasure_key
        yield books


@contextmanager
def spool(model: type[M]) -> Iterator[Spool[M]]:
    with temporary_database("CREATE TABLE spool (key, body); CREATE INDEX by_key ON spool (key); BEGIN") as db:
        yield Spool(db, model)


@contextmanager
def temporary_database(setup: str) -> Iterator[Connection]:
    """SQLite makes a nameless database readable by its owner alone and unlinks it at once, so a kill leaves nothing."""
    place = "a temporary file (TMPDIR names its folder)"
    with closing(Connection("", place, f"PRAGMA journal_mode = OFF; {setup}")) as db:
        yield db
