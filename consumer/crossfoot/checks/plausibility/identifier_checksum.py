import re
from functools import lru_cache
from importlib import import_module

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.text.names import identifier_key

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
_FAULTS = {"check_digits_wrong": "fails its check digits", "malformed": "does not have the length or form of its kind"}


@check()
def identifier_checksum(subject: Subject[Invoice]) -> Findings:
    """The IBAN or the supplier's tax id fails its own check digits, or has the wrong length for its country.

    One misread character in an IBAN sends a payment nowhere. A tax id is tested where its shape names its scheme:
    a European VAT number with its country prefix, an Indian GSTIN, a Japanese registration number.

    Cannot see: a valid identifier that is someone else's, a tax id without a prefix, or one that is printed in part.
    """
    invoice = subject.document
    testable = []
    if invoice.iban and not _MASKED.search(invoice.iban):
        testable.append(("iban", invoice.iban, "iban", identifier_key(invoice.iban).removeprefix("IBAN")))
    # A slash marks a tax office's file number, which some issuers print after the country's prefix.
    tax_id = invoice.supplier_tax_id
    if tax_id and "/" not in tax_id and not _MASKED.search(tax_id) and not _MEXICAN_RFC.fullmatch(tax_id):
        for shape, scheme in _TAX_SCHEMES:
            if match := shape.fullmatch(identifier_key(tax_id)):
                testable.append(("supplier_tax_id", tax_id, scheme, _completed(match["number"])))
    if not testable:
        return None
    return [finding for each in testable if (finding := _finding(*each))]


def _completed(number: str) -> str:
    """Norway and Switzerland put the tax's name after the number, and extractors often leave it out."""
    return f"{number}MWST" if re.fullmatch("CHE[0-9]{9}", number) else re.sub("^(NO[0-9]{9})$", r"\1MVA", number)


def _finding(field: str, value: str, scheme: str, number: str) -> Finding | None:
    pattern = _fault(scheme, number)
    if pattern is None:
        return None
    message = f'{field} "{quote(value)}" {_FAULTS[pattern]}'
    return Finding(field=field, message=message, found=value, detected_pattern=pattern)


@lru_cache(maxsize=4096)  # a supplier's identifiers come again with each of its invoices
def _fault(scheme: str, number: str) -> str | None:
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
    return None
