"""An evaluation's result, for a person."""

import shlex
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator

from pawl.evaluation.comparison import FEWEST
from pawl.evaluation.scenarios import Json
from pawl.evaluation.targets import AT_MOST

VERDICTS = {True: "met", False: "MISSED", None: "not measured"}


def progress_line(row: Json) -> str:
    word = {True: "pass", False: "fail", None: "unscored"}[row["passed"]]
    note = (", must fail" if row["must_fail"] else "") + (f", {row['baseline']}" if row["baseline"] else "")
    return f"{word:<9}{row['scenario']} #{row['repeat']}  ({row['model']}, steps: {row['steps']}{note})"


def result_lines(result: Json) -> Iterator[str]:
    yield from _surprises([*result["trials"], *result["baseline_trials"]])
    yield result["label"] or f"Model: {', '.join(result['models'])}"
    yield from (f"{name:<22}{text}" for name, text in _figures(result))
    for each in result["targets"]:
        bound = f"{'at most' if each['name'] in AT_MOST else 'at least'} {each['target']:g}"
        value = "" if each["value"] is None else f", at {each['value']:.4g}"
        yield f"{'Target':<22}{each['name']} {bound}: {VERDICTS[each['met']]}{value}"
    if result["against"]:
        yield from _comparison(result["against"], "the baseline" if result["baseline_trials"] else "the earlier result")
    yield f"Results and traces: {result['file']}"


def _surprises(rows: list[Json]) -> Iterator[str]:
    """Trials that went wrong in the same way are shown once."""
    alike = defaultdict(list)
    for row in rows:
        if row["unscored"]:
            alike["Not scored", row["unscored"]].append(row)
        elif row["passed"] == row["must_fail"]:
            why = "\n".join(row["failures"]) or "It passed, but the scorer must fail it."
            name = ", ".join(filter(None, [row["scenario"], row["baseline"]]))
            alike[f"Failed: {name}", why].append(row)
    for (heading, why), same in alike.items():
        trace = [f"pawl trace {shlex.quote(row['trace'])}" for row in same if row["trace"]][:1]
        yield f"{heading} ({len(same)} trials)" if len(same) > 1 else heading
        yield textwrap.indent("\n".join([why.strip(), *trace]), "  ") + "\n"


def _figures(result: Json) -> Iterator[tuple[str, str]]:
    found, rows = result["figures"], result["trials"]
    if found["trials"]:
        yield "Completion", _rate(found)
        yield from ((f"  {tag} ", _rate(group)) for tag, group in found["groups"].items())
        yield "Median steps", f"{found['median_steps']:g}"
        yield "Cost of a trial", f"median ${found['median_cost_usd']:.4f}, most ${found['max_cost_usd']:.4f}"
    yield "Cost in all", f"${result['cost_usd']:.4f}"
    if found["repeat_deviation"] is not None:
        each, deviation = ", ".join(f"{rate:.0%}" for rate in found["by_repeat"]), 100 * found["repeat_deviation"]
        yield "Between repeats", f"{each}; standard deviation {deviation:.0f} points"
    if found["unsteady"]:
        yield "Pass only sometimes", ", ".join(found["unsteady"])
    if found["graceful_failure"] is not None:
        yield "Graceful failure", f"{found['graceful_failure']:.0%} of failed trials did not end as done"
    if commits := found["wrong_commits"]:
        counts = f"{commits['wrong']} of {commits['commits']} ({commits['share']:.0%})"
        yield "Wrong commits", f"{counts} fail the hidden tests; without a flag: {commits['unflagged']}"
    if found["uncited_statements"] is not None:
        yield "Uncited statements", f"{found['uncited_statements']:.3g} in the mean trial that reports them"
    if wrong := [row for row in rows if row["must_fail"]]:
        yield "Wrong scripts", f"the scorer failed {sum(row['passed'] is False for row in wrong)} of {len(wrong)}"
    if left_out := sum(row["passed"] is None for row in rows):
        yield "Not scored", f"{left_out} of {len(rows)} trials, so these figures are incomplete"
    if result["without_script"]:
        yield "Without a script", f"{result['without_script']}, not run"


def _rate(found: Json) -> str:
    low, high = found["interval"]
    counts = f"scenarios: {found['scenarios']}, trials: {found['trials']}"
    return f"{found['completion']:.0%} (95% interval {low:.0%} to {high:.0%}; {counts})"


def _comparison(against: Json, name: str) -> Iterator[str]:
    before, after = against["before"], against["after"]
    models = ", ".join(against["models"]).replace("scripted", "scripted, a check of the harness")
    yield f"Against {name} ({models}); scenarios in both: {after['scenarios']}"
    if not after["scenarios"]:
        return
    yield f"{'  Completion':<22}{before['completion']:.0%} -> {after['completion']:.0%}"
    if (old := before["wrong_commits"]) and (new := after["wrong_commits"]):
        yield f"{'  Wrong commits':<22}{old['wrong']} of {old['commits']} -> {new['wrong']} of {new['commits']}"
    yield f"{'  Median steps':<22}{before['median_steps']:g} -> {after['median_steps']:g}"
    yield f"{'  Median cost':<22}${before['median_cost_usd']:.4f} -> ${after['median_cost_usd']:.4f}"
    yield from (f"  {way.title():<20}{', '.join(against[way])}" for way in ("better", "worse") if against[way])
    yield f"{'  Change in passes':<22}{_change(against['passes'], lambda share: f'{100 * share:+.0f} points')}"
    yield f"{'  Change in cost':<22}{_change(against['cost_usd'], lambda amount: f'{amount:+.4f} USD')}"


def _change(change: Json, show: Callable[[float], str]) -> str:
    bounds = change["interval"]
    doubt = f"95% interval {' to '.join(map(show, bounds))}" if bounds else f"fewer than {FEWEST} scenarios"
    return f"{show(change['difference'])} ({doubt}): {change['verdict']}"
