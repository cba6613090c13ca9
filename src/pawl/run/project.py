"""A run's view of the repository that it works on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.features.baseline import Baseline
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.proof import Proof, Survey
from pawl.session.runtime import Runtime
from pawl.workspace.checkpoint import Checkpoint
from pawl.workspace.repo import CommitRefused, Repo


@dataclass
class Project:
    runtime: Runtime
    repo: Repo
    features: FeatureList
    drafting: bool = False  # proven work is saved under a ref, for another tree to land

    @classmethod
    def of(cls, runtime: Runtime, drafting: bool = False) -> "Project":
        return cls(runtime, Repo(runtime.root), FeatureList(runtime.root / runtime.settings["feature_list"]), drafting)

    def asked_for(self, only: Sequence[str] = ()) -> list[Feature]:
        """In the order of work: the features with these ids, or all that are not deferred."""
        ids = {self.features.get(id).id for id in only}
        return [each for each in self.features.in_order() if (each.id in ids if ids else each.status != "skipped")]

    def todo(self, only: Sequence[str] = ()) -> list[Feature]:
        """Naming a blocked feature tries it again."""
        todo = [each for each in self.asked_for(only) if each.status != "done" and (only or each.status != "blocked")]
        for feature in todo if only else ():
            if waits := [id for id in self.waits_for(feature) if id not in only]:
                problem = f"{feature.id} depends on {waits[0]}, which is not done."
                raise PawlError(problem, f"Add `--feature {waits[0]}`, or run the whole list.")
        return todo

    def waits_for(self, feature: Feature) -> list[str]:
        return [id for id in feature.depends_on if self.features.get(id).status != "done"]

    def first_ready(self, features: Sequence[Feature]) -> Feature | None:
        return next((feature for feature in features if not self.waits_for(feature)), None)

    def exit_code(self, only: Sequence[str] = ()) -> int:
        return int(any(feature.status != "done" for feature in self.asked_for(only)))

    def proof(self, changed: Feature | None = None) -> Proof:
        """Over the list as it is, or as it would be with one feature `changed`."""
        features = [changed if changed and each.id == changed.id else each for each in self.features.features]
        return Proof(self.repo.root, self.runtime.settings, features)

    def baseline(self) -> Baseline:
        return Baseline(self.repo, self.proof(), "HEAD")

    def survey(self) -> Survey:
        """What passes at HEAD. The tree must be clean, and is left so."""
        if known := self.baseline().known():
            return known
        with Checkpoint.briefly(self.repo):
            return self.baseline().measure()

    def unmet(self, feature: Feature) -> dict[str, str]:
        """What of the feature's evidence fails at HEAD."""
        with Checkpoint.briefly(self.repo), self.proof().shell() as shell:
            return self.proof().unmet(shell, feature)

    def commit_list(self, message: str) -> str:
        """Commit a change of status. A hook that objects to the code, or changes it, must not affect that."""
        repo, path, head = self.repo, self.features.path.resolve(), self.repo.resolve("HEAD")
        listed, only = path.read_bytes(), ("--only", "--", str(path))
        if not repo.status()[0]:  # blocked again, and for the same reason
            return head
        try:
            with Checkpoint.briefly(repo):  # whatever else the hooks touch is put back
                with suppress(CommitRefused):
                    repo.commit(message, *only)
                if len(repo.changes(head, "HEAD")) != 1:
                    repo.git("reset", "--quiet", head)
                    write_atomic(path, listed)
                    repo.commit(message, "--no-verify", *only)
        finally:
            repo.git("reset", "--quiet")
            repo.git("--literal-pathspecs", "checkout", "HEAD", "--", str(path))
        return repo.resolve("HEAD")
