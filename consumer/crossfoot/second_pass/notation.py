"""What a transcribed value can mean, so that notation is never a disagreement.

>>> means("total", "1.234,50 €", "1234.5"), means("invoice_date", "04/03/26", "2026-03-04")
(True, True)
>>> means("currency", "$", "CAD"), means("currency", "$", "EUR"), means("notice_period", "1 year", "12 months")
(True, False, True)
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from decimal import Decimal

from babel.numbers import get_currency_symbol

from crossfoot.messages.answer import CONTRACT_FIELDS
from crossfoot.text.currencies import read_currency
from crossfoot.text.dates import read_date
from crossfoot.text.names import identifier_key, name_key, number_key, tax_id_key
from crossfoot.text.numbers import read_number, show_number

AMOUNT_FIELDS = frozenset(
    {"subtotal", "discount", "charges", "tax", "rounding", "total", "prepaid", "withheld", "amount_due"}
    | {"quantity", "unit_price", "price_base_quantity", "amount", "tax_rate", "rate", "base"}
)
DATE_FIELDS = frozenset({"invoice_date", "due_date"})

_FIGURE = re.compile(r"[-(]?\d(?:[\d.,'’ ]*\d)?[-)]?")
_GROUPED_OR_DECIMAL = re.compile(r"(-?[1-9]\d{0,2})[.,](\d{3})")
_NUMERIC_DATE = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{2}|\d{4})")
_SHORT_YEAR = re.compile(r"(?<=[-/. '])(\d{2})$")
_NUMBER_LABEL = re.compile(r"^(?:no|nr|n°|num)(?:\.|:|\s)+", re.IGNORECASE)
_TRADING_AS = re.compile(r"\b(?:t/a|d/?b/?a|trading as|doing business as)\b", re.IGNORECASE)
_SPELT_OUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_PERIOD = re.compile(r"(\d+(?:\.\d+)?)[ -]*(?:calendar )?([a-z_ ]+?)s?")
_UNITS = {"week": (7, "day"), "year": (12, "month"), "working day": (1, "business day")}
_ADDRESS_WORD = re.compile(r"\d+|[^\W\d_]+")
_STREET_WORDS = {"street": "st", "road": "rd", "avenue": "ave", "boulevard": "blvd", "lane": "ln", "drive": "dr"}
_STREET_WORDS |= {"suite": "ste", "square": "sq", "place": "pl", "floor": "fl"}
_SHARING_A_SYMBOL = {"kr": {"DKK", "ISK", "NOK", "SEK"}, "rs": {"INR", "LKR", "MUR", "NPR", "PKR"}}
_SHARING_A_SYMBOL |= {"¥": {"CNY", "JPY"}, "£": {"GBP", "EGP", "GIP"}, "元": {"CNY", "TWD"}}
_SHARING_A_SYMBOL |= {"$": {"ARS", "CLP", "COP", "DOP", "SGD", "UYU"}}


def spellings(field: str, text: str) -> list[str]:
    """The text as a verdict would spell it: several ways if it is ambiguous, and as it is if it cannot be read."""
    name, plain = field.rpartition(".")[2], unicodedata.normalize("NFKC", text).strip()
    found: list[str] = []
    if name in AMOUNT_FIELDS:
        found = _amounts(plain)
    elif name in DATE_FIELDS:
        found = _dates(plain)
    elif name == "currency":
        with suppress(ValueError):
            found = [read_currency(plain)]
    return found or [text]


def means(field: str, text: str, value: str, *, signed: bool = True) -> bool:
    """Whether a transcribed text can mean a value of a normalised document."""
    name = field.rpartition(".")[2]
    if name in AMOUNT_FIELDS:
        numbers = [Decimal(each) for each in _amounts(unicodedata.normalize("NFKC", text).strip())]
        return Decimal(value) in numbers or (not signed and Decimal(value).copy_negate() in numbers)
    if name == "currency" and _is_symbol_of(text, value):
        return True
    if name.endswith("_address"):
        return _same_address(text, value)
    keys = _period_keys if name in CONTRACT_FIELDS else _KEYS.get(name)
    return bool(keys(text) & keys(value)) if keys else value in spellings(field, text)


def _amounts(text: str) -> list[str]:
    for spelling in (text, *(figures if len(figures := _FIGURE.findall(text)) == 1 else ())):
        if match := _GROUPED_OR_DECIMAL.fullmatch(spelling):
            return [show_number(Decimal(point.join(match.groups()))) for point in ("", ".")]
        with suppress(ValueError):
            number = read_number(spelling)
            if not any(_GROUPED_OR_DECIMAL.fullmatch(figure) for figure in _FIGURE.findall(spelling)):
                return [show_number(number)]
    return []


def _dates(text: str) -> list[str]:
    days = []
    if match := _NUMERIC_DATE.fullmatch(text):
        first, second, last = map(int, match.groups())
        orders = [(last, second, first), (last, first, second), (first, second, last)]
        for year, month, day in orders:
            with suppress(ValueError):
                days.append(date(year + 2000 if year < 100 else year, month, day))
    else:
        for spelling in (text, _SHORT_YEAR.sub(r"20\1", text)):
            with suppress(ValueError):
                return [read_date(spelling).isoformat()]
    return list(dict.fromkeys(day.isoformat() for day in days))


def _is_symbol_of(text: str, currency: str) -> bool:
    symbol = unicodedata.normalize("NFKC", text).casefold().strip(". ")
    if currency in _SHARING_A_SYMBOL.get(symbol, ()):
        return True
    return symbol == "$" and "$" in get_currency_symbol(currency, "en_CA") + get_currency_symbol(currency, "fr")


def _name_keys(name: str) -> set[str]:
    names = [name, *_TRADING_AS.split(name)]
    names += [each.casefold().translate(_SPELT_OUT_UMLAUTS) for each in names]
    return {name_key(each.strip().casefold().removeprefix("the ")) for each in names} - {""}


def _number_keys(number: str) -> set[str]:
    return {number_key(each) or each for each in (number, _NUMBER_LABEL.sub("", number))}


def _period_keys(period: str) -> set[str]:
    match = _PERIOD.fullmatch(period.casefold().replace("_", " "))
    if match is None:
        return {period}
    factor, unit = _UNITS.get(match[2], (1, match[2]))
    return {f"{(Decimal(match[1]) * factor).normalize():f} {unit}"}


def _same_address(first: str, second: str) -> bool:
    """The same numbers, and no words that contradict: one side may leave out the country or the county."""
    fewer, more = sorted((_address_words(first), _address_words(second)), key=len)
    return fewer <= more and len(fewer) * 2 >= len(more) and not any(word.isdigit() for word in more - fewer)


def _address_words(address: str) -> set[str]:
    words = (identifier_key(word).lower() for word in _ADDRESS_WORD.findall(unicodedata.normalize("NFKC", address)))
    return {_STREET_WORDS.get(word, word).replace("strasse", "str") for word in words}


_KEYS: dict[str, Callable[[str], set[str]]] = {
    "supplier_name": _name_keys,
    "customer_name": _name_keys,
    "invoice_number": _number_keys,
    "purchase_order": _number_keys,
    "supplier_tax_id": lambda tax_id: {tax_id_key(tax_id) or tax_id},
    "iban": lambda iban: {identifier_key(iban)},
}
