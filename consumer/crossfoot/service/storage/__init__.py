"""Joins the books to the journal on Kafka: catching up, backup, restore and erasure."""

from typing import TYPE_CHECKING

from crossfoot.kafka.cluster import Cluster

if TYPE_CHECKING:
    from crossfoot.service.storage.backend import Backend


def backend_of(cluster: Cluster) -> "Backend":
    """Imports only the one that is chosen, since PostgreSQL's driver is an extra."""
    if cluster.database:
        from crossfoot.service.storage.postgres import PostgresBackend

        return PostgresBackend(cluster, cluster.database)
    from crossfoot.service.storage.embedded import EmbeddedBackend

    return EmbeddedBackend(cluster)
