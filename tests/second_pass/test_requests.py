import json
import re

import pytest

from crossfoot.files.policy import load_policy
from crossfoot.judge import read_event
from crossfoot.messages.answer import Answer, TokenCounts
from crossfoot.register.cases import ReadingCase, read_case
from crossfoot.second_pass import advance
from crossfoot.second_pass.prompts import SCHEMAS
from crossfoot.second_pass.requests import RecordedAnswers, Reply, Request
from tests.second_pass.scripted import NOW
from tests.stored.test_first_release import FOLDER, values
from tests.support.model_server import Call

ANSWERED = [case for case in map(read_case, values("cases")) if isinstance(case, ReadingCase) and case.answers]


def test_the_page_is_squeezed_and_keeps_its_columns():
    page = f"Bill to{' ' * 40}Ship to   \n\n \n\n{' ' * 47}Quay 4\nTotal    1 250,00  EUR"
    sent = Call(Request("reading", "m", page, form="invoice").parameters()).page
    assert sent == "Bill to      Ship to\n\n      Quay 4\nTotal  1 250,00  EUR"


@pytest.mark.parametrize("form", ["invoice", "contract"])
def test_a_reading_is_told_of_the_fields_of_its_schema_and_no_others(form):
    prompt = Request("reading", "m", "page", form=form).parameters()["system"][0]["text"]
    assert set(re.findall(r"^- ([a-z].*?):", prompt, re.MULTILINE)) == set(SCHEMAS[form]["properties"])


def test_answers_to_the_first_prompts_are_not_asked_for_again():
    policy = load_policy(FOLDER / "policy.toml")
    assert {answer.task for case in ANSWERED for answer in case.answers} == {"reading", "arbitration"}
    for case in ANSWERED:
        verdict = advance(read_event(case.message), case.provisional, policy, case.answers, NOW)
        assert verdict.status == case.provisional.status


def test_a_batch_that_was_sent_with_the_first_prompts_is_collected():
    case = ANSWERED[0]
    stored = case.answers[0]
    request = Request("reading", stored.model, read_event(case.message).source_text, form="invoice")
    text = json.dumps(dict.fromkeys(SCHEMAS["invoice"]["properties"], "") | stored.values)
    answer = request.answered_in_batch({stored.key: Reply("end_turn", text, TokenCounts())})
    assert (answer.key, answer.prompt_version, answer.values) == (stored.key, 1, stored.values)
    assert RecordedAnswers([answer]).answer_to(request) == answer
    assert RecordedAnswers([answer]).answer_to(Request("reading", stored.model, "another", form="invoice")) is None


def test_an_earlier_arbitration_serves_although_fewer_fields_are_now_in_dispute():
    key = Request("arbitration", "m", "page", '["supplier_name","total"]').key_under(1)
    answer = Answer(key=key, task="arbitration", model="m", prompt_version=1, ending="answered")
    assert RecordedAnswers([answer]).answer_to(Request("arbitration", "m", "page", '["total"]')) == answer
