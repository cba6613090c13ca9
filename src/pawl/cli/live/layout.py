"""What the live view shows. Everything is a `Text`, which rich never reads as markup."""

from rich.console import ConsoleDimensions, Group
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pawl.core import events as e
from pawl.core.redact import for_terminal
from pawl.report.activity import doing
from pawl.report.news import news_of
from pawl.report.progress import Job, Progress
from pawl.report.words import ROLES, duration, one_line, question

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
BAR = 24  # columns
MARKS = {"warning": ("!", "yellow"), "setback": ("·", "yellow"), "steering": ("·", "cyan")}


def news(progress: Progress, event: e.Event) -> Text | None:
    """Take in an event. Returns what of it stays on the screen, above the view."""
    was_scripted = progress.scripted
    progress.take(event)
    if progress.scripted and not was_scripted:
        return Text("The model is scripted.", "dim")
    if found := news_of(event):
        job = progress.jobs.get(event.session)
        return _marked(*MARKS[found.kind], one_line(found.feature or (job.name if job else "")), found.words)
    match event:
        case e.Notice():
            return Text(for_terminal(event.text))
        case e.Asked():
            return _marked("?", "cyan", one_line(event.feature), for_terminal(question(event)))
        case e.FeatureEnded(status="done"):
            outcome = f"{event.reason or 'done'}, {(event.commit or '')[:8]}"
            return _marked("✓", "green", one_line(event.feature), outcome)
        case e.FeatureEnded():
            return _marked("✗", "red", one_line(event.feature), event.status)
    return None


def picture(progress: Progress, size: ConsoleDimensions, now: float, has_keyboard: bool = False) -> Padding:
    """The margin on the right takes the ^C that the terminal echoes, which would otherwise wrap."""
    if not (run := progress.run):
        return Padding(_line(f"{_spinner(now)} starting", "dim"), (0, 3, 0, 0))
    jobs = [job for _, job in sorted(progress.open.items(), key=lambda item: item[0].split("/"))]
    room = max((size.height - 9 - (1 if progress.asking else 0)) // 2, 1)
    rows = [line for job in jobs[:room] for line in _job(progress, run, job, now)]
    if len(jobs) > room:
        rows.append(_line(f"  and {len(jobs) - room} more at work", "dim"))
    others = [span for span in progress.own_work() if not any(job.feature == span.feature for job in jobs)]
    for span in others[: max(2 * room - len(rows), 1)]:
        head = _line("", "").append(f"{_spinner(now)} ", "cyan").append(one_line(span.feature), "bold")
        rows.append(head.append("  " * bool(span.feature) + doing(span, progress.spans.values(), now)))
    if not rows:
        rows.append(
            _line(f"{_spinner(now)} setting up, and running the tests" if run.features else _spinner(now), "dim")
        )
    if progress.asking:
        how = "Press Enter to answer" if has_keyboard else "`pawl questions` shows what was asked"
        rows.append(_line(f"? {how}: {one_line(', '.join(progress.asking), 200)}", "cyan"))
    busy = {*(job.feature for job in jobs), *(span.feature for span in others), *progress.asking}
    if waiting := [id for id in run.features if id not in progress.ended and id not in busy]:
        rows.append(_line(f"  to come: {one_line(', '.join(waiting[:40]), 200)}", "dim"))
    return Padding(Group(Text(), *rows, Text(), _gauges(progress, run, now)), (0, 3, 0, 0))


def _job(progress: Progress, run: e.RunStarted, job: Job, now: float) -> tuple[Text, Text]:
    indent = "  " * job.depth
    facts = [ROLES.get(job.role, "")]
    if job.role not in ("land", "slice"):
        current = job.steps + 1 if job.action == "thinking" else job.steps
        facts.append(f"step {current} of {run.rails['max_steps']}")
    if job.feature and not job.depth:
        facts.append(f"${progress.spent_on[job.feature]:.2f} of ${run.rails['max_feature_cost_usd']:.2f}")
    name = job.name.rpartition("/")[2] if job.depth else job.name
    head = _line(indent, "").append(f"{_spinner(now)} ", "cyan").append(one_line(name), "bold")
    head.append(f"  {' · '.join(filter(None, facts))}")
    if not job.depth and (spans := [span for span in progress.own_work() if span.feature == job.feature]):
        return head, _line("  " + "; ".join(doing(span, progress.spans.values(), now) for span in spans[::-1]), "cyan")
    step = _line(f"{indent}  ", "").append(one_line(job.action), "cyan")
    step.append(f" {duration(now - job.since)}  ", "dim").append(one_line(job.reason, 200))
    return head, step


def _gauges(progress: Progress, run: e.RunStarted, now: float) -> Table:
    grid, rails = Table.grid(padding=(0, 2)), run.rails
    if total := len(run.features):
        statuses = list(progress.ended.values())
        done, blocked = statuses.count("done"), statuses.count("blocked")
        counts = f"{done} of {total} done" + (f", {blocked} blocked" if blocked else "")
        grid.add_row(_line("features", "dim"), _bar(total, green=done, red=blocked), _line(counts, ""))
    model = one_line(run.model) + (" (scripted)" if progress.scripted else "")
    money = _line(f"${progress.spent:.2f} of ${rails['max_cost_usd']:.2f}", "").append(f"  {model}", "dim")
    grid.add_row(_line("spent", "dim"), _bar(rails["max_cost_usd"], cyan=float(progress.spent)), money)
    seconds = progress.earlier_minutes * 60 + now - run.time - progress.clock.seconds_asleep(now)
    limit = rails["max_minutes"]
    clock = _line(f"{duration(seconds)} of {limit:g} min", "")
    grid.add_row(_line("time", "dim"), _bar(limit, cyan=seconds / 60), clock)
    return grid


def _bar(total: float, **parts: float) -> Text:
    bar = Text(no_wrap=True, overflow="crop")
    for colour, amount in parts.items():
        bar.append("━" * min(round(BAR * amount / (total or 1)), BAR - len(bar)), colour)
    return bar.append("─" * (BAR - len(bar)), "dim")


def _marked(mark: str, colour: str, name: str, words: str) -> Text:
    return Text.assemble((f"{mark} ", colour), (name, "bold"), f"  {words}" if name else words)


def _line(text: str, style: str) -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")


def _spinner(now: float) -> str:
    return SPINNER[int(now * 4) % len(SPINNER)]
