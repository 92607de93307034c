"""Ties a database to the topics: which one these books use, and whether the journal can still bring it up to date.

The catalog has its id under `database`, and under `erasure-key/*` the key of the digests that erasures leave.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from crossfoot.books.position import Position
from crossfoot.books.store import DatabaseDown
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, Catalog, Key, Recorded
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.reader import Reader
from crossfoot.service import high_water
from crossfoot.service.storage.journal import last_entry
from crossfoot.service.storage.stored import entry_of

if TYPE_CHECKING:
    from crossfoot.books.postgres.queries import Queries

log = logging.getLogger(__name__)

ERASURE_KEY = Key("erasure-key", str)
_CATCH_UP_SECONDS = 10


def entries_name(partition: int) -> str:
    """Of the high-water mark that counts its entries."""
    return f"entries/{partition}"


def erasure_key_in(recorded: Recorded) -> bytes | None:
    return bytes.fromhex(key) if (key := recorded.first(ERASURE_KEY)) else None


def move_in(cluster: Cluster, catalog: Catalog, journal_id: str, pause: Callable[[float], object]) -> str:
    """Migrates the database, refuses one that cannot be these books, and records it. Returns its id."""
    from crossfoot.books.postgres.queries import Queries
    from crossfoot.books.postgres.schema import migrate

    database = cluster.database
    assert database is not None
    deadline = time.monotonic() + cluster.wait_seconds
    while True:
        try:
            installation = migrate(database, journal_id)
            break
        except DatabaseDown as trouble:
            if time.monotonic() > deadline:
                raise
            log.warning("waiting up to %g s: %s", cluster.wait_seconds, trouble)
            pause(1)
    if installation.journal_id != journal_id:
        raise CrossfootError(
            f"{database} holds the books of another journal than {cluster.topics.journal}. "
            "Give each installation, and each restore, an empty database of its own"
        )
    recorded, books = catalog.read(), Queries(database.session)
    is_another = recorded.get(DATABASE) not in (None, installation.id)
    for partition in cluster.partitions_of(cluster.topics.journal):
        # Asked first, since another replica may be at work and the database is never behind it.
        reached = None if is_another else high_water.reached(catalog, entries_name(partition.number))
        refuse_out_of_reach(cluster, partition, books.position(partition.number), reached)
    while is_another and cluster.retry(partial(cluster.is_running, "register")):
        if time.monotonic() > deadline:
            raise CrossfootError(f"the service is running on another database than {database}: stop it first")
        pause(0.5)
    if recorded.get(DATABASE) != installation.id:
        catalog.put(DATABASE, installation.id)
    return installation.id


def refuse_out_of_reach(cluster: Cluster, partition: Partition, position: Position | None, reached: int | None) -> None:
    """Raises if entries that the database lacks have expired. `reached` is None for one that was never these books."""
    beginning = cluster.retry(lambda: cluster.beginnings([partition]))[partition]
    held = position.sequence if position else 0
    if beginning <= (position.offset if position else 0):
        return
    with Reader(cluster, {partition: beginning}) as reader:
        first = next(map(entry_of, reader), None)
    if not (first.sequence == held + 1 if first else reached is not None and held >= reached):
        raise CrossfootError(
            f"{cluster.database} has {held:,} entries of {partition}, and those that follow have expired. "
            "It is another database or an older copy, which would book again what was booked since. "
            "Give --database the current one; if that is lost, see docs/books.md"
        )


@contextmanager
def shared_books(cluster: Cluster, *, checks_the_journal: bool = True) -> Iterator["Queries"]:
    """Yields the database's books at one moment, for a command. They have what the journal had when it began."""
    from crossfoot.books.postgres.connection import LONG_SECONDS
    from crossfoot.books.postgres.queries import Queries, snapshot

    assert cluster.database is not None
    recorded = refuse_other_database(cluster)
    if cluster.brokers and checks_the_journal:
        _wait_for_the_register(cluster, Queries(cluster.database.session).position)
    with snapshot(cluster.database, LONG_SECONDS) as books:
        books.erasure_key = erasure_key_in(recorded)
        yield books


def refuse_other_database(cluster: Cluster) -> Recorded:
    """Returns the catalog's content, which is empty without brokers."""
    from crossfoot.books.postgres.schema import installation_of

    assert cluster.database is not None
    installation = installation_of(cluster.database)
    if not cluster.brokers or cluster.topics.catalog not in cluster.partition_counts():
        return Recorded({})
    recorded = Catalog(cluster).read()
    if recorded.get(DATABASE) != installation.id:
        raise CrossfootError(f"{cluster.database} does not hold the books of {cluster.topics.prefix}")
    return recorded


def _wait_for_the_register(cluster: Cluster, position_of: Callable[[int], Position | None]) -> None:
    """The database is written a moment after Kafka."""
    deadline, partitions = time.monotonic() + _CATCH_UP_SECONDS, cluster.partitions_of(cluster.topics.journal)
    for partition, end in cluster.retry(lambda: cluster.ends(partitions)).items():
        position = position_of(partition.number)
        is_at_the_end = end <= (position.offset + 2 if position else 0)  # its transaction's marker follows it
        last = None if is_at_the_end else last_entry(cluster, partition.number)
        while last and (position is None or position.case < last.case):
            if time.monotonic() > deadline:
                log.warning("%s lacks the latest entries of %s: is the service running?", cluster.database, partition)
                break
            time.sleep(0.05)
            position = position_of(partition.number)
