"""The table of programs that check or format. tools.yaml explains each field."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"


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

    @property
    def family(self) -> str:
        """`ruff check` and `ruff format` are one tool to their users; `cargo fmt` and `cargo clippy` are two."""
        return self.program if self.package or self.node else self.name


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


def is_a(kind: str, text: str) -> bool:
    """Whether the table's expression of that name matches from the start of `text`."""
    return bool(re.match(table()[kind], text, re.VERBOSE))


def hooked_tools(config: str) -> list[Tool]:
    """Those that the hooks of a pre-commit configuration name."""
    hooks = " ".join(re.findall(r"\b(?:id|entry): *(.*)", config))
    return [tool for tool in tools() if re.search(rf"\b{tool.family}\b", hooks)]


def uses_pre_commit(command: str) -> bool:
    return "pre-commit run" in command
