"""One feature, from its red evidence through its attempts."""

from dataclasses import replace
from typing import NamedTuple

from pawl.core.events import FeatureEnded, Guarded, SentBack, SessionEnded, ToolFinished
from pawl.core.journal import Journal
from pawl.core.text import clip
from pawl.engines.work import work
from pawl.features.feature import Feature
from pawl.run import checks
from pawl.run.building import Build
from pawl.run.feature_task import FeatureTask
from pawl.run.landing import flags
from pawl.run.project import Project
from pawl.run.writing_tests import WriteTests

HOPELESS = ("cost_cap", "refused")  # another attempt would end the same way


class Delivery(NamedTuple):
    ended: SessionEnded | None  # the last session; None when the evidence passed without one
    attempts: int = 0


def build(project: Project, feature: Feature) -> Delivery:
    journal, proof = project.runtime.journal, project.proof()
    runnable = proof.is_runnable(feature) and not proof.unwritten(feature)
    red = project.unmet(feature) if runnable and feature.kind != "change" else None
    if red == {}:
        return Delivery(None)
    if skipped := [item for item, why in (red or {}).items() if why.startswith("Skipped")]:
        fix = "Unless building the feature lifts the skip, remove it, or list the file under `may_change`."
        journal.notice(f"{skipped[0]} is skipped rather than failing, and sessions may not edit it. {fix}")
    earlier = [event for event in journal.events if isinstance(event, FeatureEnded | SentBack)]
    used = max((event.attempts for event in earlier if event.feature == feature.id), default=0)
    note, sent_back = "", returns(journal, feature)
    for number in range(used + 1, used + 1 + project.runtime.settings.rails.max_attempts):
        id = f"{feature.id}#{number}"
        if sent_back and number == used + 1:
            ended = _rework(project, id, feature, sent_back[-1], red)
        elif proof.needs_tests(feature):
            ended = _tests_first(project, id, feature, note)
        else:
            ended = _session(Build(project, id, feature, note, red=red))
        if ended.stop == "done":
            break
        restore_dependencies(project, feature)
        if ended.stop in HOPELESS:
            break
        note = _lesson(project, ended)
    return Delivery(ended, number)


def returns(journal: Journal, feature: Feature) -> list[SentBack]:
    """The times that its work has been sent back since it was last opened."""
    used = max((end.attempts for end in journal.all(FeatureEnded) if end.feature == feature.id), default=0)
    return [back for back in journal.all(SentBack) if back.feature == feature.id and back.attempts > used]


def restore_dependencies(project: Project, feature: Feature) -> None:
    """After a rollback, put what is installed back in step with the manifest."""
    if "dependency" in flags(project.runtime.journal, feature.id):
        with project.runtime.open_shell() as shell:
            checks.set_up(shell, project.runtime.settings)


def _rework(project: Project, id: str, feature: Feature, back: SentBack, red: dict[str, str] | None) -> SessionEnded:
    draft = project.runtime.journal.all(SessionEnded, back.draft)[-1]
    note = project.runtime.kit.prompt("sent_back", reason=clip(back.reason, 3000))
    subject = replace(feature, evidence=tuple(draft.evidence))
    return _session(Build(project, id, subject, note, draft.tests, red, carried=draft.saved))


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
