"""The sources of readings to judge again: the books, a raw topic or a file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from crossfoot.books.feedback import Feedback
from crossfoot.books.scope import Scope, show_moment
from crossfoot.books.store import ReadModel, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import read_items
from crossfoot.judge import read_event
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec, Unavailable
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.finding import Invalid, quote
from crossfoot.policy import Policy
from crossfoot.reports.history import EPOCH, Progress, readings_in
from crossfoot.reports.replay.rejudge import Judged, Reading
from crossfoot.service.storage.backend import backend_of
from crossfoot.service.storage.cases import CaseScanner
from crossfoot.text.jsontext import Undecodable

Omission = Literal["expired", "unreadable", "undated"]


class Recorded(NamedTuple):
    """A reading, with its first verdict and what a reviewer has said of it."""

    reading: Reading
    before: Judged
    feedback: Feedback | None = None


@dataclass
class _Source:
    """`left_out` and `notes` are complete once the readings have been iterated."""

    scope: Scope
    left_out: Counter[Omission] = field(default_factory=Counter, init=False)
    notes: list[str] = field(default_factory=list, init=False)


@dataclass
class History(_Source):
    cluster: Cluster
    books: ReadModel

    def trial_books(self, progress: Progress) -> AbstractContextManager[WriteModel]:
        """All that the register knows, in a form that a dry run may write to."""
        return backend_of(self.cluster).trial_books(self.scope, self.books, progress)

    @property
    def name(self) -> str:
        return self.cluster.topics.journal

    def policy_named(self, digest: str) -> Policy | None:
        return self._catalog.policy(digest)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.cluster)

    def readings(self, progress: Progress) -> Iterator[Recorded]:
        last_expired = None
        with CaseScanner(self.cluster, self.books) as cases:
            for (partition, _, entry, *_), feedback in readings_in(self.books, self.scope, progress):
                if not entry.verdict or not self.scope.has_supplier_of(entry.verdict.document):
                    continue
                if case := cases.reading(partition, entry):
                    reading = Reading(case.event(), entry.received_at, entry.case, case.answers, entry.facts)
                    yield Recorded(reading, Judged(entry.verdict.status, entry.verdict), feedback)
                else:
                    self.left_out["expired"] += 1
                    last_expired = max(entry.received_at, last_expired or entry.received_at)
        if last_expired:
            self.notes.append(
                f"Retention has removed part of the range from {self.cluster.database or self.cluster.topics.cases}, "
                f"up to {show_moment(last_expired)}. Readings left out for that: {self.left_out['expired']:,}."
            )


@dataclass
class _RawEvents(_Source):
    """Events that Crossfoot has never judged. The baseline policy's verdict stands in for a recorded one."""

    baseline: Policy

    def policy_named(self, digest: str) -> Policy | None:
        return self.baseline

    def _unreadable(self, position: object, fault: Exception) -> None:
        if not self.left_out["unreadable"]:
            self.notes.append(f"The first record that is not an event is at {position}: {quote(str(fault))}.")
        self.left_out["unreadable"] += 1

    def _in_scope(self, message: Any, position: object, received_at: datetime | None) -> Iterator[Reading]:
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
            yield Reading(event, time)


@dataclass
class RawTopic(_RawEvents):
    cluster: Cluster
    name: str

    def readings(self, progress: Progress) -> Iterator[Reading]:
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

    def readings(self, progress: Progress) -> Iterator[Reading]:
        for item in read_items(self.path):
            progress(None)
            if item.error:
                self._unreadable(item.position, item.error)
            else:
                yield from self._in_scope(item.message, item.position, None)


Source = History | RawTopic | File
