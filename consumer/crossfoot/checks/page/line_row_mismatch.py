from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from rapidfuzz.fuzz import partial_ratio

from crossfoot.checks import MAX_FINDINGS_PER_CHECK, Finding, Findings, Invoice, Page, Subject, check
from crossfoot.checks.arithmetic.rows import is_in_foot
from crossfoot.checks.page import amount_finding, shown, text_finding
from crossfoot.messages.invoice import LineItem
from crossfoot.page.meanings import has_words
from crossfoot.page.table import ItemTable
from crossfoot.text.folding import fold

_TALLEST_ITEM = 12
_MOST_PLACES = 8
_NEAR = 4
_RESEMBLES = 75


@dataclass(frozen=True)
class Placed:
    """A line whose description and amount are both on the page."""

    index: int
    line: LineItem
    described_at: frozenset[int]
    """The rows where its description may start."""
    figure_at: list[int]
    """The rows that hold its amount or, where that is not printed, its price."""
    items: list[range]
    """The rows of each printed item that has both. None has if the line mixes two items."""


@check()
def line_row_mismatch(subject: Subject[Invoice]) -> Findings:
    """A line has the description of one printed item and the amount of another, or of several together.

    Every sum still ties when descriptions slip by a row, and each cost is booked to the wrong account. An item may
    take several rows. Where a reader gave the descriptions and the amounts apart, they need only be in the same order.

    Cannot see: a description that was reworded or translated, two items of the same amount that changed places, or
    one line alone that has the description of a row that was not extracted.
    """
    page, placed = subject.page, subject.once(place_lines)
    if page is None or not placed:
        return None
    if merged := [finding for each in placed[:MAX_FINDINGS_PER_CHECK] if (finding := _merged(page, each))]:
        return merged
    # One line among many is more often a description that was put together from several rows.
    astray = [each for each in placed if not each.items]
    if len(astray) < (1 if len(placed) == 2 else 2) or _columns_came_apart(page, placed):
        return []
    return [_finding(page, each) for each in astray[:MAX_FINDINGS_PER_CHECK]]


def _merged(page: Page, placed: Placed) -> Finding | None:
    """Its amount is printed only at the foot, and is what its own row and those below come to."""
    amount, figures = abs(placed.line.amount or Decimal(0)), page.amounts.find(placed.line.amount or Decimal(0))
    if not figures or (placed.line.quantity or 1) != 1 or not all(map(is_in_foot, figures)):
        return None
    first = page.grid.rows[min(placed.described_at)]
    rows = [each for each in page.amounts.ending_rows if first.start <= each.start < figures[0].start]
    prices = [each for each in rows if page.grid.is_priced(page.grid.row_index(each.start)) and not each.is_exact]
    if len(prices) < 2 or sum(each.value for each in prices) != amount or not all(each.label for each in prices):
        return None
    field, fault = f"line_items[{placed.index}].amount", f"is the sum of {len(prices)} rows of the page"
    return amount_finding(page, field, amount, fault, "rows_merged", prices[0])


def _columns_came_apart(page: Page, placed: list[Placed]) -> bool:
    """Whether descriptions and amounts are in the same order, and no amount stands beside words that no line has."""
    if not any(each.items or has_words(page.table.text(row)) for each in placed for row in each.figure_at[:1]):
        return True
    sorted_rows = {rows: sorted(rows) for rows in {each.described_at for each in placed}}
    described = _ascending(sorted_rows[each.described_at] for each in placed)
    figures = _ascending(each.figure_at for each in placed)
    if described is None or figures is None:
        return False
    return not any(_is_an_item(page, row) for row in set(figures) - set(described))


def _ascending(choices: Iterable[list[int]]) -> list[int] | None:
    """One row from each list, each below the last."""
    chosen = [-1]
    for rows in choices:
        if (at := bisect_right(rows, chosen[-1])) == len(rows):
            return None
        chosen.append(rows[at])
    return chosen[1:]


def _is_an_item(page: Page, row: int) -> bool:
    numbers = page.table.numbers(range(row, row + 1))
    words = [word for word in page.table.text(row).split() if len(word) > 3 and word.isalpha() and has_words(word)]
    return bool(words) and len(numbers) > 1


def _finding(page: Page, placed: Placed) -> Finding:
    row = page.grid.rows[placed.figure_at[0]]
    fault = f'is not what the page prints with this line\'s figures: "{shown(page, row)}"'
    field = f"line_items[{placed.index}].description"
    return text_finding(page, field, placed.line.description, fault, "description_of_another_row", row)


def place_lines(subject: Subject[Invoice]) -> list[Placed]:
    """Finds the printed rows of each extracted line.

    An item starts at its description and runs to the next one. Some pages put the figures above the description, so
    both directions are tried, and the one that places more lines is taken for the whole table.
    """
    if subject.page is None or not subject.document.line_items:
        return []
    table, lines = subject.page.table, subject.document.line_items
    described = table.rows_of([line.description or "" for line in lines])
    taken = frozenset[int]().union(*set(described))
    found = []
    for index, (line, rows) in enumerate(zip(lines, described, strict=True)):
        figure = next((value for value in (line.amount, line.unit_price) if value and table.rows_with(value)), None)
        if figure and (rows := _with_misread(table, line, rows, table.rows_with(figure), taken)):
            found.append((index, line, rows, figure))
    starts = sorted(taken.union(*{rows for _, _, rows, _ in found}))
    readings = []
    for downwards in (True, False):
        items = _Items(table, starts, len(subject.page.grid.rows), downwards)
        readings.append([Placed(i, line, rows, table.rows_with(f), items.of(rows, f)) for i, line, rows, f in found])
        if all(each.items for each in readings[-1]):
            break
    return max(readings, key=lambda placed: sum(bool(each.items) for each in placed))


def _with_misread(
    table: ItemTable, line: LineItem, rows: frozenset[int], figure_at: list[int], taken: frozenset[int]
) -> frozenset[int]:
    """Add a row near the amount that is no other line's and resembles the description, as OCR may have garbled it."""
    if not line.description or len(figure_at) > _MOST_PLACES or not rows.isdisjoint(figure_at):
        return rows
    wanted = fold(line.description[:120])
    near = {row for at in figure_at for row in range(max(0, at - _NEAR), at + 1)} - taken
    texts = {row: " ".join(table.text(row)[:400].split()) for row in near}
    alike = {row for row, text in texts.items() if _resembles(wanted, text)}
    return rows | alike if alike else rows


def _resembles(description: str, text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    opening = description[: max(letters, 12)]  # the rest may have wrapped
    return 2 * letters >= len(opening) and partial_ratio(opening, text) >= _RESEMBLES


class _Items:
    """The page cut into items at the rows where descriptions start."""

    def __init__(self, table: ItemTable, starts: list[int], height: int, downwards: bool) -> None:
        self._table, self._starts, self._height, self._downwards = table, starts, height, downwards
        self._by_figure: dict[Decimal, dict[int, range]] = {}
        self._found: dict[tuple[frozenset[int], Decimal], list[range]] = {}

    def of(self, described_at: frozenset[int], figure: Decimal) -> list[range]:
        if figure not in self._by_figure:
            self._by_figure[figure] = dict(filter(None, map(self._around, self._table.rows_with(figure))))
        if (described_at, figure) not in self._found:
            items = self._by_figure[figure]
            shared = described_at.intersection(items) if len(items) < len(described_at) else items.keys() & described_at
            self._found[described_at, figure] = [items[start] for start in sorted(shared)]
        return self._found[described_at, figure]

    def _around(self, row: int) -> tuple[int, range] | None:
        """The item that holds a row: the row of its description, and its rows from there to this one."""
        starts = self._starts
        at = bisect_right(starts, row) - 1 if self._downwards else bisect_left(starts, row)
        if not 0 <= at < len(starts) or abs(starts[at] - row) > _TALLEST_ITEM:
            return None
        return starts[at], range(min(row, starts[at]), max(row, starts[at]) + 1)
