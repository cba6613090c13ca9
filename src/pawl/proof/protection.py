"""Which files a session may not change: the kit, and whatever its proof runs through."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path

import yaml

from pawl.core.outline import is_source
from pawl.core.settings import Settings
from pawl.features.current import list_paths
from pawl.features.feature import Feature
from pawl.features.spec_pictures import with_pictures
from pawl.kit.command_hooks import own_scripts
from pawl.kit.load import Kit
from pawl.memory.memory import READ_ONLY
from pawl.proof.edits import only_adds
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.reach import reach_of
from pawl.proof.results import covers, split_id
from pawl.proof.sections import commands_changed, has_test_section, tests_changed
from pawl.proof.suite import is_test_file
from pawl.workspace import globs
from pawl.workspace.git import Repo
from pawl.workspace.globs import literal

Patterns = Mapping[str, Iterable[str]]  # by the reason for them
Rules = list[tuple[tuple[str, ...], str]]  # globs, and the reason for them
CONFIG_NAMES = ("{}.toml", ".{}.toml", "{}.ini", ".{}.ini", "{}.config.*", ".{}rc", ".{}rc.*", ".{}ignore")
TEST, EVIDENCE = "it is an existing test, or a test's data", "it is a feature's evidence"
FROZEN = "agent.yaml's `existing_tests` is frozen"
WORKSPACE_LOCK = re.compile(r"(\.\./)+([\w-]+\.lockb?|[\w-]+-lock\.(json|yaml)|go\.(work\.)?sum)")  # in a folder above
SYMLINK = "120000"  # git's mode for one


class Protection:
    """Under any task: the agent's own set-up, and what the user has marked."""

    def __init__(self, kit: Kit) -> None:
        settings, root, listed = kit.settings, kit.root, kit.settings["feature_list"]
        own_kits = [str(folder.relative_to(root)) for folder in kit.folders[1:] if folder.is_relative_to(root)]
        hook_scripts = own_scripts(settings, root)
        code = [
            f"{folder}/{part}"
            for folder in own_kits
            for part in ("agent.yaml", "hooks", "phases", "stages", "checks", "tools", "prompts")
        ]
        # As globs from the root: what a later run would execute or obey. A kit's data may be large, and is left out.
        self.set_up = [*chain(*_table()["kit"].values()), *READ_ONLY, *map(glob.escape, [*code, *hook_scripts])]
        self._never = _compile(
            {
                "only the runner updates the feature list": map(literal, [listed, *list_paths(root, listed)]),
                "it is the user's read-only expertise": READ_ONLY,
            }
        )
        self._rules = _group("kit") + _compile(
            {
                "it is part of the agent's own set-up": map(literal, [*own_kits, *hook_scripts]),
                "agent.yaml lists it under `protect`": settings["protect"],
            }
        )

    def reason(self, path: str, text: str | None = None) -> str | None:
        return _match(self._never + self._rules, path)


class FeatureProtection(Protection):
    """`base` is the tree that the session starts from.

    Any session may add to a test file that is not open evidence. One that `writes_tests` may do more, as far as
    `existing_tests` allows, and may write the `unwritten` tests that the list names.
    """

    def __init__(
        self,
        kit: Kit,
        repo: Repo,
        base: str,
        proof: EvidenceRunner,
        feature: Feature,
        unwatched: Iterable[str] = (),
        writes_tests: bool = False,
        unwritten: Collection[str] = (),
    ) -> None:
        super().__init__(kit)
        features = proof.features
        self._repo, self.base, self._writes_tests = repo, base, writes_tests
        self._setup = feature.traits.sets_up
        self._is_frozen = not may_rewrite_tests(kit.settings)
        self._may_rewrite = writes_tests and not self._is_frozen
        self._existing = repo.entries(base)
        self._reach = reach_of(proof)

        def files(*owners: Feature) -> set[str]:
            return {split_id(test)[0] for owner in owners for test in proof.tests(owner)}

        others = [other for other in features if other.id != feature.id]
        self._user_evidence = files(*(other for other in others if not other.notes.get("evidence_by")))
        if feature.traits.needs_red or (feature.rejection and not feature.notes.get("evidence_by")):
            self._user_evidence |= {split_id(test)[0] for test in proof.tests(feature) if test not in unwritten}
        # Open features' evidence may not even be created: it would then look as if the user had written it.
        waiting = files(*(other for other in others if other.status != "done"))
        waiting |= files(feature) if feature.traits.needs_red else set()
        waiting -= {split_id(test)[0] for test in unwritten}
        self._evidence = {path for path in waiting if is_test_file(path) or not path.endswith(".rs")}
        self._missing_folders = tuple(f"{path}/" for path in self._evidence if not (repo.root / path).exists())
        self._tests = files(feature, *others) - {"."}
        self._open = {split_id(path)[0] for path in proof.paths(feature)}
        self._allowed = opened_by(feature)
        hooks = repo.hooks_folder()
        self._rules += _group("feature") + _compile(
            {
                "submodules are other repositories": map(literal, repo.submodules()),
                "the user has told git not to look at it, so no commit could hold a change": [
                    literal(repo.relative(path)) for path in unwatched
                ],
                "it is a git hook": [literal(str(hooks.relative_to(repo.root)))] if repo.root in hooks.parents else [],
                "it is a feature's spec": map(literal, with_pictures(repo.root, (other.spec for other in features))),
            }
        )
        self._configuration = []
        if not self._setup:
            configs = [form.format(name) for name in self._reach.programs if name.isalnum() for form in CONFIG_NAMES]
            configs += [name for tool in self._reach.tools for name in tool.config]
            runs_through = {"a check runs through it": [*map(literal, self._reach.files), *configs]}
            self._configuration = _group("test_configuration") + _compile(runs_through)
        links = [path for path, entry in self._existing.items() if entry.startswith(SYMLINK)]
        self._rules += _compile(self._behind_links([*links, *self._tests]))

    def reason(self, path: str, text: str | None = None) -> str | None:
        if never := _match(self._never, path):
            return never
        if path in self._open or globs.matches(self._allowed, path):
            return None
        if path.startswith("../") and not WORKSPACE_LOCK.fullmatch(path):
            return f"it is outside {self._repo.prefix}, and the feature's `may_change` does not name it"
        if found := _match(self._rules, path):
            return found
        if is_test_setup(path) and not self._setup:
            return None if self._may_rewrite else f"it configures the tests, and {self._why_closed()}"
        if found := _match(self._configuration, path):
            return found
        if path in self._evidence or path.startswith(self._missing_folders):
            return EVIDENCE
        if path in self._existing and (found := self._limit_on_test(path, text)):
            return found
        if has_test_section(path) and not self._setup and (text is None or self._alters_tests(path, text)):
            return "that would change its tests, test settings or checks (the rest of it is open)"
        return None

    def violations(self, tree: str) -> dict[str, str]:
        """The protected paths in which `tree` differs from the base, with the reason for each."""
        found = {}
        for path in filter(self.reason, self._repo.changes(self.base, tree)):
            text = self._repo.text(tree, path)
            same_text = text == self._repo.text(self.base, path)  # its mode has changed, or an empty file has gone
            if reason := self.reason(path, None if same_text else text):
                found[path] = reason
        return found

    def without_additions(self, tree: str) -> str:
        """`tree`, less its changes to the test files that this session may only add to."""
        added_to = [path for path in self._repo.changes(self.base, tree) if is_test_file(path) and self.reason(path)]
        return self._repo.with_paths(tree, self.base, added_to) if added_to else tree

    def _limit_on_test(self, path: str, text: str | None) -> str | None:
        if not is_of_tests(path):  # unless the list names it, or its folder, as a test
            is_named = not path.endswith(".rs") and any(covers(test, path) for test in self._tests)
            return TEST if is_named else None
        if any(covers(test, path) for test in self._evidence - {"."}):
            return EVIDENCE
        is_users = any(covers(test, path) for test in self._user_evidence)
        if self._may_rewrite and not is_users:
            return None
        why = "the user wrote it as a feature's evidence" if is_users else self._why_closed()
        # A line added to a helper could change what the evidence means.
        if not is_test_file(path) and (is_source(path) or not self._writes_tests):
            return f"{TEST}, and {why}"
        if text is not None and only_adds(path, self._repo.text(self.base, path), text):
            return None
        return f"you may only add to its tests, as {why}"

    def _why_closed(self) -> str:
        return FROZEN if self._is_frozen else "only the session that writes tests may change it"

    def _behind_links(self, paths: Iterable[str]) -> Patterns:
        """The files that protected ones really are. A source that is merely linked into a test folder stays open."""
        root, found = self._repo.root, defaultdict(list)
        for path in paths:
            real = os.path.relpath(os.path.realpath(root / path), root)
            if real != path and (root / real).is_file() and not has_test_section(path):
                reason = self.reason(path)
                if reason and (is_test_file(path) or not reason.startswith(TEST)):
                    found[reason].append(literal(real))
        return found

    def _alters_tests(self, path: str, text: str) -> bool:
        if path not in self._existing and path.endswith(("package.json", "Cargo.toml", ".rs")) and "/" in path:
            return False  # a new package brings its own tests
        old = self._repo.text(self.base, path)
        is_open = self._may_rewrite and path not in self._user_evidence
        return commands_changed(path, old, text, self._reach) or (not is_open and tests_changed(path, old, text))


def may_rewrite_tests(settings: Settings) -> bool:
    return bool(settings["existing_tests"] != "frozen")


def is_of_tests(path: str) -> bool:
    """A test, or what tests keep beside them: helpers, data and snapshots."""
    return is_test_file(path) or bool(_match(_group("existing"), path))


def is_test_setup(path: str) -> bool:
    return bool(_match(_group("test_setup"), path))


def opened_by(*features: Feature) -> list[str]:
    """As globs, the protected paths that the list lets these features change."""
    replaced = [literal(split_id(test)[0]) for feature in features for test in feature.replaces]
    return [*(path for feature in features for path in feature.may_change), *replaced]


@cache
def _table() -> dict[str, Patterns]:
    table: dict[str, Patterns] = yaml.safe_load(Path(__file__).with_name("protected.yaml").read_text())
    return table


@cache
def _group(name: str) -> Rules:
    return _compile(_table()[name])


def _compile(patterns: Patterns) -> Rules:
    return [(tuple(lines), reason) for reason, lines in patterns.items()]


def _match(rules: Rules, path: str) -> str | None:
    return next((reason for lines, reason in rules if globs.matches(lines, path)), None)
