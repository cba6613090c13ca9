"""OpenAI's Responses API through its SDK, or any server that speaks it."""

import os
import re
import time
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.core.settings import Settings
from pawl.models.conversation import Block
from pawl.models.failures import AFRESH, classify
from pawl.models.flex import Flex
from pawl.models.probe import PROBE_SECONDS, interpret, unreachable
from pawl.models.provider import ModelError, Query
from pawl.models.refusals import Refusal
from pawl.models.response_stream import assemble
from pawl.models.responses import cache_key, message_of, request_of
from pawl.models.sdk import SdkProvider

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import OpenAI

REASONING_MODEL = re.compile(r"\bgpt-[5-9](?!.*chat)|^o\d")  # its reasoning counts against the output limit
REASONING_MAX_TOKENS = 64_000
REFUSED = re.compile(r"content_filter|policy")  # in an error's code
NO_ROOM = ("rate_limit_exceeded", "resource_unavailable")  # the codes of a call that was turned away, uncharged
LASTING = re.compile(r"invalid_|image|data_residency")  # in the code of a request that would fail again
OWN_MODEL = re.compile(r"\bgpt-\d|\bo\d\b")  # other makers' servers may refuse a cache key, or sell flex at full price


class OpenAIProvider(SdkProvider["OpenAI"]):
    sdk = "openai"
    login = "OPENAI_API_KEY"
    pings = False

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        if REASONING_MODEL.search(name):
            self.max_tokens = REASONING_MAX_TOKENS
        self._flex = Flex() if settings["service_tier"] == "flex" else None
        self._is_own_model = self._sends_cache_key = bool(OWN_MODEL.search(name))
        self._asks_for_summary = self._is_own_model and bool(REASONING_MODEL.search(name))

    def check_key(self) -> None:
        require_extra("openai", "openai")
        if self.name.startswith("claude-") and not os.environ.get("OPENAI_BASE_URL"):
            fix = "Name one of its models in agent.yaml, under `model` and in any `ladder`."
            raise PawlError(f"`provider: openai` has no {self.name}.", fix)
        if not os.environ.get(self.login):
            raise PawlError("OPENAI_API_KEY is not set.", "Export it (any text does for a server that needs none).")

    def connect(self, **options: Any) -> "OpenAI":
        from openai import OpenAI

        return OpenAI(**options)

    def send(self, query: Query) -> Block:
        body = {**request_of(self.name, query), "stream": True}
        if self._sends_cache_key:
            body["prompt_cache_key"] = cache_key(query.conversation)
        if asks_for_summary := self._asks_for_summary:
            body["reasoning"] = {**body.get("reasoning", {}), "summary": "auto"}
        try:
            return self._send_flex(self._flex, body) if self._flex and self._flex.is_open else self._send(body)
        except ModelError as error:
            if error.billed or isinstance(error, Refusal):
                raise
            if "prompt_cache_key" in body and "prompt_cache_key" in str(error):
                self._sends_cache_key = False  # a gateway that does not know the field
            elif asks_for_summary and "summar" in str(error):
                self._asks_for_summary = False  # OpenAI gives summaries only to an organisation that it has verified
            else:
                raise
            return self.send(query)

    def _send_flex(self, flex: Flex, body: Block) -> Block:
        sent_at = time.monotonic()
        try:
            message = self._send({**body, "service_tier": "flex"})
        except ModelError as error:
            if error.cure == "retry":
                flex.failed(sent_at)
            elif re.search(r"service.tier|\bflex\b", said := str(error).partition("\n")[0], re.IGNORECASE):
                fix = "Take `service_tier: flex` out of agent.yaml, or name a model that has that tier."
                raise ModelError("none", f"{said}\n{fix}", billed=error.billed) from None
            raise
        flex.answered()
        return message

    def _send(self, body: Block) -> Block:
        import httpx2
        import openai

        client = self.open()
        response: Block = {"output": []}
        try:
            with client.post(
                "/responses", body=body, cast_to=object, stream=True, stream_cls=openai.Stream[Any]
            ) as sse:
                try:
                    assemble(sse, response)
                except openai.APIError as error:
                    if isinstance(error, openai.APIConnectionError):
                        raise
                    response["error"] = error.body  # the SDK raises one of the two forms of an error event
            if response.get("error"):
                raise self._failure(sse.response, response["error"], begun=response.get("begun", False))
            if response.get("status") not in ("completed", "incomplete"):
                raise ModelError("retry", "The reply ended before it was complete.", billed=True)
            message = message_of(response)
            if response.get("service_tier") == "flex" and self._is_own_model:
                message["usage"]["service_tier"] = "flex"
            return message
        except openai.APIStatusError as error:
            raise self._failure(error.response, error.body, begun=False) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise self.disconnected(error, client.base_url) from None
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError("retry", f"The reply could not be read ({type(error).__name__}).", billed=True) from None

    def probe(self) -> str:
        import openai

        client = self.open()
        try:
            client.responses.input_tokens.count(model=self.name, input="Hello", timeout=PROBE_SECONDS)
        except openai.APIStatusError as error:
            return interpret(error.status_code, error.body, self.name, client.base_url, self.login)
        except openai.APIConnectionError as error:
            return unreachable(error, client.base_url)
        return ""

    def _failure(self, http: "Response", detail: Any, begun: bool) -> ModelError:
        """`detail` is the error's own object, or a proxy's page. `begun` is whether any output had started."""
        from openai import APIStatusError

        code = str(detail.get("code")) if isinstance(detail, dict) else ""
        if REFUSED.search(code):
            return Refusal(code, str(detail.get("message")), billed=http.is_success)
        error = APIStatusError(str(detail), response=http, body={"error": detail})
        failure = classify(error, self.login, None if begun else {})
        if code in NO_ROOM and not begun:
            failure.billed, failure.usage = False, None
        if LASTING.search(code) and http.is_success and failure.cure == "retry":
            fix = "Check your project's region and OPENAI_BASE_URL." if "residency" in code else AFRESH
            return ModelError("none", f"{failure}\n{fix}", billed=begun)
        return failure
