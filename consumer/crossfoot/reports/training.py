"""Fits the weights that score a value without a label, and measures them on layouts that were held out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import exp, fsum, sqrt
from random import Random
from typing import NamedTuple

from crossfoot.checks import Subject
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.values import FormatVersion, Model
from crossfoot.page import Located, Page
from crossfoot.page.roles import score
from crossfoot.page.roles.wording import parts_of
from crossfoot.page.text import Place, overlap
from crossfoot.policy import Policy
from crossfoot.policy.evidence import SCORED_FIELDS, FieldWeights, ScoredField, Weights
from crossfoot.reports.calibration.labels import LabelledEvent
from crossfoot.text import jsontext
from crossfoot.text.names import name_key

Signs = tuple[str, ...]
_Signed = tuple[frozenset[str], Iterator[frozenset[str]]]

_MOST_WRONG = 60


class Choice(NamedTuple):
    field: ScoredField
    layout: str
    """Pages of one layout are never parted between fitting and testing."""
    weight: float
    right: Signs
    wrong: list[Signs]


def choices_in(examples: Iterable[LabelledEvent], policy: Policy) -> Iterator[Choice]:
    """A page counts once, however many readings of it there are."""
    seen = set()
    for example in examples:
        event = example.event
        if example.truth and event.document_type in PAYABLE_TYPES and event.source_text not in seen:
            seen.add(event.source_text)
            yield from _choices_on(
                Subject(event, Invoice.model_validate(example.truth), policy.for_tenant(event.tenant)), example.weight
            )


def _choices_on(subject: Subject[Invoice], weight: float) -> Iterator[Choice]:
    if (page := subject.page) is None:
        return
    fields: dict[ScoredField, _Signed | None] = {
        "invoice_date": _dates(page, subject.document),
        "invoice_number": _numbers(page, subject.document),
        "supplier_name": _names(page, subject.document),
    }
    for field, signed in fields.items():
        if signed:
            wrong = [tuple(sorted(each)) for each in islice(signed[1], _MOST_WRONG)]
            yield Choice(field, _layout_of(subject), weight, tuple(sorted(signed[0])), wrong)


def _dates(page: Page, truth: Invoice) -> _Signed | None:
    if truth.invoice_date is None or not page.dates.find(truth.invoice_date):
        return None
    others = {each.days[0] for each in page.dates.all if truth.invoice_date not in each.days}
    return page.date_roles.signs(truth.invoice_date), map(page.date_roles.signs, sorted(others))


def _numbers(page: Page, truth: Invoice) -> _Signed | None:
    if not (right := page.identifiers.find(truth.invoice_number or "")):
        return None
    codes = (token for token in page.tokens.all if token.kind in ("code", "integer") and not token.is_minor)
    others = map(page.identifiers.find, _others(page, codes, right))
    return page.number_roles.signs(right), (page.number_roles.signs(places) for places in others if places)


def _names(page: Page, truth: Invoice) -> _Signed | None:
    if not truth.supplier_name or not (right := page.names.find(truth.supplier_name)):
        return None
    cells = (cell for row in page.grid.rows for cell in row.cells)
    names = (Place(cell.start + start, cell.start + end) for cell in cells for start, end in parts_of(cell.text))
    others = (name for name in _others(page, names, right) if page.names.find(name))
    return page.parties.signs(truth.supplier_name), map(page.parties.signs, others)


def _others(page: Page, places: Iterable[Located], right: Sequence[Located]) -> Iterator[str]:
    """The different texts that stand anywhere but where the right value does."""
    wrong = (each for each in places if not any(overlap(each, own) for own in right))
    return iter(dict.fromkeys(page.grid.text[each.start : each.end] for each in islice(wrong, 4 * _MOST_WRONG)))


def _layout_of(subject: Subject[Invoice]) -> str:
    """`metadata.group` if there is one. Otherwise a supplier is taken to have one layout."""
    metadata, supplier = subject.event.metadata, subject.document.supplier_name
    group = metadata.get("group") if isinstance(metadata, dict) else None
    return jsontext.digest(group or (supplier and name_key(supplier)) or subject.text)


_PASSES = 12
_STEP = 0.4
_PULL = 1.5
"""Towards the starting weights, as strongly as this many pages' worth of evidence."""
_SUREST = 30


def fit(choices: Sequence[Choice], start: Mapping[str, float]) -> dict[str, float]:
    lessons: list[tuple[Signs, bool, float]] = []
    for choice in sorted(choices):
        lessons.append((choice.right, True, choice.weight))
        lessons += [(signs, False, choice.weight * count) for signs, count in Counter(choice.wrong).items()]
    names = sorted({"bias", *(name for signs, _, _ in lessons for name in signs)})
    weights, squares, order = dict.fromkeys(names, 0.0) | dict(start), dict.fromkeys(names, 1.0), Random(0)
    sums = dict.fromkeys(weights, 0.0)
    for finished in range(_PASSES):
        order.shuffle(lessons)
        for signs, is_right, weight in lessons:
            slope = weight * (is_right - 1 / (1 + exp(min(_SUREST, -score(signs, weights)))))
            for name in ("bias", *signs):
                squares[name] += slope * slope
                weights[name] += _STEP * slope / sqrt(squares[name])
        for name in names:
            weights[name] -= _PULL * _STEP / sqrt(squares[name]) * (weights[name] - start.get(name, 0))
        if finished >= _PASSES // 2:  # the later passes are averaged, which evens out the order of the lessons
            sums = {name: total + weights[name] for name, total in sums.items()}
    return {name: weight for name in sorted(sums) if (weight := round(sums[name] / (_PASSES - _PASSES // 2), 2))}


FOLDS = 4
FALSE_PROOFS = 0.003
"""The share of wrong values that a score may prove."""
_LEAST_PROOF = 1.0
_ENOUGH_FOR_THRESHOLDS = 200


class ErrorRates(Model):
    false_alarms: float
    """The share of right values that their score leaves unproven."""
    caught: float
    """The share of wrong values that it leaves so, each page counting the same."""


class FieldReport(Model):
    field: ScoredField
    pages: int
    layouts: int
    held_out: ErrorRates
    """Each page under weights that were fitted without its layout."""
    before: ErrorRates | None
    """Under the weights that the fit started from."""


class TrainingReport(Model):
    format_version: FormatVersion = 1
    fields: list[FieldReport]


class _Scores(NamedTuple):
    """Each with its weight."""

    right: list[tuple[float, float]]
    wrong: list[tuple[float, float]]


def train(
    choices: Sequence[Choice], start: Mapping[ScoredField, FieldWeights], progress: Callable[[float], None]
) -> tuple[Weights, TrainingReport]:
    """A field with fewer layouts than folds is left out, since nothing could be said of its fit."""
    fitted, reports = {}, []
    for done, field in enumerate(SCORED_FIELDS):
        progress(done / len(SCORED_FIELDS))
        own, earlier = [choice for choice in choices if choice.field == field], start.get(field)
        layouts = sorted({choice.layout for choice in own})
        if len(layouts) < FOLDS:
            continue
        prior, held_out = earlier.features if earlier else {}, _Scores([], [])
        for fold in range(FOLDS):
            tested = set(layouts[fold::FOLDS])
            features = fit([choice for choice in own if choice.layout not in tested], prior)
            _add_scores([choice for choice in own if choice.layout in tested], features, held_out)
        limit = max(_quantile(held_out.wrong, 1 - FALSE_PROOFS), _LEAST_PROOF)
        limit = earlier.proven_from if earlier and len(own) < _ENOUGH_FOR_THRESHOLDS else limit
        fitted[field] = FieldWeights(proven_from=limit, features=fit(own, prior))
        before = earlier and _rates(_add_scores(own, prior, _Scores([], [])), earlier.proven_from)
        rates = _rates(held_out, limit)
        reports.append(FieldReport(field=field, pages=len(own), layouts=len(layouts), held_out=rates, before=before))
    return Weights.model_validate(fitted), TrainingReport(fields=reports)


def _add_scores(choices: Sequence[Choice], features: Mapping[str, float], scores: _Scores) -> _Scores:
    for choice in choices:
        scores.right.append((round(score(choice.right, features), 2), choice.weight))
        scores.wrong.extend(
            (round(score(each, features), 2), choice.weight / len(choice.wrong)) for each in choice.wrong
        )
    return scores


def _quantile(scores: list[tuple[float, float]], share: float) -> float:
    left = share * fsum(weight for _, weight in scores)
    for value, weight in sorted(scores):
        if (left := left - weight) < 0:
            return value
    return 0


def _rates(scores: _Scores, threshold: float) -> ErrorRates:
    def below(weighted: list[tuple[float, float]]) -> float:
        whole = fsum(weight for _, weight in weighted)
        return round(fsum(weight for value, weight in weighted if value < threshold) / (whole or 1), 4)

    return ErrorRates(false_alarms=below(scores.right), caught=below(scores.wrong))
