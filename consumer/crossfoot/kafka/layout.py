"""Makes the topics, waits for them, and refuses those whose settings would lose state."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from confluent_kafka import KafkaError, KafkaException, murmur2
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import LAYOUT, Catalog, RecordedLayout
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, NoAnswer, Pause
from crossfoot.kafka.topics import CARRIERS, INTERNAL_MESSAGE_BYTES, LEAST_INTERNAL_BYTES, OPTIONAL, settings_of

DEFAULT_PARTITIONS = 6
_LEAST_RETENTION_MS = 7 * 24 * 3600 * 1000
_RECORD_OVERHEAD_BYTES = 4096


@dataclass(frozen=True)
class TopicSizes:
    partitions: int
    """Of the cases and the journal."""
    message_bytes: dict[str, int]
    """Each topic's `max.message.bytes`, by its name."""

    def room(self, topic: str) -> int:
        """The largest value that the topic takes."""
        return min(self.message_bytes[topic], INTERNAL_MESSAGE_BYTES) - _RECORD_OVERHEAD_BYTES


def partition_of(tenant: str, partitions: int) -> int:
    number: int = murmur2(tenant.encode(), partitions)
    return number


def create_topics(cluster: Cluster, partitions: int = DEFAULT_PARTITIONS, replication_factor: int = -1) -> None:
    """Topics that exist are left as they are. A factor of -1 is the cluster's default."""
    existing, topics = cluster.partition_counts(), cluster.topics
    paired = existing.get(topics.cases) or existing.get(topics.journal) or partitions
    counts = {"catalog": 1, "cases": paired, "journal": paired}
    settings = partial(settings_of, books_expire=cluster.books_expire)
    missing = [
        NewTopic(name, counts.get(role, partitions), replication_factor, config=settings(role))
        for role, name in topics.all().items()
        if name not in existing
    ]
    wanted = [each.topic for each in missing]
    for name, outcome in (cluster.admin.create_topics(missing) if missing else {}).items():
        try:
            outcome.result()
        except KafkaException as failure:
            code = failure.args[0].code()
            if code == KafkaError.TOPIC_AUTHORIZATION_FAILED and name in map(topics.of, OPTIONAL):
                wanted.remove(name)
            elif code != KafkaError.TOPIC_ALREADY_EXISTS:  # another replica was quicker
                raise CrossfootError(f"cannot create the topic {name}: {failure.args[0].str()}") from None
    wait_for_topics(cluster, wanted)


def present_topics(cluster: Cluster) -> list[str]:
    """The names of the topics that must exist, and of the optional ones that do."""
    existing = cluster.partition_counts()
    return [name for role, name in cluster.topics.all().items() if role not in OPTIONAL or name in existing]


def check_topics(cluster: Cluster, pause: Pause = time.sleep) -> TopicSizes:
    """Waits for the topics, and refuses settings that would lose state."""
    topics = cluster.topics
    counts = wait_for_topics(cluster, [name for role, name in topics.all().items() if role not in OPTIONAL], pause)
    settings = topic_settings(cluster)
    if faults := unsafe_settings(cluster, settings):
        raise CrossfootError("these topic settings would lose state:\n  " + "\n  ".join(faults))
    _require_partitions(topics.journal, counts[topics.journal], counts[topics.cases])
    sizes = {name: int(values["max.message.bytes"]) for name, values in settings.items()}
    return TopicSizes(counts[topics.cases], sizes)


def inspect_layout(cluster: Cluster, catalog: Catalog, pause: Pause = time.sleep) -> TopicSizes:
    """As `check_topics`. It also records the number of partitions, and refuses a change."""
    layout = check_topics(cluster, pause)
    if recorded := catalog.read().get(LAYOUT):
        _require_partitions(cluster.topics.cases, layout.partitions, recorded["partitions"])
    else:
        catalog.put(LAYOUT, RecordedLayout(partitions=layout.partitions))
    return layout


def _require_partitions(topic: str, count: int, required: int) -> None:
    if count != required:
        raise CrossfootError(
            f"{topic} has {count} partitions and must have {required}: another number would part tenants from their "
            "history. `crossfoot backup` and `crossfoot restore` move the books to topics of any size"
        )


def topic_settings(cluster: Cluster) -> dict[str, dict[str, str]]:
    def ask() -> dict[str, dict[str, str]]:
        resources = [ConfigResource(ResourceType.TOPIC, name) for name in present_topics(cluster)]
        answers = cluster.admin.describe_configs(resources, request_timeout=REQUEST_SECONDS).items()
        return {topic.name: {key: each.value for key, each in answer.result().items()} for topic, answer in answers}

    return cluster.retry(ask)


def unsafe_settings(cluster: Cluster, settings: dict[str, dict[str, str]]) -> list[str]:
    return [
        f"{name}: {fault}"
        for role, name in cluster.topics.all().items()
        if name in settings
        for fault in _faults(role, settings[name], books_expire=cluster.books_expire)
    ]


def wait_for_topics(cluster: Cluster, names: list[str], pause: Pause = time.sleep) -> dict[str, int]:
    def attempt() -> dict[str, int]:
        counts = cluster.partition_counts(pause)
        if missing := ", ".join(name for name in names if name not in counts):
            raise NoAnswer(
                f"these topics do not exist, or this user may not see them: {missing}; "
                "`crossfoot run --create-topics` makes them"
            )
        return counts

    return cluster.wait_for(attempt, pause)


def _faults(role: str, settings: dict[str, str], *, books_expire: bool) -> Iterator[str]:
    cleanup, retention_ms = settings["cleanup.policy"], int(settings["retention.ms"])
    unlimited_size = int(settings["retention.bytes"]) < 0
    if role == "catalog" and "delete" in cleanup and not (retention_ms < 0 and unlimited_size):
        yield "cleanup.policy must be compact, or recorded policies expire"
    if role not in CARRIERS:
        return
    if "compact" in cleanup:
        yield "cleanup.policy must be delete, or only the last record of each key is kept"
    if role == "journal" and retention_ms >= 0 and not books_expire:
        yield "retention.ms must be -1 without --database, or bookings are forgotten and can be made again"
    elif 0 <= retention_ms < _LEAST_RETENTION_MS:
        yield f"retention.ms must be -1 or at least {_LEAST_RETENTION_MS} (7 days), or an outage loses documents"
    if not unlimited_size:
        yield "retention.bytes must be -1, or records are removed whether they were read or not"
    if int(settings["max.message.bytes"]) < LEAST_INTERNAL_BYTES:
        yield f"max.message.bytes must be at least {LEAST_INTERNAL_BYTES}, or a large document does not fit"
    if settings.get("unclean.leader.election.enable") == "true":
        yield "unclean.leader.election.enable must be false, or a failover loses committed records"
