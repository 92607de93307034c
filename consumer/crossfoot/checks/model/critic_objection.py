from crossfoot.checks import DOCUMENT_TYPES, Findings, check, flag
from crossfoot.checks.model import Opinions
from crossfoot.messages.paths import BadPath, steps_of


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True)
def critic_objection(opinions: Opinions) -> Findings:
    """A model that saw the page and the extraction objects to the extraction.

    It is for what no rule foresaw, such as a page marked "copy, do not pay". Its silence accepts nothing.

    Cannot see: what the model overlooks, or what a page talks it out of.
    """
    critique = opinions.critique
    if critique is None or critique.ending != "answered":
        return None
    return [
        flag(_as_path(field), "objection", f"the critic objects: {reason}") for field, reason in critique.values.items()
    ]


def _as_path(field: str) -> str | None:
    try:
        steps_of(field)
    except BadPath:
        return None
    return field
