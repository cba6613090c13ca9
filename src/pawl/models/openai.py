"""OpenAI's Responses API through its SDK, or any server that speaks it."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pawl.core.errors import PawlError
from pawl.core.extras import require_extra
from pawl.core.settings import Settings
from pawl.models.conversation import Block
from pawl.models.failures import classify
from pawl.models.probe import PROBE_SECONDS, interpret, unreachable
from pawl.models.provider import ModelError, Query
from pawl.models.refusals import Refusal
from pawl.models.responses import message_of, request_of
from pawl.models.sdk import SdkProvider

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import OpenAI

REASONING_MODEL = re.compile(r"\bgpt-[5-9](?!.*chat)|^o\d")  # its reasoning counts against the output limit
REASONING_MAX_TOKENS = 64_000
REFUSED = re.compile(r"content_filter|policy")  # in an error's code


class OpenAIProvider(SdkProvider["OpenAI"]):
    sdk = "openai"
    login = "OPENAI_API_KEY"
    pings = False

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        if REASONING_MODEL.search(name):
            self.max_tokens = REASONING_MAX_TOKENS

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
        import httpx2
        import openai

        client, body = self.open(), {**request_of(self.name, query), "stream": True}
        response: Block = {"output": []}
        try:
            with client.post(
                "/responses", body=body, cast_to=object, stream=True, stream_cls=openai.Stream[Any]
            ) as sse:
                try:
                    _read(sse, response)
                except openai.APIError as error:
                    if isinstance(error, openai.APIConnectionError):
                        raise
                    response["error"] = error.body  # the SDK raises one of the two forms of an error event
            if response.get("error"):
                raise self._failure(sse.response, response["error"], begun=response.get("begun", False))
            if response.get("status") not in ("completed", "incomplete"):
                raise ModelError("retry", "The reply ended before it was complete.", billed=True)
            return message_of(response)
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

        if isinstance(detail, dict) and REFUSED.search(code := str(detail.get("code"))):
            return Refusal(code, str(detail.get("message")), billed=http.is_success)
        error = APIStatusError(str(detail), response=http, body={"error": detail})
        return classify(error, self.login, None if begun else {})


def _read(events: Iterable[Block], response: Block) -> None:
    """Fill `response` from a stream's events. Some servers leave the items out of the last one."""
    for event in events:
        match event["type"]:
            case "response.output_item.added":
                response["begun"] = True
            case "response.output_item.done":
                response["output"].append(event["item"])
            case "error":
                response["error"] = event
                return
            case "response.completed" | "response.incomplete" | "response.failed":
                response |= {**event["response"], "output": response["output"] or event["response"].get("output")}
                return
