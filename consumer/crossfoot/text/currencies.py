"""Currencies: which exist, how they are spelt, and how finely they divide."""

import unicodedata
from decimal import Decimal
from functools import cache

from babel import Locale
from babel.numbers import list_currencies

# From ISO 4217. Babel's precisions follow everyday cash use, and would call 10.50 forints impossible.
_DECIMALS = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI"], 0),
    **dict.fromkeys(["VND", "VUV", "XAF", "XOF", "XPF"], 0),
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
    **dict.fromkeys(["CLF", "UYW"], 4),
}
_LOCAL_SPELLINGS = {"us$": "USD", "s$": "SGD", "rm": "MYR", "rp": "IDR", "zł": "PLN", "kč": "CZK", "円": "JPY"}
SHARED_SYMBOLS = frozenset({"$", "¥", "￥", "kr", "kr.", "rs", "rs."})


def decimals_of(currency: str | None) -> int:
    return _DECIMALS.get(currency or "", 2)


def minor_unit(currency: str | None) -> Decimal:
    """The smallest amount that the currency can state.

    >>> minor_unit("EUR"), minor_unit("JPY"), minor_unit("KWD")
    (Decimal('0.01'), Decimal('1'), Decimal('0.001'))
    """
    return Decimal(1).scaleb(-decimals_of(currency))


@cache
def currency_codes() -> frozenset[str]:
    return frozenset(list_currencies()) - {"XXX", "XTS"}  # "no currency" and "for testing"


@cache
def _spellings() -> dict[str, str]:
    english = Locale("en")
    spellings = {name.casefold(): code for code, name in english.currencies.items()}
    spellings |= {symbol.casefold(): code for code, symbol in english.currency_symbols.items()}
    return {text: code for text, code in (spellings | _LOCAL_SPELLINGS).items() if code in currency_codes()}


def read_currency(text: str) -> str:
    """The ISO 4217 code for a code, an English name, or a symbol that only one currency uses.

    >>> read_currency("eur"), read_currency("£"), read_currency("Euro"), read_currency("ＪＰＹ")
    ('EUR', 'GBP', 'EUR', 'JPY')
    """
    if (code := unicodedata.normalize("NFKC", text).upper().removesuffix(".")) in currency_codes():
        return code
    if text.casefold() in SHARED_SYMBOLS:
        raise ValueError("is ambiguous: several currencies use this symbol; give the ISO 4217 code")
    if text.casefold() in _spellings():
        return _spellings()[text.casefold()]
    raise ValueError("is not an ISO 4217 currency")
