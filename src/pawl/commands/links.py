"""Links from a repository to this installation's files. They hold this machine's paths, so git leaves them out."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pawl.core.text import write_atomic
from pawl.workspace.places import common_git_dir, top_of


def link(root: Path, targets: Mapping[Path, Path]) -> dict[Path, Path]:
    """Make those whose names are free, and return them."""
    links = {path: target for path, target in targets.items() if not os.path.lexists(path)}
    _exclude(root, links, True)
    for path, target in links.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    return links


def unlink(root: Path, paths: Iterable[Path]) -> dict[Path, Path]:
    """Remove those that are links, and return where each led."""
    links = {path: path.readlink() for path in paths if path.is_symlink()}
    for path in links:
        path.unlink()
    _exclude(root, links, False)
    return links


def _exclude(root: Path, links: Iterable[Path], wanted: bool) -> None:
    top, file = top_of(root), (common_git_dir(root) or root / ".git") / "info/exclude"
    paths = [bytes(path.relative_to(top)) for path in map(Path.resolve, links) if path.is_relative_to(top)]
    ours = [b"/" + re.sub(rb"[\\*?\[]", rb"\\\g<0>", path) for path in paths]
    others = [line for line in (file.read_bytes() if file.exists() else b"").splitlines() if line not in ours]
    if ours:
        write_atomic(file, b"\n".join([*others, *(ours if wanted else ()), b""]))
