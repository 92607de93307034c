"""Which topics make up this installation. The catalog records their names and Kafka's ids for them.

| key          | value                                                                                   |
|--------------|-----------------------------------------------------------------------------------------|
| `names/*`    | the prefix and the topics that all replicas must share. Of several, the first holds      |
| `topic/NAME` | the topic's id, and for each partition the offset from which it is Crossfoot's to read   |
| `restore`    | the backup that the books came from, and the id of the journal once it is all there      |
"""

import uuid
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from confluent_kafka import TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.layout import present_topics
from crossfoot.kafka.topics import CARRIERS, INPUTS, Topics
from crossfoot.service import incidents
from crossfoot.service.storage.cases import CasesBroken, refuse_misplaced_cases
from crossfoot.service.storage.database import refuse_other_database, refuse_without_database
from crossfoot.service.storage.journal import JournalBroken, last_entry, refuse_removed_entries

Recorded = Mapping[str, Any]
"""The catalog's content."""

NAMES, TOPIC, RESTORE = "names/", "topic/", "restore"
_FROM_THE_END = frozenset({"latest", "largest", "end"})
_IF_A_COPY = " If it is a copy that kept every offset, `crossfoot adopt` checks that and takes it"


def establish(cluster: Cluster, catalog: Catalog, inspect_caches: Callable[[str, bool], None] | None) -> dict[str, str]:
    """Record the topics of a new installation, or hold those of a known one against the record. Gives their ids.

    `inspect_caches` is told the journal's id and whether it was restored, and may refuse before anything is recorded.
    """
    ids, recorded, journal = _ids(cluster), catalog.read(), cluster.topics.journal
    refuse_unfinished_restore(recorded)
    refuse_other_names(cluster.topics, recorded)
    _refuse_replaced_books(cluster.topics, recorded, ids)
    refuse_truncated_journal(cluster)
    if inspect_caches:
        inspect_caches(ids[journal], RESTORE in recorded and recorded[RESTORE]["journal_id"] == ids[journal])
    if TOPIC + journal not in recorded:
        _refuse_books_that_do_not_fit(cluster)
    if _names_in(recorded) is None:
        # Under a key of its own, so that of two deployments that start at once the second does not overwrite it.
        catalog.put(NAMES + uuid.uuid4().hex, _shared_names(cluster.topics))
        refuse_other_names(cluster.topics, catalog.read())
    compare_ids(cluster, catalog, ids)
    incidents.refuse_while_stopped(catalog.read())
    return ids


def compare_ids(cluster: Cluster, catalog: Catalog, ids: Mapping[str, str]) -> None:
    """Raises for a topic that the books rest on. Any other that was made again is reported, and read from its start."""
    recorded, changes = catalog.read(), {}
    _refuse_replaced_books(cluster.topics, recorded, ids)
    for role, name in cluster.topics.all().items():
        if name not in ids:
            continue
        known = recorded.get(TOPIC + name)
        if known is None:
            changes[TOPIC + name] = {"id": ids[name], "first": _first_offsets(cluster, role)}
        elif known["id"] != ids[name]:
            message, stops = _replaced(role, name), role in CARRIERS
            incidents.report(catalog, "topic_replaced", message, stops=stops, about=ids[name])
            changes[TOPIC + name] = {"id": ids[name], "first": []}
    catalog.put_all(changes)


def first_offset(recorded: Recorded, partition: Partition) -> int:
    """Where a group without offsets starts. What had expired before Crossfoot came is no loss of its own."""
    first: list[int] = recorded[TOPIC + partition.topic]["first"]
    return first[partition.number] if partition.number < len(first) else 0


def refuse_other_books(cluster: Cluster) -> None:
    """For whoever only reads the books: raises unless the journal and the cases are those on record."""
    topics, recorded = cluster.topics, Catalog(cluster).read()
    refuse_unfinished_restore(recorded)
    refuse_without_database(cluster, recorded)
    _refuse_copied_catalog(topics, recorded)
    ids = cluster.patiently(lambda: cluster.topic_ids([topics.journal, topics.cases]))
    _refuse_replaced_books(topics, recorded, ids)


def refuse_other_names(topics: Topics, recorded: Recorded) -> None:
    _refuse_copied_catalog(topics, recorded)
    theirs = _names_in(recorded) or {}
    for role, name in _shared_names(topics).items():
        if theirs.get(role, name) != name:
            raise CrossfootError(
                f"these books have {theirs[role]} as their {role}, and this process has {name}. Replicas share their "
                "work, so each would publish the other's documents. Give a second deployment its own --topic-prefix; "
                "to rename a topic, stop every replica and run `crossfoot adopt` with the new names"
            )


def refuse_unfinished_restore(recorded: Recorded) -> None:
    if RESTORE in recorded and not recorded[RESTORE]["journal_id"]:
        raise CrossfootError("the books are only partly restored: let `crossfoot restore` finish, or run it again")


def refuse_truncated_journal(cluster: Cluster) -> None:
    if cluster.database:
        return
    journal = cluster.partitions_of(cluster.topics.journal)
    refuse_removed_entries(cluster.patiently(lambda: cluster.beginnings(journal)))


def refuse_missing_books(cluster: Cluster) -> None:
    """Before topics are made: an empty journal in the place of a lost one would pass for a fresh start."""
    existing, topics = cluster.partition_counts(), cluster.topics
    missing = [name for name in (topics.journal, topics.cases) if name not in existing]
    if missing and topics.catalog in existing and "layout" in Catalog(cluster).read():
        # Asked again, since another replica may have made them and recorded the layout just now.
        for name in [name for name in missing if name not in cluster.partition_counts()]:
            raise (JournalBroken if name == topics.journal else CasesBroken)(
                f"{name} was deleted, or this user may not see it"
            )


def adopt(cluster: Cluster, catalog: Catalog) -> list[str]:
    """Record the topics as they are now, if the books are whole. Gives the names that changed."""
    ids, recorded, topics = _ids(cluster), catalog.read(), cluster.topics
    refuse_unfinished_restore(recorded)
    refuse_without_database(cluster, recorded)
    refuse_truncated_journal(cluster)
    other = [name for name in (topics.journal, topics.cases) if recorded.get(TOPIC + name, {}).get("id") != ids[name]]
    if other and not _refuse_books_that_do_not_fit(cluster) and _names_in(recorded):
        raise JournalBroken(f"{topics.journal} is empty, so it is no copy of the books")
    theirs = _names_in(recorded) or {}
    renamed = [name for role, name in _shared_names(topics).items() if theirs.get(role, name) != name]
    if cluster.database:
        from crossfoot.books.postgres.schema import follow_journal

        refuse_other_database(cluster)
        follow_journal(cluster.database, ids[topics.journal])
    record(cluster, catalog)
    return list(dict.fromkeys(renamed + other))


def record(cluster: Cluster, catalog: Catalog) -> None:
    """Take these names, and this journal and these cases, in place of any on record."""
    ids, topics = _ids(cluster), cluster.topics
    changes: dict[str, Any] = {TOPIC + name: {"id": ids[name], "first": []} for name in (topics.journal, topics.cases)}
    changes[NAMES + uuid.uuid4().hex] = _shared_names(topics)
    catalog.put_all(changes | dict.fromkeys(key for key in catalog.read() if key.startswith(NAMES)))


def _ids(cluster: Cluster) -> dict[str, str]:
    return cluster.patiently(lambda: cluster.topic_ids(present_topics(cluster)))


def _shared_names(topics: Topics) -> dict[str, str]:
    """Replicas may read different input topics without harm."""
    return {"prefix": topics.prefix} | {role: name for role, name in topics.all().items() if role not in INPUTS}


def _names_in(recorded: Recorded) -> dict[str, str] | None:
    return next((names for key, names in recorded.items() if key.startswith(NAMES)), None)


def _refuse_copied_catalog(topics: Topics, recorded: Recorded) -> None:
    theirs = _names_in(recorded) or {}
    for role in ("journal", "cases"):
        if theirs.get(role, topics.of(role)) != topics.of(role):
            raise CasesBroken(f"{topics.catalog} belongs with {theirs[role]}, not {topics.of(role)}.{_IF_A_COPY}")


def _refuse_replaced_books(topics: Topics, recorded: Recorded, ids: Mapping[str, str]) -> None:
    for name, broken in ((topics.journal, JournalBroken), (topics.cases, CasesBroken)):
        if TOPIC + name in recorded and recorded[TOPIC + name]["id"] != ids[name]:
            raise broken(f"{name} was deleted and made again.{_IF_A_COPY}")


def _refuse_books_that_do_not_fit(cluster: Cluster) -> bool:
    """Where no ids are on record, the content has to tell. Gives whether the journal has any entries."""
    topics = cluster.topics
    cases = cluster.partitions_of(topics.cases)
    # The offsets come first: another replica may be at work, and then the journal is at least as far.
    decided = partitions_read_by("register", cases, cluster)
    checked = partitions_read_by("check", cluster.partitions_of(topics.extractions), cluster)
    lasts = {partition: last_entry(cluster, partition.number) for partition in cases}
    for partition, last in lasts.items():
        if last:
            refuse_misplaced_cases(cluster, partition.number, last)
    journal = cluster.partitions_of(topics.journal)
    written = cluster.patiently(lambda: cluster.ends(journal, open_transactions=True))
    for partition in decided:
        if not written[journal[partition.number]]:
            raise JournalBroken(f"{topics.journal}/{partition.number} is empty, though its cases were decided")
    if checked:
        carriers = [partition for role in CARRIERS for partition in cluster.partitions_of(topics.of(role))]
        if not any(cluster.patiently(lambda: cluster.ends(carriers, open_transactions=True)).values()):
            raise JournalBroken(f"{topics.journal} is empty, though the group {topics.prefix}.check has read input")
    return any(lasts.values())


def partitions_read_by(stage: str, partitions: list[Partition], cluster: Cluster) -> list[Partition]:
    """Those in which the stage's group has got past the first offset."""
    asked = [TopicPartition(*partition) for partition in partitions]
    if not asked:
        return []
    cluster.patiently(lambda: cluster.is_running(stage))  # names a missing ACL, where a consumer only times out
    with closing(cluster.consumer(stage)) as consumer:
        answers = cluster.patiently(lambda: consumer.committed(asked, REQUEST_SECONDS))
    return [Partition(each.topic, each.partition) for each in answers if each.offset > 0]


def _first_offsets(cluster: Cluster, role: str) -> list[int]:
    if role not in INPUTS:
        return []
    partitions = cluster.partitions_of(cluster.topics.of(role))
    from_the_end = cluster.given("consumer").get("auto.offset.reset") in _FROM_THE_END
    offsets = cluster.patiently(lambda: cluster.ends(partitions) if from_the_end else cluster.beginnings(partitions))
    return [offsets[partition] for partition in partitions]


def _replaced(role: str, name: str) -> str:
    if role in INPUTS or role in CARRIERS:
        lost = "Whatever waited in the old topic got no verdict: send it again, and repeats are dropped"
    else:
        lost = "Whatever its readers had not yet read is gone from it, and is not published again"
    return f"{name} was deleted and made again. {lost}"
