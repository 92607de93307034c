"""The register's stage reads cases ahead and commits them in batches. Neither may change what it decides."""

import random
from collections import Counter
from types import SimpleNamespace
from unittest.mock import patch

from crossfoot.service.stages import deciding
from crossfoot.service.stages.register import RegisterStage
from crossfoot.service.storage.journal import entry_of
from tests.support.bills import IBAN, OTHER_IBAN, bill
from tests.support.pipeline import TOPICS, Pipeline, record_of, rows_of
from tests.support.waiting import wait_for

POLICY = {"approval": {"bank_changes": True}}
OUTCOMES = ["confirm", "confirm", "discard", "void", "reopen", "reopen", "decline"]


def busy_day(pipeline, rng, steps):
    """Few bills under few ids, so that most cases bear on those just before them."""
    latest = {}
    for _ in range(steps):
        if latest and rng.random() < 0.7:
            answered, reviewer = rng.choice(list(latest.values())), rng.choice(["ana", "ben"])
            entry = pipeline.insist(answered, rng.choice(OUTCOMES), override="sure", reviewer=reviewer)
        else:
            number = rng.randrange(4)
            event = bill(invoice_number=f"70{number}", total=f"6{number}0.00", iban=rng.choice([IBAN, OTHER_IBAN]))
            entry = pipeline.send(event | {"document_id": f"{number}{rng.choice('ab')}"})
        if entry.verdict:
            latest[entry.document_id] = entry


def stage_on(store, pipeline):
    """Returns a register that has been given the pipeline's cases, and has decided none."""
    cases = pipeline.topics["cases"]
    backend = SimpleNamespace(open=lambda *_: store, reached=lambda _: None)
    fetcher = SimpleNamespace(fetch=lambda partition, offset, timeout: cases[offset], close=lambda: None)
    with patch("crossfoot.service.storage.cases.Fetcher", return_value=fetcher):
        stage = RegisterStage(pipeline.shared, backend)
    wait_for(lambda: stage.ready(cases[0].partition, None))
    for record in cases:
        stage.admit(record)
    return stage


def committed(stage, batch, first_offset):
    """Returns the batch's records in the journal."""
    outputs = [each for record in batch for each in stage.process(record) if each.topic == TOPICS.journal]
    journal = [record_of("journal", offset, each.value) for offset, each in enumerate(outputs, first_offset)]
    for output, record in zip(outputs, journal, strict=True):
        output.on_delivery(None, SimpleNamespace(offset=lambda record=record: record.offset + 1))
    stage.committed()
    return journal


def outcome_of(record):
    return entry_of(record).model_dump(exclude={"decided_at": True, "verdict": {"decided_at"}})


def test_batches_and_aborts_change_nothing(new_store, tmp_path):
    rng, pipeline, store = random.Random(3), Pipeline(tmp_path / "one-by-one.sqlite", POLICY), new_store()
    busy_day(pipeline, rng, 150)
    stage, cases, journal = stage_on(store, pipeline), pipeline.topics["cases"], []
    while batch := cases[len(journal) : len(journal) + rng.randint(1, 30)]:
        if rng.random() < 0.3:
            assert all(map(stage.process, batch))
            stage.aborted()
        else:
            journal += committed(stage, batch, len(journal))
    stage.close()

    assert [*map(outcome_of, journal)] == [*map(outcome_of, pipeline.topics["journal"])]
    applied = Counter(e.decision.outcome for e in map(entry_of, journal) if e.decision and e.result == "applied")
    assert applied.keys() == set(OUTCOMES)
    pipeline.topics["journal"] = journal
    assert rows_of(pipeline.rebuilt(new_store())) == rows_of(store)


def test_suppliers_that_are_looked_up_ahead_are_known_as_they_would_be_in_their_turn(new_store, tmp_path):
    rng, pipeline = random.Random(1), Pipeline(tmp_path / "one-by-one.sqlite")
    names = [f"{name} {trade} Ltd" for name in ("Marlin", "Marlyn", "Otter") for trade in ("Castings", "Castngs", "")]
    for number in range(60):
        given = {"supplier_name": rng.choice(names), "iban": rng.choice([IBAN, IBAN, OTHER_IBAN])}
        event = bill(invoice_number=f"70{number % 25}", total=f"6{number % 25}0.00", **given)
        pipeline.send(event | {"document_id": f"d{number}", "tenant": rng.choice(["north", "south"])})
    stage, cases = stage_on(new_store(), pipeline), pipeline.topics["cases"]
    journal = [record for at in range(0, 60, 20) for record in committed(stage, cases[at : at + 20], at)]
    stage.close()
    assert [*map(outcome_of, journal)] == [*map(outcome_of, pipeline.topics["journal"])]
    assert {"duplicate", "iban_changed"} <= {each.check for one in journal for each in entry_of(one).verdict.findings}


def test_after_an_abort_each_case_is_read_only_once_more(tmp_path):
    pipeline = Pipeline(tmp_path / "one-by-one.sqlite")
    for number in range(20):
        pipeline.send({"supplier_id": str(number), "name": "Marlin Castings Ltd"}, "suppliers")
    stage, cases = stage_on(Pipeline(tmp_path / "books.sqlite").store, pipeline), pipeline.topics["cases"]
    assert all(map(stage.process, cases[:10]))
    stage.aborted()
    with patch.object(deciding, "whole_case_of", wraps=deciding.whole_case_of) as reading:
        assert len(committed(stage, cases, 0)) == len(cases)
    stage.close()
    assert reading.call_count == len(cases)
