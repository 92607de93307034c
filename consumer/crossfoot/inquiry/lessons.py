"""What reviewers' decisions teach: the extractor, the calibration, and whoever tunes the checks."""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crossfoot.inquiry.hindsight import Hindsight, Ruling
from crossfoot.inquiry.past import Past, Progress
from crossfoot.inquiry.scope import Scope, text_in
from crossfoot.inquiry.scratch import scratch_database
from crossfoot.messages.changes import changes_between
from crossfoot.messages.extraction import DOCUMENT_MODELS, named_fields, normalised, read_document
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.paths import BadPath, value_at, with_values
from crossfoot.messages.verdict import Change, Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.stream.catalog import Catalog
from crossfoot.stream.cluster import Cluster
from crossfoot.text.names import name_key

FORMAT_VERSION = 1


class Lesson(NamedTuple):
    """A reading on which a person has ruled."""

    case: ReadingCase | None
    """None if retention has removed it."""
    verdict: Verdict
    ruling: Ruling
    weight: float
    """How many documents it stands for: more than one if it was drawn for audit."""
    own_names: Mapping[str, str]
    """The names under which its policy found the extractor's fields."""

    @property
    def truth(self) -> Any:
        """The document as the person left it, or None if the ruling does not say what the page holds."""
        booked = self.ruling.entry.verdict
        if self.ruling.said == "confirmed":
            return self.verdict.document
        return booked.document if booked and self.ruling.said == "corrected" else None


def lessons(cluster: Cluster, scope: Scope, progress: Progress) -> Generator[Lesson, None, None]:
    """Reads the journal twice: for the last word on each reading, and then for those readings."""
    catalog = Catalog(cluster)
    with scratch_database() as database, Past(cluster, scope) as past:
        hindsight = Hindsight(database)
        for entry in past.entries(lambda share: progress((share or 0) / 2)):
            hindsight.follow(entry)
        for entry in past.entries(lambda share: progress(0.5 + (share or 0) / 2)):
            ruling = hindsight.ruling_on(entry.tenant, entry.case) if scope.has_time(entry.received_at) else None
            if not ruling or not entry.verdict:
                continue
            # The supplier may be the very thing that was misread.
            if any(scope.has_supplier_of(each.document) for each in (entry.verdict, ruling.entry.verdict) if each):
                policy = catalog.policy(entry.verdict.policy) or Policy()
                weight = 1 / policy.audit.rate if entry.audit and policy.audit.rate else 1
                yield Lesson(past.reading_of(entry), entry.verdict, ruling, weight, policy.fields)


def few_shot(lesson: Lesson) -> dict[str, Any] | None:
    """A page with the answer that the extractor should have given. Who decided is left out: this goes into prompts."""
    event = lesson.case.event() if lesson.case else None
    if not event or not event.source_text or lesson.ruling.said != "corrected" or lesson.truth is None:
        return None
    booked, decision = lesson.ruling.entry.verdict, lesson.ruling.entry.decision
    assert booked is not None
    assert decision is not None
    mistakes = changes_between(_as_read(lesson), lesson.truth)
    if event.document_type != booked.document_type:
        mistakes.insert(0, Change(field="document_type", old=event.document_type, new=booked.document_type))
    return {
        "format_version": FORMAT_VERSION,
        "tenant": event.tenant,
        "document_id": event.document_id,
        "document_type": booked.document_type,
        "extractor": event.extractor,
        "source_text": event.source_text,
        "extraction": lesson.truth,
        "mistakes": [{"field": each.field, "read": each.old, "right": each.new} for each in mistakes],
        "note": decision.note,
    }


def _as_read(lesson: Lesson) -> Any:
    """Of a broken reading, what is sound is spelt as in the truth, so that a name or a notation is no mistake."""
    verdict = lesson.verdict
    if verdict.status != "reject":
        return verdict.document
    fields: dict[str, Any] = {}
    with suppress(Invalid, BadPath):
        fields = named_fields(verdict.document, verdict.document_type, lesson.own_names)
        broken = [finding.field for finding in verdict.findings if finding.field]
        mended = with_values(fields, {path: value_at(lesson.truth, path) for path in broken})
        spelt = normalised(read_document(mended, verdict.document_type))
        return with_values(spelt, {path: value_at(fields, path) for path in broken})
    return fields


def labelled(lesson: Lesson) -> dict[str, Any] | None:
    """The event as it came, with the label that `calibrate` reads."""
    if not lesson.case or not isinstance(lesson.case.message, dict) or lesson.truth is None:
        return None
    booked = lesson.ruling.entry.verdict or lesson.verdict
    if DOCUMENT_MODELS[booked.document_type] is not DOCUMENT_MODELS[lesson.verdict.document_type]:
        return None  # the truth cannot be read as the event's type, and `calibrate` would refuse the whole file
    # A revision that a person confirmed leaves the extractor's own reading wrong.
    right = lesson.ruling.said == "confirmed" and not lesson.verdict.changes
    label = {"format_version": FORMAT_VERSION, "correct": right, "weight": lesson.weight}
    return lesson.case.message | {"label": label if right else label | {"extraction": lesson.truth}}


class Dismissals(NamedTuple):
    check: str
    detected_pattern: str | None
    supplier: str | None
    dismissed: int
    decided: int


def dismissals(decided: Iterable[Lesson]) -> list[Dismissals]:
    """Counts documents, the most dismissed first. A finding is dismissed if the document was booked with it."""
    raised: Counter[tuple[str, str | None, str]] = Counter()
    dismissed: Counter[tuple[str, str | None, str]] = Counter()
    names: dict[str, str] = {}
    for lesson in decided:
        name = text_in(lesson.truth or lesson.verdict.document, "supplier_name") or ""
        supplier = name_key(name)
        names.setdefault(supplier, quote(name))
        findings = [(each, (each.check, each.detected_pattern, supplier)) for each in lesson.verdict.deciding_findings]
        raised.update({key for _, key in findings})
        booked = lesson.ruling.entry.verdict
        if lesson.ruling.said == "confirmed":
            dismissed.update({key for _, key in findings})
        elif lesson.ruling.said == "corrected" and booked:
            kept = {(each.check, each.field, each.found) for each in booked.findings}
            dismissed.update({key for each, key in findings if (each.check, each.field, each.found) in kept})
    rows = [Dismissals(*key[:2], names[key[2]] or None, count, raised[key]) for key, count in dismissed.items()]
    return sorted(rows, key=lambda row: (-row.dismissed, row.check, row.detected_pattern or "", row.supplier or ""))
