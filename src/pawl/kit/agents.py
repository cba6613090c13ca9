"""Sub-agents: markdown files in Claude Code's format. The body is the agent's goal."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError, ToolError
from pawl.core.model_names import EFFORTS
from pawl.core.text import read_text
from pawl.kit import front_matter
from pawl.kit.claude_names import OUR_NAMES
from pawl.kit.nearest import nearest
from pawl.kit.plugins import KitFolder
from pawl.kit.walk import markdown_files
from pawl.memory.search import rank
from pawl.workspace.places import up_to_top

TOOL_NAMES = {name.lower(): ours for name, ours in {**OUR_NAMES, "Agent": "delegate", "Task": "delegate"}.items()}
UNSUPPORTED = ("hooks", "permissionMode", "mcpServers", "skills", "isolation")  # its author may be relying on these
MAX_SCHEMA = 100_000  # bytes
INDEX_BYTES = 4_000  # about 1,000 tokens


class Agent(NamedTuple):
    name: str
    description: str
    goal: str
    tools: tuple[str, ...] | None  # None takes its parent's
    without: tuple[str, ...]
    model: str
    max_steps: int | None
    paths: tuple[str, ...]  # where it may write; anywhere, if there are none
    schema: dict[str, Any] | None  # of its result
    path: Path
    plugin: str = ""
    effort: str | None = None


class Agents:
    """From each kit's agents/, the built-in one first, and then the repository's .claude/agents/.

    The last of a name wins, but one plugin's agent does not hide another's, which becomes PLUGIN:NAME.
    """

    def __init__(self, root: Path, kits: Sequence[KitFolder]) -> None:
        self.all: dict[str, Agent] = {}
        self.warnings: list[str] = []
        seen: set[str] = set()
        for kit in kits:
            for place in kit.places("agents"):
                self._add(place, seen, kit.plugin_name)
        for folder in reversed(up_to_top(root)):
            self._add(folder / ".claude/agents", seen)
        self.custom = any(not agent.path.is_relative_to(kits[0].path / "agents") for agent in self.all.values())

    def get(self, name: str) -> Agent:
        agents = list(self.all.values())
        if agent := self.all.get(name) or next((each for each in agents if name == f"{each.plugin}:{each.name}"), None):
            return agent
        if len(self._lines(300)) == len(agents):
            raise ToolError(f"There is no agent {name}. Choose from: {', '.join(self.all)}.")
        found = [_line(agents[number], 300) for number in rank(name, [(a.name, a.description) for a in agents])]
        matches = "\n".join(["These match, best first:", *found]) if found else "None matches those words."
        raise ToolError(f"There is no agent {name}. {matches}")

    def index(self) -> str:
        """Past its budget, the closest ones with short descriptions. The rest are found by keyword."""
        if len(lines := self._lines(300)) < len(self.all):
            lines = self._lines(80)
        if hidden := len(self.all) - len(lines):
            lines.append(f"{hidden} more are not listed: give keywords as the agent's name to search.")
        return "\n".join(["Agents that you can delegate to:", *lines])

    def _lines(self, width: int) -> list[str]:
        """As many of the last ones as fit."""
        lines = [_line(agent, width) for agent in self.all.values()]
        fitting = sum(size <= INDEX_BYTES for size in accumulate(len(line.encode()) + 1 for line in reversed(lines)))
        return lines[len(lines) - fitting :]

    def misspelt(self, tools: Collection[str]) -> Iterator[str]:
        """A warning for each name that is nearly a tool's. Others, such as WebFetch, are simply not here to give."""
        for agent in self.all.values():
            for name in (*(agent.tools or ()), *agent.without):
                unknown = name not in tools and not name.startswith("mcp__")
                if unknown and (meant := nearest(name, [*tools, *OUR_NAMES], 0.8)):
                    yield f"{agent.path}: there is no tool `{name}`. Did you mean `{meant}`?"

    def _add(self, place: Path, seen: set[str], plugin: str = "") -> None:
        found = (Path(name) for name, _ in markdown_files(place, self.warnings, seen))
        for path in (path for path in found if path.name.lower() != "readme.md"):
            try:
                agent = self._read(path)._replace(plugin=plugin)
            except PawlError as error:
                self.warnings.append(f"The agent in {path} is left out. {error.problem} {error.fix}")
                continue
            if (earlier := self.all.get(agent.name)) and earlier.path.is_relative_to(place):
                self.warnings.append(f"{earlier.path} is hidden by {path}: both are called {agent.name}. Rename one.")
            if earlier and earlier.plugin and plugin and earlier.plugin != plugin:
                qualified = f"{earlier.plugin}:{earlier.name}"
                self.all[qualified] = earlier._replace(name=qualified)
            self.all[agent.name] = agent

    def _read(self, path: Path) -> Agent:
        document = front_matter.read(path)
        self.warnings += document.warnings
        tools, turns = document.items("tools"), document.text("maxTurns")
        for narrowed in [tool for tool in tools if "(" in tool]:
            self.warnings.append(f"{path}: `{narrowed}` is not granted, since Pawl cannot narrow a tool that way.")
        self.warnings += [f"{path}: `{key}` has no effect in Pawl." for key in UNSUPPORTED if document.get(key)]
        if not (document.body or document.text("description")):
            raise PawlError("It is empty.", "Write its goal, or delete the file.")
        if turns and not (turns.isdecimal() and int(turns)):
            raise PawlError(f"maxTurns is `{turns}`.", "Give a whole number above zero.")
        return Agent(
            name=document.text("name") or path.stem,
            description=document.text("description"),
            goal=document.body,
            tools=_ours(tools) if "tools" in document.fields and tools != ["*"] else None,
            without=_ours([tool.partition("(")[0] for tool in document.items("disallowedTools")]),
            model=document.text("model") or "inherit",
            max_steps=int(turns) if turns else None,
            paths=tuple(document.items("paths")),
            schema=_schema(path.parent / name) if (name := document.text("schema")) else None,
            path=path,
            effort=effort if (effort := document.text("effort")) in EFFORTS else None,
        )


def _line(agent: Agent, width: int) -> str:
    return f"- {agent.name}: {agent.description[:width]}"


def _ours(names: Sequence[str]) -> tuple[str, ...]:
    words = (word for name in names if "(" not in name for word in name.split())
    return tuple(TOOL_NAMES.get(word.lower(), word) for word in words)


def _schema(path: Path) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        schema: dict[str, Any] = json.loads(read_text(path, MAX_SCHEMA))
        Draft202012Validator.check_schema(schema)
    except (ValueError, SchemaError) as error:
        problem = f"{path} is not a JSON Schema: {str(error).splitlines()[0]}."
        raise PawlError(problem, "`schema:` names a JSON file beside the agent.") from None
    return schema
