"""Makes and migrates the tables. A migration is a file in `migrations/`, which is never changed once released."""

import uuid
from importlib.resources import files
from typing import NamedTuple

from crossfoot.books.postgres.connection import LONG_SECONDS, Connection, Database
from crossfoot.errors import CrossfootError

_LOCK = 0x63726F73  # keeps two replicas from migrating at once


class Installation(NamedTuple):
    id: str
    journal_id: str
    """Kafka's id of the journal that the books follow."""


def migrations() -> list[str]:
    scripts = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


def migrate(database: Database, journal_id: str) -> Installation:
    """Brings the tables up to this version. Books without entries are given to this journal."""
    with database.session(LONG_SECONDS) as db, db.transaction():
        db.execute("SET LOCAL idle_in_transaction_session_timeout = '30s'")
        db.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        if db.info.parameter_status("server_encoding") != "UTF8":
            raise CrossfootError(f"{database} must have the encoding UTF8")
        version, scripts = _version(db, database), migrations()
        if not version:
            db.execute("CREATE SCHEMA IF NOT EXISTS crossfoot")
            db.execute("CREATE TABLE migrations (version integer PRIMARY KEY, applied_at timestamptz DEFAULT now())")
        for number, script in enumerate(scripts[version:], version + 1):
            db.execute(script.encode())
            db.execute("INSERT INTO migrations VALUES (%s)", [number])
        db.execute("INSERT INTO installation VALUES (%s, %s) ON CONFLICT DO NOTHING", [uuid.uuid4().hex, journal_id])
        db.execute(
            "UPDATE installation SET journal_id = %s WHERE NOT EXISTS (SELECT FROM positions WHERE sequence > 0)",
            [journal_id],
        )
        return _installation(db)


def installation_of(database: Database) -> Installation:
    """For whoever only reads."""
    with database.session() as db:
        if (version := _version(db, database)) < len(migrations()):
            state = "is of an earlier version" if version else "holds no books"
            raise CrossfootError(f"{database} {state}: start `crossfoot run --database` on it first")
        return _installation(db)


def follow_journal(database: Database, journal_id: str) -> None:
    with database.session() as db:
        db.execute("UPDATE installation SET journal_id = %s", [journal_id])


def _version(db: Connection, database: Database) -> int:
    if not db.execute("SELECT FROM pg_tables WHERE (schemaname, tablename) = ('crossfoot', 'migrations')").rowcount:
        return 0
    version: int = db.execute("SELECT max(version) FROM migrations").fetchall()[0][0]
    if version > len(migrations()):
        raise CrossfootError(f"{database} was migrated by a later version of Crossfoot")
    return version


def _installation(db: Connection) -> Installation:
    return Installation(*db.execute("SELECT id, journal_id FROM installation").fetchall()[0])
