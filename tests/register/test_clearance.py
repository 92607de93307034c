"""Nobody books past a finding that they were not shown, nor alone where a second person is asked for."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from crossfoot.files.policy import policy_from
from crossfoot.judge import judge_for_register
from crossfoot.service.stages import deciding
from tests.support.bills import IBAN, OTHER_IBAN, bill, later
from tests.support.events import invoice

LIMIT = {"review": {"above": {"EUR": "1000"}}}
THIRD_IBAN = "BE68539007547034"


def checks(entry):
    return [finding.check for finding in entry.findings]


def changed_bank(pipeline, policy=None):
    pipeline.restart(policy)
    pipeline.send(invoice("known", iban=IBAN))
    return pipeline.send(invoice("new", total="240.00", iban=OTHER_IBAN))


def test_a_confirmation_reads_the_page_again_only_under_another_policy_and_books_the_same(desk_with):
    event, booked = invoice("a", total="1200.00", iban=IBAN, read_as={"invoice_number": "HC-B"}), []
    for policy, readings in ((LIMIT, 0), (LIMIT | {"approval": {"bank_changes": True}}, 1)):
        desk = desk_with(LIMIT)
        review, desk.policy = desk.read(event), policy_from(policy)
        with patch("crossfoot.register.rules.corrections.judge_for_register", wraps=judge_for_register) as reading:
            entry = desk.answer(review, "confirm", decision_id="d", override="the number is on the stamp")
        assert (reading.call_count, entry.verdict.action) == (readings, "book")
        booked.append(entry.model_dump(exclude={"verdict": {"policy"}}))
    assert booked[0] == booked[1]


@pytest.mark.parametrize("override", [None, "given before anything was shown"])
def test_mending_a_reject_books_nothing_that_it_did_not_show(pipeline, override):
    pipeline.restart(LIMIT)
    pipeline.send(invoice("known", iban=IBAN))
    reject = pipeline.send(invoice("new", total="12480.00", iban=OTHER_IBAN, read_as={"invoice_date": "soon"}))
    mended = {"invoice_date": "2026-03-17"}
    refused = pipeline.answer(reject, "correct", mended, override=override)
    assert (refused.refusal, checks(refused)) == ("override_needed", ["amount_above_limit", "iban_changed"])
    assert pipeline.answer(reject, "correct", mended).refusal == "override_needed"
    assert pipeline.answer(reject, "correct", mended, override="blind", reviewer="ben").refusal == "override_needed"
    assert pipeline.answer(reject, "correct", mended, override="phoned them").verdict.action == "book"


def test_an_amendment_past_a_limit_is_shown_first(pipeline):
    pipeline.restart(LIMIT)
    booked = pipeline.send(invoice("a"))
    refused = pipeline.answer(booked, "correct", {"total": "12000.00"}, override="agreed")
    assert "amount_above_limit" in checks(refused)
    assert pipeline.answer(booked, "correct", {"total": "12000.00"}, override="agreed").verdict.action == "amend"


def test_another_account_than_the_one_shown_is_another_finding(pipeline):
    review = changed_bank(pipeline)
    assert "iban_changed" in checks(pipeline.answer(review, "correct", {"iban": THIRD_IBAN}, override="typed"))


def test_a_twin_that_was_booked_meanwhile_is_shown_again(pipeline):
    first = pipeline.send(invoice("first", number="7", read_as={"conflict_detected": True}))
    second = pipeline.send(invoice("second", number="7"))
    assert pipeline.answer(first, "confirm").verdict.action == "book"
    refused = pipeline.answer(second, "confirm", override="the first is still in review")
    assert "which is booked" in refused.findings[0].message


def test_a_tool_can_say_which_refusals_it_has_shown(pipeline):
    booked, lowered = pipeline.send(invoice("a")), {"total": "100.00"}
    refused = pipeline.answer(booked, "correct", lowered, override="agreed", shown_refusals=[])
    assert pipeline.answer(booked, "correct", lowered, override="agreed", shown_refusals=[]).refusal
    assert pipeline.answer(booked, "correct", lowered, override="agreed", shown_refusals=[refused.decision_id]).verdict


@pytest.mark.parametrize(
    ("fields", "result"),
    [
        ({}, "applied"),
        ({"confirmed_accounts": [], "override": "phoned"}, "refused"),
        ({"confirmed_accounts": [OTHER_IBAN]}, "refused"),
        ({"confirmed_accounts": [OTHER_IBAN], "override": "phoned"}, "applied"),
    ],
)
def test_a_tool_that_lists_confirmed_accounts_books_no_other(pipeline, fields, result):
    assert pipeline.answer(changed_bank(pipeline), "confirm", **fields).result == result


def test_a_bank_change_waits_for_a_second_person_who_decides_the_same(pipeline):
    review = changed_bank(pipeline, {"approval": {}})
    for fields in ({}, {"reviewer": "ANA"}, {"reviewer": "ben", "role": "reviewer"}):
        assert pipeline.answer(review, "confirm", **fields).refusal == "approval_needed"
    assert pipeline.document("new").waiting[0] == "approval"
    assert pipeline.replay(review, {"checks": {"iban_changed": "off"}}).refusal == "not_allowed"
    other_values = {"line_items[0].description": "Crane"}
    assert pipeline.answer(review, "correct", other_values, reviewer="ben").refusal == "approval_needed"
    assert pipeline.answer(review, "correct", other_values, reviewer="ben").refusal == "approval_needed"
    verdict = pipeline.answer(review, "correct", other_values, reviewer="zoe").verdict
    assert (verdict.action, verdict.review.reviewer, verdict.extensions["requested_by"]) == ("book", "zoe", "ben")
    assert pipeline.document("new").waiting is None


def test_a_new_reading_ends_a_request_for_approval(pipeline):
    pipeline.answer(changed_bank(pipeline, {"approval": {}}), "confirm")
    again = pipeline.send(invoice("new", total="360.00", iban=OTHER_IBAN))
    assert pipeline.answer(again, "confirm", reviewer="ben").refusal == "approval_needed"


def test_renaming_the_supplier_does_not_spare_a_bank_change_its_approval(pipeline):
    review = changed_bank(pipeline, {"approval": {}})
    answers = [pipeline.answer(review, "correct", {"supplier_name": "Quite Other"}, override="x") for _ in range(2)]
    assert answers[-1].refusal == "approval_needed"


@pytest.mark.parametrize(
    ("total", "currency", "refusal"),
    [("480.00", "EUR", None), ("600.00", "EUR", "approval_needed"), ("12.00", "GBP", "approval_needed")],
)
def test_an_override_above_the_limit_needs_approval(pipeline, total, currency, refusal):
    pipeline.restart({"approval": {"overrides_above": {"EUR": "500"}}})
    review = pipeline.send(invoice("a", total=total, currency=currency, read_as={"tax": "1.00"}))
    assert pipeline.answer(review, "confirm", override="agreed").refusal == refusal


def test_confirmed_bank_changes_and_limits_are_no_doubts_about_the_reading(pipeline):
    pipeline.answer(changed_bank(pipeline, LIMIT), "confirm")
    pipeline.answer(pipeline.send(invoice("large", total="1200.00", iban=IBAN)), "confirm")
    last = pipeline.answer(pipeline.send(invoice("odd", total="36.00", read_as={"conflict_detected": True})), "confirm")
    counted = [pipeline.store.counts(measure, last.decided_at.replace(year=2020)) for measure in ("reviews", "doubts")]
    assert [each["", True] for each in counted] == [3, 1]


def test_voiding_the_earlier_bill_does_not_make_a_new_account_the_first(pipeline):
    pipeline.answer(pipeline.send(invoice("known", iban=IBAN)), "void")
    review = pipeline.send(invoice("new", total="240.00", iban=OTHER_IBAN))
    assert [finding.check for finding in review.verdict.findings] == ["iban_changed"]


def test_an_amendment_or_a_reject_under_another_name_is_still_a_bank_change(pipeline):
    pipeline.restart({"approval": {}})
    booked = pipeline.send(invoice("known", iban=IBAN))
    reject = pipeline.send(invoice("new", total="240.00", iban=OTHER_IBAN, read_as={"invoice_date": "soon"}))
    for entry, corrections in ((booked, {"iban": OTHER_IBAN}), (reject, {"invoice_date": "2026-03-17"})):
        answers = [
            pipeline.answer(entry, "correct", corrections | {"supplier_name": "HCL"}, override="x") for _ in "12"
        ]
        assert [each.refusal for each in answers] == ["override_needed", "approval_needed"]


def test_an_override_passes_no_finding_that_its_own_correction_caused(pipeline):
    booked, lowered = pipeline.send(invoice("a")), {"total": "100.00"}
    answers = [pipeline.answer(booked, "correct", lowered, override="agreed") for _ in range(2)]
    assert [each.refusal for each in answers] == ["override_needed", None]


@pytest.mark.parametrize("step", [1, -1])
def test_two_people_who_each_discard_one_copy_do_not_lose_the_bill(pipeline, step):
    copies = [pipeline.send(invoice(name, number="7", read_as={"conflict_detected": True})) for name in "ab"]
    one, other = copies[::step]
    assert pipeline.answer(one, "discard", reviewer="ben").result == "applied"
    refused = pipeline.answer(other, "discard", shown_refusals=[])
    assert (refused.refusal, [each.expected for each in refused.findings]) == ("override_needed", [one.document_id])
    assert pipeline.answer(other, "discard", shown_refusals=[refused.decision_id]).result == "applied"


@pytest.mark.parametrize("copy_is_booked", [False, True])
def test_the_last_booked_copy_is_not_voided_unseen(pipeline, copy_is_booked):
    booked, copy = (pipeline.send(invoice(name, number="7")) for name in "ab")
    if copy_is_booked:
        copy = pipeline.answer(copy, "confirm", override="another bill")
    assert pipeline.answer(copy, "void" if copy_is_booked else "discard", reviewer="ben").result == "applied"
    refused = pipeline.answer(booked, "void")
    assert (refused.refusal, [each.expected for each in refused.findings]) == ("override_needed", ["b"])
    assert pipeline.answer(booked, "void").verdict.action == "void"


def test_copies_of_a_booked_bill_are_discarded_at_once(pipeline):
    _, *copies = (pipeline.send(invoice(name, number="7")) for name in "abc")
    assert [pipeline.answer(each, "discard").result for each in copies] == ["applied", "applied"]


@pytest.mark.parametrize(
    ("read_as", "closing", "status", "revision"),
    [
        ({"conflict_detected": True}, "discard", "review", 1),
        ({"total": "?"}, "discard", "reject", 1),
        ({}, "void", "review", 3),
    ],
)
def test_a_closed_document_is_reopened_and_booked(pipeline, read_as, closing, status, revision):
    first = pipeline.send(invoice("a", read_as=read_as))
    assert pipeline.answer(first, "reopen").refusal == "not_allowed"
    reopened = pipeline.answer(pipeline.answer(first, closing), "reopen")
    assert (reopened.verdict.status, pipeline.document("a").waiting[0]) == (status, status)
    assert pipeline.answer(first, "confirm").refusal == "stale"
    booked = pipeline.answer(reopened, "correct", {"total": "120.00"}).verdict
    assert (booked.action, booked.revision, booked.checks["total_not_on_page"]) == ("book", revision, "passed")


def test_a_reopened_copy_is_still_a_duplicate(pipeline):
    discarded = pipeline.answer(pipeline.send(invoice("a", number="7", read_as={"conflict_detected": True})), "discard")
    assert pipeline.answer(pipeline.send(invoice("b", number="7")), "confirm").verdict.action == "book"
    assert "duplicate" in checks(pipeline.answer(pipeline.answer(discarded, "reopen"), "confirm", override="mine"))


def test_a_request_that_is_turned_down_leaves_the_document_in_review(pipeline):
    review = changed_bank(pipeline, {"approval": {}})
    assert pipeline.answer(review, "decline").refusal == "not_allowed"
    pipeline.answer(review, "confirm")
    assert pipeline.answer(review, "decline", reviewer="ben", role="reviewer").refusal == "not_allowed"
    declined = pipeline.answer(review, "decline", reviewer="zoe", role="approver")
    assert (declined.result, declined.verdict, pipeline.document("new").waiting[0]) == ("applied", None, "review")
    assert pipeline.answer(review, "confirm", reviewer="zoe").refusal == "approval_needed"


def test_a_document_whose_page_is_gone_is_not_reopened(pipeline, monkeypatch):
    discarded = pipeline.answer(changed_bank(pipeline), "discard")
    whole = deciding.Context
    monkeypatch.setattr(deciding, "Context", lambda *a, **k: replace(whole(*a, **k), reading_at=lambda _: None))
    assert pipeline.answer(discarded, "reopen").refusal == "not_allowed"


def test_a_changed_account_needs_a_second_person_again_after_a_new_name_and_a_void(pipeline):
    pipeline.restart({"approval": {}})
    pipeline.send(bill(iban=IBAN))
    review, renamed = pipeline.send(later(iban=OTHER_IBAN)), {"supplier_name": "Other Metals BV"}
    for reviewer in ("ana", "ana", "zoe"):
        booked = pipeline.answer(review, "correct", renamed, override="taken over", reviewer=reviewer)
    reopened = pipeline.answer(pipeline.answer(booked, "void"), "reopen")
    alone = pipeline.answer(reopened, "confirm", override="fine", reviewer="ben", confirmed_accounts=[OTHER_IBAN])
    assert alone.refusal == "approval_needed"


def test_an_older_twin_does_not_hide_one_that_was_booked_meanwhile(pipeline):
    pipeline.send(invoice("a", number="7", total="100.00"))
    second = pipeline.send(invoice("b", number="7", total="690.00"))
    third = pipeline.send(invoice("c", number="7", total="695.00"))
    assert pipeline.answer(second, "confirm", override="another bill", shown_refusals=[]).verdict.action == "book"
    refused = pipeline.answer(third, "confirm", override="another bill", shown_refusals=[])
    assert (refused.refusal, {each.expected for each in refused.findings}) == ("override_needed", {"a", "b"})
