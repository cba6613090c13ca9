"""The stages in their order: the runner's guarantees, and the kit's judgement among and after them."""

from collections.abc import Callable
from typing import get_args

from pawl.core.errors import PawlError
from pawl.core.hooks import Context, Found, Hook, Verdict
from pawl.kit.hooks import fire
from pawl.kit.load import Kit
from pawl.kit.modules import is_builtin
from pawl.kit.ordered import Part, in_order
from pawl.proof import guarantees
from pawl.proof.candidate import Candidate, Occasion
from pawl.proof.flaky import still_red
from pawl.proof.formatting import formatted
from pawl.proof.litter import scratch_files, suite_litter
from pawl.proof.old_tests import old_tests
from pawl.proof.red import seen_red, tidy_tests
from pawl.proof.stage import Stage
from pawl.proof.startup import app_starts, runners_pass

FINISHED: tuple[Occasion, ...] = ("build", "by_hand")
ANY_WORK: tuple[Occasion, ...] = ("tests", "draft", *FINISHED)
WHOLE_TREE: tuple[Occasion, ...] = (*FINISHED, "landing")
GUARANTEES = [
    Stage("protection", guarantees.protected_files, on=ANY_WORK, lasting=True),
    Stage("scratch", scratch_files, on=ANY_WORK, listed=False),
    Stage("format", formatted, on=("tests", "draft", "build"), listed=False),
    Stage("change", guarantees.some_change, listed=False),
    Stage("secrets", guarantees.added_lines, on=ANY_WORK),
    Stage("install", guarantees.installed, on=(*ANY_WORK, "landing"), listed=False),
    Stage("compile", guarantees.compiles, on=WHOLE_TREE, listed=False),
    Stage("red", seen_red, on=("tests",)),
    Stage("tidy_tests", tidy_tests, on=("tests",)),
    Stage("serve", app_starts, on=WHOLE_TREE),  # its log says more than failed evidence would
    Stage("check", guarantees.check, on=WHOLE_TREE),
    Stage("evidence", guarantees.evidence),
    Stage("held_out", guarantees.held_out, on=WHOLE_TREE),
    Stage("regressions", guarantees.regressions, on=WHOLE_TREE, lasting=True),
    Stage("runners", runners_pass),
    Stage("litter", suite_litter, listed=False),
    Stage("old_tests", old_tests),
    Stage("still_red", still_red, lasting=True),
]
TRAITS: dict[str, tuple[type, ...]] = {"on": (tuple,), "sends_back": (int,), "flag": (str,), "listed": (bool,)}


def stages_of(kit: Kit, context: Callable[[], Context] | None = None) -> list[Stage]:
    """`context` gives what a kit's stage gets as `ctx`. One with a guarantee's name runs as well as that guarantee."""
    stages = {stage.name: stage for stage in GUARANTEES}
    parts = [part._replace(name=f"{part.name} (kit)") if part.name in stages else part for part in kit.stages]
    order = in_order(list(stages), parts)
    stages |= {part.name: _stage(part, context) for part in parts if part.names}
    return [stages[name] for name in order if name in stages]


def _stage(part: Part, context: Callable[[], Context] | None) -> Stage:
    def run(candidate: Candidate) -> list[Verdict]:
        assert context
        hook = Hook(part.name, {"prove": part.names["prove"]})
        verdicts = [verdict for _, verdict in fire([hook], "prove", context(), candidate)]
        if not (
            is_builtin(part.path) or candidate.copy
        ):  # the built-in ones write only through the candidate, which notices
            candidate.bench.touched()
        if any(isinstance(each, Found) and set(each.fields) - {"strength"} for each in verdicts):
            raise PawlError(f"The stage {part.name} tries to change the candidate.", "A kit's stage can only object.")
        return verdicts

    def early(candidate: Candidate) -> bool:
        is_possible = context and "early" in part.names and candidate.settings.engine.is_pawls
        return bool(is_possible and context and part.names["early"](context(), candidate))

    stage = Stage(part.name, run, early=early, **part.traits(TRAITS))
    if unknown := set(stage.on).difference(get_args(Occasion)):
        raise PawlError(f"{part.path}: `on` has {unknown.pop()!r}.", f"Choose from: {', '.join(get_args(Occasion))}.")
    return stage
