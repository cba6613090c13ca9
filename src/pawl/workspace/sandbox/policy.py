"""What a sandboxed command may reach. It is an allow-list: a path that the policy does not name is hidden."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain
from pathlib import Path
from typing import Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.workspace.places import common_git_dir, darwin_temp_dir, git_dir, top_of
from pawl.workspace.sandbox.guarded import guarded, is_dependencies, node_caches
from pawl.workspace.sandbox.toolchains import SYSTEM, toolchains
from pawl.workspace.untracked import delete


class StandIn(NamedTuple):
    """A folder that is shown in another's place, and is writable."""

    folder: Path


# A scratch folder starts empty and is thrown away. A link is a symlink on the way to something that is allowed.
# A Path is shown read-only in the entry's place. A backend that cannot mount leaves these, and stand-ins, out.
Access = Literal["read", "write", "hidden", "scratch", "link"] | Path | StandIn
Layout = dict[Path, Access]  # the deepest entry above a file decides


class Policy(NamedTuple):
    layout: Layout
    network: bool = False
    ports: tuple[int, ...] = ()  # of the host's loopback
    checkout: Path | None = None  # Pawl resets this folder, so a change to its read-only parts loses nothing
    as_nobody: bool = False


def access(layout: Layout, path: Path) -> Access:
    return next((layout[above] for above in chain([path], path.parents) if above in layout), "hidden")


def make_policy(
    root: Path, own: list[Path], sandbox: Sandbox, env: Mapping[str, str], ports: tuple[int, ...]
) -> Policy:
    """`own` are the shell's folders, its temporary one first, which are writable as the workspace is."""
    temporary = ("/tmp", "/var/tmp", tempfile.gettempdir(), darwin_temp_dir())
    layout: Layout = {Path(name).resolve(): "scratch" for name in temporary if name and os.path.isdir(name)}
    # An install that wrote to a scratch home would seem to succeed, and be gone for the tests.
    layout[Path.home().resolve()] = "hidden" if sandbox.installing else "scratch"
    tree = top_of(root) if sandbox.origin else root  # builds write beside and above a subfolder
    allow(layout, [*map(Path, SYSTEM), *toolchains(env, tree, logins=sandbox.installing)], "read")
    layout |= _out_of_sight(root, sandbox)
    layout |= dict.fromkeys(own, "write")
    layout |= _workspace(root, tree, own[0], sandbox)
    allow(layout, _postgres_sockets(sandbox.ports), "read")
    allow(layout, [root / os.path.expanduser(name) for name in sandbox.readable], "read")
    layout |= sandbox.layout
    allow(layout, [_created(root, name) for name in sandbox.writable], "write")
    checkout = tree if sandbox.origin else None
    return Policy(dict(sorted(layout.items())), sandbox.network, ports, checkout, sandbox.as_nobody)


def allow(layout: Layout, paths: Iterable[Path], how: Literal["read", "write"]) -> None:
    """Open each path that exists, with the links that lead to it."""
    for path in sorted(filter(os.path.exists, set(paths))):
        *links, real = _route(Path(os.path.abspath(path)))
        layout |= {link: "link" for link in links if access(layout, link) in ("hidden", "scratch")}
        if how == "write" or access(layout, real) not in ("read", "write"):
            layout[real] = how


def hidden_origin(root: Path, sandbox: Sandbox) -> Path | None:
    """The user's tree, unless it is their whole home and so holds their toolchains too."""
    origin = sandbox.origin
    return origin if origin and not Path.home().is_relative_to(origin) and not root.is_relative_to(origin) else None


def _route(path: Path) -> Iterator[Path]:
    """Each symlink that is followed to reach `path`, and then its real place."""
    if name := next(filter(os.path.islink, accumulate(path.parts, os.path.join)), None):
        yield (link := Path(name))
        yield from _route(Path(os.path.normpath(link.parent / link.readlink() / path.relative_to(link))))
    else:
        yield path


def _workspace(root: Path, tree: Path, tmp: Path, sandbox: Sandbox) -> Layout:
    if (home := Path.home().resolve()).is_relative_to(tree):  # its dotfiles are no part of a project
        entries = [path for path in home.glob("[!.]*") if not path.is_symlink()]
        return {home: "hidden", **dict.fromkeys(entries, "write")}
    layout: Layout = dict.fromkeys([tree, root], "write")
    has_own_repository = bool(sandbox.origin) and (tree / ".git").is_dir()  # see private_repository.py
    for path in [path for folder in {tree, root} for path in guarded(folder) if tree in path.parents]:
        if not (sandbox.installing and is_dependencies(path)) and not (has_own_repository and path == tree / ".git"):
            layout[path] = "read"
            layout |= dict.fromkeys(node_caches(path), "scratch")
    if sandbox.origin:
        layout |= {tree / path: sandbox.origin / path for path in sandbox.lent}
        layout |= _index_copy(root, sandbox.origin, tmp)
    return layout


def _out_of_sight(root: Path, sandbox: Sandbox) -> Layout:
    """The user's tree, the other checkouts and Pawl's records, wherever they lie. git still needs its own files."""
    layout: Layout = {}
    if sandbox.origin:
        checkouts = top_of(root).parents[2]  # a checkout's top is CHECKOUTS/NUMBER/tree/NAME
        layout |= dict.fromkeys(filter(None, [hidden_origin(root, sandbox), checkouts]), "hidden")
    elif (top := top_of(root)) != root and not Path.home().is_relative_to(top):
        layout[top] = "read"
    if shared := common_git_dir(sandbox.origin or root):
        layout[shared] = "read"
        layout |= {path: "hidden" for path in (shared / "pawl", *shared.glob("worktrees/*/pawl")) if path.is_dir()}
        layout |= {path: "scratch" for path in [shared / "lfs/tmp"] if path.is_dir()}
    return layout


def _index_copy(root: Path, origin: Path, tmp: Path) -> Layout:
    """`git mv` and `git restore` write to the checkout's index, so commands get a copy of the folder that holds it.

    Pawl's own git never reads the copy. Objects, refs and settings lie outside it, and stay read-only.
    """
    if not (real := git_dir(root)) or real.parent.parent != common_git_dir(origin):
        return {}
    copy = tmp / ".git-dir"
    delete(copy)
    shutil.copytree(real, copy, symlinks=True, ignore=shutil.ignore_patterns("pawl", "modules", "*.lock"))
    return {real: StandIn(copy)} | {path: "read" for path in [real / "modules"] if path.is_dir()}


def _postgres_sockets(ports: tuple[int, ...]) -> list[Path]:
    """PostgreSQL's clients reach a local port through a file, unless they are given a host."""
    return [Path(folder, f".s.PGSQL.{port}") for folder in ("/var/run/postgresql", "/tmp") for port in ports]


def _created(root: Path, name: str) -> Path:
    path = root / os.path.expanduser(name)
    try:
        if not path.exists():
            path.mkdir(parents=True)
    except OSError as error:
        problem = f"sandbox.writable names {name}, which cannot be created: {error.strerror}."
        raise PawlError(problem, "Create it, or correct it in agent.yaml.") from None
    return path
