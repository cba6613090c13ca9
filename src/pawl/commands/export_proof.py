"""Proving an export whose code is not the code that was proven. It passes the stages that a batch does as it lands."""

from collections.abc import Callable
from dataclasses import replace

from pawl.commands.export_copy import Copier
from pawl.commands.prove import prove_by_hand
from pawl.core.errors import PawlError
from pawl.core.hooks import Flag
from pawl.core.text import clip, some
from pawl.features.current import list_at
from pawl.kit.load import Kit
from pawl.proof.bench import Bench
from pawl.proof.candidate import Candidate
from pawl.proof.stage import NOT_PROVEN
from pawl.workspace.branch import work_branch_lock
from pawl.workspace.checkouts import spare_checkouts
from pawl.workspace.untracked import inside


def prove_export(copier: Copier, tip: str, differs: list[str], tell: Callable[[str], None]) -> list[Flag]:
    """Raises a PawlError unless `tip` holds for the copied features, and keeps all that passes on the base."""
    tell(f"Proving the branch, since it differs from the proven code in {some(differs)}.")
    repo, first, last = copier.repo, copier.copied[0].hash, copier.copied[-1].hash
    ids = {commit.trailers["Feature"][0] for commit in copier.copied}
    features = [replace(each, status="done") for each in list_at(repo, copier.name, last).features if each.id in ids]
    theirs = list_at(repo, copier.name, copier.base).features if copier.has_kit else []
    listed = [*(each for each in theirs if each.id not in ids), *(replace(each, status="pending") for each in features)]
    base = repo.store(_with_kit(copier, copier.base, f"{first}^"), copier.base, "The base, with the kit")
    kit = Kit(repo.root, mcp=False)
    with work_branch_lock(repo.root), spare_checkouts(repo, kit.settings) as spare, spare.lease(base) as checkout:
        bench = Bench(kit, checkout, listed, base, recheck=True)
        judgement = prove_by_hand(Candidate(features, bench, _with_kit(copier, tip, last), "landing"))
    if judgement.denial:
        problem = clip(judgement.denial.removeprefix(NOT_PROVEN), 3000)
        raise PawlError(f"The export does not hold, so no branch was made or changed. {problem}", _fix(copier))
    return judgement.all(Flag)


def _with_kit(copier: Copier, commit: str, source: str) -> str:
    """A checkout is set up by init.sh, so the kit's files are lent to a base that lacks them."""
    repo, there = copier.repo, copier.repo.entries(commit)
    lacking = [path for path in repo.entries(source) if inside(path, copier.pawls) and path not in there]
    return repo.with_paths(commit, source, [] if copier.has_kit else lacking)


def _fix(copier: Copier) -> str:
    fixes = []
    if ids := list(dict.fromkeys(each.id for each in copier.passed_over)):
        fixes.append(f"It may need a feature that was not chosen: add --feature for {some(ids)}.")
    if others := copier.left_out():
        named = some(f"{each.hash[:8]} {each.subject}" for each in others)
        fixes.append(f"It may need a commit that is not a feature's ({named}): give --onto a base that has it.")
    return " ".join(fixes) or "Rebase your branch on that base, and mend it there."
