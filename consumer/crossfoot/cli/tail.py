import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Literal

import typer

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, option
from crossfoot.cli.output import complain, for_people, print_verdict, printable, write_line
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.layout import wait_for_topics
from crossfoot.kafka.reader import Reader, Record
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.verdict import STATUSES, Verdict
from crossfoot.text.jsontext import Undecodable

Outgoing = Literal["all", "accept", "review", "reject", "audit", "decision-results"]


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
                    _print_result(codec.read_published(DecisionResult, record.value, record.headers), readable)
                else:
                    print_verdict(codec.read_published(Verdict, record.value, record.headers), readable=readable)
            except Undecodable as error:
                complain(f"{record.source} is {error}")


def _for_ever(reader: Reader) -> Iterator[Record]:
    while True:
        yield from reader.poll(0.2)
        sys.stdout.flush()


def _print_result(result: DecisionResult, readable: bool) -> None:
    if readable:
        print(printable(f"{result.result:<9}{result.document_id}  {result.decision_id}  {result.message}"))
    else:
        write_line(result.to_json())
