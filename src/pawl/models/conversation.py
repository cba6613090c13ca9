"""What a model is sent, in the Messages API's blocks. Other providers translate at their own edge."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from pawl.core.events import ModelReplied
from pawl.core.images import Image
from pawl.core.money import prompt_tokens
from pawl.core.text import frame
from pawl.core.tools import Call, Result

Block = dict[str, Any]
FRAMING = 1000  # tokens that the service may add around a request's tools and messages
MOST_IMAGES = 100  # in a request
MOST_IMAGE_BYTES = 18_000_000  # in a request; this leaves room for text under every service's cap
NO_ROOM = "This conversation has no room for another image. Ask for it again after your summary."
T = TypeVar("T")


def sendable(value: T) -> T:
    """Lone surrogates, as in a file name that is not UTF-8, become U+FFFD: the service refuses a body with one."""
    text = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    cleaned: T = json.loads(text)
    return cleaned


class Conversation:
    """Messages that only grow: what has been sent never changes, so the cache and thinking blocks stay valid.

    `unseen` is for a model without vision: the words that it gets in place of each image.
    """

    def __init__(
        self, system: str, tools: list[Block], prompt: str, images: Sequence[Image] = (), unseen: str = ""
    ) -> None:
        self.system, self.tools = sendable(system), sendable(tools)
        self.messages: list[Block] = []
        self.replies = 0
        self.call_ids: set[str] = set()
        self._sent = 0  # messages
        self._counted = self._thought = 0  # tokens: the last prompt as the service counted it, and its reply
        self._uncounted = len(json.dumps([system, tools]))  # bytes added since
        self._unseen = unseen
        self._images = self._image_bytes = 0
        self._image_tokens = 0  # added since the service last counted
        self.add({"type": "text", "text": prompt})
        self.show(images)
        self.opening = self.tokens

    @property
    def tokens(self) -> int:
        """An estimate, for deciding when to compact."""
        return self._counted + self._uncounted // 3 + self._image_tokens

    @property
    def most_tokens(self) -> int:
        """An upper bound, for the ceiling: no token is shorter than a byte, and an image may count double elsewhere."""
        return self._counted + self._thought + self._uncounted + 2 * self._image_tokens + FRAMING

    @property
    def image_load(self) -> float:
        """The share that is used of a request's room for images."""
        return max(self._images / MOST_IMAGES, self._image_bytes / MOST_IMAGE_BYTES)

    def add(self, block: Block) -> None:
        self._uncounted += len(json.dumps(block))
        self._place(sendable(block))

    def show(self, images: Sequence[Image]) -> None:
        for image in images:
            self.add({"type": "text", "text": str(image)})
            self._place(self._count_image(image))

    def _count_image(self, image: Image) -> Block:
        """Returns its block, or words in its place."""
        size = len(image.data) * 4 // 3
        if self._unseen or self._images == MOST_IMAGES or self._image_bytes + size > MOST_IMAGE_BYTES:
            words = {"type": "text", "text": self._unseen or NO_ROOM}
            self._uncounted += len(json.dumps(words))
            return words
        self._images += 1
        self._image_bytes += size
        self._image_tokens += image.tokens
        return image.block()

    def _place(self, block: Block) -> None:
        if len(self.messages) == self._sent or self.messages[-1]["role"] != "user":
            self.messages.append({"role": "user", "content": []})
        content = self.messages[-1]["content"]
        results = sum(other["type"] == "tool_result" for other in content)  # these must come before any text
        content.insert(results if block["type"] == "tool_result" else len(content), block)

    def answer(self, call: Call, result: Result) -> None:
        """Frame a result as data. A call that was read out of plain text is answered in plain text."""
        text = frame(result.text)
        images = [self._count_image(image) for image in result.images]
        asked = next((message for message in reversed(self.messages) if message["role"] == "assistant"), None)
        if asked and any(block.get("id") == call.id for block in asked["content"]):
            block = {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": result.is_error}
            self._uncounted += len(json.dumps(block))
            block = sendable(block)
            if images:
                block["content"] = [{"type": "text", "text": block["content"]}, *images]
            self._place(block)
        else:
            outcome = f"{call.name} failed" if result.is_error else call.name
            self.add({"type": "text", "text": f"Observation ({outcome}):\n{text}"})
            for image in images:
                self._place(image)

    def seal(self) -> None:
        """Mark every message as sent, so that a later block starts a new one."""
        self._sent = len(self.messages)

    def add_reply(self, reply: ModelReplied) -> None:
        self.replies += 1
        if counted := prompt_tokens(reply.usage):
            self._counted, self._uncounted, self._image_tokens = counted, 0, 0
        if reply.content:
            self.messages.append({"role": "assistant", "content": sendable(reply.content)})
            self.call_ids.update(block["id"] for block in reply.content if block["type"] == "tool_use")
            self._thought = reply.usage.get("output_tokens") or 0
            self._uncounted += len(json.dumps(reply.content))
