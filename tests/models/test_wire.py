"""Requests, streams, errors and reservations, one function at a time."""

import json
import random
import time
from decimal import Decimal
from email.utils import formatdate

import anthropic
import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pawl.core.events import ModelReplied
from pawl.core.journal import Journal
from pawl.core.ledger import Ledger
from pawl.core.money import Price
from pawl.core.settings import Rails
from pawl.models.claude import output_limit
from pawl.models.conversation import Conversation
from pawl.models.failures import classify
from pawl.models.provider import Query
from pawl.models.replies import with_unique_ids, written_call
from pawl.models.request import request_body
from pawl.models.stream import assemble, parse_arguments

SONNET = Price.parse({"input": 2, "output": 10})


@pytest.mark.parametrize(
    ("model", "thinks", "effort", "limit"),
    [
        ("claude-sonnet-5-6", True, "xhigh", 64_000),
        ("claude-opus-5", True, "xhigh", 64_000),
        ("anthropic/claude-sonnet-4.6", True, "high", 64_000),
        ("claude-opus-4-5-20251101", False, "high", 64_000),
        ("claude-haiku-4-5", False, None, 64_000),
        ("claude-opus-4-20250514", False, None, 16_000),
        ("claude-3-5-haiku-latest", False, None, 16_000),
        ("qwen3-coder", False, "xhigh", 16_000),
    ],
)
def test_a_model_is_sent_only_what_it_has(model, thinks, effort, limit):
    body = request_body(model, Query(Conversation("System.", [], "Task."), 100, effort="xhigh"))
    assert body.get("thinking") == ({"type": "adaptive", "display": "summarized"} if thinks else None)
    assert body.get("output_config") == (effort and {"effort": effort})
    assert output_limit(model) == limit


def test_a_lone_surrogate_is_never_sent_and_a_pair_that_came_in_two_pieces_is_joined():
    conversation = Conversation("caf\udce9", [{"name": "t", "description": "\udce9"}], "é \udce9")
    conversation.add_reply(ModelReplied([{"type": "text", "text": "\ud83d" + "\ude00 \ud83d"}], "", [], "", {}, "0"))
    conversation.add({"type": "text", "text": "\udce9"})
    sent = json.dumps(request_body("m", Query(conversation, 1)), ensure_ascii=False).encode().decode()
    assert sent.count("\ufffd") == 5 and "😀" in sent and "é" in sent


def test_arguments_that_break_off_anywhere_stay_text():
    whole = json.dumps({"command": 'echo "}"', "more": {"a": [1, 2]}, "timeout": 10})
    assert all(parse_arguments(whole[:end]) == whole[:end] for end in range(len(whole)))
    assert parse_arguments(whole) == json.loads(whole)
    assert all(parse_arguments(text) == text for text in ("[1]", '"{}"', '{"a": NaN}'))


def test_a_late_zero_hides_no_count_and_the_opening_output_count_is_not_believed():
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 70, "output_tokens": 1}}}
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 0}}
    assemble([start, end], message := {})
    assert message["usage"] == {"input_tokens": 70, "output_tokens": 0}


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ('<function_calls><invoke name="bash"><parameter name="command">ls', "bash"),
        ("<tool_call>\n<function=bash>\n<parameter=command>ls", "bash"),
        ('[TOOL_CALLS]bash[ARGS]{"command": "ls"}', "bash"),
        ('```json\n{\n  "name": "bash",\n  "parameters": {}}\n```', "bash"),
        ('It now returns {"name": "Ada", "input": 3}.', None),
        ("I ran bash(ls), and all is done.", None),
    ],
)
def test_a_call_written_as_text_is_told_from_a_claim(text, tool):
    assert written_call(text, ["bash"]) == tool


def test_ids_end_up_unique_and_good_ones_are_kept():
    chance, used = random.Random(3), set()
    for turn in range(50):
        given = [f"good{turn}", *chance.choices(["call_0", "call00003", "", None], k=3)]
        ids = [block["id"] for block in with_unique_ids([{"type": "tool_use", "id": id} for id in given], used)]
        assert ids[0] == given[0] and all(ids) and len(set(ids) - used) == 4
        used.update(ids)


def failure(status, message, retry_after=None, so_far=None, **details):
    headers = {} if retry_after is None else {"retry-after": retry_after}
    response = httpx2.Response(status, headers=headers, request=httpx2.Request("POST", "http://127.0.0.1"))
    body = {"error": {"message": message, "details": details}}
    return classify(anthropic.APIStatusError(message, response=response, body=body), "the key", so_far)


@pytest.mark.parametrize("status", [200, 400, 422, 429, 500, 502])
def test_an_overflow_compacts_at_any_status(status):
    for words in ("prompt is too long", "request exceeds the available context size", "ContextWindowExceededError"):
        assert failure(status, words).cure == "compact"


def test_other_errors_that_say_too_long_or_too_large_do_not():
    assert failure(504, "The upstream took too long.").cure == "retry"
    assert failure(400, "image_dimensions_too_large").cure == "none"
    assert "max_output_tokens" in str(failure(400, "max_tokens is too large: 64000"))


def test_a_429_passes_unless_it_is_a_spend_cap():
    assert failure(429, "Your credit balance is too low.", "0").cure == "retry"
    assert failure(429, "Check your plan and billing details.").cure == "retry"
    assert failure(429, "No more.", error_code="enforced_spend_limit_reached").cure == "none"
    assert failure(429, "Wait.", formatdate(time.time() + 3600, usegmt=True)).wait == pytest.approx(3600, abs=60)
    assert failure(400, "You are over your usage limit. Try again in 3 hours.").wait == pytest.approx(10800, abs=60)


def test_an_error_after_output_has_begun_may_have_cost_anything():
    usage = {"input_tokens": 9}
    assert failure(200, "Overloaded", so_far={"content": [], "usage": usage}).usage == usage
    late = failure(200, "Overloaded", so_far={"content": [{"type": "thinking"}], "usage": usage})
    assert late.billed and late.usage is None


def ledger(ceiling):
    return Ledger(Journal(), Rails(1, 1, 1, ceiling, ceiling, 1, None))


def test_a_generous_limit_leaves_room_for_four_jobs_under_one_dollar():
    book = ledger(1)
    calls = [book.reserve(f"job{n}", f"feature{n}", SONNET, 15_000, 64_000) for n in range(4)]  # none is answered
    assert min(call.max_tokens for call in calls) >= 16_000
    assert sum(Decimal(call.reserved) for call in calls) <= 1


@given(st.integers(0, 299), st.integers(0, 200_000), st.integers(1, 128_000))
def test_a_reservation_never_passes_the_ceiling_or_what_was_wanted(cents, prompt, wanted):
    call, ceiling = ledger(cents / 100).reserve("s", "f", SONNET, prompt, wanted), Decimal(cents) / 100
    assert bool(call) == (SONNET.worst_case(prompt, 1) <= ceiling)
    assert not call or (call.max_tokens <= wanted and Decimal(call.reserved) <= ceiling)
