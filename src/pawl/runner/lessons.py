"""What is kept of a session that has ended: its flags, its place among the attempts, and what the next one is told."""

import re
from dataclasses import replace

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.redact import redact
from pawl.core.text import clip, frame
from pawl.proof.stages import stages_of
from pawl.runner.progress import Output, Progress
from pawl.runner.ruling import with_rulings
from pawl.runner.site import Site
from pawl.session.state import TEST_CYCLES

FAILURE_BUDGET, DIFF_BUDGET = 2500, 6000  # characters


def absorbed(site: Site, progress: Progress, output: Output) -> tuple[Progress, Output]:
    """The flags of a proof go with the work that it judged. Any other stays on the feature."""
    journal, stages = site.runtime.journal, stages_of(site.runtime.kit)
    guarded = [
        each for session in _with_sub_agents(journal, output.session) for each in journal.all(e.Guarded, session)
    ]
    of_the_proof = {"admissions", *(stage.name for stage in stages if not stage.lasting)} if output.proof else set()
    flags = [each for each in guarded if each.flag]
    lasting = [*progress.flags, *((each.flag, each.text) for each in flags if each.guard not in of_the_proof)]
    names = [stage.name for stage in stages]
    passed_evidence = any(each.guard in names[names.index("evidence") + 1 :] for each in guarded)
    rank = [bool(output.proof), bool(output.proof and not output.doubts), passed_evidence, _lines(site, output)]
    output = replace(output, flags=[(each.flag, each.text) for each in flags if each.guard in of_the_proof], rank=rank)
    is_best = output.saved and (
        not progress.best or rank >= list(progress.best.rank) or (output.proof and not output.doubts)
    )
    progress = replace(progress, flags=lasting, best=output if is_best else progress.best)
    return with_rulings(progress, journal, output.session), output


def lesson(site: Site, failed: Output) -> str:
    """The changes are shown and not laid out, so that a wrong approach is easy to leave behind."""
    kit, detail = site.runtime.kit, []
    if failed.saved:
        before, after = (site.lay_on_base(ref)[0] for ref in (failed.on, failed.saved))
        if diff := site.bench.checkout.repo.git("diff-tree", "--patch", "--relative", before, after):
            shown = clip(redact(diff), min(DIFF_BUDGET, site.provider.window // 4))
            detail.append(kit.prompt("retry_changes", diff=frame(shown), ref=failed.saved))
    if failure := "\n".join(failed.doubts) or _last_failure(site.runtime.journal, failed.session):
        detail.append(f"Its last failure:\n{frame(clip(failure, FAILURE_BUDGET))}")
    stop = "unproven" if failed.doubts else failed.stop
    return kit.prompt("retry", stop=stop, message=failed.message, detail="\n\n".join(detail))


def _with_sub_agents(journal: Journal, session: str) -> list[str]:
    found = [session]
    for started in journal.all(e.SessionStarted):
        found += [started.session] if started.parent in found else []
    return found


def _lines(site: Site, output: Output) -> int:
    repo = site.bench.checkout.repo.top
    counts = (
        repo.git("diff-tree", "-r", "--numstat", f"{output.saved}^", output.saved, check=False) if output.saved else ""
    )
    return sum(int(added) + int(removed) for added, removed in re.findall(r"(?m)^(\d+)\t(\d+)", counts))


def _last_failure(journal: Journal, session: str) -> str:
    """How the tests or the proof last went says more than a later slip, such as an edit that did not match."""
    proving = {call.id for call in journal.all(e.ToolCalled, session) if call.name in TEST_CYCLES}
    results = journal.all(e.ToolFinished, session)
    latest = [result for result in results if result.id in proving][-1:]
    return next((result.text for result in [*latest, *reversed(results)] if result.is_error), "")
