"""A report is a list of blocks. This prints them at a terminal, or makes one HTML page that fetches nothing.

Charts appear only on the page, so whatever a chart shows must also be in a table or a note.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import rich.table
from rich.console import Console

from crossfoot.reports.charts import BarChart, CrossTable, Plot, Tone
from crossfoot.text.controls import escaped
from crossfoot.version import VERSION

_STYLES = {"plain": "", "quiet": "dim", "lead": "bold", "good": "green", "warn": "yellow", "bad": "bold red"}


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    text: str
    tone: Tone | Literal["quiet", "lead"] = "plain"
    indent: int = 0


@dataclass(frozen=True)
class Table:
    """A table without rows is left out, and so is its title."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    numbers: str = ""
    """Has a # for each column that is set to the right."""

    def is_number(self, column: int) -> bool:
        return self.numbers[column : column + 1] == "#"

    @property
    def cells(self) -> list[list[str]]:
        return [[f"{cell:,}" if isinstance(cell, int) else str(cell or "") for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Tiles:
    """Headline figures. They count as a chart."""

    tiles: Sequence[Tile]


Block = Heading | Note | Table | Tiles | BarChart | Plot | CrossTable


def as_html(title: str, blocks: Iterable[Block]) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import, and seldom needed

    loader = PackageLoader("crossfoot.reports")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["thousands"] = "{:,}".format
    named = [(type(block).__name__, block) for block in blocks]
    return environment.get_template("report.html").render(version=VERSION, title=title, blocks=named)


def print_blocks(console: Console, blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Heading):
            console.print(f"\n{_one_line(block.text)}", style="bold")
        elif isinstance(block, Note) and block.text:
            grid = rich.table.Table.grid(
                rich.table.Column(overflow="fold"), padding=(0, 0, 0, block.indent), pad_edge=True
            )
            grid.add_row(_one_line(block.text), style=_STYLES[block.tone])
            console.print(grid)
        elif isinstance(block, Table) and block.rows:
            print_blocks(console, [Heading(block.title)] if block.title else [])
            table = rich.table.Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
            for column, header in enumerate(block.headers):
                side: Literal["left", "right"] = "right" if block.is_number(column) else "left"
                table.add_column(_one_line(header), justify=side, overflow="fold", no_wrap=side == "right")
            for row in block.cells:
                table.add_row(*map(_one_line, row))
            console.print(table)


def _one_line(text: str) -> str:
    return escaped(text.replace("\n", " "))
