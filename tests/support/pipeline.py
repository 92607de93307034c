"""The service's own stages in one thread, with a list in place of each topic. Every record is committed at once."""

import time
import zlib
from collections import defaultdict
from types import SimpleNamespace
from unittest.mock import patch

from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import Store
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.verdict import Verdict
from crossfoot.policy_file import policy_from
from crossfoot.stream.cluster import Partition
from crossfoot.stream.layout import CARRIERS, Layout
from crossfoot.stream.metrics import Metrics
from crossfoot.stream.reader import Record
from crossfoot.stream.stages.check import CheckStage
from crossfoot.stream.stages.context import StageContext
from crossfoot.stream.stages.deciding import Decider
from crossfoot.stream.stages.forward import ForwardStage
from crossfoot.stream.stages.second_pass.live import LiveStage
from crossfoot.stream.stages.second_pass.metrics import ModelMetrics
from crossfoot.stream.stored import entry_of
from crossfoot.stream.topics import INPUTS, Topics
from crossfoot.text import jsontext
from tests.support.events import decision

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

    def __init__(self, path, policy=None, output_format="avro", outgoing_bytes=MIB):
        self.store, self.topics, self._policies = Store(path), defaultdict(list), {}
        sizes = {name: 8 * MIB if role in CARRIERS else outgoing_bytes for role, name in TOPICS.all().items()}
        self._layout, self._output_format = Layout(1, sizes), output_format
        self._roles = {name: role for role, name in TOPICS.all().items()}
        self._recorded = {}
        self.restart(policy)

    def restart(self, policy=None):
        self.policy = self.record_policy(policy)
        cluster = SimpleNamespace(topics=TOPICS, registry=None)
        catalog = SimpleNamespace(policy=self._policies.get, read=self._recorded.copy, put=self._recorded.__setitem__)
        self.metrics = Metrics(self.policy)
        shared = StageContext(cluster, self._layout, catalog, self.policy, self._output_format, self.metrics)
        self._codec = shared.codec()
        self._stages = dict.fromkeys(INPUTS, ForwardStage(shared))
        self._stages["extractions"] = CheckStage(shared, None)
        self._stages["second-pass"] = LiveStage(shared, None, ModelMetrics(self.metrics))
        fetcher = SimpleNamespace(fetch=lambda partition, offset, timeout: self.topics["cases"][offset])
        with patch("crossfoot.stream.cases.Fetcher", return_value=fetcher):
            self._decider = Decider(shared)

    def record_policy(self, settings):
        policy = policy_from(settings or {})
        return self._policies.setdefault(policy.digest, policy)

    def send(self, message, to="extractions", *, offset=None, timestamp_ms=None):
        """Takes a mapping or a record's value through every stage, and returns its journal entry."""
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

    def replay(self, entry, policy, action="book", **fields):
        verdict = entry.verdict
        ids = {"tenant": verdict.tenant, "document_id": verdict.document_id, "replaces": verdict.verdict_id}
        return self.send(ids | {"policy": self.record_policy(policy).digest, "action": action} | fields, "replays")

    def document(self, document_id):
        return self.store.document("default", document_id)

    def failures(self):
        (family,) = (each for each in self.metrics.registry.collect() if each.name == "crossfoot_record_failures")
        return {sample.labels["stage"]: sample.value for sample in family.samples if sample.value}

    def rebuilt(self, path):
        """The books that the journal alone gives."""
        store = Store(path)
        for sequence, record in enumerate(self.topics["journal"], 1):
            _commit(store, StoredEntry(0, sequence, entry_of(record), record.value), posted=False)
        return store

    def _register(self, record):
        journal = self.topics["journal"]
        stored, outputs = self._decider.decide(record, len(journal) + 1, self.store)
        _commit(self.store, stored)
        self.metrics.count_committed([stored.entry])
        assert len(stored.body) <= self._layout.room(TOPICS.journal)
        journal.append(record_of("journal", len(journal), stored.body))
        for output in outputs:
            assert len(output.value) <= self._layout.room(output.topic)
            model = DecisionResult if output.topic == TOPICS.decision_results else Verdict
            self.topics[self._roles[output.topic]].append(self._codec.read_published(model, output.value))
        return stored.entry


def rows_of(store):
    return sorted(line for line in store._db.iterdump() if line.startswith("INSERT"))


def _commit(store, stored, posted=True):
    if not posted:
        post(stored, store)
    store.commit(Position(0, stored.sequence, stored.sequence, zlib.crc32(stored.body), stored.entry.case))
