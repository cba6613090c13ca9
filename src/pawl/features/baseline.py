"""What passed on the last proven commit, and which of today's failures are therefore the feature's doing."""

import hashlib
import json

from pawl.core.text import write_atomic
from pawl.features.proof import Proof, Survey
from pawl.workspace.places import common_git_dir
from pawl.workspace.repo import Repo

RERUNS = 3  # on the old tree, to catch a flaky test in the act
MOST_RERUN = 20  # tests


class Baseline:
    """The survey of one tree, kept by that tree's hash, since a suite can take ten minutes."""

    def __init__(self, repo: Repo, proof: Proof, tree: str) -> None:
        self.proof = proof
        listed = "\t" + proof.settings["feature_list"]  # a change of status alone must not cost a new survey
        entries = [entry for entry in repo.paths("ls-tree", tree) if not entry.endswith(listed)]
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

    def unreliable(self, ids: list[str]) -> set[str]:
        """Those of `ids` that fail here too, if only sometimes. The work tree must be showing this baseline's tree."""
        ids, runs = ids[:MOST_RERUN], []
        for _ in range(RERUNS):
            with self.proof.shell() as shell:
                runs.append(self.proof.survey_of(shell, ids).passed)
        flaky = {id for id in ids if len({id in passed for passed in runs}) == 2}
        if any(id not in passed for id in set(ids) - flaky for passed in runs):
            # Failing every time alone may only mean that it needs the rest of the suite to run first.
            before, now = self.known(), self.measure()
            flaky |= before.passed - now.passed if before and not now.problem else set()
        return flaky
