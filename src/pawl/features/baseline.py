"""What passed on the last proven commit, and which of today's failures are therefore the feature's doing."""

import hashlib
import json

from pawl.core.text import write_atomic
from pawl.features.proof import Proof, Survey
from pawl.features.results import covers
from pawl.workspace.places import common_git_dir
from pawl.workspace.repo import Repo

RERUNS = 3  # on the old tree, to catch a flaky test in the act
MOST_RERUN = 20  # tests


class Baseline:
    """The survey of one tree, kept by that tree's hash, since a suite can take ten minutes."""

    def __init__(self, repo: Repo, proof: Proof, tree: str) -> None:
        self.proof = proof
        listed = "\t" + proof.settings["feature_list"]  # a change of status alone must not cost a new survey
        entries = [
            entry for entry in repo.paths("ls-tree", *["-r"] * ("/" in listed), tree) if not entry.endswith(listed)
        ]
        evidence = [[feature.evidence, feature.check] for feature in proof.done]
        key = json.dumps([entries, proof.suite.commands, proof.settings.sandbox, evidence, proof.unproven])
        folder = (common_git_dir(repo.root) or repo.git_dir) / "pawl/baselines"
        self._path = folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def known(self) -> Survey | None:
        if not self._path.exists():
            return None
        stored = json.loads(self._path.read_text())
        return Survey(set(stored["passed"]), dict.fromkeys(stored["failed"], ""), None, stored["seconds"])

    def keep(self, survey: Survey) -> None:
        if not survey.problem:
            stored = {"passed": sorted(survey.passed), "failed": list(survey.failures), "seconds": survey.seconds}
            write_atomic(self._path, json.dumps(stored).encode())

    def measure(self) -> Survey:
        """The work tree must be showing this baseline's tree."""
        with self.proof.shell() as shell:
            self.keep(survey := self.proof.survey(shell))
        return survey

    def failing(self) -> list[str]:
        return self.proof.unexpected(known) if (known := self.known()) else []

    def forget_if_stale(self) -> None:
        """Tests may have failed for want of a package or a service that is there now. They must count again."""
        if self._rerun(self.failing()):
            self._path.unlink()

    def unreliable(self, ids: list[str]) -> set[str]:
        """Those of `ids` that fail here too, if only sometimes. The work tree must be showing this baseline's tree."""
        runs = [self._rerun(ids) for _ in range(RERUNS)]
        ever, always = set.union(*runs), set.intersection(*runs)
        flaky = ever - always
        # Failing every time alone may only mean that it needs the rest of the suite to run first.
        if set(ids[:MOST_RERUN]) - ever and not (now := self.measure()).problem:
            flaky |= set(ids) - now.passed
        return flaky.intersection(ids)

    def _rerun(self, ids: list[str]) -> set[str]:
        """What passes when the first few are run alone."""
        with self.proof.shell() as shell:
            passed = self.proof.survey_of(shell, ids[:MOST_RERUN]).passed
        return {test for test in passed if any(covers(id, test) for id in ids[:MOST_RERUN])}
