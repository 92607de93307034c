"""A committed offset, with what is needed to trust it. The rest travels in the offset's metadata."""

import json
from typing import NamedTuple, Self

from confluent_kafka import TopicPartition

from crossfoot.kafka.cluster import Partition

FORMAT_VERSION = 1


class Checkpoint(NamedTuple):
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
        """None if no offset was committed, or only for an earlier topic of the same name."""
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
        metadata = {"format_version": FORMAT_VERSION, **self._asdict()}
        del metadata["offset"]
        return TopicPartition(*partition, self.offset, json.dumps(metadata))
