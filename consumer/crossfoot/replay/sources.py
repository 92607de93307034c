"""Where the readings to be judged again come from: the journal, a raw topic or a file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from crossfoot.errors import CrossfootError
from crossfoot.files import read_items
from crossfoot.inquiry.hindsight import Hindsight
from crossfoot.inquiry.past import Past, Progress, Stretch
from crossfoot.inquiry.scope import Scope, show_moment
from crossfoot.judge import read_event
from crossfoot.messages.finding import Invalid, quote
from crossfoot.policy import Policy
from crossfoot.replay.rejudge import Judged, Reading, rejudge
from crossfoot.stream.catalog import Catalog
from crossfoot.stream.cluster import Cluster
from crossfoot.stream.codec import Codec, Unavailable
from crossfoot.text.jsontext import Undecodable

Omission = Literal["expired", "unreadable", "undated"]


@dataclass
class Origin:
    """A source of readings, each with the verdict that it had. What it left out is known once it has been read."""

    scope: Scope
    left_out: Counter[Omission] = field(default_factory=Counter, init=False)
    gaps: list[str] = field(default_factory=list, init=False)
    """What is missing and why, in words."""


@dataclass
class Journal(Origin):
    cluster: Cluster

    @property
    def name(self) -> str:
        return self.cluster.topics.journal

    def policy_named(self, digest: str) -> Policy | None:
        return self._catalog.policy(digest)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.cluster)

    def readings(self, hindsight: Hindsight, progress: Progress) -> Iterator[tuple[Reading, Judged]]:
        last_expired = None
        with Past(self.cluster, self.scope) as past:
            for entry in past.entries(progress):
                hindsight.follow(entry)
                if not entry.verdict or not past.is_reading_in_scope(entry):
                    continue
                if case := past.reading_of(entry):
                    reading = Reading(case.event(), entry.received_at, entry.case, case.answers, entry.facts)
                    yield reading, Judged(entry.verdict.status, entry.verdict)
                else:
                    self.left_out["expired"] += 1
                    last_expired = max(entry.received_at, last_expired or entry.received_at)
        self.gaps += past.journal.gaps()
        if last_expired:
            self.gaps.append(
                f"Retention has removed part of the range from {self.cluster.topics.cases}, up to "
                f"{show_moment(last_expired)}. Readings left out for that: {self.left_out['expired']:,}."
            )


@dataclass
class _Unjudged(Origin):
    """Events that Crossfoot has never seen. What a baseline policy makes of them stands in for a recorded verdict."""

    baseline: Policy

    def policy_named(self, digest: str) -> Policy | None:
        return self.baseline

    def _unreadable(self, position: object, fault: Exception) -> None:
        if not self.left_out["unreadable"]:
            self.gaps.append(f"The first record that is not an event is at {position}: {quote(str(fault))}.")
        self.left_out["unreadable"] += 1

    def _judged(self, message: Any, position: object, received_at: datetime | None) -> Iterator[tuple[Reading, Judged]]:
        try:
            event = read_event(message)
        except Invalid as problem:
            self._unreadable(position, problem)
            return
        if not self.scope.has_tenant(event.tenant):
            return
        time = received_at or event.extracted_at
        if time is None and (self.scope.since or self.scope.until):
            self.left_out["undated"] += 1
        elif time is None or self.scope.has_time(time):
            reading = Reading(event, time)
            before = rejudge(reading, self.baseline)
            if self.scope.has_supplier_of(before.verdict.document):
                yield reading, before


@dataclass
class RawTopic(_Unjudged):
    cluster: Cluster
    name: str

    def readings(self, hindsight: Hindsight, progress: Progress) -> Iterator[tuple[Reading, Judged]]:
        codec = Codec(registry=self.cluster.registry)
        stretch = Stretch(self.cluster, self.cluster.partitions_of(self.name), self.scope.since)
        for record in stretch.read(progress):
            if not self.scope.has_time(record.time):
                continue
            try:
                message = codec.decode(record.value, record.headers)
            except Undecodable as error:
                self._unreadable(record.source, error)
                continue
            except Unavailable as error:
                raise CrossfootError(f"cannot read {record.source}: {error}") from None
            yield from self._judged(message, record.source, record.time)
        self.gaps += stretch.gaps()


@dataclass
class File(_Unjudged):
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    def readings(self, hindsight: Hindsight, progress: Progress) -> Iterator[tuple[Reading, Judged]]:
        for item in read_items(self.path):
            progress(None)
            if item.error:
                self._unreadable(item.position, item.error)
            else:
                yield from self._judged(item.message, item.position, None)


Source = Journal | RawTopic | File
