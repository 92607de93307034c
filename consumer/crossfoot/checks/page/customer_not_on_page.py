from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import missing_name


@check()
def customer_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The customer's name is not printed. It is matched as the supplier's is.

    Cannot see: whether the customer is the tenant whose books these are.
    """
    page, name = subject.page, subject.document.customer_name
    if page is None or not name:
        return None
    return [] if page.names.find(name) else [missing_name(page, "customer_name", name)]
