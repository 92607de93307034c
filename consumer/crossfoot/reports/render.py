"""A report is a list of blocks. The command line prints them, and this makes one HTML page that fetches nothing.

Charts appear only on the page, so whatever a chart shows must also be in a table or a note. The macros of
`charts.html` draw them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from crossfoot.version import VERSION

Tone = Literal["plain", "good", "warn", "bad"]
_SHADES, _MAX_STEPS = 4, 5


@dataclass(frozen=True)
class Axis:
    """An axis that includes zero and is marked at round numbers."""

    step: float
    steps: int
    steps_below_zero: int = 0

    @classmethod
    def covering(cls, largest: float, *, smallest_step: float, down_to: float = 0) -> "Axis":
        """
        >>> Axis.covering(37, smallest_step=1).ticks, Axis.covering(0, smallest_step=1).ticks
        ([0, 10, 20, 30, 40], [0, 1])
        >>> Axis.covering(25, smallest_step=1, down_to=-12).ticks
        [-20, -10, 0, 10, 20, 30]
        """
        least = max((largest - down_to) / _MAX_STEPS, smallest_step)
        power = 10 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if round(power * factor / least, 9) >= 1)
        return cls(step, max(1, math.ceil(round(largest / step, 9))), math.ceil(-down_to / step))

    @property
    def ticks(self) -> list[float]:
        return [self.step * index for index in range(-self.steps_below_zero, self.steps + 1)]

    def percent(self, value: float) -> float:
        """How far along the axis the value lies."""
        return round(100 * (value / self.step + self.steps_below_zero) / (self.steps + self.steps_below_zero), 2)


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    text: str
    """The value in words, printed beside the bar."""
    interval: tuple[float, float] | None = None
    tone: Tone = "plain"


@dataclass(frozen=True)
class BarChart:
    bars: Sequence[Bar]
    shares: bool = False
    """The values run from 0 to 1, and the axis is marked in per cent. Otherwise they are counts."""

    @cached_property
    def axis(self) -> Axis:
        largest = max((bar.interval[1] if bar.interval else bar.value for bar in self.bars), default=0)
        return Axis.covering(largest, smallest_step=0.001 if self.shares else 1)

    def tick_label(self, tick: float) -> str:
        return f"{100 * tick:g}%" if self.shares else f"{tick:,}"


@dataclass(frozen=True)
class Point:
    x: int
    y: int
    label: str = ""
    highlighted: bool = False


@dataclass(frozen=True)
class Plot:
    """One count against another, the points joined in the order given."""

    points: Sequence[Point]
    x_title: str
    y_title: str

    @cached_property
    def x_axis(self) -> Axis:
        values = [0, *(point.x for point in self.points)]
        return Axis.covering(max(values), smallest_step=1, down_to=min(values))

    @cached_property
    def y_axis(self) -> Axis:
        return Axis.covering(max((point.y for point in self.points), default=0), smallest_step=1)

    @cached_property
    def merged_points(self) -> list[Point]:
        """The points, with those that coincide as one, so that their labels do not overprint."""
        together: dict[tuple[int, int], list[Point]] = {}
        for point in self.points:
            together.setdefault((point.x, point.y), []).append(point)
        return [
            Point(x, y, ", ".join(filter(None, (one.label for one in same))), any(one.highlighted for one in same))
            for (x, y), same in together.items()
        ]


@dataclass(frozen=True)
class CrossTable:
    """Counts by row and column, each shaded by its share of its row."""

    rows: Sequence[str]
    columns: Sequence[str]
    counts: Mapping[tuple[str, str], int]
    corner: str = ""
    row_totals: Mapping[str, int] | None = None
    """By default, the sum of the row."""

    def shade(self, row: str, column: str) -> int:
        """From 0 for an empty cell to 4 for one that holds over three quarters of its row."""
        count = self.counts.get((row, column), 0)
        if not count:
            return 0
        whole = self.row_totals[row] if self.row_totals else sum(self.counts.get((row, c), 0) for c in self.columns)
        return min(_SHADES, -(-_SHADES * count // whole))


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
