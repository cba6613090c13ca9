"""Search the workspace with ripgrep, or with git where ripgrep is not installed."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryFile
from threading import Timer
from typing import IO, Annotated

from pydantic import Field

from pawl import PawlError, ToolContext, ToolError, as_command, matches, tool

MAX_MATCHES = 100
MAX_LINE = 300  # bytes
PAGE = 15_000  # characters
SECONDS = 30


@tool("read_only")
def grep(
    ctx: ToolContext, pattern: str, path: str = ".", glob: str = "", context: Annotated[int, Field(ge=0, le=20)] = 0
) -> str:
    """Find lines that match a regular expression, as path:line:text. Start it with (?i) to ignore case.

    Args:
        glob: Only these files, as in *.{js,ts}; or all but these, as in !tests/.
        context: Lines to show on each side.
    """
    where = ctx.files.relative(path)
    if not (os.path.isdir(ctx.root / where) or os.path.isfile(ctx.root / where)):
        raise ToolError(f"{path} is not a file or folder. Leave path out to search everything.")
    if not pattern or "\n" in pattern or "\0" in pattern:
        raise ToolError("The pattern must be one line of text, and not empty. Search for a part of one line.")

    command = ripgrep(pattern, where) if shutil.which("rg") else git_grep(ctx.root, pattern, where)
    found = search(command, ctx, file_filter(ctx, glob, where))
    shown = list(with_context(ctx, found[:MAX_MATCHES], context)) if context else found[:MAX_MATCHES]
    while sum(len(entry) + 1 for entry in shown) > PAGE:
        shown.pop()
    if len(shown) < len(found):
        shown.append(f"[The first {len(shown)} matches. Narrow the pattern or the path for the rest.]")
    return "\n".join(shown) or "No matches."


def file_filter(ctx: ToolContext, glob: str, where: str) -> Callable[[str], bool]:
    """The glob may start at the root or at `where`. Given to ripgrep, it would bring ignored files back."""
    named = [glob.removeprefix("!") or "*"]
    try:
        matches(named, where)
    except PawlError as error:
        raise ToolError(str(error)) from None

    @cache
    def is_wanted(path: str) -> bool:
        is_named = matches(named, path) or matches(named, path.removeprefix(f"{where}/"))
        return is_named != glob.startswith("!") and not ctx.files.is_denied(path)

    return is_wanted


def with_context(ctx: ToolContext, found: list[str], context: int) -> Iterator[str]:
    """Each match with the lines around it, as path-line-text. No line is shown twice, and `--` marks a gap."""
    for index, (path, group) in enumerate(groupby(found, path_of)):
        lines: list[str] = []
        with suppress(ToolError):  # too large to read, so its matches stand alone
            lines = ctx.files.read_text(path)[0].removesuffix("\n").split("\n")
        hits = [(line_of(match), match) for match in group]
        followers = [*(number for number, _ in hits[1:]), len(lines) + 1]
        last = 0  # the last line shown
        for (number, match), following in zip(hits, followers, strict=True):
            first = max(last + 1, number - context)
            gap = ["--"] if (first > last + 1 if last else index) else []
            last = max(number, min(number + context, following - 1))
            before, after = numbered(path, lines, first, number - 1), numbered(path, lines, number + 1, last)
            yield "\n".join([*gap, *before, match, *after])


def numbered(path: str, lines: list[str], first: int, last: int) -> Iterator[str]:
    for number, line in enumerate(lines[first - 1 : max(last, 0)], first):
        text = f"{path}-{number}-" + line.removesuffix("\r")
        yield f"{text[:MAX_LINE]} [...]" if len(text) > MAX_LINE else text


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


def search(command: list[str], ctx: ToolContext, is_wanted: Callable[[str], bool]) -> list[str]:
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
            allowed = (line for line in short_lines(process.stdout) if is_wanted(path_of(line)))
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


def line_of(match: str) -> int:
    """0 for ripgrep's notice that a binary file matches."""
    number = re.search(r":(\d+):", match)
    return int(number[1]) if number else 0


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
