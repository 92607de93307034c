"""The topics: their names, and the settings that each needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

from crossfoot.errors import CrossfootError
from crossfoot.policy.section import refuse_unknown

DEFAULT_PREFIX = "crossfoot"
INTERNAL_MESSAGE_BYTES = 16 * 1024 * 1024
"""The most that Crossfoot writes, however much a topic takes."""
LEAST_INTERNAL_BYTES = 8 * 1024 * 1024
"""Which is also the most that MSK Serverless allows."""
_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")


@dataclass(frozen=True)
class Topics:
    prefix: str
    """Also starts the name of every consumer group and transactional id."""
    extractions: str
    decisions: str
    purchase_orders: str
    replays: str
    accept: str
    review: str
    reject: str
    audit: str
    decision_results: str
    second_pass: str
    second_pass_batch: str
    cases: str
    journal: str
    catalog: str
    suppliers: str
    past_bookings: str

    @classmethod
    def named(cls, prefix: str = DEFAULT_PREFIX, own_names: Mapping[str, str] | None = None) -> Self:
        """
        >>> topics = Topics.named("eu", {"accept": "ledger.in"})
        >>> topics.purchase_orders, topics.accept
        ('eu.purchase-orders', 'ledger.in')
        """
        try:
            refuse_unknown(own_names or {}, ROLES, "topic")
        except ValueError as error:
            raise CrossfootError(str(error)) from None
        names = list(({role: f"{prefix}.{role}" for role in ROLES} | dict(own_names or {})).values())
        for name in names:
            if not _NAME.fullmatch(name):
                raise CrossfootError(f'"{name}" cannot name a topic: Kafka allows letters, digits, ".", "_" and "-"')
            if names.count(name) > 1:
                raise CrossfootError(f"two topics are both named {name}")
        return cls(prefix, *names)

    def of(self, role: str) -> str:
        name: str = getattr(self, role.replace("-", "_"))
        return name

    def all(self) -> dict[str, str]:
        """Each topic's name, by its role."""
        return {role: self.of(role) for role in ROLES}

    def shared(self) -> dict[str, str]:
        """The names that all replicas must have in common. They may read different input topics without harm."""
        return {"prefix": self.prefix} | {role: name for role, name in self.all().items() if role not in INPUTS}


ROLES = tuple(field.name.replace("_", "-") for field in fields(Topics) if field.name != "prefix")

OPTIONAL = ("suppliers", "past-bookings")
"""The service runs without these, and reads each from when it exists."""
INPUTS = ("extractions", "decisions", "purchase-orders", "replays", *OPTIONAL)
CARRIERS = ("second-pass", "second-pass-batch", "cases", "journal")
"""The topics in which a document is on its way to a verdict, or has arrived."""
STAGES = ("check", "second-pass", "second-pass-batch", "forward", "register")
"""Each has a consumer group of its name, after the prefix."""

_LARGE = ("extractions", "accept", "review", "reject", "audit", "catalog", *CARRIERS)
_A_MONTH_MS = 30 * 24 * 3600 * 1000


def settings_of(role: str, *, books_expire: bool = False) -> dict[str, str]:
    """The settings that `--create-topics` gives a topic. The rest is left to the cluster's defaults."""
    settings = {"max.message.bytes": str(LEAST_INTERNAL_BYTES)} if role in _LARGE else {}
    if role in CARRIERS:
        retention_ms = -1 if role in ("cases", "journal") and not books_expire else _A_MONTH_MS
        return settings | {"cleanup.policy": "delete", "retention.ms": str(retention_ms), "retention.bytes": "-1"}
    return settings | {"cleanup.policy": "compact"} if role == "catalog" else settings
