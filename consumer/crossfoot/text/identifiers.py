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
    (re.compile(r"(?P<number>IE[0-9][A-Z][0-9]{5}[A-W])"), "vatin"),
    (re.compile(r"(?P<number>[0-9]{2}[A-Z]{5}[0-9]{4}[A-Z][0-9A-Z]Z[0-9A-Z])"), "in_.gstin"),
    (re.compile(r"T(?P<number>[0-9]{13})"), "jp.cn"),
)
# A Mexican RFC starts with the company's initials, which may spell a European prefix.
_MEXICAN_RFC = re.compile(r"[A-Z]{3,4}[0-9]{6}(?![0-9]{3})[A-Z0-9]{3}")
# Domestic numbers that issuers print behind their country's prefix: a company's, an establishment's, a tax file's.
_NOT_A_VAT_NUMBER = re.compile(r"FR[0-9]{9}|FR[0-9]{14}|DE[0-9]{10,13}|NL[0-9]{8,9}|SE[0-9]{10}|AT[0-9]{9}|GB[0-9]{8}")
_REMARK = re.compile(r"(?<=[^\s(]) *\(.*|(?:[ ,]+[^\W\d]{5,})+\W*$")
# Countries whose banks issue IBANs outside the ISO 13616 registry, which is all that python-stdnum has.
_UNREGISTERED_IBAN_LENGTHS = {
    **dict.fromkeys(["AO", "CV", "GW", "MZ"], 25),
    **dict.fromkeys(["DZ", "IR"], 26),
    **dict.fromkeys(["CF", "CG", "CM", "GA", "GQ", "KM", "MG", "TD"], 27),
    **dict.fromkeys(["BF", "BJ", "CI", "MA", "ML", "NE", "SN", "TG"], 28),
}
_VARIANTS = (
    (r"^GR(?=[0-9]{9}$)", "EL"),
    (r"^(CHE[0-9]{9})(?:VAT|HR|RC|UID|HRMWST)?$", r"\1MWST"),
    (r"^(NO[0-9]{9})(?:VAT)?$", r"\1MVA"),
    (r"^(HU[0-9]{8})[0-9]{3}$", r"\1"),
)
_MASKED = re.compile(r"[*•…]|[Xx]{4}")


def iban_validity(iban: str) -> Validity | None:
    """None for an IBAN that is printed only in part.

    >>> iban_validity("GB82 WEST 1234 5698 7654 32"), iban_validity("GB82 WEST 1234 5698 7654 23")
    ('valid', 'check_digits_wrong')
    """
    if _MASKED.search(iban):
        return None
    key = identifier_key(iban).removeprefix("IBAN")
    if key[:2] not in _UNREGISTERED_IBAN_LENGTHS:
        return _validity("iban", key)
    is_whole = len(key) == _UNREGISTERED_IBAN_LENGTHS[key[:2]] and key[2:4].isdigit()
    return _validity("iso7064.mod_97_10", key[4:] + key[:4]) if is_whole else "malformed"


def tax_id_validity(tax_id: str) -> Validity | None:
    """None unless the id's shape names its scheme: a European VAT number, an Indian GSTIN or a Japanese number."""
    # A slash marks a tax office's file number, which some issuers print after the country's prefix.
    if "/" in tax_id or _MASKED.search(tax_id) or _MEXICAN_RFC.fullmatch(tax_id):
        return None
    key = _in_its_standard_form(identifier_key(_REMARK.sub("", tax_id)))
    if _NOT_A_VAT_NUMBER.fullmatch(key):
        return None
    for shape, scheme in _TAX_SCHEMES:
        if match := shape.fullmatch(key):
            return _validity(scheme, match["number"])
    return None


def _in_its_standard_form(key: str) -> str:
    """Extractors leave out the tax's name after Swiss and Norwegian numbers, and Hungary adds a tax code and county."""
    for shape, standard in _VARIANTS:
        key = re.sub(shape, standard, key)
    return key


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
