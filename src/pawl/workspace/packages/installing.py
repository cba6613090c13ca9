"""Running package managers: in the sandbox, with the user's registries open and installed folders writable."""

import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pawl.core.errors import PawlError, ToolError
from pawl.core.settings import Sandbox
from pawl.core.text import clip, write_atomic
from pawl.workspace.git import Repo
from pawl.workspace.packages.adding import by_manager, change_packages
from pawl.workspace.packages.declared import manifests
from pawl.workspace.packages.detection import projects
from pawl.workspace.packages.ecosystem import Change, Ecosystem
from pawl.workspace.packages.ecosystems import ECOSYSTEMS, is_manifest
from pawl.workspace.packages.registries import registries
from pawl.workspace.places import common_git_dir
from pawl.workspace.sandbox.caches import cache_folder, own_downloads
from pawl.workspace.shell import Shell, is_sandboxed

TIMEOUT = 900  # seconds, for each command
PROGRESS = re.compile(r"(?m)^ *(Collecting|Downloading|Using cached|Requirement already satisfied:|━+) .*\n")


def without_progress(output: str) -> str:
    """A failed install's output, without pip's lines for each package."""
    return clip(PROGRESS.sub("", output).strip(), 3000)


def in_use(root: Path, paths: Iterable[str] = ()) -> frozenset[str]:
    """The names of the project's managers and languages. `paths` may add some, from deeper in it."""
    names = {path.rpartition("/")[2] for path in paths}
    found = [each for ecosystems in projects(root).values() for each in ecosystems]
    found += [each for each in ECOSYSTEMS if each.install and names.intersection(each.markers)]
    return frozenset(name for each in found for name in (each.name, each.language))


def open_registries(sandbox: Sandbox, used: frozenset[str], repo: Repo | None, commit: str) -> Sandbox:
    """The sandbox for installs. `commit` is the user's own, and its files may name more registries."""
    if not is_sandboxed(sandbox) or sandbox.network:
        return sandbox._replace(installing=True)
    files = [repo.text(commit, path) for path in manifests(repo, commit)] if repo and commit else []
    return sandbox._replace(installing=True, hosts=(*sandbox.hosts, *registries(sandbox, used, files)))


def node_headers() -> dict[str, str]:
    """node-gyp downloads Node's headers unless it is told where they are. Most installations of Node have them."""
    prefix = Path(shutil.which("node") or "/absent/node").resolve().parents[1]
    return {"npm_config_nodedir": str(prefix)} if (prefix / "include/node/node.h").exists() else {}


def install_script(ecosystems: Iterable[tuple[str, Ecosystem]]) -> str:
    """The lines that `pawl init` would put in init.sh, for each folder and manager."""
    steps = [f"(\ncd {shlex.quote('./' + folder)}\n" + "\n".join(each.install) + "\n)" for folder, each in ecosystems]
    return "\n".join(["set -e", 'once() { shift 2; "$@"; }', 'has() { [ -f "$1" ]; }', *steps])


def edit_manifests(root: Path, sandbox: Sandbox, change: Change, install: bool) -> None:
    """`sandbox` is from `open_registries`. Where none works, no package's code is run. A failure is a ToolError."""
    with Shell(root, sandbox, node_headers()) as shell:

        def run(command: str) -> str:
            if (done := shell.run(command, TIMEOUT)).code:
                raise ToolError(f"The package manager failed, so nothing was changed:\n{without_progress(done.output)}")
            return done.output

        try:
            change_packages(root, change, run, install, scripts=shell.sandboxed)
        except PawlError as error:  # about a name or a manifest, which is the model's to mend
            raise ToolError(str(error)) from None


def install_in_place(root: Path, sandbox: Sandbox, change: Change) -> dict[str, str]:
    """In the user's own tree. Returns the variables that later commands need, to find what was downloaded."""
    repo = Repo(root) if common_git_dir(root) else None
    opened = open_registries(sandbox, in_use(root), repo, repo.resolve("HEAD") if repo else "")
    with _undone_on_failure(root):
        edit_manifests(root, opened, change, install=True)
    changed = {manager for _, manager in by_manager(root, change.names)}
    return own_downloads(cache_folder(root)) if is_sandboxed(sandbox) and changed & {"go", "cargo"} else {}


@contextmanager
def _undone_on_failure(root: Path) -> Iterator[None]:
    def listed() -> list[Path]:
        found = [path for path in (*root.glob("*"), *root.glob("*/*")) if is_manifest(str(path.relative_to(root)))]
        return [path for path in found if path.is_file() and not path.is_symlink()]

    before = {path: path.read_bytes() for path in listed()}
    try:
        yield
    except ToolError:
        for path in listed():
            if path not in before:
                path.unlink()
            elif path.read_bytes() != before[path]:
                write_atomic(path, before[path])
        raise
