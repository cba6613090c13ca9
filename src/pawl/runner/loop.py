"""The outer loop. One job, many jobs and a cluster all go through it."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from pawl.core.errors import PawlError, fault
from pawl.core.journal import Listener, continue_or_start
from pawl.core.signals import interruptible
from pawl.core.spans import recording, span
from pawl.features.current import held_out_paths
from pawl.kit.load import Kit
from pawl.runner import preflight
from pawl.runner.attempt import Attempt, Result, attempt
from pawl.runner.branch_run import BranchRun
from pawl.runner.following import watch_user
from pawl.runner.head_start import head_start
from pawl.runner.jobs import Jobs
from pawl.runner.record import record_run
from pawl.runner.refusals import stop_on_refusals
from pawl.runner.revisions import follow_revisions
from pawl.runner.run import Options, Run
from pawl.runner.settle import settle
from pawl.runner.steering import drop_stops, take_answers, take_stops
from pawl.session import inbox
from pawl.session.runtime import Confirm, Runtime
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir
from pawl.workspace.under_way import OpenSpans, show_under_way

Worker = Callable[[Run, Attempt], Result]  # makes an attempt somewhere, and is called from several threads at once
Delivery = Callable[[Runtime, Options, Checkouts], Run]


def in_a_checkout(run: Run, planned: Attempt) -> Result:
    return attempt(run.runtime, run.checkouts, planned)


def run_list(
    root: Path,
    options: Options,
    listener: Listener,
    confirm: Confirm | None = None,
    worker: Worker = in_a_checkout,
    delivery: Delivery = BranchRun,
) -> tuple[Run, int]:
    """`pawl run`. Returns the run as it ended, and its exit code."""
    started = time.time()
    with exclusive(root, "run"), interruptible():
        inbox.recover(root)
        drop_stops(root, before=started)
        journal = continue_or_start(state_dir(root), "run", options.journal_name, options.new)
        journal.listeners.append(listener)
        runtime = Runtime.of(Kit(root, options.overrides), journal, confirm)
        withheld = held_out_paths(root, runtime.kit.settings["feature_list"])
        with Checkouts(Repo(root), runtime.kit.settings, withheld=withheld) as checkouts:
            run = delivery(runtime, options, checkouts)
            return run, carry_out(run, worker)


def carry_out(run: Run, worker: Worker = in_a_checkout) -> int:
    todo = run.todo()
    if todo:
        preflight.check(run, todo)
    elif not run.journal.events and not run.has_work():
        return run.exit_code()
    ids = [feature.id for feature in todo]
    run.journal.listeners.append(OpenSpans(run.repo.root).hear)
    with run.branch_lock, recording(run.journal, state_dir(run.repo.root)):
        return record_run(run.runtime, partial(work, run, worker), "run", run.options.journal_name, ids).code


def work(run: Run, worker: Worker) -> int:
    with closing(run.bases()) as bases:
        for _ in bases:
            with span("start"):
                preflight.begin(run)
            try:
                _build(run, worker)
                run.close()
            except BaseException as error:
                with suppress(PawlError, OSError):  # what stopped the run is the error to show
                    show_under_way(run.repo.root, [])
                    run.close()
                raise fault(error) if isinstance(error, PawlError | OSError) else error from None
    for message in inbox.waiting(run.repo.root, "message"):
        run.journal.notice(f"A message waits for {message.feature or 'the next session'}: {message.text[:100]}")
    return run.exit_code()


def _build(run: Run, worker: Worker) -> None:
    with Jobs(run.options.jobs, run.runtime.cancelled) as jobs:
        while True:
            has_news = watch_user(run)
            run.follow()
            take_answers(run)
            take_stops(run)
            follow_revisions(run, jobs.attempts)
            run.learn([each.feature.id for each in jobs.attempts])
            _start_attempts(run, jobs, worker)
            if not jobs.attempts:
                return
            run.branch_lock.release()
            try:
                results = jobs.wait(has_news)
            finally:
                run.branch_lock.acquire()
            run.follow()
            settle(run, results)
            stop_on_refusals(run)


def _start_attempts(run: Run, jobs: Jobs, worker: Worker) -> None:
    ready = run.ready(jobs.attempts, limit=jobs.free)
    if not (ready or jobs.is_stopped):
        ready = head_start(run, jobs.attempts)
    show_under_way(run.repo.root, [each.feature.id for each in (*jobs.attempts, *ready)])
    for planned in ready:
        run.begun.add(planned.feature.id)
        jobs.start(partial(worker, run), planned)
