"""A normalised document's own values, typed and without its lines: all that is read of it once the checks have run."""

from datetime import date
from decimal import Decimal, localcontext
from typing import Any

from msgspec import Struct, convert

from crossfoot.messages.event import INVOICE_TYPES, PAYABLE_TYPES, DocumentType
from crossfoot.text.accounts import account_keys, is_among
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.numbers import show_number


class Header(Struct, frozen=True):
    supplier_name: str | None = None
    supplier_tax_id: str | None = None
    iban: str | None = None
    invoice_number: str | None = None
    invoice_date: date | None = None
    purchase_order: str | None = None
    currency: str | None = None
    total: Decimal | None = None
    prepaid: Decimal | None = None
    withheld: Decimal | None = None
    amount_due: Decimal | None = None
    # In what version 1.0 stored, these may be any JSON.
    bank_account: Any = None
    bank_code: Any = None

    def accounts_with(self, printed: list[str]) -> list[str]:
        """The extracted accounts, and then the other printed ones."""
        number, code = (
            str(each) if isinstance(each, str | int) else None for each in (self.bank_account, self.bank_code)
        )
        accounts: list[str] = []
        for account in (*account_keys(self.iban, number, code), *printed):
            accounts += [] if is_among(account, accounts) else [account]
        return accounts

    def left_to_pay(self, payable: Decimal) -> Decimal:
        """A stated sum goes first, since it may be rounded; but not one that holds earlier bills."""
        with localcontext(EXACT_ARITHMETIC):
            left = abs(payable) - sum(abs(each) for each in (self.prepaid, self.withheld) if each)
            stated = None if self.amount_due is None else abs(self.amount_due)
            left = stated if stated is not None and stated < left + 1 else left
            return -left if payable < 0 else +left

    def written(self, name: str) -> str | None:
        """A value as the document has it."""
        value = getattr(self, name)
        return None if value is None else show_number(value) if isinstance(value, Decimal) else str(value)


def header_of(document_type: DocumentType, normalised: Any) -> Header:
    """It is empty for a contract or a pricing explanation."""
    return convert(normalised or {}, Header) if document_type in INVOICE_TYPES else Header()


def payable_of(document_type: DocumentType, total: Decimal | None) -> Decimal | None:
    """What a document adds to the books.

    >>> payable_of("credit_note", Decimal("40.00")), payable_of("quote", Decimal("40.00"))
    (Decimal('-40.00'), None)
    """
    if total is None or document_type not in PAYABLE_TYPES:
        return None
    return total.copy_abs().copy_negate() if document_type == "credit_note" else total
