"""A real PostgreSQL of the tests' own, which can be killed and frozen."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from crossfoot.books.postgres.connection import Database
from crossfoot.books.postgres.schema import migrate
from crossfoot.books.postgres.store import PostgresStore, take_over
from crossfoot.local.broker import free_port
from tests.support.tools import require
from tests.support.waiting import wait_for

PASSWORD = "a-password-for-these-tests"
_QUICK = {"fsync": "off", "full_page_writes": "off", "jit": "off", "max_connections": 400}
# A statement goes on after its client has ended, and holds its locks.
END_OTHER_SESSIONS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
"""
_EMPTY_THE_BOOKS = f"""{END_OTHER_SESSIONS};
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT tablename FROM pg_tables
        WHERE schemaname = 'crossfoot' AND tablename NOT IN ('installation', 'migrations')
    LOOP
        EXECUTE format('DELETE FROM crossfoot.%I', name);
    END LOOP;
END $$
"""


class Postgres(AbstractContextManager):
    def __init__(self, *, durable=False):
        """Unless it is `durable`, it outlasts a kill and not a loss of power."""
        self._bin, self.port = Path(require("initdb")).resolve().parent, free_port()
        self._settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        self._settings |= {"shared_buffers": "1GB", "max_wal_size": "4GB"} if durable else _QUICK
        self._folder = Path(tempfile.mkdtemp(prefix="crossfoot-postgres-"))
        self._as = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": "/"}  # it refuses to run as root
        (self._folder / "password").write_text(PASSWORD)
        if self._as["user"]:
            shutil.chown(self._folder, self._as["user"])
        line = [
            self._bin / "initdb",
            "--no-sync",
            "--auth=password",
            "--encoding=UTF8",
            "--locale=C",
            "--username=test",
        ]
        line += [f"--pwfile={self._folder / 'password'}", self._folder / "data"]
        subprocess.run(line, check=True, capture_output=True, **self._as)
        self.start()
        self._migrated, self._spare = None, []

    @classmethod
    def at(cls, port):
        """One that another process runs. It cannot be killed or frozen."""
        server = cls.__new__(cls)
        server._bin, server.port, server._migrated = Path(require("initdb")).resolve().parent, port, None
        server._spare = []
        return server

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        line = [self._bin / "postgres", "-D", self._folder / "data"]
        line += [f"--{name}={value}" for name, value in self._settings.items()]
        self._process = subprocess.Popen(line, stderr=subprocess.DEVNULL, **self._as)
        wait_for(self._answers, "PostgreSQL")

    def kill(self):
        psutil.Process(self._process.pid).suspend()
        children = self._signal_all(psutil.Process.kill)
        self._process.wait()
        wait_for(lambda: not any(map(_is_alive, children)), "its processes to end")

    @contextmanager
    def frozen(self):
        self._signal_all(psutil.Process.suspend)
        try:
            yield
        finally:
            self._signal_all(psutil.Process.resume)

    def url(self, name):
        return f"postgresql://test:{PASSWORD}@127.0.0.1:{self.port}/{name}?sslmode=disable"

    def new_database(self, copy_of=None):
        """Gives the address of an empty one, or of a copy of the one at an address."""
        name, template = f"books_{uuid.uuid4().hex}", _name_in(copy_of) if copy_of else "template0"
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:

            def copied():  # unless a service has connected again
                db.execute(
                    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [template]
                )
                with suppress(psycopg.errors.ObjectInUse):
                    return db.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")

            wait_for(copied, "a new database")
        return self.url(name)

    def put_in_place_of(self, url, other):
        """At once, as its clients see it."""
        names = _name_in(url), _name_in(other)
        with psycopg.connect(self.url("postgres"), autocommit=True) as db:
            db.execute(f"ALTER DATABASE {names[0]} ALLOW_CONNECTIONS false")
            db.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [names[0]])
            db.execute("ALTER DATABASE {0} RENAME TO {0}_before; ALTER DATABASE {1} RENAME TO {0}".format(*names))

    @contextmanager
    def store(self, *, reuse=False):
        """Empty books of partition 0. With `reuse`, the database is emptied for the next test, which is quicker."""
        if self._migrated is None:
            self._migrated = self.new_database()
            migrate(Database(self._migrated), "journal")
        database = Database(url := self._spare.pop() if reuse and self._spare else self.new_database(self._migrated))
        store = PostgresStore(database, 0, take_over(database, 0))
        store.url = url
        yield store
        database.close()
        if reuse:
            query(url, _EMPTY_THE_BOOKS)
            self._spare.append(url)
        else:
            query(self.url("postgres"), f"DROP DATABASE {_name_in(url)} WITH (FORCE)")

    def dump(self, url):
        line = [self._bin / "pg_dump", "--data-only", url]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout

    def _signal_all(self, send):
        server = psutil.Process(self._process.pid)
        children = server.children()
        for process in (server, *children):
            with suppress(psutil.NoSuchProcess):
                send(process)
        return children

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL has ended"
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as db:
        found = db.execute(statement)
        return found.fetchall() if found.description else None


def _name_in(url):
    return url.rpartition("/")[2].partition("?")[0]


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
