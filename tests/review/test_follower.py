"""The page's books against a real journal, and the command around it."""

import json
import socket
import sqlite3
import subprocess
import sys
import urllib.request
import zlib
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

import pytest
from confluent_kafka import TopicPartition

from crossfoot.books.listing import ListQuery
from crossfoot.books.rows import id_of
from crossfoot.books.store import StoreDamaged, StoreError
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.reader import Reader
from crossfoot.local.broker import free_port
from crossfoot.review import server
from crossfoot.review.access import Access, People
from crossfoot.review.client import KafkaClient
from crossfoot.review.source import Follower
from tests.support.command import crossfoot
from tests.support.desk import Desk
from tests.support.events import invoice
from tests.support.waiting import wait_for


@pytest.fixture
def journal(gate, tmp_path):
    """Books invoices of these names, straight into the journal topic."""
    gate.create_topics(partitions=1)
    desk = Desk(tmp_path / "books.sqlite")
    return lambda *names: gate.send([desk.read(invoice(name)).to_json() for name in names], to="journal")


@contextmanager
def following(gate, state_dir):
    follower = Follower(gate.cluster, state_dir)
    follower.start()
    try:
        wait_for(lambda: follower.ready.is_set() or not follower.is_alive(), "the follower")
        yield follower
    finally:
        follower.stop()
        follower.join()


def listed(books):
    return sorted(each.document_id for each in books.listings(ListQuery(), 1000))


def shows(follower, names):
    return follower.wait_for(lambda books: listed(books) == list(names), 120)


def test_the_page_follows_resumes_and_rebuilds(gate, journal, tmp_path, caplog):
    state = tmp_path / "state"
    with following(gate, state) as follower:
        journal("a")
        assert shows(follower, "a")
        assert {path.stat().st_mode & 0o077 for path in (state, *state.iterdir())} == {0}
    journal("b")
    with following(gate, state) as follower:
        assert shows(follower, "ab")
    assert "rebuilding" not in caplog.text
    follower.path.write_bytes(b"not a database" * 100)
    with following(gate, state) as follower:
        assert shows(follower, "ab")


def test_two_pages_share_a_state_folder_and_both_get_over_damage(gate, journal, tmp_path):
    def mended(follower):
        with suppress(StoreError), follower.books() as books:
            return follower.ready.is_set() and listed(books) == list("abcd") and books.document("default", "a")
        return None

    with following(gate, tmp_path) as one, following(gate, tmp_path) as other:
        journal(*"abc")
        assert shows(one, "abc")
        assert shows(other, "abc")
        with one.books() as books:
            assert (books.document("default", "a").changes, len(list(books.history("default", "a")))) == (1, 1)
        with closing(sqlite3.connect(one.path)) as db, db:
            db.execute("UPDATE documents SET body = x'00' WHERE id = ?", [id_of("default", "a")])
        with pytest.raises(StoreDamaged), one.books() as books:
            books.document("default", "a")
        wait_for(lambda: one.ready.is_set() and not one._damaged.is_set(), "the rebuild")
        one.stop()
        one.join()
        journal("d")
        wait_for(lambda: mended(other), "the other page")
        assert (one.failure, other.failure) == (None, None)


@pytest.mark.parametrize("others", ["x", "xyz"])
def test_books_that_the_journal_lacks_stop_the_page_and_are_kept(gate, journal, tmp_path, others):
    journal("a", "b")
    desk = Desk(Follower(gate.cluster, tmp_path).path)
    for name in others:
        desk.read(invoice(name))
    with following(gate, tmp_path) as follower, follower.books() as books:
        assert "the journal was made anew or cut short" in str(follower.failure)
        assert listed(books) == list(others)


@pytest.mark.parametrize("same_journal", [True, False])
def test_the_index_of_the_first_release_is_replaced_only_by_its_own_journal(gate, journal, tmp_path, same_journal):
    journal("a", "b")
    with Reader.of(gate.cluster, gate.topics.journal) as records:
        checksum = zlib.crc32(next(iter(records)).value) if same_journal else 0
    with closing(sqlite3.connect(Follower(gate.cluster, tmp_path).path)) as db:
        db.executescript(
            "CREATE TABLE positions (partition PRIMARY KEY, offset, checksum); PRAGMA user_version = 1001;"
            f"INSERT INTO positions VALUES (0, 0, {checksum})"
        )
    with following(gate, tmp_path) as follower:
        assert shows(follower, "ab") if same_journal else "is kept" in str(follower.failure)


def test_a_journal_that_is_not_whole_stops_the_page(gate, journal, tmp_path):
    journal("a")
    gate.send([b"something else"], to="journal")
    with pytest.raises(CrossfootError, match="is not a journal entry"), server.review_page(gate.cluster, tmp_path):
        pass
    for removal in gate.cluster.admin.delete_records([TopicPartition(gate.topics.journal, 0, 1)]).values():
        removal.result()
    with following(gate, tmp_path / "new") as follower:
        assert "records were removed" in str(follower.failure)


def test_the_command_serves_under_a_path_with_a_token_from_a_file(gate, journal, tmp_path):
    port, token_file = free_port(), tmp_path / "token"
    token_file.write_bytes(b"\xef\xbb\xbfa-token-for-these-tests\r\n")
    url = f"http://localhost:{port}/review/"
    options = ["--port", str(port), "--state-dir", tmp_path, "--token-file", token_file, "--public-url", url]
    command = [sys.executable, "-m", "crossfoot", "review", *gate.options, *options]
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline()) == {"url": url}
            for probe in ("healthz", "readyz"):
                assert browser.open(f"http://127.0.0.1:{port}/{probe}").read() == b"ok\n"
            door = browser.open(url).url
            form, origin = b"name=Ana&token=a-token-for-these-tests", {"Origin": f"http://localhost:{port}"}
            inside = browser.open(urllib.request.Request(door, form, origin))
            assert (door, inside.url) == (f"{url}sign-in", url)
            assert b"Nothing is waiting" in inside.read()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_command_names_what_is_wrong(gate, tmp_path):
    def complaint(*options):
        result = crossfoot("review", *gate.options, "--state-dir", tmp_path, "--wait-seconds", 1, *options)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    assert "does not exist" in complaint("--port", 0)
    assert "cannot read" in complaint("--token-file", tmp_path / "missing")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in complaint("--port", taken.getsockname()[1])


def test_a_misspelt_tenant_in_the_access_file_stops_the_page(gate, journal, tmp_path):
    Catalog(gate.cluster).put_in_force(policy_from({"tenants": {"north": {}}}))
    access = Access(people=People(people={"Ana": {"token": "a-token-for-these-tests", "reviewer": ["nroth"]}}))
    serving = server.serving(gate.cluster, tmp_path, access, server.LOOPBACK, 0)
    with serving as page, pytest.raises(CrossfootError, match='did you mean "north"'):
        page.wait_until_ready()


def test_a_sign_out_that_kafka_did_not_take_is_recorded_once_it_does(gate, journal, monkeypatch):
    def fail_once(*_):
        monkeypatch.undo()
        raise CrossfootError("Kafka timed out")

    monkeypatch.setattr(Catalog, "put_all", fail_once)
    with (
        closing(KafkaClient(gate.cluster, lambda: False)) as one,
        closing(KafkaClient(gate.cluster, lambda: True)) as other,
    ):
        one.end_session("ana's", timedelta(hours=1))
        assert one.has_ended("ana's")
        wait_for(lambda: other.has_ended("ana's"), "the sign-out")


def test_without_the_extra_the_message_names_it(gate, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(CrossfootError, match=r"crossfoot\[review\]"), server.review_page(gate.cluster, tmp_path):
        pass
