"""The counters and gauges that the service keeps in memory. Those that come from the journal are in `ratios`."""

import threading
import time
from collections import Counter as Tally
from collections.abc import Iterable
from functools import cache
from itertools import product

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.registry import Collector

from crossfoot.checks.catalog import all_checks
from crossfoot.kafka.loop import StageMetrics
from crossfoot.kafka.topics import STAGES
from crossfoot.messages.finding import KEY_FIELDS, LEVELS
from crossfoot.messages.verdict import RESULTS, STATUSES
from crossfoot.policy import Policy
from crossfoot.register.journal import CASE_RESULTS, Entry
from crossfoot.text.controls import escaped
from crossfoot.version import VERSION

MAX_EXTRACTORS = 20
NO_EXTRACTOR, OTHER_EXTRACTORS = "unknown", "other"
_LONGEST_LABEL = 80
_LATENCY_BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, 86400)


class _FromZero(Collector):
    """Holds back the counts of a new label until a scrape has shown it at zero, since `increase` needs that sample."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unseen: set[str] = set()
        self._shown: set[str] = set()
        self._held: Tally[tuple[str, Counter]] = Tally()

    def add(self, label: str) -> None:
        with self._lock:
            self._unseen.add(label)

    def count(self, label: str, series: Counter, amount: int) -> None:
        with self._lock:
            if label in self._unseen or label in self._shown:
                self._held[label, series] += amount
            else:
                series.inc(amount)

    def collect(self) -> tuple[()]:
        """Runs at the start of each scrape."""
        with self._lock:
            for label, series in [key for key in self._held if key[0] in self._shown]:
                series.inc(self._held.pop((label, series)))
            self._shown, self._unseen = self._unseen, set()
        return ()


class Metrics:
    """Counters rise only after a commit. Every label but `extractor` is a closed set, present from the start."""

    def __init__(self, policy: Policy) -> None:
        disable_created_metrics()
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._from_zero = _FromZero()
        self.registry.register(self._from_zero)
        self._series = cache(lambda counter, labels: counter.labels(*labels))  # `labels` checks and locks each time
        self._extractors = {NO_EXTRACTOR, OTHER_EXTRACTORS}
        self._verdicts = self.counter("verdicts", "Verdicts published, whoever decided.", verdict=STATUSES)
        self._first_verdicts = self.counter(
            "first_verdicts", "Verdicts on readings, by extractor.", extractor=self._extractors, verdict=STATUSES
        )
        self._check_results = self.counter(
            "check_results", "Results of checks on readings.", check=all_checks(), result=RESULTS
        )
        self._evidence = self.counter("evidence", "Key fields of readings, by level.", field=KEY_FIELDS, level=LEVELS)
        self._cases = self.counter("cases", "Input records that the register has dealt with.", kind=(), result=())
        for kind, results in CASE_RESULTS.items():
            for result in results:
                self._cases.labels(kind, result)
        self._late_corrections = self.counter(
            "late_corrections", "Errors that surfaced after accept.", action=("amend", "void")
        )
        self.record_failures = self.counter("record_failures", "Records that an unforeseen error ended.", stage=STAGES)
        self._latency = Histogram(
            "crossfoot_verdict_latency_seconds",
            "From a reading's Kafka timestamp to its committed verdict.",
            buckets=_LATENCY_BUCKETS,
            registry=self.registry,
        )
        self._stages = StageMetrics(
            self.counter("committed_transactions", "Transactions committed.", stage=()),
            self.counter("aborted_transactions", "Transactions aborted, whose work was done again.", stage=()),
            self.gauge("lag", "Offsets between a stage and the end of the partitions that it owns.", stage=()),
            self.gauge("lag_timestamp_seconds", "When the brokers last told a stage's lag.", stage=()),
            self.gauge("last_poll_timestamp_seconds", "When a stage's loop last turned.", stage=()),
        )
        self.register_partitions = self.gauge(
            "register_partitions", "Partitions that this replica's register owns.", state=("restoring", "ready")
        )
        self.database_lag = self.gauge("database_lag_seconds", "The age of the oldest case that the database lacks.")
        info = self.gauge("policy_info", "This replica's policy digest and version.", policy=(), version=())
        info.labels(policy.digest, VERSION).set(1)

    def counter(self, name: str, description: str, **labels: Iterable[str]) -> Counter:
        counter = Counter(f"crossfoot_{name}", description, labels, registry=self.registry)
        for values in product(*labels.values()) if labels else ():
            counter.labels(*values)
        return counter

    def gauge(self, name: str, description: str, **labels: Iterable[str]) -> Gauge:
        gauge = Gauge(f"crossfoot_{name}", description, labels, registry=self.registry)
        for values in product(*labels.values()) if labels else ():
            gauge.labels(*values)
        return gauge

    def of_stage(self, name: str) -> StageMetrics:
        return StageMetrics._make(metric.labels(name) for metric in self._stages)

    def count_committed(self, entries: list[Entry]) -> None:
        now = time.time()
        counts: Tally[tuple[Counter, tuple[str, ...]]] = Tally()
        check_results: Tally[tuple[str, str]] = Tally()
        for entry in entries:
            counts[self._cases, (entry.kind, entry.result)] += 1
            if entry.failed:
                counts[self.record_failures, ("register",)] += 1
            verdict = entry.published_verdict
            if verdict is None:
                continue
            counts[self._verdicts, (verdict.status,)] += 1
            if verdict.action in ("amend", "void"):
                counts[self._late_corrections, (verdict.action,)] += 1
            if entry.kind == "reading":
                counts[self._first_verdicts, (self._extractor_label(verdict.extractor), verdict.status)] += 1
                check_results.update(verdict.checks.items())
                counts.update((self._evidence, (field, each.level)) for field, each in verdict.evidence.items())
                self._latency.observe(max(0.0, now - entry.received_at.timestamp()))
        for (counter, labels), count in counts.items():
            if counter is self._first_verdicts:
                self._from_zero.count(labels[0], counter.labels(*labels), count)
            else:
                self._series(counter, labels).inc(count)
        for labels, count in check_results.items():
            self._series(self._check_results, labels).inc(count)

    def _extractor_label(self, extractor: str | None) -> str:
        """The first few names get a label each, so that a producer cannot make series without end."""
        label = escaped(extractor or NO_EXTRACTOR)[:_LONGEST_LABEL]
        if label not in self._extractors:
            if len(self._extractors) >= MAX_EXTRACTORS + 2:
                return OTHER_EXTRACTORS
            self._extractors.add(label)
            for status in STATUSES:
                self._first_verdicts.labels(label, status)
            self._from_zero.add(label)
        return label
