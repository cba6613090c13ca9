"""The scripted model, driven by the real SDK."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import anthropic
import pytest

from pawl.testing import ScriptedModel, Turn, call, say

TOOLS = [{"name": name, "input_schema": {"type": "object"}} for name in ("read_file", "give_up")]
HELLO = {"role": "user", "content": "Hello"}
MARKER = {"type": "ephemeral"}


@pytest.fixture(scope="module")
def sdk():
    return anthropic.Anthropic(api_key="dummy", base_url="http://127.0.0.1:9", max_retries=0)


@pytest.fixture
def ask(sdk):
    def ask(model, messages=(HELLO,), name="claude-sonnet-5-6", **options):
        client = sdk.with_options(base_url=model.url)
        with client.messages.stream(model=name, messages=messages, **{"max_tokens": 500, **options}) as stream:
            return stream.get_final_message()

    return ask


def answered(reply, text="fine"):
    """A reply and the user turn after it, as a client would append them."""
    content = [block.to_dict() for block in reply.content]
    results = [{"type": "tool_result", "tool_use_id": b["id"], "content": text} for b in content if "id" in b]
    return [{"role": "assistant", "content": content}, {"role": "user", "content": results or text}]


def test_replies_come_in_order_and_what_answered_them_can_be_read(ask):
    with ScriptedModel([call("read_file", path="é.py"), say("Done 😀")]) as model:
        first = ask(model, tools=TOOLS, system="Be brief")
        history = [HELLO, *answered(first, "x = 1")]
        second = ask(model, history, tools=TOOLS, system="Be brief")
        third = ask(model, history + answered(second, "Not yet"), tools=TOOLS, system="Be brief")
    assert first.content[-1].input == {"reasoning": "The script calls read_file.", "path": "é.py"}
    assert (first.stop_reason, second.stop_reason, second.content[-1].text) == ("tool_use", "end_turn", "Done 😀")
    assert third.content[-1].name == "give_up"
    assert (model.result(0)["content"], model.told(0), model.told(1)) == ("x = 1", "x = 1", "Not yet")
    assert model.sent(0) == "Be brief\nHello"
    assert (len(model.requests), len(model.times), model.violations) == (3, 3, [])
    with pytest.raises(LookupError):
        model.told(2)


def test_every_response_says_that_it_is_scripted(sdk):
    with ScriptedModel([say("Hi"), Turn(status=429, error="Slow down", retry_after=7)]) as model:
        create = sdk.with_options(base_url=model.url).messages.with_raw_response.create
        response = create(model="any", max_tokens=9, messages=[HELLO])
        with pytest.raises(anthropic.RateLimitError, match="Slow down") as refused:
            create(model="any", max_tokens=9, messages=[HELLO])
    assert response.parse().id.startswith("msg_scripted_")
    assert response.headers["x-pawl-scripted"] == refused.value.response.headers["x-pawl-scripted"] == "1"
    assert (refused.value.response.headers["retry-after"], len(model.usage)) == ("7", 1)


def test_a_summary_and_a_token_count_use_no_reply(ask, sdk):
    with ScriptedModel([say("First")]) as model:
        assert "summary" in ask(model, tools=TOOLS, tool_choice={"type": "none"}).content[-1].text
        counted = sdk.with_options(base_url=model.url).messages.count_tokens(model="any", messages=[HELLO])
        reply = ask(model)
        assert (reply.content[-1].text, reply.usage.input_tokens) == ("First", counted.input_tokens)
        assert ask(model).content[-1].text == "The script has finished."


def test_a_function_answers_sessions_at_the_same_time(ask):
    together = threading.Barrier(4, timeout=20)

    def echo(request):
        together.wait()
        return say(request["messages"][0]["content"])

    with ScriptedModel(echo) as model, ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda word: ask(model, [{"role": "user", "content": word}]), "abcd")
        assert [reply.content[-1].text for reply in replies] == list("abcd")


def test_a_failure_in_the_script_fails_the_test(ask):
    with (
        pytest.raises(KeyError, match="absent"),
        ScriptedModel(lambda request: request["absent"]) as model,
        pytest.raises(anthropic.BadRequestError),
    ):
        ask(model)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("drop", anthropic.APIConnectionError),
        ("stall", anthropic.APITimeoutError),
        ("error_event", anthropic.APIStatusError),
        ("bad_json", ValueError),
    ],
)
def test_a_broken_stream_raises_in_the_sdk_and_is_billed(ask, fault, error):
    with ScriptedModel([replace(call("read_file"), fault=fault), say("Again")]) as model:
        with pytest.raises(error) as raised:
            ask(model, timeout=0.5 if fault == "stall" else 30)
        assert raised.type is error
        assert ask(model).content[-1].text == "Again"
    assert len(model.usage) == 2


def test_a_cut_stream_ends_with_no_stop_reason(ask):
    with ScriptedModel([Turn("Half", fault="cut")]) as model:
        assert ask(model).stop_reason is None


CALLED = {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "read_file", "input": {}}]}
RESULT = {"type": "tool_result", "tool_use_id": "t", "content": "x"}
TEXT = {"type": "text", "text": "x"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"messages": [HELLO, CALLED, HELLO]}, "needs one tool_result"),
        ({"messages": [HELLO, CALLED]}, "needs one tool_result"),
        ({"messages": [{"role": "user", "content": [RESULT]}]}, "needs one tool_result"),
        ({"messages": [HELLO, CALLED, {"role": "user", "content": [TEXT, RESULT]}]}, "must come before"),
        ({"messages": [{"role": "user", "content": " \n"}]}, "white space"),
        ({"messages": [{"role": "user", "content": []}]}, "must have content"),
        ({"messages": [{"role": "user"}]}, "malformed"),
        ({"messages": [HELLO, {"role": "assistant", "content": "```"}]}, "prefill"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
        ({"tools": TOOLS, "tool_choice": {"type": "any"}}, "forced"),
        ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, "budget_tokens"),
        ({"tools": [{**TOOLS[0], "name": "a.b"}]}, "must match"),
        ({"tools": TOOLS * 2}, "unique"),
        ({"system": [{**TEXT, "cache_control": MARKER}] * 4, "cache_control": MARKER}, "at most 4"),
        ({"system": [{**TEXT, "cache_control": MARKER}], "cache_control": {**MARKER, "ttl": "1h"}}, "ttl 1h"),
    ],
)
def test_what_the_real_service_refuses_is_refused_and_uses_no_reply(ask, options, words):
    with ScriptedModel([say("First")]) as model:
        with pytest.raises(anthropic.BadRequestError, match=words):
            ask(model, **options)
        assert ask(model).content[-1].text == "First"
    assert len(model.violations) == 1


def test_a_model_that_is_not_claude_may_be_prefilled(ask):
    with ScriptedModel([say("x = 1")]) as model:
        assert ask(model, [HELLO, {"role": "assistant", "content": "```"}], name="local").content[-1].text == "x = 1"


def test_a_thinking_block_is_bound_to_all_before_it_even_on_another_server(ask):
    history = [HELLO]
    with ScriptedModel([call("read_file")] * 3) as model:
        for _ in range(3):
            history += answered(ask(model, history, tools=TOOLS))

    def without_thinking(*places):
        return [{**m, "content": m["content"][1:]} if i in places else m for i, m in enumerate(history)]

    with ScriptedModel() as model:
        ask(model, [{"role": "user", "content": [{**TEXT, "text": "Hello", "cache_control": MARKER}]}, *history[1:]],
            tools=TOOLS[::-1])  # fmt: skip
        ask(model, without_thinking(1), tools=TOOLS)
        ask(model, without_thinking(1, 3, 5), tools=TOOLS, system="Changed")
        for changed in [
            {"system": "Changed"},
            {"tools": TOOLS[:1]},
            {"messages": [{"role": "user", "content": "Changed"}, *history[1:]]},
            {"messages": without_thinking(3)},
        ]:
            with pytest.raises(anthropic.BadRequestError, match="thinking block"):
                ask(model, **{"messages": history, "tools": TOOLS, **changed})


def test_a_marked_prefix_is_written_once_and_then_read(ask):
    options = {"system": "A long prompt. " * 400, "cache_control": MARKER}
    with ScriptedModel() as model:
        first = ask(model, **options)
        second = ask(model, [HELLO, *answered(first)], **options).usage
        other_model = ask(model, name="claude-opus-5-6", **options).usage
        too_short = ask(model, cache_control=MARKER).usage
    assert second.cache_read_input_tokens == first.usage.cache_creation_input_tokens > 1000
    assert 0 < second.cache_creation_input_tokens < 100
    assert first.usage.cache_read_input_tokens == other_model.cache_read_input_tokens == 0
    assert too_short.cache_creation_input_tokens == 0 < too_short.input_tokens


def test_output_is_billed_up_to_max_tokens(ask):
    with ScriptedModel([Turn("Hi", output_tokens=10**9), Turn("Hi", output_tokens=30)]) as model:
        assert [ask(model).usage.output_tokens, ask(model).usage.output_tokens] == [500, 30]
    assert model.bill({"input": 0, "output": 10}) == Decimal("0.0053")


def test_a_prompt_past_the_window_is_too_long(ask):
    with ScriptedModel([say("Fits")], window=100) as model:
        with pytest.raises(anthropic.BadRequestError, match=r"prompt is too long: \d+ tokens > 100"):
            ask(model, system="word " * 200)
        assert ask(model).content[-1].text == "Fits"
    assert model.violations == []
