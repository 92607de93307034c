"""The catalog: a small compacted topic of things that are looked up by name, such as policies by digest."""

import logging
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, Producer

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.reader import Reader
from crossfoot.policy import Policy
from crossfoot.text import jsontext

FORMAT_VERSION = 1
IN_FORCE = "in-force"
log = logging.getLogger(__name__)


class Catalog:
    """For any thread. Its methods block on Kafka, and raise `CrossfootError` if it does not answer."""

    def __init__(self, cluster: Cluster, answer_seconds: float = REQUEST_SECONDS) -> None:
        self._cluster, self._answer_seconds = cluster, answer_seconds
        self._partition = Partition(cluster.topics.catalog, 0)
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._producer: Producer | None = None
        self._values: dict[str, Any] = {}
        self._next_offset: int | None = None
        self._policies: dict[str, Policy | None] = {}

    def read(self) -> dict[str, Any]:
        """Everything, as it is now."""
        with self._lock:
            ask = partial(self._cluster.ends, [self._partition], timeout_seconds=self._answer_seconds)
            ends = self._cluster.patiently(ask)
            if ends[self._partition] > (self._next_offset or 0):
                with Reader(self._cluster, {self._partition: self._next_offset}, ends) as reader:
                    for record in reader:
                        self._take((record.key or b"").decode(errors="replace"), record.value)
                self._next_offset = ends[self._partition]
            return dict(self._values)

    def put(self, key: str, value: Any) -> None:
        """None removes the key."""
        self.put_all({key: value})

    def put_all(self, values: Mapping[str, Any]) -> None:
        """In their order."""
        if not values:
            return
        outcomes: list[KafkaError | None] = []
        settings = {"message.timeout.ms": int(max(self._cluster.wait_seconds, 10) * 1000), "linger.ms": 0}
        with self._writing:
            # A new producer takes half a second to get its id. One that has failed may be unusable.
            producer, self._producer = self._producer, None
            producer = self._cluster.producer(settings) if producer is None else producer
            for key, value in values.items():
                stored = None if value is None else jsontext.render({"format_version": FORMAT_VERSION, "value": value})
                producer.produce(
                    self._partition.topic, stored, key.encode(), 0, lambda error, _: outcomes.append(error)
                )
            producer.flush()
            for failure in filter(None, outcomes):
                raise CrossfootError(f"cannot write to {self._partition.topic}: {failure.str()}")
            self._producer = producer

    def record_policy(self, policy: Policy) -> None:
        self._policies[policy.digest] = policy
        if f"policy/{policy.digest}" not in self.read():
            self.put(f"policy/{policy.digest}", policy.settings)

    def put_in_force(self, policy: Policy) -> None:
        """While a new policy rolls out, that of the replica which started last counts."""
        self.record_policy(policy)
        if self.read().get(IN_FORCE) != policy.digest:
            self.put(IN_FORCE, policy.digest)

    def policy(self, digest: str) -> Policy | None:
        """None if it was never recorded, or names settings or checks that this installation lacks."""
        if digest not in self._policies:
            settings = self.read().get(f"policy/{digest}")
            if settings is None:
                return None
            try:
                self._policies[digest] = policy_from(settings, f"the recorded policy {digest}")
            except CrossfootError as error:
                log.warning("%s", error)
                self._policies[digest] = None
        return self._policies[digest]

    def _take(self, key: str, stored: bytes | None) -> None:
        if stored is None:
            self._values.pop(key, None)
            return
        try:
            match jsontext.parse_trusted(stored):
                case {"format_version": version, "value": value} if version == FORMAT_VERSION:
                    self._values[key] = value
                    return
        except ValueError:
            pass
        raise CrossfootError(f"{self._partition.topic} holds a record that this version of Crossfoot did not write")
