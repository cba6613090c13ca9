"""Delivery to the user's branch. When that moves, the commits that wait for it are put on top and proven there."""

from collections.abc import Generator, Sequence
from contextlib import suppress

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.spans import span
from pawl.core.text import clip, some
from pawl.features.current import list_at, with_list, with_progress
from pawl.features.feature import Feature
from pawl.features.upstream import finished_upstream
from pawl.learning.corrections import of_feature
from pawl.runner import learning
from pawl.runner.commit_hooks import check_hooks
from pawl.runner.following import replay
from pawl.runner.inputs import Inputs, split_changes
from pawl.runner.landing import Rejected
from pawl.runner.messages import BOOKKEEPING, bookkeeping_message
from pawl.runner.own_files import formatted
from pawl.runner.revisions import as_written
from pawl.runner.run import Options, Run
from pawl.session.runtime import Runtime
from pawl.workspace.branch import Branch, short
from pawl.workspace.checkout import HOOKS, MESSAGE_HOOKS
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.untracked import inside


class BranchRun(Run):
    """A run's history is a line, with four points on it:

        user_head -> inputs_commit -> ...a commit for each feature... last_feature -> status_commit

    `user_head` is the user's branch. `inputs_commit` adds their uncommitted kit and list, if they have any.
    `status_commit` holds the changes of status that come with no code. It is made again after each feature, and
    reaches the user's branch only as the run ends, so there is one at most.
    """

    def __init__(self, runtime: Runtime, options: Options, checkouts: Checkouts) -> None:
        super().__init__(runtime, options, checkouts)
        self.branch = Branch(self.repo)
        self.inputs = Inputs(runtime, self.branch, checkouts)
        self.user_head = self.inputs_commit = ""
        self._upstream = finished_upstream(self.repo, self.list_name, self.features)
        self._status_refusal = ""  # what a hook has against the message of `status_commit`

    def asked_for(self) -> list[Feature]:
        return [each for each in super().asked_for() if each.id not in self._upstream]

    def todo(self) -> list[Feature]:
        return [each for each in super().todo() if each.id not in self._upstream]

    def has_work(self) -> bool:
        return bool(super().todo() or (not self.options.worktree and self.branch.waiting()))

    def bases(self) -> Generator[None, None, None]:
        for id, branch in self._upstream.items():
            self.journal.notice(f"{id} is done on {branch}, so it is not built again. Pull that branch to get it.")
        with span("start"):
            self._commit_plan()
        yield

    def follow(self, start: str = "") -> None:
        """`start` is their branch with the plan on top, where the caller has just made that."""
        self.written = as_written(self)
        start, seen = start or self.inputs.take_up_edits(self.specs()), self.branch.seen
        self.user_head = self.repo.resolve(f"{start}^") if self.inputs.paths and start == self.inputs.last else start
        if start != self.inputs_commit or self.branch.parked() != seen:
            commits = self.branch.waiting()
            self.features = with_progress(self.repo, self.list_name, list_at(self.repo, self.list_name, start), commits)
            self.status_commit = commits.pop() if commits and self._is_bookkeeping(commits[-1]) else ""
            self.inputs_commit, self.last_feature = start, self._on_top(start, commits) if commits else start
            if self.status_commit and set(self.repo.changes(self.status_commit, self.last_feature)) - self.list_paths:
                self._reopen_satisfied()
            self.park()
        self.publish()

    def learn(self, busy: Sequence[str]) -> None:
        for feature in [each for each in self.todo() if each.id not in busy]:
            for correction in learning.due(self, of_feature(self.repo, feature)):
                if commit := learning.learnt_commit(self, correction, self.last_feature, feature.id):
                    self.advance(commit)
                    self.follow()
                    learning.keep(self, correction)

    def park(self) -> None:
        status, old = self._record_statuses(), self.status_commit
        if status != self.branch.head():
            self.branch.park(status, self.inputs_commit)
        if old and old != status and status != self.last_feature and not self.repo.is_ancestor(old, status):
            self.journal.write(e.Rewritten({old: status}))
        self.status_commit = status

    def publish(self, final: bool = False) -> None:
        """Fast-forward the user's branch, as far as git allows."""
        if not self.options.worktree and self.branch.fast_forward(
            self.user_head, self.inputs_commit, self.inputs.paths
        ):
            self.inputs.paths.clear()
            self.user_head = self.inputs_commit
            target = self.status_commit if final and not self._status_refusal else self.last_feature
            if target == self.inputs_commit or self.branch.fast_forward(self.inputs_commit, target):
                self.user_head = self.inputs_commit = target
                if target != self.status_commit:  # so that what has been handed over is not taken to be waiting
                    self.branch.park(self.status_commit, target)
        if (head := self.branch.head()) and self.repo.is_ancestor(self.status_commit, head):
            self.branch.unpark()

    def close(self) -> None:
        self.publish(final=True)
        if self.branch.parked():
            name = short(self.branch.work_ref)
            why = "" if self.options.worktree else self.branch.refusal or self._status_refusal
            how = f"Get them with `git merge {name}`, or run again: the next run goes on from them."
            if self.inputs.paths:  # git will not merge over the uncommitted plan
                how = "Run again without --worktree to get them, or commit the plan and run again."
            self.journal.notice(" ".join(filter(None, [f"The commits wait on the branch {name}.", why, how])))

    def holder(self) -> str:
        return short(self.branch.work_ref if self.branch.waiting() else self.branch.ref or "HEAD")

    def _commit_plan(self) -> None:
        self._record_landed()
        changed, ignored = self.repo.status()
        plan, others = split_changes(self.repo.root, self.settings, changed)
        # After `git rm --cached`, a file is both changed and ignored.
        private = {entry.rstrip("/") for entry in ignored}
        taken = [path for path in plan if not inside(path, private)] if self.branch.is_shown() else []
        if left_out := [path for path in (*others, *plan) if path not in taken]:
            self.journal.notice(
                f"Your uncommitted work stays as it is, and is left out of the run: {some(left_out, 20)}"
            )
        start = self.inputs.commit(taken)
        if self.repo.has_hook(*HOOKS):
            with self.checkouts.lease(start) as checkout:
                check_hooks(checkout, start)
        self.follow(start)
        if not self.branch.ref and self.todo():
            self.journal.notice("HEAD is detached: the commits will be on no branch until you `git switch -c NAME`.")

    def _record_landed(self) -> None:
        """Ask git, not the journal, whether a commit landed: a kill can come between the two."""
        recorded = {ended.commit for ended in self.journal.all(e.FeatureEnded)}
        tips = list(filter(None, [self.branch.parked(), self.branch.head()]))
        for intent in [each for each in self.journal.all(e.Committing) if each.commit and each.commit not in recorded]:
            if self.repo.resolve(f"{intent.commit}^0") and any(
                self.repo.is_ancestor(intent.commit, tip) for tip in tips
            ):
                self.journal.write(e.FeatureEnded(intent.feature, "done", commit=intent.commit))

    def _reopen_satisfied(self) -> None:
        """Their evidence passed on other code than this, so it is looked at again."""
        committed = list_at(self.repo, self.list_name, self.last_feature)
        for feature in self.features.features:
            if feature.status == "done" and (old := committed.find(feature.id)) and old.status != "done":
                self.features.update(feature.id, status="pending", notes={"proof": None})
                self.concluded.pop(feature.id, None)

    def _is_bookkeeping(self, commit: str) -> bool:
        subject = self.repo.git("log", "-1", "--format=%s", commit)
        return BOOKKEEPING in subject and set(self.repo.changes(f"{commit}^", commit)) <= self.list_paths

    def _on_top(self, start: str, commits: list[str]) -> str:
        """The last of `commits`: made again on `start` if they hold there, and otherwise as it is."""
        between = self.repo.git("rev-list", "--first-parent", commits[-1], f"^{start}").split()
        if self.repo.is_ancestor(start, commits[-1]) and set(between) <= set(commits):  # else the user has dropped some
            return commits[-1]
        try:
            copies = replay(self, start, commits)
        except Rejected as rejection:
            work, branch = short(self.branch.work_ref), short(self.branch.ref or "HEAD")
            self.journal.notice(f"{branch} has moved, and the commits on {work} stay where they are. {rejection}")
            return commits[-1]
        self.journal.write(e.Rewritten(copies))
        return copies[commits[-1]]

    def _record_statuses(self) -> str:
        committed, self._status_refusal = list_at(self.repo, self.list_name, self.last_feature), ""
        if not (changed := [each for each in self.features.features if each != committed.find(each.id)]):
            return self.last_feature
        tree, parked = with_list(self.repo, self.last_feature, self.list_name, self.features), self.branch.seen
        message = bookkeeping_message(changed)
        # A checkout that cannot be set up is no reason to lose a status.
        with suppress(PawlError), self.checkouts.lease(self.last_feature) as checkout:
            tree = formatted(checkout, self.last_feature, tree)
            if self.repo.has_hook(*MESSAGE_HOOKS):
                done, message = checkout.try_message(self.last_feature, message)
                if done.code:
                    self._status_refusal = f"A hook refuses the last one's message: {clip(done.output.strip(), 500)}"
        if parked and (self.repo.tree(parked), self.repo.resolve(f"{parked}^")) == (tree, self.last_feature):
            return parked
        return self.repo.commit_tree(tree, self.last_feature, message)
