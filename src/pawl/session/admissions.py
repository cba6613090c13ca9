"""What an agent says that it left undone or had to guess, as flags."""

import re
from collections.abc import Iterable

from pawl.core.hooks import Flag

AUTHORS = {"plan": "The planner", "tests": "The test writer", "held_out": "The writer of the held-out tests"}
NOTHING = re.compile(r"\W*(none|nothing|n/?a|no assumptions?( made)?)?\W*", re.IGNORECASE)


def left_undone(unmet: Iterable[str], role: str) -> list[Flag]:
    return [Flag("incomplete", f"{AUTHORS.get(role, 'The agent')} left undone: {item}") for item in _said(unmet)]


def assumed(assumptions: Iterable[str], role: str) -> list[Flag]:
    return [Flag("assumed", f"{AUTHORS.get(role, 'The agent')} assumed: {item}") for item in _said(assumptions)]


def _said(items: Iterable[str]) -> list[str]:
    """Models fill a list with "None" when they have nothing to say."""
    return [" ".join(item.split()) for item in items if not NOTHING.fullmatch(item)]
