"""A verdict in the making. Checks add to a draft, which has no status; a verdict is its end, and is never changed."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from msgspec.structs import replace

from crossfoot.messages.event import DocumentType, Event
from crossfoot.messages.finding import Evidence, Finding
from crossfoot.messages.header import Header, header_of, payable_of
from crossfoot.messages.invoice import NOT_OWED, PaymentMethod
from crossfoot.messages.values import FreeJson
from crossfoot.messages.verdict import Change, Decider, Dismissal, Raw, Result, Review, Source, Verdict
from crossfoot.version import VERSION

TOTAL_IS_AFTER = "total_is_after"
"""The extension that names the deductions which the page takes off before it strikes its total."""


@dataclass(kw_only=True)
class Draft:
    """Each field means what it does on a verdict."""

    verdict_id: str
    event_id: str | None
    document_id: str
    tenant: str
    document_type: DocumentType
    document: FreeJson
    policy: str
    decided_at: datetime
    decided_by: Decider = "checks"
    unchecked: list[str] = field(default_factory=list)
    calculated_total: Decimal | None = None
    conflict_detected: bool = False
    findings: list[Finding] = field(default_factory=list)
    checks: dict[str, Result] = field(default_factory=dict)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    supplier_id: str | None = None
    dismissed: list[Dismissal] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    review: Review | None = None
    replaces: str | None = None
    raw: Raw | None = None
    extractor: str | None = None
    extracted_at: datetime | None = None
    metadata: FreeJson = None
    version: str = VERSION
    source: Source | None = None
    extensions: dict[str, str] = field(default_factory=dict)
    payment_method: PaymentMethod | None = None
    pay_to: str | None = None

    @classmethod
    def on(cls, event: Event, document: FreeJson, policy: str, now: datetime, verdict_id: str = "") -> Self:
        about = {name: getattr(event, name) for name in _FROM_THE_EVENT}
        return cls(**about, verdict_id=verdict_id, document=document, policy=policy, decided_at=now)

    @classmethod
    def reopening(cls, verdict: Verdict) -> Self:
        """For a later stage, which has checks of its own to add."""
        return cls(**{name: getattr(verdict, name) for name in _FIELDS})

    @cached_property
    def header(self) -> Header:
        return header_of(self.document_type, self.document)

    @property
    def deciding_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.shadow]

    def add(self, results: dict[str, Result], findings: list[Finding]) -> None:
        self.checks, self.findings = self.checks | results, self.findings + findings

    def dismiss(self, dismissals: list[Dismissal]) -> None:
        for each in dismissals:
            like = (each.check, each.field, each.detected_pattern)
            kept = [one for one in self.findings if (one.check, one.field, one.detected_pattern) != like]
            if len(kept) == len(self.findings):
                continue
            self.findings, self.dismissed = kept, [*self.dismissed, each]
            if all(finding.check != each.check for finding in kept):
                self.checks = self.checks | {each.check: "passed"}
            if each.field in self.evidence and all(finding.field != each.field for finding in kept):
                proof = Evidence(
                    level="proven", by="reviewer", detail=each.decision_id, span=self.evidence[each.field].span
                )
                self.evidence = self.evidence | {each.field: proof}

    def settle(self, page: str | None, revision: int = 1) -> Verdict:
        """Let the findings decide on a readable document."""
        return self.send_to_review(page) if self.deciding_findings else self.accept(revision)

    def accept(self, revision: int, *, amends: bool = False) -> Verdict:
        payable = payable_of(self.document_type, self.header.total)
        action = "record" if payable is None else "amend" if amends else "book"
        header = replace(self.header, **dict.fromkeys(self.extensions.get(TOTAL_IS_AFTER, "").split()))
        due = None if payable is None else header.left_to_pay(payable)
        due = due - due if due and self.payment_method in NOT_OWED else due
        amounts = {"payable": payable, "amount_due": due, "currency": None if payable is None else self.header.currency}
        return self._end(
            status="accept", action=action, revision=revision, pay_to=self.pay_to if due else None, **amounts
        )

    def void(self, revision: int) -> Verdict:
        nothing = {"payable": Decimal(0), "amount_due": Decimal(0), "currency": self.header.currency}
        return self._end(status="accept", action="void", revision=revision, document=None, **nothing)

    def send_to_review(self, page: str | None) -> Verdict:
        return self._end(status="review", source_text=page, pay_to=None)

    def reject(self) -> Verdict:
        return self._end(status="reject")

    def _end(self, **outcome: Any) -> Verdict:
        return Verdict.model_validate(vars(self) | outcome)


_FIELDS = [each.name for each in fields(Draft)]
_FROM_THE_EVENT = ("event_id", "document_id", "tenant", "document_type", "extractor", "extracted_at", "metadata")
