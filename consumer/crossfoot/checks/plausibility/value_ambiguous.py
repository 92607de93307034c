from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check(always_enforced=True)
def value_ambiguous(subject: Subject[Invoice]) -> Findings:
    """A value was copied as it is printed, such as `$`, `04/03/2026` or `1,234`, and the page does not settle which of
    its meanings holds. The document has the likeliest. Or two of the extraction's own names could be one field, and
    their values differ. The document then has neither.

    Cannot see: a page that settles it wrongly, as one with only the buyer's country does.
    """
    return subject.unsettled
