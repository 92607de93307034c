"""The index against a real journal, and the command around it."""

import json
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import pytest
from confluent_kafka import TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.local.broker import free_port
from crossfoot.review import queue, server
from crossfoot.review.follower import Follower
from crossfoot.review.index import Position, reading, writing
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


def listed(follower):
    with reading(follower.path) as index:
        return sorted(row["document_id"] for row in queue.rows(index, queue.Selection(view="all"), 1))


def test_the_index_follows_resumes_and_is_rebuilt(gate, journal, tmp_path, caplog):
    with following(gate, tmp_path) as follower:
        journal("a")
        assert follower.wait_for(lambda: listed(follower), 120) == ["a"]
    journal("b")
    with following(gate, tmp_path) as follower:
        assert listed(follower) == ["a", "b"]
        assert follower.path.stat().st_mode & 0o077 == 0
    assert "rebuilding" not in caplog.text
    follower.path.write_bytes(b"not a database" * 100)
    with following(gate, tmp_path) as follower:
        assert listed(follower) == ["a", "b"]


@pytest.mark.parametrize("others", ["x", "xyz"])
def test_an_index_of_another_journal_is_not_believed(gate, journal, tmp_path, others):
    journal("a", "b")
    desk = Desk(tmp_path / "other.sqlite")
    with writing(Follower(gate.cluster, tmp_path).path) as index:
        index.take((Position(0, offset, 0), desk.read(invoice(name))) for offset, name in enumerate(others))
    with following(gate, tmp_path) as follower:
        assert listed(follower) == ["a", "b"]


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


def test_without_the_extra_the_message_names_it(gate, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "flask", None)
    with pytest.raises(CrossfootError, match=r"crossfoot\[review\]"), server.review_page(gate.cluster, tmp_path):
        pass
