import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, InputFile, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.files.messages import STANDARD_INPUT, Item, read_items
from crossfoot.files.rows import read_rows
from crossfoot.judge.salvage import salvaged_id
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.sender import Sender
from crossfoot.messages.finding import quote
from crossfoot.messages.master_data import ListedSupplier, PastBooking
from crossfoot.messages.order import PurchaseOrder
from crossfoot.messages.values import Model
from crossfoot.text import jsontext

Input = Literal["extractions", "decisions", "purchase-orders", "suppliers", "past-bookings"]
_FROM_THE_ERP: dict[Input, type[Model]] = {
    "purchase-orders": PurchaseOrder,
    "suppliers": ListedSupplier,
    "past-bookings": PastBooking,
}


@connected
def send(
    cluster: Cluster,
    file: InputFile = STANDARD_INPUT,
    to: Annotated[Input, option("to", None, "The topic.")] = "extractions",
    as_json: AsJson = False,
) -> None:
    """Send the messages in a file to an input topic.

    A line that is not JSON is reported and sent as it is, so that the service records it too.
    Orders, suppliers and past bookings may also be CSV. Their bad rows are reported, and are not sent.
    """
    topic = cluster.topics.of(to)
    items, bad_rows = _rows(file, _FROM_THE_ERP[to]) if to in _FROM_THE_ERP else (read_items(file), [])
    sender = send_items(cluster, topic, items)
    sender.failures += bad_rows
    for failure in sender.failures:
        complain(failure)
    if for_people(as_json):
        print(f"{sender.delivered:,} sent to {topic}" + (f", {len(sender.failures):,} not" if sender.failures else ""))
    else:
        write_line(jsontext.render({"topic": topic, "sent": sender.delivered, "failed": len(sender.failures)}))
    if sender.failures:
        raise typer.Exit(1)


def _rows(file: Path, model: type[Model]) -> tuple[Iterable[Item], list[str]]:
    rows, ignored = read_rows(file, model)
    if ignored:
        complain(f"These columns name no field, and are left out: {', '.join(map(quote, ignored))}")
    good, faults, first = [], [], dict[object, Item]()
    for row in rows:
        key = None if row.error or model is not ListedSupplier else (row.message.get("tenant"), _key(row))
        if row.error:
            faults.append(f"{row.position} is {row.error}")
        elif key and row.position.startswith("row") and first.setdefault(key, row).message != row.message:
            faults.append(f"{row.position} has the supplier_id of {first[key].position}; give a supplier one row")
        else:
            good.append(row)
    return good, faults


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
    ids = (salvaged_id(item.message, name) for name in ("document_id", "event_id", "order_number", "supplier_id"))
    return next(filter(None, ids), None)
