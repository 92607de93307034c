"""The backend of `--database`: all replicas and commands share one PostgreSQL database, and the topics may expire."""

import logging
import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from crossfoot.books.backup import SavedEntry, entries_to_save
from crossfoot.books.position import Position
from crossfoot.books.postgres import schema
from crossfoot.books.postgres.connection import LONG_SECONDS, Database
from crossfoot.books.postgres.store import PostgresStore, drop_old_pages, snapshot, take_over
from crossfoot.books.scope import Scope
from crossfoot.books.sql import DatabaseDown
from crossfoot.books.store import ReadModel, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, Catalog, Recorded
from crossfoot.kafka.cluster import Cluster, NoAnswer, Partition, Pause
from crossfoot.kafka.reader import Reader
from crossfoot.policy import Policy
from crossfoot.process import repeating
from crossfoot.service.notes import (
    ENTRIES_REACHED,
    HighWater,
    erasure_key_in,
)
from crossfoot.service.storage import erasure
from crossfoot.service.storage.backend import Backend, Books, Erased, Progress
from crossfoot.service.storage.backup import Saved, save
from crossfoot.service.storage.cases import CaseScanner
from crossfoot.service.storage.journal import (
    Cancelled,
    JournalReader,
    NotInJournal,
    catch_up,
    entry_of,
    last_entry,
    log_restored,
)

log = logging.getLogger(__name__)

_RETRY_SECONDS, _LOOK_SECONDS, _CATCH_UP_SECONDS, _DROP_SECONDS = 1.0, 2.0, 10.0, 3600.0


class PostgresBackend(Backend):
    def __init__(self, cluster: Cluster, database: Database) -> None:
        super().__init__(cluster)
        self.database = database
        self._threads = ExitStack()
        self._pages_due: dict[int, float] = {}
        """For each partition that is open, when its old pages are next dropped."""

    def instance_suffix(self, state_dir: Path, metrics_port: int | None) -> str:
        return str(metrics_port or os.getpid())

    def serving(self, folder: Path, policy: Policy) -> ExitStack:
        self._threads.enter_context(repeating("retention", _LOOK_SECONDS, partial(self._run_retention, policy)))
        return self._threads

    def move_in(self, catalog: Catalog, journal_id: str, pause: Pause) -> None:
        cluster = self.cluster

        def attempt() -> Recorded:
            # The catalog comes first, since another replica may be at work and the database is never behind it.
            recorded = catalog.read()
            try:
                its_id, positions = self._state_for(recorded, journal_id)
                is_another = recorded.get(DATABASE) not in (None, its_id)
                for each in cluster.partitions_of(cluster.topics.journal):
                    self._refuse_out_of_reach(each, positions.get(each.number), None if is_another else recorded)
                if is_another and cluster.retry(partial(cluster.is_running, "register")):
                    raise NoAnswer(f"the service is running on another database than {self.database}: stop it first")
                self.claim(recorded, journal_id)
            except DatabaseDown as down:
                raise NoAnswer(str(down)) from None
            return recorded

        if cluster.wait_for(attempt, pause).get(DATABASE) != self.database_id:
            catalog.put(DATABASE, self.database_id)
        self._high_water = HighWater(catalog)
        self._threads.enter_context(self._high_water.writing())

    def open(self, catalog: Catalog, number: int, cancel: threading.Event, epoch: int | None) -> WriteModel:
        """It waits out any outage."""
        while True:
            try:
                epoch = epoch or take_over(self.database, number)
                store = PostgresStore(self.database, number, epoch)
                self._catch_up(catalog, store, cancel)
                return store
            except (DatabaseDown, NoAnswer) as trouble:
                log.warning("waiting: %s", trouble, extra={"stage": "register", "partition": number})
            except NotInJournal as error:
                raise CrossfootError(
                    f"{self.database} holds entries that the journal lacks: {error}. "
                    "`crossfoot backup --database` and `crossfoot restore` bring them back: see docs/books.md"
                ) from None
            if cancel.wait(_RETRY_SECONDS):
                raise Cancelled

    def reached(self, position: Position) -> None:
        """Notes it in the catalog, which tells an older copy of the database once every entry has expired."""
        self._high_water.noted[f"entries/{position.partition}"] = position.sequence
        self._pages_due.setdefault(position.partition, 0)

    def released(self, number: int) -> None:
        self._pages_due.pop(number, None)

    def lacking_entries(self, number: int, held: str) -> CrossfootError:
        return CrossfootError(f"{self.database} and the journal have {held} in partition {number}: it is an older copy")

    @property
    def fault(self) -> str | None:
        return self.database.fault

    @contextmanager
    def books(self, scope: Scope, progress: Progress) -> Iterator[ReadModel]:
        with self.snapshot() as books:
            self._refuse_unknown_tenants(scope, set(books.tenants()))
            yield books

    def books_about(self, document_id: str, tenants: list[str], progress: Progress) -> Books:
        return self.snapshot()

    def erase(self, tenant: str, document_id: str | None, erased_by: str | None) -> Erased:
        return erasure.ask_for(self.cluster, self.database, self.snapshot(), tenant, document_id, erased_by)

    @contextmanager
    def trial_books(
        self, tenants: Collection[str], scope: Scope, loaded: ReadModel, progress: Progress
    ) -> Iterator[WriteModel]:
        unsaved = WriteModel(self.database, epoch=None)
        unsaved.erasure_key = loaded.erasure_key
        yield unsaved

    def entries(self, scope: Scope, progress: Progress) -> Iterator[bytes]:
        with self.books(scope, progress) as books:
            for body in books.entries(scope):
                progress(None)
                yield body

    def back_up(self, path: Path, progress: Progress) -> Saved:
        """The journal is not needed, and may be lost."""
        saved, cluster = Saved(str(path), datetime.now(UTC)), self.cluster
        partitions = len(cluster.partitions_if_any(cluster.topics.journal))
        with self.snapshot(waits=bool(partitions)) as books:
            if books.erasure_key is None and any(books.tombstones()):
                raise CrossfootError("the catalog has lost the key of the erased bookings, so a backup would miss them")
            positions = books.positions()
            for number in range(partitions):
                if number not in positions and last_entry(cluster, number):
                    raise CrossfootError(
                        f"{self.database} has none of the entries of {cluster.topics.journal}/{number}, so a backup "
                        "would lack them. Start the service on it, and let it load the books first"
                    )
            total = sum(each.sequence for each in positions.values())

            def entries() -> Iterator[tuple[SavedEntry, bool]]:
                for done, each in enumerate(entries_to_save(books, saved.taken_at)):
                    progress(min(1, done / total))
                    yield each

            return save(cluster, partitions or max(positions, default=0) + 1, entries(), saved)

    def refuse_restore(self, recorded: Recorded, journal_id: str | None) -> None:
        self._state_for(recorded, journal_id)

    def claim(self, recorded: Recorded, journal_id: str) -> None:
        self.database_id, followed = schema.migrate(self.database, journal_id)
        if followed != journal_id:
            self._state_for(recorded, journal_id)  # another installation may have been quicker
            schema.follow_journal(self.database, journal_id)

    def load(self, catalog: Catalog, partitions: int) -> None:
        for number in range(partitions):
            self.open(catalog, number, threading.Event(), None)

    def follow_journal(self, journal_id: str) -> None:
        self.refuse_other_database()
        schema.follow_journal(self.database, journal_id)

    @contextmanager
    def snapshot(self, *, waits: bool = True) -> Iterator[ReadModel]:
        """Yields the books at one moment, for a command. With `waits`, they have what the journal has now."""
        recorded = self.refuse_other_database()
        if self.cluster.brokers and waits:
            self._wait_for_the_register()
        with snapshot(self.database, LONG_SECONDS) as books:
            books.erasure_key = erasure_key_in(recorded)
            yield books

    def refuse_other_database(self) -> Recorded:
        """Returns the catalog's content, which is empty without brokers."""
        cluster, installation = self.cluster, schema.installation_of(self.database)
        if installation is None:
            raise CrossfootError(f"{self.database} holds no books: start `crossfoot run --database` on it first")
        if not cluster.brokers or cluster.topics.catalog not in cluster.partition_counts():
            return Recorded({})
        recorded = Catalog(cluster).read()
        if recorded.get(DATABASE) != installation.id:
            raise CrossfootError(f"{self.database} does not hold the books of {cluster.topics.prefix}")
        return recorded

    def _state_for(self, recorded: Recorded, journal_id: str | None) -> tuple[str | None, dict[int, Position]]:
        """Returns the database's id and positions. Raises for another journal's, unless it is ours and empty."""
        installation = schema.installation_of(self.database)
        if installation is None:
            return None, {}
        positions = ReadModel(self.database).positions()
        if installation.journal_id != journal_id and (positions or recorded.get(DATABASE) != installation.id):
            raise CrossfootError(
                f"{self.database} holds the books of another journal than {self.cluster.topics.journal}. "
                "Give each installation, and each restore, an empty database of its own"
            )
        return installation.id, positions

    def _refuse_out_of_reach(self, partition: Partition, position: Position | None, recorded: Recorded | None) -> None:
        """Raises if entries that the database lacks have expired. `recorded` is None if it never held these books."""
        cluster, held = self.cluster, position.sequence if position else 0
        beginning = cluster.beginnings([partition])[partition]
        if beginning <= (position.offset if position else 0):
            return
        with Reader(cluster, {partition: beginning}) as reader:
            first = next(map(entry_of, reader), None)
        reached = (recorded.get(ENTRIES_REACHED / partition.number) or 0) if recorded else None
        if not (first.sequence == held + 1 if first else reached is not None and held >= reached):
            raise CrossfootError(
                f"{self.database} has {held:,} entries of {partition}, and those that follow have expired. "
                "It is another database or an older copy, which would book again what was booked since. "
                "Give --database the current one; if that is lost, see docs/books.md"
            )

    def _catch_up(self, catalog: Catalog, store: PostgresStore, cancel: threading.Event) -> None:
        cluster, number, started = self.cluster, store.partition, time.monotonic()
        self._refuse_out_of_reach(Partition(cluster.topics.journal, number), store.position(number), catalog.read())
        # The last owner's commit can have reached the offsets and not yet the journal, so it is waited out.
        with (
            JournalReader(cluster, {number: store.position(number)}, open_transactions=True) as reader,
            CaseScanner(cluster) as cases,
        ):
            entries = (
                each._replace(case=cases.stored(number, each.entry)) if each.entry.kind == "reading" else each
                for each in reader.until_caught_up(cancel)
            )
            count = catch_up(entries, store, erase=partial(erasure.carry_out, catalog, store, cancel))
        log_restored(number, count, started)

    def _wait_for_the_register(self) -> None:
        """Waits a little for the database, which is written a moment after Kafka."""
        cluster, books, deadline = self.cluster, ReadModel(self.database), time.monotonic() + _CATCH_UP_SECONDS
        partitions = cluster.partitions_of(cluster.topics.journal)
        for partition, end in cluster.ends(partitions).items():
            position = books.positions().get(partition.number)
            is_at_the_end = end <= (position.offset + 2 if position else 0)  # its transaction's marker follows it
            last = None if is_at_the_end else last_entry(cluster, partition.number)
            while last and (position is None or position.case < last.case):
                if time.monotonic() > deadline:
                    log.warning("%s lacks the latest entries of %s: is the service running?", self.database, partition)
                    break
                time.sleep(0.05)
                position = books.positions().get(partition.number)

    def _run_retention(self, policy: Policy) -> None:
        """Drops old pages each hour. Between times it asks the database, so that an outage shows while all is idle."""
        if self.database_id:
            self.database.rows("SELECT 1")
        for number, due in list(self._pages_due.items()):
            if policy.drops_pages and time.monotonic() > due:
                if count := sum(drop_old_pages(self.database, number, policy, datetime.now(UTC))):
                    log.info("old pages dropped", extra={"partition": number, "pages": count})
                if number in self._pages_due:
                    self._pages_due[number] = time.monotonic() + _DROP_SECONDS
