"""The service's own stages in one thread, with a list in place of each topic. By default it commits each record."""

import time
from collections import defaultdict
from types import SimpleNamespace
from unittest.mock import patch

from crossfoot.books.erasing import erase
from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import SqliteStore
from crossfoot.files.policy import policy_from
from crossfoot.kafka.catalog import Recorded
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.layout import CARRIERS, TopicSizes
from crossfoot.kafka.reader import Record
from crossfoot.kafka.topics import INPUTS, Topics
from crossfoot.messages.decision import DecisionResult, Erasure
from crossfoot.messages.verdict import Source, Verdict
from crossfoot.register.cases import ErasureCase
from crossfoot.service.metrics import Metrics
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.deciding import Decider
from crossfoot.service.stages.intake import CheckStage, ForwardStage
from crossfoot.service.stages.second_pass.waiting import LiveStage, ModelMetrics
from crossfoot.service.storage.journal import entry_of
from crossfoot.text import jsontext
from tests.support.desk import START, opened
from tests.support.events import decision
from tests.support.postgres import query

MIB = 1024 * 1024
TOPICS = Topics.named("test")


def record_of(role, offset, value, timestamp_ms=None):
    record = Record.__new__(Record)
    record.partition, record.offset, record.value = Partition(TOPICS.of(role), 0), offset, value
    record.key, record.headers = None, None
    record.timestamp_ms = int(time.time() * 1000) if timestamp_ms is None else timestamp_ms
    return record


class Pipeline:
    """Its internal topics are the smallest that the service starts with."""

    def __init__(self, store, policy=None, output_format="avro", outgoing_bytes=MIB):
        self.store, self.topics, self._policies = opened(store), defaultdict(list), {}
        sizes = {name: 8 * MIB if role in CARRIERS else outgoing_bytes for role, name in TOPICS.all().items()}
        self._layout, self._output_format = TopicSizes(1, sizes), output_format
        self._roles = {name: role for role, name in TOPICS.all().items()}
        self._recorded, self._commits = {}, True
        self.restart(policy)

    def restart(self, policy=None):
        self.policy = self.record_policy(policy)
        cluster = SimpleNamespace(topics=TOPICS, registry=None)
        catalog = SimpleNamespace(
            policy=self._policies.get,
            read=lambda: Recorded(self._recorded),
            put=lambda key, value: self._recorded.update({key.name: value}),
        )
        self.metrics = Metrics(self.policy)
        shared = StageContext(cluster, self._layout, catalog, self.policy, self._output_format, self.metrics)
        self.shared = shared
        self._codec = shared.codec()
        self._stages = dict.fromkeys(INPUTS, ForwardStage(shared))
        self._stages["extractions"] = CheckStage(shared, None)
        self._stages["second-pass"] = LiveStage(shared, None, ModelMetrics(self.metrics))
        fetcher = SimpleNamespace(fetch=lambda partition, offset, timeout: self.topics["cases"][offset])
        with patch("crossfoot.service.storage.cases.Fetcher", return_value=fetcher):
            self._decider = Decider(shared)

    def record_policy(self, settings):
        policy = policy_from(settings or {})
        return self._policies.setdefault(policy.digest, policy)

    def send(self, message, to="extractions", *, offset=None, timestamp_ms=None, commit=None):
        """Takes a mapping or a record's value through every stage, and returns its journal entry."""
        self._commits = self._commits if commit is None else commit
        value = jsontext.render(message) if isinstance(message, dict) else message
        record = record_of(to, len(self.topics[to]) if offset is None else offset, value, timestamp_ms)
        self.topics[to].append(record)
        if to == "cases":
            return self._register(record)
        output = self.process(to, record)
        return self.send(output.value, self._roles[output.topic])

    def process(self, role, record):
        stage = self._stages[role]
        stage.admit(record)
        (output,) = stage.process(record)
        stage.committed()
        assert len(output.value) <= self._layout.room(output.topic)
        return output

    def answer(self, entry, outcome, corrections=None, **fields):
        return self.send(decision(entry.verdict, outcome, corrections, **fields), "decisions")

    def insist(self, entry, outcome, corrections=None, **fields):
        """Answers, and answers again if that shows new findings."""
        first = self.answer(entry, outcome, corrections, **fields)
        return self.answer(entry, outcome, corrections, **fields) if first.refusal == "override_needed" else first

    def replay(self, entry, policy, action="book", **fields):
        verdict = entry.verdict
        ids = {"tenant": verdict.tenant, "document_id": verdict.document_id, "replaces": verdict.verdict_id}
        return self.send(ids | {"policy": self.record_policy(policy).digest, "action": action} | fields, "replays")

    def document(self, document_id):
        return self.store.document("default", document_id)

    def failures(self):
        (family,) = (each for each in self.metrics.registry.collect() if each.name == "crossfoot_record_failures")
        return {sample.labels["stage"]: sample.value for sample in family.samples if sample.value}

    def erase(self, tenant, document_id=None):
        sequence = next(self.store.history(tenant, document_id)).sequence if document_id else None
        erasure = Erasure(erasure_id="e", of="document" if document_id else "tenant", document_entry=sequence)
        source = Source(topic="crossfoot erase", partition=0, offset=0)
        self.send(ErasureCase(tenant=tenant, source=source, received_at=START, erasure=erasure).to_json(), "cases")

    def rebuilt(self, store):
        """The books that the journal alone gives."""
        store = opened(store)
        for sequence, record in enumerate(self.topics["journal"], 1):
            entry = entry_of(record)
            stored = StoredEntry(0, sequence, entry, record.value, sequence, self.topics["cases"][entry.case].value)
            post(stored, store)
            store.commit(stored.position)
        return store

    def _register(self, record):
        journal = self.topics["journal"]
        stored, outputs = self._decider.decide(record, len(journal) + 1, self.store)
        stored = stored._replace(offset=stored.sequence)
        if stored.entry.erases:
            self.store.rollback()
            erase(stored, self.store, lambda: None)
        elif self._commits:
            self.store.commit(stored.position)
        self.metrics.count_committed([stored.entry])
        assert len(stored.body) <= self._layout.room(TOPICS.journal)
        journal.append(record_of("journal", len(journal), stored.body))
        for output in outputs:
            assert len(output.value) <= self._layout.room(output.topic)
            model = DecisionResult if output.topic == TOPICS.decision_results else Verdict
            self.topics[self._roles[output.topic]].append(self._codec.read_published(model, output.value))
        return stored.entry


def rows_of(store):
    if isinstance(store, SqliteStore):
        return sorted(line for line in store.connection.db.iterdump() if line.startswith("INSERT"))
    tables = query(store.url, "SELECT tablename FROM pg_tables WHERE schemaname = 'crossfoot' ORDER BY 1")
    return query(
        store.url, " UNION ALL ".join(f"SELECT t::text FROM crossfoot.{name} t" for (name,) in tables) + " ORDER BY 1"
    )
