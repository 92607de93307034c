"""Currencies: which exist, how they are spelt, and how finely they divide."""

from datetime import date
from decimal import Decimal
from functools import cache, lru_cache

from babel import Locale
from babel.numbers import get_currency_symbol, list_currencies

from crossfoot.errors import Ambiguous
from crossfoot.text.folding import fold, fold_value
from crossfoot.text.wordlists import WordList, load_word_list

Codes = frozenset[str]

# From ISO 4217. Babel's precisions follow everyday cash use, and would call 10.50 forints impossible.
_DECIMALS = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI"], 0),
    **dict.fromkeys(["VND", "VUV", "XAF", "XOF", "XPF"], 0),
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
    **dict.fromkeys(["CLF", "UYW"], 4),
}
_CODES_THAT_ARE_WORDS = frozenset({"ALL", "BAM", "BOB", "CUP", "GEL", "MOP", "SOS", "TOP", "SIT", "BAD", "BAN", "MAF"})
# Too rare to make the sign ambiguous, but no contradiction where the currency is known.
_RARE_USERS = {"£": {"EGP", "GIP"}, "rs": {"MUR"}}


def decimals_of(currency: str | None) -> int:
    return _DECIMALS.get(currency or "", 2)


@lru_cache(maxsize=512)
def minor_unit(currency: str | None) -> Decimal:
    """The smallest amount that the currency can state.

    >>> minor_unit("EUR"), minor_unit("JPY"), minor_unit("KWD")
    (Decimal('0.01'), Decimal('1'), Decimal('0.001'))
    """
    return Decimal(1).scaleb(-decimals_of(currency))


@cache
def currency_codes() -> frozenset[str]:
    return frozenset(list_currencies()) - {"XXX", "XTS"}  # "no currency" and "for testing"


def currency_words() -> WordList:
    """The marks, places and languages of each currency in words/currencies.toml."""
    return load_word_list("crossfoot.text", "words/currencies.toml")


@cache
def currencies_by_phrase(*columns: str) -> dict[str, Codes]:
    """Each phrase in some columns of `currency_words`, with the currencies that list it. "code" is a column too."""
    table: dict[str, Codes] = {}
    for code, entry in currency_words().items():
        for phrase in (phrase for column in columns for phrase in (entry | {"code": [code.lower()]}).get(column, ())):
            table[phrase] = table.get(phrase, frozenset()) | {code}
    return table


@cache
def currency_marks() -> dict[str, Codes]:
    """Every listed code, sign and name, folded, with the currencies that it can mean."""
    return currencies_by_phrase("code", "marks", "shared")


def is_mark(text: str) -> bool:
    """Whether a folded word is a currency's code, sign or name."""
    return text in currency_marks() or text.upper() in currency_codes()


def english_spellings(code: str) -> tuple[str, str]:
    """A currency's English name and symbol, folded."""
    english = Locale("en")
    return fold(english.currencies.get(code, code)), fold(english.currency_symbols.get(code, code))


def currencies_of_mark(mark: str) -> Codes:
    """The currencies that a folded word beside a figure can mean. A single letter is taken for a tax code.

    >>> sorted(currencies_of_mark("¥")), sorted(currencies_of_mark("total€")), sorted(currencies_of_mark("top"))
    (['CNY', 'JPY'], ['EUR'], [])
    """
    marks = currency_marks()
    if mark in marks:
        return frozenset() if _is_one_letter(mark) else marks[mark]
    if len(mark) == 3 and mark.upper() in currency_codes() and mark.upper() not in _CODES_THAT_ARE_WORDS:
        return frozenset({mark.upper()})
    # A sign may touch the word next to it: "Total€", "円也".
    return next((marks[sign] for sign in mark[-1:] + mark[:1] if sign in marks and not sign.islower()), frozenset())


def currency_readings(text: str) -> Codes:
    """The currencies that a whole value can mean: a code, a sign or a name. Empty if it is none."""
    if text in currency_codes():
        return frozenset({text})
    spelling = fold_value(text)
    bare = spelling.removesuffix(".")
    if bare.upper() in currency_codes():
        return frozenset({bare.upper()})
    # "Rs." and "kr." are abbreviations, but the point of "$.50" and "RM.50" belongs to the number.
    mark = bare if bare.isalpha() and bare in currencies_by_phrase("shared") else spelling
    listed = frozenset() if _is_one_letter(mark) else currency_marks().get(mark, frozenset())
    # English gives the bare signs $ and ¥ to one currency each.
    if len(listed) == 1 or (listed and len(mark) == 1):
        return listed
    return _by_english_spelling().get(spelling, listed)


def read_currency(text: str) -> str:
    """The ISO 4217 code for a code, a name, or a symbol that only one currency uses.

    >>> read_currency("eur"), read_currency("£"), read_currency("Euro"), read_currency("ＪＰＹ")
    ('EUR', 'GBP', 'EUR', 'JPY')
    """
    codes = currency_readings(text)
    if len(codes) > 1:
        raise Ambiguous("is ambiguous: several currencies use this symbol; give the ISO 4217 code")
    if not codes:
        raise ValueError("is not an ISO 4217 currency")
    return min(codes)


def can_mean_currency(text: str, code: str) -> bool:
    """Whether a value can stand for a given currency, also as a sign that it shares."""
    sign = fold_value(text).strip(". ")
    if code in currency_readings(text.strip()) or code in _RARE_USERS.get(sign, ()):
        return True
    return sign == "$" and "$" in get_currency_symbol(code, "en_CA") + get_currency_symbol(code, "fr")


@cache
def _by_english_spelling() -> dict[str, Codes]:
    return {text: frozenset({code}) for code in sorted(currency_codes()) for text in english_spellings(code)}


def _is_one_letter(mark: str) -> bool:
    return len(mark) == 1 and mark.isascii() and mark.isalpha()


def read_country(code: str) -> str:
    if not currency_of_country(code.upper()):
        raise ValueError('is not an ISO 3166 country code, such as "GB"')
    return code.upper()


def currency_of_country(code: str) -> str | None:
    from babel.numbers import get_territory_currencies  # its tables are slow to load

    # Babel would ask the clock for the day.
    return next(reversed(get_territory_currencies(code, date(9999, 1, 1))), None)
