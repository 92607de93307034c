"""Template filters that put amounts, ages and journal entries into words."""

import re
import time
from contextlib import suppress
from datetime import date
from decimal import Decimal

from crossfoot.messages.event import DOCUMENT_TYPES
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import LineItem
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.review.form import label_of
from crossfoot.text.numbers import number_readings

_UNITS = (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1))
_FIELDS = [name for model in DOCUMENT_MODELS.values() for name in model.model_fields if "_" in name]
_NAMES = "|".join([*_FIELDS, *LineItem.model_fields, *DOCUMENT_TYPES, "document_type", "iban"])
_QUOTED_OR_PATH = re.compile(rf'"[^"]*"|\b(?:{_NAMES})\b(?:\[[0-9]+\])?(?:\.[a-z_]+)?')
_REFUSALS = {"stale": "the document changed first", "override_needed": "there are findings to look at first"}
_NOT_OWED = {
    "direct_debit": "the supplier collects it by direct debit",
    "card": "the supplier charges a card",
    "paid": "it is already paid",
}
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
    >>> sentence('line_items[0].amount "a_b" is not line_items[0].unit_price'), sentence("iban differs from due_date")
    ('Line 1 amount "a_b" is not line 1 unit price', 'IBAN differs from due date')
    """
    text = _QUOTED_OR_PATH.sub(lambda match: _in_words(match[0]), text)
    return text[:1].upper() + text[1:]


def _in_words(path: str) -> str:
    if path.startswith('"'):
        return path
    return label_of(path).lower() if "[" in path else "IBAN" if path == "iban" else re.sub("[._]", " ", path)


def payment(verdict: Verdict) -> str:
    """Says what an accepted verdict has the ledger pay, how, and to which account."""
    if verdict.amount_due is None:
        return ""
    if why := _NOT_OWED.get(verdict.payment_method or ""):
        return f"Nothing to pay: {why}."
    due = f"{amount(abs(verdict.amount_due))} {verdict.currency or ''}".strip()
    if verdict.amount_due <= 0:
        return f"The supplier owes {due}." if verdict.amount_due else "Nothing to pay."
    how = " by transfer" if verdict.payment_method == "transfer" else ""
    return f"To pay: {due}{how}" + (f", to {verdict.pay_to}." if verdict.pay_to else ". No account has been confirmed.")


def attestation(finding: Finding) -> str:
    """Says what a reviewer confirms by ticking a change of account or payee."""
    if finding.check == "payee_changed":
        return f'this instruction on whom to pay is theirs: "{finding.found}"'
    if finding.field == "bank_code":
        old, new = ((each or "").rpartition(" ")[0] for each in (finding.expected, finding.found))
        return f"their bank code has changed from {old} to {new}"
    return f"{finding.found} is their account"


def why_refused(entry: Entry) -> str:
    return _REFUSALS.get(entry.refusal or "", entry.message)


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
        return f"{entry.result}. {sentence(why_refused(entry))}"
    if entry.decision and entry.decision.withdraws:
        return "withdrew an answer that was remembered for this supplier"
    if entry.decision and entry.decision.outcome in ("reopen", "decline"):
        return entry.message
    if verdict is None:
        return "confirmed; the booking stands"
    if verdict.action:
        return f"{_ACTIONS[verdict.action]}, revision {verdict.revision}"
    if entry.kind == "decision":
        return "reading discarded"
    if entry.replay and entry.replay.action == "audit":
        return "opened for audit"
    return "sent to review" if verdict.status == "review" else "rejected as unreadable"


FILTERS = (amount, age, sentence, describe_entry, decider, value, attestation, why_refused)
