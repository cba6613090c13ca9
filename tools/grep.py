"""Search the workspace with ripgrep, or with git where ripgrep is not installed."""

import os
import re
import shutil
import subprocess
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer
from typing import IO, Annotated, NamedTuple

from pydantic import Field

from pawl import PawlError, ToolContext, ToolError, as_command, decode, matches, tool

MAX_MATCHES = 100
MAX_LINE = 300  # characters
PAGE = 15_000  # characters
SECONDS = 30
RECORD = re.compile(rb"(?s)(?:\./)*(?P<path>.*?)\0(?P<line>\d+)[:\0](?P<column>\d+)[:\0](?P<text>.*)")


class Match(NamedTuple):
    path: str
    line: int  # 0 in a binary file
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.text}" if self.line else f"{self.path}: this binary file matches."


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
        raise ToolError(f"{path} is not a file or folder. {ctx.files.suggest(where)}")
    if not pattern or "\n" in pattern or "\0" in pattern:
        raise ToolError("The pattern must be one line of text, and not empty. Search for a part of one line.")

    is_wanted = file_filter(ctx, glob, where)
    with TemporaryDirectory() as folder:
        copied = copy_as_utf8(ctx, pattern, where, is_wanted, Path(folder))
        found = search(Path(folder), pattern, ".", is_wanted) if copied else []
    found += search(ctx.root, pattern, where, lambda path: path not in copied and is_wanted(path))
    first = found[:MAX_MATCHES]
    shown = list(with_context(ctx, first, context) if context else map(str, first))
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


def copy_as_utf8(ctx: ToolContext, pattern: str, where: str, is_wanted: Callable[[str], bool], to: Path) -> set[str]:
    """Copy the files whose encoding would hide a match. ripgrep reads UTF-16, and ASCII is the same in the rest."""
    if pattern.isascii() and shutil.which("rg"):
        return set()
    with output_of(command(ctx.root, "", where, "--files-with-matches"), ctx.root) as output:
        paths = [os.path.normpath(path) for path in os.fsdecode(output.read()).split("\0") if path]
    copied = set()
    for path in paths:
        with suppress(OSError, ToolError):  # it is then searched as it is
            if (pattern.isascii() and head(ctx.root / path, 2) not in (BOM_UTF16_LE, BOM_UTF16_BE)) or not is_wanted(
                path
            ):
                continue
            text, encoding = ctx.files.read_text(path)
            if encoding != "utf-8" and "\0" not in text:
                (to / path).parent.mkdir(parents=True, exist_ok=True)
                (to / path).write_bytes(text.removeprefix("\ufeff").encode())
                copied.add(path)
    return copied


def with_context(ctx: ToolContext, found: list[Match], context: int) -> Iterator[str]:
    """Each match with the lines around it, as path-line-text. No line is shown twice, and `--` marks a gap."""
    for index, (path, group) in enumerate(groupby(found, lambda match: match.path)):
        hits = list(group)
        lines: list[str] = []
        with suppress(ToolError):  # too large to read, so its matches stand alone
            lines = ctx.files.read_text(path)[0].removesuffix("\n").split("\n") if hits[0].line else []
        followers = [*(match.line for match in hits[1:]), len(lines) + 1]
        last = 0  # the last line shown
        for match, following in zip(hits, followers, strict=True):
            first = max(last + 1, match.line - context)
            gap = ["--"] if (first > last + 1 if last else index) else []
            last = max(match.line, min(match.line + context, following - 1))
            before, after = numbered(path, lines, first, match.line - 1), numbered(path, lines, match.line + 1, last)
            yield "\n".join([*gap, *before, str(match), *after])


def numbered(path: str, lines: list[str], first: int, last: int) -> Iterator[str]:
    for number, line in enumerate(lines[first - 1 : max(last, 0)], first):
        yield f"{path}-{number}-{around(line, 0)}"


def around(line: str, column: int) -> str:
    """As much of a line as is shown, which always includes `column`."""
    line = line.rstrip("\r\n")
    start = max(min(column - MAX_LINE // 3, len(line) - MAX_LINE), 0)
    part = line[start : start + MAX_LINE].replace("\0", "\\0")
    return ("[...] " if start else "") + part + (" [...]" if start + MAX_LINE < len(line) else "")


def command(root: Path, pattern: str, where: str, *extra: str) -> list[str]:
    """Both programs are told that every file is text, since they would skip a source for a single NUL."""
    common = ["--text", "--null", "--line-number", "--column", *extra]
    if shutil.which("rg"):
        options = "--no-config --no-messages --no-require-git --hidden --glob=!.git --sort=path --crlf -H"
        return ["rg", *options.split(), *common, f"--regexp={pattern}", "--", f"./{where}"]
    # With --no-index git searches the files on disk, in a repository or not.
    options = "--literal-pathspecs -c core.fsmonitor=false grep --no-index --no-color -P"
    # Like ripgrep, search an ignored path when it is asked for by name.
    check = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-q", "--", f"./{where}"]
    ignored = where != "." and subprocess.run(check, cwd=root, capture_output=True).returncode != 1
    exclusion = "--no-exclude-standard" if ignored else "--exclude-standard"
    return ["git", *options.split(), *common, exclusion, "-e", f"(*ANYCRLF){pattern}", "--", where]


def search(root: Path, pattern: str, where: str, is_wanted: Callable[[str], bool]) -> list[Match]:
    """One match more than can be shown, if there are that many. The search ends there."""
    with output_of(command(root, pattern, where), root) as output:
        return list(islice(read_matches(output, root, is_wanted), MAX_MATCHES + 1))


@contextmanager
def output_of(arguments: list[str], root: Path) -> Iterator[IO[bytes]]:
    """The program is ended if its reader stops early, or if it takes too long."""
    with (
        TemporaryFile() as errors,
        subprocess.Popen(
            arguments, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        assert process.stdout
        timer = Timer(SECONDS, process.kill)
        timer.start()
        try:
            yield process.stdout
            if process.stdout.read(1):
                return
            code = process.wait()
        finally:
            timer.cancel()
            process.kill()
        errors.seek(0)
        complaint = errors.read(1000).decode(errors="replace").replace("(*ANYCRLF)", "").strip()
    if code < 0:
        raise ToolError(f"The search took over {SECONDS} seconds. Narrow the path or simplify the pattern.")
    if code > 1 and complaint:
        raise ToolError(f"The search failed: {complaint}\nPut a backslash before ( [ {{ . * + ? to match them as text.")


def read_matches(output: Iterable[bytes], root: Path, is_wanted: Callable[[str], bool]) -> Iterator[Match]:
    records = filter(None, map(RECORD.match, output))
    for path, group in groupby(records, lambda record: os.fsdecode(record["path"])):
        if not is_wanted(path):
            continue
        if is_binary(root / path):
            yield Match(path, 0, "")
            continue
        for record in group:
            text, encoding = decode(record["text"])
            before = record["text"][: int(record["column"]) - 1].decode(encoding, "ignore")
            yield Match(path, int(record["line"]), around(text, len(before)))


def is_binary(path: Path) -> bool:
    """A source may hold a NUL, but is otherwise valid Unicode."""
    with suppress(OSError):
        text, encoding = decode(head(path, 8000))
        return "\0" in text and not encoding.startswith("utf")
    return False


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


if __name__ == "__main__":
    as_command(grep)
