"""Where an entry stands in the journal, and so how far the books have got."""

import zlib
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from crossfoot.errors import CrossfootError
from crossfoot.register.cases import CaseKind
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


class _Verdict(msgspec.Struct):
    verdict_id: str
    action: str | None = None


class _Erasure(msgspec.Struct):
    of: str | None = None


class _Source(msgspec.Struct):
    topic: str
    partition: int
    offset: int


class Origin(msgspec.Struct, kw_only=True):
    """The input record that a case, and then its entry, was made of."""

    tenant: str
    source: _Source
    received_at: datetime
    format_version: Literal[1] = 1


class Outline(Origin):
    """The few fields that say what an entry is about. Reading them takes a fraction of the time that parsing does."""

    kind: CaseKind
    decided_at: datetime
    case: int = -1
    """A backup holds neither this nor the next."""
    sequence: int | None = None
    document_id: str | None = None
    fingerprints: list[str] = []
    verdict: _Verdict | None = None
    erasure: _Erasure | None = None


origin_of = msgspec.json.Decoder(Origin).decode
outline_of = msgspec.json.Decoder(Outline).decode


def parsed_entry(body: bytes, parse: Callable[[bytes], Entry] = Entry.from_json) -> Entry:
    """Parses an entry of which only the outline has been read so far."""
    try:
        return parse(body)
    except (ValueError, ArithmeticError, RecursionError):
        case = outline_of(body).case
        raise CrossfootError(f"this version of Crossfoot cannot read the journal's entry for case {case}") from None
