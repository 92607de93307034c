from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal

from crossfoot.checks.arithmetic.rows import is_in_foot
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import amount_finding, shown, text_finding
from crossfoot.checks.page.line_rows import Placed, place_lines
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK, Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.meanings import has_words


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
