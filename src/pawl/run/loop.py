"""The outer loop."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.events import Notice
from pawl.core.journal import Journal, Listener, continue_or_start
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.run import cluster, side_branch
from pawl.run.attempts import build
from pawl.run.concluding import conclude
from pawl.run.initialise import check, initialised
from pawl.run.lifetime import carry_out
from pawl.run.parallel import in_worktrees, work_in_parallel
from pawl.run.project import Project
from pawl.run.settling import recover_all
from pawl.session.runtime import Confirm, Runtime
from pawl.session.signals import interruptible
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir
from pawl.workspace.repo import Repo


class Options(NamedTuple):
    overrides: Mapping[str, Any] = {}  # of agent.yaml
    only: Sequence[str] = ()
    new: bool = False
    jobs: int | None = None
    worktree: bool = False
    cluster: str | None = None


class Outcome(NamedTuple):
    code: int
    journal: Journal
    features: list[Feature]  # those asked for, as they stand now


def run(root: Path, options: Options, listener: Listener, confirm: Confirm | None = None) -> Outcome:
    def tidy() -> None:
        for found in recover_all(Repo(root)):
            listener(Notice(found))

    with exclusive(root, "run"), interruptible(), ExitStack() as afterwards:
        tidy()  # after a kill, and before the kit is read: the model may have been at it
        afterwards.callback(tidy)  # a signal can land in the middle of cleaning up
        journal = continue_or_start(state_dir(root), "run", "worktree" * options.worktree, options.new)
        journal.listeners.append(listener)
        project = Project.of(Runtime.of(Kit(root, options.overrides), journal, confirm))
        if options.worktree:
            home, project = project, Project.of(replace(project.runtime, root=side_branch.check_out(project).root))
            listener(Notice(side_branch.notice(home, project)))
        code, todo = project.exit_code(options.only), project.todo(options.only)
        if todo:
            check(project, todo, calls_model=not options.cluster)
        if todo or journal.events:
            ids = [feature.id for feature in todo]
            code = carry_out(
                project.runtime, lambda: _work(project, todo, options), "run", "worktree" * options.worktree, ids
            ).code
        project.features.refresh()
        return Outcome(code, journal, project.asked_for(options.only))


def _work(project: Project, todo: Sequence[Feature], options: Options) -> int:
    with initialised(project, todo):
        if options.cluster and todo:
            with cluster.connect(options.cluster) as client:
                jobs = options.jobs or sum(client.nthreads().values())
                work_in_parallel(project, todo, cluster.on_cluster(project, client, options.overrides, jobs), jobs)
        elif options.jobs and options.jobs > 1:
            work_in_parallel(project, todo, in_worktrees(project), options.jobs)
        else:
            for feature in todo:
                while not project.waits_for(feature) and not conclude(project, feature, build(project, feature)):
                    pass  # a draft left by a run with several jobs was sent back
    return project.exit_code(options.only)
