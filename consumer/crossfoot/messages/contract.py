"""A contract: the periods that an extractor read from it, and the clauses and amendments that they are held against."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from crossfoot.messages.finding import Span, quote
from crossfoot.messages.invoice import Extracted
from crossfoot.messages.values import Day, Id, Model, Number

Unit = Literal["days", "business_days", "weeks", "months", "years"]

# The kind of clause from which each term must be read.
CLAUSE_KINDS = {
    "notice_period": "auto_renewal",
    "renewal_term": "auto_renewal",
    "termination_notice": "termination",
    "payment_period": "payment",
}


def _plural(unit: object) -> object:
    if not isinstance(unit, str):
        return unit
    return "_".join(unit.lower().split()).removeprefix("calendar_").removesuffix("s") + "s"


class Term(Extracted):
    """A period, and where it was read."""

    value: Number
    unit: Annotated[Unit, BeforeValidator(_plural)] = "days"
    span: Span | None = None


class Contract(Extracted):
    """At least one term is required."""

    notice_period: Term | None = None
    """How long before the contract renews itself notice must be given."""
    renewal_term: Term | None = None
    """For how long it renews itself."""
    termination_notice: Term | None = None
    """The notice that ends it early."""
    payment_period: Term | None = None

    @model_validator(mode="after")
    def _has_a_term(self) -> Self:
        if not any(self.terms()):
            raise ValueError(f"has none of {', '.join(CLAUSE_KINDS)}")
        return self

    def terms(self) -> Iterator[tuple[str, Term]]:
        for name in CLAUSE_KINDS:
            if (term := getattr(self, name)) is not None:
                yield name, term


class Clause(Model):
    """A labelled stretch of the contract's text."""

    clause_id: Id
    kind: Id
    """`auto_renewal`, `termination`, `payment`, or any other label."""
    span: Span
    amendment_id: Id | None = None
    """The amendment in which the clause stands. Absent for the original contract."""


class Amendment(Model):
    amendment_id: Id
    effective_date: Day
    supersedes: list[Id] = Field(default_factory=list, fail_fast=True)
    """The ids of the clauses that it replaces or deletes."""


def refuse_loose_references(clauses: Sequence[Clause], amendments: Sequence[Amendment]) -> None:
    """An amendment that names a mistyped clause would otherwise supersede nothing, in silence."""
    clause_ids = {clause.clause_id for clause in clauses}
    amendment_ids = {amendment.amendment_id for amendment in amendments}
    if len(clause_ids) < len(clauses) or len(amendment_ids) < len(amendments):
        raise ValueError("gives two clauses or two amendments the same id")
    for clause in clauses:
        if clause.amendment_id and clause.amendment_id not in amendment_ids:
            raise ValueError(f'has a clause in the amendment "{quote(clause.amendment_id)}", but no such amendment')
    for amendment in amendments:
        if unknown := sorted(set(amendment.supersedes) - clause_ids):
            raise ValueError(f'has an amendment that supersedes the clause "{quote(unknown[0])}", but no such clause')
