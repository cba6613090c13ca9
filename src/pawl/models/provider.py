"""What Pawl needs of a model service."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from pawl.core.money import Price
from pawl.models.conversation import Block, Conversation


class Query(NamedTuple):
    conversation: Conversation
    max_tokens: int
    text_only: bool = False  # the model may call no tool
    prefill: str = ""
    stops: Sequence[str] = ()
    effort: str | None = None  # how hard the model is asked to work; None leaves it to the service
    hour_cache: bool = False  # the next call may come after the usual five minutes


class ModelError(Exception):
    """`cure` is what to do next, and `billed` is whether the service may have charged for the call.

    `usage` is given when the call is known to have produced no more than that. `wait` is in seconds.
    """

    def __init__(
        self,
        cure: Literal["retry", "compact", "none"],
        text: str,
        billed: bool = False,
        wait: float = 0,
        usage: Block | None = None,
    ):
        super().__init__(text)
        self.cure, self.billed, self.wait, self.usage = cure, billed, wait, usage


class Provider(Protocol):
    """One model, at one service."""

    name: str
    local: bool  # Pawl serves it on this machine
    window: int  # tokens
    max_tokens: int  # of one reply

    @property
    def price(self) -> Price:
        """Raises a PawlError if it is not known."""

    def check_key(self) -> None:
        """Raises a PawlError if there is nothing to log in with."""

    def probe(self) -> str:
        """Try the login, address and model with a free request. Raises a PawlError, or returns any doubt."""

    def warm_up(self) -> None:
        """Begin any slow preparation in the background."""

    def open(self) -> object:
        """Make ready to send, which for a local model can change `window`."""

    def send(self, query: Query) -> Block:
        """The whole reply as a Messages API message, or a ModelError: never a part of one."""

    def close(self) -> None: ...
