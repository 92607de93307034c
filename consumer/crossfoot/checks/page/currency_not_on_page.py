from collections.abc import Collection

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import text_finding
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.currencies import is_listed


@check()
def currency_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The page shows another currency, or gives no sign of this one.

    The mark beside the total counts most, then a stated currency, then the marks on other figures, then the country.
    A sign that several currencies share, such as $ or kr, is settled by any code on the page, or by the country.

    Cannot see: which dollar or krona is meant on a page that shows no country, or the countries of both.
    """
    page, invoice = subject.page, subject.document
    code = invoice.currency
    if page is None or code is None:
        return None
    currencies = page.currencies
    marked = [(figure, currencies.beside(figure.start, figure.end)) for figure in page.amounts.find(invoice.total)]
    beside = frozenset(each for _, codes in marked for each in codes)
    if any(codes == {code} for _, codes in marked):
        return []
    if beside and code not in beside:
        return _other(page, code, beside, "prints its total in", next(figure for figure, codes in marked if codes))
    if declared := currencies.declared:
        return [] if code in declared else _other(page, code, declared, "states", next(iter(declared.values())))
    return _by_marks_elsewhere(page, code, beside)


def _by_marks_elsewhere(page: Page, code: str, beside: frozenset[str]) -> Findings:
    currencies = page.currencies
    if code in currencies.priced_in:
        return []
    priced = {other: place for other, place in currencies.priced_in.items() if not beside or other in beside}
    shared = beside or currencies.sharing_a_mark
    if priced and (beside or code not in shared):
        return _other(page, code, priced, "prints its figures in", next(iter(priced.values())))
    if currencies.names(code):
        return []
    places = currencies.of_places or (frozenset() if shared else currencies.of_language)
    if code in shared:
        local = places & shared
        return [] if code in local or not local else _other(page, code, local, "comes from a country that uses", None)
    if code in places and not places & shared:
        return []
    if shared or places:
        return _other(page, code, places & shared or shared or places, "points to", None)
    if not is_listed(code):
        return None  # the page may well show its country
    return [text_finding(page, "currency", code, "is not on the page", "not_printed", None)]


def _other(page: Page, code: str, shown: Collection[str], verb: str, at: Located | None) -> list[Finding]:
    likely = sorted(page.currencies.of_places.intersection(shown) or shown)
    fault = f"does not fit the page, which {verb} {' or '.join(likely) if len(likely) < 4 else 'another currency'}"
    return [text_finding(page, "currency", code, fault, "other_currency", at, likely[0] if len(likely) == 1 else None)]
