"""A round is one piece of work on a feature's branch. To the runner, each is an ordinary feature on a commit.

build   the feature itself, on the base
mend    comments and failed checks, as a feature of their own on the branch, so that they get a failing test
rebase  the feature on a newer base, with the branch as its finished work, which only has to land
"""

from dataclasses import asdict, replace
from typing import NamedTuple

from pawl.core.errors import PawlError
from pawl.delivery.ticket import Json, Ticket
from pawl.delivery.tracker import Tracker
from pawl.features.current import list_at, list_paths, with_list
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.feedback import Feedback, feedback_note
from pawl.proof.protection import is_of_tests
from pawl.runner import progress as records
from pawl.runner.inputs import named_files
from pawl.runner.messages import PLAN
from pawl.runner.progress import BUILD, TESTS, Output, Progress
from pawl.runner.store import saved_refs
from pawl.workspace.git import Conflict
from pawl.workspace.leaks import leaks
from pawl.workspace.worktree import SAVED_WORK

ENTRY = ("id", "description", "evidence", "check", "kind", "may_change", "replaces", "spec", "held_out", "model")


class Round(NamedTuple):
    kind: str
    id: str  # of the feature that the runner sees
    base: str  # the branch that the request is for
    fork: str  # the commit of that branch on which the work stands
    tip: str  # of the feature's branch, less any draft; empty if it has none
    parent: str  # of the round's commit
    start: str  # `parent`, with what the runner needs and the request does not get
    lent: list[str]  # those files
    listed: FeatureList


def target_of(tracker: Tracker, feature: Feature) -> str:
    """The branch to build on: the base, or that of the unmerged features that it needs. Empty while there is none."""
    features = {each.id: each for each in tracker.features()}
    unmerged = [id for id in feature.depends_on if tracker.status(features[id]) != "done"]
    if any(tracker.status(features[id]) != "in_review" for id in unmerged):
        return ""
    tips = {branch: tracker.remote.tip(branch) for branch in map(tracker.remote.branch_of, unmerged)}
    holds_all = (name for name, tip in tips.items() if all(tracker.repo.is_ancestor(t, tip) for t in tips.values()))
    return next(holds_all, "") if unmerged else tracker.base


def next_kind(tracker: Tracker, ticket: Ticket, target: str) -> str:
    """Empty if there is nothing to do."""
    if ticket.round or not ticket.work:
        return ticket.round or "build"
    if not (tip := _tip(tracker, ticket)):
        return ""
    fork, onto = fork_of(tracker, ticket, tip, target), tracker.remote.tip(target)
    if target != ticket.base or not tracker.repo.is_ancestor(fork, onto):  # the feature below was merged or rebased
        return "rebase"
    try:
        tracker.repo.with_change(onto, fork, tip)
    except Conflict:
        return "rebase"
    return "mend" if ticket.orders or ticket.failures else ""


def lay_out(tracker: Tracker, feature: Feature, ticket: Ticket, target: str) -> Round:
    repo, name, kind = tracker.repo, tracker.kit.settings["feature_list"], ticket.round
    tip, onto = _tip(tracker, ticket), tracker.remote.tip(target)
    parent = onto if kind == "rebase" else tip or onto
    listed = list_at(repo, name, parent)
    if kind == "build" and ticket.issue:
        feature = replace(feature, description=f"{feature.description}\n\n{tracker.kit.prompt('issue_already')}")
    id = _add_entry(listed, _mend_entry(tracker, feature, ticket) if kind == "mend" else _entry(feature))
    notes: Json = {"questions": list(ticket.questions)} if ticket.questions else {}
    if kind == "build" and ticket.orders:
        notes |= feedback_note([*feature.feedback, *(Feedback("note", text) for _, text in ticket.orders)])
    listed.update(id, status="pending", notes=notes)
    for needed in listed.get(id).depends_on:
        listed.update(needed, status="done")
    lent, own = _lent_files(tracker, parent), _own_files(tracker, feature, parent)
    tree = with_list(repo, repo.with_files(parent, [*lent, *own]), name, listed)
    for leak in leaks(repo, parent, repo.with_files(parent, own)):
        raise PawlError(f"{leak.path} has a secret ({leak.names}), and would be pushed.", "Take it out.")
    start = parent if tree == repo.tree(parent) else repo.store(tree, parent, PLAN)
    fork = onto if parent == onto else fork_of(tracker, ticket, tip, target)
    return Round(kind, id, target, fork, tip, parent, start, lent, listed)


def finished_work(tracker: Tracker, ticket: Ticket, round: Round) -> Progress:
    """The branch as the output of a test writer and a builder. The list's changes are made again as it lands."""
    repo, fork = tracker.repo, fork_of(tracker, ticket, round.tip, round.base)
    changed = repo.changes(fork, round.tip).keys() - list_paths(repo.root, tracker.kit.settings["feature_list"])
    refs = {}
    for phase, paths in ((TESTS, list(filter(is_of_tests, changed))), (BUILD, list(changed))):
        refs[phase] = f"{saved_refs(repo, round.id)}/0-branch.{phase}"
        commit = repo.store(repo.with_paths(fork, round.tip, paths), fork, f"{SAVED_WORK}{round.id}")
        repo.git("update-ref", refs[phase], commit)
    work = replace(Output(**ticket.work), phase=BUILD, run="", saved=refs[BUILD], on=refs[TESTS], tests=refs[TESTS])
    tests = Output(TESTS, "", "", "done", saved=refs[TESTS], evidence=work.evidence)
    said = f"rejection:{len(round.listed.get(round.id).feedback)}"
    heard = (records.Feedback(said, "rejection", "user", "", is_heard=True),)
    return Progress(outputs={TESTS: tests, BUILD: work}, feedback=heard)


def _tip(tracker: Tracker, ticket: Ticket) -> str:
    tip = tracker.remote.tip(tracker.remote.branch_of(ticket.id))
    if tip and tip == ticket.draft:
        tip = tracker.repo.resolve(f"{tip}^")
    return "" if tip == ticket.fork else tip


def fork_of(tracker: Tracker, ticket: Ticket, tip: str, target: str) -> str:
    """A person may have merged the base into the branch, or rebased it."""
    repo = tracker.repo
    shared = repo.git("merge-base", tip, tracker.remote.tip(target))
    is_kept = ticket.fork and repo.is_ancestor(ticket.fork, tip) and not repo.is_ancestor(ticket.fork, shared)
    return ticket.fork if is_kept else shared


def _entry(feature: Feature) -> Json:
    return {key: value for key, value in asdict(feature).items() if key in ENTRY and value != "feature"}


def _mend_entry(tracker: Tracker, feature: Feature, ticket: Ticket) -> Json:
    kit, orders = tracker.kit, "\n\n".join(text for _, text in ticket.orders)
    asked = [orders and kit.prompt("mend_comments", comments=orders)]
    asked += [ticket.failures and kit.prompt("mend_checks", log=ticket.failures)]
    text = kit.prompt("mend", title=ticket.title, asked="\n\n".join(filter(None, asked)), feature=feature.description)
    entry = {key: value for key, value in _entry(feature).items() if key in ("may_change", "spec", "model")}
    id = f"{feature.id}-fix-{len(ticket.commits)}"
    return {**entry, "id": id, "description": text, "kind": None if orders else "change"}


def _add_entry(listed: FeatureList, entry: Json) -> str:
    return entry["id"] if listed.find(entry["id"]) else listed.add([entry])[0]


def _lent_files(tracker: Tracker, parent: str) -> list[str]:
    """Where the remote does not have the kit, the user's is used."""
    repo = tracker.repo
    if "agent.yaml" in (there := repo.entries(parent)):
        return []
    kit = repo.paths("ls-files", "--cached", "--others", "--exclude-standard", "--", "agent.yaml", "init.sh", ".pawl")
    return [path for path in kit if path not in there]


def _own_files(tracker: Tracker, feature: Feature, parent: str) -> list[str]:
    """Tests and a spec that the user has written for it, and not pushed. They join its commit."""
    repo, named = tracker.repo, named_files(tracker.repo.root, tracker.kit.settings, [feature])
    files = repo.paths("ls-files", "--cached", "--others", "--exclude-standard", "--", *named) if named else []
    if not (files and (shared := repo.git("merge-base", "HEAD", parent, check=False))):
        return []
    unpushed, theirs = repo.changes(shared, repo.with_files("HEAD", files)), repo.changes(shared, parent)
    return [path for path in files if path in unpushed and path not in theirs]
