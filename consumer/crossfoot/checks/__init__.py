"""What a check is, and how a list of them is run.

A check is a pure function from a subject to its findings: none if it passed, and None if it could not run.
Its name is the function's name. Its docstring is its documentation: the first paragraph says when it fails,
and a paragraph that starts "Cannot see:" gives its blind spot.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from typing import Any, Generic, TypeVar, TypeVarTuple

from crossfoot.messages.event import DOCUMENT_TYPES, INVOICE_TYPES, PAYABLE_TYPES, DocumentType, Event
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK, Finding, Span, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.verdict import Result
from crossfoot.page import Page
from crossfoot.page.text import cached_property
from crossfoot.policy import Policy
from crossfoot.text.limits import EXACT_ARITHMETIC, PageTooLarge

# What nearly every check needs, beside the names that are defined here.
__all__ = [
    "DOCUMENT_TYPES",
    "INVOICE_TYPES",
    "MAX_FINDINGS_PER_CHECK",
    "PAYABLE_TYPES",
    "Finding",
    "Invoice",
    "Page",
    "quote",
]

_BLIND_SPOT = "Cannot see: "

Findings = list[Finding] | None
Pages = list[tuple[dict[str, Any], Page]]
"""One event's page as it has been read so far, by the settings. Judging the event again then costs far less."""
D = TypeVar("D")
S = TypeVar("S")
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


@dataclass
class Subject(Generic[D]):
    """One document under one policy."""

    event: Event
    document: D
    policy: Policy
    unsettled: list[Finding] = field(default_factory=list)
    """On values that were copied as printed, and have two meanings."""
    pages: Pages = field(default_factory=list, repr=False)
    excess: str | None = None
    """The limit that the page is past, once `page` has been asked for."""
    _worked_out: dict[object, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def text(self) -> str | None:
        """The page text, or None where there is none to read."""
        text = self.event.source_text
        return text if text and not text.isspace() else None

    @cached_property
    def page(self) -> Page | None:
        """The page as the checks read it, or None where there is no text or too much."""
        if self.text is None:
            return None
        order = self.policy.dates.order
        settings: dict[str, Any] = {
            "currency": getattr(self.document, "currency", None),
            "extra_words": self.policy.vocabulary,
            "date_order": None if order == "unknown" else order,
        }
        page = next((page for others, page in self.pages if others == settings), None)
        if page is None:
            try:
                page = Page(self.text, words=self.event.words, document_type=self.event.document_type, **settings)
            except PageTooLarge as error:
                self.excess = str(error)
                return None
            self.pages.append((settings, page))
        return page

    def once(self, work: Callable[["Subject[D]", *Arguments], T], *arguments: *Arguments) -> T:
        """The result of `work(self, *arguments)`, shared between the checks that ask for it."""
        key = (work, arguments)
        if key not in self._worked_out:
            self._worked_out[key] = work(self, *arguments)
        result: T = self._worked_out[key]
        return result

    def tolerance(self: "Subject[Invoice]") -> Decimal:
        """For a user's own check. Crossfoot's go through `slack_of`, which tells a replay what they relied on."""
        return self.policy.tolerance_for(self.document.currency, self.document.total)


@dataclass(frozen=True)
class Check(Generic[S]):
    name: str
    run: Callable[[S], Findings]
    document_types: frozenset[DocumentType]
    asks_for_a_look: bool
    """A finding asks a person to make sure, and does not say that a value is wrong. Confirming needs no override."""
    always_enforced: bool
    fails_when: str
    details: tuple[str, ...]
    cannot_see: str | None


def check(
    *,
    document_types: Iterable[DocumentType] = INVOICE_TYPES,
    asks_for_a_look: bool = False,
    always_enforced: bool = False,
) -> Callable[[Callable[[S], Findings]], Check[S]]:
    def describe(run: Callable[[S], Findings]) -> Check[S]:
        first, *rest = (" ".join(paragraph.split()) for paragraph in (inspect.getdoc(run) or "").split("\n\n"))
        details = tuple(text for text in rest if not text.startswith(_BLIND_SPOT))
        blind_spot = next((text.removeprefix(_BLIND_SPOT) for text in rest if text.startswith(_BLIND_SPOT)), None)
        types = frozenset(document_types)
        return Check(run.__name__, run, types, asks_for_a_look, always_enforced, first, details, blind_spot)

    return describe


def flag(field: str | None, pattern: str, message: str, **evidence: str | Decimal | Span | None) -> Finding:
    """A finding on a field, or on the whole document. `evidence` is any of a finding's other fields."""
    return Finding.model_validate({"field": field, "detected_pattern": pattern, "message": message, **evidence})


def run_checks(
    checks: Iterable[Check[S]], subject: S, document_type: DocumentType, policy: Policy
) -> tuple[dict[str, Result], list[Finding]]:
    """Run the checks that apply to this type of document, each in the mode that the policy gives it."""
    results: dict[str, Result] = {}
    all_findings: list[Finding] = []
    modes = policy.checks
    with localcontext(EXACT_ARITHMETIC):
        for each in checks:
            if document_type not in each.document_types:
                continue
            mode = modes.get(each.name)
            try:
                findings = None if mode == "off" else each.run(subject)
            except Exception as error:
                if _is_the_machines_fault(error, each):
                    raise
                # A fault in one check must neither stop the partition nor let the document through.
                message = f"the check itself failed with {type(error).__name__}"
                findings = [flag(None, "check_crashed", message)]
            if not findings:
                results[each.name] = "skipped" if findings is None else "passed"
                continue
            results[each.name] = "failed"
            for finding in findings[:MAX_FINDINGS_PER_CHECK]:
                finding.check, finding.shadow = each.name, mode == "shadow"
                all_findings.append(finding)
    return results, all_findings


def _is_the_machines_fault(error: Exception, failed: Check[Any]) -> bool:
    """A check of Crossfoot's own opens only the files that were installed with it. A user's may open anything."""
    is_built_in = failed.run.__module__.startswith("crossfoot.")
    return isinstance(error, MemoryError) or (is_built_in and isinstance(error, OSError | ImportError))
