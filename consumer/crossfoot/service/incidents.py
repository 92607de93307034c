"""What happened to the topics that an operator must know of. It stays in the catalog, and so outlasts restarts."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Literal, get_args

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog, Key, Recorded
from crossfoot.messages.values import Model, Moment
from crossfoot.text import jsontext

log = logging.getLogger(__name__)

IncidentKind = Literal["records_lost", "topic_replaced", "unsafe_settings", "books_broken"]
INCIDENT_KINDS: tuple[IncidentKind, ...] = get_args(IncidentKind)


class Incident(Model):
    kind: IncidentKind
    message: str
    stops: bool
    """No stage may run until it is cleared."""
    at: Moment
    cleared: bool = False
    """It is kept, so that the same gap is not reported again."""


INCIDENTS = Key("incident", Incident)


def report(catalog: Catalog, kind: IncidentKind, message: str, *, stops: bool, about: object) -> None:
    """Records an incident, unless one `about` the same was recorded before. Raises if it stops the service."""
    key = INCIDENTS / jsontext.digest(kind, about)
    if catalog.read().get(key) is None:
        log.error("%s", message, extra={"incident": kind})
        catalog.put(key, Incident(kind=kind, message=message, stops=stops, at=datetime.now(UTC)))
    if fault := stopping_incident(catalog.read()):
        raise fault


def open_incidents(recorded: Recorded) -> dict[str, Incident]:
    """The incidents that nobody has cleared, by their names in the catalog, the oldest first."""
    return {name: incident for name, incident in recorded.under(INCIDENTS).items() if not incident.cleared}


def clear_incidents(catalog: Catalog, incidents: Mapping[str, Incident]) -> None:
    catalog.put_all({INCIDENTS / name: each.model_copy(update={"cleared": True}) for name, each in incidents.items()})


def stopping_incident(recorded: Recorded) -> CrossfootError | None:
    for incident in open_incidents(recorded).values():
        if incident.stops:
            return CrossfootError(f"{incident.message}. No stage runs until `crossfoot incidents --clear`")
    return None
