"""What a replay found. `--json` prints this."""

from typing import Literal, get_args

from pydantic import Field, computed_field

from crossfoot.books.feedback import FeedbackKind
from crossfoot.messages.decision import Refusal
from crossfoot.messages.finding import Finding
from crossfoot.messages.values import FormatVersion, Model, Moment, Sum
from crossfoot.messages.verdict import Change

ReplayedStatus = Literal["accept", "review", "reject", "undetermined"]
OUTCOMES: tuple[ReplayedStatus, ...] = get_args(ReplayedStatus)
Direction = Literal["cleared", "raised"]


class Example(Model):
    """One reading, under both policies."""

    format_version: FormatVersion = 1
    tenant: str
    document_id: str
    received_at: Moment | None
    supplier: str | None
    currency: str | None
    payable: Sum | None
    before: ReplayedStatus
    after: ReplayedStatus
    findings_before: list[Finding]
    findings_after: list[Finding]
    reviewer_said: FeedbackKind | None
    corrections: list[Change]

    def shifted(self, direction: Direction) -> list[Finding]:
        """The findings of checks that fail under only one of the policies."""
        own, other = self.findings_before, self.findings_after
        if direction == "raised":
            own, other = other, own
        return [finding for finding in own if all(finding.check != each.check for each in other)]


class Move(Model):
    before: ReplayedStatus
    after: ReplayedStatus
    count: int = 0


class Money(Move):
    """`count` is of documents here, not of readings."""

    currency: str | None
    payable: Sum


class ChangeCause(Model):
    """A check or a supplier, and the changed verdicts that it has a part in."""

    name: str | None
    cleared: int = 0
    """For a check: it no longer fails. For a supplier: the verdict is milder."""
    raised: int = 0
    examples: list[Example] = Field(default_factory=list)

    @property
    def count(self) -> int:
        return self.cleared + self.raised


class Rates(Model):
    """Under one policy, of the readings whose outcome is determined."""

    readings: int = 0
    reviews: int = 0
    reviews_decided: int = 0
    """Those on which a person has ruled."""
    reviews_unnecessary: int = 0
    errors_accepted: int = 0
    """Accepted readings that a person corrected, superseded, discarded or voided."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def review_rate(self) -> float | None:
        return self.reviews / self.readings if self.readings else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unnecessary_review_rate(self) -> float | None:
        return self.reviews_unnecessary / self.reviews_decided if self.reviews_decided else None


class Comparison(Model):
    """One policy against what happened."""

    policy: str
    changed: int = 0
    undetermined: int = 0
    errors_let_through: int = 0
    """Known errors that were stopped, and that this policy accepts."""
    before: Rates = Field(default_factory=Rates)
    after: Rates = Field(default_factory=Rates)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reviews_saved(self) -> int:
        return self.before.reviews - self.after.reviews


class SweepPoint(Comparison):
    key: str
    value: str


class EarlierPolicy(Model):
    policy: str
    readings: int
    differences: list[Change] | None
    """From it to the new policy. None if it is not recorded, or this version cannot read it."""


class PlannedAudit(Model):
    tenant: str
    document_id: str
    policy: str
    """The one that it was booked under."""
    findings: list[Finding]


class Requests(Model):
    """What `--apply` asks of the register, and what came of it."""

    to_book: int = 0
    to_review: int = 0
    """Rejects that the policy can read, and that a check then holds back."""
    to_audit: int = 0
    audits: list[PlannedAudit] = Field(default_factory=list)
    """The first of those to audit."""
    booked_under: dict[str, int] = Field(default_factory=dict)
    """Those to audit, by the policy that booked them."""
    behind_a_review: int = 0
    """Those to audit that the queue shows as amendments, until their newer reading is decided."""
    to_sample: int = 0
    """Of those to book, the ones that are drawn for audit."""
    ruled_out: int = 0
    """Not sent: they pass on the facts of their day and not on today's books, as when a twin has been booked since."""
    left_to_people: int = 0
    """Not sent, because a decision on the document was on its way."""
    sent: int = 0
    booked: int = 0
    sent_to_review: int = 0
    audited: int = 0
    sampled: int = 0
    """Of those booked, the ones that were drawn for audit."""
    repeated: int = 0
    refused: dict[Refusal, int] = Field(default_factory=dict)
    refusals: list[str] = Field(default_factory=list)
    """The first of them, in words."""

    @property
    def planned(self) -> int:
        return self.to_book + self.to_review + self.to_audit

    @property
    def applied(self) -> int:
        return self.booked + self.sent_to_review + self.audited

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unanswered(self) -> int:
        return self.sent - self.applied - self.repeated - sum(self.refused.values())


class ReplayReport(Comparison):
    format_version: FormatVersion = 1
    source: str
    since: Moment | None
    until: Moment | None
    tenants: list[str]
    suppliers: list[str]
    dry_run: bool = True
    replayed: int = 0
    reused: int = 0
    """Those whose page did not have to be read again."""
    let_through: list[Example] = Field(default_factory=list)
    """The first of the known errors that the new policy accepts, starting with those that were stopped."""
    verdicts: list[Move] = Field(default_factory=list)
    money: list[Money] = Field(default_factory=list)
    by_check: list[ChangeCause] = Field(default_factory=list)
    by_supplier: list[ChangeCause] = Field(default_factory=list)
    """Those with the most changes."""
    suppliers_changed: int = 0
    earlier_policies: list[EarlierPolicy] = Field(default_factory=list)
    sweep: list[SweepPoint] = Field(default_factory=list)
    requests: Requests = Field(default_factory=Requests)
    left_out: dict[str, int] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    """Whatever makes the figures less than the whole truth."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def applied(self) -> int:
        return self.requests.applied
