from crossfoot.checks import Finding, Findings, Subject, check
from crossfoot.checks.pricing import MatchedQuotation, finding_on, matched_quotations
from crossfoot.messages.pricing import PricingExplanation


@check(document_types={"pricing_explanation"})
def figure_not_from_engine(subject: Subject[PricingExplanation]) -> Findings:
    """The text quotes a number that is none of the pricing engine's figures, or an amount in another currency.

    An amount must match an amount and a percentage a rate. Money may be rounded to the currency's smallest coin and
    no further. Dates, times, codes and the numbers of a list are not figures.

    Cannot see: a figure written in words, a sign, or a figure that the text leaves out.
    """
    compared = subject.once(matched_quotations)
    if not compared or not subject.event.pricing:
        return None
    currency = subject.event.pricing.currency
    return [finding for each in compared if (finding := _fault(each, currency))]


def _fault(compared: MatchedQuotation, currency: str | None) -> Finding | None:
    quoted = compared.quotation
    if not compared.matching:
        return finding_on(
            compared, "is none of the engine's figures", "value_differs" if compared.named else "invented"
        )
    if currency and quoted.currencies and currency not in quoted.currencies:
        finding = finding_on(compared, f"is not quoted in {currency}", "other_currency")
        finding.expected, finding.delta = currency, None
        return finding
    return None
