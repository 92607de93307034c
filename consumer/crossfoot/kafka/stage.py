"""What the loop asks of a stage."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from confluent_kafka import KafkaError, Message

from crossfoot.kafka.checkpoint import Checkpoint
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.sender import ANY_PARTITION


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
        """Asked of a new partition, once its last owner's transaction is settled, until it answers yes."""
        return True

    def resume_from(self, partition: Partition, checkpoint: Checkpoint | None) -> Checkpoint | None:
        """For a stage that knows better than its group where it stopped. Asked once it is ready."""
        return checkpoint

    def entries_in(self, partition: Partition) -> int | None:
        """For the stage that writes the journal: how many entries it holds, with those that were just processed."""
        return None

    def admit(self, record: Record) -> None:  # noqa: B027
        """Told of each record once, as it arrives, so that slow work on it can start."""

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
