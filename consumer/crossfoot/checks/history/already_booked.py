from crossfoot.checks import DOCUMENT_TYPES, Findings, check, flag
from crossfoot.checks.history import History


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True, always_enforced=True)
def already_booked(history: History) -> Findings:
    """This is another reading of a booked document. Only a person amends a booking, so it goes to review as a proposal.

    Cannot see: which of the two readings is right.
    """
    booking = history.facts.booking
    if not booking:
        return []
    booked = f"revision {booking.revision} is booked"
    differences = []
    for change in booking.differences:
        message = f"{booked} with {change.field} {change.old or 'absent'}; this reading has {change.new or 'none'}"
        differences.append(flag(change.field, "proposed_amendment", message, expected=change.old, found=change.new))
    return differences or [flag(None, "same_values", f"{booked} with the same values")]
