"""Which files a session may not change: the kit, and whatever its proof runs through."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path

import yaml
from pathspec import GitIgnoreSpec

from pawl.core.text import decode
from pawl.features.current import stored_at
from pawl.features.feature import Feature
from pawl.kit.command_hooks import scripts
from pawl.kit.load import Kit
from pawl.memory.memory import READ_ONLY
from pawl.proof.evidence import Proof
from pawl.proof.reach import Reach
from pawl.proof.results import split_id
from pawl.proof.sections import has_test_section, section_changed
from pawl.proof.suite import is_test_file
from pawl.workspace.git import Repo

Patterns = Mapping[str, Iterable[str]]  # by the reason for them
CONFIG_NAMES = ("{}.toml", ".{}.toml", "{}.ini", ".{}.ini", "{}.config.*", ".{}rc", ".{}rc.*", ".{}ignore")
TEST = "it is an existing test, or a test's data"
WORKSPACE_LOCK = re.compile(r"(\.\./)+([\w-]+\.lockb?|[\w-]+-lock\.(json|yaml)|go\.(work\.)?sum)")  # in a folder above
SYMLINK = "120000"  # git's mode for one


class Protection:
    """Under any task: the agent's own set-up, and what the user has marked."""

    def __init__(self, kit: Kit) -> None:
        settings, root, listed = kit.settings, kit.root, kit.settings["feature_list"]
        own_kits = [str(folder.relative_to(root)) for folder in kit.folders[1:] if folder.is_relative_to(root)]
        hook_scripts = scripts(settings["hooks"], root)
        code = [
            f"{folder}/{part}" for folder in own_kits for part in ("agent.yaml", "hooks", "stages", "tools", "prompts")
        ]
        # As globs from the root: what a later run would execute or obey. A kit's data may be large, and is left out.
        self.set_up = [*chain(*_table()["kit"].values()), *READ_ONLY, *map(glob.escape, [*code, *hook_scripts])]
        self._never = _compile(
            {
                "only the runner updates the feature list": map(literal, [listed, stored_at(root, listed)]),
                "it is the user's read-only expertise": READ_ONLY,
            }
        )
        self._rules = _compile(_table()["kit"]) + _compile(
            {
                "it is part of the agent's own set-up": map(literal, [*own_kits, *hook_scripts]),
                "agent.yaml lists it under `protect`": settings["protect"],
            }
        )

    def reason(self, path: str, text: str | None = None) -> str | None:
        return _match(self._never + self._rules, path)


class FeatureProtection(Protection):
    """`base` is the tree that the session starts from."""

    def __init__(
        self, kit: Kit, repo: Repo, base: str, proof: Proof, feature: Feature, unwatched: Iterable[str] = ()
    ) -> None:
        super().__init__(kit)
        suite, features = proof.suite, proof.features
        self._repo, self.base, self._setup = repo, base, feature.kind == "setup"
        self._existing = repo.entries(base)
        self._reach = Reach(repo.root)
        for folder, command in suite.commands.items():
            self._reach.follow(command, folder)
        for check in filter(None, [kit.settings["check"], *(other.check for other in features)]):
            self._reach.follow(check)
        tests = {split_id(item)[0] for other in (feature, *features) for item in proof.tests(other)}
        # Other features' evidence may not even be created: it would then look as if the user had written it.
        self._evidence = {path for path in tests if is_test_file(path) or not path.endswith(".rs")}
        self._unmade = tuple(f"{path}/" for path in self._evidence if not (repo.root / path).exists())
        self._open = {split_id(path)[0] for path in proof.paths(feature)}
        self._allowed = GitIgnoreSpec.from_lines(
            [*feature.may_change, *(literal(split_id(test)[0]) for test in feature.replaces)]
        )
        hooks = repo.hooks_folder()
        self._rules += _compile(_table()["feature"]) + _compile(
            {
                "submodules are other repositories": map(literal, repo.submodules()),
                "the user has told git not to look at it, so no commit could hold a change": [
                    literal(repo.relative(path)) for path in unwatched
                ],
                "it is a git hook": [literal(str(hooks.relative_to(repo.root)))] if repo.root in hooks.parents else [],
                "it is a feature's spec": map(literal, {other.spec for other in features if other.spec}),
            }
        )
        if not self._setup:
            configs = [form.format(name) for name in self._reach.programs if name.isalnum() for form in CONFIG_NAMES]
            runs_through = {"a check runs through it": [*map(literal, self._reach.files), *configs]}
            self._rules += _compile(_table()["test_configuration"]) + _compile(runs_through)
        folders = [literal(path) + "/" for path in tests if (repo.root / path).is_dir() and path != "."]
        self._if_existing = _compile(_table()["existing"]) + _compile({TEST: folders})
        links = [path for path, entry in self._existing.items() if entry.startswith(SYMLINK)]
        self._rules += _compile(self._behind_links([*links, *self._evidence]))

    def reason(self, path: str, text: str | None = None) -> str | None:
        if never := _match(self._never, path):
            return never
        if path in self._open or self._allowed.match_file(path):
            return None
        if path.startswith("../") and not WORKSPACE_LOCK.fullmatch(path):
            return f"it is outside {self._repo.prefix}, and the feature's `may_change` does not name it"
        if found := _match(self._rules, path):
            return found
        if path in self._evidence or path.startswith(self._unmade):
            return "it is a feature's evidence"
        if path in self._existing and (found := TEST if is_test_file(path) else _match(self._if_existing, path)):
            return found
        if has_test_section(path) and not self._setup and (text is None or self._alters_tests(path, text)):
            return "that would change its tests or test settings (the rest of it is open)"
        return None

    def violations(self, tree: str) -> dict[str, str]:
        """The protected paths in which `tree` differs from the base, with the reason for each."""
        suspects = [path for path in self._repo.changes(self.base, tree) if self.reason(path)]
        found = {path: self.reason(path, decode(self._repo.content(tree, path))[0]) for path in suspects}
        return {path: reason for path, reason in found.items() if reason}

    def _behind_links(self, paths: Iterable[str]) -> Patterns:
        """The files that protected ones really are. A source that is merely linked into a test folder stays open."""
        root, found = self._repo.root, defaultdict(list)
        for path in paths:
            real = os.path.relpath(os.path.realpath(root / path), root)
            if real != path and (root / real).is_file() and not has_test_section(path):
                reason = self.reason(path)
                if reason and (reason != TEST or is_test_file(path)):
                    found[reason].append(literal(real))
        return found

    def _alters_tests(self, path: str, text: str) -> bool:
        if path not in self._existing and path.endswith(("package.json", "Cargo.toml", ".rs")) and "/" in path:
            return False  # a new package brings its own tests
        return section_changed(path, decode(self._repo.content(self.base, path))[0], text, self._reach)


def literal(path: str) -> str:
    """The pattern that matches this path from the root, and nothing else."""
    return "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", os.path.normpath(path))


@cache
def _table() -> dict[str, Patterns]:
    table: dict[str, Patterns] = yaml.safe_load(Path(__file__).with_name("protected.yaml").read_text())
    return table


def _compile(patterns: Patterns) -> list[tuple[GitIgnoreSpec, str]]:
    return [(GitIgnoreSpec.from_lines(lines), reason) for reason, lines in patterns.items()]


def _match(rules: list[tuple[GitIgnoreSpec, str]], path: str) -> str | None:
    return next((reason for spec, reason in rules if spec.match_file(path)), None)
