"""What the commands that write reports share: scope options, progress, tables and output files."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich import progress
from rich.console import Console

from crossfoot.books.scope import Scope, read_moment
from crossfoot.cli.options import option
from crossfoot.cli.output import complain, console
from crossfoot.errors import CrossfootError
from crossfoot.reports.render import Block, print_blocks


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
    drawn = bar and sys.stderr.isatty()
    pause = _DRAW_SECONDS if drawn else _LOG_SECONDS
    columns = (*progress.Progress.get_default_columns(), progress.TextColumn("{task.fields[count]:,} " + unit))
    display = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not drawn
    )
    task, count, due = display.add_task(doing, total=None, count=0), 0, time.monotonic() + pause

    def advance(share: float | None) -> None:
        nonlocal count, due
        count += 1
        if time.monotonic() < due:
            return
        due = time.monotonic() + pause
        display.update(task, total=None if share is None else 1, completed=share, count=count)
        if not drawn:
            complain(f"{doing}: {count:,} {unit}" + ("" if share is None else f", {share:.0%}"))

    with display:
        yield advance


def show(*blocks: Block) -> None:
    print_blocks(console(), blocks)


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
