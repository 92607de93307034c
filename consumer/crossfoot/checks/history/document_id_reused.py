from crossfoot.checks import DOCUMENT_TYPES, Findings, check, flag
from crossfoot.checks.history import History


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True, always_enforced=True)
def document_id_reused(history: History) -> Findings:
    """The reading came under the id of a document that is evidently another bill. It is given an id of its own, such
    as `4471~2`, and the other document stays as it was.

    Confirming books it beside the other. If it is that document after all, discard it and correct the other.

    Cannot see: a second bill on the same page, or one that differs from the first only in its number, date or total.
    """
    taken_id = history.facts.taken_id
    if taken_id is None:
        return []
    message = f"this came under the id of document {taken_id}, which is another bill; it now has an id of its own"
    return [flag(None, "another_bill", message, expected=taken_id)]
