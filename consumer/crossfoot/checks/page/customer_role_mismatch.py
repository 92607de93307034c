from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import role_finding
from crossfoot.checks.page.roles import role_result, standing
from crossfoot.messages.invoice import Invoice

_FAULTS = {"bias": ("is not who the page is addressed to", "other_text_as_customer")}
_NO_CUSTOMER = ("has_bank", "label_third_party", "label_supplier", "only_in_priced_rows", "another_company_in_the_foot")


@check()
def customer_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The customer's name is printed, but as a bank, a carrier, an item or the like.

    Cannot see: a person, a site or another company in the buyer's block that was taken for it.
    """
    name, found = subject.document.customer_name, standing(subject, "customer_name")
    features = found.candidate.features if found and found.is_contradicted else set()
    if "legal_form" in features and features.isdisjoint(_NO_CUSTOMER):
        return None  # a buyer's block may well name two companies
    return role_result(subject, "customer_name", partial(role_finding, "customer_name", name, _FAULTS, "customer"))
