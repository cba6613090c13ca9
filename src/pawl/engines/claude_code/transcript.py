"""The model's replies in a Claude Code session and its sub-agents. No hook event says what they cost."""

import json
import os
import re
import time
from collections.abc import Iterator
from typing import Any

from pawl.core.model_names import full_name, plain_name
from pawl.core.money import US_ONLY, Price
from pawl.core.settings import Settings

Json = dict[str, Any]
PRICES = os.path.join(os.path.dirname(__file__), "../../kit/prices.json")
REMEMBERED = 100  # tool calls


class Transcript:
    """`marks` says how far each file has been read. It is plain JSON, for the next process to go on from."""

    def __init__(self, path: str, marks: Json) -> None:
        self.path, self.files, self.calls = path, marks.setdefault("files", {}), marks.setdefault("calls", [])
        self.errors: list[Json] = []  # the messages that Claude Code writes itself, in place of a reply

    def read_on(self, until_call: str = "", timeout: float = 0) -> list[Json]:
        """The new replies, oldest first. A tool starts before its reply is written down, hence the wait."""
        deadline, found = time.monotonic() + timeout, list[Json]()
        while True:
            found += [entry for path in self._paths() for entry in self._read(path)]
            if not until_call or until_call in self.calls or time.monotonic() > deadline:
                del self.calls[:-REMEMBERED]
                return [entry["message"] for entry in sorted(found, key=lambda entry: entry.get("timestamp", ""))]
            time.sleep(0.01)

    def _paths(self) -> list[str]:
        below = os.walk(self.path.removesuffix(".jsonl") + "/subagents")
        paths = [self.path, *(f"{folder}/{name}" for folder, _, names in below for name in names)]
        return [path for path in paths if path.endswith(".jsonl") and os.path.isfile(path)]

    def _read(self, path: str) -> Iterator[Json]:
        """Each block of a reply has a line of its own, which repeats the whole reply's usage."""
        mark, reply = self.files.setdefault(path, {"offset": 0, "id": ""}), list[Json]()
        with open(path, "rb") as file:
            file.seek(mark["offset"])
            for line in filter(lambda line: line.endswith(b"\n"), file):
                mark["offset"] += len(line)
                if not (entry := _parse(line)):
                    continue
                message = entry["message"]
                if message.get("model") == "<synthetic>":
                    self.errors.append(message)
                    continue
                self.calls += [block["id"] for block in message["content"] if block["type"] == "tool_use"]
                if message["id"] == mark["id"]:
                    reply += message["content"]
                else:
                    mark["id"], reply = message["id"], message["content"]
                    yield entry


def _parse(line: bytes) -> Json | None:
    try:
        entry: Json = json.loads(line) if b'"usage"' in line else {}
    except ValueError:  # what a kill left of a line
        return None
    return entry if entry.get("type") == "assistant" else None


def text_of(message: Json) -> str:
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


def price_of(model: str, settings: Settings) -> Price:
    """Claude Code may use a model that is newer than the table. That one counts as the dearest, never as free."""
    with open(PRICES, "rb") as file:
        known = {**json.load(file)["models"], **{full_name(name): rates for name, rates in settings["prices"].items()}}
    rates = known.get(model) or known.get(re.sub(r"-\d{8}$", "", plain_name(model.partition("[")[0])))
    price = Price.parse(rates or max(known.values(), key=lambda rates: rates["output"]))
    return price._replace(us_factor=US_ONLY)
