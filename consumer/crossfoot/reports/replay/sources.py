"""What every source of readings does, and the two that have no history: a raw topic and a file."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal

from crossfoot.books.scope import Scope, show_moment
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import read_items
from crossfoot.judge import read_event
from crossfoot.kafka.cluster import Cluster, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Invalid, quote
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.policies import differences
from crossfoot.reports.replay.rejudge import Replayed, rejudge_event
from crossfoot.reports.replay.report import EarlierPolicy, ReplayReport
from crossfoot.service.storage.backend import Progress
from crossfoot.text.jsontext import Undecodable

_Dated = tuple[None, tuple[datetime | None, Event]]


@dataclass
class ReadingSource(ABC):
    name: str
    scope: Scope
    _left_out: Counter[Literal["expired", "unreadable", "undated"]] = field(default_factory=Counter, init=False)
    _notes: list[str] = field(default_factory=list, init=False)

    def replay(
        self, policies: Sequence[Policy], report: ReplayReport, progress: Progress, workers: int | None
    ) -> Iterator[Replayed]:
        """Yields each reading with what the policies make of it. At the end it says in the report what it has read."""
        earlier = Counter[str]()
        for replayed in self._results(policies, progress, workers):
            earlier[replayed.policy] += 1
            report.reused += replayed.is_reused
            yield replayed
        for digest, count in earlier.most_common():
            changes = (policy := self.policy_named(digest)) and differences(policy, policies[0])
            report.earlier_policies.append(EarlierPolicy(policy=digest, readings=count, differences=changes))
        report.left_out = {str(reason): count for reason, count in self._left_out.items()}
        report.notes += self._notes
        if not earlier and self.scope != Scope():
            report.notes.append("No reading matches the tenants, suppliers and times that were given.")

    @abstractmethod
    def policy_named(self, digest: str) -> Policy | None: ...

    @abstractmethod
    def _results(self, policies: Sequence[Policy], progress: Progress, workers: int | None) -> Iterator[Replayed]: ...


@dataclass
class _RawEvents(ReadingSource):
    """Events that Crossfoot has never judged. The baseline policy's verdict stands in for a recorded one."""

    baseline: Policy

    def policy_named(self, digest: str) -> Policy | None:
        return self.baseline

    def _results(self, policies: Sequence[Policy], progress: Progress, workers: int | None) -> Iterator[Replayed]:
        with Workers(partial(rejudge_event, [self.baseline, *policies], self.scope), workers) as pool:
            yield from (replayed for _, replayed in pool.map(self._events(progress)) if replayed)
        notes = self._notes
        notes.append("These events have no history: nothing is known of duplicates, suppliers or reviewers' decisions.")
        if count := self._left_out["unreadable"]:
            notes.append(f"Records left out because they are not events, whatever the policy: {count:,}.")
        if count := self._left_out["undated"]:
            notes.append(f"Events left out because they have no extracted_at to place them by: {count:,}.")

    @abstractmethod
    def _events(self, progress: Progress) -> Iterator[_Dated]: ...

    def _unreadable(self, position: object, fault: Exception) -> None:
        if not self._left_out["unreadable"]:
            self._notes.append(f"The first record that is not an event is at {position}: {quote(str(fault))}.")
        self._left_out["unreadable"] += 1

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
            self._left_out["undated"] += 1
        elif time is None or self.scope.has_time(time):
            yield None, (time, event)


@dataclass
class RawTopic(_RawEvents):
    cluster: Cluster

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
        ends = cluster.ends(partitions)
        starts = beginnings = cluster.beginnings(partitions)
        if since and since.timestamp() > 0:
            found = cluster.offsets_at(partitions, since)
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
                self._notes.append(f"Retention has removed {lost or 'everything'} from {where}.")


class File(_RawEvents):
    def _events(self, progress: Progress) -> Iterator[_Dated]:
        for item in read_items(Path(self.name)):
            progress(None)
            if item.error:
                self._unreadable(item.position, item.error)
            else:
                yield from self._in_scope(item.message, item.position, None)
