from crossfoot.checks.arithmetic.diagnosis import findings_on
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check()
def tax_mismatch(subject: Subject[Invoice]) -> Findings:
    """A tax line is not its base times its rate, or the tax is not what the tax lines or the lines' rates give.

    Where the extraction has neither bases nor line rates, it fails only on a tax that the net amount cannot bear.

    Cannot see: whether the rate is the lawful one for the goods, or a tax that is too low where no base is given.
    """
    return findings_on(subject, subject.once(prove_identities).tax)
