"""Filling the templates. Every value passes through one function on its way in, which redacts it."""

import shlex
import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pawl.core.events import AttemptStarted, ModelReplied
from pawl.core.redact import for_terminal
from pawl.report import costs, minutes, reach, summary, words
from pawl.report.page import markdown, usage
from pawl.report.page.chart import chart
from pawl.report.page.gather import Report

LONGEST_BODY = 60_000  # bytes; GitHub refuses a pull request's body above 65,536 characters


def as_html(report: Report) -> str:
    facts = _facts(report)
    spending = [*usage.spending(report.journal), (facts["seconds"], float(facts["cost"]))]
    return page(
        "report.html",
        **facts,
        spending=chart([spending], facts["seconds"]),
        context=chart(usage.context_sizes(report.journal), facts["seconds"]),
        tools=usage.tool_use(report.journal),
    )


def page(template: str, /, **values: object) -> str:
    redacted = cache(for_terminal)

    def safe(value: object) -> object:
        return value if isinstance(value, Markup) else redacted(str(value))

    return _environment(safe, autoescape=True).get_template(template).render(values)


def as_markdown(report: Report) -> str:
    """Its lists are shortened until it fits."""
    template, facts = _environment(markdown.text, autoescape=False).get_template("report.md"), _facts(report)
    for most in (300, 100, 30, 10, 3):
        if len((body := template.render(facts, most=most)).encode()) <= LONGEST_BODY:
            break
    return body


def _facts(report: Report) -> dict[str, Any]:
    journal, replies = report.journal, report.journal.all(ModelReplied)
    return vars(report) | {
        "started": time.strftime("%d %b %Y, %H:%M %Z", time.localtime(journal.events[0].time)),
        "seconds": journal.minutes(journal.events[-1].time) * 60,
        "cost": summary.cost(journal),
        "steps": len(replies),
        "scripted": any(reply.scripted for reply in replies),
        "statuses": Counter(card.status for card in report.cards),
        "tokens": usage.tokens(journal),
        "models": list(dict.fromkeys(each.model for each in journal.all(AttemptStarted))) or [report.run.model],
        "rungs": costs.by_rung(journal),
        "minutes": minutes.rows(journal),
        "guards": usage.guards(journal),
        "reached": reach.by_feature(journal),
        "roles": words.ROLES,
    }


def _environment(finalize: Callable[[object], object], autoescape: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("pawl.report.page"),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (words.count, words.times, words.dollars, words.duration, words.timing, words.one_line, words.excerpt)
    for helper in (*helpers, markdown.code, markdown.cell, shlex.quote, words.arguments):
        environment.filters[helper.__name__] = helper
    return environment
