from crossfoot.checks import Finding, Findings, Invoice, Subject, check, flag, quote
from crossfoot.text.companies import kinship_of_names, spellings_of
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import split_legal_form
from crossfoot.text.names import tax_id_key


@check(document_types=["invoice", "credit_note"], asks_for_a_look=True)
def buyer_mismatch(subject: Subject[Invoice]) -> Findings:
    """The policy lists the tenant's `names` or `tax_ids`, and the document is addressed to someone else.

    The buyer's tax id decides, where there is one. Then its name: as extracted, or else as the page labels it.
    A person or a site passes where the page also names the tenant. A sister company does not.

    Cannot see: a bill that names no buyer.
    """
    tenant, invoice, page = subject.policy.tenant(subject.event.tenant), subject.document, subject.page
    if tenant.tax_ids and (key := tax_id_key(invoice.customer_tax_id or "")):
        return [] if key in map(tax_id_key, tenant.tax_ids) else [_finding("customer_tax_id", invoice.customer_tax_id)]
    name = invoice.customer_name if tenant.names else None
    if tenant.names and page and not name:
        name = next(map(page.printed, page.parties.under_a_label("buyer")), None)
    if not name:
        return None
    if any(_is_a_spelling(name, own) for own in tenant.names):
        return []
    is_a_company = split_legal_form(fold(name))[1]
    if page and any(map(page.identifiers.find_tax_id, tenant.tax_ids)):
        return []
    if page and not is_a_company and any(map(page.names.find, tenant.names)):
        return []
    return [_finding("customer_name", name)]


def _is_a_spelling(name: str, own: str) -> bool:
    """Acme is Acme Foods Ltd, but neither Acme Foods GmbH nor Acme Foods North Ltd is."""
    form, own_form = split_legal_form(fold(name))[1], split_legal_form(fold(own))[1]
    kinship = kinship_of_names(name, own)
    is_short_for_it = any(
        set(one.split()) < set(other.split()) for one in spellings_of(name) for other in spellings_of(own)
    )
    return (kinship == "same" and (form == own_form or None in (form, own_form))) or (is_short_for_it and not form)


def _finding(field: str, found: str | None) -> Finding:
    message = f'the document is addressed to "{quote(found)}", which the policy does not list for this tenant'
    return flag(field, "another_buyer", message, found=found)
