"""The page's requests to Kafka: readings, policies, decisions and sign-outs. For any thread."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from confluent_kafka import KafkaException
from pydantic import ValidationError

from crossfoot.books.listing import DocumentKey
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import IN_FORCE, Catalog, Key
from crossfoot.kafka.cluster import Cluster, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.messages.decision import Decision
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.service.storage.cases import CaseFetcher, came_from
from crossfoot.text.jsontext import Undecodable

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 5
_MOST_WAITING = 500
_RETRY_SECONDS = 60
_SIGNED_OUT = Key("signed-out", int)


class KafkaClient:
    """Its methods block for some seconds at most, and raise `CrossfootError` if Kafka does not answer."""

    def __init__(self, cluster: Cluster, is_connected: Callable[[], bool]) -> None:
        self._cluster, self._is_connected = replace(cluster, wait_seconds=_TIMEOUT_SECONDS), is_connected
        self._sign_outs = Catalog(replace(cluster, wait_seconds=1), answer_seconds=1)
        self._ended: dict[str, float] = {}
        self._closed = threading.Event()
        self._catalog = Catalog(self._cluster)
        self._decisions = Sender(cluster, cluster.topics.decisions, _TIMEOUT_SECONDS)
        self._fetcher = CaseFetcher(cluster)
        self._reader: Reader | None = None
        self._codec, self._reading, self._retry_at = Codec(registry=cluster.registry), threading.Lock(), 0.0
        self._sent: dict[tuple[DocumentKey, str], str] = {}
        self._noting = threading.Lock()

    def close(self) -> None:
        self._closed.set()
        self._fetcher.close()
        with self._reading:
            if self._reader:
                self._reader.__exit__()

    def reading(self, partition: int, entry: Entry, books: ReadModel) -> ReadingCase | None:
        """Returns the case of a reading's entry, or None if it is no longer kept."""
        try:
            case = self._fetcher.reading(partition, entry.case, entry.tenant, entry.document_id or "", books=books)
        except KafkaException as failure:
            raise CrossfootError(failure.args[0].str()) from None
        return case if case and came_from(entry, case) else None

    def field_names(self, digest: str, tenant: str) -> dict[str, str]:
        """Returns the names under which a recorded policy finds the extractor's fields."""
        policy = self._catalog.policy(digest)
        return dict(policy.for_tenant(tenant).fields) if policy else {}

    def policy_in_force(self) -> Policy | None:
        digest = self._catalog.read().get(IN_FORCE)
        return self._catalog.policy(digest) if digest else None

    def has_ended(self, session_id: str) -> bool:
        """Whether its owner has signed out, at any replica. While Kafka is down, as far as was known."""
        with suppress(CrossfootError):
            self._ended |= self._sign_outs.read().under(_SIGNED_OUT) if self._is_connected() else {}
        return session_id in self._ended

    def end_session(self, session_id: str, lifetime: timedelta) -> None:
        """Ends it here at once, and at the other replicas as soon as Kafka answers."""
        now = time.time()
        changes: dict[str, int | None] = {key: None for key, until in list(self._ended.items()) if until < now}
        for key in changes:
            self._ended.pop(key, None)
        self._ended[session_id] = changes[session_id] = int(now + lifetime.total_seconds())
        recording = threading.Thread(target=self._record, args=[changes], name="sign-out", daemon=True)
        recording.start()
        recording.join(_TIMEOUT_SECONDS if self._is_connected() else 0)

    def _record(self, sign_outs: dict[str, int | None]) -> None:
        while not self._closed.is_set():
            with suppress(CrossfootError):
                self._sign_outs.put_all({_SIGNED_OUT / name: until for name, until in sign_outs.items()})
                return
            self._closed.wait(1)

    def send(self, decision: Decision) -> None:
        self._decisions.deliver({decision.document_id: decision.to_json()})
        self._note(decision)

    def waiting_decisions(self, books: ReadModel) -> dict[DocumentKey, str]:
        """Returns who has sent a decision that the register has not answered, by its document.

        It is a hint: if the topic cannot be read, it knows only what this replica has sent.
        """
        if self._is_connected() and time.monotonic() > self._retry_at and self._reading.acquire(blocking=False):
            try:
                self._read_decisions()
            except CrossfootError as error:
                log.warning("colleagues' waiting decisions are not shown: %s", error)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            finally:
                self._reading.release()
        with self._noting:
            self._sent = {each: who for each, who in self._sent.items() if not books.decision_entry(*each[0], each[1])}
            return {key: who for (key, _), who in self._sent.items()}

    def _read_decisions(self) -> None:
        if self._reader is None:
            cluster = self._cluster
            ends = cluster.ends(cluster.partitions_of(cluster.topics.decisions))
            self._reader = Reader(cluster, {each: max(0, end - _MOST_WAITING) for each, end in ends.items()}, ends)
        while records := self._reader.poll(0 if self._reader.caught_up else 1):
            for record in records:
                with suppress(Undecodable, Unavailable, ValidationError):  # the register will refuse it
                    self._note(Decision.model_validate(self._codec.decode(record.value, record.headers)))

    def _note(self, decision: Decision) -> None:
        with self._noting:
            self._sent[(decision.tenant, decision.document_id), decision.decision_id] = decision.reviewer
            if len(self._sent) > _MOST_WAITING:
                del self._sent[next(iter(self._sent))]
