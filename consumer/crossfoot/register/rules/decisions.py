"""What becomes of a person's decision."""

from collections.abc import Sequence
from dataclasses import replace

from crossfoot.checks.catalog import BANK_CHANGES
from crossfoot.checks.history import Facts
from crossfoot.checks.history.document_id_reused import document_id_reused
from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.checks.history.previously_closed import previously_closed
from crossfoot.messages.decision import Decision
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Review, Verdict
from crossfoot.register.bills import Bill, are_two_bills, compare, traits_of
from crossfoot.register.books import Booking, Context, Decided, Document, Open, Refused, Version
from crossfoot.register.cases import DecisionCase
from crossfoot.register.history import differences, facts_about, similar_tenant, weigh_history
from crossfoot.register.journal import Entry
from crossfoot.register.rules.clearance import clear, clear_closing
from crossfoot.register.rules.corrections import event_behind, judge_corrected
from crossfoot.register.rules.filing import bill_of
from crossfoot.register.rules.readings import next_revision
from crossfoot.text import jsontext
from crossfoot.text.accounts import is_among, show_account
from crossfoot.text.names import identifier_key

_MOST_CORRECTED_TRAITS = 2
_OF_THE_PAYMENT = frozenset({"payment_method", "document_type", "prepaid", "amount_due", "total", "supplier_name"})
_OF_THE_SUPPLIER = ("supplier_name", "supplier_tax_id")


def decide_decision(case: DecisionCase, context: Context) -> Entry:
    decision = case.decision
    ids = {"document_id": decision.document_id, "decision_id": decision.decision_id}
    entry = context.entry_for(case, kind="decision", result="applied", decision=decision, **ids)
    earlier = context.books.decided(decision.tenant, decision.decision_id)
    try:
        if earlier and _is_repeat(decision, earlier):
            entry.result, entry.message = "repeated", "this decision was applied before"
            entry.earlier_verdict_id = earlier.verdict_id
        else:
            _apply(case, entry, context)
    except Refused as refused:
        return refused.note_in(entry)
    return entry


def digest_of(decision: Decision) -> str:
    return jsontext.digest(decision.model_dump(exclude_defaults=True))


def _is_repeat(decision: Decision, earlier: Decided) -> bool:
    """The same message always gets the same answer. The id of a refused one is free for a mended one."""
    same = earlier.digest == digest_of(decision)
    if same and earlier.refusal:
        raise Refused(earlier.refusal, "this decision was refused before; to try again, give it a new decision_id")
    if not same and not earlier.refusal:
        raise Refused("id_reused", "another decision was applied under this decision_id")
    return same


def _apply(case: DecisionCase, entry: Entry, context: Context) -> None:
    decision = case.decision
    document = context.books.document(decision.tenant, decision.document_id)
    if document is None:
        raise Refused("unknown_document", "this tenant has no such document")
    if decision.withdraws:
        entry.message = _withdraw(decision, document.booking, context)
        return
    if decision.verdict_id not in document.answerable:
        raise Refused("stale", "the document has changed since the verdict that this decision names")
    match decision.outcome, document.open, document.booking:
        case "reopen", None, None:
            entry.verdict, entry.message = _reopened(case, document, entry, context), "reopened"
            return
        case "reopen", _, _:
            raise Refused("not_allowed", "only a document that was discarded or voided can be reopened")
        case _, None, None:
            raise Refused("not_allowed", "the document was discarded or voided; reopen it first")
        case "decline", _, _:
            entry.message = _decline(decision, document)
        case "void", _, None:
            raise Refused("not_allowed", "the document is not booked, so there is nothing to void; discard it")
        case "discard", None, Booking() as booking if decision.verdict_id == booking.overtook:
            entry.verdict = _voided(case, document, booking, context)
        case "discard", None, _:
            raise Refused("not_allowed", "the document is booked, so it cannot be discarded; void it")
        case "void", _, Version() as booking:
            entry.verdict = _voided(case, document, booking, context)
        case "discard", Version() as waiting, booking:
            if booking is None:
                clear_closing(decision, document, waiting, context)
            entry.verdict = _closing(case, waiting, context).reject()
        case _:
            _confirm_or_correct(case, document, entry, context)
    if verdict := entry.verdict:
        entry.message = f"{verdict.action}, revision {verdict.revision}" if verdict.action else "discarded"


def _confirm_or_correct(case: DecisionCase, document: Document, entry: Entry, context: Context) -> None:
    decision, booking = case.decision, document.booking
    answered = document.open or booking
    assert answered is not None
    draft, page_facts = judge_corrected(decision, answered, context)
    if booking and not differences(booking, draft):
        if not document.waiting and decision.verdict_id != booking.overtook:
            raise Refused("not_allowed", "the document is already booked with these values")
        entry.message = "the booking stands"
        return
    was_payable = booking is not None and booking.document_type in PAYABLE_TYPES
    if was_payable and draft.document_type not in PAYABLE_TYPES:
        raise Refused("not_allowed", f"a booked document cannot become a {draft.document_type}; void it")
    if booking and document.open:
        draft.add({}, _another_bill(booking, document.open, draft, context))
    facts = facts_about(draft, page_facts, document, bill_of(answered, context).fetch_page, context, by_a_person=True)
    facts.similar_tenant = similar_tenant(case.tenant, context.first_spelling, context.policy, context.books)
    entry.vouched_for = _vouched_for(decision, draft, facts, answered) or None
    weigh_history(draft, facts, context.policy, entry.vouched_for or ())
    draft.add({}, _bank_changes_under_former_names(draft, page_facts, facts, document, context))
    entry.facts = facts
    booked = booking and context.books.verdict_entry(case.tenant, decision.document_id, booking.verdict_id)
    keeps_its_payment = was_payable and not document.open and _OF_THE_PAYMENT.isdisjoint(decision.corrections)
    if keeps_its_payment and booked and booked.verdict:
        draft.payment_method = booked.verdict.payment_method  # it may have been paid, whatever the list says today
    if request := clear(draft, facts, document, entry, context):
        draft.extensions |= {"requested_by": request.reviewer, "request_decision_id": request.decision_id}
    if booking:
        draft.changes = differences(booking, draft)
    entry.page_facts, entry.fingerprints = page_facts, [draft.verdict_id]
    entry.verdict = _signed(draft, case).accept(next_revision(draft, document, context.books), amends=was_payable)


def _vouched_for(decision: Decision, draft: Draft, facts: Facts, answered: Version) -> list[str]:
    """The accounts that the person names as confirmed or, if they name none, that they were warned of and book."""
    if decision.confirmed_accounts is not None:
        return accounts_named(decision.confirmed_accounts, draft, facts)
    was_warned = isinstance(answered, Open) and not {"iban_changed", "account_not_listed"}.isdisjoint(answered.checks)
    known = [*(facts.supplier.ibans if facts.supplier and not facts.listed else ())]
    shown = answered.bill.accounts if answered.bill and was_warned else []
    accounts = draft.header.accounts_with(facts.accounts)
    return [each for each in accounts if is_among(each, shown) and not is_among(each, known)]


def accounts_named(confirmed: Sequence[str], draft: Draft, facts: Facts) -> list[str]:
    """Returns the document's accounts that are among the confirmed ones, however those are spelt."""
    named = {identifier_key(each).lstrip("0") for each in confirmed}
    accounts = draft.header.accounts_with(facts.accounts)
    return [each for each in accounts if {identifier_key(each).lstrip("0"), each.rpartition("/")[2]} & named]


def _reopened(case: DecisionCase, document: Document, entry: Entry, context: Context) -> Verdict:
    """Puts the last verdict before the discard or void in front of a reviewer again."""
    closed = document.closed
    last = closed and context.books.verdict_entry(case.tenant, case.decision.document_id, closed.verdict_id)
    if not last or not last.verdict:
        raise Refused("not_allowed", "the document's values are no longer kept; send it again")
    if closed and context.reading_at(closed.case) is None:
        raise Refused("not_allowed", "the document's page is no longer kept; send it again")
    draft, entry.facts = _signed(Draft.reopening(last.verdict), case), last.facts
    draft.decided_at, draft.changes, draft.extensions = context.now, [], {"reopened_by": case.decision.reviewer}
    if last.verdict.status == "reject":
        return draft.reject()
    state = "voided" if document.closed_by == "void" else "discarded"
    message = f"this document was {state}, and {case.decision.reviewer} reopened it"
    finding = Finding(check=previously_closed.name, message=message, detected_pattern=state)
    draft.findings = [each for each in draft.findings if each.check != finding.check or each.expected]
    draft.add({finding.check: "failed"}, [finding])
    return draft.send_to_review(None)


def _decline(decision: Decision, document: Document) -> str:
    if document.approval is None:
        raise Refused("not_allowed", "no decision on this document waits for approval")
    if decision.role == "reviewer" and identifier_key(decision.reviewer) != identifier_key(document.approval.reviewer):
        raise Refused("not_allowed", "only an approver, or the person who asked, can turn a request down")
    return f"the request of {document.approval.reviewer} is turned down"


def _withdraw(decision: Decision, booking: Booking | None, context: Context) -> str:
    supplier = context.books.supplier(decision.tenant, booking.supplier_id) if booking and booking.supplier_id else None
    if decision.outcome != "confirm" or supplier is None:
        raise Refused(
            "not_allowed", "lessons are withdrawn by a confirmation of one of the supplier's booked documents"
        )
    if not supplier.dismissed.keys() >= set(decision.withdraws or ()):
        raise Refused("stale", "the supplier has no such lesson")
    return "the lessons are withdrawn"


def _bank_changes_under_former_names(
    draft: Draft, page_facts: PageFacts | None, facts: Facts, document: Document, context: Context
) -> list[Finding]:
    """Correcting the supplier must not carry a new account past the one that it was read or booked as."""
    changes = [draft.changes, differences(document.booking, draft) if document.booking else []]
    known = [*(facts.supplier.ibans if facts.supplier else ()), *(facts.listed.accounts if facts.listed else ())]
    passed = {identifier_key(each) for account in known for each in (account, show_account(account))}
    passed |= {identifier_key(each.found or "") for each in draft.findings if each.check in BANK_CHANGES}
    found: dict[str, Finding] = {}
    for former in ({each.field: each.old for each in one if each.field in _OF_THE_SUPPLIER} for one in changes):
        if former:
            other = replace(draft, document=draft.document | former, findings=[])
            its_facts = facts_about(other, page_facts, document, lambda: None, context, by_a_person=True)
            weigh_history(other, its_facts, context.policy)
            found |= {identifier_key(each.found or ""): each for each in other.findings if each.check in BANK_CHANGES}
    return [finding for account, finding in found.items() if account not in passed]


def _another_bill(booking: Booking, proposal: Version, draft: Draft, context: Context) -> list[Finding]:
    """A proposal can drift from its booking a field at a time, or be a second bill on the booking's own page."""
    booked = bill_of(booking, context)
    proposed = Bill(traits_of(draft.document_type, draft.document, {}), bill_of(proposal, context).fetch_page)
    _, differing = compare(booked.traits, proposed.traits)
    if len(differing) <= _MOST_CORRECTED_TRAITS and not are_two_bills(booked, proposed):
        return []
    message = (
        f"the booked document is evidently another bill: it has another {' and '.join(sorted(differing))}. "
        "To keep both, discard this reading and send it under an id of its own"
    )
    return [Finding(check=document_id_reused.name, message=message, detected_pattern="replaces_another_bill")]


def _voided(case: DecisionCase, document: Document, booking: Version, context: Context) -> Verdict:
    clear_closing(case.decision, document, booking, context)
    return _closing(case, booking, context).void(document.revision + 1)


def _closing(case: DecisionCase, version: Version, context: Context) -> Draft:
    event = event_behind(case.decision, version, context)
    draft = Draft.on(event, version.values, context.policy.digest, context.now)
    draft.supplier_id = version.published_supplier_id if isinstance(version, Booking) else None
    return _signed(draft, case)


def _signed(draft: Draft, case: DecisionCase) -> Draft:
    decision = case.decision
    draft.verdict_id = jsontext.digest("decision", decision.tenant, decision.decision_id)
    draft.decided_by, draft.replaces, draft.source = "reviewer", decision.verdict_id, case.source
    is_open = decision.outcome == "reopen"  # nobody has decided on it yet
    draft.review = None if is_open else Review(**decision.model_dump(include=set(Review.model_fields)))
    return draft
