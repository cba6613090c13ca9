"""Refuse the few shell commands whose damage no rollback can undo. This guards against accidents, not malice."""

import os
import re
import shlex
from collections.abc import Iterator

import pawl
from pawl import Call, Context, Deny

SUSPECT = r"(?s)kill|\bgit\b.*\b(?:push|reset|clean|stash)\b"  # nothing else is worth loading the parser for
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
# Programs that run the rest of their arguments, each with its options that take a value.
WRAPPERS = {
    "command": "",
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "nice": "-n",
    "nohup": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -D --user",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "xargs": "-a -d -E -I -L -n -P -s",
}
GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace"
BY_NAME = "Killing by name can end the user's own programs. Keep the id of what you start ($!) and kill that."


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if ctx.attended or call.name != "bash":
        return None
    script = str(call.arguments.get("command", ""))
    if not re.search(SUSPECT, re.sub(r"""["'\\]""", "", script)):
        return None
    found = list(commands(script))
    looks_up_names = any(words[0] in ("pgrep", "pidof") for words in found) or {"ps", "grep"} <= {w[0] for w in found}
    for program, *arguments in found:
        reason = git_objection(arguments) if program == "git" else kill_objection(program, arguments, looks_up_names)
        if reason:
            return Deny(f"The command was not run. {reason}")
    return None


def git_objection(arguments: list[str]) -> str | None:
    action, *rest = after_options(arguments, GIT_OPTIONS) or [""]
    options = rest[: rest.index("--")] if "--" in rest else rest
    # What follows -e is its value.
    letters = "".join(option[1:].partition("e")[0] for option in options if re.match(r"-\w", option))
    if action == "push" and "--help" not in options:
        return "`git push` publishes work, and that is for the user to decide. Leave it here."
    if action == "reset" and "--hard" in options:
        return "`git reset --hard` throws work away. Use `git restore FILE` for the files that you mean."
    if action == "clean" and "x" in letters.lower() and "n" not in letters and "--dry-run" not in options:
        return "`git clean -x` deletes ignored files, such as .env and installed packages. Remove files by name."
    if action == "stash" and rest[:1] not in (["list"], ["show"]):
        return "The stash is the user's, and every checkout shares it. `git show HEAD:FILE` gives a file as it was."
    return None


def kill_objection(program: str, arguments: list[str], looks_up_names: bool) -> str | None:
    if program in ("pkill", "killall", "killall5"):
        return BY_NAME
    if program != "kill" or arguments[:1] in (["-0"], ["-l"]):
        return None
    if "-1" in arguments[1:]:
        return "`kill -1` ends every process that the user owns. Kill the id of what you started."
    targets = after_options(arguments, "-s -n")
    by_id = targets and all(re.fullmatch(r"[\d%]\S*|\$!|\$\((?:cat|<).*", target) for target in targets)
    return BY_NAME if looks_up_names and not by_id else None


def commands(script: str) -> Iterator[list[str]]:
    """Every command that `script` would run, as its program's name and its arguments."""
    for command in pawl.shell_commands(script):
        if words := unwrap(command.words):
            yield words
            for inner in inner_scripts(words, command.input):
                yield from commands(inner)


def unwrap(words: list[str]) -> list[str]:
    while words:
        program = os.path.basename(words[0])
        if program in ("uv", "poetry") and words[1:2] == ["run"]:
            words = after_options(words[2:], "--with --project --directory")
        elif program in WRAPPERS and words[:2] not in (["command", "-v"], ["command", "-V"]):
            words = after_options(words[1:], WRAPPERS[program])
            if program == "timeout":  # it takes a duration first
                words = words[1:]
        else:
            return [program, *words[1:]]
    return []


def after_options(words: list[str], with_value: str) -> list[str]:
    index = 0
    while index < len(words) and re.match(r"-|\w+=", words[index]):
        index += 2 if words[index] in with_value.split() else 1
    return words[index:]


def inner_scripts(words: list[str], given: list[str]) -> list[str]:
    """Text that this command hands on to be run."""
    program, *arguments = words
    if program == "eval":
        return [" ".join(arguments)]
    if program == "find":
        return [shlex.join(words[i + 1 :]) for i, word in enumerate(words) if word in ("-exec", "-execdir")][:1]
    if program not in SHELLS:
        return []
    operands = after_options(arguments, "-o -eo -euo -O")
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", option) for option in arguments):
        return operands[:1]
    return [] if operands else given
