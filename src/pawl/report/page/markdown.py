"""Putting any text into GitHub's Markdown, where it must stay text."""

import re

from markupsafe import Markup

from pawl.report.words import one_line

# GitHub finds mentions, issue numbers and addresses after it has read the escapes. A word joiner hides them.
LINKED = r"(?i)(@(?=\w)|#(?=\d)|\bgh-(?=\d)|:(?=//|\w+:)|\bwww(?=\.))"


def text(value: object) -> str:
    """What is `Markup` has been made safe already."""
    if isinstance(value, Markup):
        return value
    joined = re.sub(LINKED, "\\1\u2060", one_line(str(value), 400))
    return re.sub(r"[\\`*_\[\]<>&|~#$]", r"\\\g<0>", joined)


def code(value: str) -> Markup:
    line = one_line(value, 400)
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return Markup(f"{ticks} {line} {ticks}" if "`" in line else f"`{line or ' '}`")


def cell(value: str) -> Markup:
    """Code in a table, where a bar would end the cell even so."""
    return Markup(str(code(value)).replace("|", "\\|"))
