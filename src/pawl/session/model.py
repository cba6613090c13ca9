"""One call to the model service, through the SDK, with every way it can fail sorted by what to do next."""

import gc
import json
import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from pawl.core.errors import PawlError
from pawl.core.money import Price
from pawl.core.settings import Settings
from pawl.kit.prices import is_local, price_of
from pawl.session.state import Block, Conversation

if TYPE_CHECKING:
    from anthropic import Anthropic, APIStatusError, MessageStream

STALL_SECONDS = 180.0  # of silence on a stream; the service pings while the model thinks
LOCAL_STALL_SECONDS = 900.0  # a CPU says nothing while it reads the prompt
MAX_TOKENS, LOCAL_MAX_TOKENS = 16_000, 1_024
ALIASES = {
    "haiku": "claude-haiku-5-5",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}
CACHE = {"cache_control": {"type": "ephemeral"}}
OVERFLOW = re.compile(r"too long|context.(size|window|length|limit)|too.large", re.IGNORECASE)
NO_CREDIT = re.compile(r"credit balance|billing|usage limit|spend limit", re.IGNORECASE)


class ModelError(Exception):
    """`billed` is whether the service may have charged for the call."""

    def __init__(self, cure: Literal["retry", "compact", "none"], text: str, billed: bool = False, wait: float = 0):
        super().__init__(text)
        self.cure, self.billed, self.wait = cure, billed, wait


class Model:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.local, self._settings = name, is_local(name), settings
        self.window: int = settings["context"]["max_tokens"]
        self.max_tokens = LOCAL_MAX_TOKENS if self.local else MAX_TOKENS
        self._resources, self._opening = ExitStack(), threading.Lock()
        self._client: Anthropic | None = None
        self._siblings: dict[str, Model] = {}

    @cached_property
    def price(self) -> Price:
        return price_of(self.name, self._settings)

    def sibling(self, name: str) -> "Model":
        """A sub-agent's model. `haiku` and the like mean Claude's, so with any other model they mean that one."""
        if aliased := ALIASES.get(name.lower()):
            name = aliased if self.name.startswith("claude-") else self.name
        if name == self.name or name.lower() == "inherit":
            return self
        with self._opening:
            if name not in self._siblings:
                self._siblings[name] = self._resources.enter_context(closing(Model(name, self._settings)))
            return self._siblings[name]

    def check_key(self) -> None:
        if not (self.local or os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
            fix = "Export it (any text does for a local server that needs none), or try `--model local`."
            raise PawlError("ANTHROPIC_API_KEY is not set.", fix)

    def warm_up(self) -> None:
        """The SDK takes seconds to import, so let that pass while the project's tests run."""
        if "anthropic" not in sys.modules:
            threading.Thread(target=_import_sdk, daemon=True).start()

    def open(self) -> "Anthropic":
        from anthropic import Anthropic, Timeout

        with self._opening:
            if not self._client:
                where: dict[str, Any] = {}
                if self.local:
                    from pawl.session.local.server import serve

                    server = self._resources.enter_context(serve(self.name, self.window))
                    where, self.window = {"base_url": server.url, "api_key": "local"}, server.context_tokens
                timeout = Timeout(LOCAL_STALL_SECONDS if self.local else STALL_SECONDS, connect=10)
                # The SDK's own retries would be calls that the ledger never saw.
                self._client = self._resources.enter_context(Anthropic(max_retries=0, timeout=timeout, **where))
            return self._client

    def close(self) -> None:
        self._resources.close()
        self._client = None

    def body(
        self,
        conversation: Conversation,
        max_tokens: int,
        tools: bool = True,
        prefill: str = "",
        stops: Sequence[str] = (),
    ) -> Block:
        """Two cache marks: one for what all of a run's sessions share, one for this conversation so far."""
        *earlier, last = conversation.messages
        if last["role"] == "user":
            last = {**last, "content": [*last["content"][:-1], {**last["content"][-1], **CACHE}]}
        return {
            "model": self.name,
            "max_tokens": max_tokens,
            "system": [{"type": "text", "text": conversation.system, **CACHE}],
            **({"tools": conversation.tools} if conversation.tools else {}),
            **({"tool_choice": {"type": "none"}} if conversation.tools and not tools else {}),
            **({"stop_sequences": list(stops)} if stops else {}),
            "messages": [*earlier, last, *([{"role": "assistant", "content": prefill}] if prefill else [])],
        }

    def send(self, body: Block) -> Block:
        """The whole reply, or a ModelError: never a part of one."""
        import anthropic
        import httpx2

        try:
            with self._stream(body) as stream:
                message: Block = stream.get_final_message().to_dict(warnings=False)
        except anthropic.APIStatusError as error:
            raise _sort(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol)
            raise ModelError("retry", f"{type(cause).__name__} from {self.open().base_url}", not unsent) from None
        except (ValueError, LookupError, AssertionError, RuntimeError) as error:  # how the SDK reports a broken stream
            raise ModelError("retry", f"The reply could not be read ({type(error).__name__}).", billed=True) from None
        if not message.get("stop_reason"):
            raise ModelError("retry", "The reply ended before it was complete.", billed=True)
        return message

    def _stream(self, body: Block) -> "MessageStream[None]":
        """`messages.stream`, less its walk over the whole conversation in Python, which grows with every step."""
        from anthropic import MessageStream, Stream, not_given
        from anthropic.types import Message, RawMessageStreamEvent

        events = self.open().post(
            "/v1/messages",
            cast_to=Message,
            content=json.dumps({**body, "stream": True}, separators=(",", ":"), check_circular=False).encode(),
            stream=True,
            stream_cls=Stream[RawMessageStreamEvent],
        )
        return MessageStream(events, not_given)


def _import_sdk() -> None:
    """The collector would search its thousands of classes in vain, and the main thread would wait at each turn."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0002)
    gc.disable()
    try:
        import_module("anthropic")
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(interval)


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
