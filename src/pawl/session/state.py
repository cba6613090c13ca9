"""A session as its events leave it. Live and on resume the same events pass through `apply`, so the two agree."""

from collections.abc import Iterable

from pawl.core import events as e
from pawl.core.tools import Call, Result
from pawl.models.conversation import Conversation

TEST_CYCLES = ("run_tests", "complete_task")
WHOLE = ("end_turn", "tool_use", "stop_sequence", "pause_turn")  # a reply that stops for another reason is cut short
PER_TASK = ("plan", "critique")  # keys of the notes that lapse when a conversation goes on to a new task


class State:
    def __init__(self, events: Iterable[e.Event]) -> None:
        self.prompts: list[str] = []  # the first, and the latest follow-up
        self.conversation = Conversation("", [], "")
        self.steps = self.test_cycles = 0
        self.cut_replies = 0  # in a row
        self.pending: list[Call] = []  # asked for by the model, and not answered yet
        self.begun: set[str] = set()  # ids of the calls that were started
        self.history: list[tuple[Call, Result]] = []
        self.kept: dict[str, str] = {}  # the notes that survive compaction, by key
        self.read: set[str] = set()  # keys of those that the model has seen
        self.flags: list[str] = []
        self.summary = ""
        self.unanswered: set[str] = set()  # the notes since the model last replied
        for event in events:
            self.apply(event)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.SessionStarted() if event.continues:
                self.prompts[1:] = [event.prompt]
                self.conversation.add({"type": "text", "text": event.prompt})
                self.steps = self.test_cycles = self.cut_replies = 0
                self.history.clear()
                self.kept = {key: text for key, text in self.kept.items() if key not in PER_TASK}
            case e.SessionStarted():
                self.prompts, self.conversation = [event.prompt], Conversation(event.system, event.tools, event.prompt)
            case e.Restarted():
                self.conversation = Conversation(self.conversation.system, self.conversation.tools, event.prompt)
                self.summary = event.summary
                self.unanswered.clear()
            case e.Told():
                self.unanswered.add(event.text)
                self.conversation.add({"type": "text", "text": event.text})
                self.kept |= {event.key: event.text} if event.key else {}
            case e.ModelCalled():
                self.conversation.seal()
            case e.ModelReplied():
                self.conversation.add_reply(event)
                self.steps += 1
                self.cut_replies = 0 if event.stop_reason in WHOLE else self.cut_replies + 1
                self.unanswered.clear()
                self.read.update(self.kept)
                self.pending = [Call(**call) for call in event.calls]
                self.begun.clear()
            case e.ToolCalled():
                self.begun.add(event.id)
                if not any(call.id == event.id for call in self.pending):  # made by an engine, not by our model
                    self.pending.insert(0, Call(event.id, event.name, event.arguments, event.reasoning))
            case e.ToolFinished():
                call = next(call for call in self.pending if call.id == event.id)
                self._finish(call, event.text, event.is_error, event.verbatim)
            case e.Guarded(action="flag"):
                self.flags.append(event.flag)
            case e.SessionEnded():
                for call in list(self.pending) if event.exit_code is None else ():
                    self._finish(call, f"The session ended here ({event.stop}).", call.id not in self.begun)

    def _finish(self, call: Call, text: str, is_error: bool, verbatim: bool = True) -> None:
        self.pending.remove(call)
        self.history.append((call, Result(text, is_error)))
        self.conversation.answer(*self.history[-1], verbatim)
        self.test_cycles += call.name in TEST_CYCLES and call.id in self.begun
