"""A second, blind reading of the page, and a stronger model's reading of the fields in dispute."""

from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from crossfoot.checks.model import FieldComparison, Opinions
from crossfoot.checks.model.second_pass_disagreement import second_pass_disagreement
from crossfoot.messages.answer import CONTRACT_FIELDS, INVOICE_FIELDS, Answer
from crossfoot.messages.event import INVOICE_TYPES, Event
from crossfoot.messages.paths import leaves, value_at
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.second_pass.notation import means, spellings
from crossfoot.second_pass.requests import RecordedAnswers, Request
from crossfoot.text import jsontext

# An extractor may rightly work these out, from payment terms or a country, where the auditor may not.
_OFTEN_NOT_PRINTED = frozenset({"due_date", "currency", "subtotal", "tax", "amount_due"})
_PARTIES = {"supplier_address": ("supplier", "vendor", "seller"), "customer_address": ("customer", "buyer")}


def second_reading(verdict: Verdict, event: Event, policy: Policy, recorded: RecordedAnswers) -> Opinions:
    """Compares the fields that the policy names. What the extraction leaves out cannot disagree."""
    settings, page, kind = policy.second_pass, event.source_text or "", verdict.document_type
    known = INVOICE_FIELDS if kind in INVOICE_TYPES else CONTRACT_FIELDS if kind == "contract" else ()
    values = {name: value for name in settings.fields if name in known and (value := _value(verdict.document, name))}
    form, original = "contract" if kind == "contract" else "invoice", settings.original_at(event.source_url)
    request = Request("reading", settings.model, page, form=form, original=original)
    reading = recorded.answer_to(request) if values else None
    comparisons = _compare(values, reading, kind) if reading and reading.ending == "answered" else []
    disputed = sorted(each.field for each in comparisons if not each.same)
    if disputed and settings.arbitration.enabled and policy.mode_of(second_pass_disagreement.name) == "enforce":
        # The arbiter is told which fields are in dispute, and neither side's value.
        question = jsontext.render(disputed).decode()
        request = Request("arbitration", settings.arbitration.model, page, question, original=original)
        if arbitration := recorded.answer_to(request):
            comparisons = [_with_arbiter(each, arbitration.values.get(each.field)) for each in comparisons]
    return Opinions(reading, comparisons)


def _compare(values: dict[str, str], reading: Answer, document_type: str) -> list[FieldComparison]:
    comparisons = []
    for name, first in values.items():
        if text := reading.values.get(name):
            same = means(name, text, first, signed=document_type != "credit_note")
            comparisons.append(FieldComparison(name, first, _one_spelling(name, text), same))
        elif name not in _OFTEN_NOT_PRINTED:
            comparisons.append(FieldComparison(name, first, None, same=False))
    return comparisons


def _with_arbiter(comparison: FieldComparison, text: str | None) -> FieldComparison:
    if text is None:
        return comparison
    name, first = comparison.field, comparison.first
    return replace(comparison, arbiter=first if means(name, text, first) else _one_spelling(name, text))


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
