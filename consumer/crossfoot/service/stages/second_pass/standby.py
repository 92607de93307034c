"""The loop of a stage that the policy does not use. It has no consumer or producer until it finds work left over."""

import logging
import threading
import time
from contextlib import suppress

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.assignment import Assignment
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.layout import TopicSizes
from crossfoot.kafka.loop import Loop, StageMetrics
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.stage import Checkpoint, Stage
from crossfoot.kafka.transactions import Transactions
from crossfoot.service.watch import Watch

log = logging.getLogger(__name__)

_LOOK_EVERY_SECONDS = 5.0
_ANSWER_SECONDS = 3.0


class _Drained(Exception):
    pass


class StandbyLoop(Loop):
    """Runs an unused stage only when no other replica works on its topic, so a new policy can roll out safely."""

    def __init__(
        self, stage: Stage, cluster: Cluster, layout: TopicSizes, watch: Watch, instance_id: str, metrics: StageMetrics
    ) -> None:
        super().__init__(stage, cluster, layout, watch, instance_id, metrics)
        self._stopped, self._drained = threading.Event(), False
        self._partitions = cluster.partitions_of(stage.topics[0])
        self._worked_off: tuple[str, dict[Partition, int]] | None = None
        """The topic's id and ends when it was last found to hold nothing more."""

    def stop(self) -> None:
        super().stop()
        self._stopped.set()

    def lag(self, timeout_seconds: float = REQUEST_SECONDS) -> int | None:
        lag = super().lag(timeout_seconds)
        self._drained = lag == 0
        return lag

    def run(self) -> None:
        while self._stop_by is None:
            self.last_turn, self._drained = time.monotonic(), False
            if self._is_needed():
                log.info("working off what an earlier policy left", extra={"stage": self.stage.name})
                with suppress(_Drained):
                    super().run()
            self._stopped.wait(_LOOK_EVERY_SECONDS)

    def _turn(self, assignment: Assignment, transactions: Transactions) -> None:
        if self._drained and assignment.is_idle():
            raise _Drained
        super()._turn(assignment, transactions)

    def _is_needed(self) -> bool:
        group = f"{self._cluster.topics.prefix}.{self.stage.name}"
        try:
            needed = self._is_left_over(group)
        except (KafkaException, CrossfootError) as failure:
            log.debug("the backlog could not be told: %s", failure, extra={"stage": self.stage.name})
            return False
        self._metrics.lag_measured.set_to_current_time()
        return needed

    def _is_left_over(self, group: str) -> bool:
        topic_id = self._watch.ids[self.stage.topics[0]]
        ends = self._cluster.ends(self._partitions, timeout_seconds=_ANSWER_SECONDS)
        if (
            (topic_id, ends) == self._worked_off
            or not any(ends.values())
            or self._cluster.is_running(self.stage.name, _ANSWER_SECONDS)
        ):
            return False
        asked = ConsumerGroupTopicPartitions(group, [TopicPartition(*partition) for partition in ends])
        answer = self._cluster.admin.list_consumer_group_offsets([asked], request_timeout=_ANSWER_SECONDS)[group]
        starts: dict[Partition, int | None] = {}
        for each in answer.result().topic_partitions:
            checkpoint = Checkpoint.of(each, topic_id)
            starts[Partition(each.topic, each.partition)] = checkpoint.read_to if checkpoint else None
        beginnings = self._cluster.beginnings(starts)
        if any(start is not None and start < beginnings[each] for each, start in starts.items()):
            return True  # to have the gap reported
        # Offsets cannot tell: what lies between may be only markers and aborted records.
        with Reader(self._cluster, starts, ends) as reader:
            if next(iter(reader), None):
                return True
        self._worked_off = topic_id, ends
        return False
