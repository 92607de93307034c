"""Takes one document through revision, second reading and critic. Pure: equal answers give equal verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from crossfoot.checks import run_checks
from crossfoot.checks.catalog import MODEL_CHECKS
from crossfoot.checks.model import Opinions
from crossfoot.checks.model.critic_objection import critic_objection
from crossfoot.checks.model.second_pass_disagreement import second_pass_disagreement
from crossfoot.checks.model.second_pass_unavailable import second_pass_unavailable
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.messages.answer import Answer
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import INVOICE_TYPES, Event
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.policy.second_pass import Scope, SecondPass
from crossfoot.policy.section import for_currency
from crossfoot.second_pass.agreement import second_reading
from crossfoot.second_pass.requests import RecordedAnswers, Request
from crossfoot.second_pass.revision import revise
from crossfoot.text import jsontext

RevisionResult = Literal["discarded", "proposed", "accepted"]


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    answers: list[Answer]
    revision: RevisionResult | None = None
    """None if no revision was tried."""


def advance(
    event: Event, verdict: Verdict, policy: Policy, answers: Sequence[Answer], now: datetime
) -> Verdict | list[Request]:
    """The final verdict, or the requests that must be answered first. `verdict` is the checks', and is not changed."""
    if not policy.for_tenant(event.tenant).second_pass.models:
        return verdict
    outcome = conclude(event, verdict, policy, answers, now)
    return outcome if isinstance(outcome, list) else outcome.verdict


def conclude(
    event: Event, verdict: Verdict, policy: Policy, answers: Sequence[Answer], now: datetime
) -> Conclusion | list[Request]:
    event = policy.with_page(event)
    page, policy = event.source_text, policy.for_tenant(event.tenant)
    if not page or page.isspace():
        return Conclusion(verdict, list(answers))
    recorded = RecordedAnswers(answers)
    fix = revise(event, verdict, policy, recorded, now)
    if recorded.missing:
        return recorded.missing
    if fix and _may_accept(fix, policy):
        verdict = _with_model_checks(fix, event, policy, recorded)
    elif verdict.status == "reject":
        verdict = _proposal_for_reject(verdict, fix, page) if fix else verdict
    else:
        verdict = _with_model_checks(_with_proposal(verdict, fix) if fix else verdict, event, policy, recorded)
    result: RevisionResult = "discarded" if fix is None else "accepted" if verdict.status == "accept" else "proposed"
    was_tried = any(answer.task == "revision" for answer in answers)
    return recorded.missing or Conclusion(verdict, list(answers), result if was_tried else None)


def abandoned(verdict: Verdict, problem: str) -> Conclusion:
    """The conclusion of a second pass that failed inside Crossfoot: an accept becomes a review."""
    name = second_pass_unavailable.name
    finding = Finding(check=name, message=f"there is no second pass: {problem}", detected_pattern="check_crashed")
    draft = Draft.reopening(verdict)
    draft.add({name: "failed"}, [finding])
    return Conclusion(draft.reject() if verdict.status == "reject" else draft.send_to_review(verdict.source_text), [])


def _with_model_checks(verdict: Verdict, event: Event, policy: Policy, recorded: RecordedAnswers) -> Verdict:
    """The model's checks only add findings, so no answer can undo what another check found."""
    settings, page = policy.second_pass, event.source_text or ""
    opinions = Opinions()
    if policy.mode_of(second_pass_disagreement.name) != "off" and _is_in_scope(settings.mode, verdict, settings):
        opinions = second_reading(verdict, event, policy, recorded)
    # All that the critic can do is send a document to review, so one that is on its way there is not shown to it.
    worth_criticising = policy.mode_of(critic_objection.name) != "off" and verdict.status == "accept"
    if worth_criticising and _is_in_scope(settings.critic.mode, verdict, settings):
        record = jsontext.render({"document_type": verdict.document_type, "extraction": verdict.document}).decode()
        model = settings.critic.model or settings.model
        request = Request("critic", model, page, record, instructions=settings.critic.instructions)
        opinions = replace(opinions, critique=recorded.answer_to(request))
    draft = Draft.reopening(verdict)
    draft.add(*run_checks(MODEL_CHECKS, opinions, verdict.document_type, policy))
    return draft.settle(page)


def _may_accept(fix: Verdict, policy: Policy) -> bool:
    settings, header = policy.second_pass.revision, fix.header
    limit = for_currency(settings.accept_up_to, header.currency)
    is_small = limit is not None and header.total is not None and header.total.copy_abs() <= limit
    return settings.mode == "accept" and fix.status == "accept" and is_small


def _with_proposal(verdict: Verdict, fix: Verdict) -> Verdict:
    """The document stays as it was read, and the first finding on each revised field carries the new value."""
    findings = list(verdict.findings)
    for change in fix.changes:
        note = f'a revision reads "{change.new}", with which no check finds a fault'
        proposal = {"suggestion": change.new, "span": change.span}
        at = next((at for at, each in enumerate(findings) if each.field == change.field and not each.shadow), None)
        if at is None:  # the fault came to light only once another field was right
            findings.append(Finding(check=findings[0].check, field=change.field, message=change.reason or ""))
            at = -1
        findings[at] = findings[at].model_copy(update=proposal | {"message": f"{findings[at].message}; {note}"})
    return verdict.model_copy(update={"findings": findings})


def _proposal_for_reject(reject: Verdict, fix: Verdict, page: str) -> Verdict:
    """A review needs a readable document, so this one holds the revised values, and says what they replace."""
    proposal = Draft.reopening(fix)
    proposal.findings = _with_proposal(reject, fix).findings
    proposal.add({schema_invalid.name: "failed"}, fix.findings)
    return proposal.send_to_review(page)


def _is_in_scope(scope: Scope, verdict: Verdict, settings: SecondPass) -> bool:
    """Whether a document is selected for a second reading or a critic."""
    if scope != "risky":
        return scope == "all"
    risky, header = settings.risky, verdict.header
    limit = for_currency(risky.above, header.currency)
    return (
        verdict.document_type in risky.document_types
        or (limit is not None and header.total is not None and header.total.copy_abs() > limit)
        or (risky.unchecked_role and _has_unproven_value(verdict, settings))
        or _sample_position(verdict) < risky.sample
    )


def _has_unproven_value(verdict: Verdict, settings: SecondPass) -> bool:
    if not verdict.evidence:  # a case that the first release left waiting has none
        return verdict.document_type in INVOICE_TYPES
    return any(each.level == "unproven" for name, each in verdict.evidence.items() if name in settings.fields)


def _sample_position(verdict: Verdict) -> float:
    """A number in [0, 1) from the document's id, so that a retry selects the same and a larger sample only adds."""
    return int(jsontext.digest("second pass", verdict.tenant, verdict.document_id)[:12], 16) / 16**12
