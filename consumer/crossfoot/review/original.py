"""The original file of a document, and where on it the evidence is printed. The reviewer's browser fetches it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from crossfoot.messages.event import Event
from crossfoot.messages.finding import Evidence
from crossfoot.page.boxes import PrintedBox, boxes_over
from crossfoot.review.access import origin_of
from crossfoot.review.annotations import Annotation
from crossfoot.review.form import label_of

_MOST_MARKS = 50


class Mark(NamedTuple):
    label: str
    annotation: int | None
    """None for the evidence of a field that is not in doubt."""
    boxes: list[PrintedBox]


class Original(NamedTuple):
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
