"""What the books need of SQLite and PostgreSQL. Queries are written once, with `%s` for a value."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from crossfoot.errors import CrossfootError


class StoreError(CrossfootError):
    """The store cannot be used just now, as with a full disk. Rebuilding it would not help."""


class StoreDamaged(StoreError):
    """The store must be rebuilt from the journal."""


class DatabaseDown(StoreError):
    """The database does not answer, and is waited for."""


class Fenced(CrossfootError):
    """Another process has written these books since they were opened."""


class Sql(Protocol):
    keeps_cases: bool
    """Otherwise pages are on the cases topic alone."""

    def rows(self, query: str, *values: object, plan_anew: bool = False) -> list[Any]:
        """A list is a value for `= ANY(%s)`. `plan_anew` is for a query whose best plan depends on its values."""

    def rows_for_each(self, query: str, keys: list[bytes], *values: object) -> list[Any]:
        """Runs the query once for each key, which it names as `wanted`, before any `%s`."""


class Transaction(Sql, Protocol):
    def run(self, statement: str, *values: object) -> int:
        """Returns the number of rows that were changed."""

    def run_for_each(self, statement: str, rows: list[Any]) -> None: ...

    def insert(self, table: str, rows: Iterable[Sequence[Any]], on_conflict: str = "") -> None:
        """Each row has a value for every column, and no two have the same key."""

    def stream(self, query: str, *values: object) -> Iterator[Any]:
        """As `rows`, for more of them than fit in memory."""


class Writable(Sql, Protocol):
    def transaction_on(self, partition: int, *, is_long: bool) -> AbstractContextManager[Transaction]: ...
