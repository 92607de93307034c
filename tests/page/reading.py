"""One check's view of a small page."""

import crossfoot

NOTHING_REQUIRED = {"required": {"invoice": [], "receipt": [], "credit_note": []}}


def verdict_on(page, *, document_type="invoice", policy=None, **fields):
    extraction = {"total": "60.00"} | fields
    event = {"event_id": "e", "document_type": document_type, "source_text": page, "extraction": extraction}
    verdict = crossfoot.verify(event, policy or {})
    assert verdict.status != "reject", verdict.findings
    return verdict


def result_of(check, page, **fields):
    return verdict_on(page, **fields).checks[check]


def evidence(check, page, **fields):
    """The pattern, the suggestion and the text under the span of the check's only finding."""
    (finding,) = [finding for finding in verdict_on(page, **fields).findings if finding.check == check]
    return finding.detected_pattern, finding.suggestion, finding.span and page[finding.span.start : finding.span.end]
