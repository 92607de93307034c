"""What the loop asks of a stage and of the watch on the topics, and the checkpoints that it commits."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, Self

from confluent_kafka import KafkaError, Message, TopicPartition

from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.sender import ANY_PARTITION


class Checkpoint(NamedTuple):
    """A committed offset, with what is needed to trust it. The rest travels in the offset's metadata."""

    offset: int
    """After the last record that is done."""
    read_to: int
    """The same, but past the transaction markers that follow it. What expires from here on was never read."""
    topic_id: str | None = None
    """None for an offset that Crossfoot did not commit this way, such as one that an operator set."""
    entries: int | None = None
    """Of the register: how many entries the journal's partition held."""

    @classmethod
    def of(cls, committed: TopicPartition, topic_id: str) -> Self | None:
        """Reads a group's checkpoint. None if it has none, or only one for an earlier topic of the same name."""
        if committed.offset < 0:
            return None
        try:
            match json.loads((committed.metadata or "").rstrip("\0")):
                case {"format_version": 1, "read_to": int(read_to), "topic_id": its_id, "entries": entries}:
                    return cls(committed.offset, read_to, topic_id, entries) if its_id == topic_id else None
        except ValueError:
            pass
        return cls(committed.offset, committed.offset)

    def for_kafka(self, partition: Partition) -> TopicPartition:
        metadata = {"format_version": 1, "read_to": self.read_to, "topic_id": self.topic_id, "entries": self.entries}
        return TopicPartition(*partition, self.offset, json.dumps(metadata))


class Output(NamedTuple):
    topic: str
    key: str
    value: bytes
    partition: int = ANY_PARTITION
    """By default, the key's."""
    on_delivery: Callable[[KafkaError | None, Message], None] | None = None


class StartOver(Exception):
    """The stage's clients or state can no longer be trusted. It starts again from what Kafka has committed."""


class Reposition(StartOver):
    """A topic was made again, or an offset is gone. Starting over finds out what was lost, and where to go on."""


class TopicWatch(Protocol):
    """Knows whether the topics are still the ones that the offsets belong to. `service.watch` describes each method."""

    ids: dict[str, str]

    def existing(self, topics: Iterable[str]) -> list[str]: ...

    def confirm(self, topics: Iterable[str]) -> None: ...

    def start_of(self, partition: Partition, checkpoint: Checkpoint | None) -> int: ...


class Stage(ABC):
    """Turns records into outputs, which the loop commits in one transaction with the records' offsets.

    All methods are called from the loop's thread, never within a transaction, and must return promptly:
    the loop polls in between. Only `process` has to be written.
    """

    name: str
    topics: list[str]
    backlog = 1
    """How many records of a partition may wait behind one that is not done, before the partition is paused."""

    def ready(self, partition: Partition, checkpoint: Checkpoint | None) -> bool:
        """Whether the stage can take a new partition's records. Asked once the last owner's transaction has ended."""
        return True

    def resume_from(self, partition: Partition, checkpoint: Checkpoint | None) -> Checkpoint | None:
        """Where to go on reading, for a stage that keeps its own record of that. Asked once the stage is ready."""
        return checkpoint

    def entries_in(self, partition: Partition) -> int | None:
        """How many entries the journal holds, with those that were just processed. Only the register knows."""
        return None

    def admit(self, record: Record) -> None:  # noqa: B027
        """Hears of each record once, as it arrives, so that slow work on it can start."""

    @abstractmethod
    def process(self, record: Record) -> list[Output] | None:
        """The record's outputs, or None for "not yet": the record is then offered again, before any behind it.

        Raising `Unavailable` or `NoAnswer` means the same, and is logged. After an abort, every record
        since the last commit is offered again.
        """

    def confirm(self) -> None:  # noqa: B027
        """Comes before each commit. Raising `NoAnswer` aborts it."""

    def committed(self) -> None:  # noqa: B027
        """All that was processed since the last commit or abort is now published."""

    def aborted(self) -> None:  # noqa: B027
        """All that was processed since the last commit or abort is void."""

    def revoked(self, partition: Partition) -> None:  # noqa: B027
        """The partition is no longer ours, and neither are its admitted records. Comes also before `close`."""

    def close(self) -> None:  # noqa: B027
        """The service is ending."""
