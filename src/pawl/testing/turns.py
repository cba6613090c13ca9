"""What a script is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

Json = dict[str, Any]
Fault = Literal["cut", "drop", "stall", "error_event", "bad_json"]


@dataclass(frozen=True)
class Turn:
    """One reply. Vary one from `call` or `say` with `dataclasses.replace`."""

    text: str = ""
    calls: Sequence[tuple[str, Json]] = ()  # (tool, arguments), sent as they are
    blocks: Sequence[Json] = ()  # raw content blocks, sent before the text
    output_tokens: int | None = None  # billed up to the request's max_tokens; by default, from the reply's size
    stop_reason: str | None = None  # by default tool_use or end_turn
    delay: float = 0  # seconds before the response starts
    status: int = 200  # any other sends `error`, and bills nothing
    error: str = "A scripted failure."
    retry_after: float | None = None
    fault: Fault | None = None  # how the response breaks after it has started, and been billed
    added_tokens: int = 0  # of input, billed beyond the request: what a server's tool in `blocks` read
    stop_details: Json | None = None  # of a refusal: its `category` and `explanation`
    thinking: str = ""  # the summary in its thinking block
    role: str = ""  # held_out or review, on the first reply of such a session, where its ending does not show that

    def __post_init__(self) -> None:
        if self.fault not in (None, *get_args(Fault)):
            raise ValueError(f"fault is {self.fault!r}; choose from {', '.join(get_args(Fault))}")


def call(tool: str, /, **arguments: Any) -> Turn:
    """Call one tool. A `reasoning` is supplied unless one is given; `reasoning=None` sends none."""
    arguments = {"reasoning": f"The script calls {tool}.", **arguments}
    if arguments["reasoning"] is None:
        del arguments["reasoning"]
    return Turn(calls=[(tool, arguments)])


def say(text: str) -> Turn:
    """End the turn with words."""
    return Turn(text=text)
