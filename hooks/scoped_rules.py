"""Bring a folder's rules and skills to the model when a call first names a path there."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from pawl import Call, Context, Deny, Verdict

WRITES = ("write_file", "edit_file")
# Programs that only read. Any other might write, and to wait for a rule costs just one step.
READERS = r"(?:cd|ls|cat|head|tail|wc|grep|rg|diff|stat|pwd|echo|true|git (?:status|log|diff|show|blame))(?:\s|$)"


def before_tool(ctx: Context, call: Call) -> list[Verdict]:
    paths = [] if ctx.attended else list(named_paths(ctx.root, call))  # Claude Code loads a person's rules itself
    notes = ctx.guidance(paths) if paths else []
    if any(note.key.startswith("rule:") for note in notes) and might_write(call):
        return [*notes, Deny("Not done yet: this path has rules that you had not seen. Repeat the call to fit them.")]
    return [*notes]


def might_write(call: Call) -> bool:
    if call.name != "bash":
        return call.name in WRITES
    script = re.sub(r"\d?>(?:&\d| ?/dev/null)", "", call.arguments["command"])
    commands = filter(None, map(str.strip, re.split(r"[;&|\n(`]", script)))
    return ">" in script or not all(re.match(READERS, each) for each in commands)


def named_paths(root: Path, call: Call) -> Iterator[str]:
    for key in ("path", "target"):
        if isinstance(path := call.arguments.get(key), str):
            yield path.partition("::")[0]
    if call.name == "list_files":
        yield re.split(r"[*?\[{]", str(call.arguments.get("pattern") or ""))[0]
    if isinstance(command := call.arguments.get("command"), str):
        yield from command_paths(root, command)


def command_paths(root: Path, command: str) -> Iterator[str]:
    """The words that exist or look like files, following `cd`. One too many costs only a rule shown early."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an odd quote, as in a here-document
        words = re.findall(r"""[^\s;&|<>()'"]+""", command)
    folder = ""
    for before, word in zip(["", *words], words[:500], strict=False):
        within = re.findall(r"[\w.@+/-]+", word[:2000])[:50]  # as in sh -c "cat api/a.py"
        for name in dict.fromkeys([word.rpartition("=")[2], *within]):
            if re.search(r"/|\.\w+$", name) or os.path.exists(root / folder / name):
                yield os.path.join(folder, name)
        if before == "cd":
            folder = os.path.join(folder, word)
