"""The file system as a sandboxed command finds it. Whatever a layout doesn't name is read-only."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace.places import builtin_kit, common_git_dir, darwin_temp_dir, git_dir, top_of
from pawl.workspace.sandbox.guarded import guarded, is_dependencies, node_caches
from pawl.workspace.sandbox.private import credentials, host_sockets
from pawl.workspace.untracked import delete


class StandIn(NamedTuple):
    """A folder that is shown in another's place, and is writable."""

    folder: Path


Access = Literal["read", "write", "hidden", "scratch"]  # scratch starts empty, and is thrown away
Layout = dict[Path, Access | Path | StandIn]  # the deepest entry above a file decides; a path is shown read-only

SYSTEM = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
PAWL = (Path(__file__).parents[2], builtin_kit(), Path(sys.prefix), Path(sys.base_prefix))


def lay_out(root: Path, own: list[Path], sandbox: Sandbox, env: Mapping[str, str]) -> Layout:
    """`own` are the shell's folders, its temporary one first, which are writable as the workspace is."""
    temporary = ("/tmp", "/var/tmp", tempfile.gettempdir(), darwin_temp_dir())
    scratch = {Path(name).resolve() for name in temporary if name and os.path.isdir(name)}
    layout: Layout = dict.fromkeys(scratch, "scratch")
    layout |= dict.fromkeys(credentials(sandbox.installing), "hidden")
    for path in needed(root, env):
        top = next((top for top in (path, *path.parents) if top.parent in scratch), None)
        if top and (os.path.isdir(top) or os.path.isfile(top)) and access(layout, top) == "scratch":
            layout.setdefault(top, "read")
    layout |= out_of_sight(root, sandbox)
    layout |= dict.fromkeys(programs_among_secrets(layout, root, env), "read")
    tree = top_of(root) if sandbox.origin else root  # builds write beside and above a subfolder; a checkout is reset
    layout |= dict.fromkeys([tree, root, *own], "write")
    for path in [path for folder in {tree, root} for path in guarded(folder)]:
        if sandbox.installing and is_dependencies(path):
            continue
        if tree in path.parents:  # what a link leads to elsewhere is read-only already, or hidden
            layout[path] = "read"
        layout |= dict.fromkeys(node_caches(path), "scratch")
    layout |= {tree / path: sandbox.origin / path for path in sandbox.lent if sandbox.origin}
    layout |= private_git_dir(root, own[0]) if sandbox.origin and sys.platform == "linux" else {}
    layout |= {path: "hidden" for path in host_sockets() if access(layout, path) in ("read", "write")}
    layout |= dict.fromkeys(postgres_sockets(sandbox.ports), "read")
    layout |= sandbox.layout
    for opened in (writable(root, name) for name in sandbox.writable):
        layout = {path: how for path, how in layout.items() if not (opened in path.parents and path.is_socket())}
        layout[opened] = "write"
    return dict(sorted(layout.items()))


def hidden_origin(root: Path, sandbox: Sandbox) -> Path | None:
    """The user's tree, unless it is their whole home and so holds their toolchains too."""
    origin = sandbox.origin
    return origin if origin and not Path.home().is_relative_to(origin) and not root.is_relative_to(origin) else None


def out_of_sight(root: Path, sandbox: Sandbox) -> Layout:
    """From a checkout: the user's tree, Pawl's records and the other checkouts. git still needs its own files.

    From the user's own tree: their inbox.
    """
    if not (shared := common_git_dir(root)):
        return {}
    if not sandbox.origin:
        state = (git_dir(root) or shared) / "pawl"
        return dict.fromkeys([*state.glob("inbox"), *state.glob("folders/*/inbox")], "hidden")
    checkouts = top_of(root).parents[2]  # a checkout's top is CHECKOUTS/NUMBER/tree/NAME
    layout: Layout = dict.fromkeys(filter(None, [hidden_origin(root, sandbox), checkouts]), "hidden")
    layout[shared] = "read"
    layout |= {path: "hidden" for path in (shared / "pawl", *shared.glob("worktrees/*/pawl")) if path.is_dir()}
    return layout | {path: "scratch" for path in [shared / "lfs/tmp"] if path.is_dir()}


def private_git_dir(root: Path, tmp: Path) -> Layout:
    """`git mv` and `git restore` write to the checkout's index, so commands get a copy of the folder that holds it.

    Pawl's own git never reads the copy. Objects, refs and settings lie outside it, and stay read-only.
    """
    if not (real := git_dir(root)) or real == common_git_dir(root):
        return {}
    copy = tmp / ".git-dir"
    delete(copy)
    shutil.copytree(real, copy, symlinks=True, ignore=shutil.ignore_patterns("pawl", "*.lock"))
    return {real: StandIn(copy)}


def access(layout: Layout, path: Path) -> Access | Path | StandIn:
    return next((layout[above] for above in (path, *path.parents) if above in layout), "read")


def needed(root: Path, env: Mapping[str, str]) -> set[Path]:
    """Where the project and its toolchains may be: whatever the environment names, and where those links lead."""
    names = {str(path) for path in (root, common_git_dir(root) or root, *PAWL)}
    names |= {part for value in env.values() for part in value.split(os.pathsep) if part.startswith("/")}
    for folder in set(env["PATH"].split(os.pathsep)).difference(SYSTEM):
        with suppress(OSError):
            names |= {os.path.join(folder, os.readlink(entry)) for entry in os.scandir(folder) if entry.is_symlink()}
    return {Path(form) for name in names for form in (os.path.abspath(name), os.path.realpath(name))}


def programs_among_secrets(layout: Layout, root: Path, env: Mapping[str, str]) -> Iterator[Path]:
    """Some version managers, and the resolver's settings, live in /run. No link that a command made counts."""
    folders = [Path(name) for name in env["PATH"].split(os.pathsep) if name.startswith("/")]
    for path in (*folders, *PAWL, Path("/etc/resolv.conf").resolve()):
        if (
            access(layout, path) == "hidden"
            and path not in layout
            and root not in path.parents
            and os.path.exists(path)
        ):
            yield path.parent if path.name == "bin" and path.parent not in layout else path


def postgres_sockets(ports: tuple[int, ...]) -> list[Path]:
    """PostgreSQL's clients reach a local port through a file, unless they are given a host."""
    paths = [Path(folder, f".s.PGSQL.{port}") for folder in ("/var/run/postgresql", "/tmp") for port in ports]
    return [path.resolve() for path in paths if os.path.exists(path)]


def writable(root: Path, name: str) -> Path:
    path = (root / os.path.expanduser(name)).resolve()
    try:
        if not path.exists():
            path.mkdir(parents=True)
    except OSError as error:
        problem = f"sandbox.writable names {name}, which cannot be created: {error.strerror}."
        raise PawlError(problem, "Create it, or correct it in agent.yaml.") from None
    return path
