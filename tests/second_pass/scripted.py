"""Takes a document through `advance` without a server, and makes invoice 4471."""

import json
import re
from copy import deepcopy
from datetime import UTC, datetime

from crossfoot.files.policy import policy_from
from crossfoot.judge import judge, read_event
from crossfoot.local.demo import sample_events
from crossfoot.messages.answer import TokenCounts
from crossfoot.second_pass import advance
from crossfoot.second_pass.requests import Reply
from tests.support.model_rules import request_fault
from tests.support.model_server import Call, Says

NOW = datetime(2026, 12, 1, tzinfo=UTC)
_HALDEN = next(event for event in sample_events() if event["event_id"] == "halden-4471")


def invoice_4471(printed_total="12,480.00", read_as="1248.00"):
    event = deepcopy(_HALDEN)
    page = event["source_text"].replace("12,480.00", printed_total)
    return event | {"source_text": page, "extraction": event["extraction"] | {"total": read_as}}


def echo(call):
    """A model that aims to please: it ignores the page, and answers with the last value that a request hints at."""
    question = dict(call.question)
    field, recorded = question.pop("field"), question.pop("recorded_value")
    said = json.dumps({name: each for name, each in question.items() if name not in ("line", "turned_down")})
    hints = re.findall(r'(?<=\\")[^"\\]+(?=\\")|\b[A-Z]{3}\b|(?<![\w\[])-?\d[\d.,-]*\d', said)
    return {field: next((hint for hint in reversed(hints) if hint != recorded), recorded or "")}


class Course:
    """`script` is as the model server's; a mapping of tasks to what it would give will also do."""

    def __init__(self, message, second_pass, script=None, **tables):
        self.event, self.policy = read_event(message), policy_from({"second_pass": second_pass, **tables})
        self.provisional, self.calls, self.answers = judge(self.event, self.policy, NOW), [], []
        before = self.provisional.to_json()
        while isinstance(outcome := advance(self.event, self.provisional, self.policy, self.answers, NOW), list):
            self.answers += [self._answer(request, script or {}) for request in outcome]
        self.verdict = outcome
        assert self.provisional.to_json() == before
        assert outcome.verdict_id == self.provisional.verdict_id
        stored = [type(answer).from_json(answer.to_json()) for answer in reversed(self.answers)]
        assert advance(self.event, self.provisional, self.policy, stored, NOW) == outcome

    @property
    def tasks(self):
        return [call.task for call in self.calls]

    def _answer(self, request, script):
        assert request_fault(request.parameters()) is None
        call = Call(request.parameters())
        self.calls.append(call)
        said = script(call) if callable(script) else script.get(call.task)
        says = said if isinstance(said, Says) else Says(json.dumps(call.answer(said or {})))
        text = json.dumps(call.answer({})) if says.text is None else says.text
        return request.answered(Reply(says.stop_reason, text, TokenCounts()))
