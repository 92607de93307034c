from collections.abc import Collection

from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import text_finding
from crossfoot.messages.finding import Evidence
from crossfoot.page import Located
from crossfoot.page.currencies import is_listed
from crossfoot.policy import Tenant
from crossfoot.text.currencies import can_mean_currency, currency_of_country


@check()
def currency_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The page shows another currency, or gives no sign of this one.

    The mark beside the total counts most, then a stated currency, then the marks on other figures, then the country.
    A sign that several currencies share, such as $ or kr, is settled by a code on the page, or by the country. A code
    that only prices something in a sentence, or is one of several, does not outweigh the country.
    The country is told from places, tax ids, telephones and web addresses. A page that shows none of this passes in
    the tenant's own `currency`. Where the tenant has a dollar or krona of its own, a bare sign does not pass for
    another.

    Cannot see: which dollar or krona is meant on a page that shows the countries of both, or shows no country
    while the tenant uses neither.
    """
    outcome = subject.once(weigh_currency)
    return [outcome] if isinstance(outcome, Finding) else [] if outcome else None


def weigh_currency(subject: Subject[Invoice]) -> Evidence | Finding | None:
    page, invoice = subject.page, subject.document
    code = invoice.currency
    if page is None or code is None:
        return None
    currencies = page.currencies
    figures = page.amounts.find(invoice.total)
    marked = [(each, currencies.beside(each.start, each.end)) for each in figures]
    if not any(codes for _, codes in marked):
        marked = [(each, currencies.above(each.start)) for each in figures]
    beside = frozenset(each for _, codes in marked for each in codes)
    if own := next((figure for figure, codes in marked if codes == {code}), None):
        return Evidence(level="proven", by="mark", span=page.span(own))
    if beside and code not in beside:
        return _other(page, code, beside, "prints its total in", next(figure for figure, codes in marked if codes))
    if declared := currencies.declared:
        if code in declared:
            return Evidence(level="proven", by="label", span=page.span(declared[code]))
        return _other(page, code, declared, "states", next(iter(declared.values())))
    if _is_only_mentioned(page, code, beside):
        return _other(page, code, currencies.of_places, "points to", None)
    if code in currencies.priced_in:
        return Evidence(level="proven", by="mark", span=page.span(currencies.priced_in[code]))
    return _by_other_signs(page, code, beside, subject.policy.tenant(subject.event.tenant))


def _is_only_mentioned(page: Page, code: str, beside: frozenset[str]) -> bool:
    """Whether a foreign currency stands only in small print, or in a list such as that of the bank accounts."""
    currencies, amounts = page.currencies, page.amounts
    places = currencies.of_places if code in currencies.named else frozenset()
    if code in places or not (places & beside if beside else places):
        return False
    if code not in currencies.priced_in:
        return len(currencies.named) > 1
    priced = [each for each in amounts.figures if currencies.beside(each.start, each.end) == {code}]
    return bool(priced) and all(map(amounts.is_in_a_sentence, priced))


def _by_other_signs(page: Page, code: str, beside: frozenset[str], tenant: Tenant) -> Evidence | Finding:
    currencies = page.currencies
    priced = {other: place for other, place in currencies.priced_in.items() if not beside or other in beside}
    shared = beside or currencies.sharing_a_mark
    if priced and (beside or code not in shared or code not in (currencies.of_places or {code})):
        return _other(page, code, priced, "prints its figures in", next(iter(priced.values())))
    if currencies.names(code):
        return Evidence(level="proven", by="mark")
    places = currencies.of_places or (frozenset() if shared else currencies.of_language)
    likely = places & shared if code in shared or places & shared else places
    if code in likely:
        return Evidence(level="proven" if len(likely) == 1 else "unproven", by="country")
    if code in shared and not likely:
        if (own := _tenants_among(tenant, shared)) and code not in own:
            fault = f"has only a sign on the page, which may as well mean the tenant's {' or '.join(own)}"
            return text_finding(page, "currency", code, fault, "shared_sign", None)
        return Evidence(level="unproven", by="mark")
    if likely or shared:
        return _other(page, code, places & shared or shared or places, "points to", None)
    if code == tenant.own_currency or not is_listed(code):  # the page may well show the country of an unlisted one
        return Evidence(level="unproven")
    return text_finding(page, "currency", code, "is not on the page", "not_printed", None)


def _tenants_among(tenant: Tenant, shared: frozenset[str]) -> list[str]:
    """The currencies of the tenant and of its country that a sign can mean. Not every dollar is in the word list."""
    own = filter(None, {tenant.currency, tenant.country and currency_of_country(tenant.country)})
    return sorted(code for code in own if code in shared or ("USD" in shared and can_mean_currency("$", code)))


def _other(page: Page, code: str, shown: Collection[str], verb: str, at: Located | None) -> Finding:
    likely = sorted(page.currencies.of_places.intersection(shown) or shown)
    fault = f"does not fit the page, which {verb} {' or '.join(likely) if len(likely) < 4 else 'another currency'}"
    return text_finding(
        page, "currency", code, fault, "other_currency", at, min(shown) if at and len(shown) == 1 else None
    )
