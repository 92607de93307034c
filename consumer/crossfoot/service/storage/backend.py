"""Where the books are kept. `backend_of` chooses, and no other code needs to know the choice."""

# ruff: noqa: B027

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from crossfoot.books.position import Position
from crossfoot.books.scope import Scope
from crossfoot.books.store import ReadModel, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog, Recorded
from crossfoot.kafka.cluster import Cluster, Pause
from crossfoot.messages.finding import quote
from crossfoot.policy import Policy
from crossfoot.service.notes import Tenants
from crossfoot.service.storage.backup import Saved

Progress = Callable[[float | None], None]
"""Called for each record, with the share of the work that is done if that is known."""
Books = AbstractContextManager[ReadModel]


@dataclass
class Erased:
    tenant: str
    dry_run: bool
    documents: int
    bookings: int
    entries: int
    pages: int
    leaves_kafka_by: datetime | None
    """When the last copy will have expired. None if a topic keeps it for ever."""
    kept_for_ever_in: list[str]
    quoted_by: list[str]
    """Other documents, whose findings name this one."""
    format_version: int = 1


class Backend(ABC):
    """A method that is not abstract is a step that only one of the backends needs."""

    database_id: str | None = None
    """What the catalog records of this store. It is known after `claim`."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    # For the service

    @abstractmethod
    def instance_suffix(self, state_dir: Path, metrics_port: int | None) -> str:
        """Returns what tells two processes on one machine apart, and stays across restarts where it can."""

    @abstractmethod
    def serving(self, folder: Path, policy: Policy) -> AbstractContextManager[object]:
        """Holds what one replica needs for as long as it runs."""

    def inspect_caches(self, journal_id: str, restored: bool) -> None:
        """Raises if this replica holds entries that the journal lacks. Nothing has been recorded yet."""

    def move_in(self, catalog: Catalog, journal_id: str, pause: Pause) -> None:
        """Refuses a store that cannot be these books, and otherwise records it as theirs."""

    @abstractmethod
    def open(self, catalog: Catalog, number: int, cancel: threading.Event, epoch: int | None) -> WriteModel:
        """Returns a partition's books once they have reached the journal's end. The group's offsets must be stable.

        An owner that opens its books again gives their `epoch`, so that it cannot take back a partition that it lost.
        """

    def reached(self, position: Position) -> None:
        """Hears how far the journal of a partition that is open has got."""

    def released(self, number: int) -> None:
        """Hears that a partition is no longer open."""

    def will_rebuild(self, number: int) -> bool:
        """Hears that a partition's books are damaged, and returns whether the next `open` rebuilds them."""
        return False

    @abstractmethod
    def lacking_entries(self, number: int, held: str) -> CrossfootError:
        """Returns the error for books and a journal that both have fewer entries than the register committed."""

    @property
    def fault(self) -> str | None:
        """Why the store does not answer just now."""
        return None

    # For the commands

    @abstractmethod
    def books(self, scope: Scope, progress: Progress) -> Books:
        """Yields books that hold the scope's readings and all that followed."""

    @abstractmethod
    def books_about(self, document_id: str, tenants: list[str], progress: Progress) -> Books:
        """Yields books that hold at least every entry about the documents of this id."""

    @abstractmethod
    def trial_books(
        self, tenants: Collection[str], scope: Scope, loaded: ReadModel, progress: Progress
    ) -> AbstractContextManager[WriteModel]:
        """Yields all that the register knows of these tenants, for a dry run. `loaded` is what `books` gave."""

    @abstractmethod
    def entries(self, scope: Scope, progress: Progress) -> Iterator[bytes]:
        """Yields at least the entries that were decided in the scope, unparsed and in each tenant's order."""

    @abstractmethod
    def back_up(self, path: Path, progress: Progress) -> Saved: ...

    def erase(self, tenant: str, document_id: str | None, erased_by: str | None) -> Erased:
        """Erases a document, or without one the tenant. It is a dry run if `erased_by` is None."""
        raise CrossfootError(
            "erasing needs --database. Without one the books are the journal, which Kafka keeps for ever and which "
            "cannot be edited. Start the service with --database, let the topics expire, and erase then"
        )

    def refuse_restore(self, recorded: Recorded, journal_id: str | None) -> None:
        """Raises unless a backup may be restored into this store. `journal_id` is None if the topic is missing."""

    def claim(self, recorded: Recorded, journal_id: str) -> None:
        """Makes the store ready for this journal, and keeps any other out of it."""

    def load(self, catalog: Catalog, partitions: int) -> None:
        """Takes in a journal that has just been restored, before its entries can expire."""

    def follow_journal(self, journal_id: str) -> None:
        """Takes a copy of the journal for the journal."""

    def _refuse_unknown_tenants(self, scope: Scope, seen: set[str]) -> None:
        """Raises for a tenant that the books have never had, since a slip in a name would give a report of zeros."""
        if seen.issuperset(scope.tenants):
            return
        known = seen | set(Tenants(Catalog(self.cluster)).all() if self.cluster.brokers else ())
        for name in (name for name in scope.tenants if name not in known):
            nearest = "".join(f'; did you mean "{quote(each)}"?' for each in get_close_matches(name, known, n=1))
            raise CrossfootError(f'the books have nothing of a tenant "{quote(name)}"{nearest}')
