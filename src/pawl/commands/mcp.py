"""What `pawl mcp` offers: the kit's tools, and views of the project that are both resources and tools."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pawl.commands.tool import ToolRunner
from pawl.core.tools import Call, Result, Tool
from pawl.features.current import current_list
from pawl.kit.load import Kit
from pawl.memory.memory import Memory

# These belong to a session of Pawl's own, or would spend on a model.
NOT_SERVED = ("complete_task", "give_up", "refuse", "ask_user", "dispute_tests", "scratchpad", "delegate")


class Resource(NamedTuple):
    name: str
    description: str
    mime_type: str
    read: Callable[[], str]


class Served:
    """Other MCP servers' tools are not passed on: a client has its own list, which may well include this server."""

    def __init__(self, root: Path, use: str | None = None) -> None:
        self.kit = kit = Kit(root, use=use, mcp=False)
        self.warnings = kit.load()
        views = {
            "pawl://features": (self.list_features, "application/json"),
            "pawl://skills": (self.list_skills, "text/plain"),
            "pawl://memory": (self.read_memory, "text/plain"),
        }
        self.resources = {
            uri: Resource(uri.removeprefix("pawl://"), view.__doc__ or "", kind, view)
            for uri, (view, kind) in views.items()
        }
        self._skills = [skill for skill in kit.skills.all if not skill.manual]
        for skill in self._skills:
            read = partial(self._read_skill, skill.name)
            self.resources[f"pawl://skills/{quote(skill.name)}"] = Resource(
                skill.name, skill.description, "text/markdown", read
            )
        own = [tool for tool in kit.offered("load_skill") if tool.name not in NOT_SERVED]
        mirrors = [Tool(view.__name__, view, "read_only") for view, _ in views.values()]
        self.tools = list({tool.name: tool for tool in [*mirrors, *own]}.values())
        self._runner = ToolRunner(kit, self.tools)

    def call(self, name: str, arguments: dict[str, Any]) -> Result:
        reasoning = arguments.pop("reasoning", "")
        return self._runner.use(Call("mcp", name, arguments, reasoning if isinstance(reasoning, str) else ""))

    def close(self) -> None:
        self._runner.close()

    def list_features(self) -> str:
        """The feature list, in the order of work: each feature's id, status, description and evidence."""
        features = current_list(self.kit.root, self.kit.settings["feature_list"]).in_order()
        fields = ("id", "status", "description", "evidence", "depends_on")
        rows = [json.dumps({key: getattr(each, key) for key in fields}, ensure_ascii=False) for each in features]
        return '{"features": [\n' + ",\n".join(rows) + "\n]}"

    def list_skills(self) -> str:
        """The skills, each with what it is for. load_skill gives one's instructions."""
        return "\n".join(f"- {skill.name}: {skill.description}" for skill in self._skills)

    def read_memory(self) -> str:
        """What earlier sessions learned: the mental model, the index of notes and the recent history."""
        return Memory(self.kit.root, self.kit.settings["agent"]).recall() or "Nothing has been remembered yet."

    def _read_skill(self, name: str) -> str:
        return self.kit.skills.load(name).text
