from crossfoot import Finding, Findings, Invoice, Subject, check

SHORTEST_TERM_DAYS = 7


@check(document_types={"invoice"}, asks_for_a_look=True)
def payment_term_too_short(subject: Subject[Invoice]) -> Findings:
    """The invoice falls due less than a week after its date.

    None of our suppliers has such terms, so a date was misread or someone is pressing us to pay.

    Cannot see: terms that are given only in words, such as "payable on receipt".
    """
    invoice = subject.document
    if invoice.invoice_date is None or invoice.due_date is None:
        return None  # skipped
    days = (invoice.due_date - invoice.invoice_date).days
    if days >= SHORTEST_TERM_DAYS:
        return []  # passed
    return [
        Finding(
            field="due_date",
            message=f"the invoice gives {days} days to pay",
            expected=f"{SHORTEST_TERM_DAYS} days or more",
            found=str(invoice.due_date),
            detected_pattern="short_term",
        )
    ]
