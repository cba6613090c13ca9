"""A tally and its findings as text, as JSON and as a page."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from pawl.report.insights.findings import findings
from pawl.report.insights.tally import Cause, Tally
from pawl.report.words import count, dollars, duration, one_line, timing

MOST_ROWS = 8  # of a table in the terminal


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[float, Sequence[object]]]  # the length of its bar, and its cells


def tables(tally: Tally) -> list[Table]:
    """The longest bar first. A table with no rows is left out."""
    checks = [(use.caught, (name, use.runs, timing(use.seconds), use.caught)) for name, use in tally.checks.items()]
    rules = [(use.tokens, (name, use.sessions, use.cited, f"{use.tokens:,}")) for name, use in tally.rules.items()]
    skills = [
        (use.loaded, (name, use.listed, f"{use.tokens:,}", use.in_vain, use.loaded))
        for name, use in tally.skills.items()
        if use.listed or use.loaded
    ]
    money = [(float(cost), (role, dollars(cost))) for role, cost in tally.cost_usd.items() if cost]
    time = [(seconds, (part, timing(seconds))) for part, seconds in tally.seconds.items() if seconds >= 1]
    found = [
        Table("Why attempts fail", ("Stop", "Features", "Attempts"), _causes(tally.failures)),
        Table("What sends work back", ("Stage", "Features", "Times"), _causes(tally.sent_back)),
        Table("Where the money goes", ("Session", "Cost"), money),
        Table("Where the time goes", ("Part", "In all"), time),
        Table("Checks", ("Check", "Runs", "In all", "Sent back"), checks),
        Table("Rules", ("Rule", "Sessions", "Cited in review", "Tokens"), rules),
        Table("Skills", ("Skill", "Listed", "Tokens listed", "Failed after loading", "Loaded"), skills),
    ]
    return [each._replace(rows=sorted(each.rows, key=lambda row: -row[0])) for each in found if each.rows]


def as_text(tally: Tally) -> str:
    took = duration(sum(run.seconds for run in tally.runs))
    head = f"{count(len(tally.runs), 'run')}: {count(tally.done, 'feature')} done in {count(tally.attempts, 'attempt')}"
    note = " Some replies were scripted, and cost nothing really." if tally.scripted else ""
    advice = [f"- {finding.text}\n  Try: {finding.change}" for finding in findings(tally)] or ["Nothing stands out."]
    parts = [f"{head}, for {dollars(tally.spent)} and {took}.{note}", *map(_lines, tables(tally))]
    return "\n\n".join([*parts, "\n".join(["Findings", *advice])])


def as_json(tally: Tally) -> dict[str, Any]:
    return {"findings": [finding._asdict() for finding in findings(tally)], **_plain(vars(tally))}


def as_html(tally: Tally, project: str) -> str:
    from pawl.report.page.render import page

    return page("insights.html", project=project, tally=tally, findings=findings(tally), tables=tables(tally))


def _causes(causes: dict[str, Cause]) -> list[tuple[float, Sequence[object]]]:
    return [(cause.count, (name, len(cause.features), cause.count)) for name, cause in causes.items()]


def _lines(table: Table) -> str:
    rows = [table.columns, *([one_line(str(cell), 56) for cell in cells] for _, cells in table.rows[:MOST_ROWS])]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows]
    more = [f"  and {len(table.rows) - MOST_ROWS} more"] if table.rows[MOST_ROWS:] else []
    return "\n".join([table.title, *lines, *more])


def _plain(value: Any) -> Any:
    """Money becomes a number, as in the other commands' JSON."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict) or is_dataclass(value):
        return {key: _plain(each) for key, each in (value if isinstance(value, dict) else vars(value)).items()}
    return float(value) if isinstance(value, Decimal) else value
