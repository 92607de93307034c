"""Asks again for a value that an exact rule faults. The model only points at another: the page and the checks decide.

The reader that raises a doubt also judges the answer, so a mistake of its own would confirm itself. That is why a
doubt is never revised, and why a request never says what the reader takes the value to be.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args

from crossfoot.checks import Subject
from crossfoot.checks.catalog import all_checks
from crossfoot.checks.page.total_role_mismatch import proven_total
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer
from crossfoot.messages.copied import NUMBERS
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import INVOICE_TYPES, Event
from crossfoot.messages.finding import Finding, Invalid, KeyField, Span, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.paths import BadPath, value_at, with_values
from crossfoot.messages.verdict import Change, Verdict
from crossfoot.page import Located, Page
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD, TOTALS
from crossfoot.policy import Policy
from crossfoot.second_pass.notation import confirms, spellings
from crossfoot.second_pass.requests import RecordedAnswers, Request
from crossfoot.text import jsontext
from crossfoot.text.numbers import PLAIN_NUMBER

_MOST_CANDIDATES = 20
_KEY_FIELDS = get_args(KeyField)
_PROOFS = ("label", "arithmetic", "mark")
_SUMS = ("line_product_mismatch", "line_sum_mismatch", "tax_mismatch", "total_mismatch", "amount_due_mismatch")
_NOT_PRINTED = [f"{each}_not_on_page" for each in ("total", "amount", "date", "number", "supplier", "identifier")]
_REQUIRING = {"required_missing": "it is missing", "schema_invalid": "it is missing, or not a valid value"}
# The other exact rules, each with what the model is told. Their own messages go on to name a better value.
_WORDING = _REQUIRING | dict.fromkeys([*_NOT_PRINTED, "currency_not_on_page"], "it was not found on the page")
# Here the value is printed after all, and the fault lies in how the reader understands it.
_INTERPRETATIONS = {
    ("date_not_on_page", "day_month_swapped"),
    ("date_not_on_page", "day_year_swapped"),
    ("supplier_not_on_page", "truncated"),
    ("total_not_on_page", "sign_flipped"),
}
_MOST_ROWS = 20


def revise(event: Event, verdict: Verdict, policy: Policy, recorded: RecordedAnswers, now: datetime) -> Verdict | None:
    """Returns the verdict on the revised document, with its changes, if no check finds a fault in it.

    The result means nothing while `recorded` misses an answer.
    """
    is_revisable = verdict.document_type in INVOICE_TYPES and not verdict.conflict_detected
    if policy.second_pass.revision.mode == "off" or not is_revisable or not _faults(verdict):
        return None
    try:
        fields = policy.fields_of(event) if verdict.status == "reject" else verdict.document
    except Invalid:
        return None
    return _Revision(event, verdict, fields, policy, now).run(recorded)


class _Revision:
    def __init__(self, event: Event, verdict: Verdict, fields: dict[str, Any], policy: Policy, now: datetime) -> None:
        self._event, self._policy, self._now = event, policy, now
        self._verdict_id, self._verdict, self._fields = verdict.verdict_id, verdict, fields
        self._printed = _Printed(event, fields, policy)
        self._changes: list[Change] = []
        self._settled: set[str] = set()
        self._rejected_answers: dict[str, list[dict[str, str]]] = {}

    def run(self, recorded: RecordedAnswers) -> Verdict | None:
        settings = self._policy.second_pass
        model, page = settings.revision.model or settings.model, self._event.source_text or ""
        for attempts_left in range(settings.revision.attempts, 0, -1):
            field = self._next_field(attempts_left)
            answer = recorded.answer_to(Request("revision", model, page, self._question(field))) if field else None
            if not field or answer is None or answer.ending in ("unavailable", "refused"):
                break
            self._apply_answer(field, answer)
            if not _faults(self._verdict):
                return self._result()
        return None

    def _next_field(self, attempts_left: int) -> str | None:
        """The field that most exact rules fault, of those that are worth asking for."""
        if self._verdict.conflict_detected or not all(finding.field for finding in _faults(self._verdict)):
            return None
        named = Counter(finding.field for finding in self._exact_faults() if finding.field)
        candidates = [name for name, _ in named.most_common(_MOST_CANDIDATES) if self._is_worth_asking(name)]
        # Each broken value takes a request of its own, whereas one misread figure can fail several sums.
        if self._verdict.status == "reject" and not len(candidates) == len(named) <= attempts_left:
            return None
        return candidates[0] if candidates else None

    def _is_worth_asking(self, field: str) -> bool:
        try:
            read = self._quoted_value(field)
        except BadPath:  # a broken extraction may have any key
            return False
        # Adding a figure that nothing requires is a way to make any sum tie.
        if field in self._settled or not (read or any(each.check in _REQUIRING for each in self._exact_faults(field))):
            return False
        if field == "total":
            # A sum also fails when one of its parts was left out, and a total that the page proves is then right.
            return self._printed.proves_another_total(read)
        return field in _KEY_FIELDS or self._printed.offers_another_value(field)

    def _question(self, field: str) -> str:
        # A sum's message gives the arithmetic, and after a semicolon its likely cause.
        faults = [_WORDING.get(each.check) or each.message.partition(";")[0] for each in self._exact_faults(field)]
        question = {
            "field": field,
            "recorded_value": self._quoted_value(field),
            "faults": faults,
            "turned_down": self._rejected_answers.get(field, []),
        }
        if field.startswith("line_items["):
            question["line"] = self._quoted_value(field.rpartition(".")[0] + ".description")
        return jsontext.render(question).decode()

    def _apply_answer(self, field: str, answer: Answer) -> None:
        text, read = answer.values.get("value"), self._quoted_value(field)
        if answer.ending != "answered":
            self._rejected_answers.setdefault(field, []).append({"because": answer.problem or answer.ending})
        elif not text or (read and confirms(field, text, read)):
            self._settled.add(field)
        elif not any(self._replace(field, value) for value in spellings(field, text)):
            because = f"it is not a valid {field} that the page prints in that role"
            self._rejected_answers.setdefault(field, []).append({"value": text, "because": because})

    def _replace(self, field: str, value: str) -> bool:
        """Puts in a value if it is valid and printed. A key field's proof can wait for the other fields' repair."""
        span = None
        if field not in _KEY_FIELDS and not (span := self._printed.place_in_role(field, value)):
            return False
        fields = with_values(self._fields, {field: value})
        verdict = judge_fields(self._event, fields, self._policy, self._now)
        if any(each.field == field and each.check in _WORDING for each in verdict.findings):
            return False
        reason = self._exact_faults(field)[0].message
        self._changes.append(Change(field=field, old=self._quoted_value(field), new=value, reason=reason, span=span))
        self._fields, self._verdict = fields, verdict
        self._settled.add(field)
        return True

    def _result(self) -> Verdict | None:
        """An unproven value, or one that only a score or a country speaks for, will do as read but not as changed."""
        verdict, changed = self._verdict, {change.field for change in self._changes}
        proven = {name: each for name, each in verdict.evidence.items() if each.level == "proven"}
        spans = {name: each.span for name, each in proven.items() if each.by in _PROOFS}
        changes = [each.model_copy(update={"span": each.span or spans.get(each.field)}) for each in self._changes]
        if not all(change.span for change in changes):
            return None
        if any(finding.field in changed and not _is_advisory(finding) for finding in verdict.findings):
            return None  # not even a check in shadow may doubt it
        draft = Draft.reopening(verdict)
        draft.verdict_id, draft.decided_by, draft.changes = self._verdict_id, "revision", changes
        return draft.settle(verdict.source_text)

    def _exact_faults(self, field: str | None = None) -> list[Finding]:
        """The findings of exact rules, on one field or on all."""
        return [each for each in _faults(self._verdict) if field in (None, each.field) and self._is_exact(each)]

    def _is_exact(self, finding: Finding) -> bool:
        if finding.check == "currency_not_on_page":
            # Only a mark on the total itself is a fact. A country, or a code elsewhere, is a hint.
            return self._printed.labels_as_total(finding.span)
        is_interpreted = (finding.check, finding.detected_pattern) in _INTERPRETATIONS
        return (finding.check in _SUMS or finding.check in _WORDING) and not is_interpreted

    def _quoted_value(self, field: str) -> str | None:
        value = value_at(self._fields, field)
        return None if value is None else quote(value)


def _faults(verdict: Verdict) -> list[Finding]:
    return [finding for finding in verdict.deciding_findings if not _is_advisory(finding)]


def _is_advisory(finding: Finding) -> bool:
    """A large amount asks for a look however it is read: no revision is tried for it, and none is spoilt by it."""
    check = all_checks().get(finding.check)
    return check is not None and check.asks_for_a_look


class _Printed:
    """One page, and the fields as they were first read from it. The modes of the checks have no bearing on it."""

    def __init__(self, event: Event, fields: dict[str, Any], policy: Policy) -> None:
        currency = fields.get("currency")
        known = Invoice.model_construct(total=Decimal(0), currency=currency if isinstance(currency, str) else None)
        self._page, self._fields = Subject(event, known, policy).page or Page(""), fields

    def offers_another_value(self, field: str) -> bool:
        """Whether the page has something in this field's role, and that is not what was read."""
        read = value_at(self._fields, field)
        if field.rpartition(".")[2] not in NUMBERS:
            return self._misread_identifier(field) is not None
        figures = self._figures(field)
        return bool(figures) and {each.value for each in figures}.isdisjoint(each.value for each in self._find(read))

    def place_in_role(self, field: str, value: str) -> Span | None:
        """Where a value, as `spellings` gives it, is printed as this field."""
        places: Sequence[Located] = ()
        if field.rpartition(".")[2] in NUMBERS:
            starts = {figure.start for figure in self._figures(field)}
            places = [figure for figure in self._find(value) if figure.start in starts]
        elif near := self._misread_identifier(field):
            find = self._page.identifiers.find_iban if field == "iban" else self._page.identifiers.find_tax_id
            places = [place for place in find(value) if place.start < near.end and near.start < place.end]
        return self._page.span(places[0]) if places else None

    def proves_another_total(self, value: object) -> bool:
        """Whether the page's statement leaves no doubt of its total, and that is not this value."""
        total = proven_total(self._page)
        return total is not None and not any(
            self._page.statement.are_alike(total.value, each.value) for each in self._find(value)
        )

    def labels_as_total(self, span: Span | None) -> bool:
        """Whether the figure at this place has a total's label."""
        return any(self._page.span(figure) == span for figure in self._page.amounts.labelled(*TOTALS))

    def _find(self, value: object) -> list[Figure]:
        return self._page.amounts.find(Decimal(str(value))) if PLAIN_NUMBER.fullmatch(str(value)) else []

    def _figures(self, field: str) -> list[Figure]:
        """The figures that stand under the field's label or, for a line's field, in that line's row."""
        page = self._page
        if field in ROLES_OF_FIELD:
            return page.amounts.labelled(*ROLES_OF_FIELD[field])
        if field.startswith("tax_lines[") and field.endswith(".amount"):
            return page.amounts.labelled("tax")
        description = field.startswith("line_items[") and value_at(self._fields, f"{field.split('.')[0]}.description")
        if not isinstance(description, str) or not description.strip():
            return []
        rows = [(place.end, page.grid.line_end(place.end)) for place in page.names.find(description)[:_MOST_ROWS]]
        return [figure for figure in page.amounts.figures if any(start <= figure.start < end for start, end in rows)]

    def _misread_identifier(self, field: str) -> Located | None:
        """Where the page prints nearly the account or tax id that was read. Any other may be someone else's."""
        read, identifiers = self._fields.get(field), self._page.identifiers
        if field not in ("iban", "supplier_tax_id") or not isinstance(read, str) or identifiers.find(read):
            return None
        return identifiers.resembling(read) or identifiers.containing(read)
