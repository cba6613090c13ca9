"""What only OpenAI's Responses API has, through its SDK."""

import json
import os
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from services import OpenAI

from pawl.core.errors import PawlError
from pawl.core.events import ModelReplied
from pawl.core.money import Price
from pawl.kit.load import Kit
from pawl.models import flex
from pawl.models.conversation import Conversation
from pawl.models.provider import ModelError, Query
from pawl.models.providers import Providers
from pawl.models.refusals import Refusal, in_reply
from pawl.models.responses import request_of
from pawl.testing import Turn, say


@contextmanager
def serving(turns, **settings):
    with OpenAI(turns) as service:
        os.environ.update(service.env)
        kit = Kit(Path.home(), {"provider": "openai", "model": "gpt-5.4", **settings})
        with closing(Providers(kit.settings)) as providers:
            yield service, providers.main


def hello(task="Hello.", tools=()):
    return Query(Conversation("Be brief.", list(tools), task), 100)


def send(*events, tools=(), **settings):
    """The service answers with just these events."""
    with serving([say("Unused.")], **settings) as (service, provider):
        service.events = lambda _: events
        return provider.send(hello(tools=tools))


def completed(*items, **fields):
    return {
        "type": "response.completed",
        "response": {"id": "resp_1", "status": "completed", "output": items, **fields},
    }


def test_reasoning_and_phase_go_back_as_they_came_and_cached_tokens_count_once():
    summary = [{"type": "summary_text", "text": "Look first."}]
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "gAAA="}
    remark = {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Looking."}]}
    use = {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": '{"at": "é"}'}
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 900}, "output_tokens": 50}
    message = send(completed(reasoning, remark, use, usage=usage))
    assert (message["usage"]["input_tokens"], message["usage"]["cache_read_input_tokens"]) == (100, 900)
    conversation = Conversation("Be brief.", [], "Hello.")
    conversation.add_reply(ModelReplied(json.loads(json.dumps(message["content"])), "", [], "tool_use", {}, "0"))
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    conversation.add({"type": "tool_result", "tool_use_id": "call_1", "content": [image], "is_error": True})
    request = request_of("gpt-5.4", Query(conversation, 100))
    assert request["input"][1:4] == [
        reasoning,
        {"role": "assistant", "content": "Looking.", "phase": "commentary"},
        use,
    ]
    mark, shown = request["input"][4]["output"]
    assert (mark["text"], shown["image_url"], request["store"]) == ("Error:\n", "data:image/png;base64,AAAA", False)


def test_a_refusal_in_the_models_words_is_a_refusal():
    message = send(completed({"type": "message", "content": [{"type": "refusal", "refusal": "I can't help."}]}))
    assert in_reply(message).explanation == "I can't help."


@pytest.mark.parametrize("form", ["failed", "flat event", "nested event"])
def test_a_policy_error_in_any_form_is_a_refusal_and_a_server_error_is_retried(form):
    def event(code):
        error = {"code": code, "message": "Stopped."}
        return {
            "failed": {"type": "response.failed", "response": {"status": "failed", "error": error}},
            "flat event": {"type": "error", **error},
            "nested event": {"type": "error", "error": error},
        }[form]

    with pytest.raises(Refusal) as refused:
        send(event("bio_policy"))
    assert (refused.value.category, refused.value.explanation) == ("bio_policy", "Stopped.")
    with pytest.raises(ModelError) as failed:
        send(event("server_error"))
    assert (failed.value.cure, failed.value.usage) == ("retry", {})  # no output had begun, so none is charged


@pytest.mark.parametrize(
    ("code", "cure"),
    [("rate_limit_exceeded", "retry"), ("invalid_image", "none"), ("data_residency_mismatch", "none")],
)
def test_a_request_that_is_turned_away_in_the_stream_costs_nothing_and_is_repeated_only_if_that_can_help(code, cure):
    with pytest.raises(ModelError) as failed:
        send({"type": "response.failed", "response": {"status": "failed", "error": {"code": code, "message": "No."}}})
    assert (failed.value.cure, failed.value.billed, failed.value.usage) == (cure, False, None)


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_call_is_read_once_whether_or_not_the_server_finishes_its_item(is_finished):
    item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "look", "arguments": ""}
    arguments = {"arguments": '{"at": "it"}'}
    message = send(
        {"type": "response.output_item.added", "item": item},
        {"type": "response.function_call_arguments.done", "item_id": "fc_1", **arguments},
        *[{"type": "response.output_item.done", "item": item | arguments}] * is_finished,
        completed({"type": "message", "content": [{"type": "text", "text": ""}]}),
    )
    assert message["content"] == [{"type": "tool_use", "id": "call_1", "name": "look", "input": {"at": "it"}}]


def test_every_array_in_a_schema_is_sent_with_items():
    def schema(**items):
        rows = {"type": "array", "items": {"type": ["array", "null"], **items}}
        fixed = {"type": "object", "default": {"type": "array"}}
        named = {"type": rows, "default": {"anyOf": [{"type": "array", **items}, True]}, "fixed": fixed}
        return {"type": "object", "properties": named, "$defs": {"list": {"type": "array", **items}}}

    with serving([say("Done.")]) as (service, provider):
        provider.send(hello(tools=[{"name": "mcp__sheet__add", "input_schema": schema()}]))
    assert service.bodies[0]["tools"][0]["parameters"] == schema(items={})


def test_a_summary_of_the_reasoning_is_asked_for_until_it_is_refused():
    unverified = Turn(status=400, error="Your organization must be verified to generate reasoning summaries.")
    with serving([Turn(text="Done.", thinking="Look first."), unverified, say("Done.")]) as (service, provider):
        assert provider.send(hello())["content"][0]["thinking"] == "Look first."
        provider.send(hello()._replace(effort="low"))
    asked = [{"summary": "auto"}, {"effort": "low", "summary": "auto"}, {"effort": "low"}]
    assert [body["reasoning"] for body in service.bodies] == asked


def test_anthropics_server_side_tools_are_refused_unsent():
    with pytest.raises(ModelError, match="web_search") as caught:
        send(tools=[{"type": "web_search_20260318", "name": "web_search"}])
    assert (caught.value.cure, caught.value.billed) == ("none", False)


def test_a_continued_conversation_keeps_its_cache_key_and_adds_one_message_however_much_it_is_told():
    query = hello()
    with serving([say("Done.")] * 3) as (service, provider):
        reply = provider.send(query)
        query.conversation.add_reply(ModelReplied(reply["content"], "", [], "end_turn", {}, "0"))
        for number in range(30):
            query.conversation.add({"type": "text", "text": f"Note {number}."})
        provider.send(query)
        provider.send(hello("Another feature."))
    first, continued, other = service.bodies
    assert first["prompt_cache_key"] == continued["prompt_cache_key"] != other["prompt_cache_key"]
    assert (
        continued["input"][:1] == first["input"]
        and [item.get("role") for item in continued["input"]].count("user") == 2
    )
    assert first["service_tier"] == "default" and not service.violations


def test_no_cache_key_goes_to_another_makers_model_or_twice_to_a_server_that_refuses_it():
    with serving([say("Done.")], model="openai/gpt-oss-120b") as (service, provider):
        provider.send(hello())
    assert "prompt_cache_key" not in service.bodies[0]
    unknown = Turn(status=400, error="Unknown field: prompt_cache_key")
    with serving([unknown, say("Done."), say("Done.")]) as (
        service,
        provider,
    ):
        assert provider.send(hello())["content"] and provider.send(hello())["content"]
    assert ["prompt_cache_key" in body for body in service.bodies] == [True, False, False]


@pytest.mark.parametrize(
    ("model", "served", "dollars"), [("gpt-5.4", "flex", 3), ("gpt-5.4", "default", 6), ("llama", "flex", 6)]
)
def test_a_reply_costs_half_only_if_openai_says_that_flex_served_it(model, served, dollars):
    event = completed(service_tier=served, usage={"input_tokens": 1_000_000, "output_tokens": 1_000_000})
    usage = send(event, model=model, service_tier="flex")["usage"]
    assert Price.parse({"input": 1, "output": 5}).cost(usage) == dollars


def test_flex_without_room_costs_nothing_and_gives_way_to_the_standard_tier_for_a_while(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(flex, "time", clock)
    monkeypatch.setattr("pawl.models.openai.time", clock)
    full, now = Turn(status=429, error="Resource unavailable."), 1000
    with serving([full, full, full, say("Done."), say("Done.")], service_tier="flex") as (service, provider):
        for seconds in (0, flex.PATIENCE - 1, 1):
            now += seconds
            with pytest.raises(ModelError) as failed:
                provider.send(hello())
            assert (failed.value.cure, failed.value.billed) == ("retry", False)
        for seconds in (flex.REST - 1, 1):
            now += seconds
            provider.send(hello())
    assert [body["service_tier"] for body in service.bodies] == ["flex", "flex", "flex", "default", "flex"]
    with pytest.raises(ModelError) as failed:
        send({"type": "error", "code": "resource_unavailable", "message": "Try later."}, service_tier="flex")
    assert (failed.value.cure, failed.value.billed, failed.value.usage) == ("retry", False, None)


def test_flex_where_there_is_none_names_the_fix():
    refusal = Turn(status=400, error="Flex is not available for this model.")
    with (
        serving([refusal], service_tier="flex") as (_, provider),
        pytest.raises(ModelError, match="flex` out of agent"),
    ):
        provider.send(hello())
    with pytest.raises(PawlError, match="Only `provider: openai`"):
        Providers(Kit(Path.home(), {"service_tier": "flex"}).settings)
