from crossfoot.checks import DOCUMENT_TYPES, Finding, Findings, check
from crossfoot.checks.history import History
from crossfoot.checks.history.duplicate import naming


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True, always_enforced=True)
def previously_closed(history: History) -> Findings:
    """A person discarded or voided this document, or the same bill under another id. Only a person revives it.

    Cannot see: what `duplicate` cannot.
    """
    if not history.facts.closed_by:
        return [naming(twin, history) for twin in history.facts.twins if twin.closed_by]
    closed = "voided" if history.facts.closed_by == "void" else "discarded"
    return [Finding(message=f"a reviewer {closed} this document", detected_pattern=closed)]
