"""What `add_dependency` had pip install. Other managers remove what a manifest has stopped listing; pip does not."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.core.text import decode, write_atomic
from pawl.workspace.managers import PIP_FILES
from pawl.workspace.places import find_root, state_dir
from pawl.workspace.shell import Shell

RECORD = "pip-added.json"
TIMEOUT = 600  # seconds


class Added(NamedTuple):
    folder: str  # the project's, from the root
    package: str
    brought: list[str]  # all that was new after installing it


@contextmanager
def noting(project: Path, package: str) -> Iterator[None]:
    root, before = find_root(project), _installed(project)
    try:
        yield
    finally:
        if new := _installed(project) - before:
            _write(root, [*_read(root), Added(os.path.relpath(project.resolve(), root), package, sorted(new))])


def remove_undeclared(shell: Shell) -> None:
    """Or a later feature could pass on a package that no commit lists. init.sh must run next."""
    for added in _read(shell.root):
        if not _is_declared(project := shell.root / added.folder, added.package):
            if (project / ".venv").is_dir():
                (project / ".venv/.installed").unlink(missing_ok=True)  # so init.sh puts back any that others need
                command = shlex.join([".venv/bin/python", "-m", "pip", "uninstall", "--yes", *added.brought])
                if (done := shell.run(command, TIMEOUT, cwd=added.folder)).code:
                    problem = f"`{command}` failed:\n{done.output.strip()}"
                    raise PawlError(problem, f"Delete {project / '.venv'}, and init.sh will make it again.")
            _write(shell.root, [other for other in _read(shell.root) if other != added])


def _installed(project: Path) -> set[str]:
    return {path.name.partition("-")[0] for path in project.glob(".venv/lib/*/site-packages/*.dist-info")}


def _is_declared(project: Path, package: str) -> bool:
    """As a line of a requirements file, or at the start of a string."""
    name = re.compile(rf"""(?im)(^\ufeff?\s*|["']){package.replace("-", "[-_.]+")}(?![\w.-])""")
    return any(name.search(decode(path.read_bytes())[0]) for path in map(project.joinpath, PIP_FILES) if path.is_file())


def _read(root: Path) -> list[Added]:
    record = state_dir(root) / RECORD
    return [Added(*entry) for entry in json.loads(record.read_text())] if record.exists() else []


def _write(root: Path, added: list[Added]) -> None:
    write_atomic(state_dir(root) / RECORD, json.dumps(added).encode())
