"""The page's errands to Kafka: fetching a reading, and delivering a decision. For any thread."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from confluent_kafka import KafkaError, KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.messages.decision import Decision
from crossfoot.register.cases import ReadingCase
from crossfoot.stream.catalog import Catalog
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.reader import Fetcher
from crossfoot.stream.stored import case_of

_PATIENCE_SECONDS = 5


class Courier:
    """Its methods block for some seconds at most, and raise `CrossfootError` if Kafka does not answer."""

    def __init__(self, cluster: Cluster) -> None:
        self._topics = cluster.topics
        self._catalog = Catalog(replace(cluster, wait_seconds=_PATIENCE_SECONDS))
        self._new_producer = partial(cluster.producer, {"message.timeout.ms": _PATIENCE_SECONDS * 1000, "linger.ms": 0})
        self._producer = self._new_producer()
        self._fetcher, self._fetching = Fetcher(cluster), threading.Lock()

    def close(self) -> None:
        with self._fetching:
            self._fetcher.close()

    def reading(self, partition: int, offset: int) -> ReadingCase | None:
        """None if retention has removed it."""
        if not self._fetching.acquire(timeout=_PATIENCE_SECONDS):
            raise CrossfootError("Kafka is slow to answer")
        try:
            record = self._fetcher.fetch(Partition(self._topics.cases, partition), offset)
        except KafkaException as failure:
            raise CrossfootError(failure.args[0].str()) from None
        finally:
            self._fetching.release()
        case = case_of(record) if record else None
        return case if isinstance(case, ReadingCase) else None

    def own_names(self, digest: str) -> dict[str, str]:
        """The names under which a recorded policy finds the extractor's fields."""
        policy = self._catalog.policy(digest)
        return dict(policy.fields) if policy else {}

    def deliver(self, decision: Decision) -> None:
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
