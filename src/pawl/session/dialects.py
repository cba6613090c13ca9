"""How a model asks for things: with native tool calls, or, where it cannot drive tools, in plain text."""

import json
import re
from pathlib import PurePosixPath

from pawl.core.events import SessionStarted
from pawl.core.tools import Call
from pawl.kit.tools import definition
from pawl.memory.memory import Memory
from pawl.session.actions import Malformed, first_step, read_action
from pawl.session.state import Block
from pawl.session.task import Task

FENCE = re.compile(r"(?:^([^\n]*)\n+)??^(`{3,})[^\n`]*\n(.*?)^\2`*[ \t]*$", re.MULTILINE | re.DOTALL)


class Native:
    fresh_tries = False  # whether each reply gets a new conversation

    def __init__(self, task: Task) -> None:
        self.task, self.kit, self.settings = task, task.runtime.kit, task.runtime.settings

    def system(self) -> str:
        """The same for all of a run's sessions, so that they share its cache."""
        return self._with_limits(self.kit.prompt("system", agent=self.settings["agent"], goal=self.settings["goal"]))

    def _with_limits(self, opening: str) -> str:
        lists = {"Out of scope; use `refuse`:": self.settings["out_of_scope"], "Rules:": self.settings.rails.asked}
        return "\n\n".join([opening, *("\n- ".join([heading, *items]) for heading, items in lists.items() if items)])

    def tools(self) -> list[Block]:
        return [definition(tool) for tool in self.task.tools]

    def prompt(self) -> str:
        offered = [tool.name for tool in self.task.tools]
        skills = self.kit.skills.index() if "load_skill" in offered else ""
        agents = self.kit.agents.index() if "delegate" in offered else ""
        memory = Memory(self.task.runtime.root, self.settings["agent"]).recall()
        return "\n\n".join(filter(None, [self.task.prompt(), skills, agents, memory]))

    def prefill(self) -> str:
        return ""

    def stops(self) -> list[str]:
        return []

    def heard(self, text: str) -> str:
        """As much of a reply's text as counts."""
        return text

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        """Ending a turn without a call is a claim."""
        return [_call(block) for block in content if block["type"] == "tool_use"] or [claim(step, text)]


class Text(Native):
    """The same tools, described in the system prompt and called in plain text. They are answered as Observations."""

    def system(self) -> str:
        tools = "\n".join(_describe(tool) for tool in super().tools())
        form = self.kit.prompt("text_calls", tools=tools, example=self.kit.prompt("text_example"))
        return f"{super().system()}\n\n{form}"

    def tools(self) -> list[Block]:
        return []

    def prefill(self) -> str:
        """Begun for it, a small model keeps to the form. Claude refuses a prefilled reply."""
        return "Thought:" if self.task.runtime.model.local else ""

    def stops(self) -> list[str]:
        return ["\nObservation:", "\nObservation ("]

    def heard(self, text: str) -> str:
        for stop in self.stops():  # a server may leave it in, or ignore it
            text = text.partition(stop)[0]
        return text[: first_step(text).end].rstrip()

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        said = first_step(text)
        if said.answer:
            return [claim(step, said.answer)]
        name, arguments = read_action(said, {tool["name"]: tool["input_schema"] for tool in super().tools()})
        call = _call({"id": f"action-{step}", "name": name, "input": arguments})
        if not (said.thought or call.reasoning):
            raise Malformed("It has no Thought before the Action.")
        return [call._replace(reasoning=said.thought or call.reasoning)]


class Direct(Native):
    """The model sees the failing test and the files concerned, and answers with whole files."""

    fresh_tries = True  # a small model that is shown its own mistake repeats it

    def system(self) -> str:
        return self.kit.prompt("direct_system")

    def tools(self) -> list[Block]:
        return []

    def prompt(self) -> str:
        return self.task.whole_files_prompt()

    def prefill(self) -> str:
        """An opened fence keeps a small model from writing prose. Claude refuses a prefilled reply."""
        files = self.task.editable_files()
        return f"```{PurePosixPath(files[0]).suffix[1:]}\n" if self.task.runtime.model.local and len(files) == 1 else ""

    def stops(self) -> list[str]:
        return ["\n```"] if self.prefill() else []  # a small model runs on past the fence that we opened

    def calls(self, content: list[Block], text: str, step: int) -> list[Call]:
        editable = self.task.editable_files()
        files: dict[str, str] = {}
        for heading, _, body in FENCE.findall(text):
            named = re.fullmatch(r"\W*(?:[Ff]ile: )?\W*?([\w./-]+\.\w+)\W*", heading)
            if path := named[1] if named else editable[0] if len(editable) == 1 else None:
                files.setdefault(path, body)
        writes = [
            Call(f"write-{step}-{n}", "write_file", {"path": path, "content": body}, "The answer holds this file.")
            for n, (path, body) in enumerate(files.items())
        ]
        return [*writes, claim(step, f"Rewrote {', '.join(files)}." if files else text)]


def dialect_for(task: Task) -> Native:
    """A local server may drop tools without a word, so there text is the default."""
    settings, events = task.runtime.settings, [*task.earlier, *task.runtime.journal.sessions.get(task.id, [])]
    if settings["engine"] != "api":
        return Native(task)  # another agent has its own way with tools
    if settings["architecture"] == "direct" and task.editable_files():
        return Direct(task)
    if begun := next((event for event in events if isinstance(event, SessionStarted)), None):
        return Native(task) if begun.tools else Text(task)  # a conversation goes on as it began
    as_text = task.runtime.model.local if settings["tool_calls"] == "auto" else settings["tool_calls"] == "text"
    return Text(task) if as_text else Native(task)


def claim(step: int, summary: str) -> Call:
    return Call(f"claim-{step}", "complete_task", {"summary": summary.strip()}, "The turn ended, which is a claim.")


def _describe(tool: Block) -> str:
    """A line for the tool, and one for each argument that its type does not explain. Schemas confuse small models."""
    schema, arguments, notes = tool["input_schema"], [], []
    for name, field in schema["properties"].items():
        if name != "reasoning":
            arguments.append(f"{name}{'?' * (name not in schema['required'])}: {_kind(field)}")
            notes += [f"  {name}: {field['description']}"] if "description" in field else []
    notes += [f"  $defs: {json.dumps(schema['$defs'])}"] if "$defs" in schema else []
    return "\n".join([f"- {tool['name']}({', '.join(arguments)}): {tool['description']}", *notes])


def _kind(field: Block) -> str:
    if "enum" in field:
        return " | ".join(map(json.dumps, field["enum"]))
    if "anyOf" in field:
        return " | ".join(map(_kind, field["anyOf"]))
    if isinstance(field.get("items"), dict):
        return f"list of {_kind(field['items'])}"
    return str(field["type"]) if "type" in field and "properties" not in field else json.dumps(field)


def _call(block: Block) -> Call:
    arguments = dict(block["input"]) if isinstance(block["input"], dict) else {}
    reasoning = arguments.pop("reasoning", "")
    return Call(block["id"], block["name"], arguments, reasoning if isinstance(reasoning, str) else "")
