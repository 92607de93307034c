"""Adds up the readings of a replay into its report. What must be grouped is kept on disk, so memory stays flat."""

import heapq
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from itertools import product

from crossfoot.books.sqlite import spool
from crossfoot.reports.replay.rejudge import Outcome, Replayed
from crossfoot.reports.replay.report import (
    OUTCOMES,
    ChangeCause,
    Comparison,
    Example,
    Money,
    Move,
    ReplayedStatus,
    ReplayReport,
)
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import name_key

_MAX_ERRORS = 50
_MAX_SUPPLIERS = 15
_MAX_EXAMPLES = 3


class Totals(ExitStack):
    """Holds temporary files until it is closed."""

    def __init__(self, report: ReplayReport) -> None:
        super().__init__()
        self._report = report
        self.changes, self._by_document = (self.enter_context(spool(Example)) for _ in range(2))
        self._outcomes: Counter[tuple[Outcome, ...]] = Counter()
        self._newly_accepted: list[Example] = []
        self._always_accepted: list[Example] = []

    def add(self, replayed: Replayed) -> None:
        self._outcomes[replayed.outcomes] += 1
        if not (example := replayed.example):
            return
        errors = self._always_accepted if example.before == "accept" else self._newly_accepted
        if replayed.outcomes[1] == Outcome("accept", is_wrong=True) and len(errors) < _MAX_ERRORS:
            errors.append(example)
        if example.before not in (example.after, "undetermined"):
            self.changes.add(example, name_key(example.supplier or ""))
            self._by_document.add(example, repr((example.tenant, example.document_id)))

    def finish(self) -> None:
        report, moves = self._report, Counter[tuple[ReplayedStatus, ReplayedStatus]]()
        for (before, *results), count in self._outcomes.items():
            moves[before.status, results[0].status] += count
            for comparison, after in zip((report, *report.sweep), results, strict=True):
                _compare(comparison, before, after, count)
        report.replayed = moves.total()
        report.let_through = (self._newly_accepted + self._always_accepted)[:_MAX_ERRORS]
        pairs = [pair for pair in product(OUTCOMES, OUTCOMES) if moves[pair]]
        report.verdicts = [Move(before=before, after=after, count=moves[before, after]) for before, after in pairs]
        report.money = self._money()
        checks: dict[str, ChangeCause] = {}
        report.by_supplier = heapq.nlargest(_MAX_SUPPLIERS, self._suppliers(checks), lambda cause: cause.count)
        report.by_check = sorted(checks.values(), key=lambda cause: -cause.count)
        if report.undetermined:
            report.notes.append(
                f"Readings that need a model answer that was never recorded: {report.undetermined:,}. "
                "They are undetermined, and left out of the rates on both sides."
            )

    def _money(self) -> list[Money]:
        """Counts each document once, by its last change."""
        sums: dict[tuple[ReplayedStatus, ReplayedStatus, str], Money] = {}
        for changes in self._by_document.groups():
            (last,) = deque(changes, maxlen=1)
            if last.payable is not None:
                nothing = Money(currency=last.currency, before=last.before, after=last.after, payable=Decimal(0))
                money = sums.setdefault((last.before, last.after, last.currency or ""), nothing)
                money.count += 1
                money.payable = EXACT_ARITHMETIC.add(money.payable, last.payable)
        return [sums[key] for key in sorted(sums)]

    def _suppliers(self, checks: dict[str, ChangeCause]) -> Iterator[ChangeCause]:
        """Yields each supplier's changes, and adds them to `checks` on the way."""
        for changes in self.changes.groups():
            self._report.suppliers_changed += 1
            supplier = ChangeCause(name=None)
            for example in changes:
                supplier.name = example.supplier
                _attribute(supplier, example, cleared=OUTCOMES.index(example.after) < OUTCOMES.index(example.before))
                for direction in ("cleared", "raised"):
                    for check in dict.fromkeys(finding.check for finding in example.shifted(direction)):
                        _attribute(
                            checks.setdefault(check, ChangeCause(name=check)), example, cleared=direction == "cleared"
                        )
            yield supplier


def _compare(comparison: Comparison, before: Outcome, after: Outcome, count: int) -> None:
    if "undetermined" in (before.status, after.status):
        comparison.undetermined += count
        return
    for rates, (status, is_wrong) in ((comparison.before, before), (comparison.after, after)):
        rates.readings += count
        if status == "review":
            rates.reviews += count
            rates.reviews_decided += count * (is_wrong is not None)
            rates.reviews_unnecessary += count * (is_wrong is False)
        elif status == "accept" and is_wrong:
            rates.errors_accepted += count
    if before.status != after.status:
        comparison.changed += count
        comparison.errors_let_through += count * (after == Outcome("accept", is_wrong=True))


def _attribute(cause: ChangeCause, example: Example, *, cleared: bool) -> None:
    cause.cleared += cleared
    cause.raised += not cleared
    if len(cause.examples) < _MAX_EXAMPLES:
        cause.examples.append(example)
