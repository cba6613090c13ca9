"""What a tool is, and what passes in and out of one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from pawl.core.images import Image

Privilege = Literal["read_only", "write", "network", "write_gated"]
Check = Callable[[Path, Mapping[str, Any]], object]  # given the workspace and the settings
MAX_RESULT = 15_900  # characters; the frame that marks a result as data keeps it within 16,000


class Tool(NamedTuple):
    """A function that the model may call. `schema` is derived from the signature unless one is given."""

    name: str
    function: Callable[..., Any]
    privilege: Privilege
    description: str = ""
    schema: dict[str, Any] | None = None
    check: Check | None = None


def tool(privilege: Privilege = "write", check: Check | None = None) -> Callable[[Callable[..., Any]], Tool]:
    """Make a typed function a tool. Its docstring describes it; a parameter named `ctx` gets the ToolContext.

    It may return text, an Image, a list of both, or anything that JSON can hold.
    `check` runs before a run that offers the tool, and raises a PawlError if the tool could not work.
    """
    if privilege not in get_args(Privilege):  # a misspelt `write_gated` would run with nobody's approval
        raise ValueError(f'write @tool("PRIVILEGE"), with one of {", ".join(get_args(Privilege))}')
    return lambda function: Tool(function.__name__, function, privilege, check=check)


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]  # without `reasoning`
    reasoning: str = ""
    privilege: Privilege = "write"


class Result:
    """A call's outcome. An `after_tool` hook may change `text` and `images` before the model sees them."""

    def __init__(self, text: str, is_error: bool = False, images: Sequence[Image] = ()) -> None:
        self.text, self.is_error = text, is_error
        self.images = list(images)  # each also has a line in `text`
        self.denied = False  # whether a hook refused the call, or the claim that it made
