"""Makes and migrates the tables. A migration is a file in `migrations/`, whose effect never changes once released."""

import uuid
from importlib.resources import files
from typing import NamedTuple

from psycopg.sql import SQL, Identifier

from crossfoot.books.postgres.connection import LONG_SECONDS, Connection, Database
from crossfoot.errors import CrossfootError

_LOCK = 0x63726F73  # keeps two replicas from migrating at once


class Installation(NamedTuple):
    id: str
    journal_id: str
    """Kafka's id of the journal that the books follow."""


def migrations() -> list[str]:
    scripts = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda script: script.name)
    first, *later = (script.read_text(encoding="utf-8") for script in scripts)
    return [files("crossfoot.books").joinpath("tables.sql").read_text(encoding="utf-8") + first, *later]


def migrate(database: Database, journal_id: str) -> Installation:
    """Brings the tables up to this version. A database that belongs to no journal yet is given to this one."""
    with database.session(LONG_SECONDS) as db, db.transaction():
        db.run("SET LOCAL idle_in_transaction_session_timeout = '30s'")
        db.run("SELECT pg_advisory_xact_lock(%s)", _LOCK)
        if db.info.parameter_status("server_encoding") != "UTF8":
            raise CrossfootError(f"{database} must have the encoding UTF8")
        version = _version(db, database)
        # IF NOT EXISTS would need the right to create a schema even where it exists.
        if not db.rows("SELECT 1 FROM pg_namespace WHERE nspname = 'crossfoot'"):
            db.run("CREATE SCHEMA crossfoot")
        trigrams = "SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = %s"
        for (name,) in db.rows(trigrams, "pg_trgm"):
            db.execute(SQL("SET LOCAL search_path = crossfoot, {}").format(Identifier(name)))
        if not version:
            db.run("CREATE TABLE migrations (version integer PRIMARY KEY, applied_at timestamptz DEFAULT now())")
        for number, script in enumerate(migrations()[version:], version + 1):
            db.run(script)
            db.run("INSERT INTO migrations VALUES (%s)", number)
        db.run("INSERT INTO installation VALUES (%s, %s) ON CONFLICT DO NOTHING", uuid.uuid4().hex, journal_id)
        return Installation(*db.rows("SELECT id, journal_id FROM installation")[0])


def installation_of(database: Database) -> Installation | None:
    """Returns whose books the database holds, or None if it holds none. It changes nothing."""
    with database.session() as db:
        version = _version(db, database)  # no migration so far changes what a reader sees
        return Installation(*db.rows("SELECT id, journal_id FROM installation")[0]) if version else None


def follow_journal(database: Database, journal_id: str) -> None:
    migrate(database, journal_id)
    database.rows("UPDATE installation SET journal_id = %s RETURNING id", journal_id)


def _version(db: Connection, database: Database) -> int:
    if not db.rows("SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('crossfoot', 'migrations')"):
        return 0
    version: int = db.rows("SELECT max(version) FROM migrations")[0][0]
    if version > len(migrations()):
        raise CrossfootError(f"{database} was migrated by a later version of Crossfoot")
    return version
