"""Reading a reply written as Thought (or Purpose), Action and Final Answer, however a small model spells them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pawl.models.replies import json_error

LABEL = re.compile(
    r"(?:^[ \t>#*_-]{0,8}(?:\d\. )?[*_]{0,2}(?i:(thought|purpose|action[ _]input|action|observation|final[ _]answer))"
    r"|(?<=[.!?] )(Action|Final Answer)|(?<=\w )(Action Input))"
    r"(?: \d+| \([\w -]*\))?[*_]{0,2} ?:(?:\*\*|__)?",
    re.MULTILINE,
)
RUN_ON = re.compile(r"\n(?:Thought|Observation):")  # stricter than a label: an answer may have headings of its own
NO_ACTION = re.compile(r"\W*(?:none|n/a|no action.*)?\W*", re.IGNORECASE)
OPENING = re.compile(r"\s*(?:```\w*\s*)?(?=\{)")
JSON = json.JSONDecoder(strict=False)  # line ends may stand unescaped in a string
UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)  # all that the parsers raise
Schemas = Mapping[str, Mapping[str, Any]]  # of each tool's input, by its name


class Malformed(Exception):
    """The message says what to fix."""


class Step(NamedTuple):
    thought: str
    action: str | None = None
    input: str = ""
    answer: str | None = None
    end: int | None = None  # where the reply should have stopped


def first_step(text: str) -> Step:
    """What follows an action is the model's guess at its result, and is dropped."""
    labels = list(_labels(text))
    starts = [label.start() for label in labels] + [len(text)]
    step = Step(text[: starts[0]].strip())
    for label, end in zip(labels, starts[1:], strict=True):
        name, body = label[label.lastindex or 0].lower().replace("_", " "), text[label.end() : end].strip()
        if name == "action input" and not step.input:
            step = step._replace(action=step.action or "", input=body)
        elif name == "observation" or step.action is not None:
            return step._replace(end=label.start())
        elif name == "final answer":
            stop = again.start() if (again := RUN_ON.search(text, label.end())) else None
            return step._replace(answer=text[label.end() : stop].strip(), end=stop)
        elif name in ("thought", "purpose"):
            step = step._replace(thought=f"{step.thought} {body}".strip())
        elif not NO_ACTION.fullmatch(body):
            step = step._replace(action=body)
    return step


def _labels(text: str) -> Iterator[re.Match[str]]:
    """Not those inside an input's JSON, where they are someone's words."""
    at = 0
    while label := LABEL.search(text, at):
        yield label
        at = label.end()
        if opening := OPENING.match(text, at):
            with suppress(*UNREADABLE):
                at = JSON.raw_decode(text, opening.end())[1]


def read_action(step: Step, schemas: Schemas) -> tuple[str, dict[str, Any]]:
    """The tool's name and its arguments. Whether those are right is for the usual validation to say."""
    if step.action is None:
        raise Malformed("It has neither an Action nor a Final Answer.")
    action = _unfenced(step.action)
    words = re.finditer(r"[\w-]+", re.split(r"[\n({\[]", action)[0])
    known = {_plain(name): name for name in schemas}
    if not (word := next((word for word in words if _plain(word[0]) in known), None)):
        raise Malformed(f"The Action must name one of these tools: {', '.join(schemas)}.")
    name = word[0] if word[0] in schemas else known[_plain(word[0])]
    inline = action[word.end() :].lstrip("`*\"' \t\n:").rstrip("`*. \n")
    if not step.input and inline and inline[0] not in "({[`":
        raise Malformed(f"Put only `{name}` after Action, and its arguments after Action Input.")
    return name, _arguments(_unfenced(step.input or inline), schemas[name])


def _plain(name: str) -> str:
    """`ConvertUnits` is `convert_units`."""
    return re.sub(r"[_-]", "", name).lower()


def _unfenced(text: str) -> str:
    fenced = re.match(r"```(?:\w*\n)?(.*?)(?:^```|```\Z)|`([^`]*)`\Z", text, re.DOTALL | re.MULTILINE)
    return (fenced[1] or fenced[2] or "").strip() if fenced else text


def _arguments(text: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    names = [name for name in schema["properties"] if name != "reasoning"]
    needed = [name for name in schema["required"] if name != "reasoning"]
    if NO_ACTION.fullmatch(text):
        return {}
    with suppress(*UNREADABLE):
        if re.match(r"[(\[]?\s*\{", text):  # words may follow the object
            return dict(JSON.raw_decode(text, text.index("{"))[0])
    with suppress(*UNREADABLE):
        return _as_python(text[1:-1] if text[0] + text[-1] in ("()", "[]") else text, names)
    if len(needed) == 1 and "\n" not in text and not re.match(r"[(\[]?\s*(?:\{|\w+=)", text):
        return {needed[0]: text[1:-1] if text[0] + text[-1] == "[]" else text}
    example = json.dumps(dict.fromkeys(needed or names, "..."))
    error = json_error(text, JSON)
    raise Malformed(f"The Action Input must be one whole JSON object, such as {example}.\n{error}")


def _as_python(text: str, names: list[str]) -> dict[str, Any]:
    """`"kg", to="lb"` or `{'to': 'lb',}`. Only literals are read; nothing is run."""
    with warnings.catch_warnings(action="ignore"):
        call = ast.parse(f"f({text})", mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError
    values = [ast.literal_eval(value) for value in call.args]
    given = dict(zip(names[: len(values)], values, strict=True))
    if len(values) == 1 and isinstance(values[0], dict):
        given = values[0]
    given |= {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    return dict(json.loads(json.dumps(given)))  # which refuses what the journal could not hold
