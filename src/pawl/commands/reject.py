"""`pawl reject`: reopening a done feature, with the reason."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from pawl.commands.commits import Commit, feature_commits
from pawl.commands.revert_check import Failing, check_revert
from pawl.core.errors import PawlError
from pawl.core.text import clip, some
from pawl.features.current import current_list, list_at, list_paths, with_list
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.feedback import Feedback, checked_words, feedback_note
from pawl.kit.load import Kit
from pawl.runner.commit_hooks import check_pre_commit
from pawl.runner.messages import reopening_message, revert_message
from pawl.session import inbox
from pawl.workspace.branch import Branch, work_branch_lock
from pawl.workspace.checkout import MESSAGE_HOOKS
from pawl.workspace.checkouts import Checkouts, spare_checkouts
from pawl.workspace.git import Conflict, Repo
from pawl.workspace.untracked import inside


class Rejection(NamedTuple):
    reverted: list[str]  # hashes
    dependents: list[Feature]  # directly, or through others
    same_files: list[Feature]  # built later, in a file that this one changed
    failing: Failing  # those that the revert broke are reopened


def reject(
    root: Path, id: str, reason: str, revert: bool, tell: Callable[[str], None], remember: bool = False
) -> Rejection:
    inbox.require_user()
    reason, repo = checked_words(reason, "reason"), Repo(root)
    with ExitStack() as stack:
        checkouts = Checkouts(repo, settings := Kit(root).settings)  # none is used unless a commit is made
        if revert or Branch(repo).waiting():  # nothing may land while a revert is checked
            try:
                stack.enter_context(work_branch_lock(root).acquire(timeout=2))
            except TimeoutError:
                tell("Waiting for the run to finish a proof.")
                stack.enter_context(work_branch_lock(root))
            checkouts = stack.enter_context(spare_checkouts(repo, settings))
        return _reject(checkouts, settings["feature_list"], id, reason, revert, remember)


def _reject(checkouts: Checkouts, name: str, id: str, reason: str, revert: bool, remember: bool) -> Rejection:
    """The rejection goes where the feature is done: in the user's list, or in a commit after those that wait."""
    repo = checkouts.user
    users, current, branch = FeatureList(repo.root / name), current_list(repo.root, name), Branch(repo)
    feature = current.get(id)
    if feature.status != "done":
        fix = f"Say it with `pawl retry {shlex.quote(id)} --note TEXT`."
        raise PawlError(f"`{id}` is not done, so there is nothing to reject.", fix)
    built = feature_commits(repo, name)
    # A list that is written afresh can use an id again.
    commits = [each for each in built.get(id, ()) if _as_listed(repo, name, each.hash, feature).title == feature.title]
    said = Feedback("reverted" if revert else "rejected", reason, commits[-1].hash[:12] if commits else "", remember)
    notes: dict[str, Any] = {**feedback_note([*feature.feedback, said]), "proof": None}
    is_waiting = users.find(id) != feature or (revert and _has_waiting_work_on_it(repo, name, branch, users, feature))
    old = tip = branch.waiting()[-1] if is_waiting else branch.head()
    listed = list_at(repo, name, tip) if is_waiting else users
    evidence, failing = None, Failing([], [])
    if revert:
        tip = _revert(checkouts, name, tip, id, commits, reason)
        failing = check_revert(checkouts, name, listed, id, old, tip)
        before = _as_listed(repo, name, f"{commits[0].hash}^", feature)
        evidence = before.evidence if feature.notes.get("evidence_by") else None  # the model's tests are gone too
        notes |= {"evidence_by": before.notes.get("evidence_by"), "flags": None, "reasons": None}
    message = _hooked(checkouts, tip, reopening_message(id, reason)) if is_waiting else ""
    if not (is_waiting or branch.fast_forward(old, tip)):
        raise PawlError(f"The reverts were not made. {branch.refusal}", "Mend that, or leave out --revert.")
    listed.update(id, status="pending", evidence=evidence, notes=notes)
    for other in failing.broken:
        listed.update(other, status="pending", notes={"proof": None})
    if is_waiting:
        commit = repo.commit_tree(with_list(repo, repo.tree(tip), name, listed), tip, message)
        branch.park(commit, branch.bases[-1] if branch.bases else branch.head())
    current = current_list(repo.root, name)
    dependents = _dependents(current, id)
    others = [each for each in current.features if each.status == "done" and each not in dependents]
    same_files = _in_the_same_files(repo, name, commits, others, built)
    return Rejection([each.hash for each in commits] if revert else [], dependents, same_files, failing)


def _has_waiting_work_on_it(repo: Repo, name: str, branch: Branch, users: FeatureList, feature: Feature) -> bool:
    """Whether commits that wait have finished other features on top of this one. A revert could break those too."""
    if not (waiting := branch.waiting()):
        return False
    done = [each for each in list_at(repo, name, waiting[-1]).features if each.status == "done"]
    done_here = {each.id for each in users.features if each.status == "done"}
    return feature.id in {each.id for each in done} and any(each.id not in done_here for each in done)


def _as_listed(repo: Repo, name: str, commit: str, feature: Feature) -> Feature:
    return list_at(repo, name, commit).find(feature.id) or Feature(feature.id)


def _hooked(checkouts: Checkouts, parent: str, message: str) -> str:
    """As the user's hooks for messages leave it."""
    if not checkouts.user.has_hook(*MESSAGE_HOOKS):
        return message
    with checkouts.lease(parent) as checkout:
        done, hooked = checkout.try_message(parent, message)
    if done.code:
        problem = f"A commit hook refuses the message `{message.splitlines()[0]}`:\n{clip(done.output.strip(), 3000)}"
        raise PawlError(problem, "Nothing has changed. Merge any commits that wait, and leave out --revert.")
    return hooked


def _revert(checkouts: Checkouts, name: str, tip: str, id: str, commits: Sequence[Commit], reason: str) -> str:
    """A commit on `tip` for each, in the words that `git revert` uses. No branch moves."""
    if not commits:
        raise PawlError(f"Pawl finds no commit of its own for `{id}`.", "Leave out --revert.")
    if (repo := checkouts.user).has_hook("pre-commit"):
        with checkouts.lease(tip) as checkout:
            check_pre_commit(checkout, tip, tip)
    for commit in reversed(commits):
        without = repo.with_paths(commit.hash, f"{commit.hash}^", _code(repo, name, commit))
        try:
            tree = repo.with_change(tip, repo.tree(commit.hash), without)
        except Conflict as conflict:
            problem = f"{commit.hash[:8]} cannot be reverted, since later commits change {some(conflict.paths)}."
            raise PawlError(problem, "Nothing has changed. Leave out --revert, to have it reworked in place.") from None
        tip = repo.commit_tree(tree, tip, _hooked(checkouts, tip, revert_message(commit.subject, commit.hash, reason)))
    return tip


def _code(repo: Repo, name: str, commit: Commit) -> set[str]:
    """The paths that it changes, less the list and what the agent has learnt."""
    kept = {*list_paths(repo.root, name), ".pawl/memory"}
    return {path for path in repo.changes(f"{commit.hash}^", commit.hash) if not inside(path, kept)}


def _dependents(listed: FeatureList, id: str) -> list[Feature]:
    found: dict[str, Feature] = {}
    for feature in listed.in_order():  # each comes after those that it depends on
        if any(other == id or other in found for other in feature.depends_on):
            found[feature.id] = feature
    return list(found.values())


def _in_the_same_files(
    repo: Repo, name: str, commits: Sequence[Commit], others: Sequence[Feature], built: Mapping[str, Sequence[Commit]]
) -> list[Feature]:
    if not (paths := {path for commit in commits for path in _code(repo, name, commit)}):
        return []
    ends = [each[-1].hash for each in built.values()]
    later = repo.git("--literal-pathspecs", "rev-list", *ends, f"^{commits[0].hash}", "--", *paths).split()
    return [other for other in others if any(commit.hash in later for commit in built.get(other.id, ()))]
