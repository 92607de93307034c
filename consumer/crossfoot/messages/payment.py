"""How a bill is paid, after the payment instructions of EN 16931."""

from typing import Literal, get_args

PaymentMethod = Literal["transfer", "direct_debit", "card", "paid", "unstated"]
PAYMENT_METHODS: tuple[PaymentMethod, ...] = get_args(PaymentMethod)
COLLECTED: frozenset[PaymentMethod] = frozenset({"direct_debit", "card"})
"""The supplier takes the money itself."""
NOT_OWED = COLLECTED | {"paid"}
