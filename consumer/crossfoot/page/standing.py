"""How one value fares in a role. Its score decides, except where the labels leave no doubt."""

from typing import NamedTuple

from crossfoot.page.candidates import Candidate
from crossfoot.page.labels import Label
from crossfoot.page.scoring import NO_CANDIDATE, best_of, score
from crossfoot.page.text import Located
from crossfoot.policy.evidence import FieldWeights, ScoredField


class _Role(NamedTuple):
    own: tuple[str, ...]
    """The labels that name it."""
    plainest: str | None
    """The feature with which a rival outranks a value that lacks it. None where a page often has several."""
    against: tuple[str, ...] = ()
    """The features that give a value another role."""
    never: tuple[str, ...] = ()
    """Those that do so whatever the score."""
    outranked_below: float = -1.0
    """The lead below which a vaguer label yields to the plainest."""


_NO_TOTALS = ("subtotal", "tax", "discount", "change", "tendered", "arrears", "withheld")
_NO_NAME = ("label_third_party", "only_label_words", "only_in_priced_rows", "has_bank")
_ROLES: dict[ScoredField, _Role] = {
    "total": _Role(
        ("label_grand_total", "label_total", "label_amount_due"),
        "label_stands",
        tuple(f"label_{role}" for role in _NO_TOTALS),
    ),
    "invoice_date": _Role(("label_issue", "label_plain"), "label_issue", ("label_other",), ("label_due",), 2),
    "due_date": _Role(("label_due",), "label_due"),
    "invoice_number": _Role(("label_own", "label_own_title"), "label_own", ("label_order", "label_buyer")),
    "purchase_order": _Role(("label_order",), None, ("label_own", "label_own_title", "label_buyer")),
    "supplier_name": _Role(("label_supplier",), "label_supplier", ("label_buyer", *_NO_NAME), ("label_addressee",)),
    "customer_name": _Role(("label_buyer",), None, _NO_NAME),
}
_BEHIND = -2.0
_IN_BOTH_ROLES = frozenset({"only_date", "repeated"})


class Standing:
    def __init__(
        self, field: ScoredField, own: list[Candidate], rivals: list[Candidate], weights: FieldWeights
    ) -> None:
        """The first of `own` is the value, which stands as well as the best of them."""
        self.candidate, self.weights, self._role = own[0], weights, _ROLES[field]
        self._features = set().union(*(each.features for each in own))
        rival = best_of(rivals, weights)
        self.lead = round(
            max(score(each, weights) for each in own) - (score(rival, weights) if rival else NO_CANDIDATE), 2
        )
        """Its score less the best of the others'. A lead of 2 is odds of about seven to one."""
        plainest = self._role.plainest
        self._outranking = next((each for each in rivals if plainest in each.features - self._features), None)
        self._has_a_labelled_rival = any(not each.features.isdisjoint(self._role.own) for each in rivals)
        self.better = (rival if self.lead < 0 else None) or (self._outranking if self.is_contradicted else None)
        """The rival that leads or outranks it."""

    @property
    def is_contradicted(self) -> bool:
        role, features = self._role, self._features
        is_labelled = not features.isdisjoint(role.own)
        is_another = not is_labelled and not features.isdisjoint(role.against)
        if not is_labelled and not features.isdisjoint(role.never) and not features >= _IN_BOTH_ROLES:
            return True
        if self.lead >= 0 and "sum_of_two_before" in features and "label_subtotal" not in features:
            return False  # where OCR slips a row, the labels are wrong and the sum is right
        if is_another and role.plainest and self._has_a_labelled_rival and self.lead < -_BEHIND:
            return True
        if self._outranking and is_labelled and self.lead < role.outranked_below:
            return True
        is_behind = self.lead < _BEHIND and (is_another or self._outranking is not None)
        return is_behind or self.lead < self.weights.contradicted_below

    @property
    def proving_label(self) -> tuple[Located, Label] | None:
        """The place at which a label proves the value, and that label."""
        labelled = self.candidate.labelled
        found = next((labelled[name] for name in self._role.own if name in labelled), None)
        is_the_plainest = self._role.plainest in self._features and not self._has_an_equal
        return found if self.lead >= (_BEHIND if is_the_plainest else 0) and not self.is_contradicted else None

    @property
    def has_a_clear_lead(self) -> bool:
        return self.lead >= self.weights.proven_from and (self._outranking is None or self.lead >= -_BEHIND)

    def reasons(self, count: int = 3) -> list[str]:
        """The features that weigh most in the direction of its lead."""
        sign, weights = 1 if self.lead >= 0 else -1, self.weights.features
        weighed = sorted((-sign * weights.get(name, 0), name) for name in self.candidate.features - {"bias"})
        return [name for weight, name in weighed[:count] if weight < 0]

    @property
    def _has_an_equal(self) -> bool:
        return self.better is not None and not self.better.features.isdisjoint(self._role.own[:2])
