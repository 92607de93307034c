"""Ties findings to the form's inputs, and to their evidence in the page text and on the original file."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from crossfoot.checks.history.duplicate import similar_bill_named_by
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Evidence, Finding, Span
from crossfoot.page.boxes import PrintedBox, boxes_over
from crossfoot.review.access import origin_of
from crossfoot.review.form import label_of

_ROW = re.compile(r"(\w+)\[([0-9]{1,6})\]")
_MOST_MARKS = 50


@dataclass
class Annotation:
    """A numbered finding, with the input and the span of the page that it points to."""

    number: int
    finding: Finding
    field: str | None
    """The input that it is about, if the form has one."""
    offer: str | None
    """A value that one click puts there."""
    span: Span | None

    @property
    def anchor(self) -> str:
        return f"annotation-{self.number}"

    @property
    def twin(self) -> str | None:
        return similar_bill_named_by(self.finding)


def annotate(
    findings: Sequence[Finding], page: str, inputs: Container[str], edits: Mapping[str, Any]
) -> list[Annotation]:
    """The findings are about the document as the `edits` leave it. Those that decided come first."""
    annotations, offered = [], set()
    for number, finding in enumerate(sorted(findings, key=lambda finding: finding.shadow), 1):
        path = _before_removals(finding.field or "", edits)
        field = next((each for each in (path, f"{path}.value") if each in inputs), None)
        offer = finding.suggestion if field and (field, finding.suggestion) not in offered else None
        offered.add((field, offer))
        annotations.append(Annotation(number, finding, field, offer, _evidence_span(finding, page)))
    return annotations


def segments(page: str, annotations: Sequence[Annotation]) -> Iterator[tuple[str, list[int]]]:
    """Cuts the page at the edges of the evidence. Yields each piece with the numbers of the annotations over it."""
    spans = {annotation.number: annotation.span for annotation in annotations if annotation.span}
    cuts = sorted({0, len(page), *(edge for span in spans.values() for edge in (span.start, span.end))})
    for start, end in pairwise(cuts):
        yield page[start:end], [number for number, span in spans.items() if span.start <= start < span.end]


def _evidence_span(finding: Finding, page: str) -> Span | None:
    """A check that does not read the page gives no span. Its value is marked if it is printed just once."""
    if span := finding.span:
        return span if 0 <= span.start < span.end <= len(page) else None
    if not finding.found or len(finding.found) < 3:
        return None
    spaced = " ?".join(map(re.escape, finding.found[:200].replace(" ", "")))
    printed = re.finditer(rf"(?<![\w.,]){spaced}(?!\w)", page)
    first, second = next(printed, None), next(printed, None)
    return Span(start=first.start(), end=first.end()) if first and not second else None


def _before_removals(path: str, edits: Mapping[str, Any]) -> str:
    """The form still has the lines that are to be removed, and a finding counts without them.

    >>> _before_removals("line_items[1].amount", {"line_items[0]": None, "line_items[3]": None})
    'line_items[2].amount'
    """
    row = _ROW.match(path)
    if not row:
        return path
    removals = (_ROW.fullmatch(edit) for edit, value in edits.items() if value is None)
    index = int(row[2])
    for removed in sorted(int(each[2]) for each in removals if each and each[1] == row[1]):
        index += removed <= index
    return f"{row[1]}[{index}]{path[row.end() :]}"


class Mark(NamedTuple):
    label: str
    annotation: int | None
    """None for the evidence of a field that is not in doubt."""
    boxes: list[PrintedBox]


class Original(NamedTuple):
    """The original file, which the reviewer's browser fetches, and where on it the evidence is printed."""

    url: str
    is_pdf: bool
    marks: list[Mark]

    @property
    def first_page(self) -> int:
        return next((box.page for mark in self.marks for box in mark.boxes), 1)


def original_of(
    event: Event | None, origins: Sequence[str], annotations: Sequence[Annotation], evidence: Mapping[str, Evidence]
) -> Original | None:
    """None unless the operator has listed the origin of the event's `source_url`."""
    url = event.source_url if event else None
    try:
        if event is None or not url or not url.isprintable() or origin_of(url) not in origins:
            return None
    except ValueError:
        return None
    spans = [(each.finding.message, each.number, each.span) for each in annotations if each.span][:_MOST_MARKS]
    proofs = [(label_of(name), None, each.span) for name, each in evidence.items() if each.span]
    marked = [*spans, *proofs]
    boxes = boxes_over(event.source_text or "", event.words, [span for *_, span in marked])
    marks = [Mark(label, number, each) for (label, number, _), each in zip(marked, boxes, strict=True) if each]
    return Original(url.partition("#")[0], urlsplit(url).path.lower().endswith(".pdf"), marks)
