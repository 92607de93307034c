"""Connections that give up on a silent server, and errors that hold neither a password nor a row."""

import logging
import re
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from crossfoot.books.sql import DatabaseDown
from crossfoot.errors import CrossfootError

ANSWER_SECONDS = 10.0
LONG_SECONDS = 900.0
"""For a statement that goes through much of a table."""

_URL = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*")
_PORTS = re.compile(r"[0-9,]*")
_DEFAULTS: dict[str, Any] = {"connect_timeout": "5", "application_name": "crossfoot", "autocommit": True}
# A bitmap scan gathers every row under a key before it gives the first, and one key may have thousands of bills.
_SESSION = "SET search_path = crossfoot; SET client_encoding = 'UTF8'; SET jit = off; SET enable_bitmapscan = off"
_LASTING = re.compile("authentication failed|no password supplied|does not exist|no pg_hba.conf entry")
_POOL: dict[str, Any] = {"min_size": 1, "max_size": 48, "timeout": 5, "max_idle": 60, "num_workers": 1, "open": True}

logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # the cause comes in our own message


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """Implements `sql.Transaction`. It times each answer, since a frozen server still answers TCP's probes."""

    keeps_cases = True
    answer_seconds = ANSWER_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, self.answer_seconds if timeout is None else timeout)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.OperationalError(f"no answer in {self.answer_seconds:g} s") from None

    def rows(self, query: str, *values: object, plan_anew: bool = False) -> list[Any]:
        return self.execute(query, values, prepare=False if plan_anew else None, binary=True).fetchall()

    def rows_for_each(self, query: str, keys: list[bytes], *values: object) -> list[Any]:
        # An array is slow to send, so a single key goes without one.
        table, wanted = ("(SELECT %b::bytea)", keys[0]) if len(keys) == 1 else ("unnest(%b::bytea[])", keys)
        return (
            self.rows(f"SELECT found.* FROM {table} asked (wanted), LATERAL ({query}) found", wanted, *values)
            if keys
            else []
        )

    def stream(self, query: str, *values: object) -> Iterator[Any]:
        with self.cursor("stream", binary=True) as rows:
            yield from rows.execute(query, values)

    def run(self, statement: str, *values: object) -> int:
        return self.execute(statement, values or None).rowcount

    def run_for_each(self, statement: str, rows: list[Any]) -> None:
        if rows:
            self.cursor().executemany(statement, rows)

    def insert(self, table: str, rows: Iterable[Sequence[Any]], on_conflict: str = "") -> None:
        if not (rows := list(rows)):
            return
        if table not in _column_types:
            columns = self.execute(f"SELECT * FROM {table} LIMIT 0").description or ()
            _column_types[table] = [each.type_display for each in columns]
        if on_conflict:
            arrays = ", ".join(f"%b::{each}[]" for each in _column_types[table])
            statement = f"INSERT INTO {table} SELECT * FROM unnest({arrays}) ON CONFLICT {on_conflict}"
            self.run(statement, *map(list, zip(*rows, strict=True)))
            return
        with self.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(_column_types[table])
            for row in rows:
                copy.write_row(row)


_column_types: dict[str, list[str]] = {}


class Database:
    """Implements `sql.Writable`, for any thread."""

    keeps_cases = True

    def __init__(self, url: str) -> None:
        try:
            # An @ or a / in a password would turn the rest of it into the host's name, which errors quote.
            if "://" in url and not _URL.fullmatch(url):
                raise psycopg.ProgrammingError
            self._settings: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
            quoted = [str(self._settings.get(key, "")).lower() for key in ("host", "dbname", "user")]
            if not _PORTS.fullmatch(self._settings.get("port", "")) or any(
                "password" in each and "=" in each for each in quoted
            ):
                raise psycopg.ProgrammingError
        except (psycopg.ProgrammingError, UnicodeError):
            raise CrossfootError(
                "--database takes an address such as postgresql://user@host/name, with any password percent-encoded"
            ) from None
        self.fault: str | None = None
        """Why the last attempt to use it failed."""
        self._pool: ConnectionPool[Connection] | None = None
        self._lock = threading.Lock()

    def __str__(self) -> str:
        host, port, name = (self._settings.get(key) for key in ("host", "port", "dbname"))
        return f"the database {name or ''} at {host or 'this machine'}{f':{port}' if port else ''}".replace("  ", " ")

    def close(self) -> None:
        """Ends its connections. The next use makes new ones."""
        pool, self._pool = self._pool, None
        if pool:
            pool.close(timeout=0)

    def rows(self, query: str, *values: object, plan_anew: bool = False) -> list[Any]:
        with self.session() as db:
            return db.rows(query, *values, plan_anew=plan_anew)

    def rows_for_each(self, query: str, keys: list[bytes], *values: object) -> list[Any]:
        with self.session() as db:
            return db.rows_for_each(query, keys, *values)

    @contextmanager
    def transaction_on(self, partition: int, *, is_long: bool) -> Iterator[Connection]:
        """It bears the partition's name, so that the next owner can end it."""
        with self.session(LONG_SECONDS if is_long else ANSWER_SECONDS) as db, db.transaction():
            db.run(
                f"SET LOCAL application_name = '{writer_name(partition)}';"
                " SET LOCAL idle_in_transaction_session_timeout = '60s'"
            )
            yield db

    @contextmanager
    def session(self, answer_seconds: float = ANSWER_SECONDS) -> Iterator[Connection]:
        """Yields a connection that commits each statement. Raises `DatabaseDown` for what waiting may mend."""
        try:
            pool = self._pool or self._open_pool()
            connection = pool.getconn()
            try:
                connection.answer_seconds = answer_seconds
                yield connection
            finally:
                pool.putconn(connection)
            self.fault = None
        except psycopg.Error as error:
            raise self._explained(error) from None

    def _open_pool(self) -> ConnectionPool[Connection]:
        """Connects by itself first, since a pool that cannot connect tells its callers only that it timed out."""
        with Connection.connect(**self._settings) as one, Connection.connect(**self._settings) as other:
            first, second, third = (each.rows("SELECT pg_backend_pid()", plan_anew=True) for each in (one, other, one))
        if first == second or first != third:
            raise CrossfootError(
                f"{self} is reached through a pool in transaction mode, which loses Crossfoot's settings and prepared "
                "statements. Connect directly, or through a pool in session mode"
            )
        with self._lock:
            if self._pool is None:
                self._pool = ConnectionPool(
                    connection_class=Connection, kwargs=self._settings, configure=_set_up, check=_check, **_POOL
                )
                weakref.finalize(self, self._pool.close, 0)
            return self._pool

    def _explained(self, error: psycopg.Error) -> CrossfootError:
        # The rest of a server's message may quote a row.
        cause = error.diag.message_primary or str(error).strip().partition("\n")[0] or type(error).__name__
        is_passing = psycopg.OperationalError | psycopg.InterfaceError | psycopg.errors.ReadOnlySqlTransaction
        if not isinstance(error, is_passing | psycopg.errors.IdleInTransactionSessionTimeout) or _LASTING.search(cause):
            return CrossfootError(f"{self} refuses: {cause}")
        self.close()
        self.fault = f"{self} is not answering: {cause}"
        return DatabaseDown(self.fault)


def writer_name(partition: int) -> str:
    return f"crossfoot writing partition {partition:d}"


def _set_up(connection: Connection) -> None:
    connection.run(_SESSION)


def _check(connection: Connection) -> None:
    """Raises if the server has hung up, which takes no request to find out. It sends its reason first."""
    for _ in range(2):
        connection.pgconn.consume_input()
