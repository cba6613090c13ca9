"""Running sub-agents, and bringing back only their results."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from pawl.core.errors import Ended, ToolError
from pawl.core.events import Event, Guarded, SessionEnded, SessionStarted
from pawl.session.halting import GRACE, start
from pawl.session.subtask import SubTask, share_flags

if TYPE_CHECKING:
    from pawl.session.session import Session

MOST_JOBS = 8  # in one call


@dataclass
class Job:
    """`task` is all that the agent is told. `continues` is the id of its earlier job, to go on in that conversation."""

    agent: str
    task: str
    continues: str | None = None


class Outcome(NamedTuple):
    id: str
    stop: str
    result: Any  # for any stop but `done`, the reason


class Delegation:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._count: Counter[int] = Counter()  # of the jobs made during each of the session's calls

    def run(self, jobs: Sequence[Job], read_only: bool) -> list[Outcome]:
        if not 0 < len(jobs) <= MOST_JOBS:
            raise ToolError(f"Give between 1 and {MOST_JOBS} jobs.")
        tasks = [self._task(job) for job in jobs]
        for task in tasks if read_only else ():
            task.tools = [tool for tool in task.tools if tool.privilege == "read_only"]
        ends = self._together([task for task in tasks if not task.writes])
        ends |= {task.id: self._work(task) for task in tasks if task.writes}
        return [self._outcome(task, ends[task.id]) for task in tasks]

    def hand_over(self, job: Job) -> NoReturn:
        task = self._task(job)
        task.final = self._session.task.final
        if not task.final:  # the new owner must answer as this sub-agent would have
            task.agent = task.agent._replace(schema=getattr(self._session.task, "agent", task.agent).schema)
        end = self._work(task)
        self._outcome(task, end)
        raise Ended(end.stop, end.message)

    def _task(self, job: Job) -> SubTask:
        """Its id depends only on where the session stands, so a resumed call finds the same sub-agents again."""
        session, call = self._session, len(self._session.state.history) + 1
        if not job.task.strip():
            raise ToolError("A job needs a task: the agent sees nothing else.")
        self._count[call] += 1
        id = f"{session.task.id}/{job.agent}-{call}.{self._count[call]}"
        task = SubTask(session, id, session.kit.agents.get(job.agent), job.task)
        _ = task.runtime.model.price  # an unpriced model is refused before any of the jobs starts
        if job.continues:
            task.earlier = self._conversation(f"{session.task.id}/{job.continues}", job.agent)
        return task

    def _conversation(self, id: str, agent: str) -> list[Event]:
        journal = self._session.runtime.journal
        if not (started := journal.last(SessionStarted, id)) or started.role != agent:
            raise ToolError(f"{agent} had no job {id.rpartition('/')[2]}. Leave `continues` out to start a new one.")
        return [*(self._conversation(started.continues, agent) if started.continues else ()), *journal.sessions[id]]

    def _work(self, task: SubTask) -> SessionEnded:
        if not self._session.work:
            raise ToolError("Only a session under `pawl run` or `pawl ask` can delegate.")
        return self._session.work(task)

    def _together(self, tasks: Sequence[SubTask]) -> dict[str, SessionEnded]:
        running = {task.id: start(self._work, task) for task in tasks}
        try:
            wait(running.values())
        except BaseException:
            self._session.runtime.halted.set()
            wait(running.values(), timeout=GRACE)
            raise
        return {id: job.result() for id, job in running.items()}

    def _outcome(self, task: SubTask, end: SessionEnded) -> Outcome:
        share_flags([event.flag for event in task.runtime.journal.all(Guarded, task.id)], self._session)
        result = task.result(end.message) if end.stop == "done" and not task.final else end.message
        return Outcome(task.id.rpartition("/")[2], end.stop, result)
