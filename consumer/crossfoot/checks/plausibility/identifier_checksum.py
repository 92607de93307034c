from crossfoot.checks import Finding, Findings, Invoice, Subject, check, flag, quote
from crossfoot.text.identifiers import iban_validity, tax_id_validity

_TESTS = {"iban": iban_validity, "supplier_tax_id": tax_id_validity}
_FAULTS = {"check_digits_wrong": "fails its check digits", "malformed": "does not have the length or form of its kind"}


@check()
def identifier_checksum(subject: Subject[Invoice]) -> Findings:
    """The IBAN or the supplier's tax id fails its own check digits, or has the wrong length for its country.

    One misread character in an IBAN sends a payment nowhere. A tax id is tested where its shape names its scheme:
    a European VAT number with its country prefix, an Indian GSTIN, a Japanese registration number.

    Cannot see: a valid identifier that is someone else's, a tax id without a prefix, or one that is printed in part.
    """
    given = [(field, value) for field in _TESTS if (value := getattr(subject.document, field))]
    tested = [(field, value, validity) for field, value in given if (validity := _TESTS[field](value))]
    if not tested:
        return None
    return [_finding(field, value, validity) for field, value, validity in tested if validity != "valid"]


def _finding(field: str, value: str, fault: str) -> Finding:
    message = f'{field} "{quote(value)}" {_FAULTS[fault]}'
    return flag(field, fault, message, found=value)
