"""What a session is asked to do, and with what."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import ToolError
from pawl.core.events import Event, SessionEnded
from pawl.core.hooks import Context, Note, Verdict
from pawl.core.images import Image
from pawl.core.settings import Sandbox, Settings
from pawl.core.tools import Tool
from pawl.models.provider import Provider
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.protection import Protection
from pawl.proof.results import split_id
from pawl.session.runtime import Runtime
from pawl.workspace.app import AppShell
from pawl.workspace.files import Files
from pawl.workspace.packages.ecosystem import Change
from pawl.workspace.packages.installing import install_in_place
from pawl.workspace.shell import Shell


class Claim(NamedTuple):
    """What the model says as it finishes."""

    summary: str
    evidence: Sequence[str] = ()
    subject: str = ""  # of the commit
    no_test: bool = False  # it was asked for tests, found that none could fail, and has made the change itself
    unmet: Sequence[str] = ()
    assumptions: Sequence[str] = ()


Verdicts = Sequence[tuple[str, Verdict]]  # each with the name of whoever gave it
Judge = Callable[[Context, Claim], Verdicts]  # a Deny rejects the claim


def no_verdicts(*_: object) -> Verdicts:
    return ()


@dataclass(frozen=True)
class Assignment:
    id: str  # the same each time the run is continued, which is how a session finds its events again
    role: str
    prompt: str
    tools: Sequence[Tool]
    provider: Provider
    root: Path
    settings: Settings
    protection: Protection
    run_tests: Callable[[AppShell, str | None], str]
    install: Callable[[Change], Verdicts]
    judge: Judge = no_verdicts
    finish: Callable[[SessionEnded], Verdicts] = no_verdicts  # leaves the workspace clean, and says where the work is
    changes: Callable[[], list[str]] = list  # the paths that the session has changed, where those are to be committed
    feature: str = ""  # whose ceiling it draws on
    declared: Sequence[Tool] = ()  # sent in place of `tools`, so that a feature's sessions share one cache
    notes: Sequence[Note] = ()  # told as it opens, even if it is being continued
    messages: Sequence[Note] = ()  # the user's, from earlier runs too; its sub-agents hear them as well
    reads: Sequence[dict[str, Any]] = ()  # arguments of read_file, for what it is shown without having to ask
    images: Sequence[Image] = ()  # shown with the prompt
    earlier: Sequence[Event] = ()  # the sessions whose conversation it carries on
    files: Sequence[str] = ()  # under `architecture: direct`, those that the model is to rewrite
    guided: bool = True  # whether a path's rules and skills are brought to whoever makes the calls
    suite_seconds: float = 0  # how long the project's tests take
    earlier_questions: int = 0  # those about its feature that the user has answered
    # For a sub-agent:
    parent: str = ""
    depth: int = 0
    final: bool = True  # whether its claim ends the work, and so goes to the stop hooks
    scopes: Sequence[Sequence[str]] = ()  # a write must match one pattern of each
    schema: dict[str, Any] | None = None  # of its result
    flags: Sequence[str] = ()  # inherited


def in_users_tree(
    runtime: Runtime,
    id: str,
    role: str,
    prompt: str,
    tools: Sequence[Tool],
    root: Path | None = None,
    sandbox: Sandbox | None = None,
) -> Assignment:
    """An assignment that takes the model's word, and leaves its edits where they are. `root` may be a copy's."""
    root, sandbox = root or runtime.kit.root, sandbox or runtime.kit.settings.sandbox
    variables = dict(sandbox.variables)
    settings = Settings(runtime.kit.settings.values, sandbox._replace(variables=variables))

    def install(change: Change) -> Verdicts:
        variables.update(install_in_place(root, settings.sandbox, change))
        return ()

    return Assignment(
        id,
        role,
        prompt,
        tools,
        runtime.providers.main,
        root,
        settings,
        Protection(runtime.kit),
        run_tests=lambda shell, target: run_target(EvidenceRunner(root, settings), shell, target),
        install=install,
    )


def run_target(proof: EvidenceRunner, shell: Shell, target: str | None) -> str:
    """What `run_tests` says of one test file or id, or of the whole suite."""
    results = proof.timed_run(shell, [target] if target else [])
    unmet = results.unmet([target]).get(target, "") if target else ""
    hint = _about_path(proof, target) if target and unmet and "passed" not in results.outcomes.values() else ""
    if results.problem or results.failures or results.objections:
        raise ToolError(hint + results.summary())
    if unmet:
        raise ToolError(hint + unmet)
    return results.summary()


def _about_path(proof: EvidenceRunner, target: str) -> str:
    """Asked only after a run in which nothing passed, since some runners take a target that is no path."""
    path = split_id(target)[0]
    if not os.path.lexists(proof.root / path):
        return f"{path} does not exist. {Files(proof.root).suggest(path)}\n"
    return "" if proof.suite.is_test(target) else f"{path} is not a test file. Name one, or leave `target` out.\n"
