"""The gate: a check must tell rejected work from accepted work, and a rule must be short and scoped."""

import os
from collections.abc import Iterator, Sequence

from pawl.core.text import clip, some
from pawl.kit import front_matter, scope
from pawl.kit.load import Kit
from pawl.learning.corrections import Change, Correction
from pawl.proof.check_programs import BEFORE_REJECTED, FOLDER, CheckPrograms, Objection, is_check
from pawl.proof.checks import objections
from pawl.workspace.checkout import Checkout
from pawl.workspace.checks.tools import as_list
from pawl.workspace.git import Repo
from pawl.workspace.leaks import leaks

RULES, EXAMPLES = ".claude/rules", ".pawl/examples"
RECENT = 20  # accepted commits
LONGEST_RULE = 400  # characters
REGULAR = ("100644", "100755")  # git's modes


class Gate:
    """`base` is the commit that the session started from. No commit in `unaccepted` is held against a check."""

    def __init__(
        self, kit: Kit, checkout: Checkout, base: str, correction: Correction, unaccepted: Sequence[str]
    ) -> None:
        self._kit, self._checkout, self._repo = kit, checkout, checkout.repo
        self._base, self._correction, self._unaccepted = base, correction, tuple(unaccepted)

    def proposed(self, tree: str) -> list[str]:
        """The checks and rules that `tree` adds. All else that the session did is dropped."""
        added = [path for path, how in self._repo.changes(self._base, tree).items() if how == "A"]
        mine = [path for path in added if os.path.dirname(path) in (FOLDER, RULES)]
        return [path for path in mine if not os.path.lexists(self._kit.root / path)]

    def refusal(self, tree: str) -> str:
        """Why what `tree` proposes is not admitted. Empty if it is. The checkout is overwritten."""
        return next(self._refusals(tree), "")

    def _refusals(self, tree: str) -> Iterator[str]:
        repo, paths = self._repo, self.proposed(tree)
        names = [os.path.basename(path) for path in paths if os.path.dirname(path) == FOLDER]
        kept = repo.with_paths(self._base, tree, paths)
        for path, how in repo.changes(self._base, tree).items():
            if how != "A" and os.path.dirname(path) in (FOLDER, RULES):
                yield f"{path} is the user's. Put it back, and add a file of your own."
        for path in paths:
            if not repo.entries(tree)[path].startswith(REGULAR) or b"\0" in repo.content(tree, path):
                yield f"{path} is not a text file."
            if os.path.dirname(path) == RULES:
                yield from self._of_rule(path, repo.text(tree, path))
        for leak in leaks(self._checkout.user, self._base, kept):
            yield f"{leak.path} holds a secret ({leak.names})."
        if names and not any(map(is_check, names)):
            yield f"{some(names)} would never be run. A check's name does not begin with `_` or end in `.md`."
        checks = CheckPrograms(self._kit, self._checkout, kept)
        for name in filter(is_check, names):
            if self._correction.rejected:
                yield from self._by_history(checks, name)
            else:
                yield from self._by_examples(checks, name, tree)
        if paths:
            yield from objections(self._checkout, as_list(self._checkout.settings["check"]), self._base, kept)

    def _of_rule(self, path: str, text: str) -> Iterator[str]:
        rule, rejected = front_matter.parse(text), self._correction.rejected
        if self._correction.kind == "failures":
            yield f"Only a person's words can found a rule. Delete {path}."
        if not path.endswith(".md") or not 0 < len(rule.body) <= LONGEST_RULE:
            yield f"{path} must be a .md file with one rule of at most {LONGEST_RULE} characters."
        if "@" in [word.lstrip("(*")[:1] for word in rule.body.split()]:
            yield f"{path} may not import a file. Put a word that begins with @ in backticks."
        touched = [path for each in rejected for path in self._repo.changes(each.before, each.after)]
        globs = tuple(rule.items("paths"))
        if not globs or rule.flag("alwaysApply") or not scope.matches(globs, touched or self._repo.entries(self._base)):
            where = "the rejected work" if rejected else "the project"
            yield f"{path} needs front matter with `paths:`, whose globs match a file of {where}."

    def _by_history(self, checks: CheckPrograms, name: str) -> Iterator[str]:
        rejected, needed = self._correction.rejected, 2 if self._correction.kind == "failures" else 1
        caught = [each for each in rejected if checks.objections([name], each.before, each.after)]
        if len(caught) < needed:
            how_many = "the rejected work" if needed == 1 else f"the work on at least {needed} of the features"
            yield f"`{name}` must fail on {how_many}, for something that the work brought in. It does not."
        parent, after, _ = caught[0]
        files = list(filter(checks.is_code, self._repo.entries(parent)))
        paths = sorted(set(checks.paths(parent, after)).intersection(files)) or files[:100]
        if (old := checks.run([name], parent, parent, paths).get(name)) and not old.findings:
            yield f"`{name}` fails on the code as it was before the rejected work:\n{_shown(old)}"
        for change in accepted_changes(self._repo, checks, parent, self._unaccepted, RECENT):
            if alarm := checks.objections([name], change.before, change.after).get(name):
                yield f"`{name}` fails on {change.after[:12]} ({change.why}), which was accepted:\n{_shown(alarm)}"

    def _by_examples(self, checks: CheckPrograms, name: str, tree: str) -> Iterator[str]:
        for kind in ("violating", "conforming"):
            folder, example = f"{EXAMPLES}/{name}/{kind}/", self._repo.tree(self._base)
            for path in [path for path in self._repo.entries(tree) if path.startswith(folder)]:
                example = self._repo.with_content(example, path.removeprefix(folder), self._repo.content(tree, path))
            if not checks.paths(self._base, example):
                yield f"`{name}` needs a {kind} example: a new or changed file of the project, under {folder}."
            objection = checks.objections([name], self._base, example).get(name)
            if kind == "violating" and not objection:
                yield f"`{name}` passes on its violating example."
            if kind == "conforming" and objection:
                yield f"`{name}` fails on its conforming example:\n{_shown(objection)}"


def accepted_changes(repo: Repo, checks: CheckPrograms, tip: str, unaccepted: Sequence[str], most: int) -> list[Change]:
    """The newest commits up to `tip` that give a check something to look at, each with its subject."""
    options = ("--first-parent", f"-{most * 4}", "--invert-grep", "--grep=^This reverts commit ", "--format=%H %P%n%s")
    found: list[Change] = []
    for entry in repo.paths("log", *options, tip, "--"):
        hashes, _, subject = entry.partition("\n")
        commit, *parents = hashes.split()
        is_accepted = not commit.startswith(tuple(unaccepted)) and subject != BEFORE_REJECTED
        if len(found) < most and parents and is_accepted and checks.paths(parents[0], commit):
            found.append(Change(parents[0], commit, subject))
    return found


def _shown(objection: Objection) -> str:
    return clip(objection.text, 3000)
