"""Telling that a service has refused a request, from its reply or from the words of an error."""

import re

from pawl.models.conversation import Block
from pawl.models.provider import ModelError

# As Anthropic's content filter, OpenAI's and Claude Code word it.
WORDS = re.compile(
    r"(?P<filter>blocked by content filtering policy|triggering Azure OpenAI's content management policy)"
    r"|flagged as potentially violating our usage policy|safeguards flagged this message"
    r"|unable to respond to this request, which appears to violate",
    re.IGNORECASE,
)
CATEGORY = re.compile(r"Details: `\[(\w+)\]`")  # Claude Code's


class Refusal(ModelError):
    """It is never sent again, in these or other words, or to another model: that is for the user to decide."""

    def __init__(self, category: str, explanation: str, billed: bool = False) -> None:
        super().__init__("none", describe(category, explanation), billed)
        self.category, self.explanation = category, explanation


def describe(category: str, explanation: str) -> str:
    return f"The model service refused the request ({category or 'no category given'}). {explanation}".strip()


def in_reply(message: Block) -> Refusal | None:
    if message.get("stop_reason") != "refusal":
        return None
    details = message.get("stop_details") or {}
    said = " ".join(block["text"] for block in message["content"] if block["type"] == "text")
    return Refusal(details.get("category") or "", details.get("explanation") or said[:600])


def in_words(text: str) -> Refusal | None:
    """The explanation is the line that says so."""
    for line in text.splitlines():
        if found := WORDS.search(line):
            if found["filter"]:
                return Refusal("content_filter", line.strip())
            named = CATEGORY.search(text)
            return Refusal(named[1] if named else "", line.strip())
    return None
