"""What only OpenAI's Responses API has, through its SDK."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from services import OpenAI

from pawl.core.events import ModelReplied
from pawl.kit.load import Kit
from pawl.models.conversation import Conversation
from pawl.models.provider import ModelError, Query
from pawl.models.providers import Providers
from pawl.models.refusals import Refusal, in_reply
from pawl.models.responses import request_of
from pawl.testing import say


def send(*events, tools=()):
    """The service answers with just these events."""
    with OpenAI([say("Unused.")]) as service:
        service.events = lambda _: events
        os.environ.update(service.env)
        with closing(Providers(Kit(Path.home(), {"provider": "openai", "model": "gpt-5.4"}).settings)) as providers:
            return providers.main.send(Query(Conversation("Be brief.", list(tools), "Hello."), 100))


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


def test_anthropics_server_side_tools_are_refused_unsent():
    with pytest.raises(ModelError, match="web_search") as caught:
        send(tools=[{"type": "web_search_20260318", "name": "web_search"}])
    assert (caught.value.cure, caught.value.billed) == ("none", False)
