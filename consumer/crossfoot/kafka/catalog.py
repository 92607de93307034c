"""The catalog: a small compacted topic of things that are looked up by name, such as policies by digest."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.policy import Policy
from crossfoot.text import jsontext

FORMAT_VERSION = 1
T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Key(Generic[T]):
    """A name in the catalog, and the type of its value. `key / name` is the key of one of a family of values."""

    name: str
    kind: type[T]

    def __truediv__(self, name: object) -> "Key[T]":
        return Key(f"{self.name}/{name}", self.kind)


class RecordedLayout(TypedDict):
    partitions: int


class RecordedTopic(TypedDict):
    id: str
    first: list[int]
    """For each partition, the offset from which it is Crossfoot's to read."""


class RecordedRestore(TypedDict):
    sha256: str
    """Of the backup."""
    journal_id: str | None
    """None until all of the backup is there."""


POLICIES = Key("policy", dict[str, Any])
"""The settings of each policy, by its digest."""
IN_FORCE = Key("in-force", str)
LAYOUT = Key("layout", RecordedLayout)
NAMES = Key("names", dict[str, str])
"""The topics that all replicas must share, by role. If two deployments start at once, the first holds."""
TOPICS = Key("topic", RecordedTopic)
RESTORE = Key("restore", RecordedRestore)
DATABASE = Key("database", str)
"""The id of the database that holds the books."""


@dataclass(frozen=True)
class Recorded:
    """The catalog's content at one moment."""

    stored: Mapping[str, Any]
    """Each value as JSON gives it, in the order in which the keys were first written."""

    def get(self, key: Key[T]) -> T | None:
        return self._typed(key) if key.name in self.stored else None

    def under(self, family: Key[T]) -> dict[str, T]:
        """The values of a family, by the rest of their names."""
        prefix = f"{family.name}/"
        names = (name.removeprefix(prefix) for name in self.stored if name.startswith(prefix))
        return {name: self._typed(family / name) for name in names}

    def first(self, family: Key[T]) -> T | None:
        return next(iter(self.under(family).values()), None)

    def _typed(self, key: Key[T]) -> T:
        kind: Any = key.kind
        try:
            value: T = _adapter(kind).validate_python(self.stored[key.name])
        except ValidationError:
            raise CrossfootError(f"the catalog's {key.name} is not what this version of Crossfoot writes") from None
        return value


_adapter: Any = cache(TypeAdapter)


class Catalog:
    """Reads and writes the catalog, from any thread. It raises `CrossfootError` if Kafka does not answer."""

    def __init__(self, cluster: Cluster, answer_seconds: float = REQUEST_SECONDS) -> None:
        self._cluster, self._answer_seconds = cluster, answer_seconds
        self._partition = Partition(cluster.topics.catalog, 0)
        self._lock = threading.Lock()
        self._values: dict[str, Any] = {}
        self._next_offset: int | None = None
        self._policies: dict[str, Policy | None] = {}

    def read(self) -> Recorded:
        """Reads up to the topic's end, and returns all that it holds."""
        with self._lock:
            ask = partial(self._cluster.ends, [self._partition], timeout_seconds=self._answer_seconds)
            ends = self._cluster.retry(ask)
            if ends[self._partition] > (self._next_offset or 0):
                with Reader(self._cluster, {self._partition: self._next_offset}, ends) as reader:
                    for record in reader:
                        self._take((record.key or b"").decode(errors="replace"), record.value)
                self._next_offset = ends[self._partition]
            return Recorded(dict(self._values))

    def read_if_any(self) -> Recorded:
        """As `read`, but it gives nothing if the topic is missing."""
        return self.read() if self._cluster.partitions_if_any(self._partition.topic) else Recorded({})

    def put(self, key: Key[T], value: T | None) -> None:
        """Writes a value. None removes the key."""
        self.put_all({key: value})

    def put_all(self, values: Mapping[Key[Any], Any]) -> None:
        """Writes them in their order."""
        if values:
            self._sender.deliver({key.name: _rendered(value) for key, value in values.items()}, 0)

    @cached_property
    def _sender(self) -> Sender:
        return Sender(self._cluster, self._partition.topic)

    def record_policy(self, policy: Policy) -> None:
        self._policies[policy.digest] = policy
        if self.read().get(POLICIES / policy.digest) is None:
            self.put(POLICIES / policy.digest, policy.settings)

    def put_in_force(self, policy: Policy) -> None:
        """Records the policy as the one in force. During a rollout, that of the replica which started last counts."""
        self.record_policy(policy)
        if self.read().get(IN_FORCE) != policy.digest:
            self.put(IN_FORCE, policy.digest)

    def policy(self, digest: str) -> Policy | None:
        """The recorded policy. None if there is none, or it names settings or checks that this installation lacks."""
        if digest not in self._policies:
            settings = self.read().get(POLICIES / digest)
            if settings is None:
                return None
            try:
                self._policies[digest] = policy_from(settings, f"the recorded policy {digest}")
            except CrossfootError as error:
                log.warning("%s", error)
                self._policies[digest] = None
        return self._policies[digest]

    def _take(self, key: str, stored: bytes | None) -> None:
        if stored is None:
            self._values.pop(key, None)
            return
        try:
            match jsontext.parse_trusted(stored):
                case {"format_version": version, "value": value} if version == FORMAT_VERSION:
                    self._values[key] = value
                    return
        except ValueError:
            pass
        raise CrossfootError(f"{self._partition.topic} holds a record that this version of Crossfoot did not write")


def _rendered(value: Any) -> bytes | None:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    return None if value is None else jsontext.render({"format_version": FORMAT_VERSION, "value": plain})
