"""The scripted model: it chooses each reply, bills it, and remembers what it was sent."""

import json
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from itertools import takewhile
from typing import Any, Self

from pawl.testing.prompt import Cache, Position, blocks, count_tokens, read_prompt, signature, text_of
from pawl.testing.rules import problems
from pawl.testing.turns import Json, Turn, call, say
from pawl.testing.unscripted import added_session, mentions, suits_a_reviewer, task_of
from pawl.testing.wire import Server

SUMMARY = "Scripted summary: the work so far is in the files."
SUMMARY_REQUEST = "This conversation is nearly full."  # how prompts/summarise.md begins
# Pointed here too, so that a scripted run never reaches a real service, whatever agent.yaml's `provider` is.
OTHER_SERVICES = ("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "OPENAI_BASE_URL")
LARGEST_REQUEST = 32_000_000  # bytes
SEARCH_FEE = 10_000  # USD per million


class ScriptedModel:
    """Serves `script`: replies in order, or a function from request to reply, which may be called concurrently.

    A held-out or review session that the script does not mention gets a stock reply, which objects to nothing. A
    function is asked for held-out tests only if `plays` names `held_out`.
    """

    def __init__(
        self,
        script: Iterable[Turn] | Callable[[Json], Turn] = (),
        window: int | None = None,
        plays: Collection[str] = (),
    ) -> None:
        self.unscripted: list[Json] = []  # the requests that got a stock reply
        self.requests: list[Json] = []  # every other body sent to /v1/messages, refused ones too
        self.times: list[float] = []  # when each of `requests` arrived, as time.time()
        self.usage: list[Json] = []  # of each reply that was billed
        self.violations: list[str] = []  # why the real service would have refused a request
        self._script = script if callable(script) else list(script)
        self._window, self._cache, self._lock = window, Cache(), threading.Lock()
        self._served: list[tuple[str, int]] = []  # for each script reply, the mark in its ids and its request
        self._plays = plays
        self._deferred: list[Turn] = []  # what a function said to a reviewer, and meant for the next builder
        self._taken: set[str] = set()  # the tasks of the added sessions that the script has begun to answer
        self._failures: list[BaseException] = []

    def __enter__(self) -> Self:
        self._server = Server(self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "sk-ant-scripted-dummy-key"}
        self.env |= dict.fromkeys(OTHER_SERVICES, self.url)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        if self._failures:
            raise self._failures[0]

    def bill(self, price: Mapping[str, Any]) -> Decimal:
        """USD so far, at `price` per million tokens. It shares no code with Pawl's ledger, so it can check it."""
        rate = {kind: Decimal(str(amount)) for kind, amount in price.items()}
        rate = {"cache_read": rate["input"], "cache_write": rate["input"] * Decimal("1.25"), **rate}
        costs = (
            usage["input_tokens"] * rate["input"]
            + usage["output_tokens"] * rate["output"]
            + usage["cache_read_input_tokens"] * rate["cache_read"]
            + usage["cache_creation"]["ephemeral_5m_input_tokens"] * rate["cache_write"]
            + usage["cache_creation"]["ephemeral_1h_input_tokens"] * rate["input"] * 2
            + usage.get("server_tool_use", {}).get("web_search_requests", 0) * SEARCH_FEE
            for usage in self.usage
        )
        return sum(costs, Decimal(0)) / 1_000_000

    def sent(self, index: int = -1) -> str:
        """The words of a request: its system prompt, messages and tool results."""
        request = self.requests[index]
        return "\n".join(map(text_of, [request.get("system"), *(m["content"] for m in request["messages"])]))

    def result(self, n: int) -> Json:
        """The tool_result that answered the first call of script reply `n`, counted from 0."""
        wanted = f"toolu_scripted_{self._served[n][0]}_0"
        for block in self._response_to(n):
            if block.get("tool_use_id") == wanted:
                return block
        raise LookupError(f"no tool_result answered reply {n}")

    def told(self, n: int) -> str:
        """All the words that answered script reply `n`, counted from 0."""
        return text_of(self._response_to(n))

    def _response_to(self, n: int) -> list[Json]:
        mark, index = self._served[n]
        for request in self.requests[index + 1 :]:
            for at, message in enumerate(request["messages"]):
                if message["role"] == "assistant" and mark in json.dumps(message):
                    after = takewhile(lambda later: later["role"] != "assistant", request["messages"][at + 1 :])
                    return [block for later in after for block in blocks(later["content"])]
        raise LookupError(f"no later request went on from reply {n}")

    def _answer(self, path: str, body: bytes) -> tuple[Turn, Json, bool]:
        if path not in ("/v1/messages", "/v1/messages/count_tokens"):
            return Turn(status=404, error=f"The scripted model does not serve {path}."), {}, False
        if len(body) > LARGEST_REQUEST:
            return self._refuse("the request is larger than 32 MB", 413), {}, False
        try:
            request = json.loads(body)
            prompt = read_prompt(request)
            if path.endswith("count_tokens"):
                return Turn(), {"input_tokens": prompt[-1].tokens}, False
            problem = next(problems(request, prompt), None)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            return self._refuse(f"the request is malformed: {error!r}"), {}, False
        with self._lock:
            index, mark = len(self.requests), os.urandom(8).hex()
            stock = None if problem else self._stock_reply(request)
            if stock:
                self.unscripted.append(request)
            else:
                self.requests.append(request)
                self.times.append(time.time())
        turn = self._refuse(problem) if problem else stock or self._choose(request, prompt[-1].tokens, mark, index)
        message = self._message(request, prompt, turn, mark) if turn.status == 200 else {}
        return turn, message, bool(request.get("stream"))

    def _stock_reply(self, request: Json) -> Turn | None:
        if not (session := added_session(request)):
            return None
        role, reply = session
        is_under_way = task_of(request) in self._taken and len(request["messages"]) > 2
        is_next = not callable(self._script) and mentions(role, self._script[len(self._served) :])
        if role in self._plays or is_under_way or is_next or (role == "review" and callable(self._script)):
            self._taken.add(task_of(request))
            return None
        return say(SUMMARY) if _forbids_calls(request) else reply

    def _refuse(self, problem: str, status: int = 400) -> Turn:
        self.violations.append(problem)
        return Turn(status=status, error=problem)

    def _choose(self, request: Json, tokens: int, mark: str, index: int) -> Turn:
        if self._window and tokens > self._window:
            return Turn(status=400, error=f"prompt is too long: {tokens} tokens > {self._window} maximum")
        if _forbids_calls(request) or _asks_for_summary(request):
            return say(SUMMARY)
        with self._lock:
            n = len(self._served)
            self._served.append((mark, index))
        if not callable(self._script):
            return self._script[n] if n < len(self._script) else _last_word(request)
        try:
            return self._ask(self._script, request, (mark, index))
        except BaseException as failure:  # a failed assertion belongs to the test, not to this thread
            self._failures.append(failure)
            return Turn(status=400, error=f"The script raised {failure!r}.")

    def _ask(self, script: Callable[[Json], Turn], request: Json, served: tuple[str, int]) -> Turn:
        session = added_session(request)
        with self._lock:
            if self._deferred and not session:
                return self._deferred.pop(0)
        turn = script(request)
        if not session or session[0] in self._plays or suits_a_reviewer(request, turn):
            return turn
        with self._lock:
            self._deferred.append(turn)
            self._served.remove(served)
            self.unscripted.append(request)
        return session[1]

    def _message(self, request: Json, prompt: list[Position], turn: Turn, mark: str) -> Json:
        content = [{"type": "thinking", "thinking": turn.thinking, "signature": signature(prompt, mark)}, *turn.blocks]
        content += [{"type": "text", "text": turn.text}] if turn.text else []
        for i, (name, arguments) in enumerate(turn.calls):
            content.append({"type": "tool_use", "id": f"toolu_scripted_{mark}_{i}", "name": name, "input": arguments})
        written = count_tokens(content) if turn.output_tokens is None else turn.output_tokens
        with self._lock:
            usage = {**self._cache.usage(request, prompt), "output_tokens": min(written, request["max_tokens"])}
            usage["input_tokens"] += turn.added_tokens
            if searches := sum(block["type"] == "web_search_tool_result" for block in turn.blocks):
                usage["server_tool_use"] = {"web_search_requests": searches, "web_fetch_requests": 0}
            self.usage.append(usage)
        return {
            "type": "message",
            "id": f"msg_scripted_{mark}",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": turn.stop_reason or ("tool_use" if turn.calls else "end_turn"),
            "stop_sequence": None,
            "stop_details": turn.stop_details and {"type": "refusal", **turn.stop_details},
            "usage": usage,
        }


def _forbids_calls(request: Json) -> bool:
    return (request.get("tool_choice") or {}).get("type") == "none"


def _asks_for_summary(request: Json) -> bool:
    last = blocks(request["messages"][-1]["content"])
    return any(block.get("text", "").startswith(SUMMARY_REQUEST) for block in last)


def _last_word(request: Json) -> Turn:
    if any(tool["name"] == "give_up" for tool in request.get("tools") or []):
        return call("give_up", reason="The script has no more replies.")
    return say("The script has finished.")
