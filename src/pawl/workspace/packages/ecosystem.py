"""The record of what Pawl knows about one package manager or build tool. Each file in ecosystems/ fills some in."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

NAME, VERSION = r"[A-Za-z0-9][A-Za-z0-9._-]*", r"[0-9][A-Za-z0-9.*+-]*"  # of a package
Run = Callable[[str], str]  # runs a shell command and gives its output, or raises


class Change(NamedTuple):
    names: Sequence[str]  # where the project has several managers, `npm:left-pad` or `frontend:left-pad` picks one
    dev: bool = False
    remove: bool = False


class Adding(NamedTuple):
    """How packages are added and removed."""

    form: str  # the pattern of a registry's package, with an optional version
    example: str
    add: str = ""
    remove: str = ""
    dev: str = ""
    pins: Mapping[str, str] = {}  # the option that writes a version with each operator
    no_install: str = ""  # the option to change only the manifest and the lock file
    no_scripts: str = ""  # the option to run none of a package's code
    no_scripts_variable: str = ""  # likewise, as NAME=VALUE
    afterwards: str = ""  # installs, where `add` cannot
    is_valid: Callable[[str], object] = bool  # what `form` cannot tell
    to_remove: Callable[[str], str] = str  # how `remove` is given a name
    versions: Callable[[Path], list[str]] = lambda folder: []  # of the packages that are listed now
    sections: Callable[[Path, str], list[str]] = lambda folder, name: []  # options that say where one is listed now
    instead: Callable[[Path, Change, Run, bool, bool], None] | None = None  # for a manager that edits no manifest


class Ecosystem(NamedTuple):
    name: str
    language: str  # a folder has one ecosystem for each language: the first in its file that matches
    rank: int  # where a folder has several languages, the lowest that has tests gives the test command
    markers: tuple[str, ...]  # any of these files means that the project uses it
    sources: tuple[str, ...] = ()  # globs that mean so in a project that has no manifest yet
    only_for_tests: bool = False  # ignored unless it gives the test command, as a Gemfile for the docs is

    # Commands, run in the project's folder.
    install: tuple[str, ...] = ()  # lines for init.sh, which defines `once` and `has`
    lock_check: str = ""  # fails if the lock file is out of date, where `install` would not
    build: str | None = None  # compiles what `test` would not
    test: str | None = None
    checks: tuple[str, ...] = ()  # what every project of this kind is expected to pass, from checks/tools.yaml
    adding: Adding | None = None

    manifests: tuple[str, ...] = ()  # the files that decide what is installed, by name or as *.SUFFIX
    lists: Mapping[str, tuple[str, ...]] = {}  # for a manifest that also holds settings, the keys that list packages
    installed_in: str = ""  # the folder in the project, unless packages go to a cache
    registries: tuple[str, ...] = ()  # commands that print the URLs of the user's registries
    hosts: tuple[str, ...] = ()  # registries that no command tells of

    members: Callable[[Path], set[Path]] = lambda folder: set()  # the packages of a workspace in that folder
    workspace: str = "."  # where the lock file and the installed folder are: above, for a workspace's package
    member_tests: Mapping[str, str] = {}  # commands by member, where the workspace's own only calls theirs

    # Gives the record as it applies to one folder. The flag says that the folder is below the project's root.
    fit: Callable[["Ecosystem", Path, bool], "Ecosystem"] = lambda ecosystem, folder, is_nested: ecosystem


def usual_operator(versions: Iterable[str]) -> str:
    """The operator that most of these versions begin with: `==` also for npm's bare number, and empty for none."""
    operators = Counter("==" if version[:1].isdigit() else re.split(r"[^=<>~^]", version)[0] for version in versions)
    return max(operators, key=operators.__getitem__, default="")
