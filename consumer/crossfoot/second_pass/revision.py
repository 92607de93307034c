"""Asks again for a field that failed a check. The model only points at a value: the page and the checks decide."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from crossfoot.checks.arithmetic.total_mismatch import total_mismatch
from crossfoot.checks.catalog import all_checks, document_checks
from crossfoot.checks.frame import Subject
from crossfoot.checks.plausibility.required_missing import required_missing
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import INVOICE_TYPES, Event
from crossfoot.messages.finding import Finding, Invalid, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.paths import BadPath, value_at, with_values
from crossfoot.messages.verdict import Change, Verdict
from crossfoot.policy import Policy
from crossfoot.second_pass.notation import spellings
from crossfoot.second_pass.printed import has_one_total, offers_another_value, place_in_role
from crossfoot.second_pass.requests import RecordedAnswers, Request
from crossfoot.text import jsontext

_MOST_CANDIDATES = 20
_REQUIRING = (required_missing.name, schema_invalid.name)
_EVIDENCE = {"check", "field", "message", "expected", "found"}


@dataclass(frozen=True)
class Revised:
    tried: bool = False
    verdict: Verdict | None = None
    """On the revised document, with its changes. None unless no check finds a fault in it."""


def revise(event: Event, verdict: Verdict, policy: Policy, recorded: RecordedAnswers, now: datetime) -> Revised:
    """Its result means nothing while `recorded` misses an answer."""
    if policy.second_pass.revision.mode == "off" or verdict.document_type not in INVOICE_TYPES:
        return Revised()
    if verdict.conflict_detected or not _faults(verdict):
        return Revised()
    try:
        broken = verdict.status == "reject"
        fields = policy.fields_of(event) if broken else verdict.document
    except Invalid:
        return Revised()
    return _Revision(event, verdict, fields, policy, now).run(recorded)


class _Revision:
    def __init__(self, event: Event, verdict: Verdict, fields: dict[str, Any], policy: Policy, now: datetime) -> None:
        self._event, self._policy, self._now = event, policy, now
        self._verdict_id, self._verdict, self._fields = verdict.verdict_id, verdict, fields
        currency = fields.get("currency")
        known = Invoice.model_construct(total=Decimal(0), currency=currency if isinstance(currency, str) else None)
        page = Subject(event, known, policy).page
        assert page is not None
        self._page = page
        self._changes: list[Change] = []
        self._settled: set[str] = set()
        self._rejected_answers: dict[str, list[dict[str, str]]] = {}

    def run(self, recorded: RecordedAnswers) -> Revised:
        settings, tried = self._policy.second_pass, False
        for attempts_left in range(settings.revision.attempts, 0, -1):
            field = self._next_field(attempts_left)
            if field is None:
                break
            model, tried = settings.revision.model or settings.model, True
            answer = recorded.answer_to(Request("revision", model, self._page.original, self._question(field)))
            if answer is None or answer.ending in ("unavailable", "refused"):
                break
            self._apply_answer(field, answer)
            if not _faults(self._verdict):
                return Revised(tried, self._result())
        return Revised(tried)

    def _next_field(self, attempts_left: int) -> str | None:
        """The field that most findings name, of those for which the page has another value."""
        faults = _faults(self._verdict)
        if self._verdict.conflict_detected or not all(finding.field for finding in faults):
            return None
        named = Counter(finding.field for finding in faults if finding.field)
        candidates = [name for name, _ in named.most_common(_MOST_CANDIDATES) if self._is_worth_asking(name)]
        # Each broken value takes a request of its own, whereas one misread figure can fail several sums.
        if self._verdict.status == "reject" and not len(candidates) == len(named) <= attempts_left:
            return None
        return candidates[0] if candidates else None

    def _is_worth_asking(self, field: str) -> bool:
        if field == "total" and self._verdict.status != "reject" and self._total_is_in_doubt():
            return False
        try:
            # Adding a figure that nothing requires is a way to make any sum tie.
            is_wanted = self._quoted_value(field) or any(each.check in _REQUIRING for each in self._findings_on(field))
            return (
                bool(is_wanted) and field not in self._settled and offers_another_value(self._page, self._fields, field)
            )
        except BadPath:  # a user's own check may name anything
            return False

    def _question(self, field: str) -> str:
        question = {
            "field": field,
            "recorded_value": self._quoted_value(field),
            "failed_checks": [each.model_dump(include=_EVIDENCE) for each in self._findings_on(field)],
            "turned_down": self._rejected_answers.get(field, []),
        }
        if field.startswith("line_items["):
            question["line"] = self._quoted_value(field.rpartition(".")[0] + ".description")
        return jsontext.render(question).decode()

    def _apply_answer(self, field: str, answer: Answer) -> None:
        text = answer.values.get("value")
        if answer.ending != "answered":
            self._rejected_answers.setdefault(field, []).append({"because": answer.problem or answer.ending})
            return
        values = spellings(field, text) if text else []
        for value in values:
            if span := place_in_role(self._page, self._fields, field, value):
                reason = self._findings_on(field)[0].message
                self._changes.append(
                    Change(field=field, old=self._quoted_value(field), new=value, reason=reason, span=span)
                )
                self._fields = with_values(self._fields, {field: value})
                self._verdict = judge_fields(self._event, self._fields, self._policy, self._now)
                self._settled.add(field)
                return
        if text is None or self._quoted_value(field) in values:
            self._settled.add(field)  # it finds nothing, or stands by the first reading
        else:
            because = f"it is not a valid {field} that the page prints in that role"
            self._rejected_answers.setdefault(field, []).append({"value": text, "because": because})

    def _result(self) -> Verdict | None:
        """A role that the checks cannot tell will do for a first reading, but not for a changed value."""
        verdict, changed = self._verdict, {change.field for change in self._changes}
        if any(each.role_of in changed and verdict.checks.get(each.name) != "passed" for each in document_checks()):
            return None
        if any(finding.field in changed and not _is_advisory(finding) for finding in verdict.findings):
            return None  # not even a check in shadow may doubt it
        if "total" in changed and self._total_is_in_doubt():
            return None
        draft = Draft.reopening(verdict)
        draft.verdict_id, draft.decided_by, draft.changes = self._verdict_id, "revision", self._changes
        return draft.settle(verdict.source_text)

    def _total_is_in_doubt(self) -> bool:
        """Where no sum can vouch for a total, its label must leave no doubt."""
        return self._verdict.checks.get(total_mismatch.name) == "skipped" and not has_one_total(self._page)

    def _findings_on(self, field: str) -> list[Finding]:
        return [finding for finding in _faults(self._verdict) if finding.field == field]

    def _quoted_value(self, field: str) -> str | None:
        value = value_at(self._fields, field)
        return None if value is None else quote(value)


def _faults(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.deciding_findings if not _is_advisory(finding)]


def _is_advisory(finding: Finding) -> bool:
    """A large amount asks for a look however it is read: no revision is tried for it, and none is spoilt by it."""
    check = all_checks().get(finding.check)
    return check is not None and check.asks_for_a_look
