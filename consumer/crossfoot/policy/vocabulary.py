"""The kinds of word that label things on a page, and a user's additions to them.

[vocabulary]
grand_total = ["jumla kuu"]
buyer = ["mnunuzi"]
"""

from typing import Annotated

from pydantic import StringConstraints

from crossfoot.policy.section import one_of

KINDS = {
    "total": "a total that may or may not be the last: Total",
    "grand_total": "the total with tax: Grand total",
    "amount_due": "what is left to pay: Balance due",
    "subtotal": "a sum before tax: Subtotal",
    "tax": "VAT, Sales tax",
    "including": "makes a total one with tax: Total incl. VAT",
    "included": "marks tax that is inside a total: of which VAT",
    "excluding": "makes a total one without tax: Total excl. VAT",
    "discount": "Discount, Coupon",
    "charge": "Shipping, Service",
    "rounding": "Rounding",
    "prepaid": "Deposit, Already paid",
    "withheld": "Withholding tax",
    "tendered": "what was handed over: Cash, Card",
    "change": "what was handed back: Change",
    "arrears": "what is owed from earlier bills: Previous balance",
    "count": "a figure that is not money: Quantity, Points, Weight",
    "aside": "money that is no part of this bill: Year to date, If paid after, Credit limit",
    "current": "makes a total this bill's own, without earlier ones: Current, This period",
    "owed_back": "makes a total a credit: due to you, in your favour",
    "less": "marks a deduction: Less",
    "received": "says in a sentence that a payment was made: Received, Paid",
    "invoice": "Invoice",
    "receipt": "Receipt",
    "credit_note": "Credit note",
    "not_a_bill": "the title of a document that asks for no payment: Quote, Delivery note",
    "number": "No., Number",
    "date": "Date",
    "dated": "joins a date to what it dates: Invoice 7 dated",
    "issue": "Issued",
    "due": "marks the date of payment: Due, Pay by",
    "order": "Purchase order",
    "reference": "anything else that has a date or number: Delivery, Contract, Phone",
    "tax_id": "VAT no., Tax ID",
    "currency": "Currency",
    "supplier": "Seller, From",
    "buyer": "Customer, Bill to",
    "ship_to": "where the goods go: Ship to, Consignee",
    "addressee": "follows the buyer's name: 御中",
    "third_party": "a name that is neither party's: Bank, Cashier",
    "filler": "a word that leaves a label as it is: of, the, Amount",
    "tax_included": "says that prices include tax",
    "reverse_charge": "says that the buyer accounts for the tax",
    "self_billed": "says that the buyer wrote the invoice, which some languages title as a credit note",
    "quantity": "heads the column of quantities: Qty, Hours",
    "price": "heads the column of unit prices: Price, Rate",
    "other_column": "a heading that only looks like one of those two: Total price, VAT rate",
    "reminder": "a title or stamp: Reminder, Final demand",
    "draft": "a title or stamp: Draft, Preview",
    "cancelled": "a title or stamp: Cancelled, Void",
    "do_not_pay": "a title or stamp: Do not pay, For information only",
    "settled": "a stamp: Paid",
    "means": "how a bill was settled: Visa, Cash",
    "by_means": "joins those two: Paid by Visa",
    "credit": "a credit note's title only where the page has no other heading: Credit, Refund",
    "title_filler": "a word that leaves a title or stamp as it is: Second, Copy, Please",
    "account": "may be a bank's or the customer's: Account",
    "customer_account": "Customer account",
    "bank_account": "Bank account, Bankgiro",
    "bank_code": "Sort code, Routing",
    "bank": "shows that an account close by is a bank's: Bank, SWIFT",
    "own_account": "marks an account as the buyer's: Your IBAN",
    "direct_debit": "Direct debit, Collected from",
    "transfer": "marks an account as one to pay into: Transfer, Pay to",
    "replaces": "leads to the number of an earlier bill: Replaces, Corrects",
    "collects": "says by itself that the supplier takes the money: wird abgebucht",
    "debit": "names a standing debit: Direct debit, AutoPay",
    "card": "names a card: Credit card, Visa",
    "by_transfer": "names a payment that the buyer makes: Bank transfer, Cheque",
    "way_to_pay": "labels one of those three: Payment method",
    "offer": "makes a sentence about paying an offer, or one about something else: Sign up, or, Late fee",
    "payee": "leads to whom to pay: Make checks payable to, Remit to",
    "assignment": "says that the debt is owed to another: Notice of assignment",
    "shipment": "labels the number of what is billed: Bill of lading, Delivery note",
    "this": "opens a sentence about the document itself: This invoice",
    "condition": "makes such a sentence small print: if, unless",
}


Vocabulary = dict[Annotated[str, one_of(KINDS, "kind of label")], list[Annotated[str, StringConstraints(min_length=1)]]]
