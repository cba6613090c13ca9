"""The scripts that a project's CI runs on a proposed change: GitHub's workflows and their like, and GitLab's jobs."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from pawl.workspace.checks.files import Files, join, listed, mapping
from pawl.workspace.checks.tools import table

WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
EXPRESSION = re.compile(r"\$\{\{\s*(matrix|env)\.([\w-]+)\s*\}\}")
CHECKING_ACTION = re.compile(r"lint|spell|format|clippy|zizmor|actions-rs/cargo|mypy|pyright|/workflows/")


class Script(NamedTuple):
    text: str
    folder: str
    variables: Mapping[str, str] = {}


def ci_scripts(files: Files) -> Iterator[Script]:
    for path in sorted(filter(WORKFLOW.fullmatch, files.paths)):
        workflow = files.data(".", path)
        if _judges_changes(workflow.get(True, workflow.get("on"))):  # YAML reads `on` as true
            for job in map(mapping, mapping(workflow, "jobs").values()):
                for step in map(mapping, listed(job.get("steps", job))):  # a job may only call another workflow
                    yield from _step(workflow, job, step)
    for name, job in files.data(".", ".gitlab-ci.yml").items():
        job = mapping(job)
        if not (str(name).startswith(".") or job.get("allow_failure") or job.get("when") == "manual"):
            lines = [line for part in listed(job.get("script")) for line in listed(part)]
            yield Script("\n".join(map(str, lines)), ".", _strings(mapping(job, "variables")))


def _judges_changes(triggers: object) -> bool:
    """A push of tags alone starts a release."""
    events = mapping(triggers) or dict.fromkeys(map(str, listed(triggers)))
    push = mapping(events, "push")
    on_push = "push" in events and ("tags" not in push or "branches" in push)
    return on_push or not events.keys().isdisjoint(["pull_request", "merge_group", "workflow_call"])


def _step(workflow: dict[Any, Any], job: dict[Any, Any], step: dict[Any, Any]) -> Iterator[Script]:
    """Once for each value of the matrix that it uses."""
    run = mapping(workflow, "defaults", "run") | mapping(job, "defaults", "run") | step
    may_fail = True in (job.get("continue-on-error"), step.get("continue-on-error"))
    if may_fail or not re.match(r"(ba)?sh\b|\$", str(run.get("shell", "bash"))):
        return
    text = str(step.get("run") or _action(step))
    folder = str((run if "run" in step else mapping(step, "with")).get("working-directory", "."))
    variables = _strings(mapping(workflow, "env") | mapping(job, "env") | mapping(step, "env"))
    used = sorted(set(EXPRESSION.findall(text + folder)))
    choices = [_matrix(job, name) if kind == "matrix" else listed(variables.get(name)) for kind, name in used]
    for values in product(*(each or ["$UNKNOWN"] for each in choices)):
        chosen = dict(zip(used, values, strict=True))
        yield Script(_filled(text, chosen), join(_filled(folder, chosen)), variables)


def _action(step: dict[Any, Any]) -> str:
    """The command that it stands for. An unknown one that seems to check stands as itself, to be named."""
    name, given = str(step.get("uses", "")).partition("@")[0], mapping(step, "with")
    if known := table()["actions"].get(name):
        arguments = given.get("args") or given.get("options") or known.get("args", "")
        return str(known["run"].format(args=arguments, src=given.get("src", ".")))
    return f"uses: {name}" if CHECKING_ACTION.search(name) and not name.startswith("./.github/workflows/") else ""


def _matrix(job: dict[Any, Any], name: str) -> list[str]:
    matrix = mapping(job, "strategy", "matrix")
    included = [each[name] for each in map(mapping, listed(matrix.get("include"))) if name in each]
    return list(dict.fromkeys(map(str, [*listed(matrix.get(name)), *included])))


def _filled(text: str, values: Mapping[tuple[str, str], str]) -> str:
    known = EXPRESSION.sub(lambda found: values[found[1], found[2]], text)
    return re.sub(r"\$\{\{.*?\}\}", "$UNKNOWN", known)


def _strings(variables: dict[Any, Any]) -> dict[str, str]:
    return {str(name): str(value) for name, value in variables.items()}
