"""Where an entry stands in the journal, and so how far the books have got."""

from typing import NamedTuple

from crossfoot.register.journal import Entry


class StoredEntry(NamedTuple):
    """An entry with the bytes that the journal holds for it."""

    partition: int
    sequence: int
    """Counts the partition's entries from 1."""
    entry: Entry
    body: bytes


class Position(NamedTuple):
    """The last entry that was posted from one partition. The checksum tells it from another at the same offset."""

    partition: int
    sequence: int
    offset: int
    checksum: int
    case: int
