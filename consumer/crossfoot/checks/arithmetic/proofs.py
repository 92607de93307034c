"""All of a document's identities, proved once and shared by the checks."""

from typing import NamedTuple

from crossfoot.checks.arithmetic.amount_due import prove_amount_due
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.line_product import prove_line_products
from crossfoot.checks.arithmetic.line_rates import prove_line_rates
from crossfoot.checks.arithmetic.line_sum import line_sum_routes
from crossfoot.checks.arithmetic.routes import Route
from crossfoot.checks.arithmetic.tax_lines import prove_tax_lines, prove_tax_sum, prove_untaxed_base
from crossfoot.checks.arithmetic.total import prove_total
from crossfoot.checks.frame import Subject
from crossfoot.messages.invoice import Invoice


class Proofs(NamedTuple):
    """The routes of each identity, or None where the document lacks its inputs."""

    figures: Figures
    line_products: list[Route] | None
    line_sum: list[Route] | None
    tax: list[Route] | None
    total: list[Route] | None
    amount_due: list[Route] | None

    @property
    def identities(self) -> tuple[list[Route] | None, ...]:
        return self.line_products, self.line_sum, self.total, self.amount_due, self.tax

    @property
    def routes(self) -> list[Route]:
        return [route for routes in self.identities for route in routes or ()]


def prove_sums(subject: Subject[Invoice]) -> tuple[Figures, list[Route], list[Route]]:
    """The figures, the routes tried for the subtotal, and the total's. Every verdict needs these, checks or none."""
    figures = Figures(subject)
    return figures, line_sum_routes(figures), prove_total(figures)


def prove_identities(subject: Subject[Invoice]) -> Proofs:
    # The sums come first: how they tie is evidence of how the taxes and the lines are to be read.
    figures, tried, total = subject.once(prove_sums)
    line_sum = [figures.likeliest(tried)] if tried else []
    amount_due = prove_amount_due(figures)
    tax = prove_tax_lines(figures) + prove_tax_sum(figures) if figures.invoice.tax_lines else []
    # These lean on the figures above, and would only echo a fault in them.
    if all(route.ties for route in (*line_sum, *tax)):
        tax += prove_line_rates(figures)
        if figures.invoice.tax_lines and all(route.ties for route in total):
            tax += prove_untaxed_base(figures)
    line_products = prove_line_products(figures)
    return Proofs(figures, line_products, line_sum or None, tax or None, total or None, amount_due or None)
