from crossfoot.checks import PAYABLE_TYPES, Finding, Findings, check, flag, quote
from crossfoot.checks.history import History, Unusual


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def unusual_for_supplier(history: History) -> Findings:
    """The page is a known supplier's, and a value was not taken from where it stood on that supplier's booked pages.

    The usual label of the total, date or number holds another value; or a known supplier's name stands in its usual
    place and another was extracted; or the currency is new, and the page does not prove it.
    A new layout, which lacks the usual label, passes.

    Cannot see: a mistake that was also made on the pages that were booked.
    """
    if not history.facts.supplier and not history.facts.unusual:
        return None
    return [_finding(history, each) for each in history.facts.unusual]


def _finding(history: History, unusual: Unusual) -> Finding:
    field, usual = unusual.field, quote(unusual.usual)
    fault, pattern = {
        "supplier_name": (f'is not "{usual}", whose page this looks like', "another_name"),
        "currency": (f"is not {usual}, in which this supplier has always billed", "another_currency"),
    }.get(field, (f'does not stand under "{usual}", as on this supplier\'s earlier pages', "unusual_place"))
    found, expected = history.header.written(field), None if pattern == "unusual_place" else unusual.usual
    message = f"{field} {quote(found)} {fault}"
    return flag(field, pattern, message, found=found, expected=expected)
