"""The checkout of one attempt, and what all of that attempt's sessions have in common."""

from collections.abc import Sequence

from pawl.core.errors import ToolError
from pawl.core.settings import Settings
from pawl.core.tools import Tool
from pawl.features.feature import Feature
from pawl.proof.bench import Bench
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.protection import Protection
from pawl.proof.sealed import sealed_settings
from pawl.runner.ladder import Rung
from pawl.session.assignment import Assignment, Verdicts, run_target
from pawl.session.runtime import Runtime
from pawl.workspace.packages.ecosystem import Change


class Site:
    """The checkout must hold the attempt's base."""

    def __init__(self, runtime: Runtime, bench: Bench, feature: Feature, rung: Rung) -> None:
        self.runtime, self.bench, self.feature, self.rung = runtime, bench, feature, rung
        self.provider = runtime.providers.named(rung.model)
        runner = bench.runner()
        self.unwritten = runner.unwritten(feature)
        has_evidence = feature.traits.needs_evidence and runner.is_runnable(feature) and not self.unwritten
        self.red = self._failing_evidence(runner) if has_evidence else {}
        self.already_passes = has_evidence and not self.red

    def lay_on_base(self, ref: str | None) -> tuple[str, list[str]]:
        """The tree of the base with saved work on it, and the files in which the two conflict."""
        checkout, base = self.bench.checkout, self.bench.base
        return checkout.merge(base, ref) if ref else (checkout.repo.tree(base), [])

    def assignment(self, id: str, role: str, tools: Sequence[Tool], sealed: bool, steps: int | None) -> Assignment:
        """On the attempt's rung, with no task yet. A session that sees held-out tests has caches of its own."""
        checkout = self.bench.checkout
        given = sealed_settings(checkout) if sealed else checkout.settings
        rails = {
            **given.values["safety_rails"],
            "max_steps": min(steps or given.rails.max_steps, given.rails.max_steps),
        }
        values = {**given.values, "model": self.rung.model, "effort": self.rung.effort, "safety_rails": rails}
        settings = Settings(values, given.sandbox)

        def install(change: Change) -> Verdicts:
            raise ToolError("Use only the packages that the project has.")

        return Assignment(
            id,
            role,
            "",
            tools,
            self.provider,
            checkout.root,
            settings,
            Protection(self.runtime.kit),
            lambda shell, target: run_target(EvidenceRunner(checkout.root, settings), shell, target),
            install,
            feature=self.feature.id,
            suite_seconds=self.bench.before.seconds,
            earlier_questions=len(self.feature.answers),
        )

    def _failing_evidence(self, runner: EvidenceRunner) -> dict[str, str]:
        with runner.shell() as shell:
            # The baseline may be from an earlier run, so passing there is not enough to call a feature done.
            red = runner.unmet_in(shell, self.feature, self.bench.before) or runner.unmet(shell, self.feature)
        if skipped := [item for item, why in red.items() if why.startswith("Skipped")]:
            fix = "Unless building the feature lifts the skip, remove it, or list the file under `may_change`."
            notice = f"{skipped[0]} is skipped rather than failing, and sessions may not edit it. {fix}"
            self.runtime.journal.notice(notice)
        return red
