"""The identities of EN 16931, the ways in which correct documents depart from them, and why a sum fails.

A route is one way to compute a stated figure from others. It ties if it arrives at that figure.

Each identity is a check's file, with its plain route and a tuple of branches. A branch is a function named for one
legitimate variation. It returns the route that holds under that variation, or None where the document gives no
evidence of it. `proofs` proves the identities in order, and makes a check of each.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple, TypeVar

from crossfoot.checks.arithmetic.slack import Slack

ZERO, ONE, HUNDRED = Decimal(0), Decimal(1), Decimal(100)
LINES = "line_items"
"""The field of the term that stands for all the line amounts."""

DEDUCTIONS = ("discount", "prepaid", "withheld")

Context = TypeVar("Context")


class Operand(NamedTuple):
    field: str
    value: Decimal
    weight: Decimal = ONE
    """How far the route moves when the value rises by one: -1 for a discount, the price for a quantity."""


class Route(NamedTuple):
    field: str
    stated: Decimal
    value: Decimal
    terms: tuple[Operand, ...]
    slack: Decimal | Slack
    wording: str
    """The route in words, up to its value: "the lines add up to"."""
    branches: tuple[str, ...] = ()

    @property
    def gap(self) -> Decimal:
        return self.stated - self.value

    @property
    def ties(self) -> bool:
        return abs(self.stated - self.value) <= self.slack

    @property
    def is_product(self) -> bool:
        """Whether this is a line's or a tax line's own amount, and not a sum."""
        return self.field.endswith("].amount")

    def term(self, name: str) -> Operand | None:
        """The term for a field, of the document or of a line."""
        return next((term for term in self.terms if term.field.rpartition(".")[2] == name), None)

    def plus(self, *terms: Operand) -> "Route":
        added = sum(term.value * term.weight for term in terms)
        return self._replace(value=self.value + added, terms=self.terms + terms)

    def without(self, *names: str) -> "Route | None":
        """None if the route has no such terms."""
        dropped = [term for name in names if (term := self.term(name))]
        if not dropped:
            return None
        value = self.value - sum(term.value * term.weight for term in dropped)
        return self._replace(value=value, terms=tuple(term for term in self.terms if term not in dropped))

    def with_weight(self, term: Operand, weight: Decimal) -> "Route":
        terms = tuple(each._replace(weight=weight) if each is term else each for each in self.terms)
        return self._replace(value=self.value + (weight - term.weight) * term.value, terms=terms)

    def shifted(self, amount: Decimal) -> "Route":
        return self._replace(value=self.value + amount)

    def scaled(self, factor: Decimal) -> "Route":
        terms = tuple(term._replace(weight=term.weight * factor) for term in self.terms)
        return self._replace(value=self.value * factor, terms=terms)

    def within(self, slack: Decimal | Slack) -> "Route | None":
        """This route if it ties with so much slack, else None."""
        return self._replace(slack=slack) if abs(self.gap) <= slack else None


def terms_of(*candidates: tuple[str, Decimal | None, Decimal]) -> tuple[Operand, ...]:
    """Those that are stated and not zero."""
    return tuple([Operand(field, value, weight) for field, value, weight in candidates if value])


def sum_route(field: str, stated: Decimal, terms: tuple[Operand, ...], slack: Slack, wording: str) -> Route:
    return Route(field, stated, sum([term.value * term.weight for term in terms], ZERO), terms, slack, wording)


def first_tie(routes: Iterable[Route]) -> Route | None:
    return next((route for route in routes if route.ties), None)


def explore(
    context: Context, plain: Route, branches: Iterable[Callable[[Context, Route], Route | None]]
) -> list[Route]:
    """The routes tried, from the plain one on. If one ties it is the last.

    Variations come together, as on a credit note whose prices include tax, so each branch is tried on every route
    before it.
    """
    routes = [plain]
    if plain.ties:
        return routes
    for branch in branches:
        for route in routes.copy():
            if variant := branch(context, route):
                routes.append(variant._replace(branches=(*route.branches, branch.__name__)))
                if variant.ties:
                    return routes
    return routes
