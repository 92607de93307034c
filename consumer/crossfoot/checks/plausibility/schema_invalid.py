from crossfoot.checks import DOCUMENT_TYPES, Findings, check
from crossfoot.messages.finding import Invalid


@check(document_types=DOCUMENT_TYPES, always_enforced=True)
def schema_invalid(problem: Invalid | None) -> Findings:
    """The record cannot be decoded, is past a limit, or has a value of the wrong type or shape.

    It is the only check that rejects. `2026-13-45` is not a date and `ZZZ` is not a currency, whereas
    `"1,234.50"`, `"eur"` and `"17 March 2026"` are read. One with two meanings is `value_ambiguous`.

    Cannot see: whether a well-formed value is the right one.
    """
    return problem.findings if problem else []
