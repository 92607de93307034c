"""A consumer's partitions, each with the records that were read from it and are not yet committed."""

import logging
from collections import deque
from dataclasses import dataclass, field

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.stream.cluster import NOT_ALLOWED, NoAnswer, Partition
from crossfoot.stream.reader import Record
from crossfoot.stream.stage import Stage, StartOver

log = logging.getLogger(__name__)

BATCH_RECORDS = 500
BATCH_BYTES = 4 * 1024 * 1024
_BACKLOG_BYTES = 16 * 1024 * 1024
_PERMANENT = NOT_ALLOWED | {KafkaError.INVALID_SESSION_TIMEOUT, KafkaError.INCONSISTENT_GROUP_PROTOCOL}


@dataclass
class Lane:
    """Records stay here until their transaction commits. So an abort needs no seek, and cannot skip one."""

    partition: Partition
    records: deque[Record] = field(default_factory=deque)
    size_bytes: int = 0
    next_offset: int = 0
    """Everything before this has been read."""
    settled: bool = False
    """The last owner's transaction has ended."""
    committed: int | None = None
    """Where that owner stopped."""
    ready: bool = False
    paused: bool = True
    stuck: bool = False
    """The stage could not finish the first record."""

    def done_up_to(self, position: int) -> int:
        """The offset from which work remains. `position` is the consumer's, which also steps over markers."""
        return self.records[0].offset if self.records else max(self.next_offset, position)

    def drop_before(self, offset: int) -> None:
        while self.records and self.records[0].offset < offset:
            self.size_bytes -= len(self.records.popleft().value or b"")


class Lanes:
    def __init__(self, consumer: Consumer, stage: Stage) -> None:
        self.consumer, self._stage = consumer, stage
        self.by_partition: dict[Partition, Lane] = {}
        self.joined = False
        consumer.subscribe(stage.topics, on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._revoked)

    def close(self) -> None:
        self._revoked(self.consumer, [TopicPartition(*partition) for partition in self.by_partition])
        self.consumer.close()

    def open_new(self) -> None:
        """Let the stage prepare each new partition, once it is certain where its last owner stopped."""
        lanes = self.by_partition.values()
        if unsettled := [TopicPartition(*lane.partition) for lane in lanes if not lane.settled]:
            for answer in self._stable_offsets(unsettled):
                lane = self.by_partition[Partition(answer.topic, answer.partition)]
                lane.settled, lane.committed = True, answer.offset if answer.offset >= 0 else None
                lane.next_offset = lane.committed or 0
        for lane in lanes:
            if lane.settled and not lane.ready:
                try:
                    lane.ready = self._stage.ready(lane.partition, lane.committed)
                except NoAnswer as trouble:
                    log.warning("waiting: %s", trouble, extra={"stage": self._stage.name})
                    return

    def regulate(self) -> None:
        """Pause what cannot be worked on, so that the loop can go on polling without reading more of it."""
        for lane in self.by_partition.values():
            # Resuming costs a fetch, so a backlog that was full must first shrink by half.
            limit = (self._stage.backlog + 1) // 2 if lane.paused else self._stage.backlog
            full = len(lane.records) >= limit or lane.size_bytes >= _BACKLOG_BYTES
            pause = not lane.ready or (lane.stuck and full)
            if pause != lane.paused:
                (self.consumer.pause if pause else self.consumer.resume)([TopicPartition(*lane.partition)])
                lane.paused = pause

    def wait(self, idle_seconds: float) -> None:
        """Poll once, waiting only if there is nothing else to do."""
        busy = any(lane.records and not lane.stuck for lane in self.by_partition.values())
        self._take(self.consumer.poll(0 if busy else idle_seconds))

    def fill(self) -> None:
        """Add the records that are at hand, up to a batch."""
        moving = [lane for lane in self.by_partition.values() if not lane.stuck]
        room_bytes = BATCH_BYTES - sum(lane.size_bytes for lane in moving)
        for _ in range(BATCH_RECORDS - sum(len(lane.records) for lane in moving)):
            if room_bytes <= 0 or (message := self.consumer.poll(0)) is None:
                return
            room_bytes -= self._take(message)

    def progress(self) -> dict[Partition, int]:
        positions = self.consumer.position([TopicPartition(*partition) for partition in self.by_partition])
        return {
            lane.partition: lane.done_up_to(at.offset)
            for lane, at in zip(self.by_partition.values(), positions, strict=True)
        }

    def _take(self, message: Message | None) -> int:
        if message is None:
            return 0
        if error := message.error():
            _weigh(error)
            return 0
        record = Record(message)
        lane = self.by_partition.get(record.partition)
        if lane is None or record.offset < lane.next_offset:
            return 0
        size_bytes = len(record.value or b"")
        lane.records.append(record)
        lane.next_offset, lane.size_bytes = record.offset + 1, lane.size_bytes + size_bytes
        self._stage.admit(record)
        return size_bytes

    def _stable_offsets(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        try:
            # Under read_committed, the broker holds its answer back while a transaction has offsets pending.
            return [answer for answer in self.consumer.committed(partitions, timeout=1) if not answer.error]
        except KafkaException as failure:
            if failure.args[0].code() != KafkaError._TIMED_OUT:
                _weigh(failure.args[0])
            return []

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign(partitions)
        consumer.pause(partitions)
        self.joined = True
        for each in partitions:
            partition = Partition(each.topic, each.partition)
            self.by_partition[partition] = Lane(partition)
        self._log("assigned", partitions)

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # Callbacks come only from polls, and the loop polls only between transactions: there is none to end here.
        ours = [each for each in partitions if (each.topic, each.partition) in self.by_partition]
        for each in ours:
            self._stage.revoked(self.by_partition.pop(Partition(each.topic, each.partition)).partition)
        self._log("revoked", ours)

    def _log(self, what: str, partitions: list[TopicPartition]) -> None:
        if names := [f"{each.topic}/{each.partition}" for each in partitions]:
            log.info("partitions %s", what, extra={"stage": self._stage.name, "partitions": names})


def _weigh(error: KafkaError) -> None:
    if error.code() in _PERMANENT:
        raise CrossfootError(f"Kafka refuses the consumer: {error.str()}")
    if error.fatal():
        raise StartOver(error.str())
    log.warning("consumer: %s", error.str())
