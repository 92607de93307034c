from crossfoot.checks import DOCUMENT_TYPES, Findings, check, flag
from crossfoot.checks.model import Opinions


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True)
def second_pass_unavailable(opinions: Opinions) -> Findings:
    """The policy asked for a second reading or a critic, and no usable answer came.

    The model was out of reach until the deadline, refused, was cut off, or broke the format.
    None of these is agreement, and none is counted as disagreement.

    Cannot see: anything about the document itself.
    """
    asked = {"second reading": opinions.reading, "critic's answer": opinions.critique}
    if not any(asked.values()):
        return None
    return [
        flag(None, answer.ending, f"there is no {name}: {answer.problem}")
        for name, answer in asked.items()
        if answer and answer.ending != "answered"
    ]
