"""The books and their entries, as the reports read them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime

from crossfoot.books.feedback import Feedback
from crossfoot.books.position import StoredEntry
from crossfoot.books.scope import Scope
from crossfoot.books.store import ReadModel
from crossfoot.kafka.cluster import Cluster
from crossfoot.register.journal import Entry
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.backend import Progress

__all__ = ["EPOCH", "Progress", "entries_in", "loaded_books", "readings_in"]

EPOCH = datetime.fromtimestamp(0, UTC)


def loaded_books(
    cluster: Cluster, scope: Scope, progress: Progress, *, lookups: bool = False
) -> AbstractContextManager[ReadModel]:
    """Yields books that hold the scope's readings and all that followed, since people decide long after a reading."""
    return backend_of(cluster).books(scope, progress, lookups=lookups)


def entries_in(cluster: Cluster, scope: Scope, progress: Progress) -> Iterator[Entry]:
    """Yields at least the entries of the scope's tenants that were decided in its time, in each tenant's order."""
    return backend_of(cluster).entries(scope, progress)


def readings_in(books: ReadModel, scope: Scope, progress: Progress) -> Iterator[tuple[StoredEntry, Feedback | None]]:
    count = books.count_readings(scope)
    for done, reading in enumerate(books.readings(scope)):
        progress(done / count)
        yield reading
