"""How a journal entry stores its verdict's check results: one letter for each check, in place of its name and a word.

>>> short = shortened({"schema_invalid": "passed", "tenant_unknown": "failed", "a_plugin": "skipped"})
>>> short, spelt_out(short)
({'1': 'p-f', 'a_plugin': 'skipped'}, {'schema_invalid': 'passed', 'tenant_unknown': 'failed', 'a_plugin': 'skipped'})
"""

from functools import lru_cache

from crossfoot.messages.verdict import RESULTS

_FORMAT = "1"
_NAMES = """
schema_invalid tenant_unclear tenant_unknown response_unclear value_ambiguous required_missing source_missing
page_too_large line_product_mismatch line_sum_mismatch tax_mismatch total_mismatch amount_due_mismatch
document_type_mismatch marked_not_payable payment_unclear second_document total_not_on_page total_role_mismatch
amount_not_on_page amount_role_mismatch amount_left_out line_not_on_page line_row_mismatch line_column_mismatch
currency_not_on_page supplier_not_on_page supplier_role_mismatch customer_not_on_page customer_role_mismatch
buyer_mismatch number_not_on_page number_role_mismatch identifier_not_on_page date_not_on_page date_role_mismatch
date_ambiguous value_unproven identifier_checksum due_before_issue date_in_future conflict_reported amount_above_limit
supplier_pinned clauses_missing term_not_in_span term_in_wrong_role term_in_wrong_clause clause_superseded
pricing_missing figure_not_from_engine figure_in_wrong_role second_pass_disagreement second_pass_unavailable
critic_objection tenant_lookalike document_id_reused duplicate already_booked previously_closed supplier_blocked
supplier_not_listed account_not_listed account_thrown_out iban_changed payee_changed payment_method_changed
tax_id_changed unusual_for_supplier amount_unusual supplier_unreliable purchase_order_mismatch purchase_order_unknown
""".split()  # noqa: SIM905
"""Stored entries count on this order, so it never changes. A check that is not here is stored by its name."""
_WORDS = {result[0]: result for result in RESULTS}
_KNOWN = frozenset(_NAMES)


def shortened(results: dict[str, str]) -> dict[str, str]:
    letters = "".join([results.get(name, "-")[0] for name in _NAMES]).rstrip("-")
    return {_FORMAT: letters} | {name: result for name, result in results.items() if name not in _KNOWN}


def spelt_out(stored: dict[str, str]) -> dict[str, str]:
    """Takes what `shortened` gave, or the full results that versions 1.0 and 2.0 stored."""
    return _of_letters(stored.get(_FORMAT, "")) | {name: result for name, result in stored.items() if name != _FORMAT}


@lru_cache(maxsize=256)
def _of_letters(letters: str) -> dict[str, str]:
    return {name: _WORDS.get(letter, letter) for name, letter in zip(_NAMES, letters, strict=False) if letter != "-"}
