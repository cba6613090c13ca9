"""Scenarios from the repository's past: a commit's parent is the start, and its tests are the hidden ones."""

import hashlib
import json
import os
import shlex
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.core.text import clip, write_atomic
from pawl.evaluation.answers import installed_answer
from pawl.evaluation.past import Past, fetch_tree, run_tests
from pawl.evaluation.scenarios import Json, Scenario
from pawl.evaluation.workspace import AGENT, LIST, commit_all, lay_out
from pawl.features.current import list_at
from pawl.proof.protection import is_of_tests, is_test_setup
from pawl.proof.suite import is_test_file
from pawl.workspace.authorship import holds_models_work
from pawl.workspace.checkout import SetUpFailed
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.places import state_dir
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import inside

TRIES = 5  # commits that are checked for each scenario asked for, so that a broken set-up does not try them all
SETTINGS: Json = {"feature_list": LIST, "feature_tag": None}


class Unusable(Exception):
    """Why a commit is no scenario."""


def from_history(root: Path, settings: Settings, count: int, say: Callable[[str], None]) -> list[Scenario]:
    """The latest `count`, newest first. One that has been checked under this set-up is not checked again."""
    host, found = Repo(root), []
    with TemporaryDirectory(prefix="pawl-eval-", ignore_cleanup_errors=True) as scratch:
        for past in islice(_commits(host, settings), count * TRIES):
            scenario = _scenario(host, settings, past)
            label = f"{scenario.id}  {scenario.task}".splitlines()[0][:80]
            record = _record(root, settings, past)
            try:
                if not record.exists():
                    tests = _check(root, settings, scenario, past, Path(scratch).resolve())
                    write_atomic(record, json.dumps(tests).encode())
            except Unusable as why:
                say(f"{'skipped':<9}{label}\n{'':<9}{clip(str(why), 600)}")
                continue
            past = past._replace(**json.loads(record.read_bytes()))
            say(f"{'usable':<9}{label}  (red, then green: {len(past.turn_green)} of {len(past.must_pass)} tests)")
            found.append(_scenario(host, settings, past))
            if len(found) == count:
                return found
    if not found:
        fix = "Check init.sh and `test:` with `pawl doctor`. In a shallow clone, run `git fetch --unshallow`."
        raise PawlError("No recent commit changes code and has a test that fails before it and passes after.", fix)
    say(f"Found {len(found)} of the {count} scenarios that were asked for.")
    return found


def _commits(host: Repo, settings: Settings) -> Iterator[Past]:
    """Along first parents, those that change both a test file and something else."""
    top, own = host.top, [*AGENT, "agent.yaml", "init.sh", settings["feature_list"], LIST]
    listed = host.git("rev-list", "--first-parent", "--min-parents=1", "HEAD", "--", ".", check=False)
    for commit in listed.split():
        before, after = (top.resolve(f"{each}:{host.prefix}") for each in (f"{commit}^", commit))
        changes = top.changes(before, after) if before and after else {}
        changed = [path for path in changes if not inside(path, own)]
        tests = [path for path in changed if is_of_tests(path) or is_test_setup(path)]
        files = [path for path in tests if is_test_file(path) and changes[path] != "D"]
        if files and tests != changed:
            with_tests, answer = (top.with_paths(before, after, paths) for paths in (tests, changed))
            yield Past(top.root, commit, before, with_tests, answer, files, holds_models_work(top, f"{commit}^"))


def _scenario(host: Repo, settings: Settings, past: Past) -> Scenario:
    return Scenario(
        past.commit[:10],
        f"Commit {past.commit[:10]}",
        [{"hidden_tests": past}],
        feature={"description": _description(host, settings, past.commit)},
        settings=SETTINGS,
        script=_script(host.top, past),
        past=past,
    )


def _description(host: Repo, settings: Settings, commit: str) -> str:
    """A feature's own words where Pawl made the commit, since that message tells how the work was done."""
    parts = host.git("log", "-1", "--format=%(trailers:key=Feature,valueonly)%x00%(trailers)%x00%B", commit)
    id, trailers, message = (part.strip() for part in parts.split("\0"))
    feature = list_at(host, settings["feature_list"], commit).find(id) if id else None
    return feature.description if feature else message.removesuffix(trailers).strip()


def _script(top: Repo, past: Past) -> list[Json]:
    """The maintainers' change, for `--scripted`: the tests, a claim, the rest, and a claim."""

    def apply(old: str, new: str) -> Json:
        patch = top.git("diff-tree", "--patch", "--binary", old, new)
        return {"calls": [{"bash": {"command": f"printf '%s\\n' {shlex.quote(patch)} | git apply"}}]}

    def claim(**more: object) -> Json:
        return {"calls": [{"complete_task": {"summary": "The maintainers' change.", **more}}]}

    evidence = list(past.turn_green)
    return [apply(past.before, past.with_tests), claim(evidence=evidence), apply(past.with_tests, past.answer), claim()]


def _record(root: Path, settings: Settings, past: Past) -> Path:
    script = (root / "init.sh").read_bytes() if (root / "init.sh").is_file() else b""
    set_up = [os.fsdecode(script), *(settings[key] for key in ("test", "build", "services", "sandbox"))]
    key = hashlib.sha256(json.dumps([past.commit, set_up]).encode()).hexdigest()
    return state_dir(root) / "evals/history" / f"{key}.json"


def _check(root: Path, settings: Settings, scenario: Scenario, past: Past, scratch: Path) -> Json:
    """Which tests pass with the change, and which only with it. All commits share `scratch`, and so its installs."""
    (workspace := scratch / "workspace").mkdir(exist_ok=True)
    with Shell(workspace) as shell:
        lay_out(workspace, root, scenario, shell)
    commit_all(workspace, past)
    repo = Repo(workspace)
    for tree in (past.with_tests, past.answer):
        fetch_tree(repo, past, tree)
    start = repo.resolve("HEAD")
    solved = repo.with_paths(start, past.answer, repo.changes(past.before, past.answer))
    try:
        with Checkouts(repo, settings, scratch / "checkouts") as checkouts, checkouts.lease(start) as checkout:
            if copy := installed_answer(repo, past, checkout.root):
                raise Unusable(f"The change is already in {copy}, which the set-up installs.")
            red, green = (run_tests(checkout, past, start, tree) for tree in (start, solved))
    except SetUpFailed as error:
        raise Unusable(error.problem) from None
    must_pass = [test for test, outcome in green.outcomes.items() if outcome == "passed"]
    if problem := green.problem or (not must_pass and green.summary()):
        raise Unusable(f"Its tests do not pass with the change. {problem}")
    if not (turn_green := list(red.unmet(must_pass))):
        raise Unusable("No test that passes with the change fails without it.")
    return {"must_pass": must_pass, "turn_green": turn_green}
