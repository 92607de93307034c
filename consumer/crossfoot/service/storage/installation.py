"""Records in the catalog which topics make up this installation: their names, and Kafka's ids for them."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from crossfoot.kafka.catalog import NAMES, RESTORE, TOPICS, Catalog, Key, Recorded, RecordedTopic
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.topics import CARRIERS, INPUTS
from crossfoot.service import integrity
from crossfoot.service.integrity import Snapshot
from crossfoot.service.storage.cases import refuse_misplaced_cases
from crossfoot.service.storage.journal import JournalBroken, last_entry

_FROM_THE_END = frozenset({"latest", "largest", "end"})


def establish(cluster: Cluster, catalog: Catalog, inspect_caches: Callable[[str, bool], None]) -> dict[str, str]:
    """Records the topics of a new installation, or compares those of a known one with the record. Returns their ids.

    `inspect_caches` is told the journal's id and whether it was restored, and may refuse before anything is recorded.
    """
    now, journal = Snapshot.take(cluster, catalog).require(*integrity.FOR_SERVING), cluster.topics.journal
    restore = now.recorded.get(RESTORE)
    inspect_caches(now.ids[journal], restore is not None and restore["journal_id"] == now.ids[journal])
    if not now.recorded.get(TOPICS / journal):
        _refuse_books_that_do_not_fit(cluster)
    if not now.recorded.first(NAMES):
        # Under a key of its own, so that of two deployments that start at once the second does not overwrite it.
        catalog.put(NAMES / uuid.uuid4().hex, cluster.topics.shared())
    now = replace(now, recorded=catalog.read()).require(*integrity.FOR_SERVING)
    record_new_ids(cluster, catalog, now)
    now.require(integrity.open_incident)
    return dict(now.ids)


def record_new_ids(cluster: Cluster, catalog: Catalog, now: Snapshot) -> None:
    """Raises for a topic that the books rest on. Any other that was made again is reported, and read from its start."""
    replaced, changes = now.require(integrity.replaced_books).replaced, {}
    for role, name in cluster.topics.all().items():
        if name in replaced:
            message, stops = _replaced(role, name), role in CARRIERS
            integrity.report(catalog, "topic_replaced", message, stops=stops, about=now.ids[name])
            changes[TOPICS / name] = RecordedTopic(id=now.ids[name], first=[])
        elif name in now.ids and not now.recorded.get(TOPICS / name):
            changes[TOPICS / name] = RecordedTopic(id=now.ids[name], first=_first_offsets(cluster, role))
    catalog.put_all(changes)


def first_offset(recorded: Recorded, partition: Partition) -> int:
    """Returns where a group without offsets starts. What expired before the first start counts as no loss."""
    first = recorded.under(TOPICS)[partition.topic]["first"]
    return first[partition.number] if partition.number < len(first) else 0


def adopt(cluster: Cluster, catalog: Catalog, follow_journal: Callable[[str], None]) -> list[str]:
    """Records the topics as they are now, if the books are whole. Returns the names that changed."""
    now, topics = Snapshot.take(cluster, catalog), cluster.topics
    now.require(integrity.unfinished_restore, integrity.missing_database, integrity.truncated_journal)
    known = now.recorded.under(TOPICS)
    other = [name for name in (topics.journal, topics.cases) if name not in known or name in now.replaced]
    if other and not _refuse_books_that_do_not_fit(cluster) and now.recorded.under(NAMES):
        raise JournalBroken(f"{topics.journal} is empty, so it is no copy of the books")
    follow_journal(now.ids[topics.journal])
    record(cluster, catalog)
    return list(dict.fromkeys([ours for _, ours in now.renamed.values()] + other))


def record(cluster: Cluster, catalog: Catalog) -> None:
    """Records these names, this journal and these cases in place of any earlier ones."""
    now, topics = Snapshot.take(cluster, catalog), cluster.topics
    changes: dict[Key[Any], Any] = {
        TOPICS / name: RecordedTopic(id=now.ids[name], first=[]) for name in (topics.journal, topics.cases)
    }
    changes[NAMES / uuid.uuid4().hex] = topics.shared()
    catalog.put_all(changes | {NAMES / name: None for name in now.recorded.under(NAMES)})


def _refuse_books_that_do_not_fit(cluster: Cluster) -> bool:
    """Checks the content of topics whose ids are not on record. Returns whether the journal has any entries."""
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
    written = cluster.ends(journal, open_transactions=True)
    for partition in decided:
        if not written[journal[partition.number]]:
            raise JournalBroken(f"{topics.journal}/{partition.number} is empty, though its cases were decided")
    if checked:
        carriers = [partition for role in CARRIERS for partition in cluster.partitions_of(topics.of(role))]
        if not any(cluster.ends(carriers, open_transactions=True).values()):
            raise JournalBroken(f"{topics.journal} is empty, though the group {topics.prefix}.check has read input")
    return any(lasts.values())


def partitions_read_by(stage: str, partitions: list[Partition], cluster: Cluster) -> list[Partition]:
    """Returns the partitions in which the stage's group has got past the first offset."""
    if not partitions:
        return []
    cluster.retry(lambda: cluster.is_running(stage))  # names a missing ACL, where a consumer only times out
    committed = cluster.retry(lambda: cluster.committed(stage, partitions))
    return [partition for partition in partitions if committed[partition].offset > 0]


def _first_offsets(cluster: Cluster, role: str) -> list[int]:
    if role not in INPUTS:
        return []
    partitions = cluster.partitions_of(cluster.topics.of(role))
    from_the_end = cluster.given("consumer").get("auto.offset.reset") in _FROM_THE_END
    offsets = cluster.ends(partitions) if from_the_end else cluster.beginnings(partitions)
    return [offsets[partition] for partition in partitions]


def _replaced(role: str, name: str) -> str:
    if role in INPUTS or role in CARRIERS:
        lost = "Whatever waited in the old topic got no verdict: send it again, and repeats are dropped"
    else:
        lost = "Whatever its readers had not yet read is gone from it, and is not published again"
    return f"{name} was deleted and made again. {lost}"
