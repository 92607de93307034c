from crossfoot.checks import Findings, Invoice, Subject, check, flag


@check(asks_for_a_look=True)
def conflict_reported(subject: Subject[Invoice]) -> Findings:
    """The extractor set `conflict_detected`: it saw the page contradict itself.

    What a model is unsure of goes to review, although its confidence is never a reason to accept.

    Cannot see: a conflict that the extractor missed or smoothed over.
    """
    reported = subject.document.conflict_detected
    if not reported:
        return None if reported is None else []
    message = "the extractor reports that the page contradicts itself"
    return [flag("conflict_detected", "extractor_flag", message, found="true")]
