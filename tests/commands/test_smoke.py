"""`pawl smoke` against a scripted model, which behaves as Pawl assumes or departs from it in one way."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest
from click.testing import CliRunner
from services import SERVICES

from pawl.cli.main import pawl
from pawl.commands.smoke import CUT_TOKENS, WORD
from pawl.testing import ScriptedModel, Turn, say

SONNET = {"input": 2, "output": 10, "cache_read": 0.1, "cache_write": 2.5}
FREE = "model: small\nprices: {small: {input: 0, output: 0}}\ncontext: {max_tokens: 8000}\n"


def faithful(request):
    last = json.dumps(request["messages"][-1])
    if "tool_result" in last:
        return say(f"It holds {WORD}.")
    if "read_file" in last:
        field = request["tools"][0]["input_schema"]["required"][0]
        return Turn(calls=[("read_file", {field: "To find the word.", "path": "word.txt"})])
    if request["max_tokens"] == CUT_TOKENS:
        return Turn(text="Once", stop_reason="max_tokens", output_tokens=CUT_TOKENS)
    return Turn(text="ready", thinking="A scripted summary.")


@pytest.fixture
def smoke(tmp_path, monkeypatch):
    def run(model, *flags, settings="model: claude-sonnet-5-6\n"):
        (tmp_path / "agent.yaml").write_text(settings)
        monkeypatch.chdir(tmp_path)
        with model:
            for name, value in model.env.items():
                monkeypatch.setenv(name, value)
            result = CliRunner().invoke(pawl, ["smoke", "--json", *flags], catch_exceptions=False)
        report = json.loads(result.stdout)
        model.cost = Decimal(str(report["cost_usd"]))
        model.details = {check["check"]: check["detail"] for check in report["checks"]}
        results = {check["check"]: check["result"] for check in report["checks"]}
        assert result.exit_code == ("differs" in results.values())
        return results

    return run


def named(results, result):
    return {check for check in results if results[check] == result}


def test_a_service_that_behaves_as_assumed_passes_and_the_bill_is_counted(smoke):
    results = smoke(model := ScriptedModel(faithful))
    assert set(results) - named(results, "ok") == {"overflow", "output limit", "failures"}
    assert named(results, "differs") == set()
    assert model.violations == []
    assert model.cost == model.bill(SONNET)
    assert "purpose" in model.requests[0]["tools"][0]["input_schema"]["required"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", SERVICES.values(), ids=SERVICES)
def test_it_works_through_every_provider(smoke, kind):
    results = smoke(model := kind(faithful), settings=f"provider: {kind.provider}\nmodel: {kind.model}\n")
    assert named(results, "differs") == set(), model.details
    assert named(results, "ok") >= {"free request", "tool call", "tool result", "cut reply", "usage"}
    assert model.violations == []


def test_the_ceiling_that_it_suggests_lets_the_whole_output_limit_be_tried(smoke):
    smoke(model := ScriptedModel(faithful))
    suggested = model.details["output limit"].partition("--max-cost ")[2].split()[0]
    results = smoke(model := ScriptedModel(faithful), "--max-cost", suggested)
    assert results["output limit"] == "ok"
    assert model.requests[-1]["max_tokens"] == 64_000


@pytest.mark.parametrize("ceiling", ["0.5", "0.08", "0.001"])
def test_a_model_that_uses_every_token_stays_under_the_ceiling(smoke, ceiling):
    model = ScriptedModel(lambda request: replace(faithful(request), output_tokens=request["max_tokens"]))
    results = smoke(model, "--max-cost", ceiling)
    assert model.bill(SONNET) <= Decimal(ceiling)
    assert results["output limit"] == "cannot be checked"


def test_a_refusal_is_shown_and_nothing_is_sent_after_it(smoke):
    details = {"category": "reasoning_extraction", "explanation": "Scripted."}
    results = smoke(model := ScriptedModel([Turn(stop_reason="refusal", stop_details=details)]))
    assert named(results, "differs") == {"login, prompt"}
    assert "reasoning_extraction" in model.details["login, prompt"]
    assert len(model.requests) == 1


def test_nothing_is_sent_after_a_content_filter(smoke):
    filtered = Turn(status=400, error="Output blocked by content filtering policy")
    model = ScriptedModel(lambda request: filtered if len(request["messages"]) > 1 else faithful(request))
    assert named(smoke(model), "differs") == {"tool result"}
    assert len(model.requests) == 2


def test_a_bad_login_is_one_difference_and_one_request(smoke):
    results = smoke(model := ScriptedModel([Turn(status=401)]))
    assert named(results, "differs") == {"login, prompt"}
    assert len(model.requests) == 1


DEPARTURES = {
    "tool call": lambda request, turn: say("read_file(word.txt)") if turn.calls else turn,
    "tool result": lambda request, turn: say("No idea.") if WORD in turn.text else turn,
    "effort": lambda request, turn: Turn(status=400) if '"effort": "low"' in json.dumps(request) else turn,
    "thinking": lambda request, turn: replace(turn, thinking=""),
    "cut reply": lambda request, turn: replace(turn, stop_reason=None),
    "output limit": lambda request, turn: Turn(status=400) if request["max_tokens"] > 8192 else turn,
    "reservation": lambda request, turn: replace(turn, added_tokens=30_000) if turn.calls else turn,
}


@pytest.mark.slow
@pytest.mark.parametrize("check", DEPARTURES)
def test_a_departure_shows_in_its_own_line_alone(smoke, check):
    model = ScriptedModel(lambda request: DEPARTURES[check](request, faithful(request)))
    assert named(smoke(model), "differs") == {check}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"model": "other"}, {"model"}),
        ({"usage": {"input_tokens": 0, "output_tokens": 0}}, {"usage", "one-hour cache"}),
        ({"usage": {"input_tokens": 5000, "output_tokens": 9}}, {"cache read", "one-hour cache"}),
    ],
)
def test_a_gateway_that_changes_the_reply_is_noticed(smoke, changed, expected):
    class Gateway(ScriptedModel):
        def _message(self, *arguments):
            return super()._message(*arguments) | changed

    assert named(smoke(Gateway(faithful)), "differs") == expected


def test_an_overflow_is_tried_on_a_free_model_and_its_wording_judged(smoke):
    def odd(request):
        return Turn(status=400, error="Bad input.") if len(json.dumps(request)) > 32_000 else faithful(request)

    assert smoke(ScriptedModel(faithful, window=8000), settings=FREE)["overflow"] == "ok"
    assert smoke(ScriptedModel(odd), settings=FREE)["overflow"] == "differs"
    assert smoke(ScriptedModel(faithful), settings=FREE)["overflow"] == "cannot be checked"


def test_without_a_key_it_says_so_and_sends_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = CliRunner().invoke(pawl, ["smoke"])
    assert result.exit_code == 2
    assert "ANTHROPIC_API_KEY is not set" in result.output


def test_the_users_own_output_limit_is_the_one_that_is_tried(smoke):
    results = smoke(model := ScriptedModel(faithful), settings="max_output_tokens: 300\n")
    assert results["output limit"] == "ok"
    assert max(request["max_tokens"] for request in model.requests) == 300
