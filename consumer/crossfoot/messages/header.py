"""A normalised document's own values, typed and without its lines: all that is read of it once the checks have run."""

from datetime import date
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import Any

from msgspec import Struct, convert

from crossfoot.messages.event import INVOICE_TYPES, PAYABLE_TYPES, DocumentType
from crossfoot.text.accounts import account_keys, is_among
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.numbers import PLAIN_NUMBER, show_number

_ZERO = Decimal(0)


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
    # In what earlier versions stored, these may be any JSON.
    bank_account: Any = None
    bank_code: Any = None
    previous_balance: Any = None
    payment_method: Any = None

    def accounts_with(self, printed: list[str]) -> list[str]:
        """The extracted accounts, and then the other printed ones."""
        number, code = (
            str(each) if isinstance(each, str | int) else None for each in (self.bank_account, self.bank_code)
        )
        return [*_accounts(self.iban, number, code, *printed)]

    def left_to_pay(self, payable: Decimal) -> Decimal:
        """Returns what must still be sent for this bill alone.

        A payment settles arrears first, since those were booked with their own bills. A credit that is brought forward
        lowers the sum, as far as zero. A stated sum goes first, since it may be rounded, unless it holds arrears.
        """
        with localcontext(EXACT_ARITHMETIC):
            is_number = isinstance(self.previous_balance, str) and PLAIN_NUMBER.fullmatch(self.previous_balance)
            balance = Decimal(self.previous_balance if is_number else 0)
            own, paid = abs(payable) - abs(self.withheld or _ZERO), abs(self.prepaid or _ZERO)
            stated = self.amount_due if balance or self.amount_due is None else abs(self.amount_due)
            if stated == own + balance != paid:
                paid = _ZERO  # the amount due does not deduct it, so the balance or the total already has
            if payable < 0 and balance:
                balance, stated = max(balance, _ZERO), None  # the stated sum is the whole account's
            left = own + min(balance - paid, _ZERO)
            if stated is not None and stated < left + 1:
                left = min(stated, left) if balance > paid else stated
            if balance and left < 0:
                left = _ZERO
            return -left if payable < 0 else +left

    def written(self, name: str) -> str | None:
        """A value as the document has it."""
        value = getattr(self, name)
        return None if value is None else show_number(value) if isinstance(value, Decimal) else str(value)


@lru_cache(maxsize=128)  # the register asks three times for each document
def _accounts(iban: str | None, number: str | None, code: str | None, *printed: str) -> list[str]:
    accounts: list[str] = []
    for account in (*account_keys(iban, number, code), *printed):
        accounts += [] if is_among(account, accounts) else [account]
    return accounts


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
