"""Several features at once. They are built elsewhere, and land here one at a time."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from queue import SimpleQueue

from pawl.core.errors import Ended
from pawl.features.feature import Feature
from pawl.run import checks
from pawl.run.attempts import Delivery, build
from pawl.run.concluding import conclude
from pawl.run.project import Project
from pawl.session.halting import GRACE, start
from pawl.workspace.repo import Repo
from pawl.workspace.shell import stop_shells
from pawl.workspace.worktrees import Worktrees, import_own_code

# Builds a feature on a commit, somewhere. Called from several threads at once.
Executor = Callable[[Feature, str], Delivery]


def work_in_parallel(project: Project, todo: Sequence[Feature], execute: Executor, jobs: int) -> None:
    waiting, running = list(todo), dict[Future[Delivery], Feature]()
    sent_back: Feature | None = None  # nothing else lands until it has, or it could lose every race
    stopped: Ended | None = None  # one job met the run's ceiling; what the others finish can still land
    try:
        while True:
            while not stopped and len(running) < jobs and (ready := project.first_ready(waiting)):
                waiting.remove(ready)
                running[start(execute, ready, project.repo.resolve("HEAD"))] = ready
            if not running:
                break
            first = [job for job, feature in running.items() if feature is sent_back] or list(running)
            finished = wait(first, return_when=FIRST_COMPLETED).done
            job = next(job for job in first if job in finished)
            feature, sent_back = running.pop(job), None
            if isinstance(error := job.exception(), Ended):
                stopped = stopped or error
            elif not conclude(project, feature, job.result()):
                waiting.insert(0, sent_back := feature)
    finally:
        _halt(project, running)
    if stopped:
        raise stopped


def _halt(project: Project, running: dict[Future[Delivery], Feature]) -> None:
    if running:
        project.runtime.halted.set()
    deadline = time.monotonic() + GRACE
    while not all(job.done() for job in running) and time.monotonic() < deadline:
        stop_shells()
        wait(running, timeout=0.05)


def in_worktrees(project: Project) -> Executor:
    """A worktree is used again by the next feature, so init.sh seldom has more to install."""
    worktrees, idle, made = Worktrees(Repo(project.runtime.kit.root)), SimpleQueue[Repo](), threading.Lock()
    names = (f"job-{number}" for number in range(1, 10**6))

    def execute(feature: Feature, head: str) -> Delivery:
        with made:
            repo = worktrees.add(next(names), "--detach", head) if idle.empty() else idle.get()
        try:
            repo.git("checkout", "--quiet", "--force", "--detach", head)
            with set_up_elsewhere(Project.of(replace(project.runtime, root=repo.root), drafting=True)) as draft:
                return build(draft, feature)
        finally:
            idle.put(repo)

    return execute


@contextmanager
def set_up_elsewhere(project: Project) -> Iterator[Project]:
    with project.runtime.open_shell() as shell:
        if project.repo.submodules():
            project.repo.git("submodule", "update", "--init", "--recursive")
        checks.set_up_copy(shell, project.runtime.settings)
        project.repo.git("reset", "--quiet", "--hard")  # what init.sh regenerates is no feature's work
        import_own_code(shell, project.runtime.kit.root)
        yield project
