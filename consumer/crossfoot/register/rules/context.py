"""Everything that a rule may consult, and how it says no."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from crossfoot.messages.decision import Refusal
from crossfoot.messages.finding import Finding
from crossfoot.policy import Policy
from crossfoot.register.books import Books
from crossfoot.register.cases import ReadingCase


@dataclass(frozen=True)
class Context:
    offset: int
    """Of the case."""
    now: datetime
    books: Books
    policy: Policy
    """The register's own, for the case's tenant."""
    policy_named: Callable[[str], Policy | None]
    """A recorded policy, by its digest."""
    reading_at: Callable[[int], ReadingCase | None]
    """An earlier case, by its offset. None once retention has removed it."""
    first_spelling: str | None = None
    """Of the tenant, as the service first met it."""
    reading_of: Callable[[str, int], ReadingCase | None] | None = None
    """As `reading_at`, for another of the tenant's documents, by its id."""


class Refused(Exception):
    def __init__(self, refusal: Refusal, message: str, findings: list[Finding] | None = None) -> None:
        super().__init__(message)
        self.refusal = refusal
        self.findings = findings or []
