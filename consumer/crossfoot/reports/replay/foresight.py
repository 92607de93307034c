"""Tries a replay's requests to book on today's books, by the register's own rules. Nothing is published or kept."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import chain

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.kafka.layout import partition_of
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.verdict import Source
from crossfoot.policy import Policy
from crossfoot.register.cases import ReplayCase
from crossfoot.register.journal import Entry
from crossfoot.register.rules import Context, decide
from crossfoot.reports.history import Progress
from crossfoot.reports.policies import policy_in_force
from crossfoot.reports.replay.sources import History
from crossfoot.service.storage.cases import CaseFetcher

_AFTER_EVERYTHING = 2**62
_MOST_IN_MEMORY = 5000


def foreseen(requests: Iterable[ReplayRequest], source: History, policy: Policy, progress: Progress) -> Iterator[Entry]:
    """Each request meets the bookings of the last few thousand before it."""
    rest = iter(requests)
    if (first := next(rest, None)) is None:
        return
    cluster, now, nowhere = source.cluster, datetime.now(UTC), Source(topic="", partition=0, offset=0)
    live, partitions = policy_in_force(cluster), len(cluster.partitions_of(cluster.topics.cases))
    with closing(CaseFetcher(cluster)) as cases, source.trial_books(progress) as books:
        for place, request in enumerate(chain([first], rest), _AFTER_EVERYTHING):
            tenant, number = request.tenant, partition_of(request.tenant, partitions)
            reading_at = partial(cases.reading, number, tenant=tenant, document_id=request.document_id, books=books)
            context = Context(place, now, books, live.for_tenant(tenant), lambda _: policy, reading_at)
            entry = decide(ReplayCase(tenant=tenant, source=nowhere, received_at=now, request=request), context)
            post(StoredEntry(number, place, entry, entry.to_json()), books)
            if (place - _AFTER_EVERYTHING + 1) % _MOST_IN_MEMORY == 0:
                books.rollback()
            yield entry
