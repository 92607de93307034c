from crossfoot.checks.arithmetic.diagnosis import findings_on
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check()
def amount_due_mismatch(subject: Subject[Invoice]) -> Findings:
    """The amount due is not the total, less what was prepaid and withheld.

    A deposit that is overlooked is paid twice.

    Cannot see: a deposit and a withholding that changed places. Nor whether a balance brought forward is owed.
    """
    return findings_on(subject, subject.once(prove_identities).amount_due)
