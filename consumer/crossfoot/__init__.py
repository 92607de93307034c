"""Crossfoot: a gate between a model that extracts invoices and the ledger that pays them.

These names are the Python interface. The modules beneath them may change from one release to the next.
"""

from crossfoot.api import verify
from crossfoot.checks import Findings, Subject, check
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding, Span
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.version import VERSION as __version__  # noqa: N811

__all__ = [
    "CrossfootError",
    "Event",
    "Finding",
    "Findings",
    "Invoice",
    "Policy",
    "Span",
    "Subject",
    "Verdict",
    "__version__",
    "check",
    "load_policy",
    "verify",
]
