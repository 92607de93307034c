"""Brokers for tests that cannot share one."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crossfoot.local.broker import HOST, Broker, free_port, new_cluster_id
from tests.support.proxy import Proxy


@contextmanager
def throwaway_broker(*, wait=True, **options):
    """A running `Broker` whose data is deleted afterwards, so there is no need to wait for an orderly shutdown."""
    with tempfile.TemporaryDirectory(prefix="crossfoot-kafka-") as folder:
        broker = Broker(Path(folder), **options)
        broker.launch()
        try:
            if wait:
                broker.wait_until_ready()
            yield broker
        finally:
            broker.kill()


@contextmanager
def throwaway_cluster(size=3):
    """Running `Broker`s that form one cluster, each with its `Proxy`. Three outlive the loss of one."""
    controller_ports = {node_id: free_port() for node_id in range(1, size + 1)}
    replicated = {
        "controller.quorum.voters": ",".join(f"{node}@{HOST}:{port}" for node, port in controller_ports.items()),
        "default.replication.factor": size,
        "min.insync.replicas": size // 2 + 1,
        "offsets.topic.replication.factor": size,
        "transaction.state.log.replication.factor": size,
        "transaction.state.log.min.isr": size // 2 + 1,
    }
    cluster_id = new_cluster_id()
    with tempfile.TemporaryDirectory(prefix="crossfoot-kafka-") as folder, ExitStack() as running:
        proxies = [running.enter_context(Proxy(free_port())) for _ in range(size)]
        nodes = [
            Broker(
                Path(folder, str(node_id)),
                port=proxy.broker_port,
                node_id=node_id,
                controller_port=port,
                cluster_id=cluster_id,
                properties=replicated | {"advertised.listeners": f"CLIENT://{proxy.address}"},
            )
            for (node_id, port), proxy in zip(controller_ports.items(), proxies, strict=True)
        ]
        for node in nodes:
            running.callback(node.kill)
            node.launch()
        for node in nodes:
            node.wait_until_ready()
        yield nodes, proxies
