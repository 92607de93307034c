from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import role_findings

_FAULTS = {
    "ship_to": ("is where the goods go, and the page bills another", "ship_to_as_customer"),
    "other_text": ("is not who the page is addressed to", "other_text_as_customer"),
}


@check()
def customer_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The customer's name is printed, but as the place of delivery, a bank, a carrier, an item or a label.

    Cannot see: a person, a site or another company that has no label of its own and was taken for it.
    """
    page, name = subject.page, subject.document.customer_name
    if page is None or not name:
        return None
    return role_findings(page, "customer_name", name, page.parties.of_customer(name), _FAULTS, "customer")
