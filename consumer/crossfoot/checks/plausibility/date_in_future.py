from crossfoot.checks import Findings, Invoice, Subject, check, flag

_TIME_ZONE_DAYS = 1  # `extracted_at` is in UTC, and east of Greenwich it may be tomorrow already


@check()
def date_in_future(subject: Subject[Invoice]) -> Findings:
    """The invoice date is more than a day after the event's `extracted_at` or, without that, its record's time.

    A document cannot be read before it is written: the year is misread, or the due date was taken.

    Cannot see: a wrong date in the past.
    """
    issued, read_at = subject.document.invoice_date, subject.event.read_at
    if issued is None or read_at is None:
        return None
    if (issued - read_at.date()).days <= _TIME_ZONE_DAYS:
        return []
    message = f"invoice_date {issued} is after the document was read, on {read_at.date()}"
    return [
        flag("invoice_date", "after_extraction", message, expected=f"{read_at.date()} or earlier", found=str(issued))
    ]
