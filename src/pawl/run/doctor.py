"""A run's initialisation, shown instead of acted on: `pawl doctor` and `pawl run --dry-run`. Neither commits."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.journal import Journal
from pawl.engines.handover import Handover
from pawl.features.baseline import Baseline
from pawl.features.feature import Feature
from pawl.features.proof import Survey
from pawl.kit.load import Kit
from pawl.run import checks
from pawl.run.building import Build
from pawl.run.lifetime import ENGINE_NOTICES, check_engine, uses_api
from pawl.run.project import Project
from pawl.run.writing_tests import WriteTests
from pawl.session.runtime import Runtime
from pawl.session.session import Session
from pawl.workspace.checkpoint import Checkpoint, require_settled
from pawl.workspace.ignored import exclude_litter
from pawl.workspace.lock import exclusive
from pawl.workspace.repo import Repo
from pawl.workspace.shell import Shell, sandbox_problem


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "problem"]
    detail: str = ""
    fix: str = ""


def examine(root: Path) -> Iterator[Finding]:
    try:
        require_settled(root)
        project = Project.of(Runtime.of(Kit(root), Journal()))
    except PawlError as error:
        yield Finding("set-up", "problem", error.problem, error.fix)
        return
    runtime, repo, settings, todo = project.runtime, project.repo, project.runtime.settings, project.todo()
    exclude_litter(root)
    yield Finding("list", "ok", f"{len(todo)} of {len(project.features.features)} open")
    yield (kit := _try("kit", runtime.kit.load))
    yield from (Finding("kit", "warning", warning) for warning in (runtime.kit.load() if kit.result == "ok" else ()))
    enforced = (f"{key} {value:g}" for key, value in settings.rails._asdict().items() if value and key != "asked")
    yield Finding("enforced", "ok", ", ".join(enforced))
    for sentence in (*settings.rails.asked, *settings["evaluation"]["asked"], *settings["out_of_scope"]):
        yield Finding("only asked", "ok", sentence)
    yield _try("engine", lambda: check_engine(settings))
    if settings["engine"] != "api":
        yield Finding("engine", "warning", ENGINE_NOTICES[settings["engine"]])
    if uses_api(settings):
        yield _try("price", lambda: runtime.model.price, runtime.model.name)
        yield _try("key", runtime.model.check_key)
    yield _try("git", lambda: checks.git_state(repo))
    yield _try("identity", lambda: checks.identity(repo))
    yield _try("signing", lambda: _signing(repo))
    yield _try("tree", lambda: checks.plan_changes(repo, project.proof()))
    if problem := settings.sandbox.mode != "off" and sandbox_problem():
        yield Finding(
            "sandbox", "problem" if settings.sandbox.mode == "required" else "warning", "None works.", problem
        )
    else:
        yield Finding("sandbox", "ok", f"mode {settings.sandbox.mode}")
    with exclusive(root, "doctor"), runtime.open_shell() as outside:
        yield _try("init.sh", lambda: checks.set_up(outside, settings))
        yield _try("tests", lambda: _tests(project, todo, outside))


def preview(root: Path, overrides: Mapping[str, Any], only: Sequence[str]) -> dict[str, Any]:
    """The order of work, the first session's request, and how long the proofs should take."""
    require_settled(root)
    project = Project.of(Runtime.of(Kit(root, overrides), Journal()))
    runtime, proof, todo = project.runtime, project.proof(), project.todo(only)
    shown: dict[str, Any] = {"order": [feature.id for feature in todo], "model": runtime.model.name}
    if not todo:
        return shown
    exclude_litter(root)
    if uses_api(runtime.settings):
        _ = runtime.model.price  # refuses a model that has none
    runtime.kit.load()
    checks.test_command(proof, todo)
    with exclusive(root, "run --dry-run"), runtime.open_shell() as outside:
        checks.set_up(outside, runtime.settings)
        checks.report(survey := _survey(project), todo)
        request = _first_request(project, todo[0])
    texts = [request["system"][0]["text"], *(block["text"] for block in request["messages"][0]["content"])]
    return shown | {
        "prompt": "\n\n".join(texts),
        "tools": [tool["name"] for tool in request.get("tools", ())],
        "request_bytes": len(json.dumps(request, separators=(",", ":"))),
        "suite_seconds": round(survey.seconds, 1),
        "proof_minutes": round(survey.seconds * len(todo) / 60, 1),
    }


def _first_request(project: Project, feature: Feature) -> dict[str, Any]:
    proof = project.proof()
    with proof.shell() as shell:
        red = proof.unmet(shell, feature)
    session = Session((WriteTests if proof.needs_tests(feature) else Build)(project, "preview", feature, red=red))
    if project.runtime.settings["engine"] != "api":
        session.dialect = Handover(session.task)
    session.record(session.opening())
    for note in project.runtime.kit.rules.always():
        session.tell(note)
    return project.runtime.model.body(session.state.conversation, project.runtime.model.max_tokens)


def _survey(project: Project) -> Survey:
    """Kept under the hash of the tree as it stands, so that the run which commits it need not measure again."""
    checkpoint = Checkpoint.take(project.repo)
    baseline = Baseline(project.repo, project.proof(), checkpoint.snapshot())
    checkpoint.release()
    return baseline.known() or baseline.measure()


def _tests(project: Project, todo: Sequence[Feature], outside: Shell) -> str:
    proof = project.proof()
    checks.test_command(proof, todo)
    with proof.shell() as shell:
        survey, failing_check = proof.survey(shell), proof.check(shell)
    suspect = shell.sandboxed and (survey.problem or survey.failures)
    if suspect and (only_outside := sorted(proof.survey(outside).passed - survey.passed)):
        problem = f"{len(only_outside)} tests pass only outside the sandbox, such as {only_outside[0]}."
        raise PawlError(problem, "Open what they need in agent.yaml: sandbox.ports, network, writable or env.")
    checks.report(survey, todo)
    counts = f"{len(survey.passed)} pass and {len(survey.failures)} fail, in {survey.seconds:.1f} s"
    return counts + "; agent.yaml's `check` fails now, and every feature must pass it" * bool(failing_check)


def _signing(repo: Repo) -> None:
    if repo.git("config", "--bool", "commit.gpgsign", check=False) == "true":
        repo.git("commit-tree", "--gpg-sign", "-m", "A trial", repo.git("mktree"))


def _try(name: str, check: Callable[[], object], detail: str = "") -> Finding:
    try:
        found = check()
    except PawlError as error:
        return Finding(name, "problem", error.problem, error.fix)
    return Finding(name, "ok", found if isinstance(found, str) else detail)
