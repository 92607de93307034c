"""Template filters that put amounts, ages and journal entries into words."""

import re
import time
from decimal import Decimal

from crossfoot.register.journal import Entry
from crossfoot.review.form import label_of

_UNITS = (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1))
_LEADING_PATH = re.compile(r"^[a-z][][a-z0-9_.]*(?= )")
_ACTIONS = {"book": "booked", "amend": "amended", "void": "voided", "record": "recorded"}


def amount(number: str | Decimal | None) -> str:
    """
    >>> amount("-12480.00"), amount("")
    ('-12,480.00', '')
    """
    return f"{Decimal(number):,f}" if number not in (None, "") else ""


def age(since: float) -> str:
    seconds = time.time() - since
    return next((f"{int(seconds // size)} {unit}" for unit, size, least in _UNITS if seconds >= size * least), "now")


def sentence(text: str) -> str:
    """
    >>> sentence("line_items[0].amount is 870.00"), sentence("the IBAN is new")
    ('Line 1 amount is 870.00', 'The IBAN is new')
    """
    text = _LEADING_PATH.sub(lambda path: label_of(path[0]), text)
    return text[:1].upper() + text[1:]


def describe_entry(entry: Entry) -> str:
    """Says what an entry did to its document."""
    verdict = entry.verdict
    if entry.result != "applied":
        return f"{entry.result}: {entry.message}"
    if verdict is None:
        return "confirmed; the booking stands"
    if verdict.action:
        return f"{_ACTIONS[verdict.action]}, revision {verdict.revision}"
    if entry.kind == "decision":
        return "reading discarded"
    if entry.kind == "replay":
        return "opened for audit"
    return "sent to review" if verdict.status == "review" else "rejected as unreadable"
