"""What a test or check command runs through: its programs, scripts, Makefile targets and package.json scripts."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path

from pawl.proof.evidence import EvidenceRunner
from pawl.workspace.checks.files import Files
from pawl.workspace.checks.targets import JUSTFILES, NODE_MANAGERS, targets_of
from pawl.workspace.checks.tools import PRE_COMMIT_CONFIG, Tool, as_list, hooked_tools, named_in, uses_pre_commit
from pawl.workspace.packages.ecosystems.make import MAKEFILES
from pawl.workspace.shell_syntax import shell_commands

# Words that come before the real program: wrappers, and interpreters, whose first argument is a script.
LEADING = re.compile(
    r"env|time|exec|run|uv|poetry|npx|!|if|then|do|\.|source|(ba|z|da)?sh|python[\d.]*|node|tsx|ruby|perl|-.*|\w+=.*"
)
SETTINGS_FILE = re.compile(r"--[\w-]*(?:config|rcfile|settings|ignore-(?:path|words))(?:-file|-path)?[= ](\S+)")
SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")  # of which only sections are protected
SHELL_SCRIPT = re.compile(r"#!.*\b(ba|z|da)?sh\b")
SCRIPT_NAME = re.compile(r"[\w./-]+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)\b")


@dataclass
class Reach:
    root: Path
    programs: set[str] = field(default_factory=set)
    tools: list[Tool] = field(default_factory=list)  # the checkers and formatters among them
    files: set[str] = field(default_factory=set)  # from the root; they need not exist
    scripts: set[str] = field(default_factory=set)  # names under `scripts` in package.json
    called: dict[str, str] = field(default_factory=dict)  # scripts that `files` call in turn, each with its caller
    _seen: set[tuple[str, str]] = field(default_factory=set)

    def follow(self, command: str, folder: str = ".") -> None:
        if (command, folder) in self._seen:
            return
        self._seen.add((command, folder))
        hooks = self._read(PRE_COMMIT_CONFIG) if uses_pre_commit(command) else ""
        self.tools += [*named_in(command), *hooked_tools(hooks)]
        self.programs.update(tool.program for tool in self.tools if tool.program not in ("cargo", "go", "poetry"))
        for entry in re.findall(r"(?m)^ *entry: *(.*)", hooks):
            self.follow(entry)
        for program, *arguments in _simple_commands(command):
            path = posixpath.normpath(posixpath.join(folder, program))
            if named_in(line := " ".join([program, *arguments])):
                named = [name for name in SETTINGS_FILE.findall(line) if not name.endswith(SHARED_FILES)]
                self.files.update(posixpath.normpath(f"{folder}/{name}") for name in named)
            if program == "cd" and arguments:
                folder = posixpath.normpath(posixpath.join(folder, arguments[0]))
            elif program in ("make", "$(MAKE)"):
                self._make(arguments, folder)
            elif program == "just":
                self.files.update(posixpath.normpath(posixpath.join(folder, name)) for name in JUSTFILES)
                justfiles = Files([each for each in self.files if self._read(each)], self._bytes, ".")
                for target in targets_of(justfiles, folder, [program, *arguments]):
                    self.follow(target.script, folder)
            elif program in NODE_MANAGERS:
                self._node(arguments, folder)
            elif (self.root / path).is_file():
                self.files.add(path)
                self._script(path, folder)
            else:
                self.programs.add(posixpath.basename(program))

    def _script(self, path: str, folder: str) -> None:
        """A path may start with a variable, as in `$HERE/lint.sh`, so it is also tried beside the caller."""
        text = self._read(path)
        names = SCRIPT_NAME.findall(text) if "\0" not in text else []
        if path.endswith(".sh") or SHELL_SCRIPT.match(text):
            names += [re.sub(r"^\$(\(.*\)|\{.*\}|\w+)", "", words[0]) for words in _simple_commands(text)]
        for name, start in product(names, (folder, posixpath.dirname(path))):
            other = posixpath.normpath(posixpath.join(start, name.lstrip("/")))
            if other != path and other not in self.called and os.path.isfile(self.root / other):
                self.called[other] = path
                self._script(other, folder)

    def _make(self, arguments: list[str], folder: str) -> None:
        options = dict(pairwise(arguments))
        folder = posixpath.join(folder, options.get("-C", "."))
        for name in [options["-f"]] if "-f" in options else MAKEFILES:
            self.files.add(path := posixpath.normpath(posixpath.join(folder, name)))
            text = self._read(path).replace("\\\n", " ")
            included = " ".join(re.findall(r"^-?include (.*)", text, re.MULTILINE)).split()
            self.files.update(posixpath.normpath(posixpath.join(folder, other)) for other in included)
            for targets, needs, recipe in re.findall(r"^([^\s:=#][^:=\n]*):(?!=)(.*)((?:\n\t.*)*)", text, re.MULTILINE):
                if set(targets.split()) & set(arguments):
                    self.follow(f"make -f {name} {needs}", folder)
                    self.follow(re.sub(r"\n\t[@+-]*", "\n", recipe), folder)

    def _node(self, arguments: list[str], folder: str) -> None:
        names = {when + name for name in arguments for when in ("", "pre", "post")}
        self.scripts |= names
        with suppress(ValueError, AttributeError):
            for name, script in json.loads(self._read(f"{folder}/package.json")).get("scripts", {}).items():
                if name in names:
                    self.follow(script, folder)

    def _bytes(self, path: str) -> bytes:
        return self._read(path).encode()

    def _read(self, path: str) -> str:
        return (self.root / path).read_text("utf-8-sig", "replace") if (self.root / path).is_file() else ""


def reach_of(proof: EvidenceRunner) -> Reach:
    """Of the test command and every check."""
    reach = Reach(proof.root)
    for folder, command in proof.suite.commands.items():
        reach.follow(command, folder)
    own = [feature.check for feature in proof.features if feature.check]
    for check in [*proof.checks, *as_list(proof.settings["format"]), *own]:
        reach.follow(check)
    return reach


def _simple_commands(command: str) -> Iterator[list[str]]:
    for words, *_ in shell_commands(command):
        while words and LEADING.fullmatch(posixpath.basename(words[0]) or words[0]):
            del words[0]
        if words:
            yield words
