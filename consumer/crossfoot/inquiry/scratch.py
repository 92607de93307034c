"""A database for what would not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from crossfoot.errors import CrossfootError

_CACHE_KIB = 64 * 1024


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """SQLite unlinks a nameless database as it opens it, so not even a kill leaves invoices on the disk."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_CACHE_KIB}")
            yield database
    except sqlite3.OperationalError as error:
        raise CrossfootError(f"cannot keep a temporary file ({error}); set TMPDIR to a folder with room") from None
