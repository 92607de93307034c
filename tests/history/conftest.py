import uuid

import pytest

from tests.support.archive import archive
from tests.support.desk import Desk
from tests.support.events import invoice
from tests.support.gate import Gate
from tests.support.operator import expire

POLICY = {"review": {"above": {"EUR": "500"}}, "audit": {"rate": 0.5}, "checks": {"source_missing": "off"}}


@pytest.fixture(scope="package")
def history(brokers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    desk = Desk(folder / "books.sqlite", POLICY)
    desk.answer(desk.read(invoice("expired", total="600.00")), "confirm")

    event = invoice("life", read_as={"currency": None}, event={"event_id": "first-reading", "extractor": "ocr-2"})
    review = desk.read(event)
    desk.read(event)
    desk.answer(review, "confirm")
    booked = desk.answer(review, "correct", {"currency": "EUR"}, note="printed \x1b[2J by the total")
    desk.replay(booked, {"tolerance": {"EUR": "0.05"}})
    desk.read(invoice("life", event={"tenant": "north"}))

    desk.answer(desk.read(invoice("large", total="720.00", supplier_name="HARBOUR CRANES")), "confirm")
    desk.answer(desk.read(invoice("both", total="840.00", read_as={"currency": None})), "discard")
    desk.answer(desk.read(invoice("voided", total="24.00")), "void")
    desk.read(invoice("reissued", total="36.00"))
    desk.answer(desk.read(invoice("reissued", total="48.00")), "confirm")
    audited = next(entry for n in range(99) if (entry := desk.read(invoice(f"audited-{n}"))).audit)
    desk.answer(audited, "confirm")
    with Gate(brokers, f"test-{uuid.uuid4().hex[:12]}", folder) as gate:
        archive(desk, gate)
        expire(gate, "cases", 1)
        gate.policies = list(desk.policies)
        yield gate
