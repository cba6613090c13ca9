"""What passes on a tree before a feature, and so which later failures are the feature's doing."""

import hashlib
import json
import threading
from collections.abc import Mapping
from dataclasses import asdict

from pawl.core.spans import span
from pawl.core.text import write_atomic
from pawl.features.current import list_paths
from pawl.proof.evidence import EvidenceRunner, Survey
from pawl.proof.results import Results, covers
from pawl.proof.sealed import as_bytes
from pawl.workspace.checkout import Checkout
from pawl.workspace.places import state_dir

FORMAT = 3  # a survey in another is measured again
RERUNS = 3  # on the old tree, to see whether a test is flaky
MOST_RERUN = 20  # tests
_measuring = threading.Lock()  # jobs that start on one tree share one measurement


class Baseline:
    """The survey of one tree, stored under its hash, since a suite can take ten minutes.

    The methods that run tests need the checkout to show that tree.
    """

    def __init__(self, checkout: Checkout, proof: EvidenceRunner, tree: str, over: Mapping[str, str] = {}) -> None:
        self.proof = proof
        entries = checkout.repo.entries(tree)
        for path, text in over.items():  # held-out tests, which must not become objects yet
            blob = checkout.repo.raw("hash-object", "--stdin", stdin=as_bytes(text)).decode().strip()
            entries[path] = f"{entries.get(path, '100644')[:6]} blob {blob}"
        for path in list_paths(checkout.user.root, proof.settings["feature_list"]):
            entries.pop(path, None)  # a status changes no test
        settings = [proof.suite.commands, *(proof.settings[key] for key in ("sandbox", "serve", "services", "build"))]
        key = json.dumps([FORMAT, entries, *settings, checkout.seeds.fingerprint], sort_keys=True)
        self._path = state_dir(checkout.user.root) / "baselines" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def known(self) -> Survey | None:
        if not self._path.exists():
            return None
        stored = json.loads(self._path.read_text())
        return Survey(
            Results(**stored["suite"]), stored["beyond"], Results(**stored["extra"]), stored.get("written", [])
        )

    def keep(self, survey: Survey) -> None:
        if not survey.problem:
            write_atomic(self._path, json.dumps(asdict(survey)).encode())

    def survey(self) -> Survey:
        with span("baseline"), _measuring, self.proof.shell() as shell:
            known = self.known()
            if (survey := self.proof.survey(shell, known)) is not known:
                self.keep(survey)
        return survey

    def forget_if_stale(self) -> None:
        """Tests may have failed or gone unseen for want of something that is there now. They must count again."""
        if (known := self.known()) and (known.suite.gaps or self._rerun(self.proof.unexpected(known))):
            self._path.unlink()

    def unreliable(self, ids: list[str]) -> set[str]:
        """Those of `ids` that fail on this tree too, if only sometimes."""
        runs = [self._rerun(ids) for _ in range(RERUNS)]
        ever, always = set.union(*runs), set.intersection(*runs)
        flaky = ever - always
        if set(ids[:MOST_RERUN]) - ever:  # a test that always fails alone may only need the others to run first
            with self.proof.shell() as shell:
                if not (now := self.proof.survey(shell)).problem:
                    flaky |= set(ids) - now.passed
        return flaky.intersection(ids)

    def _rerun(self, ids: list[str]) -> set[str]:
        """What passes when the first few are run alone."""
        with self.proof.shell() as shell:
            outcomes = self.proof.run_items(shell, ids[:MOST_RERUN]).outcomes
        passed = [test for test, outcome in outcomes.items() if outcome == "passed"]
        return {test for test in passed if any(covers(id, test) for id in ids[:MOST_RERUN])}
