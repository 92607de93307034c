"""What any vendor's response comes to, and how its rival values and its several documents are judged."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from pydantic import model_validator

from crossfoot.messages.aliases import loose_key
from crossfoot.messages.copied import NUMBERS, readings_of
from crossfoot.messages.event import Word
from crossfoot.messages.extraction import grouping_marks
from crossfoot.messages.finding import Finding, Invalid, quote
from crossfoot.messages.values import Model
from crossfoot.text.companies import kinship_of_names
from crossfoot.text.currencies import currency_readings
from crossfoot.text.limits import MAX_TEXT_CHARACTERS
from crossfoot.text.names import identifier_key
from crossfoot.text.numbers import number_readings

_AROUND_A_SIGN = str.maketrans(dict.fromkeys("0123456789,'()-+", " "))
_CODE_OR_SIGN = re.compile(
    r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])|[^\w\s]|\b(?:kr|zł|Kč|Ft|lei|Rs|RM|Rp|[Ee]uros?)\b|円|元"
)
_MOST_RIVALS = 50
_MAY_BE_SEVERAL = frozenset({"customer_name", "iban", "bank_account", "supplier_tax_id", "customer_tax_id"})
"""A page has a contact and a company, two banks, or two kinds of tax id. The page checks judge the surest."""


class Part(Model):
    """Of a response. REST writes mentionText, Python's SDKs mention_text and .NET's MentionText. Null is absent.

    A field's alias is a dotted path to a value that lies further in.
    """

    @model_validator(mode="before")
    @classmethod
    def _as_named_here(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        own = _loosely(given)
        return {path: value for path, keys in _paths_of(cls).items() if (value := _at(own, keys)) is not None}


@cache
def _paths_of(model: type[Part]) -> dict[str, list[str]]:
    paths = (each.alias or name for name, each in model.model_fields.items())
    return {path: list(map(loose_key, path.split("."))) for path in paths}


def _loosely(given: dict[str, Any]) -> dict[str, Any]:
    return {loose_key(key): value for key, value in given.items() if value is not None}


def _at(given: dict[str, Any], keys: list[str]) -> Any:
    value = given.get(keys[0])
    if value is None or len(keys) == 1:
        return value
    if not isinstance(value, dict):
        raise ValueError(f"has a {keys[0]} that is not an object")
    return _at(_loosely(value), keys[1:])


class Value(NamedTuple):
    field: str
    text: str
    confidence: float = 0
    printed: str = ""
    """Where `text` is the vendor's own spelling."""


@dataclass
class VendorBill:
    """One of the documents that a vendor found, which may be only a page of one."""

    values: list[Value] = field(default_factory=list)
    lines: list[dict[str, str]] = field(default_factory=list)
    tax_lines: list[dict[str, str]] = field(default_factory=list)
    guessed_currency: str = ""
    """The vendor's code, which is USD for any $ and for many a page without a sign."""

    def given(self, name: str) -> list[Value]:
        return [each for each in self.values if each.field == name and each.text.strip()]


@dataclass
class Response:
    fields: Any = None
    text: str | None = None
    words: list[Word] = field(default_factory=list)
    confidences: dict[str, float] = field(default_factory=dict)
    doubts: list[Finding] = field(default_factory=list)
    is_receipt: bool = False

    def doubt(self, message: str, pattern: str, name: str | None = None) -> None:
        self.doubts.append(Finding(field=name, message=message, detected_pattern=pattern))

    def add_run(self, text: str, page: int, xs: Sequence[float], ys: Sequence[float]) -> None:
        """A line of the page, with its corners as shares of the page."""
        if xs and ys and len(text) <= MAX_TEXT_CHARACTERS and all(-0.5 <= each <= 1.5 for each in (*xs, *ys)):
            self.words.append(Word.model_construct(text=text, page=page, box=[min(xs), min(ys), max(xs), max(ys)]))

    def upright_words(self) -> list[Word]:
        """The boxes of a page that lies on its side would spoil its rows."""
        long = [each.box for each in self.words if len(each.text) > 5]
        return self.words if 2 * sum(x1 - x0 > y1 - y0 for x0, y0, x1, y1 in long) > len(long) else []

    def take(self, bills: list[VendorBill]) -> None:
        """Takes the first invoice, with the pages that go on from it."""
        if not any(bill.values or bill.lines for bill in bills):
            raise broken("holds no invoice or receipt")
        own = _pages_of_the_first(bills)
        if len(own) < len(bills):
            self.doubt("the response holds more than one document; this is the first", "several_documents")
        whole = VendorBill([value for bill in own for value in bill.values])
        self.fields = {}
        for name in dict.fromkeys(value.field for value in whole.values):
            self._choose(name, whole.given(name)[:_MOST_RIVALS])
        if "total" not in self.fields and "amount_due" in self.fields:
            self.fields["total"] = self.fields["amount_due"]
            self.doubt("the response has no total, only an amount due", "no_total", "total")
        if "total" not in self.fields:
            raise broken("has no total")
        self._read_in_one_notation(whole)
        self._add_equal_taxes(len(whole.given("tax")))
        if "amount_due" not in self.fields:
            self.fields.pop("prepaid", None)  # on a receipt it is the sum that was handed over
        if "currency" not in self.fields and (mark := self._currency_mark(own, whole)):
            self.fields["currency"] = mark
        if lines := [line for bill in own for line in map(_readable, bill.lines) if line]:
            self.fields["line_items"] = lines
        taxes = [line for bill in own for line in map(_readable, bill.tax_lines) if line]
        if taxes and all("amount" in line for line in taxes):  # a part of a breakdown would not add up
            self.fields["tax_lines"] = taxes

    def _currency_mark(self, bills: list[VendorBill], whole: VendorBill) -> str | None:
        """The mark on the total or on another amount. Failing that, what the page prints of the vendor's guess."""
        amounts = [*whole.given("total"), *(each for each in whole.values if each.field in NUMBERS)]
        if mark := next(filter(None, map(_sign_in, amounts)), None):
            return mark
        guess = next(filter(None, (bill.guessed_currency for bill in bills)), None)
        printed = sorted(set(_CODE_OR_SIGN.findall(self.text or ""))) if guess else []
        return guess if guess in printed else next((each for each in printed if guess in currency_readings(each)), None)

    def _read_in_one_notation(self, bill: VendorBill) -> None:
        """A copied 1.234 is no plain decimal where the other amounts are written as 1.036,97."""
        copied = (each for each in bill.values if each.field in NUMBERS and each.printed in ("", each.text))
        for each in copied if "." in (grouping_marks(self.fields) or "") else ():
            if self.fields.get(each.field) == each.text and len(readings := number_readings(each.text)) > 1:
                self.fields[each.field] = f"{readings[0]:f}" if "." in each.text else each.text

    def _add_equal_taxes(self, count: int) -> None:
        """Two taxes of one amount look like one that is printed twice. The sums tell which it is."""
        amounts = [readings_of(name, self.fields.get(name, "")) or [] for name in ("subtotal", "tax", "total")]
        match amounts:
            case [Decimal() as subtotal], [Decimal() as tax], [Decimal() as total] if tax and count > 1:
                if subtotal + 2 * tax == total:
                    self.fields["tax"] = f"{2 * tax:f}"

    def _choose(self, name: str, values: list[Value]) -> None:
        values = [
            each._replace(text=" ".join(each.text.split()).strip(" -")) if "name" in name else each for each in values
        ]
        readable = sorted((each for each in values if _meanings(each)), key=lambda each: -each.confidence)
        if not readable:
            if values and name == "total":
                self.fields[name] = values[0].text
            elif values:
                self.doubt(
                    f'the response gives {name} as "{quote(values[0].text)}", which is left out', "unreadable", name
                )
            return
        best, rivals = readable[0], [each for each in readable if not _agree(readable[0], each)]
        if name == "total":  # the surer one may be the one that was misread
            figures = (each for each in values if each not in readable and any(map(str.isdigit, each.text)))
            rivals += [each for each in figures if each.confidence >= best.confidence]
        self.fields[name] = best.text.strip()
        if best.confidence:
            self.confidences[name] = best.confidence
        if rivals and name in ("tax", "charges") and (whole := _sum_of([best, *rivals])) is not None:
            self.fields[name] = f"{whole:f}"  # the sums will show whether these are parts
        elif rivals and name not in _MAY_BE_SEVERAL:
            self.doubt(f'the response also gives {name} as "{quote(rivals[0].text)}"', "rival_values", name)


def broken(fault: str) -> Invalid:
    return Invalid([Finding(field="extraction", message=fault, detected_pattern="unusable_response")])


def renamed(cells: Iterable[tuple[str, str]], names: Mapping[str, str]) -> dict[str, str]:
    """Of a line. A description may come in pieces."""
    line: dict[str, str] = {}
    for name, text in ((names[kind], " ".join(text.split())) for kind, text in cells if kind in names):
        line[name] = f"{line[name]} {text}" if name == "description" and name in line else line.get(name) or text
    return line


def _pages_of_the_first(bills: list[VendorBill]) -> list[VendorBill]:
    """A page goes on from those before it unless it has another number, or no number and a second total."""
    own, numbers, has_a_total = [], set[str](), False
    for bill in bills:
        its = {identifier_key(each.text) for each in bill.given("invoice_number")}
        if its.isdisjoint(numbers) and ((its and numbers) or (has_a_total and bill.given("total"))):
            break
        own.append(bill)
        numbers, has_a_total = numbers | its, has_a_total or bool(bill.given("total"))
    return own


def _meanings(value: Value) -> Sequence[object]:
    found = readings_of(value.field, value.text)
    return [identifier_key(value.text)][: bool(value.text)] if found is None else list(found)


def _agree(one: Value, other: Value) -> bool:
    if one.field.endswith("_name"):
        return kinship_of_names(one.text, other.text) is not None
    return not set(_meanings(one)).isdisjoint(_meanings(other))


def _sum_of(values: list[Value]) -> Decimal | None:
    """None where one is the sum of the others, or any has two meanings."""
    parts = {each for value in values for each in _meanings(value) if isinstance(each, Decimal)}
    if any(len(_meanings(value)) > 1 for value in values):
        return None
    return max(parts) if 2 * max(parts) == sum(parts) else sum(parts, Decimal(0))


def _sign_in(amount: Value) -> str | None:
    words = (amount.printed or amount.text).translate(_AROUND_A_SIGN).split()
    return next((word.strip(".") for word in words if word.strip(".") and currency_readings(word.strip("."))), None)


def _readable(line: dict[str, str]) -> dict[str, str]:
    """A cell such as "N/A" is left out. If it mattered, the lines will not add up."""
    return {name: text for name, text in line.items() if text and readings_of(name, text) != []}
