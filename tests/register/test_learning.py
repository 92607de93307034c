"""What reviewers dismiss for a supplier is not raised again, and what is unusual for it is."""

import pytest

from crossfoot.judge import read_event
from crossfoot.reports.replay.rejudge import rejudge
from tests.support.bills import bill, book, failed, later
from tests.support.pipeline import Pipeline, rows_of

AMBIGUOUS = [("date_ambiguous", "order_unknown")]


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


def day_first(month, read=None, **fields):
    read_as = {"invoice_date": read or f"2026-{month:02}-11"}
    return later(month, invoice_date=f"11/{month:02}/2026", currency="CAD", read_as=read_as, **fields)


def test_a_doubt_is_raised_once_and_replay_agrees(pipeline, tmp_path):
    first = pipeline.send(day_first(1))
    assert failed(first) == AMBIGUOUS
    decision = pipeline.answer(first, "confirm")
    entry = pipeline.send(event := day_first(2))
    assert (entry.verdict.action, entry.verdict.evidence["invoice_date"].by) == ("book", "reviewer")
    assert [(each.check, each.decision_id) for each in entry.verdict.dismissed] == [
        ("date_ambiguous", decision.decision_id)
    ]
    replayed = rejudge(read_event(event), pipeline.policy, facts=entry.facts)
    assert (replayed.status, replayed.dismissed) == ("accept", entry.verdict.dismissed)
    assert rows_of(pipeline.rebuilt(tmp_path / "again")) == rows_of(pipeline.store)


@pytest.mark.parametrize("other", [{"read": "2026-11-02"}, {"supplier_name": "Kiln Foods"}, {"tenant": "other"}])
def test_but_again_in_another_form_or_for_another_supplier(pipeline, other):
    book(pipeline, day_first(1))
    assert failed(pipeline.send(day_first(2, **other))) == AMBIGUOUS


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize(("outcome", "corrections"), [("void", None), ("correct", {"invoice_date": "2026-11-02"})])
def test_a_correction_or_a_void_unlearns(pipeline, which, outcome, corrections):
    booked = [book(pipeline, day_first(month)) for month in (1, 2)]
    answers = (pipeline.answer(booked[which], outcome, corrections, override="seen") for _ in range(2))
    assert any(each.result == "applied" for each in answers)  # the first may only bring a finding to light
    assert failed(pipeline.send(day_first(3))) == AMBIGUOUS


def test_arithmetic_is_never_learnt_away(pipeline):
    wrong = {"subtotal": "600.00", "tax": "80.00", "more": "Subtotal 600.00\nVAT 80.00"}
    book(pipeline, bill(**wrong))
    assert [check for check, _ in failed(pipeline.send(later(**wrong)))] == ["total_mismatch"]


@pytest.mark.parametrize(
    ("fields", "pattern"),
    [
        ({"more": "Invoice no. 77120", "read_as": {"invoice_number": "77120"}}, "unusual_place"),
        ({"more": "Kiln Foods Ltd\n9 Mill Street", "read_as": {"supplier_name": "Kiln Foods Ltd"}}, "another_name"),
    ],
)
def test_what_is_unusual_for_a_supplier(pipeline, fields, pattern):
    for month in (1, 2):
        book(pipeline, later(month))
    assert ("unusual_for_supplier", pattern) in failed(pipeline.send(later(3, **fields)))


def test_a_new_layout_or_a_resellers_page_is_not(pipeline):
    for month in (1, 2):
        book(pipeline, later(month))
    event = later(3)
    event["source_text"] = event["source_text"].replace("Invoice number", "Invoice #").replace("Total", "Amount due")
    assert failed(pipeline.send(event)) == []
    assert failed(pipeline.send(later(4, supplier_name="Kiln Foods Ltd", more="Marlin Castings Ltd"))) == []


@pytest.mark.parametrize(
    "wrong", [{"read_as": {"currency": "USD"}}, {"read_as": {"total": "575.00"}, "total": "690.00"}]
)
def test_an_override_of_what_the_page_plainly_says_is_not_learnt(pipeline, wrong):
    def misread(month):
        event = later(month, **wrong)
        return event | {"source_text": event["source_text"].replace("Total", "Subtotal 575.00\nVAT 115.00\nTotal")}

    assert book(pipeline, misread(1)).kind == "decision"
    assert pipeline.send(misread(2)).verdict.status == "review"


def priced(month, body, total, **fields):
    event = later(month, total=total, **fields)
    return event | {"source_text": event["source_text"].rpartition("Total ")[0] + body}


AGREED = "Agreed price  EUR {}\nOf which materials  EUR 310.00"


def test_a_total_is_learnt_with_the_figures_around_it(pipeline):
    book(pipeline, priced(1, AGREED.format("2,400.00"), "2400.00"))
    assert failed(pipeline.send(priced(2, AGREED.format("2,900.00"), "2900.00"))) == []
    staged = "Agreed price  EUR 9,000.00\nOf which first stage, billed now  EUR 3,000.00"
    assert pipeline.send(priced(3, staged, "9000.00")).verdict.status == "review"


def test_overriding_a_fault_in_the_money_teaches_nothing(pipeline):
    late = "Total due  EUR {}\nAmount due after 15 June 2026  EUR {}"
    book(pipeline, priced(1, late.format("2,400.00", "2,520.00"), "2520.00"))
    assert pipeline.send(priced(2, late.format("3,000.00", "3,150.00"), "3150.00")).verdict.status == "review"


def test_an_odd_title_is_raised_once(pipeline):
    first, second = (later(month) for month in (1, 2))
    for event in (first, second):
        event["source_text"] = event["source_text"].replace("INVOICE", "PRO FORMA")
    assert book(pipeline, first).kind == "decision"
    assert failed(pipeline.send(second)) == []


@pytest.mark.parametrize(
    ("learning", "findings"),
    [({"enabled": False}, AMBIGUOUS), ({"up_to": {"CAD": "500"}}, AMBIGUOUS), ({"up_to": {"CAD": "700"}}, [])],
)
def test_a_policy_bounds_what_is_learnt(tmp_path, learning, findings):
    pipeline = Pipeline(tmp_path / "books", {"learning": learning})
    book(pipeline, day_first(1))
    assert failed(pipeline.send(day_first(2))) == findings


def test_a_person_withdraws_a_lesson(pipeline, tmp_path):
    booked = book(pipeline, day_first(1))
    lessons = pipeline.store.supplier("default", booked.verdict.supplier_id).dismissed
    assert [each.check for each in lessons.values()] == ["date_ambiguous"]
    assert pipeline.answer(booked, "confirm", withdraws=["another"]).refusal == "stale"
    assert pipeline.answer(booked, "confirm", withdraws=list(lessons)).result == "applied"
    assert failed(pipeline.send(day_first(2))) == AMBIGUOUS
    assert rows_of(pipeline.rebuilt(tmp_path / "again")) == rows_of(pipeline.store)
