import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, InputFile, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.errors import CrossfootError
from crossfoot.files.columns import DateOrder
from crossfoot.files.messages import STANDARD_INPUT, Item, read_items
from crossfoot.files.rows import read_rows
from crossfoot.judge.salvage import salvaged_id
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.sender import Sender
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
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
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=HEADING", help="A spreadsheet's column for a field, or for `ignore`. Repeatable."),
    ] = None,
    date_order: Annotated[
        DateOrder | None, option("date-order", None, "How to read 03/04/2026 where its column does not settle it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Send the messages in a file to an input topic.

    A line that is not JSON is reported and sent as it is, so that the service records it too.
    Orders, suppliers and past bookings may also be CSV or xlsx. Their bad rows are reported, and are not sent.
    """
    topic = cluster.topics.of(to)
    if to not in _FROM_THE_ERP and (column or file.suffix.lower() in (".csv", ".xlsx")):
        raise CrossfootError(f"a spreadsheet needs --to with one of {', '.join(_FROM_THE_ERP)}")
    rows, notes = read_rows(file, _FROM_THE_ERP[to], column or (), date_order) if to in _FROM_THE_ERP else (None, [])
    for note in notes if rows != [] else [*notes, f"{file} holds no rows."]:
        complain(note)
    sender = send_items(cluster, topic, read_items(file) if rows is None else [row for row in rows if not row.error])
    sender.failures += [f"{row.position} is {row.error}" for row in rows or () if row.error]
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
    ids = (salvaged_id(item.message, name) for name in ("document_id", "event_id", "order_number", "supplier_id"))
    return next(filter(None, ids), None)
