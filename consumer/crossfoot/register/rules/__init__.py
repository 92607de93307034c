"""The register's rules: a pure function from a case and the books to a journal entry.

| the document is      | another reading         | confirm, correct       | discard           | void    |
|----------------------|-------------------------|------------------------|-------------------|---------|
| unknown              | judged                  | refused                | refused           | refused |
| in review, or broken | judged, and replaces it | book                   | to reject         | refused |
| booked               | to review, as proposal  | amend, if it changes   | ends the proposal | void    |
| discarded or voided  | to review               | book, once in review   | refused           | refused |

`reopen` takes a discarded or voided document back to review, and `decline` ends a request for approval.
Another bill under a known id is not another reading: `filing` makes it a document of its own.
"""

from typing import assert_never

from crossfoot.register.cases import (
    Case,
    DecisionCase,
    ErasureCase,
    MalformedCase,
    OrderCase,
    PastBookingCase,
    ReadingCase,
    ReplayCase,
    SupplierCase,
)
from crossfoot.register.journal import NO_DOCUMENT, Entry, entry_for
from crossfoot.register.rules.context import Context
from crossfoot.register.rules.decisions import decide_decision
from crossfoot.register.rules.failures import give_up_on
from crossfoot.register.rules.readings import decide_reading
from crossfoot.register.rules.replays import decide_replay
from crossfoot.text import jsontext

__all__ = ["Context", "decide", "give_up_on"]


def decide(case: Case, context: Context) -> Entry:
    match case:
        case ReadingCase():
            return decide_reading(case, context)
        case DecisionCase():
            return decide_decision(case, context)
        case ReplayCase():
            return decide_replay(case, context)
        case OrderCase():
            return entry_for(case, context.offset, context.now, kind="order", result="applied", order=case.order)
        case SupplierCase():
            return entry_for(
                case, context.offset, context.now, kind="supplier", result="applied", supplier=case.supplier
            )
        case PastBookingCase():
            return _decide_past_booking(case, context)
        case ErasureCase():
            return entry_for(case, context.offset, context.now, kind="erasure", result="applied", erasure=case.erasure)
        case MalformedCase():
            return entry_for(
                case,
                context.offset,
                context.now,
                kind=case.meant_as,
                result="refused",
                refusal="malformed",
                document_id=case.document_id,
                decision_id=case.decision_id,
                message="; ".join(finding.message for finding in case.findings),
                findings=case.findings,
            )
    assert_never(case)


def _decide_past_booking(case: PastBookingCase, context: Context) -> Entry:
    """A file may be loaded twice."""
    fingerprint = jsontext.digest(case.past_booking.model_dump(exclude_defaults=True))
    entry = entry_for(case, context.offset, context.now, kind="past_booking", result="repeated")
    if not context.books.has_judged(case.tenant, NO_DOCUMENT, fingerprint):
        entry.result, entry.past_booking, entry.fingerprints = "applied", case.past_booking, [fingerprint]
    return entry
