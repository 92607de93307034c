"""The sources of readings, each of which judges its own again: the books, a raw topic or a file."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from crossfoot.books.feedback import Feedback
from crossfoot.books.position import StoredEntry
from crossfoot.books.scope import Scope, show_moment
from crossfoot.books.store import ReadModel, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import read_items
from crossfoot.judge import read_event
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.history import EPOCH, Progress, readings_in
from crossfoot.reports.replay.rejudge import Judged, rejudge_event, rejudge_stored
from crossfoot.reports.replay.reuse import PolicyChange
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.cases import CaseScanner
from crossfoot.text.jsontext import Undecodable

Omission = Literal["expired", "unreadable", "undated"]
_MOST_IN_HAND = 500
"""Readings that wait their turn behind one that a worker has."""


class Recorded(NamedTuple):
    """A reading, with its first verdict and what a reviewer has said of it."""

    verdict: Verdict
    before: Judged
    received_at: datetime | None
    case: int = -1
    """Its offset among the cases, if it has one."""
    feedback: Feedback | None = None


Results = Iterator[tuple[Recorded, list[Judged]]]
"""Each reading, with what each policy makes of it."""
_Dated = tuple[datetime | None, Event]


@dataclass
class _Source:
    """`left_out`, `notes` and `reused` are complete once the results have been iterated."""

    scope: Scope
    left_out: Counter[Omission] = field(default_factory=Counter, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    reused: int = field(default=0, init=False)


@dataclass
class History(_Source):
    cluster: Cluster
    books: ReadModel
    full: bool = False
    """Every page is read, and no stored result is reused."""

    def trial_books(self, progress: Progress) -> AbstractContextManager[WriteModel]:
        """All that the register knows, in a form that a dry run may write to."""
        return backend_of(self.cluster).trial_books(self.scope, self.books, progress)

    @property
    def name(self) -> str:
        return self.cluster.topics.journal

    def policy_named(self, digest: str) -> Policy | None:
        return Policy() if digest == Policy().digest else self._catalog.policy(digest)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.cluster)

    def results(self, policies: Sequence[Policy], progress: Progress, workers: int | None) -> Results:
        @lru_cache(maxsize=1024)
        def changes(digest: str, tenant: str) -> Sequence[PolicyChange | None]:
            old = None if self.full else self.policy_named(digest)
            return [PolicyChange(old, new, tenant) if old else None for new in policies]

        in_hand: deque[tuple[Recorded, list[Judged | None], Future[dict[int, Judged]] | None]] = deque()
        with Workers(partial(rejudge_stored, policies), workers) as pool:
            asked = 0
            for recorded, stored, case in self._readings(progress):
                entry = stored.entry
                steps = changes(recorded.verdict.policy, entry.tenant)
                known = [each.result_of(entry) if each else None for each in steps]
                wanted = [at for at, each in enumerate(known) if each is None]
                case = case or (self.books.case(stored.partition, entry.case) if wanted else None)
                in_hand.append((recorded, known, pool.submit((stored.body, case or b"", wanted)) if wanted else None))
                self.reused += not wanted
                asked += bool(wanted)
                while in_hand and (not in_hand[0][2] or asked > pool.ahead or len(in_hand) > _MOST_IN_HAND):
                    asked -= bool(in_hand[0][2])
                    yield _completed(*in_hand.popleft())
            yield from (_completed(*each) for each in in_hand)

    def _readings(self, progress: Progress) -> Iterator[tuple[Recorded, StoredEntry, bytes | None]]:
        """One whose case has expired is left out even if its result is known, or only the unchanged would count.

        A case that the books keep is not fetched here, since few are needed.
        """
        last_expired, kept = None, deque[tuple[int, int]]()
        with CaseScanner(self.cluster) as cases:
            for stored, feedback in readings_in(self.books, self.scope, progress):
                partition, entry, verdict = stored.partition, stored.entry, stored.entry.verdict
                if not verdict or not self.scope.has_supplier_of(verdict.document):
                    continue
                case = None if self.books.keeps_cases else cases.stored(partition, entry)
                place = partition, entry.case
                while kept and kept[0] < place:
                    kept.popleft()
                if self.books.keeps_cases and not kept:
                    kept.extend((partition, each) for each in self.books.cases_from(*place))
                if case or (kept and kept[0] == place):
                    yield Recorded(verdict, Judged.of(verdict), entry.received_at, entry.case, feedback), stored, case
                else:
                    self.left_out["expired"] += 1
                    last_expired = max(entry.received_at, last_expired or entry.received_at)
        if last_expired:
            self.notes.append(
                f"Retention has removed part of the range from {self.cluster.database or self.cluster.topics.cases}, "
                f"up to {show_moment(last_expired)}. Readings left out for that: {self.left_out['expired']:,}."
            )


def _completed(
    recorded: Recorded, known: list[Judged | None], asked: Future[dict[int, Judged]] | None
) -> tuple[Recorded, list[Judged]]:
    judged = asked.result() if asked else {}
    return recorded, [each or judged[at] for at, each in enumerate(known)]


@dataclass
class _RawEvents(_Source):
    """Events that Crossfoot has never judged. The baseline policy's verdict stands in for a recorded one."""

    baseline: Policy

    def policy_named(self, digest: str) -> Policy | None:
        return self.baseline

    def results(self, policies: Sequence[Policy], progress: Progress, workers: int | None) -> Results:
        with Workers(partial(rejudge_event, [self.baseline, *policies]), workers) as pool:
            for time, (verdict, results) in pool.map(self._events(progress)):
                if self.scope.has_supplier_of(verdict.document):
                    yield Recorded(verdict, results[0], time), results[1:]

    def _events(self, progress: Progress) -> Iterator[_Dated]:
        raise NotImplementedError

    def _unreadable(self, position: object, fault: Exception) -> None:
        if not self.left_out["unreadable"]:
            self.notes.append(f"The first record that is not an event is at {position}: {quote(str(fault))}.")
        self.left_out["unreadable"] += 1

    def _in_scope(self, message: Any, position: object, received_at: datetime | None) -> Iterator[_Dated]:
        try:
            event = read_event(message).received(received_at or datetime.now(UTC))
        except Invalid as problem:
            self._unreadable(position, problem)
            return
        if not self.scope.has_tenant(event.tenant):
            return
        time = received_at or event.extracted_at
        if time is None and (self.scope.since or self.scope.until):
            self.left_out["undated"] += 1
        elif time is None or self.scope.has_time(time):
            yield time, event


@dataclass
class RawTopic(_RawEvents):
    cluster: Cluster
    name: str

    def _events(self, progress: Progress) -> Iterator[_Dated]:
        codec = Codec(registry=self.cluster.registry)
        for record in self._records(progress):
            if not self.scope.has_time(record.time):
                continue
            try:
                message = codec.decode(record.value, record.headers)
            except Undecodable as error:
                self._unreadable(record.source, error)
                continue
            except Unavailable as error:
                raise CrossfootError(f"cannot read {record.source}: {error}") from None
            yield from self._in_scope(message, record.source, record.time)

    def _records(self, progress: Progress) -> Iterator[Record]:
        """Yields one partition after another, and notes those in which retention may have cut into the scope."""
        cluster, since, partitions = self.cluster, self.scope.since, self.cluster.partitions_of(self.name)
        ends = cluster.retry(lambda: cluster.ends(partitions))
        starts = beginnings = cluster.retry(lambda: cluster.beginnings(partitions))
        if since and since > EPOCH:
            found = cluster.retry(lambda: cluster.offsets_at(partitions, since))
            starts = {each: ends[each] if offset is None else min(offset, ends[each]) for each, offset in found.items()}
        done, whole = 0, sum(ends.values()) - sum(starts.values())
        for each in partitions:
            lost = ""
            with Reader(cluster, {each: starts[each]}, {each: ends[each]}) as reader:
                for record in reader:
                    lost = lost or f"what came before {show_moment(record.time)}"
                    progress((done + record.offset - starts[each]) / whole)
                    yield record
            done += ends[each] - starts[each]
            if starts[each] <= beginnings[each] > 0:
                where = f"partition {each.number} of {self.name}"
                self.notes.append(f"Retention has removed {lost or 'everything'} from {where}.")


@dataclass
class File(_RawEvents):
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def _events(self, progress: Progress) -> Iterator[_Dated]:
        for item in read_items(self.path):
            progress(None)
            if item.error:
                self._unreadable(item.position, item.error)
            else:
                yield from self._in_scope(item.message, item.position, None)


Source = History | RawTopic | File
