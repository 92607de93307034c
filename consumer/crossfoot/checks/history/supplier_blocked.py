from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag, quote
from crossfoot.checks.history import History


@check(document_types=PAYABLE_TYPES)
def supplier_blocked(history: History) -> Findings:
    """The tenant's list of suppliers has this one as blocked.

    Cannot see: the same company under a name and a tax id that the list lacks; `supplier_not_listed` stops that.
    """
    listed = history.facts.listed
    if not listed or listed.status != "blocked":
        return [] if listed else None
    message, name = f'"{quote(listed.name)}" is blocked on the list of suppliers', history.header.supplier_name
    return [flag("supplier_name", "blocked_supplier", message, found=name)]
