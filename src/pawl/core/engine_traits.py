"""What the rest of Pawl needs to know of each engine. `engines/run.py` has the table that starts them."""

from typing import NamedTuple


class Engine(NamedTuple):
    is_pawls: bool = False  # Pawl's own loop calls the model, with the kit's tools
    is_metered: bool = False  # Pawl sees what it spends
    remembers: bool = False  # it keeps a conversation from one of the runner's tool calls to the next
    is_claude_code: bool = False  # it reads .claude/ itself, and can use only Claude models


ENGINES = {
    "api": Engine(is_pawls=True, is_metered=True, remembers=True),
    "claude-code": Engine(is_metered=True, remembers=True, is_claude_code=True),
    "command": Engine(),
}
