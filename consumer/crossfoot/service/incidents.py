"""What happened to the topics that an operator must know of. It stays in the catalog, and so outlasts restarts."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Literal, get_args

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.messages.values import Model, Moment
from crossfoot.text import jsontext

log = logging.getLogger(__name__)

IncidentKind = Literal["records_lost", "topic_replaced", "unsafe_settings", "books_broken"]
INCIDENT_KINDS: tuple[IncidentKind, ...] = get_args(IncidentKind)
KEY_PREFIX = "incident/"


class Incident(Model):
    kind: IncidentKind
    message: str
    stops: bool
    """No stage may run until it is cleared."""
    at: Moment
    cleared: bool = False
    """It is kept, so that the same gap is not reported again."""


def report(catalog: Catalog, kind: IncidentKind, message: str, *, stops: bool, about: object) -> None:
    """Record an incident, unless one `about` the same was recorded before. Raises if it stops the service."""
    key = KEY_PREFIX + jsontext.digest(kind, about)
    if key not in catalog.read():
        log.error("%s", message, extra={"incident": kind})
        catalog.put(key, Incident(kind=kind, message=message, stops=stops, at=datetime.now(UTC)).model_dump())
    refuse_while_stopped(catalog.read())


def open_incidents(recorded: Mapping[str, Any]) -> dict[str, Incident]:
    """By their keys in the catalog, the oldest first."""
    found = {key: Incident.model_validate(value) for key, value in recorded.items() if key.startswith(KEY_PREFIX)}
    return {key: incident for key, incident in found.items() if not incident.cleared}


def clear_incidents(catalog: Catalog, incidents: Mapping[str, Incident]) -> None:
    for key, incident in incidents.items():
        catalog.put(key, incident.model_dump() | {"cleared": True})


def refuse_while_stopped(recorded: Mapping[str, Any]) -> None:
    for incident in open_incidents(recorded).values():
        if incident.stops:
            raise CrossfootError(f"{incident.message}. No stage runs until `crossfoot incidents --clear`")
