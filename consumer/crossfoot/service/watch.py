"""Watches the topics while the service runs: that each is still the one it was, and that none has a gap."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from confluent_kafka import KafkaError, KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, Catalog
from crossfoot.kafka.cluster import Cluster, NoAnswer, Partition
from crossfoot.kafka.layout import present_topics, topic_settings, unsafe_settings
from crossfoot.kafka.stage import Checkpoint
from crossfoot.kafka.topics import CARRIERS, ROLES
from crossfoot.service import integrity
from crossfoot.service.storage import installation

log = logging.getLogger(__name__)

_LOOK_EVERY_SECONDS = 1.0
_SETTINGS_EVERY_SECONDS = 30.0
_ANSWER_SECONDS = 2.0
_MISSING_SECONDS = 60.0
"""How long a topic may be missing, as it is while an operator makes it again."""
_SEND_AGAIN = "Send that input again; repeats are dropped"


class Watch:
    """Watches the topics, for any thread. A method that asks Kafka gives up after a few seconds, with `NoAnswer`."""

    def __init__(self, cluster: Cluster, ids: dict[str, str], database_id: str | None = None) -> None:
        self.ids, self._database_id = ids, database_id
        """Of every topic, by its name. When one changes, this becomes another dictionary."""
        self.failure: CrossfootError | None = None
        """Why no stage may go on."""
        self.retention_seconds = math.inf
        """The shorter of the journal's and the cases'."""
        self.is_topic_missing = False
        self.open_incidents: Counter[str] = Counter()
        self._cluster = replace(cluster, wait_seconds=_ANSWER_SECONDS)
        self._catalog, self._topics = Catalog(self._cluster), cluster.topics
        self._journal = cluster.partitions_of(cluster.topics.journal)
        self._comparing = threading.Lock()

    def run(self, ending: threading.Event) -> None:
        """Checks the topics every second, until `ending` is set or there is a `failure`."""
        settings_due = 0.0
        last_whole = time.monotonic()
        while self.failure is None:
            try:
                self.look()
                if time.monotonic() > settings_due:
                    self.look_at_settings()
                    settings_due = time.monotonic() + _SETTINGS_EVERY_SECONDS
                last_whole = time.monotonic()
            except NoAnswer as trouble:
                if self.is_topic_missing and time.monotonic() > last_whole + _MISSING_SECONDS:
                    self.failure = CrossfootError("a topic was deleted; the next start names it and the way out")
                log.debug("the topics could not be looked at: %s", trouble)
            except CrossfootError as error:
                self.failure = error
            except Exception:
                log.exception("watching the topics failed")
                self.failure = CrossfootError("watching the topics failed; the log says where")
            if ending.wait(_LOOK_EVERY_SECONDS):
                return

    def look(self) -> None:
        is_complete = len(self.ids) == len(ROLES)
        self._compare(self._ids_now(self.ids if is_complete else {*self.ids, *self._present()}))
        self.is_topic_missing = False
        now = self._snapshot(self.ids, self._cluster.beginnings(self._journal))
        self.open_incidents = Counter(each.kind for each in integrity.open_incidents(now.recorded).values())
        now.require(*integrity.FOR_SERVING, integrity.open_incident)
        if now.recorded.get(DATABASE) not in (None, self._database_id):
            raise CrossfootError(f"the books have moved from {self._cluster.database} to another")

    def existing(self, topics: Iterable[str]) -> list[str]:
        """These topics, without the optional ones that have not been made."""
        return [name for name in topics if name in self.ids]

    def confirm(self, topics: Iterable[str]) -> None:
        """Checks before a commit that the topics still have their ids. Kafka never gives an id twice."""
        if self.failure:
            raise self.failure
        self._compare(self._ids_now({*self.existing(topics), self._topics.cases, self._topics.journal}))

    def start_of(self, partition: Partition, checkpoint: Checkpoint | None) -> int:
        """The offset at which to go on reading. If it is gone it reports the gap, which may stop the service."""
        cluster, recorded = self._cluster, self._snapshot(self.ids, {}).require(integrity.unfinished_restore).recorded
        wanted = checkpoint.read_to if checkpoint else installation.first_offset(recorded, partition)
        beginning = cluster.beginnings([partition])[partition]
        end = cluster.ends([partition], open_transactions=True)[partition]
        is_ours = partition.topic in map(self._topics.of, CARRIERS)
        # Our own records are always followed by a transaction's marker, which a bare offset does not pass.
        markers = int(is_ours and checkpoint is not None and checkpoint.topic_id is None)
        if wanted > end:
            message = f"{partition} ends at offset {end}, though it was read up to {wanted}: it may have lost records"
        elif beginning <= wanted + markers:
            return max(wanted, beginning)
        elif checkpoint:
            message = f"offsets {wanted} to {beginning - 1} of {partition} expired unread, and got no verdict"
        else:
            message = (
                f"offsets {wanted} to {beginning - 1} of {partition} have expired, and its group has no offset "
                "that would show them to be read"
            )
        self.confirm([partition.topic])  # or a topic that was just made again would look like this
        about = self.ids[partition.topic], partition.number, wanted, beginning
        stops = is_ours and checkpoint is not None
        integrity.report(self._catalog, "records_lost", f"{message}. {_SEND_AGAIN}", stops=stops, about=about)
        return beginning

    def _snapshot(self, ids: dict[str, str], beginnings: dict[Partition, int]) -> integrity.Snapshot:
        return integrity.Snapshot(self._topics, bool(self._cluster.database), self._catalog.read(), ids, beginnings)

    def _present(self) -> list[str]:
        try:
            return present_topics(self._cluster)
        except CrossfootError as trouble:
            raise NoAnswer(str(trouble)) from None

    def _ids_now(self, names: Iterable[str]) -> dict[str, str]:
        try:
            return self._cluster.topic_ids(names, _ANSWER_SECONDS)
        except KafkaException as failure:
            if failure.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                self.is_topic_missing = True
                raise NoAnswer("one of the topics does not exist") from None
            raise self._cluster.explained(failure.args[0]) from None

    def _compare(self, ids: dict[str, str]) -> None:
        if ids.items() <= self.ids.items():
            return
        with self._comparing:
            ids = self._ids_now({*self.ids, *ids})
            if ids[self._topics.catalog] != self.ids[self._topics.catalog]:
                raise CrossfootError(f"{self._topics.catalog} was deleted and made again; the next start fills it")
            if ids != self.ids:
                installation.record_new_ids(self._cluster, self._catalog, self._snapshot(ids, {}))
                self.ids = ids

    def look_at_settings(self) -> None:
        settings = topic_settings(self._cluster)
        books = settings.keys() & {self._topics.cases, self._topics.journal}
        kept = (int(settings[name]["retention.ms"]) for name in books)
        self.retention_seconds = min((each / 1000 for each in kept if each >= 0), default=math.inf)
        if faults := unsafe_settings(self._cluster, settings):
            message = f"topic settings were changed, and would lose state: {'; '.join(faults)}"
            integrity.report(self._catalog, "unsafe_settings", message, stops=False, about=faults)
