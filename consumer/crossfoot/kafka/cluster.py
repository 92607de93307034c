"""A Kafka cluster, and the clients that Crossfoot makes for it."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient

from crossfoot.errors import CrossfootError
from crossfoot.kafka import msk
from crossfoot.kafka.msk import MskIam
from crossfoot.kafka.topics import INTERNAL_MESSAGE_BYTES, Topics
from crossfoot.process import CLIENT_LOG

if TYPE_CHECKING:
    from crossfoot.books.postgres.connection import Database

T = TypeVar("T")
ClientKind = Literal["admin", "consumer", "producer"]
Pause = Callable[[float], object]
"""Sleeps for that many seconds, or raises to end the wait."""
log = logging.getLogger(__name__)

REQUEST_SECONDS = 10.0
_MISSING_ACLS = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "an ACL on one of its topics",
    KafkaError.GROUP_AUTHORIZATION_FAILED: "Read on its consumer groups",
    KafkaError.CLUSTER_AUTHORIZATION_FAILED: "Write on its topic",  # what a producer hears that may write nowhere
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED: "Write on its transactional ids",
}
NOT_ALLOWED = frozenset(_MISSING_ACLS)

_DEFAULTS: dict[str, dict[str, Any]] = {
    "admin": {"allow.auto.create.topics": False},
    "consumer": {
        "auto.offset.reset": "earliest",
        "fetch.queue.backoff.ms": 10,  # the default of a second starves a consumer whose queue was full
        "queued.max.messages.kbytes": 8 * 1024,
    },
    "producer": {
        "allow.auto.create.topics": False,  # a deleted topic would come back empty, with the cluster's retention
        "compression.type": "lz4",
        "message.max.bytes": INTERNAL_MESSAGE_BYTES,
    },
}
_GUARANTEES: dict[str, dict[str, Any]] = {
    "admin": {},
    "consumer": {"enable.auto.commit": False, "isolation.level": "read_committed"},
    "producer": {"enable.idempotence": True, "partitioner": "murmur2_random"},
}
_RESERVED = frozenset({"group.id", "transactional.id", "enable.partition.eof"})


class NoAnswer(CrossfootError):
    """Kafka did not answer in time, or something that is waited for is not there. It may be if asked again."""


class Unavailable(CrossfootError):
    """The Schema Registry is down or refuses us. Nothing is wrong with the record: try it again later."""


@dataclass(frozen=True, repr=False)  # either field may hold a password
class RegistrySettings:
    url: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Further settings of Confluent's client, such as `basic.auth.user.info`."""


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}/{self.number}"


@dataclass
class Cluster:
    brokers: str
    topics: Topics = field(default_factory=Topics.named)
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For librdkafka. A key that starts with `consumer.`, `producer.` or `admin.` is for that kind of client alone."""
    registry: RegistrySettings | None = None
    wait_seconds: float = 60
    """How long a cluster that does not answer is waited for."""
    msk_iam: MskIam | None = None
    database: "Database | None" = None
    """Where the books are, if not in the journal alone."""
    _last_error: KafkaError | None = field(default=None, init=False, repr=False)
    _askers: dict[str, Consumer] = field(default_factory=dict, init=False, repr=False)
    _asking: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @property
    def books_expire(self) -> bool:
        """Whether the journal and the cases may have a retention, because a database outlives them."""
        return self.database is not None

    def consumer(self, group: str, preferred: Mapping[str, Any] = {}, required: Mapping[str, Any] = {}) -> Consumer:
        """Makes a consumer. The user's settings win over those that are `preferred`, and lose to the `required`."""
        return self._client(Consumer, "consumer", preferred, {"group.id": f"{self.topics.prefix}.{group}", **required})

    def producer(self, preferred: Mapping[str, Any] = {}, required: Mapping[str, Any] = {}) -> Producer:
        return self._client(Producer, "producer", preferred, required)

    def given(self, kind: ClientKind) -> dict[str, str]:
        """The user's settings for one kind of client."""
        shared = {key: value for key, value in self.settings.items() if key.partition(".")[0] not in _DEFAULTS}
        mark = f"{kind}."
        return shared | {key.removeprefix(mark): value for key, value in self.settings.items() if key.startswith(mark)}

    @cached_property
    def admin(self) -> AdminClient:
        return self._client(AdminClient, "admin", {}, {})

    def wait_for(self, attempt: Callable[[], T], pause: Pause = time.sleep) -> T:
        """Repeats an attempt that raises `NoAnswer`, for as long as the cluster is waited for."""
        started, said = time.monotonic(), False
        while True:
            try:
                return attempt()
            except NoAnswer as trouble:
                waited = time.monotonic() - started
                if waited > self.wait_seconds:
                    raise
                if waited >= 1 and not said:  # a topic that was just made takes a moment to show
                    log.warning("waiting up to %g s: %s", self.wait_seconds, trouble)
                    said = True
            pause(0.5 if said else 0.1)

    def partition_counts(self, pause: Pause = time.sleep) -> dict[str, int]:
        """The number of partitions of every topic that we may see. Waits for a cluster that is still starting."""
        timeouts = chain((1.0, 1.5, 2.5, 3.5), repeat(5.0))
        return self.wait_for(lambda: self._partition_counts(next(timeouts)), pause)

    def _partition_counts(self, timeout_seconds: float) -> dict[str, int]:
        try:
            topics = self.admin.list_topics(timeout=timeout_seconds).topics
            return {name: len(topic.partitions) for name, topic in topics.items() if topic.partitions}
        except KafkaException as failure:
            self.admin.poll(0)
            cause = self._last_error or failure.args[0]
        if cause.code() == KafkaError._AUTHENTICATION or "certificate verify failed" in cause.str():
            raise CrossfootError(f"cannot sign in to Kafka at {self.brokers}: {cause.str()}")
        # A listener that expects TLS or SASL hangs up without a word.
        hint = "" if self._last_error else "; if it is running, check security.protocol"
        raise NoAnswer(f"cannot reach Kafka at {self.brokers}: {cause.str()}{hint}")

    def partitions_if_any(self, topic: str) -> list[Partition]:
        return [Partition(topic, number) for number in range(self.partition_counts().get(topic, 0))]

    def partitions_of(self, topic: str) -> list[Partition]:
        if partitions := self.partitions_if_any(topic):
            return partitions
        raise CrossfootError(
            f"the topic {topic} does not exist, or this user may not see it. "
            "Check --topic-prefix; `crossfoot run --create-topics` makes the topics"
        )

    def topic_ids(self, names: Iterable[str], timeout_seconds: float = REQUEST_SECONDS) -> dict[str, str]:
        """Kafka's id of each topic, which no later topic of the same name has. Raises if one does not exist."""
        answers = self.admin.describe_topics(TopicCollection(list(names)), request_timeout=timeout_seconds)
        return {name: str(answer.result().topic_id) for name, answer in answers.items()}

    def topic_id(self, name: str) -> str:
        return self.retry(lambda: self.topic_ids([name]))[name]

    def committed(self, stage: str, partitions: list[Partition]) -> dict[Partition, TopicPartition]:
        """What the stage's group has committed. The offset is negative where that is nothing."""
        with closing(self.consumer(stage)) as consumer:  # it never subscribes, so it never joins
            answers = consumer.committed([TopicPartition(*each) for each in partitions], REQUEST_SECONDS)
        return {Partition(each.topic, each.partition): each for each in answers}

    def is_running(self, stage: str, timeout_seconds: float = REQUEST_SECONDS) -> bool:
        """Whether the stage's consumer group has members."""
        group = f"{self.topics.prefix}.{stage}"
        try:
            answer = self.admin.describe_consumer_groups([group], request_timeout=timeout_seconds)[group]
            return bool(answer.result().members)
        except KafkaException as failure:
            if failure.args[0].code() == KafkaError.GROUP_ID_NOT_FOUND:
                return False
            vars(self).pop("admin", None)  # this client would go on asking a coordinator that has moved
            raise

    def ends(
        self, partitions: Iterable[Partition], *, open_transactions: bool = False, timeout_seconds: float | None = None
    ) -> dict[Partition, int]:
        """The offset after the last record that can be read; or, with `open_transactions`, that was written.

        With a timeout it asks once, and raises `KafkaException`. Without one it does as `retry` does.
        """
        level = "read_uncommitted" if open_transactions else "read_committed"
        ask = partial(self._offsets, list(partitions), OFFSET_END, level, timeout_seconds or REQUEST_SECONDS)
        return ask() if timeout_seconds else self.retry(ask)

    def beginnings(self, partitions: Iterable[Partition], timeout_seconds: float | None = None) -> dict[Partition, int]:
        """The first offset that retention has left. It asks as `ends` does."""
        level = "read_committed"
        ask = partial(self._offsets, list(partitions), OFFSET_BEGINNING, level, timeout_seconds or REQUEST_SECONDS)
        return ask() if timeout_seconds else self.retry(ask)

    def offsets_at(self, partitions: Iterable[Partition], moment: datetime) -> dict[Partition, int | None]:
        """The first record from that time on, or None where there is none."""
        when = max(0, int(moment.timestamp() * 1000))
        offsets = self.retry(partial(self._offsets, list(partitions), when, "read_committed", REQUEST_SECONDS))
        return {partition: offset if offset >= 0 else None for partition, offset in offsets.items()}

    def _offsets(self, partitions: list[Partition], when: int, level: str, seconds: float) -> dict[Partition, int]:
        # Not the admin client's list_offsets: while leaders move it gives -1001 as if that were an answer,
        # and a broker that answers after the timeout makes it abort the process.
        if not partitions:
            return {}
        with self._asking:
            asker = self._askers.pop(level, None)
            if asker is None:
                asker = self.consumer("reader", required={"isolation.level": level})
            asker.poll(0)  # hands over its log
            answers = asker.offsets_for_times([TopicPartition(*each, when) for each in partitions], seconds)
            if error := next((answer.error for answer in answers if answer.error), None):
                raise KafkaException(error)
            # Kept only after an answer: a consumer that reads nothing may never learn that a leader has moved.
            self._askers[level] = asker
        if when in (OFFSET_BEGINNING, OFFSET_END) and any(answer.offset < 0 for answer in answers):
            raise KafkaException(KafkaError(KafkaError.OFFSET_NOT_AVAILABLE))
        return {Partition(answer.topic, answer.partition): answer.offset for answer in answers}

    def retry(self, ask: Callable[[], T]) -> T:
        """Asks again while leaders move or a new topic spreads, for as long as the cluster is waited for."""
        deadline = time.monotonic() + self.wait_seconds
        while True:
            try:
                return ask()
            except KafkaException as failure:
                if failure.args[0].code() in NOT_ALLOWED or time.monotonic() > deadline:
                    raise self.explained(failure.args[0]) from None
                time.sleep(0.1)

    def explained(self, error: KafkaError) -> CrossfootError:
        said = f"Kafka at {self.brokers} answered: {error.str()}"
        if missing := _MISSING_ACLS.get(error.code()):
            said = f"{said.rstrip('.')}; this user lacks {missing}, and docs/deployment.md lists what it needs"
            return CrossfootError(said)
        return NoAnswer(said)

    def _client(
        self,
        make: Callable[[dict[str, Any]], T],
        kind: ClientKind,
        preferred: Mapping[str, Any],
        required: Mapping[str, Any],
    ) -> T:
        given = self.given(kind)
        for key, value in given.items():
            if key in _RESERVED or str(_GUARANTEES[kind].get(key, value)).lower() != value.lower():
                raise CrossfootError(f"the Kafka setting {key} cannot be changed: exactly-once delivery depends on it")
        ours = {"bootstrap.servers": self.brokers, "error_cb": self._note_error, "logger": CLIENT_LOG}
        settings = {"client.id": "crossfoot", **_DEFAULTS[kind], **preferred, **given, **_GUARANTEES[kind], **required}
        if self.msk_iam:
            settings = msk.SETTINGS | settings | {"oauth_cb": self.msk_iam}
        try:
            return make(settings | ours)
        except KafkaException as failure:
            raise CrossfootError(f"the Kafka settings are not valid: {failure.args[0].str()}") from None

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:  # that one only sums up the others
            self._last_error = error
