"""`pawl export`: the feature commits alone, on a branch of their own. It touches no file of the user's."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pawl.commands import list_merging
from pawl.commands.commits import Commit, branch_tips, history
from pawl.commands.export_branch import ExportBranch
from pawl.commands.export_copy import Copier, copy_features
from pawl.commands.export_proof import prove_export
from pawl.commands.init import list_name
from pawl.core.errors import PawlError
from pawl.core.hooks import Flag
from pawl.features.current import current_list, list_paths
from pawl.workspace.branch import Branch
from pawl.workspace.git import Repo


class Export(NamedTuple):
    branch: ExportBranch
    onto: str
    tip: str
    copier: Copier
    commits: list[Commit]  # the features', with their reworks folded in
    added: list[Commit]  # by people, to an earlier export
    differs: list[str]  # where the branch is not the code that was proven
    reopened: list[str]  # the features on it that the user has rejected, and that are not reworked yet


def export(
    root: Path, name: str, onto: str | None = None, only: Sequence[str] = (), tell: Callable[[str], None] = print
) -> Export:
    done = prepare(root, name, onto, only)
    flags = prove_export(done.copier, done.tip, done.differs, tell) if done.differs else []
    done.branch.move_to(done.tip)
    list_merging.register(root, done.copier.name)  # for the pull that follows the merge
    return done._replace(commits=[*done.commits[:-1], _flagged(done.commits[-1], flags)])


def prepare(root: Path, name: str, onto: str | None = None, only: Sequence[str] = ()) -> Export:
    """The commits, neither proven nor on a branch yet."""
    repo, listed = Repo(root), list_name(root)
    onto = onto or _default_base(repo, list_paths(root, listed))
    if not (base := repo.resolve(f"{onto}^{{commit}}")):
        raise PawlError(f"There is no commit {onto}.", "Give --onto a branch, such as origin/main, or a commit.")
    branch = ExportBranch(repo, name, base)
    copier = copy_features(repo, base, listed, history(repo, [*branch_tips(repo), f"^{base}"]), only)
    for id in only:
        if (feature := current_list(root, listed).get(id)).status != "done" and not feature.rejection:
            raise PawlError(f"`{id}` is not done, so there is nothing of it to export.", "`make agent` builds it.")
    if not copier.steps:
        fix = "Give --onto the commit that the work began from."
        among = f" among {', '.join(only)}" if only else ""
        raise PawlError(f"There is no feature that {onto} lacks{among}.", fix)
    tip, added = branch.build(copier.steps)
    commits = [step.commit for step in copier.steps]
    differs = copier.code_changes(copier.copied[-1].hash, tip)
    return Export(branch, onto, tip, copier, commits, added, differs, _rejected(root, commits))


def _flagged(commit: Commit, flags: list[Flag]) -> Commit:
    raised = {"Flagged": [flag.kind for flag in flags], "Reason": [flag.text for flag in flags]}
    more = {key: [*commit.trailers.get(key, ()), *values] for key, values in raised.items() if values}
    return commit._replace(trailers=commit.trailers | more)


def _rejected(root: Path, commits: list[Commit]) -> list[str]:
    copied = {id for commit in commits for id in commit.trailers["Feature"]}
    try:
        features = current_list(root, list_name(root)).features
    except PawlError:  # the commits can be exported without a list
        return []
    return [each.id for each in features if each.id in copied and each.rejection and each.status != "done"]


def _default_base(repo: Repo, listed: list[str]) -> str:
    """The branch that the user's follows, the remote's default branch, or the commit before the list was added."""
    for name in ("@{upstream}", "origin/HEAD"):
        if repo.resolve(name):
            return repo.git("rev-parse", "--abbrev-ref", name)
    tips = filter(None, [repo.resolve("HEAD"), Branch(repo).parked()])
    first = "agent.yaml" if listed[1:] else listed[0]  # a Markdown list is often far older than the kit
    added = repo.git("--literal-pathspecs", "rev-list", "--reverse", *tips, "--", first, check=False).split()
    if not (added and repo.resolve(f"{added[0]}^")):
        raise PawlError("Pawl cannot tell where the work began.", "Name that commit or branch with --onto.")
    return repo.git("rev-parse", "--short", f"{added[0]}^")
