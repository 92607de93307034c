from crossfoot.checks import Findings, Subject, check, flag
from crossfoot.messages.contract import Contract


@check(document_types={"contract"}, asks_for_a_look=True)
def clauses_missing(subject: Subject[Contract]) -> Findings:
    """The event has no labelled clauses.

    Without them a period from any part of the contract would pass, a superseded one included.

    Cannot see: a clause or an amendment that was left out of the event.
    """
    if subject.event.clauses:
        return []
    message = "the event has no clauses, so no term could be placed in one"
    return [flag("clauses", "missing", message)]
