"""A phase is one session in a feature's life, and one file of a kit's `phases/`. Such a file works with these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from pawl.core.errors import Ended, PawlError
from pawl.features.feature import Feature
from pawl.kit.load import Kit
from pawl.kit.modules import describe
from pawl.kit.ordered import in_order
from pawl.proof.bench import Bench
from pawl.proof.checks import quick_checks
from pawl.proof.evidence import CHECK, EvidenceRunner
from pawl.proof.excerpts import reached_sources
from pawl.proof.findings import only_misses_names
from pawl.proof.formatting import run_formatter
from pawl.proof.held_out import HeldOut
from pawl.proof.protection import may_rewrite_tests
from pawl.proof.results import Results, split_id
from pawl.proof.sealed import lay_over, run_sealed, sealed_settings
from pawl.proof.stages import stages_of
from pawl.runner import briefing
from pawl.runner.progress import BUILD, Feedback, Output, Progress
from pawl.workspace.checks.tools import as_list, uses_pre_commit

TRAITS: dict[str, tuple[type, ...]] = {"writes": (tuple, str), "continues": (tuple,), "sealed": (bool,)}
FUNCTIONS = ("prompt", "wanted", "objection")


class Brief(NamedTuple):
    """A session's task. `prompt()` may also return just the text."""

    text: str
    tests: Sequence[str] = ()  # the session is shown these, and the code that they and their `failure` point to
    failure: str = ""
    files: Sequence[str] = ()  # under `architecture: direct`, those to write. `text` is then the whole prompt
    may_dispute: bool = False
    may_skip_tests: bool = False  # whether it may find that no test could fail, and make the change itself
    max_steps: int | None = None


class Task:
    """A feature, as one of its phases finds it."""

    def __init__(self, bench: Bench, listed: Feature, progress: Progress, phase: str, unwritten: Sequence[str]) -> None:
        self._bench, self._progress = bench, progress
        self.settings, self.root, self.prompt = bench.checkout.settings, bench.checkout.root, bench.kit.prompt
        self.outputs: Mapping[str, Output] = progress.outputs  # of the phases so far
        self.draft: Output | None = progress.drafts.get(phase)  # what this phase's last session left, to go on from
        self.feedback: Sequence[Feedback] = progress.feedback
        self.unwritten = unwritten  # tests that the list names, and that nobody has written
        self.feature = _as_it_stands(listed, progress)  # with the evidence that earlier phases have written
        self.needs_tests = self.feature.traits.needs_red and bool(unwritten or not bench.runner().is_runnable(listed))
        self.may_rewrite_tests = may_rewrite_tests(self.settings)
        self.is_direct = self.settings.engine.is_pawls and self.settings["architecture"] == "direct"
        self.tools = [tool.name for tool in bench.kit.offered()] if self.settings.engine.is_pawls else []
        self.failure = ""  # how its evidence failed before the work
        self.is_continued = False  # whether the session goes on in its draft's conversation

    @cached_property
    def runner(self) -> EvidenceRunner:
        return self._bench.runner(self.feature)

    @property
    def tests(self) -> list[str]:
        return self.runner.tests(self.feature)

    @property
    def news(self) -> str:
        """The feedback that the builder has not heard. Messages reach a session by themselves."""
        return "\n\n".join(each.text for each in self._progress.news if each.kind not in ("message", "dispute")).strip()

    def unheard(self, kind: str) -> Feedback | None:
        return next((each for each in self._progress.news if each.kind == kind), None)

    @cached_property
    def paths(self) -> set[str]:
        """Of the project's files."""
        return set(self._bench.checkout.repo.entries(self._bench.base))

    @property
    def spec(self) -> str:
        return briefing.spec_text(self._bench.checkout.repo, self.feature)

    def fenced(self, paths: Sequence[str]) -> str:
        """These files as they are now, for a prompt."""
        return briefing.fenced(self._bench.checkout.repo, [split_id(path)[0] for path in paths])

    def sources(self) -> list[str]:
        """The files that the evidence names, or fails in."""
        return self.runner.paths(self.feature) or reached_sources(self._bench.checkout.repo, self.tests, self.failure)

    def run_sealed(self, files: Mapping[str, str], tests: Sequence[str]) -> Results:
        return run_sealed(self._bench.checkout, files, tests)

    def check_sealed(self, files: Mapping[str, str]) -> str:
        """What the project's checks have against these files, once they are formatted.

        pre-commit is left out, since later sessions share its caches.
        """
        lay_over(self.root, files)
        runner = EvidenceRunner(self.root, sealed_settings(self._bench.checkout))
        with runner.shell() as shell:
            for command in filterfalse(uses_pre_commit, as_list(self.settings["format"])):
                run_formatter(shell, command, files, self.settings["test_timeout"])
            checks = [CHECK + command for command in filterfalse(uses_pre_commit, quick_checks(self._bench.checkout))]
            said = runner.run_items(shell, checks).failures.values()
        about_them = [text for text in said if any(path in text for path in files)]
        return "\n".join(text for text in about_them if not only_misses_names(text, files))


@dataclass(frozen=True)
class Phase:
    """A file defines `prompt(task)`, and may set the rest. It comes `after` the build unless it says otherwise."""

    name: str
    prompt: Callable[[Task], Brief | str]
    wanted: Callable[[Task], bool] = lambda task: True
    objection: Callable[[Task, HeldOut, int], str] = lambda *_: ""  # to sealed files, on the nth claim
    writes: str | tuple[str, ...] = "code"  # or "tests", which must then be seen to fail; or globs
    continues: tuple[str, ...] = ()  # the phases whose conversation it goes on in, the best first
    sealed: bool = False  # it writes held-out tests, which enter neither git nor any later session


def phases_of(kit: Kit) -> list[Phase]:
    phases = {}
    for part in [part for part in kit.phases if part.names]:
        given = [key for key in FUNCTIONS if key in part.names]
        functions: dict[str, Any] = {key: _guarded(part.name, part.names[key]) for key in given}
        phase = phases[part.name] = Phase(part.name, **(functions | part.traits(TRAITS)))
        if isinstance(phase.writes, str) and phase.writes not in ("code", "tests"):
            raise PawlError(f"{part.path}: `writes` is {phase.writes!r}.", 'Write "code", "tests" or a list of globs.')
    if BUILD not in phases or phases[BUILD].sealed:
        raise PawlError("The `build` phase is switched off, so nothing could be built.", "Delete your phases/build.py.")
    return [phases[name] for name in in_order(["start"], kit.phases) if name in phases]


def check_kit(kit: Kit) -> list[str]:
    """Read all of the kit now, before a model can touch it. Returns the warnings."""
    warnings = kit.load()
    _ = phases_of(kit), stages_of(kit)
    return warnings


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (PawlError, OSError):
            raise
        except Exception as error:
            raise Ended("fault", f"The phase {name} is broken: {describe(error)}\nMend it, and run again.", 2) from None

    return call


def _as_it_stands(listed: Feature, progress: Progress) -> Feature:
    built = progress.outputs.get(BUILD) or progress.drafts.get(BUILD)
    if built and built.no_test:
        return replace(listed, kind="change")
    if (latest := progress.work or (built if listed.traits.sets_up else None)) and latest.evidence:
        return replace(listed, evidence=tuple(latest.evidence))
    return listed
