from typing import Any

from crossfoot.checks import DOCUMENT_TYPES, Findings, Subject, check


@check(document_types=DOCUMENT_TYPES, asks_for_a_look=True)
def response_unclear(subject: Subject[Any]) -> Findings:
    """A vendor's response holds several documents, rival values for a field, a value that cannot be read or no total,
    or it was cut off.

    Cannot see: pages that were never sent to the vendor.
    """
    return [finding.model_copy() for finding in subject.event.notes.doubts]
