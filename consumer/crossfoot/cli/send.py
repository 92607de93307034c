import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, InputFile, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.files import STANDARD_INPUT, Item, read_items
from crossfoot.salvage import salvaged_id
from crossfoot.stream.cluster import Cluster
from crossfoot.stream.sender import Sender
from crossfoot.text import jsontext

Input = Literal["extractions", "decisions", "purchase-orders"]


@connected
def send(
    cluster: Cluster,
    file: InputFile = STANDARD_INPUT,
    to: Annotated[Input, option("to", None, "The topic.")] = "extractions",
    as_json: AsJson = False,
) -> None:
    """Send the messages in a file to an input topic.

    A line that is not JSON is reported and sent as it is, so that the service records it too.
    """
    topic = cluster.topics.of(to)
    sender = send_items(cluster, topic, read_items(file))
    for failure in sender.failures:
        complain(failure)
    if for_people(as_json):
        print(f"{sender.delivered:,} sent to {topic}" + (f", {len(sender.failures):,} not" if sender.failures else ""))
    else:
        write_line(jsontext.render({"topic": topic, "sent": sender.delivered, "failed": len(sender.failures)}))
    if sender.failures:
        raise typer.Exit(1)


def send_items(cluster: Cluster, topic: str, items: Iterable[Item]) -> Sender:
    columns = SpinnerColumn(), TextColumn("{task.completed:,.0f} sent")
    progress = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with progress, Sender(cluster, topic) as sender:
        task = progress.add_task("", total=None)
        for item in items:
            if item.error:
                complain(f"{item.position} is {item.error}")
            sender.send(_key(item), item.text, item.position)
            progress.update(task, completed=sender.delivered)
    return sender


def _key(item: Item) -> str | None:
    """One document's messages share a partition, and so keep their order."""
    ids = (salvaged_id(item.message, name) for name in ("document_id", "event_id", "order_number"))
    return next(filter(None, ids), None)
