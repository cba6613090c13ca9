"""The Messages API through Anthropic's SDK."""

import json
import os
import threading
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.money import Price
from pawl.core.settings import Settings
from pawl.kit.prices import is_local, price_of
from pawl.models.conversation import Block
from pawl.models.failures import classify
from pawl.models.local.server import Server, serve
from pawl.models.provider import ModelError, Query
from pawl.models.request import request_body
from pawl.models.stream import assemble

if TYPE_CHECKING:
    from anthropic import Anthropic

STALL_SECONDS = 180.0  # of silence on a stream; the service pings while the model thinks
LOCAL_STALL_SECONDS = 900.0  # a CPU says nothing while it reads the prompt
MAX_TOKENS, LOCAL_MAX_TOKENS = 16_000, 1_024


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
                message = assemble(events)
        except anthropic.APIStatusError as error:
            raise classify(error) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol)
            raise ModelError("retry", f"{type(cause).__name__} from {self.open().base_url}", not unsent) from None
        except (ValueError, LookupError) as error:
            raise ModelError("retry", f"The reply could not be read ({type(error).__name__}).", billed=True) from None
        if not message.get("stop_reason"):
            raise ModelError("retry", "The reply ended before it was complete.", billed=True)
        return message
