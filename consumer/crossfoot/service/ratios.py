"""The metrics that are read from the books at each scrape, and are therefore exact across restarts."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import TypeVar

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from crossfoot.books.feedback import Measure
from crossfoot.books.store import ReadModel, StoreError, WriteModel
from crossfoot.checks.catalog import all_checks
from crossfoot.messages.verdict import STATUSES

T = TypeVar("T")
Counts = Counter[tuple[str, bool]]


class Ratios(Collector):
    """Covers the tenants that this replica owns. Each ratio comes with its two counts, so replicas can be summed."""

    def __init__(
        self,
        stores: Callable[[], list[WriteModel]],
        time_zone: tzinfo,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._stores, self._time_zone, self._clock = stores, time_zone, clock

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = self._clock()
        midnight = datetime.combine(now.astimezone(self._time_zone).date(), time(), self._time_zone)
        yield from _daily(self._counts("verdicts", midnight))
        yield from _ratio(
            self._counts("second_passes", now - timedelta(days=7)),
            ("second_passes_completed", "Second passes completed in the last 7 days."),
            ("second_passes_disagreed", "Of those, the ones that disagreed."),
            ("disagreement_ratio", "Of second passes completed in the last 7 days, the share that disagreed."),
        )
        reviews = self._counts("reviews", now - timedelta(days=7))
        yield from _ratio(
            reviews,
            ("reviews_decided", "Reviews decided in the last 7 days."),
            ("reviews_unnecessary", "Of those, the ones confirmed with nothing corrected."),
            ("unnecessary_review_ratio", "Of reviews decided in the last 7 days, the share confirmed as they stood."),
        )
        yield from _by_check(reviews)
        yield from _ratio(
            self._counts("doubts", now - timedelta(days=7)),
            ("doubts_decided", "Reviews decided in the last 7 days that only doubts about the reading had caused."),
            ("doubts_unnecessary", "Of those, the ones confirmed with nothing corrected."),
            ("unnecessary_doubt_ratio", "Of those reviews, the share confirmed as they stood."),
        )
        yield from _ratio(
            self._counts("audits", now - timedelta(days=30)),
            ("audits_decided", "Sampled audits decided in the last 30 days."),
            ("audits_wrong", "Of those, the ones that were amended or voided."),
            ("error_in_accept_ratio", "Of sampled audits decided in the last 30 days, the share that were wrong."),
        )
        yield from self._queue()

    def _counts(self, measure: Measure, since: datetime) -> Counts:
        return sum(self._from_each_store(lambda books: books.counts(measure, since)), Counts())

    def _queue(self) -> Iterator[GaugeMetricFamily]:
        queues, sizes, oldest = list(self._from_each_store(lambda books: books.queue())), {}, {}
        for kind in ("review", "approval", "audit"):
            parts = [part for queue in queues for name, part in queue.items() if name == kind]
            sizes[kind] = sum(size for size, _ in parts)
            oldest[kind] = min((since for _, since in parts), default=0)
        yield _labelled("queue_size", "Documents that wait for a person.", "kind", sizes)
        yield _labelled("queue_oldest_timestamp_seconds", "When the oldest began to wait; 0 if none.", "kind", oldest)

    def _from_each_store(self, query: Callable[[ReadModel], T]) -> Iterator[T]:
        for store in self._stores():
            with suppress(StoreError), store.observer() as books:  # it was just closed by a rebalance, or is damaged
                yield query(books)


def _daily(counts: Counts) -> Iterator[GaugeMetricFamily]:
    today: dict[str, int] = {status: counts[status, True] for status in STATUSES}
    shares = {status: count / (counts.total() or 1) for status, count in today.items()}
    yield _labelled("daily_verdicts", "Today's first verdicts: those on readings.", "verdict", today)
    yield _labelled("daily_verdict_ratio", "Each verdict's share of today's first verdicts.", "verdict", shares)


def _ratio(counts: Counts, *names: tuple[str, str]) -> Iterator[GaugeMetricFamily]:
    hits, total = counts["", True], counts["", True] + counts["", False]
    for (name, description), value in zip(names, (total, hits, hits / (total or 1)), strict=True):
        yield GaugeMetricFamily(f"crossfoot_{name}", description, value)


def _by_check(counts: Counts) -> Iterator[GaugeMetricFamily]:
    unnecessary = {check: counts[check, True] for check in all_checks()}
    decided = {check: counts[check, True] + counts[check, False] for check in all_checks()}
    yield _labelled("check_reviews_decided", "Reviews decided in the last 7 days, by failed check.", "check", decided)
    yield _labelled("check_reviews_unnecessary", "Of those, the ones confirmed as they stood.", "check", unnecessary)


def _labelled(name: str, description: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"crossfoot_{name}", description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
