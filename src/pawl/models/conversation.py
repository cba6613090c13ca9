"""What a model is sent, in the Messages API's blocks. Other providers translate at their own edge."""

import json
from typing import Any, TypeVar

from pawl.core.events import ModelReplied
from pawl.core.money import prompt_tokens
from pawl.core.text import frame
from pawl.core.tools import Call, Result

Block = dict[str, Any]
FRAMING = 1000  # tokens that the service may add around a request's tools and messages
T = TypeVar("T")


def sendable(value: T) -> T:
    """Lone surrogates, as in a file name that is not UTF-8, become U+FFFD: the service refuses a body with one."""
    text = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    cleaned: T = json.loads(text)
    return cleaned


class Conversation:
    """Messages that only grow: what has been sent never changes, so the cache and thinking blocks stay valid."""

    def __init__(self, system: str, tools: list[Block], prompt: str) -> None:
        self.system, self.tools = sendable(system), sendable(tools)
        self.messages: list[Block] = []
        self.replies = 0
        self.call_ids: set[str] = set()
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
        content.insert(results if block["type"] == "tool_result" else len(content), sendable(block))
        self._uncounted += len(json.dumps(block))

    def answer(self, call: Call, result: Result, verbatim: bool = True) -> None:
        """Frame a result as data. A call that was read out of plain text is answered in plain text."""
        text = frame(result.text if verbatim else result.text.replace("</data>", "<-data>"))
        asked = next((message for message in reversed(self.messages) if message["role"] == "assistant"), None)
        if asked and any(block.get("id") == call.id for block in asked["content"]):
            self.add({"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": result.is_error})
        else:
            outcome = f"{call.name} failed" if result.is_error else call.name
            self.add({"type": "text", "text": f"Observation ({outcome}):\n{text}"})

    def seal(self) -> None:
        self._sent = len(self.messages)

    def add_reply(self, reply: ModelReplied) -> None:
        self.replies += 1
        if counted := prompt_tokens(reply.usage):
            self._counted, self._uncounted = counted, 0
        if reply.content:
            self.messages.append({"role": "assistant", "content": sendable(reply.content)})
            self.call_ids.update(block["id"] for block in reply.content if block["type"] == "tool_use")
            self._thought = reply.usage.get("output_tokens") or 0
            self._uncounted += len(json.dumps(reply.content))
