"""The commands that start a Kafka on this machine."""

import logging
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from crossfoot.cli import AsJson, PolicyPath, option
from crossfoot.cli.output import complain, for_people, print_verdict
from crossfoot.cli.topics import send_items
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import Item, item_of, read_items
from crossfoot.files.policy import load_policy
from crossfoot.kafka.cluster import Cluster
from crossfoot.local.broker import Broker
from crossfoot.local.demo import Demo, sample_events
from crossfoot.local.java import KAFKA_VERSION, cache_dir, missing_jars
from crossfoot.messages.verdict import STATUSES
from crossfoot.text import jsontext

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


Events = Annotated[
    Path | None, typer.Argument(metavar="FILE", allow_dash=True, help="Your own events, in place of the samples.")
]
Stay = Annotated[bool, option("stay", None, "Keep Kafka, the service and the review page up, until Ctrl-C.")]


def demo(file: Events = None, policy: PolicyPath = None, stay: Stay = False, as_json: AsJson = False) -> None:
    """Stream invoices through a throwaway Kafka and the service, and show what was decided and why."""
    rules, items = load_policy(policy), _items(file)
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="crossfoot-demo-") as name, running(Broker(Path(name, "kafka"))) as broker:
        with Demo(Cluster(broker.address), rules, Path(name)) as service:
            sent = 0
            for batch in _batches(items, with_a_reviewer=file is None):
                sender = send_items(service.cluster, service.cluster.topics.extractions, batch)
                for failure in sender.failures:
                    complain(failure)
                sent += sender.delivered
                service.wait_for(sent, "reading")
                if file is None:
                    service.confirm([each for each in service.verdicts() if _is_for_the_reviewer(each.metadata)])
            complain(f"Sent {sent:,} events to {service.cluster.topics.extractions}.\n")
            for verdict in service.verdicts():
                print_verdict(verdict, readable=for_people(as_json))
            sys.stdout.flush()
            complain(_summary(service))
            if stay:
                _stay(service, Path(name))
        broker.kill()  # its data is thrown away, so an orderly end would only take time


def _items(file: Path | None) -> Iterator[Item]:
    if file is None:
        return (item_of(f"sample {number}", jsontext.render(each)) for number, each in enumerate(sample_events(), 1))
    items = read_items(file)
    return chain(list(islice(items, 1)), items)  # a file that cannot be read is found before Kafka is started


def _batches(items: Iterator[Item], *, with_a_reviewer: bool) -> list[Iterable[Item]]:
    """What follows the sample that the reviewer answers must wait for that answer."""
    if not with_a_reviewer:
        return [items]
    samples = list(items)
    cut = 1 + next(at for at, each in enumerate(samples) if _is_for_the_reviewer(each.message["metadata"]))
    return [samples[:cut], samples[cut:]]


def _is_for_the_reviewer(metadata: object) -> bool:
    return isinstance(metadata, dict) and metadata.get("reviewer") == "confirm"


def _summary(service: Demo) -> str:
    lines = ["", "Today's verdicts, from the service's metrics:"]
    for status in STATUSES:
        count, ratio = (service.metric(name, verdict=status) for name in ("daily_verdicts", "daily_verdict_ratio"))
        lines.append(f"  {status:<9}{count:>7,.0f}{ratio:>8.1%}")
    dropped = {result: count for result, count in service.results("reading").items() if result != "applied" and count}
    lines += [f"  {result:<9}{count:>7,}  (recorded, with no verdict)" for result, count in dropped.items()]
    return "\n".join(lines)


def _stay(service: Demo, folder: Path) -> None:
    from crossfoot.review.server import review_page  # Flask is needed only here

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        try:
            complain(f"\nReview page:  {stack.enter_context(review_page(service.cluster, folder))}")
        except CrossfootError as error:  # Kafka and the service are of use without it
            complain(f"\nNo review page: {error}")
        complain(f"Metrics:      http://127.0.0.1:{service.metrics_port}/metrics")
        complain(f"For other commands:  export CROSSFOOT_BROKERS={service.cluster.brokers}")
        complain("Ctrl-C stops it all and deletes the data.")
        while True:
            service.pause()
