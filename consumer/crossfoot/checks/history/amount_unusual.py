from crossfoot.checks import Findings, check, flag
from crossfoot.checks.history import History
from crossfoot.text.numbers import show_number

_WELL_KNOWN = 5
_TIMES_THE_GREATEST, _TIMES_THE_MEDIAN = 3, 8


@check(document_types=["invoice", "credit_note"], asks_for_a_look=True)
def amount_unusual(history: History) -> Findings:
    """The supplier has five or more recent bookings in this currency, and the total is more than three times the
    greatest of them and eight times their median.

    Cannot see: an amount that is too small, or that grows step by step.
    """
    supplier, total = history.facts.supplier, history.header.total
    if not supplier or total is None or len(supplier.totals) < _WELL_KNOWN:
        return None
    least, median, greatest = supplier.totals[0], supplier.totals[len(supplier.totals) // 2], supplier.totals[-1]
    if abs(total) <= max(_TIMES_THE_GREATEST * greatest, _TIMES_THE_MEDIAN * median):
        return []
    usual = f"{show_number(least)} to {show_number(greatest)}"
    message = f"total is {show_number(total)}, and this supplier's last {len(supplier.totals)} were from {usual}"
    return [flag("total", "far_above_usual", message, found=show_number(total))]
