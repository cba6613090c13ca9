"""One session that learns from one correction. It works in a checkout, and only what the gate admits leaves it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pawl.core.events import SessionEnded
from pawl.core.hooks import Context, Deny
from pawl.core.spans import span
from pawl.core.text import clip, write_atomic
from pawl.engines.run import recorded_end, run_session
from pawl.kit.load import Kit
from pawl.learning.corrections import Change, Correction
from pawl.learning.gate import EXAMPLES, LONGEST_RULE, RECENT, RULES, Gate
from pawl.proof.check_programs import FOLDER, CheckPrograms, is_check
from pawl.proof.protection import Protection
from pawl.session.assignment import Assignment, Claim, Verdicts, in_users_tree
from pawl.session.runtime import Runtime
from pawl.workspace.checkout import Checkout
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.checks.tools import as_list

TOOLS = ("read_file", "list_files", "grep", "edit_file", "write_file", "bash", "complete_task", "give_up")
MOST_SHOWN = 24_000  # characters of diffs
FINAL = ("done", "refused")  # after any other end, `pawl learn` tries again


def learn_from(
    runtime: Runtime,
    checkouts: Checkouts,
    base: str,
    correction: Correction,
    unaccepted: Sequence[str],
    payer: str = "",
) -> SessionEnded:
    """Its `files` are those that were admitted. `payer` is the feature whose ceiling it draws on, if any."""
    if ended := recorded_end(runtime, id := f"learn-{correction.id}"):
        return ended
    with checkouts.lease(base) as checkout, span("session", "learn"):
        gate = Gate(runtime.kit, checkout, base, correction, unaccepted)
        work = _Work(checkout, base, gate, f"refs/pawl/learning/{runtime.journal.id}-{id}")
        prompt = _prompt(runtime.kit, checkout, base, correction)
        tools = [tool for tool in runtime.kit.offered() if tool.name in TOOLS]
        plain = in_users_tree(runtime, id, "learn", prompt, tools, checkout.root, checkout.settings.sandbox)
        return run_session(runtime, work.lay_out(replace(plain, feature=payer, protection=_OnlyNew(runtime.kit))))


def write_files(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        write_atomic(root / path, text.encode())
        if os.path.dirname(path) == FOLDER and is_check(os.path.basename(path)):
            (root / path).chmod(0o755)


def outcome(correction: Correction, ended: SessionEnded) -> str:
    """A line for the user."""
    said = clip(" ".join(ended.message.split()), 400).replace("\n", " ")
    if ended.files:
        return f"Learnt from {correction.origin}: {', '.join(ended.files)}. {said}"
    return f"Learnt nothing from {correction.origin}{'' if ended.stop == 'done' else f' ({ended.stop})'}. {said}"


class _OnlyNew(Protection):
    def __init__(self, kit: Kit) -> None:
        super().__init__(kit)
        self._root = kit.root

    def reason(self, path: str, text: str | None = None) -> str | None:
        is_open = os.path.dirname(path) in (FOLDER, RULES) or path.startswith(f"{EXAMPLES}/")
        return None if is_open and not os.path.lexists(self._root / path) else "you may only add checks and rules"


class _Work:
    """The session's files. They are kept under `ref` until it ends, so that a stopped run can go on with them."""

    def __init__(self, checkout: Checkout, base: str, gate: Gate, ref: str) -> None:
        self._checkout, self._base, self._gate, self._ref = checkout, base, gate, ref
        self._admitted: dict[str, str] = {}

    def lay_out(self, assignment: Assignment) -> Assignment:
        self._show(self._checkout.repo.resolve(self._ref))
        return replace(assignment, judge=self._judge, finish=self._finish, changes=self._checkout.changed_paths)

    def _judge(self, ctx: Context, claim: Claim) -> Verdicts:
        repo, tree = self._checkout.repo, self._checkout.save()
        ignored = repo.paths("ls-files", "--others", "--", FOLDER, RULES, EXAMPLES)  # many projects ignore .claude/
        tree = repo.with_files(tree, ignored)
        try:
            if refusal := self._gate.refusal(tree):
                return [("gate", Deny(f"Not admitted. {refusal}"))]
        finally:
            self._show(tree)
        self._admitted = {path: repo.text(tree, path) for path in self._gate.proposed(tree)}
        return ()

    def _finish(self, ended: SessionEnded) -> Verdicts:
        self._checkout.reset_to(self._base)  # which saves the work first
        ended.files = self._admitted if ended.stop == "done" else {}
        if ended.exit_code is None:
            self._checkout.repo.git("update-ref", "-d", self._ref)
        return ()

    def _show(self, tree: str) -> None:
        self._checkout.reset_to(self._base, tree)
        self._checkout.track(self._ref)


def _prompt(kit: Kit, checkout: Checkout, base: str, correction: Correction) -> str:
    def work(change: Change) -> str:
        paths = checks.paths(change.before, change.after)
        diff = repo.git("--literal-pathspecs", "diff-tree", "-p", "--relative", *change[:2], "--", *paths)
        diff = clip(diff.encode(errors="replace").decode(), MOST_SHOWN // len(correction.rejected))
        text = f"{change.why}\n\n{diff}".strip()
        return kit.prompt("learn_work", before=change.before[:12], after=change.after[:12], work=text)

    repo, checks = checkout.repo, CheckPrograms(kit, checkout, base)
    task = "learn_failures" if correction.kind == "failures" else "learn_words"
    gate = "learn_gate_history" if correction.rejected else "learn_gate_examples"
    rules = [path for path in repo.entries(base) if os.path.dirname(path) == RULES]
    return kit.prompt(
        "learn",
        task=kit.prompt(task, origin=correction.origin, words=correction.text, longest=LONGEST_RULE),
        work="\n\n".join(map(work, correction.rejected)),
        gate=kit.prompt(gate, recent=RECENT),
        known=", ".join([*checks.names, *rules]) or "none",
        linters="; ".join(as_list(checkout.settings["check"])) or "none known",
    )
