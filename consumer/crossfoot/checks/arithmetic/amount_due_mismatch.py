"""amount due = total - prepaid - withheld (BR-CO-16) + previous balance"""

from crossfoot.checks.arithmetic import ONE, Operand, Route, sum_route, terms_of
from crossfoot.checks.arithmetic.branches import cash_rounding, credit_signs, deduction_by_size, whole_units
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.total_mismatch import is_rounding


def amount_due_mismatch(figures: Figures) -> list[Route] | None:
    """The amount due is not the total, less what was prepaid and withheld.

    A deposit that is overlooked is paid twice.

    Cannot see: a deposit and a withholding that changed places. Nor whether a balance brought forward is owed.
    """
    invoice, taken = figures.invoice, figures.taken
    if invoice.amount_due is None:
        return None
    # The proof of the total has shown on which side of it each of these stands.
    deductions = terms_of(
        ("prepaid", None if "total_after_prepayment" in taken else invoice.prepaid, -ONE),
        ("withheld", None if "total_after_withholding" in taken else invoice.withheld, -ONE),
    )
    terms = (
        Operand("total", invoice.total),
        *deductions,
        *terms_of(("previous_balance", invoice.previous_balance, ONE)),
    )
    wording = "the total less deductions" + (", with the previous balance, is" if invoice.previous_balance else " is")
    plain = sum_route("amount_due", invoice.amount_due, terms, figures.tolerance, wording)
    if invoice.rounding and "rounding_after_total" in taken:
        plain = plain.plus(Operand("rounding", invoice.rounding))
    return [figures.prove(plain, BRANCHES)]


def rounding_after_total(figures: Figures, route: Route) -> Route | None:
    """The total could not show where the rounding stands: it has no parts, or the rounding is within tolerance."""
    rounding = figures.invoice.rounding
    if not rounding or route.term("rounding") or not is_rounding(figures):
        return None
    if figures.net is not None and not abs(rounding) / 2 <= figures.tolerance:
        return None
    return route.plus(Operand("rounding", rounding))


def due_before_payment(figures: Figures, route: Route) -> Route | None:
    """A receipt says what was due, and then that all of it was paid. A bill that repeats the last one does not."""
    prepaid = route.term("prepaid")
    if prepaid is None or abs(prepaid.value) != abs(route.stated) or not figures.labels(route.stated, "amount_due"):
        return None
    return None if figures.labels(route.stated, "arrears") else route.without("prepaid")


def paid_in_full(figures: Figures, route: Route) -> Route | None:
    """The page says that nothing is due, and the payment was not extracted."""
    if route.stated or figures.invoice.prepaid or not figures.labels(route.stated, "amount_due"):
        return None
    return route.shifted(-route.value)


def balance_brought_forward(figures: Figures, route: Route) -> Route | None:
    """A bill adds what is still owed from an earlier one. The page prints it, and not as a part of this bill."""
    if figures.is_on_account(route.stated, route.gap) and not route.term("previous_balance"):
        return route.shifted(route.gap)
    if route.gap <= 0 or not figures.labels(route.stated, "amount_due") or not figures.places(route.gap):
        return None
    is_a_part = figures.labels(route.gap, "tax", "charge", "subtotal", "prepaid", "withheld", "discount", "rounding")
    is_a_line = any(amount == route.gap for _, amount in figures.priced_lines)
    is_extracted = route.term("prepaid") or route.term("previous_balance")
    return None if is_a_part or is_a_line or is_extracted else route.shifted(route.gap)


def balance_settled(figures: Figures, route: Route) -> Route | None:
    """The page prints the previous balance and then its payment in full, which was not extracted."""
    balance = route.term("previous_balance")
    if balance is None or balance.value < 0 or route.term("prepaid") or len(figures.places(balance.value)) < 2:
        return None
    is_paid = figures.labels(balance.value, "prepaid") or figures.prints_negative(-balance.value)
    return route.without("previous_balance") if is_paid else None


BRANCHES = (
    rounding_after_total,
    deduction_by_size,
    credit_signs,
    due_before_payment,
    paid_in_full,
    whole_units,
    cash_rounding,
    balance_brought_forward,
    balance_settled,
)
