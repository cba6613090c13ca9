"""Learning during a run. What the gate admits becomes a commit of its own, ahead of the rework."""

import os
from collections.abc import Iterable, Mapping

from pawl.core.text import clip
from pawl.learning import corrections
from pawl.learning.corrections import Correction
from pawl.learning.session import FINAL, learn_from, outcome, write_files
from pawl.runner.commit_hooks import through_hooks
from pawl.runner.messages import learnt_message
from pawl.runner.own_files import formatted, with_layout
from pawl.runner.run import Run
from pawl.workspace.checkout import CommitRefused


def due(run: Run, found: Iterable[Correction]) -> list[Correction]:
    """Those that this run is to learn from, and has not tried yet."""
    wanted = [each for each in found if (run.settings["learn"] or each.is_requested) and each.id not in run.studied]
    return [] if run.is_stopping else corrections.unlearnt(run.repo.root, wanted)


def learnt_commit(run: Run, correction: Correction, parent: str, payer: str) -> str:
    """A commit on `parent` with what was learnt, or the empty string. The caller delivers it, then calls `keep`."""
    run.studied.add(correction.id)
    unaccepted = corrections.rejected_commits(run.features.features)
    ended = learn_from(run.runtime, run.checkouts, run.last_feature, correction, unaccepted, payer)
    run.journal.notice(outcome(correction, ended))
    new = {path: text for path, text in ended.files.items() if path not in run.repo.entries(parent)}
    if not new and ended.stop in FINAL:
        keep(run, correction)
    try:
        return _commit(run, parent, new, correction) if new else ""
    except CommitRefused as refusal:
        run.journal.notice(f"It is not committed, and `pawl learn` can try again. {clip(refusal.problem, 1000)}")
        return ""


def keep(run: Run, correction: Correction) -> None:
    corrections.mark_learnt(run.repo.root, correction)
    run.runtime.kit.reread_rules()


def _commit(run: Run, parent: str, files: Mapping[str, str], correction: Correction) -> str:
    names = [os.path.basename(path).removesuffix(".md") for path in files]
    message = learnt_message(names, correction.feature, correction.origin, correction.text)
    with run.checkouts.lease(parent) as checkout:
        checkout.reset_to(parent)
        write_files(checkout.root, files)
        tree = formatted(checkout, parent, checkout.repo.with_files(parent, files))
        hooked, message = through_hooks(checkout, parent, tree, message)
    return run.repo.commit_tree(with_layout(run.repo, tree, hooked, files), parent, message)
