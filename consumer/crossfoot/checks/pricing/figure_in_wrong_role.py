from crossfoot.checks import Finding, Findings, Subject, check, quote
from crossfoot.checks.pricing import MatchedQuotation, finding_on, matched_quotations
from crossfoot.messages.pricing import PricingExplanation


@check(document_types={"pricing_explanation"})
def figure_in_wrong_role(subject: Subject[PricingExplanation]) -> Findings:
    """The text quotes one of the engine's figures as another, such as the tax as the total.

    The role is read from the words just before or after the figure, and from the labels that the engine gives.
    A subtotal or a line's amount may be called a total, provided that the real total is quoted after it.

    Cannot see: a figure whose role the words around it do not tell. The check is skipped if none can be told.
    """
    named = [each for each in subject.once(matched_quotations) if each.matching and each.named is not None]
    if not named:
        return None
    return [_wrong_role(each) for each in named if not any(figure in (each.named or ()) for figure in each.matching)]


def _wrong_role(compared: MatchedQuotation) -> Finding:
    actual = compared.matching[0]
    name = actual.role + (f" of {quote(actual.labels[0])}" if actual.labels else "")
    return finding_on(compared, f"is the engine's {name}", "other_role")
