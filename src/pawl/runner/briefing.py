"""What a session is shown up front, so that it need not spend steps finding it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from pawl.core.redact import redact
from pawl.core.text import clip, some
from pawl.features.feature import Feature
from pawl.features.spec_pictures import is_picture, mockups, pictures_of
from pawl.kit.load import Kit
from pawl.proof import excerpts
from pawl.proof.evidence import Proof
from pawl.proof.excerpts import text_of
from pawl.proof.protection import may_rewrite_tests
from pawl.proof.results import split_id
from pawl.runner.messages import recent_subjects
from pawl.session.assignment import Assignment
from pawl.workspace.git import Repo

MAP_BUDGET, FAILURE_BUDGET, SPEC_BUDGET, FILE_BUDGET, CODE_BUDGET = 1200, 2500, 12_000, 12_000, 16_000  # characters
PULL_REQUEST = re.compile(r" \(#\d+\)$")  # the host adds this to a subject, and a model would make one up


def tests_task(
    kit: Kit, feature: Feature, unwritten: Sequence[str], may_be_a_change: bool, written: Sequence[str], objection: str
) -> str:
    parts = [kit.prompt("write_tests", id=feature.id, description=feature.description)]
    if objection:
        evidence = ", ".join(written or feature.evidence) or feature.check
        name = "rewrite_tests" if written else "rewrite_old_tests"
        rewrite = kit.prompt(
            name, id=feature.id, description=feature.description, evidence=evidence, objection=objection
        )
        parts = [*parts, rewrite] if written else [rewrite]
    if unwritten:
        parts.append(f"The list asks for these by name: {', '.join(unwritten)}")
    parts.append(kit.prompt("tests_open" if may_rewrite_tests(kit.settings) else "tests_frozen"))
    return "\n\n".join([*parts, kit.prompt("no_test")] if may_be_a_change else parts)


def build_task(kit: Kit, proof: Proof, feature: Feature, failure: str, may_dispute: bool) -> str:
    wanted = [*proof.tests(feature), *proof.probes(feature)]
    if kit.settings["check"]:
        wanted.append(f"check: {kit.settings['check']}")
    task = kit.prompt(
        "build" if feature.kind == "feature" else feature.kind,
        id=feature.id,
        description=feature.description,
        evidence="\n".join(f"- {item}" for item in wanted),
        failure=clip(redact(failure), FAILURE_BUDGET),
    )
    rule = "tests_disputable" if may_dispute else "tests_open"
    return f"{task}\n\n{kit.prompt(rule if may_rewrite_tests(kit.settings) else 'tests_frozen')}"


def direct_prompt(kit: Kit, repo: Repo, feature: Feature, tests: Sequence[str], files: Sequence[str]) -> str:
    shown = fenced(repo, [split_id(test)[0] for test in tests])
    names = " and ".join(files)
    return kit.prompt("direct", description=feature.description, tests=shown, files=fenced(repo, files), names=names)


def direct_held_out(kit: Kit, repo: Repo, feature: Feature, tests: Sequence[str], path: str) -> str:
    spec = clip(spec_text(repo, feature), SPEC_BUDGET)
    shown = fenced(repo, [split_id(test)[0] for test in tests])
    return kit.prompt("held_out_direct", description=f"{feature.description}\n{spec}".strip(), tests=shown, path=path)


def brief(
    kit: Kit, given: Assignment, repo: Repo, feature: Feature, task: Sequence[str], tests: Sequence[str], failure: str
) -> Assignment:
    """Give an assignment its task, and the code that `tests` and their `failure` point to."""
    parts = list(task)
    if opened := [*feature.may_change, *feature.replaces]:
        parts.append(f"This feature may change or replace: {', '.join(opened)}")
    if spec := spec_text(repo, feature):
        parts.append(f"The spec, {feature.spec}:\n{clip(spec, SPEC_BUDGET, 'Read the file for the rest.')}")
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
    shown = found.excerpts if kit.settings["engine"] == "api" else []
    reads = [{"path": path, "offset": lines.start + 1, "limit": len(lines)} for path, lines in shown]
    images = mockups(repo.root, feature.spec) if kit.settings["engine"] == "api" else []
    return replace(given, prompt="\n\n".join(filter(None, parts)), reads=reads, images=images)


def spec_text(repo: Repo, feature: Feature) -> str:
    return text_of(repo, feature.spec) if feature.spec and not is_picture(feature.spec) else ""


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
