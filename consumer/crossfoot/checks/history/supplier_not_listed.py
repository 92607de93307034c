from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag, quote
from crossfoot.checks.history import History


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def supplier_not_listed(history: History) -> Findings:
    """The tenant has a list of suppliers, and this is not clearly one of them.

    A supplier is found by its tax id or by one of its names. A name that is only near needs a listed account too, and
    one with another tax id is not found. Booking the document does not change the list.

    Cannot see: a forgery in a listed supplier's name that names no account.
    """
    listed = history.facts.listed
    if not listed or listed.status != "unknown":
        return [] if listed else None
    name = history.header.supplier_name
    message = f'"{quote(name)}" is not on the list of suppliers' if name else "the supplier is not on the list"
    message += f', or not clearly: it is much like "{quote(listed.name)}"' if listed.name else ""
    pattern = "near_a_listed_supplier" if listed.name else "unknown_supplier"
    return [flag("supplier_name", pattern, message, expected=listed.name, found=name)]
