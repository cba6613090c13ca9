"""One suite for every provider: its real SDK, over HTTP, against the scripted model in that provider's protocol."""

import json
import os
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest
from host import ADD, PRICE, STUBS, bash, solve, write
from services import SECRET, SERVICES

from pawl.core.errors import PawlError
from pawl.kit.load import Kit
from pawl.models import limits, metered, sdk
from pawl.models.conversation import Conversation
from pawl.models.provider import ModelError, Query
from pawl.models.providers import Providers
from pawl.models.request import eager
from pawl.testing import Turn, call, say

slow = pytest.mark.slow
TOOL = {"name": "look", "description": "Look.", "input_schema": {"type": "object", "properties": {}}}


@pytest.fixture(params=SERVICES)
def kind(request, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setattr(metered, "FIRST_WAIT", 0.01)
    return SERVICES[request.param]


@pytest.fixture
def connect(kind, tmp_path):
    """A service with this script, and Pawl's provider for it."""
    with ExitStack() as stack:

        def start(turns=(), **settings):
            service = stack.enter_context(kind(turns))
            os.environ.update(service.env)
            kit = Kit(tmp_path, {"provider": kind.provider, "model": kind.model, **settings})
            return service, stack.enter_context(closing(Providers(kit.settings))).main

        yield start


@pytest.fixture
def project(kind, make_host):
    """A project on this provider, whose model follows `turns`."""

    def make(turns, *features, window=None, **settings):
        host = make_host(*features, provider=kind.provider, model=kind.model, **settings)
        host.model = host.closing.enter_context(kind(turns, window))
        os.environ.update(host.model.env)
        return host

    return make


def query(**options):
    return Query(Conversation("Be brief.", eager([TOOL]), "Hello."), 2000, **options)


def failure(provider):
    with pytest.raises(ModelError) as caught:
        provider.send(query())
    return caught.value


def bill(host):
    """Bedrock's regional endpoints cost a tenth more."""
    return float(host.model.bill(PRICE)) * (1.1 if host.model.provider == "bedrock" else 1)


def test_a_reply_arrives_in_the_journals_form_and_costs_what_was_billed(connect):
    service, provider = connect([replace(call("look", at="é"), text="I look."), say("Done.")])
    provider.check_key()
    first, second = provider.send(query(effort="low")), provider.send(query())
    thinking, text, use = first["content"]
    assert (thinking["type"], text["text"], use["input"]["at"]) == ("thinking", "I look.", "é")
    assert (first["stop_reason"], second["stop_reason"]) == ("tool_use", "end_turn")
    assert [request.get("output_config") for request in service.requests] == [{"effort": "low"}, None]
    assert (service.requests[0]["model"], service.requests[0]["max_tokens"]) == (service.model, 2000)
    rates = dict(zip(PRICE, provider.price, strict=False))
    assert sum(provider.price.cost(each["usage"]) for each in (first, second)) == service.bill(rates)
    assert not service.violations


@pytest.mark.parametrize(
    ("turn", "cure", "billed"),
    [
        (Turn(status=529), "retry", False),
        (Turn(status=429, retry_after=7, error="Check your billing details."), "retry", False),
        (Turn(status=429, error="insufficient_quota"), "none", False),
        (Turn(status=500, error="Your input exceeds the context window of this model."), "compact", False),
        (Turn(status=403), "none", False),
        (Turn(text="Half", fault="cut"), "retry", True),
        (Turn(text="Half", fault="drop"), "retry", True),
        (Turn(text="Half", fault="error_event"), "retry", True),
    ],
)
def test_a_failure_is_sorted_and_the_sdk_never_sends_again(connect, turn, cure, billed):
    service, provider = connect([turn, say("Too late.")])
    error = failure(provider)
    assert (error.cure, error.billed, error.usage, error.wait) == (cure, billed, None, turn.retry_after or 0)
    assert len(service.requests) == 1


def test_silence_ends_a_call_that_counts_as_billed(connect):
    error = failure(connect([Turn(text="Half", fault="stall")], stall_seconds=1)[1])
    assert (error.cure, error.billed) == ("retry", True)
    assert "Timeout" in str(error)


@pytest.mark.parametrize("kind", ["anthropic", "bedrock", "vertex"], indirect=True)
def test_arguments_are_streamed_as_they_are_written_or_else_silence_is_allowed_for(connect):
    unknown = Turn(status=400, error="tools.0.custom.eager_input_streaming: Extra inputs are not permitted")
    service, provider = connect([say("One."), unknown, say("Two."), say("Three.")])
    provider.send(query())
    assert provider.open().timeout.read == sdk.STALL_SECONDS
    assert [provider.send(query())["content"][-1]["text"] for _ in range(2)] == ["Two.", "Three."]
    assert [body["tools"][0].get("eager_input_streaming") for body in service.bodies] == [True, True, None, None]
    assert provider.open().timeout.read == sdk.QUIET_STALL_SECONDS


def test_a_closed_port_costs_nothing_and_doctor_names_it(connect, monkeypatch):
    service, provider = connect()
    monkeypatch.setenv(next(name for name in service.env if name.endswith("BASE_URL")), "http://127.0.0.1:9")
    error = failure(provider)
    assert (error.cure, error.billed) == ("retry", False)
    assert "No answer from http://127.0.0.1:9" in provider.probe()


def test_what_follows_the_last_event_is_not_read(connect):
    service, provider = connect([say("Whole.")])
    service.trailer = "event: data\ndata: not JSON\n\n"
    assert provider.send(query())["content"][-1]["text"] == "Whole."


def test_a_refused_login_names_this_providers_credentials(connect):
    service, provider = connect()
    service.login = "another"
    wanted = {"anthropic": "ANTHROPIC_API_KEY", "bedrock": "AWS", "vertex": "Google", "openai": "OPENAI_API_KEY"}
    with pytest.raises(PawlError) as caught:
        provider.probe()
    for text in (caught.value.fix, str(failure(provider))):
        assert [name for name, word in wanted.items() if word in text] == [service.provider]


def test_a_missing_login_asks_only_for_this_providers(connect, monkeypatch):
    service, provider = connect()
    for name in service.env:
        if "KEY" in name or "CREDENTIALS" in name:
            monkeypatch.delenv(name)
    with pytest.raises(PawlError) as caught:
        Providers(provider._settings).main.check_key()
    wanted = {"anthropic": "ANTHROPIC_API_KEY", "bedrock": "AWS", "vertex": "Google", "openai": "OPENAI_API_KEY"}
    assert [name for name, word in wanted.items() if word in str(caught.value)] == [service.provider]


def test_the_probe_is_free_and_tells_a_wrong_model_from_a_missing_route(connect):
    service, provider = connect()
    assert provider.probe() == ""
    assert (len(service.bodies), service.usage) == (1, [])
    service.free_route = Turn(status=404, error="Not Found")
    assert "may lack this route" in provider.probe()
    service.free_route = Turn(status=404, error=f"model: {service.bodies[0]['model']}")
    with pytest.raises(PawlError, match="Check `model`"):
        provider.probe()


@slow
def test_a_feature_is_built_billed_exactly_and_the_login_is_seen_nowhere(project):
    host = project([bash("env"), *solve()])
    result = host.run()
    assert (result.exit_code, host.read("sums.py")) == (0, ADD)
    assert result.report["cost_usd"] == pytest.approx(bill(host), abs=1e-4)
    assert host.model.usage[-1]["cache_read_input_tokens"] > 0
    assert (
        sum(block["type"] == "thinking" for each in host.model.requests[-1]["messages"] for block in each["content"])
        == 2
    )
    assert all(reply["scripted"] for reply in host.events("model_replied"))
    assert "PATH=" in host.model.told(0)
    for hidden in (SECRET, "account.json"):
        assert hidden not in host.model.sent() + json.dumps(host.events()) + result.stderr


@slow
@pytest.mark.parametrize("trouble", ["none", "no usage", "broken streams"])
def test_the_ceiling_holds_against_a_model_that_writes_all_it_may(project, trouble):
    def no_usage(event):
        return {**event, "message": {**event["message"], "usage": None}} if "message" in event else event

    turns = [replace(bash(f"echo {n}"), output_tokens=10**6) for n in range(30)]
    if trouble == "broken streams":
        turns = [replace(turn, fault="cut") for turn in turns]
    host = project(turns, rails={"max_cost_usd": 0.5}, max_output_tokens=12_000)
    if trouble == "no usage":
        host.model.edit = no_usage
    result = host.run()
    assert (result.exit_code, host.statuses()) == (3, {"add": "pending"})
    assert 0.25 < bill(host) <= result.report["cost_usd"] + 1e-4 <= 0.5001


@slow
def test_calls_that_are_cut_or_not_json_never_run_and_one_id_serves_two(project):
    def one_id(event):
        block = event.get("content_block", {})
        return {**event, "content_block": {**block, "id": "same"}} if "id" in block else event

    pair = Turn(text="Both \ud83d", calls=[*bash("echo first-$((1+1))").calls, *bash("echo second-$((1+1))").calls])
    cut, garbled = replace(write("cut.txt", "x"), stop_reason="max_tokens"), replace(bash("x"), fault="bad_json")
    host = project([cut, garbled, pair, *solve()])
    host.model.edit = one_id
    assert host.run().exit_code == 0
    assert "cut.txt" not in host.kept()
    assert "JSON" in host.model.sent(2).removeprefix(host.model.sent(1))
    assert "first-2" in host.model.sent()
    assert "second-2" in host.model.sent()
    assert "\\ud83d" not in json.dumps(host.model.bodies)


@slow
def test_outages_and_a_usage_limit_are_waited_out(project, monkeypatch):
    slept = []
    monkeypatch.setattr(limits, "sleep_until", lambda until, _: slept.append(until))
    host = project([Turn(status=529), Turn(status=429, retry_after=3600), *solve()])
    result = host.run()
    assert (result.exit_code, len(slept), len(host.events("model_failed"))) == (0, 1, 2)
    assert result.report["cost_usd"] == pytest.approx(bill(host), abs=1e-4)


@slow
def test_an_overflow_is_compacted(project):
    overflow = Turn(status=400, error="Your input exceeds the context window of this model.")
    host = project([bash("echo one"), bash("echo two"), overflow, *solve()])
    assert host.run().exit_code == 0
    assert len(host.model.requests[-2]["messages"]) == 1


@slow
@pytest.mark.parametrize(
    "refusal",
    [Turn(stop_reason="refusal"), Turn(status=400, error="Output blocked by content filtering policy")],
    ids=["reply", "error"],
)
def test_a_refusal_blocks_its_feature_and_is_never_sent_again(project, refusal):
    negate = STUBS[: STUBS.rindex("raise")] + "return -a\n"
    host = project([refusal, *solve(negate)], "add", "negate", rails={"max_attempts": 2})
    assert host.run().exit_code == 1
    assert host.statuses() == {"add": "blocked", "negate": "done"}
    assert (len(host.model.requests), len(host.events("refused"))) == (3, 1)


@slow
def test_doctor_and_init_try_the_providers_own_login(project):
    host = project([])
    checks = {check["check"]: check["result"] for check in json.loads(host.cli("doctor", "--json").stdout)["checks"]}
    assert (checks["price"], checks["key"], checks["service"], host.model.usage) == ("ok", "ok", "ok", [])
    host.model.login = "another"
    assert host.cli("doctor").exit_code == 2
    if host.model.provider != "anthropic":
        assert "ANTHROPIC_API_KEY" not in host.cli("init").output
