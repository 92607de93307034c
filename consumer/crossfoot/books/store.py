"""The interface of a store of the books. `sqlite` and `postgres` implement it, and nothing else holds SQL."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Literal, Protocol, TypeVar, get_args

from crossfoot.books.feedback import Feedback, Said
from crossfoot.books.listing import DocumentKey, Listing, ListQuery, Standing
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.scope import Scope
from crossfoot.books.tallies import Measure, Tally
from crossfoot.errors import CrossfootError
from crossfoot.register.books import (
    Books,
    Claimant,
    ClaimState,
    Decided,
    Document,
    ListEntry,
    OrderBalance,
    Supplier,
    Waiting,
)
from crossfoot.register.journal import Entry

Filter = Literal["tenant", "currency", "check"]
Keyed = Document | Supplier | ListEntry | OrderBalance | Decided
T = TypeVar("T")

CLAIM_STATES: tuple[ClaimState, ...] = get_args(ClaimState)
MOST_LINKED, EACH_SIDE = 24, 6


class StoreError(CrossfootError):
    """The store cannot be used just now, as with a full disk. Rebuilding it would not help."""


class StoreDamaged(StoreError):
    """The store must be rebuilt from the journal."""


class DatabaseDown(StoreError):
    """It is waited for."""


class Fenced(CrossfootError):
    """The partition has another owner."""


class Lookups:
    """The records that a store keeps under a tenant and a key."""

    erasure_key: bytes | None = None

    def document(self, tenant: str, document_id: str) -> Document | None:
        return self._get(tenant, document_id, Document)

    def supplier(self, tenant: str, supplier_id: str) -> Supplier | None:
        return self._get(tenant, supplier_id, Supplier)

    def list_entry(self, tenant: str, supplier_id: str) -> ListEntry | None:
        return self._get(tenant, supplier_id, ListEntry)

    def order(self, tenant: str, key: str) -> OrderBalance | None:
        return self._get(tenant, key, OrderBalance)

    def decided(self, tenant: str, decision_id: str) -> Decided | None:
        return self._get(tenant, decision_id, Decided)

    def _get(self, tenant: str, key: str, kind: type[T]) -> T | None:
        raise NotImplementedError


class ReadModel(Protocol):
    """The queries of the review page, the metrics and the commands. Iterators hold one row at a time."""

    keeps_cases: bool
    """Otherwise pages are on the cases topic alone."""

    def case(self, partition: int, offset: int) -> bytes | None: ...

    def document(self, tenant: str, document_id: str) -> Document | None: ...

    def tenants_with(self, document_id: str) -> list[str]:
        """Returns the tenants that have an entry about a document of this id."""

    def history(self, tenant: str, document_id: str) -> Iterator[StoredEntry]:
        """Yields every entry about the document, the latest first."""

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None: ...

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        """Yields the entries of the document's decisions, the latest first."""

    def decision_entry(self, tenant: str, document_id: str, decision_id: str) -> Entry | None:
        """Returns the register's first answer to a decision."""

    def readings(self, scope: Scope) -> Iterator[tuple[StoredEntry, Feedback | None]]:
        """Yields the readings that got a verdict in the scope's time and tenants, by partition and in order."""

    def count_readings(self, scope: Scope) -> int: ...

    def listing(self, tenant: str, document_id: str) -> Listing | None: ...

    def listings(
        self, query: ListQuery, limit: int, skip: int = 0, after: tuple[float, DocumentKey] | None = None
    ) -> list[Listing]:
        """Returns a page of a list. `after` starts it behind a value of the sort column and a document."""

    def count_listings(self, query: ListQuery) -> dict[Standing, int]: ...

    def filter_values(self, query: ListQuery, name: Filter, limit: int) -> set[str]:
        """Returns the distinct values that a filter has among the documents of a list."""

    def counts(self, measure: Measure, since: datetime) -> Counter[tuple[str, bool]]:
        """Returns the committed tallies by label and hit, from the quarter hour of `since`."""

    def queue(self) -> dict[Waiting, tuple[int, float]]:
        """Returns how many documents wait for a person, and the `since` of the oldest."""


class WholeBooks(ReadModel, Books, Protocol):
    """With what only the register asks."""


class WriteModel(WholeBooks, Protocol):
    """What the projection writes to. Its own reads see a write at once, and others see it after `commit`."""

    def position(self, partition: int) -> Position | None: ...

    def commit(self, *positions: Position) -> None: ...

    def rollback(self) -> None: ...

    def savepoint(self) -> AbstractContextManager[None]:
        """On an exception, undoes what was written inside it and keeps the rest of the transaction."""

    def append(self, stored: StoredEntry) -> None: ...

    def put(self, tenant: str, key: str, value: Keyed) -> None: ...

    def put_listings(self, key: DocumentKey, listings: list[Listing], *, is_new: bool) -> None:
        """In the place of the document's earlier ones."""

    def put_feedback(self, reading_case: int, said: Said, decision: StoredEntry, *, overrule: bool) -> None:
        """Earlier feedback on the reading stays, unless `overrule` is set."""

    def file(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        """Puts each claim in all its places."""

    def unfile(self, tenant: str, claimants: Iterable[Claimant]) -> None: ...

    def link(self, tenant: str, links: Iterable[tuple[str, str]]) -> None:
        """Adds keys and values to the index."""

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None: ...

    def put_remains(self, tenant: str, remains: Iterable[tuple[bytes, int]]) -> None:
        """Keyed digests of erased bookings, each with a revision."""

    def count(self, moment: datetime, tallies: Iterable[Tally]) -> None: ...


class OwnedBooks(WriteModel, Protocol):
    """One partition's books, in the hands of its register."""

    erasure_key: bytes | None
    epoch: int | None
    """Under which a shared store lets it write."""

    def read_ahead(self, documents: Iterable[DocumentKey], claim_keys: Iterable[tuple[str, str]]) -> None:
        """A hint of what will be looked up next."""

    def confirm(self) -> None:
        """Raises `DatabaseDown` unless the store still holds all that was committed to it."""

    def observer(self) -> AbstractContextManager[ReadModel]:
        """Yields the committed books, to any thread. Raises `StoreError`."""

    def close(self) -> None: ...

    def close_cleanly(self) -> None: ...
