from datetime import date

from crossfoot.checks import Findings, Invoice, Subject, check, flag


@check(document_types={"invoice", "quote"})
def due_before_issue(subject: Subject[Invoice]) -> Findings:
    """The due date is earlier than the invoice date, although something is left to pay.

    Usually the two dates changed places, or one had its day and month swapped. Credit notes, receipts and invoices
    that are paid already may carry the date of an earlier payment, so they are not tested.

    Cannot see: a wrong date that keeps the two in order.
    """
    invoice = subject.document
    issued, due = invoice.invoice_date, invoice.due_date
    unpaid = invoice.total - abs(invoice.prepaid) if invoice.prepaid else invoice.total
    left_to_pay = unpaid if invoice.amount_due is None else invoice.amount_due
    if issued is None or due is None or left_to_pay <= 0:
        return None
    if due >= issued:
        return []
    swapped = _day_for_month(due) >= issued or due >= _day_for_month(issued)
    pattern = "day_month_swapped" if swapped else "dates_out_of_order"
    message = f"due_date {due} is before invoice_date {issued}"
    return [flag("due_date", pattern, message, expected=f"{issued} or later", found=str(due))]


def _day_for_month(day: date) -> date:
    return day.replace(month=day.day, day=day.month) if day.day <= 12 else day
