"""What a caller needs to know of the Schema Registry, without the cost of importing its client."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crossfoot.errors import CrossfootError


@dataclass(frozen=True, repr=False)  # either field may hold a password
class RegistrySettings:
    url: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Further settings of Confluent's client, such as `basic.auth.user.info`."""


class Unavailable(CrossfootError):
    """The Schema Registry is down or refuses us. Nothing is wrong with the record: try it again later."""
