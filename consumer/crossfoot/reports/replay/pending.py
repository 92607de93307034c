"""Keeps a replay from overtaking a person.

Decisions and replay requests travel on two topics, and Kafka keeps no order between them. So a request is held back
if a decision on its document has been sent and may not have reached the register yet.
"""

from contextlib import closing, suppress

from confluent_kafka import TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.judge.salvage import salvaged_id
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.service.stages.intake import ForwardStage
from crossfoot.text.jsontext import Undecodable


class PendingDecisions:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._codec = cluster, Codec(registry=cluster.registry)
        self._decided: set[tuple[str, str | None]] = set()
        self._positions = cluster.retry(self._forwarded)

    def uncontested(self, requests: list[ReplayRequest]) -> list[ReplayRequest]:
        """Returns the requests on whose documents no decision has been seen, as of now."""
        ends = self._cluster.retry(lambda: self._cluster.ends(self._positions))
        if ends != self._positions:
            with Reader(self._cluster, self._positions, ends) as reader:
                for record in reader:
                    self._note(record)
            self._positions = ends
        return [each for each in requests if (each.tenant, each.document_id) not in self._decided]

    def _note(self, record: Record) -> None:
        try:
            with suppress(Undecodable):  # the register will refuse it
                decision = self._codec.decode(record.value, record.headers)
                tenant = salvaged_id(decision, "tenant") or DEFAULT_TENANT
                self._decided.add((tenant, salvaged_id(decision, "document_id")))
        except Unavailable as error:
            raise CrossfootError(f"cannot read the decision at {record.source}: {error}") from None

    def _forwarded(self) -> dict[Partition, int]:
        """Decisions before these offsets are among the cases, ahead of any request that is sent from now on."""
        partitions = [TopicPartition(*each) for each in self._cluster.partitions_of(self._cluster.topics.decisions)]
        with closing(self._cluster.consumer(ForwardStage.name)) as consumer:  # it never subscribes, so it never joins
            offsets = consumer.committed(partitions, REQUEST_SECONDS)
        return {Partition(each.topic, each.partition): max(each.offset, 0) for each in offsets}
