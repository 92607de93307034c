from collections.abc import Iterator
from typing import Annotated, Any

import typer

from crossfoot.books.scope import show_moment
from crossfoot.checks.history import Facts
from crossfoot.cli import AsJson, option
from crossfoot.cli.connection import connected
from crossfoot.cli.output import for_people, print_verdict, write_line
from crossfoot.cli.reporting import Tenants, show, showing_progress
from crossfoot.judge import read_event
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.answer import Answer
from crossfoot.messages.decision import Decision
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Verdict
from crossfoot.reports.explanation import Explanation, Step, explanations
from crossfoot.reports.policies import summary_of
from crossfoot.reports.render import Heading, Note

_INDENT = 7  # where `print_verdict` sets its findings
_QUEUES = {
    "review": "waiting for review",
    "reject": "open to correction",
    "audit": "open for audit",
    "approval": "waiting for approval",
}


@connected
def explain(
    cluster: Cluster,
    document_id: Annotated[str, typer.Argument(metavar="DOCUMENT_ID")],
    tenant: Tenants = None,
    page: Annotated[bool, option("page", None, "Also print each reading's page.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print every reading, check, model answer, policy and decision of one document, in order."""
    with showing_progress("Searching") as progress:
        found = explanations(cluster, document_id.strip(), tenant or [], progress)
    for explanation in found:
        if for_people(as_json):
            _print_explanation(explanation, page)
        else:
            write_line(explanation.to_json())


def _print_explanation(explanation: Explanation, with_page: bool) -> None:
    standing = [explanation.standing.replace("_", " ")]
    standing += [f"revision {explanation.revision}"] if explanation.revision else []
    standing += (
        [_QUEUES[explanation.waiting_for]] if explanation.waiting_for and explanation.standing != "in_review" else []
    )
    show(Note(f"{explanation.document_id}, of tenant {explanation.tenant}: {', '.join(standing)}", "lead"))
    for number, step in enumerate(explanation.steps, 1):
        entry, page = step.entry, _page_of(step)
        result = "" if entry.result == "applied" else f", {entry.result}"
        show(Heading(f"{number}. {show_moment(entry.decided_at)}  {_title(step)}{result}"))
        if entry.verdict:
            print_verdict(entry.verdict.model_copy(update={"source_text": page}), readable=True)
        for label, text in _details(step, explanation):
            show(Note(f"{label}: {text}", indent=_INDENT))
        for line in page.splitlines() if page and with_page else ():
            show(Note(f"│ {line.expandtabs()}", "quiet", _INDENT))
    print()
    for digest, settings in explanation.policies.items():
        show(Note(f"Policy {digest}: {'not recorded' if settings is None else summary_of(settings)}"))


def _page_of(step: Step) -> str | None:
    return read_event(step.event).source_text if step.event else None


def _title(step: Step) -> str:
    entry = step.entry
    if entry.decision:
        return f"decision {entry.decision.decision_id}: {entry.decision.outcome}, by {entry.decision.reviewer}"
    if entry.replay:
        return f"replay under policy {entry.replay.policy}: {entry.replay.action}"
    return f"{entry.kind} {entry.event_id or entry.decision_id or ''}".strip()


def _details(step: Step, explanation: Explanation) -> Iterator[tuple[str, str]]:
    entry, verdict = step.entry, step.entry.verdict
    if entry.decision:
        yield from _decision(entry.decision)
    if entry.message and not verdict:
        yield entry.refusal or "result", entry.message
    for finding in entry.findings:
        yield finding.check or "fault", finding.message
    if step.expired:
        yield "event", "removed by retention, with its page and model answers"
    yield from map(_answer, step.answers)
    if entry.facts:
        yield from _facts(entry.facts)
    if verdict:
        yield from _checks(verdict, explanation.policies[verdict.policy] or {})
        yield from ((f"evidence for {field}", str(each)) for field, each in verdict.evidence.items())
        reader = f", read by {verdict.extractor}" if verdict.extractor else ""
        yield "verdict", f"{verdict.verdict_id}, policy {verdict.policy}, Crossfoot {verdict.version}{reader}"
    if entry.audit:
        yield "audit", "put before a reviewer; the booking stands meanwhile"
    yield "record", f"{entry.source}, sent {show_moment(entry.received_at)}"


def _decision(decision: Decision) -> Iterator[tuple[str, str]]:
    yield "answers verdict", decision.verdict_id
    if decision.corrections:
        yield "corrections", "; ".join(f"{path} = {quote(value)}" for path, value in decision.corrections.items())
    yield from ((label, text) for label, text in (("override", decision.override), ("note", decision.note)) if text)


def _answer(answer: Answer) -> tuple[str, str]:
    said = "; ".join(f"{name} = {quote(value)}" for name, value in answer.values.items())
    if answer.ending != "answered":
        said = ", ".join(filter(None, (answer.ending, answer.problem)))
    return f"model's {answer.task} ({answer.model}, prompt {answer.prompt_version})", said or "nothing"


def _facts(facts: Facts) -> Iterator[tuple[str, str]]:
    for twin in facts.twins:
        closed = {"void": "voided", "discard": "discarded", None: None}[twin.closed_by]
        state = closed or ("paid before" if twin.is_past else "booked" if twin.booked else "in review")
        yield "similar bill", f"{twin.document_id}, {state} ({twin.likeness})"
    if supplier := facts.supplier:
        known = ", ".join(supplier.ibans + supplier.tax_ids) or "name"
        yield "supplier", f"known by {known}; recent bookings corrected or disputed: {len(supplier.troubled)}"
    if facts.order:
        yield "order", f"{facts.order.order.order_number}, with {facts.order.invoiced:f} invoiced before"


def _checks(verdict: Verdict, settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    off = {name for name, mode in settings.get("checks", {}).items() if mode == "off"}
    groups: dict[str, list[str]] = {"failed": [], "passed": [], "skipped": [], "off": []}
    for name, result in verdict.checks.items():
        groups["off" if name in off else result].append(name)
    yield from ((result, ", ".join(names)) for result, names in groups.items() if names)
