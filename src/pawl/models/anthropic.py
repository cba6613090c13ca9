"""The Messages API through Anthropic's SDK, with every way that a call can fail sorted by what to do next."""

import json
import os
import re
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.money import Price
from pawl.core.settings import Settings
from pawl.kit.prices import is_local, price_of
from pawl.models.conversation import Block
from pawl.models.local.server import Server, serve
from pawl.models.provider import ModelError, Query

if TYPE_CHECKING:
    from anthropic import Anthropic, APIStatusError

STALL_SECONDS = 180.0  # of silence on a stream; the service pings while the model thinks
LOCAL_STALL_SECONDS = 900.0  # a CPU says nothing while it reads the prompt
MAX_TOKENS, LOCAL_MAX_TOKENS = 16_000, 1_024
CACHE = {"cache_control": {"type": "ephemeral"}}
OVERFLOW = re.compile(r"too long|context.(size|window|length|limit)|too.large", re.IGNORECASE)
NO_CREDIT = re.compile(r"credit balance|billing|usage limit|spend limit", re.IGNORECASE)


class AnthropicProvider:
    def __init__(self, name: str, settings: Settings, server: Server | None = None) -> None:
        self.name, self.local, self._settings, self._server = name, is_local(name), settings, server
        self.window: int = settings["context"]["max_tokens"]
        self.max_tokens = LOCAL_MAX_TOKENS if self.local else MAX_TOKENS
        self._resources, self._opening = ExitStack(), threading.Lock()
        self._client: Anthropic | None = None

    @cached_property
    def price(self) -> Price:
        return price_of(self.name, self._settings)

    def check_key(self) -> None:
        if not (self.local or os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
            fix = "Export it (any text does for a local server that needs none), or try `--model local`."
            raise PawlError("ANTHROPIC_API_KEY is not set.", fix)

    def warm_up(self) -> None:
        """The SDK takes seconds to import, so let that pass while the project's tests run."""
        threading.Thread(target=import_module, args=["anthropic"], daemon=True).start()

    def open(self) -> "Anthropic":
        from anthropic import Anthropic, Timeout

        with self._opening:
            if not self._client:
                where: dict[str, Any] = {}
                if self.local:
                    server = self._server or self._resources.enter_context(serve(self.name, self.window))
                    where = {"base_url": server.url, "api_key": "local"}
                    self.window = min(self.window, server.context_tokens)
                timeout = Timeout(LOCAL_STALL_SECONDS if self.local else STALL_SECONDS, connect=10)
                # The SDK's own retries would be calls that the ledger never saw.
                self._client = self._resources.enter_context(Anthropic(max_retries=0, timeout=timeout, **where))
            return self._client

    def close(self) -> None:
        self._resources.close()
        self._client = None

    def send(self, query: Query) -> Block:
        import anthropic
        import httpx2

        # `messages.create` would walk the whole conversation in Python, which takes longer with every step.
        body = json.dumps({**request_body(self.name, query), "stream": True}, separators=(",", ":")).encode()
        options: dict[str, Any] = {"content": body, "stream": True, "stream_cls": anthropic.Stream[object]}
        try:
            with self.open().post("/v1/messages", cast_to=object, **options) as events:
                message = _assemble(events)
        except anthropic.APIStatusError as error:
            raise _sort(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol)
            raise ModelError("retry", f"{type(cause).__name__} from {self.open().base_url}", not unsent) from None
        except (ValueError, LookupError) as error:
            raise ModelError("retry", f"The reply could not be read ({type(error).__name__}).", billed=True) from None
        if not message.get("stop_reason"):
            raise ModelError("retry", "The reply ended before it was complete.", billed=True)
        return message


def request_body(model: str, query: Query) -> Block:
    """Two cache marks: one for what all of a run's sessions share, one for this conversation so far."""
    conversation = query.conversation
    *earlier, last = conversation.messages
    if last["role"] == "user":
        last = {**last, "content": [*last["content"][:-1], {**last["content"][-1], **CACHE}]}
    return {
        "model": model,
        "max_tokens": query.max_tokens,
        "system": [{"type": "text", "text": conversation.system, **CACHE}],
        **({"tools": conversation.tools} if conversation.tools else {}),
        **({"tool_choice": {"type": "none"}} if conversation.tools and query.text_only else {}),
        **({"stop_sequences": list(query.stops)} if query.stops else {}),
        "messages": [*earlier, last, *([{"role": "assistant", "content": query.prefill}] if query.prefill else [])],
    }


def _assemble(events: Iterable[Block]) -> Block:
    """The message that a stream's events spell out."""
    message: Block = {}
    arguments: dict[int, str] = {}
    for event in events:
        match event["type"], event.get("delta", {}):
            case "message_start", _:
                message = {**event["message"], "content": []}
            case "content_block_start", _:
                message["content"].append(event["content_block"])
            case "content_block_delta", {"partial_json": part}:
                arguments[event["index"]] = arguments.get(event["index"], "") + part
            case "content_block_delta", {"citation": citation}:
                block = message["content"][event["index"]]
                block["citations"] = [*(block.get("citations") or ()), citation]
            case "content_block_delta", delta:
                block = message["content"][event["index"]]
                for field in delta.keys() & {"text", "thinking", "signature"}:
                    block[field] = (block.get(field) or "") + delta[field]
            case "message_delta", delta:
                counted = {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
                message |= {**delta, "usage": {**(message.get("usage") or {}), **counted}}
    if message.get("stop_reason") in ("tool_use", "end_turn", "pause_turn"):  # any other reply's calls never run
        for index, text in arguments.items():
            message["content"][index]["input"] = json.loads(text or "{}")
    return message


def _sort(error: "APIStatusError") -> ModelError:
    status, wait = error.status_code, 0.0
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    text = f"HTTP {status}: {detail.get('message') if isinstance(detail, dict) else error.message[:300]}"
    with suppress(ValueError):
        wait = float(error.response.headers.get("retry-after", 0))
    if status == 402 or (status < 500 and NO_CREDIT.search(text)):
        return ModelError("none", f"{text}\nAdd credit or raise the account's limit.")
    if status in (200, 408, 409, 429) or status >= 500:  # 200 is an error event in the middle of a stream
        return ModelError("retry", text, billed=status == 200, wait=wait)
    if status == 413 or OVERFLOW.search(f"{text} {error.body}"):
        return ModelError("compact", text)
    fixes = {401: "Check ANTHROPIC_API_KEY.", 403: "Check what the key may use.", 404: "Check the model and base URL."}
    return ModelError("none", f"{text}\n{fixes.get(status, 'If this repeats, start afresh with --new.')}")
