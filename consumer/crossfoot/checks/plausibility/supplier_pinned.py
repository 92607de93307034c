from crossfoot.checks import Findings, Invoice, Subject, check, flag, quote
from crossfoot.text.names import identifier_key, name_key, tax_id_key

_KEYS = (("supplier_name", name_key), ("supplier_tax_id", identifier_key), ("supplier_tax_id", tax_id_key))


@check(asks_for_a_look=True)
def supplier_pinned(subject: Subject[Invoice]) -> Findings:
    """The supplier's name or tax id is in the policy's `review.suppliers`.

    Names are compared without case, accents, punctuation or legal form, and tax ids with or without their country.

    Cannot see: a pinned supplier under another name. Pin its tax id as well.
    """
    invoice, pinned = subject.document, subject.policy.review.supplier_keys
    if not pinned or not (invoice.supplier_name or invoice.supplier_tax_id):
        return None
    for field, key_of in _KEYS:
        value = getattr(invoice, field)
        if value and key_of(value) in pinned:
            message = f'the policy asks for a person\'s look at every document from "{quote(value)}"'
            return [flag(field, "pinned", message, found=value)]
    return []
