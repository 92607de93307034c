"""The page's money as a running account: which figure is this bill's own total, and what is left to pay of it.

Every figure that is labelled as a total, or that such a figure leads to, is a contender. A contender drops out when
the page explains it: as a part of a later sum, as what is due after payments or with earlier bills, or as a
conversion. The total is proven if one contender is left. Nothing here knows the extraction.

>>> from decimal import Decimal
>>> from crossfoot.page import Page
>>> statement = Page("Previous balance 30.00\\nNet 50.00\\nVAT 10.00\\nTotal 60.00\\nAmount due 90.00").statement
>>> str(statement.total.value), str(statement.due.value), statement.explained[Decimal(90)]
('60.00', '90.00', 'with_arrears')
"""

from crossfoot.page.amounts import Amounts
from crossfoot.page.currencies import Currencies
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import SUMS, TOTALS
from crossfoot.page.statement.choice import choose, in_one_currency
from crossfoot.page.statement.contenders import Contenders
from crossfoot.page.statement.walk import follow
from crossfoot.page.sums import PAYMENTS

_MOST_PAYMENTS = 4


class Statement:
    def __init__(self, amounts: Amounts, currencies: Currencies, *, is_a_receipt: bool) -> None:
        contenders = Contenders(amounts, currencies, is_a_receipt=is_a_receipt)
        sums = contenders.account.without_old_balances(amounts.labelled(*SUMS))
        sums = in_one_currency(contenders, sums)
        for figure in sums:
            contenders.enter_by_its_label(figure)
        payments = amounts.labelled("prepaid", "withheld")[-_MOST_PAYMENTS:]
        paid_from = [each for payment in payments for each in contenders.sums.before(payment, 1) if each.role is None]
        follow(contenders, sums + paid_from)
        self.rivals = _without_arrears(contenders, choose(contenders, sums))
        """The figures that could be the total. There is one if it is proven."""
        if contenders.due is None and self.rivals and self.rivals[0].value:
            _note_a_settled_balance(contenders, self.rivals[0], sums)

        self.account, self.is_firm, self.are_alike = contenders.account, contenders.is_firm, contenders.are_alike
        self.explained = contenders.explained
        """The contenders that are not the total, and why."""
        self.due = contenders.due
        """What the page asks for, where that is not its total."""
        self.is_overpaid = contenders.is_overpaid or bool(self.due and amounts.is_negative(self.due))
        """What is due is owed to the buyer."""
        self.deductions = contenders.deductions
        """The steps from the total down to what is due."""
        self.taken_before = contenders.taken_before
        """The payments and withholdings that the page takes off before it strikes its total."""

    @property
    def total(self) -> Figure | None:
        """The bill's own total, if the page proves it."""
        return self.rivals[0] if len(self.rivals) == 1 and self.rivals[0] is not self.due else None


def _without_arrears(contenders: Contenders, rivals: list[Figure]) -> list[Figure]:
    """A sum that holds an unpaid balance is what is due. The total is that less the balance, printed or not."""
    account = contenders.account
    if len(rivals) != 1 or contenders.is_a_receipt or contenders.due or not account.brought_forward:
        return rivals
    (last,) = rivals
    rests = (last.value - balance for balance in sorted(account.brought_forward) if balance < last.value)
    printed = (each for rest in rests for each in contenders.amounts.find(rest))
    owns = [each for each in printed if each.role not in ("arrears", "tax", *PAYMENTS)]
    if not owns and contenders.amounts.labels(last.value, "grand_total"):
        return rivals
    if not account.holds_arrears(last, is_printed_without=bool(owns), is_a_result=last.value in contenders.results):
        return rivals
    contenders.due = last
    if not owns:
        return rivals
    contenders.explained[last.value] = "with_arrears"
    return [max(reversed(owns), key=lambda each: (each.role in TOTALS, each.is_exact))]


def _note_a_settled_balance(contenders: Contenders, total: Figure, sums: list[Figure]) -> None:
    """A balance of nothing, or the sum without its tax, is no rival of the total. But it is what the page asks for."""
    asked = (each for each in sums if each.is_exact and each.role == "amount_due" and each.value < total.value)
    for figure in (each for each in asked if not each.value or contenders.amounts.labels(each.value, "subtotal")):
        steps = contenders.account.deducting(total.value - figure.value)
        follows_it = figure.label and figure.label.position == "left" and figure.start > total.start
        if (steps or follows_it) and "amount_due" not in contenders.exact_roles(total.value):
            contenders.due, contenders.deductions = figure, list(steps)
