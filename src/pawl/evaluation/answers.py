"""Keeping the code that came after a scenario's start out of the agent's reach."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pawl.core.settings import Settings
from pawl.evaluation.past import Past
from pawl.workspace.git import Repo

SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")
INSTALLED_IN = ("lib/python*/*-packages", "lib/node_modules")  # beside a `bin` on PATH
TELLING = 20  # characters; a shorter line may be anyone's


@contextmanager
def environment_without(top: Path) -> Iterator[None]:
    """An environment that is activated in the user's tree has today's code installed."""
    saved = {name: os.environ[name] for name in SEARCH_PATHS if name in os.environ}
    for name, value in saved.items():
        del os.environ[name]
        if kept := [each for each in value.split(os.pathsep) if not Path(each).resolve().is_relative_to(top)]:
            os.environ[name] = os.pathsep.join(kept)
    try:
        yield
    finally:
        os.environ.update(saved)


def hiding_later_code(settings: Settings, host: Repo) -> Settings:
    """With a sandbox that hides the user's repository, and the project's packages where the machine has them."""
    prefixes = {Path(entry).parent for entry in os.get_exec_path()}
    folders = [folder for prefix in prefixes for pattern in INSTALLED_IN for folder in prefix.glob(pattern)]
    places = [host.top.root, host.common_dir, *(folder / name for name in _packages(host) for folder in folders)]
    hidden = [place.resolve() for place in places if place.is_dir() and not Path.home().is_relative_to(place)]
    return Settings(settings.values, settings.sandbox._replace(layout=dict.fromkeys(hidden, "hidden")))


def installed_answer(repo: Repo, past: Past, checkout: Path) -> str | None:
    """A file in a set-up checkout with most of the lines that the change adds to a file of that name.

    A dependency can bring one: pip, for example, carries copies of several libraries.
    """
    tracked = repo.entries(past.before)
    for path in repo.changes(past.with_tests, past.answer):
        added = _lines(repo.content(past.answer, path)) - _lines(repo.content(past.before, path))
        for file in _named(checkout, Path(path).name) if added else ():
            place = str(file.relative_to(checkout))
            if place not in tracked and len(added & _lines(file.read_bytes())) > len(added) / 2:
                return place
    return None


def _named(root: Path, name: str) -> list[Path]:
    return [file for folder, _, names in os.walk(root) if name in names and (file := Path(folder, name)).is_file()]


def _lines(data: bytes) -> set[bytes]:
    return {line for line in map(bytes.strip, data.splitlines()) if len(line) >= TELLING}


def _packages(host: Repo) -> set[str]:
    """The names under which the project's Python and Node packages are installed."""
    files = [Path(path) for path in host.paths("ls-files")]
    folders = {file.parent for file in files if file.name == "__init__.py"}
    names = {folder.name for folder in folders if str(folder.parent) in (".", "src", "lib")}
    with suppress(OSError, ValueError, KeyError):
        names.add(json.loads((host.root / "package.json").read_bytes())["name"])
    return names - {""}
