"""What the register does with one record: read the case, decide it, publish the outcome and post it to the books."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from itertools import islice, takewhile

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post_or_undo
from crossfoot.books.store import WriteModel
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Output
from crossfoot.messages.event import Event
from crossfoot.register.cases import Case, ReadingCase, document_id_of
from crossfoot.register.journal import Entry
from crossfoot.register.rules import Context, decide, give_up_on
from crossfoot.service.notes import Tenants
from crossfoot.service.stages import StageContext, blame_record
from crossfoot.service.stages.publishing import Publisher, journal_text
from crossfoot.service.storage.cases import CaseFetcher, stand_in_for, whole_case_of

_STAGE = "register"
_CASES_AHEAD, _LONGEST_AHEAD_BYTES = 64, 128 * 1024


class _TooLong(Exception):
    pass


class Decider:
    def __init__(self, shared: StageContext) -> None:
        self._shared, self._publisher, self._cases = shared, Publisher(shared), CaseFetcher(shared.cluster)
        self._first_spelling = cache(Tenants(shared.catalog).first_spelling)
        self._reading = cache(self._fetch_reading)
        """It is emptied for each record."""
        self._ahead: dict[Partition, dict[Record, tuple[Case, bool]]] = {}

    def close(self) -> None:
        self._cases.close()

    def decide(
        self, record: Record, sequence: int, store: WriteModel, following: Iterable[Record] = ()
    ) -> tuple[StoredEntry, list[Output]]:
        """The entry, which is posted and not yet committed, and the records for the outgoing topics.

        A record that sets off an unforeseen error is rejected or refused. A fault of the environment is raised.
        """
        shared, partition = self._shared, record.partition.number
        case, failed = self._read_with_those_after(record, store, following)
        self._reading.cache_clear()
        reading_of = partial(self._reading, partition, case.tenant, store)
        policy, first_spelling = shared.policy.for_tenant(case.tenant), self._first_spelling(case.tenant)
        now = datetime.now(UTC)
        reading_at = partial(reading_of, document_id_of(case) or "")
        context = Context(
            record.offset, now, store, policy, shared.catalog.policy, reading_at, first_spelling, reading_of
        )

        def carry_out(entry: Entry) -> tuple[StoredEntry, list[Output]]:
            entry.sequence, entry.failed = sequence, failed or None
            stored = StoredEntry(partition, sequence, *self._as_journalled(entry), case=record.value)
            outputs = self._publisher.outputs_of(entry, partial(_event, case, context))
            post_or_undo(stored, store)
            return stored, outputs

        try:
            return carry_out(decide(case, context))
        except _TooLong as error:
            fault = str(error)
        except Exception as error:
            fault, failed = blame_record(error, record.source, _STAGE), True
        return carry_out(give_up_on(case, fault, context))

    def _as_journalled(self, entry: Entry) -> tuple[Entry, bytes]:
        """The entry as it reads from the journal, so that what is posted now is what a rebuild will post.

        That of a readable document need not be read back, since all of its free JSON was just read from the case.
        """
        room = self._shared.layout.room(self._shared.cluster.topics.journal)
        if entry.kind == "reading" and entry.facts and len(whole := entry.to_json()) <= room:
            return entry, whole
        body = journal_text(entry, room)
        if body is None:
            raise _TooLong(f"its journal entry would be longer than {room:,} bytes")
        return Entry.from_json(body), body

    def _fetch_reading(
        self, partition: int, tenant: str, store: WriteModel, document_id: str, offset: int
    ) -> ReadingCase | None:
        return self._cases.reading(partition, offset, tenant, document_id, books=store)

    def _read_with_those_after(
        self, record: Record, store: WriteModel, following: Iterable[Record]
    ) -> tuple[Case, bool]:
        """Reads the next few cases too: one after another they take half the time, and a database is asked once."""
        ahead = self._ahead.setdefault(record.partition, {})
        if record not in ahead:
            ahead.clear()
            ahead[record] = _read(record)
            for each in takewhile(_is_small, islice(following, _CASES_AHEAD)):
                with suppress(Exception):  # it fails again in its turn
                    ahead[each] = whole_case_of(each), False
            cases = [case for case, _ in ahead.values()]
            documents = ((case.tenant, name) for case in cases if (name := document_id_of(case)))
            store.read_ahead(documents, (case for case in cases if isinstance(case, ReadingCase)))
        return ahead.pop(record)


def _is_small(record: Record) -> bool:
    """A case takes many times its size once it is read, so large ones are read one at a time."""
    return len(record.value or b"") <= _LONGEST_AHEAD_BYTES


def _read(record: Record) -> tuple[Case, bool]:
    """The case, and whether it only stands in for one that could not be read."""
    try:
        return whole_case_of(record), False
    except Exception as error:
        return stand_in_for(record, blame_record(error, record.source, _STAGE)), True


def _event(case: Case, context: Context) -> Event | None:
    reading: Case | None = case
    if case.kind == "replay" or case.kind == "decision":
        asked = case.request if case.kind == "replay" else case.decision
        document = context.books.document(case.tenant, asked.document_id)
        version = document and (document.booking or document.open or document.closed)
        reading = context.reading_at(version.case) if version else None
    return reading.event() if isinstance(reading, ReadingCase) else None
