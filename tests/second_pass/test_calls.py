"""`verify` with the real SDK, against a scripted server."""

import json
import os
import sys
import threading
import tomllib
from contextlib import ExitStack

import pytest

import crossfoot
from crossfoot.api import examine
from crossfoot.files.messages import item_of, read_items
from crossfoot.files.policy import policy_from
from crossfoot.messages.paths import leaves
from tests.support import forked
from tests.support.events import invoice
from tests.support.gate import ROOT
from tests.support.model_server import Failure, Says
from tests.support.waiting import wait_for


def examined(events, **settings):
    items = [item_of(f"line {number}", json.dumps(event).encode()) for number, event in enumerate(events, 1)]
    return list(examine(items, policy_from({"second_pass": {"mode": "all"} | settings})))


def problems(results):
    return [finding.message for each in results for finding in each.verdict.findings]


def test_calls_overlap_up_to_the_limit_and_verdicts_keep_their_order(model):
    def script(call):
        if "HC-D0\n" in call.page:
            wait_for(lambda: len(model.calls) == 12, "all other calls to overtake the first")

    model.script = script
    model.hold()
    threading.Thread(target=lambda: wait_for(lambda: model.in_flight == 4) and model.release()).start()
    results = examined([*(invoice(f"d{n}") for n in range(12)), {"event_id": "broken"}], concurrency=4)
    assert [each.verdict.document_id for each in results] == [*(f"d{n}" for n in range(12)), "broken"]
    assert [each.tokens.total for each in results] == [1150] * 12 + [0]
    assert model.most_in_flight == 4


@pytest.mark.parametrize("trouble", [Failure(529), Failure(429, headers={"retry-after": 0}), b"<html>", b"{}"])
def test_a_passing_failure_is_waited_out(model, trouble):
    model.script = lambda call: trouble if len(model.calls) == 1 else None
    assert crossfoot.verify(invoice("a"), {"second_pass": {"mode": "all"}}).status == "accept"
    assert len(model.calls) == 2


def test_a_page_that_the_api_refuses_is_not_sent_again_and_stops_no_other(model):
    model.script = lambda call: Failure(400, "prompt is too long") if "HC-A\n" in call.page else None
    results = examined([invoice("a"), invoice("b")])
    assert problems(results) == ["there is no second reading: the API refuses the request (400: prompt is too long)"]
    assert len(model.calls) == 2


def test_a_long_retry_after_or_a_spend_limit_ends_at_the_deadline(model):
    model.script = lambda call: Failure(429, "capped", "enforced_spend_limit_reached", {"retry-after": 3600})
    results = examined([invoice(f"d{n}") for n in range(60)], deadline_seconds=2, concurrency=1)
    assert problems(results) == ["there is no second reading: the account cannot spend more (429: capped)"] * 60
    assert len(model.calls) == 1


def test_a_server_that_never_answers_ends_at_the_deadline(model):
    model.hold()
    results = examined([invoice("a")], deadline_seconds=1)
    assert problems(results) == ["there is no second reading: the API did not answer in time"]


def test_no_call_is_made_once_the_days_tokens_are_spent(model):
    results = examined([invoice(f"d{n}") for n in range(4)], daily_tokens=2000, concurrency=1)
    assert [each.verdict.status for each in results] == ["accept", "accept", "review", "review"]
    assert len(model.calls) == 2


@pytest.mark.parametrize(
    ("env", "settings", "complaint"),
    [
        ({"ANTHROPIC_API_KEY": ""}, {}, "ANTHROPIC_API_KEY is not set"),
        ({"ANTHROPIC_API_KEY": "wrong"}, {}, "refuses the key in ANTHROPIC_API_KEY"),
        ({"ANTHROPIC_API_KEY": "“key”"}, {}, "a character that no key has"),
        ({"ANTHROPIC_BASE_URL": "127.0.0.1"}, {}, "ANTHROPIC_BASE_URL is not an address"),
        ({}, {"model": "claude-sonet-5-6"}, 'second_pass.model: .* did you mean "claude-sonnet-5-6"'),
        ({}, {"arbitration": {"model": "opus"}}, 'second_pass.arbitration.model: the API has no model "opus"'),
    ],
)
def test_a_wrong_key_or_model_is_said_before_any_page_is_sent(model, monkeypatch, env, settings, complaint):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(crossfoot.CrossfootError, match=complaint):
        examined([invoice("a")], **settings)
    assert model.calls == []


def test_a_gateway_that_lists_no_models_is_used_and_tells_a_wrong_one_at_the_first_call(model):
    model.lists_models = False
    assert problems(examined([invoice("a")])) == []
    with pytest.raises(crossfoot.CrossfootError, match='has no model "sonnet"'):
        examined([invoice("a")], model="sonnet")


def test_a_key_in_the_environment_switches_nothing_on(model):
    assert (crossfoot.verify(invoice("a")).status, model.calls) == ("accept", [])


def _pipe(stack):
    return [stack.enter_context(os.fdopen(end, mode)) for end, mode in zip(os.pipe(), "rw", strict=True)]


def test_the_command_answers_each_line_of_a_pipe_before_the_next_comes(model, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('[second_pass]\nmode = "all"\n')
    command = [sys.executable, "-m", "crossfoot", "verify", "--policy", policy]
    with ExitStack() as stack:
        (stdin, events), (verdicts, stdout) = (_pipe(stack) for _ in range(2))
        stderr = stack.enter_context((tmp_path / "stderr").open("w"))
        process = forked.start(command, stdin=stdin, stdout=stdout, stderr=stderr)
        stack.callback(process.kill)
        print(json.dumps(invoice("a")), file=events, flush=True)
        assert json.loads(verdicts.readline())["checks"]["second_pass_disagreement"] == "passed"
        model.failure = Failure(401)
        print(json.dumps(invoice("b")), file=events, flush=True)
        assert process.wait(120) == 1
    assert (tmp_path / "stderr").read_text() == "crossfoot: the API refuses the key in ANTHROPIC_API_KEY (401)\n"


def test_the_example_for_the_live_api_makes_every_kind_of_request(model):
    pages = {
        "HALDEN": {"invoice_number": "4471", "supplier_name": "HALDEN MACHINE WORKS LTD", "total": "12,480.00"},
        "Brenneke": {"invoice_number": "RE-2026-0187", "supplier_name": "Brenneke Laborbedarf", "total": "2.499,00"},
    }
    dates = {"HALDEN": "2 March 2026", "Brenneke": "17.02.2026"}

    def script(call):
        name = call.page.split()[0]
        return {} if call.task == "critic" else pages[name] | {"invoice_date": dates[name], "currency": ""}

    model.script, example = script, ROOT / "examples/second_pass"
    right, misread = examine(read_items(example / "events.jsonl"), crossfoot.load_policy(example / "policy.toml"))
    assert (right.verdict.status, misread.verdict.status) == ("accept", "review")
    suggested = {finding.check: finding.suggestion for finding in misread.verdict.findings}
    assert suggested.pop("second_pass_disagreement") is None
    assert set(suggested.values()) == {"12480.00"}
    assert sorted(call.task for call in model.calls) == ["arbitration", "critic", "reading", "reading", "revision"]


def test_the_documented_settings_are_valid_and_complete():
    text = (ROOT / "docs/second-pass.md").read_text().partition("```toml")[2].partition("```")[0]
    tables = tomllib.loads(text)
    settings = policy_from(tables).second_pass.model_dump()
    assert dict(leaves(tables["second_pass"])).keys() == dict(leaves(settings)).keys()


@pytest.mark.parametrize(
    "message",
    [
        "You have reached your specified workspace API usage limits. You will regain access on 2027-01-01.",
        "Your credit balance is too low to access the Anthropic API.",
    ],
)
def test_a_400_that_means_no_money_pauses_every_call(model, message):
    model.script = lambda call: Failure(400, message)
    results = examined([invoice(f"d{n}") for n in range(9)], deadline_seconds=2, concurrency=1)
    assert (len(model.calls), {each[:56] for each in problems(results)}) == (
        1,
        {"there is no second reading: the account cannot spend mor"},
    )


def test_a_key_without_a_workspace_fails_at_the_start_until_one_is_named(model, monkeypatch):
    model.workspace = "wrkspc_1"
    with pytest.raises(crossfoot.CrossfootError, match="set ANTHROPIC_WORKSPACE_ID"):
        examined([])
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    assert problems(examined([invoice("a")])) == []


@pytest.mark.parametrize(("failures", "status"), [(2, "accept"), (9, "review")])
def test_a_reply_that_failed_its_schema_is_asked_for_again_a_few_times(model, failures, status):
    model.script = lambda call: Says(None, "schema_enforcement_failed") if len(model.calls) <= failures else None
    (result,) = examined([invoice("a")])
    assert (result.verdict.status, len(model.calls), result.tokens.total) == (status, 3, 3 * 1150)


def test_a_model_without_structured_outputs_is_refused_at_the_start(model):
    model.capabilities = {"structured_outputs": {"supported": False}}
    with pytest.raises(crossfoot.CrossfootError, match="does not support structured outputs"):
        examined([invoice("a")])


@pytest.mark.parametrize(("name", "taken"), [("7", "image"), ("7", "text"), ("7.pdf", "text")])
def test_an_original_that_is_refused_is_sent_as_what_the_api_takes(model, caplog, name, taken):
    def respond(method, path, headers, body):
        if method == "POST":
            content = body["messages"][0]["content"]
            sent.append(content[0]["type"])
            if sent[-1] != taken:
                return Failure(400, f"cannot read {event['source_url']}")
            if taken == "image":  # the scripted model reads only text
                content[:] = [{"type": "text", "text": f"<document-0>\n{event['source_text']}\n</document-0>"}]
        return answer(method, path, headers, body)

    event = invoice("a") | {"source_url": f"https://files.example/{name}?signature=secret"}
    sent, answer, model.respond = [], model.respond, respond
    assert examined([event], originals_from=["https://files.example/"])[0].verdict.status == "accept"
    assert (sent[0], sent[-1], "secret" in caplog.text) == ("document", taken, False)
