"""What a page says of the buyer's account around this bill: earlier balances, payments and change."""

from decimal import Decimal
from itertools import combinations, islice

from crossfoot.page.amounts import Amounts
from crossfoot.page.figures import Figure
from crossfoot.page.sums import PAYMENTS, ZERO, Sums, sums_of_some
from crossfoot.page.text import cached_property

_MOST_BALANCES = 8
_NEAR = 4


class Account:
    def __init__(self, amounts: Amounts, sums: Sums) -> None:
        self._amounts, self._sums = amounts, sums
        self._sums_of: dict[tuple[str, ...], set[Decimal]] = {}
        carried_over = {each.value for each in amounts.labelled("aside")}  # from one page to the next
        balances = (each for each in amounts.labelled("arrears") if each.value and each.value not in carried_over)
        balances = (
            each for each in balances if amounts.sharing_a_label(each)[:1] in ([], [each]) or amounts.has_cents(each)
        )
        self.balances = list(islice(balances, _MOST_BALANCES))
        """The figures that are labelled as owed from earlier bills."""
        self._chains = [found for each in self.balances if (found := sums.continuing(each))]
        self._carried = [each.result for each in self._chains if all(step.role in PAYMENTS for step in each.steps)]

    def without_old_balances(self, figures: list[Figure]) -> list[Figure]:
        """A "Balance" that follows from the last bill and its payment is not this bill's."""
        return [each for each in figures if each not in self._carried] if self._carried else figures

    def sums_of(self, roles: tuple[str, ...]) -> set[Decimal]:
        """What some of the figures in some roles add up to. A figure that is printed twice may count twice."""
        if roles not in self._sums_of:
            values = (each.value for each in self._amounts.figures if each.role in roles and not each.is_in_a_table)
            self._sums_of[roles] = sums_of_some(values) - {ZERO}
        return self._sums_of[roles]

    @cached_property
    def brought_forward(self) -> set[Decimal]:
        """Each signed sum that may be left of the earlier bills. It is empty if they were paid."""
        if not self.balances or any(not each.value for each in self._carried):
            return set()
        paid = self.sums_of(("prepaid", "tendered"))
        unpaid = [self._signed(each) for each in self.balances if each.value not in paid]
        less_payments = {balance - payment for balance in unpaid for payment in paid}
        return (sums_of_some(unpaid) | less_payments | set(map(self._signed, self._carried))) - {ZERO}

    def holds_arrears(self, last: Figure, *, is_printed_without: bool, is_a_result: bool) -> bool:
        """Whether the page's last sum may hold an unpaid balance."""
        if any(each.result.value == last.value and each.added for each in self._chains):
            return True
        is_plain = any(each.is_exact for each in self.balances)
        if last.role == "grand_total" and last.is_exact:
            return False
        if last.role == "amount_due":
            return is_printed_without or (is_plain and not is_a_result)
        return is_plain and is_printed_without and self.balances[0].start < last.start

    def deducting(self, gap: Decimal) -> tuple[Figure, ...]:
        """The payments, withholdings or credit balance that come to a difference. Empty if none do."""
        if -gap in self.brought_forward:
            return tuple([each for each in self.balances if each.value == gap][-1:] or self.balances[-1:])
        steps = self._amounts.labelled("prepaid", "tendered", "withheld")
        if gap not in self.sums_of(("prepaid", "tendered", "withheld")):
            return ()
        return tuple([each for each in steps if each.value == gap][-1:] or [each for each in steps if each.value])

    def settles_an_earlier_bill(self, payment: Decimal) -> bool:
        """Whether a payment is printed only as that of an old balance."""
        steps = {step.value for each in self._chains for step in each.taken_off}
        return payment in steps or any(each.value == payment for each in self.balances)

    def unanswered(self, total: Decimal) -> list[Figure]:
        """The payments and withholdings on this bill after which the page strikes no balance."""
        places = self._amounts.find(total)
        asked = max((each.start for each in places if each.role == "amount_due" and each.is_exact), default=0)
        steps = (each for each in self._amounts.labelled(*PAYMENTS) if each.value and each.start > asked)
        steps = (each for each in steps if each.value <= total or (each.is_exact and self._amounts.is_negative(each)))
        return [] if self.balances else [each for each in steps if self._is_made(each, total, places[0].start)]

    def _is_made(self, step: Figure, total: Decimal, after: int) -> bool:
        """Whether the page says that a step was taken, and not that it could be or was on the way to the total."""
        if step.role == "withheld":
            return step.start > after and bool(self._amounts.find(total - step.value))
        is_received, is_plain = self._amounts.is_received(step), step.is_exact or self._amounts.is_in_a_sentence(step)
        if not ((step.is_exact or is_received) if step.role == "prepaid" else (is_received and is_plain)):
            return False
        earlier = self._sums.before(step, _NEAR)
        is_of_a_part = any(each.role == "charge" and each.value != total for each in earlier[-1:])
        is_near = any(each.value == total for each in earlier) or self._amounts.is_in_a_sentence(step)
        return step.start > after and is_near and not is_of_a_part

    @cached_property
    def paid_less_change(self) -> list[Decimal]:
        """What was handed over less what was handed back: a route to the total that needs no "Total"."""
        figures = self._amounts.labelled("tendered", "change")[-_MOST_BALANCES:]
        return [
            paid.value - change.value
            for paid, change in combinations(figures, 2)
            if (paid.role, change.role) == ("tendered", "change") and paid.value > change.value
        ]

    def _signed(self, figure: Figure) -> Decimal:
        return -figure.value if self._amounts.is_negative(figure) else figure.value
