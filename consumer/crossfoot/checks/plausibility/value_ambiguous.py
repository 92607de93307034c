from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check, flag, quote
from crossfoot.messages.aliases import parts_of
from crossfoot.messages.copied import DATES, NUMBERS, Meaning, bare_number, readings_of
from crossfoot.messages.event import Event
from crossfoot.messages.extraction import grouping_marks
from crossfoot.policy import Policy
from crossfoot.text.currencies import read_currency
from crossfoot.text.dates import read_date
from crossfoot.text.folding import fold_value
from crossfoot.text.limits import MAX_LINES
from crossfoot.text.numbers import read_number

_COMMONEST = ("USD", "SEK", "JPY", "INR")
_MOST_SHOWN = 4


@check(always_enforced=True)
def value_ambiguous(subject: Subject[Invoice]) -> Findings:
    """A value was copied as it is printed, such as `$`, `04/03/2026` or `1,234`, and the page does not settle which of
    its meanings holds. The document has the likeliest. Or two of the extraction's own names could be one field, and
    their values differ. The document then has neither.

    Cannot see: a page that settles it wrongly, as one with only the buyer's country does.
    """
    return subject.unsettled


class Settling:
    """Reads values that were copied as they are printed, with the page to settle those that have two meanings.

    A value that stays open gets its likeliest meaning and a finding. One that has no meaning is left as it is.
    """

    def __init__(self, event: Event, policy: Policy) -> None:
        self._event, self._policy = event, policy
        self._page = self._page_in(None)
        self._marks: str | None = None
        self.unsettled: list[Finding] = []

    def settled(self, given: dict[str, Any]) -> dict[str, Any]:
        currency = self._part({"currency": given["currency"]}, "") if "currency" in given else {}
        with suppress(ValueError):
            self._page = self._page_in(read_currency(str(currency.get("currency"))))  # it bears on the others
        self._marks = grouping_marks(given | currency)
        fields: dict[str, Any] = self._part(given | currency, "")
        for name in ("line_items", "tax_lines"):
            if isinstance(rows := fields.get(name), list) and len(rows) <= MAX_LINES:
                fields[name] = [self._part(row, f"{name}[{at}].", name) for at, row in enumerate(rows)]
        return fields

    def _page_in(self, currency: str | None) -> Page | None:
        return Subject(self._event, Invoice.model_construct(total=Decimal(0), currency=currency), self._policy).page

    def _part(self, part: Any, prefix: str, table: str | None = None) -> Any:
        if not isinstance(part, dict):
            return part
        known = (parts_of(Invoice)[table] if table else Invoice).model_fields
        copied = {name: text for name, text in part.items() if name in known and isinstance(text, str)}
        return part | {name: self._value(prefix, name, text) for name, text in copied.items()}

    def _value(self, prefix: str, name: str, text: str) -> str:
        with suppress(ValueError):
            if name in NUMBERS:
                return f"{read_number(bare_number(name, text), grouping_marks=self._marks):f}"
            return str(read_date(text) if name in DATES else read_currency(text) if name == "currency" else text)
        if not (readings := readings_of(name, text)):
            return text
        if len(readings) > 1:
            readings = self._narrowed(name, text, readings) or readings
        if len(readings) > 1 and not self._is_left_to_date_ambiguous(name, readings[0]):
            shown = " or ".join(map(str, readings[:_MOST_SHOWN])) + " or others" * (len(readings) > _MOST_SHOWN)
            message = f'{prefix}{name} "{quote(text)}" may mean {shown}, and the page does not settle it'
            finding = flag(prefix + name, "two_meanings", message, found=quote(text))
            self.unsettled.append(finding)
        return f"{readings[0]:f}" if isinstance(readings[0], Decimal) else str(readings[0])

    def _narrowed(self, name: str, text: str, readings: list[Meaning]) -> list[Meaning]:
        page = self._page
        if name == "currency":
            return self._currencies(sorted(readings, key=lambda code: code not in _COMMONEST))
        if name in DATES:
            return [day for day in self._days_meant(text) if day in readings]
        return [each for each in readings if page and isinstance(each, Decimal) and page.amounts.find(each)]

    def _days_meant(self, text: str) -> tuple[date, ...]:
        """Where the page does not print it so, only its own form and the policy's order are left to go by."""
        folded, order = fold_value(text), self._policy.dates.order
        for page in filter(None, (self._page, Page(text, date_order=None if order == "unknown" else order))):
            if printed := next(
                (each for each in page.dates.all if page.grid.text[each.start : each.end] in folded), None
            ):
                return printed.days
        return ()

    def _currencies(self, codes: list[Meaning]) -> list[Meaning]:
        own, marks = self._policy.tenant(self._event.tenant).own_currency, self._page.currencies if self._page else None
        named = [code for code in codes if marks and marks.names(str(code))]
        for shown in (*((marks.declared, marks.priced_in, named, marks.of_places) if marks else ()), [own]):
            if fitting := [code for code in codes if code in shown]:
                return fitting
        return codes

    def _is_left_to_date_ambiguous(self, name: str, reading: Meaning) -> bool:
        """That check raises the same question, in a form that a reviewer's answer can be learnt from."""
        printed = self._page.dates.find(reading) if self._page and isinstance(reading, date) else []
        is_enforced = name == "invoice_date" and self._policy.mode_of("date_ambiguous") == "enforce"
        return is_enforced and bool(printed) and all(each.is_ambiguous for each in printed)
