"""Turns reviewers' decisions into few-shot examples, labelled events and counts of dismissed findings."""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crossfoot.books.feedback import Feedback
from crossfoot.books.scope import Scope, text_in
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.extraction import DOCUMENT_MODELS, named_fields, normalised, read_document
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.paths import BadPath, changes_between, value_at, with_values
from crossfoot.messages.verdict import Change, Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.backend import Progress
from crossfoot.service.storage.cases import CaseScanner
from crossfoot.text.names import name_key

FORMAT_VERSION = 1


class ReviewedReading(NamedTuple):
    """A reading that a person has decided."""

    case: ReadingCase | None
    """None if retention has removed it."""
    verdict: Verdict
    feedback: Feedback
    weight: float
    """How many documents it stands for: more than one if it was drawn for audit."""
    own_names: Mapping[str, str]
    """The names under which its policy found the extractor's fields."""

    @property
    def truth(self) -> Any:
        """The document as the person left it, or None if the feedback does not say what the page holds."""
        booked = self.feedback.entry.verdict
        if self.feedback.said == "confirmed":
            return self.verdict.document
        return booked.document if booked and self.feedback.said == "corrected" else None


def reviewed_readings(cluster: Cluster, scope: Scope, progress: Progress) -> Generator[ReviewedReading, None, None]:
    catalog, loading = Catalog(cluster), backend_of(cluster).books(scope, lambda share: progress((share or 0) / 2))
    with loading as books, CaseScanner(cluster, books) as cases:
        count = books.count_readings(scope)
        for done, reading in enumerate(books.readings(scope)):
            progress((1 + done / count) / 2)
            entry, feedback = reading.parsed() if reading.said else (None, None)
            if not (entry and entry.verdict and feedback):
                continue
            # The supplier may be the very thing that was misread.
            if any(scope.has_supplier_of(each.document) for each in (entry.verdict, feedback.entry.verdict) if each):
                policy = catalog.policy(entry.verdict.policy) or Policy()
                policy = policy.for_tenant(entry.tenant)
                weight = 1 / policy.audit.rate if entry.audit and policy.audit.rate else 1
                case = cases.reading(reading.partition, entry)
                yield ReviewedReading(case, entry.verdict, feedback, weight, policy.fields)


def few_shot(reading: ReviewedReading) -> dict[str, Any] | None:
    """Returns a page with its right extraction. This goes into prompts, so it names no reviewer."""
    event = reading.case.event() if reading.case else None
    if not event or not event.source_text or reading.feedback.said != "corrected" or reading.truth is None:
        return None
    booked, decision = reading.feedback.entry.verdict, reading.feedback.entry.decision
    assert booked is not None
    assert decision is not None
    mistakes = changes_between(_as_read(reading), reading.truth)
    if event.document_type != booked.document_type:
        mistakes.insert(0, Change(field="document_type", old=event.document_type, new=booked.document_type))
    return {
        "format_version": FORMAT_VERSION,
        "tenant": event.tenant,
        "document_id": event.document_id,
        "document_type": booked.document_type,
        "extractor": event.extractor,
        "source_text": event.source_text,
        "extraction": reading.truth,
        "mistakes": [{"field": each.field, "read": each.old, "right": each.new} for each in mistakes],
        "note": decision.note,
    }


def _as_read(reading: ReviewedReading) -> Any:
    """Returns the document as read. A reject's readable fields are normalised, so that notation is no mistake."""
    verdict = reading.verdict
    if verdict.status != "reject":
        return verdict.document
    fields: dict[str, Any] = {}
    with suppress(Invalid, BadPath):
        fields = named_fields(verdict.document, verdict.document_type, reading.own_names)
        broken = [finding.field for finding in verdict.findings if finding.field]
        repaired = with_values(fields, {path: value_at(reading.truth, path) for path in broken})
        document = normalised(read_document(repaired, verdict.document_type))
        return with_values(document, {path: value_at(fields, path) for path in broken})
    return fields


def labelled(reading: ReviewedReading) -> dict[str, Any] | None:
    """Returns the event as it came, with the label that `calibrate` reads."""
    if not reading.case or not isinstance(reading.case.message, dict) or reading.truth is None:
        return None
    booked = reading.feedback.entry.verdict or reading.verdict
    if DOCUMENT_MODELS[booked.document_type] is not DOCUMENT_MODELS[reading.verdict.document_type]:
        return None  # the truth cannot be read as the event's type, and `calibrate` would refuse the whole file
    # A revision that a person confirmed leaves the extractor's own reading wrong.
    right = reading.feedback.said == "confirmed" and not reading.verdict.changes
    label = {"format_version": FORMAT_VERSION, "correct": right, "weight": reading.weight}
    return reading.case.message | {"label": label if right else label | {"extraction": reading.truth}}


class Dismissals(NamedTuple):
    check: str
    detected_pattern: str | None
    supplier: str | None
    dismissed: int
    decided: int


def dismissals(decided: Iterable[ReviewedReading]) -> list[Dismissals]:
    """Counts documents, the most dismissed first. A finding is dismissed if the document was booked with it."""
    raised: Counter[tuple[str, str | None, str]] = Counter()
    dismissed: Counter[tuple[str, str | None, str]] = Counter()
    names: dict[str, str] = {}
    for reading in decided:
        name = text_in(reading.truth or reading.verdict.document, "supplier_name") or ""
        supplier = name_key(name)
        names.setdefault(supplier, quote(name))
        findings = [(each, (each.check, each.detected_pattern, supplier)) for each in reading.verdict.deciding_findings]
        raised.update({key for _, key in findings})
        booked = reading.feedback.entry.verdict
        if reading.feedback.said == "confirmed":
            dismissed.update({key for _, key in findings})
        elif reading.feedback.said == "corrected" and booked:
            kept = {(each.check, each.field, each.found) for each in booked.findings}
            dismissed.update({key for each, key in findings if (each.check, each.field, each.found) in kept})
    rows = [Dismissals(*key[:2], names[key[2]] or None, count, raised[key]) for key, count in dismissed.items()]
    return sorted(rows, key=lambda row: (-row.dismissed, row.check, row.detected_pattern or "", row.supplier or ""))
