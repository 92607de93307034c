"""What the commands that write reports share: scope options, progress, tables and output files."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from crossfoot.books.scope import Scope, read_moment
from crossfoot.cli import option
from crossfoot.cli.output import complain, console, for_people, printable, write_line
from crossfoot.errors import CrossfootError
from crossfoot.messages.values import Model
from crossfoot.reports.render import Block, Heading, Note, Table, as_html


def _one_per_line(parameter: typer.CallbackParam, names: list[str] | None) -> list[str] | None:
    """Names have spaces in them, so a variable holds one to a line. Typer would split it into words."""
    text = os.environ.get(str(parameter.envvar), "")
    return list(filter(None, map(str.strip, text.splitlines()))) if names == text.split() else names


Since = Annotated[str | None, option("since", "TIME", "From this date, time or age, such as 2026-03-01 or 30d.")]
Until = Annotated[str | None, option("until", "TIME", "Up to this one, which is not included.")]
Tenants = Annotated[list[str] | None, option("tenant", "NAME", "Only this tenant. Repeatable.", callback=_one_per_line)]
Suppliers = Annotated[
    list[str] | None, option("supplier", "NAME", "Only this name or tax id. Repeatable.", callback=_one_per_line)
]

_STYLES = {"plain": "", "quiet": "dim", "lead": "bold", "good": "green", "warn": "yellow", "bad": "bold red"}
_DRAW_SECONDS, _LOG_SECONDS = 0.1, 10.0


def scope_from(since: str | None, until: str | None, tenants: list[str] | None, suppliers: list[str] | None) -> Scope:
    now = datetime.now(UTC)
    start, end = (read_moment(text, now) if text else None for text in (since, until))
    return Scope(start, end, tuple(tenants or ()), tuple(suppliers or ()))


@contextmanager
def showing_progress(
    doing: str, *, bar: bool = True, unit: str = "records"
) -> Iterator[Callable[[float | None], None]]:
    """Shows a bar at a terminal, and elsewhere a line every ten seconds, for the log of a job."""
    display = _progress_bar(doing, unit) if bar and sys.stderr.isatty() else None
    pause = _DRAW_SECONDS if display else _LOG_SECONDS
    count, due = 0, time.monotonic() + pause

    def advance(share: float | None) -> None:
        nonlocal count, due
        count += 1
        if time.monotonic() < due:
            return
        due = time.monotonic() + pause
        if display:
            display.update(display.task_ids[0], total=None if share is None else 1, completed=share, count=count)
        else:
            complain(f"{doing}: {count:,} {unit}" + ("" if share is None else f", {share:.0%}"))

    with display or nullcontext():
        yield advance


def _progress_bar(doing: str, unit: str) -> Any:
    from rich.console import Console  # slow to import, and not needed in a pipe
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[count]:,} " + unit))
    display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    display.add_task(doing, total=None, count=0)
    return display


def show(*blocks: Block) -> None:
    from rich import table

    for block in blocks:
        if isinstance(block, Heading):
            console().print(f"\n{printable(block.text)}", style="bold")
        elif isinstance(block, Note) and block.text:
            grid = table.Table.grid(table.Column(overflow="fold"), padding=(0, 0, 0, block.indent), pad_edge=True)
            grid.add_row(printable(block.text), style=_STYLES[block.tone])
            console().print(grid)
        elif isinstance(block, Table) and block.rows:
            if block.title:
                show(Heading(block.title))
            grid = table.Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
            for column, header in enumerate(block.headers):
                right = block.is_number(column)
                grid.add_column(printable(header), justify="right" if right else "left", overflow="fold", no_wrap=right)
            for row in block.cells:
                grid.add_row(*map(printable, row))
            console().print(grid)


def present(as_json: bool, report: Model, blocks: Iterable[Block], html: Path | None = None, title: str = "") -> None:
    """Prints a report as blocks for people and otherwise as JSON, and writes it as a page if there is a path."""
    blocks = list(blocks)
    if for_people(as_json):
        show(*blocks)
    else:
        write_line(report.to_json())
    sys.stdout.flush()
    if html:
        write_file(html, [as_html(title, blocks)])


def check_output_paths(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuses a path that cannot be written or would overwrite another, before the work starts."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise CrossfootError(f"{path} is given twice, and would be overwritten")
        if path.is_dir() or not path.parent.is_dir():
            raise CrossfootError(f"cannot write {path}: it is not a file in a folder that exists")
        taken.add(path.resolve())


def write_file(path: Path, parts: Iterable[str], encoding: str = "utf-8") -> None:
    try:
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            file.writelines(parts)
    except OSError as error:
        raise CrossfootError(f"cannot write {path}: {error.strerror}") from None
