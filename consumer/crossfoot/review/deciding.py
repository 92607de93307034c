"""Turns a submitted form into a decision.

Typed numbers and dates are read in the page's notation, and the reviewer is asked where that leaves two meanings.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, TypeAlias

from werkzeug.datastructures import MultiDict

from crossfoot.books.store import ReadModel
from crossfoot.judge.salvage import salvaged_type
from crossfoot.messages.copied import DATES, NUMBERS, bare_number
from crossfoot.messages.decision import Decision
from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.paths import value_at
from crossfoot.messages.verdict import Verdict
from crossfoot.page import Page
from crossfoot.review.access import Person
from crossfoot.review.form import corrections_in, input_text
from crossfoot.text import jsontext
from crossfoot.text.currencies import currency_readings, decimals_of, minor_unit
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold_value
from crossfoot.text.limits import EXACT_ARITHMETIC, PageTooLarge
from crossfoot.text.numbers import bare_readings, read_number, show_number

ACTS = ("accept", "override", "discard", "void", "reopen", "decline", "withdraw")
Form: TypeAlias = "MultiDict[str, str]"
ANSWER = "meant."
"""Starts the name under which the form says what the text of an input means."""
_NOT_MONEY = frozenset({"quantity", "unit_price", "price_base_quantity", "tax_rate", "rate"})
_PAID = ("total", "amount_due")


@dataclass
class Question:
    path: str
    typed: str
    why: str
    options: list[str]


def edits_in(form: Form, verdict: Verdict, fields: dict[str, Any], page: str) -> tuple[dict[str, Any], list[Question]]:
    """Returns the corrections with each typed value read, and what must be asked before they are sent."""
    corrections, questions = corrections_in(form, fields, verdict.document_type), list[Question]()
    if verdict.document_type in INVOICE_TYPES:
        typed = TypedValues(page, (fields | corrections).get("currency"))
        corrections, questions = read_corrections(corrections, fields, form, typed)
    if lacks_type(verdict):
        corrections["document_type"] = form.get("document_type") or None
    return corrections, questions


def decision_from(form: Form, act: str, verdict: Verdict, corrections: dict[str, Any], person: Person) -> Decision:
    """Its id is made from the form's nonce and what was decided, so a form sent twice is one decision."""
    content = {
        "tenant": verdict.tenant,
        "document_id": verdict.document_id,
        "verdict_id": verdict.verdict_id,
        "reviewer": person.name,
        "role": person.role_for(verdict.tenant),
        "outcome": "correct" if corrections else "confirm" if act in ("accept", "override", "withdraw") else act,
        "corrections": corrections,
        "override": form.get("override", "").strip() if act == "override" else None,
        "note": form.get("note", "").strip(),
        "confirmed_accounts": form.getlist("confirmed_account"),
        "shown_refusals": form.getlist("shown"),
        "withdraws": form.getlist("lesson") or None,
    }
    decision_id = jsontext.digest("page", form["nonce"], content)
    return Decision.model_validate({"decision_id": decision_id, **content})


def lacks_type(verdict: Verdict) -> bool:
    """Whether the record named an unknown type. It is filed as an invoice, and may be a credit note."""
    return verdict.raw is not None and salvaged_type(verdict.document) is None


def is_outdated(decision: Decision, changes_seen: int, books: ReadModel) -> bool:
    """Whether the document has changed since its form was made.

    The register goes by the verdict alone, and a colleague's confirming an audit gives no new one.
    """
    document = books.document(decision.tenant, decision.document_id)
    if document and document.booking and document.booking.overtook == decision.verdict_id:
        return False  # only a replay came between, and a person's decision wins over that
    return document is not None and changes_seen < document.changes


class TypedValues:
    def __init__(self, page_text: str, currency: object) -> None:
        codes = currency_readings(currency) if isinstance(currency, str) else frozenset()
        self._currency = min(codes) if len(codes) == 1 else None
        self._page = None
        with suppress(PageTooLarge):
            self._page = Page(page_text, currency=self._currency) if page_text.strip() else None

    def read(self, path: str, text: str, was: str = "") -> str | Question:
        """The value as Crossfoot writes it. Text that has no meaning is left for the register to refuse."""
        name = path.rpartition(".")[2]
        if name in DATES:
            return self._date(path, text)
        values = bare_readings(bare_number(name, text)) if name in NUMBERS else []
        if not values:
            return text
        settled = self._in_the_pages_notation(values, text, was) if len(values) > 1 else values
        options = list(map(show_number, values))
        if len(settled) > 1:
            return Question(path, text, "can be read in two ways, and the page does not settle it", options)
        (value,) = settled
        return (None if name in _NOT_MONEY else self._too_exact(path, text, value, is_typed=True)) or show_number(value)

    def question_on_extracted(self, path: str, text: str) -> Question | None:
        """For an amount that the reviewer has left as it came."""
        try:
            return self._too_exact(path, text, read_number(text))
        except ValueError:
            return None

    def _too_exact(self, path: str, text: str, value: Decimal, *, is_typed: bool = False) -> Question | None:
        rounded = value.quantize(minor_unit(self._currency), ROUND_HALF_UP, EXACT_ARITHMETIC)
        # 5.000 is a whole number of euros, and still more likely meant as thousands.
        may_be_thousands = (
            len(bare_readings(text)) > 1 and value != bare_readings(text)[0] and decimals_of(self._currency) < 3
        )
        if rounded == value and not (is_typed and may_be_thousands):
            return None
        why = f"has more decimals than the {decimals_of(self._currency)} of {self._currency or 'most currencies'}"
        options = dict.fromkeys([*bare_readings(text)[:1], *([] if rounded == value else [value]), rounded])
        return Question(path, text, why, list(map(show_number, options)))

    def _in_the_pages_notation(self, values: list[Decimal], text: str, was: str) -> list[Decimal]:
        marks = self._page.amounts.notation.decimal_marks if self._page else ()
        whole, fraction = values
        if len(marks) != 1:
            return values
        if min(marks) in fold_value(text):
            return [fraction]
        # The form itself writes 1.250 for one and a quarter, so an edit of such a value may mean either.
        return values if len(bare_readings(was)) > 1 else [whole]

    def _date(self, path: str, text: str) -> str | Question:
        folded = fold_value(text).strip()
        form = next((each for each in find_dates(folded) if (each.start, each.end) == (0, len(folded))), None)
        if form is None:
            return text
        days = self._page.dates.meant_by(form) if self._page else (*form.days.values(), *form.namesakes)
        options = list(dict.fromkeys(map(str, days)))
        return options[0] if len(options) == 1 else Question(path, text, "can be more than one day", options)


def read_corrections(
    corrections: Mapping[str, Any], fields: dict[str, Any], form: Mapping[str, str], typed: TypedValues
) -> tuple[dict[str, Any], list[Question]]:
    """The corrections with each value read, and what must be asked first. An answer in the form settles its value."""
    questions: list[Question] = []

    def answered(question: Question) -> str:
        if (answer := form.get(ANSWER + question.path, "")) in question.options:
            return answer
        questions.append(question)
        return question.typed

    def read(path: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: read(f"{path}.{name}", each) for name, each in value.items()}
        if isinstance(value, list):
            return [read(f"{path}[{index}]", each) for index, each in enumerate(value)]
        if not isinstance(value, str) or form.get(ANSWER + path) == value:
            return value
        meaning = typed.read(path, value, input_text(value_at(fields, path)))
        return answered(meaning) if isinstance(meaning, Question) else meaning

    settled = {path: read(path, value) for path, value in corrections.items()}
    for name in _PAID:
        question = None if name in corrections else typed.question_on_extracted(name, input_text(fields.get(name)))
        if question and (answer := answered(question)) != question.typed:
            settled[name] = answer
    return settled, questions
