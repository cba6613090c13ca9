"""Bring a folder's rules and skills to the model when a call first names a path there."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pawl
from pawl import Call, Context, Deny, Verdict

WRITES = ("write_file", "edit_file")
# Programs that only read. Any other might write, and delaying a call for a rule costs just one step.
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
    commands = list(pawl.shell_commands(call.arguments["command"]))
    targets = [target for each in commands for operator, target in each.redirects if operator not in ("<", ">&")]
    only_reads = all(re.match(READERS, " ".join(each.words)) for each in commands if each.words)
    return not only_reads or any(target != "/dev/null" for target in targets)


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
    folder = ""
    for each in islice(pawl.shell_commands(command), 100):
        for word in [*each.assignments, *each.words, *(target for _, target in each.redirects), *each.input][:500]:
            within = re.findall(r"[\w.@+/-]+", word[:2000])[:50]  # as in sh -c "cat api/a.py"
            for name in dict.fromkeys([word.rpartition("=")[2], *within]):
                if re.search(r"/|\.\w+$", name) or os.path.exists(root / folder / name):
                    yield os.path.join(folder, name)
        if each.words[:1] == ["cd"]:
            folder = os.path.join(folder, *each.words[1:2])
