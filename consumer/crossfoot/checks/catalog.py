"""Every check, in the order in which its findings are shown."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from crossfoot.checks import Check, Subject
from crossfoot.checks.arithmetic.conflict_reported import conflict_reported
from crossfoot.checks.arithmetic.proofs import IDENTITY_CHECKS
from crossfoot.checks.contracts.clause_superseded import clause_superseded
from crossfoot.checks.contracts.clauses_missing import clauses_missing
from crossfoot.checks.contracts.term_in_wrong_clause import term_in_wrong_clause
from crossfoot.checks.contracts.term_in_wrong_role import term_in_wrong_role
from crossfoot.checks.contracts.term_not_in_span import term_not_in_span
from crossfoot.checks.history import History
from crossfoot.checks.history.account_not_listed import account_not_listed
from crossfoot.checks.history.account_thrown_out import account_thrown_out
from crossfoot.checks.history.already_booked import already_booked
from crossfoot.checks.history.amount_unusual import amount_unusual
from crossfoot.checks.history.document_id_reused import document_id_reused
from crossfoot.checks.history.duplicate import duplicate
from crossfoot.checks.history.iban_changed import iban_changed
from crossfoot.checks.history.payee_changed import payee_changed
from crossfoot.checks.history.payment_method_changed import payment_method_changed
from crossfoot.checks.history.previously_closed import previously_closed
from crossfoot.checks.history.purchase_order_mismatch import purchase_order_mismatch
from crossfoot.checks.history.purchase_order_unknown import purchase_order_unknown
from crossfoot.checks.history.supplier_blocked import supplier_blocked
from crossfoot.checks.history.supplier_not_listed import supplier_not_listed
from crossfoot.checks.history.supplier_unreliable import supplier_unreliable
from crossfoot.checks.history.tax_id_changed import tax_id_changed
from crossfoot.checks.history.tenant_lookalike import tenant_lookalike
from crossfoot.checks.history.unusual_for_supplier import unusual_for_supplier
from crossfoot.checks.model import Opinions
from crossfoot.checks.model.critic_objection import critic_objection
from crossfoot.checks.model.second_pass_disagreement import second_pass_disagreement
from crossfoot.checks.model.second_pass_unavailable import second_pass_unavailable
from crossfoot.checks.page.amount_left_out import amount_left_out
from crossfoot.checks.page.amount_not_on_page import amount_not_on_page
from crossfoot.checks.page.amount_role_mismatch import amount_role_mismatch
from crossfoot.checks.page.buyer_mismatch import buyer_mismatch
from crossfoot.checks.page.currency_not_on_page import currency_not_on_page
from crossfoot.checks.page.customer_not_on_page import customer_not_on_page
from crossfoot.checks.page.customer_role_mismatch import customer_role_mismatch
from crossfoot.checks.page.date_ambiguous import date_ambiguous
from crossfoot.checks.page.date_not_on_page import date_not_on_page
from crossfoot.checks.page.date_role_mismatch import date_role_mismatch
from crossfoot.checks.page.document_type_mismatch import document_type_mismatch
from crossfoot.checks.page.identifier_not_on_page import identifier_not_on_page
from crossfoot.checks.page.line_column_mismatch import line_column_mismatch
from crossfoot.checks.page.line_not_on_page import line_not_on_page
from crossfoot.checks.page.line_row_mismatch import line_row_mismatch
from crossfoot.checks.page.marked_not_payable import marked_not_payable
from crossfoot.checks.page.number_not_on_page import number_not_on_page
from crossfoot.checks.page.number_role_mismatch import number_role_mismatch
from crossfoot.checks.page.page_too_large import page_too_large
from crossfoot.checks.page.payment_unclear import payment_unclear
from crossfoot.checks.page.second_document import second_document
from crossfoot.checks.page.source_missing import source_missing
from crossfoot.checks.page.supplier_not_on_page import supplier_not_on_page
from crossfoot.checks.page.supplier_role_mismatch import supplier_role_mismatch
from crossfoot.checks.page.total_not_on_page import total_not_on_page
from crossfoot.checks.page.total_role_mismatch import total_role_mismatch
from crossfoot.checks.page.value_unproven import value_unproven
from crossfoot.checks.plausibility.amount_above_limit import amount_above_limit
from crossfoot.checks.plausibility.date_in_future import date_in_future
from crossfoot.checks.plausibility.due_before_issue import due_before_issue
from crossfoot.checks.plausibility.identifier_checksum import identifier_checksum
from crossfoot.checks.plausibility.required_missing import required_missing
from crossfoot.checks.plausibility.response_unclear import response_unclear
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.checks.plausibility.supplier_pinned import supplier_pinned
from crossfoot.checks.plausibility.tenant_unclear import tenant_unclear
from crossfoot.checks.plausibility.tenant_unknown import tenant_unknown
from crossfoot.checks.plausibility.value_ambiguous import value_ambiguous
from crossfoot.checks.pricing.figure_in_wrong_role import figure_in_wrong_role
from crossfoot.checks.pricing.figure_not_from_engine import figure_not_from_engine
from crossfoot.checks.pricing.pricing_missing import pricing_missing
from crossfoot.errors import CrossfootError

ENTRY_POINT_GROUP = "crossfoot.checks"


# These need only the event.
DOCUMENT_CHECKS: tuple[Check[Subject[Any]], ...] = (
    tenant_unclear,
    tenant_unknown,
    response_unclear,
    value_ambiguous,
    required_missing,
    source_missing,
    page_too_large,
    *IDENTITY_CHECKS,
    document_type_mismatch,
    marked_not_payable,
    payment_unclear,
    second_document,
    total_not_on_page,
    total_role_mismatch,
    amount_not_on_page,
    amount_role_mismatch,
    amount_left_out,
    line_not_on_page,
    line_row_mismatch,
    line_column_mismatch,
    currency_not_on_page,
    supplier_not_on_page,
    supplier_role_mismatch,
    customer_not_on_page,
    customer_role_mismatch,
    buyer_mismatch,
    number_not_on_page,
    number_role_mismatch,
    identifier_not_on_page,
    date_not_on_page,
    date_role_mismatch,
    date_ambiguous,
    value_unproven,
    identifier_checksum,
    due_before_issue,
    date_in_future,
    conflict_reported,
    amount_above_limit,
    supplier_pinned,
    clauses_missing,
    term_not_in_span,
    term_in_wrong_role,
    term_in_wrong_clause,
    clause_superseded,
    pricing_missing,
    figure_not_from_engine,
    figure_in_wrong_role,
)

# These weigh what a model answered.
MODEL_CHECKS: tuple[Check[Opinions], ...] = (second_pass_disagreement, second_pass_unavailable, critic_objection)

# These weigh what the register knows.
HISTORY_CHECKS: tuple[Check[History], ...] = (
    tenant_lookalike,
    document_id_reused,
    duplicate,
    already_booked,
    previously_closed,
    supplier_blocked,
    supplier_not_listed,
    account_not_listed,
    account_thrown_out,
    iban_changed,
    payee_changed,
    payment_method_changed,
    tax_id_changed,
    unusual_for_supplier,
    amount_unusual,
    supplier_unreliable,
    purchase_order_mismatch,
    purchase_order_unknown,
)

BANK_CHANGES = frozenset({"iban_changed", "account_not_listed", "account_thrown_out", "payee_changed"})

# These stop documents that were read right, so a person who confirms one has not wasted their time.
CONTROLS = frozenset(each.name for each in HISTORY_CHECKS if each.name != "unusual_for_supplier").union(
    ["amount_above_limit", "supplier_pinned", "buyer_mismatch", "tenant_unclear", "tenant_unknown", "payment_unclear"]
)


@cache
def document_checks() -> tuple[Check[Subject[Any]], ...]:
    """Crossfoot's own, then those that installed packages add."""
    added = []
    built_in: list[Check[Any]] = [schema_invalid, *DOCUMENT_CHECKS, *MODEL_CHECKS, *HISTORY_CHECKS]
    taken = {each.name for each in built_in}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
        except Exception as error:
            raise CrossfootError(f"the check {entry.value} could not be loaded: {error!r}") from error
        if not isinstance(loaded, Check):
            raise CrossfootError(f"{entry.value} is not a check: decorate it with @crossfoot.check()")
        if loaded.name in taken:
            raise CrossfootError(f"two checks are named {loaded.name}: rename {entry.value}")
        taken.add(loaded.name)
        added.append(loaded)
    return (*DOCUMENT_CHECKS, *added)


@cache
def all_checks() -> dict[str, Check[Any]]:
    checks: list[Check[Any]] = [schema_invalid, *document_checks(), *MODEL_CHECKS, *HISTORY_CHECKS]
    return {each.name: each for each in checks}
