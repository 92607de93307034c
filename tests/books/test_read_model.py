import os
import stat
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfoot.books import sqlite
from crossfoot.books.journal_copy import journal_copy
from crossfoot.books.listing import ListQuery
from crossfoot.books.position import StoredEntry, outline_of
from crossfoot.books.projection import post_or_undo
from crossfoot.books.scope import Scope
from crossfoot.books.sqlite import SqliteStore, scratch_books, snapshot, spool
from crossfoot.messages.verdict import Change
from tests.support.desk import START, Desk, post_to
from tests.support.events import invoice
from tests.support.json_values import json_values

LIMIT = {"review": {"above": {"EUR": "100"}}}


def answers(books):
    readings = [(each.case, each.said) for each in books.readings(Scope())]
    return readings, books.listings(ListQuery(), 100)


def test_the_register_and_a_reader_get_the_same_answers(tmp_path):
    desk = Desk(tmp_path / "books.sqlite", LIMIT | {"audit": {"rate": 1}})
    corrected = desk.answer(desk.read(invoice("a")), "correct", {"line_items[0].description": "Crane"})
    desk.answer(corrected, "confirm")
    desk.answer(desk.read(invoice("b", total="24.00")), "void")
    desk.read(invoice("c", total="36.00"))
    desk.read(invoice("c", total="48.00"))
    desk.read(invoice("c", read_as={"total": "?"}))
    with scratch_books() as books:
        for entry in desk.journal:
            post_to(books, entry, lookups=False)
        readings, listings = answers(books)
    assert (readings, listings) == answers(desk.store)
    assert readings == [(0, "corrected"), (3, "voided"), (5, None), (6, None), (7, None)]
    assert [(each.standing, each.summary.total) for each in listings] == [
        ("booked", "120.00"),
        ("voided", "24.00"),
        ("amendment", "48.00"),
    ]
    assert [desk.store.document("default", name).changes for name in "bc"] == [2, 2]


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_copy_of_the_journal_follows_a_document_that_is_reopened(tmp_path, is_whole):
    desk = Desk(tmp_path / "books.sqlite", LIMIT)
    desk.answer(desk.answer(desk.answer(desk.read(invoice("a")), "discard"), "reopen"), "confirm")
    bodies = [entry.to_json() for entry in desk.journal]
    with journal_copy(is_whole=is_whole) as copy:
        copy.add(((0, offset, outline_of(body), body) for offset, body in enumerate(bodies)), Scope())
        assert [each.said for each in copy.readings(Scope())] == ["confirmed"]
        assert copy.document("default", "a").booking


def test_a_discard_that_is_restored_without_its_reopening_still_stops_a_copy(tmp_path):
    desk, restored = Desk(tmp_path / "books.sqlite"), Desk(tmp_path / "restored.sqlite")
    desk.answer(desk.answer(desk.answer(desk.read(invoice("a", number="HC-1")), "void"), "reopen"), "discard")
    booking, void, _, discard = desk.journal
    for entry in (booking, void, discard):
        post_to(restored.store, entry)
    assert restored.read(invoice("b", number="HC-1")).verdict.status == "review"


def test_books_without_lists_count_the_same_queue(tmp_path):
    desk = Desk(tmp_path / "books.sqlite", LIMIT)
    with scratch_books() as books:
        books.keeps_lists = False

        def queued(entry):
            post_to(books, entry)
            assert books.queue() == desk.store.queue()
            return {waiting: size for waiting, (size, _) in books.queue().items()}

        assert queued(review := desk.read(invoice("a"))) == {"review": 1}
        assert queued(desk.read(invoice("b", total="24.00"))) == {"review": 1}
        assert queued(desk.answer(review, "confirm")) == {}
        assert queued(desk.read(invoice("b", total="36.00"))) == {"review": 1}


def test_claims_and_links_are_found_under_many_keys_at_once(tmp_path):
    desk = Desk(tmp_path / "books.sqlite")
    desk.read(invoice("a", number="77"))
    desk.store.rollback()
    assert desk.store.keys_in_use("default", [f"debit {number}" for number in range(600)]) == {"debit 77"}
    assert desk.store.linked("default", *map(str, range(600)), "has bookings") == [""]


def test_an_entry_that_cannot_be_posted_is_undone_alone_and_nothing_is_committed(tmp_path):
    desk = Desk(tmp_path / "books.sqlite")
    kept, undone = (
        StoredEntry(0, n, entry, entry.to_json()) for n, entry in enumerate(map(desk.read, map(invoice, "ab")), 1)
    )
    store = SqliteStore(tmp_path / "other.sqlite")
    post_or_undo(kept, store)
    with patch.object(store, "put_listings", side_effect=[LookupError, None]), pytest.raises(LookupError):
        post_or_undo(undone, store)
    assert [store.document("default", name) is None for name in "ab"] == [False, True]
    with snapshot(store.path) as books:
        assert books.tenants_with("a") == []
    store.commit(kept.position)
    assert (store.tenants_with("a"), store.counts("verdicts", START).total()) == (["default"], 1)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return Desk(tmp_path_factory.mktemp("books") / "books.sqlite")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(["supplier_name", "total", "currency", "iban", "invoice_date"]), json_values))
def test_whatever_was_extracted_can_be_listed(desk, fields):
    name = f"odd-{len(desk.journal)}"
    desk.read(invoice(name, read_as=fields))
    assert desk.store.listing("default", name).document_id == name


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's list of open files")
def test_a_spool_groups_by_key_in_a_file_that_nobody_else_can_open():
    with spool(Change) as changes:
        for number in range(600):
            changes.add(Change(field=str(number), old="x" * 10_000), "ba"[number % 2])
        files = [each.stat() for each in Path("/proc/self/fd").iterdir() if "etilqs" in os.path.realpath(each)]
        assert {(stat.S_IMODE(each.st_mode), each.st_nlink) for each in files} == {(0o600, 0)}
        groups = [[int(each.field) for each in group] for group in changes.groups()]
    assert groups == [list(range(1, 600, 2)), list(range(0, 600, 2))]


def test_a_file_that_was_closed_cleanly_is_not_scanned_until_something_touches_it(tmp_path, monkeypatch):
    path, scans, is_sound = tmp_path / "books.sqlite", [], sqlite._is_sound
    monkeypatch.setattr(sqlite, "_is_sound", lambda path, scan: scans.append(scan) or is_sound(path, scan))
    SqliteStore(path).close_cleanly()
    SqliteStore(path).close()
    SqliteStore(path).close_cleanly()
    os.utime(path, (0, 0))
    SqliteStore(path).close()
    assert scans == [False, True, True]
