from crossfoot.checks.arithmetic.diagnosis import findings_on
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.invoice import Invoice


@check()
def line_product_mismatch(subject: Subject[Invoice]) -> Findings:
    """A line's amount is not its quantity times its unit price, less its discount, plus its charges.

    It is the only second route to a quantity or a price. A discount printed only as a percentage, a price per 100,
    a rounded price and an amount with tax are allowed for where the line's own row shows them.

    Cannot see: a quantity and a price that changed places, or a line that lacks one of the three figures.
    """
    return findings_on(subject, subject.once(prove_identities).line_products)
