from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import amount_finding, shown
from crossfoot.checks.page.total_proof import places_of_total, prove_total, proven_total
from crossfoot.messages.invoice import Invoice

_DESCRIPTIONS = {
    "subtotal": "the subtotal",
    "tax": "the tax",
    "tendered": "the sum handed over",
    "change": "the change",
    "amount_due": "what is left to pay",
    "discount": "a discount",
    "charge": "a charge",
    "prepaid": "a prepayment",
    "arrears": "what is owed from earlier bills",
    "rounding": "a rounding",
    "withheld": "what is withheld",
}
_EXPLANATIONS = {
    "part": "a step on the way to a later sum",
    "with_arrears": "a sum that holds earlier bills",
    "conditional": "a sum that is owed only on some condition",
    "converted": "a conversion into another currency",
}


@check()
def total_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is printed, but the page's statement gives it another place or proves another total.

    The page's sum goes on past it, or it is what is left to pay, holds earlier bills, or is a subtotal, a tax, a line
    or the cash tendered. Either side of a rounding to small coins passes. Where the statement leaves it open, this is
    skipped and `value_unproven` fails.

    Cannot see: a wrong figure that the page itself labels as its total and does not go on from.
    """
    page, invoice, evidence = subject.page, subject.document, subject.once(prove_total)
    if page is None or evidence is None or evidence.level == "unproven":
        return None
    if evidence.level == "proven":
        return []
    own, explained = places_of_total(page, invoice), page.statement.explained.get(abs(invoice.total))
    figure = max(reversed(own), key=lambda each: (each.is_exact, each.role is not None and not each.is_in_a_table))
    role = "amount_due" if explained == "amount_due" else None if figure.is_in_a_table else figure.role
    if role not in _DESCRIPTIONS or (role == "amount_due" and explained != role):
        fault, pattern = _EXPLANATIONS.get(explained or "", "another figure"), "another_figure_as_total"
    else:
        fault, pattern = _DESCRIPTIONS[role], f"{role}_as_total"
    total = proven_total(page)
    fault = f"is {fault} on the page" + (f", whose total is {shown(page, total)}" if total else "")
    return [amount_finding(page, "total", invoice.total, fault, pattern, figure, total)]
