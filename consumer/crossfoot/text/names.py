"""Keys under which two spellings of one name, identifier or bill number meet.

The books store these keys, so a change to one of them, or to folding, needs a new version of the books' cache.
A bill's number may gain a prefix or a suffix, or be misread, but never changes a digit.
"""

import re
from functools import lru_cache

from crossfoot.text.folding import fold_value, squeezed
from crossfoot.text.legal_forms import distinctive_words

TRADING_AS = re.compile(r"\b(?:t/a|d/?b/?a|trading as|doing business as)\b")
"""What parts a legal name from a trade name, in lower case."""

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_TAX_AFFIXES = re.compile("^[A-Z]{2}|(?:MWST|TVA|IVA|MVA)$")
_A_LABEL = re.compile(r"^[^\W\d]{3}[^\d]*[.: ](?=(?:[A-Z]{2})?[0-9 ]{7,}$)")
_LONGEST_TAX_ID = 100
_LEADING_ZEROS = re.compile("(?<![0-9])0+(?=[0-9])")
_NO_NUMBER = frozenset({"", "NA", "NONE", "NULL", "SN", "UNKNOWN"})
_SPACING = re.compile(r"[\s_-]")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")
_LOOKALIKES = str.maketrans("OILSBZ", "011582")
_BESIDE_A_DIGIT = re.compile(r"(?<=[0-9])[OILSBZ]{1,3}|[OILSBZ]{1,2}(?=[0-9])")
_DIGITS = re.compile(r"[0-9]+")
_A_YEAR = re.compile(r"20[0-9]{2}")
_SHORTEST_STEM = 3


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """A company's name without case, accents, punctuation or legal form.

    >>> name_key("Müller & Söhne G.m.b.H.") == name_key("MULLER SOHNE")
    True
    """
    return "".join(distinctive_words(fold_value(name))) or name


def alternative_name_keys(name: str) -> set[str]:
    """The keys of a name, of either side of its "trading as", and of these with umlauts spelt out."""
    names = [name, *TRADING_AS.split(name.lower())]
    return {name_key(spelling.strip()) for each in names for spelling in (each, with_umlauts_spelt_out(each))} - {""}


def with_umlauts_spelt_out(name: str) -> str:
    """In lower case, with Müller as mueller."""
    return name.lower().translate(_UMLAUTS)


def identifier_key(identifier: str) -> str:
    """An invoice number, IBAN or tax id without case or punctuation.

    >>> identifier_key("hc-2041/a"), identifier_key("ＨＣ 2041 A")
    ('HC2041A', 'HC2041A')
    """
    return squeezed(identifier if identifier.isascii() else fold_value(identifier)).upper() or identifier


@lru_cache(maxsize=1024)
def tax_id_key(tax_id: str) -> str | None:
    """A tax id without its label or its country, which is often left out.
    None for a stand-in, which many suppliers would share.

    >>> tax_id_key("DE 136 695 976"), tax_id_key("136695976"), tax_id_key("n/a"), tax_id_key("000000000")
    ('136695976', '136695976', None, None)
    """
    key = _TAX_AFFIXES.sub("", identifier_key(_A_LABEL.sub("", tax_id[:_LONGEST_TAX_ID])))
    return key if sum(map(str.isdigit, key)) >= 5 and len(set(key)) > 1 else None


def number_key(number: str) -> str | None:
    """The number of an invoice or order without leading zeros. None for a stand-in.

    >>> number_key("INV-0042"), number_key("inv 42"), number_key("N/A"), number_key("-")
    ('INV42', 'INV42', None, None)
    """
    key = squeezed(fold_value(number)).upper()
    return None if key in _NO_NUMBER else _LEADING_ZEROS.sub("", key)


def number_parts_key(number: str) -> str:
    """For zeros that lead a later group, which `number_key` cannot tell from those within one.

    >>> number_parts_key("INV-2026-007"), number_parts_key("inv 2026/7")
    ('INV.2026.7', 'INV.2026.7')
    """
    return _LEADING_ZEROS.sub("", ".".join(_LETTERS_OR_DIGITS.findall(fold_value(number)))).upper()


def tenant_key(tenant: str) -> str:
    """
    >>> tenant_key("North Gate") == tenant_key("north-gate") == tenant_key("northgate")
    True
    """
    return _SPACING.sub("", tenant.casefold())


def cores_of(key: str) -> set[str]:
    """The digits of a number that is given as `number_key`, with and without the letters that look like some.

    >>> sorted(cores_of("INV2O417")), sorted(cores_of("20417A"))
    (['20417', '2417'], ['20417'])
    """
    read = _BESIDE_A_DIGIT.sub(lambda letters: letters[0].translate(_LOOKALIKES), key)
    return {"".join(_DIGITS.findall(each)).lstrip("0") for each in (key, read)} - {""}


def stems_of(number: str) -> set[str]:
    """What is left without the first group of digits or without the last, and the last alone.

    >>> sorted(stems_of("2026-020417")), sorted(stems_of("20417/1")), stems_of("20417")
    (['20417'], ['20417'], set())
    """
    groups = _DIGITS.findall(number)
    stems = {"".join(each) for each in (groups[1:], groups[:-1], groups[1:][-1:])}
    return {stem.lstrip("0") for stem in stems if len(stem) >= _SHORTEST_STEM and not _A_YEAR.fullmatch(stem)} - {""}


def without_padding(number: str) -> set[str]:
    """
    >>> without_padding("RE-2026-0412"), without_padding("26-01-15")
    ({'2026412'}, set())
    """
    groups = _DIGITS.findall(number)
    return {groups[0] + groups[1].lstrip("0")} if len(groups) == 2 and _A_YEAR.fullmatch(groups[0]) else set()


def is_within(one: str, other: str) -> bool:
    """Whether one number is the other, but for look-alike letters and something in front or behind."""
    short, long = sorted((each.translate(_LOOKALIKES) for each in (one, other)), key=len)
    return short in long
