"""The Messages API through Anthropic's SDK, whoever serves it."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from pawl.core.settings import Settings
from pawl.models.conversation import Block
from pawl.models.failures import classify
from pawl.models.probe import PROBE_SECONDS, interpret, unreachable
from pawl.models.provider import ModelError, Query
from pawl.models.request import EAGER, request_body, without_eager_tools
from pawl.models.sdk import SdkProvider
from pawl.models.stream import assemble

if TYPE_CHECKING:
    from anthropic import Anthropic, AnthropicBedrock, AnthropicBedrockMantle, AnthropicVertex, APIStatusError

Client: TypeAlias = "Anthropic | AnthropicBedrock | AnthropicBedrockMantle | AnthropicVertex"


class MessagesProvider(SdkProvider[Client]):
    sdk = "anthropic"

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._streams_arguments = not self.local
        self._has_logged_in = False

    def login_errors(self) -> tuple[type[Exception], ...]:
        """What the client raises when it cannot get a token, before anything is sent."""
        from anthropic import AnthropicError

        return (AnthropicError,)

    def is_outage(self, error: Exception) -> bool:
        """Whether one of the `login_errors` may pass. A login that has worked is only being renewed."""
        return self._has_logged_in

    def failure(self, error: "APIStatusError", so_far: Block) -> ModelError:
        return classify(error, self.login, so_far)

    def wire_name(self) -> str:
        return self.name

    def post(self, body: Block, **options: Any) -> Any:
        """`messages.create` would walk the whole conversation in Python, which takes longer with every step."""
        return self.open().post("/v1/messages", body=body, **options)

    def send(self, query: Query) -> Block:
        import anthropic
        import httpx2

        body = {**request_body(self.name, query), "model": self.wire_name(), "stream": True}
        if not (is_eager := self._streams_arguments):
            body = without_eager_tools(body)
        message: Block = {}
        try:
            with self.post(body, cast_to=object, stream=True, stream_cls=anthropic.Stream[object]) as events:
                self._has_logged_in = True
                assemble(events, message)
                # Reading to the end keeps the connection, which saves a TLS handshake. Without TLS that gains nothing,
                # and llama-server hangs up after a stream, just as the next call may be going out.
                if events.response.url.scheme == "https":
                    with suppress(anthropic.APIError, httpx2.HTTPError, ValueError):  # the reply is whole already
                        list(events)
        except anthropic.APIStatusError as error:
            if is_eager and not message and EAGER in str(error.body):
                self._streams_arguments = self.pings = False  # this server is silent while a file is written
                self.reconnect()
                return self.send(query)
            raise self.failure(error, message) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            if not message and isinstance(error.__cause__, self.login_errors()):  # the token service is out of reach
                raise ModelError("retry", str(error)) from None
            raise self.disconnected(error, self.open().base_url) from None
        except self.login_errors() as error:
            raise ModelError("retry" if self.is_outage(error) else "none", str(self.login_problem(error))) from None
        except (ValueError, LookupError) as error:
            raise ModelError("retry", f"The reply could not be read ({type(error).__name__}).", billed=True) from None
        if not message.get("stop_reason"):
            raise ModelError("retry", "The reply ended before it was complete.", billed=True)
        return message

    def probe(self) -> str:
        import anthropic

        client, model = self.open(), self.wire_name()
        try:
            client.messages.count_tokens(
                model=model, messages=[{"role": "user", "content": "Hello"}], timeout=PROBE_SECONDS
            )
        except anthropic.APIStatusError as error:
            return interpret(error.status_code, error.body, model, client.base_url, self.login)
        except anthropic.APIConnectionError as error:
            return unreachable(error, client.base_url)
        except self.login_errors() as error:
            if self.is_outage(error):
                return f"The login service failed: {error}\nTry again later."
            raise self.login_problem(error) from None
        return ""
