"""Adds up the readings of a replay into its report. What must be grouped is kept on disk, so memory stays flat."""

import heapq
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product

from crossfoot.books.scope import text_in
from crossfoot.books.sqlite import Spool
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.header import header_of, payable_of
from crossfoot.messages.paths import changes_between
from crossfoot.reports.replay.rejudge import OUTCOMES, Judged, ReplayedStatus
from crossfoot.reports.replay.report import Cause, Comparison, Example, Money, Move, Rates, Report
from crossfoot.reports.replay.sources import Recorded
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import name_key

_MAX_ERRORS = 50
_MAX_SUPPLIERS = 15
_MAX_EXAMPLES = 3
_MAX_FINDINGS = 20


class Totals:
    def __init__(self, report: Report, by_supplier: Spool[Example], by_document: Spool[Example]) -> None:
        """The spools are for the readings whose outcome changes."""
        self._report, self._by_supplier, self._by_document = report, by_supplier, by_document
        self._moves: Counter[tuple[ReplayedStatus, ReplayedStatus]] = Counter()
        self._newly_accepted: list[Example] = []
        self._always_accepted: list[Example] = []

    def add(self, recorded: Recorded, results: Sequence[Judged]) -> None:
        """Counts one reading, given its result under the new policy and then under each value of the sweep."""
        before, after = recorded.before.outcome, results[0].outcome
        self._moves[before, after] += 1
        for comparison, result in zip((self._report, *self._report.sweep), results, strict=True):
            _compare(comparison, recorded, result)
        errors = self._always_accepted if before == "accept" else self._newly_accepted
        if after == "accept" and len(errors) < _MAX_ERRORS and _is_wrong(recorded, results[0]):
            errors.append(_example(recorded, results[0]))
        if before != after and "undetermined" not in (before, after):
            example = _example(recorded, results[0])
            self._by_supplier.add(example, name_key(example.supplier or ""))
            self._by_document.add(example, repr((example.tenant, example.document_id)))

    def finish(self) -> None:
        report, moves = self._report, self._moves
        report.replayed = moves.total()
        report.let_through = (self._newly_accepted + self._always_accepted)[:_MAX_ERRORS]
        pairs = [pair for pair in product(OUTCOMES, OUTCOMES) if moves[pair]]
        report.verdicts = [Move(before=before, after=after, count=moves[before, after]) for before, after in pairs]
        report.money = self._money()
        checks: dict[str, Cause] = {}
        report.by_supplier = heapq.nlargest(_MAX_SUPPLIERS, self._suppliers(checks), lambda cause: cause.count)
        report.by_check = sorted(checks.values(), key=lambda cause: -cause.count)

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

    def _suppliers(self, checks: dict[str, Cause]) -> Iterator[Cause]:
        """Yields each supplier's changes, and adds them to `checks` on the way."""
        for changes in self._by_supplier.groups():
            self._report.suppliers_changed += 1
            supplier = Cause(name=None)
            for example in changes:
                supplier.name = example.supplier
                _attribute(supplier, example, cleared=OUTCOMES.index(example.after) < OUTCOMES.index(example.before))
                for direction in ("cleared", "raised"):
                    for check in dict.fromkeys(finding.check for finding in example.shifted(direction)):
                        _attribute(checks.setdefault(check, Cause(name=check)), example, cleared=direction == "cleared")
            yield supplier


def main_findings(findings: list[Finding]) -> list[Finding]:
    """Returns a bounded list of the findings that has at least one of each check."""
    firsts = list({finding.check: finding for finding in reversed(findings)}.values())[::-1]
    return firsts + [finding for finding in findings if finding not in firsts][: max(0, _MAX_FINDINGS - len(firsts))]


def _example(recorded: Recorded, result: Judged) -> Example:
    old, feedback = recorded.verdict, recorded.feedback
    readable = recorded.before if result.outcome == "reject" else result
    total = None if readable.outcome == "reject" else header_of(old.document_type, readable.document).total
    supplier = text_in(readable.document, "supplier_name")
    return Example(
        tenant=old.tenant,
        document_id=old.document_id,
        received_at=recorded.received_at,
        supplier=supplier and quote(supplier),
        currency=text_in(readable.document, "currency"),
        payable=payable_of(old.document_type, total),
        before=recorded.before.outcome,
        after=result.outcome,
        findings_before=main_findings(recorded.before.findings),
        findings_after=main_findings(result.findings),
        reviewer_said=feedback.said if feedback else None,
        corrections=feedback.entry.verdict.changes if feedback and feedback.entry.verdict else [],
    )


def _compare(comparison: Comparison, recorded: Recorded, result: Judged) -> None:
    before = recorded.before
    if "undetermined" in (before.outcome, result.outcome):
        comparison.undetermined += 1
        return
    wrong = _is_wrong(recorded, result)
    _count(comparison.before, before.outcome, _is_wrong(recorded, before))
    _count(comparison.after, result.outcome, wrong)
    if before.outcome != result.outcome:
        comparison.changed += 1
        comparison.errors_let_through += result.outcome == "accept" and bool(wrong)


def _count(rates: Rates, outcome: ReplayedStatus, wrong: bool | None) -> None:
    rates.readings += 1
    if outcome == "review":
        rates.reviews += 1
        rates.reviews_decided += wrong is not None
        rates.reviews_unnecessary += wrong is False
    elif outcome == "accept" and wrong:
        rates.errors_accepted += 1


def _is_wrong(recorded: Recorded, result: Judged) -> bool | None:
    """None if no reviewer has said. A policy that reads other values is right if the reviewer booked those."""
    if recorded.feedback is None:
        return None
    said, booked, values = recorded.feedback.said, recorded.feedback.entry.verdict, result.document
    if booked and said in ("confirmed", "corrected") and values != recorded.before.document:
        return bool(changes_between(booked.document, values))
    return said != "confirmed"


def _attribute(cause: Cause, example: Example, *, cleared: bool) -> None:
    cause.cleared += cleared
    cause.raised += not cleared
    if len(cause.examples) < _MAX_EXAMPLES:
        cause.examples.append(example)
