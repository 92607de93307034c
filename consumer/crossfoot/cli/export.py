"""The commands that take data out of the books."""

import csv
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from crossfoot.cli import AsJson, option
from crossfoot.cli.connection import connected, maybe_connected
from crossfoot.cli.output import complain, for_people, printable, write_line
from crossfoot.cli.reporting import (
    Since,
    Suppliers,
    Tenants,
    Until,
    check_output_paths,
    scope_from,
    show,
    showing_progress,
    write_file,
)
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.values import Model
from crossfoot.register.journal import Entry
from crossfoot.reports.examples import (
    FORMAT_VERSION,
    ReviewedReading,
    dismissals,
    few_shot,
    labelled,
    reviewed_readings,
)
from crossfoot.reports.export import BookingRow, DecisionRow, Export, Total, add_to, entries_in, rows_of
from crossfoot.reports.render import Note, Table
from crossfoot.service.storage import backend_of
from crossfoot.text import jsontext
from crossfoot.text.controls import escaped, escaped_json

_AMOUNTS = ("payable", "amount_due", "payable_before")
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠")
Examples = Literal["few-shot", "labelled", "dismissed"]


@maybe_connected
def export(
    cluster: Cluster,
    kind: Annotated[Export, typer.Argument(help="What to export.")] = "bookings",
    since: Since = None,
    until: Until = None,
    tenant: Tenants = None,
    # Not CROSSFOOT_FORMAT, which is the service's.
    form: Annotated[
        Literal["csv", "jsonl"] | None, typer.Option("--format", help="Default: by the file's name.")
    ] = None,
    output: Annotated[Path | None, option("output", "FILE", "Write it there, and not to standard output.")] = None,
    only_totals: Annotated[bool, option("totals", None, "Write the totals by tenant and currency instead.")] = False,
) -> None:
    """Export bookings, decisions or overrides, with their totals by currency."""
    if not (cluster.brokers or cluster.database):
        raise CrossfootError("give --brokers, or the --database that holds the books")
    check_output_paths([output], inputs=[])
    scope, totals = scope_from(since, until, tenant, None), dict[tuple[str, str], Total]()

    def records(rows: Iterable[BookingRow]) -> Iterator[Model]:
        for row in rows:
            add_to(totals, row)
            if not only_totals:
                yield row
        yield from (totals[key] for key in sorted(totals) if only_totals)

    is_csv = form == "csv" or (form is None and output is not None and output.suffix.lower() == ".csv")
    columns = list((Total if only_totals else BookingRow if kind == "bookings" else DecisionRow).model_fields)
    with showing_progress("Exporting", bar=output is not None) as progress:
        entries = entries_in(backend_of(cluster).entries(replace(scope, since=None), progress))
        found = records(rows_of(kind, _noting_erasures(entries), scope))
        lines = _as_csv(found, columns) if is_csv else (escaped_json(each.to_json()).decode() + "\n" for each in found)
        if output:
            write_file(output, lines, encoding="utf-8-sig" if is_csv else "utf-8")  # Excel needs the mark
        else:
            sys.stdout.buffer.writelines(line.encode() for line in lines)
    sys.stdout.flush()
    for _, total in sorted(totals.items()):
        amount = f"{total.payable:,f} {total.currency or '(no currency)'}"
        complain(printable(f"{total.tenant}: a net change of {amount}, and of {total.documents:,} in the bills booked"))


def _noting_erasures(entries: Iterable[Entry]) -> Iterator[Entry]:
    tenants = set()
    for entry in entries:
        if entry.erasure and entry.tenant not in tenants:
            tenants.add(entry.tenant)
            complain(printable(f"{entry.tenant}: what was erased is in the ledger, and not in this export"))
        yield entry


def _as_csv(records: Iterable[Model], columns: list[str]) -> Iterator[str]:
    yield _line(columns)
    for record in records:
        values = jsontext.parse_trusted(record.to_json())
        yield _line(values[name] if name in _AMOUNTS else _as_text(values[name]) for name in columns)


def _as_text(value: object) -> str:
    """
    >>> _as_text("=1+1"), _as_text(" @x"), _as_text("A-1"), _as_text(None)
    ("'=1+1", "' @x", 'A-1', '')
    """
    text = "" if value is None else escaped(" ".join(str(value).splitlines()))
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) else text


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    # Where the list separator is a semicolon, a cell without quotes would be split at one.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


@connected
def examples(
    cluster: Cluster,
    kind: Annotated[Examples, typer.Argument(help="What to make of the decisions.")] = "few-shot",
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
        summary = _write_examples(decided, kind, limit) if rows is None else ""
    if rows is None:
        complain(summary)
    elif readable:
        headers = ["check", "pattern", "supplier", "dismissed", "of decided"]
        show(Table("", headers, rows, "   ##") if rows else Note("No finding was dismissed."))
    else:
        for row in rows:
            write_line(jsontext.render({"format_version": FORMAT_VERSION, **row._asdict()}))


def _write_examples(decided: Iterable[ReviewedReading], kind: Examples, limit: int | None) -> str:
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
