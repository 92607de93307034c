"""The books for a command: the database's, or else scratch books that are loaded from the journal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches

from crossfoot.books.feedback import Feedback
from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.scope import Scope
from crossfoot.books.scratch import scratch_books
from crossfoot.books.store import ReadModel, WholeBooks
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import partition_of
from crossfoot.messages.finding import quote
from crossfoot.register.journal import Entry
from crossfoot.service.integrity import require_readable_books
from crossfoot.service.storage.database import erasure_key_in, shared_books
from crossfoot.service.storage.journal import JournalReader
from crossfoot.service.tenants import Tenants

Progress = Callable[[float | None], None]
"""Called for each record, with the share of the work that is done if that is known."""

EPOCH = datetime.fromtimestamp(0, UTC)
# The scope is by the producer's clock and the journal's timestamps are by ours, which may be behind it.
_CLOCK_SKEW = timedelta(days=1)


@contextmanager
def loaded_books(cluster: Cluster, scope: Scope, progress: Progress, *, lookups: bool = False) -> Iterator[WholeBooks]:
    """Yields books that hold the scope's readings and all that followed, since people decide long after a reading."""
    if cluster.database:
        with shared_books(cluster) as shared:
            refuse_unknown_tenants(scope, set(shared.tenants()), cluster)
            yield shared
        return
    require_readable_books(cluster)
    tenants: set[str] = set()
    with scratch_books(erasure_key_in(Catalog(cluster).read())) as books:
        with _journal_for(cluster, scope) as journal:
            for stored in journal:
                progress(journal.share_read)
                tenants.add(stored.entry.tenant)
                if scope.has_tenant(stored.entry.tenant) and not (
                    scope.since and _answers_earlier(stored.entry, books)
                ):
                    post(stored, books, lookups=lookups)
        refuse_unknown_tenants(scope, tenants, cluster)
        yield books


def entries_in(cluster: Cluster, scope: Scope, progress: Progress) -> Iterator[Entry]:
    """At least those of the scope's tenants that were decided in its time, in each tenant's order."""
    if cluster.database:
        with shared_books(cluster) as shared:
            refuse_unknown_tenants(scope, set(shared.tenants()), cluster)
            for stored in shared.entries(scope):
                progress(None)
                yield stored.entry
        return
    require_readable_books(cluster)
    tenants: set[str] = set()
    with _journal_for(cluster, scope) as journal:
        for stored in journal:
            progress(journal.share_read)
            tenants.add(stored.entry.tenant)
            yield stored.entry
    refuse_unknown_tenants(scope, tenants, cluster)


def _journal_for(cluster: Cluster, scope: Scope) -> JournalReader:
    start = scope.since - _CLOCK_SKEW if scope.since and scope.since > EPOCH + _CLOCK_SKEW else None
    return JournalReader(cluster, from_the_start(cluster, scope.tenants), start=start or "beginning")


def refuse_unknown_tenants(scope: Scope, seen: set[str], cluster: Cluster) -> None:
    """A slip in a name would give a report of zeros."""
    if seen.issuperset(scope.tenants):
        return
    known = seen | set(Tenants(Catalog(cluster)).all() if cluster.brokers else ())
    for name in (name for name in scope.tenants if name not in known):
        nearest = "".join(f'; did you mean "{quote(each)}"?' for each in get_close_matches(name, known, n=1))
        raise CrossfootError(f'the books have nothing of a tenant "{quote(name)}"{nearest}')


def readings_in(books: ReadModel, scope: Scope, progress: Progress) -> Iterator[tuple[StoredEntry, Feedback | None]]:
    count = books.count_readings(scope)
    for done, reading in enumerate(books.readings(scope)):
        progress(done / count)
        yield reading


def from_the_start(cluster: Cluster, tenants: Iterable[str] = ()) -> dict[int, None]:
    """Returns empty positions for the journal partitions of these tenants, or without any, for all."""
    count = len(cluster.partitions_of(cluster.topics.journal))
    return dict.fromkeys(sorted({partition_of(tenant, count) for tenant in tenants}) or range(count))


def _answers_earlier(entry: Entry, books: ReadModel) -> bool:
    """Whether the entry acts on a verdict from before the books' start. A reject since then only seems to be open."""
    if entry.kind == "reading" or entry.result != "applied" or entry.document_id is None:
        return False
    document = books.document(entry.tenant, entry.document_id)
    if document and document.open and document.open.status == "reject":
        answered = entry.decision.verdict_id if entry.decision else entry.replay and entry.replay.replaces
        return answered != document.open.verdict_id
    return not (document and (document.open or document.booking))
