from crossfoot.checks import Findings, Invoice, Subject, check, flag
from crossfoot.policy.section import for_currency
from crossfoot.text.numbers import show_number


@check(asks_for_a_look=True)
def amount_above_limit(subject: Subject[Invoice]) -> Findings:
    """The total, whatever its sign, is above the policy's `review.above` for its currency.

    A document that names no currency is held to the default limit or, without one, to the lowest.

    Cannot see: a purchase split into several invoices that each stay under the limit.
    """
    invoice, limits = subject.document, subject.policy.review.above
    limit = for_currency(limits, invoice.currency)
    if limit is None and invoice.currency is None:
        limit = min(limits.values(), default=None)
    if limit is None:
        return None
    if abs(invoice.total) <= limit:
        return []
    total, most = show_number(invoice.total), show_number(limit)
    message = f"total {total} is above {most}, past which the policy asks for a person's look"
    return [
        flag("total", "above_limit", message, expected=f"at most {most}", found=total, delta=abs(invoice.total) - limit)
    ]
