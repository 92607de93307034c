from crossfoot.checks import Finding, Findings, Invoice, Subject, check


@check(asks_for_a_look=True)
def conflict_reported(subject: Subject[Invoice]) -> Findings:
    """The extractor set `conflict_detected`: it saw the page contradict itself.

    A model's doubt is reason enough for a look, although its confidence is never a reason to accept.

    Cannot see: a conflict that the extractor missed or smoothed over.
    """
    reported = subject.document.conflict_detected
    if reported is None:
        return None
    if not reported:
        return []
    message = "the extractor reports that the page contradicts itself"
    return [Finding(field="conflict_detected", message=message, found="true", detected_pattern="extractor_flag")]
