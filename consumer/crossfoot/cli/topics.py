"""The commands that write to the topics, read from them, and register their schemas."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from crossfoot.cli import AsJson, InputFile, option
from crossfoot.cli.connection import (
    RegistryPairs,
    RegistryUrl,
    TopicNames,
    TopicPrefix,
    connected,
    registry_from,
    topics_from,
)
from crossfoot.cli.output import answer, complain, for_people, print_verdict, printable
from crossfoot.cli.reporting import showing_progress
from crossfoot.errors import CrossfootError
from crossfoot.files.columns import DateOrder
from crossfoot.files.messages import STANDARD_INPUT, Item, read_items
from crossfoot.files.rows import read_rows
from crossfoot.judge.salvage import salvaged_id
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec, subject_of
from crossfoot.kafka.codec.schemas import MESSAGES, avro_schema, schema_files
from crossfoot.kafka.layout import wait_for_topics
from crossfoot.kafka.reader import Reader, Record
from crossfoot.kafka.sender import Sender
from crossfoot.kafka.topics import DEFAULT_PREFIX
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import STATUSES, Verdict
from crossfoot.text.jsontext import Undecodable

Input = Literal["extractions", "decisions", "purchase-orders", "suppliers", "past-bookings"]
_FROM_THE_ERP: dict[Input, type[Model]] = {
    "purchase-orders": PurchaseOrder,
    "suppliers": ListedSupplier,
    "past-bookings": PastBooking,
}
Outgoing = Literal["all", "accept", "review", "reject", "audit", "decision-results"]
_OUTGOING = dict.fromkeys(("accept", "review", "reject", "audit"), "verdict") | {"decision-results": "decision-result"}
_INCOMING = {
    "extractions": "event",
    "decisions": "decision",
    "purchase-orders": "purchase-order",
    "replays": "replay-request",
    "suppliers": "supplier",
    "past-bookings": "past-booking",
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
    sent, failed = sender.delivered, len(sender.failures)
    words = f"{sent:,} sent to {topic}" + (f", {failed:,} not" if failed else "")
    answer(as_json, {"topic": topic, "sent": sent, "failed": failed}, words)
    if sender.failures:
        raise typer.Exit(1)


def send_items(cluster: Cluster, topic: str, items: Iterable[Item]) -> Sender:
    with showing_progress("Sending") as progress, Sender(cluster, topic) as sender:
        for item in items:
            if item.error:
                complain(f"{item.position} is {item.error}")
            sender.send(_key(item), item.text, item.position)
            progress(None)
    return sender


def _key(item: Item) -> str | None:
    """One document's messages share a partition, and so keep their order."""
    ids = (salvaged_id(item.message, name) for name in ("document_id", "event_id", "order_number", "supplier_id"))
    return next(filter(None, ids), None)


@connected
def tail(
    cluster: Cluster,
    which: Annotated[Outgoing, typer.Argument(help="The topic; all is accept, review and reject.")] = "all",
    follow: Annotated[bool, option("follow", None, "Wait for more at the end, until Ctrl-C.", "-f")] = False,
    limit: Annotated[int | None, option("limit", "N", "Stop after this many.", min=0)] = None,
    as_json: AsJson = False,
) -> None:
    """Print the committed verdicts of a topic, from its beginning."""
    topics = [cluster.topics.of(role) for role in (STATUSES if which == "all" else [which])]
    wait_for_topics(cluster, topics)
    codec, readable = Codec(registry=cluster.registry), for_people(as_json)
    with suppress(KeyboardInterrupt), Reader.of(cluster, *topics) as reader:
        for record in islice(_for_ever(reader) if follow else reader, limit):
            try:
                if which == "decision-results":
                    result = codec.read_published(DecisionResult, record.value, record.headers)
                    words = f"{result.result:<9}{result.document_id}  {result.decision_id}  {result.message}"
                    answer(as_json, result, printable(words))
                else:
                    print_verdict(codec.read_published(Verdict, record.value, record.headers), readable=readable)
            except Undecodable as error:
                complain(f"{record.source} is {error}")


def _for_ever(reader: Reader) -> Iterator[Record]:
    while True:
        yield from reader.poll(0.2)
        sys.stdout.flush()


def schemas(
    schema_registry: RegistryUrl = None,
    registry: RegistryPairs = None,
    topic_prefix: TopicPrefix = DEFAULT_PREFIX,
    topic: TopicNames = None,
    inputs: Annotated[bool, option("inputs", None, "Register the schemas of the input topics too.")] = False,
    export: Annotated[Path | None, option("export", "DIR", "Write the schema files here, and register none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Register the schemas of what Crossfoot publishes, or write them all as files.

    The input topics are left to their producers unless you ask, since those may have records of their own.
    """
    if export:
        _export(export)
    elif settings := registry_from(schema_registry, registry):
        from crossfoot.kafka.codec.registry import Registry  # slow to import, and `--help` loads every command

        client, topics = Registry(settings), topics_from(topic_prefix, topic)
        for role, name in (_OUTGOING | (_INCOMING if inputs else {})).items():
            subject = subject_of(topics.of(role))
            schema_id = client.id_of(subject, avro_schema(MESSAGES[name]))
            words = f"{subject} has {name}.avsc as schema {schema_id}"
            answer(as_json, {"subject": subject, "schema": f"{name}.avsc", "id": schema_id}, words)
    else:
        raise CrossfootError("give --schema-registry URL to register the schemas, or --export DIR to write them")


def _export(folder: Path) -> None:
    files = schema_files()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise CrossfootError(f"cannot write the schemas to {folder}: {error.strerror}") from None
    complain(f"{len(files)} schemas written to {folder}")
