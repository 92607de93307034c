"""The page's requests to Kafka: readings, policies, decisions and sign-outs. For any thread."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from confluent_kafka import KafkaError, KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.decision import Decision
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.review.sent import SentDecisions
from crossfoot.service.storage.cases import CaseFetcher, came_from

_TIMEOUT_SECONDS = 5
_SIGNED_OUT = "signed-out/"


class KafkaClient:
    """Its methods block for some seconds at most, and raise `CrossfootError` if Kafka does not answer."""

    def __init__(self, cluster: Cluster, is_connected: Callable[[], bool]) -> None:
        self._topics, self._is_connected = cluster.topics, is_connected
        self.sent = SentDecisions(replace(cluster, wait_seconds=_TIMEOUT_SECONDS), is_connected)
        self._sign_outs = Catalog(replace(cluster, wait_seconds=1), answer_seconds=1)
        self._ended: dict[str, float] = {}
        self._catalog = Catalog(replace(cluster, wait_seconds=_TIMEOUT_SECONDS))
        self._new_producer = partial(cluster.producer, {"message.timeout.ms": _TIMEOUT_SECONDS * 1000, "linger.ms": 0})
        self._producer = self._new_producer()
        self._fetcher, self._fetching = CaseFetcher(cluster), threading.Lock()

    def close(self) -> None:
        with self._fetching:
            self._fetcher.close()
        self.sent.close()

    def reading(self, partition: int, entry: Entry) -> ReadingCase | None:
        """Returns the case of a reading's entry, or None if the cases topic no longer holds it."""
        if not self._fetching.acquire(timeout=_TIMEOUT_SECONDS):
            raise CrossfootError("Kafka is slow to answer")
        try:
            case = self._fetcher.reading(partition, entry.case, entry.tenant, entry.document_id or "")
        except KafkaException as failure:
            raise CrossfootError(failure.args[0].str()) from None
        finally:
            self._fetching.release()
        return case if case and came_from(entry, case) else None

    def field_names(self, digest: str, tenant: str) -> dict[str, str]:
        """Returns the names under which a recorded policy finds the extractor's fields."""
        policy = self._catalog.policy(digest)
        return dict(policy.for_tenant(tenant).fields) if policy else {}

    def has_ended(self, session_id: str) -> bool:
        """Whether its owner has signed out, at any replica. While Kafka is down, as far as was known."""
        with suppress(CrossfootError):
            recorded = self._sign_outs.read() if self._is_connected() else {}
            self._ended |= {key: until for key, until in recorded.items() if key.startswith(_SIGNED_OUT)}
        return _SIGNED_OUT + session_id in self._ended

    def end_session(self, session_id: str, lifetime: timedelta) -> None:
        now = time.time()
        expired = [key for key, until in list(self._ended.items()) if until < now]
        ended = {_SIGNED_OUT + session_id: int(now + lifetime.total_seconds())}
        self._ended |= ended
        self._sign_outs.put_all(ended | dict.fromkeys(expired))
        for key in expired:
            self._ended.pop(key, None)

    def send(self, decision: Decision) -> None:
        report: Future[KafkaError | None] = Future()
        producer, key = self._producer, decision.document_id.encode()
        try:
            producer.produce(
                self._topics.decisions, decision.to_json(), key, on_delivery=lambda error, _: report.set_result(error)
            )
            while not report.done():  # any thread's poll may be the one that brings it
                producer.poll(0.05)
            error = report.result()
        except KafkaException as failure:
            error = failure.args[0]
        if error:
            self._producer = self._new_producer()  # some errors leave an idempotent producer unusable
            raise CrossfootError(error.str())
        self.sent.note(decision)
