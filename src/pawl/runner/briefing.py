"""What a session is shown up front, so that it need not spend steps finding it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from pawl.core.text import clip, some
from pawl.features.feature import Feature
from pawl.features.spec_pictures import is_picture, mockups, pictures_of
from pawl.kit.load import Kit
from pawl.proof import excerpts
from pawl.proof.excerpts import text_of
from pawl.runner.messages import recent_subjects
from pawl.session.assignment import Assignment
from pawl.workspace.git import Repo

MAP_BUDGET, SPEC_BUDGET, FILE_BUDGET, CODE_BUDGET = 1200, 12_000, 12_000, 16_000  # characters
PULL_REQUEST = re.compile(r" \(#\d+\)$")  # the host adds this to a subject, and a model would make one up


def brief(kit: Kit, given: Assignment, repo: Repo, feature: Feature, tests: Sequence[str], failure: str) -> Assignment:
    """Add to an assignment's task the spec, a map, and the code that `tests` and their `failure` point to."""
    parts = [given.prompt]
    if opened := [*feature.may_change, *feature.replaces]:
        parts.append(f"This feature may change or replace: {', '.join(opened)}")
    if spec := spec_text(repo, feature):
        parts.append(f"The spec, {feature.spec}:\n{spec}")
    if pictures := pictures_of(repo.root, feature.spec):
        parts.append(kit.prompt("spec_pictures", paths=some(pictures, 30)))
    parts.append(f"Files:\n{repository_map(repo.paths('ls-files'))}")
    if subjects := recent_subjects(repo, "HEAD")[:6]:
        parts.append("\n".join(["Recent commits:", *(PULL_REQUEST.sub("", subject)[:120] for subject in subjects)]))
    budget = min(CODE_BUDGET, given.provider.window // 2)  # an eighth of the window, which is in tokens
    found = excerpts.find(repo, feature.description, tests, failure, budget)
    if found.covering:
        parts.append(f"Tests that use this code: {some(found.covering)}")
    # Other agents insist on reading a file themselves before they edit it.
    shown = found.excerpts if kit.settings.engine.is_pawls else []
    reads = [{"path": path, "offset": lines.start + 1, "limit": len(lines)} for path, lines in shown]
    images = mockups(repo.root, feature.spec) if kit.settings.engine.is_pawls else []
    return replace(given, prompt="\n\n".join(filter(None, parts)), reads=reads, images=images)


def spec_text(repo: Repo, feature: Feature) -> str:
    text = text_of(repo, feature.spec) if feature.spec and not is_picture(feature.spec) else ""
    return clip(text, SPEC_BUDGET, "Read the file for the rest.")


def repository_map(paths: Sequence[str]) -> str:
    """Every file if they fit; otherwise folders, as deep as fits, each with its number of files."""
    paths = [path for path in paths if not path.startswith(".")]
    for depth in (99, 3, 2, 1) if len(paths) < 5000 else (1,):
        counts = Counter(
            "/".join(parts[:depth]) + ("/" if len(parts) > depth else "") for parts in (p.split("/") for p in paths)
        )
        text = " ".join(f"{name} ({count})" if name.endswith("/") else name for name, count in counts.items())
        if len(text) <= MAP_BUDGET:
            break
    return clip(text, MAP_BUDGET, "Use list_files.")


def fenced(repo: Repo, paths: Sequence[str]) -> str:
    return "\n\n".join(
        f"{path}\n```{PurePosixPath(path).suffix[1:]}\n{clip(text_of(repo, path), FILE_BUDGET).rstrip()}\n```"
        for path in dict.fromkeys(paths)
    )
