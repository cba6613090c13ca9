"""What a Claude model accepts, by its version. The service answers 400 to a field that a model lacks."""

import re

# claude-3-5-haiku, claude-sonnet-4-20250514, anthropic/claude-sonnet-4.6, us.anthropic.claude-opus-5-6-v1:0
VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?(?!\d)")


def version(model: str) -> tuple[int, int]:
    """(0, 0) for a model that is not Claude."""
    found = VERSION.search(model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def thinks_adaptively(model: str) -> bool:
    return version(model) >= (4, 6)


def has_hour_cache(model: str) -> bool:
    return version(model) >= (4, 5)


def output_limit(model: str) -> int:
    """A server refuses a limit above its model's own, so a model that Pawl does not know gets a modest one."""
    return 64_000 if version(model) >= (4, 5) else 16_000


def effort_for(model: str, effort: str | None) -> str | None:
    """The nearest effort that the model has. Another maker's model gets what was asked for."""
    number = version(model)
    if number == (0, 0) or number >= (4, 7):
        return effort
    if number < (4, 5) or (number == (4, 5) and "opus" not in model):
        return None
    return "high" if effort == "xhigh" else effort
