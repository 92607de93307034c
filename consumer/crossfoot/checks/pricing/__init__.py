"""Checks of a text that explains a price, and how its figures are matched with the engine's, by value and by name."""

from dataclasses import dataclass

from crossfoot.checks import Finding, Page, Subject, flag, quote
from crossfoot.checks.pricing.quotations import MONEY, RATES, Quotation, figures_by_value, quotations_in
from crossfoot.checks.pricing.wording import FigureNames, label_name, lexicon_with, names_of
from crossfoot.messages.finding import Span
from crossfoot.messages.pricing import EngineFigure, PricingExplanation
from crossfoot.text.numbers import show_number

_PARTS = frozenset({"subtotal", "line_amount"})
# "Fee" and "service" are said of what is sold as well as of what is added.
_LIKE_CHARGES = frozenset({"line_amount", "unit_price", "other"})
_CONTEXT_CHARACTERS = 40


@dataclass(frozen=True)
class MatchedQuotation:
    quotation: Quotation
    context: str
    matching: list[EngineFigure]
    named: list[EngineFigure] | None
    """What the words say that it should be. None if they do not tell, and empty if the engine has no such figure."""


def matched_quotations(subject: Subject[PricingExplanation]) -> list[MatchedQuotation]:
    pricing = subject.event.pricing
    if pricing is None:
        return []
    page = Page(subject.document.explanation, currency=pricing.currency)
    quoted = list(quotations_in(page, pricing.currency))
    labels = tuple(sorted({label for figure in pricing.figures for label in figure.labels}))
    additions = tuple((phrase, kind) for kind, phrases in subject.policy.vocabulary.items() for phrase in phrases)
    by_value = figures_by_value(pricing)
    known_as = [(figure, {figure.role, *map(label_name, figure.labels)}) for figure in pricing.figures]
    matches = [
        [figure for value in each.values for figure in by_value.get(value, ()) if each.could_be(figure)]
        for each in quoted
    ]
    last_total = max((index for index, found in enumerate(matches) if any(f.role == "total" for f in found)), default=0)
    compared = []
    for index, names in enumerate(names_of(page.grid.text, quoted, lexicon_with(labels, additions))):
        quotation, span = quoted[index], page.span(quoted[index])
        if "total" in names and index < last_total:
            names |= _PARTS
        named = _named(quotation, names, matches[index], known_as)
        compared.append(MatchedQuotation(quotation, _context(page.original, span), matches[index], named))
    return compared


def _named(
    quotation: Quotation,
    names: FigureNames,
    matching: list[EngineFigure],
    known_as: list[tuple[EngineFigure, set[str]]],
) -> list[EngineFigure] | None:
    if quotation.form == "bare" and any(figure.role in ("quantity", "other") for figure in matching):
        names = frozenset(name for name in names if name.startswith("label:"))  # "a total of 50 seats"
    if "charges" in names:
        names = names | _LIKE_CHARGES if any(each.role == "charges" for each, _ in known_as) else names - {"charges"}
    if not names:
        return None
    named = [figure for figure, known in known_as if quotation.could_be(figure) and not names.isdisjoint(known)]
    return named if named or names & (RATES if quotation.form == "rate" else MONEY) else None


def _context(text: str, span: Span) -> str:
    """The figure among the words around it."""
    start, end = max(0, span.start - _CONTEXT_CHARACTERS), span.end + _CONTEXT_CHARACTERS // 2
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))


def finding_on(compared: MatchedQuotation, fault: str, pattern: str) -> Finding:
    """It quotes its context and has no span, because a span points into the page and not into the explanation."""
    quoted, meant = compared.quotation, compared.named or []
    message = f'{quote(quoted.printed)} in "{quote(compared.context)}" {fault}'
    finding = flag("explanation", pattern, message, found=quote(quoted.printed))
    if len(meant) == 1 and meant[0] not in compared.matching:
        finding.message += f"; its {meant[0].role} is {show_number(meant[0].value)}"
        finding.expected = show_number(meant[0].value)
        finding.delta = quoted.values[0] - abs(meant[0].value) if quoted.values else None
    return finding
