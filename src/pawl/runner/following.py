"""Keeping up with the user: noticing their edits, and moving commits onto their branch."""

from collections.abc import Callable

from pawl.features.current import list_at, with_list, with_progress
from pawl.kit.settings_cache import stamp
from pawl.runner.landing import Rejected, prove_on
from pawl.runner.own_files import formatted
from pawl.runner.run import Run
from pawl.session import inbox

AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def replay(run: Run, start: str, commits: list[str]) -> dict[str, str]:
    """Make `commits` again on `start`, and prove them there. Returns the copy of each."""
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


def watch_user(run: Run) -> Callable[[], bool]:
    """A quick test for news since this call: a post to the inbox, a saved list or spec, or a slow proof."""
    paths, slow_proofs = [*run.list_paths, *run.specs()], run.runtime.slow_proofs

    def look() -> tuple[object, ...]:
        return *(stamp(run.repo.root / path) for path in paths), inbox.waiting(run.repo.root), bool(slow_proofs)

    seen = look()
    return lambda: look() != seen
