"""Sub-agents: each has a context and a goal of its own, within all of its parent's limits."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from pawl.core.cancel import GRACE, start
from pawl.core.errors import Ended, ToolError
from pawl.core.events import Event, Guarded, SessionEnded, SessionStarted
from pawl.core.hooks import Context, Note
from pawl.core.images import MOST_AT_ONCE, Image
from pawl.core.journal import Journal
from pawl.core.settings import Settings
from pawl.core.tools import Tool
from pawl.kit.agents import Agent
from pawl.session.assignment import Assignment, Claim, Verdicts, no_verdicts
from pawl.session.refusals import end_if_refused
from pawl.session.session import Session

MOST_JOBS = 8  # in one call
MAX_DEPTH = 2  # an orchestrator, its leads and their workers
ENDINGS = ("complete_task", "give_up")
NOT_INHERITED = ("ask_user", "delegate", "dispute_tests", "refuse")
SHARED_FLAGS = {"injection", "dependency"}  # what one session has read or installed concerns the other too
FENCED = re.compile(r"(?ms)^```\w*(.*)```\Z")  # models often put a sentence before the block
Spawn = Callable[[Assignment], SessionEnded]


@dataclass
class Job:
    """`task` is all that the agent is told. `continues` is the id of its earlier job, to go on in that conversation."""

    agent: str
    task: str
    continues: str | None = None
    images: SkipJsonSchema[Sequence[InstanceOf[Image]]] = ()  # shown with the task; only code can give them
    root: SkipJsonSchema[InstanceOf[Path] | None] = None  # other files than its parent's, to read
    notes: SkipJsonSchema[Sequence[InstanceOf[Note]]] = ()  # told as the runner's own words


class Outcome(NamedTuple):
    id: str
    stop: str
    result: Any  # for any stop but `done`, the reason


class SubAgents:
    def __init__(self, parent: Session, spawn: Spawn | None) -> None:
        self._parent, self._spawn = parent, spawn
        self._count: Counter[int] = Counter()  # of the jobs made during each of the parent's calls

    def run(self, jobs: Sequence[Job], read_only: bool, max_steps: int | None = None) -> list[Outcome]:
        if not 0 < len(jobs) <= MOST_JOBS:
            raise ToolError(f"Give between 1 and {MOST_JOBS} jobs.")
        children = [self._assign(job, read_only, max_steps) for job in jobs]
        readers = [child for child in children if all(tool.privilege == "read_only" for tool in child.tools)]
        ends = self._together(readers)
        ends |= {child.id: self._work(child) for child in children if child.id not in ends}
        return [_outcome(child, ends[child.id]) for child in children]

    def hand_over(self, job: Job) -> NoReturn:
        """The new owner is judged, and must answer, as the parent would have."""
        above, child = self._parent.assignment, self._assign(job, read_only=False)
        prompt = job.task if above.final else self._prompt(job.task, above.schema)
        self._parent.shell.stop()
        end = self._work(replace(child, prompt=prompt, judge=above.judge, final=above.final, schema=above.schema))
        raise Ended(end.stop, end.message)

    def _assign(self, job: Job, read_only: bool, max_steps: int | None = None) -> Assignment:
        """Its id depends only on where the parent stands, so a resumed call finds the same sub-agents again."""
        parent, above = self._parent, self._parent.assignment
        if not job.task.strip():
            raise ToolError("A job needs a task: the agent sees nothing else.")
        agent, call = parent.kit.agents.get(job.agent), len(parent.state.history) + 1
        self._count[call] += 1
        provider = parent.runtime.providers.for_agent(agent.model, above.provider)
        if above.settings.engine.is_metered:
            _ = provider.price  # an unpriced model is refused before any of the jobs starts
        if max_steps:
            agent = agent._replace(max_steps=min(max_steps, agent.max_steps or max_steps))
        scopes = [*above.scopes, *([agent.paths] if agent.paths else [])]
        tools = [tool for tool in above.tools if _may_use(agent, tool, above.depth + 1, bool(scopes))]
        if job.continues and not _was_job_of(parent.journal, f"{above.id}/{job.continues}", job.agent):
            raise ToolError(f"{job.agent} had no job {job.continues}. Leave `continues` out to start a new one.")

        def judge(ctx: Context, claim: Claim) -> Verdicts:
            read_result(agent.schema, claim.summary)
            return ()

        return replace(
            above,
            id=f"{above.id}/{job.agent}-{call}.{self._count[call]}",
            role=agent.name,
            prompt=self._prompt(job.task, agent.schema),
            tools=[tool for tool in tools if tool.privilege == "read_only" or not read_only],
            declared=(),
            root=job.root or above.root,
            provider=provider,
            settings=_settings(above.settings, agent, provider.name, provider is above.provider),
            judge=judge,
            finish=no_verdicts,
            changes=list,
            notes=job.notes,
            reads=(),
            images=job.images[:MOST_AT_ONCE],
            earlier=conversation_of(parent.journal, f"{above.id}/{job.continues}") if job.continues else (),
            files=(),
            parent=above.id,
            depth=above.depth + 1,
            final=False,
            scopes=scopes,
            schema=agent.schema,
            flags=sorted(SHARED_FLAGS.intersection(parent.state.flags)),
        )

    def _prompt(self, task: str, schema: dict[str, Any] | None) -> str:
        if schema:
            return self._parent.kit.prompt("delegated_json", task=task, schema=json.dumps(schema))
        return self._parent.kit.prompt("delegated", task=task)

    def _work(self, child: Assignment) -> SessionEnded:
        if not self._spawn:
            raise ToolError("Only a session under `pawl run` or `pawl ask` can delegate.")
        end = self._spawn(child)
        flags = SHARED_FLAGS.intersection(event.flag for event in self._parent.journal.all(Guarded, child.id))
        if "dependency" in flags.difference(child.flags):
            self._parent.shell.stop()  # the next sandbox is laid out with the new packages
        self._parent.inherit(flags)
        end_if_refused(self._parent, child.id)
        return end

    def _together(self, children: Sequence[Assignment]) -> dict[str, SessionEnded]:
        running = {child.id: start(self._work, child) for child in children}
        try:
            wait(running.values())
        except BaseException:
            self._parent.runtime.cancelled.set()
            wait(running.values(), timeout=GRACE)
            raise
        return {id: job.result() for id, job in running.items()}


def conversation_of(journal: Journal, session: str) -> list[Event]:
    """A session's events, after those of the sessions that it continues."""
    started = journal.last(SessionStarted, session)
    earlier = conversation_of(journal, started.continues) if started and started.continues else []
    return [*earlier, *journal.sessions[session]]


def _was_job_of(journal: Journal, session: str, agent: str) -> bool:
    return bool((started := journal.last(SessionStarted, session)) and started.role == agent)


def _settings(parents: Settings, agent: Agent, model: str, same_model: bool) -> Settings:
    """The engine stays the parent's, since that may hold the only login there is."""
    steps = min(agent.max_steps or parents.rails.max_steps, parents.rails.max_steps)
    rails = {**parents.values["safety_rails"], "max_steps": steps}
    own = {"agent": agent.name, "goal": agent.goal, "out_of_scope": [], "safety_rails": rails}
    if not same_model:
        own["model"] = model
    # Only a model that the parent sends an effort to is known to take one.
    effort = (agent.effort or parents["effort"]) if same_model and parents["effort"] else None
    return Settings({**parents.values, **own, "effort": effort}, parents.sandbox)


def _may_use(agent: Agent, tool: Tool, depth: int, scoped: bool) -> bool:
    """Asked only about the parent's tools, so that a child never has more privilege."""
    if tool.name in ENDINGS:
        return True
    if (tool.name == "delegate" and depth >= MAX_DEPTH) or (tool.name == "bash" and scoped):
        return False  # a shell could write anywhere in the workspace
    listed = tool.name not in NOT_INHERITED if agent.tools is None else _among(tool, agent.tools)
    return listed and not _among(tool, agent.without)


def _among(tool: Tool, names: Sequence[str]) -> bool:
    """`mcp__SERVER` and `mcp__SERVER__*` stand for all of that server's tools."""
    return any(tool.name == name or tool.name.startswith(name.removesuffix("__*") + "__") for name in names)


def _outcome(child: Assignment, end: SessionEnded) -> Outcome:
    result = read_result(child.schema, end.message) if end.stop == "done" else end.message
    return Outcome(child.id.rpartition("/")[2], end.stop, result)


def read_result(schema: dict[str, Any] | None, summary: str) -> Any:
    """The summary itself or, for an agent with a schema, the JSON in it."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    if not schema:
        return summary
    try:
        value = json.loads(fenced[1] if (fenced := FENCED.search(summary.strip())) else summary)
    except ValueError as error:
        raise ToolError(f"The result must be JSON and nothing else: {error}.") from None
    errors = Draft202012Validator(schema, registry=Registry()).iter_errors(value)  # fetches no $ref
    if problems := [f"{error.json_path}: {error.message}" for error in errors]:
        raise ToolError(f"The result does not fit its schema. {'; '.join(problems[:10])}")
    return value
