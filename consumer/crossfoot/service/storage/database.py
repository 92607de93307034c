"""What the catalog records of books that are in a database."""

from typing_extensions import TypedDict

from crossfoot.books.rows import keyed_digests
from crossfoot.kafka.catalog import Key, Recorded
from crossfoot.register.tombstones import id_mark
from crossfoot.service.high_water import REACHED


class RecordedErasure(TypedDict):
    entry: str
    """Its journal entry, which holds none of the data."""
    document: str | None
    """The keyed digest of the document's id."""


ERASURES = Key("erasure", RecordedErasure)
"""By their ids. They outlast the journal and the database, so that a restore of an older backup can repeat them."""
ERASURE_KEY = Key("erasure-key", str)
"""The key of the digests that erasures leave. Of several, the first holds."""
ENTRIES_REACHED = REACHED / "entries"
"""By partition, how many entries the journal has had."""


def erasure_key_in(recorded: Recorded) -> bytes | None:
    return bytes.fromhex(key) if (key := recorded.first(ERASURE_KEY)) else None


def document_digest(key: bytes | None, tenant: str, document_id: str) -> str:
    (keyed,) = keyed_digests(key, tenant, [id_mark(document_id)]).values()
    return keyed.hex()
