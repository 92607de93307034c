"""Decides whether a process may use the topics as it finds them, and records what an operator must know of them.

`Snapshot.take` asks Kafka once. Each rule is a pure function of that snapshot, and returns the fault that it sees.
An incident stays in the catalog, and so outlasts restarts.
"""

import logging
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Literal, Self, get_args

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, LAYOUT, NAMES, RESTORE, TOPICS, Catalog, Key, Recorded
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.topics import STAGES, Topics
from crossfoot.messages.values import Model, Moment
from crossfoot.service.storage.cases import CasesBroken
from crossfoot.service.storage.journal import JournalBroken, removed_entries
from crossfoot.text import jsontext

log = logging.getLogger(__name__)


IncidentKind = Literal["records_lost", "topic_replaced", "unsafe_settings", "books_broken"]
INCIDENT_KINDS: tuple[IncidentKind, ...] = get_args(IncidentKind)
_IF_A_COPY = "If it is a copy that kept every offset, `crossfoot adopt` checks that and takes it"


class Incident(Model):
    kind: IncidentKind
    message: str
    stops: bool
    """No stage may run until it is cleared."""
    at: Moment
    cleared: bool = False
    """It is kept, so that the same gap is not reported again."""


INCIDENTS = Key("incident", Incident)


def report(catalog: Catalog, kind: IncidentKind, message: str, *, stops: bool, about: object) -> None:
    """Records an incident, unless one `about` the same was recorded before. Raises if it stops the service."""
    key = INCIDENTS / jsontext.digest(kind, about)
    if catalog.read().get(key) is None:
        log.error("%s", message, extra={"incident": kind})
        catalog.put(key, Incident(kind=kind, message=message, stops=stops, at=datetime.now(UTC)))
    if fault := stopping_incident(catalog.read()):
        raise fault


def open_incidents(recorded: Recorded) -> dict[str, Incident]:
    """The incidents that nobody has cleared, by their names in the catalog, the oldest first."""
    return {name: incident for name, incident in recorded.under(INCIDENTS).items() if not incident.cleared}


def clear_incidents(catalog: Catalog, incidents: Mapping[str, Incident]) -> None:
    catalog.put_all({INCIDENTS / name: each.model_copy(update={"cleared": True}) for name, each in incidents.items()})


def stopping_incident(recorded: Recorded) -> CrossfootError | None:
    for incident in open_incidents(recorded).values():
        if incident.stops:
            return CrossfootError(f"{incident.message}. No stage runs until `crossfoot incidents --clear`")
    return None


@dataclass(frozen=True)
class Snapshot:
    topics: Topics
    has_database: bool
    recorded: Recorded
    ids: Mapping[str, str]
    """Kafka's id of each of our topics that exists, by its name."""
    journal_beginnings: Mapping[Partition, int]

    @classmethod
    def take(cls, cluster: Cluster, catalog: Catalog) -> "Snapshot":
        # The catalog is read first: whatever another replica has just recorded there, it made before that.
        topics, recorded = cluster.topics, catalog.read_if_any()

        def ask() -> "Snapshot":
            counts = cluster.partition_counts()
            names = [name for name in topics.all().values() if name in counts]
            journal = [Partition(topics.journal, number) for number in range(counts.get(topics.journal, 0))]
            ids = cluster.topic_ids(names) if names else {}
            return cls(topics, bool(cluster.database), recorded, ids, cluster.beginnings(journal, REQUEST_SECONDS))

        return cluster.retry(ask)

    def require(self, *rules: "Callable[[Snapshot], CrossfootError | None]") -> Self:
        """Raises the first fault that these rules see."""
        for rule in rules:
            if fault := rule(self):
                raise fault
        return self

    @property
    def renamed(self) -> dict[str, tuple[str, str]]:
        """For each role whose topic differs from the one on record, the recorded name and ours."""
        theirs, ours = self.recorded.first(NAMES) or {}, self.topics.shared()
        return {role: (theirs[role], name) for role, name in ours.items() if theirs.get(role, name) != name}

    @property
    def replaced(self) -> list[str]:
        """The names of the topics that were deleted and made again since they were recorded."""
        known = self.recorded.under(TOPICS)
        return [name for name, now in self.ids.items() if name in known and known[name]["id"] != now]

    def broken(self, names: Container[str], fault: str) -> CrossfootError | None:
        """The error for the journal or the cases, if one of them is among the names."""
        for name, kind in ((self.topics.journal, JournalBroken), (self.topics.cases, CasesBroken)):
            if name in names:
                return kind(f"{name} {fault}")
        return None


def unfinished_restore(now: Snapshot) -> CrossfootError | None:
    if (restore := now.recorded.get(RESTORE)) and not restore["journal_id"]:
        return CrossfootError("the books are only partly restored: let `crossfoot restore` finish, or run it again")
    return None


def missing_database(now: Snapshot) -> CrossfootError | None:
    if now.recorded.get(DATABASE) and not now.has_database:
        return CrossfootError(
            f"the books of {now.topics.prefix} are in a database, and this process has no --database. "
            "`crossfoot backup` and `crossfoot restore` move them out again"
        )
    return None


def deleted_books(now: Snapshot) -> CrossfootError | None:
    """Finds a missing journal or cases topic. An empty one that was made in its place would pass for a fresh start."""
    missing = set(now.topics.all().values()) - set(now.ids) if now.recorded.get(LAYOUT) else ()
    return now.broken(missing, "was deleted, or this user may not see it")


def replaced_books(now: Snapshot) -> CrossfootError | None:
    return now.broken(now.replaced, f"was deleted and made again. {_IF_A_COPY}")


def copied_catalog(now: Snapshot) -> CrossfootError | None:
    if names := now.renamed.get("journal") or now.renamed.get("cases"):
        return CasesBroken(f"{now.topics.catalog} belongs with {names[0]}, not {names[1]}. {_IF_A_COPY}")
    return None


def other_names(now: Snapshot) -> CrossfootError | None:
    for role, (theirs, ours) in now.renamed.items():
        return CrossfootError(
            f"these books have {theirs} as their {role}, and this process has {ours}. Replicas share their "
            "work, so each would publish the other's documents. Give a second deployment its own --topic-prefix; "
            "to rename a topic, stop every replica and run `crossfoot adopt` with the new names"
        )
    return None


def truncated_journal(now: Snapshot) -> CrossfootError | None:
    """Finds entries that were removed from the journal. With a database they may expire."""
    return None if now.has_database else removed_entries(now.journal_beginnings)


def open_incident(now: Snapshot) -> CrossfootError | None:
    return stopping_incident(now.recorded)


_FOR_READING = (unfinished_restore, missing_database, copied_catalog, deleted_books, replaced_books)
FOR_SERVING = (*_FOR_READING, other_names, truncated_journal)


def require_readable_books(cluster: Cluster) -> None:
    """For a command that only reads the books: raises unless the journal and the cases are those on record."""
    Snapshot.take(cluster, Catalog(cluster)).require(*_FOR_READING)


def refuse_running_service(cluster: Cluster) -> None:
    cluster.partition_counts()  # waits for Kafka
    if any(cluster.retry(partial(cluster.is_running, stage)) for stage in STAGES):
        raise CrossfootError(f"the service is running on the books of {cluster.topics.prefix}: stop it first")
