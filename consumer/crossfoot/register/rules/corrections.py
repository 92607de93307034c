"""Judges a document again as a reviewer corrected it."""

from dataclasses import replace
from typing import Any

from crossfoot.checks.catalog import DOCUMENT_CHECKS, document_checks
from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.checks.plausibility.value_ambiguous import value_ambiguous
from crossfoot.judge import judge_for_register
from crossfoot.judge.salvage import salvaged_type
from crossfoot.messages.decision import Decision
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import DOCUMENT_TYPES, Event
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.finding import Invalid, field_path, quote
from crossfoot.messages.invoice import PAYMENT_METHODS
from crossfoot.messages.paths import BadPath, changes_between, steps_of, value_at, with_values
from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Context, Open, Refused, Version
from crossfoot.register.cases import ReadingCase
from crossfoot.register.history import change_of_type
from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_RECORD_BYTES
from crossfoot.version import VERSION


def judge_corrected(decision: Decision, version: Version, context: Context) -> tuple[Draft, PageFacts | None]:
    """The results of the checks that need no history, with the corrections as its changes.

    Raises `Refused` unless the result is a readable document.
    """
    corrections = dict(decision.corrections)
    if (
        not corrections
        and (reading := context.reading_at(version.case))
        and _still_holds(reading, decision, version, context)
    ):
        return replace(Draft.reopening(reading.provisional), decided_at=context.now), reading.page_facts
    event = event_behind(decision, version, context)
    broken = isinstance(version, Open) and version.status == "reject"
    # Taking a "credit-note" for an invoice would book it with the wrong sign.
    untyped = broken and salvaged_type(version.values) is None and _was_no_event(version, context)
    document_type = corrections.pop("document_type", None if untyped else version.document_type)
    if document_type not in DOCUMENT_TYPES:
        raise Refused("invalid_correction", f"document_type must be corrected to one of {', '.join(DOCUMENT_TYPES)}")
    if corrections.get("payment_method") not in (None, *PAYMENT_METHODS):
        raise Refused("invalid_correction", f"payment_method must be corrected to one of {', '.join(PAYMENT_METHODS)}")
    event.document_type = document_type
    fields = _readable_part(event, context) if broken else version.values
    try:
        corrected = with_values(fields, corrections)
        jsontext.refuse_deep_nesting(corrected)
    except (BadPath, jsontext.Undecodable) as error:
        raise Refused("invalid_correction", f"the corrections cannot be made: {error}") from None
    if len(jsontext.render(corrected)) > max(MAX_RECORD_BYTES, len(version.json)):
        raise Refused("invalid_correction", f"the document would be longer than {MAX_RECORD_BYTES:,} bytes")
    verdict, page_facts, _ = judge_for_register(event, context.policy, context.now, corrected)
    if verdict.status == "reject":
        faults = "; ".join(finding.message for finding in verdict.findings)
        raise Refused("invalid_correction", f"the document cannot be read: {faults}", verdict.findings)
    _refuse_misspelt_fields(corrections, fields, verdict)
    # What a reject holds is in the extractor's own names and notation, so most of it would differ.
    changes = changes_between(fields, corrected if broken else verdict.document)
    draft = Draft.reopening(verdict)
    draft.changes = change_of_type(version, draft) + changes
    return draft, page_facts


def _still_holds(reading: ReadingCase, decision: Decision, version: Version, context: Context) -> bool:
    """Whether the check stage judged these very values as they would be judged now. The page is then not read."""
    first = reading.provisional
    return (
        (first.version, first.policy, first.document_id) == (VERSION, context.policy.digest, decision.document_id)
        and (first.document_type, first.document) == (version.document_type, version.values)
        and first.status != "reject"
        and not context.policy.second_pass.models  # their findings and changes are part of it
        and document_checks() == DOCUMENT_CHECKS
        and all(
            each.check != value_ambiguous.name and each.detected_pattern != "check_crashed" for each in first.findings
        )
    )


def event_behind(decision: Decision, version: Version, context: Context) -> Event:
    """The event with its page; or as much of one as can be had, if the record was none or has expired."""
    reading = context.reading_at(version.case)
    event = reading.event() if reading else None
    if event is None:
        received = version.values if isinstance(version.values, dict) else {}
        page = received.get("source_text")
        event = Event(
            event_id=(reading and reading.provisional.event_id) or decision.document_id,
            document_id=decision.document_id,
            tenant=decision.tenant,
            source_text=page if isinstance(page, str) else None,
            extraction=received.get("extraction", received),
            metadata=reading.provisional.metadata if reading else None,
        )
    event.document_id, event.document_type = decision.document_id, version.document_type
    return event


def _was_no_event(version: Version, context: Context) -> bool:
    """If it was one, the values are its extraction, and a `document_type` among them is the extractor's own."""
    reading = context.reading_at(version.case)
    return reading is None or reading.message is None


def _readable_part(event: Event, context: Context) -> dict[str, Any]:
    try:
        return context.policy.fields_of(event)
    except Invalid:
        return {}


def _refuse_misspelt_fields(corrections: dict[str, Any], before: dict[str, Any], verdict: Verdict) -> None:
    """A correction to `totl` would be passed through as unchecked, and the wrong total booked."""
    unchecked = set(verdict.unchecked)
    for path, value in corrections.items():
        if value_at(before, path) is not None:
            continue
        steps = steps_of(path)
        places = {field_path(tuple(steps[:length])) for length in range(1, len(steps) + 1)}
        known_at_the_top = steps[0] in DOCUMENT_MODELS[verdict.document_type].model_fields or steps[0] in before
        invented = any(value_at(before, place) is None for place in places & unchecked)
        if invented or (value is None and not known_at_the_top):
            raise Refused("invalid_correction", f'the document has no field "{quote(path)}"')
