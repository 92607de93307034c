"""The transactional loop that every stage runs on: poll, process, commit."""

import logging
import time
from collections import deque
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaException, Producer
from prometheus_client import Counter, Gauge

from crossfoot.errors import CrossfootError
from crossfoot.kafka.assignment import Assignment, PartitionQueue
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, NoAnswer, Partition, Unavailable
from crossfoot.kafka.layout import TopicSizes
from crossfoot.kafka.stage import Output, Reposition, Stage, StartOver, TopicWatch
from crossfoot.kafka.topics import INPUTS
from crossfoot.kafka.transactions import Aborted, Transactions, Unanswered
from crossfoot.process import computing

log = logging.getLogger(__name__)


_BATCH_SECONDS = 0.2
_IDLE_SECONDS = 0.05
_QUIET_SECONDS, _QUIET_AFTER_SECONDS = 0.25, 2.0
"""A record ends a poll at once, so a stage that has had nothing to do for a while can turn less often."""
_RETRY_SECONDS = 1.0
_STOP_SECONDS = 10.0
_MAX_ABORTS_IN_A_ROW = 100
_MAX_STARTS, _STARTS_WINDOW_SECONDS = 5, 120.0


class StageMetrics(NamedTuple):
    committed: Counter
    aborted: Counter
    lag: Gauge
    lag_measured: Gauge
    last_turn: Gauge


class _GaveUp(Exception):
    """The loop was asked to stop, and Kafka does not answer. Kafka will abort the open transaction by itself."""


class Loop:
    """Runs one stage. `run` blocks, and `last_turn`, `lag` and `stop` are for other threads."""

    def __init__(
        self, stage: Stage, cluster: Cluster, layout: TopicSizes, watch: TopicWatch, replica: str, metrics: StageMetrics
    ) -> None:
        self.stage, self._cluster, self._layout, self._watch, self._metrics = stage, cluster, layout, watch, metrics
        self._transactional_id = f"{cluster.topics.prefix}.{stage.name}.{replica}"
        given = cluster.given("producer").get("transaction.timeout.ms", "")
        self._transaction_timeout_ms = int(given) if given.isdecimal() else 30_000
        self._log = logging.LoggerAdapter(log, {"stage": stage.name})
        self.last_turn = time.monotonic()
        self._progress: dict[Partition, int] | None = None
        """For each of our partitions, the offset from which work remains. None until the group has been joined."""
        self._metrics.last_turn.set_function(lambda: time.time() - (time.monotonic() - self.last_turn))
        self._metrics.lag_measured.set_to_current_time()
        self._stop_by: float | None = None
        self._retry_at = self._checkpoints_due = self._quiet_from = 0.0
        self._aborts = 0

    def stop(self) -> None:
        """Ends the loop after the transaction in hand."""
        self._stop_by = self._stop_by or time.monotonic() + _STOP_SECONDS

    def lag(self, timeout_seconds: float = REQUEST_SECONDS) -> int | None:
        """Asks the brokers how many offsets remain in our partitions, and reports it. None if that cannot be told."""
        progress = self._progress
        if progress is None:
            return None
        try:
            ends = self._cluster.ends(progress, timeout_seconds=timeout_seconds)
        except KafkaException:
            return None
        lag = sum(max(0, end - progress[partition]) for partition, end in ends.items())
        self._metrics.lag.set(lag)
        self._metrics.lag_measured.set_to_current_time()
        return lag

    def run(self) -> None:
        starts: deque[float] = deque(maxlen=_MAX_STARTS)
        try:
            while self._stop_by is None:
                starts.append(time.monotonic())
                try:
                    self._run_with_new_clients()
                except StartOver as reason:
                    if isinstance(reason, Unanswered | Reposition):
                        starts.clear()  # an outage is waited out, and a gap is no fault of the stage
                    if len(starts) == _MAX_STARTS and time.monotonic() - starts[0] < _STARTS_WINDOW_SECONDS:
                        raise CrossfootError(f"the {self.stage.name} stage keeps failing: {reason}") from None
                    self._log.warning("starting over: %s", reason)
        except _GaveUp:
            self._log.warning("stopped without an answer from Kafka")
        finally:
            self.stage.close()

    def _run_with_new_clients(self) -> None:
        consumer, timeout_seconds = self._consumer(), self._transaction_timeout_ms / 1000
        assignment = Assignment(consumer, self.stage, self._watch)
        try:
            with closing(Transactions(self._producer, consumer, timeout_seconds, self._while_waiting)) as transactions:
                while self._stop_by is None:
                    self._turn(assignment, transactions)
                    transactions.pass_on_log()
        finally:
            self._progress = None
            self.stage.aborted()
            assignment.close()

    def _consumer(self) -> Consumer:
        preferred: dict[str, object] = {"fetch.wait.max.ms": 100}
        if set(self.stage.topics) & set(map(self._cluster.topics.of, INPUTS)):
            # The client would otherwise take five minutes to notice partitions that were added to an input.
            preferred |= {"topic.metadata.refresh.interval.ms": 2000, "metadata.max.age.ms": 900_000}
        required = {"auto.offset.reset": "error"}
        # Under the newer protocol these belong to the broker, and assignment is always incremental.
        if self._cluster.given("consumer").get("group.protocol", "classic") == "classic":
            preferred |= {"session.timeout.ms": 10_000, "heartbeat.interval.ms": 500}
            required["partition.assignment.strategy"] = "cooperative-sticky"
        return self._cluster.consumer(self.stage.name, preferred, required)

    def _producer(self) -> Producer:
        # A batch that is larger than a topic takes is refused whole, however small its records.
        preferred = {
            "transaction.timeout.ms": self._transaction_timeout_ms,
            "batch.size": min(1_000_000, *self._layout.message_bytes.values()),
        }
        return self._cluster.producer(preferred, {"transactional.id": self._transactional_id})

    def _turn(self, assignment: Assignment, transactions: Transactions) -> None:
        self.last_turn = time.monotonic()
        self._require_same_topics(assignment)
        assignment.open_new()
        assignment.pause_or_resume()
        if not (assignment.joined and assignment.is_idle()):
            self._quiet_from = self.last_turn + _QUIET_AFTER_SECONDS
        assignment.wait(_IDLE_SECONDS if self.last_turn < self._quiet_from else _QUIET_SECONDS)
        with computing():
            assignment.fill()
            outputs, offsets = self._process(assignment)
        if offsets:
            if self._commit(assignment, transactions, outputs, offsets):
                self._metrics.committed.inc()
        elif self.last_turn > max(self._retry_at, self._checkpoints_due) and (
            outdated := assignment.outdated_checkpoints()
        ):
            self._commit(assignment, transactions, [], outdated)
            self._checkpoints_due = time.monotonic() + _RETRY_SECONDS
        if assignment.joined:
            self._progress = assignment.progress()

    def _process(self, assignment: Assignment) -> tuple[list[Output], dict[Partition, int]]:
        outputs: list[Output] = []
        offsets: dict[Partition, int] = {}
        queues = assignment.queues
        if time.monotonic() < self._retry_at:
            for queue in queues.values():
                queue.stuck = bool(queue.records)
            return outputs, offsets
        deadline = time.monotonic() + _BATCH_SECONDS
        for partition, queue in list(queues.items()):
            if queue.records and time.monotonic() < deadline:
                if (offset := self._process_queue(queue, outputs, deadline)) is not None:
                    offsets[partition] = offset
                queues[partition] = queues.pop(partition)  # to the back: none is starved
        return outputs, offsets

    def _process_queue(self, queue: PartitionQueue, outputs: list[Output], deadline: float) -> int | None:
        """The offset after the last record that is done. None behind an unfinished one is: offsets cannot skip."""
        done = None
        for record in queue.records:
            try:
                result = self.stage.process(record)
            except (Unavailable, NoAnswer) as trouble:
                self._wait_out(trouble)
                result = None
            queue.stuck = result is None
            if result is None:
                break
            outputs += result
            done = record.offset + 1
            if time.monotonic() > deadline:
                break
        return done

    def _commit(
        self, assignment: Assignment, transactions: Transactions, outputs: list[Output], offsets: dict[Partition, int]
    ) -> bool:
        checkpoints = {partition: assignment.checkpoint(partition, offset) for partition, offset in offsets.items()}
        try:
            self._watch.confirm(self.stage.topics)
            self._require_same_topics(assignment)
            self.stage.confirm()
            transactions.commit(outputs, checkpoints)
        except NoAnswer as trouble:
            self.stage.aborted()
            self._wait_out(trouble)
            return False
        except Aborted as reason:
            self.stage.aborted()
            self._metrics.aborted.inc()
            self._aborts += 1
            if self._aborts >= _MAX_ABORTS_IN_A_ROW:
                raise CrossfootError(f"the {self.stage.name} stage cannot commit: {reason}") from None
            self._log.warning("transaction aborted: %s", reason)
            self._retry_at = time.monotonic() + min(_IDLE_SECONDS * self._aborts, _RETRY_SECONDS)
            return False
        self._aborts, self._quiet_from = 0, time.monotonic() + _QUIET_AFTER_SECONDS
        for partition, checkpoint in checkpoints.items():
            assignment.queues[partition].committed(checkpoint)
        self.stage.committed()
        return True

    def _require_same_topics(self, assignment: Assignment) -> None:
        if assignment.topic_ids is not self._watch.ids:
            raise Reposition("a topic was made again")

    def _wait_out(self, trouble: Exception) -> None:
        self._log.warning("waiting: %s", trouble)
        self._retry_at = time.monotonic() + _RETRY_SECONDS

    def _while_waiting(self) -> None:
        # A restart would not bring the broker back, so waiting for it counts as being alive.
        self.last_turn = time.monotonic()
        if self._stop_by is not None and self.last_turn > self._stop_by:
            raise _GaveUp
