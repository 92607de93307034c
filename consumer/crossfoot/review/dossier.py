"""Everything that is shown of one document."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from crossfoot.errors import CrossfootError
from crossfoot.messages.event import Event
from crossfoot.messages.paths import leaves
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.review.courier import Courier
from crossfoot.review.index import Index, State, current_verdict_id
from crossfoot.review.listing import fields_of, lacks_type
from crossfoot.review.queue import Name, Row, row_of
from crossfoot.review.sheet import shown
from crossfoot.text import jsontext

_TRAIL_ENTRIES = 50
_UNCHECKED_VALUES = 100
_RECEIVED_CHARACTERS = 20_000


@dataclass
class Dossier:
    state: State
    row: Row
    verdict: Verdict
    """The one to answer. Of a closed document, the last that has its values."""
    fields: dict[str, Any]
    trail: list[Entry]
    """The latest first."""
    event: Event | None = None
    page: str = ""
    no_page: str = ""
    """Why there is none."""

    @property
    def closed(self) -> bool:
        return current_verdict_id(self.state.document) is None

    @property
    def document_type(self) -> str:
        """Empty if the reviewer has to say."""
        return "" if lacks_type(self.verdict) else self.verdict.document_type

    @property
    def unchecked(self) -> list[tuple[str, Any]]:
        """The first values of the fields that Crossfoot does not know. They are booked as they came."""
        unknown = set(self.verdict.unchecked)
        within = tuple(path + mark for path in self.verdict.unchecked[:_UNCHECKED_VALUES] for mark in ".[")
        values = (leaf for leaf in leaves(self.fields) if leaf[0] in unknown or leaf[0].startswith(within))
        return list(islice(values, _UNCHECKED_VALUES))

    @property
    def received(self) -> str | None:
        """What came in place of a readable extraction."""
        if self.verdict.status != "reject" or self.verdict.document is None:
            return None
        document = self.verdict.document
        return (document if isinstance(document, str) else jsontext.render(document).decode())[:_RECEIVED_CHARACTERS]


def dossier_of(name: Name, index: Index, courier: Courier) -> Dossier | None:
    state = index.state(*name)
    if state is None:
        return None
    document = state.document
    if version := document.open or document.booking:
        entry = index.entry_with(*name, current_verdict_id(document) or "")
        case = version.case
    else:
        entry, case = _before_closing(name, index, document.closed_by == "void")
    assert entry is not None
    assert entry.verdict is not None
    trail = list(islice(index.trail(*name), _TRAIL_ENTRIES))
    dossier = Dossier(state, row_of(index, name), entry.verdict, starting_fields(entry.verdict, courier), trail)
    _add_page(dossier, index.partition_of(*name), case, courier)
    return dossier


def starting_fields(verdict: Verdict, courier: Courier) -> dict[str, Any]:
    return fields_of(verdict, courier.own_names(verdict.policy) if verdict.status == "reject" else {})


def _before_closing(name: Name, index: Index, voided: bool) -> tuple[Entry, int]:
    """The entry with what was voided or discarded, and the offset of the reading behind it."""
    statuses = ("accept",) if voided else ("review", "reject")
    entry = next(
        entry
        for status in statuses
        for entry in index.trail(*name)
        if entry.verdict and entry.verdict.status == status and entry.verdict.action != "void"
        if voided or entry.kind == "reading"
    )
    event_id = entry.verdict and entry.verdict.event_id
    readings = (each for each in index.trail(*name) if each.kind == "reading" and each.event_id == event_id)
    return entry, next(readings, entry).case


def _add_page(dossier: Dossier, partition: int, case: int, courier: Courier) -> None:
    try:
        reading = courier.reading(partition, case)
    except CrossfootError as error:
        dossier.no_page = f"The page could not be fetched: {error}. Reload to try again."
        return
    if reading is None:
        dossier.no_page = "The page is gone: the cases topic no longer keeps this reading."
        return
    dossier.event, record = reading.event(), reading.draft.document
    if dossier.event:
        dossier.page = dossier.event.source_text or ""
    elif isinstance(record, dict) and isinstance(record.get("source_text"), str):
        dossier.page = record["source_text"]
    # An explanation needs no page: its own text is what the findings quote.
    dossier.page = dossier.page or shown(dossier.fields.get("explanation"))
    if not dossier.page.strip():
        dossier.no_page = "This reading came without its page text."
