"""A session as its events leave it. Live and on resume the same events pass through `apply`, so the two agree."""

from collections.abc import Iterable, Sequence

from pawl.core import events as e
from pawl.core.image_store import ImageStore
from pawl.core.images import Image
from pawl.core.tools import Call, Result
from pawl.models.conversation import Block, Conversation

TEST_CYCLES = ("run_tests", "complete_task")
COMPLETE_STOPS = ("end_turn", "tool_use", "stop_sequence", "pause_turn")  # any other means that a reply was cut short
PER_TASK = ("plan", "critique")  # keys of the notes that lapse when a conversation goes on to a new task


class State:
    """`unseen` is what a model without vision is told in place of an image."""

    def __init__(self, events: Iterable[e.Event], store: ImageStore, unseen: str = "") -> None:
        self._store, self._unseen = store, unseen
        self._task_images: list[Image] = []  # like the task's words, they survive compaction
        self.prompts: list[str] = []  # the first, and the latest follow-up
        self.conversation = Conversation("", [], "")
        self.steps = self.test_cycles = 0
        self.cut_replies = 0  # in a row
        self.problems: list[str] = []  # of the latest replies in a row that could run no call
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
                if images := self._store.load(event.images):
                    self._task_images = images
                    self.conversation.show(images)
                self.steps = self.test_cycles = self.cut_replies = 0
                self.history.clear()
                self.problems = []
                self.kept = {key: text for key, text in self.kept.items() if key not in PER_TASK}
            case e.SessionStarted():
                self.prompts, self._task_images = [event.prompt], self._store.load(event.images)
                self._begin(event.system, event.tools, event.prompt)
            case e.Restarted():
                self._begin(self.conversation.system, self.conversation.tools, event.prompt)
                self.summary = event.summary
                self.unanswered.clear()
            case e.Told():
                self.unanswered.add(event.text)
                self.conversation.add({"type": "text", "text": event.text})
                if event.key:
                    self.kept[event.key] = event.text
            case e.ModelCalled():
                self.conversation.seal()
            case e.ModelReplied():
                self.conversation.add_reply(event)
                self.steps += 1
                self.cut_replies = 0 if event.stop_reason in COMPLETE_STOPS else self.cut_replies + 1
                self.problems = [*self.problems, event.problem] if event.problem else []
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
                self._finish(call, event.text, event.is_error, self._store.load(event.images))
            case e.Guarded(action="flag"):
                self.flags.append(event.flag)
            case e.SessionEnded(exit_code=None):
                for call in list(self.pending):
                    self._finish(call, f"The session ended here ({event.stop}).", call.id not in self.begun)

    def _begin(self, system: str, tools: list[Block], prompt: str) -> None:
        self.conversation = Conversation(system, tools, prompt, self._task_images, self._unseen)

    def _finish(self, call: Call, text: str, is_error: bool, images: Sequence[Image] = ()) -> None:
        self.pending.remove(call)
        self.history.append((call, Result(text, is_error, images)))
        self.conversation.answer(*self.history[-1])
        if call.name in TEST_CYCLES and call.id in self.begun:
            self.test_cycles += 1
