"""What the commands make of a journal that is not whole, and of cases that are not their entries'."""

from contextlib import closing
from datetime import timedelta

import pytest

from crossfoot.review.client import KafkaClient
from tests.support.archive import archive, crossfoot
from tests.support.desk import Desk
from tests.support.events import invoice
from tests.support.operator import expire

LIMIT = {"review": {"above": {"EUR": "100"}}}
COMMANDS = [("explain", "a"), ("examples",), ("replay",)]


@pytest.mark.parametrize(("fault", "words"), [("truncated", "records were removed"), ("gap", "where entry 2 is due")])
def test_a_journal_with_entries_missing_is_named(gate, tmp_path, fault, words):
    desk = Desk(tmp_path / "books.sqlite", LIMIT)
    desk.answer(desk.answer(desk.read(invoice("a")), "confirm"), "void")
    for sequence, entry in enumerate(desk.journal, 1):
        entry.sequence = sequence
    if fault == "gap":
        del desk.journal[1], desk.cases[1]
    archive(desk, gate)
    if fault == "truncated":
        expire(gate, "journal", 1)
    for command in COMMANDS:
        ran = crossfoot(*command, *gate.options)
        assert (ran.code, ran.out) == (1, "")
        assert words in ran.err


def test_a_page_at_the_right_offset_is_not_shown_for_another_reading(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", LIMIT)
    desk.read(invoice("a"))
    desk.insist(desk.read(invoice("a", read_as={"currency": None})), "correct", {"currency": "EUR"}, override="ok")
    desk.read(invoice("a", event={"tenant": "north"}))
    desk.cases = [desk.cases[offset] for offset in (1, 3, 2, 0)]
    archive(desk, gate)

    steps = [step for each in crossfoot("explain", *gate.options, "a").lines for step in each["steps"]]
    assert [(step["event"], step["expired"]) for step in steps if step["entry"]["kind"] == "reading"] == [
        (None, True)
    ] * 3
    assert crossfoot("examples", *gate.options).lines == []
    assert crossfoot("replay", *gate.options).json["left_out"] == {"expired": 3}
    with closing(KafkaClient(gate.cluster, lambda: True)) as page:
        assert [page.reading(0, desk.journal[offset], desk.store) for offset in (0, 1, 3)] == [None] * 3


def test_a_range_that_starts_within_a_documents_life_gets_only_its_own_decisions(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", LIMIT)
    review = desk.read(invoice("reviewed"))
    desk.answer(desk.read(invoice("booked")), "confirm")
    booking = desk.read(invoice("voided", total="24.00"))
    desk.read(invoice("reviewed", read_as={"total": "abc"}))
    desk.answer(review, "confirm")
    desk.insist(desk.read(invoice("booked", total="240.00")), "correct", {"total": "120.00"}, override="as before")
    desk.answer(booking, "void")
    assert {entry.result for entry in desk.journal if entry.refusal != "override_needed"} == {"applied"}
    for record in (*desk.journal[:4], *desk.cases[:4]):
        record.received_at -= timedelta(days=30)
    archive(desk, gate)

    labelled = crossfoot("examples", *gate.options, "labelled", "--since", "2026-09-01")
    assert "Readings that a person ruled on: 1." in labelled.err
    assert crossfoot("replay", *gate.options, "--since", "2026-09-01").json["replayed"] == 2
