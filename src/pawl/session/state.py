"""A session as its events leave it. Live and on resume the same events pass through `apply`, so the two agree."""

import json
from collections.abc import Iterable
from typing import Any

from pawl.core import events as e
from pawl.core.money import prompt_tokens
from pawl.core.tools import Call, Result

Block = dict[str, Any]
TEST_CYCLES = ("run_tests", "complete_task")
FRAMING = 1000  # tokens that the service may add around a request's tools and messages


class Conversation:
    """Messages that only grow: what has been sent never changes, so the cache and thinking blocks stay valid."""

    def __init__(self, system: str, tools: list[Block], prompt: str) -> None:
        self.system, self.tools = system, tools
        self.messages: list[Block] = []
        self.replies = 0
        self._sent = 0  # messages
        self._counted = self._thought = 0  # tokens: the last prompt as the service counted it, and its reply
        self._uncounted = len(json.dumps([system, tools]))  # bytes added since
        self.add({"type": "text", "text": prompt})
        self.opening = self.tokens

    @property
    def tokens(self) -> int:
        """An estimate, for deciding when to compact."""
        return self._counted + self._uncounted // 3

    @property
    def most_tokens(self) -> int:
        """An upper bound, for the ceiling: no token is shorter than a byte."""
        return self._counted + self._thought + self._uncounted + FRAMING

    def add(self, block: Block) -> None:
        if len(self.messages) == self._sent or self.messages[-1]["role"] != "user":
            self.messages.append({"role": "user", "content": []})
        content = self.messages[-1]["content"]
        results = sum(other["type"] == "tool_result" for other in content)  # these must come before any text
        content.insert(results if block["type"] == "tool_result" else len(content), block)
        self._uncounted += len(json.dumps(block))

    def answer(self, call: Call, result: Result) -> None:
        """Frame a result as data. A call that was read out of plain text is answered in plain text."""
        text = f"<data>\n{result.text.replace('</data>', '<-data>')}\n</data>"
        asked = next((message for message in reversed(self.messages) if message["role"] == "assistant"), None)
        if asked and any(block.get("id") == call.id for block in asked["content"]):
            self.add({"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": result.is_error})
        else:
            self.add({"type": "text", "text": f"Observation ({call.name}{' failed' * result.is_error}):\n{text}"})

    def seal(self) -> None:
        self._sent = len(self.messages)

    def hear(self, reply: e.ModelReplied) -> None:
        self.replies += 1
        if counted := prompt_tokens(reply.usage):
            self._counted, self._uncounted = counted, 0
        if reply.content:
            self.messages.append({"role": "assistant", "content": reply.content})
            self._thought = reply.usage.get("output_tokens") or 0
            self._uncounted += len(json.dumps(reply.content))


class State:
    def __init__(self, events: Iterable[e.Event]) -> None:
        self.prompts: list[str] = []  # the first, and the latest follow-up
        self.ended: e.SessionEnded | None = None
        self.conversation = Conversation("", [], "")
        self.steps = self.test_cycles = 0
        self.pending: list[Call] = []  # asked for by the model, and not answered yet
        self.begun: set[str] = set()  # ids of the calls that were started
        self.history: list[tuple[Call, Result]] = []
        self.kept: dict[str, str] = {}  # the notes that survive compaction, by key
        self.read: set[str] = set()  # keys of those that the model has seen
        self.flags: list[str] = []
        self.summary = ""
        for event in events:
            self.apply(event)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.SessionStarted() if event.continues:
                self.prompts[1:] = [event.prompt]
                self.conversation.add({"type": "text", "text": event.prompt})
                self.ended, self.steps, self.test_cycles = None, 0, 0
                self.history.clear()
                self.kept = {key: text for key, text in self.kept.items() if key not in ("plan", "critique")}
            case e.SessionStarted():
                self.prompts, self.conversation = [event.prompt], Conversation(event.system, event.tools, event.prompt)
            case e.Restarted():
                self.conversation = Conversation(self.conversation.system, self.conversation.tools, event.prompt)
                self.summary = event.summary
            case e.Told():
                self.conversation.add({"type": "text", "text": event.text})
                self.kept |= {event.key: event.text} if event.key else {}
            case e.ModelCalled():
                self.conversation.seal()
                self.ended = None
            case e.ModelReplied():
                self.conversation.hear(event)
                self.steps += 1
                self.read.update(self.kept)
                self.pending = [Call(**call) for call in event.calls]
                self.begun.clear()
            case e.ToolCalled():
                self.begun.add(event.id)
                if not any(call.id == event.id for call in self.pending):  # made by an engine, not by our model
                    self.pending.insert(0, Call(event.id, event.name, event.arguments, event.reasoning))
            case e.ToolFinished():
                self._finish(next(call for call in self.pending if call.id == event.id), event.text, event.is_error)
            case e.Guarded(action="flag"):
                self.flags.append(event.flag)
            case e.SessionEnded():
                self.ended = event
                for call in list(self.pending) if event.exit_code is None else ():
                    self._finish(call, f"The session ended here ({event.stop}).", call.id not in self.begun)

    def _finish(self, call: Call, text: str, is_error: bool) -> None:
        self.pending.remove(call)
        self.history.append((call, Result(text, is_error)))
        self.conversation.answer(*self.history[-1])
        self.test_cycles += call.name in TEST_CYCLES and call.id in self.begun
