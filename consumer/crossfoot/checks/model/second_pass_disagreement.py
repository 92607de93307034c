from crossfoot.checks import INVOICE_TYPES, Finding, Findings, check, flag, quote
from crossfoot.checks.model import FieldComparison, Opinions


@check(document_types=INVOICE_TYPES | {"contract"}, asks_for_a_look=True)
def second_pass_disagreement(opinions: Opinions) -> Findings:
    """A model that saw only the page read a key field differently, or could not find it.

    Arithmetic cannot defend a name or a date. Notation is no difference: `1.234,50` agrees with `1234.50`.
    The message tells what a stronger model reads there, but no reading is a proof, so a person decides.

    Cannot see: a mistake that both readers make, such as one that is already in the page text.
    """
    if not opinions.comparisons:
        return None
    return [_finding(each) for each in opinions.comparisons if not each.same]


def _finding(each: FieldComparison) -> Finding:
    first, second = quote(each.first), each.second and quote(each.second)
    message = f'{each.field} was read as "{first}", and a second reading '
    message += f'gives "{second}"' if second else "does not find it"
    if each.arbiter:
        sides = {each.first: "agrees with the first", each.second: "agrees with the second"}
        message += "; the arbiter " + sides.get(each.arbiter, f'reads "{quote(each.arbiter)}"')
    return flag(each.field, "read_differently" if second else "not_found_again", message, found=first)
