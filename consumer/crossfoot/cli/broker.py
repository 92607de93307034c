import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from crossfoot.cli.options import option
from crossfoot.cli.output import complain
from crossfoot.local.broker import Broker
from crossfoot.local.jars import KAFKA_VERSION, cache_dir, missing_jars

Port = Annotated[int, option("port", "N", "The port for clients.", min=1, max=65535)]
DataDir = Annotated[Path, option("data-dir", "DIR", "Where the topics are kept between runs.")]


def broker(port: Port = 9092, data_dir: DataDir = Path("crossfoot-kafka")) -> None:
    """Run a local Apache Kafka on loopback, until Ctrl-C."""
    with suppress(KeyboardInterrupt), running(Broker(data_dir, port=port)) as node:
        complain(f"Kafka is ready, with its data in {node.data_dir}. Ctrl-C stops it.")
        print(node.address, flush=True)
        node.wait()


@contextmanager
def running(node: Broker) -> Iterator[Broker]:
    """Start a broker, saying what takes the time. From here on, SIGTERM unwinds as Ctrl-C does."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    if missing_jars():
        complain(f"Downloading Apache Kafka {KAFKA_VERSION} into {cache_dir()}, this once ...")
    complain(f"Starting Apache Kafka {KAFKA_VERSION} on {node.address} ...")
    with node:
        yield node
