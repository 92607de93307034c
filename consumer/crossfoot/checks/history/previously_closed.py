from crossfoot.checks.frame import Findings, check
from crossfoot.checks.history.facts import History
from crossfoot.messages.event import DOCUMENT_TYPES
from crossfoot.messages.finding import Finding


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True, always_enforced=True)
def previously_closed(history: History) -> Findings:
    """This is another reading of a document that a person discarded or voided. Only a person revives it.

    Cannot see: the same page sent under another `document_id`.
    """
    if not history.facts.closed_by:
        return []
    closed = "voided" if history.facts.closed_by == "void" else "discarded"
    return [Finding(message=f"a reviewer {closed} this document", detected_pattern=closed)]
