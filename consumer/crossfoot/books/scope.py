"""The range of time, tenants and suppliers that a command reads from the books."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from crossfoot.errors import CrossfootError
from crossfoot.messages.finding import quote
from crossfoot.text.names import name_key, tax_id_key

_AGE = re.compile(r"([0-9]{1,5}) ?([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Scope:
    since: datetime | None = None
    until: datetime | None = None
    """Not included."""
    tenants: tuple[str, ...] = ()
    suppliers: tuple[str, ...] = ()
    """Names or tax ids."""

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise CrossfootError("--since must be earlier than --until, which is not included in the range")

    @property
    def seconds(self) -> tuple[float, float]:
        """Since 1970."""
        return self.since.timestamp() if self.since else -math.inf, self.until.timestamp() if self.until else math.inf

    def has_time(self, moment: datetime) -> bool:
        return (not self.since or self.since <= moment) and (not self.until or moment < self.until)

    def has_tenant(self, tenant: str) -> bool:
        return not self.tenants or tenant in self.tenants

    def has_supplier_of(self, document: Any) -> bool:
        if not self.suppliers:
            return True
        name, tax_id = text_in(document, "supplier_name"), text_in(document, "supplier_tax_id")
        return not self._supplier_keys.isdisjoint((name_key(name or ""), tax_id_key(tax_id or "")))

    @cached_property
    def _supplier_keys(self) -> frozenset[str]:
        return frozenset(key for each in self.suppliers for key in (name_key(each), tax_id_key(each)) if key)


def text_in(document: Any, field: str) -> str | None:
    """Returns a text field of a verdict's document, which for a reject may be any JSON."""
    value = document.get(field) if isinstance(document, dict) else None
    return value if isinstance(value, str) else None


def read_moment(text: str, now: datetime) -> datetime:
    """Parses a date, a time or an age. One that names no zone is in UTC.

    >>> now = datetime(2026, 3, 31, tzinfo=UTC)
    >>> read_moment("30d", now) == read_moment("2026-03-01", now) == read_moment("2026-03-01T01:00+01:00", now)
    True
    """
    try:
        if age := _AGE.fullmatch(text.strip().lower()):
            moment = now - timedelta(**{_UNITS[age[2]]: int(age[1])})
        else:
            moment = datetime.fromisoformat(text.strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        forms = "a date (2026-03-01), a time (2026-03-01T09:00+01:00) or an age (90m, 12h, 30d, 4w)"
        raise CrossfootError(f'"{quote(text)}" is not {forms}') from None


def show_moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
