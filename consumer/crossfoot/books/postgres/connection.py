"""Connections that give up on a silent server, and errors that hold neither a password nor a row."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from crossfoot.books.store import DatabaseDown
from crossfoot.errors import CrossfootError

ANSWER_SECONDS = 10.0
LONG_SECONDS = 900.0
"""For a statement that goes through much of a table."""

_URL = re.compile(r"postgres(?:ql)?://(?:[^@/?]*@)?[^@]*")
_PORTS = re.compile(r"[0-9,]*")
_DEFAULTS = {"connect_timeout": "5", "application_name": "crossfoot"}
_SESSION = "SET search_path = crossfoot, public; SET client_encoding = 'UTF8'; SET jit = off"
_LASTING = re.compile("authentication failed|no password supplied|does not exist|no pg_hba.conf entry")
_MOST_IDLE = 4


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """A frozen server still answers TCP's probes, so only a clock can tell."""

    answer_seconds = ANSWER_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, self.answer_seconds if timeout is None else timeout)
        except psycopg.errors._WaitTimeout:
            self.close()
            raise psycopg.OperationalError(f"no answer in {self.answer_seconds:g} s") from None


class Database:
    """For any thread."""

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
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def __str__(self) -> str:
        host, port, name = (self._settings.get(key) for key in ("host", "port", "dbname"))
        return f"the database {name or ''} at {host or 'this machine'}{f':{port}' if port else ''}".replace("  ", " ")

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    @contextmanager
    def session(self, answer_seconds: float = ANSWER_SECONDS) -> Iterator[Connection]:
        """Yields a connection that commits each statement. Raises `DatabaseDown` for what waiting may mend."""
        connection = None
        try:
            connection = self._take()
            connection.answer_seconds = answer_seconds
            yield connection
            self.fault = None
        except psycopg.Error as error:
            raise self._explained(error) from None
        finally:
            if connection:
                self._give_back(connection)

    def _take(self) -> Connection:
        while True:
            with self._lock:
                connection = self._idle.pop() if self._idle else None
            if connection is None:
                break
            with suppress(psycopg.Error):
                for _ in range(2):  # a server that has hung up sends its reason first
                    connection.pgconn.consume_input()
                return connection
            connection.close()
        connection = Connection.connect(autocommit=True, **self._settings)
        connection.execute(_SESSION)
        return connection

    def _give_back(self, connection: Connection) -> None:
        with self._lock:
            if connection.info.transaction_status == TransactionStatus.IDLE and len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
                return
        connection.close()

    def _explained(self, error: psycopg.Error) -> CrossfootError:
        # The rest of a server's message may quote a row.
        cause = error.diag.message_primary or str(error).strip().partition("\n")[0] or type(error).__name__
        is_passing = psycopg.OperationalError | psycopg.InterfaceError | psycopg.errors.ReadOnlySqlTransaction
        if not isinstance(error, is_passing | psycopg.errors.IdleInTransactionSessionTimeout) or _LASTING.search(cause):
            return CrossfootError(f"{self} refuses: {cause}")
        self.close()
        self.fault = f"{self} is not answering: {cause}"
        return DatabaseDown(self.fault)
