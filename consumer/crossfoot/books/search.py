"""The words under which a document is found, and what a typed search means in those words.

>>> words = search_words("a7", {"supplier_name": "Smith & Sons, Łódź", "invoice_date": "2026-03-17"}, Decimal("1234.5"))
>>> [all(any(each in words for each in term) for term in terms_of(text))
...  for text in ("smith and sons lodz", "17.03.2026", "1,234.50", "123.45")]
[True, True, True, False]
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Any

from anyascii import anyascii

from crossfoot.messages.finding import quote
from crossfoot.text.currencies import currency_readings
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold_value
from crossfoot.text.legal_forms import NAME_WORD, distinctive_words, legal_form_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import identifier_key, with_umlauts_spelt_out
from crossfoot.text.numbers import number_readings, read_number

Term = tuple[str, ...]
"""A document matches if its words hold any one of these."""

_IDENTIFIERS = ("invoice_number", "invoice_date", "purchase_order", "iban", "bank_account", "supplier_tax_id")
_WORD = re.compile(r"(?<!\S)[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?(?!\S)|\S+")
_SIGN = re.compile(r"(?:\b[a-z]{1,3})?[€£$¥₹]")
_LABEL = re.compile(r"\b(?:invoice\b ?)?(?:invoice|number|n[or]\b|n°)[.: ]+(?=\S*[0-9])")
_LAST_DIGITS = re.compile(r"(?<![0-9])0*([0-9]+)(?=[^0-9]*\Z)")
_JOINING = frozenset({"the", "and", "und", "et", "en", "y", "e", "og", "och"})
_MOST_ZEROS = 6
_SEPARATED = re.compile(r"[0-9][.,'][0-9]")
# Keys are in capitals, so an amount in small letters is never taken for a part of one.
_AS_LETTERS = str.maketrans("0123456789.", "abcdefghijp")
_LONGEST_SEARCH = 200
_MOST_TERMS = 10


def search_words(document_id: str, fields: Mapping[str, Any], total: Decimal | None) -> str:
    name, number, currency = (quote(fields.get(each) or "") for each in ("supplier_name", "invoice_number", "currency"))
    names = [] if name.isascii() else [anyascii(name), with_umlauts_spelt_out(name)]
    texts = [document_id, name, *names, *map(quote, filter(None, map(fields.get, _IDENTIFIERS)))]
    words = [identifier_key(text) for text in texts if text]
    words += [number] if _SEPARATED.search(number) else []
    words += [_currency_word(currency)] + ([] if total is None else [_amount_word(total)])
    return " " + " ".join(dict.fromkeys(words)).replace("\0", "")


def terms_of(search: str) -> tuple[Term, ...]:
    """A document must match every one."""
    text, terms = fold_value(search[:_LONGEST_SEARCH]).replace("\0", " "), []
    for form in reversed(find_dates(text)):
        days = (identifier_key(str(day)) for day in form.days.values())
        terms.append((identifier_key(text[form.start : form.end]), *days))
        text = f"{text[: form.start]} {text[form.end :]}"
    words = _WORD.findall(_SIGN.sub(r" \g<0> ", _LABEL.sub(" ", text)))
    # "and" and a legal form are written in too many ways to be asked for.
    name = [word for word in words if not any(map(str.isdigit, word)) and not currency_readings(word)]
    kept = set(NAME_WORD.findall(" ".join(distinctive_words(" ".join(name))))) - _JOINING
    for word in words:
        if word in name and word.isascii() and (legal_form_of(word) or (word.isalpha() and word not in kept)):
            continue
        # "301 450.00" is one amount, or a number and an amount.
        whole = _meanings(word) if " " in word else ()
        terms += [term for part in word.split() if (term := (*_meanings(part), *whole))]
    return tuple(terms[:_MOST_TERMS]) or tuple((word.upper(),) for word in words[:1])


def numbers_in(search: str) -> Term:
    """Matches the documents whose whole number, id or order is among the words of a search."""
    words = fold_value(search[:_LONGEST_SEARCH]).replace("\0", " ").split()[:_MOST_TERMS]
    numbers = [*words, *map(" ".join, pairwise(words))]
    return tuple(f" {key} " for each in numbers if _LAST_DIGITS.search(each) for key in _with_any_zeros(each))


def _meanings(word: str) -> Term:
    amounts = [_amount_word(value) for value in _amounts_in(word)]
    if amounts and _SEPARATED.search(word):
        return *amounts, word.upper()
    keys = [identifier_key(word), identifier_key(with_umlauts_spelt_out(word))] if any(map(str.isalnum, word)) else []
    if _LAST_DIGITS.search(word):
        keys += [
            f"{' ' * word.isdigit()}{each} " for each in _with_any_zeros(word) if word[0] == "0" or not word.isdigit()
        ]
    return *dict.fromkeys(keys), *amounts, *map(_currency_word, sorted(currency_readings(word)))


def _with_any_zeros(number: str) -> list[str]:
    """INV-42 is INV-0042."""
    return [identifier_key(_LAST_DIGITS.sub("0" * count + r"\g<1>", number)) for count in range(_MOST_ZEROS + 1)]


def _amounts_in(word: str) -> list[Decimal]:
    try:
        read_number(word, grouping_marks="")
    except ValueError:
        return []
    return number_readings(word)


def _amount_word(amount: Decimal) -> str:
    return "x" + format(amount.copy_abs().normalize(EXACT_ARITHMETIC), "f").translate(_AS_LETTERS) + "x"


def _currency_word(code: str) -> str:
    return f"z{code.lower()}z"
