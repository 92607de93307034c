"""Reads cases, and finds the one behind a journal entry. An offset only says where to look: what is there is checked.

No record is skipped. A case of ours whose content cannot be read becomes a reject or a refusal. A record of a later
format, or of another program, stops the reader.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from operator import attrgetter
from typing import Any, get_args

from pydantic import ValidationError

from crossfoot.books.position import Origin, Outline, origin_of
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.judge.salvage import reject_record, salvaged_id, salvaged_names, unusable
from crossfoot.kafka.cluster import Cluster, NoAnswer, Partition
from crossfoot.kafka.reader import Fetcher, Reader, Record, record_at
from crossfoot.messages.finding import Invalid
from crossfoot.policy import Policy
from crossfoot.register.cases import Arrival, Case, CaseKind, MalformedCase, ReadingCase, read_case
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext

_origin = attrgetter("tenant", "source.topic", "source.partition", "source.offset", "received_at")


class CasesBroken(CrossfootError):
    """The cases are not at the offsets that the journal has for them."""

    def __init__(self, fault: str) -> None:
        super().__init__(
            f"{fault}. New cases would be taken for decided ones and get no verdict. Move the books to fresh topics "
            "with `crossfoot backup` and `crossfoot restore`, and send again what had no verdict: see docs/books.md"
        )


class CaseFetcher:
    """Fetches single cases, for any thread."""

    def __init__(self, cluster: Cluster) -> None:
        self._topic, self._fetcher, self._fetching = cluster.topics.cases, Fetcher(cluster), threading.Lock()

    def close(self) -> None:
        with self._fetching:
            self._fetcher.close()

    def reading(
        self,
        partition: int,
        offset: int,
        tenant: str,
        document_id: str,
        timeout_seconds: float = 3,
        books: ReadModel | None = None,
    ) -> ReadingCase | None:
        """None if the reading has expired, or if its offset now holds anything but a reading of this document."""
        if books and books.keeps_cases:
            case = _kept(books, partition, offset)
        else:
            case = _case_in(self._fetch(Partition(self._topic, partition), offset, timeout_seconds))
        return case if isinstance(case, ReadingCase) and case.is_of(tenant, document_id) else None

    def _fetch(self, partition: Partition, offset: int, timeout_seconds: float) -> Record | None:
        if not self._fetching.acquire(timeout=2 * timeout_seconds):
            raise NoAnswer("Kafka is slow to answer")
        try:
            return self._fetcher.fetch(partition, offset, timeout_seconds)
        finally:
            self._fetching.release()


class CaseScanner(ExitStack):
    """For the cases of many entries, which are asked for one partition after another, each in its order."""

    def __init__(self, cluster: Cluster, books: ReadModel | None = None) -> None:
        super().__init__()
        self._cluster, self._books = cluster, books
        self._partition: int | None = None
        self._records: Iterator[Record] = iter(())
        self._record: Record | None = None

    def reading(self, partition: int, entry: Entry) -> ReadingCase | None:
        """None if the reading has expired, or if its offset now holds another case."""
        if self._books and self._books.keeps_cases:
            case = _kept(self._books, partition, entry.case)
        else:
            case = _case_in(self.record_at(partition, entry.case))
        return case if isinstance(case, ReadingCase) and came_from(entry, case) else None

    def stored(self, partition: int, entry: Entry) -> bytes | None:
        """As `reading`, from the topic and unread."""
        record = self.record_at(partition, entry.case)
        return record.value if record and record.value and is_case_of(entry, record.value) else None

    def record_at(self, partition: int, offset: int) -> Record | None:
        """Whatever the topic holds there, unchecked."""
        if partition != self._partition:
            self.close()
            reader = Reader(self._cluster, {Partition(self._cluster.topics.cases, partition): offset})
            self._partition, self._records, self._record = partition, iter(self.enter_context(reader)), None
        if self._record is None or self._record.offset < offset:
            self._record = next((record for record in self._records if record.offset >= offset), None)
        return self._record if self._record and self._record.offset == offset else None


def refuse_misplaced_cases(cluster: Cluster, number: int, last: Entry) -> None:
    """The case of the journal's last entry must be at its offset, unless it has expired."""
    partition = Partition(cluster.topics.cases, number)
    if last.case < cluster.beginnings([partition])[partition]:
        return
    record = record_at(cluster, partition, last.case)
    if record and (record.value is None or is_case_of(last, record.value)):
        return
    raise CasesBroken(
        f"offset {last.case} of {partition} is not the case that the journal decided last: "
        "the topic was made again, copied with other offsets, or has lost its end"
    )


def is_case_of(entry: Entry | Outline, stored: bytes) -> bool:
    """Reads only where the case came from, so it can tell even of one whose content cannot be read."""
    try:
        return came_from(entry, origin_of(stored))
    except (ValueError, RecursionError):
        return False


def came_from(entry: Entry | Outline, case: Arrival | Origin) -> bool:
    """Whether the entry was made of this case."""
    return _origin(case) == _origin(entry)


def _kept(books: ReadModel, partition: int, offset: int) -> Case | None:
    stored = books.case(partition, offset)
    with suppress(ValueError, ArithmeticError, RecursionError):  # its entry is a reject that says so
        return read_case(stored) if stored else None
    return None


def _case_in(record: Record | None) -> Case | None:
    """A record without a value keeps the place of a case that had expired before the books were restored."""
    return case_of(record) if record and record.value is not None else None


class UnreadableCase(ValueError):
    pass


def case_of(record: Record) -> Case:
    try:
        return whole_case_of(record)
    except UnreadableCase:
        return stand_in_for(record, "the case that was stored for it cannot be read")


def whole_case_of(record: Record) -> Case:
    """Raises `UnreadableCase` where `case_of` would look for a stand-in."""
    try:
        return read_case(record.value or b"")
    except (ValueError, ArithmeticError, RecursionError) as error:
        # A part of a case has a version of its own, such as a decision or an answer.
        faults = error.errors() if isinstance(error, ValidationError) else []
        if any(each["loc"][-1:] == ("format_version",) for each in faults):
            raise foreign(record, "a case") from None
        raise UnreadableCase from error


def stand_in_for(record: Record, fault: str) -> ReadingCase | MalformedCase:
    """A case that keeps only the ids of the stored one, and rejects or refuses its record."""
    try:
        stored = jsontext.parse_stored(record.value or b"")
        arrival = Arrival.model_validate(stored)
    except (ValueError, ArithmeticError, RecursionError):
        raise foreign(record, "a case") from None
    kind = stored.get("meant_as", stored.get("kind"))
    if kind not in get_args(CaseKind) or "format_version" not in stored or "result" in stored:
        raise foreign(record, "a case")
    if kind == "reading":
        return _rejecting(arrival, stored.get("draft"), record.value or b"", unusable(fault))
    message = stored.get("decision") or stored.get("request") or stored
    ids = {name: salvaged_id(message, name) for name in ("document_id", "decision_id")}
    return MalformedCase(**dict(arrival), **ids, meant_as=kind, findings=unusable(fault).findings)


def _rejecting(arrival: Arrival, provisional: Any, stored: bytes, problem: Invalid) -> ReadingCase:
    names, policy = salvaged_names(provisional) | {"tenant": arrival.tenant}, Policy()
    reject = reject_record(None, names, problem, str(arrival.source), policy, arrival.received_at)
    reject = reject.model_copy(update={"policy": salvaged_id(provisional, "policy") or policy.digest})
    return ReadingCase(**dict(arrival), fingerprint=hashlib.sha256(stored).hexdigest()[:32], provisional=reject)


def foreign(record: Record, kind: str) -> CrossfootError:
    return CrossfootError(f"{record.source} is not {kind} that this version of Crossfoot can read")
