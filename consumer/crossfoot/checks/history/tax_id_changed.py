from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag, quote
from crossfoot.checks.history import History
from crossfoot.text.names import tax_id_key


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def tax_id_changed(history: History) -> Findings:
    """The booked documents of a supplier of this name have tax ids, and this one is none of them.

    A new supplier with much the same name as a known one is held to that one's. A list of suppliers takes the place of
    this check.

    Cannot see: a wrong tax id on the first of a supplier's documents that has one.
    """
    tax_id, supplier = history.header.supplier_tax_id or "", history.facts.supplier
    key = tax_id_key(tax_id)
    if not key or not supplier or not supplier.tax_ids or history.facts.listed:
        return None
    if key in map(tax_id_key, supplier.tax_ids):
        return []
    latest = supplier.tax_ids[-1]
    whose = f'"{quote(supplier.near_name)}", whose name is much like it, has' if supplier.near_name else None
    message = f"the tax id is {quote(tax_id)}, but " + (whose or "this supplier's booked documents have") + f" {latest}"
    return [flag("supplier_tax_id", "new_tax_id", message, expected=latest, found=tax_id)]
