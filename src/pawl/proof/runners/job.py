"""What an adapter is given, what it may change, and what it gives back."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.proof.results import Outcome

NEVER_RAN = "It never ran: the test process stopped before reaching it."
UNFINISHED = "It never finished: the test process exited, crashed or hung here."


def literal(text: str) -> str:
    """Text in a regular expression of JavaScript or CMake. `re.escape` escapes more than they all accept."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


class Case(NamedTuple):
    id: str
    outcome: Outcome
    text: str = ""
    stops: Literal["build", "run"] | None = None  # how it kept other tests from running


@dataclass
class Job:
    root: Path
    folder: Path  # where the command runs
    scratch: Path  # new for each job, so no report in it is stale
    command: str
    recipe: str  # the command and the scripts that it runs
    only: list[Path]  # the files and folders to run; empty for all
    without: list[tuple[Path, str]]  # a file or folder, and a test's name in it or ""
    names: dict[Path, list[str]] = field(default_factory=dict)  # for a file of `only`: the tests to run, if not all
    added: dict[str, tuple[str, str]] = field(default_factory=dict)  # variable -> (its prefix, the separator)

    def prepend(self, variable: str, value: str, separator: str) -> None:
        """Reach the runner through its environment, which passes through any wrapper."""
        earlier = self.added.get(variable, ("", separator))[0]
        if value not in earlier:
            self.added[variable] = (earlier + separator + value if earlier else value), separator

    @property
    def all_names(self) -> list[str]:
        return [name for names in self.names.values() for name in names]

    @property
    def title_pattern(self) -> str:
        """A regular expression for the named tests, as jest and its like join a test's title to those of its groups."""
        titles = ["(::| | > )".join(map(literal, name.split("::"))) for name in self.all_names]
        return rf"(^|\s)({'|'.join(titles)})($|[\s:\[])" if titles else ""

    def test_id(self, file: Path | str, name: str = "") -> str:
        path = os.path.relpath(self.folder / file, self.root)
        return f"{path}::{name}" if name else path

    def script(self, name: str, text: str) -> Path:
        path = self.scratch / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("#!/bin/sh\n" + text)
        path.chmod(0o755)
        return path

    def intercept(self, program: str, flags: list[str], swaps: dict[str, list[str]], last: Sequence[str] = ()) -> None:
        """Stand in for `program` on PATH, to give `program test` more flags and to replace some of its own.

        `last` goes at the end, after a `--`.
        """
        folder = str(self.scratch / "bin")
        arms = "".join(f'{shlex.quote(old)}) set -- "$@" {shlex.join(new)};; ' for old, new in swaps.items())
        self.prepend("PATH", folder, ":")
        words = {"own": shlex.quote(folder + ":"), "flags": shlex.join(flags)}
        ending = APPEND.format(words=shlex.join(last)) if last else ""
        self.script(program, INTERCEPT.format(program=program, arms=arms, ending=ending, **words))


# Failing tests end with status 0, as under every adapter: the report is the verdict, and a wrapper must go on.
INTERCEPT = """own={own}
PATH=${{PATH%%"$own"*}}${{PATH#*"$own"}}
case $1 in +*) toolchain=$1; shift;; esac
[ "$1" = test ] && command -v {program} >/dev/null || exec {program} $toolchain "$@"
shift
for word; do shift; case $word in {arms}*) set -- "$@" "$word";; esac; done
{ending}
{program} $toolchain test {flags} "$@"
exit 0
"""
APPEND = """case " $* " in *" -- "*) ;; *) set -- "$@" --;; esac
set -- "$@" {words}
"""
