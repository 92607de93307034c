"""Documents written as their figures alone, and the arithmetic's view of them."""

from decimal import localcontext

import crossfoot
from crossfoot.checks import Subject
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.catalog import document_checks
from crossfoot.messages.event import Event
from crossfoot.messages.invoice import Invoice
from crossfoot.policy import Policy
from crossfoot.text.limits import EXACT_ARITHMETIC

ARITHMETIC = ("line_product_mismatch", "line_sum_mismatch", "tax_mismatch", "total_mismatch", "amount_due_mismatch")
_OTHERS_OFF = {
    each.name: "off" for each in document_checks() if each.name not in ARITHMETIC and not each.always_enforced
}
_POLICY = Policy(checks=_OTHERS_OFF)


def line(quantity, unit_price, amount, **more):
    return {"quantity": quantity, "unit_price": unit_price, "amount": amount} | more


def amounts(*values):
    return [{"amount": value} for value in values]


def tax_line(rate, base, amount):
    return {"rate": rate, "base": base, "amount": amount}


def document(page=None, document_type="invoice", currency="EUR", **fields):
    extraction = {"currency": currency} | fields
    return {"event_id": "a", "document_type": document_type, "source_text": page, "extraction": extraction}


def arithmetic(event, **policy):
    """The verdict of the arithmetic checks alone."""
    return crossfoot.verify(event, {"checks": _OTHERS_OFF} | policy if policy else _POLICY)


def failed(verdict):
    return {name for name, result in verdict.checks.items() if result == "failed"}


def branches_taken(event):
    subject = Subject(Event.model_validate(event), Invoice.model_validate(event["extraction"]), _POLICY)
    with localcontext(EXACT_ARITHMETIC):
        routes = [route for each in prove_identities(subject).routes.values() for route in each or ()]
    return {branch for route in routes if route.ties for branch in route.branches}
