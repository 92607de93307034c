"""The table of a document's life, cell by cell."""

import json
from decimal import Decimal

import pytest

from tests.support.events import decision, invoice

NO_CURRENCY = {"currency": None}


def outcome(entry):
    if entry.result != "applied":
        return entry.refusal or entry.result
    return entry.verdict and (entry.verdict.action or entry.verdict.status)


def failed(entry):
    return {finding.check for finding in entry.verdict.deciding_findings}


def in_review(desk):
    return desk.read(invoice("a", event={"source_text": None}))


def broken(desk):
    return desk.read(invoice("a", read_as={"invoice_date": "2026-13-45"}))


def booked(desk):
    return desk.read(invoice("a"))


def proposed(desk):
    booked(desk)
    return desk.read(invoice("a", total="240.00"))


def discarded(desk):
    return desk.answer(in_review(desk), "discard")


def voided(desk):
    return desk.answer(booked(desk), "void")


def revived(desk):
    voided(desk)
    return desk.read(invoice("a", total="240.00"))


@pytest.mark.parametrize(
    ("state", "reading", "confirm", "correct", "discard", "void"),
    [
        (in_review, "book", "book", "book", "reject", "not_allowed"),
        (broken, "book", "invalid_correction", "book", "reject", "not_allowed"),
        (booked, "review", "not_allowed", "amend", "not_allowed", "void"),
        (proposed, "review", "amend", "amend", "reject", "void"),
        (discarded, "review", "not_allowed", "not_allowed", "not_allowed", "not_allowed"),
        (voided, "review", "not_allowed", "not_allowed", "not_allowed", "not_allowed"),
        (revived, "review", "book", "book", "reject", "not_allowed"),
    ],
)
def test_each_state_answers_each_message(desk_with, state, reading, confirm, correct, discard, void):
    def after(act):
        desk = desk_with()
        return outcome(act(desk, state(desk)))

    assert after(lambda desk, _: desk.read(invoice("a", total="360.00"))) == reading
    assert after(lambda desk, last: desk.answer(last, "confirm")) == confirm
    fix = {"invoice_date": "2026-03-18"}
    assert after(lambda desk, last: desk.insist(last, "correct", fix, override="seen on paper")) == correct
    assert after(lambda desk, last: desk.answer(last, "discard")) == discard
    assert after(lambda desk, last: desk.answer(last, "void")) == void


def test_a_decision_on_an_unknown_document_or_of_another_tenant_is_refused(desk):
    assert outcome(desk.answer(in_review(desk), "confirm", tenant="other")) == "unknown_document"


@pytest.mark.parametrize("state", [in_review, broken, booked, proposed, discarded, voided])
def test_a_repeat_changes_nothing_whatever_its_event_id(desk, state):
    state(desk)
    before = desk.store.document("default", "a")
    assert outcome(desk.read(desk.cases[0].message | {"event_id": "new", "metadata": 1})) == "repeated"
    assert desk.store.document("default", "a") == before


def test_another_spelling_of_the_same_values_is_a_repeat(desk):
    booked(desk)
    assert outcome(desk.read(invoice("a", read_as={"total": Decimal(120), "currency": "eur"}))) == "repeated"


def test_a_reading_that_agrees_with_the_correction_is_a_repeat(desk):
    desk.answer(desk.read(invoice("a", read_as=NO_CURRENCY)), "correct", {"currency": "EUR"})
    assert outcome(desk.read(invoice("a"))) == "repeated"


def test_an_earlier_reading_never_overrides_a_later_one(desk):
    later = desk.read(invoice("a", read_as=NO_CURRENCY, event={"extracted_at": "2026-09-01T10:00:00Z"}))
    assert outcome(desk.read(invoice("a", event={"extracted_at": "2026-09-01T11:59:00+02:00"}))) == "late"
    assert desk.store.document("default", "a").open.verdict_id == later.verdict.verdict_id


def test_a_mistyped_year_does_not_silence_a_document(desk):
    desk.read(invoice("a", read_as=NO_CURRENCY, event={"extracted_at": "2062-09-01T10:00:00Z"}))
    assert outcome(desk.read(invoice("a", event={"extracted_at": "2026-09-01T11:00:00Z"}))) == "book"


def test_a_reading_that_was_overtaken_on_its_way_is_late(desk):
    desk.read(invoice("a", read_as=NO_CURRENCY), offset=9)
    assert outcome(desk.read(invoice("a"), offset=8)) == "late"


def test_a_broken_reading_does_not_make_earlier_ones_late(desk):
    desk.read(invoice("a", read_as={"total": "abc"}, event={"extracted_at": "2026-09-01T10:00:00Z"}))
    assert outcome(desk.read(invoice("a", event={"extracted_at": "2026-09-01T09:00:00Z"}))) == "book"


@pytest.mark.parametrize("state", [in_review, booked, proposed, discarded, voided])
def test_a_broken_reading_leaves_the_document_as_it_was(desk, state):
    state(desk)
    before = desk.store.document("default", "a")
    assert outcome(broken(desk)) == "reject"
    assert desk.store.document("default", "a") == before


def test_a_new_reading_replaces_the_open_review_and_keeps_its_age(desk):
    first = in_review(desk)
    since, desk.now = desk.now, desk.now.replace(hour=15)
    second = desk.read(invoice("a", read_as=NO_CURRENCY))
    assert second.verdict.replaces == first.verdict.verdict_id
    assert desk.store.queue() == {"review": (1, since.timestamp())}
    assert outcome(desk.answer(first, "confirm")) == "stale"


def test_a_proposal_shows_what_differs_and_its_discard_leaves_the_booking(desk):
    booking, proposal = booked(desk), desk.read(invoice("a", total="240.00"))
    assert ("total", "120.00", "240.00") in [(f.field, f.expected, f.found) for f in proposal.verdict.findings]
    assert outcome(desk.answer(booking, "void")) == "stale"
    desk.answer(proposal, "discard")
    void = desk.answer(booking, "void").verdict
    assert (void.revision, void.payable, void.document) == (2, 0, None)


def test_a_proposal_corrected_back_to_the_booking_publishes_nothing(desk):
    booked(desk)
    proposal = desk.read(invoice("a", read_as={"invoice_number": "HC-8"}))
    entry = desk.answer(proposal, "correct", {"invoice_number": "HC-A"})
    assert (entry.result, entry.verdict, desk.store.queue()) == ("applied", None, {})


def test_revisions_go_on_after_a_void(desk):
    assert desk.answer(revived(desk), "confirm").verdict.revision == 3


def test_failing_checks_need_an_override_and_a_mere_look_does_not(desk_with):
    desk = desk_with({"review": {"above": {"EUR": "100"}}})
    assert outcome(desk.answer(booked(desk), "confirm")) == "book"
    review = desk.read(invoice("b", read_as=NO_CURRENCY))
    refused = desk.answer(review, "confirm", override="  ")
    assert (refused.refusal, [each.check for each in refused.findings]) == (
        "override_needed",
        ["required_missing", "amount_above_limit"],
    )
    verdict = desk.answer(review, "confirm", override="petty cash").verdict
    assert (verdict.action, verdict.review.override, verdict.checks["required_missing"]) == (
        "book",
        "petty cash",
        "failed",
    )


@pytest.mark.parametrize(
    "corrections",
    [
        {"total": "abc"},
        {"total": None},
        {"totl": "1.00"},
        {"totl": None},
        {"line_items[0].amont": "1.00"},
        {"line_items[7].amount": "1.00"},
        {"total.x": "1"},
        {"": "1"},
        {"document_type": "bill"},
        {"document_type": {"a": 1}},
    ],
)
def test_a_correction_that_cannot_be_made_is_refused_even_with_an_override(desk, corrections):
    assert outcome(desk.answer(in_review(desk), "correct", corrections, override="sure")) == "invalid_correction"


def test_an_extraction_that_was_no_json_can_be_typed_in(desk):
    event = invoice("a")
    reject = desk.read(event | {"extraction": "Sorry, I cannot read this."})
    assert desk.answer(reject, "correct", event["extraction"]).verdict.payable == 120


@pytest.mark.parametrize("written", [dict, json.dumps])
def test_a_corrected_reject_lists_only_what_was_corrected(desk, written):
    event = invoice("a", read_as={"invoice_date": "2026-13-45", "currency": "eur", "document_type": "Bill"})
    reject = desk.read(event | {"extraction": written(event["extraction"])})
    (change,) = desk.answer(reject, "correct", {"invoice_date": "2026-03-17"}).verdict.changes
    assert (change.field, change.old, change.new) == ("invoice_date", "2026-13-45", "2026-03-17")


def test_the_type_can_be_corrected_but_a_payable_never_becomes_a_record(desk):
    credit = desk.insist(booked(desk), "correct", {"document_type": "credit_note"}, override="it is one")
    assert (credit.verdict.action, credit.verdict.payable) == ("amend", -120)
    assert outcome(desk.answer(credit, "correct", {"document_type": "quote"}, override="x")) == "not_allowed"
    quote = desk.read(invoice("q", event={"document_type": "quote"}))
    assert outcome(desk.insist(quote, "correct", {"document_type": "invoice"}, override="x")) == "book"


def test_a_decision_id_stands_for_one_message(desk):
    review = desk.read(invoice("a", read_as=NO_CURRENCY))
    refused = decision(review.verdict, "confirm", decision_id="d")
    mended = refused | {"override": "fine"}
    outcomes = [desk.decide(message) for message in (refused, refused, mended, mended, refused, mended)]
    assert list(map(outcome, outcomes)) == ["override_needed"] * 2 + ["book", "repeated", "id_reused", "repeated"]
    assert outcomes[-1].decision_result().verdict_id == outcomes[2].verdict.verdict_id


LENIENT = {"required": {"invoice": []}}


def test_a_replay_books_an_open_review_once(desk):
    review = desk.read(invoice("a", currency=None))
    assert outcome(desk.replay(review, {"audit": {"rate": 0.5}})) == "override_needed"
    verdict = desk.replay(review, LENIENT).verdict
    assert (verdict.action, verdict.decided_by, verdict.replaces) == ("book", "replay", review.verdict.verdict_id)
    assert outcome(desk.replay(review, LENIENT)) == "repeated"
    assert outcome(desk.replay(review, LENIENT | {"audit": {"rate": 1}})) == "stale"


def test_a_replay_yields_to_a_person_and_to_a_twin_booked_since(desk):
    gone = desk.read(invoice("a", currency=None))
    desk.answer(gone, "discard")
    assert outcome(desk.replay(gone, LENIENT)) == "stale"
    first, twin = desk.read(invoice("b", currency=None)), desk.read(invoice("c", number="HC-B"))
    desk.answer(twin, "confirm")
    assert [finding.check for finding in desk.replay(first, LENIENT).findings] == ["duplicate"]


@pytest.mark.parametrize(
    ("answer", "corrections", "expected"),
    [("confirm", None, None), ("correct", {"currency": "EUR"}, "amend"), ("discard", None, "void")],
)
def test_the_first_decision_on_a_review_wins_even_if_a_replay_was_quicker(desk, answer, corrections, expected):
    review = desk.read(invoice("a", currency=None))
    desk.replay(review, LENIENT)
    assert outcome(desk.insist(review, answer, corrections, override="seen on paper")) == expected
    assert outcome(desk.answer(review, "discard")) == "stale"


def test_a_replay_never_amends_or_revives(desk_with):
    for state in (proposed, revived):
        desk = desk_with()
        assert outcome(desk.replay(state(desk), LENIENT)) == "override_needed"


def test_a_replay_opens_a_booking_for_audit_until_a_person_stands_behind_it(desk):
    booking = booked(desk)
    audit = desk.replay(booking, LENIENT, "audit")
    assert (audit.audit, audit.published_verdict, desk.store.queue().keys()) == (True, None, {"audit"})
    assert desk.answer(audit, "confirm").result == "applied"
    assert outcome(desk.replay(booking, {}, "audit")) == "stale"
    assert desk.store.document("default", "a").revision == 1
