"""Running evidence: one feature's, or everything that has been proven so far."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pawl.core.settings import Settings
from pawl.core.spans import span
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.proof.results import IdIndex, Outcome, Results, split_id
from pawl.proof.runners.app import offer_app, with_cause
from pawl.proof.suite import Suite
from pawl.workspace.app import AppShell
from pawl.workspace.checks.tools import as_list
from pawl.workspace.packages.detection import detect_test
from pawl.workspace.shell import Shell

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

    suite: Results
    beyond: list[str]  # the evidence of done features that the suite does not reach: tests, checks and paths
    extra: Results  # the results of running that evidence
    written: list[str] = field(default_factory=list)  # files that the work adds, and that the suite wrote to

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return self.suite.outcomes | self.extra.outcomes

    @property
    def passed(self) -> set[str]:
        return {test for test, outcome in self.outcomes.items() if outcome == "passed"}

    @property
    def failures(self) -> dict[str, str]:
        return self.suite.failures | self.extra.failures

    @property
    def problem(self) -> str | None:
        return self.suite.problem or self.extra.problem

    @property
    def seconds(self) -> float:
        return self.suite.seconds + self.extra.seconds

    def with_output_of(self, other: "Survey") -> Self:
        """The same outcomes, with no text that this run's code wrote. `other` has all of its failures."""
        suite, extra = (
            replace(each, failures={id: other.failures[id] for id in each.failures}, output="")
            for each in (self.suite, self.extra)
        )
        return replace(self, suite=suite, extra=extra)

    def without(self, is_left_out: Callable[[str], bool]) -> Self:
        outcomes = {id: outcome for id, outcome in self.suite.outcomes.items() if not is_left_out(id)}
        return replace(self, suite=replace(self.suite, outcomes=outcomes))


class EvidenceRunner:
    """`features` is the whole list, as it stands for this proof."""

    def __init__(self, root: Path, settings: Settings, features: Sequence[Feature] = ()) -> None:
        self.root, self.settings, self.features = root, settings, features
        dependents = settings.values.get("dependents", {})  # which a checkout's settings have
        self.suite = Suite(root, settings["test"] or detect_test(root), settings["test_timeout"], dependents)
        self.done = [feature for feature in features if feature.status == "done"]
        self.unproven = [test for feature in features if feature.status != "done" for test in self.tests(feature)]

    def within(self, seconds: float) -> "EvidenceRunner":
        """The same, with another time limit for each command."""
        return self.under(Settings({**self.settings.values, "test_timeout": seconds}, self.settings.sandbox))

    def under(self, settings: Settings) -> "EvidenceRunner":
        return EvidenceRunner(self.root, settings, self.features)

    def shell(self) -> AppShell:
        """A new one: nothing that a session left running or lying about takes part."""
        settings = Settings(self.settings.values, self.settings.sandbox._replace(proving=True))
        return AppShell(self.root, settings, {"CI": "1"})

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
        return feature.traits.needs_red and bool(self.unwritten(feature) or not self.is_runnable(feature))

    def run(self, shell: Shell, tests: Sequence[str]) -> Results:
        others = [test for test in self.unproven if test not in tests]
        return self.timed_run(shell, tests, others) if tests else Results()

    def timed_run(self, shell: Shell, tests: Sequence[str], leave_out: Sequence[str] = ()) -> Results:
        """With no `tests`, the whole suite."""
        with span("tests" if tests else "suite"):
            return self.suite.run(shell, tests, leave_out)

    def unmet(self, shell: Shell, feature: Feature, results: Results | None = None) -> dict[str, str]:
        """Why each piece of the feature's own evidence does not hold. Empty when all of it does."""
        unmet = (results or self.run(shell, self.tests(feature))).unmet(self.tests(feature))
        return unmet | self._probe(shell, self.probes(feature))

    def probes(self, feature: Feature) -> list[str]:
        """The evidence that is not a test."""
        return [*(PATH + path for path in self.paths(feature)), *([CHECK + feature.check] if feature.check else [])]

    def conditions(self, feature: Feature) -> list[str]:
        """The evidence in words, so that a path or a command is not taken for a test."""
        tests = [f"{test} passes" for test in self.tests(feature)]
        paths = [f"{path} exists (it is not a test)" for path in self.paths(feature)]
        return [*tests, *paths, *([f"the command `{feature.check}` exits with 0"] if feature.check else [])]

    @property
    def checks(self) -> list[str]:
        """The commands that every feature must also pass. A checkout's settings have those that were found."""
        return as_list(self.settings["check"])

    def survey(self, shell: Shell, known: Survey | None = None) -> Survey:
        """The whole suite, and then the evidence that it missed. What is `known` of this tree is not run again."""
        suite = known.suite if known else self._whole_suite(shell)
        reached, deselected = _with_parents(suite.outcomes), IdIndex(suite.deselected)
        proven = [test for done in self.done for test in self.tests(done)]
        missed = [test for test in proven if split_id(test)[0] not in reached]
        beyond = [test for test in missed if self._is_written(*split_id(test))]
        beyond += dict.fromkeys(id for test in proven for id in deselected.inside(test))  # they may run when named
        beyond += [probe for done in self.done for probe in self.probes(done)]
        return known if known and known.beyond == beyond else Survey(suite, beyond, self.run_items(shell, beyond))

    def unmet_in(self, shell: Shell, feature: Feature, survey: Survey) -> dict[str, str]:
        """Like `unmet`, but it runs only the evidence that this tree's survey has no outcome for."""
        outcomes = survey.outcomes
        reported, deselected = IdIndex(outcomes), IdIndex(survey.suite.deselected)
        seen = [test for test in self.tests(feature) if reported.overlaps(test) and not deselected.overlaps(test)]
        unseen = [test for test in self.tests(feature) if test not in seen]
        unmet = Results(outcomes, survey.failures).unmet(seen) | self.run(shell, unseen).unmet(unseen)
        return unmet | self._probe(shell, [probe for probe in self.probes(feature) if outcomes.get(probe) != "passed"])

    def unexpected(self, survey: Survey) -> list[str]:
        """Its failures, but for the evidence of open features, which is meant to be red."""
        files = {split_id(test)[0] for test in self.unproven}
        return [id for id in survey.failures if files.isdisjoint(_with_parents([id]))]

    def run_items(self, shell: Shell, ids: Sequence[str]) -> Results:
        """Run tests, checks and paths alike."""
        probes = [id for id in ids if id.startswith((CHECK, PATH))]
        results = self.run(shell, [id for id in ids if id not in probes])
        failed = self._probe(shell, probes)
        for probe in probes:
            results.add(probe, "failed" if probe in failed else "passed", failed.get(probe, ""))
        return results

    def _whole_suite(self, shell: Shell) -> Results:
        return self.timed_run(shell, (), self.unproven) if self.suite.commands else Results()

    def _probe(self, shell: Shell, probes: Iterable[str]) -> dict[str, str]:
        failed = {}
        for probe in dict.fromkeys(probes):
            subject = probe.partition(": ")[2]
            if probe.startswith(PATH) and not _holds_a_file(self.root / subject):
                failed[probe] = f"{subject} does not exist, or git ignores it."
            elif probe.startswith(CHECK) and (why := self._why_check_fails(shell, subject)):
                failed[probe] = why
        return failed

    def _why_check_fails(self, shell: Shell, command: str) -> str:
        down = offer_app(shell, command)
        with span("check", command):
            done = shell.run(command, self.settings["test_timeout"])
        if not done.code:
            return ""
        how = "timed out" if done.timed_out else f"exited with {done.code}"
        return with_cause(f"`{command}` {how}:\n{clip(done.output.strip(), MAX_OUTPUT)}", down)

    def _is_written(self, path: str, name: str) -> bool:
        file = self.root / path
        if not (name and file.is_file() and SPELLED_OUT.search(path)):
            return file.exists()
        text = file.read_text(errors="replace")
        own_name = re.split(r"\[|/| \(doc", name)[0].rpartition("::")[2]
        if set(re.findall(r"\w+", own_name)) <= set(re.findall(r"\w+", text)):
            return True
        is_plain_function = re.fullmatch(r"[Tt]est\w+(\[.*|/.*)?", name)
        return bool(NAMED_ELSEWHERE.search(text)) and not is_plain_function


def _holds_a_file(path: Path) -> bool:
    """No commit can hold an empty folder."""
    return path.is_file() or any(inner.is_file() for inner in path.rglob("*"))


def _with_parents(tests: Iterable[str]) -> set[str]:
    files = {split_id(test)[0] for test in tests}
    return files | {str(parent) for file in files for parent in Path(file).parents}
