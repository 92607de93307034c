"""A journal entry: what became of one case, and on which facts. The journal topic stores these, as JSON."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from crossfoot.checks.arithmetic.slack import Tolerances
from crossfoot.checks.history import Facts
from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.messages.decision import Decision, DecisionResult, Erasure, Refusal, ReplayRequest
from crossfoot.messages.finding import Finding
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.values import Moment
from crossfoot.messages.verdict import RESULTS, Verdict
from crossfoot.register.cases import Arrival, CaseKind
from crossfoot.text import jsontext

NO_DOCUMENT = ""
"""The id under which the books keep the fingerprints of past bookings."""
CaseResult = Literal["applied", "repeated", "late", "refused"]
CASE_RESULTS: dict[CaseKind, tuple[CaseResult, ...]] = {
    "reading": ("applied", "repeated", "late", "refused"),
    "decision": ("applied", "repeated", "refused"),
    "order": ("applied", "refused"),
    "supplier": ("applied", "refused"),
    "past_booking": ("applied", "repeated", "refused"),
    "replay": ("applied", "repeated", "refused"),
    "erasure": ("applied", "refused"),
}
_ARRIVAL = tuple(Arrival.model_fields)
_NOT_DUMPED = {"page_facts": {"other_labels", "other_names"}, "verdict": {"checks", "document"}}
_LETTERS_FORMAT = "1"
_CHECK_NAMES = """
schema_invalid tenant_unclear tenant_unknown response_unclear value_ambiguous required_missing source_missing
page_too_large line_product_mismatch line_sum_mismatch tax_mismatch total_mismatch amount_due_mismatch
document_type_mismatch marked_not_payable payment_unclear second_document total_not_on_page total_role_mismatch
amount_not_on_page amount_role_mismatch amount_left_out line_not_on_page line_row_mismatch line_column_mismatch
currency_not_on_page supplier_not_on_page supplier_role_mismatch customer_not_on_page customer_role_mismatch
buyer_mismatch number_not_on_page number_role_mismatch identifier_not_on_page date_not_on_page date_role_mismatch
date_ambiguous value_unproven identifier_checksum due_before_issue date_in_future conflict_reported amount_above_limit
supplier_pinned clauses_missing term_not_in_span term_in_wrong_role term_in_wrong_clause clause_superseded
pricing_missing figure_not_from_engine figure_in_wrong_role second_pass_disagreement second_pass_unavailable
critic_objection tenant_lookalike document_id_reused duplicate already_booked previously_closed supplier_blocked
supplier_not_listed account_not_listed account_thrown_out iban_changed payee_changed payment_method_changed
tax_id_changed unusual_for_supplier amount_unusual supplier_unreliable purchase_order_mismatch purchase_order_unknown
""".split()  # noqa: SIM905
"""Stored entries count on this order, so it never changes. A check that is not here is stored by its name."""
_RESULT_OF = {result[0]: result for result in RESULTS}
_HAVE_A_LETTER = frozenset(_CHECK_NAMES)


class Entry(Arrival):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: CaseKind
    result: CaseResult
    """Only an entry that is applied changes a document."""
    case: int
    """The offset of the case, in the partition of the same number."""
    sequence: int | None = None
    """Counts the partition's entries from 1, so that a missing one shows. Version 1.0 wrote none."""
    decided_at: Moment
    document_id: str | None = None
    event_id: str | None = None
    fingerprints: list[str] = Field(default_factory=list)
    """The content that was judged."""
    verdict: Verdict | None = None
    """Without the page, which the case has."""
    facts: Facts | None = None
    page_facts: PageFacts | None = Field(default=None, alias="imprint")
    """Version 1.0 took none."""
    tolerances: Tolerances | None = None
    """The case's, if one version and one policy gave the whole verdict. Only then may a replay reuse it."""
    audit: bool = False
    """The booking was put before a reviewer."""
    decision_id: str | None = None
    decision: Decision | None = None
    order: PurchaseOrder | None = None
    supplier: ListedSupplier | None = None
    past_booking: PastBooking | None = None
    replay: ReplayRequest | None = None
    erasure: Erasure | None = None
    refusal: Refusal | None = None
    message: str = ""
    findings: list[Finding] = Field(default_factory=list)
    """What stood in the way of a case that was refused."""
    vouched_for: list[str] | None = None
    """The accounts that the decision confirms."""
    to_approve: str | None = None
    """The decision asks a second person to book the values that have this digest."""
    earlier_verdict_id: str | None = None
    """What a repeated decision gave rise to the first time."""
    failed: bool | None = None
    """An unforeseen error ended the case, and this reject or refusal stands in for its outcome."""

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        match stored := jsontext.parse_stored(text):
            case {"verdict": {"checks": dict(results)}}:
                stored["verdict"]["checks"] = _spelt_out(results)
        return cls.model_validate(stored)

    @classmethod
    def outcome_from_json(cls, text: bytes) -> Self:
        """As `from_json`, without the facts, evidence and results of checks, which take half of its time."""
        stored = jsontext.parse_stored(text)
        if verdict := stored.get("verdict"):
            verdict.update(evidence={}, checks={})
        return cls.model_validate(stored | {"facts": None, "imprint": None, "tolerances": None})

    @property
    def judged(self) -> list[str]:
        """The fingerprints as the books keep them. A reject's are kept apart, since another policy may read it."""
        is_reject = self.verdict is not None and self.verdict.status == "reject"
        return [as_rejected(each) if is_reject else each for each in self.fingerprints]

    @property
    def published_verdict(self) -> Verdict | None:
        """The verdict for accept, review or reject. One that only opens an audit goes to the audit topic alone."""
        return None if self.replay and self.replay.action == "audit" else self.verdict

    @property
    def erases(self) -> bool:
        return self.erasure is not None and not self.erasure.is_carried_out

    def to_json(self) -> bytes:
        stored = self.model_dump(exclude_none=True, exclude=_NOT_DUMPED)
        if self.verdict:  # its document is plain JSON already
            stored["verdict"].update(checks=_as_letters(self.verdict.checks), document=self.verdict.document)
        return jsontext.render(stored)

    def decision_result(self) -> DecisionResult:
        assert self.kind == "decision"
        assert self.result != "late"
        return DecisionResult(
            decision_id=self.decision_id,
            tenant=self.tenant,
            document_id=self.document_id,
            result=self.result,
            refusal=self.refusal,
            message=self.message,
            findings=self.findings,
            verdict_id=self.verdict.verdict_id if self.verdict else self.earlier_verdict_id,
            source=self.source,
            decided_at=self.decided_at,
        )


def as_rejected(fingerprint: str) -> str:
    return f"rejected {fingerprint}"


def entry_for(case: Arrival, offset: int, now: datetime, **fields: Any) -> Entry:
    arrival = {name: getattr(case, name) for name in _ARRIVAL}
    return Entry(**arrival, case=offset, decided_at=now, **fields)


def _as_letters(results: Mapping[str, str]) -> dict[str, str]:
    """A verdict's check results as an entry stores them: one letter for each check, in place of its name and a word.

    >>> short = _as_letters({"schema_invalid": "passed", "tenant_unknown": "failed", "own": "skipped"})
    >>> short, _spelt_out(dict(short))
    ({'1': 'p-f', 'own': 'skipped'}, {'schema_invalid': 'passed', 'tenant_unknown': 'failed', 'own': 'skipped'})
    """
    others = () if results.keys() <= _HAVE_A_LETTER else [name for name in results if name not in _HAVE_A_LETTER]
    letters = _letters_of(tuple(map(results.get, _CHECK_NAMES)))
    return {_LETTERS_FORMAT: letters} | {name: results[name] for name in others}


@lru_cache(maxsize=256)
def _letters_of(results: tuple[str | None, ...]) -> str:
    return "".join(result[0] if result else "-" for result in results).rstrip("-")


def _spelt_out(stored: dict[str, str]) -> dict[str, str]:
    """Takes what `_as_letters` gave, or the full results that versions 1.0 and 2.0 stored."""
    return _of_letters(stored.pop(_LETTERS_FORMAT, "")) | stored


@lru_cache(maxsize=256)
def _of_letters(letters: str) -> dict[str, str]:
    pairs = zip(_CHECK_NAMES, letters, strict=False)
    return {name: _RESULT_OF.get(letter, letter) for name, letter in pairs if letter != "-"}
