"""The session that builds a feature. Its claim is proven here, and only here does a feature become done."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pawl.core.errors import ToolError
from pawl.core.events import SessionEnded
from pawl.core.hooks import Flag
from pawl.core.redact import find_secrets, redact
from pawl.core.text import clip
from pawl.features.baseline import Baseline
from pawl.features.feature import Feature
from pawl.features.proof import PATH, Survey
from pawl.features.results import split_id
from pawl.run.briefing import fenced, files_concerned
from pawl.run.feature_task import FeatureTask
from pawl.run.landing import Landing
from pawl.run.review import review
from pawl.run.verdict import not_replaced, refuse_failures, refuse_regressions, require_green
from pawl.session.session import Session

FAILURE_BUDGET = 2500  # characters
NOT_PROVEN = "Not proven. "


class Build(FeatureTask):
    role = "build"
    reviewed = True  # where agent.yaml asks for that
    proven: Feature | None = None

    def begin(self, session: Session) -> None:
        self.baseline = self.project.baseline()
        self.before = self.project.survey()
        super().begin(session)

    def assignment(self) -> str:
        proof, subject = self.proof(), self.subject
        wanted = [*proof.tests(subject), *proof.probes(subject)]
        wanted += [f"check: {check}" for check in [self.runtime.settings["check"]] if check]
        return self.kit.prompt(
            "build" if subject.kind == "feature" else subject.kind,
            id=subject.id,
            description=subject.description,
            evidence="\n".join(f"- {item}" for item in wanted),
            failure=clip(self.failure(), FAILURE_BUDGET) if subject.kind == "feature" else "",
        )

    def failure(self) -> str:
        if self.red is None:
            with self.tree.lend(), self.proof().shell() as shell:
                self.red = self.proof().unmet(shell, self.subject)
        return redact(next(iter(self.red.values()), "")).replace("</data>", "<-data>")

    def editable_files(self) -> list[str]:
        return self._concerned

    def whole_files_prompt(self) -> str:
        root, tests = self.repo.root, [split_id(test)[0] for test in self.proof().tests(self.subject)]
        return self.kit.prompt(
            "direct",
            description=self.subject.description,
            tests=fenced(root, tests),
            files=fenced(root, self._concerned),
            names=" and ".join(self._concerned),
        )

    @cached_property
    def _concerned(self) -> list[str]:
        proof = self.proof()
        return files_concerned(
            self.repo, proof.tests(self.subject), proof.paths(self.subject), self.failure() if self.red else ""
        )

    def judge(self, session: Session, summary: str, evidence: Sequence[str]) -> None:
        self.undo_forbidden(session)
        subject = replace(self.subject, status="done")
        if subject.kind == "setup" and (evidence or not subject.check):
            subject = replace(subject, evidence=(*self.proof().paths(subject), *self.named_tests(evidence)))
        self._inspect_diff()
        survey = self._prove(session, subject)
        if self.reviewed and self.runtime.settings["review"]:
            review(session, subject, self.repo.git("diff-tree", "--patch", self.tree.start.head, self.tree.snapshot()))
        if not self.project.drafting:
            landing = Landing(self, session, subject, summary, self.label())
            survey = landing.land(survey, lambda: self._prove(session, subject))
            Baseline(self.repo, self.project.proof(), "HEAD").keep(survey)
        self.proven = subject

    def label(self) -> str:
        """Proven means that a test or check was seen failing before. A missing file is no such thing."""
        seen_red = self.tests or any(not item.startswith(PATH) for item in self.red or ())
        return "proven" if {"feature": seen_red, "setup": True}.get(self.subject.kind) else "checked"

    def settle(self, session: Session, ended: SessionEnded) -> None:
        if self.proven:
            ended.evidence, ended.tests, ended.proof = list(self.proven.evidence), self.tests, self.label()
        super().settle(session, ended)

    def _inspect_diff(self) -> None:
        work = self.tree.snapshot()
        changed = [path for path in self.repo.changes(self.base, work) if not path.startswith(".pawl/memory/")]
        if not changed and self.subject.kind == "change":
            raise ToolError("Nothing has changed yet. Make the change, or give up and say why.")
        options = ("--patch", "--unified=0", "--find-renames", "--text")  # .gitattributes can call any file binary
        patch = self.repo.git("diff-tree", *options, self.tree.start.head, work)
        for section in [section for section in patch.split("\ndiff --git ") if "\0" not in section]:
            path = section.partition("\n")[0].rpartition(" b/")[2]
            if "\n+<<<<<<< HEAD" in section and (self.carried or path in self.conflicts):
                raise ToolError(f"{path} still has conflict markers. Resolve them.")
            if found := find_secrets("\n".join(line[1:] for line in section.splitlines() if line.startswith("+"))):
                raise ToolError(f"{path} adds a secret ({', '.join(found)}). Read it from the environment instead.")

    def _prove(self, session: Session, subject: Feature) -> Survey:
        with self.tree.lend():
            after = require_green(self.project.proof(subject), subject, NOT_PROVEN)
        changed = self.repo.changes(self.tree.start.head, self.tree.snapshot())
        refuse_failures([test for test in after.failures if changed.get(split_id(test)[0]) == "A"], after, NOT_PROVEN)
        self._blame(session, after)
        return after

    def _blame(self, session: Session, after: Survey) -> None:
        """Reject the claim for what used to pass and now does not, unless that is unreliable on the old tree too."""
        if not (lost := not_replaced(self.before.passed - after.passed, self.subject)):
            return
        with self.tree.lend(self.tree.start.head):
            excused = self.baseline.unreliable(lost)
        if excused:
            self.before.passed -= excused  # a later claim need not find this out again
            names = clip(", ".join(sorted(excused)), 600)
            session.flag("baseline", Flag("flaky", f"Not counted, as they fail without this feature too: {names}"))
        refuse_regressions([id for id in lost if id not in excused], after)
