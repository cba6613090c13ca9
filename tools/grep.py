"""Search the workspace with ripgrep, or with git where ripgrep is not installed."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from threading import Timer
from typing import IO

from pawl import ToolContext, ToolError, as_command, tool

MAX_MATCHES = 100
MAX_LINE = 300  # bytes
PAGE = 15_000  # characters
SECONDS = 30


@tool("read_only")
def grep(ctx: ToolContext, pattern: str, path: str = ".") -> str:
    """Find lines that match a regular expression, as path:line:text. Start it with (?i) to ignore case."""
    where = ctx.files.relative(path)
    if not (os.path.isdir(ctx.root / where) or os.path.isfile(ctx.root / where)):
        raise ToolError(f"{path} is not a file or folder. Leave path out to search everything.")
    if not pattern or "\n" in pattern or "\0" in pattern:
        raise ToolError("The pattern must be one line of text, and not empty. Search for a part of one line.")

    lines = search(ripgrep(pattern, where) if shutil.which("rg") else git_grep(ctx.root, pattern, where), ctx)
    shown = lines[:MAX_MATCHES]
    while sum(len(line) + 1 for line in shown) > PAGE:
        shown.pop()
    if len(shown) < len(lines):
        shown.append(f"[The first {len(shown)} matches. Narrow the pattern or the path for the rest.]")
    return "\n".join(shown) or "No matches."


def ripgrep(pattern: str, where: str) -> list[str]:
    options = "--no-config --no-messages --no-require-git --hidden --glob=!.git --sort=path --crlf -Hn"
    return ["rg", *options.split(), f"--regexp={pattern}", "--", f"./{where}"]


def git_grep(root: Path, pattern: str, where: str) -> list[str]:
    """With --no-index git searches the files on disk, in a repository or not."""
    options = "-c core.quotePath=false -c core.fsmonitor=false grep --no-index --no-color --no-column -InP"
    # Like ripgrep, search an ignored path when it is asked for by name.
    check = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-q", "--", f"./{where}"]
    ignored = where != "." and subprocess.run(check, cwd=root, capture_output=True).returncode != 1
    exclusion = "--no-exclude-standard" if ignored else "--exclude-standard"
    return ["git", "--literal-pathspecs", *options.split(), exclusion, "-e", f"(*ANYCRLF){pattern}", "--", where]


def search(command: list[str], ctx: ToolContext) -> list[str]:
    """One match more than can be shown, if there are that many. The search ends there."""
    with (
        TemporaryFile() as errors,
        subprocess.Popen(
            command, cwd=ctx.root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        assert process.stdout
        timer = Timer(SECONDS, process.kill)
        timer.start()
        try:
            allowed = (line for line in short_lines(process.stdout) if not ctx.files.is_denied(path_of(line)))
            lines = list(islice(allowed, MAX_MATCHES + 1))
            if len(lines) > MAX_MATCHES:
                return lines
            code = process.wait()
        finally:
            timer.cancel()
            process.kill()
        errors.seek(0)
        complaint = errors.read(1000).decode(errors="replace").replace("(*ANYCRLF)", "").strip()
    if code < 0:
        raise ToolError(f"The search took over {SECONDS} seconds. Narrow the path or simplify the pattern.")
    if code > 1 and complaint and not lines:
        raise ToolError(f"The search failed: {complaint}\nPut a backslash before ( [ {{ . * + ? to match them as text.")
    return lines


def path_of(line: str) -> str:
    return re.split(r":\d+:|\0", line, maxsplit=1)[0]


def short_lines(stream: IO[bytes]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE):
        rest, cut = line, False
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(65536)
            cut = cut or bool(rest.strip())
        text = line.decode(errors="replace").rstrip("\r\n")
        text = text.removeprefix("./").removeprefix("./")  # ripgrep is given the root as ./.
        yield f"{text} [...]" if cut else text


if __name__ == "__main__":
    as_command(grep)
