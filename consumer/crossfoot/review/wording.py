"""Template filters that put amounts, ages and journal entries into words."""

import re
import time
from contextlib import suppress
from datetime import date
from decimal import Decimal

from crossfoot.register.journal import Entry
from crossfoot.review.form import label_of
from crossfoot.text.numbers import number_readings

_UNITS = (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1))
_LEADING_PATH = re.compile(r"^[a-z][][a-z0-9_.]*(?= )")
_ACTIONS = {"book": "booked", "amend": "amended", "void": "voided", "record": "recorded"}


def amount(number: str | Decimal | None) -> str:
    """
    >>> amount("-12480.00"), amount("")
    ('-12,480.00', '')
    """
    return f"{Decimal(number):,f}" if number not in (None, "") else ""


def value(text: str) -> str:
    """A number or a date in a form that has one meaning for any reader.

    >>> value("1234"), value("1.234"), value("2026-04-03")
    ('1234', '1 point 234', '3 April 2026')
    """
    with suppress(ValueError):
        day = date.fromisoformat(text if text.count("-") == 2 else "")
        return f"{day.day} {day:%B %Y}"
    return text.replace(".", " point ") if len(number_readings(text)) > 1 else text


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


def decider(entry: Entry) -> str:
    """Says who or what gave an entry its outcome."""
    if entry.decision:
        asker = entry.verdict.extensions.get("requested_by") if entry.verdict else None
        return entry.decision.reviewer + (f", approving for {asker}" if asker else "")
    if entry.replay:
        return "A replay" + (f" by {entry.replay.applied_by}" if entry.replay.applied_by else "")
    return "The second pass" if entry.verdict and entry.verdict.decided_by == "revision" else "The checks"


def describe_entry(entry: Entry) -> str:
    """Says what an entry did to its document."""
    verdict = entry.verdict
    if entry.refusal == "approval_needed":
        return "waits for a second person's approval"
    if entry.result != "applied":
        return f"{entry.result}: {entry.message}"
    if verdict is None:
        return "confirmed; the booking stands"
    if verdict.action:
        return f"{_ACTIONS[verdict.action]}, revision {verdict.revision}"
    if entry.kind == "decision":
        return "reading discarded"
    if entry.replay and entry.replay.action == "audit":
        return "opened for audit"
    return "sent to review" if verdict.status == "review" else "rejected as unreadable"
