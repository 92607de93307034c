"""A question for a model, as a value."""

from dataclasses import dataclass

from crossfoot.documents.answer import Task


@dataclass(frozen=True)
class Request:
    task: Task
    model: str
    page: str
    question: str = ""
