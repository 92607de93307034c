"""Every meaning of a value that an extractor copied as it was printed."""

import re
from datetime import date
from decimal import Decimal
from typing import get_args

from crossfoot.messages.invoice import Invoice, LineItem, TaxLine
from crossfoot.text.currencies import currency_readings
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold_value
from crossfoot.text.numbers import AmbiguousMark, number_readings, read_number

Meaning = date | Decimal | str


def _holds_a_decimal(annotation: object) -> bool:
    return annotation is Decimal or any(map(_holds_a_decimal, get_args(annotation)))


DATES = ("invoice_date", "due_date")
NUMBERS = frozenset(
    name
    for model in (Invoice, LineItem, TaxLine)
    for name, field in model.model_fields.items()
    if _holds_a_decimal(field.annotation)
)
# A till marks each amount's kind of tax with a letter. K and M would change the number, and so would CR.
_A_MARK = re.compile(r"(?:(?<=[0-9] )|(?<=[.,][0-9]{2}))(?:[A-JLN-Z*#]{1}|TTC|HT|(?:/ ?)?(?i:ea|each))\Z")
_A_CREDIT = re.compile(r"(?<=[0-9]) ?CR\Z")
_A_UNIT = re.compile(r"(?<=[0-9]) ?(?![kKmM]\Z)[^\W\d]{1,10}\.?\Z|\A[xX×] ?")
_A_TIME = re.compile(r"t?[0-9]{1,2}[:h][0-9]{2}(?::[0-9]{2})? ?(?:[ap]\.?m\.?)?")
_WORD = re.compile(r"\w+")
_MOST_WORDS_AROUND = 2
_LONGEST = 80


def readings_of(field: str, text: str) -> list[Meaning] | None:
    """Empty if it has no meaning, and None for a field that is any text.

    >>> [[str(each) for each in readings_of(*given)] for given in [("total", "$899.99 S"), ("quantity", "2 ea")]]
    [['899.99'], ['2']]
    >>> [str(each) for each in readings_of("due_date", "Thursday, 26 March 2020")], readings_of("total", "5k")
    (['2020-03-26'], [])
    """
    if field not in (*DATES, "currency") and field not in NUMBERS:
        return None
    text = text.strip()
    if len(text) > _LONGEST:
        return []
    if field == "currency":
        return [*sorted(currency_readings(text))]
    return [*_days(text)] if field in DATES else [*_numbers(bare_number(field, text))]


def bare_number(field: str, text: str) -> str:
    return (_A_UNIT if field == "quantity" else _A_MARK).sub("", text.strip()).strip()


def _numbers(text: str) -> list[Decimal]:
    if (bare := _A_CREDIT.sub("", text)) != text:
        return [each.copy_abs().copy_negate() for each in _numbers(bare)]
    try:
        return [read_number(text)]
    except AmbiguousMark:
        return number_readings(text)
    except ValueError:
        return []


def _days(text: str) -> list[date]:
    """A weekday and a time may stand around it."""
    folded = " ".join(fold_value(text).split())
    for form in find_dates(folded)[:1]:
        around = _WORD.findall(_A_TIME.sub(" ", f"{folded[: form.start]} {folded[form.end :]}"))
        if len(around) <= _MOST_WORDS_AROUND and all(map(str.isalpha, around)):
            return list(dict.fromkeys([*form.days.values(), *form.namesakes]))
    return []
