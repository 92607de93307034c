"""What the first release stored is still read, whole. The files in v1/ are records as they stood in Kafka."""

import base64
import json
from pathlib import Path

import pytest

from crossfoot import load_policy
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.layout import inspect_layout
from crossfoot.kafka.sender import Sender
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.paths import leaves
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict
from crossfoot.register.cases import read_case
from crossfoot.register.journal import Entry
from crossfoot.second_pass.batches import Receipt
from crossfoot.service.storage.cases import is_case_of
from tests.support.desk import Desk, post_to
from tests.support.events import invoice

FOLDER = Path(__file__).parent / "v1"


def records(role):
    for line in map(json.loads, (FOLDER / f"{role}.jsonl").read_text(encoding="utf-8").splitlines()):
        yield line["offset"], line["key"], line["text"].encode() if "text" in line else base64.b64decode(line["base64"])


def values(role):
    return [value for _, _, value in records(role)]


JOURNAL = [Entry.from_json(value) for value in values("journal")]


@pytest.mark.parametrize("role", ["cases", "second-pass", "second-pass-batch", "journal"])
def test_no_value_of_an_internal_record_is_lost(role):
    read = Entry.from_json if role == "journal" else read_case
    assert values(role)
    for stored in values(role):
        assert (
            dict(leaves(json.loads(stored))).items()
            <= dict(leaves(json.loads(Model.to_json(read(read(stored).to_json()))))).items()
        )


def test_published_avro_says_what_the_journal_says():
    codec = Codec()
    published = [
        codec.read_published(Verdict, each) for role in ("accept", "review", "reject") for each in values(role)
    ]
    without_pages = {each.verdict_id: each.model_copy(update={"source_text": None}) for each in published}
    assert without_pages == {each.verdict.verdict_id: each.verdict for each in JOURNAL if each.published_verdict}
    assert all(codec.read_published(Verdict, each).source_text for each in values("audit"))
    results = [codec.read_published(DecisionResult, each) for each in values("decision-results")]
    assert results == [entry.decision_result() for entry in JOURNAL if entry.kind == "decision"]


def test_the_books_are_rebuilt_and_go_on_as_they_would_have(tmp_path):
    desk = Desk(tmp_path / "books.sqlite")
    cases = {offset: read_case(value) for offset, _, value in records("cases")}
    desk.cases = [cases.get(offset) for offset in range(max(cases) + 1)]
    for entry in JOURNAL:
        post_to(desk.store, entry)
    latest = {entry.document_id: entry for entry in JOURNAL if entry.verdict}

    judged = [cases[entry.case] for entry in JOURNAL if entry.kind == "reading" and entry.verdict]
    assert {desk.read(case.message).result for case in judged if case.message} == {"repeated"}
    decisions = [entry.decision.model_dump() for entry in JOURNAL if entry.decision and entry.result == "applied"]
    assert {desk.decide(decision).result for decision in decisions} == {"repeated"}
    assert desk.read(invoice("new", number="HC-LARGE")).verdict.findings[0].expected == "large"
    assert desk.answer(latest["twin"], "confirm").refusal == "override_needed"
    assert desk.answer(latest["misread"], "void").verdict.revision == 2
    assert desk.answer(latest["broken"], "correct", {"total": "120.00"}).verdict.action == "book"
    desk.store.close()


def test_the_catalog_opens_and_the_policy_file_keeps_its_digest(gate):
    gate.create_topics(partitions=1)
    with Sender(gate.cluster, gate.topics.catalog) as sender:
        for _, key, value in records("catalog"):
            sender.send(key, value, key)
    catalog, policy = Catalog(gate.cluster), load_policy(FOLDER / "policy.toml")
    assert catalog.read().stored.keys() == {key for _, key, _ in records("catalog")}
    assert inspect_layout(gate.cluster, catalog).partitions == 1
    assert catalog.policy(policy.digest).settings == policy.settings
    assert policy.digest == next(entry.verdict.policy for entry in JOURNAL if entry.verdict)
    (batch,) = (value for key, value in catalog.read().stored.items() if key.startswith("batch/"))
    assert batch.items() <= Receipt.model_validate(batch).model_dump().items()


def test_each_entry_is_known_to_belong_with_its_case():
    cases = {offset: value for offset, _, value in records("cases")}
    assert all(is_case_of(entry, cases[entry.case]) for entry in JOURNAL)
