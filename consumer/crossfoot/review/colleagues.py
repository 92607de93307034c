"""What colleagues are doing: which documents they have open, and which of their decisions are on their way."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from crossfoot.books.listing import DocumentKey
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.decision import Decision
from crossfoot.text.jsontext import Undecodable

log = logging.getLogger(__name__)

_MOST_WAITING = 500
_RETRY_SECONDS = 60
_REMEMBERED_SECONDS = 300


class SentDecisions:
    """For any thread. It is a hint: if the topic cannot be read, it knows only what this replica has sent."""

    def __init__(self, cluster: Cluster, is_connected: Callable[[], bool]) -> None:
        self._cluster, self._is_connected, self._codec = cluster, is_connected, Codec(registry=cluster.registry)
        self._lock, self._reading = threading.Lock(), threading.Lock()
        self._reader: Reader | None = None
        self._retry_at = 0.0
        self._sent: dict[tuple[DocumentKey, str], str] = {}

    def note(self, decision: Decision) -> None:
        with self._lock:
            self._sent[(decision.tenant, decision.document_id), decision.decision_id] = decision.reviewer
            if len(self._sent) > _MOST_WAITING:
                del self._sent[next(iter(self._sent))]

    def waiting(self, books: ReadModel) -> dict[DocumentKey, str]:
        """Who has sent a decision that the register has not answered, by its document."""
        if self._is_connected() and time.monotonic() > self._retry_at and self._reading.acquire(blocking=False):
            try:
                self._read()
            except CrossfootError as error:
                log.warning("colleagues' waiting decisions are not shown: %s", error)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            finally:
                self._reading.release()
        with self._lock:
            self._sent = {each: who for each, who in self._sent.items() if not books.decision_entry(*each[0], each[1])}
            return {key: who for (key, _), who in self._sent.items()}

    def close(self) -> None:
        with self._reading:
            if self._reader:
                self._reader.__exit__()

    def _read(self) -> None:
        if self._reader is None:
            cluster = self._cluster
            ends = cluster.ends(cluster.partitions_of(cluster.topics.decisions))
            self._reader = Reader(cluster, {each: max(0, end - _MOST_WAITING) for each, end in ends.items()}, ends)
        while records := self._reader.poll(0 if self._reader.caught_up else 1):
            for record in records:
                self._take(record)

    def _take(self, record: Record) -> None:
        with suppress(Undecodable, Unavailable, ValidationError):  # the register will refuse it
            self.note(Decision.model_validate(self._codec.decode(record.value, record.headers)))


class Presence:
    """Who has which document open, so that colleagues do not work through the queue in step. It is no lock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[str, tuple[DocumentKey, float]] = {}

    def note(self, reviewer: str, key: DocumentKey | None) -> None:
        now = time.monotonic()
        with self._lock:
            self._open = {who: seen for who, seen in self._open.items() if who != reviewer and seen[1] > now}
            if key:
                self._open[reviewer] = key, now + _REMEMBERED_SECONDS

    def of_colleagues(self, reviewer: str) -> dict[DocumentKey, str]:
        now = time.monotonic()
        with self._lock:
            return {key: who for who, (key, until) in self._open.items() if who != reviewer and until > now}
