"""Ties findings to the form's inputs and to their evidence in the page text."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from crossfoot.checks.history.duplicate import similar_bill_named_by
from crossfoot.messages.finding import Finding, Span

_ROW = re.compile(r"(\w+)\[([0-9]{1,6})\]")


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


class Segment(NamedTuple):
    text: str
    annotations: list[int]
    """The numbers of the annotations that cover it."""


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


def segments(page: str, annotations: Sequence[Annotation]) -> Iterator[Segment]:
    """Cuts the whole page at the edges of the evidence, which may overlap."""
    spans = {annotation.number: annotation.span for annotation in annotations if annotation.span}
    cuts = sorted({0, len(page), *(edge for span in spans.values() for edge in (span.start, span.end))})
    for start, end in pairwise(cuts):
        yield Segment(page[start:end], [number for number, span in spans.items() if span.start <= start < span.end])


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
