"""Tests IBANs and tax ids against their own check digits. The keys that compare them are in `names`."""

import re
from functools import lru_cache
from importlib import import_module
from typing import Literal

from crossfoot.text.names import identifier_key

Validity = Literal["valid", "check_digits_wrong", "malformed"]

_VAT_PREFIXES = "AT|BE|BG|CY|CZ|DE|DK|EE|EL|FI|GB|HR|HU|IE|IT|LT|LU|LV|MT|NL|NO|PL|PT|RO|SE|SI|SK|XI"
# The shapes that say which scheme a tax id belongs to, with python-stdnum's module for each.
_TAX_SCHEMES = (
    (re.compile(rf"(?P<number>(?:{_VAT_PREFIXES}|ATU|CHE|ES[A-Z]?|FR[A-Z0-9]{{2}})[0-9]{{5}}.*)"), "vatin"),
    (re.compile(r"(?P<number>[0-9]{2}[A-Z]{5}[0-9]{4}[A-Z][0-9A-Z]Z[0-9A-Z])"), "in_.gstin"),
    (re.compile(r"T(?P<number>[0-9]{13})"), "jp.cn"),
)
# A Mexican RFC starts with the company's initials, which may spell a European prefix.
_MEXICAN_RFC = re.compile(r"[A-Z]{3,4}[0-9]{6}(?![0-9]{3})[A-Z0-9]{3}")
_MASKED = re.compile(r"[*•…]|[Xx]{4}")


def iban_validity(iban: str) -> Validity | None:
    """None for an IBAN that is printed only in part.

    >>> iban_validity("GB82 WEST 1234 5698 7654 32"), iban_validity("GB82 WEST 1234 5698 7654 23")
    ('valid', 'check_digits_wrong')
    """
    return None if _MASKED.search(iban) else _validity("iban", identifier_key(iban).removeprefix("IBAN"))


def tax_id_validity(tax_id: str) -> Validity | None:
    """None unless the id's shape names its scheme: a European VAT number, an Indian GSTIN or a Japanese number."""
    # A slash marks a tax office's file number, which some issuers print after the country's prefix.
    if "/" in tax_id or _MASKED.search(tax_id) or _MEXICAN_RFC.fullmatch(tax_id):
        return None
    key = identifier_key(tax_id)
    for shape, scheme in _TAX_SCHEMES:
        if match := shape.fullmatch(key):
            return _validity(scheme, _with_tax_suffix(match["number"]))
    return None


def _with_tax_suffix(number: str) -> str:
    """Norway and Switzerland put the tax's name after the number, and extractors often leave it out."""
    return f"{number}MWST" if re.fullmatch("CHE[0-9]{9}", number) else re.sub("^(NO[0-9]{9})$", r"\1MVA", number)


@lru_cache(maxsize=4096)  # a supplier's identifiers come again with each of its invoices
def _validity(scheme: str, number: str) -> Validity:
    # Imported here because python-stdnum loads its tables on import, and many documents need none of them.
    from stdnum.exceptions import InvalidChecksum, ValidationError

    # National account rules inside an IBAN lean on bank lists, which go out of date.
    options = {"check_country": False} if scheme == "iban" else {}
    try:
        import_module(f"stdnum.{scheme}").validate(number, **options)
    except InvalidChecksum:
        return "check_digits_wrong"
    except ValidationError:
        return "malformed"
    return "valid"
