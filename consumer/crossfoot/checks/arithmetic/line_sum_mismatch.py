from crossfoot.checks.arithmetic.diagnosis import findings_on
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check()
def line_sum_mismatch(subject: Subject[Invoice]) -> Findings:
    """The line amounts do not add up to the subtotal.

    This catches a line that was dropped, doubled, invented or misread. Without a subtotal, `total_mismatch` adds up
    the lines instead.

    Cannot see: a missing line of zero, two errors that cancel, or amounts given to the wrong descriptions.
    """
    return findings_on(subject, subject.once(prove_identities).line_sum)
