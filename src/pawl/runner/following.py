"""Keeping up with the user. When their branch moves, the commits that wait for it are put on top and proven there."""

from collections.abc import Callable

from pawl.core.events import Rewritten
from pawl.features.current import list_at, with_list, with_progress
from pawl.kit.settings_cache import stamp
from pawl.runner.landing import Rejected, prove_on
from pawl.runner.messages import BOOKKEEPING
from pawl.runner.own_files import formatted
from pawl.runner.revisions import as_written
from pawl.runner.run import Run
from pawl.session import inbox
from pawl.workspace.branch import short

AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def follow_user(run: Run, start: str = "") -> None:
    """`start` is their branch with the plan on top, where the caller has just made that."""
    run.written = as_written(run)
    start, seen = start or run.inputs.take_up_edits(run.specs()), run.branch.seen
    run.user_head = run.repo.resolve(f"{start}^") if run.inputs.paths and start == run.inputs.last else start
    if start != run.inputs_commit or run.branch.parked() != seen:
        commits = run.branch.waiting()
        run.features = with_progress(run.repo, run.list_name, list_at(run.repo, run.list_name, start), commits)
        run.status_commit = commits.pop() if commits and _is_bookkeeping(run, commits[-1]) else ""
        run.inputs_commit, run.last_feature = start, _on_top(run, start, commits) if commits else start
        if run.status_commit and set(run.repo.changes(run.status_commit, run.last_feature)) - run.list_paths:
            _reopen_satisfied(run)
        run.park()
    run.publish()


def watch_user(run: Run) -> Callable[[], bool]:
    """A quick test for news since this call: a post to the inbox, a saved list or spec, or a slow proof."""
    paths, slow_proofs = [*run.list_paths, *run.specs()], run.runtime.slow_proofs

    def look() -> tuple[object, ...]:
        return *(stamp(run.repo.root / path) for path in paths), inbox.waiting(run.repo.root), bool(slow_proofs)

    seen = look()
    return lambda: look() != seen


def _reopen_satisfied(run: Run) -> None:
    """Their evidence passed on other code than this, so it is looked at again."""
    committed = list_at(run.repo, run.list_name, run.last_feature)
    for feature in run.features.features:
        if feature.status == "done" and (old := committed.find(feature.id)) and old.status != "done":
            run.features.update(feature.id, status="pending", notes={"proof": None})
            run.concluded.pop(feature.id, None)


def _is_bookkeeping(run: Run, commit: str) -> bool:
    subject = run.repo.git("log", "-1", "--format=%s", commit)
    return BOOKKEEPING in subject and set(run.repo.changes(f"{commit}^", commit)) <= run.list_paths


def _on_top(run: Run, start: str, commits: list[str]) -> str:
    """The last of `commits`: made again on `start` if they hold there, and otherwise as it is."""
    between = run.repo.git("rev-list", "--first-parent", commits[-1], f"^{start}").split()
    if run.repo.is_ancestor(start, commits[-1]) and set(between) <= set(commits):  # else the user has dropped some
        return commits[-1]
    try:
        copies = _replay(run, start, commits)
    except Rejected as rejection:
        work, branch = short(run.branch.work_ref), short(run.branch.ref or "HEAD")
        run.journal.notice(f"{branch} has moved, and the commits on {work} stay where they are. {rejection}")
        return commits[-1]
    run.journal.write(Rewritten(copies))
    return copies[commits[-1]]


def _replay(run: Run, start: str, commits: list[str]) -> dict[str, str]:
    repo, users = run.repo, list_at(run.repo, run.list_name, start)
    if repo.git("rev-list", "--merges", f"{commits[0]}^..{commits[-1]}"):
        raise Rejected("They hold a merge.")
    copies, parent = {}, start
    with run.checkouts.lease(start) as checkout:
        for count, commit in enumerate(commits, 1):
            tree, conflicts = checkout.merge(parent, commit)
            if conflicts := [path for path in conflicts if path not in run.list_paths]:
                raise Rejected(f"They conflict with it in {', '.join(conflicts)}.")
            tree = with_list(repo, tree, run.list_name, with_progress(repo, run.list_name, users, commits[:count]))
            tree = formatted(checkout, parent, tree)
            if tree != repo.tree(parent):  # else the user has it already, as after a squash merge
                *author, message = repo.git("log", "-1", "--format=%an%n%ae%n%aI%n%B", commit).split("\n", 3)
                parent = repo.commit_tree(tree, parent, message, dict(zip(AUTHOR, author, strict=True)))
            copies[commit] = parent
        proven, landed = (list_at(repo, run.list_name, each) for each in (commits[-1], parent))
        done = [each for each in landed.features if each.status == "done" and each != users.find(each.id)]
        same_code = not set(repo.changes(commits[-1], parent)) - run.list_paths
        if parent != start and not (same_code and all(each == proven.find(each.id) for each in done)):
            prove_on(run, checkout, start, repo.tree(parent), done, users.features)
    return copies
