"""Text, times and amounts, as every view words them."""

import json
import time
from decimal import Decimal
from typing import Any

from pawl.core.events import Asked, AttemptStarted
from pawl.core.redact import for_terminal, redact_json
from pawl.core.text import clip
from pawl.features.question import Question

ROLES = {
    "build": "building",
    "tests": "writing its tests",
    "held_out": "writing held-out tests",
    "land": "landing",
    "plan": "planning",
    "reviewer": "reviewing",
}


def one_line(text: str, width: int = 90) -> str:
    """Redacted before it is cut, since half a key would no longer be recognised."""
    line = " ".join(for_terminal(text[: width * 20]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def excerpt(text: str, size: int = 800) -> str:
    """Its head and its tail, likewise redacted first."""
    return clip(for_terminal(text).strip(), size)


def arguments(given: dict[str, Any]) -> str:
    """Redacted before JSON's escapes can disguise anything."""
    return json.dumps(redact_json(given), ensure_ascii=False)


def clock_time(moment: float) -> str:
    return time.strftime("%a %H:%M %Z", time.localtime(moment))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0)), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def timing(seconds: float) -> str:
    """Like `duration`, for what may take well under a second."""
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else duration(seconds)


def dollars(amount: Decimal | float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def rung(attempt: AttemptStarted) -> str:
    place = f"rung {attempt.rung}, " if attempt.rung else ""
    return place + one_line(attempt.model) + (f" at {attempt.effort} effort" if attempt.effort else "")


def times(number: int) -> str:
    return "once" if number == 1 else f"{number:,} times"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def question(asked: Asked) -> str:
    return Question(asked.question, tuple(asked.options)).with_options()
