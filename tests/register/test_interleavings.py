"""The register's promises under seeded interleavings, checked on what it published and on nothing that it keeps."""

import random
from collections import Counter

from tests.support.desk import post_to
from tests.support.events import decision, invoice
from tests.support.pipeline import rows_of

NUMBERS = {"A-1": 1, "a 1": 1, "A-2": 2, "A/02": 2, "A-3": 3}
LENIENT = {"checks": {"source_missing": "off"}}


def step(desk, rng, sent):
    answerable = [entry for entry in desk.journal[-8:] if entry.verdict]
    kind = rng.choice(["reading"] * 4 + ["decision"] * 5 + ["replay"] * 3 + ["again"]) if answerable else "reading"
    if kind == "reading":
        event = {"source_text": None} if rng.random() < 0.4 else {}
        event |= {"extracted_at": f"2026-09-01T10:{rng.randrange(60):02}:00Z"} if rng.random() < 0.2 else {}
        read_as = {"total": "abc"} if rng.random() < 0.1 else {}
        number, total = rng.choice(list(NUMBERS)), rng.choice(["120.00", "240.00", "360.00"])
        sent.append((desk.read, invoice(rng.choice("pqrst"), number=number, total=total, read_as=read_as, event=event)))
    elif kind == "decision":
        outcome = rng.choice(["confirm", "confirm", "correct", "discard", "void"])
        corrections = {"invoice_number": rng.choice(list(NUMBERS))} if outcome == "correct" else None
        override = "sure" if rng.random() < 0.15 else None
        sent.append((desk.decide, decision(rng.choice(answerable).verdict, outcome, corrections, override=override)))
    elif kind == "replay":
        desk.replay(rng.choice(answerable), LENIENT, rng.choice(["book", "book", "audit"]))
        return
    send, message = rng.choice(sent) if kind == "again" else sent[-1]
    send(message)


def check_the_ledger(verdicts):
    booked, revisions, touched = {}, Counter(), set()
    for verdict in verdicts:
        name, by_person = verdict.document_id, verdict.decided_by == "reviewer"
        if verdict.status == "accept":
            revisions[name] += 1
            assert verdict.revision == revisions[name]
            assert (name in booked) == (verdict.action != "book")
            assert by_person or (verdict.revision == 1 and name not in touched)
            booked.pop(name, None)
            if verdict.action != "void":
                number = NUMBERS[verdict.document["invoice_number"]]
                assert number not in booked.values() or verdict.review.override
                booked[name] = number
        if by_person:
            touched.add(name)
    assert len({verdict.verdict_id for verdict in verdicts}) == len(verdicts)


def test_nothing_is_booked_twice_and_the_journal_alone_rebuilds_the_books(desk_with, new_store):
    rng, happened = random.Random(0), Counter()
    for _ in range(15):
        desk, sent = desk_with({"audit": {"rate": 0.3}}), []
        for _ in range(50):
            step(desk, rng, sent)
        verdicts = [entry.published_verdict for entry in desk.journal if entry.published_verdict]
        check_the_ledger(verdicts)
        happened.update(word for verdict in verdicts for word in (verdict.action, verdict.decided_by))

        rebuilt = new_store()
        for entry in desk.journal:
            post_to(rebuilt, entry)
        assert rows_of(rebuilt) == rows_of(desk.store)
    assert all(happened[word] for word in ("book", "amend", "void", "reviewer", "replay"))
