"""A run as it happens: where each session stands, and a plain line for each step."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pawl.core import events as e
from pawl.core.journal import Journal, journals_of
from pawl.report.activity import SLOW, doing, innermost, label
from pawl.report.board import answer_command
from pawl.report.news import news_of
from pawl.report.words import ROLES, clock_time, duration, one_line, question, rung
from pawl.workspace.places import state_dir


@dataclass
class Job:
    """A session, as far as it has got."""

    name: str
    feature: str = ""
    role: str = ""
    depth: int = 0  # of delegation
    steps: int = 0
    action: str = "starting"
    reason: str = ""
    since: float = 0


class Progress:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.run: e.RunStarted | None = None
        self.spent, self.earlier_minutes, self.scripted = Decimal(0), 0.0, False
        self.spent_on: dict[str, Decimal] = defaultdict(Decimal)  # by feature
        self.clock = Journal()  # of the events that start and stop the run's active time
        self.jobs: dict[str, Job] = {}
        self.open: dict[str, Job] = {}
        self.spans: dict[str, e.SpanStarted] = {}  # those that are open
        self.ended: dict[str, str] = {}  # each feature's status
        self.asking: list[str] = []  # the features that wait for an answer
        self.interrupted = False

    def line(self, event: e.Event) -> str | None:
        """Take in an event, and word it."""
        was_scripted = self.scripted
        self.take(event)
        if self.scripted and not was_scripted:
            return "  The model is scripted."
        text = self._words(event)
        if text and text.startswith(" ") and event.session and len(self.open.keys() | {event.session}) > 1:
            return f"[{self.jobs[event.session].name}]{text}"
        return text

    def own_work(self) -> list[e.SpanStarted]:
        """What Pawl is busy with, where it is not a session's turn."""
        return [span for span in innermost(self.spans.values()) if span.kind != "session"]

    def busy_lines(self, now: float) -> list[str]:
        """None for a tool's call, which may be waiting for the user to approve it."""
        lines = [_about(span, doing(span, self.spans.values(), now)) for span in self.own_work()]
        thinking = [job for job in self.open.values() if job.action == "thinking"]
        return lines + [f"  {job.name}: waiting for the model, {duration(now - job.since)}" for job in thinking]

    def take(self, event: e.Event) -> None:
        match event:
            case e.RunStarted():
                self._catch_up(event)
            case e.RunEnded():
                self.interrupted = event.code > 128
            case e.SpanStarted():
                self.spans[event.id] = event
            case e.SpanEnded():
                self.spans.pop(event.id, None)
            case e.Asked():
                self.asking = [*self.asking, event.feature]
            case e.Answered() | e.AttemptStarted():  # an answer can also be written into the list
                self.asking = [id for id in self.asking if id != event.feature]
            case e.FeatureEnded():
                self.ended[event.feature] = event.status
                self.spent_on.pop(event.feature, None)
            case e.SessionStarted():
                parent = self.jobs.get(event.parent)
                name = f"{parent.name}/{event.session.rpartition('/')[2]}" if parent else event.feature or event.session
                job = Job(name, event.feature, event.role, parent.depth + 1 if parent else 0, since=event.time)
                self.jobs[event.session] = self.open[event.session] = job
            case _ if event.session.endswith(e.SIDE):  # part of a tool's call, and no job of its own
                session = event.session.removesuffix(e.SIDE)
                self._charge(self.jobs.get(session, Job(session)), event)
            case _ if event.session:
                self._advance(self.jobs.setdefault(event.session, Job(event.session)), event)

    def _charge(self, job: Job, event: e.Event) -> None:
        if isinstance(event, e.ModelReplied | e.ModelFailed):
            self.spent += Decimal(event.cost)
        if isinstance(event, e.ModelReplied):
            self.spent_on[job.feature] += Decimal(event.cost)
            self.scripted |= event.scripted

    def _advance(self, job: Job, event: e.Event) -> None:
        self._charge(job, event)
        action = ""
        match event:
            case e.SliceLent():
                job.name = job.feature = event.session.rpartition("#")[0]
                job.role, action = "slice", "on a worker"
            case e.ModelCalled():
                action = "thinking"
            case e.ModelReplied():
                job.steps += 1
                job.reason = "Its last reply ran no call." if event.problem else job.reason
            case e.ModelFailed():
                job.reason, action = event.error, "waiting" if event.wait else ""
            case e.Paused():
                job.reason, action = f"until {clock_time(event.until)}: {event.reason}", "sleeping"
                self.clock.write(event)
            case e.ToolCalled():
                job.reason, action = event.reasoning, event.name
            case e.Committing():
                action = "committing"
        if action:
            job.action, job.since, self.open[event.session] = action, event.time, job
        elif isinstance(event, e.SessionEnded) or job.role == "slice":
            self.open.pop(event.session, None)

    def _catch_up(self, run: e.RunStarted) -> None:
        """A continued session does not start again, so its steps so far come from the journal."""
        journal = next(journals_of(state_dir(self.root), run.command, run.task), Journal())
        if journal.events[-1:] and journal.events[-1].time == run.time:
            self.earlier_minutes = journal.minutes(run.time)
            for event in journal.events:
                if not isinstance(event, e.RunStarted):
                    self.take(event)
        self.run, self.spent, self.open, self.ended, self.scripted = run, Decimal(run.spent), {}, {}, False
        self.spans = {}
        self.clock.write(run)

    def _words(self, event: e.Event) -> str | None:
        if found := news_of(event):
            words = f"warning: {found.words}" if found.kind == "warning" else found.words
            return f"{found.feature}: {words}" if found.feature else "  " * bool(event.session) + words
        match event:
            case e.RunStarted():
                return f"{event.model}, under a ceiling of ${event.rails['max_cost_usd']:.2f}"
            case e.Notice():
                return event.text.strip()
            case e.AttemptStarted() if event.rung or (self.run and event.model != self.run.model):
                return f"{event.feature}: {rung(event)}"
            case e.SessionStarted():
                return f"{event.session.strip()}: {ROLES.get(event.role, 'working')}"
            case e.SpanStarted() if event.expected >= SLOW:
                return _about(event, f"running {label(event)}, which took {duration(event.expected)} last time")
            case e.SpanEnded(kind="setup" | "suite" | "check" | "format" | "hooks") if event.seconds >= SLOW:
                return _about(event, f"{label(event)} took {duration(event.seconds)}")
            case e.ToolCalled():
                steps = self.jobs[event.session].steps
                return f" {steps:>3} ${self.spent:<7.4f} {one_line(event.name):<14} {one_line(event.reasoning)}"
            case e.ToolFinished(is_error=True):
                return f"{'':<14}failed: {one_line(event.text)}"
            case e.Restarted(summary=summary) if summary:
                return "  The conversation was summarised to make room."
            case e.Asked():
                return f"{event.feature} asks: {question(event)}\nAnswer with: {answer_command(event.feature)}"
            case e.FeatureEnded():
                return f"{event.feature}: {event.status} {(event.commit or '')[:8]}".rstrip()
        return None


def _about(span: e.Span, text: str) -> str:
    return f"  {one_line(span.feature)}: {text}" if span.feature else f"  {text}"
