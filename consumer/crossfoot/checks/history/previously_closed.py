from crossfoot.checks import DOCUMENT_TYPES, Findings, check, flag
from crossfoot.checks.history import History
from crossfoot.checks.history.duplicate import finding_on_similar_bill


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True, always_enforced=True)
def previously_closed(history: History) -> Findings:
    """A person discarded or voided this document, or the same bill under another id. Only a person revives it.

    Cannot see: what `duplicate` cannot.
    """
    if not history.facts.closed_by:
        return [finding_on_similar_bill(other, history) for other in history.facts.twins if other.closed_by]
    closed = "voided" if history.facts.closed_by == "void" else "discarded"
    return [flag(None, closed, f"a reviewer {closed} this document")]
