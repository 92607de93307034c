from crossfoot.checks import Findings, Subject, check, flag
from crossfoot.messages.pricing import PricingExplanation


@check(document_types={"pricing_explanation"}, asks_for_a_look=True)
def pricing_missing(subject: Subject[PricingExplanation]) -> Findings:
    """The event does not carry the pricing engine's figures, so the text cannot be held against anything.

    Cannot see: figures that belong to another quote.
    """
    if subject.event.pricing:
        return []
    message = "the event has no pricing, so no figure could be compared"
    return [flag("pricing", "missing", message)]
