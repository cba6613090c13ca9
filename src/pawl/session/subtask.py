"""A sub-agent's session: its own context and goal, within all of its parent's limits."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pawl.core.errors import ToolError
from pawl.core.events import Guarded
from pawl.core.settings import Settings
from pawl.core.tools import Tool
from pawl.kit.agents import Agent
from pawl.session.task import Task

if TYPE_CHECKING:
    from pawl.session.session import Session

MAX_DEPTH = 2  # an orchestrator, its leads and their workers
ENDINGS = ("complete_task", "give_up")
NOT_INHERITED = ("delegate", "dispute_tests", "refuse")
INHERITED_FLAGS = ("injection", "dependency")  # what one session has read or installed concerns the other too


class SubTask(Task):
    def __init__(self, boss: "Session", id: str, agent: Agent, request: str) -> None:
        values, above = boss.runtime.settings.values, boss.task
        steps = min(agent.max_steps or boss.runtime.settings.rails.max_steps, boss.runtime.settings.rails.max_steps)
        own = {"agent": agent.name, "goal": agent.goal, "engine": "api", "out_of_scope": []}
        settings = Settings({**values, **own, "safety_rails": {**values["safety_rails"], "max_steps": steps}})
        runtime = replace(boss.runtime, settings=settings, model=boss.runtime.model.sibling(agent.model))
        self.boss, self.agent, self.role, self.final = boss, agent, agent.name, False
        self.parent, self.feature, self.depth = above.id, above.feature, above.depth + 1
        self.scopes = [*above.scopes, *([agent.paths] if agent.paths else [])]
        super().__init__(runtime, id, request, [tool for tool in above.tools if self._may_use(tool)])
        self.protection = above.protection

    @property
    def writes(self) -> bool:
        return any(tool.privilege != "read_only" for tool in self.tools)

    def prompt(self) -> str:
        if self.final:
            return self.request
        if not self.agent.schema:
            return self.runtime.kit.prompt("delegated", task=self.request)
        return self.runtime.kit.prompt("delegated_json", task=self.request, schema=json.dumps(self.agent.schema))

    def begin(self, session: "Session") -> None:
        share_flags(self.boss.state.flags, session)

    def test(self, session: "Session", target: str | None) -> str:
        return self.boss.task.test(session, target)

    def install(self, session: "Session", name: str) -> None:
        session.shell.stop()
        self.boss.task.install(self.boss, name)

    def judge(self, session: "Session", summary: str, evidence: Sequence[str]) -> None:
        if self.final:
            session.shell.stop()
            self.boss.task.judge(self.boss, summary, evidence)
        else:
            self.result(summary)

    def result(self, summary: str) -> Any:
        """The summary itself or, for an agent with a schema, the JSON in it."""
        from jsonschema import Draft202012Validator
        from referencing import Registry

        if not self.agent.schema:
            return summary
        try:
            value = json.loads(re.sub(r"^```\w*|```$", "", summary.strip()))
        except ValueError as error:
            raise ToolError(f"The result must be JSON and nothing else: {error}.") from None
        errors = Draft202012Validator(self.agent.schema, registry=Registry()).iter_errors(value)  # fetches no $ref
        if problems := [f"{error.json_path}: {error.message}" for error in errors]:
            raise ToolError(f"The result does not fit its schema. {'; '.join(problems[:10])}")
        return value

    def _may_use(self, tool: Tool) -> bool:
        """Asked only about the parent's tools, so that a child never has more privilege."""
        if tool.name in ENDINGS:
            return True
        if (tool.name == "delegate" and self.depth >= MAX_DEPTH) or (tool.name == "bash" and self.scopes):
            return False  # a shell could write anywhere in the workspace
        listed = tool.name not in NOT_INHERITED if self.agent.tools is None else _among(tool, self.agent.tools)
        return listed and not _among(tool, self.agent.without)


def _among(tool: Tool, names: Sequence[str]) -> bool:
    """`mcp__SERVER` and `mcp__SERVER__*` stand for all of that server's tools."""
    return any(tool.name == name or tool.name.startswith(name.removesuffix("__*") + "__") for name in names)


def share_flags(flags: Sequence[str], session: "Session") -> None:
    for flag in sorted(set(flags).intersection(INHERITED_FLAGS).difference(session.state.flags)):
        session.record(Guarded("delegation", "flag", f"A related session was flagged: {flag}.", flag))
