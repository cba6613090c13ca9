"""What stands out in a tally, each with the change to try."""

from collections.abc import Iterator
from typing import NamedTuple

from pawl.core.text import some
from pawl.proof.stages import GUARANTEES
from pawl.report.insights.tally import Tally
from pawl.report.words import count, dollars, duration, times

ENOUGH = 10  # runs of a check or reviews under a rule, before its silence means anything
REPEATED = 3
SLOW = 60  # seconds in all
LONG_RULE = 1000  # tokens
LARGE_SHARE = 0.3

FOR_A_STOP = {
    "gave_up": "Put what it lacked in the feature's description, a spec or a skill.",
    "unproven": "Split the feature, or end `ladder` with a stronger model.",
    "doubted": "State in the description the requirement that the work missed.",
    "step_cap": "Split the feature, or raise safety_rails.max_steps.",
    "cost_cap": "Split the feature, or raise safety_rails.max_feature_cost_usd.",
    "refused": "Reword the feature, or do it by hand.",
}
FOR_A_STAGE = {
    "evidence": "Say in CLAUDE.md to run the evidence before finishing, or start `ladder` with a stronger model.",
    "regressions": "Say in CLAUDE.md which parts depend on each other, and which tests cover them.",
    "check": "Have `format:` mend what it can, and state the rest in CLAUDE.md.",
    "checks": "State that check's rule in .claude/rules/, so that the first try meets it.",
    "held_out": "Spell out the edge cases in the descriptions.",
    "reviewer": "Turn what it keeps saying into a rule, or a program in .pawl/checks/.",
    "red": "Say in a skill how this project's tests are written.",
    "landing": "Order features that change the same files with `depends_on`. Put what commit hooks run in `check:`.",
}
FOR_A_SESSION = {
    "building": "Start `ladder` with a cheaper model or a lower effort, and compare with `pawl eval`.",
    "writing its tests": "Name existing tests as a feature's `evidence`, where there are some.",
    "writing held-out tests": "Compare with `held_out: false` in `pawl eval`.",
    "reviewing": "Give the reviewer a cheaper `model`, after `pawl kit eject agents/reviewer.md`.",
}
FOR_A_SLOW_STAGE = {
    "stage install": "Have init.sh skip what is installed already.",
    "stage compile": "Give `build:` a command that compiles only what has changed.",
    "stage format": "Narrow `format:`, or let it keep a cache.",
    "stage check": "Narrow `check:`, or let it keep a cache.",
    "stage serve": "Give `serve:` a command that starts sooner.",
}


class Finding(NamedTuple):
    topic: str
    text: str
    change: str


def findings(tally: Tally) -> list[Finding]:
    return [*_failures(tally), *_money(tally), *_time(tally), *_checks(tally), *_rules(tally), *_skills(tally)]


def _failures(tally: Tally) -> Iterator[Finding]:
    for stop, cause in sorted(tally.failures.items(), key=lambda item: -item[1].count):
        text = f"{cause.count} of {count(tally.attempts, 'attempt')} ended as {stop} ({some(cause.features, 3)})."
        change = FOR_A_STOP.get(stop, "See in `pawl trace` where it went round in circles, and write a skill for that.")
        yield Finding("failures", f"{text} The latest: {cause.latest}", change)
    for stage, cause in sorted(tally.sent_back.items(), key=lambda item: -item[1].count):
        if cause.count >= REPEATED:
            text = f"`{stage}` sent work back {times(cause.count)} ({some(cause.features, 3)})."
            change = FOR_A_STAGE.get(stage, "State in CLAUDE.md what it asks for, so that the first try meets it.")
            yield Finding("failures", f"{text} The latest: {cause.latest}", change)


def _money(tally: Tally) -> Iterator[Finding]:
    if not tally.spent:
        return
    if (share := tally.failed_cost_usd / tally.spent) >= LARGE_SHARE:
        text = f"Sessions that failed cost {dollars(tally.failed_cost_usd)}, {share:.0%} of the bill."
        yield Finding(
            "money", text, "Lower safety_rails.max_attempts or max_feature_cost_usd, so that they end sooner."
        )
    role, cost = max(tally.cost_usd.items(), key=lambda item: item[1])
    change = FOR_A_SESSION.get(role, "Give that agent a cheaper `model`, or compare without it in `pawl eval`.")
    yield Finding("money", f"The most went on {role}: {dollars(cost)}, {cost / tally.spent:.0%} of the bill.", change)


def _time(tally: Tally) -> Iterator[Finding]:
    total = sum(tally.seconds.values())
    for part, seconds in sorted(tally.seconds.items(), key=lambda item: -item[1]):
        if seconds >= max(SLOW, LARGE_SHARE * total):
            text = f"{duration(seconds)}, or {seconds / total:.0%} of what was timed, went on {part}."
            yield Finding("time", text, _to_save_time(part))


def _to_save_time(part: str) -> str:
    if part in FOR_A_SLOW_STAGE:
        return FOR_A_SLOW_STAGE[part]
    if part == "baseline" or part in [f"stage {stage.name}" for stage in GUARANTEES]:  # which cannot be left out
        return "Make `test:` quicker, for example by running the tests in parallel."
    if part.startswith("stage "):
        return f"See what it buys with `pawl eval --without {part.split()[1]}`."
    if part.startswith("`"):
        return "Narrow that command, or let it keep a cache."
    if part.startswith("init.sh"):
        return "Have init.sh skip what is installed already."
    return "Work on several features at once, with `pawl run --jobs 2`."


def _checks(tally: Tally) -> Iterator[Finding]:
    for name, use in tally.checks.items():
        if not use.caught and use.runs >= ENOUGH and use.seconds >= SLOW:
            text = f"`{name}` took {duration(use.seconds)} in {count(use.runs, 'run')}, and never sent work back."
            yield Finding("checks", text, "Make it quicker or, if your CI does not need it, drop it.")


def _rules(tally: Tally) -> Iterator[Finding]:
    for name, use in tally.rules.items():
        if use.cited >= REPEATED:
            text = f"The reviewer cited {name} against the work {times(use.cited)}."
            yield Finding("rules", text, f"Make it a check, with `pawl learn --from {name}`.")
        elif not use.cited and use.reviews >= ENOUGH and (size := use.tokens // use.sessions) >= LONG_RULE:
            text = f"{name} adds about {size:,} tokens to a session, and none of {use.reviews} reviews cited it."
            yield Finding("rules", text, "Shorten it, narrow it with `paths:`, or move its detail to a skill.")


def _skills(tally: Tally) -> Iterator[Finding]:
    idle = {name: use for name, use in tally.skills.items() if use.listed and not use.loaded}
    if own := {name: use for name, use in idle.items() if not use.is_builtin}:
        listed = some((f"{name} (listed in {count(use.listed, 'session')})" for name, use in own.items()), 20)
        change = "Say in each description when to use it, make it a rule if it always holds, or delete it."
        yield Finding("skills", f"Never loaded: {listed}.", change)
    if builtin := [name for name, use in idle.items() if use.is_builtin and use.listed >= ENOUGH]:
        text = f"Built in, and never loaded: {some(builtin)}."
        yield Finding("skills", text, "Hide one with a skill of its name that has `disable-model-invocation: true`.")
    for name, use in tally.skills.items():
        if use.in_vain >= REPEATED and 2 * use.in_vain > use.loaded:
            text = f"{use.in_vain} of the {use.loaded} sessions that loaded {name} failed all the same."
            yield Finding("skills", text, f"See whether it helps, with `pawl eval --without {name}`.")
