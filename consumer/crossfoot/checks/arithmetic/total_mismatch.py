from crossfoot.checks.arithmetic.diagnosis import findings_on
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check()
def total_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is not the subtotal, less the discount, plus charges, tax and rounding.

    A total of 1,248.00 under a subtotal of 10,400.00 and a tax of 2,080.00 fails, and if the page prints 12,480.00
    the finding suggests it. Without a subtotal the lines are added up.

    Cannot see: amounts that are all wrong by one factor, or totals that the extractor worked out instead of
    reading. The page checks catch those.
    """
    return findings_on(subject, subject.once(prove_identities).total)
