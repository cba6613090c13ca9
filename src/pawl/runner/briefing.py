"""What a session is shown up front, so that it need not spend steps finding it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pawl.core.redact import redact
from pawl.core.text import clip, decode
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.proof.evidence import Proof
from pawl.proof.results import split_id
from pawl.proof.suite import is_test_file
from pawl.workspace.git import Repo

MAP_BUDGET, FAILURE_BUDGET, SPEC_BUDGET, FILE_BUDGET = 1200, 2500, 12_000, 12_000  # characters
MOST_CONCERNED = 3
IMPORT = re.compile(
    r"""^\s*(?:from|import|use) +([\w.:]+)(?: +import +(\w+))?|(?:from +|require\()['"]([^'"]+)""", re.M
)


def tests_prompt(kit: Kit, repo: Repo, feature: Feature, unwritten: Sequence[str], note: str) -> str:
    task = kit.prompt("write_tests", id=feature.id, description=feature.description)
    if unwritten:
        task += f"\nThe list asks for these by name: {', '.join(unwritten)}"
    return "\n\n".join(filter(None, [task, note, surroundings(repo, feature)]))


def build_prompt(kit: Kit, repo: Repo, proof: Proof, feature: Feature, failure: str, note: str) -> str:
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
    return "\n\n".join(filter(None, [task, note, surroundings(repo, feature)]))


def direct_prompt(kit: Kit, root: Path, feature: Feature, tests: Sequence[str], files: Sequence[str]) -> str:
    shown = fenced(root, [split_id(test)[0] for test in tests])
    names = " and ".join(files)
    return kit.prompt("direct", description=feature.description, tests=shown, files=fenced(root, files), names=names)


def surroundings(repo: Repo, feature: Feature) -> str:
    parts = [f"Files:\n{repository_map(repo.paths('ls-files'))}"]
    if commits := repo.git("log", "-5", "--format=%<(80,trunc)%s", check=False):
        parts.append("Recent commits:\n" + "\n".join(map(str.strip, commits.splitlines())))
    if feature.spec and (spec := _text(repo.root, feature.spec)):
        parts.insert(0, f"The spec, {feature.spec}:\n{clip(spec, SPEC_BUDGET, 'Read the file for the rest.')}")
    if opened := [*feature.may_change, *feature.replaces]:
        parts.insert(0, f"This feature may change or replace: {', '.join(opened)}")
    return "\n\n".join(parts)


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


def files_concerned(repo: Repo, tests: Sequence[str], paths: Sequence[str], failure: str) -> list[str]:
    """The sources to rewrite: those that the evidence names, or else those that its tests import or fail in."""
    if paths:
        return list(paths)
    sources = [path for path in repo.paths("ls-files") if not is_test_file(path) and "conftest" not in path]
    found = [path for path in sources if re.search(rf"(?<![\w.-]){re.escape(path)}\b", failure)]
    found += [f"{name.replace('.', '/')}.py" for name in re.findall(r"No module named '([\w.]+)'", failure)]
    for test in [split_id(test)[0] for test in tests] if not found else ():
        imported = [part for match in IMPORT.findall(_text(repo.root, test)) for part in match if part]
        stems = {re.split(r"[./:]", re.sub(r"\.[cm]?[jt]sx?$", "", name))[-1] for name in imported}
        found += [path for path in sources if PurePosixPath(path).stem in stems or path == test.replace("_test.", ".")]
    return list(dict.fromkeys(found))[:MOST_CONCERNED]


def fenced(root: Path, paths: Sequence[str]) -> str:
    return "\n\n".join(
        f"{path}\n```{PurePosixPath(path).suffix[1:]}\n{clip(_text(root, path), FILE_BUDGET).rstrip()}\n```"
        for path in dict.fromkeys(paths)
    )


def _text(root: Path, path: str) -> str:
    file = (root / path).resolve()
    return decode(file.read_bytes())[0] if file.is_file() and file.is_relative_to(root) else ""
