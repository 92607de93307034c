"""The calibration report. `calibrate --json` prints it."""

from typing import Literal

from pydantic import Field

from crossfoot.messages.answer import Ending, Task, Tokens
from crossfoot.messages.values import FormatVersion, Model
from crossfoot.reports.calibration.shares import Share
from crossfoot.version import VERSION

ThresholdName = Literal["max_false_alarms", "min_coverage", "min_class_coverage"]


class Pattern(Model):
    """The false alarms of one check that share a `detected_pattern`."""

    pattern: str | None
    false_alarms: Share
    event_ids: list[str]
    message: str
    """That of the first event's finding."""


class CheckRow(Model):
    check: str
    shadow: bool
    """It decided nothing: its figures say what it would do."""
    false_alarms: Share
    """Of the correct events on which it ran."""
    patterns: list[Pattern]
    errors_caught: int
    errors_caught_alone: int
    """Those that no other enforced check catches."""


class ErrorClass(Model):
    error_class: str
    share_of_errors: Share
    share_of_documents: Share
    caught: Share
    caught_by: dict[str, int]
    caught_by_chance: int
    """Stopped only by findings that the true extraction gets too."""
    uncovered: Share
    """Accepted with an error of this class, of all documents."""
    uncovered_event_ids: list[str]


class Usage(Model):
    task: Task
    model: str
    calls: int
    endings: dict[Ending, int]
    tokens: Tokens


class SecondPass(Model):
    documents: Share
    """Those about which a model was asked."""
    coverage_without: Share
    false_alarms_without: Share
    errors_added: int
    """Errors that the checks alone accept, and the second pass stops."""
    false_alarms_added: int
    revised_rightly: int
    revised_wrongly: int
    """Accepted after a revision that the label does not bear out."""
    unanswered: int
    """Documents that the model did not answer for. They went to review, whether right or wrong."""
    usage: list[Usage]

    @property
    def tokens(self) -> int:
        return sum(row.tokens.total for row in self.usage)


class Threshold(Model):
    name: ThresholdName
    limit: float
    met: bool
    message: str


class Advice(Model):
    """One setting, and what changing it alone would do to these events."""

    key: str
    value: str
    false_alarms_cleared: int = 0
    false_alarms_added: int = 0
    errors_lost: int = 0
    """Those that are caught now, and would be accepted."""
    errors_gained: int = 0


class Report(Model):
    format_version: FormatVersion = 1
    version: str = VERSION
    policy: str
    documents: int
    weighted: bool
    false_alarms: Share
    """Correct events that were not accepted."""
    coverage: Share
    """Wrong events that were not accepted, or were revised to the truth."""
    uncovered: Share
    """Wrong and accepted, of all documents."""
    stopped: Share
    """Sent to review or rejected, of all documents."""
    checks: list[CheckRow]
    classes: list[ErrorClass]
    second_pass: SecondPass | None
    thresholds: list[Threshold] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)

    @property
    def caught_by_chance(self) -> int:
        return sum(row.caught_by_chance for row in self.classes)
