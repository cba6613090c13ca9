"""One feature, from its red evidence to a commit or to `blocked`."""

from dataclasses import replace
from typing import Literal

from pawl.core.events import FeatureEnded, Guarded, SessionEnded, ToolFinished
from pawl.core.redact import for_terminal
from pawl.core.text import clip
from pawl.engines.work import work
from pawl.features.feature import Feature
from pawl.run import checks
from pawl.run.building import Build
from pawl.run.feature_task import FeatureTask
from pawl.run.landing import flags, subject_line
from pawl.run.project import Project
from pawl.run.writing_tests import WriteTests

HOPELESS = ("cost_cap", "refused")  # another attempt would end the same way


def pursue(project: Project, feature: Feature) -> FeatureEnded:
    journal, proof = project.runtime.journal, project.proof()
    runnable = bool(proof.tests(feature) or feature.check) and not proof.unwritten(feature)
    red = project.unmet(feature) if runnable and feature.kind != "change" else None
    if red == {}:
        return _record(project, feature, "done", "already satisfied")
    if skipped := [item for item, why in (red or {}).items() if why.startswith("Skipped")]:
        fix = "Unless building the feature lifts the skip, remove it, or list the file under `may_change`."
        journal.notice(f"{skipped[0]} is skipped rather than failing, and sessions may not edit it. {fix}")
    used = max((end.attempts for end in journal.all(FeatureEnded) if end.feature == feature.id), default=0)
    note = ""
    for number in range(used + 1, used + 1 + project.runtime.settings.rails.max_attempts):
        id = f"{feature.id}#{number}"
        if proof.needs_tests(feature):
            ended = _tests_first(project, id, feature, note)
        else:
            ended = _session(Build(project, id, feature, note, red=red))
        if ended.commit:
            return FeatureEnded(feature.id, "done", commit=ended.commit, attempts=number)
        if "dependency" in flags(journal, feature.id):  # put what is installed back in step with the manifest
            with project.runtime.open_shell() as shell:
                checks.set_up(shell, project.runtime.settings)
        if ended.stop in HOPELESS:
            break
        note = _lesson(project, ended)
    reason = " ".join(for_terminal(f"{ended.stop}: {ended.message}").split())[:400]
    return replace(_record(project, feature, "blocked", reason), attempts=number)


def _tests_first(project: Project, id: str, feature: Feature, note: str) -> SessionEnded:
    """The tests travel from one session to the next under a ref, so each ends clean and it is still one commit."""
    kit, tests = project.runtime.kit, None
    for round in ("", "-again"):
        written = _session(WriteTests(project, f"{id}/tests{round}", feature, note, tests))
        if written.stop != "done":
            return written
        subject = replace(feature, evidence=tuple(dict.fromkeys([*written.evidence, *feature.evidence])))
        build = Build(project, f"{id}{round}", subject, "" if round else note, tests := written.saved)
        build.tools = kit.offered(*([] if round else ["dispute_tests"]))
        if not _raised(project, built := _session(build), "disputed"):
            break
        note = kit.prompt("rewrite_tests", evidence=", ".join(written.evidence), objection=built.message)
    return built


def _session(task: FeatureTask) -> SessionEnded:
    ended = work(task)
    task.project.features.refresh()
    return ended


def _raised(project: Project, ended: SessionEnded, flag: str) -> bool:
    return any(event.flag == flag for event in project.runtime.journal.all(Guarded, ended.session))


def _lesson(project: Project, ended: SessionEnded) -> str:
    failures = [event.text for event in project.runtime.journal.all(ToolFinished, ended.session) if event.is_error]
    detail = [f"Its last failure:\n<data>\n{clip(text, 1200)}\n</data>" for text in failures[-1:]]
    detail += [f"Its work can be seen with `git show {ref}`." for ref in [ended.saved] if ref]
    return project.runtime.kit.prompt("retry", stop=ended.stop, message=ended.message, detail="\n".join(detail))


def _record(project: Project, feature: Feature, status: Literal["done", "blocked"], why: str) -> FeatureEnded:
    """A change of status that comes with no code."""
    notes = {"reason": why} if status == "blocked" else {"reason": None, "proof": why}
    project.features.update(feature.id, status=status, notes=notes)
    subject = subject_line("chore", f"mark {feature.id} as {'blocked' if status == 'blocked' else why}")
    evidence = "".join(f"\nEvidence: {item}" for item in feature.evidence)
    commit = project.commit_list(f"{subject}\n\nFeature: {feature.id}{evidence}")
    return FeatureEnded(feature.id, status, why, commit if status == "done" else None)
