"""What the stages of one process share."""

from dataclasses import dataclass

from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec, Format
from crossfoot.kafka.layout import TopicSizes, partition_of
from crossfoot.kafka.stage import Output
from crossfoot.kafka.topics import CARRIERS
from crossfoot.policy import Policy
from crossfoot.register.cases import Case
from crossfoot.service.metrics import Metrics

_HEADROOM_BYTES = 1024 * 1024


@dataclass(frozen=True)
class StageContext:
    cluster: Cluster
    layout: TopicSizes
    catalog: Catalog
    policy: Policy
    output_format: Format
    metrics: Metrics

    def codec(self) -> Codec:
        return Codec(self.output_format, self.cluster.registry)

    @property
    def case_room(self) -> int:
        """The largest new case, leaving room for the answers, findings and facts that later stages add to it."""
        return min(self.layout.room(self.cluster.topics.of(role)) for role in CARRIERS) - _HEADROOM_BYTES

    def to_register(self, case: Case) -> Output:
        partition = partition_of(case.tenant, self.layout.partitions)
        return Output(self.cluster.topics.cases, case.tenant, case.to_json(), partition)
