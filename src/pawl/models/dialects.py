"""How a model asks for things: with native tool calls, or, where it cannot drive tools, in plain text."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pawl.core.tools import Call
from pawl.kit.load import Kit
from pawl.models.actions import Malformed, first_step, read_action
from pawl.models.conversation import Block
from pawl.models.purpose import purpose_field, read_call, with_purpose

FENCE = re.compile(r"(?:^([^\n]*)\n+)??^(`{3,})[^\n`]*\n(.*?)^\2`*[ \t]*$", re.MULTILINE | re.DOTALL)


class Native:
    """`tools` are as the Messages API takes them. Only a `local` model lets its reply be prefilled."""

    fresh_tries = False  # whether each reply gets a new conversation

    def __init__(self, kit: Kit, tools: list[Block], local: bool = False, claude: bool = False) -> None:
        self.kit, self.tools, self.local, self.claude = kit, tools, local, claude
        self.label = "Purpose" if claude else "Thought"  # in text, of the line that says what a call is for

    def field(self, name: str = "") -> str:
        """What the model knows `reasoning` as, in the tool of this name."""
        tool = next((tool for tool in self.tools if tool["name"] == name), None)
        return purpose_field(tool) if self.claude else "reasoning"

    def system(self, agent: str, goal: str, limits: str) -> str:
        names = [tool["name"] for tool in self.tools]
        opening = self.kit.prompt("system", names, agent=agent, goal=goal, field=self.field())
        return "\n\n".join(filter(None, [opening, limits]))

    def sent_tools(self) -> list[Block]:
        return [with_purpose(tool) for tool in self.tools] if self.claude else self.tools

    def prefill(self) -> str:
        return ""

    def stops(self) -> list[str]:
        return []

    def trim(self, text: str) -> str:
        """As much of a reply's text as counts."""
        return text

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        """Ending a turn without a call is a claim."""
        uses = [block for block in content if block["type"] == "tool_use"]
        return [read_call(use["id"], use["name"], use["input"], self.tools) for use in uses] or [claim(step, text)]


class Text(Native):
    """The same tools, described in the system prompt and called in plain text. They are answered as Observations."""

    def system(self, agent: str, goal: str, limits: str) -> str:
        tools = "\n".join(map(_describe, self.tools))
        form = self.kit.prompt("text_calls", tools=tools, example=self.kit.prompt("text_example"))
        form = re.sub(r"(?m)^Thought:", f"{self.label}:", form)  # a kit's own example is written with Thought
        return f"{super().system(agent, goal, limits)}\n\n{form}"

    def sent_tools(self) -> list[Block]:
        return []

    def prefill(self) -> str:
        """Prefill the opening so that small models follow the format."""
        return f"{self.label}:" if self.local else ""

    def stops(self) -> list[str]:
        return ["\nObservation:", "\nObservation ("]

    def trim(self, text: str) -> str:
        for stop in self.stops():  # a server may leave it in, or ignore it
            text = text.partition(stop)[0]
        return text[: first_step(text).end].rstrip()

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        said = first_step(text)
        if said.answer:
            return [claim(step, said.answer)]
        name, arguments = read_action(said, {tool["name"]: tool["input_schema"] for tool in self.tools})
        call = read_call(f"action-{step}", name, arguments, self.tools)
        if not (said.thought or call.reasoning):
            raise Malformed(f"It has no {self.label} before the Action.")
        return [call._replace(reasoning=said.thought or call.reasoning)]


class Plain(Native):
    """A question for a model that has no tools. Its answer is its claim."""

    def system(self, agent: str, goal: str, limits: str) -> str:
        return self.kit.prompt("plain_system")


class Direct(Native):
    """The model sees the failing test and the files concerned, and answers with whole files."""

    fresh_tries = True  # a small model that is shown its own mistake repeats it

    def __init__(self, kit: Kit, files: Sequence[str], local: bool) -> None:
        super().__init__(kit, [], local)
        self.files = files

    def system(self, agent: str, goal: str, limits: str) -> str:
        return self.kit.prompt("direct_system")

    def prefill(self) -> str:
        """An opened fence keeps a small model from writing prose."""
        return f"```{PurePosixPath(self.files[0]).suffix[1:]}\n" if self.local and len(self.files) == 1 else ""

    def stops(self) -> list[str]:
        return ["\n```"] if self.prefill() else []  # a small model runs on past the fence that we opened

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        only_file = self.files[0] if len(self.files) == 1 else None
        files: dict[str, str] = {}
        for heading, _, body in FENCE.findall(text):
            named = re.fullmatch(r"\W*(?:[Ff]ile: )?\W*?([\w./-]+\.\w+)\W*", heading)
            if path := named[1] if named else only_file:
                files.setdefault(path, body)
        writes = [
            Call(f"write-{step}-{n}", "write_file", {"path": path, "content": body}, "The answer holds this file.")
            for n, (path, body) in enumerate(files.items())
        ]
        return [*writes, claim(step, f"Rewrote {', '.join(files)}." if files else text)]


def claim(step: int, summary: str) -> Call:
    return Call(f"claim-{step}", "complete_task", {"summary": summary.strip()}, "The turn ended, which is a claim.")


def _describe(tool: Block) -> str:
    """A line for the tool, and one for each argument that its type does not explain. Schemas confuse small models."""
    schema, arguments, notes = tool["input_schema"], [], []
    for name, field in schema["properties"].items():
        if name != "reasoning":
            arguments.append(f"{name}{'' if name in schema['required'] else '?'}: {_kind(field)}")
            if "description" in field:
                notes.append(f"  {name}: {field['description']}")
    if "$defs" in schema:
        notes.append(f"  $defs: {json.dumps(schema['$defs'])}")
    return "\n".join([f"- {tool['name']}({', '.join(arguments)}): {tool['description']}", *notes])


def _kind(field: Block) -> str:
    if "enum" in field:
        return " | ".join(map(json.dumps, field["enum"]))
    if "anyOf" in field:
        return " | ".join(map(_kind, field["anyOf"]))
    if isinstance(field.get("items"), dict):
        return f"list of {_kind(field['items'])}"
    return str(field["type"]) if "type" in field and "properties" not in field else json.dumps(field)
