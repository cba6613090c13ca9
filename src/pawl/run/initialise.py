"""Everything that comes before the first model call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.run import checks
from pawl.run.lifetime import check_model
from pawl.run.project import Project
from pawl.workspace.checkpoint import Checkpoint
from pawl.workspace.ignored import exclude_litter
from pawl.workspace.kept import SWEPT, swept_since
from pawl.workspace.repo import CommitRefused
from pawl.workspace.worktrees import import_own_code


def check(project: Project, todo: Sequence[Feature], calls_model: bool = True) -> None:
    """The checks that take no time. Failing one leaves no trace of a run."""
    if calls_model:
        check_model(project.runtime)
        project.runtime.model.warm_up()
    project.runtime.kit.load()
    checks.git_state(project.repo)
    checks.identity(project.repo)
    exclude_litter(project.repo.root)
    checks.plan_changes(project.repo, project.proof())
    checks.test_command(project.proof(), todo)
    project.proof().shell().close()  # refuses if a sandbox is required and there is none


@contextmanager
def initialised(project: Project, todo: Sequence[Feature]) -> Iterator[None]:
    """A server that init.sh starts lives as long as this block."""
    settings, journal = project.runtime.settings, project.runtime.journal
    with project.runtime.open_shell() as shell, _reporting_sweeps(project):
        if todo:
            checks.set_up(shell, settings)
            _commit_plan(project)
            if project.repo.root != project.runtime.kit.root:
                import_own_code(shell, project.runtime.kit.root)
            if not project.repo.branch():
                journal.notice("HEAD is detached: the commits will be on no branch until you `git switch -c NAME`.")
            for feature in todo:
                if skipped := [id for id in feature.depends_on if project.features.get(id).status == "skipped"]:
                    journal.notice(f"{feature.id} waits for {skipped[0]}, which is skipped: `pawl retry` reopens it.")
            if (baseline := project.baseline()).failing():
                with Checkpoint.briefly(project.repo):
                    baseline.forget_if_stale()
            if not baseline.known():
                journal.notice("Running the tests, to see what passes before any change.")
            checks.report(survey := project.survey(), todo)
            if failing := project.proof().unexpected(survey):
                journal.notice(f"Failing already, so not held against any feature: {clip(', '.join(failing), 400)}")
        yield


@contextmanager
def _reporting_sweeps(project: Project) -> Iterator[None]:
    mark = project.repo.resolve(SWEPT)
    try:
        yield
    finally:
        if swept := swept_since(project.repo, mark):
            project.runtime.journal.notice(swept)


def _commit_plan(project: Project) -> None:
    repo = project.repo
    committed: list[str] = []
    for last_try in (False, True):  # a hook that reformats files leaves more to commit, and may refuse the first time
        if not (paths := checks.plan_changes(repo, project.proof(), after=" after running init.sh")):
            break
        repo.git("add", "--all")
        try:
            repo.commit("chore: record the plan", *(["--amend"] if committed else []))
            committed += paths
        except CommitRefused:
            if last_try:
                raise
    if committed:
        project.features.refresh()
        project.runtime.journal.notice(f"Committed the plan first: {clip(', '.join(dict.fromkeys(committed)), 400)}")
