"""Running evidence: one feature's, or everything that has been proven so far."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pawl.core.settings import Settings
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.results import Results, split_id
from pawl.features.suite import Suite
from pawl.workspace.shell import Shell
from pawl.workspace.tooling import detect_test

CHECK, PATH = "check: ", "path: "  # these join test ids in a survey
MAX_OUTPUT = 4000
SPELLED_OUT = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?)$")  # languages whose test ids are made of words in the file
# Signs that a file's tests may get their names elsewhere: tables, templates, macros and base classes.
NAMED_ELSEWHERE = re.compile(
    r"\.each\b|\$\{|macro_rules!|rstest|test_case|parameterized|class \w+\((?![\w.]*TestCase\))"
)


@dataclass
class Survey:
    """What passes in a tree."""

    passed: set[str] = field(default_factory=set)
    failures: dict[str, str] = field(default_factory=dict)
    problem: str | None = None
    seconds: float = 0

    def add(self, results: Results) -> None:
        self.passed |= {test for test, outcome in results.outcomes.items() if outcome == "passed"}
        self.failures |= results.failures
        self.problem = self.problem or results.problem
        self.seconds += results.seconds


class Proof:
    """`features` is the whole list, as it stands for this proof."""

    def __init__(self, root: Path, settings: Settings, features: Sequence[Feature] = ()) -> None:
        self.root, self.settings, self.features = root, settings, features
        self.suite = Suite(root, settings["test"] or detect_test(root), settings["test_timeout"])
        self.done = [feature for feature in features if feature.status == "done"]
        self.unproven = [test for feature in features if feature.status != "done" for test in self.tests(feature)]

    def shell(self) -> Shell:
        """A new one: nothing that a session left running or lying about takes part."""
        return Shell(self.root, self.settings.sandbox, {"CI": "1"})

    def tests(self, feature: Feature) -> list[str]:
        return [item for item in feature.evidence if self.suite.is_test(item)]

    def paths(self, feature: Feature) -> list[str]:
        return [item for item in feature.evidence if not self.suite.is_test(item)]

    def unwritten(self, feature: Feature) -> list[str]:
        """Tests that the feature names and nobody has written yet."""
        return [test for test in self.tests(feature) if not self._is_written(*split_id(test))]

    def is_runnable(self, feature: Feature) -> bool:
        """Paths that merely exist prove nothing."""
        return bool(self.tests(feature) or feature.check)

    def needs_tests(self, feature: Feature) -> bool:
        """Whether a first session must write its tests."""
        return feature.kind == "feature" and bool(self.unwritten(feature) or not self.is_runnable(feature))

    def run(self, shell: Shell, tests: Sequence[str]) -> Results:
        others = [test for test in self.unproven if test not in tests]
        return self.suite.run(shell, tests, others) if tests else Results()

    def unmet(self, shell: Shell, feature: Feature, results: Results | None = None) -> dict[str, str]:
        """Why each piece of the feature's own evidence does not hold. Empty when all of it does."""
        unmet = (results or self.run(shell, self.tests(feature))).unmet(self.tests(feature))
        return unmet | self._probe(shell, self.probes(feature))

    def probes(self, feature: Feature) -> list[str]:
        """The evidence that is not a test."""
        return [*(PATH + path for path in self.paths(feature)), *([CHECK + feature.check] if feature.check else [])]

    def check(self, shell: Shell) -> dict[str, str]:
        """The `check` of agent.yaml, which every feature must also pass."""
        return self._probe(shell, [CHECK + self.settings["check"]] if self.settings["check"] else [])

    def survey(self, shell: Shell) -> Survey:
        """The whole suite, once, and then whatever evidence of done features it did not reach."""
        survey = Survey()
        if self.suite.commands:
            survey.add(whole := self.suite.run(shell, (), self.unproven))
            reached = _with_parents(whole.outcomes)
            missed = [test for done in self.done for test in self.tests(done) if split_id(test)[0] not in reached]
            survey.add(self.run(shell, [test for test in missed if self._is_written(*split_id(test))]))
        return self._with_probes(shell, survey, [probe for done in self.done for probe in self.probes(done)])

    def unexpected(self, survey: Survey) -> list[str]:
        """Its failures, but for the evidence of open features, which is meant to be red."""
        files = {split_id(test)[0] for test in self.unproven}
        return [id for id in survey.failures if files.isdisjoint(_with_parents([id]))]

    def survey_of(self, shell: Shell, ids: Sequence[str]) -> Survey:
        survey, probes = Survey(), [id for id in ids if id.startswith((CHECK, PATH))]
        survey.add(self.run(shell, [id for id in ids if id not in probes]))
        return self._with_probes(shell, survey, probes)

    def _with_probes(self, shell: Shell, survey: Survey, probes: Sequence[str]) -> Survey:
        failed = self._probe(shell, probes)
        survey.failures |= failed
        survey.passed |= set(probes) - set(failed)
        return survey

    def _probe(self, shell: Shell, probes: Iterable[str]) -> dict[str, str]:
        failed = {}
        for probe in dict.fromkeys(probes):
            subject = probe.partition(": ")[2]
            if probe.startswith(PATH) and not _holds_a_file(self.root / subject):
                failed[probe] = f"{subject} does not exist, or git ignores it."
            elif probe.startswith(CHECK) and (done := shell.run(subject, self.settings["test_timeout"])).code:
                how = "timed out" if done.timed_out else f"exited with {done.code}"
                failed[probe] = f"`{subject}` {how}:\n{clip(done.output.strip(), MAX_OUTPUT)}"
        return failed

    def _is_written(self, path: str, name: str) -> bool:
        file = self.root / path
        if not (name and file.is_file() and SPELLED_OUT.search(path)):
            return file.exists()
        text, own = file.read_text(errors="replace"), re.split(r"\[|/| \(doc", name)[0].rpartition("::")[2]
        return set(re.findall(r"\w+", own)) <= set(re.findall(r"\w+", text)) or bool(
            NAMED_ELSEWHERE.search(text) and not re.fullmatch(r"[Tt]est\w+(\[.*|/.*)?", name)
        )


def _holds_a_file(path: Path) -> bool:
    """No commit can hold an empty folder."""
    return path.is_file() or any(inner.is_file() for inner in path.rglob("*"))


def _with_parents(tests: Iterable[str]) -> set[str]:
    files = {split_id(test)[0] for test in tests}
    return files | {str(parent) for file in files for parent in Path(file).parents}
