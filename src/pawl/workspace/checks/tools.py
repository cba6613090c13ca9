"""The table of programs that check or format. tools.yaml explains each field."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Tool(NamedTuple):
    name: str
    check: str = ""
    fix: str = ""
    modes: Sequence[str] = ()
    package: str = ""
    node: bool = False
    config: Sequence[str] = ()
    keys: Sequence[str] = ()
    venv_flag: str = ""
    only_lists: bool = False

    @property
    def program(self) -> str:
        return self.name.split()[0]


@cache
def table() -> dict[str, Any]:
    import yaml

    return dict(yaml.safe_load(Path(__file__).with_name("tools.yaml").read_text()))


def tools() -> list[Tool]:
    return [Tool(name, **fields) for name, fields in table()["tools"].items()]


def named_in(command: str) -> list[Tool]:
    """The tools whose words stand anywhere in a command line."""
    return [tool for tool in tools() if re.search(rf"(?<![\w.-]){tool.name}(?![\w./-])", command)]


def as_list(setting: str | Sequence[str] | None) -> list[str]:
    """The commands of `check` or `format`."""
    return list(filter(None, [setting] if isinstance(setting, str) else setting or ()))
