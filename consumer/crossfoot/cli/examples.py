from collections.abc import Iterable
from contextlib import closing
from typing import Annotated, Literal

import typer

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.cli.reporting import Since, Suppliers, Tenants, Until, scope_from, show, showing_progress
from crossfoot.kafka.cluster import Cluster
from crossfoot.reports.examples import (
    FORMAT_VERSION,
    Dismissals,
    ReviewedReading,
    dismissals,
    few_shot,
    labelled,
    reviewed_readings,
)
from crossfoot.reports.render import Note, Table
from crossfoot.text import jsontext

Export = Literal["few-shot", "labelled", "dismissed"]


@connected
def examples(
    cluster: Cluster,
    kind: Annotated[Export, typer.Argument(help="What to make of the decisions.")] = "few-shot",
    since: Since = None,
    until: Until = None,
    tenant: Tenants = None,
    supplier: Suppliers = None,
    limit: Annotated[int | None, option("limit", "N", "Stop after this many.", min=1)] = None,
    as_json: AsJson = False,
) -> None:
    """Export what reviewers decided.

    few-shot gives corrected pages for the extractor's prompt, and labelled gives events for `calibrate`, both as
    JSON Lines. dismissed counts the findings that reviewers overruled, by pattern and supplier.
    """
    scope, readable = scope_from(since, until, tenant, supplier), for_people(as_json)
    with (
        showing_progress("Reading", bar=kind == "dismissed" or not readable) as progress,
        closing(reviewed_readings(cluster, scope, progress)) as decided,
    ):
        rows = dismissals(decided)[:limit] if kind == "dismissed" else None
        summary = _export(decided, kind, limit) if rows is None else ""
    if rows is None:
        complain(summary)
    else:
        _print_dismissals(rows, readable)


def _export(decided: Iterable[ReviewedReading], kind: Export, limit: int | None) -> str:
    seen = written = expired = 0
    for reading in decided:
        seen += 1
        expired += reading.case is None
        if line := (few_shot if kind == "few-shot" else labelled)(reading):
            write_line(jsontext.render(line))
            written += 1
            if written == limit:
                break
    lost = f" Retention has removed the events of {expired:,}." if expired else ""
    return f"Readings that a person ruled on: {seen:,}. Exported as {kind}: {written:,}.{lost}"


def _print_dismissals(rows: list[Dismissals], readable: bool) -> None:
    if not readable:
        for row in rows:
            write_line(jsontext.render({"format_version": FORMAT_VERSION, **row._asdict()}))
        return
    headers = ["check", "pattern", "supplier", "dismissed", "of decided"]
    show(Table("", headers, rows, "   ##") if rows else Note("No finding was dismissed."))
