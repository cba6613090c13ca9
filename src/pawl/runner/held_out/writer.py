"""The session that writes held-out tests. Its files go to the journal, and never into git."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from pawl.core.errors import ToolError
from pawl.core.events import HeldOutWritten, SessionEnded, SessionStarted
from pawl.core.hooks import Context, Deny, Note
from pawl.core.redact import find_secrets
from pawl.core.settings import Settings
from pawl.core.text import clip
from pawl.core.tools import Tool
from pawl.proof.evidence import SPELLED_OUT, Proof
from pawl.proof.protection import Protection, is_of_tests, is_test_setup
from pawl.proof.requirements import requirements
from pawl.proof.results import split_id
from pawl.proof.sealed import as_bytes, as_text, lay_over, run_sealed, sealed_settings
from pawl.proof.suite import is_test_file
from pawl.runner import briefing
from pawl.runner.held_out.tests import last_written
from pawl.runner.workbench import Work, Workbench
from pawl.session.assignment import Assignment, Claim, Verdicts, run_target
from pawl.workspace.packages.adding import Change
from pawl.workspace.untracked import is_litter

# Any other tool, such as `remember` or a kit's own, could leave something where the builder looks.
TOOLS = ("read_file", "list_files", "grep", "write_file", "edit_file", "bash", "run_tests", "load_skill")
ENDINGS = ("complete_task", "give_up")
MOST_STEPS_DIRECT = 3
LARGEST_FILE = 200_000  # bytes
ONLY_NEW = "held-out tests go in new test files, and nothing else may change"


class NewTestsOnly(Protection):
    def __init__(self, work: Work) -> None:
        super().__init__(work.bench.runtime.kit)
        self._feature, self._existing = work.protection, work.checkout.repo.entries(work.frozen)

    def reason(self, path: str, text: str | None = None) -> str | None:
        if path in self._existing or not is_of_tests(path) or is_test_setup(path):
            return ONLY_NEW
        return self._feature.reason(path, text)


def wants_held_out(bench: Workbench) -> bool:
    """They are written once in a run, and serve all of a feature's attempts."""
    feature, written = bench.attempt.feature, last_written(bench.runtime.journal, bench.attempt.feature)
    return bool(bench.runtime.kit.settings["held_out"] and feature.kind == "feature" and (not written or written.draft))


def sealed_assignment(bench: Workbench, id: str, role: str, tools: Sequence[Tool], steps: int) -> Assignment:
    """For a session that sees held-out tests. Its files are not saved, and its caches are its own."""
    sealed, rung = sealed_settings(bench.checkout), bench.attempt.rung
    rails = {**sealed.values["safety_rails"], "max_steps": min(steps, sealed.rails.max_steps)}
    values = {**sealed.values, "model": rung.model, "effort": rung.effort, "safety_rails": rails}
    settings, root = Settings(values, sealed.sandbox), bench.checkout.root

    def install(change: Change) -> Verdicts:
        raise ToolError("Use only the packages that the project has.")

    return Assignment(
        id,
        role,
        "",
        tools,
        bench.provider,
        root,
        settings,
        Protection(bench.runtime.kit),
        lambda shell, target: run_target(Proof(root, settings), shell, target),
        install,
        feature=bench.attempt.feature.id,
    )


def held_out_assignment(bench: Workbench, id: str, tests: SessionEnded | None) -> Assignment:
    """`tests` is the session that wrote the visible tests, if one did."""
    kit, repo, feature = bench.runtime.kit, bench.checkout.repo, bench.attempt.feature
    feature = replace(feature, evidence=tuple(tests.evidence)) if tests else feature
    writer = Writer(Work(bench, id, feature, tests.saved if tests else None, writes_tests=True))
    visible = bench.proof(feature).tests(feature)
    is_direct = kit.settings["engine"] == "api" and kit.settings["architecture"] == "direct"
    path = _beside(visible, writer.protection) if is_direct else ""
    tools = [tool for tool in kit.offered() if tool.name in (*TOOLS, *ENDINGS)]
    assignment = replace(
        sealed_assignment(bench, id, "held_out", tools, MOST_STEPS_DIRECT if path else kit.settings.rails.max_steps),
        protection=writer.protection,
        judge=writer.judge,
        finish=writer.finish,
        changes=lambda: list(writer.files()),
        notes=writer.resume(),
    )
    if path:
        return replace(assignment, prompt=briefing.direct_held_out(kit, repo, feature, visible, path), files=[path])
    evidence = ", ".join(feature.evidence) or feature.check
    task = kit.prompt("held_out", id=feature.id, description=feature.description, evidence=evidence)
    return briefing.brief(kit, assignment, repo, replace(feature, may_change=(), replaces=()), [task], visible, "")


class Writer:
    def __init__(self, work: Work) -> None:
        self._work, self._checkout, self.protection = work, work.checkout, NewTestsOnly(work)
        if not self._checkout.is_set_up(work.frozen):
            self._checkout.set_up(work.base, work.frozen)
        self._made_by_init = set(self._untracked())
        self._accepted: dict[str, str] = {}
        self._was_checked = False

    def resume(self) -> list[Note]:
        """Lay out what it had written when the run stopped. After a kill there is no record of that."""
        work = self._work
        if draft := last_written(work.journal, work.feature):
            lay_over(self._checkout.root, draft.files)
        is_resumed = work.journal.last(SessionStarted, work.session)
        return [Note(work.bench.runtime.kit.prompt("held_out_resumed"))] if is_resumed else []

    def files(self) -> dict[str, str]:
        root = self._checkout.root
        new = [path for path in self._untracked() if path not in self._made_by_init and not is_litter(root, path)]
        plain = [path for path in new if (root / path).is_file() and not (root / path).is_symlink()]
        kept = [path for path in plain if (root / path).stat().st_size <= LARGEST_FILE]
        return {path: as_text((root / path).read_bytes()) for path in kept if not self.protection.reason(path)}

    def judge(self, ctx: Context, claim: Claim) -> Verdicts:
        files = self.files()
        try:
            problem = self._problem(files) or self._check_failure(files)
        finally:
            self._checkout.show(self._work.base, self._work.frozen)
            lay_over(self._checkout.root, files)
        self._accepted = {} if problem else files
        return [("held_out", Deny(problem))] if problem else []

    def finish(self, ended: SessionEnded) -> Verdicts:
        """Its last words are replaced, since later sessions recall them."""
        work, is_paused = self._work, ended.exit_code is not None
        files = self.files() if is_paused else self._accepted
        self._checkout.show(work.base)
        work.journal.write(
            HeldOutWritten(work.feature.id, work.feature.description, files, is_paused, session=work.session)
        )
        if not is_paused:
            if not files:
                work.journal.notice(
                    f"{work.feature.id} has no held-out tests ({ended.stop}): {clip(ended.message, 300)}"
                )
            ended.message = "Held-out tests were written." if files else "No held-out tests were written."
        return ()

    def _untracked(self) -> list[str]:
        return self._checkout.repo.paths("ls-files", "--others", "--exclude-standard")

    def _problem(self, files: Mapping[str, str]) -> str:
        if not (tests := list(filter(is_test_file, files))):
            return (
                f"There is no new test file: {ONLY_NEW}. Name it like the project's own, where git does not ignore it."
            )
        for path, text in files.items():
            if found := find_secrets(text):
                return f"{path} holds a secret ({', '.join(found)})."
            if path.endswith(".py") and (error := _syntax_error(text)):
                return f"{path} is not valid Python: {error}"
            if path in tests and SPELLED_OUT.search(path) and not requirements(text, ""):
                return f"{path} declares no test. Write out the imports and each test in full."
        results = run_sealed(self._checkout, files, tests)
        for path in tests:
            outcomes = {outcome for id, outcome in results.outcomes.items() if split_id(id)[0] == path}
            if results.timed_out or not outcomes or "skipped" in outcomes:
                return f"{results.unmet([path]).get(path)}\nEach test must run, and none may be skipped."
        if not results.failures:
            return "These all pass without the feature, so they say nothing about it. Test what it adds."
        return ""

    def _check_failure(self, files: Mapping[str, str]) -> str:
        """What `check` says of the files, once. It may only be that the feature is missing."""
        if self._was_checked or not self._checkout.settings["check"]:
            return ""
        self._was_checked = True
        lay_over(self._checkout.root, files)
        proof = Proof(self._checkout.root, sealed_settings(self._checkout))
        with proof.shell() as shell:
            said = "".join(proof.check(shell).values())
        advice = "Mend what concerns the tests. If it is only that the feature is missing, finish again."
        return f"The project's check names your tests. {advice}\n{said}" if any(path in said for path in files) else ""


def _syntax_error(text: str) -> str:
    try:
        ast.parse(as_bytes(text))
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""


def _beside(tests: Sequence[str], protection: Protection) -> str:
    """A free name for a test file next to the first of `tests`, for a model that cannot choose one. May be empty."""
    if not tests:
        return ""
    path = PurePosixPath(split_id(tests[0])[0])
    word = "More" if path.suffix in (".java", ".kt") else "_more"
    for extra in (word, *(f"{word}{n}" for n in range(2, 100))):
        name = re.sub(r"(?=([._-](test|spec)|Tests?)?\.\w+$)", extra, path.name, count=1)
        if is_test_file(found := str(path.with_name(name))) and not protection.reason(found):
            return found
    return ""
