"""Where an entry stands in the journal, and so how far the books have got."""

import zlib
from typing import NamedTuple

from crossfoot.register.journal import Entry


class StoredEntry(NamedTuple):
    """An entry with the bytes that the journal holds for it."""

    partition: int
    sequence: int
    """Counts the partition's entries from 1."""
    entry: Entry
    body: bytes
    offset: int = -1
    """Known only to whoever read it from the journal."""
    case: bytes | None = None
    """For books that keep it."""

    @property
    def position(self) -> "Position":
        return Position(self.partition, self.sequence, self.offset, zlib.crc32(self.body), self.entry.case)


class Position(NamedTuple):
    """The last entry that was posted from one partition. The checksum tells it from another at the same offset."""

    partition: int
    sequence: int
    offset: int
    checksum: int
    case: int
