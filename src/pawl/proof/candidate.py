"""Work that is put forward as done, as a proof's stages see it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pawl.core.errors import ToolError
from pawl.core.hooks import Verdict
from pawl.core.images import Image
from pawl.features.feature import Feature
from pawl.features.spec_pictures import is_picture, mockups
from pawl.proof.baseline import Baseline
from pawl.proof.evidence import PATH, Proof, Survey
from pawl.proof.protection import FeatureProtection
from pawl.workspace.checkout import Checkout, SetUpFailed
from pawl.workspace.shell import Completed


class Served(NamedTuple):
    """The running app."""

    url: str
    run: Callable[[str, float], Completed]  # a command and its timeout, in the app's sandbox
    tmp: Path  # the commands' TMPDIR, which lasts as long as the app


@dataclass
class Candidate:
    """A stage may use `feature`, `summary`, `root`, `changes`, `diff`, `rejections`, `attended`, `run`,
    `attach` and `pictures`.

    A kit's stage also finds `spec`, `mockups`, `admissions`, `test_changes` and `old_failures` filled in.
    """

    features: Sequence[Feature]  # one, except in a batch that is landing
    listed: Sequence[Feature]  # the whole list, as it is before the work
    checkout: Checkout  # it shows `tree`
    base: str  # the commit that the work is on
    tree: str
    baseline: Baseline
    before: Survey  # of `base`
    summary: str = ""
    protection: FeatureProtection | None = None
    attended: bool = False  # a person did the work, in their own tree
    rejections: Mapping[str, int] = field(default_factory=dict)  # how often each stage has sent it back so far
    admissions: Sequence[str] = ()  # what its authors left undone or assumed
    # What the stages find:
    passed: list[str] = field(default_factory=list)  # the stages that examined it, and had no objection
    red: dict[str, str] = field(default_factory=dict)  # how the evidence failed before the work
    after: Survey | None = None  # of `tree`
    rewritten: list[str] = field(default_factory=list)  # new files that the suite wrote to
    left_out: list[str] = field(default_factory=list)  # scratch files and litter
    test_changes: list[str] = field(default_factory=list)  # a line for each existing test or assertion
    old_failures: dict[str, str] = field(default_factory=dict)  # the output of old tests that fail on the new code
    strength: str = ""  # how many breaks in the changed lines the evidence caught
    pictures: list[Image] = field(default_factory=list)  # those that the stages so far have attached

    @property
    def feature(self) -> Feature:
        return self.features[0]

    @property
    def root(self) -> Path:
        return self.checkout.root

    @property
    def changes(self) -> dict[str, str]:
        """Each path that it changes, with A, M, D or T for how."""
        return self.checkout.repo.changes(self.base, self.tree)

    @property
    def diff(self) -> str:
        return self.checkout.repo.git("diff-tree", "--patch", "--find-renames", self.base, self.tree)

    @property
    def spec(self) -> str:
        """The text of the feature's spec, if it has one."""
        path = self.feature.spec
        if not path or is_picture(path):
            return ""
        return self.checkout.repo.text(self.base, os.path.normpath(path))

    @property
    def mockups(self) -> list[Image]:
        """The first few pictures that the spec links to."""
        return mockups(self.root, self.feature.spec)

    @property
    def proof(self) -> Proof:
        """Over the list as it will be once the work has landed."""
        own = {feature.id: feature for feature in self.features}
        return Proof(self.root, self.checkout.settings, [own.get(each.id, each) for each in self.listed])

    @property
    def label(self) -> str:
        """Proven means that a test or check was seen failing before. A missing file does not count."""
        kind = self.feature.kind
        seen_red = any(not item.startswith(PATH) for item in self.red)
        return "proven" if kind == "setup" or (kind == "feature" and seen_red) else "checked"

    def run(self, command: str, timeout: float = 120) -> Completed:
        """Run a shell command on the work, in a new sandbox. What it changes is not kept."""
        with self.proof.shell() as shell:
            done = shell.run(command, timeout)
        self.show()
        return done

    def attach(self, image: Image) -> None:
        """Keep a captioned picture of the work, for the reviewer and the report."""
        self.pictures.append(image)

    @contextmanager
    def served(self, before: bool = False) -> Iterator[Served]:
        """The app in a new sandbox, on the work or as it was `before`. A ToolError if it does not start."""
        try:
            self._lay_out(self.checkout.repo.tree(self.base) if before else self.tree)
            with self.proof.shell() as shell:
                yield Served(shell.serve(), shell.run, shell.tmp)
        finally:
            self._lay_out(self.tree)

    def _lay_out(self, tree: str) -> None:
        """With its own packages, since the work may have removed one that the old app needs."""
        self.checkout.show(self.base, tree)
        try:
            if not self.checkout.is_set_up(tree):
                self.checkout.set_up(self.base, tree)
        except SetUpFailed as error:
            raise ToolError(error.problem) from None

    def show(self) -> None:
        self.checkout.show(self.base, self.tree)


Stage = Callable[[Candidate], Verdict | Sequence[Verdict] | None]
