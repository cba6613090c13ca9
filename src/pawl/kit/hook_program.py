"""What a command hook runs: finding the files that it names, and running it to a time limit."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from pawl.workspace.shell_syntax import shell_commands

MAX_OUTPUT = 1_000_000  # bytes
PLACE = r"\$\{CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\}|\$CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\b"
INTERPRETER = r"python[\d.]*|(?:ba|z|da)?sh|node|deno|bun|tsx|ruby|perl|php|uv|poetry|npx|env|exec|source|\."
SCRIPT = r"[^=]+\.(?:py|sh|bash|zsh|[cm]?[jt]s|rb|pl|php)"
SHELL_WORDS = (
    r"[!{.:[]|case|cd|command|echo|eval|exec|exit|export|for|if|printf|read|set|source|test|trap|type|ulimit|umask"
    r"|unset|until|while"
)


class Outcome(NamedTuple):
    code: int | None  # None when it ran out of time
    stdout: str
    stderr: str


class Program(NamedTuple):
    """With `args`, `command` is run directly. Without, it is a line for /bin/sh."""

    command: str
    args: list[str] | None

    def argv(self, env: Mapping[str, str]) -> list[str]:
        if self.args is not None:
            return [_fill(PLACE, word, env) for word in (self.command, *self.args)]
        # Quote the variables that their author left bare, so that a space in the path does not split it.
        pieces = rf"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|({PLACE})"""
        return ["/bin/sh", "-c", re.sub(pieces, lambda match: f'"{match[1]}"' if match[1] else match[0], self.command)]

    def files(self, root: Path, env: Mapping[str, str]) -> list[Path]:
        """The programs and scripts that it names by path, there or not."""
        return [Path(os.path.normpath(root / name)) for words in self._commands(env) for name in _scripts(words, root)]

    def missing(self, root: Path, env: Mapping[str, str]) -> str | None:
        """Why it cannot start. Only what must run is checked: a shell line's first command, with no fallback."""
        words = next(iter(self._commands(env)), [])
        if not words or "$" in words[0] or (self.args is None and "||" in self.command):
            return None
        if absent := [name for name in _scripts(words, root) if not os.path.isfile(root / name)]:
            return f"{absent[0]} does not exist"
        if "/" in words[0]:
            return None if os.access(root / words[0], os.X_OK) else f"{words[0]} is not executable (chmod +x)"
        if self.args is None and (re.fullmatch(SHELL_WORDS, words[0]) or "()" in self.command):
            return None
        return None if shutil.which(words[0], path=env["PATH"]) else f"{words[0]} is not on PATH"

    def syntax_error(self) -> str | None:
        """The shell exits 2 on one, which would pass for a denial."""
        if self.args is not None:
            return None
        check = subprocess.run(["/bin/sh", "-nc", self.command], stdin=subprocess.DEVNULL, capture_output=True)
        return check.stderr.decode(errors="replace").strip() if check.returncode else None

    def run(self, root: Path, env: Mapping[str, str], stdin: str, timeout: float) -> Outcome:
        """Files stand in for pipes, which would block on a hook that does not read or on its background child."""
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
            given.write(stdin.encode())
            given.seek(0)
            process = subprocess.Popen(
                self.argv(env), cwd=root, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True
            )
            try:
                code = process.wait(timeout)
            except subprocess.TimeoutExpired:
                code = None
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            stdout, stderr = (os.pread(file.fileno(), MAX_OUTPUT, 0).decode(errors="replace") for file in (out, err))
        return Outcome(code, stdout.removeprefix("\ufeff").strip(), stderr.strip())

    def _commands(self, env: Mapping[str, str]) -> list[list[str]]:
        """The words of each simple command, as far as they can be told without running it."""
        if self.args is not None:
            return [self.argv(env)]
        found = [command.words for command in shell_commands(self.command) if command.words]
        return [[os.path.expanduser(_fill(r"\$\{\w+\}|\$\w+", word, env)) for word in words] for words in found]


def _fill(pattern: str, word: str, env: Mapping[str, str]) -> str:
    return re.sub(pattern, lambda match: env.get(match[0].strip("${}"), match[0]), word)


def _scripts(words: list[str], root: Path) -> list[str]:
    """A command's program if that is a path, and the script that it is given if it is an interpreter."""
    found = [word for word in words[:1] if "/" in word]
    if words and re.fullmatch(INTERPRETER, os.path.basename(words[0])):
        for word in words[1:]:
            if re.match(r"\d?[<>]|-[cemp]$|--eval$|--directory$", word):
                break
            if re.fullmatch(SCRIPT, word) or os.path.isfile(root / word):
                found.append(word)
                break
    return [name for name in found if not re.search(r"[$`*<>]", name)]
