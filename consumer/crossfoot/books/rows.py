"""How both stores write their rows' bodies."""

import zlib
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import msgspec

from crossfoot.books.store import StoreDamaged

T = TypeVar("T")

# Every time zone is a whole number of quarter hours from UTC, so any zone's day is a run of buckets.
_BUCKET_SECONDS = 900
_encode = msgspec.msgpack.Encoder().encode
_decoder: Any = cache(msgspec.msgpack.Decoder)


def bucket_of(moment: datetime) -> int:
    return int(moment.timestamp()) // _BUCKET_SECONDS


def packed(value: object) -> bytes:
    # A database checks its structure and not its content, so each row carries a checksum of its own.
    body = _encode(value)
    return zlib.crc32(body).to_bytes(4) + body


def unpacked(row: object, kind: type[T]) -> T:
    if not isinstance(row, bytes) or row[:4] != zlib.crc32(row[4:]).to_bytes(4):
        raise StoreDamaged("a row of the books does not match its checksum")
    value: T = _decoder(kind).decode(row[4:])
    return value


def compressed(body: bytes) -> bytes:
    # For an entry of a few kilobytes, setting up zlib's default tables takes as long as compressing it.
    compressor = zlib.compressobj(level=1, wbits=12, memLevel=5)
    return compressor.compress(body) + compressor.flush()


def decompressed(body: bytes) -> bytes:
    try:
        return zlib.decompress(body)
    except (zlib.error, TypeError):
        raise StoreDamaged("an entry of the books does not match its checksum") from None
