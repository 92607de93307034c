"""A second, blind reading of the page, and a stronger model's reading of the fields in dispute."""

from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from crossfoot.checks.model import Comparison
from crossfoot.messages.answer import CONTRACT_FIELDS, INVOICE_FIELDS, Answer
from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.paths import leaves, value_at
from crossfoot.messages.verdict import Verdict
from crossfoot.policy.second_pass import SecondPass
from crossfoot.second_pass.notation import means, spellings
from crossfoot.second_pass.requests import RecordedAnswers, Request
from crossfoot.text import jsontext

# An extractor may rightly work these out, from payment terms or a country, where the auditor may not.
_OFTEN_NOT_PRINTED = frozenset({"due_date", "currency", "subtotal", "tax", "amount_due"})
_PARTIES = {"supplier_address": ("supplier", "vendor", "seller"), "customer_address": ("customer", "buyer")}


def key_values(verdict: Verdict, settings: SecondPass) -> dict[str, str]:
    """The extraction's values for the fields that the policy compares. What it leaves out cannot disagree."""
    document_type = verdict.document_type
    known = INVOICE_FIELDS if document_type in INVOICE_TYPES else CONTRACT_FIELDS if document_type == "contract" else ()
    return {name: value for name in settings.fields if name in known and (value := _value(verdict.document, name))}


def reading_request(verdict: Verdict, page: str, settings: SecondPass, original: str | None = None) -> Request:
    form = "contract" if verdict.document_type == "contract" else "invoice"
    return Request("reading", settings.model, page, form=form, original=original)


def compare(verdict: Verdict, reading: Answer | None, settings: SecondPass) -> list[Comparison]:
    if reading is None or reading.ending != "answered":
        return []
    comparisons = []
    for name, first in key_values(verdict, settings).items():
        if text := reading.values.get(name):
            same = means(name, text, first, signed=verdict.document_type != "credit_note")
            comparisons.append(Comparison(name, first, _one_spelling(name, text), same))
        elif name not in _OFTEN_NOT_PRINTED:
            comparisons.append(Comparison(name, first, None, same=False))
    return comparisons


def arbitrated(
    comparisons: list[Comparison], page: str, settings: SecondPass, recorded: RecordedAnswers, original: str | None
) -> list[Comparison]:
    """The arbiter is told which fields are in dispute, and neither side's value."""
    disputed = sorted(each.field for each in comparisons if not each.same)
    if not disputed or not settings.arbitration.enabled:
        return comparisons
    arbitration = recorded.answer_to(
        Request("arbitration", settings.arbitration.model, page, jsontext.render(disputed).decode(), original=original)
    )
    values = arbitration.values if arbitration else {}
    return [replace(each, arbiter=_arbiter_value(each, values.get(each.field))) for each in comparisons]


def _arbiter_value(comparison: Comparison, text: str | None) -> str | None:
    if text is None:
        return None
    return (
        comparison.first if means(comparison.field, text, comparison.first) else _one_spelling(comparison.field, text)
    )


def _one_spelling(name: str, text: str) -> str:
    found = spellings(name, text)
    return found[0] if len(found) == 1 else text


def _value(document: dict[str, Any], name: str) -> str | None:
    if name in _PARTIES:
        # Addresses are no fields of Crossfoot's, so they stand where the extractor put them, as text or in parts.
        paths = (name, to_camel(name), *(f"{party}.address" for party in _PARTIES[name]))
        address = next(filter(None, (value_at(document, path) for path in paths)), None)
        return ", ".join(str(part) for _, part in leaves(address) if part)
    value: Any = document.get(name)
    if value and name in CONTRACT_FIELDS:
        value = f"{value['value']} {value.get('unit', 'days')}"
    return value and str(value)
