"""A consumer's partitions, each with the records that were read from it and are not yet committed."""

import logging
from collections import deque
from dataclasses import dataclass, field

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import NOT_ALLOWED, NoAnswer, Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Checkpoint, Reposition, Stage, StartOver, TopicWatch

log = logging.getLogger(__name__)

BATCH_RECORDS = 500
BATCH_BYTES = 4 * 1024 * 1024
_BACKLOG_BYTES = 16 * 1024 * 1024
_PERMANENT = NOT_ALLOWED | {KafkaError.INVALID_SESSION_TIMEOUT, KafkaError.INCONSISTENT_GROUP_PROTOCOL}
_OUT_OF_RANGE = {KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION, KafkaError.OFFSET_OUT_OF_RANGE}


@dataclass
class PartitionQueue:
    """Records stay here until their transaction commits. So an abort needs no seek, and cannot skip one."""

    partition: Partition
    records: deque[Record] = field(default_factory=deque)
    size_bytes: int = 0
    next_offset: int = 0
    """Everything before this has been read."""
    settled: bool = False
    """The last owner's transaction has ended."""
    checkpoint: Checkpoint | None = None
    """The last that was committed, by that owner or by us."""
    done: int = 0
    """The offset after the last record that is done, or after a gap."""
    prepared: bool = False
    """The stage is ready for its records."""
    ready: bool = False
    """And the consumer stands at the first of them."""
    paused: bool = True
    stuck: bool = False
    """The stage could not finish the first record."""

    def work_from(self, offset: int) -> int:
        """The offset at which work remains, if all before `offset` is done."""
        return next((record.offset for record in self.records if record.offset >= offset), self.next_offset)

    def committed(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.done = checkpoint, checkpoint.offset
        while self.records and self.records[0].offset < checkpoint.offset:
            self.size_bytes -= len(self.records.popleft().value or b"")


class Assignment:
    """The consumer never chooses an offset by itself: one that is out of range is an error, and not a fresh start."""

    def __init__(self, consumer: Consumer, stage: Stage, watch: TopicWatch) -> None:
        self.consumer, self._stage, self._watch = consumer, stage, watch
        self.topic_ids = watch.ids
        """Of the topics that these offsets belong to."""
        self.queues: dict[Partition, PartitionQueue] = {}
        self.joined = False
        consumer.subscribe(
            watch.existing(stage.topics), on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked
        )

    def close(self) -> None:
        self._revoked(self.consumer, [TopicPartition(*partition) for partition in self.queues])
        self.consumer.close()

    def open_new(self) -> None:
        """Lets the stage prepare each new partition, once it is certain where its last owner stopped."""
        if unsettled := [TopicPartition(*queue.partition) for queue in self.queues.values() if not queue.settled]:
            for answer in self._stable_offsets(unsettled):
                queue = self.queues[Partition(answer.topic, answer.partition)]
                queue.settled, queue.checkpoint = True, Checkpoint.of(answer, self.topic_ids[answer.topic])
        for queue in self.queues.values():
            if queue.settled and not queue.ready:
                try:
                    self._open(queue)
                except NoAnswer as trouble:
                    log.warning("waiting: %s", trouble, extra={"stage": self._stage.name})
                    return

    def pause_or_resume(self) -> None:
        """Pauses what cannot be worked on, so that the loop can go on polling without reading more of it."""
        for queue in self.queues.values():
            # Resuming costs a fetch, so a backlog that was full must first shrink by half.
            limit = (self._stage.backlog + 1) // 2 if queue.paused else self._stage.backlog
            full = len(queue.records) >= limit or queue.size_bytes >= _BACKLOG_BYTES
            pause = not queue.ready or (queue.stuck and full)
            if pause != queue.paused:
                (self.consumer.pause if pause else self.consumer.resume)([TopicPartition(*queue.partition)])
                queue.paused = pause

    def wait(self, idle_seconds: float) -> None:
        """Polls once, waiting only if there is nothing else to do."""
        busy = any(queue.records and not queue.stuck for queue in self.queues.values())
        self._take(self.consumer.poll(0 if busy else idle_seconds))

    def fill(self) -> None:
        """Adds the records that are at hand, up to a batch."""
        moving = [queue for queue in self.queues.values() if not queue.stuck]
        room_bytes = BATCH_BYTES - sum(queue.size_bytes for queue in moving)
        for _ in range(BATCH_RECORDS - sum(len(queue.records) for queue in moving)):
            if room_bytes <= 0 or (message := self.consumer.poll(0)) is None:
                break
            room_bytes -= self._take(message)
        # The consumer's position also steps over markers and aborted records.
        ready = [queue for queue in self.queues.values() if queue.ready]
        positions = self.consumer.position([TopicPartition(*queue.partition) for queue in ready])
        for queue, position in zip(ready, positions, strict=True):
            queue.next_offset = max(queue.next_offset, position.offset)

    def progress(self) -> dict[Partition, int]:
        return {
            partition: queue.work_from(0) if queue.ready or not queue.checkpoint else queue.checkpoint.read_to
            for partition, queue in self.queues.items()
        }

    def is_idle(self) -> bool:
        return (
            all(queue.ready and not queue.records for queue in self.queues.values()) and not self.outdated_checkpoints()
        )

    def checkpoint(self, partition: Partition, offset: int) -> Checkpoint:
        """The checkpoint to commit once the stage has finished the records before `offset`."""
        read_to, topic_id = self.queues[partition].work_from(offset), self.topic_ids[partition.topic]
        return Checkpoint(offset, read_to, topic_id, self._stage.entries_in(partition))

    def outdated_checkpoints(self) -> dict[Partition, int]:
        """The offsets to commit where only markers or a reported gap were passed, which must not count as unread."""
        return {
            partition: queue.done
            for partition, queue in self.queues.items()
            if queue.ready and queue.work_from(0) > (queue.checkpoint.read_to if queue.checkpoint else 0)
        }

    def _open(self, queue: PartitionQueue) -> None:
        queue.prepared = queue.prepared or self._stage.ready(queue.partition, queue.checkpoint)
        if not queue.prepared:
            return
        start = self._watch.start_of(queue.partition, self._stage.resume_from(queue.partition, queue.checkpoint))
        try:
            self.consumer.seek(TopicPartition(*queue.partition, start))
        except KafkaException as failure:  # such as while the client still sets the partition up
            raise NoAnswer(f"cannot go to offset {start} of {queue.partition}: {failure.args[0].str()}") from None
        if queue.checkpoint and queue.checkpoint.read_to != start:
            queue.checkpoint = None
        queue.ready, queue.next_offset = True, start
        queue.done = queue.checkpoint.offset if queue.checkpoint else start

    def _take(self, message: Message | None) -> int:
        if message is None:
            return 0
        if error := message.error():
            _raise_if_lasting(error)
            return 0
        record = Record(message)
        queue = self.queues.get(record.partition)
        if queue is None or not queue.ready or record.offset < queue.next_offset:
            return 0
        size_bytes = len(record.value or b"")
        queue.records.append(record)
        queue.next_offset, queue.size_bytes = record.offset + 1, queue.size_bytes + size_bytes
        self._stage.admit(record)
        return size_bytes

    def _stable_offsets(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        try:
            # Under read_committed, the broker holds its answer back while a transaction has offsets pending.
            return [answer for answer in self.consumer.committed(partitions, timeout=1) if not answer.error]
        except KafkaException as failure:
            if failure.args[0].code() != KafkaError._TIMED_OUT:
                _raise_if_lasting(failure.args[0])
            return []

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # The beginning is always in range, and only holds the place until `_open` has found the real one.
        consumer.incremental_assign(
            [TopicPartition(each.topic, each.partition, OFFSET_BEGINNING) for each in partitions]
        )
        consumer.pause(partitions)
        self.joined = True
        for each in partitions:
            partition = Partition(each.topic, each.partition)
            self.queues[partition] = PartitionQueue(partition)
        self._log("assigned", partitions)

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # Callbacks come only from polls, and the loop polls only between transactions: there is none to end here.
        ours = [each for each in partitions if (each.topic, each.partition) in self.queues]
        for each in ours:
            self._stage.revoked(self.queues.pop(Partition(each.topic, each.partition)).partition)
        self._log("revoked", ours)

    def _log(self, what: str, partitions: list[TopicPartition]) -> None:
        if names := [f"{each.topic}/{each.partition}" for each in partitions]:
            log.info("partitions %s", what, extra={"stage": self._stage.name, "partitions": names})


def _raise_if_lasting(error: KafkaError) -> None:
    if error.code() in _PERMANENT:
        raise CrossfootError(f"Kafka refuses the consumer: {error.str()}")
    if error.code() in _OUT_OF_RANGE:
        raise Reposition(error.str())
    if error.fatal():
        raise StartOver(error.str())
    log.warning("consumer: %s", error.str())
