"""Every check, in the order in which its findings are shown."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from crossfoot.checks import Check, Subject
from crossfoot.checks.arithmetic.proofs import IDENTITY_CHECKS
from crossfoot.checks.history import History
from crossfoot.checks.model import Opinions
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.errors import CrossfootError

ENTRY_POINT_GROUP = "crossfoot.checks"


def _listed(*entries: str | Check[Any]) -> tuple[Check[Any], ...]:
    """Loads checks by family and name: "page.date_ambiguous" is the function of that name in page/date_ambiguous.py."""
    return tuple(
        getattr(import_module(f"crossfoot.checks.{each}"), each.partition(".")[2]) if isinstance(each, str) else each
        for each in entries
    )


# These need only the event.
DOCUMENT_CHECKS: tuple[Check[Subject[Any]], ...] = _listed(
    "plausibility.tenant_unclear",
    "plausibility.tenant_unknown",
    "plausibility.response_unclear",
    "plausibility.value_ambiguous",
    "plausibility.required_missing",
    "page.source_missing",
    "page.page_too_large",
    *IDENTITY_CHECKS,
    "page.document_type_mismatch",
    "page.marked_not_payable",
    "page.payment_unclear",
    "page.second_document",
    "page.total_not_on_page",
    "page.total_role_mismatch",
    "page.amount_not_on_page",
    "page.amount_role_mismatch",
    "page.amount_left_out",
    "page.line_not_on_page",
    "page.line_row_mismatch",
    "page.line_column_mismatch",
    "page.currency_not_on_page",
    "page.supplier_not_on_page",
    "page.supplier_role_mismatch",
    "page.customer_not_on_page",
    "page.customer_role_mismatch",
    "page.buyer_mismatch",
    "page.number_not_on_page",
    "page.number_role_mismatch",
    "page.identifier_not_on_page",
    "page.date_not_on_page",
    "page.date_role_mismatch",
    "page.date_ambiguous",
    "page.value_unproven",
    "plausibility.identifier_checksum",
    "plausibility.due_before_issue",
    "plausibility.date_in_future",
    "arithmetic.conflict_reported",
    "plausibility.amount_above_limit",
    "plausibility.supplier_pinned",
    "contracts.clauses_missing",
    "contracts.term_not_in_span",
    "contracts.term_in_wrong_role",
    "contracts.term_in_wrong_clause",
    "contracts.clause_superseded",
    "pricing.pricing_missing",
    "pricing.figure_not_from_engine",
    "pricing.figure_in_wrong_role",
)

# These weigh what a model answered.
MODEL_CHECKS: tuple[Check[Opinions], ...] = _listed(
    "model.second_pass_disagreement", "model.second_pass_unavailable", "model.critic_objection"
)

# These weigh what the register knows.
HISTORY_CHECKS: tuple[Check[History], ...] = _listed(
    "history.tenant_lookalike",
    "history.document_id_reused",
    "history.duplicate",
    "history.already_booked",
    "history.previously_closed",
    "history.supplier_blocked",
    "history.supplier_not_listed",
    "history.account_not_listed",
    "history.account_thrown_out",
    "history.iban_changed",
    "history.payee_changed",
    "history.payment_method_changed",
    "history.tax_id_changed",
    "history.unusual_for_supplier",
    "history.amount_unusual",
    "history.supplier_unreliable",
    "history.purchase_order_mismatch",
    "history.purchase_order_unknown",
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
